//! The one word that says whether to act.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

/// What a run, or one platform of it, amounts to. The first that applies wins.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Verdict {
    /// The diff compiler failed on a context on which the base did not.
    Failed,
    /// Something is missing, so diffs may have gone unseen.
    Incomplete,
    /// A method or a datum changed, or exists on one side only.
    Diffs,
    /// There are diffs, and every one of them is known.
    KnownDiffs,
    /// Object code is not proved equal, and moved addresses explain every difference.
    LayoutOnly,
    /// Code was compared, and none changed.
    NoDiffs,
    /// No code was compared: only the compiler's own work was measured.
    ThroughputOnly,
}

impl Verdict {
    /// Whether it says that the run changed no code. The headline must then say what was set aside.
    pub(crate) fn is_all_clear(self) -> bool {
        matches!(self, Verdict::NoDiffs | Verdict::KnownDiffs)
    }

    pub(crate) fn needs_no_action(self) -> bool {
        !matches!(self, Verdict::Failed | Verdict::Incomplete | Verdict::Diffs)
    }

    /// The first that any platform has. A gap that belongs to no platform makes the run incomplete too.
    pub(super) fn of_run(platforms: impl Iterator<Item = Verdict>, has_gap: bool) -> Verdict {
        let gap = has_gap.then_some(Verdict::Incomplete);
        platforms.chain(gap).min_by_key(|&verdict| verdict as u8).unwrap_or(Verdict::Incomplete)
    }
}

/// The word that the summary JSON uses, such as `no-diffs`.
impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
