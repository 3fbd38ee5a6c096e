//! A function's bytes, taken apart into what stays the same wherever it is placed and what refers to other places.

use std::ops::Range;

use super::extents::Extent;
use super::image::{Decoder, Image, Place, Relocation, Via};
use super::{arm64, variables, x86};

/// What an instruction does with an address.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Usage {
    Call,
    Jump,
    ConditionalJump,
    /// Keeps it, so nothing says how much is read there.
    Address,
    /// It is in data, not in an instruction.
    Stored,
    /// Adds a register to it.
    Indexed,
    /// Reads or writes this many bytes.
    Access(u8),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operand {
    Memory,
    /// A number in the instruction, or the target of a branch.
    Immediate,
}

#[derive(Debug, Clone, Copy)]
pub struct Reference {
    /// The address of the instruction, or of the field if it is in data.
    pub at: u64,
    pub length: u8,
    pub operand: Operand,
    pub place: Place,
    pub via: Via,
    pub usage: Usage,
    /// It may be a plain number that only looks like an address.
    pub is_guess: bool,
    /// If the code adds an index to the address, the bytes that it reads there. Otherwise zero.
    pub index_width: u8,
    /// The code was seen to add so much to the address, to get to the start of what it means.
    pub skew: i32,
    /// With another address, as the end of an array is in a loop.
    pub is_compared: bool,
    /// It is an `adrp` in a linked program, and another instruction adds the rest of the address.
    pub is_page: bool,
    /// The code copies a block from there, among the variables, and no symbol is known to cover it.
    pub is_copied: bool,
}

impl Reference {
    pub fn new(at: u64, length: usize, place: Place, usage: Usage) -> Self {
        Reference {
            at,
            length: length as u8,
            operand: Operand::Immediate,
            place,
            via: Via::Direct,
            usage,
            is_guess: false,
            index_width: 0,
            skew: 0,
            is_compared: false,
            is_page: false,
            is_copied: false,
        }
    }
}

/// A jump table whose entries count from a label.
#[derive(Debug, Clone, Copy)]
pub struct CompactTable {
    pub address: u64,
    pub label: u64,
    pub width: u8,
    pub shift: u8,
    pub is_signed: bool,
    /// What the comparison before the jump allows, or zero.
    pub entries: u16,
}

#[derive(Default, Clone)]
pub struct Body {
    /// The parts end to end, with zeros in the fields that references fill.
    pub masked: Vec<u8>,
    /// In the order of the code.
    pub references: Vec<Reference>,
    /// Where branches lead that stay in their part. Their bytes do not depend on layout, so they are no references.
    pub targets: Vec<u64>,
    /// What is not instructions.
    pub data: Vec<Range<u64>>,
    pub has_indirect_jump: bool,
    pub compact_tables: Vec<CompactTable>,
    /// The addresses of tables whose entries the code adds to the table's own address.
    pub offset_tables: Vec<u64>,
    pub displacements: Vec<Displacement>,
    /// Where the variables start that the code may mean, though not surely enough to name them.
    pub neighbours: Vec<u64>,
}

/// A number that points at nothing, but may be the address of a table less an offset.
#[derive(Clone, Copy)]
pub struct Displacement {
    pub address: u64,
    /// The bytes that are read there, if any.
    pub width: u8,
    /// The instruction's address and length.
    pub instruction: (u64, usize),
    pub operand: Operand,
    /// The address and length of the number in it.
    pub field: (u64, usize),
}

impl Body {
    pub fn scan(image: &Image<'_>, extent: &Extent) -> Body {
        let mut body = Body { masked: Vec::with_capacity(extent.size() as usize), ..Body::default() };
        for part in &extent.parts {
            body.masked.extend_from_slice(bytes_of(image, part));
        }
        match image.decoder {
            Decoder::X86 | Decoder::X64 => x86::scan(image, extent, &mut body),
            Decoder::Arm64 => arm64::scan(image, extent, &mut body),
            Decoder::None => extent.parts.iter().for_each(|part| body.add_data(image, extent, part.clone())),
        }
        body.neighbours.extend(body.references.iter().flat_map(|it| variables::tables_after_scalar(image, it)));
        if !body.references.is_sorted_by_key(|reference| reference.at) || extent.parts.len() > 1 {
            body.references.sort_by_key(|reference| extent.offset_of(reference.at));
        }
        body
    }

    /// The masked bytes from an address in the function on.
    pub fn masked_from(&mut self, extent: &Extent, address: u64) -> &mut [u8] {
        let mut offset = 0;
        for part in &extent.parts {
            if part.contains(&address) {
                return &mut self.masked
                    [(offset + address - part.start) as usize..(offset + part.end - part.start) as usize];
            }
            offset += part.end - part.start;
        }
        &mut []
    }

    pub fn mask(&mut self, extent: &Extent, address: u64, width: usize) {
        self.masked_from(extent, address).iter_mut().take(width).for_each(|byte| *byte = 0);
    }

    pub fn add_data(&mut self, image: &Image<'_>, extent: &Extent, range: Range<u64>) {
        for relocation in image.relocations_in(range.start, range.end - range.start) {
            self.add_field(extent, relocation);
        }
        self.data.push(range);
    }

    /// A relocation that is in no instruction we know.
    pub fn add_field(&mut self, extent: &Extent, relocation: &Relocation) {
        self.mask(extent, relocation.at, relocation.width.into());
        let reference = Reference::new(relocation.at, relocation.width.into(), relocation.place, Usage::Stored);
        self.references.push(Reference { via: relocation.via, ..reference });
    }
}

pub fn bytes_of<'a>(image: &Image<'a>, range: &Range<u64>) -> &'a [u8] {
    let bytes = image.bytes_from(range.start);
    &bytes[..bytes.len().min((range.end - range.start) as usize)]
}
