//! All that is particular to the text that .NET's JIT prints.

mod compare;
mod damage;
mod fault;
pub mod file;
mod folds;
mod garbled;
mod helpers;
pub mod listing;
pub mod metrics;
pub mod names;
mod noise;
mod offsets;
mod source;
mod splices;
mod split;
pub mod syntax;
mod tiers;
pub mod time_log;
mod unlike;

pub use compare::{Compared, Options, compare_files};
pub use tiers::{TierChoice, ends_in_other_tier};
pub use unlike::unlike_runs;
