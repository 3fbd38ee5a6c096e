//! A JSON file that no name explains: a job file, a summary of superpmi.py, or neither.

use std::path::Path;

use memchr::memmem;
use serde::de::IgnoredAny;

use super::admit::admit;
use super::{Found, Loaded};
use crate::error::{Error, Result};
use crate::io::files;
use crate::io::json::{self, Envelope, MAX_JSON_BYTES};
use crate::model::{JOB_FORMAT, JOB_VERSION, Job, platform};
use crate::source::superpmi::{summary, summary_format};

pub(super) fn load(found: &Found) -> Result<Loaded> {
    let path = &found.path;
    let text = files::read(path, MAX_JSON_BYTES)?;
    let mentions = |word: &str| memmem::find(&text, word.as_bytes()).is_some();
    if summary_format::is_placeholder(&text) && !text.trim_ascii().is_empty() {
        return Ok(Loaded::Placeholder);
    }
    if text.trim_ascii_start().starts_with(b"[") && (found.is_named || mentions("\"Successful compiles\"")) {
        return admit(path, summary::load(path, &text, &summary::Setting::default(), &mut |_| ())?);
    }
    let error = match parse(path, &text) {
        Ok(job) => return admit(path, job),
        Err(error) => error,
    };
    // A crashed job leaves an empty or cut file, which must not pass for an unrelated one.
    let may_be_ours = || match serde_json::from_slice::<IgnoredAny>(&text) {
        Ok(_) => {
            serde_json::from_slice(&text).is_ok_and(|envelope: Envelope| envelope.format.as_deref() == Some(JOB_FORMAT))
        }
        Err(cause) => {
            cause.is_eof() || text.contains(&0) || mentions("jit-report/") || platform::of_path(path).is_some()
        }
    };
    if found.is_named || may_be_ours() { Err(error) } else { Ok(Loaded::Unrelated) }
}

fn parse(path: &Path, text: &[u8]) -> Result<Job> {
    // A newer file may have any shape, so its version explains a failure better than the field that tripped.
    let mut job: Job = json::parse(path, text).or_else(|error| {
        json::parse::<Envelope>(path, text)?.require(path, JOB_FORMAT, JOB_VERSION)?;
        Err(error)
    })?;
    Envelope { format: Some(job.format.clone()), version: Some(job.version.into()) }.require(
        path,
        JOB_FORMAT,
        JOB_VERSION,
    )?;
    if job.measurements.is_empty() {
        return Err(Error::in_file(path, "the job has no results"));
    }
    job.host = job.host.map(|host| host.trim().to_lowercase());
    Ok(job)
}
