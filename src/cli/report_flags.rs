//! How a run is judged and where its report goes, for `summarize` and `diff` alike.

use std::path::PathBuf;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::FOUND_PROBLEMS;
use super::ci::Ci;
use super::output::{self, Outputs};
use super::shared_flags::ProvenanceFlags;
use crate::api::{Report, Summarize};
use crate::error::Result;
use crate::io::files::{self, MIB};
use crate::render::{self, MarkdownOptions, Marker, ReportUrl, Target};
use crate::report::{DEFAULT_MAX_MISSED_PERCENT, FailOn};

#[derive(Args)]
pub struct ReportFlags {
    /// Write the Markdown report. - is standard output
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
    /// Write the HTML page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write the summary JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Publish the summary, annotations and outputs to this CI system
    #[arg(long, value_name = "SYSTEM", ignore_case = true)]
    ci: Option<Ci>,
    /// The summary JSON of the last push, to compare with
    #[arg(long, value_name = "SUMMARY.json")]
    previous: Option<PathBuf>,
    /// Take off the diffs of this summary, or of a folder's chain from the base commit to the wanted one. Repeat it
    /// for more
    #[arg(long, value_name = "PATH")]
    known: Vec<PathBuf>,
    /// Also exit with 1 on: diffs, new-diffs, warnings, size>0.1%, size>4096B, ram>1%, method>10%, method>100B,
    /// runtime>2%, throughput>0.5%, <metric>>1% or <metric><-1%. With none, failed and incomplete runs exit with 0
    #[arg(long, value_name = "LIST")]
    fail_on: Vec<FailOn>,
    /// The share of a collection that may be missed, failed or absent before the run is incomplete
    #[arg(long, value_name = "PERCENT", default_value_t = DEFAULT_MAX_MISSED_PERCENT, value_parser = percent)]
    max_missed: f64,
    /// Add the author's Markdown to the report
    #[arg(long, value_name = "FILE.md")]
    note: Option<PathBuf>,
    /// Where the Markdown will be shown [default: github, or azure with --ci azure]
    #[arg(long, help_heading = "Markdown", ignore_case = true)]
    #[arg(value_parser = PossibleValuesParser::new(Target::names()).map(|it| Target::named(&it).unwrap_or_default()))]
    target: Option<Target>,
    /// Override the target's size limit
    #[arg(long, help_heading = "Markdown", value_name = "N")]
    max_bytes: Option<usize>,
    /// Keep only the first screen
    #[arg(long, help_heading = "Markdown")]
    short: bool,
    /// Link to the full report
    #[arg(long, help_heading = "Markdown", value_name = "URL")]
    report_url: Option<ReportUrl>,
    /// Tell this report's comment from others on the same pull request
    #[arg(long, help_heading = "Markdown", value_name = "ID")]
    marker: Option<Marker>,
    #[command(flatten)]
    provenance: ProvenanceFlags,
}

fn percent(text: &str) -> Result<f64, &'static str> {
    text.trim_end_matches('%').parse().map_err(|_| "expected a percentage from 0 to 100")
}

impl ReportFlags {
    /// A run with these options and no inputs yet. It reads the small files that the flags name.
    pub fn start(&self) -> Result<Summarize> {
        let mut run = Summarize::new().max_missed(self.max_missed)?;
        if let Some(path) = &self.previous {
            run = run.previous(path)?;
        }
        run = self.known.iter().try_fold(run, Summarize::known)?;
        if let Some(path) = &self.note {
            run = run.note(&String::from_utf8_lossy(&files::read(path, MIB)?));
        }
        run.settings.fail_on = FailOn::join(self.fail_on.clone());
        run.provenance = self.provenance.resolve()?;
        run.presentation.markdown = MarkdownOptions {
            target: self.target.or(self.ci.map(Ci::default_target)).unwrap_or_default(),
            max_bytes: self.max_bytes,
            short: self.short,
            marker: self.marker.clone(),
            report_url: self.report_url.clone(),
        };
        Ok(run)
    }

    pub fn outputs(&self) -> Vec<&PathBuf> {
        [&self.markdown, &self.html, &self.json].into_iter().flatten().collect()
    }

    /// Makes the report, writes every output, and returns the exit code. No output may replace `inputs`, which the
    /// caller has already read. `text` is printed unless a report is written to standard output.
    pub fn finish(&self, run: Summarize, inputs: &[PathBuf], text: impl FnOnce(&Report) -> String) -> Result<u8> {
        let (report, read) = output::with_spinner("Loading", || run.run_beside(&self.outputs()));
        let judgement = report.judgement();
        let shown = &report.presentation;
        let mut outputs = Outputs::default();
        self.markdown.iter().try_for_each(|path| outputs.add(path, report.to_markdown(shown.markdown.target)?))?;
        self.html.iter().try_for_each(|path| outputs.stream(path, |out| out.write_all(report.to_html().as_bytes())))?;
        // This check comes before `--json` is added, since only the new summary may replace the `--previous` one.
        outputs.refuse_to_replace(&self.previous)?;
        self.json.iter().try_for_each(|path| outputs.stream_json(path, |out| render::write_summary(judgement, out)))?;
        outputs.refuse_to_replace(
            read.iter().chain(inputs).chain(&self.known).chain(&self.note).chain(self.provenance.logs()),
        )?;
        let stdout_is_taken = outputs.prints();
        let publication = self.ci.map(|ci| ci.prepare(judgement, shown.note.as_ref(), &shown.markdown)).transpose()?;
        outputs.write()?;

        if !stdout_is_taken {
            output::print_text(&text(&report))?;
        }
        render::notices(judgement).iter().for_each(|notice| output::print_notice(notice.is_error, &notice.message));
        publication.into_iter().try_for_each(|publication| publication.publish(stdout_is_taken))?;
        let code = if report.fails() { FOUND_PROBLEMS } else { 0 };
        output::abandon(report);
        Ok(code)
    }
}
