//! Turns one job's raw inputs into a job file.

mod code_tally;
mod contents;
mod kept_diffs;
mod listings;
mod objects;
mod profiles;
mod reruns;
mod runtime;
mod workloads;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::compare::Rules;
use crate::error::Result;
use crate::io::tree::FilePair;
use crate::model::platform::NAME_THE_PLATFORM;
use crate::model::{Among, DEFAULT_KEPT_DIFFS, Job, Kind, Pair, Provenance, Shard, platform};
use crate::source::superpmi::results;

pub use contents::{CodeOptions, into_job};
pub use listings::{Listings, Tally, measure_listings};

/// The files that a reader is given: each side's, with their paths relative to its root.
type SideFiles = Pair<Vec<(String, PathBuf)>>;

#[derive(Debug, Clone)]
pub enum Source {
    /// Details CSVs, or folders to search for them.
    Details(Vec<PathBuf>),
    /// Two files or trees, of any content that `contents` knows.
    Paths(Pair<PathBuf>),
    Texts(Pair<Arc<[u8]>>),
}

#[derive(Debug, Clone)]
pub struct Options {
    pub platform: Option<String>,
    pub host: Option<String>,
    pub collection: Option<String>,
    pub kind: Option<Kind>,
    pub shard: Option<Shard>,
    pub attempt: u32,
    pub provenance: Provenance,
    pub rules: Rules,
    pub extension: String,
    pub kept_diffs: u32,
    pub code: CodeOptions,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            platform: None,
            host: None,
            collection: None,
            kind: None,
            shard: None,
            attempt: 1,
            provenance: Provenance::default(),
            rules: Rules::default(),
            extension: ".dasm".to_owned(),
            kept_diffs: DEFAULT_KEPT_DIFFS,
            code: CodeOptions::default(),
        }
    }
}

impl Options {
    fn among(&self) -> Among {
        if self.shard.is_some() { Among::Part } else { Among::All }
    }

    fn for_details(&self) -> results::Options<'_> {
        results::Options {
            platform: self.platform.as_deref(),
            collection: self.collection.as_deref(),
            kind: self.kind,
            is_shard: self.shard.is_some(),
            rules: self.rules,
            kept_diffs: self.kept_diffs,
        }
    }

    /// The platform that the flag names, else the first that `names` or `otherwise` give.
    fn platform(&self, names: &[&str], otherwise: Option<String>) -> Option<String> {
        let named = || names.iter().find_map(|name| platform::find_in(name));
        self.platform.as_deref().map(platform::normalize).or_else(named).or(otherwise)
    }
}

pub fn collect(source: &Source, options: &Options) -> Result<Job> {
    let options = &*runtime::with_profiles(source, options)?;
    let mut job = match source {
        Source::Details(paths) => results::measure_all(paths, &options.for_details())?,
        Source::Texts(texts) => {
            let measurement = measure_listings(&[FilePair::of_texts(texts.clone())], options)?;
            into_job(vec![measurement], Pair::of(|side| Path::new(side.name())), options)?
        }
        Source::Paths(roots) => contents::measure(roots.as_ref().map(PathBuf::as_path), options)?,
    };
    runtime::check_joined(&job, options)?;
    job.measurements.sort_by(|a, b| (&a.platform, &a.collection, a.kind).cmp(&(&b.platform, &b.collection, b.kind)));
    if matches!(source, Source::Details(_)) && options.among() == Among::All {
        job.measurements.iter_mut().for_each(|measurement| measurement.trim_diffs());
    }
    job.metrics.sort();
    job.metrics.dedup();
    let host = options.host.as_deref().map(platform::normalize_host);
    Ok(Job { host, shard: options.shard, attempt: options.attempt, provenance: options.provenance.clone(), ..job })
}
