//! The job file, and the inputs of a run.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Kind, Measurement, Metric, Provenance};

pub const JOB_FORMAT: &str = "jit-report/job";
/// Raised when an older reader would misread the file. A new optional field does not raise it.
pub const JOB_VERSION: u32 = 1;
const MAX_SHARDS: u32 = 100_000;

/// What one job of a pipeline found.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(title = "jit-report job file")]
pub struct Job {
    #[schemars(extend("const" = JOB_FORMAT))]
    pub format: String,
    #[schemars(extend("const" = JOB_VERSION))]
    pub version: u32,
    /// Where the job ran. Throughput from different hosts is kept apart.
    #[serde(default)]
    pub host: Option<String>,
    #[serde(default)]
    pub shard: Option<Shard>,
    /// Of differing results for one collection, the highest attempt wins.
    #[serde(default = "first_attempt")]
    pub attempt: u32,
    #[serde(default)]
    pub provenance: Provenance,
    #[serde(default)]
    pub metrics: Vec<Metric>,
    #[serde(rename = "results")]
    pub measurements: Vec<Measurement>,
}

fn first_attempt() -> u32 {
    1
}

impl Job {
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a job has only string keys") + "\n"
    }
}

impl Default for Job {
    fn default() -> Self {
        Self {
            format: JOB_FORMAT.to_owned(),
            version: JOB_VERSION,
            host: None,
            shard: None,
            attempt: first_attempt(),
            provenance: Provenance::default(),
            metrics: Vec::new(),
            measurements: Vec::new(),
        }
    }
}

/// Which part of its collections a job covers, as `I/N` with I counted from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    pub index: u32,
    pub count: u32,
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text.split_once('/').and_then(|(i, n)| i.trim().parse().ok().zip(n.trim().parse().ok()));
        numbers
            .map(|(index, count)| Shard { index, count })
            .filter(|shard| (1..=shard.count).contains(&shard.index) && shard.count <= MAX_SHARDS)
            .ok_or_else(|| {
                format!("expected a shard as I/N with I from 1 to N and N at most {MAX_SHARDS}, such as 2/4")
            })
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

impl TryFrom<String> for Shard {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> String {
        shard.to_string()
    }
}

/// A job, and the file to name when it is in conflict.
#[derive(Debug)]
pub struct Sourced {
    pub source: String,
    pub job: Job,
}

/// An input that gave no job, or should have been there and was not.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Problem {
    /// `error` names the file.
    Unreadable { platform: Option<String>, error: String },
    /// A work item uploaded a stand-in for its summary.
    Placeholder { platform: Option<String>, file: String },
    /// Numbered work items of which there is no summary.
    MissingWorkItems { platform: String, kind: Option<Kind>, numbers: Vec<u32> },
}

/// Everything that was found for a run.
#[derive(Debug, Default)]
pub struct Inputs {
    pub jobs: Vec<Sourced>,
    pub problems: Vec<Problem>,
}

impl Inputs {
    /// A run of one job that was never a file.
    pub fn of(job: Job) -> Self {
        Self { jobs: vec![Sourced { source: "this job".to_owned(), job }], problems: Vec::new() }
    }
}
