//! All that is particular to SuperPMI and to the pipeline that runs it.

pub mod archive;
mod describe;
pub mod details;
pub mod log;
pub mod pipeline;
pub mod results;
mod sidecar;
pub mod summary;
pub mod summary_format;
pub mod tally;
pub mod work_item;

pub use describe::{attach_listings, excerpt_diff};
pub use sidecar::{attach_sidecar, folder_rank};
