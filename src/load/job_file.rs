//! A JSON file that no name explains: a job file, a summary of superpmi.py, or neither.

use std::collections::BTreeMap;
use std::path::Path;

use memchr::memmem;
use serde::de::IgnoredAny;

use super::Loaded;
use crate::error::{Error, Result};
use crate::io::json::{self, Envelope, MAX_JSON_BYTES};
use crate::io::search::FoundFile;
use crate::io::{files, names};
use crate::model::{JOB_FORMAT, JOB_VERSION, Job, SUMMARY_FORMAT, platform};
use crate::source::superpmi::sidecar::Sidecars;
use crate::source::superpmi::summary::{self, Surroundings};
use crate::source::superpmi::summary_format;

const SUMMARY_MARK: &str = "\"Successful compiles\"";
/// The keys under which servers explain why a download failed.
const ERROR_KEYS: [&str; 5] = ["message", "error", "errors", "detail", "statuscode"];

fn mentions(text: &[u8], word: &str) -> bool {
    memmem::find(text, word.as_bytes()).is_some()
}

/// Whether a file is named as JSON, or holds a job or a summary under another name.
pub(super) fn is_candidate(path: &Path) -> Result<bool> {
    let name = names::original(path);
    if names::before(&name, ".json").is_some() {
        // macOS keeps a file's resource fork under its name, behind "._".
        return Ok(!name.starts_with("._"));
    }
    let head = files::head(path)?;
    Ok(match head.trim_ascii_start().first() {
        Some(b'{') => mentions(&head, JOB_FORMAT),
        Some(b'[') => mentions(&head, SUMMARY_MARK),
        _ => false,
    })
}

pub(super) fn load(file: &FoundFile, sidecars: &Sidecars) -> Result<Loaded> {
    let path = &file.path;
    let text = files::read(path, MAX_JSON_BYTES)?;
    if summary_format::is_placeholder(&text) && !text.trim_ascii().is_empty() {
        return Ok(Loaded::Placeholder);
    }
    if text.trim_ascii_start().starts_with(b"[") && (file.is_named || mentions(&text, SUMMARY_MARK)) {
        let surroundings = Surroundings { kind: None, platform: None, zip: None, sidecars };
        return Ok(Loaded::Job(Box::new(summary::load(file, &text, &surroundings, &mut |_| ())?)));
    }
    match parse(path, &text) {
        Ok(job) => Ok(Loaded::Job(Box::new(job))),
        Err(_) if !file.is_named && is_plainly_unrelated(file, &text) => Ok(Loaded::Unrelated),
        Err(error) => Err(error),
    }
}

/// Whether a file surely holds no results. An empty or cut file or an error page may be a lost job, so it is not.
fn is_plainly_unrelated(file: &FoundFile, text: &[u8]) -> bool {
    let format = serde_json::from_slice::<Envelope>(text).ok().and_then(|envelope| envelope.format);
    let has_results = mentions(text, "\"totals\"") && mentions(text, "\"collection\"");
    if let Some(format) = format.filter(|format| !has_results || format == SUMMARY_FORMAT) {
        return format != JOB_FORMAT;
    }
    let name = files::name_of(&file.shown);
    let is_named_as_job =
        platform::find_in(&name).is_some() || platform::normalize(&name).split('-').any(|word| word == "job");
    let is_whole = match serde_json::from_slice::<IgnoredAny>(text) {
        Ok(_) => !is_error_or_blank(text),
        // Settings files are often JSON with comments.
        Err(cause) => {
            matches!(text.trim_ascii_start().first(), Some(b'{' | b'/'))
                && !cause.is_eof()
                && !text.contains(&0)
                && !mentions(text, "jit-report/")
                && platform::of_path(&file.shown).is_none()
        }
    };
    is_whole && !is_named_as_job && !has_results
}

fn is_error_or_blank(text: &[u8]) -> bool {
    match serde_json::from_slice::<BTreeMap<String, IgnoredAny>>(text) {
        Ok(fields) => fields.is_empty() || fields.keys().any(|key| ERROR_KEYS.contains(&key.to_lowercase().as_str())),
        Err(_) => !text.trim_ascii_start().starts_with(b"["),
    }
}

pub(super) fn parse(path: &Path, text: &[u8]) -> Result<Job> {
    // A newer file may have any shape, so its version explains a failure better than the field that tripped.
    let mut job: Job = json::parse(path, text).or_else(|error| {
        json::parse::<Envelope>(path, text)?.require(path, JOB_FORMAT, JOB_VERSION)?;
        Err(error)
    })?;
    Envelope { format: Some(job.format.clone()), version: Some(job.version.into()) }
        .require(path, JOB_FORMAT, JOB_VERSION)?;
    if job.measurements.is_empty() {
        return Err(Error::in_file(path, "the job has no results"));
    }
    // Every version is read into the current types, so that is what would be written again.
    job.version = JOB_VERSION;
    job.host = job.host.as_deref().map(platform::normalize_host);
    Ok(job)
}
