//! x86 and x64 code.

mod print;
mod scan;

use std::collections::BTreeSet;
use std::ops::Range;

use iced_x86::{Decoder, DecoderOptions, Instruction, Mnemonic, OpKind, Register};
use object::{RelocationFlags, elf, macho};

use super::{Body, Dynamic, InstructionSet, Lines};
use crate::asm::Isa;
use crate::source::object::image::{Field, Image, THREAD_LOCALS, Via, without_trailing_zeros};

#[derive(Clone, Copy)]
pub struct X86 {
    pub bits: u32,
}

impl InstructionSet for X86 {
    fn isa(&self) -> Isa {
        if self.bits == 32 { Isa::X86 } else { Isa::X64 }
    }

    fn field(&self, flags: RelocationFlags) -> Option<Field> {
        use {elf::*, macho::*};
        Some(match (self.bits, flags) {
            (64, RelocationFlags::Elf { r_type }) => match r_type {
                R_X86_64_TLSGD | R_X86_64_TLSLD | R_X86_64_GOTTPOFF | R_X86_64_GOTPC32_TLSDESC => {
                    Field::relative(Via::ThreadLocal, 4)
                }
                R_X86_64_DTPOFF32 | R_X86_64_TPOFF32 => Field::absolute(Via::ThreadLocal, 4),
                R_X86_64_GOTPC32 => Field::relative(Via::Direct, 4),
                R_X86_64_GOTOFF64 | R_X86_64_PLTOFF64 => Field::absolute(Via::Direct, 8),
                _ => return None,
            },
            (64, RelocationFlags::MachO { r_type, .. }) => match r_type {
                X86_64_RELOC_SIGNED_1 | X86_64_RELOC_SIGNED_2 | X86_64_RELOC_SIGNED_4 => {
                    Field::relative(Via::Direct, 4)
                }
                X86_64_RELOC_TLV => Field::relative(Via::ThreadLocal, 4),
                _ => return None,
            },
            (32, RelocationFlags::Elf { r_type }) => match r_type {
                R_386_TLS_IE | R_386_TLS_GOTIE | R_386_TLS_LE | R_386_TLS_GD | R_386_TLS_LDM | R_386_TLS_LDO_32
                | R_386_TLS_IE_32 | R_386_TLS_LE_32 | R_386_TLS_GOTDESC => Field::absolute(Via::ThreadLocal, 4),
                R_386_GOTPC => Field::relative(Via::Direct, 4),
                R_386_GOTOFF => Field::absolute(Via::Direct, 4),
                R_386_GOT32X => Field::absolute(Via::Got, 4),
                _ => return None,
            },
            _ => return None,
        })
    }

    fn dynamic(&self, r_type: elf::RelocationType) -> Dynamic {
        match (self.bits, r_type) {
            (64, elf::R_X86_64_DTPMOD64) | (32, elf::R_386_TLS_DTPMOD32) => Dynamic::ThreadModule,
            (64, elf::R_X86_64_TPOFF64 | elf::R_X86_64_TLSDESC) | (32, elf::R_386_TLS_TPOFF) => Dynamic::ThreadOffset,
            (32, elf::R_386_JMP_SLOT) => Dynamic::JumpSlot,
            _ => Dynamic::Address,
        }
    }

    fn thread_pointer(&self, size: u64, align: u64) -> u64 {
        THREAD_LOCALS + size.next_multiple_of(align)
    }

    fn length_without_padding(&self, code: &[u8]) -> usize {
        if self.is_padding(code) {
            return 0;
        }
        let mut decoder = self.decoder(code, 0);
        let stored = without_trailing_zeros(code).len();
        let mut length = 0;
        let mut tables = BTreeSet::new();
        while decoder.position() < stored {
            if let Some(table) = tables.first().copied().filter(|&table| table <= decoder.position()) {
                tables.pop_first();
                length = length.max(table + 4 * table_entries(code, table));
                seek(&mut decoder, length as u64);
                continue;
            }
            let instruction = decoder.decode();
            let target = instruction.ip_rel_memory_address() as usize;
            if instruction.is_ip_rel_memory_operand() && target >= decoder.position() && table_entries(code, target) > 0
            {
                tables.insert(target);
            }
            if !does_nothing(&instruction) && instruction.mnemonic() != Mnemonic::Int3 {
                length = decoder.position();
            }
        }
        length
    }

    fn slot_of_stub(&self, image: &Image<'_>, address: u64) -> Option<u64> {
        let comes_first = [Mnemonic::Endbr32, Mnemonic::Endbr64, Mnemonic::Mov];
        let mut instructions = self.decoder(image.bytes_from(address), address).into_iter().take(3);
        let jump = instructions.find(|instruction| !comes_first.contains(&instruction.mnemonic()))?;
        jump.is_jmp_near_indirect().then(|| match jump.memory_base() {
            Register::EBX => u64::from((image.base as u32).wrapping_add(jump.memory_displacement32())),
            // In a static program, ld leaves a flag in the lowest bit for a weak function that nothing defines.
            _ => jump.memory_displacement64() & !1,
        })
    }

    fn scan(&self, image: &Image<'_>, body: &mut Body) {
        scan::scan(*self, image, body);
    }

    fn print(&self, image: &Image<'_>, code: Range<u64>, lines: &mut dyn Lines) {
        print::print(self.decoder(image.bytes_in(&code), code.start), lines);
    }
}

impl X86 {
    fn decoder(self, code: &[u8], address: u64) -> Decoder<'_> {
        Decoder::with_ip(self.bits, code, address, DecoderOptions::NONE)
    }

    fn is_padding(self, code: &[u8]) -> bool {
        let mut decoder = self.decoder(code, 0);
        let mut at = 0;
        while let Some(byte) = code.get(at) {
            if matches!(byte, 0 | 0xcc | 0x90) {
                at += 1;
                continue;
            }
            seek(&mut decoder, at as u64);
            let instruction = decoder.decode();
            at += instruction.len();
            // Long padding may start with a jump over itself, and more padding may follow that.
            let skips = instruction.is_jmp_short_or_near()
                && (at as u64 + 1..=code.len() as u64).contains(&instruction.near_branch_target());
            if !(does_nothing(&instruction) || skips) {
                return false;
            }
        }
        true
    }
}

/// An address past the end of the code leads to its end.
fn seek(decoder: &mut Decoder<'_>, address: u64) {
    let start = decoder.ip() - decoder.position() as u64;
    let position = ((address - start) as usize).min(decoder.max_position());
    decoder.set_position(position).expect("the position is within the code");
    decoder.set_ip(start + position as u64);
}

fn is_branch(instruction: &Instruction) -> bool {
    matches!(instruction.op0_kind(), OpKind::NearBranch16 | OpKind::NearBranch32 | OpKind::NearBranch64)
}

/// The GNU assembler fills 32-bit code with moves of a register to itself.
fn does_nothing(instruction: &Instruction) -> bool {
    let is_32_bit = instruction.code_size() == iced_x86::CodeSize::Code32;
    match instruction.mnemonic() {
        Mnemonic::Nop => true,
        Mnemonic::Lea if is_32_bit => {
            let is_plain = instruction.memory_index() == Register::None && instruction.memory_displacement64() == 0;
            is_plain && instruction.memory_base() == instruction.op0_register()
        }
        Mnemonic::Mov if is_32_bit => {
            instruction.op0_register() == Register::ESI && instruction.op1_register() == Register::ESI
        }
        _ => false,
    }
}

/// How many offsets lead back into a function from a jump table after its code. They would not decode as instructions.
fn table_entries(function: &[u8], table: usize) -> usize {
    let offsets = function.get(table..).unwrap_or_default().as_chunks().0.iter().map(|it| i32::from_le_bytes(*it));
    offsets.take_while(|&offset| offset < 0 && offset.unsigned_abs() as usize <= table).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_jump_table_is_not_decoded_into_the_padding_after_it() {
        // `lea rcx, [table]` and `jmp rcx`. Read as code, the table's last byte would take in the first of the padding.
        let code = [0x48, 0x8d, 0x0d, 2, 0, 0, 0, 0xff, 0xe1];
        let table = [0xfe, 0xff, 0xff, 0xff];
        for padding in [&[][..], &[0x90], &[0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0], &[0x66, 0x66, 0x90]] {
            assert_eq!(X86 { bits: 64 }.length_without_padding(&[&code[..], &table, padding].concat()), 13);
        }
    }

    #[test]
    fn padding_may_jump_over_itself_but_not_elsewhere() {
        assert!(X86 { bits: 64 }.is_padding(&[0xeb, 2, 0x90, 0x90, 0xeb, 1, 0x90]));
        assert!(!X86 { bits: 64 }.is_padding(&[0xeb, 3, 0x90, 0x90]));
        assert!(!X86 { bits: 64 }.is_padding(&[0xeb, 0]));
    }
}
