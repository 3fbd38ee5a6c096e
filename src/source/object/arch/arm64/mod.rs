//! arm64 code.

mod flow;
mod pools;
mod scan;
mod word;

use std::ops::Range;

use object::{RelocationFlags, elf, macho, pe};

use super::text::{self, Encoding};
use super::{Body, Dynamic, InstructionSet, Lines, Operand, Usage};
use crate::asm::Isa;
use crate::source::object::image::{Field, Image, THREAD_LOCALS, Via};
use word::{Form, NOP, Word};

const BTI_C: Word = Word(0xd503_245f);
const LLD_FILL: Word = Word(0xd4d4_d4d4);

pub struct Arm64;

impl InstructionSet for Arm64 {
    fn isa(&self) -> Isa {
        Isa::Arm64
    }

    fn field(&self, flags: RelocationFlags) -> Option<Field> {
        use {elf::*, macho::*, pe::*};
        let via = match flags {
            RelocationFlags::Elf { r_type } => match r_type {
                R_AARCH64_LDST128_ABS_LO12_NC => Via::Direct,
                _ if (R_AARCH64_LD_PREL_LO19..=R_AARCH64_LDST64_ABS_LO12_NC).contains(&r_type) => Via::Direct,
                _ if (R_AARCH64_GOT_LD_PREL19..=R_AARCH64_LD64_GOTPAGE_LO15).contains(&r_type) => Via::Got,
                _ if (R_AARCH64_TLSGD_ADR_PREL21..=R_AARCH64_TLSLD_LDST128_DTPREL_LO12_NC).contains(&r_type) => {
                    Via::ThreadLocal
                }
                _ => return None,
            },
            RelocationFlags::MachO { r_type, .. } => match r_type {
                ARM64_RELOC_BRANCH26 | ARM64_RELOC_PAGE21 | ARM64_RELOC_PAGEOFF12 => Via::Direct,
                ARM64_RELOC_GOT_LOAD_PAGE21 | ARM64_RELOC_GOT_LOAD_PAGEOFF12 => Via::Got,
                ARM64_RELOC_TLVP_LOAD_PAGE21 | ARM64_RELOC_TLVP_LOAD_PAGEOFF12 => Via::ThreadLocal,
                _ => return None,
            },
            RelocationFlags::Coff { typ } => match typ {
                IMAGE_REL_ARM64_BRANCH19 | IMAGE_REL_ARM64_BRANCH14 => Via::Direct,
                _ if (IMAGE_REL_ARM64_BRANCH26..=IMAGE_REL_ARM64_PAGEOFFSET_12L).contains(&typ) => Via::Direct,
                _ if (IMAGE_REL_ARM64_SECREL_LOW12A..=IMAGE_REL_ARM64_SECREL_LOW12L).contains(&typ) => Via::ThreadLocal,
                _ => return None,
            },
            _ => return None,
        };
        Some(Field::absolute(via, 0))
    }

    fn stored_addend(&self, flags: RelocationFlags, code: &[u8]) -> i64 {
        words(code).next().filter(|_| matches!(flags, RelocationFlags::Coff { .. })).map_or(0, Word::stored_addend)
    }

    fn dynamic(&self, r_type: elf::RelocationType) -> Dynamic {
        match r_type {
            elf::R_AARCH64_TLS_DTPMOD => Dynamic::ThreadModule,
            elf::R_AARCH64_TLS_TPREL | elf::R_AARCH64_TLSDESC => Dynamic::ThreadOffset,
            _ => Dynamic::Address,
        }
    }

    fn thread_pointer(&self, _: u64, align: u64) -> u64 {
        THREAD_LOCALS - align.max(16)
    }

    fn length_without_padding(&self, code: &[u8]) -> usize {
        if code.as_chunks::<4>().1.iter().any(|&byte| byte != 0) {
            return code.len();
        }
        words(code).rposition(|word| ![NOP, Word(0), LLD_FILL].contains(&word)).map_or(0, |last| last * 4 + 4)
    }

    fn slot_of_stub(&self, image: &Image<'_>, address: u64) -> Option<u64> {
        let mut page = None;
        for (at, word) in (address..).step_by(4).zip(words(image.bytes_from(address)).take(3)) {
            match word.form() {
                Form::Page(offset) => page = Some(page_from(at, offset)),
                Form::Offset(offset, _) => return Some(page?.wrapping_add(offset)),
                // Apple's linker needs no page for a slot that is near.
                Form::Relative(offset, Usage::Access(8)) => return Some(at.wrapping_add_signed(offset)),
                _ if word == BTI_C || word == NOP => {}
                _ => return None,
            }
        }
        None
    }

    fn scan(&self, image: &Image<'_>, body: &mut Body) {
        scan::scan(image, body);
    }

    fn print(&self, image: &Image<'_>, code: Range<u64>, lines: &mut dyn Lines) {
        for (at, word) in code.clone().step_by(4).zip(words(image.bytes_in(&code))) {
            let is_reference = lines.is_reference(at, Operand::Immediate);
            lines.push(at..at + 4, &spell(scan::before_erratum_fix(image, at, word), is_reference));
        }
    }
}

fn spell(word: Word, is_reference: bool) -> String {
    let plain =
        |bits: u32| Encoding::Arm64.spell(&bits.to_le_bytes()).pop().unwrap_or_else(|| text::undecoded(bits.into()));
    // Capstone omits an offset of zero, so a reference is spelled with an offset of 1 for the placeholder to replace.
    match (word.form(), is_reference) {
        (Form::Page(_), false) => format!("adrp x{}, <page>", word.destination()),
        (Form::HighOffset(_), true) => {
            format!("add x{}, x{}, {}, lsl #12", word.destination(), word.base(), Operand::Immediate.placeholder())
        }
        (Form::Offset(..), true) => text::referring(plain(word.masked().0 | 1 << 10)),
        (Form::Other, true) if word.offset().is_some() => text::referring(plain(word.masked().0 | 1 << 15)),
        (Form::Other, _) | (_, false) => plain(word.0),
        _ => text::referring(plain(word.0)),
    }
}

fn words(bytes: &[u8]) -> impl DoubleEndedIterator<Item = Word> + ExactSizeIterator {
    bytes.as_chunks().0.iter().map(|bytes| Word(u32::from_le_bytes(*bytes)))
}

/// Where an `adrp` at `address` leads, given its offset in bytes.
fn page_from(address: u64, offset: i64) -> u64 {
    (address & !0xfff).wrapping_add_signed(offset)
}
