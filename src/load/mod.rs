//! Turns job files and superpmi.py's artifacts into jobs. A bad file becomes a problem to report, never an error.
//!
//! Every file that is found gets an entry in [`Inputs::files`]. Only [`Loaded::Unrelated`] lets one pass unread.

mod admit;
mod job_file;
mod shared_names;
mod summaries;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::error::{Error, Result};
use crate::io::search::{self, Exceptions, FoundFile, Search};
use crate::io::{files, names};
use crate::model::{FileUse, InputFile, Inputs, Job, Problem, RawInput, Sourced, platform};
use crate::source::superpmi::pipeline::{self, Pipeline};
use crate::source::superpmi::{csv_files, sidecar};
use admit::admit;
use shared_names::SharedNames;
pub use summaries::{Store, Stored, read_summary, summaries_in};

/// What one file gave.
enum Loaded {
    Job(Box<Job>),
    Placeholder,
    /// A zip, log or other file of a work item. Without a summary, that work item is reported as missing.
    Companion {
        has_summary: bool,
    },
    /// What `collect` reads, with the names that its collection may have.
    Raw(Vec<String>),
    Unrelated,
}

/// One job file's text.
pub fn parse_job(path: &Path, text: &[u8]) -> Result<Job> {
    let mut job = job_file::parse(path, text)?;
    admit(path, &mut job)?;
    Ok(job)
}

/// Gives the inputs, and the files that were read. An unrelated file that is one of `outputs` is not listed among the
/// inputs, so that a second run in the same folder gives the same report.
pub fn load_beside_outputs(paths: &[PathBuf], outputs: &[&PathBuf]) -> (Inputs, Vec<PathBuf>) {
    let search =
        Search::new(paths, &Exceptions { keeps_packed: pipeline::is_listings_zip, bundle_of: sidecar::folder_of });
    let pipeline = Pipeline::new(&search.files);
    let shared_names = SharedNames::default();
    let load_one = |input: &FoundFile| {
        let mut faults = Vec::new();
        let mut loaded = load_file(input, &pipeline, &mut |error| faults.push(error));
        if let Ok(Loaded::Job(job)) = &mut loaded {
            match admit(&input.path, job) {
                Ok(()) => shared_names.share(job),
                Err(error) => loaded = Err(error),
            }
        }
        (loaded, faults)
    };
    let (loaded, side_faults): (Vec<_>, Vec<_>) = search.files.par_iter().with_max_len(1).map(load_one).unzip();
    let side_faults: Vec<(&FoundFile, Error)> = search
        .files
        .iter()
        .zip(side_faults)
        .flat_map(|(input, faults)| faults.into_iter().map(move |error| (input, error)))
        .collect();
    let damaged: BTreeSet<&Path> = side_faults.iter().filter_map(|(_, error)| error.path()).collect();
    let folders = search.bundles.iter().map(|folder| {
        let name = files::name_of(&folder.path);
        (folder, Ok(Loaded::Raw(sidecar::readings(&name).into_iter().map(|(name, _)| name.to_owned()).collect())))
    });
    let faults = search.faults.iter().map(|(input, error)| (input, Err(error.clone())));
    let outputs: Vec<PathBuf> = outputs.iter().filter_map(|path| path.canonicalize().ok()).collect();
    let is_output =
        |input: &FoundFile| !outputs.is_empty() && input.path.canonicalize().is_ok_and(|path| outputs.contains(&path));

    let mut inputs = Inputs::default();
    let mut read = Vec::new();
    for (input, loaded) in search.files.iter().zip(loaded).chain(folders).chain(faults) {
        match loaded {
            Ok(Loaded::Unrelated) if is_output(input) => continue,
            Ok(Loaded::Unrelated) => {}
            // Outputs may not overwrite what was read. A folder that could not be searched in full does not count.
            Err(_) if input.path.is_dir() => {}
            _ => read.push(input.path.clone()),
        }
        let status = record(&mut inputs, input, loaded.map_err(|error| search.relocate(error)));
        let status = if damaged.contains(input.path.as_path()) { FileUse::Gap } else { status };
        inputs.files.push(InputFile { file: input.label.clone(), status });
    }
    read.extend(search.zips.iter().map(|zip| zip.path.clone()));
    inputs.problems.extend(side_faults.iter().map(|(input, error)| unreadable(input, &search.relocate(error.clone()))));
    inputs.problems.extend(pipeline.missing_work_items());
    (inputs, read)
}

/// Adds what a file gave to `inputs`. Merging may yet find a job to be a duplicate, or raw results to be a gap.
fn record(inputs: &mut Inputs, input: &FoundFile, loaded: Result<Loaded>) -> FileUse {
    let source = input.label.clone();
    let file = inputs.files.len();
    match loaded {
        Ok(Loaded::Job(job)) => {
            inputs.jobs.push(Sourced { source, file: Some(file), job: *job });
            FileUse::Used
        }
        Ok(Loaded::Companion { has_summary: true }) => FileUse::Used,
        Ok(Loaded::Companion { has_summary: false }) => FileUse::Gap,
        Ok(Loaded::Raw(collections)) => {
            inputs.raw.push(RawInput { source, file, platform: platform::of_path(&input.shown), collections });
            FileUse::Unrelated
        }
        Ok(Loaded::Unrelated) => FileUse::Unrelated,
        Ok(Loaded::Placeholder) => {
            inputs.problems.push(Problem::Placeholder { platform: platform::of_path(&input.shown), file: source });
            FileUse::Gap
        }
        Err(error) => {
            inputs.problems.push(unreadable(input, &error));
            FileUse::Gap
        }
    }
}

fn load_file(input: &FoundFile, pipeline: &Pipeline<'_>, report: &mut dyn FnMut(Error)) -> Result<Loaded> {
    let path = &input.path;
    if let Some(member) = pipeline.member(path) {
        if !member.is_summary() {
            return Ok(Loaded::Companion { has_summary: pipeline.has_summary(member) });
        }
        return Ok(pipeline.load_summary(member, report)?.map(Box::new).map_or(Loaded::Placeholder, Loaded::Job));
    }
    let name = names::original(path);
    let ends = |suffix| files::strip_suffix(&name, suffix).is_some();
    if !input.is_named {
        if job_file::is_candidate(path)? {
            return job_file::load(input, &pipeline.sidecars);
        }
        let is_raw = csv_files::is_candidate(path) && !csv_files::is_other_table(path)?;
        return Ok(if is_raw {
            Loaded::Raw(vec![csv_files::collection_name(&name).to_owned()])
        } else {
            Loaded::Unrelated
        });
    }
    let advice = if ends(".csv") || ends(".dasm") {
        "summarize reads job files: run `jit-report collect` on this file first"
    } else if ends(".log") {
        "a log is no result: pass it with --log"
    } else if search::is_zip(path) {
        "this zip holds no job file and no summary"
    } else {
        return job_file::load(input, &pipeline.sidecars);
    };
    Err(Error::in_file(path, advice))
}

fn unreadable(input: &FoundFile, error: &Error) -> Problem {
    Problem::Unreadable { platform: platform::of_path(&input.shown), error: error.seen_from(input.root()).to_string() }
}
