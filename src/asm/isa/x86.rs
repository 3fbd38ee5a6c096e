//! x86 and x64, in Intel's syntax.

use super::{Lanes, Operation, Register, RegisterRole, Table, numbered, starts_with_any};
use crate::model::Effect;

pub const X64: Table = Table {
    register: |word| register(word, 8),
    operation,
    lanes,
    is_conditional: |_| false,
    address_bytes: 8,
    updates_in_place: true,
    // rbx, rbp and r12 to r15. Windows also keeps rsi and rdi, in which Unix passes arguments.
    preserved: 0xF028,
    // rcx and rdi.
    first_arguments: 0x82,
    effects: &Effect::ALL,
};

pub const X86: Table =
    Table { register: |word| register(word, 4), address_bytes: 4, preserved: 0xE8, first_arguments: 0x02, ..X64 };

const STEMS: [&str; 8] = ["ax", "cx", "dx", "bx", "sp", "bp", "si", "di"];
const LOW_BYTES: [&str; 8] = ["al", "cl", "dl", "bl", "spl", "bpl", "sil", "dil"];
const HIGH_BYTES: [&str; 4] = ["ah", "ch", "dh", "bh"];

fn register(word: &str, address_bytes: u8) -> Option<Register> {
    let among = |names: &[&str], name: &str| names.iter().position(|known| *known == name).map(|id| id as u8);
    let (first, rest) = word.split_at_checked(1).filter(|_| word.len() <= 5)?;
    let (id, bytes) = match first {
        "x" => return Some(Register::vector(numbered(rest, "mm", 32)?, "xmm", 16)),
        "y" => return Some(Register::vector(numbered(rest, "mm", 32)?, "ymm", 32)),
        "z" => return Some(Register::vector(numbered(rest, "mm", 32)?, "zmm", 64)),
        "k" => return Some(Register::vector(numbered(rest, "", 8)?, "mask", 8)),
        "e" => (among(&STEMS, rest)?, 4),
        "r" if rest.starts_with(|c: char| c.is_ascii_digit()) => {
            let sized = [('d', 4), ('w', 2), ('b', 1), ('l', 1)]
                .into_iter()
                .find_map(|(suffix, bytes)| Some((rest.strip_suffix(suffix)?, bytes)));
            let (number, bytes) = sized.unwrap_or((rest, 8));
            (numbered(number, "", 32).filter(|&id| id >= 8)?, bytes)
        }
        "r" => (among(&STEMS, rest)?, 8),
        _ => match among(&STEMS, word) {
            Some(id) => (id, 2),
            None => (among(&LOW_BYTES, word).or_else(|| among(&HIGH_BYTES, word))?, 1),
        },
    };
    Some(Register::general(id, bytes).with(match id {
        4 if bytes >= address_bytes => RegisterRole::Stack,
        5 if bytes >= address_bytes => RegisterRole::Frame,
        _ => RegisterRole::General,
    }))
}

fn operation(mnemonic: &str, _: &str) -> Operation {
    let starts = |stems: &[&str]| starts_with_any(mnemonic, stems);
    match mnemonic {
        "mov" | "movabs" => Operation::Move,
        "lea" => Operation::LoadAddress,
        "add" => Operation::Add,
        "sub" => Operation::Subtract,
        "cmp" => Operation::Compare,
        "test" | "bt" | "mul" | "fld" | "fild" => Operation::Test,
        "push" | "push2" | "pushp" | "push2p" => Operation::Push,
        "pop" | "pop2" | "popp" | "pop2p" => Operation::Pop,
        "call" => Operation::Call,
        "jmp" => Operation::Jump,
        "tail.jmp" | "rex.jmp" => Operation::TailCall,
        "ret" | "retn" => Operation::Return,
        "int3" | "ud2" | "ud1" | "hlt" => Operation::Trap,
        "align" | "nop" => Operation::Padding,
        "div" | "idiv" => Operation::Divide,
        "inc" | "dec" | "and" | "or" | "xor" | "not" | "neg" | "adc" | "sbb" | "shl" | "sal" | "shr" | "sar"
        | "rol" | "ror" | "bts" | "btr" | "btc" | "xchg" | "xadd" | "cmpxchg" => Operation::Update,
        _ if starts(&["j", "loop"]) => Operation::Branch,
        _ if starts(&["div", "vdiv", "fdiv"]) => Operation::Divide,
        _ if starts(&["mov", "vmov", "set", "cvt", "vcvt", "kmov", "lzcnt", "tzcnt", "popcnt"]) => Operation::Set,
        _ if starts(&["ccmp"]) => Operation::Compare,
        _ if starts(&["ucomi", "vucomi", "comi", "vcomi", "ptest", "vptest", "prefetch"]) => Operation::Test,
        _ => Operation::Other,
    }
}

fn names_vector_register(operands: &str) -> bool {
    let words = operands.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    let mut numbers = words.filter_map(|word| word.strip_prefix(['x', 'y', 'z']).unwrap_or(word).strip_prefix("mm"));
    numbers.any(|number| number.parse::<u8>().is_ok())
}

fn lanes(mnemonic: &str, operands: &str) -> Lanes {
    const OF_FLOATS: [&str; 10] = ["add", "sub", "mul", "div", "min", "max", "sqrt", "cmp", "test", "f"];
    const MOVES: [&str; 7] = ["pinsr", "pextr", "punpck", "pshufd", "pshuflw", "pbroadcast", "perm"];
    let mnemonic = mnemonic.strip_prefix('v').unwrap_or(mnemonic);
    let of_integers = mnemonic.strip_prefix('p');
    // `pxor xmm0, xmm0` and `pcmpeqd xmm0, xmm0` only make a constant.
    let mut sources = operands.rsplit(',').map(str::trim_ascii).filter(|operand| !operand.starts_with(['-', '0']));
    let is = |stems: &[&str]| starts_with_any(of_integers.unwrap_or(mnemonic), stems);
    match of_integers {
        _ if starts_with_any(operands, &["xmmword", "ymmword", "zmmword"]) => Lanes::Stored,
        _ if !names_vector_register(operands) || starts_with_any(mnemonic, &MOVES) => Lanes::None,
        _ if is(&["xor", "cmpeq", "ternlog"]) && sources.next() == sources.next() => Lanes::None,
        _ if is(&["and", "or", "xor", "ternlog"]) => Lanes::Bitwise,
        Some(_) => Lanes::Many,
        None if (mnemonic.ends_with("ps") || mnemonic.ends_with("pd")) && is(&OF_FLOATS) => Lanes::Many,
        None if mnemonic.ends_with("ss") || mnemonic.ends_with("sd") => Lanes::One,
        None => Lanes::None,
    }
}
