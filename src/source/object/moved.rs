//! A second look at two functions whose fingerprints differ: was it only that things moved?
//!
//! A fingerprint gives each address one meaning, but some have two. The end of one array is the start of the next
//! variable, and which that is depends on the layout. With both sides at hand, the meaning that they share can be seen.

use foldhash::HashSet;

use super::body::{Body, Reference, Usage};
use super::constants::{Constant, Kind, Reading};
use super::image::{Image, Place, Relocation, Via};
use super::meaning::{self, Meaning, NEAR};
use super::names::NameId;
use super::scope::{Scope, Switches};
use super::unclaimed::Claimed;
use super::{indexed, strings};
use crate::model::{Pair, Side};

/// How many constants are compared for one function, however they point at each other.
const MOST_CONSTANTS: u32 = 1 << 16;

struct Look<'l> {
    scopes: Pair<Scope<'l>>,
    bodies: Pair<&'l Body>,
    keeps_order: bool,
    constants_left: u32,
    /// The constants with pointers that are being compared, or were found alike.
    seen: HashSet<(u64, u64, Usage)>,
}

/// Whether the instructions are the same, and each reference has a meaning that is the same on both sides.
pub fn refer_alike(scopes: Pair<Scope<'_>>, bodies: Pair<&Body>, keeps_order: bool) -> bool {
    let mut look = Look { scopes, bodies, keeps_order, constants_left: MOST_CONSTANTS, seen: HashSet::default() };
    let mut references = bodies.base.references.iter().zip(&bodies.diff.references);
    bodies.base.masked == bodies.diff.masked
        && bodies.base.references.len() == bodies.diff.references.len()
        && references.all(|references| look.references(references.into()))
}

/// The references of two functions with the same instructions that lead to different places among unnamed constants.
pub fn repointed(scopes: Pair<Scope<'_>>, bodies: Pair<&Body>) -> Vec<Pair<u64>> {
    let address = |side: Side, reference: &Reference| match scopes[side].meaning(reference) {
        Meaning::Unnamed(at, ..) if scopes[side].image.section_at(at)?.has_plain_constants() => Some(at),
        _ => None,
    };
    let references = bodies.base.references.iter().zip(&bodies.diff.references).map(Pair::from);
    let is_repointed =
        |pair: &Pair<&Reference>| Pair::of(|side| address(side, pair[side])).both().is_some_and(|it| it.differs());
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

/// Three letters and their zero may be an address in one layout, and none in another.
fn is_text_taken_for_pointer(image: &Image<'_>, own: &Constant<'_>, other: &Constant<'_>) -> bool {
    let is_pointer = image.is_fixed && image.relocation_at(own.address).is_some();
    is_pointer && matches!(other.kind, Kind::String(_)) && own.bytes.starts_with(other.bytes)
}

/// Where pointers are known only by their looks, a word may pass for one on one side alone. It is then a number if both
/// sides have the same bytes there, and otherwise a pointer on both.
fn agreed_pointers(image: &Image<'_>, own: &Constant<'_>, other: &Constant<'_>) -> Vec<Relocation> {
    if !image.is_fixed {
        return own.pointers.to_vec();
    }
    let offsets = |it: &Constant<'_>| Vec::from_iter(it.pointers.iter().map(|pointer| pointer.at - it.address));
    let mut all = [offsets(own), offsets(other)].concat();
    all.sort_unstable();
    let agreed = all.chunk_by(|a, b| a == b).filter_map(|found| {
        let (at, word) =
            (own.address + found[0], found[0] as usize..found[0] as usize + usize::from(image.pointer_width));
        let bytes = own.bytes.get(word.clone());
        let guessed = || Some(Relocation::pointer(at, Place::Address(image.number(bytes?)), image.pointer_width));
        let is_pointer = found.len() > 1 || bytes.is_none() || bytes != other.bytes.get(word);
        image.relocation_at(at).copied().or_else(guessed).filter(|_| is_pointer)
    });
    agreed.collect()
}

impl Look<'_> {
    fn references(&mut self, references: Pair<&Reference>) -> bool {
        let scopes = self.scopes;
        if Pair::of(|side| (scopes[side].extent.offset_of(references[side].at), references[side].operand)).differs() {
            return false;
        }
        let tables = Pair::of(|side| scopes[side].table(references[side], Switches::of(self.bodies[side])));
        if let Some(tables) = tables.both() {
            // The same code reads no further in one than in the other, so a longer one has run into what follows it.
            let offsets = Pair::of(|side| scopes[side].offsets(&tables[side]));
            return offsets.base.iter().zip(&offsets.diff).all(|(base, diff)| base == diff);
        }
        if let Some(are_alike) = indexed::are_alike(scopes, references, self.keeps_order) {
            return are_alike;
        }
        let meanings = Pair::of(|side| scopes[side].meaning(references[side]));
        let places = references.map(|reference| reference.place);
        self.meanings(places, meanings, Some(scopes.base.reading(references.base.usage)))
            || self.are_beside_one_thing(references, meanings)
            || self.are_one_number(references, meanings)
    }

    fn meanings(&mut self, places: Pair<Place>, meanings: Pair<Meaning<'_>>, reading: Option<Reading>) -> bool {
        match (meanings.base, meanings.diff, reading) {
            (Meaning::Unnamed(base, offset, via), Meaning::Unnamed(diff, other_offset, other), Some(reading)) => {
                (offset, via) == (other_offset, other) && self.constants(Pair::new(base, diff), reading)
            }
            _ if !Pair::of(|side| self.scopes[side].digest(meanings[side], None)).differs() => true,
            (Meaning::Named(_, _, via), Meaning::Named(_, _, other), _) if via == other => {
                self.share_a_name(places, via)
            }
            _ => false,
        }
    }

    fn share_a_name(&self, places: Pair<Place>, via: Via) -> bool {
        let keys = Pair::of(|side| {
            let Scope { image, names, .. } = self.scopes[side];
            let address = image.address_of(meaning::through_linker(image, places[side], Via::Direct).0);
            let aliases = address.into_iter().flat_map(|address| image.symbols_at(address));
            // The mark at the start of the thread-local variables is no name for the first of them.
            aliases
                .filter(|alias| alias.is_named() && (via != Via::ThreadLocal || alias.spelling != b"_TLS_MODULE_BASE_"))
                .map(|alias| names[alias.name].key)
                .collect::<HashSet<_>>()
        });
        !keys.base.is_disjoint(&keys.diff)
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
        if Pair::of(plain).both().is_some_and(|bytes| !bytes.differs()) {
            return true;
        }
        if Side::BOTH
            .into_iter()
            .any(|side| is_text_taken_for_pointer(scopes[side].image, &found[side], &found[side.other()]))
        {
            return true;
        }
        let length = found.base.bytes.len().min(found.diff.bytes.len());
        for side in Side::BOTH {
            if found[side.other()].kind == Kind::Open && found[side.other()].bytes.len() == length {
                if !reading.is_rust && !may_be_another(scopes[side.other()].image, &found[side], length) {
                    return false;
                }
                found[side].bytes = &found[side].bytes[..length];
                found[side].pointers = scopes[side].image.relocations_in(addresses[side], length as u64);
            }
        }
        found.base.kind = found.diff.kind;
        let pointers = Pair::of(|side| agreed_pointers(scopes[side].image, &found[side], &found[side.other()]));
        let found = Pair::of(|side| Constant { pointers: &pointers[side], ..found[side] });
        self.constants_left = self.constants_left.saturating_sub(1);
        self.constants_left > 0
            && found.base.pointers.len() == found.diff.pointers.len()
            && found.base.pieces().zip(found.diff.pieces()).all(|(base, diff)| {
                base.0 == diff.0
                    && Pair::new(base.1, diff.1).both().is_none_or(|pointers| {
                        let meanings = Pair::of(|side| scopes[side].pointee(pointers[side]));
                        self.meanings(pointers.map(|pointer| pointer.place), meanings, reading.through_pointer())
                    })
            })
    }

    /// Both are just past the end of one variable, just before one array, or at the end of the function itself.
    fn are_beside_one_thing(&self, references: Pair<&Reference>, meanings: Pair<Meaning<'_>>) -> bool {
        let scopes = self.scopes;
        let Some(addresses) = Pair::of(|side| scopes[side].image.address_of(references[side].place)).both() else {
            return false;
        };
        let agreed = |find: fn(&Image<'_>, u64) -> Option<(u64, NameId)>| {
            let found = Pair::of(|side| find(scopes[side].image, addresses[side])).both()?;
            let seen =
                Pair::of(|side| (scopes[side].names[found[side].1].key, found[side].0.abs_diff(addresses[side])));
            (!seen.differs()).then_some((found.base.1, seen.base.1))
        };
        let both = |test: fn(&Meaning<'_>) -> bool| test(&meanings.base) && test(&meanings.diff);
        let is_used = |name| {
            let mut all = self.bodies.base.references.iter().map(|reference| scopes.base.meaning(reference));
            all.any(|meaning| matches!(meaning, Meaning::Named(used, ..) if used == name))
        };
        // No code keeps the address of padding, or of another function's jump table.
        let is_by_chance = Side::BOTH.into_iter().any(|side| {
            let (Scope { image, constants, .. }, Meaning::Unnamed(at, ..)) = (scopes[side], meanings[side]) else {
                return false;
            };
            let claims = constants.claims[constants.claims.partition_point(|claim| claim.range.start < at)..].iter();
            let constant = constants.at(image, at, scopes[side].reading(Usage::Address));
            strings::is_blank(constant.bytes) && constant.pointers.is_empty()
                || claims.take_while(|claim| claim.range.start == at).any(|claim| claim.kind == Claimed::JumpTable)
        });
        match references.base.usage {
            Usage::ConditionalJump => {
                let offsets = Pair::of(|side| scopes[side].extent.offset_of(addresses[side]));
                offsets.base.is_some() && !offsets.differs()
            }
            Usage::Address | Usage::Indexed if both(|meaning| matches!(meaning, Meaning::Unnamed(..))) => {
                is_by_chance && agreed(meaning::ending_before).is_some_and(|(name, _)| is_used(name))
            }
            Usage::Address | Usage::Indexed => {
                agreed(meaning::ending_before).is_some_and(|(name, _)| is_used(name) || is_by_chance)
                    || agreed(meaning::starting_after).is_some_and(|(_, distance)| {
                        distance <= NEAR && indexed::may_be_beside(scopes, meanings, distance)
                    })
            }
            _ => false,
        }
    }

    /// The instructions have the same bytes, and their number points at the start of nothing.
    fn are_one_number(&self, references: Pair<&Reference>, meanings: Pair<Meaning<'_>>) -> bool {
        let bytes = Pair::of(|side| {
            self.scopes[side].image.bytes_from(references[side].at).get(..references[side].length.into())
        });
        let is_start = |meaning| matches!(meaning, Meaning::Named(_, 0, _) | Meaning::Unnamed(..));
        // One variable may have taken the place of another.
        let offsets = meanings.map(|it| if let Meaning::Named(_, offset, _) = it { Some(offset) } else { None });
        // An offset from the thread pointer is never a plain number.
        references.base.is_guess
            && references.base.via != Via::ThreadLocal
            && !bytes.differs()
            && !(is_start(meanings.base) && is_start(meanings.diff))
            && offsets.both().is_none_or(|offsets| offsets.differs())
    }
}
