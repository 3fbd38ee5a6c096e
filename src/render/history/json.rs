//! The history's JSON. Doc comments here become the descriptions in `jit-report schema history`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use crate::history::{self, Measure, MethodChange};
use crate::model::{CommitDate, StoredPattern};

const FORMAT: &str = "jit-report/history";
const METHODS: usize = 10;

#[derive(Serialize, JsonSchema)]
#[schemars(title = "jit-report history")]
struct History<'a> {
    #[schemars(extend("const" = FORMAT))]
    format: &'static str,
    version: u32,
    /// In the order of their chain, oldest first. With `--method`, those in which such a method changed.
    steps: Vec<Step<'a>>,
    gaps: Vec<Gap<'a>>,
    /// The files that were left out, each with the reason.
    unreadable: Vec<String>,
}

/// One summary. Its sums are by platform. A platform that failed or was incomplete has no sums, and only methods.
#[derive(Serialize, JsonSchema)]
struct Step<'a> {
    commit: &'a str,
    base_commit: Option<&'a str>,
    date: Option<CommitDate>,
    verdict: &'a str,
    /// Whether it is off the longest line of its chain.
    branch: bool,
    /// Of all the code, added and removed methods included.
    net_bytes: BTreeMap<&'a str, i64>,
    /// Of the instructions that the compiler executed, over all collections.
    throughput_percent: BTreeMap<&'a str, f64>,
    /// The change of each metric and section that moved.
    metrics: BTreeMap<&'a str, BTreeMap<&'a str, f64>>,
    /// How many methods and data changed, over all platforms. With `--method`, how many of those match.
    changed: usize,
    /// The ten largest changes, or with `--method` those that match.
    methods: Vec<Method<'a>>,
    patterns: &'a [StoredPattern],
}

#[derive(Serialize, JsonSchema)]
struct Method<'a> {
    method: &'a str,
    platform: &'a str,
    /// Null on a side that lacks it, like `diff_bytes`.
    base_bytes: Option<u32>,
    diff_bytes: Option<u32>,
}

/// The commits of two steps, of which the later does not start where the earlier ends.
#[derive(Serialize, JsonSchema)]
struct Gap<'a> {
    after: &'a str,
    before: &'a str,
}

pub fn history_schema() -> schemars::Schema {
    schemars::generate::SchemaSettings::default().for_serialize().into_generator().into_root_schema_for::<History<'_>>()
}

pub fn history_json(history: &history::History) -> String {
    let steps = history.steps.iter().filter(|step| history.wanted.is_none() || step.method_count > 0);
    let commit = |at: usize| history.steps[at].commit.as_str();
    let whole = History {
        format: FORMAT,
        version: 1,
        steps: steps.map(|own| step(own, history)).collect(),
        gaps: history.gaps.iter().map(|gap| Gap { after: commit(gap.after), before: commit(gap.before) }).collect(),
        unreadable: history.faults.iter().map(ToString::to_string).collect(),
    };
    serde_json::to_string(&whole).expect("a history has only string keys") + "\n"
}

fn step<'a>(step: &'a history::Step, history: &'a history::History) -> Step<'a> {
    let method = |change: &MethodChange| Method {
        method: history.names.of(change),
        platform: step.platform_of(change),
        base_bytes: change.bytes.base,
        diff_bytes: change.bytes.diff,
    };
    let listed = if history.wanted.is_some() { usize::MAX } else { METHODS };
    let mut own = Step {
        commit: &step.commit,
        base_commit: step.link.base.as_deref(),
        date: step.link.date,
        verdict: &step.verdict,
        branch: step.is_branch,
        net_bytes: BTreeMap::new(),
        throughput_percent: BTreeMap::new(),
        metrics: BTreeMap::new(),
        changed: step.method_count,
        methods: step.methods.iter().take(listed).map(method).collect(),
        patterns: &step.patterns,
    };
    for platform in &step.platforms {
        for (measure, change) in &platform.changes {
            match measure {
                Measure::Size => _ = own.net_bytes.insert(&platform.name, *change as i64),
                Measure::Throughput => _ = own.throughput_percent.insert(&platform.name, *change),
                Measure::Section(name) | Measure::Metric(name, _) if *change != 0.0 => {
                    own.metrics.entry(&platform.name).or_default().insert(name, *change);
                }
                Measure::Section(_) | Measure::Metric(..) => {}
            }
        }
    }
    own
}
