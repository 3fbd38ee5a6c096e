//! `jit-report diff`: `collect` and `summarize` in one step, for a person at a terminal.

use std::path::PathBuf;

use clap::Args;
use clap::builder::NonEmptyStringValueParser;

use super::FOUND_PROBLEMS;
use super::code_flags::CodeFlags;
use super::output::{self, Outputs};
use crate::collect::{self, CodeOptions, Options, Source};
use crate::compare::Rules;
use crate::error::Result;
use crate::merge;
use crate::model::{Inputs, Pair};
use crate::render::{self, MarkdownOptions};
use crate::report::{self, FailOn, Settings};

/// Compare two sets of listings, object files or profiles, and say what changed
#[derive(Args)]
pub struct Flags {
    /// What the base compiler made: a file or a folder
    base: PathBuf,
    /// What the diff compiler made
    diff: PathBuf,
    /// Print each changed method whose name holds this text, whole
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    method: Option<String>,
    /// The target, such as linux-x64 [default: what the files say]
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    platform: Option<String>,
    #[arg(long)]
    markdown: Option<PathBuf>,
    #[arg(long)]
    html: Option<PathBuf>,
    #[arg(long)]
    json: Option<PathBuf>,
    #[arg(long)]
    fail_on: Vec<FailOn>,
    #[command(flatten)]
    code: CodeFlags,
}

pub fn run(flags: Flags) -> Result<u8> {
    let options = Options {
        platform: flags.platform,
        rules: Rules { fold_names: true, ..Rules::default() },
        code: CodeOptions { wanted: flags.method.clone(), is_local: true, ..flags.code.into_options() },
        progress: output::progress("Comparing"),
        ..Options::default()
    };
    let job = collect::collect(&Source::Listings(Pair::new(flags.base, flags.diff)), &options)?;
    drop(options);
    let settings = Settings { fail_on: FailOn::join(flags.fail_on), is_local: true, ..Settings::default() };
    let run = merge::merge(Inputs::of(job));
    let report = report::judge(&run, &settings);
    let mut outputs = Outputs::default();
    flags
        .markdown
        .iter()
        .try_for_each(|path| outputs.add(path, render::markdown(&report, None, &MarkdownOptions::default())?))?;
    flags.html.iter().try_for_each(|path| outputs.add(path, render::page(&report, None)))?;
    flags.json.iter().try_for_each(|path| outputs.add_json(path, render::summary_json(&report)))?;
    let stdout_is_taken = outputs.prints();
    outputs.write()?;
    match &flags.method {
        _ if stdout_is_taken => {}
        Some(text) => output::print_text(&render::whole_methods(&report, text))?,
        None => output::print_text(&render::terminal(&report))?,
    }
    render::notices(&report).iter().for_each(|notice| output::print_notice(notice.is_error, &notice.message));
    Ok(if report.fails { FOUND_PROBLEMS } else { 0 })
}
