//! The parts of a report that a program can read without parsing JSON.

use std::borrow::Cow;

use crate::render::{self, Notice};
use crate::report::{self, Changed, Counts};

/// Something that is missing from a run, or doubtful in it.
#[derive(Debug, Clone, Copy)]
pub struct Warning<'a>(pub(super) &'a report::Warning<'a>);

impl<'a> Warning<'a> {
    /// A stable name, such as `missing-platform`.
    pub fn code(&self) -> &'static str {
        self.0.cause.code()
    }

    /// Plain text for people. Its wording may change.
    pub fn message(&self) -> String {
        Notice::of(self.0).message
    }

    /// Whether diffs may have gone unseen, which makes the run incomplete.
    pub fn is_gap(&self) -> bool {
        self.0.cause.is_gap()
    }

    /// The platform that it is about, if it is about one.
    pub fn platform(&self) -> Option<&'a str> {
        self.0.platform
    }

    /// The collection that it is about, if it is about one.
    pub fn collection(&self) -> Option<&'a str> {
        self.0.collection
    }
}

/// Sums over compared code.
#[derive(Debug, Clone, Copy)]
pub struct Totals<'a>(pub(super) &'a Counts);

impl Totals<'_> {
    /// How many methods both sides compiled.
    pub fn compared(&self) -> u64 {
        self.0.totals.compared
    }

    /// How many of those changed.
    pub fn changed(&self) -> u64 {
        self.0.totals.changed
    }

    /// How many got smaller.
    pub fn improved(&self) -> u64 {
        self.0.split.unwrap_or_default().smaller
    }

    /// How many got larger.
    pub fn regressed(&self) -> u64 {
        self.0.split.unwrap_or_default().larger
    }

    /// The size of the compared methods in the base.
    pub fn base_bytes(&self) -> u64 {
        self.0.totals.bytes.base
    }

    /// Their size in the diff.
    pub fn diff_bytes(&self) -> u64 {
        self.0.totals.bytes.diff
    }

    /// How many methods only the base has. `None` if the inputs cannot tell.
    pub fn only_in_base(&self) -> Option<u64> {
        self.0.one_sided.map(|one_sided| one_sided.methods.base)
    }

    /// How many methods only the diff has. `None` if the inputs cannot tell.
    pub fn only_in_diff(&self) -> Option<u64> {
        self.0.one_sided.map(|one_sided| one_sided.methods.diff)
    }
}

/// One compilation of a method whose code changed.
#[derive(Debug, Clone, Copy)]
pub struct ChangedMethod<'a>(pub(super) Changed<'a>);

impl<'a> ChangedMethod<'a> {
    /// Its name, or `context 17` where the compiler reported none.
    pub fn name(&self) -> Cow<'a, str> {
        self.0.method.label()
    }

    /// The platform on which it changed.
    pub fn platform(&self) -> &'a str {
        self.0.platform()
    }

    /// The collection in which it changed.
    pub fn collection(&self) -> &'a str {
        self.0.collection()
    }

    /// Its size in the base.
    pub fn base_bytes(&self) -> u32 {
        self.0.method.bytes.base
    }

    /// Its size in the diff.
    pub fn diff_bytes(&self) -> u32 {
        self.0.method.bytes.diff
    }

    /// Whether a loop's instructions changed by more than their registers and stack slots.
    pub fn changed_in_loop(&self) -> bool {
        self.0.method.account.as_ref().is_some_and(|account| !account.loops.is_empty())
    }

    /// Its change in words, such as `+103 bytes: 9 more stack stores`. The wording may change.
    pub fn account(&self) -> String {
        render::plain_account(self.0.method)
    }

    /// Its diff, if that was kept. A line starts with `-`, `+` or a space, or is `@N` for N lines that are left out.
    pub fn diff(&self) -> Option<&'a str> {
        self.0.method.diff.as_ref().map(|diff| diff.text.as_str())
    }
}
