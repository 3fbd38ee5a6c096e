//! All that is particular to the text that .NET's JIT prints. Another compiler's listings get a sibling of this module.

pub mod file;
pub mod line;
pub mod listing;
pub mod metrics;
pub mod names;
pub mod shape;
pub mod values;
