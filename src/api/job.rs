//! A job, in memory or as a file.

use std::path::Path;

use crate::error::Error;
use crate::io::files;
use crate::io::json::MAX_JSON_BYTES;
use crate::{load, model};

/// What one job found.
#[derive(Debug, Clone)]
pub struct Job(pub(crate) model::Job);

impl Job {
    /// Reads a job file of this release or of any earlier one.
    ///
    /// # Errors
    ///
    /// If the file is absent, damaged, no job file, or from a later release.
    pub fn read(path: impl AsRef<Path>) -> Result<Job, Error> {
        load::parse_job(path.as_ref(), &files::read(path.as_ref(), MAX_JSON_BYTES)?).map(Job)
    }

    /// Reads what [`Job::to_json`] wrote.
    ///
    /// # Errors
    ///
    /// As for [`Job::read`].
    pub fn from_json(text: &str) -> Result<Job, Error> {
        load::parse_job(Path::new("the job's JSON"), text.as_bytes()).map(Job)
    }

    /// The job file, which [`Job::read`] and [`Summarize::path`](super::Summarize::path) read back in this release and
    /// every later one.
    pub fn to_json(&self) -> String {
        self.0.to_json()
    }
}
