//! The summary's `profiles`. Doc comments here become the descriptions in `jit-report schema summary`.

use schemars::JsonSchema;
use serde::Serialize;

use crate::model::{PercentRange, UNNAMED, Unit};
use crate::report::{Breakdown, Movement, Report, Row};

/// One workload's cost, and where it moved.
#[derive(Serialize, JsonSchema)]
pub struct Profile<'a> {
    platform: &'a str,
    host: Option<&'a str>,
    collection: &'a str,
    unit: Unit,
    /// The smaller of `base_runs` and `diff_runs`.
    runs: u32,
    base_runs: u32,
    diff_runs: u32,
    /// For timings, the sum of the least time that each phase of each method took, like `diff`.
    base: u64,
    diff: u64,
    verdict: Movement,
    /// The changes of the total that noise would hide. Only for timings that can be judged.
    noise: Option<PercentRange>,
    /// For timings, how many methods are not counted, because some run did not compile them.
    methods_left_out: u64,
    /// Every function or leaf phase that moved, the largest change first. Their changes add up to that of the total.
    entries: Vec<Entry<'a>>,
    /// For timings, up to 200 compiled methods whose time moved most. They are not judged against noise.
    methods: Vec<Method<'a>>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "ProfileEntry")]
struct Entry<'a> {
    /// `(unnamed)` stands for all of an object's code that has no name.
    name: &'a str,
    object: Option<&'a str>,
    base: u64,
    diff: u64,
    verdict: Movement,
    /// For a new or gone function, the one on the other side that it probably is.
    #[serde(skip_serializing_if = "Option::is_none")]
    likely_rename: Option<&'a str>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "TimedMethod")]
struct Method<'a> {
    name: &'a str,
    base: u64,
    diff: u64,
}

pub fn profiles<'a>(report: &Report<'a>) -> Vec<Profile<'a>> {
    let mut profiles = Vec::new();
    for platform in &report.platforms {
        for host in platform.hosts() {
            profiles.extend(host.workloads().map(|(point, profile)| {
                let has_noise = profile.unit == Unit::Cycles && profile.can_be_judged();
                let methods = profile.methods.iter().map(|method| Method {
                    name: &method.name,
                    base: method.cost.value.base,
                    diff: method.cost.value.diff,
                });
                Profile {
                    platform: platform.name,
                    host: host.host,
                    collection: point.collection,
                    unit: profile.unit,
                    runs: profile.runs.base.min(profile.runs.diff),
                    base_runs: profile.runs.base,
                    diff_runs: profile.runs.diff,
                    base: point.cost.value.base,
                    diff: point.cost.value.diff,
                    verdict: point.movement,
                    noise: has_noise.then(|| Movement::hidden_by_noise(point.cost)),
                    methods_left_out: profile.left_out,
                    entries: Breakdown::of(&[profile]).rows.into_iter().flat_map(entries).collect(),
                    methods: methods.collect(),
                }
            }));
        }
    }
    profiles
}

/// A rename is a guess, so its two functions stay two entries.
fn entries(row: Row<'_>) -> Vec<Entry<'_>> {
    let object = row.object;
    let base = row.cost.value.base;
    let diff = row.cost.value.diff;
    let name = if row.name.is_empty() { UNNAMED } else { row.name };
    match row.old_name {
        None => vec![Entry { name, object, base, diff, verdict: row.movement, likely_rename: None }],
        Some(old) => vec![
            Entry { name: old, object, base, diff: 0, verdict: Movement::Faster, likely_rename: Some(name) },
            Entry { name, object, base: 0, diff, verdict: Movement::Slower, likely_rename: Some(old) },
        ],
    }
}
