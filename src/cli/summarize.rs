//! `jit-report summarize`.

use std::path::PathBuf;

use clap::Args;

use super::report_flags::ReportFlags;
use crate::api::Summarize;
use crate::error::{Error, Result};
use crate::render;

/// Merge job files, or superpmi.py's artifacts, into one report. With no output named, a short summary is printed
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
    /// The platforms, or platform/collection, that must have a result
    #[arg(long, value_name = "P,P,...", value_delimiter = ',')]
    expect: Vec<String>,
    #[command(flatten)]
    report: ReportFlags,
}

pub fn run(flags: &Flags) -> Result<u8> {
    let mut run = flags.expect.iter().fold(flags.report.start()?, |run, name| run.expect(name));
    // If no path exists, the report names the platforms of `--expect` as missing, which says more than the paths do.
    // Without `--expect`, the path is taken for a typing mistake.
    if flags.paths.iter().any(|path| path.exists()) {
        run = flags.paths.iter().fold(run, Summarize::path);
    } else if run.settings.expected.is_empty() {
        return Err(Error::in_file(&flags.paths[0], "no such file or folder"));
    }
    let has_outputs = !flags.report.outputs().is_empty();
    flags.report.finish(
        run,
        &[],
        |report| if has_outputs { String::new() } else { render::terminal(report.judgement()) },
    )
}
