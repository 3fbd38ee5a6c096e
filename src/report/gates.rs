//! The conditions on which a run fails its pipeline.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use super::platform::Platform;
use super::reading::{self, Reading};
use super::warning::Warning;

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
    /// `none`: the verdicts `failed` and `incomplete` do not fail the run, unless the list names them too.
    lenient: bool,
    names_failed: bool,
    names_incomplete: bool,
    gates: Vec<Gate>,
}

pub struct Trip<'a> {
    pub gate: &'a Gate,
    pub platform: Option<&'a str>,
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

    pub(super) fn fails_on(&self, has_failures: bool, warnings: &[Warning<'_>]) -> bool {
        let has_gap = warnings.iter().any(|warning| warning.cause.is_gap());
        (has_failures && (!self.lenient || self.names_failed)) || (has_gap && (!self.lenient || self.names_incomplete))
    }

    pub(super) fn trips<'a>(&'a self, platforms: &[Platform<'a>], warnings: &[Warning<'a>]) -> Vec<Trip<'a>> {
        let mut by_platform = BTreeMap::<Option<&str>, Vec<&Warning<'a>>>::new();
        warnings.iter().for_each(|warning| by_platform.entry(warning.platform).or_default().push(warning));
        let of = |platform| by_platform.get(&platform).map_or(&[][..], Vec::as_slice);
        let mut trips = Vec::new();
        for gate in &self.gates {
            let of_run = match gate {
                Gate::Warnings => (!warnings.is_empty()).then_some(Reading::Count(warnings.len() as u64)),
                Gate::Diffs | Gate::Threshold { .. } if platforms.is_empty() => Some(Reading::Unmeasured),
                Gate::Diffs | Gate::Threshold { .. } => {
                    of(None).iter().any(|warning| warning.cause.is_gap()).then_some(Reading::Partial(Vec::new()))
                }
            };
            trips.extend(of_run.map(|reading| Trip { gate, platform: None, reading }));
            for platform in platforms {
                let warnings = of(Some(platform.name));
                let reading = match gate {
                    Gate::Warnings => None,
                    Gate::Diffs => reading::of_diffs(platform, warnings),
                    Gate::Threshold { metric, above, percent } => {
                        reading::of_threshold(metric, *above, *percent, platform, warnings)
                    }
                };
                trips.extend(reading.map(|reading| Trip { gate, platform: Some(platform.name), reading }));
            }
        }
        trips
    }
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
                "warnings" => fail_on.gates.push(Gate::Warnings),
                _ => fail_on.gates.push(threshold(item).ok_or_else(|| {
                    format!("\"{item}\" is not none, failed, incomplete, diffs, warnings or a threshold such as \"size>0.1%\" (quote it, or the shell takes the >)")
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
