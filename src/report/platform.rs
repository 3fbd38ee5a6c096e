//! Everything about one platform.

use std::collections::BTreeMap;

use foldhash::HashSet;

use super::changed::Changed;
use super::counts::Counts;
use super::metrics::{self, MetricMove, PerfScoreMove};
use super::throughput::Throughput;
use super::verdict::Verdict;
use super::warning::{Cause, Warning};
use crate::merge::{Merged, Run};
use crate::model::{Datum, Failure, Kind, OneSided, Scope, Section, Totals, Unit, platform};

const ONE_SIDED_SHOWN: usize = 10;

pub struct CollectionCounts<'a> {
    pub name: &'a str,
    /// The name less its platform, which its counterparts on other platforms share.
    pub family: &'a str,
    /// In the order of [`Scope::ALL`].
    pub counts: [Counts; 3],
    /// Whether a gap or a new failure may hide some of its diffs.
    pub is_incomplete: bool,
}

pub struct Platform<'a> {
    pub name: &'a str,
    pub verdict: Verdict,
    /// In the order of [`Scope::ALL`]. `None` without an asm result.
    pub counts: Option<[Counts; 3]>,
    pub collections: Vec<CollectionCounts<'a>>,
    /// How many more collections should have an asm result.
    pub missing_collections: usize,
    /// In instructions, for each host.
    pub throughput: Vec<Throughput<'a>>,
    /// In cycles, for each host.
    pub timings: Vec<Throughput<'a>>,
    /// Contexts, misses and failures of the asm run, or of another if there is none. `None` if nothing was replayed.
    pub replay: Option<Totals>,
    /// The platform's results of every kind.
    pub(super) measurements: Vec<&'a Merged>,
    /// For each collection with new failures, the result that has most.
    pub(super) failing: Vec<&'a Merged>,
    pub newly_failed: u64,
    /// Of the run that `replay` is about, the contexts on which the base failed and that are known by name.
    pub base_failures: Vec<&'a Failure>,
    /// How many diffs were taken off as known.
    pub known: u64,
    pub metrics: Vec<MetricMove<'a>>,
    pub perfscore_in_diffs: Option<PerfScoreMove>,
    /// How many distinct methods changed. One method may be recorded in many contexts.
    pub distinct_changed: usize,
    /// The largest few of the methods that only one side has.
    pub one_sided: Vec<&'a OneSided>,
    /// The sections of object code, by name.
    pub sections: Vec<Section>,
    /// The largest change first.
    pub data: Vec<&'a Datum>,
}

impl<'a> Platform<'a> {
    /// `measurements` and `warnings` are this platform's.
    pub(super) fn new(name: &'a str, measurements: Vec<&'a Merged>, warnings: &[&Warning<'a>], run: &'a Run) -> Self {
        let of_kind =
            |kind| measurements.iter().copied().filter(|merged| merged.measurement.kind == kind).collect::<Vec<_>>();
        let asm = of_kind(Kind::Asm);
        let throughput = of_kind(Kind::Throughput);
        let by_scope = |measurements: &[&Merged]| Scope::ALL.map(|scope| Counts::over(measurements, scope));
        let counts = (!asm.is_empty()).then(|| by_scope(&asm));
        let changed = Changed::all(&asm);
        let failing = failing(&measurements);
        let mut with_stem = BTreeMap::<&str, usize>::new();
        asm.iter()
            .for_each(|merged| *with_stem.entry(platform::stem(&merged.measurement.collection)).or_default() += 1);
        let collection = |&merged: &&'a Merged| {
            let name = merged.measurement.collection.as_str();
            let family = platform::stem(name);
            let has_twin = with_stem[family] > 1;
            let counts = by_scope(&[merged]);
            let mut gaps = warnings.iter().filter(|it| it.cause.is_gap() && it.leaves_hole_in(Kind::Asm));
            let is_incomplete = counts[0].totals.newly_failed > 0 || gaps.any(|gap| gap.collection == Some(name));
            CollectionCounts { name, family: if has_twin { name } else { family }, counts, is_incomplete }
        };
        let first_run = measurements
            .chunk_by(|a, b| (a.measurement.kind, &a.host) == (b.measurement.kind, &b.host))
            .next()
            .unwrap_or_default();
        let replay = Counts::over(first_run, Scope::Overall);
        let mut one_sided: Vec<&OneSided> = asm.iter().flat_map(|merged| &merged.measurement.one_sided).collect();
        one_sided.sort_by_key(|method| std::cmp::Reverse(method.bytes));
        one_sided.truncate(ONE_SIDED_SHOWN);
        let images = || asm.iter().filter_map(|merged| merged.measurement.image.as_ref());
        let mut data: Vec<&Datum> = images().flat_map(|image| &image.data).collect();
        data.sort_by(|one, other| one.by_change(other));
        let known = asm.iter().map(|merged| merged.known.len() as u64).sum();
        let verdict = match &counts {
            _ if !failing.is_empty() => Verdict::Failed,
            _ if warnings.iter().any(|warning| warning.cause.is_gap()) => Verdict::Incomplete,
            Some([overall, ..]) if overall.has_diffs() => Verdict::Diffs,
            Some(_) if known > 0 => Verdict::KnownDiffs,
            Some([overall, ..]) if overall.is_unproved() => Verdict::LayoutOnly,
            Some(_) => Verdict::NoDiffs,
            None => Verdict::ThroughputOnly,
        };
        Platform {
            name,
            verdict,
            counts,
            collections: asm.iter().map(collection).collect(),
            missing_collections: warnings.iter().map(|warning| missing_asm(warning)).sum(),
            throughput: Throughput::by_host(&throughput, Unit::Instructions),
            timings: Throughput::by_host(&throughput, Unit::Cycles),
            replay: replay.is_replayed.then_some(replay.totals),
            newly_failed: failing.iter().map(|merged| merged.measurement.totals.overall().newly_failed).sum(),
            failing,
            base_failures: first_run.iter().flat_map(|merged| &merged.measurement.base_failures).collect(),
            known,
            metrics: metrics::measured(&measurements, run),
            perfscore_in_diffs: metrics::perfscore_in_diffs(&changed),
            distinct_changed: distinct_labels(&changed),
            one_sided,
            sections: Section::summed(images().flat_map(|image| &image.sections)),
            data,
            measurements,
        }
    }

    pub(super) fn changed(&self) -> impl Iterator<Item = Changed<'a>> {
        self.measurements.iter().flat_map(|&of| of.measurement.methods.iter().map(move |method| Changed { of, method }))
    }

    pub fn overall(&self) -> Option<&Counts> {
        self.counts.as_ref().map(|[overall, ..]| overall)
    }

    /// Each host's instruction counts, then each host's timings.
    pub fn hosts(&self) -> impl Iterator<Item = &Throughput<'a>> {
        self.throughput.iter().chain(&self.timings)
    }

    /// Whether it is one comparison of two files or folders, whose collection has no name that its user would know.
    pub(super) fn is_one_comparison(&self) -> bool {
        matches!(self.measurements[..], [only] if only.measurement.measured.pairing)
    }

    pub fn has_profiles(&self) -> bool {
        self.hosts().any(|host| host.breakdown.is_some())
    }

    /// The collections whose throughput a host measured.
    pub fn measured_by(&self, host: Option<&str>, unit: Unit) -> Vec<&'a str> {
        let own = self
            .measurements
            .iter()
            .filter(|merged| merged.measurement.unit() == unit)
            .filter(|merged| merged.measurement.kind == Kind::Throughput && merged.host.as_deref() == host);
        own.map(|merged| merged.measurement.collection.as_str()).collect()
    }

    pub fn has_diffs(&self) -> bool {
        self.overall().is_some_and(Counts::has_diffs)
    }
}

fn missing_asm(warning: &Warning<'_>) -> usize {
    match &warning.cause {
        Cause::MissingCollections(_, names) if warning.kind.is_none_or(|kind| kind == Kind::Asm) => names.len(),
        Cause::NoAsmResult => usize::from(warning.collection.is_some()),
        _ => 0,
    }
}

/// Asm and throughput runs replay the same contexts, so adding their failures would count each twice.
fn failing<'a>(measurements: &[&'a Merged]) -> Vec<&'a Merged> {
    let failures = |merged: &Merged| merged.measurement.totals.overall().newly_failed;
    let mut worst = BTreeMap::<&str, &Merged>::new();
    for &merged in measurements.iter().filter(|merged| failures(merged) > 0) {
        let known = worst.entry(&merged.measurement.collection).or_insert(merged);
        if failures(merged) > failures(known) {
            *known = merged;
        }
    }
    worst.into_values().collect()
}

fn distinct_labels(changed: &[Changed<'_>]) -> usize {
    let mut labels = HashSet::with_capacity_and_hasher(changed.len(), Default::default());
    changed.iter().filter(|changed| labels.insert(changed.method.label())).count()
}
