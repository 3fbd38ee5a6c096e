//! What a profile of the compiled program says, for a program that reads it without parsing JSON.

use super::Report;
use crate::model::{CodeState, Side};
use crate::report::{Movement, RunTime, TimeRow};

/// The time that a profiled program spent in one method, with all its tiers, or in code that was not compared.
#[derive(Clone, Copy)]
pub struct RunTimeRow<'a>(&'a RunTime<'a>, &'a TimeRow<'a>);

impl Report {
    /// Where each profiled collection's time went, by growth. With one side's profile the order is by time.
    pub fn run_time(&self) -> impl Iterator<Item = RunTimeRow<'_>> {
        self.judgement().runtime.iter().flat_map(|run| run.rows.iter().map(move |row| RunTimeRow(run, row)))
    }
}

impl<'a> RunTimeRow<'a> {
    /// The method's name. Outside the compared code, it is a library's file name or `(other code)`.
    pub fn name(&self) -> &'a str {
        self.1.name
    }

    /// The platform that was profiled.
    pub fn platform(&self) -> &'a str {
        &self.0.of.measurement.platform
    }

    /// The collection that was profiled.
    pub fn collection(&self) -> &'a str {
        &self.0.of.measurement.collection
    }

    /// What became of its code.
    pub fn code(&self) -> CodeState {
        self.1.code
    }

    /// Its samples or instructions in the base. `None` if that side has no profile.
    pub fn base(&self) -> Option<u64> {
        self.0.measured.has(Side::Base).then_some(self.1.samples.base)
    }

    /// Its samples or instructions in the diff. `None` if that side has no profile.
    pub fn diff(&self) -> Option<u64> {
        self.0.measured.has(Side::Diff).then_some(self.1.samples.diff)
    }

    /// How much slower it is, in percent of the base's whole run, or if negative how much faster. `None` unless that
    /// is beyond noise. Methods between which inlining moved time count together, and their caller has the figure.
    pub fn slowdown_percent(&self) -> Option<f64> {
        (self.1.is_lead() && matches!(self.1.verdict, Movement::Slower | Movement::Faster))
            .then(|| self.0.percent(self.1))
    }
}

impl std::fmt::Debug for RunTimeRow<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("RunTimeRow").field("name", &self.name()).finish_non_exhaustive()
    }
}
