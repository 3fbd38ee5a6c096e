//! `jit-report demo`: the whole pipeline on a small run that is built into the program.

use std::path::PathBuf;

use clap::Args;
use include_dir::{Dir, include_dir};

use super::output::{self, Outputs};
use crate::api::{Collect, Summarize};
use crate::error::{Error, Result};
use crate::escape;
use crate::render::{self, Target};

static DEMO: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/fixtures/demo-run");
/// One more collection on the same platforms, whose program was profiled.
static PROFILED: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/fixtures/runtime/prices/run");

/// Write an example report from built-in data
#[derive(Args)]
pub struct Flags {
    /// Where to write report.html, report.md and summary.json
    #[arg(value_name = "FOLDER", default_value = "jit-report-demo")]
    folder: PathBuf,
}

pub fn run(flags: &Flags) -> Result<u8> {
    let unpack = |files: &Dir<'_>| {
        let folder = tempfile::tempdir().and_then(|folder| files.extract(&folder).map(|()| folder));
        folder.map_err(Error::cannot("unpack the demo into", &std::env::temp_dir()))
    };
    let inputs = unpack(&DEMO)?;
    let profiled = unpack(&PROFILED)?;
    let mut run = Summarize::new();
    for platform in DEMO.dirs().map(Dir::path) {
        let name = platform.to_string_lossy();
        let sides = inputs.path().join(platform);
        let collect = Collect::listings(sides.join("base"), sides.join("diff")).platform(&name).collection("demo");
        run = run.job(&name, collect.run()?);

        let sides = profiled.path().join(platform);
        let collect = Collect::listings(sides.join("base.dasm"), sides.join("diff.dasm")).platform(&name);
        let collect = collect.collection("prices").base_profile(sides.join("base")).diff_profile(sides.join("diff"));
        run = run.job(&format!("{name} prices"), collect.run()?);
    }
    let report = run.run();

    let mut outputs = Outputs::default();
    let page = flags.folder.join("report.html");
    outputs.add(&page, report.to_html())?;
    outputs.add(&flags.folder.join("report.md"), report.to_markdown(Target::default())?)?;
    outputs.add_json(&flags.folder.join("summary.json"), report.to_json())?;
    outputs.write()?;
    let page = page.to_string_lossy();
    output::print_text(&format!(
        "{}\nOpen {}. Beside it are report.md and summary.json.\n",
        render::terminal(report.judgement()),
        escape::visible(&page)
    ))?;
    Ok(0)
}
