//! Strings that are indexed with an offset. For `"JFMAMJ"[month - 1]`, gcc refers to the byte before the string.
//!
//! Once the string's label is gone, such an address seems to mean whatever lies before the string. What gives it away
//! is a string just after it that nothing else refers to.

use memchr::memmem;

use super::body::Reference;
use super::constants::is_text;
use super::image::{Holds, Image, Place, Section};
use super::meaning::Meaning;
use super::scope::Scope;
use crate::model::{Pair, Side};

/// An index may be a letter, as in `[c - 'a']`.
const REACH: u64 = 128;
/// A string that starts as near as this leaves no doubt.
const CLOSE: u64 = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Candidate<'a> {
    /// From the address in the code to the start of the string.
    pub distance: u64,
    /// With its final zero.
    pub bytes: &'a [u8],
}

/// The strings that a reference may mean and that nothing else uses, nearest first.
pub fn unclaimed<'s>(scope: &Scope<'s>, reference: &Reference) -> Vec<Candidate<'s>> {
    let Some(address) = doubtful_address(scope, reference) else { return Vec::new() };
    let is_unclaimed = |found: &Candidate<'_>| {
        let start = address + found.distance;
        let length = scope.constants.limit(scope.image, start) - start;
        // Among other bytes, some letters are more likely to be part of a table.
        let mut rest = scope.image.bytes_from(start).iter().take(length.min(REACH) as usize);
        !scope.constants.is_referred_to(start) && rest.all(|&byte| byte == 0 || is_text(byte))
    };
    let mut found: Vec<_> = strings_after(scope.image, address).filter(is_unclaimed).collect();
    if found.first().is_some_and(|first| first.distance <= CLOSE) {
        found.truncate(1);
    }
    found
}

/// Whether two references index the same string. None if that says nothing, and their plain meanings decide.
pub fn are_alike(scopes: Pair<Scope<'_>>, references: Pair<&Reference>) -> Option<bool> {
    let addresses = Pair::of(|side| indexed_address(&scopes[side], references[side])).both()?;
    let lone = Pair::of(|side| unclaimed(&scopes[side], references[side]));
    // Linking in another order moves strings, but loses none.
    let is_kept = |side: Side, bytes: &[u8]| {
        let mut sections = scopes[side.other()].image.sections.iter().filter(|it| holds_strings(it));
        bytes.is_empty() || sections.any(|section| memmem::find(section.bytes, bytes).is_some())
    };
    if Side::BOTH.into_iter().any(|side| lone[side].iter().any(|found| !is_kept(side, found.bytes))) {
        return Some(false);
    }
    if Side::BOTH.into_iter().all(|side| doubtful_address(&scopes[side], references[side]).is_none()) {
        return None;
    }
    let near = Pair::of(|side| Vec::from_iter(strings_after(scopes[side].image, addresses[side])));
    let mut shared = near.base.iter().filter(|found| near.diff.contains(found));
    // The code may after all mean what it points at, so that has to be accounted for too.
    let is_meant = |found: &Candidate<'_>, side: Side| {
        let lead = lead(&scopes[side], addresses[side], found);
        lone[side].contains(found) && ends_another(&scopes[side], addresses[side], found) || is_kept(side, lead)
    };
    shared.any(|found| Side::BOTH.into_iter().all(|side| is_meant(found, side))).then_some(true)
}

/// The string to show for a reference, unless its address is as likely to be that of a table.
pub fn meaning<'s>(scope: &Scope<'s>, reference: &Reference) -> Option<Meaning<'s>> {
    let (found, address) = (*unclaimed(scope, reference).first()?, indexed_address(scope, reference)?);
    let is_clear = lead(scope, address, &found).is_empty() || ends_another(scope, address, &found);
    is_clear.then(|| Meaning::Unnamed(address + found.distance, -(found.distance as i64), reference.via))
}

/// The unnamed constant at an address, as far as it lies before a string, and without padding.
fn lead<'s>(scope: &Scope<'s>, address: u64, string: &Candidate<'_>) -> &'s [u8] {
    let image = scope.image;
    let length = string.distance.min(scope.constants.limit(image, address) - address);
    let is_plain = !is_named(image, address) && image.relocations_in(address, length).is_empty();
    let section = image.section_at(address).filter(|section| holds_strings(section) && is_plain);
    let bytes = section.and_then(|section| section.bytes_from(address).get(..length as usize)).unwrap_or_default();
    &bytes[..bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)]
}

/// The address is within a string that other code uses, or in the last word of a table.
fn ends_another(scope: &Scope<'_>, address: u64, string: &Candidate<'_>) -> bool {
    let is_letter = |at: &u64| scope.image.bytes_from(*at).first().is_some_and(|&byte| is_text(byte));
    let mut before = (0..address).rev().take_while(is_letter);
    string.distance < 4 && (address + string.distance).is_multiple_of(4)
        || string_at(scope.image, address).is_some() && before.any(|at| scope.constants.is_referred_to(at))
}

fn indexed_address(scope: &Scope<'_>, reference: &Reference) -> Option<u64> {
    let Place::Address(address) = reference.place else { return None };
    let may_be_guessed = reference.indexes_bytes && !scope.is_rust && !scope.constants.is_partial;
    (may_be_guessed && address < u64::MAX - REACH).then_some(address)
}

/// One that is not the start of a string or of a named table.
fn doubtful_address(scope: &Scope<'_>, reference: &Reference) -> Option<u64> {
    let (image, address) = (scope.image, indexed_address(scope, reference)?);
    let is_table = !image.is_code(address) && image.symbols_at(address).any(|symbol| symbol.size > 0);
    (!is_table && starting_string(image, address).is_none()).then_some(address)
}

/// A program's other read-only sections, such as those for unwinding, also have text.
fn holds_strings(section: &Section<'_>) -> bool {
    section.holds == Holds::Strings || section.name.starts_with(b".rodata") || section.name.starts_with(b".rdata")
}

fn is_named(image: &Image<'_>, address: u64) -> bool {
    image.symbols_back_from(address).next().is_some_and(|(at, symbol)| symbol.is_named() && address - at < symbol.size)
}

fn strings_after<'a>(image: &Image<'a>, address: u64) -> impl Iterator<Item = Candidate<'a>> {
    (1..=REACH)
        .filter_map(move |distance| Some(Candidate { distance, bytes: starting_string(image, address + distance)? }))
}

fn starting_string<'a>(image: &Image<'a>, address: u64) -> Option<&'a [u8]> {
    if image.bytes_from(address.wrapping_sub(1)).first().is_some_and(|&before| is_text(before)) {
        return None;
    }
    string_at(image, address).filter(|bytes| bytes.len() > 2 && !is_named(image, address))
}

fn string_at<'a>(image: &Image<'a>, address: u64) -> Option<&'a [u8]> {
    let rest = image.section_at(address).filter(|section| holds_strings(section))?.bytes_from(address);
    let length = rest.iter().position(|&byte| !is_text(byte))?;
    (rest[length] == 0).then(|| &rest[..=length])
}
