//! The words that depend on what kind of code the run compared.

use crate::report::Report;

#[derive(Clone, Copy)]
pub struct Terms {
    pub noun: &'static str,
    pub capitalized: &'static str,
    /// Whether code has tiers and context numbers, as a JIT's does.
    pub has_contexts: bool,
}

impl Terms {
    pub fn of(report: &Report<'_>) -> Terms {
        let has_contexts = !report.counts.as_ref().is_some_and(|counts| counts.is_whole_program);
        Terms { noun: report.noun(), capitalized: if has_contexts { "Method" } else { "Function" }, has_contexts }
    }
}
