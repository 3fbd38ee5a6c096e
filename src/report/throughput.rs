//! Throughput as a range over collections. An average would hide the collection that got slower.

use super::movement::Movement;
use super::profiles::Breakdown;
use crate::merge::Merged;
use crate::model::{Cost, Measurement, Mover, PercentRange, Profile, Scope, Unit};

/// Some collections have only a handful of MinOpts contexts, and one odd method moves their total.
const FEW_CONTEXTS: u64 = 50;
/// How many contexts are listed for each direction.
const MOVERS: usize = 5;

/// One collection's cost in one scope.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Point<'a> {
    pub collection: &'a str,
    pub cost: Cost,
    pub percent: f64,
    pub movement: Movement,
    pub contexts: u64,
    pub profile: Option<&'a Profile>,
}

impl<'a> Point<'a> {
    /// `None` unless both sides have a cost in `scope`. A profile has no tiers.
    pub(super) fn of(measurement: &'a Measurement, scope: Scope) -> Option<Point<'a>> {
        let totals = measurement.totals.sum(scope);
        let profile = measurement.profile.as_ref();
        let cost = match profile {
            Some(profile) => (scope == Scope::Overall).then(|| profile.total())?,
            None => Cost { value: totals.instructions, ..Cost::default() },
        };
        Some(Point {
            collection: &measurement.collection,
            cost,
            percent: cost.value.percent().filter(|_| cost.value.diff > 0)?,
            movement: Movement::of_total(cost, measurement.unit(), profile.is_none_or(Profile::can_be_judged)),
            contexts: totals.compared,
            profile,
        })
    }

    pub fn moved(&self) -> bool {
        self.movement.is_real()
    }

    pub fn rests_on_few(&self) -> bool {
        self.profile.is_none() && self.contexts < FEW_CONTEXTS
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

    pub fn over(points: impl Iterator<Item = Point<'a>>) -> Option<Range<'a>> {
        Range::spanning(points.map(|point| Range { min: point, max: point }))
    }

    /// The end that a reviewer should look at first: the slowest, unless none got slower.
    pub fn telling_end(&self) -> Point<'a> {
        if self.max.movement == Movement::Slower || self.min.percent >= 0.0 { self.max } else { self.min }
    }

    pub fn moved(&self) -> bool {
        self.min.moved() || self.max.moved()
    }

    pub fn percents(&self) -> PercentRange {
        PercentRange { min_percent: self.min.percent, max_percent: self.max.percent }
    }
}

/// A context whose work moved.
pub struct MovedContext<'a> {
    pub collection: &'a str,
    pub mover: &'a Mover,
    /// Its change, in percent of its collection's total.
    pub effect: f64,
}

/// What one host measured for one platform, in one unit.
pub struct Throughput<'a> {
    pub host: Option<&'a str>,
    pub unit: Unit,
    measurements: Vec<&'a Merged>,
    /// The strongest regressions and then the strongest improvements.
    pub movers: Vec<MovedContext<'a>>,
    /// Over all the collections that have a profile.
    pub breakdown: Option<Breakdown<'a>>,
}

impl<'a> Throughput<'a> {
    /// One for each host that measured in `unit`. `measurements` are in the order of their hosts.
    pub(super) fn by_host(measurements: &[&'a Merged], unit: Unit) -> Vec<Self> {
        let in_unit: Vec<_> = measurements.iter().copied().filter(|merged| merged.measurement.unit() == unit).collect();
        in_unit.chunk_by(|a, b| a.host == b.host).map(|measurements| Self::new(measurements, unit)).collect()
    }

    fn new(measurements: &[&'a Merged], unit: Unit) -> Self {
        let points = measurements.iter().filter_map(|merged| Point::of(&merged.measurement, Scope::Overall));
        let profiles: Vec<_> = points.filter_map(|point| point.profile).collect();
        Self {
            host: measurements[0].host.as_deref(),
            unit,
            measurements: measurements.to_vec(),
            movers: movers(measurements),
            breakdown: (!profiles.is_empty()).then(|| Breakdown::of(&profiles)),
        }
    }

    /// The collections that have a cost in `scope` on both sides.
    pub fn points(&self, scope: Scope) -> impl Iterator<Item = Point<'a>> {
        self.measurements.iter().filter_map(move |merged| Point::of(&merged.measurement, scope))
    }

    /// The collections that have a profile.
    pub fn workloads(&self) -> impl Iterator<Item = (Point<'a>, &'a Profile)> {
        self.points(Scope::Overall).filter_map(|point| Some((point, point.profile?)))
    }

    pub fn range(&self, scope: Scope) -> Option<Range<'a>> {
        Range::over(self.points(scope))
    }

    /// For a gate, each collection's change in percent, with a timing as 0 unless it is beyond noise.
    pub(super) fn gated_changes(&self) -> impl Iterator<Item = f64> {
        self.points(Scope::Overall).map(|point| match point.movement {
            Movement::WithinNoise | Movement::Unknown => 0.0,
            Movement::Slower | Movement::Faster | Movement::Unchanged => point.percent,
        })
    }

    /// Whether some timing has too few runs to be judged.
    pub(super) fn has_unknown(&self) -> bool {
        self.points(Scope::Overall).any(|point| point.movement == Movement::Unknown)
    }

    /// Whether it has more to say than "no change". Functions can move while their total does not.
    pub fn has_findings(&self) -> bool {
        Scope::ALL.into_iter().any(|scope| self.range(scope).is_some_and(|range| range.moved()))
            || self.breakdown.as_ref().is_some_and(|all| self.unit == Unit::Cycles || all.has_findings())
    }
}

fn movers<'a>(measurements: &[&'a Merged]) -> Vec<MovedContext<'a>> {
    let mut all = Vec::new();
    for Merged { measurement, .. } in measurements {
        let total = measurement.totals.overall().instructions.base.max(1) as f64;
        all.extend(measurement.movers.iter().map(|mover| MovedContext {
            collection: &measurement.collection,
            mover,
            effect: mover.instructions.delta() as f64 * 100.0 / total,
        }));
    }
    all.sort_by(|a, b| b.effect.abs().total_cmp(&a.effect.abs()).then_with(|| a.mover.cmp(b.mover)));
    let (slower, faster): (Vec<_>, Vec<_>) = all.into_iter().partition(|context| context.effect > 0.0);
    slower.into_iter().take(MOVERS).chain(faster.into_iter().take(MOVERS)).collect()
}
