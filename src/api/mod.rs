//! The public types. Their fields are private and their options are methods, so that they can grow.
//!
//! The commands `collect`, `summarize` and `diff` are built on these same types, so they cannot drift from the library.

mod collect;
mod history;
mod job;
mod report;
mod runtime;
mod summarize;
mod views;

pub use collect::Collect;
pub use history::History;
pub use job::Job;
pub use report::Report;
pub use runtime::RunTimeRow;
pub use summarize::Summarize;
pub use views::{ChangedMethod, Totals, Warning};

use std::fmt::Display;
use std::str::FromStr;

use crate::error::Error;

/// An option's value, as the command line would take it.
pub(crate) fn parse<T: FromStr<Err: Display>>(option: &str, text: &str) -> Result<T, Error> {
    text.parse().map_err(|reason| Error::new(format_args!("{option} \"{text}\": {reason}")))
}
