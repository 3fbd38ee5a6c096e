//! Merging jobs, and saying how the run is judged and shown.

use std::path::{Path, PathBuf};

use super::report::{Judged, Presentation};
use super::{Job, Report, parse};
use crate::error::Error;
use crate::model::{Provenance, Sourced};
use crate::render::Note;
use crate::report::{self, FailOn, Settings};
use crate::source::superpmi::log;
use crate::{known, load, merge};

/// Merges jobs into a report. An option that can be wrong returns a `Result`.
#[derive(Debug, Default)]
#[must_use]
pub struct Summarize {
    jobs: Vec<Sourced>,
    paths: Vec<PathBuf>,
    known: load::Store,
    pub(crate) settings: Settings,
    pub(crate) provenance: Provenance,
    pub(crate) presentation: Presentation,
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

    /// Makes the run [`Incomplete`](crate::Verdict::Incomplete) unless this platform, or this `platform/collection`,
    /// has a result.
    pub fn expect(mut self, platform: &str) -> Self {
        self.settings.expected.extend(Some(report::normalize_expected(platform)).filter(|name| !name.is_empty()));
        self
    }

    /// Adds gates, written as for `--fail-on`: `"diffs"`, or `"size>0.1%,method>100B"`. See [`Report::fails`].
    ///
    /// # Errors
    ///
    /// If an item of the list is no gate.
    pub fn fail_on(mut self, gates: &str) -> Result<Self, Error> {
        self.settings.fail_on = FailOn::join([self.settings.fail_on, parse("gates", gates)?]);
        Ok(self)
    }

    /// Sets the share of a collection that may be missed, failed or absent before the run is incomplete.
    ///
    /// # Errors
    ///
    /// If it is not from 0 to 100.
    pub fn max_missed(mut self, percent: f64) -> Result<Self, Error> {
        if !(0.0..=100.0).contains(&percent) {
            return Err(Error::new(format_args!(
                "the share that may be missed is a percentage from 0 to 100, and not {percent}"
            )));
        }
        self.settings.max_missed_percent = percent;
        Ok(self)
    }

    /// Compares the run with the last push, whose [`Report::to_json`] is in this file.
    ///
    /// # Errors
    ///
    /// If the file is absent, damaged or no summary.
    pub fn previous(mut self, summary: impl AsRef<Path>) -> Result<Self, Error> {
        self.settings.previous = Some(load::read_summary(summary.as_ref())?);
        Ok(self)
    }

    /// Subtracts the diffs of this summary, so that every figure, list and gate is about the run's own. From a folder
    /// it takes the chain of summaries from the run's base commit to its wanted base commit. It can be repeated.
    ///
    /// # Errors
    ///
    /// If the path is absent, or is a damaged file or no summary. A summary that does not fit the run is a warning.
    pub fn known(mut self, path: impl AsRef<Path>) -> Result<Self, Error> {
        self.known.add(path.as_ref())?;
        Ok(self)
    }

    /// Takes commits and warnings for the whole run from a log of superpmi.py or jitrollingbuild.py.
    ///
    /// # Errors
    ///
    /// If the log cannot be read.
    pub fn log(mut self, path: impl AsRef<Path>) -> Result<Self, Error> {
        self.provenance = log::together(vec![self.provenance, log::read(path.as_ref())?]);
        Ok(self)
    }

    /// Says when the diff's commit was made, in the form of RFC 3339. It orders a history across a gap.
    ///
    /// # Errors
    ///
    /// If it is no such time.
    pub fn commit_date(mut self, date: &str) -> Result<Self, Error> {
        self.provenance.commit_date = Some(parse("commit date", date)?);
        Ok(self)
    }

    /// Adds the author's Markdown to the report. It is shown, but runs nothing, loads nothing and notifies no one.
    pub fn note(mut self, markdown: &str) -> Self {
        self.presentation.note = Some(Note::new(markdown));
        self
    }

    /// Has the Markdown link to the full report.
    ///
    /// # Errors
    ///
    /// If it is no `http` or `https` address.
    pub fn report_url(mut self, url: &str) -> Result<Self, Error> {
        self.presentation.markdown.report_url = Some(parse("report URL", url)?);
        Ok(self)
    }

    /// Tells this report's comment from others on the same pull request.
    ///
    /// # Errors
    ///
    /// If it is not up to 64 letters, digits, dots, underscores or single hyphens.
    pub fn marker(mut self, id: &str) -> Result<Self, Error> {
        self.presentation.markdown.marker = Some(parse("marker", id)?);
        Ok(self)
    }

    /// Sets the Markdown's size budget, in place of its target's limit.
    pub fn max_bytes(mut self, bytes: usize) -> Self {
        self.presentation.markdown.max_bytes = Some(bytes);
        self
    }

    /// Has the Markdown keep only the first screen.
    pub fn short(mut self, is_short: bool) -> Self {
        self.presentation.markdown.short = is_short;
        self
    }

    /// Merges and judges the inputs. This cannot fail: an unreadable input becomes a warning, and makes the run
    /// [`Incomplete`](crate::Verdict::Incomplete).
    pub fn run(self) -> Report {
        self.run_beside(&[]).0
    }

    /// Like `run`, but also returns the files that were read. `outputs` are those that the caller is about to write.
    pub(crate) fn run_beside(self, outputs: &[&PathBuf]) -> (Report, Vec<PathBuf>) {
        let (mut inputs, read) = load::load_beside_outputs(&self.paths, outputs);
        inputs.jobs.extend(self.jobs);
        let mut run = merge::merge(inputs);
        run.attribute(self.provenance);
        known::take_off(&mut run, &self.known);
        let judged = Judged::new((run, self.settings), |(run, settings)| report::judge(run, settings));
        (Report { judged, presentation: self.presentation }, read)
    }
}
