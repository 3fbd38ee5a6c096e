//! `jit-report analyze`, which takes jit-analyze's flags and keeps its exit codes.

use std::path::PathBuf;

use clap::Args;

use super::output::{self, Outputs};
use super::shared_flags::ListingFlags;
use crate::analyze::{self, Analysis, Summary, SummaryOptions, TextOptions, Watch};
use crate::api::{Job, Summarize};
use crate::collect::{self, CodeOptions, Listings, Tally};
use crate::error::{Error, Result};
use crate::escape;
use crate::io::files;
use crate::io::tree::{self, FilePair, Search};
use crate::model::{self, Decimal, Pair};
use crate::source::dotnet::{self, TierChoice};

/// jit-analyze's code for a net change, in either direction.
const NET_CHANGE: u8 = 255;

/// Compare two sets of listings, in place of jit-analyze
#[derive(Args)]
#[command(after_help = "\
Examples:
  jit-report analyze --base base.dasm --diff diff.dasm --html report.html
  jit-report analyze -r -b dasmset/base -d dasmset/diff -m CodeSize,PerfScore --md summary.md

Exit codes: 0 for a net change of zero, 255 for any other, and 2 if it could not run.
A copy of this program named jit-analyze runs this command.")]
pub struct Flags {
    /// The base JIT's listings: a file or a folder
    #[arg(short, long, value_name = "PATH")]
    base: PathBuf,
    /// The diff JIT's listings: a file or a folder
    #[arg(short, long, value_name = "PATH")]
    diff: PathBuf,
    /// Search subfolders too
    #[arg(short, long)]
    recursive: bool,
    /// The length of each top list. 0 prints totals only
    #[arg(short, long, value_name = "N", default_value_t = 20)]
    count: usize,
    /// Name every method that only one side has
    #[arg(short, long)]
    warn: bool,
    /// CodeSize, PrologSize, PerfScore, InstrCount, AllocSize, ExtraAllocBytes, DebugClauseCount, DebugVarCount,
    /// SpillCount, SpillWeight, ResolutionCount or ResolutionWeight
    #[arg(
        short,
        long,
        visible_alias = "metric",
        value_name = "M,M,...",
        value_delimiter = ',',
        default_value = "CodeSize"
    )]
    metrics: Vec<String>,
    /// A line to print above the summary
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    note: Option<String>,
    /// Leave the names that only one side has out of the totals
    #[arg(long)]
    no_reconcile: bool,
    /// Only files whose names, less the extension, match this pattern with * and ?
    #[arg(long, value_name = "PATTERN")]
    filter: Option<String>,
    /// Write every difference as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Write every metric of each method that moved, separated by tabs
    #[arg(long, value_name = "FILE")]
    tsv: Option<PathBuf>,
    /// Write the summary as Markdown
    #[arg(long, value_name = "FILE")]
    md: Option<PathBuf>,
    /// Write the full HTML report
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Do not list what has text diffs but no metric diffs
    #[arg(long)]
    skip_text_diff: bool,
    /// Once all output is written, delete the compared listings that are in no top list of files
    #[arg(long)]
    retain_only_top_files: bool,
    /// Show this as the base's total of the first metric, when only some listings are present
    #[arg(long, value_name = "N", requires = "override_total_diff_metric", value_parser = total)]
    override_total_base_metric: Option<Decimal>,
    /// Show this as the diff's total of the first metric
    #[arg(long, value_name = "N", requires = "override_total_base_metric", value_parser = total)]
    override_total_diff_metric: Option<Decimal>,
    /// Only methods with diffs have listings, so do not count unchanged ones
    #[arg(long)]
    is_diffs_only: bool,
    /// Only some methods with diffs have listings, so do not count methods
    #[arg(long)]
    is_subset_of_diffs: bool,
    /// Treat all the files of a side as one
    #[arg(long)]
    concat_files: bool,
    #[command(flatten)]
    listings: ListingFlags,
}

fn total(text: &str) -> Result<Decimal, &'static str> {
    text.parse().ok().and_then(Decimal::from_f64).ok_or("expected a number")
}

pub fn run(flags: Flags) -> Result<u8> {
    compare(&flags).inspect_err(|error| {
        // superpmi.py opens this file whatever the exit code. If it cannot be written, the first error says enough.
        _ = flags.md.iter().try_for_each(|path| {
            let mut outputs = Outputs::default();
            outputs.add(
                path,
                format!(
                    "jit-report could not run: {}\n",
                    escape::code_span(&escape::visible(&error.seen_from(None).to_string()))
                ),
            )?;
            refuse_to_replace_listings(&outputs, &flags)?;
            outputs.write()
        });
    })
}

/// Fails if an output would replace a listing, even one that `--filter` left out.
fn refuse_to_replace_listings(outputs: &Outputs, flags: &Flags) -> Result<()> {
    let is_listing = |path: &PathBuf| {
        files::strip_suffix(&files::name_of(&path.canonicalize().unwrap_or_default()), &flags.listings.file_extension)
            .is_some()
    };
    let may_hit_one = [&flags.md, &flags.tsv, &flags.json, &flags.html].into_iter().flatten().any(is_listing);
    outputs.refuse_to_replace([&flags.base, &flags.diff].into_iter().filter(|root| may_hit_one || !root.is_dir()))
}

fn compare(flags: &Flags) -> Result<u8> {
    let metrics = flags.metrics.iter().map(|name| analyze::find_metric(name)).collect::<Result<Vec<_>>>()?;
    let search = Search {
        extension: &flags.listings.file_extension,
        filter: flags.filter.as_deref(),
        recursive: flags.recursive,
        concatenate: flags.concat_files,
    };
    let pairs = tree::pair_files(Pair::new(&flags.base, &flags.diff), &search)?;
    let rules = flags.listings.rules();
    let code = CodeOptions { is_local: true, ..CodeOptions::default() };
    let for_page = collect::Options { rules, kept_diffs: flags.listings.keep_diffs, code, ..Default::default() };
    let listings = flags.html.as_ref().map(|_| Listings::new(&for_page));
    let compare = |pair: &FilePair, watch: Watch<'_>| match &listings {
        Some(listings) => listings.compare(pair, watch).map(|(tally, compared)| (Some(Box::new(tally)), compared)),
        None => {
            let options = dotnet::Options { rules, describes: false, tier: TierChoice::All, by_hand: &[] };
            dotnet::compare_files(pair, options, |matches| watch(&matches)).map(|compared| (None, compared))
        }
    };
    let (analysis, tallies) =
        output::with_spinner("Comparing", || Analysis::new(&pairs, &metrics, flags.tsv.is_some(), compare))?;
    let measurement = listings.map(|listings| {
        listings.finish(tallies.into_iter().flatten().fold(Tally::default(), |all, one| all.join(*one)))
    });
    let options = SummaryOptions { count: flags.count, reconcile: !flags.no_reconcile };
    let summaries: Vec<Summary<'_>> = metrics.iter().map(|metric| Summary::new(&analysis, metric, options)).collect();
    let given_totals = Pair::new(flags.override_total_base_metric, flags.override_total_diff_metric).both();
    let text_options = TextOptions {
        note: flags.note.as_deref(),
        filter: flags.filter.as_deref(),
        filter_applies: flags.base.is_dir(),
        totals: metrics.first().map(|metric| metric.name).zip(given_totals),
        warn: flags.warn,
        skip_text_diff: flags.skip_text_diff,
        is_diffs_only: flags.is_diffs_only,
        is_subset_of_diffs: flags.is_subset_of_diffs,
    };
    let mut outputs = Outputs::default();
    flags.md.iter().try_for_each(|path| outputs.add(path, analyze::markdown(&analysis, &summaries, &text_options)))?;
    flags.tsv.iter().try_for_each(|path| outputs.add(path, analyze::tsv(&analysis, &summaries)))?;
    flags.json.iter().try_for_each(|path| outputs.add_json(path, analyze::json(&analysis, &summaries)))?;
    if let Some((path, measurement)) = flags.html.as_ref().zip(measurement) {
        let job = collect::into_job(vec![measurement?], Pair::new(&flags.base, &flags.diff), &for_page)?;
        outputs.add(path, page(job, &analysis.differences_from_page(options, text_options.totals.is_some()), flags))?;
    }
    outputs.refuse_to_replace(pairs.iter().flat_map(FilePair::all_paths))?;
    refuse_to_replace_listings(&outputs, flags)?;
    let stdout_is_taken = outputs.prints();
    outputs.write()?;
    if !stdout_is_taken {
        output::print_text(&analyze::text(&analysis, &summaries, &text_options))?;
    } else {
        analysis.losses().chain(analysis.damage()).for_each(|loss| output::warn(&loss));
    }
    if let ([pair], true) = (&pairs[..], flags.concat_files) {
        let is_filled = |path: &&PathBuf| path.metadata().is_ok_and(|file| file.len() > 0);
        let files @ Pair { base, diff } = pair.paths.as_ref().map(|paths| paths.iter().filter(is_filled).count());
        if files.differs() {
            output::warn(&format!(
                "The base has {base} files and the diff {diff}, so a lost file may read as a change."
            ));
        }
    }
    if let Some(advice) = analysis.advice(flags.listings.rules()) {
        output::warn(&advice);
    }
    // Like jit-analyze, it deletes nothing when there are no top lists, or no folders to thin out.
    if flags.retain_only_top_files && flags.count > 0 && flags.base.is_dir() && !flags.concat_files {
        let paths: Vec<&PathBuf> = analysis.beyond_top(&summaries).into_iter().flat_map(FilePair::all_paths).collect();
        let failures =
            paths.iter().filter_map(|path| std::fs::remove_file(path).map_err(Error::cannot("delete", path)).err());
        let deleted = paths.len() - failures.inspect(|error| output::warn(&error.to_string())).count();
        if !stdout_is_taken {
            output::print_text(&format!("Deleted {deleted} .dasm files.\n"))?;
        }
    }
    Ok(if summaries.iter().any(|summary| summary.totals.differs()) { NET_CHANGE } else { 0 })
}

/// The HTML report. `differences` explain why its figures differ from the text's, and are added to the note.
fn page(job: model::Job, differences: &[&str], flags: &Flags) -> String {
    let mut run = Summarize::new().job("this run", Job(job));
    run.settings.is_local = true;
    let has_subfolders = |root: &PathBuf| root.read_dir().into_iter().flatten().flatten().any(|it| it.path().is_dir());
    let filter = flags.filter.as_ref().filter(|_| flags.base.is_dir());
    let notes = [
        filter.map(|it| format!("Only the files that match {} were read.", escape::code_span(&escape::visible(it)))),
        (!flags.recursive && (has_subfolders(&flags.base) || has_subfolders(&flags.diff)))
            .then(|| "Subfolders were not read, since `--recursive` was not given.".to_owned()),
        flags.note.clone(),
    ];
    let note =
        Vec::from_iter(notes.iter().flatten().map(String::as_str).chain(differences.iter().copied())).join("\n\n");
    if note.is_empty() { run } else { run.note(&note) }.run().to_html()
}
