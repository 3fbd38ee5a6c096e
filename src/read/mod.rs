//! One module per input format, each reading into plain values.

pub mod archive;
mod blocks;
pub mod details;
pub mod dotnet;
pub mod files;
pub mod json;
pub mod listings;
pub mod log;
pub mod superpmi_summary;
