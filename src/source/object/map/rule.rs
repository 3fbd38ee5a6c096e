//! Two references agree if they lead to the same offset in partner pieces. The end of a piece is an offset too.
//!
//! Pieces without names are partners if equal instructions refer to them and their contents agree. A word that differs
//! and has no relocation agrees if it translates as an absolute or a relative address.

use std::ops::Range;
use std::sync::OnceLock;

use foldhash::HashSet;

use super::pairing::Pairing;
use crate::model::{Pair, Side};
use crate::source::object::arch::{Certainty, Reference, Usage};
use crate::source::object::image::{Target, Via, signed, without_trailing_zeros};
use crate::source::object::names;
use crate::source::object::pieces::{Binary, Id, Kind, Piece, Place, Unit};

/// A piece, or some of its bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Span {
    pub id: Id,
    pub start: u64,
    pub end: u64,
}

impl Span {
    pub fn whole(binary: &Binary<'_>, id: Id) -> Span {
        Span { id, start: binary[id].range.start, end: binary[id].range.end }
    }

    pub fn range(&self) -> Range<u64> {
        self.start..self.end
    }

    pub fn size(&self) -> u64 {
        self.end - self.start
    }
}

#[derive(Clone, Copy)]
pub enum Agreement {
    Yes,
    No,
    /// They agree if the contents of these spans do.
    IfContents(Pair<Span>),
    /// They agree if these pieces become partners. The pieces share a name, or one has none.
    IfPartners(Pair<Id>),
}

/// The references of two spans with equal bytes that are not yet known to agree.
pub type Open = Vec<(Pair<Reference>, Agreement)>;

pub struct Rule<'r> {
    pub sides: Pair<&'r Binary<'r>>,
    pub pairing: Pairing<'r>,
    /// The digests of each side's unnamed pieces.
    pub contents: Pair<HashSet<u64>>,
    spellings: OnceLock<Pair<HashSet<&'r [u8]>>>,
}

impl<'r> Rule<'r> {
    pub fn new(sides: Pair<&'r Binary<'r>>) -> Self {
        let contents =
            sides.map(|side| side.ids().filter(|&id| side[id].names.is_empty()).map(|id| side[id].digest).collect());
        Rule { sides, pairing: Pairing::new(sides), contents, spellings: OnceLock::new() }
    }

    pub fn units(&self, ids: Pair<Id>) -> Pair<&'r Unit<'r>> {
        Pair::of(|side| self.sides[side].unit(ids[side]))
    }

    pub fn pieces(&self, ids: Pair<Id>) -> Pair<&'r Piece> {
        Pair::of(|side| &self.sides[side][ids[side]])
    }

    pub fn whole(&self, ids: Pair<Id>) -> Pair<Span> {
        Pair::of(|side| Span::whole(self.sides[side], ids[side]))
    }

    /// None if the spans differ, whatever their references mean.
    pub fn compare(&self, spans: Pair<Span>) -> Option<Open> {
        let ids = spans.map(|span| span.id);
        let mut open = Open::new();
        let units = self.units(ids);
        let pieces = self.pieces(ids);
        if !pieces.base.is_code() && !pieces.diff.is_code() {
            self.compare_data(spans, &mut open)?;
        } else if pieces.base.kind == Kind::Code
            && units.base.image.is_linked
            && units.base.bytes(pieces.base) == units.diff.bytes(pieces.diff)
        {
            // Code that no function owns may well be data, so equal bytes suffice and its references are ignored.
        } else if pieces.base.digest == pieces.diff.digest
            && pieces.base.references.len() == pieces.diff.references.len()
        {
            for references in pieces.base.references.iter().zip(&pieces.diff.references) {
                let references = Pair::from(references).map(|reference| *reference);
                open.extend(self.unless_agreed(ids, references));
            }
        } else {
            return None;
        }
        Some(open)
    }

    fn unless_agreed(&self, owners: Pair<Id>, references: Pair<Reference>) -> Option<(Pair<Reference>, Agreement)> {
        Some((references, self.agreement(owners, references))).filter(|(_, it)| !matches!(it, Agreement::Yes))
    }

    /// Where no symbol says how long the data is, as much is compared as both sides have. What is left is unexplained,
    /// or a diff if both sides would be padded alike.
    fn compare_data(&self, spans: Pair<Span>, open: &mut Open) -> Option<()> {
        let ids = spans.map(|span| span.id);
        let units = self.units(ids);
        let pieces = self.pieces(ids);
        if pieces.base.kind == Kind::Datum && Pair::of(|side| units[side].section(pieces[side]).kind).differs() {
            return None;
        }
        let length = spans.base.size().min(spans.diff.size());
        for side in Side::BOTH.into_iter().filter(|&side| spans[side].size() > length) {
            let piece = pieces[side];
            let pads_alike =
                piece.kind == Kind::Datum && Pair::of(|side| units[side].padding_context(pieces[side])).agrees();
            let is_exact = (pieces.base.is_sized && pieces.diff.is_sized || pads_alike) && spans == self.whole(ids);
            if is_exact || piece.kind == Kind::Datum && (piece.is_sized || !units[side].may_be_padding(piece, length)) {
                return None;
            }
        }
        let mut pointers = Pair::of(|side| {
            let start = spans[side].start;
            pieces[side].references_in(&(start..start + length)).iter().map(move |it| (it.at - start, *it)).peekable()
        });
        let mut compared = 0;
        while let Some(offset) = Side::BOTH.into_iter().filter_map(|side| Some(pointers[side].peek()?.0)).min() {
            let here = Pair::of(|side| pointers[side].next_if(|pointer| pointer.0 == offset).map(|pointer| pointer.1));
            match here.both() {
                Some(both) if both.base.length == both.diff.length => {
                    self.compare_plain(spans, compared.min(offset)..offset, open)?;
                    open.extend(self.unless_agreed(ids, both));
                    compared = compared.max(offset + u64::from(both.base.length));
                }
                // A pointer that was only guessed on one side is compared as a plain word.
                _ if here.base.or(here.diff)?.certainty != Certainty::Sure => {}
                _ => return None,
            }
        }
        self.compare_plain(spans, compared.min(length)..length, open)
    }

    fn compare_plain(&self, spans: Pair<Span>, offsets: Range<u64>, open: &mut Open) -> Option<()> {
        let ids = spans.map(|span| span.id);
        let units = self.units(ids);
        let pieces = self.pieces(ids);
        let range = |side: Side| spans[side].start + offsets.start..spans[side].start + offsets.end;
        let bytes = Pair::of(|side| units[side].section(pieces[side]).bytes_in(&range(side)));
        if !bytes.map(without_trailing_zeros).differs() {
            return Some(());
        } else if bytes.base.len() != bytes.diff.len() {
            return None;
        }
        let mut at = 0;
        while let Some(same) = bytes.base[at..].iter().zip(&bytes.diff[at..]).position(|(base, diff)| base != diff) {
            let differing = offsets.start + (at + same) as u64;
            let aligned =
                [4, units.base.image.pointer_width].map(|width| (differing - differing % u64::from(width), width));
            // A compiler may pack the tables that it writes for itself.
            let packed =
                (0..4).filter(|_| pieces.base.names.is_empty()).map(|back| (differing.saturating_sub(back), 4));
            let (end, word) = aligned.into_iter().chain(packed).find_map(|(start, width)| {
                let end = Some(start + u64::from(width)).filter(|&end| start >= offsets.start && end <= offsets.end)?;
                Some((end, self.translate(spans, start, width)?))
            })?;
            open.extend(Some(word).filter(|(_, agreement)| !matches!(agreement, Agreement::Yes)));
            at = (end - offsets.start) as usize;
        }
        Some(())
    }

    /// Reads a word as an address, and as a distance from itself, from its table and from the image's base.
    fn translate(&self, spans: Pair<Span>, offset: u64, width: u8) -> Option<(Pair<Reference>, Agreement)> {
        let ids = spans.map(|span| span.id);
        let images = self.units(ids).map(|unit| &unit.image);
        let stored = Pair::of(|side| images[side].number_at(spans[side].start + offset, width)).both()?;
        let image = images.base;
        let origins = [
            image.is_fixed.then_some(Pair::new(0, 0)),
            image.is_linked.then(|| spans.map(|span| span.start)),
            image.is_linked.then(|| spans.map(|span| span.start + offset)),
            (image.base != 0).then(|| images.map(|image| image.base)),
        ];
        origins.into_iter().flatten().find_map(|origins| {
            let references = Pair::of(|side| {
                let distance =
                    if origins[side] == 0 { stored[side] as i64 } else { signed(stored[side], u32::from(width) * 8) };
                let target = Target::Address(origins[side].wrapping_add_signed(distance));
                let reference = Reference::new(spans[side].start + offset, width.into(), target, Usage::Stored);
                Reference { certainty: Certainty::guess(stored[side], false), ..reference }
            });
            let resolved = self.units(ids).base.resolve(&references.base);
            let leads_somewhere = resolved.via == Via::Direct && matches!(resolved.place, Place::Piece(..));
            let agreement = leads_somewhere.then(|| self.agreement(ids, references))?;
            (!matches!(agreement, Agreement::No)).then_some((references, agreement))
        })
    }

    /// `owners` are the pieces that hold the references.
    pub fn agreement(&self, owners: Pair<Id>, references: Pair<Reference>) -> Agreement {
        let verdict = |agrees: bool| if agrees { Agreement::Yes } else { Agreement::No };
        let is_unlikely = references.base.is_unlikely() || references.diff.is_unlikely();
        if is_unlikely && references.map(Reference::guessed_number).agrees() {
            return Agreement::Yes;
        }
        let units = self.units(owners);
        let resolved = Pair::of(|side| units[side].resolve(&references[side]));
        let spelling = |side: Side, index: u32| units[side].image.symbol(index).spelling;
        let has_name = |side: Side, piece: u32, import: u32| {
            units[side].pieces[piece as usize].has_key(names::key(spelling(side.other(), import)))
        };
        match (resolved.base.place, resolved.diff.place) {
            _ if resolved.base.via != resolved.diff.via => Agreement::No,
            (Place::Piece(base, from), Place::Piece(diff, to)) => {
                let ids = Pair::new(owners.base.with(base), owners.diff.with(diff));
                let usage = if resolved.base.via == Via::Got { Usage::Address } else { references.base.usage };
                let is_blank = |side: Side, span: Span| {
                    without_trailing_zeros(units[side].image.bytes_in(&span.range())).is_empty()
                };
                match self.of_pieces(ids, Pair::new(from, to), usage) {
                    // Two numbers that are no addresses may well both lead to zeros.
                    Agreement::IfContents(spans)
                        if Side::BOTH.into_iter().all(|side| references[side].is_unlikely())
                            && Side::BOTH.into_iter().any(|side| is_blank(side, spans[side])) =>
                    {
                        Agreement::No
                    }
                    agreement => agreement,
                }
            }
            (Place::Import(base, from), Place::Import(diff, to)) => verdict(
                from == to && self.are_one_import(Pair::new(spelling(Side::Base, base), spelling(Side::Diff, diff))),
            ),
            (Place::Piece(piece, from), Place::Import(import, to)) => {
                verdict(from == to && has_name(Side::Base, piece, import))
            }
            (Place::Import(import, from), Place::Piece(piece, to)) => {
                verdict(from == to && has_name(Side::Diff, piece, import))
            }
            (Place::Outside(base), Place::Outside(diff)) if base != diff => {
                verdict(base.wrapping_sub(units.base.image.base) == diff.wrapping_sub(units.diff.image.base))
            }
            (base, diff) => verdict(base == diff),
        }
    }

    fn of_pieces(&self, ids: Pair<Id>, offsets: Pair<i64>, usage: Usage) -> Agreement {
        let units = self.units(ids);
        let pieces = self.pieces(ids);
        let is_data =
            |side: Side| !pieces[side].is_code() && (0..pieces[side].size()).contains(&(offsets[side] as u64));
        let are_anonymous = Pair::of(|side| units[side].is_anonymous(pieces[side]));
        let share_name = || pieces.base.keys().any(|key| pieces.diff.has_key(key));
        let is_same_layout =
            || self.pairing.no_function_moved && !Pair::of(|side| units[side].section(pieces[side]).range()).differs();
        match (pieces.base.kind, pieces.diff.kind) {
            (Kind::Padding, Kind::Padding) => Agreement::No,
            _ if are_anonymous.base && are_anonymous.diff && is_data(Side::Base) && is_data(Side::Diff) => {
                Agreement::IfContents(Pair::of(|side| {
                    let start = pieces[side].range.start + offsets[side] as u64;
                    match usage {
                        Usage::Access(length) => Span { id: ids[side], start, end: start + u64::from(length) },
                        _ => Span { id: ids[side], start, end: pieces[side].range.end },
                    }
                }))
            }
            (base, diff) if offsets.differs() || base != diff || are_anonymous.differs() => Agreement::No,
            _ if are_anonymous.base => Agreement::IfContents(self.whole(ids)),
            _ if self.pairing.are_partners(ids) => Agreement::Yes,
            // If no function moved and the section kept its bounds, another address is another variable or field.
            (Kind::Unnamed, _) if pieces.map(|it| it.range.start).differs() && is_same_layout() => Agreement::No,
            (Kind::Linker, _) if Pair::of(|side| units[side].section(pieces[side]).name).differs() => Agreement::No,
            (Kind::Linker, _) if pieces.base.names.is_empty() || share_name() => Agreement::Yes,
            _ if pieces.base.names.is_empty() || pieces.diff.names.is_empty() || share_name() => {
                Agreement::IfPartners(ids)
            }
            _ => Agreement::No,
        }
    }

    /// An import whose hash changed is the same one, unless either spelling is also on the other side.
    fn are_one_import(&self, spellings: Pair<&[u8]>) -> bool {
        let all = |side: &'r Binary<'r>| {
            side.units.iter().flat_map(|unit| &unit.image.symbols).map(|it| it.spelling).collect()
        };
        let is_on =
            |side: Side| self.spellings.get_or_init(|| self.sides.map(all))[side].contains(spellings[side.other()]);
        !spellings.differs() || !spellings.map(names::key).differs() && !is_on(Side::Base) && !is_on(Side::Diff)
    }
}
