//! jit-analyze's sums and text: listings of one name are added up, file by file.

mod export;
mod summary;
mod sums;
mod text;

use rayon::prelude::*;

pub use export::{json, tsv};
pub use summary::{Summary, SummaryOptions};
pub use text::{TextOptions, markdown, text};

use crate::compare::{Coverage, Rules};
use crate::error::{Error, Result};
use crate::io::tree::FilePair;
use crate::model::{Caveat, Pair, Side};
use crate::source::dotnet::Compared;
use crate::source::dotnet::metrics::{LISTING_METRICS, ListingMetric};
pub use sums::Watch;
use sums::{FileSums, NameSums};

pub struct Analysis<'a> {
    /// What was measured, which may be more than was asked for.
    metrics: Vec<&'static ListingMetric>,
    files: Vec<FileSums<'a>>,
}

/// A metric by its name in any letter case.
pub fn find_metric(name: &str) -> Result<&'static ListingMetric> {
    let metric = LISTING_METRICS.iter().find(|metric| metric.name.eq_ignore_ascii_case(name.trim()));
    metric.ok_or_else(|| {
        Error::new(format_args!("there is no metric \"{name}\": the metrics are {}", names(LISTING_METRICS.iter())))
    })
}

fn names<'a>(metrics: impl Iterator<Item = &'a ListingMetric>) -> String {
    metrics.map(|metric| metric.name).collect::<Vec<_>>().join(", ")
}

impl<'a> Analysis<'a> {
    /// Sums the `wanted` metrics, or with `every_metric` all that the listings have. `compare` compares one pair of
    /// files. Each `T` that it returns is handed back, so that the HTML page can come from the same pass.
    pub fn new<T: Send>(
        pairs: &'a [FilePair],
        wanted: &[&'static ListingMetric],
        every_metric: bool,
        compare: impl Fn(&FilePair, Watch<'_>) -> Result<(T, Compared)> + Sync,
    ) -> Result<(Self, Vec<T>)> {
        let metrics: Vec<_> = if every_metric { LISTING_METRICS.iter().collect() } else { wanted.to_vec() };
        let sum = |pair| FileSums::new(pair, &metrics, wanted, |watch| compare(pair, watch));
        let files: Vec<Result<_>> = pairs.par_iter().with_max_len(1).map(sum).collect();
        let (files, others): (Vec<_>, Vec<_>) = files.into_iter().collect::<Result<_>>()?;
        let analysis = Analysis { files, metrics };
        if analysis.compared().next().is_none() {
            let FileSums { pair, coverage, .. } = &analysis.files[0];
            let side = if *coverage == Coverage::Lacking(Side::Diff) { Side::Diff } else { Side::Base };
            let file = &pair.names[side];
            let side = side.name();
            return Err(Error::new(format_args!(
                "nothing was compared: {file} is empty, absent or no JIT disassembly on the {side} side"
            )));
        }
        Ok((analysis, others))
    }

    fn compared(&self) -> impl Iterator<Item = &FileSums<'a>> {
        self.files.iter().filter(|file| file.coverage == Coverage::Whole)
    }

    /// The sums of every name for which anything differs.
    fn differing(&self) -> impl Iterator<Item = &NameSums> {
        self.compared().flat_map(|file| &file.differing).map(|(_, sums)| sums)
    }

    /// The names of the files that are empty or absent on the other side.
    fn files_only_in(&self, side: Side) -> Vec<&str> {
        let lone = self.files.iter().filter(|file| file.coverage == Coverage::Lacking(side.other()));
        lone.map(|file| file.pair.names[side].as_str()).collect()
    }

    /// A line for each file that could not be compared, for when the text that names them is not printed.
    pub fn losses(&self) -> impl Iterator<Item = String> {
        self.files.iter().filter(|file| file.coverage != Coverage::Whole).map(|file| match file.coverage {
            Coverage::Lacking(side) => format!(
                "{} is empty or absent on the {} side, and so not compared.",
                file.pair.names[side],
                side.name()
            ),
            _ => format!("Neither side of {} holds a listing.", file.pair.names.base),
        })
    }

    /// A line for each damaged listing that was set aside, and for the methods that a truncated file lost.
    pub fn damage(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for file in &self.files {
            for caveat in &file.damage {
                if let Caveat::DamagedListing { file, side, line, method, reason, .. } = caveat {
                    lines.push(format!(
                        "{file}:{line}: {method} is not compared, since on the {} side {reason}.",
                        side.name()
                    ));
                }
            }
            for side in Side::BOTH.into_iter().filter(|&side| file.beyond_cut[side] > 0) {
                let name = &file.pair.names[side];
                let lost = file.beyond_cut[side];
                let side = side.name();
                lines.push(format!("{name} is cut short on the {side} side, so {lost} more are not compared."));
            }
        }
        lines
    }

    /// Why figures of the page, which pairs listings one by one, differ from the text's. It is Markdown.
    pub fn differences_from_page(&self, options: SummaryOptions, totals_are_overridden: bool) -> Vec<&'static str> {
        let differences = [
            (
                options.reconcile && self.differing().any(|sums| sums.listings.differs()),
                "The text's totals include the methods that only one side has. Here the net leaves them out, and the \
                 total with them stands beside it.",
            ),
            (
                self.differing().any(|sums| sums.listings.base.max(sums.listings.diff) > 1),
                "The text adds up the listings of one name and counts them as one method. Here each listing counts \
                 on its own.",
            ),
            (
                totals_are_overridden,
                "The text's totals were given on the command line. Those here are of the listings that were read.",
            ),
        ];
        differences.into_iter().filter(|(applies, _)| *applies).map(|(_, words)| words).collect()
    }

    fn column_of(&self, metric: &ListingMetric) -> usize {
        self.metrics.iter().position(|measured| measured.name == metric.name).expect("every wanted metric is measured")
    }

    /// What to do about methods that may be one-sided only because their names are spelled differently.
    pub fn advice(&self, rules: Rules) -> Option<String> {
        let count = |side| self.differing().filter(|sums| sums.only_in() == Some(side)).count();
        let counts @ Pair { base, diff } = Pair::of(count);
        rules.should_suggest_folding(counts).then(|| {
            format!(
                "{base} methods are only in the base and {diff} only in the diff. If the two JITs spell names \
                 differently, --fold-names pairs them."
            )
        })
    }

    /// The files that were compared, and are in no summary's top list.
    pub fn beyond_top(&self, summaries: &[Summary<'_>]) -> Vec<&'a FilePair> {
        let is_top = |file: &FileSums<'_>| summaries.iter().any(|summary| summary.lists_file(&file.pair.names.base));
        self.compared().filter(|file| !is_top(file)).map(|file| file.pair).collect()
    }
}
