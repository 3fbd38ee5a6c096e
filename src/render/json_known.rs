//! The summary's `known`. Doc comments here become the descriptions in `jit-report schema summary`.

use schemars::JsonSchema;
use serde::Serialize;

use crate::model::Word;
use crate::report::KnownDiffs;

/// What `--known` took off. Every other figure is about the run's own diffs.
#[derive(Serialize, JsonSchema)]
pub struct Known<'a> {
    /// Changed, added and removed methods whose diff is wholly known.
    methods: u64,
    /// The changed, added and removed data of object code whose diff is wholly known.
    data: u64,
    /// Those of `methods` that had no hash, and are known by their figures.
    by_figures: u64,
    /// The run's own diffs that also have known changes.
    changed_further: u64,
    /// The run's own diffs that go back to the stale base's code.
    reverted: u64,
    /// The commit of each summary that was taken off, or else its file's name. Oldest first.
    commits: &'a [Word],
}

impl<'a> Known<'a> {
    pub fn of(known: &KnownDiffs<'a>) -> Self {
        Known {
            methods: known.count(|diff| !diff.is_datum),
            data: known.count(|diff| diff.is_datum),
            by_figures: known.count(|diff| diff.by_figures),
            changed_further: known.changed_further,
            reverted: known.reverted,
            commits: known.sources,
        }
    }
}
