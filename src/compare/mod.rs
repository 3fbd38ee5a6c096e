//! Compares listings: pairs files and methods, tells changes from noise, and describes each change.

mod code;
mod describe;
mod file;
mod hunks;
mod noise;
mod pairing;
mod remark;
mod sidecar;
mod signature;
mod tree;

pub use code::Rules;
pub use describe::{attach_listings, excerpt_diff};
pub use file::{Change, Coverage, Match, compare_files};
pub use hunks::diff;
pub use sidecar::{attach_sidecar, folder_rank};
pub use signature::signature;
pub use tree::{FilePair, Search, pair_files};
