//! Ever looser keys by which to pair the methods that found no partner under their own names.

use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::quality::FixedState;

use super::listing::Listing;
use super::names;
use crate::model::{Pair, Side, Tier};

/// Which `Type:Name`s each side has under more than one signature.
#[derive(Default)]
pub(super) struct Overloads(Pair<HashMap<u64, Option<u64>>>);

/// `Type:Name`, and the name without its tier.
fn stems<'a>(listing: &'a Listing<'_>) -> (&'a [u8], &'a [u8]) {
    let name = names::split_tier(listing.header_name()).0;
    (&name[..memchr::memchr(b'(', name).unwrap_or(name.len())], name)
}

/// The same code may be labelled `FullOpts` in one run and `Tier1` in another.
pub(super) fn tier_class(listing: &Listing<'_>) -> &'static str {
    match names::split_tier(listing.key()).1 {
        Some(("Tier1" | "Tier0-FullOpts", _)) => Tier::FullOpts.name(),
        Some((name, _)) => name,
        None if listing.key() == listing.header_name() => listing.tier().name(),
        // The tier was left out of the key on purpose.
        None => "",
    }
}

/// Types come first, so that two lambdas of one method are not made ambiguous by dropping their numbers.
pub(super) fn by_types(_: Side, listing: &Listing<'_>) -> Option<String> {
    Some(names::fold_types(&String::from_utf8_lossy(listing.key())))
}

pub(super) fn by_spelling(_: Side, listing: &Listing<'_>) -> Option<String> {
    Some(names::fold(&String::from_utf8_lossy(listing.key())))
}

pub(super) fn by_tier_class(_: Side, listing: &Listing<'_>) -> Option<String> {
    Some(names::fold(&String::from_utf8_lossy(stems(listing).1)) + tier_class(listing))
}

impl Overloads {
    pub fn see(&mut self, side: Side, listings: &[Listing<'_>]) {
        for (stem, name) in listings.iter().map(stems) {
            let [stem, name] = [stem, name].map(|text| FixedState::default().hash_one(text));
            self.0[side].entry(stem).or_insert(Some(name)).take_if(|known| *known != name);
        }
    }

    /// For a method whose signature changed. With overloads, nothing tells which became which.
    pub fn by_stem(&self, side: Side, listing: &Listing<'_>) -> Option<String> {
        let stem = stems(listing).0;
        self.0[side]
            .get(&FixedState::default().hash_one(stem))?
            .map(|_| String::from_utf8_lossy(stem).into_owned() + " " + tier_class(listing))
    }
}
