//! `jit-report demo`: the whole pipeline on a small run that is built into the program.

use std::path::PathBuf;

use clap::Args;
use include_dir::{Dir, include_dir};

use super::output::{self, Outputs};
use crate::collect::{self, Options, Source};
use crate::error::{Error, Result};
use crate::model::Inputs;
use crate::render::{self, MarkdownOptions};
use crate::report::{self, Settings};
use crate::{escape, merge};

static DEMO: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/fixtures/superpmi");

/// Write an example report from built-in data
#[derive(Args)]
pub struct Flags {
    /// Where to write report.html, report.md and summary.json
    #[arg(value_name = "FOLDER", default_value = "jit-report-demo")]
    folder: PathBuf,
}

pub fn run(flags: &Flags) -> Result<u8> {
    let inputs = tempfile::tempdir().and_then(|folder| DEMO.extract(&folder).map(|()| folder));
    let inputs = inputs.map_err(Error::cannot("unpack the demo into", &std::env::temp_dir()))?;
    let job = collect::collect(&Source::Details(vec![inputs.path().to_owned()]), &Options::default())?;
    let (run, settings) = (merge::merge(Inputs::of(job)), Settings::default());
    let report = report::judge(&run, &settings);

    let (mut outputs, page) = (Outputs::default(), flags.folder.join("report.html"));
    outputs.add(&page, render::page(&report, None))?;
    outputs.add(&flags.folder.join("report.md"), render::markdown(&report, None, &MarkdownOptions::default())?)?;
    outputs.add_json(&flags.folder.join("summary.json"), render::summary_json(&report))?;
    outputs.write()?;
    let page = page.to_string_lossy();
    output::print_text(&format!(
        "{}\nOpen {}. Beside it are report.md and summary.json.\n",
        render::terminal(&report),
        escape::visible(&page)
    ))?;
    Ok(0)
}
