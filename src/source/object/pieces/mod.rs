//! The partition: every byte of an image's sections lies in exactly one piece.
//!
//! Where a piece starts and ends is often a guess. A wrong one can put a change in the wrong piece, but in some piece.

mod code;
mod data;
mod place;

use std::ops::Range;

use rayon::prelude::*;
use thin_vec::ThinVec;

use super::arch::{self, Extent, Reference};
use super::image::{Defined, Image, Section, SectionKind, Symbol, without_trailing_zeros};
use super::names::{self, digest, made_up};

pub use data::string_length;
pub use place::Place;

/// A search for an address first looks at the start of one piece in this many, since those starts stay in the cache.
const SIGNPOST_EVERY: usize = 32;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    /// It has no name if only an unwind entry or a call says where it starts.
    Function,
    /// Code that no function owns.
    Code,
    /// A variable or a constant that has a name.
    Datum,
    Unnamed,
    Padding,
    /// A table or a stub of the linker's.
    Linker,
}

/// A large library has millions, so each of its lists is one pointer wide.
pub struct Piece {
    pub kind: Kind,
    /// An index into its image's sections.
    pub section: u32,
    pub range: Range<u64>,
    /// The parts that a function has elsewhere.
    pub cold: ThinVec<Range<u64>>,
    /// Whether a symbol states its size. Otherwise it may have taken in padding, or a part of its neighbour.
    pub is_sized: bool,
    /// The best first.
    pub names: ThinVec<Name>,
    pub references: ThinVec<Reference>,
    /// A digest of its bytes, without the fields that references fill.
    pub digest: u64,
    /// The pieces that are a function's unwind entries.
    pub unwind: ThinVec<u32>,
}

#[derive(Clone, Copy)]
pub struct Name {
    /// An index into its image's symbols.
    symbol: u32,
    /// The [`names::key`] of its spelling, once the pieces are all cut.
    key: u64,
}

impl Piece {
    fn new(kind: Kind, section: usize, range: Range<u64>) -> Piece {
        let (cold, names, references, unwind) = Default::default();
        Piece { kind, section: section as u32, range, cold, is_sized: false, names, references, digest: 0, unwind }
    }

    fn named(mut self, image: &Image<'_>, symbols: &[Defined]) -> Piece {
        let named = symbols.iter().filter(|it| image.symbol(it.index).is_named());
        self.names = named.map(|it| Name { symbol: it.index, key: 0 }).collect();
        self
    }

    fn parts(&self) -> impl Iterator<Item = &Range<u64>> {
        [&self.range].into_iter().chain(&self.cold)
    }

    pub fn extent(&self) -> Extent {
        Extent(self.parts().cloned().collect())
    }

    pub fn size(&self) -> u64 {
        self.parts().map(|part| part.end - part.start).sum()
    }

    pub fn is_code(&self) -> bool {
        matches!(self.kind, Kind::Function | Kind::Code)
    }

    pub fn is_function_or_datum(&self) -> bool {
        matches!(self.kind, Kind::Function | Kind::Datum)
    }

    pub fn keys(&self) -> impl Iterator<Item = u64> {
        self.names.iter().map(|name| name.key)
    }

    pub fn has_key(&self, key: u64) -> bool {
        self.keys().any(|own| own == key)
    }

    /// The pointers among some bytes of a piece of data.
    pub fn references_in(&self, range: &Range<u64>) -> &[Reference] {
        let position = |address: u64| self.references.partition_point(|reference| reference.at < address);
        &self.references[position(range.start)..position(range.end)]
    }
}

/// An image and its pieces.
pub struct Unit<'a> {
    pub image: Image<'a>,
    pub pieces: Vec<Piece>,
    /// The start of each piece and of each cold part, in order, with the piece's index.
    starts: Vec<(u64, u32)>,
    /// Some of those starts, which are few enough to stay in the processor's cache while they are searched.
    signposts: Vec<u64>,
}

impl<'a> Unit<'a> {
    /// For an image that needs nothing but counting. It scans no code, so it misses functions that only a call shows.
    pub fn of_functions(image: Image<'a>) -> Self {
        Unit { pieces: code::partition(&image), image, starts: Vec::new(), signposts: Vec::new() }
    }

    pub fn new(image: Image<'a>) -> Self {
        let mut pieces = code::partition(&image);
        let scan = |piece: &mut Piece| {
            let body = arch::scan(&image, piece.extent());
            piece.digest = digest((&body.masked, piece.range.end - piece.range.start));
            piece.references = body.references[..].into();
        };
        pieces.par_iter_mut().with_min_len(32).filter(|piece| piece.is_code()).for_each(scan);
        code::take_in_tables(&image, &mut pieces).into_iter().for_each(|at| scan(&mut pieces[at]));
        pieces.retain(|piece| !piece.range.is_empty());
        // Only once code is cut into functions does a jump show as one that leaves its function for another.
        for _ in 0..2 {
            let mut called = code::split_at_calls(&image, &mut pieces);
            called.par_iter_mut().filter(|piece| piece.is_code()).for_each(scan);
            pieces.append(&mut called);
        }
        pieces.iter_mut().for_each(|piece| code::name_import_thunk(&image, piece));
        let by_section = data::partition(&image, &pieces);
        pieces.reserve_exact(by_section.iter().map(Vec::len).sum());
        by_section.into_iter().for_each(|mut own| pieces.append(&mut own));
        pieces.par_iter_mut().with_min_len(256).for_each(|piece| {
            piece.names.iter_mut().for_each(|name| name.key = names::key(image.symbol(name.symbol).spelling));
            if matches!(piece.kind, Kind::Datum | Kind::Unnamed) {
                piece.digest = digest(content(&image, piece, &piece.range));
            }
        });
        let starts = pieces.iter().zip(0..).flat_map(|(piece, index)| piece.parts().map(move |it| (it.start, index)));
        let mut starts = Vec::from_iter(starts);
        starts.sort();
        let signposts = starts.iter().step_by(SIGNPOST_EVERY).map(|&(start, _)| start).collect();
        let mut unit = Unit { image, pieces, starts, signposts };
        unit.attach_unwind_entries();
        unit
    }

    /// An entry belongs to the code that it refers to first.
    fn attach_unwind_entries(&mut self) {
        let is_entry = |piece: &Piece| self.section(piece).kind == SectionKind::Unwind;
        let owner = |entry: &Piece| {
            entry.references.iter().find_map(|reference| match self.resolve(reference).place {
                Place::Piece(index, offset) if !is_entry(&self.pieces[index as usize]) => Some((index, offset)),
                _ => None,
            })
        };
        let entries = self.pieces.iter().zip(0..).filter(|(piece, _)| is_entry(piece));
        let mut owned: Vec<_> = entries.map(|(entry, index)| (owner(entry), index)).collect();
        owned.sort_unstable();
        for (owner, entry) in owned {
            // A record that several entries share, such as a CIE, has no owner and at most one pointer.
            let is_shared = self.pieces[entry as usize].references.len() < 2;
            match owner.map(|(owner, _)| &mut self.pieces[owner as usize]) {
                Some(owner) if owner.is_code() => owner.unwind.push(entry),
                _ if self.image.is_linked && !is_shared => self.pieces[entry as usize].kind = Kind::Linker,
                _ => {}
            }
        }
    }

    pub fn section(&self, piece: &Piece) -> &Section<'a> {
        &self.image.sections[piece.section as usize]
    }

    pub fn symbol(&self, piece: &Piece) -> Option<&Symbol<'a>> {
        piece.names.first().map(|name| self.image.symbol(name.symbol))
    }

    pub fn bytes(&self, piece: &Piece) -> &'a [u8] {
        self.section(piece).bytes_in(&piece.range)
    }

    /// Whether it is known only by its content, since it has no name and the program does not change it.
    pub fn is_anonymous(&self, piece: &Piece) -> bool {
        match piece.kind {
            Kind::Code | Kind::Padding => true,
            Kind::Unnamed => {
                // Compilers keep some constants among the variables: literals, and pointers to caught types.
                self.section(piece).kind != SectionKind::Variables
                    || matches!(piece.references[..], [slot]
                        if slot.at == piece.range.start && self.may_be_padding(piece, slot.length.into()))
                    || self.image.symbols_at(piece.range.start).any(|label| made_up::labels_literal(label.spelling))
            }
            _ => false,
        }
    }

    /// Whether all of a piece after its first `length` bytes could be there only to align what follows.
    pub fn may_be_padding(&self, piece: &Piece, length: u64) -> bool {
        let section = self.section(piece);
        let rest = piece.range.start.saturating_add(length).min(piece.range.end)..piece.range.end;
        rest.end - rest.start < section.align.clamp(1, 1 << rest.end.trailing_zeros().min(32))
            && without_trailing_zeros(section.bytes_in(&rest)).is_empty()
            && piece.references_in(&rest).is_empty()
    }

    /// What decides a piece's padding: its start modulo its section's alignment, and the next symbol's name, which is
    /// empty at the section's end. `None` if what follows has no name.
    pub fn padding_context(&self, piece: &Piece) -> Option<(u64, &'a [u8])> {
        let section = self.section(piece);
        let next = || self.image.symbols_at(piece.range.end).find(|it| it.is_named()).map(|it| it.spelling);
        Some((piece.range.start % section.align.max(1), if piece.range.end == section.end() { b"" } else { next()? }))
    }

    /// How many of the starts are at an address or before it.
    fn started_by(&self, address: u64) -> usize {
        let first = self.signposts.partition_point(|&start| start <= address).saturating_sub(1) * SIGNPOST_EVERY;
        first + self.starts[first..].iter().take(SIGNPOST_EVERY).filter(|&&(start, _)| start <= address).count()
    }

    /// Up to `count` pieces on either side of an address.
    pub fn around(&self, address: u64, count: usize) -> impl DoubleEndedIterator<Item = u32> {
        let middle = self.started_by(address);
        self.starts[middle.saturating_sub(count)..self.starts.len().min(middle + count)].iter().map(|&(_, index)| index)
    }
}

/// So many zeros are more than a linker would add between two things of a section.
pub fn padding_limit(section: &Section<'_>) -> u64 {
    section.align.max(64)
}

/// Some data without the fields that references fill and without the zeros at its end, and the number of those zeros
/// if they are too many to be padding.
pub fn content(image: &Image<'_>, piece: &Piece, range: &Range<u64>) -> (Vec<u8>, u64) {
    let section = &image.sections[piece.section as usize];
    let mut bytes = section.bytes_in(range).to_vec();
    for reference in piece.references_in(range) {
        let field = bytes.iter_mut().skip((reference.at - range.start) as usize);
        field.take(reference.length.into()).for_each(|byte| *byte = 0);
    }
    bytes.truncate(without_trailing_zeros(&bytes).len());
    let zeros = range.end - range.start - bytes.len() as u64;
    (bytes, if zeros >= padding_limit(section) { zeros } else { 0 })
}

/// One side's file.
#[derive(Default)]
pub struct Binary<'a> {
    pub units: Vec<Unit<'a>>,
}

/// A piece of a [`Binary`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id {
    pub unit: u32,
    pub index: u32,
}

impl Id {
    /// Another piece of the same unit.
    pub fn with(self, index: u32) -> Id {
        Id { index, ..self }
    }
}

impl<'a> Binary<'a> {
    pub fn unit(&self, id: Id) -> &Unit<'a> {
        &self.units[id.unit as usize]
    }

    pub fn section(&self, id: Id) -> &Section<'a> {
        self.unit(id).section(&self[id])
    }

    pub fn ids(&self) -> impl Iterator<Item = Id> {
        let units = self.units.iter().zip(0..);
        units.flat_map(|(all, unit)| (0..all.pieces.len() as u32).map(move |index| Id { unit, index }))
    }

    pub fn functions(&self) -> impl Iterator<Item = Id> {
        self.ids().filter(|&id| self[id].kind == Kind::Function)
    }

    /// The names of a piece, the best first.
    pub fn spellings(&self, id: Id) -> impl Iterator<Item = &'a [u8]> {
        self[id].names.iter().map(move |name| self.unit(id).image.symbol(name.symbol).spelling)
    }

    pub fn unwind_entries(&self, function: Id) -> impl Iterator<Item = Id> + Clone {
        self[function].unwind.iter().map(move |&index| function.with(index))
    }

    /// The pieces of its own unit that a piece refers to.
    pub fn targets(&self, id: Id) -> impl Iterator<Item = Id> {
        let references = self[id].references.iter().filter(|reference| !reference.is_unlikely());
        references.filter_map(move |reference| match self.unit(id).resolve(reference).place {
            Place::Piece(index, _) => Some(id.with(index)),
            _ => None,
        })
    }

    /// A piece's archive member, or a static's source file in a program. Empty for Rust, whose compiler divides a crate
    /// into object files arbitrarily.
    pub fn origin(&self, id: Id) -> &[u8] {
        let unit = self.unit(id);
        match unit.symbol(&self[id]) {
            Some(symbol) if names::is_rust(symbol.spelling) => b"",
            Some(symbol) if unit.image.is_linked => symbol.source,
            _ => unit.image.member.as_bytes(),
        }
    }
}

impl std::ops::Index<Id> for Binary<'_> {
    type Output = Piece;

    fn index(&self, id: Id) -> &Piece {
        &self.unit(id).pieces[id.index as usize]
    }
}
