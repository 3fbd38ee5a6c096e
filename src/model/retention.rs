//! Which changed methods keep their diff text, and how much of it. All such rules are here.
//!
//! Each choice is "the best few, one per key". So what is chosen from a whole is also chosen from any part that holds
//! it, and shards or batches can choose early without altering the outcome.

use std::cmp::Reverse;
use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::HashSet;
use foldhash::quality::FixedState;
use rayon::prelude::*;

use super::{Diff, Direction, Extent, Measurement, Method, OneSided, Rewrite};

/// How many methods of each collection keep their diff.
pub const DEFAULT_KEPT_DIFFS: u32 = 2000;

/// For a method that no report features: enough for the page to unfold.
const NEAR_CHANGES: Extent = Extent { context: 12, max_lines: 600 };
/// How many are stored whole: of the smallest methods, of the smallest with each leading edit, and of each extreme.
const WHOLE_SMALLEST: usize = 250;
const WHOLE_EXAMPLES: usize = 200;
const WHOLE_EXTREMES: usize = 20;

/// What methods are ranked by. The extremes of each keep their diffs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Measure {
    Bytes,
    Percent,
    PerfScore,
}

impl Measure {
    pub const ALL: [Measure; 3] = [Measure::Bytes, Measure::Percent, Measure::PerfScore];

    pub fn of(self, method: &Method) -> f64 {
        match self {
            Measure::Bytes => method.delta() as f64,
            Measure::Percent => method.growth(),
            Measure::PerfScore => method.perfscore_change(),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Keep {
    Nothing,
    NearChanges,
    /// A report may show it as a sample, an extreme or a pattern's example.
    Whole,
}

/// Whether more methods may yet join those that a choice is made from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Among {
    All,
    /// More may join. Up to two thirds more are kept, so as to hold whatever the final choice will want.
    Part,
}

impl Keep {
    pub fn apply(self, diff: Diff) -> Option<Box<Diff>> {
        match self {
            Keep::Nothing => None,
            Keep::NearChanges if !diff.is_within(NEAR_CHANGES) => Some(Box::new(diff.narrowed(NEAR_CHANGES))),
            Keep::NearChanges | Keep::Whole => Some(Box::new(diff)),
        }
    }
}

/// Keeps `limit` of `methods`: those that a report may feature, and then the smallest. `leads` are their
/// [`leading_edits`], which are slow to find again each time that a method is judged.
pub fn diffs_to_keep(methods: &[&Method], leads: &[u64], limit: u32, among: Among) -> Vec<Keep> {
    let mut choice =
        Choice { methods, keep: vec![Keep::Nothing; methods.len()], is_featured: vec![false; methods.len()] };
    let limit = limit as usize;
    let mut by_size = methods.iter().map(|method| method.size()).zip(0..).collect::<Vec<_>>();
    by_size.par_sort_unstable_by(|a: &(u32, usize), b| a.0.cmp(&b.0).then_with(|| methods[a.1].by_size(methods[b.1])));
    let smallest = || by_size.iter().map(|&(_, at)| at);
    let name = |at: usize| methods[at].label();
    choice.take(smallest(), name, limit.div_ceil(8), WHOLE_SMALLEST);
    choice.take(smallest(), |at| leads[at], limit * 2 / 5, WHOLE_EXAMPLES);
    choice.take(smallest().filter(|&at| methods[at].is_optimized()), name, limit / 100, WHOLE_EXTREMES);
    for direction in Direction::ALL {
        choice.take(smallest().filter(|&at| methods[at].direction() == direction), name, limit / 100, WHOLE_EXTREMES);
    }
    for (measure, sign) in Measure::ALL.into_iter().flat_map(|measure| [(measure, 1.0), (measure, -1.0)]) {
        let ranked = choice.extremes(|method| measure.of(method) * sign);
        choice.take(ranked.into_iter(), name, limit / 100 + usize::from(limit >= 20), WHOLE_EXTREMES);
    }
    let Choice { mut keep, is_featured, .. } = choice;
    let taken = keep.iter().filter(|keep| **keep != Keep::Nothing).count();
    let rest: Vec<usize> = match among {
        Among::All => smallest().filter(|&at| keep[at] == Keep::Nothing).take(limit.saturating_sub(taken)).collect(),
        Among::Part => smallest().take(limit).collect(),
    };
    rest.into_iter().for_each(|at| keep[at] = Keep::NearChanges);
    let whole_if_featured = |(keep, is_featured)| if is_featured && keep != Keep::Nothing { Keep::Whole } else { keep };
    keep.into_iter().zip(is_featured).map(whole_if_featured).collect()
}

/// Which one-sided methods keep their code: a quarter of `limit`, the largest few and then the smallest.
pub fn code_to_keep(methods: &[&OneSided], limit: u32) -> Vec<bool> {
    let count = limit.div_ceil(4) as usize;
    let mut order = (0..methods.len()).collect::<Vec<_>>();
    let largest = WHOLE_EXTREMES.min(count / 2);
    let mut keep = vec![false; methods.len()];
    let rank = |&at: &usize| {
        let OneSided { bytes, name, file, side, tier_name, hash, .. } = methods[at];
        (Reverse(bytes), name, file, side, tier_name, hash, at)
    };
    if methods.len() > count {
        order.select_nth_unstable_by_key(largest, rank);
        let left_out = methods.len() - count;
        order[largest..].select_nth_unstable_by_key(left_out - 1, rank);
        order.drain(largest..largest + left_out);
    }
    order.into_iter().for_each(|at| keep[at] = true);
    keep
}

/// A hash of a method's main rewrite, for which it may be a pattern's example. It is 0 without a signature.
pub fn leading_edits(method: &Method) -> u64 {
    let Some(signature) = &method.signature else { return 0 };
    let mut hasher = FixedState::default().build_hasher();
    signature.other_change.hash(&mut hasher);
    let places = signature.rewrites.first().into_iter().flat_map(Rewrite::edits);
    for edit in places.filter_map(|&at| signature.edits.get(at as usize)) {
        (edit.shape(), edit.count() > 0).hash(&mut hasher);
    }
    hasher.finish()
}

struct Choice<'a> {
    methods: &'a [&'a Method],
    keep: Vec<Keep>,
    is_featured: Vec<bool>,
}

impl Choice<'_> {
    /// Takes the first method with each key, then keeps the first `kept` of those and features the first `featured`.
    fn take<K: Eq + Hash>(
        &mut self,
        ranked: impl Iterator<Item = usize>,
        key: impl Fn(usize) -> K,
        kept: usize,
        featured: usize,
    ) {
        let mut seen = HashSet::default();
        for (nth, at) in ranked.filter(|&at| seen.insert(key(at))).take(kept.max(featured)).enumerate() {
            self.keep[at] = if nth < kept { Keep::NearChanges } else { self.keep[at] };
            self.is_featured[at] |= nth < featured;
        }
    }

    /// The largest of a measure first, and far more than are kept, so that repeats of a name can be passed over.
    fn extremes(&self, measure: impl Fn(&Method) -> f64) -> Vec<usize> {
        const CANDIDATES: usize = WHOLE_EXTREMES * 20;
        let mut ranked: Vec<(f64, usize)> =
            self.methods.iter().map(|method| measure(method)).zip(0..).filter(|(value, _)| *value > 0.0).collect();
        let order = |&(value, at): &(f64, usize), &(others_value, other): &(f64, usize)| {
            self.methods[at].by_measure(value, self.methods[other], others_value)
        };
        if ranked.len() > CANDIDATES {
            ranked.select_nth_unstable_by(CANDIDATES, order);
            ranked.truncate(CANDIDATES);
        }
        ranked.sort_unstable_by(order);
        ranked.into_iter().map(|(_, at)| at).collect()
    }
}

impl Measurement {
    /// For each of its methods, how much of its diff it may keep.
    pub fn diffs_to_keep(&self, among: Among) -> Vec<Keep> {
        let listed: Vec<&Method> = self.methods.iter().filter(|method| method.has_listings()).collect();
        let leads: Vec<u64> = listed.par_iter().map(|method| leading_edits(method)).collect();
        let mut keep = self.diff_limit.map(|limit| diffs_to_keep(&listed, &leads, limit, among).into_iter());
        let next = |method: &Method| match &mut keep {
            _ if !method.has_listings() => Keep::Nothing,
            Some(keep) => keep.next().filter(|_| !is_hot(method.diff.as_deref())).unwrap_or(Keep::Whole),
            None => Keep::Whole,
        };
        self.methods.iter().map(next).collect()
    }

    /// Leaves joined shards with the diffs that the unsplit run would have.
    pub fn trim_diffs(&mut self) {
        let Some(limit) = self.diff_limit else { return };
        let is_over = self.methods.iter().filter(|method| method.diff.is_some()).count() > limit as usize;
        for (keep, method) in self.diffs_to_keep(Among::All).into_iter().zip(&mut self.methods) {
            // An earlier release chose by other rules, and what it stored within the limit stays.
            let keep = if is_over { keep } else { keep.max(Keep::NearChanges) };
            method.diff = method.diff.take().and_then(|diff| keep.apply(*diff));
        }
        let keep = code_to_keep(&self.one_sided.iter().collect::<Vec<_>>(), limit);
        for (method, keep) in self.one_sided.iter_mut().zip(keep) {
            method.diff.take_if(|diff| !keep && !is_hot(Some(diff)));
        }
        let data = self.image.iter_mut().flat_map(|image| &mut image.data);
        data.skip(limit as usize).for_each(|datum| datum.diff = None);
    }
}

/// Code in which a profiled run spent its time keeps its diff, whatever the limit.
fn is_hot(diff: Option<&Diff>) -> bool {
    diff.is_some_and(|diff| diff.heat > 0)
}
