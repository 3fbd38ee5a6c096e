//! A small pull request bot. It prints the comment for a folder of job files, and fails if a gate trips.
//!
//! `cargo run --example bot -- JOBS [LAST_SUMMARY.json]`

use std::process::ExitCode;

use jit_report::{Error, Summarize, Target};

fn main() -> Result<ExitCode, Error> {
    let mut arguments = std::env::args_os().skip(1);
    let Some(jobs) = arguments.next() else {
        eprintln!("usage: bot JOBS [LAST_SUMMARY.json]");
        return Ok(ExitCode::from(2));
    };
    let mut run =
        Summarize::new().path(jobs).fail_on("size>0.5%,method>500B")?.marker("example-bot")?.max_bytes(20_000);
    if let Some(summary) = arguments.next() {
        run = run.previous(summary)?;
    }
    let report = run.run();

    // A real bot would post this, in place of its earlier comment with the same marker.
    println!("{}", report.to_markdown(Target::GitHub)?);
    for gap in report.warnings().filter(|warning| warning.is_gap()) {
        eprintln!("missing ({}): {}", gap.code(), gap.message());
    }
    if report.changed_methods().any(|method| method.changed_in_loop()) {
        eprintln!("label: needs-benchmarks");
    }
    Ok(if report.fails() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}
