//! The summary JSON. Its fields are a contract: they are added to, and never renamed or removed.
//!
//! Doc comments here become the descriptions in `jit-report schema summary`.

use std::borrow::Cow;
use std::io::{self, BufWriter, Write};

use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use super::json_findings::Findings;
use super::json_known::Known;
use super::{content, json_profiles, json_runtime};
use crate::model::{
    Better, CollectionChanges, Commits, Decimal, InputFile, Pair, PercentRange, SUMMARY_FORMAT, SUMMARY_VERSION, Scope,
};
use crate::report::{self, Report, Verdict};

/// The whole run. A figure that the inputs cannot give is null.
#[derive(Serialize, JsonSchema)]
#[schemars(title = "jit-report summary")]
struct Summary<'a> {
    #[schemars(extend("const" = SUMMARY_FORMAT))]
    format: &'static str,
    #[schemars(extend("const" = SUMMARY_VERSION))]
    version: u32,
    verdict: Verdict,
    /// For people. Its wording may change, like that of every message.
    headline: String,
    warnings: Vec<Warning<'a>>,
    /// The `--fail-on` conditions that hold.
    tripped_gates: Vec<Trip<'a>>,
    /// The smallest contexts on which only the diff compiler failed.
    failures: Vec<Failure<'a>>,
    compared: Compared<'a>,
    /// In instructions, over all platforms.
    throughput: Option<PercentRange>,
    platforms: Vec<Platform<'a>>,
    /// By number of optimized methods, and then of all. Each changed method that has listings and no known change is in
    /// exactly one.
    patterns: Vec<Pattern<'a>>,
    /// In the order shown.
    samples: Vec<Sample<'a>>,
    #[serde(flatten)]
    findings: Findings<'a>,
    since_previous: Option<SincePrevious>,
    known: Option<Known<'a>>,
    /// Every file that was found, and those that a job's `collect` passed over. By status and name.
    inputs: &'a [InputFile],
    #[serde(serialize_with = "collection_changes")]
    #[schemars(with = "Vec<CollectionChanges<'static>>")]
    collections: &'a Report<'a>,
    /// What each replay's throughput and metrics compared, in the form of `collections`.
    other_collections: Vec<CollectionChanges<'a>>,
    /// One for each workload that was profiled or timed.
    profiles: Vec<json_profiles::Profile<'a>>,
    /// One for each collection that has a usable profile of the compiled program.
    runtime: Vec<json_runtime::Runtime<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct Warning<'a> {
    code: &'static str,
    /// Whether it makes the run incomplete.
    gap: bool,
    message: String,
    platform: Option<&'a str>,
    collection: Option<&'a str>,
}

#[derive(Serialize, JsonSchema)]
struct Trip<'a> {
    gate: String,
    platform: Option<&'a str>,
    /// Where the figure is worst.
    collection: Option<&'a str>,
    message: String,
}

#[derive(Serialize, JsonSchema)]
struct Failure<'a> {
    platform: &'a str,
    collection: &'a str,
    context: u32,
    method: Option<&'a str>,
}

/// Every distinct value that a job gave.
#[derive(Serialize, JsonSchema)]
struct Compared<'a> {
    #[serde(flatten)]
    commits: Commits,
    jit_ee_guids: Vec<&'a str>,
    base_compilers: Vec<&'a str>,
    diff_compilers: Vec<&'a str>,
    base_options: Vec<&'a [String]>,
    diff_options: Vec<&'a [String]>,
}

#[derive(Serialize, JsonSchema)]
struct Platform<'a> {
    name: &'a str,
    verdict: Verdict,
    asm: Option<ByScope<Counts>>,
    /// One entry for each host and unit, those in instructions first.
    throughput: Vec<Throughput<'a>>,
    /// Every metric measured other than code size, summed over compared contexts.
    metrics: Vec<Metric<'a>>,
    /// Of object code, every loaded section.
    sections: Vec<Size<'a, u64>>,
    /// Of object code, every datum that changed, the largest change first. Its size is null on a side that lacks it.
    data: Vec<Size<'a, Option<u64>>>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Size_of_{T}")]
struct Size<'a, T> {
    name: &'a str,
    base_bytes: T,
    diff_bytes: T,
}

impl<'a, T> Size<'a, T> {
    fn new(name: &'a str, bytes: Pair<T>) -> Self {
        Self { name, base_bytes: bytes.base, diff_bytes: bytes.diff }
    }
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "ByScope_of_{T}")]
struct ByScope<T> {
    overall: T,
    minopts: T,
    fullopts: T,
}

impl<T> From<[T; 3]> for ByScope<T> {
    fn from([overall, minopts, fullopts]: [T; 3]) -> Self {
        Self { overall, minopts, fullopts }
    }
}

#[derive(Serialize, JsonSchema)]
struct Counts {
    compared: u64,
    /// `improved + regressed + same_size`.
    changed: u64,
    improved: Option<u64>,
    regressed: Option<u64>,
    same_size: Option<u64>,
    /// Listings only.
    noise_only: Option<u64>,
    /// The bytes that were saved, as a positive number.
    improved_bytes: Option<u64>,
    /// The bytes that were added.
    regressed_bytes: Option<u64>,
    /// Over all compared contexts.
    base_bytes: u64,
    /// Over all compared contexts.
    diff_bytes: u64,
    /// How many methods have no partner. The four `only_in` fields are null for a replay, which has none.
    only_in_base: Option<u64>,
    only_in_diff: Option<u64>,
    only_in_base_bytes: Option<u64>,
    only_in_diff_bytes: Option<u64>,
    missed_base: Option<u64>,
    missed_diff: Option<u64>,
    failed_base: Option<u64>,
    failed_diff: Option<u64>,
    /// A ratio, over all compared contexts.
    perfscore_geomean: Option<f64>,
}

#[derive(Serialize, JsonSchema)]
struct Throughput<'a> {
    host: Option<&'a str>,
    /// A range in cycles may be noise: see the verdicts in `profiles`.
    unit: crate::model::Unit,
    /// Those that the ranges are over.
    collections: Vec<&'a str>,
    #[serde(flatten)]
    ranges: ByScope<Option<PercentRange>>,
}

#[derive(Serialize, JsonSchema)]
struct Metric<'a> {
    name: &'a str,
    better: Better,
    base: Decimal,
    diff: Decimal,
}

#[derive(Serialize, JsonSchema)]
struct Pattern<'a> {
    /// Instruction shapes. Both lists are empty where no edit is common to its methods, and `description` tells.
    removed: Vec<&'a str>,
    added: Vec<&'a str>,
    description: String,
    methods: u64,
    /// How many of those have the whole rewrite from `removed` to `added`. Absent if it is not named for a rewrite.
    #[serde(skip_serializing_if = "Option::is_none")]
    methods_with_whole_rewrite: Option<u64>,
    delta_bytes: i64,
    improved_bytes: u64,
    regressed_bytes: u64,
    platforms: &'a [&'a str],
    /// A small method that shows it, of those whose diffs were kept.
    example: Option<Cow<'a, str>>,
}

#[derive(Serialize, JsonSchema)]
struct Sample<'a> {
    method: Cow<'a, str>,
    base_bytes: u32,
    diff_bytes: u32,
    platforms: &'a [&'a str],
    collection: &'a str,
    /// How many changed contexts of one platform have this name.
    repeats: usize,
}

/// Changed methods, matched by platform, collection and name.
#[derive(Serialize, JsonSchema)]
struct SincePrevious {
    new: u64,
    gone: u64,
    remaining: u64,
    /// Those of `remaining` that have other code than they had.
    changed_again: u64,
    /// Changed before, and not compared now.
    unknown: u64,
    /// Changed now, and not compared before.
    unknown_before: u64,
    /// Over the methods that both runs compared, like `delta_bytes`.
    previous_delta_bytes: i64,
    delta_bytes: i64,
    /// False if both runs name a baseline commit, and the two differ.
    same_baseline: bool,
    same_coverage: bool,
}

pub fn summary_schema() -> schemars::Schema {
    schemars::generate::SchemaSettings::default().for_serialize().into_generator().into_root_schema_for::<Summary<'_>>()
}

pub fn write_summary(report: &Report<'_>, out: &mut dyn Write) -> io::Result<()> {
    fn values<T: Copy>(values: &[(T, Vec<&str>)]) -> Vec<T> {
        values.iter().map(|(value, _)| *value).collect()
    }
    let compared = &report.compared;
    let summary = Summary {
        format: SUMMARY_FORMAT,
        version: SUMMARY_VERSION,
        verdict: report.verdict,
        headline: content::headline(report).plain(),
        warnings: report.warnings.iter().map(warning).collect(),
        tripped_gates: report
            .trips
            .iter()
            .map(|trip| Trip {
                gate: trip.gate.to_string(),
                platform: trip.platform,
                collection: trip.collection,
                message: content::trip(trip).plain(),
            })
            .collect(),
        failures: report
            .failures
            .iter()
            .map(|(of, failure)| Failure {
                platform: &of.measurement.platform,
                collection: &of.measurement.collection,
                context: failure.context,
                method: Some(failure.name.as_str()).filter(|name| !name.is_empty()),
            })
            .collect(),
        compared: Compared {
            commits: compared.commit_names(),
            jit_ee_guids: values(&compared.guids),
            base_compilers: values(&compared.compilers.base),
            diff_compilers: values(&compared.compilers.diff),
            base_options: values(&compared.options.base),
            diff_options: values(&compared.options.diff),
        },
        throughput: report.throughput.map(|range| range.percents()),
        platforms: report.platforms.iter().map(platform).collect(),
        patterns: report.patterns.iter().map(|own| pattern(own, report.changed_noun())).collect(),
        samples: report.samples.iter().map(sample).collect(),
        findings: Findings::of(report),
        since_previous: report.since_previous.as_ref().map(since_previous),
        inputs: report.files,
        known: report.known.as_ref().map(Known::of),
        collections: report,
        other_collections: report.other_collections(),
        profiles: json_profiles::profiles(report),
        runtime: json_runtime::runtime(report),
    };
    let mut out = BufWriter::with_capacity(1 << 16, out);
    serde_json::to_writer(&mut out, &summary)?;
    writeln!(out)?;
    out.flush()
}

/// One at a time, since together they list every changed method.
fn collection_changes<S: Serializer>(report: &&Report<'_>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(report.collection_changes())
}

fn warning<'a>(warning: &report::Warning<'a>) -> Warning<'a> {
    Warning {
        code: warning.cause.code(),
        gap: warning.cause.is_gap(),
        message: content::warning(warning).plain(),
        platform: warning.platform,
        collection: warning.collection,
    }
}

fn platform<'a>(platform: &'a report::Platform<'a>) -> Platform<'a> {
    let throughput = |host: &report::Throughput<'a>| Throughput {
        host: host.host,
        collections: platform.measured_by(host.host, host.unit),
        unit: host.unit,
        ranges: Scope::ALL.map(|scope| host.range(scope).map(|range| range.percents())).into(),
    };
    let metric = |metric: &report::MetricMove<'a>| Metric {
        name: metric.name,
        better: metric.better,
        base: metric.sums.base,
        diff: metric.sums.diff,
    };
    Platform {
        name: platform.name,
        verdict: platform.verdict,
        asm: platform.counts.as_ref().map(|scopes| scopes.each_ref().map(counts).into()),
        throughput: platform.hosts().map(throughput).collect(),
        metrics: platform.metrics.iter().map(metric).collect(),
        sections: platform.sections.iter().map(|section| Size::new(&section.name, section.bytes)).collect(),
        data: platform.data.iter().map(|datum| Size::new(&datum.name, datum.bytes)).collect(),
    }
}

fn counts(counts: &report::Counts) -> Counts {
    let report::Counts { totals, split, one_sided, .. } = counts;
    let replayed = |count: u64| counts.is_replayed.then_some(count);
    Counts {
        compared: totals.compared,
        changed: totals.changed,
        improved: split.map(|split| split.smaller),
        regressed: split.map(|split| split.larger),
        same_size: split.map(|split| split.same_size),
        noise_only: one_sided.map(|_| totals.noise_only),
        improved_bytes: split.map(|split| split.saved),
        regressed_bytes: split.map(|split| split.added),
        base_bytes: totals.bytes.base,
        diff_bytes: totals.bytes.diff,
        only_in_base: one_sided.map(|one_sided| one_sided.methods.base),
        only_in_diff: one_sided.map(|one_sided| one_sided.methods.diff),
        only_in_base_bytes: one_sided.map(|one_sided| one_sided.bytes.base),
        only_in_diff_bytes: one_sided.map(|one_sided| one_sided.bytes.diff),
        missed_base: replayed(totals.missed.base),
        missed_diff: replayed(totals.missed.diff),
        failed_base: replayed(totals.failed.base),
        failed_diff: replayed(totals.failed.diff),
        perfscore_geomean: counts.perfscore_geomean,
    }
}

fn pattern<'a>(pattern: &'a report::Pattern<'a>, noun: &'static str) -> Pattern<'a> {
    Pattern {
        removed: pattern.kind.shapes(false),
        added: pattern.kind.shapes(true),
        description: content::edit(&pattern.kind, noun).plain(),
        methods: pattern.split.methods(),
        methods_with_whole_rewrite: pattern.kind.is_rewrite().then_some(pattern.with_all_edits),
        delta_bytes: pattern.split.net() as i64,
        improved_bytes: pattern.split.saved,
        regressed_bytes: pattern.split.added,
        platforms: &pattern.platforms,
        example: pattern.example.as_ref().map(|example| example.changed.method.label()),
    }
}

fn sample<'a>(sample: &'a report::Sample<'a>) -> Sample<'a> {
    let method = sample.changed.method;
    Sample {
        method: method.label(),
        base_bytes: method.bytes.base,
        diff_bytes: method.bytes.diff,
        platforms: &sample.platforms,
        collection: sample.changed.collection(),
        repeats: sample.repeats,
    }
}

fn since_previous(since: &report::SincePrevious<'_>) -> SincePrevious {
    SincePrevious {
        new: since.new.count,
        gone: since.gone.count,
        remaining: since.remaining.count + since.changed_again.count,
        changed_again: since.changed_again.count,
        unknown: since.unknown,
        unknown_before: since.unknown_before,
        previous_delta_bytes: since.net_bytes.base,
        delta_bytes: since.net_bytes.diff,
        same_baseline: since.baselines.is_none(),
        same_coverage: since.coverage.base.is_empty() && since.coverage.diff.is_empty(),
    }
}
