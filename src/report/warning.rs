//! What can make a report's figures doubtful.

use crate::merge::Conflict;
use crate::model::{Kind, Measurement, Pair, Shard, Side};

#[derive(Debug, Clone, PartialEq)]
pub struct Warning<'a> {
    pub platform: Option<&'a str>,
    pub collection: Option<&'a str>,
    pub cause: Cause<'a>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Cause<'a> {
    NoInputs,
    MissingPlatform,
    MissingShards(&'a [Shard]),
    MissingWorkItems(Option<Kind>, &'a [u32]),
    Unreadable(&'a str),
    Placeholder(&'a str),
    /// For the platform, or for the collection if the warning names one.
    NoAsmResult,
    NothingCompared,
    Conflict(&'a Conflict),
    /// Contexts that were missed, failed or are absent, past the limit.
    TooFewCompared {
        left_out: u64,
        of: u64,
        limit_percent: f64,
    },
    AbsentContexts {
        absent: u64,
        of: u64,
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
    /// A throughput run saw diffs, and no asm result of its platform has any.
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
}

impl Cause<'_> {
    /// The stable name that the summary JSON gives.
    pub fn code(&self) -> &'static str {
        match self {
            Cause::MissingPlatform => "missing-platform",
            Cause::MissingShards(_) | Cause::MissingWorkItems(..) => "missing-shard",
            Cause::Unreadable(_) => "unreadable-input",
            Cause::NoInputs | Cause::Placeholder(_) | Cause::NoAsmResult | Cause::NothingCompared => "no-result",
            Cause::Conflict(_) => "conflict",
            Cause::TooFewCompared { .. } => "too-many-missed",
            Cause::AbsentContexts { .. } | Cause::LostWorker => "absent-contexts",
            Cause::OneSidedFiles { .. } => "one-sided-file",
            Cause::StaleBaseline { .. } => "stale-baseline",
            Cause::MixedBuilds(..) => "mixed-builds",
            Cause::DifferentCompilers(_) => "different-compilers",
            Cause::NativePgo(_) => "native-pgo",
            Cause::MixedOptions => "mixed-options",
            Cause::OneSidedMethods { .. } => "one-sided-methods",
            Cause::UnsizedDiffs(_) => "unsized-diffs",
            Cause::OverlappingShards | Cause::RepeatedContexts(_) => "repeated-contexts",
            Cause::UnterminatedRow(_) => "unterminated-row",
            Cause::EmptyFiles(_) => "empty-file",
            Cause::UnusableListings { .. } => "unusable-listing",
        }
    }

    /// Whether diffs may have gone unseen, which makes the verdict `incomplete`.
    pub fn is_gap(&self) -> bool {
        matches!(
            self,
            Cause::NoInputs
                | Cause::MissingPlatform
                | Cause::MissingShards(_)
                | Cause::MissingWorkItems(..)
                | Cause::Unreadable(_)
                | Cause::Placeholder(_)
                | Cause::NoAsmResult
                | Cause::NothingCompared
                | Cause::Conflict(_)
                | Cause::TooFewCompared { .. }
                | Cause::LostWorker
                | Cause::OneSidedFiles { .. }
        )
    }

    /// A doubtful baseline comes first, because it taints every figure, and there may be many gaps to scroll past.
    pub(super) fn rank(&self) -> u8 {
        match self {
            Cause::StaleBaseline { .. } | Cause::MixedBuilds(..) => 0,
            Cause::MissingPlatform => 1,
            _ if self.is_gap() => 2,
            _ => 3,
        }
    }
}

impl<'a> Warning<'a> {
    pub(super) fn of_run(cause: Cause<'a>) -> Self {
        Self { platform: None, collection: None, cause }
    }

    pub(super) fn leaves_gap_in(&self, measurement: &Measurement) -> bool {
        self.cause.is_gap()
            && self.platform == Some(&measurement.platform)
            && self.collection == Some(&measurement.collection)
    }
}
