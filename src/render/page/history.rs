//! The page of a history. `templates/history/data.js` reads what this packs.

use askama::Template;
use askama::filters::Safe;
use rayon::prelude::*;
use serde::Serialize;

use super::assets::Assets;
use super::data::pack;
use super::html::Html;
use crate::escape;
use crate::history::{History, Measure, Step};
use crate::model::{Better, StoredPattern};
use crate::render::document::Block;
use crate::render::history::{blocks, headline, remarks};
use crate::render::text::Text;

/// What the data may take of a page of 10 MB.
const DATA_BYTES: usize = 9_500_000;

#[derive(Template)]
#[template(path = "history/page.html")]
struct Page<'a> {
    to: Html<'a>,
    assets: Assets,
    headline: Text,
    remarks: Vec<Block>,
    /// The first caption and table, and the others, which the script draws anew.
    totals: Safe<String>,
    rankings: Safe<String>,
    pieces: [(&'static str, String); 3],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Legend<'a> {
    steps: Vec<StepLegend<'a>>,
    /// The steps that a gap comes before.
    gaps: Vec<usize>,
    platforms: Vec<String>,
    measures: &'a [Series],
    search: &'a str,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct StepLegend<'a> {
    commit: String,
    base: Option<String>,
    day: Option<String>,
    verdict: &'a str,
    parent: Option<usize>,
    is_branch: bool,
    broken: Vec<usize>,
    /// How many methods changed, and how many of them have a row.
    changed: usize,
    listed: usize,
    patterns: Vec<StoredPattern>,
}

#[derive(Serialize)]
struct Series {
    name: String,
    unit: &'static str,
    better: Better,
    /// For each platform and step.
    changes: Vec<Vec<Option<f64>>>,
}

pub fn history_page(history: &History) -> String {
    let measures: Vec<Series> = history.measures().into_iter().map(|measure| series(history, measure)).collect();
    let mut kept = history.steps.iter().map(|step| step.methods.len()).max().unwrap_or(0);
    // Names in order compress best.
    let mut names: Vec<(&str, usize)> = history.names.all().zip(0..).collect();
    names.par_sort_unstable();
    let pieces = loop {
        let pieces = pieces(history, &measures, &names, kept);
        let bytes: usize = pieces.iter().map(|(_, packed)| packed.len()).sum();
        if bytes <= DATA_BYTES || kept == 0 {
            break pieces;
        }
        // Dropping half the rows drops far fewer than half the names, so aim low.
        kept = (kept as f64 * (DATA_BYTES as f64 / bytes as f64).powf(1.5) * 0.95) as usize;
    };
    let to = Html::default();
    let blocks = blocks(history, 20);
    let (totals, rankings) = blocks.split_at(blocks.len().min(2));
    let page = Page {
        to,
        assets: Assets::of_history(),
        headline: headline(history),
        remarks: remarks(history, 100).into_iter().map(Block::Item).collect(),
        totals: to.blocks(totals),
        rankings: to.blocks(rankings),
        pieces,
    };
    page.to_string()
}

fn visible(text: &str) -> String {
    escape::visible(text).into_owned()
}

fn series(history: &History, measure: &Measure) -> Series {
    let (name, unit, better) = match measure {
        Measure::Size => ("Code size".to_owned(), "bytes", Better::Lower),
        Measure::Throughput => ("Throughput".to_owned(), "percent", Better::Lower),
        Measure::Section(name) => (format!("Section {}", visible(name)), "bytes", Better::Lower),
        Measure::Metric(name, better) => (visible(name), "", *better),
    };
    let rounded = |change: f64| (change * 1e6).round() / 1e6;
    let on = |platform| history.steps.iter().map(|step| step.change(platform, measure).map(rounded)).collect();
    Series { name, unit, better, changes: history.platforms.iter().map(on).collect() }
}

/// Packs the page's data, with the `kept` largest changes of each step. `names` are sorted, each with its number.
fn pieces(history: &History, measures: &[Series], names: &[(&str, usize)], kept: usize) -> [(&'static str, String); 3] {
    let platform_index = |name| history.platforms.binary_search(name).unwrap_or_default();
    let changes = || history.steps.iter().flat_map(|step| step.methods.iter().take(kept).map(move |it| (step, it)));
    let mut is_listed = vec![false; names.len()];
    changes().for_each(|(_, change)| is_listed[change.name as usize] = true);
    let mut line_of_name = vec![0_i64; names.len()];
    let names: Vec<_> = names.iter().filter(|(_, number)| is_listed[*number]).collect();
    names.iter().zip(0..).for_each(|((_, number), line)| line_of_name[*number] = line);
    let rows = changes().map(|(step, change)| {
        let name = line_of_name[change.name as usize];
        // 1 if the base lacks the method, 2 if the diff does, and 0 if both have it.
        let absent = [change.bytes.base, change.bytes.diff].iter().position(Option::is_none).map_or(0, |at| at + 1);
        let platform = platform_index(step.platform_of(change));
        [name, platform as i64, absent as i64, change.bytes.base.unwrap_or(0).into(), change.delta()]
    });
    let step = |step| {
        let Step { commit, link, verdict, is_branch, methods, method_count, patterns, .. }: &Step = step;
        StepLegend {
            commit: visible(commit),
            base: link.base.as_deref().map(visible),
            day: link.date.map(|date| date.day().to_string()),
            verdict,
            parent: history.summed_parent(step),
            is_branch: *is_branch,
            broken: step.broken().map(platform_index).collect(),
            changed: *method_count,
            listed: methods.len().min(kept),
            patterns: patterns
                .iter()
                .map(|it| StoredPattern { description: visible(&it.description), ..*it })
                .collect(),
        }
    };
    let legend = Legend {
        steps: history.steps.iter().map(step).collect(),
        gaps: history.gaps.iter().map(|gap| gap.after + 1).collect(),
        platforms: history.platforms.iter().map(|name| visible(name)).collect(),
        measures,
        search: history.wanted.as_deref().unwrap_or_default(),
    };
    let (rows, lines) =
        rayon::join(|| pack::table(rows), || pack::lines(names.iter().map(|(name, _)| escape::visible(name))));
    [("legend", pack::json(&legend)), ("names", lines), ("rows", rows)]
}
