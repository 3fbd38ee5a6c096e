//! 32-bit Arm and Thumb.

use super::{CONDITIONS, Lanes, Operation, Register, RegisterRole, Table, numbered, starts_with_any};
use crate::model::Effect;

pub const TABLE: Table = Table {
    register,
    operation,
    lanes,
    is_conditional: |mnemonic| !matches!(mnemonic, "bl" | "blx"),
    address_bytes: 4,
    updates_in_place: false,
    // r4 to r11.
    preserved: 0x0FF0,
    first_arguments: 1,
    // The first effect is the null check, which here is a load like any other.
    effects: Effect::ALL.split_at(1).1,
};

fn register(word: &str) -> Option<Register> {
    let vector = |letter, bytes| Some(Register::vector(numbered(word, letter, 32)?, "vreg", bytes));
    match word {
        "sp" => Some(Register::general(13, 4).with(RegisterRole::Stack)),
        "r11" | "fp" => Some(Register::general(11, 4).with(RegisterRole::Frame)),
        "sb" => Some(Register::general(9, 4)),
        "sl" => Some(Register::general(10, 4)),
        "ip" => Some(Register::general(12, 4)),
        "lr" => Some(Register::general(14, 4)),
        "pc" => Some(Register::general(15, 4)),
        _ if word.starts_with('r') => Some(Register::general(numbered(word, "r", 16)?, 4)),
        _ => vector("s", 4).or_else(|| vector("d", 8)).or_else(|| vector("q", 16)),
    }
}

/// A mnemonic may end in a condition, and then in a width or a type after a dot.
fn operation(mnemonic: &str, operands: &str) -> Operation {
    let mnemonic = mnemonic.split('.').next().unwrap_or_default();
    let stem = CONDITIONS.iter().find_map(|condition| mnemonic.strip_suffix(condition));
    match (stem.map(|stem| unconditional(stem, operands)), unconditional(mnemonic, operands)) {
        (Some(Operation::Jump | Operation::Return), _) => Operation::Branch,
        (Some(operation), Operation::Other) | (_, operation) => operation,
    }
}

fn unconditional(mnemonic: &str, operands: &str) -> Operation {
    let sets_pc = operands.starts_with("pc,");
    let moves_sp = operands.starts_with("sp!");
    match mnemonic {
        "bx" if operands == "lr" => Operation::Return,
        "mov" | "ldr" if sets_pc && (operands.ends_with("lr") || operands.contains("[sp")) => Operation::Return,
        "mov" | "ldr" | "add" if sets_pc => Operation::Jump,
        "pop" | "ldm" | "ldmia" | "ldmdb" if operands.ends_with("pc}") => Operation::Return,
        "stmdb" | "vstmdb" if moves_sp => Operation::Push,
        "ldm" | "ldmia" | "vldmia" if moves_sp => Operation::Pop,
        "mov" | "movs" => Operation::Move,
        "movw" => Operation::FirstPiece,
        "movt" => Operation::Piece,
        "adr" => Operation::LoadAddress,
        "add" | "adds" | "addw" => Operation::Add,
        "sub" | "subs" | "subw" => Operation::Subtract,
        "cmp" => Operation::Compare,
        "tst" | "teq" | "cmn" | "vcmp" | "vcmpe" => Operation::Test,
        "sdiv" | "udiv" | "vdiv" => Operation::Divide,
        "push" | "vpush" => Operation::Push,
        "pop" | "vpop" => Operation::Pop,
        "b" | "bx" | "tbb" | "tbh" => Operation::Jump,
        "bl" | "blx" => Operation::Call,
        "cbz" | "cbnz" => Operation::Branch,
        "udf" | "trap" | "bkpt" => Operation::Trap,
        "align" | "nop" => Operation::Padding,
        _ if mnemonic.trim_start_matches('v').starts_with("ld") => Operation::Load,
        _ if mnemonic.trim_start_matches('v').starts_with("st") => Operation::Store,
        _ => Operation::Other,
    }
}

/// A `d` register holds one double, or several numbers of any other type.
fn lanes(mnemonic: &str, operands: &str) -> Lanes {
    const NOT_ARITHMETIC: [&str; 10] = ["vld", "vst", "vmov", "vdup", "vext", "vzip", "vuzp", "vtrn", "vcnt", "vcvt"];
    let is_wide =
        operands.starts_with('q') || operands.starts_with('d') && mnemonic.contains('.') && !mnemonic.ends_with("64");
    if is_wide && mnemonic.starts_with('v') && !starts_with_any(mnemonic, &NOT_ARITHMETIC) {
        Lanes::Many
    } else if starts_with_any(mnemonic, &["vst1", "vst2", "vst3", "vst4"]) {
        Lanes::Stored
    } else {
        Lanes::None
    }
}
