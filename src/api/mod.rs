//! The public types. Their fields are private and their options are methods, so that they can grow.

use std::path::{Path, PathBuf};

use indicatif::ProgressBar;

use crate::collect::{self, Source};
use crate::error::Error;
use crate::load;
use crate::merge::{self, Run};
use crate::model::{self, Pair, Sourced};
use crate::render::{self, MarkdownOptions, Target};
use crate::report::{self, Settings, Verdict};

/// Reads one job's raw results.
#[derive(Debug, Clone)]
#[must_use]
pub struct Collect {
    source: Source,
    options: collect::Options,
}

impl Collect {
    /// From SuperPMI details CSVs, or folders that hold them, with any `asm.<collection>` listings beside them.
    pub fn details(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        Self {
            source: Source::Details(paths.into_iter().map(|path| path.as_ref().to_owned()).collect()),
            options: Default::default(),
        }
    }

    /// From two files of JIT disassembly, or two trees of `.dasm` files.
    pub fn listings(base: impl AsRef<Path>, diff: impl AsRef<Path>) -> Self {
        Self {
            source: Source::Listings(Pair::new(base.as_ref(), diff.as_ref()).map(Path::to_owned)),
            options: Default::default(),
        }
    }

    /// Names the target, such as `linux-x64`, in place of what the inputs say.
    pub fn platform(mut self, name: &str) -> Self {
        self.options.platform = Some(name.to_owned());
        self
    }

    /// Names the collection, in place of what the file's name says.
    pub fn collection(mut self, name: &str) -> Self {
        self.options.collection = Some(name.to_owned());
        self
    }

    /// Records the commits that the two compilers were built from.
    pub fn commits(mut self, base: &str, diff: &str) -> Self {
        self.options.provenance.commits = Pair::new(base, diff).map(|commit| Some(commit.to_owned()));
        self
    }

    /// Reads the inputs, on all cores.
    ///
    /// # Errors
    ///
    /// If an input is absent, damaged or past a limit, or if nothing names the platform.
    pub fn run(&self) -> Result<Job, Error> {
        collect::collect(&self.source, &self.options).map(Job)
    }
}

/// What one job found.
#[derive(Debug, Clone)]
pub struct Job(model::Job);

impl Job {
    /// The job file, which [`Summarize::path`] reads back in this release and every later one.
    pub fn to_json(&self) -> String {
        self.0.to_json()
    }
}

/// Merges jobs into a report.
#[derive(Debug, Default)]
#[must_use]
pub struct Summarize {
    jobs: Vec<Sourced>,
    paths: Vec<PathBuf>,
    settings: Settings,
}

impl Summarize {
    /// With no inputs yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a job. A warning about a conflict calls it `name`.
    pub fn job(mut self, name: &str, job: Job) -> Self {
        self.jobs.push(Sourced { source: name.to_owned(), file: None, job: job.0 });
        self
    }

    /// Adds a job file, one of superpmi.py's summaries or zips, or a folder or zip to search for them.
    pub fn path(mut self, path: impl AsRef<Path>) -> Self {
        self.paths.push(path.as_ref().to_owned());
        self
    }

    /// Makes the run [`Verdict::Incomplete`] unless this platform, or this `platform/collection`, has a result.
    pub fn expect(mut self, platform: &str) -> Self {
        self.settings.expected.push(report::normalize_expected(platform));
        self
    }

    /// This cannot fail: an input that is unreadable becomes a warning, and makes the run [`Verdict::Incomplete`].
    pub fn run(self) -> Report {
        let mut inputs = load::load(&self.paths, &ProgressBar::hidden());
        inputs.jobs.extend(self.jobs);
        let run = merge::merge(inputs);
        Report { verdict: report::judge(&run, &self.settings).verdict, run, settings: self.settings }
    }
}

/// A whole run, ready to show. The same inputs give the same bytes.
#[derive(Debug)]
pub struct Report {
    run: Run,
    settings: Settings,
    verdict: Verdict,
}

impl Report {
    /// Whether anything changed anywhere, and whether that answer can be trusted.
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    /// Markdown in the target's dialect, cut to its size limit.
    ///
    /// # Errors
    ///
    /// If not even the verdict fits.
    pub fn to_markdown(&self, target: Target) -> Result<String, Error> {
        render::markdown(&self.judged(), None, &MarkdownOptions { target, ..MarkdownOptions::default() })
    }

    /// One page that needs no network.
    pub fn to_html(&self) -> String {
        render::page(&self.judged(), None)
    }

    /// The summary that `jit-report schema summary` describes.
    pub fn to_json(&self) -> String {
        render::summary_json(&self.judged())
    }

    fn judged(&self) -> report::Report<'_> {
        report::judge(&self.run, &self.settings)
    }
}
