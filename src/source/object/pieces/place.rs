//! Where a reference leads, once the linker's stubs and slots have been followed.

use super::Unit;
use crate::source::object::arch::{self, Reference};
use crate::source::object::image::{Image, SectionKind, SymbolKind, Target, Via};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    /// An index into the unit's pieces, and an offset, which may lead outside the piece.
    Piece(u32, i64),
    /// An index into the image's symbols, and an offset.
    Import(u32, i64),
    /// An address in no section.
    Outside(u64),
}

#[derive(Debug, Clone, Copy)]
pub struct Resolved {
    pub place: Place,
    pub via: Via,
    /// None if a relocation names the target. Otherwise only this address says which piece is meant.
    pub address: Option<u64>,
}

pub(super) enum Aim {
    Import(u32, i64),
    /// A symbol's address, and an addend.
    Named(u64, i64),
    /// An address, and the address nearest to it within the section that its relocation names.
    Address(u64, u64),
}

pub(super) fn aim(image: &Image<'_>, reference: &Reference) -> (Aim, Via) {
    let (target, via) = through_linker(image, reference.target, reference.via);
    let (index, addend) = match target {
        Target::Address(address) => return (Aim::Address(address, address), via),
        Target::Symbol(index, addend) => (index, addend),
    };
    let symbol = image.symbol(index);
    let Some(start) = symbol.address else { return (Aim::Import(index, addend), via) };
    // The addend may lead outside the constant that a label stands for, as in `"JFMAMJ"[month - 1]`.
    let is_outside = addend < 0 || symbol.size > 0 && addend as u64 >= symbol.size;
    if symbol.is_named() || symbol.kind == SymbolKind::Label && is_outside {
        return (Aim::Named(start, addend), via);
    }
    let address = start.wrapping_add_signed(addend);
    let section = symbol.section.map(|index| &image.sections[index as usize]).filter(|section| section.size > 0);
    let nearest = section.map(|it| {
        it.address + (address.wrapping_sub(it.address) as i64).clamp(0, it.size.min(1 << 62) as i64 - 1) as u64
    });
    (Aim::Address(address, nearest.unwrap_or(address)), via)
}

/// Follows a stub to its slot in the GOT, and a slot to what it is filled with.
fn through_linker(image: &Image<'_>, target: Target, via: Via) -> (Target, Via) {
    let (Target::Address(address), true) = (target, image.is_linked) else { return (target, via) };
    let (slot, through) = match image.kind_at(address) {
        Some(SectionKind::Got) if address.is_multiple_of(image.pointer_width.into()) => (Some(address), Via::Got),
        Some(SectionKind::Stubs) => (arch::of(image.architecture).slot_of_stub(image, address), via),
        _ => (None, via),
    };
    // The GOT's first slot is not followed, since code uses its address for the table as a whole.
    let filled = slot.and_then(|slot| match image.relocation_at(slot) {
        Some(relocation) => Some(relocation.target),
        None => image.number_at(slot, image.pointer_width).filter(|_| slot != image.base).map(Target::Address),
    });
    filled.map_or((target, via), |target| (target, through))
}

impl Unit<'_> {
    pub fn resolve(&self, reference: &Reference) -> Resolved {
        let (aim, via) = aim(&self.image, reference);
        let (place, address) = match aim {
            Aim::Import(index, addend) => (Place::Import(index, addend), None),
            Aim::Named(start, addend) => (self.place_of(start, addend), None),
            Aim::Address(address, nearest) => {
                (self.place_of(nearest, address.wrapping_sub(nearest) as i64), Some(address))
            }
        };
        Resolved { place, via, address }
    }

    fn place_of(&self, address: u64, addend: i64) -> Place {
        let before = &self.starts[..self.started_by(address)];
        let offset = before.last().and_then(|&(start, index)| {
            let piece = &self.pieces[index as usize];
            match start == piece.range.start {
                true => piece.range.contains(&address).then(|| (index, address - start)),
                false => {
                    Some(piece.extent()).filter(|it| it.contains(address))?.offset_of(address).map(|it| (index, it))
                }
            }
        });
        match offset {
            Some((index, offset)) => Place::Piece(index, (offset as i64).wrapping_add(addend)),
            None => Place::Outside(address.wrapping_add_signed(addend)),
        }
    }
}
