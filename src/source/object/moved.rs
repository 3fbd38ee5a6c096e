//! A second look at two functions whose fingerprints differ: was it only that things moved?
//!
//! A fingerprint gives each address one meaning, but some have two. The end of one array is the start of the next
//! variable, and which that is depends on the layout. With both sides at hand, the meaning that they share can be seen.

use foldhash::HashSet;

use super::between::Between;
use super::body::{Body, Reference, Usage};
use super::constants::{Constant, Kind, Reading};
use super::image::{Image, Place};
use super::meaning::{Likeness, Meaning};
use super::scope::{Scope, Switches};
use super::{aliases, indexed, numbers, strings};
use crate::model::{Pair, Side};

/// How many constants are compared for one function, however they point at each other.
const MOST_CONSTANTS: u32 = 1 << 16;

struct Look<'l> {
    scopes: Pair<Scope<'l>>,
    bodies: Pair<&'l Body>,
    keeps_order: bool,
    /// Something that was taken to be shared may not be what the code means.
    is_unsure: bool,
    constants_left: u32,
    /// The constants with pointers that are being compared, or were found alike.
    seen: HashSet<(u64, u64, Usage)>,
}

/// Alike if the instructions are the same, and each reference has a meaning that is the same on both sides.
pub fn likeness(scopes: Pair<Scope<'_>>, bodies: Pair<&Body>, keeps_order: bool) -> Likeness {
    if bodies.base.masked != bodies.diff.masked || bodies.base.references.len() != bodies.diff.references.len() {
        return Likeness::Different;
    }
    let is_unsure = Pair::of(|side| scopes[side].digest_neighbours(bodies[side])).differs();
    let mut look =
        Look { scopes, bodies, keeps_order, is_unsure, constants_left: MOST_CONSTANTS, seen: HashSet::default() };
    let mut references = bodies.base.references.iter().zip(&bodies.diff.references);
    let least = references.try_fold(Likeness::Alike, |least, references| {
        Some(least.min(look.references(references.into()))).filter(|&least| least != Likeness::Different)
    });
    least.map_or(Likeness::Different, |least| if look.is_unsure { Likeness::Unsure } else { least })
}

/// The references of two functions with the same instructions that lead to different places among the constants,
/// of which at least one has no name.
pub fn repointed(scopes: Pair<Scope<'_>>, bodies: Pair<&Body>) -> Vec<Pair<u64>> {
    let address = |side: Side, reference: &Reference| {
        let image = scopes[side].image;
        let (at, is_named) = match scopes[side].meaning(reference) {
            Meaning::Unnamed(at, ..) => (at, false),
            Meaning::Named(..) => (image.address_of(reference.place)?, true),
            _ => return None,
        };
        image.section_at(at)?.has_plain_constants().then_some((at, is_named))
    };
    let references = bodies.base.references.iter().zip(&bodies.diff.references).map(Pair::from);
    let is_repointed = |pair: &Pair<&Reference>| {
        let places = Pair::of(|side| address(side, pair[side])).both();
        places.is_some_and(|it| it.base.0 != it.diff.0 && !(it.base.1 && it.diff.1))
    };
    references.filter(is_repointed).map(|pair| pair.map(|reference| reference.at)).collect()
}

/// Whether the two may be padded differently only because of where they are.
///
/// Padding inside a function depends on where the function starts, and on whether a jump out of it can be a short one.
/// Where those are the same, other padding is the compiler's choice, and is a diff.
pub fn are_placed_differently(scopes: Pair<Scope<'_>>, bodies: Pair<&Body>) -> bool {
    let placement = |side: Side| {
        let is_jump = |reference: &&Reference| matches!(reference.usage, Usage::Jump | Usage::ConditionalJump);
        let jumps = bodies[side].references.iter().filter(is_jump).map(|jump| u64::from(jump.length));
        scopes[side].extent.parts.iter().map(|part| part.start % 16).chain(jumps)
    };
    placement(Side::Base).ne(placement(Side::Diff))
}

/// Whether the rest of a constant, from `length` on, may be something else that only happens to follow it. `other` is
/// the side where it does not.
fn may_be_another(other: &Image<'_>, constant: &Constant<'_>, length: usize) -> bool {
    let (own, rest) = constant.bytes.split_at(length);
    let is_seam = own.last() == Some(&0) || length.is_multiple_of(4) || rest.first() == Some(&0);
    strings::is_blank(rest)
        || !constant.pointers.is_empty()
        || is_seam && strings::pieces(rest).all(|piece| other.has_constant(&rest[piece]))
}

impl Look<'_> {
    fn references(&mut self, references: Pair<&Reference>) -> Likeness {
        let Look { scopes, bodies, keeps_order, .. } = *self;
        if Pair::of(|side| (scopes[side].extent.offset_of(references[side].at), references[side].operand)).differs() {
            return Likeness::Different;
        }
        let tables = Pair::of(|side| scopes[side].table(references[side], Switches::of(self.bodies[side])));
        if let Some(tables) = tables.both() {
            // The same code reads no further in one than in the other, so a longer one has run into what follows it.
            let offsets = Pair::of(|side| scopes[side].offsets(&tables[side]));
            let are_alike = offsets.base.iter().zip(&offsets.diff).all(|(base, diff)| base == diff);
            let meanings = Pair::of(|side| scopes[side].meaning(references[side]));
            return if are_alike || numbers::are_in_instructions(scopes, references, meanings) {
                Likeness::Alike
            } else {
                Likeness::Different
            };
        }
        // What the code seemed to add may have led to the start of something by chance, in one layout only.
        let unskewed = references.map(|reference| Reference { skew: 0, ..*reference });
        let references = if references.base.skew == references.diff.skew { references } else { unskewed.as_ref() };
        let meanings = Pair::of(|side| scopes[side].meaning(references[side]));
        if self.name_other_places(references) {
            return Likeness::Different;
        }
        let places = references.map(|reference| reference.place.plus(reference.skew.into()));
        let between = Between { scopes, bodies, references, meanings, keeps_order };
        let reading = Some(scopes.base.reading_of(references.base, meanings.base));
        match indexed::likeness(scopes, references, keeps_order) {
            Some(likeness) => likeness,
            None if self.meanings(places, meanings, reading) => between.confirm(),
            None if !numbers::are_in_instructions(scopes, references, meanings) => between.explain(),
            // Few structures are so large that the offset of a field looks like an address.
            None if scopes.base.image.is_fixed && references.base.index_width > 0 => {
                between.explain().max(Likeness::Unsure)
            }
            None => Likeness::Alike,
        }
    }

    /// A relocation that names a variable leaves no doubt about what its offset is counted from.
    fn name_other_places(&self, references: Pair<&Reference>) -> bool {
        let named = Pair::of(|side| {
            let (Place::Symbol(index, offset), scope) = (references[side].place, self.scopes[side]) else {
                return None;
            };
            let symbol = Some(scope.image.symbol(index)).filter(|symbol| symbol.is_named())?;
            Some((scope.names[symbol.name].key, offset))
        });
        named.both().is_some_and(|named| named.differs() && (named.base.1, named.diff.1) != (0, 0))
    }

    fn meanings(&mut self, places: Pair<Place>, meanings: Pair<Meaning<'_>>, reading: Option<Reading>) -> bool {
        match (meanings.base, meanings.diff, reading) {
            (Meaning::Unnamed(base, offset, via), Meaning::Unnamed(diff, other_offset, other), Some(reading)) => {
                (offset, via) == (other_offset, other) && self.constants(Pair::new(base, diff), reading)
            }
            _ if !Pair::of(|side| self.scopes[side].digest(meanings[side], None)).differs() => true,
            (Meaning::Named(_, _, via), Meaning::Named(_, _, other), _) if via == other => {
                let likeness = aliases::likeness(self.scopes, places, via, self.keeps_order);
                self.is_unsure |= likeness == Likeness::Unsure;
                likeness != Likeness::Different
            }
            _ => false,
        }
    }

    /// Where the end of a constant is a guess, only what both sides take to be part of it counts.
    fn constants(&mut self, addresses: Pair<u64>, reading: Reading) -> bool {
        let scopes = self.scopes;
        let mut found = Pair::of(|side| scopes[side].constants.at(scopes[side].image, addresses[side], reading));
        if !found.base.pointers.is_empty() && !self.seen.insert((addresses.base, addresses.diff, reading.usage)) {
            return true;
        }
        // Their ends may have been guessed differently, though both have the same bytes up to the later end.
        let longer = found.base.bytes.len().max(found.diff.bytes.len());
        let plain = |side: Side| {
            let (image, address) = (scopes[side].image, addresses[side]);
            image.bytes_from(address).get(..longer).filter(|_| image.relocations_in(address, longer as u64).is_empty())
        };
        if Pair::of(plain).agrees() {
            return true;
        }
        if Side::BOTH
            .into_iter()
            .any(|side| numbers::is_text_taken_for_pointer(scopes[side].image, &found[side], &found[side.other()]))
        {
            return true;
        }
        let length = found.base.bytes.len().min(found.diff.bytes.len());
        for side in Side::BOTH {
            if found[side.other()].kind == Kind::Open && found[side.other()].bytes.len() == length {
                if !reading.has_slices && !may_be_another(scopes[side.other()].image, &found[side], length) {
                    return false;
                }
                // In one order of linking, a constant that runs on into other bytes than before has more likely grown.
                let (own, rest) = found[side].bytes.split_at(length);
                let runs_on = own.last() != Some(&0) && rest.first().is_some_and(|&byte| byte != 0);
                self.is_unsure |= self.keeps_order && runs_on && !reading.has_slices && found[side].pointers.is_empty();
                found[side].bytes = &found[side].bytes[..length];
                found[side].pointers = scopes[side].image.relocations_in(addresses[side], length as u64);
            }
        }
        found.base.kind = found.diff.kind;
        let pointers =
            Pair::of(|side| numbers::agreed_pointers(scopes[side].image, &found[side], &found[side.other()]));
        let found = Pair::of(|side| Constant { pointers: &pointers[side], ..found[side] });
        self.constants_left = self.constants_left.saturating_sub(1);
        self.constants_left > 0
            && found.base.pointers.len() == found.diff.pointers.len()
            && found.base.pieces().zip(found.diff.pieces()).all(|(base, diff)| {
                base.0 == diff.0
                    && Pair::new(base.1, diff.1).both().is_none_or(|pointers| {
                        let meanings = Pair::of(|side| scopes[side].pointee(pointers[side]));
                        self.meanings(pointers.map(|pointer| pointer.place), meanings, reading.through_pointer())
                            || numbers::are_in_data(scopes, pointers, meanings)
                    })
            })
    }
}
