//! The conditions on which a run fails its pipeline.

use std::fmt;
use std::str::FromStr;

use super::platform::Platform;
use super::verdict::Verdict;
use super::warning::{Cause, Warning};
use crate::model::{Pair, Scope};

#[derive(Debug, Clone, PartialEq)]
pub enum Gate {
    Diffs,
    Warnings,
    /// `size`, `throughput` or a metric's name, and the change in percent that it may not go above, or below.
    Threshold {
        metric: String,
        above: bool,
        percent: f64,
    },
}

/// The list that `--fail-on` takes.
#[derive(Debug, Clone, Default)]
pub struct FailOn {
    /// `none`: the verdicts `failed` and `incomplete` do not fail the run.
    lenient: bool,
    gates: Vec<Gate>,
}

pub struct Trip<'a> {
    pub gate: &'a Gate,
    pub platform: Option<&'a str>,
    pub reading: Reading,
}

/// Why a gate tripped.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Reading {
    /// How many diffs or warnings.
    Count(u64),
    Percent(f64),
    /// A change from 0, which is past any percentage.
    FromZero,
    Unmeasured,
}

impl FailOn {
    pub fn join(lists: impl IntoIterator<Item = FailOn>) -> FailOn {
        lists.into_iter().fold(FailOn::default(), |all, list| FailOn {
            lenient: all.lenient || list.lenient,
            gates: [all.gates, list.gates].concat(),
        })
    }

    pub(super) fn fails_on(&self, verdict: Verdict) -> bool {
        !self.lenient && matches!(verdict, Verdict::Failed | Verdict::Incomplete)
    }

    pub(super) fn trips<'a>(&'a self, platforms: &[Platform<'a>], warnings: &[Warning<'_>]) -> Vec<Trip<'a>> {
        let mut trips = Vec::new();
        for gate in &self.gates {
            let of_run = match gate {
                Gate::Warnings => (!warnings.is_empty()).then_some(Reading::Count(warnings.len() as u64)),
                Gate::Threshold { .. } => platforms.is_empty().then_some(Reading::Unmeasured),
                Gate::Diffs => None,
            };
            trips.extend(of_run.map(|reading| Trip { gate, platform: None, reading }));
            for platform in platforms {
                trips.extend(gate.check(platform, warnings).map(|reading| Trip {
                    gate,
                    platform: Some(platform.name),
                    reading,
                }));
            }
        }
        trips
    }
}

impl Gate {
    fn check(&self, platform: &Platform<'_>, warnings: &[Warning<'_>]) -> Option<Reading> {
        match self {
            Gate::Warnings => None,
            Gate::Diffs => {
                let unsized_diffs =
                    warnings.iter().filter(|warning| warning.platform == Some(platform.name)).find_map(|warning| {
                        match warning.cause {
                            Cause::UnsizedDiffs(count) => Some(count),
                            _ => None,
                        }
                    });
                let diffs = platform.overall().filter(|counts| counts.has_diffs()).map(|counts| {
                    counts.totals.changed
                        + counts.unpaired().map_or(0, |unpaired| unpaired.methods.base + unpaired.methods.diff)
                });
                diffs.or(unsized_diffs).map(Reading::Count)
            }
            Gate::Threshold { metric, above, percent } => {
                let Some(change) = change(metric, *above, platform) else { return Some(Reading::Unmeasured) };
                let is_past = if *above { change > *percent } else { change < *percent };
                is_past.then_some(if change.is_finite() { Reading::Percent(change) } else { Reading::FromZero })
            }
        }
    }
}

/// In percent, and infinite from a base of 0. For throughput it is the range's end on the side that the gate guards.
fn change(metric: &str, above: bool, platform: &Platform<'_>) -> Option<f64> {
    fn percent<T: Copy + Into<i128>>(sums: Pair<T>) -> f64 {
        sums.percent().unwrap_or(if sums.delta() == 0 { 0.0 } else { f64::INFINITY.copysign(sums.delta() as f64) })
    }
    match metric.to_ascii_lowercase().as_str() {
        "size" | "codesize" | "actualcodebytes" if platform.counts.is_some() => {
            platform.overall().filter(|counts| counts.totals.compared > 0).map(|counts| percent(counts.totals.bytes))
        }
        "throughput" => {
            let ranges = platform.throughput.iter().filter_map(|host| host.range(Scope::Overall));
            super::Range::spanning(ranges).map(|range| if above { range.max.percent } else { range.min.percent })
        }
        _ => platform
            .metrics
            .iter()
            .find(|measured| measured.name.eq_ignore_ascii_case(metric))
            .map(|measured| percent(measured.sums)),
    }
}

impl FromStr for FailOn {
    type Err = String;

    fn from_str(list: &str) -> Result<Self, String> {
        let mut fail_on = FailOn::default();
        for item in list.split(',').map(str::trim) {
            match item.to_ascii_lowercase().as_str() {
                "none" => fail_on.lenient = true,
                "failed" | "incomplete" => {}
                "diffs" => fail_on.gates.push(Gate::Diffs),
                "warnings" => fail_on.gates.push(Gate::Warnings),
                _ => fail_on.gates.push(threshold(item).ok_or_else(|| {
                    format!("\"{item}\" is not none, diffs, warnings or a threshold such as \"size>0.1%\" (quote it, or the shell takes the >)")
                })?),
            }
        }
        Ok(fail_on)
    }
}

fn threshold(item: &str) -> Option<Gate> {
    let (metric, limit) = item.split_once(['>', '<']).filter(|(metric, _)| !metric.trim().is_empty())?;
    let percent = limit.strip_suffix('%')?.trim().parse().ok().filter(|percent: &f64| percent.is_finite())?;
    Some(Gate::Threshold { metric: metric.trim().to_owned(), above: item.contains('>'), percent })
}

impl fmt::Display for Gate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Gate::Diffs => f.write_str("diffs"),
            Gate::Warnings => f.write_str("warnings"),
            Gate::Threshold { metric, above, percent } => {
                write!(f, "{metric}{}{percent}%", if *above { '>' } else { '<' })
            }
        }
    }
}
