//! `jit-report diff`: `collect` and `summarize` in one step, for a person at a terminal.

use std::path::PathBuf;

use clap::Args;
use clap::builder::NonEmptyStringValueParser;

use super::code_flags::CodeFlags;
use super::output;
use super::report_flags::ReportFlags;
use super::shared_flags::ListingFlags;
use crate::api::Collect;
use crate::error::Result;
use crate::render;

/// Compare two sets of listings, object files or profiles, and say what changed
#[derive(Args)]
#[command(after_help = "\
Examples:
  jit-report diff base.dasm diff.dasm --tier final
  jit-report diff base.dasm diff.dasm --method Parser:Next
  jit-report diff build-old build-new --html report.html --fail-on \"size>1%\"
  jit-report diff callgrind.base callgrind.diff --object libclrjit.so")]
pub struct Flags {
    /// What the base compiler made: a file or a folder
    base: PathBuf,
    /// What the diff compiler made
    diff: PathBuf,
    /// Print each changed method whose name holds this text, whole
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, value_parser = super::code_flags::wanted_name)]
    method: Option<String>,
    /// The target, such as linux-x64 [default: what the files say]
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    platform: Option<String>,
    /// Pair methods only by their names as spelled
    #[arg(long, conflicts_with = "fold_names")]
    no_fold_names: bool,
    #[command(flatten)]
    report: ReportFlags,
    #[command(flatten)]
    listings: ListingFlags,
    #[command(flatten)]
    code: CodeFlags,
}

pub fn run(flags: Flags) -> Result<u8> {
    let mut run = flags.report.start()?;
    run.settings.is_local = true;
    let mut collect = flags
        .code
        .apply(flags.listings.apply(Collect::listings(&flags.base, &flags.diff)))
        .fold_names(!flags.no_fold_names);
    collect.options.platform = flags.platform;
    (collect.options.code.wanted, collect.options.code.is_local) = (flags.method.clone(), true);
    let job = output::with_spinner("Comparing", || collect.run())?;
    flags.report.finish(run.job("this run", job), &collect.inputs(), |report| match &flags.method {
        None => render::terminal(report.judgement()),
        Some(text) => {
            let (methods, remark) = render::whole_methods(report.judgement(), text);
            remark.iter().for_each(|remark| output::warn(remark));
            methods
        }
    })
}
