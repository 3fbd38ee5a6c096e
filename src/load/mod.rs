//! Turns job files and superpmi.py's artifacts into jobs. A bad file becomes a problem to report, never an error.

mod admit;
mod job_file;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use indicatif::ProgressBar;
use rayon::prelude::*;

use crate::error::{Error, Result};
use crate::io::files;
use crate::io::json::{self, Envelope, MAX_JSON_BYTES};
use crate::model::{Inputs, Job, Previous, Problem, SUMMARY_FORMAT, SUMMARY_VERSION, Sourced, platform};
use crate::source::superpmi::pipeline::{Holds, Pipeline};

/// A file, and whether it was named outright. If so it cannot be passed over as unrelated.
struct Found {
    path: PathBuf,
    is_named: bool,
}

/// What one file gave.
enum Loaded {
    Job(Box<Job>),
    Placeholder,
    Unrelated,
}

pub fn load(paths: &[PathBuf], progress: &ProgressBar) -> Inputs {
    let mut inputs = Inputs::default();
    let found = find(paths, &mut inputs.problems);
    let pipeline = Pipeline::new(found.iter().map(|found| found.path.as_path()));
    progress.set_length(found.len() as u64);
    let load_one = |found: &Found| {
        let mut problems = Vec::new();
        let loaded = load_file(found, &pipeline, &mut |error| problems.push(unreadable(&found.path, &error)));
        progress.inc(1);
        (loaded, problems)
    };
    let loaded: Vec<_> = found.par_iter().with_max_len(1).map(load_one).collect();
    for (found, (loaded, problems)) in found.iter().zip(loaded) {
        let source = found.path.display().to_string();
        inputs.problems.extend(problems);
        match loaded {
            Ok(Loaded::Job(job)) => inputs.jobs.push(Sourced { source, job: *job }),
            Ok(Loaded::Placeholder) => {
                inputs.problems.push(Problem::Placeholder { platform: platform::of_path(&found.path), file: source })
            }
            Ok(Loaded::Unrelated) => {}
            Err(error) => inputs.problems.push(unreadable(&found.path, &error)),
        }
    }
    inputs.problems.extend(pipeline.missing_work_items());
    inputs
}

/// The summary of an earlier run.
pub fn load_previous(path: &Path) -> Result<Previous> {
    let text = files::read(path, MAX_JSON_BYTES)?;
    json::parse::<Envelope>(path, &text)?.require(path, SUMMARY_FORMAT, SUMMARY_VERSION)?;
    json::parse(path, &text)
}

/// Every file once, in an order that does not depend on the order of `paths`.
fn find(paths: &[PathBuf], problems: &mut Vec<Problem>) -> Vec<Found> {
    let mut found = Vec::new();
    for path in paths {
        if !path.is_dir() {
            found.push(Found { path: path.clone(), is_named: true });
            continue;
        }
        for file in files::walk(path, usize::MAX) {
            let is_ours = |file: &Path| {
                [".json", ".zip", ".log", ".md"]
                    .iter()
                    .any(|end| files::strip_suffix(&files::name_of(file), end).is_some())
            };
            match file {
                Ok(file) if is_ours(&file) => found.push(Found { path: file, is_named: false }),
                Ok(_) => {}
                Err(error) => problems.push(unreadable(path, &error)),
            }
        }
    }
    found.sort_by(|a, b| (&a.path, !a.is_named).cmp(&(&b.path, !b.is_named)));
    let mut seen = BTreeSet::new();
    found.retain(|found| seen.insert(found.path.canonicalize().unwrap_or_else(|_| found.path.clone())));
    found
}

fn load_file(found: &Found, pipeline: &Pipeline<'_>, report: &mut dyn FnMut(Error)) -> Result<Loaded> {
    if let Some(loaded) = pipeline.load(&found.path, report) {
        return match loaded? {
            Holds::Job(job) => admit::admit(&found.path, *job),
            Holds::Placeholder => Ok(Loaded::Placeholder),
            Holds::Companion => Ok(Loaded::Unrelated),
        };
    }
    let name = files::name_of(&found.path);
    let ends = |suffix| files::strip_suffix(&name, suffix).is_some();
    if !found.is_named && !ends(".json") {
        return Ok(Loaded::Unrelated);
    }
    let advice = match () {
        () if ends(".csv") || ends(".dasm") => "summarize reads job files: run `jit-report collect` on this file first",
        () if ends(".log") => "a log is no result: pass it with --log",
        () if ends(".zip") => {
            "only a work item's Asmdiffs_<os>-<arch>-<n>.zip is read: unpack this one, and name the folder"
        }
        () => return job_file::load(found),
    };
    Err(Error::in_file(&found.path, advice))
}

fn unreadable(path: &Path, error: &Error) -> Problem {
    Problem::Unreadable { platform: platform::of_path(path), error: error.to_string() }
}
