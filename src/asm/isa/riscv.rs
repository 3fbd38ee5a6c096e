//! RISC-V.

use super::{Lanes, Operation, Register, RegisterRole, Table, numbered, starts_with_any};
use crate::model::Effect;

pub const TABLE: Table = Table {
    register,
    operation,
    lanes,
    is_conditional: |_| false,
    address_bytes: 8,
    updates_in_place: false,
    // s0 to s11.
    preserved: 0x0FFC_0300,
    first_arguments: 1 << 10,
    effects: &Effect::ALL,
};

/// In the order of their numbers.
const NAMES: [&str; 32] = [
    "zero", "ra", "sp", "gp", "tp", "t0", "t1", "t2", "fp", "s1", "a0", "a1", "a2", "a3", "a4", "a5", "a6", "a7", "s2",
    "s3", "s4", "s5", "s6", "s7", "s8", "s9", "s10", "s11", "t3", "t4", "t5", "t6",
];

fn register(word: &str) -> Option<Register> {
    let float = || {
        let families = [("ft", 0, 12), ("fs", 12, 12), ("fa", 24, 8), ("f", 0, 32), ("v", 0, 32)];
        families.into_iter().find_map(|(prefix, first, count)| Some(first + numbered(word, prefix, count)?))
    };
    let Some(id) = NAMES.iter().position(|name| *name == word).or((word == "s0").then_some(8)) else {
        return float().map(|number| Register::vector(number, "vreg", 8));
    };
    Some(Register::general(id as u8, 8).with(match id {
        0 => RegisterRole::Zero,
        2 => RegisterRole::Stack,
        8 => RegisterRole::Frame,
        _ => RegisterRole::General,
    }))
}

fn operation(mnemonic: &str, operands: &str) -> Operation {
    let mnemonic = mnemonic.trim_start_matches("c.");
    let starts = |stems: &[&str]| starts_with_any(mnemonic, stems);
    match mnemonic {
        "jr" if operands == "ra" => Operation::Return,
        "jalr" if operands.starts_with("zero") && operands.contains("ra") => Operation::Return,
        "jal" | "jalr" if operands.starts_with("zero") => Operation::Jump,
        "mv" | "li" => Operation::Move,
        "add" | "addi" => Operation::Add,
        "sub" => Operation::Subtract,
        "ld" | "lw" | "lwu" | "lh" | "lhu" | "lb" | "lbu" | "fld" | "flw" => Operation::Load,
        "sd" | "sw" | "sh" | "sb" | "fsd" | "fsw" => Operation::Store,
        "j" | "jr" => Operation::Jump,
        "jal" | "jalr" | "call" => Operation::Call,
        "tail" => Operation::TailCall,
        "ret" | "mret" | "sret" => Operation::Return,
        "ebreak" | "unimp" => Operation::Trap,
        "align" | "nop" => Operation::Padding,
        _ if starts(&["beq", "bne", "blt", "bge", "bgt", "ble"]) => Operation::Branch,
        _ if starts(&["div", "rem", "fdiv"]) => Operation::Divide,
        _ => Operation::Other,
    }
}

/// The suffix says where a vector instruction's sources are, as in `vadd.vx`.
fn lanes(mnemonic: &str, _: &str) -> Lanes {
    const NOT_ARITHMETIC: [&str; 6] = ["vmv", "vfmv", "vrgather", "vslide", "vfslide", "vcompress"];
    match mnemonic.rsplit_once('.').map(|(_, suffix)| suffix) {
        _ if starts_with_any(mnemonic, &NOT_ARITHMETIC) => Lanes::None,
        Some("vv" | "vx" | "vi" | "vf" | "vs" | "wv" | "wx" | "wi") => Lanes::Many,
        Some("v") if mnemonic.starts_with("vs") => Lanes::Stored,
        _ => Lanes::None,
    }
}
