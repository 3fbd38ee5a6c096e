//! Finds the references in x86 code.

use std::ops::Range;

use iced_x86::{Code, ConstantOffsets, Instruction, Mnemonic, Register};

use super::{X86, is_branch, seek};
use crate::source::object::arch::jump_table::Entries;
use crate::source::object::arch::{Body, Certainty, JumpTable, Operand, Reference, Usage};
use crate::source::object::image::{Image, Relocation, SectionKind, THREAD_LOCALS, THREAD_MODULE, Target, Via};

/// The numbers that may be addresses in a program that is linked for one address.
const PLAIN_ADDRESSES: Range<i64> = 0x10000..1 << 31;
/// The numbers that may be offsets from the thread pointer.
const THREAD_OFFSETS: Range<i64> = -0x10000..0;

pub fn scan(x86: X86, image: &Image<'_>, body: &mut Body) {
    // 32-bit ELF code reaches everything from the GOT, whose address it may have been given by its caller.
    let base = Some(image.base).filter(|_| x86.bits == 32 && image.is_elf());
    let entry = (Register::None, Register::None);
    let mut scan =
        Scan { x86, image, body, data_ahead: Vec::new(), base, base_registers: 0, loaded: [None; 32], entry };
    for part in scan.body.extent.0.clone() {
        scan.part(&part);
    }
}

struct Scan<'s> {
    x86: X86,
    image: &'s Image<'s>,
    body: &'s mut Body,
    /// Data further on in this part, the nearest last.
    data_ahead: Vec<Range<u64>>,
    /// An address that the code has loaded, to add the linker's offsets to it.
    base: Option<u64>,
    /// One bit for each register that was seen to get that address.
    base_registers: u32,
    /// For each register, the index of the reference whose address a `lea` left there.
    loaded: [Option<usize>; 32],
    /// Where the last `movsxd` put what it read, and the register that it read through.
    entry: (Register, Register),
}

/// An instruction, and where in it its numbers are.
struct Decoded {
    instruction: Instruction,
    offsets: ConstantOffsets,
}

impl Decoded {
    /// The address and length of an operand's number.
    fn field(&self, operand: Operand) -> (u64, usize) {
        let (offset, length) = match operand {
            Operand::Memory => (self.offsets.displacement_offset(), self.offsets.displacement_size()),
            Operand::Immediate => (self.offsets.immediate_offset(), self.offsets.immediate_size()),
        };
        (self.instruction.ip() + offset as u64, length)
    }
}

fn bit(register: Register) -> u32 {
    if register.is_gpr32() || register.is_gpr64() { 1 << register.number() } else { 0 }
}

impl Scan<'_> {
    fn part(&mut self, part: &Range<u64>) {
        let image = self.image;
        let mut decoder = self.x86.decoder(image.bytes_in(part), part.start);
        let mut relocations = image.relocations_in(part);
        let mut instruction = Instruction::default();
        while decoder.can_decode() {
            let at = decoder.ip();
            if let Some(data) = self.data_ahead.pop_if(|data| data.start <= at) {
                if data.end > at {
                    self.body.add_data(image, at..data.end);
                    seek(&mut decoder, data.end);
                }
                continue;
            }
            decoder.decode_out(&mut instruction);
            if instruction.is_invalid() {
                // Nothing says how long it is, so decoding resumes at the next address that a branch leads to.
                let targets = self.recent_targets().filter(|&target| target > at);
                let end = targets.fold(part.end, u64::min);
                self.body.add_undecoded(image, at..end);
                seek(&mut decoder, end);
                continue;
            }
            let decoded = || Decoded { instruction, offsets: decoder.get_constant_offsets(&instruction) };
            relocations = &relocations[relocations.iter().take_while(|relocation| relocation.at < at).count()..];
            let own = &relocations[..relocations.iter().take_while(|relocation| relocation.at < decoder.ip()).count()];
            let known = self.body.references.len();
            self.body.has_indirect_jump |= instruction.is_jmp_near_indirect();
            own.iter().for_each(|relocation| self.relocated(&decoded(), relocation));
            if own.is_empty() && is_branch(&instruction) {
                let target = instruction.near_branch_target();
                // A call of the next instruction only learns its own address.
                if part.contains(&target) && (!instruction.is_call_near() || target == instruction.next_ip()) {
                    self.body.branches.push((at, target));
                } else {
                    self.add(&decoded(), Operand::Immediate, target);
                }
            } else if own.is_empty() {
                if instruction.is_ip_rel_memory_operand() {
                    self.add(&decoded(), Operand::Memory, instruction.ip_rel_memory_address());
                }
                if image.is_linked && instruction.len() > 4 && instruction.mnemonic() != Mnemonic::Nop {
                    self.guess(&decoded(), Operand::Memory);
                    self.guess(&decoded(), Operand::Immediate);
                }
            }
            if let Some(reference) = self.body.references.get(known).copied() {
                self.note_data(&reference, part);
                self.note_base(&instruction, &reference);
            }
            self.note_offsets(&instruction, (known < self.body.references.len()).then_some(known));
        }
        self.data_ahead.clear();
    }

    /// Only the last branches are looked at, since code without symbols is scanned as one long function.
    fn recent_targets(&self) -> impl Iterator<Item = u64> {
        self.body.branches.iter().rev().take(1024).map(|&(_, target)| target)
    }

    fn add(&mut self, decoded: &Decoded, operand: Operand, address: u64) -> &mut Reference {
        let instruction = &decoded.instruction;
        let (at, width) = decoded.field(operand);
        let has_register = |register| register != Register::None && bit(register) & self.base_registers == 0;
        let is_indexed = has_register(instruction.memory_index())
            || has_register(instruction.memory_base()) && !instruction.is_ip_rel_memory_operand();
        let usage = match (operand, instruction.memory_size().size()) {
            (Operand::Immediate, _) if instruction.is_call_near() => Usage::Call,
            (Operand::Immediate, _) if is_branch(instruction) => Usage::Jump,
            (Operand::Memory, size @ 1..=64) if !is_indexed => Usage::Access(size as u8),
            _ => Usage::Address,
        };
        self.body.mask(at, width);
        let reference = Reference::new(instruction.ip(), instruction.len(), Target::Address(address), usage);
        self.body.references.push_mut(Reference { operand, ..reference })
    }

    fn relocated(&mut self, decoded: &Decoded, relocation: &Relocation) {
        let Decoded { instruction, offsets } = decoded;
        let offset = (relocation.at - instruction.ip()) as usize;
        let operand = match offset {
            _ if offsets.has_displacement() && offset == offsets.displacement_offset() => Operand::Memory,
            _ if offsets.has_immediate() && offset == offsets.immediate_offset() => Operand::Immediate,
            _ => return self.body.add_field(Reference::stored(relocation)),
        };
        // The processor counts from the end of the instruction, and the linker from the field.
        let is_from_end = is_branch(instruction) || instruction.is_ip_rel_memory_operand();
        let rest = if relocation.field.is_relative && is_from_end { instruction.len() - offset } else { 0 };
        let reference = self.add(decoded, operand, 0);
        (reference.target, reference.via) = (relocation.target.plus(rest as i64), relocation.field.via);
    }

    /// In a linked program, a number of four bytes or more may be an address, or an offset that the linker filled in.
    /// Whether it is tried as one must not depend on where things are, or the two sides would be masked differently.
    fn guess(&mut self, decoded: &Decoded, operand: Operand) {
        let image = self.image;
        let instruction = &decoded.instruction;
        let (at, width) = decoded.field(operand);
        let is_memory = operand == Operand::Memory;
        let register = instruction.memory_base().full_register();
        if width < 4 || is_memory && (instruction.is_ip_rel_memory_operand() || register == Register::RSP) {
            return;
        }
        let Some(number) = image.signed_at(at, width as u8) else { return };
        let leads_somewhere = |address: u64| match image.section_at(address) {
            Some(section) if section.is_data() || section.kind == SectionKind::Got => true,
            _ => image.starts_symbol(address) || self.body.extent.contains(address),
        };
        let is_thread_segment = is_memory && matches!(instruction.segment_prefix(), Register::FS | Register::GS);
        let may_be_thread_offset = is_thread_segment || !is_memory || self.x86.bits == 64 && register != Register::RBP;
        // Position-independent code adds the distance from itself to the GOT, or loads it with `-mcmodel=large`.
        let is_distance = !is_memory && (width == 8 || self.x86.bits == 32 && instruction.mnemonic() == Mnemonic::Add);
        let (base, is_likely) = match (image.thread_pointer, self.base) {
            _ if i32::try_from(number).is_err() => return,
            _ if is_distance && image.base.wrapping_sub(number as u64).abs_diff(at) < 16 => {
                self.add(decoded, operand, image.base);
                return;
            }
            (Some(pointer), _) if THREAD_OFFSETS.contains(&number) && may_be_thread_offset => {
                (pointer, is_thread_segment)
            }
            _ if image.is_fixed && PLAIN_ADDRESSES.contains(&number) => {
                let is_round = !is_memory && (number + 1) & 0xffe == 0;
                (0, leads_somewhere(number as u64) && (!is_round || image.starts_symbol(number as u64)))
            }
            (_, Some(base)) if is_memory || width == 8 || self.x86.bits == 32 => {
                let registers = bit(instruction.memory_base()) | bit(instruction.memory_index());
                let is_from_base =
                    width == 8 || is_memory && (registers & self.base_registers != 0 || number < -0x1000);
                (base, is_from_base && leads_somewhere(base.wrapping_add_signed(number)))
            }
            _ => return,
        };
        let reference = self.add(decoded, operand, base.wrapping_add_signed(number));
        reference.certainty =
            if is_thread_segment { Certainty::Sure } else { Certainty::guess(number as u64, is_likely) };
        reference.via = if base >= THREAD_LOCALS { Via::ThreadLocal } else { Via::Direct };
    }

    fn note_base(&mut self, instruction: &Instruction, reference: &Reference) {
        let image = self.image;
        let is_import =
            |target, name: &[u8]| matches!(target, Target::Symbol(it, _) if image.symbol(it).spelling == name);
        match reference.target {
            _ if reference.usage != Usage::Address || reference.certainty != Certainty::Sure => {}
            target if target == Target::Address(image.base) || is_import(target, b"_GLOBAL_OFFSET_TABLE_") => {
                self.base = Some(image.base);
                self.base_registers |= bit(instruction.op0_register());
            }
            Target::Address(slot)
                if image.kind_at(slot) == Some(SectionKind::Got)
                    && image.relocation_at(slot).is_some_and(|slot| is_import(slot.target, THREAD_MODULE)) =>
            {
                self.base = Some(THREAD_LOCALS);
            }
            // NativeAOT loads a table's address, and then that of the label which its entries count from.
            Target::Address(from) if instruction.code() == Code::Lea_r64_m && from < reference.at => {
                let table =
                    self.body.references.iter().nth_back(1).filter(|table| reference.at.wrapping_sub(table.at) <= 16);
                if let Some(table) = table.and_then(|table| image.address_of(table.target))
                    && self.body.extent.contains(from)
                {
                    let entries = Entries { from, width: 4, shift: 0, is_signed: false, count: 0, end: None };
                    self.body.compact_tables.push((table, entries));
                }
            }
            _ => {}
        }
    }

    /// Position-independent code reads an entry of a table and adds the table's address to it. `reference` is the index
    /// of the instruction's own, if it has one.
    fn note_offsets(&mut self, instruction: &Instruction, reference: Option<usize>) {
        let registers = (instruction.op0_register(), instruction.op1_register());
        match instruction.code() {
            Code::Movsxd_r64_rm32 => self.entry = (registers.0, instruction.memory_base()),
            Code::Add_rm64_r64 | Code::Add_r64_rm64 if registers == self.entry && registers.1.is_gpr64() => {
                let table = self.loaded[registers.1.number()];
                table.into_iter().for_each(|table| self.body.references[table].usage = Usage::Offsets);
            }
            _ => {}
        }
        if bit(registers.0) != 0 {
            self.loaded[registers.0.number()] = reference.filter(|_| instruction.code() == Code::Lea_r64_m);
        }
    }

    /// Some compilers put jump tables among a function's instructions, and people put constants anywhere.
    fn note_data(&mut self, reference: &Reference, part: &Range<u64>) {
        let address = self.image.address_of(reference.target).filter(|_| !reference.is_unlikely());
        let Some(address) = address.filter(|address| (reference.at + 1..part.end).contains(address)) else { return };
        let end = match reference.usage {
            Usage::Access(length) => part.end.min(address + u64::from(length)),
            Usage::Address => {
                let Some(table) = JumpTable::read(self.image, &self.body.extent, address..part.end, None) else {
                    return;
                };
                // The code goes on after it only if something leads there. MSVC adds a table of bytes to the last.
                let targets = self.recent_targets().chain(table.targets);
                let code = targets.filter(|target| (address + 1..part.end).contains(target)).min();
                code.map_or(part.end, |code| code.min(table.range.end))
            }
            _ => return,
        };
        let index = self.data_ahead.partition_point(|data| data.start > address);
        self.data_ahead.insert(index, address..end);
    }
}
