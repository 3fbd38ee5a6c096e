//! Finds and reads stored summaries.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::de::DeserializeOwned;

use super::admit::refusal;
use crate::error::{Error, Result};
use crate::io::files;
use crate::io::json::{self, Envelope, MAX_JSON_BYTES};
use crate::model::{Link, SUMMARY_FORMAT, SUMMARY_VERSION, Summary, SummaryHead, Tier, Totals, platform};

fn read<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let text = files::read(path, MAX_JSON_BYTES)?;
    // A summary as we write it needs no pass over the whole file to find its format.
    if !text.starts_with(format!(r#"{{"format":"{SUMMARY_FORMAT}","version":{SUMMARY_VERSION},"#).as_bytes()) {
        json::parse::<Envelope>(path, &text)?.require(path, SUMMARY_FORMAT, SUMMARY_VERSION)?;
    }
    json::parse(path, &text)
}

pub fn read_summary(path: &Path) -> Result<Summary> {
    let mut summary: Summary = read(path)?;
    for collection in summary.collections.iter_mut().chain(&mut summary.other_collections) {
        collection.platform = platform::normalize(&collection.platform).into();
        let mut tiers = collection.totals.iter().flat_map(|totals| Tier::BOTH.map(|tier| totals.tier(tier)));
        if let Some(reason) = tiers.find_map(Totals::inconsistency) {
            return Err(refusal(path, &collection.name, reason));
        }
    }
    summary.platforms.iter_mut().for_each(|stored| stored.name = platform::normalize(&stored.name));
    summary.profiles.iter_mut().for_each(|stored| stored.platform = platform::normalize(&stored.platform));
    Ok(summary)
}

/// The JSON files in a folder, in name order. Hidden folders, such as git's own, are passed over.
pub fn summaries_in(folder: &Path) -> impl Iterator<Item = Result<PathBuf>> {
    let is_summary = move |path: &PathBuf| {
        let is_hidden = |part: &std::ffi::OsStr| part.as_encoded_bytes().starts_with(b".");
        let name = files::name_of(path);
        [".json", ".json.gz"].iter().any(|end| files::strip_suffix(&name, end).is_some())
            && !path.strip_prefix(folder).is_ok_and(|within| within.iter().any(is_hidden))
    };
    files::walk(folder, usize::MAX).filter(move |path| path.as_ref().map_or(true, &is_summary))
}

/// The summaries that `--known` names.
#[derive(Debug, Default)]
pub struct Store {
    pub summaries: Vec<Stored>,
    pub folders: Vec<PathBuf>,
    /// The files of those folders that could not be read.
    pub faults: Vec<Error>,
}

#[derive(Debug)]
pub struct Stored {
    pub path: PathBuf,
    pub link: Link,
    /// Set for a summary that was named directly, since a pipe cannot be read twice. A folder's are read when needed.
    pub held: Option<Summary>,
}

impl Store {
    pub fn add(&mut self, path: &Path) -> Result<()> {
        if self.summaries.iter().any(|stored| stored.held.is_some() && stored.path == path) {
            return Ok(());
        } else if !path.is_dir() {
            let summary = read_summary(path)?;
            let link = Link::new(&summary.verdict, &summary.compared, &summary.warnings);
            self.summaries.push(Stored { path: path.to_owned(), link, held: Some(summary) });
            return Ok(());
        }
        let place = |path: PathBuf| {
            let head: SummaryHead = read(&path)?;
            Ok(Stored { path, link: Link::new(&head.verdict, &head.compared, &head.warnings), held: None })
        };
        let paths: Vec<_> = summaries_in(path).collect();
        for placed in paths.into_par_iter().map(|path| place(path?)).collect::<Vec<_>>() {
            match placed {
                Ok(stored) => self.summaries.push(stored),
                Err(error) => self.faults.push(error),
            }
        }
        self.folders.push(path.to_owned());
        Ok(())
    }
}
