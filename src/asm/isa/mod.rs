//! One small table for each instruction set: its registers, and what its mnemonics do.

mod arm;
mod arm64;
mod riscv;
mod x86;

use crate::model::Effect;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Isa {
    X64,
    X86,
    Arm64,
    Arm,
    /// Of 32 or 64 bits.
    Riscv,
    /// Its lines are compared as text, and nothing is claimed about what they do.
    Unknown,
}

/// What an instruction does, as far as the analyses care.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operation {
    /// Copies a register, a number or memory, unchanged.
    Move,
    /// Sets its first operand from the others, without reading it.
    Set,
    /// Changes its first operand in place.
    Update,
    Load,
    Store,
    Push,
    Pop,
    LoadAddress,
    Add,
    Subtract,
    Divide,
    Compare,
    /// Reads its operands and sets only flags.
    Test,
    /// Starts a wide number in a register, which `Piece` continues.
    FirstPiece,
    Piece,
    Jump,
    /// A conditional jump.
    Branch,
    Call,
    TailCall,
    Return,
    Trap,
    /// No-ops that align what follows.
    Padding,
    /// Bytes that no decoder knows, written as a directive such as `.byte 0x62`.
    Undecoded,
    Other,
}

/// How much of a vector register an instruction computes on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lanes {
    /// It computes on no vector. Moves and shuffles belong here, since scalar code uses them too.
    None,
    /// It works on one floating-point number, so a `Bitwise` instruction in the same loop is no sign of vector code.
    One,
    /// It stores a whole vector, as vector code does and as a copy of a struct does.
    Stored,
    /// Vector code does this to every lane, and scalar code to the sign of one.
    Bitwise,
    Many,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RegisterRole {
    General,
    Stack,
    /// It points into the frame in functions that have a frame pointer.
    Frame,
    /// It reads as 0, and what is written to it is dropped.
    Zero,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Register {
    /// Below 64, and shared by all the widths of one register.
    pub id: u8,
    /// What a shape calls it.
    pub class: &'static str,
    pub bytes: u8,
    pub role: RegisterRole,
}

impl Register {
    const fn general(id: u8, bytes: u8) -> Register {
        Register { id, class: "reg", bytes, role: RegisterRole::General }
    }

    const fn vector(number: u8, class: &'static str, bytes: u8) -> Register {
        Register { id: 32 + number, class, bytes, role: RegisterRole::General }
    }

    const fn with(self, role: RegisterRole) -> Register {
        Register { role, ..self }
    }

    pub fn bit(self) -> u64 {
        1 << self.id
    }
}

pub struct Table {
    pub register: fn(&str) -> Option<Register>,
    /// It is given a mnemonic and its operands, like `lanes`.
    pub operation: fn(&str, &str) -> Operation,
    pub lanes: fn(&str, &str) -> Lanes,
    /// Whether a call with this mnemonic may be skipped.
    pub is_conditional: fn(&str) -> bool,
    pub address_bytes: u8,
    /// Whether arithmetic reads its first operand too.
    pub updates_in_place: bool,
    /// The registers that a call leaves as they were, as bits.
    pub preserved: u64,
    /// The registers in which the first argument is passed on some system.
    pub first_arguments: u64,
    /// The effects that this table can recognise.
    pub effects: &'static [Effect],
}

const UNKNOWN: Table = Table {
    register: |_| None,
    operation: |_, _| Operation::Other,
    lanes: |_, _| Lanes::None,
    is_conditional: |_| false,
    address_bytes: 8,
    updates_in_place: false,
    preserved: 0,
    first_arguments: 0,
    effects: &[],
};

const CONDITIONS: [&str; 16] =
    ["eq", "ne", "cs", "hs", "cc", "lo", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le"];

impl Isa {
    /// From the architecture in a platform's name.
    pub fn named(architecture: &str) -> Isa {
        match architecture {
            "x64" => Isa::X64,
            "x86" => Isa::X86,
            "arm64" => Isa::Arm64,
            "arm" => Isa::Arm,
            "riscv32" | "riscv64" => Isa::Riscv,
            _ => Isa::Unknown,
        }
    }

    /// For text that does not name its target: the first word that only one instruction set has decides.
    pub fn guess<'a>(mut words: impl Iterator<Item = &'a str>) -> Isa {
        let is_general = |isa: Isa, word| (isa.table().register)(word).is_some_and(|register| register.class == "reg");
        let telling = words.find_map(|word| match word {
            "ptr" | "call" | "jmp" => Some(Isa::X64),
            "movt" | "movw" => Some(Isa::Arm),
            _ if word.starts_with(['x', 'w']) && is_general(Isa::Arm64, word) => Some(Isa::Arm64),
            _ if word.len() >= 3 && !is_general(Isa::Arm, word) && (x86::X64.register)(word).is_some() => {
                Some(Isa::X64)
            }
            _ => None,
        });
        telling.unwrap_or(Isa::Unknown)
    }

    pub fn table(self) -> &'static Table {
        match self {
            Isa::X64 => &x86::X64,
            Isa::X86 => &x86::X86,
            Isa::Arm64 => &arm64::TABLE,
            Isa::Arm => &arm::TABLE,
            Isa::Riscv => &riscv::TABLE,
            Isa::Unknown => &UNKNOWN,
        }
    }

    /// What a shape calls an operand that is a keyword, such as a condition.
    pub(super) fn keyword(self, word: &str) -> Option<&'static str> {
        const SHIFTS: [&str; 13] =
            ["lsl", "lsr", "asr", "ror", "msl", "uxtb", "uxth", "uxtw", "uxtx", "sxtb", "sxth", "sxtw", "sxtx"];
        match self {
            Isa::Arm | Isa::Arm64 if SHIFTS.iter().any(|shift| shift.eq_ignore_ascii_case(word)) => Some("shift"),
            Isa::Arm | Isa::Arm64 if CONDITIONS.contains(&word) => Some("cond"),
            _ => None,
        }
    }
}

fn starts_with_any(mnemonic: &str, stems: &[&str]) -> bool {
    stems.iter().any(|stem| mnemonic.starts_with(stem))
}

/// The number after `prefix`, if it is below `count`.
fn numbered(word: &str, prefix: &str, count: u8) -> Option<u8> {
    word.strip_prefix(prefix)?.parse().ok().filter(|&number| number < count)
}
