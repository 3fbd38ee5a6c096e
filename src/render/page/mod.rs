//! The HTML report: one offline page, whose first screen needs no script.

mod assets;
mod charts;
mod data;
mod history;
mod html;
mod links;
mod platforms;
mod profiles;
mod terms;

use askama::Template;
use askama::filters::Safe;
use indexmap::IndexSet;

use super::content;
use super::document::Block;
use super::figures::{count, counted, delta, rough_share};
use super::note::Note;
use super::text::{Text, Tone, text};
use crate::report::{Report, Verdict};
use assets::Assets;
use charts::{Axis, HeatMap, Histogram};
use data::Data;
pub use history::history_page;
use html::Html;
use links::ListLink;
use platforms::PlatformRow;
use terms::Terms;

const ON_FIRST_SCREEN: usize = 5;
/// The most patterns that get a row. The list's filter offers the rest.
const PATTERNS_SHOWN: usize = 30;
/// The most lines that a fold lists for each code of warning, and for each platform's failures.
const FOLDED_ALERTS: usize = 100;

/// A run of more changed methods gets the larger page.
const SMALL_RUN: usize = 100_000;
const SMALL_PAGE_BYTES: usize = 6_000_000;
const LARGE_PAGE_BYTES: usize = 15_000_000;
/// For the markup that only a page with a list has.
const LIST_MARKUP_BYTES: usize = 150_000;
const NOTE_BYTES: usize = 300_000;

#[derive(Template)]
#[template(path = "page/report.html")]
struct Page<'a> {
    to: Html<'a>,
    assets: Assets,
    data: &'a Data,
    terms: Terms,
    verdict: String,
    /// Where the headline leads, if the run failed.
    failures: Option<&'static str>,
    headline: Text,
    clauses: Vec<Text>,
    lead: Text,
    commits: Text,
    alerts: Safe<String>,
    findings: Safe<String>,
    runtime: Safe<String>,
    folded_alerts: Safe<String>,
    extremes: Safe<String>,
    platforms: Vec<PlatformRow>,
    has_changes: bool,
    has_misses: bool,
    has_throughput: bool,
    axis: Option<Axis>,
    open_diffs: Vec<Safe<String>>,
    more_findings: Safe<String>,
    patterns_intro: Option<Text>,
    top_patterns: Vec<PatternRow>,
    more_patterns: Vec<PatternRow>,
    unlisted_patterns: Option<Text>,
    mix: Vec<Block>,
    note: Option<&'a FittedNote>,
    profiles: Safe<String>,
    heat_map: Option<HeatMap>,
    histogram: Option<Histogram>,
    sections: Safe<String>,
}

struct PatternRow {
    link: Option<ListLink>,
    methods: Text,
    share: Text,
    /// The bar's length, where 100 stands for all the methods that are in any pattern.
    width: f64,
    edit: Text,
    bytes: Text,
    body: Vec<Block>,
}

struct FittedNote {
    html: String,
    is_cut: bool,
}

pub fn page(report: &Report<'_>, note: Option<&Note>) -> String {
    let note = note.map(fitted);
    let examples = report.patterns.iter().take(PATTERNS_SHOWN).filter_map(|pattern| pattern.example.as_ref());
    let extremes = &report.extremes;
    let shown = extremes.worst.iter().chain(&extremes.best).chain(&report.samples).chain(examples);
    let ranked = extremes.rankings.iter().flat_map(|ranking| ranking.regressions.iter().chain(&ranking.improvements));
    let featured: IndexSet<usize> = shown.map(|sample| sample.index).chain(ranked.map(|it| it.index)).collect();
    let featured: Vec<u32> = featured.into_iter().map(|at| at as u32).collect();
    let limit = if report.changed.len() <= SMALL_RUN { SMALL_PAGE_BYTES } else { LARGE_PAGE_BYTES };
    // The data gets the room that the page leaves without it.
    let markup = draw(report, note.as_ref(), &Data::default()).len() + LIST_MARKUP_BYTES;
    draw(report, note.as_ref(), &Data::new(report, &featured, limit.saturating_sub(markup)))
}

fn draw(report: &Report<'_>, note: Option<&FittedNote>, data: &Data) -> String {
    let to = Html { report: Some(report) };
    let axis = Axis::spanning(report);
    let sections = to.parts(&[
        content::image::data(report),
        content::rollups::rollups(report),
        content::since_previous(report),
        content::known_diffs(report, 2000),
        content::samples(report),
        content::platforms(report),
        content::details(report),
    ]);
    let mut patterns = (0..report.patterns.len().min(PATTERNS_SHOWN)).map(|at| pattern_row(at, report, data));
    let unlisted = text![
        count(PATTERNS_SHOWN),
        " of ",
        counted(report.patterns.len(), "pattern"),
        " shown. The list can be filtered by any of them."
    ];
    let [findings, more_findings] = content::finding_parts(report);
    let page = Page {
        to,
        assets: Assets::new(),
        data,
        terms: Terms::of(report),
        verdict: style_of(report),
        failures: content::has_failure_list(report).then_some(content::FAILURES_ANCHOR),
        headline: content::headline(report),
        clauses: content::headline_clauses(report),
        lead: content::figures_line(report),
        commits: content::commits_line(report),
        alerts: to.parts(&content::alerts(report)),
        findings: to.parts(&[findings]),
        runtime: to.parts(&content::runtime::parts(report)),
        folded_alerts: to.parts(&content::folded_alerts(report, FOLDED_ALERTS)),
        extremes: to.parts(&[content::extremes(report)]),
        platforms: platforms::rows(report, data, axis.as_ref(), &sections.0),
        has_changes: !report.changed.is_empty(),
        has_throughput: axis.is_some() || report.platforms.iter().any(|platform| !platform.timings.is_empty()),
        has_misses: report.platforms.iter().any(|platform| !content::missed(platform).is_empty()),
        axis,
        open_diffs: content::open_diff_parts(report).into_iter().map(|part| to.parts(&[part])).collect(),
        more_findings: to.parts(&[more_findings]),
        patterns_intro: content::patterns_intro(report),
        top_patterns: patterns.by_ref().take(ON_FIRST_SCREEN).collect(),
        more_patterns: patterns.collect(),
        unlisted_patterns: (report.patterns.len() > PATTERNS_SHOWN).then_some(unlisted),
        mix: content::mix(report).into_iter().collect(),
        note,
        heat_map: HeatMap::new(report, data),
        histogram: Histogram::new(report, data),
        sections,
        profiles: profiles::section(report, to),
    };
    page.to_string()
}

/// The class of the headline. A tripped gate is no all-clear, whatever the verdict.
fn style_of(report: &Report<'_>) -> String {
    let looks_failed = !report.trips.is_empty() && report.verdict != Verdict::Incomplete;
    let style = if looks_failed { Verdict::Failed } else { report.verdict };
    style.to_string()
}

fn pattern_row(at: usize, report: &Report<'_>, data: &Data) -> PatternRow {
    let pattern = &report.patterns[at];
    let noun = report.changed_noun();
    let methods = pattern.split.methods();
    let edit = content::edit(&pattern.kind, noun);
    let listed = data.listed(methods, |changed| report.pattern_of[changed] == Some(at as u32));
    let unit = if pattern.split.net().abs() == 1 { " byte" } else { " bytes" };
    PatternRow {
        link: ListLink::new(&[("pattern", &edit.plain())], listed, methods, noun),
        methods: counted(methods, noun),
        share: rough_share(methods, report.with_listings()),
        width: charts::scaled(methods, report.with_listings(), 100.0),
        edit: content::qualified_edit(pattern, report),
        bytes: text![delta(pattern.split.net()), Text::from(unit).toned(Tone::Quiet)],
        body: content::example(pattern, report),
    }
}

/// Cuts the Markdown and not the HTML, so that every tag is closed.
fn fitted(note: &Note) -> FittedNote {
    if note.html.len() <= NOTE_BYTES {
        return FittedNote { html: note.html.clone(), is_cut: false };
    }
    let markdown = note.blocks.join("\n\n");
    let lengths = std::iter::successors(Some(NOTE_BYTES), |length| Some(length / 2));
    let mut starts = lengths.map(|length| Note::new(&markdown[..markdown.floor_char_boundary(length)]).html);
    FittedNote { html: starts.find(|html| html.len() <= NOTE_BYTES).unwrap_or_default(), is_cut: true }
}
