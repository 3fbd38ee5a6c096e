//! What can make a report's figures doubtful.

use super::verdict::Verdict;
use crate::merge::Conflict;
use crate::model::{Caveat, Kind, Misfit, Pair, Shard, Side, Unlike};

#[derive(Debug, Clone, PartialEq)]
pub struct Warning<'a> {
    pub platform: Option<&'a str>,
    pub collection: Option<&'a str>,
    /// The one kind of result that it concerns. `None` if it may concern any.
    pub kind: Option<Kind>,
    pub cause: Cause<'a>,
    /// Whether its place goes without saying, as in one comparison at someone's desk.
    pub is_only_place: bool,
}

/// Why a collection should have a result.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Evidence<'a> {
    /// `--expect` names it.
    Expected,
    /// The platform has another kind of result for it.
    OtherKind,
    /// Other hosts measured it for the platform, and this one did not.
    OtherHosts(&'a str),
    PreviousRun,
    /// The last run measured it on more hosts.
    PreviousHosts,
    OtherPlatforms,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Cause<'a> {
    NoInputs,
    MissingPlatform,
    MissingCollections(Evidence<'a>, Vec<&'a str>),
    MissingShards(&'a [Shard]),
    MissingWorkItems(&'a [u32]),
    Unreadable(&'a str),
    /// Files, each with what is wrong with it.
    DamagedFiles(Vec<(&'a str, &'a str)>),
    Placeholder(&'a str),
    Uncollected(&'a str),
    /// For the platform, or for the collection if the warning names one.
    NoAsmResult,
    NothingCompared,
    /// Shards that compared nothing.
    EmptyShards(Vec<Shard>),
    /// A throughput result in which a side counted no work.
    NothingMeasured,
    Conflict(&'a Conflict),
    /// Contexts that were missed, failed or are absent, past the limit.
    TooFewCompared {
        shard: Option<Shard>,
        left_out: u64,
        of: u64,
        limit_percent: f64,
    },
    AbsentContexts {
        absent: u64,
        of: u64,
    },
    /// Far fewer contexts than another result of the collection has, or than the last run had.
    FewerContexts {
        found: u64,
        wanted: u64,
        evidence: Evidence<'a>,
        /// It is the asm result, and this very run shows that the contexts exist.
        may_hide_diffs: bool,
    },
    LostWorker,
    OneSidedFiles {
        lacking: Side,
        files: Vec<&'a str>,
    },
    StaleBaseline {
        used: Option<&'a str>,
        wanted: Option<&'a str>,
        behind: Option<u32>,
        /// Empty if only the command line or its log tells of it.
        platforms: Vec<&'a str>,
    },
    /// What the jobs disagree on, and each value with the platforms that have it.
    MixedBuilds(&'static str, Vec<(&'a str, Vec<&'a str>)>),
    DifferentCompilers(Pair<&'a str>),
    NativePgo(Side),
    MixedOptions,
    OneSidedMethods {
        methods: Pair<u64>,
        suggest_folding: bool,
    },
    /// A throughput run saw diffs, and the collection's asm result has none.
    UnsizedDiffs(u64),
    OverlappingShards,
    RepeatedContexts(u64),
    UnterminatedRow(u64),
    EmptyFiles(Vec<&'a str>),
    UnusableListings {
        count: usize,
        context: u32,
        reason: &'a str,
    },
    DamagedListings {
        /// Each is a [`Caveat::DamagedListing`].
        listings: Vec<&'a Caveat>,
        /// One changed in size, and no method that was compared changed.
        hides_all_diffs: bool,
    },
    UncoveredCode {
        /// Files, each with the reason.
        files: Vec<(&'a str, &'a str)>,
        /// It is the same on both sides, or other code of its file differs anyway.
        is_harmless: bool,
    },
    NoDisassembly(&'a str),
    UnlikeRuns(Unlike, u64),
    UnreadFiles(Vec<&'a str>),
    SameInput,
    NotTakenOff(&'a Misfit),
    UnusableProfile(super::Unusable),
}

/// How much a warning matters, in the order in which warnings are shown. The words are for the headline.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Weight {
    /// Every figure may be wrong. It comes first, since there may be many gaps to scroll past.
    Taint(&'static str),
    /// Diffs may have gone unseen, which makes the verdict `incomplete`.
    Gap(&'static str),
    /// The headline mentions it only if the verdict needs no action. Otherwise its words name the folded list of
    /// warnings.
    Doubt(&'static str),
    Note,
}

impl Weight {
    /// What a headline with this verdict must add.
    pub fn words_beside(self, verdict: Verdict) -> Option<&'static str> {
        match self {
            Weight::Taint(words) | Weight::Gap(words) => Some(words),
            Weight::Doubt(words) => verdict.needs_no_action().then_some(words),
            Weight::Note => None,
        }
    }
}

/// How a cause is reported: its code, its weight, and whether one job can know it.
pub struct Class {
    /// The stable name that the summary JSON gives.
    pub code: &'static str,
    pub weight: Weight,
    /// Whether it holds whatever the other jobs find and whatever the limits are, so that `collect` can print it.
    pub is_known_to_job: bool,
}

impl Cause<'_> {
    /// The one place where causes are classified. It has no default, so a new cause cannot slip into an all-clear.
    pub fn class(&self) -> Class {
        use Weight::{Doubt, Gap, Note, Taint};
        let job = |code, weight| Class { code, weight, is_known_to_job: true };
        let run = |code, weight| Class { code, weight, is_known_to_job: false };
        match self {
            Cause::StaleBaseline { .. } => job("stale-baseline", Taint("stale baseline")),
            Cause::MixedBuilds(..) => job("mixed-builds", Taint("mixed builds")),
            Cause::NoInputs => run("no-result", Gap("no results were found")),
            Cause::MissingPlatform => run("missing-platform", Gap("no result from ")),
            Cause::MissingCollections(Evidence::Expected, _) => {
                run("missing-collection", Gap("collections are missing"))
            }
            Cause::MissingCollections(..) => run("missing-collection", Doubt("collections are missing")),
            Cause::MissingShards(_) => run("missing-shard", Gap("shards are missing")),
            Cause::MissingWorkItems(_) => run("missing-shard", Gap("work items are missing")),
            Cause::Unreadable(_) => job("unreadable-input", Gap("an input is unreadable")),
            Cause::DamagedFiles(_) => job("unreadable-input", Gap("an input cannot be used")),
            Cause::Placeholder(_) => run("no-result", Gap("a job gave no result")),
            Cause::Uncollected(_) => run("no-result", Gap("raw results were not collected")),
            Cause::NoAsmResult => run("no-result", Gap("asm results are missing")),
            Cause::NothingCompared => run("no-result", Gap("a collection compared nothing")),
            Cause::EmptyShards(_) => run("no-result", Gap("a shard compared nothing")),
            Cause::NothingMeasured => run("no-result", Gap("a throughput run measured nothing")),
            Cause::Conflict(_) => job("conflict", Gap("results conflict")),
            Cause::TooFewCompared { .. } => run("too-many-missed", Gap("too many contexts were missed")),
            Cause::LostWorker => job("absent-contexts", Gap("contexts are absent")),
            Cause::AbsentContexts { .. } => job("absent-contexts", Doubt("contexts are absent")),
            Cause::FewerContexts { may_hide_diffs: true, .. } => run("absent-contexts", Gap("contexts are absent")),
            Cause::FewerContexts { .. } => run("absent-contexts", Doubt("contexts are absent")),
            Cause::OneSidedFiles { .. } => job("one-sided-file", Gap("files are missing on one side")),
            Cause::UncoveredCode { is_harmless: false, .. } => job("uncovered-code", Gap("some code was not compared")),
            Cause::UncoveredCode { is_harmless: true, .. } => job("uncovered-code", Note),
            Cause::DamagedListings { hides_all_diffs: true, .. } => {
                job("damaged-listings", Gap("a damaged listing changed"))
            }
            Cause::DamagedListings { .. } => job("damaged-listings", Doubt("damaged listings")),
            Cause::NotTakenOff(_) => run("known-not-applied", Doubt("not all that is known was taken off")),
            Cause::UnsizedDiffs(_) => run("unsized-diffs", Doubt("code differs in a throughput run")),
            Cause::EmptyFiles(_) => job("empty-file", Doubt("listing files are empty")),
            Cause::DifferentCompilers(_) => job("different-compilers", Note),
            Cause::NativePgo(_) => job("native-pgo", Note),
            Cause::MixedOptions => job("mixed-options", Note),
            Cause::OneSidedMethods { .. } => job("one-sided-methods", Note),
            Cause::OverlappingShards | Cause::RepeatedContexts(_) => job("repeated-contexts", Note),
            Cause::UnterminatedRow(_) => job("unterminated-row", Doubt("a CSV may be cut")),
            Cause::UnusableListings { .. } => job("unusable-listing", Note),
            Cause::NoDisassembly(_) => job("no-disassembly", Note),
            Cause::UnlikeRuns(Unlike::Masking, _) => job("unlike-runs", Taint("the sides were dumped differently")),
            Cause::UnreadFiles(_) => job("unread-files", Gap("some code was not compared")),
            Cause::SameInput => job("same-input", Doubt("both sides are the same file")),
            Cause::UnusableProfile(_) => run("unusable-profile", Doubt("a profile does not fit the code")),
            Cause::UnlikeRuns(..) => job("unlike-runs", Note),
        }
    }

    pub fn code(&self) -> &'static str {
        self.class().code
    }

    pub fn is_gap(&self) -> bool {
        matches!(self.class().weight, Weight::Gap(_))
    }

    pub(super) fn rank(&self) -> u8 {
        match self.class().weight {
            Weight::Taint(_) => 0,
            Weight::Gap(_) if *self == Cause::MissingPlatform => 1,
            Weight::Gap(_) => 2,
            Weight::Doubt(_) => 3,
            Weight::Note => 4,
        }
    }
}

impl<'a> Warning<'a> {
    pub(super) fn of_run(cause: Cause<'a>) -> Self {
        Self { platform: None, collection: None, kind: None, cause, is_only_place: false }
    }

    pub(super) fn on(platform: &'a str, cause: Cause<'a>) -> Self {
        Self { platform: Some(platform), ..Self::of_run(cause) }
    }

    /// Whether this run's own inputs show that the figures of one kind leave something out. A difference from another
    /// platform or from the last run may be meant, and so does not count.
    pub(super) fn leaves_hole_in(&self, kind: Kind) -> bool {
        let is_hole = match self.cause {
            Cause::MissingCollections(evidence, _) | Cause::FewerContexts { evidence, .. } => {
                !matches!(evidence, Evidence::PreviousRun | Evidence::PreviousHosts | Evidence::OtherPlatforms)
            }
            _ => self.cause.is_gap(),
        };
        is_hole && self.kind.is_none_or(|own| own == kind)
    }
}
