//! The job file's types, and their sums. The modules that make jobs and those that report on them share only these.
//!
//! Doc comments on serialized types become the descriptions in `jit-report schema job`.

mod account;
mod caveat;
mod code_hash;
mod commit_date;
mod context_set;
mod decimal;
mod diff;
mod groups;
mod heat;
mod image;
mod input_file;
mod inputs;
mod job;
mod known;
mod link;
mod marks;
mod measured;
mod measurement;
mod method;
mod metric;
mod name;
mod pair;
pub mod platform;
mod profile;
mod provenance;
mod retention;
mod rows;
mod runtime;
mod summary;
mod timings;
mod totals;
mod wanted;
mod word;

pub use account::{Account, Effect, LoopChange};
pub use caveat::{Caveat, Unlike};
pub use code_hash::CodeHash;
pub use commit_date::CommitDate;
pub use context_set::{ContextBits, ContextSet};
pub use decimal::Decimal;
pub use diff::{Diff, DiffBasis, DiffLine, Extent, LineRole};
pub use groups::Groups;
pub use image::{Datum, Image, Inlined, Section};
pub use input_file::{FileUse, InputFile};
pub use inputs::{Inputs, Problem, RawInput, Sourced};
pub use job::{JOB_FORMAT, JOB_VERSION, Job, Shard};
pub use known::{Known, KnownDiff, Misfit, Unfit};
pub use link::{Chains, Link};
pub use marks::{Code, Marks, TokenClass, Twin};
pub use measured::{InputLabel, Measured, Repro};
pub use measurement::{ContextNumbers, Failure, Kind, Measurement, Mover};
pub use method::{Direction, Edit, EditRole, Method, MetricChange, OneSided, OtherChange, Overlap, Rewrite, Signature};
pub use metric::{Better, Metric, PERFSCORE};
pub use name::{brief_name, generic_name, is_managed, parameters_start, without_long_parameters};
pub use pair::{Pair, Side};
pub use profile::{Cost, LEAST_RUNS, Profile, ProfileEntry, TimedMethod, Unit};
pub use provenance::{Provenance, may_be_same_commit, same_commit};
pub use retention::{Among, DEFAULT_KEPT_DIFFS, Keep, Measure, code_to_keep, diffs_to_keep, leading_edits};
pub use rows::sort_large;
pub use runtime::{CodeState, LEAST_HOT, MethodTime, RunUnit, Runtime, share_of_run};
pub use summary::{
    ChangeDetails, CollectionChanges, Commits, PercentRange, SUMMARY_FORMAT, SUMMARY_VERSION, StoredPattern,
    StoredPlatform, StoredWarning, Summary, SummaryHead, UNNAMED,
};
pub use timings::Timings;
pub use totals::{Scope, Tier, Tiers, Totals, geomean, perfscore_log_ratio};
pub use wanted::name_holds;
pub use word::Word;

/// Such a field is left out of the JSON.
fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
