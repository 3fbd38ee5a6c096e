//! Steps through Arm or RISC-V code, whose instructions vary in length and have data among them.

use std::collections::BTreeSet;
use std::ops::Range;

use super::{Body, Reference, Usage};
use crate::source::object::image::{Image, SymbolKind, Target};

/// The bits of an instruction that hold an address, or a part of one.
#[derive(Clone, Copy)]
pub struct Slot {
    pub at: u64,
    pub length: u8,
    /// Over the instruction's bytes, read as a little-endian number.
    pub mask: u64,
}

impl Slot {
    pub fn range(self) -> Range<u64> {
        self.at..self.at + u64::from(self.length)
    }
}

/// The starts and ends of the data that is known to lie ahead. An empty range is a change of encoding.
pub type Ahead = BTreeSet<(u64, u64)>;

/// Returns the data in `part`. `step` gets the room up to the next data, and returns the length of one instruction.
pub fn walk(
    image: &Image<'_>,
    part: Range<u64>,
    mut step: impl FnMut(Range<u64>, &mut Ahead) -> Option<u8>,
) -> Vec<Range<u64>> {
    let marks = image.symbols_in(part.clone());
    let mut ahead = Ahead::new();
    let mut end = part.end;
    for (at, mark) in marks.filter(|(_, mark)| matches!(mark.spelling, [b'$', b'a' | b't' | b'x' | b'd', ..])).rev() {
        ahead.insert((at, if mark.kind == SymbolKind::DataInCode { end } else { at }));
        end = at;
    }
    let pointers = image.relocations_in(&part).iter().filter(|relocation| relocation.field.width > 0);
    ahead.extend(pointers.map(|pointer| (pointer.at, pointer.at + u64::from(pointer.field.width))));
    let mut data = Vec::<Range<u64>>::new();
    let mut at = part.start;
    while at < part.end {
        let room = at..ahead.first().map_or(part.end, |&(start, _)| start.clamp(at, part.end));
        if let Some(length) = step(room, &mut ahead) {
            at += u64::from(length);
            continue;
        }
        let end = ahead.pop_first().map_or(part.end, |(_, end)| end.clamp(at, part.end));
        let start = data.pop_if(|last| last.end == at).map_or(at, |last| last.start);
        data.push(start..end);
        at = end;
    }
    data
}

impl Body {
    /// Adds the reference that fills a slot.
    pub(super) fn fill(&mut self, slot: Slot, reference: Reference) {
        let range = self.masked_range(slot.range());
        self.masked[range].iter_mut().zip(slot.mask.to_le_bytes()).for_each(|(byte, mask)| *byte &= !mask);
        self.references.push(Reference { at: slot.at, length: slot.length, ..reference });
    }

    /// Adds what an instruction's relocation says, or else the address that it counts from its own.
    pub(super) fn add_stated(&mut self, image: &Image<'_>, slot: Slot, usage: Usage, relative: Option<u64>) {
        let stays = |target| self.extent.in_one_part(slot.at, target);
        match (image.relocation_at(slot.at), relative) {
            (Some(relocation), _) => self.fill(slot, Reference { usage, ..Reference::stored(relocation) }),
            (None, Some(target)) if usage == Usage::Jump && stays(target) => self.branches.push((slot.at, target)),
            (None, Some(target)) => self.fill(slot, Reference::new(slot.at, 0, Target::Address(target), usage)),
            (None, None) => {}
        }
    }
}
