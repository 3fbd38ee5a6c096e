//! What a gate reads on one platform. It passes only on a figure that covers all it is about.

use std::collections::BTreeSet;
use std::fmt;

use super::changed::Changed;
use super::counts::Counts;
use super::platform::Platform;
use super::throughput::Throughput;
use super::warning::{Cause, Warning};
use crate::merge::Merged;
use crate::model::{Kind, PERFSCORE, Pair};

/// How far a figure may change.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Limit {
    Percent(f64),
    Bytes(i64),
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Limit::Percent(percent) => write!(f, "{percent}%"),
            Limit::Bytes(bytes) => write!(f, "{bytes}B"),
        }
    }
}

/// Why a gate tripped.
#[derive(Debug, Clone)]
pub enum Reading<'a> {
    /// How many diffs or warnings.
    Count(u64),
    /// Object code that has no diffs, and was not proved equal.
    Layout,
    Percent(f64),
    Bytes(i64),
    /// A change from 0, which is past any percentage.
    FromZero,
    /// How many methods grew past the limit, and the one that did most.
    Grew {
        methods: u64,
        worst: Changed<'a>,
    },
    /// The slowest method, and its change in percent of the run.
    Slower {
        method: &'a str,
        percent: f64,
    },
    Unmeasured,
    /// A side lacks a usable profile of the program.
    Unprofiled,
    /// The figure is within the limit, but leaves something out: these collections, where they are known.
    Partial(Vec<&'a str>),
    /// The figure is within the limit, but holds changes that were to be taken off as known.
    Stale,
    /// The metric moved, and its sum is too large to hold.
    Capped,
    /// A timing has too few runs to tell change from noise.
    NoiseUnknown,
}

/// One figure of a platform.
struct Figure<'a> {
    /// In the unit of the gate's limit. A percentage is infinite from a base of 0.
    change: f64,
    kind: Kind,
    /// The collections that have a result, but not this figure.
    lacking: Vec<&'a str>,
    is_capped: bool,
}

pub(super) fn of_diffs<'a>(platform: &Platform<'a>, warnings: &[&Warning<'a>]) -> Option<Reading<'a>> {
    let known = (platform.known > 0).then_some(Reading::Count(platform.known));
    of_new_diffs(platform, warnings)
        .or(known)
        .or(platform.overall().is_some_and(Counts::is_unproved).then_some(Reading::Layout))
}

pub(super) fn of_new_diffs<'a>(platform: &Platform<'a>, warnings: &[&Warning<'a>]) -> Option<Reading<'a>> {
    let unsized_diffs = warnings.iter().filter_map(|warning| match warning.cause {
        Cause::UnsizedDiffs(count) => Some(count),
        _ => None,
    });
    let diffs = platform.overall().filter(|counts| counts.has_diffs()).map(Counts::diffs);
    // A throughput replay sees whether code differs too. Profiles and counters do not.
    let sees_code = |merged: &&&Merged| match merged.measurement.kind {
        Kind::Asm => true,
        Kind::Throughput => merged.measurement.is_replay(),
        Kind::Metrics => false,
    };
    let Some(first) = platform.measurements.iter().find(sees_code) else { return Some(Reading::Unmeasured) };
    let diffs = diffs.into_iter().chain(unsized_diffs).reduce(u64::saturating_add);
    diffs.map(Reading::Count).or_else(|| partial(platform, first.measurement.kind, Vec::new(), warnings))
}

pub(super) fn of_growth<'a>(limit: Limit, platform: &Platform<'a>, warnings: &[&Warning<'a>]) -> Option<Reading<'a>> {
    if platform.counts.is_none() {
        return Some(Reading::Unmeasured);
    }
    let excess = |changed: &Changed<'_>| match limit {
        // In whole bytes times a hundred, so that a method exactly at the limit is not past it by rounding.
        Limit::Percent(percent) => (changed.method.delta() as f64 * 100.0
            > percent * f64::from(changed.method.bytes.base))
        .then(|| changed.method.growth()),
        Limit::Bytes(bytes) => (changed.method.delta() > bytes).then(|| changed.method.delta() as f64),
    };
    let past = || platform.changed().filter_map(|changed| Some((excess(&changed)?, changed)));
    let worst = past().min_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.by_change(&b.1)));
    worst
        .map(|(_, worst)| Reading::Grew { methods: past().count() as u64, worst })
        .or_else(|| partial(platform, Kind::Asm, Vec::new(), warnings))
}

/// `name` is in lower case.
pub(super) fn is_size(name: &str) -> bool {
    matches!(name, "size" | "codesize" | "actualcodebytes")
}

pub(super) fn of_threshold<'a>(
    metric: &str,
    above: bool,
    limit: Limit,
    platform: &Platform<'a>,
    warnings: &[&Warning<'a>],
) -> Option<Reading<'a>> {
    let figure = match metric.to_ascii_lowercase().as_str() {
        name if is_size(name) && platform.counts.is_some() => bytes(platform, limit, Counts::stored_bytes),
        "ram" => bytes(platform, limit, Counts::ram_bytes),
        "throughput" => throughput(platform, above),
        _ => other_metric(platform, metric, limit),
    };
    let Some(Figure { change, kind, lacking, is_capped }) = figure else { return Some(Reading::Unmeasured) };
    let (bound, reading) = match limit {
        Limit::Bytes(bytes) => (bytes as f64, Reading::Bytes(change as i64)),
        Limit::Percent(percent) if change.is_finite() => (percent, Reading::Percent(change)),
        Limit::Percent(percent) => (percent, Reading::FromZero),
    };
    if (above && change > bound) || (!above && change < bound) {
        return Some(reading);
    }
    let is_unknown = kind == Kind::Throughput && platform.timings.iter().any(Throughput::has_unknown);
    let doubt = is_capped.then_some(Reading::Capped).or(is_unknown.then_some(Reading::NoiseUnknown));
    partial(platform, kind, lacking, warnings).or(doubt)
}

fn partial<'a>(
    platform: &Platform<'a>,
    kind: Kind,
    lacking: Vec<&'a str>,
    warnings: &[&Warning<'a>],
) -> Option<Reading<'a>> {
    let mut is_partial = !lacking.is_empty();
    let mut names = BTreeSet::from_iter(lacking);
    for warning in warnings.iter().filter(|warning| warning.leaves_hole_in(kind)) {
        is_partial = true;
        match &warning.cause {
            Cause::MissingCollections(_, missing) => names.extend(missing),
            _ => names.extend(warning.collection),
        }
    }
    let is_stale = platform.measurements.iter().any(|of| of.measurement.kind == kind && of.holds_known_changes);
    is_partial.then(|| Reading::Partial(names.into_iter().collect())).or(is_stale.then_some(Reading::Stale))
}

fn percent<T: Copy + Into<i128>>(sums: Pair<T>) -> f64 {
    sums.percent().unwrap_or(if sums.delta() == 0 { 0.0 } else { f64::INFINITY.copysign(sums.delta() as f64) })
}

fn bytes<'a>(platform: &Platform<'a>, limit: Limit, of: fn(&Counts) -> Pair<u64>) -> Option<Figure<'a>> {
    let collections = platform.collections.iter().map(|collection| (collection.name, &collection.counts[0]));
    // Only an image can tell a size of 0 from one that was not measured.
    let (measured, lacking): (Vec<_>, Vec<_>) =
        collections.partition(|(_, counts)| counts.loaded.is_some() || !of(counts).is_zero());
    let sums: Pair<u64> = measured.iter().map(|(_, counts)| of(counts)).sum();
    let change = if matches!(limit, Limit::Bytes(_)) { sums.delta() as f64 } else { percent(sums) };
    let lacking = lacking.into_iter().map(|(name, _)| name).collect();
    (!measured.is_empty()).then_some(Figure { change, kind: Kind::Asm, lacking, is_capped: false })
}

/// The range's end on the side that the gate guards.
fn throughput<'a>(platform: &Platform<'a>, above: bool) -> Option<Figure<'a>> {
    let changes = platform.hosts().flat_map(Throughput::gated_changes);
    let change = changes.reduce(if above { f64::max } else { f64::min })?;
    Some(Figure { change, kind: Kind::Throughput, lacking: Vec::new(), is_capped: false })
}

fn other_metric<'a>(platform: &Platform<'a>, name: &str, limit: Limit) -> Option<Figure<'a>> {
    let metric = platform.metrics.iter().find(|measured| measured.name.eq_ignore_ascii_case(name))?;
    let has_it = |merged: &Merged| {
        let totals = merged.measurement.totals.overall();
        let is_there = if metric.name == PERFSCORE {
            totals.perfscore().is_some()
        } else {
            totals.metrics.contains_key(metric.name)
        };
        is_there && !merged.partial_metrics.iter().any(|partial| partial == metric.name)
    };
    let results = platform.measurements.iter().copied().filter(|merged| merged.measurement.kind != Kind::Throughput);
    let (with, without): (Vec<&Merged>, Vec<&Merged>) = results.partition(|merged| has_it(merged));
    let covered: BTreeSet<&str> = with.iter().map(|merged| merged.measurement.collection.as_str()).collect();
    let lacking =
        without.iter().map(|merged| merged.measurement.collection.as_str()).filter(|name| !covered.contains(name));
    Some(Figure {
        change: if let Limit::Bytes(_) = limit { metric.sums.change().to_f64() } else { percent(metric.sums) },
        kind: with.first().map_or(Kind::Asm, |merged| merged.measurement.kind),
        lacking: lacking.collect(),
        is_capped: metric.moved && (metric.sums.base.is_capped() || metric.sums.diff.is_capped()),
    })
}
