//! Throughput as a range over collections. An average would hide the collection that got slower.

use crate::merge::Merged;
use crate::model::{Mover, Pair, PercentRange, Scope};

/// A change that rounds to 0.00%.
const LEAST_PERCENT: f64 = 0.005;
/// Some collections have only a handful of MinOpts contexts, and one odd method moves their total.
const FEW_CONTEXTS: u64 = 50;
/// For each direction.
const MOVERS: usize = 5;

/// One collection's instructions in one scope.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Point<'a> {
    pub collection: &'a str,
    pub instructions: Pair<u64>,
    pub percent: f64,
    pub contexts: u64,
}

impl Point<'_> {
    pub fn moved(&self) -> bool {
        self.percent.abs() >= LEAST_PERCENT
    }

    pub fn rests_on_few(&self) -> bool {
        self.contexts < FEW_CONTEXTS
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Range<'a> {
    pub min: Point<'a>,
    pub max: Point<'a>,
}

impl<'a> Range<'a> {
    pub(super) fn spanning(ranges: impl Iterator<Item = Range<'a>>) -> Option<Range<'a>> {
        ranges.reduce(|all, next| Range {
            min: if next.min.percent < all.min.percent { next.min } else { all.min },
            max: if next.max.percent > all.max.percent { next.max } else { all.max },
        })
    }

    pub fn moved(&self) -> bool {
        self.min.moved() || self.max.moved()
    }

    pub fn percents(&self) -> PercentRange {
        PercentRange { min_percent: self.min.percent, max_percent: self.max.percent }
    }
}

/// What one host measured for one platform.
pub struct Throughput<'a> {
    pub host: Option<&'a str>,
    measurements: Vec<&'a Merged>,
    /// The strongest regressions and then the strongest improvements, with their collections.
    pub movers: Vec<(&'a str, &'a Mover)>,
}

impl<'a> Throughput<'a> {
    /// `results` share a host, and there is at least one.
    pub(super) fn new(measurements: &[&'a Merged]) -> Self {
        let mut all: Vec<_> = measurements
            .iter()
            .flat_map(|merged| {
                merged.measurement.movers.iter().map(|mover| (merged.measurement.collection.as_str(), mover))
            })
            .collect();
        all.sort_by(|a, b| a.1.by_strength(b.1));
        let strongest = |slower: bool| {
            all.iter().copied().filter(move |(_, mover)| (mover.instructions.delta() > 0) == slower).take(MOVERS)
        };
        Self {
            host: measurements[0].host.as_deref(),
            measurements: measurements.to_vec(),
            movers: strongest(true).chain(strongest(false)).collect(),
        }
    }

    /// The collections that have instructions in `scope` on both sides.
    pub fn points(&self, scope: Scope) -> impl Iterator<Item = Point<'a>> {
        self.measurements.iter().filter_map(move |Merged { measurement, .. }| {
            let totals = measurement.totals.sum(scope);
            let percent = totals.instructions.percent().filter(|_| totals.instructions.diff > 0)?;
            Some(Point {
                collection: &measurement.collection,
                instructions: totals.instructions,
                percent,
                contexts: totals.compared,
            })
        })
    }

    pub fn range(&self, scope: Scope) -> Option<Range<'a>> {
        Range::spanning(self.points(scope).map(|point| Range { min: point, max: point }))
    }

    pub fn moved(&self) -> bool {
        Scope::ALL.into_iter().any(|scope| self.range(scope).is_some_and(|range| range.moved()))
    }
}
