//! `jit-report history`.

use std::path::PathBuf;

use clap::Args;

use super::output::{self, Outputs};
use crate::error::Result;
use crate::history::History;
use crate::render;

/// Show what each commit changed, from a folder of summaries. With no output named, a short view is printed
#[derive(Args)]
#[command(after_help = "\
Examples:
  jit-report history store
  jit-report history store --html history.html
  jit-report history store --method Parser:Next")]
pub struct Flags {
    /// Summaries that name their commits, or folders of them
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Show the commits that changed a method whose name holds this text
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, value_parser = super::code_flags::wanted_name)]
    method: Option<String>,
    /// Write Markdown. - is standard output
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
    /// Write the HTML page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
}

pub fn run(flags: &Flags) -> Result<u8> {
    let named: Vec<&PathBuf> = [&flags.markdown, &flags.html, &flags.json].into_iter().flatten().collect();
    let history = History::read(&flags.paths, flags.method.as_deref(), &named)?;
    let mut outputs = Outputs::default();
    flags.markdown.iter().try_for_each(|path| outputs.add(path, render::history_markdown(&history)))?;
    flags.html.iter().try_for_each(|path| outputs.add(path, render::history_page(&history)))?;
    flags.json.iter().try_for_each(|path| outputs.add_json(path, render::history_json(&history)))?;
    outputs.refuse_to_replace(&history.files)?;
    outputs.write()?;
    if named.is_empty() {
        output::print_text(&render::history_terminal(&history))?;
    } else {
        history.faults.iter().for_each(|fault| output::warn(&fault.to_string()));
    }
    Ok(0)
}
