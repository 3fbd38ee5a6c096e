//! What a metric is called and which way is good.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The one metric that also gets a geometric mean.
pub const PERFSCORE: &str = "PerfScore";

/// Which way a metric should move.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Better {
    Lower,
    Higher,
    #[default]
    Neither,
}

/// Describes a metric. One that a job uses without describing it has no unit and no direction.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Metric {
    pub name: String,
    /// A plural, such as `bytes`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
    #[serde(default)]
    pub better: Better,
}
