//! Pairs the functions of two files by key and occurrence, as they stream past.

use std::cell::OnceCell;
use std::collections::VecDeque;
use std::hash::BuildHasher;

use foldhash::quality::FixedState;

use super::Entry;
use crate::asm::ByKey;
use crate::model::{Pair, Side};

/// Gives functions that found no partner another key to pair by, or `None` to leave one as it is.
pub type Fold<'f, S> = &'f dyn Fn(Side, &Entry<'_, S>) -> Option<String>;

/// By the hash of their keys, which saves a copy of each.
type Waiting<S> = ByKey<VecDeque<Entry<'static, S>>>;

/// Holds only the functions whose partners have not come yet, so files in the same order need almost no memory.
pub struct Pairing<S> {
    waiting: Pair<Waiting<S>>,
    /// The furthest position on each side that has found its partner.
    reached: Pair<u32>,
}

impl<S> Default for Pairing<S> {
    fn default() -> Self {
        Pairing { waiting: Pair::default(), reached: Pair::default() }
    }
}

impl<S> Pairing<S> {
    pub fn pair<'a>(&mut self, blocks: Pair<Vec<Entry<'a, S>>>) -> Vec<Pair<Entry<'a, S>>> {
        let mut pairs = Vec::with_capacity(blocks.base.len());
        let mut blocks = blocks.map(VecDeque::from);
        while !(blocks.base.is_empty() && blocks.diff.is_empty()) {
            let hashes = Pair::<OnceCell<u64>>::default();
            let hash = |side: Side, entry: &Entry<'_, S>| *hashes[side].get_or_init(|| hash_of(entry.key()));
            let late = Side::BOTH.into_iter().find_map(|side| {
                let first = blocks[side].front().filter(|_| !self.waiting[side.other()].is_empty())?;
                let partner = self.claim(side.other(), hash(side, first), first.key())?;
                let entry = blocks[side].pop_front()?;
                Some(if side == Side::Base { Pair::new(entry, partner) } else { Pair::new(partner, entry) })
            });
            if let Some(pair) = late {
                pairs.push(pair);
                continue;
            }
            match (blocks.base.pop_front(), blocks.diff.pop_front()) {
                (Some(base), Some(diff)) if base.key() == diff.key() => pairs.push(Pair::new(base, diff)),
                (base, diff) => {
                    for (side, entry) in Side::BOTH.into_iter().zip([base, diff]) {
                        let Some(entry) = entry else { continue };
                        let queue = self.waiting[side].entry(hash(side, &entry));
                        queue.or_insert_with(|| VecDeque::with_capacity(1)).push_back(entry.into_owned());
                    }
                }
            }
        }
        for pair in &pairs {
            self.reached = Pair::of(|side| self.reached[side].max(pair[side].position));
        }
        pairs
    }

    fn claim(&mut self, side: Side, hash: u64, key: &[u8]) -> Option<Entry<'static, S>> {
        let queue = self.waiting[side].get_mut(&hash)?;
        let first = queue.remove(queue.iter().position(|entry| entry.key() == key)?);
        if queue.is_empty() {
            self.waiting[side].remove(&hash);
        }
        first
    }

    /// The side that has read so far past its last pair that it should wait for the other.
    pub fn side_ahead(&self, read: Pair<u32>) -> Option<Side> {
        const SLACK: u32 = 200;
        let lead = Pair::of(|side| read[side].saturating_sub(self.reached[side]));
        Side::BOTH.into_iter().find(|&side| lead[side] > lead[side.other()].saturating_add(SLACK))
    }

    /// Takes out the functions that wait under a key with this hash.
    pub fn take_waiting(&mut self, side: Side, hash: u64) -> VecDeque<Entry<'static, S>> {
        self.waiting[side].remove(&hash).unwrap_or_default()
    }

    /// Adds the functions that found no partner to `unpaired`, and puts each side in its file's order.
    pub fn take_unpaired(&mut self, unpaired: &mut Pair<Vec<Entry<'static, S>>>) {
        for side in Side::BOTH {
            unpaired[side].extend(std::mem::take(&mut self.waiting[side]).into_values().flatten());
            unpaired[side].sort_by_cached_key(|entry| entry.position);
        }
    }
}

pub(super) fn hash_of(key: &[u8]) -> u64 {
    FixedState::default().hash_one(key)
}

/// Takes out of `unpaired` the functions that have the same new key, and pairs them in order, if `allows` their group.
pub fn pair_by<'a, S, K: Ord>(
    unpaired: &mut Pair<Vec<Entry<'a, S>>>,
    key: impl Fn(Side, &Entry<'a, S>) -> Option<K>,
    allows: impl Fn(&[&Entry<'a, S>]) -> bool,
) -> Vec<Pair<Entry<'a, S>>> {
    if unpaired.base.is_empty() || unpaired.diff.is_empty() {
        return Vec::new();
    }
    let places = unpaired.as_ref().map(|entries| 0..entries.len());
    let mut groups = places.grouped(|side, &at| key(side, &unpaired[side][at]));
    groups.remove(&None);
    let is_allowed = |group: &&Pair<Vec<usize>>| {
        Side::BOTH
            .into_iter()
            .all(|side| allows(&group[side].iter().map(|&at| &unpaired[side][at]).collect::<Vec<_>>()))
    };
    let allowed = groups.values().filter(is_allowed);
    let mut chosen: Vec<Pair<usize>> = allowed
        .flat_map(|group| group.base.iter().zip(&group.diff).map(|(&base, &diff)| Pair::new(base, diff)))
        .collect();
    chosen.sort_unstable();
    let mut slots = std::mem::take(unpaired).map(|entries| entries.into_iter().map(Some).collect::<Vec<_>>());
    let pairs = chosen.into_iter().filter_map(|at| Pair::of(|side| slots[side][at[side]].take()).both()).collect();
    *unpaired = slots.map(|slots| slots.into_iter().flatten().collect());
    pairs
}
