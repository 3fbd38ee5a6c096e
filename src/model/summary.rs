//! What a later command reads of a stored summary: for `--previous`, `--known` and `history` alike.

use std::borrow::Cow;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Better, CodeHash, CommitDate, ContextSet, Decimal, Image, Kind, MetricChange, OneSided, Pair, Tier, Tiers, Unit,
    Word,
};

pub const SUMMARY_FORMAT: &str = "jit-report/summary";
/// What a summary and a report call code that has no name.
pub const UNNAMED: &str = "(unnamed)";
pub const SUMMARY_VERSION: u32 = 1;

/// Enough to place a summary in a chain.
#[derive(Debug, Deserialize)]
pub struct SummaryHead {
    #[serde(default)]
    pub verdict: String,
    pub compared: Commits,
    #[serde(default)]
    pub warnings: Vec<StoredWarning>,
}

#[derive(Debug, Deserialize)]
pub struct Summary {
    #[serde(default)]
    pub verdict: String,
    #[serde(default)]
    pub warnings: Vec<StoredWarning>,
    pub compared: Commits,
    pub throughput: Option<PercentRange>,
    #[serde(default)]
    pub platforms: Vec<StoredPlatform>,
    #[serde(default)]
    pub patterns: Vec<StoredPattern>,
    pub collections: Vec<CollectionChanges<'static>>,
    #[serde(default)]
    pub other_collections: Vec<CollectionChanges<'static>>,
    #[serde(default)]
    pub profiles: Vec<StoredProfile>,
}

#[derive(Debug, Deserialize)]
pub struct StoredWarning {
    #[serde(default)]
    pub gap: bool,
    pub platform: Option<String>,
}

#[derive(Debug, Deserialize)]
pub struct StoredPlatform {
    pub name: String,
    #[serde(default)]
    pub verdict: String,
    pub asm: Option<Overall>,
    /// One entry for each host.
    #[serde(default)]
    pub throughput: Vec<StoredThroughput>,
    #[serde(default)]
    pub metrics: Vec<StoredMetric>,
    #[serde(default)]
    pub sections: Vec<StoredSize<u64>>,
    #[serde(default)]
    pub data: Vec<StoredSize<Option<u64>>>,
}

#[derive(Debug, Deserialize)]
pub struct Overall {
    pub overall: StoredCounts,
}

#[derive(Debug, Deserialize)]
pub struct StoredCounts {
    base_bytes: u64,
    diff_bytes: u64,
    only_in_base_bytes: Option<u64>,
    only_in_diff_bytes: Option<u64>,
}

impl StoredCounts {
    /// The size of all the code, one-sided methods included.
    pub fn all_bytes(&self) -> Pair<u64> {
        let mut bytes = Pair::new(self.base_bytes, self.diff_bytes);
        bytes += Pair::new(self.only_in_base_bytes, self.only_in_diff_bytes).map(Option::unwrap_or_default);
        bytes
    }
}

#[derive(Debug, Deserialize)]
pub struct StoredThroughput {
    #[serde(default)]
    pub unit: Unit,
    #[serde(default)]
    pub collections: Vec<String>,
    pub overall: Option<PercentRange>,
}

#[derive(Debug, Deserialize)]
pub struct StoredMetric {
    pub name: String,
    pub better: Better,
    pub base: Decimal,
    pub diff: Decimal,
}

#[derive(Debug, Deserialize)]
pub struct StoredSize<T> {
    pub name: String,
    pub base_bytes: T,
    pub diff_bytes: T,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct StoredPattern {
    pub description: String,
    pub methods: u64,
    pub delta_bytes: i64,
}

#[derive(Debug, Deserialize)]
pub struct StoredProfile {
    pub platform: String,
    pub host: Option<String>,
    pub collection: String,
    pub unit: Unit,
    pub base: u64,
    pub diff: u64,
    /// Every function that moved.
    pub entries: Vec<StoredCost>,
}

#[derive(Debug, Deserialize)]
pub struct StoredCost {
    pub object: Option<Word>,
    pub name: Word,
    pub base: u64,
    pub diff: u64,
}

/// The commits that the jobs named. More than one on a side means that they disagreed.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Commits {
    pub base_commits: Vec<String>,
    pub diff_commits: Vec<String>,
    /// Of the diff's commit.
    #[serde(default)]
    pub commit_date: Option<CommitDate>,
}

/// The least and greatest change in instructions executed, over the collections that have any.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PercentRange {
    pub min_percent: f64,
    pub max_percent: f64,
}

/// What one collection compared, and every method of it that changed.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct CollectionChanges<'a> {
    pub platform: Cow<'a, str>,
    pub name: Cow<'a, str>,
    #[serde(default)]
    pub kind: Kind,
    #[serde(default)]
    pub host: Option<Cow<'a, str>>,
    /// False if a part of the collection is missing, so that a method not listed may have changed all the same.
    pub complete: bool,
    /// `[name, base bytes, diff bytes]`.
    pub changed_methods: Vec<(Cow<'a, str>, u32, u32)>,
    /// The context number of each of `changed_methods`. Empty where methods are known by name alone.
    #[serde(default)]
    pub changed_contexts: Vec<u32>,
    /// The rest of each of `changed_methods`. Empty in a summary that has no `totals`.
    #[serde(default)]
    pub changed_details: Vec<ChangeDetails<'a>>,
    /// The methods that only one side has, without their code.
    #[serde(default)]
    pub one_sided: Vec<OneSided>,
    /// Whether its files were paired by their paths in two folders, so that a file has one name in every run.
    #[serde(default)]
    pub in_folders: bool,
    /// As in the job file, like `image`.
    #[serde(default)]
    pub totals: Option<Tiers>,
    #[serde(default)]
    pub image: Option<Image>,
    /// How many contexts were attempted.
    #[serde(default)]
    pub contexts: u64,
    /// Which of them both sides compiled, if the inputs say.
    #[serde(default)]
    pub compared_contexts: Option<ContextSet>,
    /// The methods known to be one-sided, damaged or failing, in name order.
    #[serde(default)]
    pub uncompared_methods: Vec<Cow<'a, str>>,
    /// How many more were not compared, whose names are not known.
    #[serde(default)]
    pub uncompared_unnamed: u64,
}

/// These fields are those of a job's method.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ChangeDetails<'a> {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<Word>,
    /// Its place in its base file, where it has no context number.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub position: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tier: Option<Tier>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tier_name: Option<Word>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hashes: Option<Pair<CodeHash>>,
    #[serde(default, skip_serializing_if = "super::is_default")]
    pub addresses: Pair<Option<CodeHash>>,
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    pub metrics: Cow<'a, [MetricChange]>,
}
