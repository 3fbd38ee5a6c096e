//! The few RISC-V instructions that hold addresses, read straight from their bits.

use crate::source::object::arch::Usage;
use crate::source::object::arch::walk::Slot;
use crate::source::object::image::signed;

const AUIPC: u32 = 0x17;
const JALR: u32 = 0x67;
pub const RETURN_ADDRESS: u32 = 1;

#[derive(Clone, Copy)]
pub enum Form {
    Branch(u64),
    /// A jump or a call, which keeps the return address in `link`. An `auipc` and its `jalr` are one.
    Jump {
        target: u64,
        link: u32,
    },
    IndirectJump {
        base: u32,
        link: u32,
    },
    /// `lui` or `auipc`, with the value that it gives.
    High {
        value: u64,
        is_relative: bool,
    },
    /// An `addi`, a load or a store, which may add the low part of an address to the high one.
    Low {
        base: u32,
        offset: i64,
        usage: Usage,
    },
    Other,
}

pub struct Instruction {
    pub bits: u64,
    pub slot: Slot,
    pub form: Form,
    /// The general register that it sets, or 0.
    pub written: u32,
}

impl Instruction {
    pub fn read(code: &[u8], at: u64, is_32_bit: bool) -> Option<Instruction> {
        let half = u32::from(u16::from_le_bytes(*code.first_chunk()?));
        let word = |start: usize| Some(u32::from_le_bytes(*code.get(start..)?.first_chunk()?));
        let (bits, length) = if half & 3 == 3 { (word(0)?, 4) } else { (half, 2) };
        let (form, mask, written) = if length == 4 { full(bits, at) } else { compressed(bits, at, is_32_bit) };
        let mut instruction =
            Instruction { bits: bits.into(), slot: Slot { at, length, mask: mask.into() }, form, written };
        if let Form::High { value, is_relative: true } = form
            && let Some(next) = word(4).filter(|next| next & 0x7f == JALR && next >> 15 & 31 == written)
        {
            let target = value.wrapping_add_signed(signed((next >> 20).into(), 12));
            instruction.form = Form::Jump { target, link: next >> 7 & 31 };
            instruction.slot = Slot { at, length: 8, mask: 0xfff0_0000_ffff_f000 };
        }
        Some(instruction)
    }
}

/// A signed number whose bits lie in runs, the highest first. Each is its lowest place in `bits` and its length.
fn gather(bits: u32, runs: &[(u32, u32)]) -> i64 {
    let value = runs.iter().fold(0, |value, &(lowest, count)| value << count | bits >> lowest & ((1 << count) - 1));
    signed(value.into(), runs.iter().map(|run| run.1).sum())
}

/// The form, the bits that hold the address, and the register that is written.
fn full(bits: u32, at: u64) -> (Form, u32, u32) {
    let register = bits >> 7 & 31;
    let function = bits >> 12 & 7;
    let base = bits >> 15 & 31;
    let near = |runs: &[_]| at.wrapping_add_signed(gather(bits, runs) * 2);
    let low = |runs: &[_], usage| Form::Low { base, offset: gather(bits, runs), usage };
    let upper = gather(bits, &[(12, 20)]) << 12;
    let access = Usage::Access(1 << (function & 3));
    match (bits & 0x7f, function) {
        (0x37, _) => (Form::High { value: upper as u64, is_relative: false }, 0xffff_f000, register),
        (AUIPC, _) => (Form::High { value: at.wrapping_add_signed(upper), is_relative: true }, 0xffff_f000, register),
        (0x6f, _) => {
            (Form::Jump { target: near(&[(31, 1), (12, 8), (20, 1), (21, 10)]), link: register }, 0xffff_f000, 0)
        }
        (JALR, _) => (Form::IndirectJump { base, link: register }, 0, 0),
        (0x63, _) => (Form::Branch(near(&[(31, 1), (7, 1), (25, 6), (8, 4)])), 0xfe00_0f80, 0),
        (0x13, 0) => (low(&[(20, 12)], Usage::Address), 0xfff0_0000, register),
        (0x03, _) => (low(&[(20, 12)], access), 0xfff0_0000, register),
        (0x07, 1..=3) => (low(&[(20, 12)], access), 0xfff0_0000, 0),
        (0x23, _) | (0x27, 1..=3) => (low(&[(25, 7), (7, 5)], access), 0xfe00_0f80, 0),
        (0x13 | 0x1b | 0x2f | 0x33 | 0x3b | 0x73, _) => (Form::Other, 0, register),
        _ => (Form::Other, 0, 0),
    }
}

fn compressed(bits: u32, at: u64, is_32_bit: bool) -> (Form, u32, u32) {
    let register = bits >> 7 & 31;
    let source = bits >> 2 & 31;
    let near = |runs: &[_]| at.wrapping_add_signed(gather(bits, runs) * 2);
    let jump =
        |link| Form::Jump { target: near(&[(12, 1), (8, 1), (9, 2), (6, 1), (7, 1), (2, 1), (11, 1), (3, 3)]), link };
    let upper = gather(bits, &[(12, 1), (2, 5)]) << 12;
    match (bits & 3, bits >> 13) {
        (1, 1) if is_32_bit => (jump(RETURN_ADDRESS), 0x1ffc, 0),
        (1, 5) => (jump(0), 0x1ffc, 0),
        (1, 6 | 7) => (Form::Branch(near(&[(12, 1), (5, 2), (2, 1), (10, 2), (3, 2)])), 0x1c7c, 0),
        (1, 3) if register != 2 => (Form::High { value: upper as u64, is_relative: false }, 0x107c, register),
        (2, 4) if source == 0 && register != 0 => (Form::IndirectJump { base: register, link: bits >> 12 & 1 }, 0, 0),
        (0 | 2, 3) if is_32_bit => (Form::Other, 0, 0),
        (0, 0 | 2 | 3) => (Form::Other, 0, 8 + (source & 7)),
        (1, 4) => (Form::Other, 0, 8 + (register & 7)),
        (1, 0..=2) | (2, 0 | 2..=4) => (Form::Other, 0, register),
        _ => (Form::Other, 0, 0),
    }
}
