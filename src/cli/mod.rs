//! Flags, files, exit codes and CI annotations.

mod analyze;
mod ci;
mod code_flags;
mod collect;
mod demo;
mod diff;
mod history;
mod output;
mod report_flags;
mod shared_flags;
mod summarize;
mod tp_analyze;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand, ValueEnum};

use crate::error::Result;
use crate::{model, render};

/// The run failed or is incomplete, or a `--fail-on` condition holds.
const FOUND_PROBLEMS: u8 = 1;
const COULD_NOT_RUN: u8 = 2;
/// Under this name the program is its `analyze` command.
const ALIAS: &str = "jit-analyze";
/// Under this name the program takes the flags of jit-tp-analyze and prints its layout.
const TP_ALIAS: &str = "jit-tp-analyze";

/// One report of what a change to a compiler did to code and throughput on every platform.
#[derive(Parser)]
#[command(
    name = "jit-report",
    version,
    max_term_width = 110,
    after_help = "\
Examples:
  jit-report demo
  jit-report diff base.dasm diff.dasm
  jit-report collect spmi/linux-x64 -o jobs/linux-x64.json
  jit-report summarize jobs --markdown report.md --html report.html
  jit-report analyze --base base.dasm --diff diff.dasm --html report.html

Exit codes: 0 done; 1 failed, incomplete, or a --fail-on condition holds; 2 could not run."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Diff(diff::Flags),
    Collect(collect::Flags),
    Summarize(summarize::Flags),
    History(history::Flags),
    Analyze(analyze::Flags),
    #[command(skip)]
    TpAnalyze(tp_analyze::Flags),
    Demo(demo::Flags),
    /// Print the JSON Schema of a job file, a summary or a history
    Schema {
        format: Format,
    },
    /// Print a completion script for a shell
    #[command(after_help = "Examples:
  jit-report completions powershell >> $PROFILE
  jit-report completions bash > ~/.local/share/bash-completion/completions/jit-report")]
    Completions {
        shell: clap_complete::Shell,
    },
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Job,
    Summary,
    History,
}

/// Runs the `jit-report` command in this process. `args` starts with the program's name.
///
/// It prints to standard output and standard error, and returns the command's exit code.
pub fn run_command_line(args: impl IntoIterator<Item = impl Into<OsString>>) -> ExitCode {
    let outcome = match parse(args.into_iter().map(Into::into).collect()) {
        Ok(command) => run(command),
        Err(usage) => Ok(output::print_usage(&usage)),
    };
    ExitCode::from(outcome.unwrap_or_else(|error| {
        output::print_notice(true, &error.to_string());
        COULD_NOT_RUN
    }))
}

fn parse(args: Vec<OsString>) -> Result<Command, clap::Error> {
    let program = args.first().and_then(|program| Path::new(program).file_stem()).unwrap_or_default();
    if program.eq_ignore_ascii_case(ALIAS) {
        parse_as(ALIAS, args).map(Command::Analyze)
    } else if program.eq_ignore_ascii_case(TP_ALIAS) {
        parse_as(TP_ALIAS, args).map(Command::TpAnalyze)
    } else {
        Cli::try_parse_from(args).map(|cli| cli.command)
    }
}

fn parse_as<F: clap::Args>(name: &'static str, args: Vec<OsString>) -> Result<F, clap::Error> {
    let command = F::augment_args(clap::Command::new(name).version(env!("CARGO_PKG_VERSION")));
    F::from_arg_matches(&command.try_get_matches_from(args)?)
}

fn run(command: Command) -> Result<u8> {
    let text = match command {
        Command::Diff(flags) => return diff::run(flags),
        Command::Collect(flags) => return collect::run(flags),
        Command::Summarize(flags) => return summarize::run(&flags),
        Command::History(flags) => return history::run(&flags),
        Command::Analyze(flags) => return analyze::run(flags),
        Command::TpAnalyze(flags) => return tp_analyze::run(&flags),
        Command::Demo(flags) => return demo::run(&flags),
        Command::Schema { format: Format::Job } => format!("{:#}\n", schemars::schema_for!(model::Job).as_value()),
        Command::Schema { format: Format::Summary } => format!("{:#}\n", render::summary_schema().as_value()),
        Command::Schema { format: Format::History } => format!("{:#}\n", render::history_schema().as_value()),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "jit-report", &mut script);
            String::from_utf8_lossy(&script).into_owned()
        }
    };
    output::print_verbatim(&text).map(|()| 0)
}
