//! The conditions on which a run fails its pipeline.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use super::counts::Counts;
use super::platform::Platform;
use super::reading::{self, Limit, Reading};
use super::runtime::{self, RunTime};
use super::throughput::Point;
use super::warning::Warning;
use crate::merge::Merged;
use crate::model::{Kind, Scope};

#[derive(Debug, Clone, PartialEq)]
pub enum Gate {
    /// Any diff, even a known one, and object code that was not proved equal.
    Diffs,
    /// Like `Diffs`, but known diffs and a change of layout alone pass.
    NewDiffs,
    Warnings,
    /// How much one method may grow.
    Method(Limit),
    /// How much slower one method may be, in percent of the base's whole run.
    Runtime(f64),
    /// `size`, `ram`, `throughput` or a metric's name, and the change that it may not go above, or below.
    Threshold {
        metric: String,
        above: bool,
        limit: Limit,
    },
}

impl Gate {
    pub fn is_on_metric(&self, name: &str) -> bool {
        matches!(self, Gate::Threshold { metric, .. } if metric.eq_ignore_ascii_case(name))
    }

    pub fn percent_limit(&self) -> Option<f64> {
        match *self {
            Gate::Runtime(percent)
            | Gate::Method(Limit::Percent(percent))
            | Gate::Threshold { limit: Limit::Percent(percent), .. } => Some(percent),
            _ => None,
        }
    }
}

/// The list that `--fail-on` takes.
#[derive(Debug, Clone, Default)]
pub struct FailOn {
    /// `none`: the verdicts `failed` and `incomplete` do not fail the run, unless the list names them too.
    lenient: bool,
    names_failed: bool,
    names_incomplete: bool,
    gates: Vec<Gate>,
}

pub struct Trip<'a> {
    pub gate: &'a Gate,
    pub platform: Option<&'a str>,
    /// Where the figure is worst, if the gate read one.
    pub collection: Option<&'a str>,
    pub reading: Reading<'a>,
}

impl FailOn {
    pub fn join(lists: impl IntoIterator<Item = FailOn>) -> FailOn {
        lists.into_iter().fold(FailOn::default(), |all, list| FailOn {
            lenient: all.lenient || list.lenient,
            names_failed: all.names_failed || list.names_failed,
            names_incomplete: all.names_incomplete || list.names_incomplete,
            gates: [all.gates, list.gates].concat(),
        })
    }

    pub(super) fn fails_on(&self, has_failures: bool, has_gap: bool) -> bool {
        (has_failures && (!self.lenient || self.names_failed)) || (has_gap && (!self.lenient || self.names_incomplete))
    }

    pub(super) fn trips<'a>(
        &'a self,
        platforms: &[Platform<'a>],
        runs: &[RunTime<'a>],
        warnings: &[Warning<'a>],
    ) -> Vec<Trip<'a>> {
        let mut by_platform = BTreeMap::<Option<&str>, Vec<&Warning<'a>>>::new();
        warnings.iter().for_each(|warning| by_platform.entry(warning.platform).or_default().push(warning));
        let of = |platform| by_platform.get(&platform).map_or(&[][..], Vec::as_slice);
        let mut trips = Vec::new();
        for gate in &self.gates {
            let of_run = match gate {
                Gate::Warnings => (!warnings.is_empty()).then_some(Reading::Count(warnings.len() as u64)),
                _ if platforms.is_empty() => Some(Reading::Unmeasured),
                _ => of(None).iter().any(|warning| warning.cause.is_gap()).then_some(Reading::Partial(Vec::new())),
            };
            trips.extend(of_run.map(|reading| Trip { gate, platform: None, collection: None, reading }));
            for platform in platforms {
                let warnings = of(Some(platform.name));
                let reading = match gate {
                    Gate::Warnings => None,
                    Gate::Method(limit) => reading::of_growth(*limit, platform, warnings),
                    Gate::Runtime(limit) => runtime::reading(*limit, runs, platform.name, warnings),
                    Gate::Diffs => reading::of_diffs(platform, warnings),
                    Gate::NewDiffs => reading::of_new_diffs(platform, warnings),
                    Gate::Threshold { metric, above, limit } => {
                        reading::of_threshold(metric, *above, *limit, platform, warnings)
                    }
                };
                trips.extend(reading.map(|reading| Trip {
                    gate,
                    platform: Some(platform.name),
                    collection: worst_collection(gate, &reading, platform).filter(|_| !platform.is_one_comparison()),
                    reading,
                }));
            }
        }
        trips
    }
}

/// The collection that moved furthest in the direction that a gate guards: in percent for throughput, else in its sum.
fn worst_collection<'a>(gate: &Gate, reading: &Reading<'a>, platform: &Platform<'a>) -> Option<&'a str> {
    let (metric, sign) = match (gate, reading) {
        (_, Reading::Grew { worst, .. }) => return Some(worst.collection()),
        (Gate::Threshold { metric, above, .. }, Reading::Percent(_) | Reading::Bytes(_) | Reading::FromZero) => {
            (metric, if *above { 1.0 } else { -1.0 })
        }
        _ => return None,
    };
    let change = |merged: &&'a Merged| {
        let counts = Counts::over(&[merged], Scope::Overall);
        let change = match metric.to_ascii_lowercase().as_str() {
            "throughput" if merged.measurement.kind != Kind::Throughput => return None,
            "throughput" => Point::of(&merged.measurement, Scope::Overall)?.percent,
            "ram" => counts.ram_bytes().delta() as f64,
            name if reading::is_size(name) => counts.stored_bytes().delta() as f64,
            name => counts.totals.metrics.iter().find(|(own, _)| own.eq_ignore_ascii_case(name))?.1.change().to_f64(),
        };
        Some((change * sign, merged.measurement.collection.as_str())).filter(|(change, _)| *change > 0.0)
    };
    platform.measurements.iter().filter_map(change).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, name)| name)
}

impl FromStr for FailOn {
    type Err = String;

    fn from_str(list: &str) -> Result<Self, String> {
        let mut fail_on = FailOn::default();
        for item in list.split(',').map(str::trim) {
            match item.to_ascii_lowercase().as_str() {
                "none" => fail_on.lenient = true,
                "failed" => fail_on.names_failed = true,
                "incomplete" => fail_on.names_incomplete = true,
                "diffs" => fail_on.gates.push(Gate::Diffs),
                "new-diffs" => fail_on.gates.push(Gate::NewDiffs),
                "warnings" => fail_on.gates.push(Gate::Warnings),
                _ => fail_on.gates.push(threshold(item).ok_or_else(|| {
                    format!(
                        "\"{item}\" is not none, failed, incomplete, diffs, new-diffs, warnings or a threshold such \
                         as \"size>0.1%\", \"ram>4096B\" or \"method>100B\" (quote it, or the shell takes the >)"
                    )
                })?),
            }
        }
        Ok(fail_on)
    }
}

fn threshold(item: &str) -> Option<Gate> {
    let (metric, limit) = item.split_once(['>', '<'])?;
    let metric = metric.trim();
    let name = metric.to_ascii_lowercase();
    let above = item.contains('>');
    let is_method = name == "method";
    let limit = match limit.strip_suffix(['B', 'b']) {
        Some(bytes) if is_method || name == "ram" || reading::is_size(&name) => {
            Limit::Bytes(bytes.trim().parse().ok()?)
        }
        _ => Limit::Percent(limit.strip_suffix('%')?.trim().parse().ok().filter(|percent: &f64| percent.is_finite())?),
    };
    match limit {
        _ if metric.is_empty() => None,
        Limit::Percent(percent) if name == "runtime" => above.then_some(Gate::Runtime(percent)),
        _ if is_method => above.then_some(Gate::Method(limit)),
        _ => Some(Gate::Threshold { metric: metric.to_owned(), above, limit }),
    }
}

impl fmt::Display for Gate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Gate::Diffs => f.write_str("diffs"),
            Gate::NewDiffs => f.write_str("new-diffs"),
            Gate::Runtime(percent) => write!(f, "runtime>{percent}%"),
            Gate::Warnings => f.write_str("warnings"),
            Gate::Method(limit) => write!(f, "method>{limit}"),
            Gate::Threshold { metric, above, limit } => write!(f, "{metric}{}{limit}", if *above { '>' } else { '<' }),
        }
    }
}
