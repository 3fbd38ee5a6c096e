//! Which two compilers were compared.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{CommitDate, Pair, Side};

/// Which two compilers were compared and how, as far as is known.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Provenance {
    pub commits: Pair<Option<String>>,
    /// Of the diff's commit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit_date: Option<CommitDate>,
    /// The commit that the base should have been built from.
    pub wanted_base_commit: Option<String>,
    /// Set when the search for a baseline said that it did not find the wanted one.
    pub baseline_substituted: bool,
    /// How many JIT commits the base is older than the wanted one.
    pub commits_behind: Option<u32>,
    pub jit_ee_guid: Option<String>,
    /// JIT options as typed, such as `JitDoCSE=0`.
    pub options: Pair<Vec<String>>,
    /// The native compiler that built each JIT.
    pub compilers: Pair<Option<String>>,
    /// Whether each JIT is known to be built with native profile-guided optimization.
    pub native_pgo: Pair<bool>,
    /// Set when a log says that the replay, or one of its workers, crashed.
    pub lost_work: bool,
}

impl Provenance {
    /// Takes from `other` what this one does not say.
    pub fn or(mut self, other: &Provenance) -> Provenance {
        // `other`'s count of commits behind holds only if the two agree on the base and on the wanted base.
        if may_be_same_commit(self.commits.base.as_deref(), other.commits.base.as_deref())
            && may_be_same_commit(self.wanted_base_commit.as_deref(), other.wanted_base_commit.as_deref())
        {
            self.commits_behind = self.commits_behind.or(other.commits_behind);
        }
        self.lost_work |= other.lost_work;
        self.baseline_substituted |= other.baseline_substituted;
        self.wanted_base_commit = self.wanted_base_commit.or_else(|| other.wanted_base_commit.clone());
        self.commit_date = self.commit_date.or(other.commit_date);
        self.jit_ee_guid = self.jit_ee_guid.or_else(|| other.jit_ee_guid.clone());
        for side in Side::BOTH {
            self.commits[side] = self.commits[side].take().or_else(|| other.commits[side].clone());
            self.compilers[side] = self.compilers[side].take().or_else(|| other.compilers[side].clone());
            self.native_pgo[side] |= other.native_pgo[side];
            if self.options[side].is_empty() {
                self.options[side].clone_from(&other.options[side]);
            }
        }
        self
    }

    pub fn is_stale(&self) -> bool {
        self.baseline_substituted
            || !may_be_same_commit(self.commits.base.as_deref(), self.wanted_base_commit.as_deref())
    }
}

/// A commit that is not known may be any.
pub fn may_be_same_commit(one: Option<&str>, other: Option<&str>) -> bool {
    one.zip(other).is_none_or(|(one, other)| same_commit(one, other))
}

/// The fewest digits to which a commit's hash may be abbreviated.
pub(super) const SHORTEST_HASH: usize = 4;

/// Whether two hashes name one commit, though one may be abbreviated.
pub fn same_commit(one: &str, other: &str) -> bool {
    let shared = one.len().min(other.len());
    let is_hash = |text: &str| text.bytes().all(|byte| byte.is_ascii_hexdigit());
    one == other
        || (shared >= SHORTEST_HASH
            && is_hash(one)
            && is_hash(other)
            && one[..shared].eq_ignore_ascii_case(&other[..shared]))
}
