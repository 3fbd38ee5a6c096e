//! Which changed methods keep their diff text when there are too many to keep all.

use std::hash::Hash;

use foldhash::HashSet;

use super::{Direction, Measurement, Method};

/// Per collection.
pub const DEFAULT_KEPT_DIFFS: u32 = 2000;

/// Marks at most `limit` of `methods`: the smallest, the smallest of each direction and of each signature, and the
/// largest changes.
///
/// Each group is "the best few, one per key". So what is chosen from a whole is also chosen from any part that holds
/// it, and shards or batches can choose early without altering the outcome.
pub fn worth_a_diff(methods: &[&Method], limit: u32) -> Vec<bool> {
    let limit = limit as usize;
    let mut keep = vec![false; methods.len()];
    let mut order: Vec<usize> = (0..methods.len()).collect();
    order.sort_by(|&a, &b| methods[a].by_size(methods[b]));
    let name = |at: usize| methods[at].label();
    mark(&mut keep, order.iter().copied(), limit.div_ceil(2), name);
    mark(&mut keep, order.iter().copied(), limit * 2 / 5, |at| &methods[at].signature);
    for direction in Direction::ALL {
        mark(&mut keep, order.iter().copied().filter(|&at| methods[at].direction() == direction), limit / 60, name);
    }
    order.sort_by(|&a, &b| methods[a].by_change(methods[b]));
    mark(&mut keep, order.into_iter(), limit / 20, name);
    keep
}

impl Measurement {
    /// The methods that may keep their diff text, as indices.
    pub fn diffs_to_keep(&self) -> Vec<usize> {
        let listed: Vec<usize> = (0..self.methods.len()).filter(|&at| self.methods[at].has_listings()).collect();
        let Some(limit) = self.diff_limit.filter(|&limit| listed.len() > limit as usize) else { return listed };
        let keep = worth_a_diff(&listed.iter().map(|&at| &self.methods[at]).collect::<Vec<_>>(), limit);
        listed.into_iter().zip(keep).filter_map(|(at, keep)| keep.then_some(at)).collect()
    }

    pub(super) fn trim_diffs(&mut self) {
        let keep = self.diffs_to_keep();
        for (_, method) in self.methods.iter_mut().enumerate().filter(|(at, _)| keep.binary_search(at).is_err()) {
            method.diff = None;
        }
    }
}

fn mark<K: Eq + Hash>(keep: &mut [bool], ranked: impl Iterator<Item = usize>, count: usize, key: impl Fn(usize) -> K) {
    let mut seen = HashSet::default();
    for at in ranked.filter(|&at| seen.insert(key(at))).take(count) {
        keep[at] = true;
    }
}
