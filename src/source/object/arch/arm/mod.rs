//! 32-bit Arm and Thumb code.

mod instruction;
mod scan;

use std::ops::Range;

use object::{RelocationFlags, elf};

use super::text::{self, Encoding};
use super::{Body, Dynamic, InstructionSet, Lines, Operand, Usage};
use crate::asm::Isa;
use crate::source::object::image::{Defined, Field, Image, Symbol, SymbolKind, THREAD_LOCALS, Via};
use instruction::{Form, Instruction, rotated};

/// Zeros, lld's fill, and Thumb's two `nop`s.
const PADDING: [u16; 4] = [0, 0xd4d4, 0xbf00, 0x46c0];

pub struct Arm;

impl InstructionSet for Arm {
    fn isa(&self) -> Isa {
        Isa::Arm
    }

    fn field(&self, flags: RelocationFlags) -> Option<Field> {
        use elf::*;
        let RelocationFlags::Elf { r_type } = flags else { return None };
        Some(match r_type {
            R_ARM_TARGET1 => Field::absolute(Via::Direct, 4),
            R_ARM_REL32 | R_ARM_GOTPC | R_ARM_PREL31 | R_ARM_TARGET2 => Field::relative(Via::Direct, 4),
            R_ARM_GOT32 => Field::absolute(Via::Got, 4),
            R_ARM_GOT_PREL => Field::relative(Via::Got, 4),
            R_ARM_TLS_LDO32 | R_ARM_TLS_LE32 => Field::absolute(Via::ThreadLocal, 4),
            R_ARM_TLS_GD32 | R_ARM_TLS_LDM32 | R_ARM_TLS_IE32 => Field::relative(Via::ThreadLocal, 4),
            _ => relocates_thumb(flags).map(|_| Field::absolute(Via::Direct, 0))?,
        })
    }

    fn is_hint(&self, flags: RelocationFlags) -> bool {
        flags == RelocationFlags::Elf { r_type: elf::R_ARM_V4BX }
    }

    fn stored_addend(&self, flags: RelocationFlags, code: &[u8]) -> i64 {
        match relocates_thumb(flags).and_then(|is_thumb| Instruction::read(code, 0, is_thumb)).map(|it| it.form) {
            Some(Form::Relative(address, _)) => address as i64,
            Some(Form::Half { value, .. }) => (value as i16).into(),
            _ => 0,
        }
    }

    fn dynamic(&self, r_type: elf::RelocationType) -> Dynamic {
        match r_type {
            elf::R_ARM_JUMP_SLOT => Dynamic::JumpSlot,
            elf::R_ARM_TLS_DTPMOD32 => Dynamic::ThreadModule,
            elf::R_ARM_TLS_TPOFF32 => Dynamic::ThreadOffset,
            _ => Dynamic::Address,
        }
    }

    fn thread_pointer(&self, _: u64, align: u64) -> u64 {
        THREAD_LOCALS - align.max(8)
    }

    fn code_address(&self, value: u64) -> u64 {
        value & !1
    }

    /// A function may end with a literal that looks like padding, so bytes count as padding only if all of them are.
    fn length_without_padding(&self, code: &[u8]) -> usize {
        let is_padding = |half: &[u8]| PADDING.iter().any(|padding| padding.to_le_bytes().starts_with(half));
        if code.chunks(2).all(is_padding) { 0 } else { code.len() }
    }

    /// A stub adds to `pc` in up to three steps, and loads `pc` from there. Thumb may enter it by a `bx pc`.
    fn slot_of_stub(&self, image: &Image<'_>, address: u64) -> Option<u64> {
        let start = if image.number_at(address, 2)? == 0x4778 { address + 4 } else { address };
        let mut slot = (start as u32).wrapping_add(8);
        for at in (start..).step_by(4).take(4) {
            match image.number_at(at, 4)? as u32 {
                word if matches!(word >> 12, 0xe28fc | 0xe28cc) => slot = slot.wrapping_add(rotated(word)),
                word => return (word >> 12 == 0xe5bcf).then(|| slot.wrapping_add(word & 0xfff).into()),
            }
        }
        None
    }

    fn scan(&self, image: &Image<'_>, body: &mut Body) {
        for part in body.extent.0.clone() {
            if image.is_big_endian { body.add_undecoded(image, part) } else { scan::scan(image, body, part) }
        }
    }

    fn print(&self, image: &Image<'_>, code: Range<u64>, lines: &mut dyn Lines) {
        let thumb = is_thumb(image, code.start);
        let mut bytes = image.bytes_in(&code).to_vec();
        let mut instructions = Vec::new();
        let mut done = 0;
        while let Some(instruction) = Instruction::read(&bytes[done..], code.start + done as u64, thumb) {
            // A `blx` is shown as the `bl` that the linker made it from.
            if thumb && matches!(instruction.form, Form::Relative(_, Usage::Call)) {
                bytes[done + 3] |= 0x10;
            }
            let start = done;
            done += usize::from(instruction.slot.length);
            instructions.push((start, instruction));
        }
        let encoding = if thumb { Encoding::Thumb } else { Encoding::Arm };
        // Instructions are spelled in runs, since an `it` gives a condition to those after it.
        let mut spelled = Vec::new().into_iter();
        for (start, Instruction { bits, slot, .. }) in instructions {
            if spelled.len() == 0 {
                spelled = encoding.spell(&bytes[start..]).into_iter();
            }
            // The width follows from the registers and from how far a branch goes, so it would only hide twins.
            let line = spelled.next().map_or_else(|| text::undecoded(bits.into()), |line| line.replace(".w ", " "));
            let is_reference = slot.mask != 0 && lines.is_reference(slot.at, Operand::Immediate);
            lines.push(slot.range(), &if is_reference { text::referring(line) } else { line });
        }
    }
}

/// For the types of relocation that fill in an instruction, whether that is one of Thumb's.
fn relocates_thumb(flags: RelocationFlags) -> Option<bool> {
    use elf::*;
    let RelocationFlags::Elf { r_type } = flags else { return None };
    match r_type {
        R_ARM_PC24 | R_ARM_CALL | R_ARM_JUMP24 | R_ARM_PLT32 | R_ARM_MOVW_ABS_NC | R_ARM_MOVT_ABS => Some(false),
        R_ARM_THM_PC22 | R_ARM_THM_JUMP24 | R_ARM_THM_JUMP19 | R_ARM_THM_PC11 | R_ARM_THM_PC9 => Some(true),
        R_ARM_THM_MOVW_ABS_NC | R_ARM_THM_MOVT_ABS => Some(true),
        _ => None,
    }
}

/// In ELF, the last `$a` or `$t` symbol decides, or else the lowest bit of the function's. Other formats are all Thumb.
fn is_thumb(image: &Image<'_>, address: u64) -> bool {
    if !image.is_elf() {
        return true;
    }
    let before = &image.by_address[..image.by_address.partition_point(|it| it.address <= address)];
    let stated = before.iter().rev().find_map(|&Defined { address: start, index }| match image.symbol(index) {
        Symbol { spelling: [b'$', letter @ (b'a' | b't'), ..], .. } => Some(Some(*letter == b't')),
        function @ Symbol { kind: SymbolKind::Function, .. } if function.is_named() => {
            Some((address - start < function.size.max(1)).then_some(function.value & 1 == 1))
        }
        _ => None,
    });
    // In stripped code, Arm shows by its conditions: most instructions start with 0xe, which means always.
    let looks_like_arm = || {
        let words = image.bytes_from(address).as_chunks::<4>().0.iter().take(512);
        address.is_multiple_of(4) && 2 * words.clone().filter(|word| word[3] >> 4 == 0xe).count() > words.len()
    };
    stated.flatten().unwrap_or_else(|| !looks_like_arm())
}
