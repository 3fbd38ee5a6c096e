//! A function's bytes, taken apart into what stays the same wherever it is placed and what refers to other places.

use std::ops::Range;

use super::Extent;
use super::jump_table::Entries;
use crate::source::object::image::{Image, Relocation, SectionKind, Target, Via};

/// What an instruction does with an address.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Usage {
    Call,
    Jump,
    /// Keeps it or adds an index to it, so nothing says how much is read there.
    Address,
    /// Reads a jump table there, whatever its bytes look like.
    Table,
    /// Reads four bytes of a table there, and adds the table's address to them.
    Offsets,
    /// It is in data, not in an instruction.
    Stored,
    /// Reads or writes this many bytes.
    Access(u8),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Operand {
    Memory,
    /// A number in the instruction, or the target of a branch.
    Immediate,
}

impl Operand {
    /// What stands for a reference in an instruction's text, until its target is described.
    pub fn placeholder(self) -> &'static str {
        match self {
            Operand::Memory => "\u{1}",
            Operand::Immediate => "\u{2}",
        }
    }
}

/// Whether a field holds an address. A guess keeps the number, which may be all that it is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Certainty {
    Sure,
    /// It leads to something, so it is shown as an address.
    Likely(u64),
    /// It is shown as a number, and is tried as an address only if it differs between the sides.
    Unlikely(u64),
}

impl Certainty {
    pub fn guess(number: u64, is_likely: bool) -> Self {
        if is_likely { Certainty::Likely(number) } else { Certainty::Unlikely(number) }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Reference {
    /// The address of the instruction, or of the field if it is in data.
    pub at: u64,
    pub length: u8,
    pub operand: Operand,
    pub target: Target,
    pub via: Via,
    pub usage: Usage,
    pub certainty: Certainty,
}

impl Reference {
    pub fn new(at: u64, length: usize, target: Target, usage: Usage) -> Self {
        let operand = Operand::Immediate;
        Reference { at, length: length as u8, operand, target, via: Via::Direct, usage, certainty: Certainty::Sure }
    }

    pub fn stored(relocation: &Relocation) -> Self {
        let reference = Reference::new(relocation.at, relocation.field.width.into(), relocation.target, Usage::Stored);
        Reference { via: relocation.field.via, ..reference }
    }

    /// A number in a program that is linked for one address. It is likely an address if it leads to a symbol, or into
    /// data and is not small, since a firmware may start at zero.
    pub(super) fn guessed(image: &Image<'_>, at: u64, length: usize, number: u64, is_text: impl Fn() -> bool) -> Self {
        let may_be_address = number > 0xff && image.is_fixed;
        let section = if may_be_address { image.section_at(number) } else { None };
        let is_code = section.is_some_and(|section| section.kind == SectionKind::Code);
        let address = if is_code { super::of(image.architecture).code_address(number) } else { number };
        let is_likely = section
            .is_some_and(|section| image.starts_symbol(address) || section.is_data() && number > 0xffff && !is_text());
        // A firmware stores its variables' first values just after its sections, at an absolute symbol like `_sidata`.
        let is_just_after = may_be_address && section.is_none() && image.section_at(number - 8).is_some();
        let mut symbols = image.symbols.iter().take_while(|_| is_just_after);
        let absolute = symbols.position(|it| it.address.is_none() && it.value == number && it.is_named());
        let target = absolute.map_or(Target::Address(address), |index| Target::Symbol(index as u32, 0));
        let certainty = Certainty::guess(number, is_likely || absolute.is_some());
        Reference { certainty, ..Reference::new(at, length, target, Usage::Stored) }
    }

    /// The number in its field, if it is only a guess that this is an address.
    pub fn guessed_number(self) -> Option<u64> {
        let (Certainty::Likely(number) | Certainty::Unlikely(number)) = self.certainty else { return None };
        Some(number)
    }

    pub fn is_unlikely(&self) -> bool {
        matches!(self.certainty, Certainty::Unlikely(_))
    }
}

#[derive(Default)]
pub struct Body {
    pub extent: Extent,
    /// The parts end to end, with zeros in the fields that references fill.
    pub masked: Vec<u8>,
    /// In the order of the code.
    pub references: Vec<Reference>,
    /// The address and target of each branch that stays in its part. Its bytes do not depend on layout.
    pub branches: Vec<(u64, u64)>,
    /// Constants and tables among the instructions.
    pub data: Vec<Range<u64>>,
    pub undecoded: Vec<Range<u64>>,
    pub has_indirect_jump: bool,
    /// The address of each jump table whose entries the code was seen to count from a label.
    pub compact_tables: Vec<(u64, Entries)>,
}

impl Body {
    pub(super) fn new(image: &Image<'_>, extent: Extent) -> Body {
        let masked = Vec::from_iter(extent.0.iter().map(|part| image.bytes_in(part))).concat();
        Body { extent, masked, ..Body::default() }
    }

    /// Where a range's bytes are among the masked ones. It ends with its part.
    pub fn masked_range(&self, range: Range<u64>) -> Range<usize> {
        let mut before = 0;
        for part in &self.extent.0 {
            if part.contains(&range.start) {
                let offset = |address: u64| (before + (address.min(part.end) - part.start)) as usize;
                return offset(range.start)..offset(range.end);
            }
            before += part.end - part.start;
        }
        0..0
    }

    pub fn masked_in(&self, range: &Range<u64>) -> &[u8] {
        &self.masked[self.masked_range(range.clone())]
    }

    /// Sets the masked bytes at an address.
    pub(super) fn overwrite(&mut self, address: u64, bytes: &[u8]) {
        let range = self.masked_range(address..address + bytes.len() as u64);
        self.masked[range.clone()].copy_from_slice(&bytes[..range.len()]);
    }

    pub(super) fn mask(&mut self, address: u64, width: usize) {
        self.overwrite(address, &[0; 8][..width.min(8)]);
    }

    pub(super) fn add_data(&mut self, image: &Image<'_>, range: Range<u64>) {
        pointers_in(image, &range, true).into_iter().for_each(|pointer| self.add_field(pointer));
        self.data.push(range);
    }

    pub(super) fn add_undecoded(&mut self, image: &Image<'_>, range: Range<u64>) {
        image.relocations_in(&range).iter().for_each(|relocation| self.add_field(Reference::stored(relocation)));
        self.undecoded.push(range);
    }

    /// Adds a reference that is in no instruction that we know.
    pub(super) fn add_field(&mut self, reference: Reference) {
        self.mask(reference.at, reference.length.into());
        self.references.push(reference);
    }
}

/// The pointers among some data, in order. Nothing marks those of a program that is linked for one address, so they
/// are guessed. With `every_word`, the unlikely ones are among them, in any program.
pub fn pointers_in(image: &Image<'_>, range: &Range<u64>, every_word: bool) -> Vec<Reference> {
    let mut pointers: Vec<_> = image.relocations_in(range).iter().map(Reference::stored).collect();
    if !(image.is_fixed || every_word && image.is_linked) {
        return pointers;
    }
    let width = usize::from(image.pointer_width);
    let start = range.start.next_multiple_of(image.pointer_width.into());
    for (at, word) in (start..).step_by(width).zip(image.bytes_in(&(start..range.end)).chunks_exact(width)) {
        let number = image.number(word);
        // The end of a string may look like an address.
        let is_letter = |byte: u64| matches!(byte as u8, b'\t' | b'\n' | b' '..=b'~');
        let ends_string = || {
            word.iter().all(|&byte| byte == 0 || is_letter(byte.into()))
                && image.number_at(at.wrapping_sub(1), 1).is_some_and(is_letter)
        };
        let pointer = Reference::guessed(image, at, width, number, ends_string);
        if (!pointer.is_unlikely() || every_word && number >> 32 == 0) && image.relocation_at(at).is_none() {
            pointers.push(pointer);
        }
    }
    pointers.sort_by_key(|pointer| pointer.at);
    pointers
}
