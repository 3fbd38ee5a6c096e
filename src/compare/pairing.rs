//! Pairs the listings of two files by name and occurrence, as they stream past.

use std::collections::VecDeque;

use foldhash::HashMap;

use crate::model::{Pair, Side};
use crate::source::dotnet::listing::Listing;
use crate::source::dotnet::names;

/// Holds only the listings whose partners have not come yet, so files in the same order need almost no memory.
#[derive(Default)]
pub struct Pairing {
    waiting: Pair<HashMap<Box<[u8]>, VecDeque<Listing<'static>>>>,
    /// The furthest position on each side that has found its partner.
    reached: Pair<u32>,
}

impl Pairing {
    pub fn pair<'a>(&mut self, blocks: Pair<Vec<Listing<'a>>>) -> Vec<Pair<Listing<'a>>> {
        let mut pairs = Vec::with_capacity(blocks.base.len());
        let mut blocks = blocks.map(VecDeque::from);
        while !(blocks.base.is_empty() && blocks.diff.is_empty()) {
            let late = Side::BOTH.into_iter().find_map(|side| {
                let partner = self.claim(side.other(), blocks[side].front()?.header_name())?;
                let listing = blocks[side].pop_front()?;
                Some(if side == Side::Base { Pair::new(listing, partner) } else { Pair::new(partner, listing) })
            });
            if let Some(pair) = late {
                pairs.push(pair);
                continue;
            }
            match (blocks.base.pop_front(), blocks.diff.pop_front()) {
                (Some(base), Some(diff)) if base.header_name() == diff.header_name() => {
                    pairs.push(Pair::new(base, diff))
                }
                (base, diff) => {
                    for (side, listing) in Side::BOTH.into_iter().zip([base, diff]) {
                        let Some(listing) = listing else { continue };
                        self.waiting[side]
                            .entry(listing.header_name().into())
                            .or_default()
                            .push_back(listing.into_owned());
                    }
                }
            }
        }
        for pair in &pairs {
            self.reached = Pair::of(|side| self.reached[side].max(pair[side].position));
        }
        pairs
    }

    fn claim(&mut self, side: Side, name: &[u8]) -> Option<Listing<'static>> {
        let queue = self.waiting[side].get_mut(name)?;
        let first = queue.pop_front();
        if queue.is_empty() {
            self.waiting[side].remove(name);
        }
        first
    }

    /// The side that has read so far past its last pair that it should wait for the other.
    pub fn side_ahead(&self, read: Pair<u32>) -> Option<Side> {
        const SLACK: u32 = 200;
        let lead = Pair::of(|side| read[side] - self.reached[side]);
        Side::BOTH.into_iter().find(|&side| lead[side] > lead[side.other()].saturating_add(SLACK))
    }

    /// Pairs what is left where exactly one name on each side has the same folded spelling.
    pub fn pair_respelled(&mut self) -> Vec<Pair<Listing<'static>>> {
        // Types come first, so that two lambdas of one method are not made ambiguous by dropping their numbers.
        let folds: [fn(&str) -> String; 2] = [names::fold_types, names::fold];
        let mut pairs = Vec::new();
        for fold in folds {
            let mut spellings = HashMap::<String, Pair<Vec<Box<[u8]>>>>::default();
            for side in Side::BOTH {
                for name in self.waiting[side].keys() {
                    spellings.entry(fold(&String::from_utf8_lossy(name))).or_default()[side].push(name.clone());
                }
            }
            for names in spellings.values().filter(|names| names.base.len() == 1 && names.diff.len() == 1) {
                let count = self.waiting.base[&names.base[0]].len().min(self.waiting.diff[&names.diff[0]].len());
                pairs.extend((0..count).filter_map(|_| Pair::of(|side| self.claim(side, &names[side][0])).both()));
            }
        }
        pairs.sort_by_key(|pair| pair.base.position);
        pairs
    }

    /// The listings that found no partner, each side in its file's order.
    pub fn into_one_sided(self) -> Pair<Vec<Listing<'static>>> {
        self.waiting.map(|waiting| {
            let mut listings: Vec<_> = waiting.into_values().flatten().collect();
            listings.sort_by_key(|listing| listing.position);
            listings
        })
    }
}
