//! What taking off known diffs leaves on a run. None of it is stored in a job file.

use std::sync::Arc;

use super::{Kind, Overlap, Pair, Word};

/// A diff of the run that a known summary has too, and that is therefore left out.
#[derive(Debug, Clone)]
pub struct KnownDiff {
    pub name: Arc<str>,
    /// `None` on a side that lacks it.
    pub bytes: Pair<Option<u64>>,
    /// The commit of the last summary that changed it, or else that summary's file name.
    pub commit: Option<Word>,
    pub is_datum: bool,
    /// Set where a hash was missing, so that it was matched by its size and metrics alone.
    pub by_figures: bool,
    /// Set where the two runs have other addresses or padding in it, which may be noise or a change.
    pub has_other_addresses: bool,
}

#[derive(Debug, Default)]
pub struct Known {
    /// The commit of each summary that was taken off, or else its file's name. Oldest first.
    pub sources: Vec<Word>,
    /// One for each of the run's own diffs that meets a known one.
    pub overlaps: Vec<Overlap>,
    pub misfits: Vec<Misfit>,
}

/// Something that was not taken off.
#[derive(Debug, PartialEq)]
pub struct Misfit {
    pub file: String,
    /// The platform, the collection and the kind of the run's result. `None` if it concerns them all.
    pub result: Option<(String, String, Kind)>,
    pub reason: Unfit,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Unfit {
    Unreadable(String),
    Incomplete,
    /// The summary's base commit, and the one that it should have.
    OtherCommit(String, String),
    /// No summary leads on from the first commit toward the second.
    Hole(String, String),
    /// The run does not say between which commits a folder's chain should lead.
    NoCommits,
    /// The summary lacks this result.
    Absent,
    /// The two bases differ in size, or in the instructions that they executed.
    OtherBase,
    OtherContexts,
    /// Its change made contexts fail, or mended them.
    OtherFailures,
    /// This method has other code in the summary's base.
    OtherCode(String),
    /// Timings cannot be taken off each other.
    Timings,
    /// The release that wrote the summary did not record the thing named here.
    Unrecorded(&'static str),
    /// These metrics cannot be worked out, and are left out.
    Metrics(Vec<String>),
}
