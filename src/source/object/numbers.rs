//! Numbers that only look like addresses. Which ones do depends on the layout, so it takes both sides to tell.

use foldhash::HashMap;

use super::body::{self, Body, Displacement, Operand, Reference, Usage};
use super::constants::{Constant, Kind};
use super::image::{Image, Place, Relocation, Via};
use super::meaning::Meaning;
use super::scope::Scope;
use super::{indexed, strings};
use crate::model::{Pair, Side};

/// A number that points at something on one side, and is the same number but no address on the other, is none on both.
pub fn forget_lone_guesses(scopes: Pair<Scope<'_>>, bodies: &mut Pair<Body>) {
    let spot = |side: Side, reference: &Reference| (scopes[side].extent.offset_of(reference.at), reference.operand);
    for (side, other) in [(Side::Base, Side::Diff), (Side::Diff, Side::Base)] {
        let is_lone = |reference: &Reference| {
            let (offset, _) = spot(side, reference);
            let theirs = &bodies[other].references;
            let theirs = theirs[theirs.partition_point(|it| spot(other, it).0 < offset)..].iter();
            let their_bytes = scopes[other].extent.address_at(offset?).map(|at| scopes[other].image.bytes_from(at))?;
            let mut theirs = theirs.take_while(|it| spot(other, it).0 == offset);
            Some(theirs.next().is_none() && their_bytes.starts_with(bytes_of(&scopes[side], reference)))
        };
        let is_number = |reference: &Reference| reference.is_guess && is_lone(reference) == Some(true);
        let (numbers, kept): (Vec<_>, _) = bodies[side].references.iter().partition(|it| is_number(it));
        bodies[side].references = kept;
        for number in numbers {
            let bytes = bytes_of(&scopes[side], &number);
            bodies[side].masked_from(scopes[side].extent, number.at)[..bytes.len()].copy_from_slice(bytes);
        }
    }
}

/// A displacement that points at nothing is an address after all, if it moved just as a variable after it did.
pub fn adopt_displacements(scopes: Pair<Scope<'_>>, bodies: &mut Pair<Body>) {
    let addresses = Pair::of(|side| {
        let Scope { image, extent, .. } = scopes[side];
        let indexed = bodies[side].references.iter().filter(|it| it.usage == Usage::Indexed);
        let indexed = indexed.filter_map(|it| Some((extent.offset_of(it.at), image.address_of(it.place)?)));
        let plain = bodies[side].displacements.iter().map(|it| (extent.offset_of(it.instruction.0), it.address));
        if bodies[side.other()].displacements.is_empty() { HashMap::default() } else { indexed.chain(plain).collect() }
    });
    for side in Side::BOTH {
        let (extent, body) = (scopes[side].extent, &mut bodies[side]);
        for Displacement { address, width, instruction: (at, length), operand, field } in body.displacements.clone() {
            let Some(&other) = addresses[side.other()].get(&extent.offset_of(at)) else { continue };
            let both = Pair::of(|it| if it == side { address } else { other });
            if operand == Operand::Memory && both.differs() && indexed::moves_with_a_variable(scopes, both, width) {
                body.mask(extent, field.0, field.1);
                let reference = Reference::new(at, length, Place::Address(address), Usage::Indexed);
                let place = body.references.partition_point(|it| extent.offset_of(it.at) < extent.offset_of(at));
                body.references.insert(place, Reference { operand: Operand::Memory, index_width: width, ..reference });
            }
        }
    }
}

fn bytes_of<'s>(scope: &Scope<'s>, reference: &Reference) -> &'s [u8] {
    body::bytes_of(scope.image, &(reference.at..reference.at + u64::from(reference.length)))
}

/// Whether two instructions hold one number, which is not used as an address.
pub fn are_in_instructions(scopes: Pair<Scope<'_>>, references: Pair<&Reference>, meanings: Pair<Meaning<'_>>) -> bool {
    // An offset from the thread pointer is never a plain number.
    references.base.is_guess
        && references.base.via != Via::ThreadLocal
        && !Pair::of(|side| bytes_of(&scopes[side], references[side])).differs()
        && points_by_chance(scopes, meanings)
}

/// The same for two words of a constant.
pub fn are_in_data(scopes: Pair<Scope<'_>>, pointers: Pair<&Relocation>, meanings: Pair<Meaning<'_>>) -> bool {
    scopes.base.image.is_fixed
        && matches!(pointers.base.place, Place::Address(_))
        && pointers.base.place == pointers.diff.place
        && points_by_chance(scopes, meanings)
}

/// One address with two meanings is a change if one thing has taken the other's place, or was edited where it is.
fn points_by_chance(scopes: Pair<Scope<'_>>, meanings: Pair<Meaning<'_>>) -> bool {
    let is_meant = |side: Side| match meanings[side] {
        Meaning::Named(_, offset, _) => offset == 0,
        Meaning::Unnamed(address, ..) => {
            let image = scopes[side].image;
            let is_mid_string = image.bytes_from(address.wrapping_sub(1)).first().is_some_and(u8::is_ascii_graphic);
            let rest = strings::narrow_at_start(image.bytes_from(address)).filter(|_| is_mid_string);
            let rest = rest.map(|text| &image.bytes_from(address)[..text.length()]);
            // The end of a string may be another string, but then the other side would have one there too.
            rest.is_none() || matches!(meanings[side.other()], Meaning::Unnamed(..))
        }
        _ => false,
    };
    let offsets = meanings.map(|it| if let Meaning::Named(_, offset, _) = it { Some(offset) } else { None });
    !(is_meant(Side::Base) && is_meant(Side::Diff)) && offsets.both().is_none_or(|offsets| offsets.differs())
}

/// Three letters and their zero may be an address in one layout, and none in another.
pub fn is_text_taken_for_pointer(image: &Image<'_>, own: &Constant<'_>, other: &Constant<'_>) -> bool {
    let is_pointer = image.is_fixed && image.relocation_at(own.address).is_some();
    is_pointer && matches!(other.kind, Kind::String(_)) && own.bytes.starts_with(other.bytes)
}

/// Where pointers are known only by their looks, a word may pass for one on one side alone. It is then a number if both
/// sides have the same bytes there, and otherwise a pointer on both.
pub fn agreed_pointers(image: &Image<'_>, own: &Constant<'_>, other: &Constant<'_>) -> Vec<Relocation> {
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
