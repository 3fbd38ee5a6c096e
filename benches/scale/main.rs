//! Times the release binary on large inputs made from `fixtures/`, beside `grep -c` over the same files.
//!
//! `cargo bench -- [CASE...] [--scale 0.1] [--peer "jit-analyze -b {base} -d {diff}"]`
//!
//! A peer's command is timed in each case that has all of its placeholders: `{base}` and `{diff}`, or `{csv}`.

mod history;
mod inputs;
mod objects;
mod profiles;
mod runtime;

use std::io;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use clap::Parser;
use wait4::Wait4;

const PROGRAM: &str = env!("CARGO_BIN_EXE_jit-report");
const LISTINGS: &[&str] = &["analyze -b {base} -d {diff}", "collect --base {base} --diff {diff} -o job.json"];
const OBJECTS: &[&str] = &["collect --base {base} --diff {diff} -o job.json"];
const DETAILS: &[&str] = &["collect {csv} --platform linux-x64 -o job.json"];
const PROFILES: &[&str] = &["collect --base {base} --diff {diff} --platform linux-x64 -o job.json"];
const PLACES: [(&str, &str); 3] = [("{base}", "in/base"), ("{diff}", "in/diff"), ("{csv}", "in/big.mch.csv")];

#[derive(Parser)]
struct Flags {
    /// The cases to run [default: all]
    cases: Vec<String>,
    /// Multiplies the size of every input
    #[arg(long, default_value_t = 1.0)]
    scale: f64,
    /// Timed runs of each command, after one to warm the cache
    #[arg(long, default_value_t = 3)]
    runs: usize,
    /// Another tool's command, to time beside ours
    #[arg(long)]
    peer: Option<String>,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

/// A name, what writes the input at a scale, and the commands to time on it.
type Case = (&'static str, fn(&Path, f64) -> io::Result<()>, &'static [&'static str]);

const CASES: [Case; 17] = [
    ("tree", |into, scale| inputs::listings(into, 500e6 * scale, 150, 33), LISTINGS),
    ("one-file", |into, scale| inputs::listings(into, 500e6 * scale, 1, 33), LISTINGS),
    ("half-changed", |into, scale| inputs::listings(into, 500e6 * scale, 150, 2), LISTINGS),
    ("noisy", |into, scale| inputs::noisy_listings(into, 500e6 * scale), LISTINGS),
    ("small-files", |into, scale| inputs::one_method_files(into, (1e5 * scale) as usize), LISTINGS),
    ("long-method", |into, scale| inputs::long_method(into, (5e4 * scale) as usize), LISTINGS),
    ("two-compilers", |into, _| objects::two_compilers(into), OBJECTS),
    ("large-program", |into, _| objects::large_program(into), OBJECTS),
    ("rows", |into, scale| inputs::details(into, (1e6 * scale) as usize), DETAILS),
    ("rows-x10", |into, scale| inputs::details(into, (1e7 * scale) as usize), DETAILS),
    ("callgrind", |into, scale| profiles::callgrind(into, 1e9 * scale), PROFILES),
    ("time-logs", |into, scale| profiles::time_logs(into, 1e9 * scale), PROFILES),
    ("perf-stacks", |into, scale| runtime::perf_script(into, 1e9 * scale, 20), runtime::COMMAND),
    ("perf-lines", |into, scale| runtime::perf_script(into, 1e9 * scale, 0), runtime::COMMAND),
    ("traces", |into, scale| profiles::traces(into, 1e9 * scale), PROFILES),
    (
        "summarize",
        |into, scale| inputs::jobs(into, (18e4 * scale) as usize),
        &["summarize in --markdown r.md --html r.html --json r.json"],
    ),
    (
        "history",
        |into, scale| history::summaries(into, (1e3 * scale) as u64),
        &["history in --markdown r.md --html r.html --json r.json"],
    ),
];

fn main() -> io::Result<()> {
    let flags = Flags::parse();
    println!("| Case | Command | Seconds | Times grep or objdump | Peak MiB |\n|---|---|--:|--:|--:|");
    for (name, write, commands) in
        CASES.iter().filter(|(name, ..)| flags.cases.is_empty() || flags.cases.iter().any(|case| case == name))
    {
        let folder = tempfile::tempdir()?;
        match write(&folder.path().join("in"), flags.scale) {
            Err(absent) if *commands == OBJECTS && absent.kind() == io::ErrorKind::NotFound => {
                eprintln!("{name} is left out: {absent}");
                continue;
            }
            written => written?,
        }
        let pattern = match *name {
            "callgrind" => "^fn=",
            "time-logs" => ",-1,",
            "perf-stacks" | "perf-lines" => "cpu-clock:",
            "traces" => " : ",
            _ if *commands == DETAILS => ",True,",
            _ => "^; Total bytes",
        };
        let yardstick = if *commands == OBJECTS { objects::OBJDUMP } else { &["grep", "-rc", pattern, "in"] };
        let has_yardstick = !["summarize", "history"].contains(name);
        let grep = if has_yardstick { measure(yardstick, folder.path(), flags.runs).ok() } else { None };
        let fits = |peer: &&str| PLACES.iter().all(|(mark, _)| !peer.contains(mark) || commands[0].contains(mark));
        let ours = commands.iter().map(|command| (Some(PROGRAM), *command));
        for (program, command) in ours.chain(flags.peer.as_deref().filter(fits).map(|peer| (None, peer))) {
            let filled = PLACES.iter().fold(command.to_owned(), |command, (mark, path)| command.replace(mark, path));
            let (seconds, peak) = measure(
                &program.into_iter().chain(filled.split_whitespace()).collect::<Vec<_>>(),
                folder.path(),
                flags.runs,
            )?;
            let ratio = grep.map_or(String::new(), |(grep, _)| format!("{:.3}", seconds / grep));
            println!(
                "| {name} | {} | {seconds:.2} | {ratio} | {} |",
                command.split(' ').next().unwrap_or_default(),
                peak >> 20
            );
        }
    }
    Ok(())
}

/// The median wall time in seconds, and the largest peak memory in bytes.
fn measure(words: &[&str], folder: &Path, runs: usize) -> io::Result<(f64, u64)> {
    // On Linux a child's peak starts from ours, which writing the input may have raised. This resets ours.
    let _ = std::fs::write("/proc/self/clear_refs", "5");
    let mut times = Vec::new();
    let mut peak = 0;
    for _ in 0..=runs.max(1) {
        // Not the null device, for which grep stops at the first match.
        let out = tempfile::tempfile()?;
        let start = Instant::now();
        let usage = Command::new(words[0]).args(&words[1..]).current_dir(folder).stdout(out).spawn()?.wait4()?;
        times.push(start.elapsed().as_secs_f64());
        peak = peak.max(usage.rusage.maxrss);
        if !matches!(usage.status.code(), Some(0 | 255 | -1)) {
            return Err(io::Error::other(format!("{words:?} ended with {}", usage.status)));
        }
    }
    let timed = &mut times[1..];
    timed.sort_by(f64::total_cmp);
    Ok((timed[timed.len() / 2], peak))
}
