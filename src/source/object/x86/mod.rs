//! x86 and x64 code.

mod bases;
mod indexes;
mod offsets;
mod scan;
mod text;

use std::collections::BTreeSet;

use iced_x86::{DecoderOptions, Instruction, Mnemonic, OpKind, Register};

use super::image::Decoder;
use super::strings;

pub use scan::scan;
pub use text::Printer;

fn decoder(kind: Decoder, bytes: &[u8], address: u64) -> iced_x86::Decoder<'_> {
    let bits = if kind == Decoder::X86 { 32 } else { 64 };
    iced_x86::Decoder::with_ip(bits, bytes, address, DecoderOptions::NONE)
}

/// Bytes that cannot be decoded are passed over one at a time, so that decoding finds its way back.
fn decode_next(decoder: &mut iced_x86::Decoder<'_>, instruction: &mut Instruction) {
    let (position, address) = (decoder.position(), decoder.ip());
    decoder.decode_out(instruction);
    if instruction.is_invalid() && decoder.set_position(position + 1).is_ok() {
        decoder.set_ip(address + 1);
        instruction.set_len(1);
        instruction.set_ip(address);
    }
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

pub fn is_padding(kind: Decoder, bytes: &[u8]) -> bool {
    let (mut decoder, mut at) = (decoder(kind, bytes, 0), 0);
    while let Some(byte) = bytes.get(at) {
        if matches!(byte, 0 | 0xcc | 0x90) {
            at += 1;
            continue;
        }
        let _ = decoder.set_position(at);
        decoder.set_ip(at as u64);
        let instruction = decoder.decode();
        at += instruction.len();
        // Long padding may start with a jump over itself, and more padding may follow that.
        let skips = instruction.is_jmp_short_or_near()
            && (at as u64 + 1..=bytes.len() as u64).contains(&instruction.near_branch_target());
        if !(does_nothing(&instruction) || skips) {
            return false;
        }
    }
    true
}

/// How many offsets lead back into a function from a jump table after its code. They would not decode as instructions.
fn entries(function: &[u8], table: usize) -> usize {
    let offsets = function.get(table..).unwrap_or_default().as_chunks().0.iter().map(|it| i32::from_le_bytes(*it));
    offsets.take_while(|&offset| offset < 0 && offset.unsigned_abs() as usize <= table).count()
}

pub fn length_without_padding(kind: Decoder, bytes: &[u8]) -> usize {
    let (mut decoder, mut instruction) = (decoder(kind, bytes, 0), Instruction::default());
    let zeros_from = strings::length_without_zeros(bytes);
    let (mut length, mut tables) = (0, BTreeSet::new());
    while decoder.position() < zeros_from {
        if let Some(&table) = tables.first().filter(|&&table| table <= decoder.position()) {
            tables.pop_first();
            length = length.max(table + 4 * entries(bytes, table));
            let _ = decoder.set_position(length);
            decoder.set_ip(length as u64);
            continue;
        }
        decode_next(&mut decoder, &mut instruction);
        let target = instruction.ip_rel_memory_address() as usize;
        if instruction.is_ip_rel_memory_operand() && target >= decoder.position() && entries(bytes, target) > 0 {
            tables.insert(target);
        }
        if !does_nothing(&instruction) && instruction.mnemonic() != Mnemonic::Int3 {
            length = decoder.position();
        }
    }
    length
}

/// The slot whose content a linker's stub jumps to.
pub fn slot_of_stub(kind: Decoder, bytes: &[u8], address: u64, got: u64) -> Option<u64> {
    let comes_first = [Mnemonic::Endbr32, Mnemonic::Endbr64, Mnemonic::Mov];
    let jump = decoder(kind, bytes, address).into_iter().take(3).find(|it| !comes_first.contains(&it.mnemonic()))?;
    jump.is_jmp_near_indirect().then(|| match jump.memory_base() {
        Register::EBX => u64::from((got as u32).wrapping_add(jump.memory_displacement32())),
        _ => jump.memory_displacement64(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_jump_table_is_not_decoded_into_the_padding_after_it() {
        // `lea rcx, [table]` and `jmp rcx`. Read as code, the table's last byte would take in the first of the padding.
        let (code, table) = ([0x48, 0x8d, 0x0d, 2, 0, 0, 0, 0xff, 0xe1], [0xfe, 0xff, 0xff, 0xff]);
        for padding in [&[][..], &[0x90], &[0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0], &[0x66, 0x66, 0x90]] {
            assert_eq!(length_without_padding(Decoder::X64, &[&code[..], &table, padding].concat()), 13);
        }
    }

    #[test]
    fn padding_may_jump_over_itself_but_not_elsewhere() {
        assert!(is_padding(Decoder::X64, &[0xeb, 2, 0x90, 0x90, 0xeb, 1, 0x90]));
        assert!(!is_padding(Decoder::X64, &[0xeb, 3, 0x90, 0x90]));
        assert!(!is_padding(Decoder::X64, &[0xeb, 0]));
    }
}
