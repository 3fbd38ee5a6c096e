//! The part of an earlier run's summary that a later run compares itself with.

use std::borrow::Cow;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub const SUMMARY_FORMAT: &str = "jit-report/summary";
pub const SUMMARY_VERSION: u32 = 1;

#[derive(Debug, Deserialize)]
pub struct Previous {
    pub compared: Commits,
    pub throughput: Option<PercentRange>,
    pub collections: Vec<CollectionChanges<'static>>,
}

/// The commits that the jobs named. More than one on a side means that they disagreed.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Commits {
    pub base_commits: Vec<String>,
    pub diff_commits: Vec<String>,
}

/// The least and greatest change in instructions executed, over the collections that have any.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PercentRange {
    pub min_percent: f64,
    pub max_percent: f64,
}

/// Every changed method of one collection whose code was compared.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct CollectionChanges<'a> {
    pub platform: Cow<'a, str>,
    pub name: Cow<'a, str>,
    /// False if a part of the collection is missing, so that a method not listed may have changed all the same.
    pub complete: bool,
    /// `[name, base bytes, diff bytes]`.
    pub changed_methods: Vec<(Cow<'a, str>, u32, u32)>,
}
