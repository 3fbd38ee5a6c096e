//! All that is particular to SuperPMI and to the pipeline that runs it.

mod archive;
pub mod csv_files;
mod describe;
mod details;
pub mod log;
pub mod pipeline;
mod repro;
pub mod results;
pub mod sidecar;
pub mod summary;
pub mod summary_format;
mod work_item;

pub use describe::{attach_listings, excerpt_diff};
pub use repro::repro;
