//! Finds the references in x86 code.

use std::ops::Range;

use iced_x86::{Code, ConstantOffsets, Instruction, Mnemonic, OpKind, Register};

use super::bases::Bases;
use super::indexes::Indexes;
use super::offsets::Offsets;
use super::{decode_next, decoder, is_branch};
use crate::source::object::body::{self, Body, Displacement, Operand, Reference, Usage};
use crate::source::object::ends::FIELDS;
use crate::source::object::extents::Extent;
use crate::source::object::image::{Holds, Image, Place, Relocation, THREAD_LOCALS};
use crate::source::object::{meaning, starts, tables};

/// No system loads a program below this.
const LEAST_ADDRESS: u64 = 0x10000;
/// The most bytes of code between loading the address of a block and copying it.
const COPY_SETUP: u64 = 64;

pub fn scan(image: &Image<'_>, extent: &Extent, body: &mut Body) {
    let mut scan = Scan {
        image,
        extent,
        body,
        data_ahead: Vec::new(),
        offsets: Offsets::default(),
        indexes: Indexes::default(),
        has_got: false,
    };
    let mut bases = Bases::default();
    for part in &extent.parts {
        scan.part(part, &mut bases);
    }
    bases.finish(&mut scan);
}

pub(super) struct Scan<'s> {
    pub image: &'s Image<'s>,
    extent: &'s Extent,
    pub body: &'s mut Body,
    /// Data further on in this part, the nearest last.
    data_ahead: Vec<Range<u64>>,
    offsets: Offsets,
    indexes: Indexes,
    has_got: bool,
}

/// An instruction, and where in it its numbers are.
#[derive(Clone, Copy)]
pub(super) struct Decoded {
    pub instruction: Instruction,
    pub offsets: ConstantOffsets,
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

impl Scan<'_> {
    fn part(&mut self, part: &Range<u64>, bases: &mut Bases) {
        let image = self.image;
        let mut decoder = decoder(image.decoder, body::bytes_of(image, part), part.start);
        let mut relocations = image.relocations_in(part.start, part.end - part.start);
        let mut instruction = Instruction::default();
        while decoder.can_decode() {
            let at = decoder.ip();
            if let Some(data) = self.data_ahead.pop_if(|data| data.start <= at) {
                if data.end > at {
                    self.body.add_data(image, self.extent, at..data.end);
                    relocations = &relocations[relocations.partition_point(|found| found.at < data.end)..];
                    let _ = decoder.set_position((data.end - part.start) as usize);
                    decoder.set_ip(data.end);
                }
                continue;
            }
            decode_next(&mut decoder, &mut instruction);
            let decoded = || Decoded { instruction, offsets: decoder.get_constant_offsets(&instruction) };
            let count = relocations.iter().take_while(|found| found.at < decoder.ip()).count();
            let own = relocations.split_off(..count).unwrap_or_default();
            let known = self.body.references.len();
            self.body.has_indirect_jump |= instruction.is_jmp_near_indirect();
            if instruction.is_invalid() {
                self.body.add_data(image, self.extent, at..at + 1);
                continue;
            } else if !own.is_empty() {
                own.iter().for_each(|relocation| self.relocated(&decoded(), relocation));
            } else if is_branch(&instruction) {
                let target = instruction.near_branch_target();
                if part.contains(&target) && !(target == part.start && instruction.is_call_near()) {
                    self.body.targets.push(target);
                } else {
                    self.add(&decoded(), Operand::Immediate, target);
                }
            } else if instruction.is_ip_rel_memory_operand() {
                self.add(&decoded(), Operand::Memory, instruction.ip_rel_memory_address());
            }
            if instruction.code() == Code::Mov_r64_imm64 && image.is_linked && !image.is_fixed {
                self.offset_from_got(&decoded());
            }
            if image.is_fixed && instruction.len() > 4 && own.is_empty() && !is_branch(&instruction) {
                self.plain_addresses(&decoded());
            }
            if image.is_linked && bases.may_change(image, &instruction) {
                bases.follow(self, &decoded(), known);
            }
            let reference = self.body.references.get(known).copied();
            if let Some(reference) = &reference {
                self.note_data(reference, part);
            }
            self.offsets.note_offset_table(&instruction, image, reference, self.body);
            self.offsets.note_compact_table(&instruction, self.extent, self.body);
            if instruction.is_call_near() || instruction.has_rep_prefix() {
                self.note_copy(&instruction, reference);
            }
            self.indexes.follow(image, &instruction, &mut self.body.references, known);
        }
        self.data_ahead.clear();
    }

    pub fn add(&mut self, decoded: &Decoded, operand: Operand, address: u64) -> &mut Reference {
        let (instruction, (at, width)) = (&decoded.instruction, decoded.field(operand));
        self.body.mask(self.extent, at, width);
        let reference =
            Reference::new(instruction.ip(), instruction.len(), Place::Address(address), usage(instruction, operand));
        self.body.references.push_mut(Reference { operand, ..reference })
    }

    pub fn add_displacement(&mut self, decoded: &Decoded, operand: Operand, address: u64) {
        let instruction = &decoded.instruction;
        self.body.displacements.push(Displacement {
            address,
            width: if operand == Operand::Memory { instruction.memory_size().size().min(64) as u8 } else { 0 },
            instruction: (instruction.ip(), instruction.len()),
            operand,
            field: decoded.field(operand),
        });
    }

    fn relocated(&mut self, decoded: &Decoded, relocation: &Relocation) {
        let Decoded { instruction, offsets } = decoded;
        let offset = (relocation.at - instruction.ip()) as usize;
        let operand = match offset {
            _ if offsets.has_displacement() && offset == offsets.displacement_offset() => Operand::Memory,
            _ if offsets.has_immediate() && offset == offsets.immediate_offset() => Operand::Immediate,
            _ => return self.body.add_field(self.extent, relocation),
        };
        // The processor counts from the end of the instruction, and the linker from the field.
        let from_end = is_branch(instruction) || instruction.is_ip_rel_memory_operand();
        let rest = if relocation.is_relative && from_end { instruction.len() - offset } else { 0 };
        let reference = self.add(decoded, operand, 0);
        (reference.place, reference.via) = (relocation.place.plus(rest as i64), relocation.via);
    }

    /// With `-mcmodel=large`, code adds a number to its own address to find the GOT, and reaches all else from there.
    fn offset_from_got(&mut self, decoded: &Decoded) {
        let (got, number) = (self.image.got, decoded.instruction.immediate64());
        if !self.has_got && self.extent.contains(got.wrapping_sub(number)) {
            self.add(decoded, Operand::Immediate, got);
            self.has_got = true;
        } else if self.has_got && self.image.section_at(got.wrapping_add(number)).is_some() {
            self.add(decoded, Operand::Immediate, got.wrapping_add(number));
        }
    }

    /// In a program linked for one address, a number is taken for an address if it points at something.
    fn plain_addresses(&mut self, decoded: &Decoded) {
        use Mnemonic::{Add, Cmp, Mov, Push, Sub};
        let (image, Decoded { instruction, offsets }) = (self.image, decoded);
        let points = |scan: &Self, address: u64, is_read: bool| {
            scan.image.section_at(address).filter(|_| address < THREAD_LOCALS).is_some_and(|section| {
                match section.holds {
                    Holds::Code => scan.extent.contains(address) || scan.image.symbols_at(address).next().is_some(),
                    _ if section.is_for_the_runtime() => scan.image.symbols_at(address).next().is_some(),
                    _ => is_read || !scan.is_anothers_jump_table(address),
                }
            })
        };
        let address = instruction.memory_displacement64();
        let is_bare = instruction.memory_base() == Register::None && instruction.memory_index() == Register::None;
        // `table[i - 1]` points before its table, which may be the first thing in its section.
        let is_near = || {
            let sections = &self.image.sections;
            let next = sections[sections.partition_point(|it| it.address <= address)..].iter();
            let near = next.take_while(|it| it.address - address <= 1024).find(|it| it.name == b".rodata");
            near.or_else(|| self.image.section_at(address.wrapping_add(1024)))
                .is_some_and(|it| it.holds == Holds::Variables || it.name == b".rodata")
        };
        let is_plain = offsets.displacement_size() >= 4 && !instruction.is_ip_rel_memory_operand();
        // A loop may stop at the end of the last variable, or a field's offset after that.
        let ends_section = |address: u64, most: u64| {
            image.sections.iter().any(|it| address.wrapping_sub(it.end()) <= most && it.holds != Holds::Code)
        };
        let is_read = instruction.memory_size().size() > 0 || instruction.memory_index() != Register::None;
        if is_plain && (points(self, address, is_read) || is_near() || is_read && ends_section(address, FIELDS)) {
            self.add(decoded, Operand::Memory, address).is_guess = !is_bare;
        } else if is_plain && !is_bare && address >= LEAST_ADDRESS {
            self.add_displacement(decoded, Operand::Memory, address);
        }
        if offsets.immediate_size() >= 4 && matches!(instruction.mnemonic(), Mov | Push | Cmp | Add | Sub) {
            let Ok(address) = instruction.try_immediate(instruction.op_count() - 1) else { return };
            let address = if self.image.pointer_width == 4 { address & 0xffff_ffff } else { address };
            let is_end = || ends_section(address, if instruction.mnemonic() == Cmp { FIELDS } else { 0 });
            let is_marked = || self.image.symbols_at(address).next().is_some();
            if points(self, address, false)
                || (LEAST_ADDRESS..THREAD_LOCALS).contains(&address) && (is_end() || is_marked())
            {
                self.add(decoded, Operand::Immediate, address).is_guess = true;
            } else if matches!(instruction.mnemonic(), Add | Mov) && self.is_before_program_end(address) {
                self.add_displacement(decoded, Operand::Immediate, address);
            }
        }
    }

    fn is_before_program_end(&self, address: u64) -> bool {
        let last = self.image.sections.iter().rfind(|section| section.address < THREAD_LOCALS);
        last.is_some_and(|last| (LEAST_ADDRESS..last.end()).contains(&address))
    }

    fn is_anothers_jump_table(&self, address: u64) -> bool {
        let image = self.image;
        let width = u64::from(image.pointer_width);
        let is_label = |&target: &u64| image.is_code(target) && image.symbols_at(target).next().is_none();
        let label = |at| image.address_of(image.relocation_at(at)?.place).filter(is_label);
        let at = address - address % width;
        label(at).is_some_and(|target| self.extent.offset_of(target).is_none())
            && label(at + width).or(label(at.wrapping_sub(width))).is_some()
    }

    /// gcc for Windows, and clang at -O0, keep the first value of a local array among the variables, without a symbol.
    fn note_copy(&mut self, instruction: &Instruction, callee: Option<Reference>) {
        use Mnemonic::{Movsb, Movsd, Movsq};
        let image = self.image;
        let last = self.body.references.iter_mut().nth_back(callee.is_some().into());
        let source = last.filter(|it| it.usage == Usage::Address && instruction.ip().wrapping_sub(it.at) <= COPY_SETUP);
        let Some(source @ &mut Reference { place: Place::Address(address), .. }) = source else { return };
        // Without sizes, nothing says whether it is a part of the variable before it.
        let may_be_unnamed = || if image.states_sizes { !starts::is_named(image, address) } else { !image.is_linked };
        let is_memcpy = |callee: Reference| match meaning::through_linker(image, callee.place, callee.via).0 {
            Place::Symbol(index, _) => image.symbol(index).spelling == b"memcpy",
            Place::Address(_) => false,
        };
        source.is_copied |= image.section_at(address).is_some_and(|it| it.name == b".data")
            && may_be_unnamed()
            && (matches!(instruction.mnemonic(), Movsb | Movsd | Movsq) || callee.is_some_and(is_memcpy));
    }

    /// Some compilers put jump tables after a function's last instruction, and people put constants anywhere.
    fn note_data(&mut self, reference: &Reference, part: &Range<u64>) {
        let ahead = reference.at + 1..part.end;
        let Some(address) = self.image.address_of(reference.place).filter(|to| ahead.contains(to)) else { return };
        let end = match reference.usage {
            Usage::Access(length) => part.end.min(address + u64::from(length)),
            Usage::Address | Usage::Indexed if tables::starts_at(self.image, self.extent, address) => {
                // gcc for macOS puts one in the middle, and the code goes on after it.
                let table = tables::read(self.image, self.extent, address, part.end);
                let (end, cases) = table.map_or((part.end, Vec::new()), |table| (table.end, table.targets));
                let later = self.body.targets.iter().chain(&cases).filter(|&it| (address + 1..part.end).contains(it));
                later.min().map_or(part.end, |&code| code.min(end))
            }
            _ => return,
        };
        let at = self.data_ahead.partition_point(|data| data.start > address);
        self.data_ahead.insert(at, address..end);
    }
}

fn usage(instruction: &Instruction, operand: Operand) -> Usage {
    match operand {
        Operand::Immediate if instruction.is_call_near() => Usage::Call,
        Operand::Immediate if instruction.is_jmp_short_or_near() => Usage::Jump,
        Operand::Immediate if is_branch(instruction) => Usage::ConditionalJump,
        Operand::Immediate => Usage::Address,
        Operand::Memory => {
            let has_base = instruction.memory_base() != Register::None && !instruction.is_ip_rel_memory_operand();
            let size = instruction.memory_size().size().min(255) as u8;
            // 32-bit code reaches its constants from a register, and mostly only floating-point ones are read so.
            let is_vector = || {
                (0..instruction.op_count())
                    .all(|at| instruction.op_kind(at) != OpKind::Register || !instruction.op_register(at).is_gpr())
            };
            let is_constant =
                instruction.memory_base().is_gpr32() && size >= 4 && is_vector() && !instruction.is_jmp_near_indirect();
            match size {
                _ if instruction.memory_index() != Register::None => Usage::Indexed,
                0 => Usage::Address,
                _ if has_base && !is_constant => Usage::Indexed,
                _ => Usage::Access(size),
            }
        }
    }
}
