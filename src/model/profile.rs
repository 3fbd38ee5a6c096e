//! Where a compiler's work went in one workload.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Pair;

/// Where a compiler's work went in one workload.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Profile {
    pub total: Pair<u64>,
}
