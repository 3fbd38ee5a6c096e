//! `jit-report summarize`.

use std::path::{Path, PathBuf};

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::FOUND_PROBLEMS;
use super::ci::Ci;
use super::output::{self, Outputs};
use super::shared_flags::ProvenanceFlags;
use crate::error::{Error, Result};
use crate::io::files::{self, MIB};
use crate::render::{self, MarkdownOptions, Marker, Note, ReportUrl, Target};
use crate::report::{self, DEFAULT_MAX_MISSED_PERCENT, FailOn, Settings};
use crate::{load, merge};

/// Merge job files, or superpmi.py's artifacts, into one report
#[derive(Args)]
#[command(after_help = "\
Examples:
  jit-report summarize jobs
  jit-report summarize jobs --expect linux-x64,windows-x64 --markdown report.md --html report.html --json summary.json
  jit-report summarize artifacts --log setup.log --ci azure
  jit-report summarize jobs --previous last/summary.json --fail-on \"size>0.1%,throughput>0.5%\"")]
pub struct Flags {
    /// Job files, superpmi.py's JSON summaries and Asmdiffs_*.zip, or folders and zips to search for them
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Write the Markdown report. With no output named, a short summary is printed. - is standard output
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
    /// The platforms that must have a result. Write platform/collection to require one collection
    #[arg(long, value_name = "P,P,...", value_delimiter = ',')]
    expect: Vec<String>,
    /// The summary JSON of the last push, to compare with
    #[arg(long, value_name = "SUMMARY.json")]
    previous: Option<PathBuf>,
    /// Also exit with 1 on: diffs, warnings, size>0.1%, throughput>0.5%, <metric>>1% or <metric><-1%. With none, failed
    /// and incomplete runs exit with 0, unless the list names failed or incomplete too
    #[arg(long, value_name = "LIST")]
    fail_on: Vec<FailOn>,
    /// The share of a collection that may be missed, failed or absent before the run is incomplete
    #[arg(long, value_name = "PERCENT", default_value_t = DEFAULT_MAX_MISSED_PERCENT, value_parser = percent)]
    max_missed: f64,
    /// Add the author's Markdown to the report
    #[arg(long, value_name = "FILE.md")]
    note: Option<PathBuf>,
    /// Where the Markdown will be shown [default: github, or azure with --ci azure]
    #[arg(long, help_heading = "Markdown", ignore_case = true, value_parser = PossibleValuesParser::new(Target::names()).map(|name| Target::named(&name).unwrap_or_default()))]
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
    text.trim_end_matches('%')
        .parse()
        .ok()
        .filter(|value| (0.0..=100.0).contains(value))
        .ok_or("expected a percentage from 0 to 100")
}

pub fn run(flags: Flags) -> Result<u8> {
    let settings = Settings {
        expected: flags
            .expect
            .iter()
            .map(|name| report::normalize_expected(name))
            .filter(|name| !name.is_empty())
            .collect(),
        max_missed_percent: flags.max_missed,
        fail_on: FailOn::join(flags.fail_on),
        previous: flags.previous.as_deref().map(load::load_previous).transpose()?,
        is_local: false,
    };
    let any_exists = flags.paths.iter().any(|path| path.exists());
    // With --expect, a folder that no job lived to create is a result to report. Without, it is a typing mistake.
    if settings.expected.is_empty() && !any_exists {
        return Err(Error::in_file(&flags.paths[0], "no such file or folder"));
    }
    let logs = flags.provenance.logs();
    let (note, provenance) = (flags.note.as_deref().map(read_note).transpose()?, flags.provenance.resolve()?);
    // If nothing is there at all, the expected platforms say what is missing better than the paths do.
    let paths = if any_exists { &flags.paths[..] } else { &[] };
    let targets: Vec<&PathBuf> = [&flags.markdown, &flags.html, &flags.json].into_iter().flatten().collect();
    let (inputs, read) = load::load_beside_outputs(paths, &targets, &output::progress("Loading"));
    let mut run = merge::merge(inputs);
    run.attribute(provenance);
    let report = report::judge(&run, &settings);

    let target = flags.target.or(flags.ci.map(Ci::default_target)).unwrap_or_default();
    let options = MarkdownOptions {
        target,
        max_bytes: flags.max_bytes,
        short: flags.short,
        marker: flags.marker,
        report_url: flags.report_url,
    };
    let (page, json) = rayon::join(
        || flags.html.as_ref().map(|path| (path, render::page(&report, note.as_ref()))),
        || flags.json.as_ref().map(|path| (path, render::summary_json(&report))),
    );
    let mut outputs = Outputs::default();
    flags
        .markdown
        .iter()
        .try_for_each(|path| outputs.add(path, render::markdown(&report, note.as_ref(), &options)?))?;
    page.into_iter().try_for_each(|(path, page)| outputs.add(path, page))?;
    // Only the new summary may take the place of the last one.
    outputs.refuse_to_replace(&flags.previous)?;
    json.into_iter().try_for_each(|(path, json)| outputs.add_json(path, json))?;
    outputs.refuse_to_replace(read.iter().chain(&flags.note).chain(&logs))?;
    let (is_empty, stdout_is_taken) = (outputs.is_empty(), outputs.prints());
    let publication = flags.ci.map(|ci| ci.prepare(&report, note.as_ref(), &options)).transpose()?;
    outputs.write()?;

    if is_empty {
        output::print_text(&render::terminal(&report))?;
    }
    render::notices(&report).iter().for_each(|notice| output::print_notice(notice.is_error, &notice.message));
    publication.into_iter().try_for_each(|publication| publication.publish(stdout_is_taken))?;
    Ok(if report.fails { FOUND_PROBLEMS } else { 0 })
}

fn read_note(path: &Path) -> Result<Note> {
    Ok(Note::new(&String::from_utf8_lossy(&files::read(path, MIB)?)))
}
