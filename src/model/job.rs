//! The job file.

use std::fmt;
use std::io::{self, BufWriter, Write};
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{InputFile, Measurement, Metric, Provenance, rows};

pub const JOB_FORMAT: &str = "jit-report/job";
/// The version that is written. Every earlier one can be read too.
pub const JOB_VERSION: u32 = 3;
const MAX_SHARDS: u32 = 100_000;

/// What one job of a pipeline found.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(title = "jit-report job file")]
pub struct Job {
    #[schemars(extend("const" = JOB_FORMAT))]
    pub format: String,
    #[schemars(range(min = 1, max = JOB_VERSION))]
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
    /// What looked like an input of this job, and gave no figures.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub passed_over: Vec<InputFile>,
}

fn first_attempt() -> u32 {
    1
}

impl Job {
    pub fn to_json(&self) -> String {
        let mut bytes = Vec::new();
        self.write_json(&mut bytes).expect("a job has only string keys");
        String::from_utf8(bytes).expect("JSON is UTF-8")
    }

    /// The same text, without its ever being whole in memory.
    pub fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut out = BufWriter::with_capacity(1 << 18, out);
        rows::write_json(self, &mut out)?;
        out.write_all(b"\n")?;
        out.flush()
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
            passed_over: Vec::new(),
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
