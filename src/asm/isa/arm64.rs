//! 64-bit Arm.

use super::{CONDITIONS, Lanes, Operation, Register, RegisterRole, Table, numbered, starts_with_any};
use crate::model::Effect;

pub const TABLE: Table = Table {
    register,
    operation,
    lanes,
    is_conditional: |_| false,
    address_bytes: 8,
    updates_in_place: false,
    // x19 to x29.
    preserved: 0x3FF8_0000,
    first_arguments: 1,
    effects: &Effect::ALL,
};

fn register(word: &str) -> Option<Register> {
    let (first, rest) = word.split_at_checked(1)?;
    let bytes = if first == "w" { 4 } else { 8 };
    Some(match (word, first) {
        ("sp", _) => Register::general(31, 8).with(RegisterRole::Stack),
        ("fp" | "x29", _) => Register::general(29, 8).with(RegisterRole::Frame),
        ("lr", _) => Register::general(30, 8),
        ("xzr" | "wzr", _) => Register::general(31, bytes).with(RegisterRole::Zero),
        (_, "x" | "w") => {
            Register::general(numbered(rest, "", 31).or_else(|| Some(16 + numbered(rest, "ip", 2)?))?, bytes)
        }
        (_, "p") => Register::vector(numbered(rest, "", 16)?, "mask", 0),
        _ => {
            let sizes = [("b", 1), ("h", 2), ("s", 4), ("d", 8), ("q", 16), ("v", 16), ("z", 0)];
            let (_, bytes) = sizes.into_iter().find(|(letter, _)| *letter == first)?;
            Register::vector(numbered(rest, "", 32)?, "vreg", bytes)
        }
    })
}

fn operation(mnemonic: &str, _: &str) -> Operation {
    let condition = mnemonic.strip_prefix('b').map(|rest| rest.trim_start_matches('.'));
    match mnemonic {
        "mov" => Operation::Move,
        "movz" | "movn" => Operation::FirstPiece,
        "movk" => Operation::Piece,
        "adr" | "adrp" => Operation::LoadAddress,
        "add" => Operation::Add,
        "sub" => Operation::Subtract,
        "cmp" | "ccmp" => Operation::Compare,
        "tst" | "cmn" | "ccmn" | "fcmp" | "fcmpe" | "prfm" => Operation::Test,
        "sdiv" | "udiv" | "fdiv" => Operation::Divide,
        "b" | "br" | "braa" | "braaz" => Operation::Jump,
        "bl" | "blr" | "blraa" | "blraaz" => Operation::Call,
        "cbz" | "cbnz" | "tbz" | "tbnz" => Operation::Branch,
        "ret" | "retaa" | "retab" => Operation::Return,
        "brk" | "bkpt" | "udf" | "brk_unix" | "brk_windows" => Operation::Trap,
        "align" | "nop" => Operation::Padding,
        _ if condition.is_some_and(|condition| CONDITIONS.contains(&condition)) => Operation::Branch,
        _ if mnemonic.starts_with("ld") => Operation::Load,
        _ if mnemonic.starts_with("st") => Operation::Store,
        _ => Operation::Other,
    }
}

/// The result has an arrangement, as in `v0.4s`. Scalar code uses `cnt` to count bits and `bit` to copy a sign.
fn lanes(mnemonic: &str, operands: &str) -> Lanes {
    const NOT_ARITHMETIC: [&str; 15] =
        ["ld", "st", "mov", "mvni", "fmov", "dup", "ins", "ext", "zip", "uzp", "trn", "cnt", "bit", "bif", "bsl"];
    let result = operands.split(',').next().unwrap_or_default();
    let is_arranged = result.starts_with(['v', 'z']) && result.contains('.');
    match () {
        () if mnemonic.starts_with("st") && result.starts_with(['q', 'z', '{']) => Lanes::Stored,
        () if is_arranged && !starts_with_any(mnemonic, &NOT_ARITHMETIC) => Lanes::Many,
        () => Lanes::None,
    }
}
