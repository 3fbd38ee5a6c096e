//! Chooses among the several compilations that tiering gives one method.

use std::str::FromStr;

use foldhash::HashMap;

use super::fault::Fault;
use super::listing::{ADDRESS_DIGITS, Listing};
use super::names;
use crate::model::{Pair, Tier};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum TierChoice {
    #[default]
    All,
    /// The code that each method ends up with.
    Final,
    /// A label such as `Tier1`, or `MinOpts` or `FullOpts`, each of which stands for all labels of its kind.
    Named(&'static str),
}

impl TierChoice {
    /// Its name, unless it leaves nothing out.
    pub fn only(self) -> Option<&'static str> {
        match self {
            TierChoice::All => None,
            TierChoice::Final => Some("final"),
            TierChoice::Named(name) => Some(name),
        }
    }
}

impl FromStr for TierChoice {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let letters = |name: &str| name.to_ascii_lowercase().replace([' ', '-', '_'], "");
        match letters(text).as_str() {
            "all" => Ok(TierChoice::All),
            "final" => Ok(TierChoice::Final),
            wanted => {
                names::tier_names().find(|name| letters(name) == wanted).map(TierChoice::Named).ok_or_else(|| {
                    format!("expected all, final or one of {}", names::tier_names().collect::<Vec<_>>().join(", "))
                })
            }
        }
    }
}

/// How late in a method's life a tier comes. OSR code serves one running loop, so any optimized whole outranks it.
fn rank(name: &[u8], tier: Tier) -> u8 {
    let suffix = names::split_tier(name).1.map_or("", |(suffix, _)| suffix);
    let level = if tier == Tier::MinOpts {
        0
    } else if suffix.ends_with("OSR") {
        2
    } else {
        4
    };
    // Instrumented Tier0 follows plain Tier0, while instrumented optimized code is replaced in its turn.
    level + u8::from(names::is_instrumented(name) == (tier == Tier::MinOpts))
}

/// Whether a method's last compilation came at another stage of its life on each side.
pub fn ends_in_other_tier(listings: Pair<&Listing<'_>>, choice: TierChoice) -> bool {
    choice == TierChoice::Final && listings.map(|listing| rank(listing.header_name(), listing.tier())).differs()
}

/// Whether two listings of one name and tier are one method. The runtime instruments a method again when it gets hot,
/// which changes nothing but addresses, while two overloads that print alike differ in more.
fn is_compiled_again(listings: Pair<&Listing<'_>>) -> bool {
    let is_alike = |(one, other): (&[u8], &[u8])| {
        one == other
            || [one, other].iter().all(|word| word.starts_with(b"0x") && word.len() == "0x".len() + ADDRESS_DIGITS)
    };
    let are_of_one_word = |one: &u8, next: &u8| one.is_ascii_alphanumeric() && next.is_ascii_alphanumeric();
    let words = listings.map(|listing| listing.raw.trim_ascii().chunk_by(are_of_one_word));
    names::is_instrumented(listings.diff.header_name())
        && !listings.map(|listing| listing.raw.trim_ascii().len()).differs()
        && words.base.zip(words.diff).all(is_alike)
}

/// One side's choice, as its listings stream past.
pub(super) struct Chooser {
    choice: TierChoice,
    /// For each method, its highest rank so far and the listings that have it.
    latest: HashMap<Box<[u8]>, (u8, Vec<Listing<'static>>)>,
}

impl Chooser {
    pub fn new(choice: TierChoice) -> Self {
        Chooser { choice, latest: HashMap::default() }
    }

    /// The listings that are known by now to be wanted.
    pub fn choose<'a>(&mut self, mut listings: Vec<Listing<'a>>) -> Vec<Listing<'a>> {
        match self.choice {
            TierChoice::All => {}
            TierChoice::Named(wanted) => listings.retain(|listing| {
                listing.tier().name() == wanted
                    || names::split_tier(listing.header_name()).1.is_some_and(|(label, _)| label == wanted)
            }),
            TierChoice::Final => {
                for mut listing in listings.drain(..) {
                    // The two sides may end in different tiers, and are the same method all the same.
                    listing.key.end = listing.key.start + names::split_tier(listing.header_name()).0.len();
                    if let Some(latest) = self.rise(listing.header_name(), listing.tier()) {
                        latest.pop_if(|earlier| is_compiled_again(Pair::new(earlier, &listing)));
                        latest.push(listing.into_owned());
                    }
                }
            }
        }
        listings
    }

    /// The list of a method's latest listings, unless it has a later one than this.
    fn rise(&mut self, name: &[u8], tier: Tier) -> Option<&mut Vec<Listing<'static>>> {
        let rank = rank(name, tier);
        let (highest, listings) = self.latest.entry(names::split_tier(name).0.into()).or_default();
        if rank > *highest {
            (*highest, *listings) = (rank, Vec::new());
        }
        (rank == *highest).then_some(listings)
    }

    /// Whether a damaged listing would have been wanted. If it was a method's last, no earlier one stands in for it.
    pub fn wants(&mut self, fault: &Fault) -> bool {
        let Some((name, (suffix, tier))) =
            fault.name.as_deref().and_then(|name| Some((name, names::split_tier(name).1?)))
        else {
            return true;
        };
        match self.choice {
            TierChoice::All => true,
            TierChoice::Named(wanted) => suffix == wanted || tier.name() == wanted,
            TierChoice::Final => self.rise(name, tier).is_some(),
        }
    }

    /// The listings that had to wait for the end of the file, in its order.
    pub fn finish(self) -> Vec<Listing<'static>> {
        let mut listings: Vec<_> = self.latest.into_values().flat_map(|(_, listings)| listings).collect();
        listings.sort_by_key(|listing| listing.position);
        listings
    }
}
