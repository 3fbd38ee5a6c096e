//! A platform's metrics other than code size, each judged by its own direction.

use std::collections::{BTreeMap, BTreeSet};

use super::changed::Changed;
use crate::merge::{Merged, Run};
use crate::model::{Better, Decimal, Kind, MetricChange, PERFSCORE, Pair, geomean, perfscore_log_ratio};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Judgement {
    Worse,
    Better,
    /// It did not move, or the metric has no direction.
    Neutral,
}

impl Judgement {
    pub fn of(better: Better, delta: f64) -> Judgement {
        match better {
            Better::Lower if delta < 0.0 => Judgement::Better,
            Better::Higher if delta > 0.0 => Judgement::Better,
            Better::Lower | Better::Higher if delta != 0.0 => Judgement::Worse,
            _ => Judgement::Neutral,
        }
    }
}

pub struct MetricMove<'a> {
    pub name: &'a str,
    pub unit: Option<&'a str>,
    pub better: Better,
    pub sums: Pair<Decimal>,
    /// Also true where changes in collections or methods cancel in the sum.
    pub moved: bool,
}

impl MetricMove<'_> {
    pub fn judgement(&self) -> Judgement {
        Judgement::of(self.better, self.sums.change().to_f64())
    }
}

/// Every metric that was measured: PerfScore first, then what got worse.
pub(super) fn measured<'a>(measurements: &[&'a Merged], run: &'a Run) -> Vec<MetricMove<'a>> {
    let mut metrics = BTreeMap::<&str, MetricMove<'a>>::new();
    let mut counted = BTreeSet::new();
    // A metrics run repeats what an asm run has, and the asm run comes first.
    for Merged { measurement, .. } in measurements.iter().filter(|merged| merged.measurement.kind != Kind::Throughput) {
        let totals = measurement.totals.overall();
        let changes = measurement.methods.iter().flat_map(|method| &method.metrics);
        let in_methods: BTreeSet<&str> = changes.map(|MetricChange(name, _)| &**name).collect();
        for name in measurement.totals.minopts.metrics.keys().chain(measurement.totals.fullopts.metrics.keys()) {
            let sums = totals.metrics[name];
            let described = run.metrics.get(name);
            if (name == PERFSCORE && totals.perfscore().is_none()) || !counted.insert((&measurement.collection, name)) {
                continue;
            }
            let metric = metrics.entry(name).or_insert_with(|| MetricMove {
                name,
                unit: described.and_then(|metric| metric.unit.as_deref()),
                better: described.map(|metric| metric.better).unwrap_or_default(),
                sums: Pair::default(),
                moved: false,
            });
            metric.sums += sums;
            metric.moved |= sums.differs() || in_methods.contains(name.as_str());
        }
    }
    let mut metrics: Vec<_> = metrics.into_values().collect();
    metrics.sort_by_key(|metric| (metric.name != PERFSCORE, metric.judgement()));
    metrics
}

/// PerfScore over the changed methods alone.
#[derive(Debug, Clone, Copy)]
pub struct PerfScoreMove {
    /// The change in the sum.
    pub sum: f64,
    /// The geometric mean of diff over base.
    pub ratio: f64,
    /// How many methods got a better PerfScore. `worse` counts those that got a worse one.
    pub better: u64,
    pub worse: u64,
}

pub(super) fn perfscore_in_diffs(methods: &[Changed<'_>]) -> Option<PerfScoreMove> {
    let mut sum = Decimal::ZERO;
    let mut logs = 0_i128;
    let mut count = 0_u64;
    let mut better = 0;
    let mut worse = 0;
    let by_collection = methods.chunk_by(|a, b| std::ptr::eq(a.of, b.of));
    for of_one in by_collection.filter(|methods| methods[0].of.measurement.totals.overall().perfscore().is_some()) {
        count += of_one.len() as u64;
        let changes = of_one.iter().flat_map(|changed| &changed.method.metrics);
        for &MetricChange(_, scores) in changes.filter(|MetricChange(name, _)| &**name == PERFSCORE) {
            sum += Decimal::from_f64(scores.diff - scores.base).unwrap_or_default();
            logs += i128::from(perfscore_log_ratio(scores));
            better += u64::from(scores.diff < scores.base);
            worse += u64::from(scores.diff > scores.base);
        }
    }
    geomean(logs, count).map(|ratio| PerfScoreMove { sum: sum.to_f64(), ratio, better, worse })
}
