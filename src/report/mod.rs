//! Every decision about a run: verdicts, warnings, ranges, patterns, samples and gates. It is a pure function.

mod changed;
mod completeness;
mod counts;
mod coverage;
mod effects;
mod expected;
mod extremes;
mod gates;
mod histogram;
mod known;
mod metrics;
mod mix;
mod movement;
mod observations;
mod patterns;
mod platform;
mod previous;
mod profiles;
mod provenance;
mod reading;
mod rollups;
mod runtime;
mod samples;
mod throughput;
mod unusable;
mod verdict;
mod warning;

use std::collections::BTreeMap;

use rayon::prelude::*;

pub use changed::Changed;
pub use counts::{Counts, Loaded, Split};
pub use effects::{EffectMove, Effects};
pub use expected::normalize_expected;
pub use extremes::{Extremes, Ranked};
pub use gates::{FailOn, Gate, Trip};
pub use histogram::Bin;
pub use known::KnownDiffs;
pub use metrics::{Judgement, MetricMove, PerfScoreMove};
pub use mix::Mix;
pub use movement::Movement;
pub use observations::Observation;
pub use patterns::{Feature, Pattern, PatternKind, Subject};
pub use platform::{CollectionCounts, Platform};
pub use previous::SincePrevious;
pub use profiles::{Breakdown, Remainder, Row};
pub use provenance::Compared;
pub use reading::Reading;
pub use rollups::{Group, Grouping, Rollups};
pub use runtime::{REST, RunTime, TimeRow, Timed, all_rows, hottest_changes, moved_in_time};
pub use samples::Sample;
pub use throughput::{MovedContext, Point, Range, Throughput};
pub use unusable::Unusable;
pub use verdict::Verdict;
pub use warning::{Cause, Evidence, Warning, Weight};

use crate::merge::{Merged, Run};
use crate::model::{CollectionChanges, Failure, InputFile, Kind, Scope, Summary, Tier, Totals};

#[derive(Debug)]
pub struct Settings {
    /// Platforms and `platform/collection`s, from [`normalize_expected`].
    pub expected: Vec<String>,
    pub max_missed_percent: f64,
    pub fail_on: FailOn,
    pub previous: Option<Summary>,
    /// For a person who compares two things on one machine, to whom platforms mean nothing.
    pub is_local: bool,
}

pub const DEFAULT_MAX_MISSED_PERCENT: f64 = 10.0;

impl Default for Settings {
    fn default() -> Self {
        Self {
            expected: Vec::new(),
            max_missed_percent: DEFAULT_MAX_MISSED_PERCENT,
            fail_on: FailOn::default(),
            previous: None,
            is_local: false,
        }
    }
}

impl Settings {
    /// Whether `left_out` of `of` contexts are more than may go uncompared.
    fn is_too_many(&self, left_out: u64, of: u64) -> bool {
        left_out as f64 * 100.0 > of as f64 * self.max_missed_percent
    }
}

pub struct Report<'a> {
    pub verdict: Verdict,
    /// The gravest first.
    pub warnings: Vec<Warning<'a>>,
    /// In name order.
    pub platforms: Vec<Platform<'a>>,
    /// Over all platforms. `None` if no code was compared.
    pub counts: Option<Counts>,
    /// Over all platforms.
    pub throughput: Option<Range<'a>>,
    /// A tier that moved while the overall range did not.
    pub hidden_throughput: Option<(Tier, Range<'a>)>,
    /// Smallest first.
    pub failures: Vec<(&'a Merged, &'a Failure)>,
    pub compared: Compared<'a>,
    pub changed: Vec<Changed<'a>>,
    /// The one with most optimized methods first, and `Assorted` last.
    pub patterns: Vec<Pattern<'a>>,
    /// For each of `changed`, its place in `patterns`.
    pub pattern_of: Vec<Option<u32>>,
    pub mix: Mix<'a>,
    pub effects: Effects<'a>,
    /// Where only some of the changed methods are optimized code, how many are, and their effects.
    pub optimized: Option<(u64, Effects<'a>)>,
    pub extremes: Extremes<'a>,
    /// Over all platforms.
    pub perfscore: Option<PerfScoreMove>,
    pub is_local: bool,
    pub samples: Vec<Sample<'a>>,
    /// For each collection that has a usable profile of the program.
    pub runtime: Vec<RunTime<'a>>,
    /// The diff that matters most at run time.
    pub hottest: Option<Sample<'a>>,
    pub observations: Vec<(Observation<'a>, Vec<&'a str>)>,
    pub histogram: Vec<Bin>,
    /// For object code.
    pub rollups: Option<Rollups<'a>>,
    pub since_previous: Option<SincePrevious<'a>>,
    pub known: Option<KnownDiffs<'a>>,
    pub trips: Vec<Trip<'a>>,
    /// Whether the run should fail its pipeline.
    pub fails: bool,
    /// The results that compare code.
    pub asm: Vec<&'a Merged>,
    /// Every file found, by status and name.
    pub files: &'a [InputFile],
}

pub fn judge<'a>(run: &'a Run, settings: &'a Settings) -> Report<'a> {
    let (compared, warnings) = doubts(run, settings);
    let asm: Vec<&Merged> = run.measurements.iter().filter(|merged| merged.measurement.kind == Kind::Asm).collect();
    let changed = Changed::all(&asm);
    let (platforms, (patterns, pattern_of)) = rayon::join(
        || {
            by_platform(run, &warnings)
                .into_par_iter()
                .map(|(name, (own, warnings))| Platform::new(name, own, &warnings, run))
                .collect::<Vec<_>>()
        },
        || patterns::find(&changed),
    );
    let has_gap = warnings.iter().any(|warning| warning.cause.is_gap());
    let verdict = Verdict::of_run(platforms.iter().map(|platform| platform.verdict), has_gap);
    let range = |scope| throughput_in(&platforms, scope);
    let throughput = range(Scope::Overall);
    let moved_tiers =
        Tier::BOTH.into_iter().filter_map(|tier| Some((tier, range(Scope::Tier(tier)).filter(Range::moved)?)));
    let slowest_tier = moved_tiers.min_by(|a, b| b.1.max.percent.total_cmp(&a.1.max.percent));
    let extremes = Extremes::of(&changed, &asm);
    let examples = patterns.iter().filter_map(|pattern| Some(pattern.example.as_ref()?.index));
    let runtime = RunTime::all(&asm, &changed);
    let mut report = Report {
        verdict,
        counts: (!asm.is_empty()).then(|| Counts::over(&asm, Scope::Overall)),
        hidden_throughput: throughput.filter(|range| !range.moved()).and(slowest_tier),
        throughput,
        failures: failures(&platforms),
        mix: Mix::new(&changed),
        effects: Effects::of(&changed),
        optimized: optimized_part(&changed),
        perfscore: metrics::perfscore_in_diffs(&changed),
        is_local: settings.is_local,
        samples: samples::choose(&changed, examples.chain(extremes.worst.iter().map(|worst| worst.index)), &pattern_of),
        observations: observations::find(&platforms),
        histogram: histogram::bins(&changed),
        rollups: Rollups::of(&asm),
        trips: settings.fail_on.trips(&platforms, &runtime, &warnings),
        hottest: samples::describe(&changed, runtime::featured(&runtime).as_slice()).pop(),
        runtime,
        since_previous: None,
        known: KnownDiffs::of(run),
        fails: false,
        extremes,
        warnings,
        platforms,
        compared,
        changed,
        patterns,
        pattern_of,
        asm,
        files: &run.files,
    };
    report.fails = settings.fail_on.fails_on(report.newly_failed() > 0, has_gap) || !report.trips.is_empty();
    report.since_previous = settings.previous.as_ref().map(|previous| SincePrevious::new(&report, previous));
    report
}

fn optimized_part<'a>(changed: &[Changed<'a>]) -> Option<(u64, Effects<'a>)> {
    let part: Vec<_> = changed.iter().copied().filter(|changed| changed.method.is_optimized()).collect();
    (1..changed.len()).contains(&part.len()).then(|| (part.len() as u64, Effects::of(&part)))
}

fn throughput_in<'a>(platforms: &[Platform<'a>], scope: Scope) -> Option<Range<'a>> {
    Range::spanning(platforms.iter().flat_map(|platform| &platform.throughput).filter_map(|host| host.range(scope)))
}

type Share<'a, 'w> = (Vec<&'a Merged>, Vec<&'w Warning<'a>>);

/// Each platform's results and warnings. One without results is a platform of this run only if that is a gap.
fn by_platform<'a, 'w>(run: &'a Run, warnings: &'w [Warning<'a>]) -> BTreeMap<&'a str, Share<'a, 'w>> {
    let mut shares = BTreeMap::<&str, Share<'a, 'w>>::new();
    run.measurements.iter().for_each(|merged| shares.entry(&merged.measurement.platform).or_default().0.push(merged));
    for (name, warning) in warnings.iter().filter_map(|warning| Some((warning.platform?, warning))) {
        shares.entry(name).or_default().1.push(warning);
    }
    shares
        .retain(|_, (results, warnings)| !results.is_empty() || warnings.iter().any(|warning| warning.cause.is_gap()));
    shares
}

fn doubts<'a>(run: &'a Run, settings: &'a Settings) -> (Compared<'a>, Vec<Warning<'a>>) {
    let mut warnings = completeness::warnings(run, settings);
    let compared = Compared::new(run, &mut warnings);
    warnings.extend(known::warnings(run));
    let is_only_place = settings.is_local && run.measurements.len() == 1;
    warnings.iter_mut().for_each(|warning| warning.is_only_place = is_only_place);
    warnings.sort_by_key(|warning| warning.cause.rank());
    (compared, warnings)
}

/// The warnings that hold whatever the other jobs of the run find, and whatever limits it is judged by.
pub fn warnings_of_one_job<'a>(run: &'a Run, settings: &'a Settings) -> Vec<Warning<'a>> {
    doubts(run, settings).1.into_iter().filter(|warning| warning.cause.class().is_known_to_job).collect()
}

fn failures<'a>(platforms: &[Platform<'a>]) -> Vec<(&'a Merged, &'a Failure)> {
    let measurements = platforms.iter().flat_map(|platform| &platform.failing);
    let mut failures: Vec<_> = measurements
        .flat_map(|&merged| merged.measurement.failures.iter().map(move |failure| (merged, failure)))
        .collect();
    failures.sort_by(|a, b| a.1.by_size(b.1));
    failures
}

impl<'a> Report<'a> {
    /// How many changed methods belong to a pattern. Only one with listings and no known change can.
    pub fn with_listings(&self) -> u64 {
        self.patterns.iter().map(|pattern| pattern.split.methods()).sum()
    }

    /// What the run's units of code are called.
    pub fn noun(&self) -> &'static str {
        self.counts.as_ref().map_or("method", Counts::noun)
    }

    /// What the changed methods are counted as. One method may give a diff on each platform, and in each context.
    pub fn changed_noun(&self) -> &'static str {
        let distinct = self.platforms.iter().map(|platform| platform.distinct_changed).max().unwrap_or(0);
        if distinct < self.changed.len() { "diff" } else { self.noun() }
    }

    /// The sums of unoptimized code, over all platforms.
    pub fn unoptimized(&self) -> Totals {
        let mut sum = Totals::default();
        self.asm.iter().for_each(|merged| sum.add(merged.measurement.totals.tier(Tier::MinOpts)));
        sum
    }

    pub fn throughput_in(&self, scope: Scope) -> Option<Range<'a>> {
        throughput_in(&self.platforms, scope)
    }

    pub fn tripped_gates(&self) -> Vec<String> {
        self.trips.chunk_by(|a, b| a.gate == b.gate).map(|same| same[0].gate.to_string()).collect()
    }

    pub fn newly_failed(&self) -> u64 {
        self.platforms.iter().map(|platform| platform.newly_failed).sum()
    }

    /// Whether this is a comparison of two builds at someone's desk, where the platform goes without saying.
    pub fn is_alone(&self) -> bool {
        self.is_local && self.platforms.len() == 1
    }

    pub fn count_platforms(&self, wanted: impl Fn(&Platform<'_>) -> bool) -> usize {
        self.platforms.iter().filter(|platform| wanted(platform)).count()
    }

    /// What a later run needs in order to compare itself with this one.
    pub fn collection_changes(&self) -> impl Iterator<Item = CollectionChanges<'a>> {
        coverage::record(self.asm.iter().copied(), &self.warnings)
    }

    /// Like [`Report::collection_changes`], for the throughput and metrics results that have no profile.
    pub fn other_collections(&self) -> Vec<CollectionChanges<'a>> {
        let results = self.platforms.iter().flat_map(|platform| platform.measurements.iter().copied());
        let others = results.filter(|of| of.measurement.kind != Kind::Asm && of.measurement.profile.is_none());
        coverage::record(others, &self.warnings).collect()
    }
}
