//! The positional JSON that `superpmi.py --summary_as_json` writes for asmdiffs, tpdiff and metricdiff.

use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;
use std::path::Path;
use std::str::FromStr;

use serde::Deserialize;
use serde::de::{self, IgnoredAny};

use crate::error::{Error, Result};
use crate::io::json;
use crate::model::{Kind, Pair};

/// The native compiler, and whether it used profile-guided optimization.
pub type Build = Option<(String, bool)>;

pub struct Summary {
    pub options: Pair<Vec<String>>,
    pub builds: Pair<Build>,
    pub entries: Entries,
}

pub enum Entries {
    Asm(Vec<AsmEntry>),
    Throughput(Vec<ThroughputEntry>),
    Metrics(Vec<MetricsEntry>),
}

/// Fields are read by position.
#[derive(Deserialize)]
pub struct AsmEntry {
    pub collection: String,
    pub base: Groups,
    pub diff: Groups,
    pub rows: Vec<AsmRow>,
    _analysis: IgnoredAny,
    pub examples: Vec<Example>,
}

#[derive(Deserialize)]
pub struct Example {
    pub label: String,
    pub row: AsmRow,
    pub text: String,
}

#[derive(Deserialize)]
pub struct ThroughputEntry {
    pub collection: String,
    pub base: Groups,
    pub diff: Groups,
    /// Absent before June 2026.
    #[serde(default)]
    pub rows: Vec<ThroughputRow>,
}

#[derive(Deserialize)]
pub struct MetricsEntry {
    pub collection: String,
    pub names: Vec<String>,
    pub base: BTreeMap<String, f64>,
    pub diff: BTreeMap<String, f64>,
}

/// One side's totals. `Overall` is the sum of these two.
#[derive(Deserialize)]
pub struct Groups {
    #[serde(rename = "MinOpts")]
    pub minopts: Group,
    #[serde(rename = "FullOpts")]
    pub fullopts: Group,
}

#[derive(Deserialize)]
pub struct Group {
    #[serde(rename = "Successful compiles")]
    pub successful: u32,
    #[serde(rename = "Missing compiles")]
    pub missing: u32,
    #[serde(rename = "Failing compiles")]
    pub failing: u32,
    #[serde(rename = "Contexts with diffs")]
    pub changed: u32,
    #[serde(rename = "Diffed contexts")]
    pub compared: u32,
    #[serde(rename = "Diffed code bytes")]
    pub bytes: u64,
    #[serde(rename = "Diff executed instructions")]
    pub instructions: u64,
    #[serde(rename = "Diffed PerfScore")]
    pub perfscore: Option<f64>,
    #[serde(rename = "Relative PerfScore Geomean")]
    pub perfscore_geomean: Option<f64>,
}

#[derive(Deserialize)]
pub struct AsmRow {
    #[serde(rename = "Context")]
    pub context: Quoted<u32>,
    #[serde(rename = "Method full name", default)]
    pub name: String,
    #[serde(rename = "Base ActualCodeBytes", alias = "Base size")]
    pub base_bytes: Quoted<u32>,
    #[serde(rename = "Diff ActualCodeBytes", alias = "Diff size")]
    pub diff_bytes: Quoted<u32>,
    #[serde(rename = "Base PerfScore")]
    pub base_perfscore: Option<Quoted<f64>>,
    #[serde(rename = "Diff PerfScore")]
    pub diff_perfscore: Option<Quoted<f64>>,
}

#[derive(Deserialize)]
pub struct ThroughputRow {
    #[serde(rename = "Context")]
    pub context: Quoted<u32>,
    #[serde(rename = "MinOpts")]
    pub minopts: Quoted<bool>,
    #[serde(rename = "Base instructions")]
    pub base: Quoted<u64>,
    #[serde(rename = "Diff instructions")]
    pub diff: Quoted<u64>,
}

/// A value that the driver copied from the CSV as a string.
#[derive(Clone, Copy)]
pub struct Quoted<T>(pub T);

impl<'de, T: FromStr> Deserialize<'de> for Quoted<T> {
    fn deserialize<D: de::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor<T>(PhantomData<T>);

        impl<T: FromStr> de::Visitor<'_> for Visitor<T> {
            type Value = Quoted<T>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "a string that holds a {}", std::any::type_name::<T>())
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Quoted<T>, E> {
                let value = text.parse().or_else(|_| text.trim().to_ascii_lowercase().parse());
                value.map(Quoted).map_err(|_| E::invalid_value(de::Unexpected::Str(text), &self))
            }
        }

        deserializer.deserialize_str(Visitor(PhantomData))
    }
}

/// Whether a work item wrote this in place of a summary. It means no result, not no diffs.
pub fn is_placeholder(text: &[u8]) -> bool {
    matches!(text.trim_ascii(), b"" | b"<empty>" | b"\"<empty>\"")
}

/// The file does not say its kind, so its shape decides.
pub fn kind_of(path: &Path, text: &[u8]) -> Result<Kind> {
    type Options = Vec<String>;
    match json::parse::<Vec<IgnoredAny>>(path, text)?.len() {
        5 => Ok(Kind::Throughput),
        3 => {
            let (_, _, entries): (Options, Options, Vec<Vec<IgnoredAny>>) = json::parse(path, text)?;
            Ok(if entries.first().is_some_and(|entry| entry.len() == 4) { Kind::Metrics } else { Kind::Asm })
        }
        length => Err(Error::in_file(
            path,
            format_args!("a summary of superpmi.py has 3 or 5 elements, and this has {length}"),
        )),
    }
}

pub fn parse(path: &Path, text: &[u8], kind: Kind) -> Result<Summary> {
    let summary = |base, diff, builds, entries| Summary { options: Pair::new(base, diff), builds, entries };
    match kind {
        Kind::Asm => json::parse(path, text)
            .map(|(base, diff, entries)| summary(base, diff, Pair::default(), Entries::Asm(entries))),
        Kind::Metrics => json::parse(path, text)
            .map(|(base, diff, entries)| summary(base, diff, Pair::default(), Entries::Metrics(entries))),
        Kind::Throughput => json::parse(path, text).map(|(base_build, diff_build, base, diff, entries)| {
            summary(base, diff, Pair::new(base_build, diff_build), Entries::Throughput(entries))
        }),
    }
}
