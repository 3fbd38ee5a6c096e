//! Compares listings: pairs files and methods, tells changes from noise, and describes each change.

mod code;
mod file;
mod hunks;
mod noise;
mod pairing;
mod remark;
mod signature;

pub use code::Rules;
pub use file::{Change, Coverage, Match, compare_files};
pub use hunks::{CONTEXT_LINES, MAX_LINES, diff};
pub use signature::signature;
