//! jit-analyze's layout, which scripts and habits depend on.

use askama::Template;

use super::Analysis;
use super::summary::{Entry, Summary};
use crate::compare::Coverage;
use crate::escape::{backticks_for, visible};
use crate::model::{Decimal, PERFSCORE, Pair, Side};

const RULE: &str = "--------------------------------------------------------------------------------";

#[derive(Debug, Clone, Default)]
pub struct TextOptions<'a> {
    pub note: Option<&'a str>,
    pub filter: Option<&'a str>,
    /// A filter chooses among the files of folders, and two single files are compared whole.
    pub filter_applies: bool,
    /// A metric's name, and the totals to show for it in place of the measured ones.
    pub totals: Option<(&'a str, Pair<Decimal>)>,
    pub warn: bool,
    pub skip_text_diff: bool,
    pub is_diffs_only: bool,
    pub is_subset_of_diffs: bool,
}

#[derive(Template)]
#[template(path = "analyze/totals.txt", escape = "none")]
struct Totals<'a> {
    summary: &'a Summary<'a>,
    options: &'a TextOptions<'a>,
    totals: Pair<Decimal>,
}

#[derive(Template)]
#[template(path = "analyze/lists.txt", escape = "none")]
struct Lists<'a> {
    summary: &'a Summary<'a>,
    options: &'a TextOptions<'a>,
}

/// The two halves of a metric's report, between which the Markdown folds.
fn halves(summary: &Summary<'_>, options: &TextOptions<'_>) -> (String, String) {
    let given = options.totals.filter(|(metric, _)| *metric == summary.metric.name);
    (
        Totals { summary, options, totals: given.map_or(summary.totals, |(_, totals)| totals) }.to_string(),
        Lists { summary, options }.to_string(),
    )
}

pub fn text(analysis: &Analysis<'_>, summaries: &[Summary<'_>], options: &TextOptions<'_>) -> String {
    let mut out = gaps(analysis);
    let with_text_diffs = analysis.compared().filter(|file| file.has_text_diffs).count();
    for summary in summaries {
        if with_text_diffs > 0 && !options.skip_text_diff && summary.options.count > 0 {
            out += &format!("Found {with_text_diffs} files with textual diffs.\n");
        }
        let (totals, lists) = halves(summary, options);
        out += &format!("{totals}\n{lists}\n{RULE}\n");
    }
    let noise_only: u64 = analysis.compared().map(|file| file.noise_only).sum();
    if noise_only > 0 && !options.skip_text_diff {
        out += &format!(
            "{noise_only} methods differ by address noise alone, and count as unchanged. See --no-noise-filter.\n"
        );
    }
    if options.warn {
        out += &mismatches(analysis);
    }
    out
}

pub fn markdown(analysis: &Analysis<'_>, summaries: &[Summary<'_>], options: &TextOptions<'_>) -> String {
    let fenced = |text: &str| format!("{0}\n{text}{0}\n", backticks_for(text, 3));
    let section = |summary| {
        let (totals, lists) = halves(summary, options);
        let totals = fenced(&(gaps(analysis) + &totals));
        let lists = fenced(&format!("\n\n{lists}\n"));
        format!("{totals}<details>\n\n<summary>Detail diffs</summary>\n\n{lists}\n</details>\n\n{RULE}\n\n")
    };
    summaries.iter().map(section).collect()
}

/// Files that could not be compared are always named, since the totals leave them out.
fn gaps(analysis: &Analysis<'_>) -> String {
    let mut out = String::new();
    for side in Side::BOTH {
        let files = analysis.files_only_in(side);
        if !files.is_empty() {
            let here = side.name();
            let there = side.other().name();
            out += &format!(
                "Warning: {} files in {here} but not in {there}, or empty there. The comparison is incomplete.\n",
                files.len()
            );
            out += &format!("\nOnly in {here} files:\n");
            out.extend(files.iter().map(|file| format!("{}\n", visible(file))));
        }
    }
    for file in analysis.files.iter().filter(|file| !matches!(file.coverage, Coverage::Whole | Coverage::Lacking(_))) {
        out += &format!("Warning: neither side of {} holds a listing.\n", visible(&file.pair.names.base));
    }
    out.extend(analysis.damage().iter().map(|line| format!("Warning: {}\n", visible(line))));
    out
}

fn mismatches(analysis: &Analysis<'_>) -> String {
    let mut out = String::new();
    for file in analysis.compared().filter(|file| file.differing.iter().any(|(_, sums)| sums.only_in().is_some())) {
        out += &format!("Mismatched methods in {}\n", visible(&file.pair.names.base));
        for (side, title) in [(Side::Base, "Base"), (Side::Diff, "Diff")] {
            let names: String = file
                .differing
                .iter()
                .filter(|(_, sums)| sums.only_in() == Some(side))
                .map(|(name, _)| format!("    {}\n", visible(name)))
                .collect();
            out.extend((!names.is_empty()).then(|| format!("{title}:\n{names}")));
        }
    }
    out
}

fn percent(values: Pair<Decimal>) -> String {
    match values.percent() {
        None if values.differs() => "from 0".to_owned(),
        percent => format!("{:.2} % of base", percent.unwrap_or(0.0)),
    }
}

/// What the templates print a summary's figures and names with.
impl Summary<'_> {
    fn value(&self, value: Decimal) -> String {
        if self.metric.name == PERFSCORE { format!("{:.2}", value.to_f64()) } else { value.to_string() }
    }

    fn file_line(&self, entry: &Entry<'_>) -> String {
        format!("    {:>8} : {} ({})", self.value(entry.values.change()), visible(entry.file), percent(entry.values))
    }

    fn method_line(&self, entry: &Entry<'_>) -> String {
        let Pair { base, diff } = entry.listings;
        let change = self.value(entry.values.change());
        let place = format!("{} - {}", visible(entry.file), visible(entry.name));
        match (base, diff) {
            (0, 1) | (1, 0) => format!("    {change:>8} : {place}"),
            (0, count) | (count, 0) => format!("    {change:>8} : {place} ({count} methods)"),
            (1, 1) => format!("    {change:>8} ({}) : {place}", percent(entry.values)),
            _ if base == diff => format!("    {change:>8} ({}) : {place} ({base} methods)", percent(entry.values)),
            _ => format!("    {change:>8} ({}) : {place} ({base} base, {diff} diff methods)", percent(entry.values)),
        }
    }

    /// A titled list after a blank line, or nothing if there are no entries.
    fn top(&self, title: &str, unit: &str, entries: &[Entry<'_>]) -> String {
        let line = |it: &Entry<'_>| if it.name.is_empty() { self.file_line(it) } else { self.method_line(it) } + "\n";
        let lines: String = entries.iter().take(self.options.count).map(line).collect();
        if lines.is_empty() { lines } else { format!("\n{title} ({unit}s):\n{lines}") }
    }
}
