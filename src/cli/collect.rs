//! `jit-report collect`.

use std::path::PathBuf;

use clap::builder::NonEmptyStringValueParser;
use clap::{Args, ValueEnum};

use super::code_flags::CodeFlags;
use super::output::{self, Outputs};
use super::shared_flags::{ListingFlags, ProvenanceFlags};
use crate::api::Collect;
use crate::error::Result;
use crate::merge;
use crate::model::{FileUse, Inputs, Pair, Shard};
use crate::render;
use crate::report::{self, Settings};
use crate::source::superpmi::sidecar;

/// Turn one job's details CSVs, listings, object files or profiles into a job file
#[derive(Args)]
#[command(after_help = "\
Examples:
  jit-report collect spmi/results --log setup.log -o jobs/linux-x64.json
  jit-report collect part2.mch.csv --platform linux-x64 --collection aspnet.run --shard 2/4 -o jobs/aspnet-2.json
  jit-report collect --base dasm/base --diff dasm/diff -o job.json")]
pub struct Flags {
    /// SuperPMI details CSVs, or folders or zips that hold them, with any asm.<collection> listings beside them
    #[arg(value_name = "PATH", required_unless_present_any = ["base", "diff"], conflicts_with_all = ["base", "diff"])]
    paths: Vec<PathBuf>,
    /// The base's listings, object files or profiles: a file or a tree
    #[arg(long, value_name = "PATH", requires = "diff")]
    base: Option<PathBuf>,
    /// The diff's listings, object files or profiles
    #[arg(long, value_name = "PATH", requires = "base")]
    diff: Option<PathBuf>,
    /// Where to write the job file, or - for standard output
    #[arg(short, long, value_name = "JOB.json")]
    output: PathBuf,
    /// The target, such as linux-x64 [default: from file names or the listings]
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    platform: Option<String>,
    /// Where the job ran. Throughput from different hosts is shown apart
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    host: Option<String>,
    /// The collection's name [default: from the file's name]
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    collection: Option<String>,
    /// Keep only this kind of result [default: each that the CSV has figures for]
    #[arg(long, ignore_case = true)]
    kind: Option<KindFlag>,
    /// This job is part I of N, counted from 1
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Which try this is. Of differing results, the highest wins
    #[arg(long, value_name = "N", default_value_t = 1)]
    attempt: u32,
    #[command(flatten)]
    listings: ListingFlags,
    #[command(flatten)]
    code: CodeFlags,
    #[command(flatten)]
    provenance: ProvenanceFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum KindFlag {
    Asm,
    Throughput,
}

pub fn run(flags: Flags) -> Result<u8> {
    let roots = Pair::new(flags.base, flags.diff).both();
    let source =
        roots.map_or_else(|| Collect::details(&flags.paths), |roots| Collect::listings(roots.base, roots.diff));
    let mut collect = flags.code.apply(flags.listings.apply(source)).attempt(flags.attempt);
    collect = match flags.kind {
        Some(KindFlag::Asm) => collect.only_code(),
        Some(KindFlag::Throughput) => collect.only_throughput(),
        None => collect,
    };
    let options = &mut collect.options;
    (options.platform, options.host, options.collection) = (flags.platform, flags.host, flags.collection);
    (options.shard, options.provenance) = (flags.shard, flags.provenance.resolve()?);
    let job = output::with_spinner("Reading", || collect.run())?.0;
    let mut outputs = Outputs::default();
    outputs.stream_json(&flags.output, |out| job.write_json(out))?;
    outputs.refuse_to_replace(collect.inputs().iter().chain(flags.provenance.logs()))?;
    // The listings beside a CSV are read without being named.
    outputs.refuse_to_replace(sidecar::folder_of(&flags.output).map(|_| &flags.output))?;
    outputs.write()?;
    // The report will warn too, but the cause is easiest to mend here.
    for lost in job.passed_over.iter().filter(|file| file.status == FileUse::Gap) {
        output::warn(&format!(
            "{}: these listings have no CSV, so the run is incomplete unless another job has it",
            lost.file
        ));
    }
    let run = merge::merge(Inputs::of(job));
    let settings = Settings::default();
    for warning in report::warnings_of_one_job(&run, &settings) {
        output::warn(&render::Notice::of(&warning).message);
    }
    output::abandon(run);
    Ok(0)
}
