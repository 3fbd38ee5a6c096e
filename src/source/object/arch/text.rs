//! The text of Arm's and RISC-V's instructions, which Capstone spells.

use std::cell::OnceCell;

use capstone::{Arch, Capstone, ExtraMode, Mode};

use super::Operand;

#[derive(Clone, Copy, PartialEq)]
pub enum Encoding {
    Arm64,
    Arm,
    Thumb,
    Riscv32,
    Riscv64,
}

thread_local! {
    static DECODERS: [OnceCell<Option<Capstone>>; 5] = Default::default();
}

impl Encoding {
    fn decoder(self) -> Option<Capstone> {
        let (arch, mode, more): (_, _, &[_]) = match self {
            Encoding::Arm64 => (Arch::ARM64, Mode::Arm, &[]),
            Encoding::Arm => (Arch::ARM, Mode::Arm, &[ExtraMode::V8]),
            Encoding::Thumb => (Arch::ARM, Mode::Thumb, &[ExtraMode::V8, ExtraMode::MClass]),
            Encoding::Riscv32 => (Arch::RISCV, Mode::RiscV32, &[ExtraMode::RiscVC]),
            Encoding::Riscv64 => (Arch::RISCV, Mode::RiscV64, &[ExtraMode::RiscVC]),
        };
        Capstone::new_raw(arch, mode, more.iter().copied(), None).ok()
    }

    /// The instructions that `code` starts with, up to the first unknown one. Each is a mnemonic, a space and operands.
    pub fn spell(self, code: &[u8]) -> Vec<String> {
        DECODERS.with(|decoders| {
            let decoder = decoders[self as usize].get_or_init(|| self.decoder()).as_ref();
            let decoded = decoder.and_then(|decoder| decoder.disasm_all(code, 0).ok());
            let all = decoded.iter().flat_map(|decoded| decoded.iter());
            all.map(|it| format!("{} {}", it.mnemonic().unwrap_or_default(), it.op_str().unwrap_or_default())).collect()
        })
    }
}

pub fn undecoded(bits: u64) -> String {
    format!(".inst {bits:#06x}")
}

/// Puts a reference's placeholder where the last number is.
pub fn referring(mut text: String) -> String {
    let is_number = |&start: &usize| text[start..].starts_with(|c: char| c == '#' || c == '-' || c.is_ascii_digit());
    let last = text.rmatch_indices(' ').map(|(space, _)| space + 1).find(is_number);
    if let Some(start) = last.filter(|_| !text.starts_with('.')) {
        let end = text[start..].find(['(', ']']).map_or(text.len(), |length| start + length);
        text.replace_range(start..end, Operand::Immediate.placeholder());
    }
    text
}
