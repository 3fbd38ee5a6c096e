//! The HTML report: one offline page, whose first screen needs no script.

mod assets;
mod charts;
mod data;
mod html;
mod links;
mod platforms;
mod terms;

use askama::Template;
use askama::filters::Safe;

use super::content;
use super::document::{Block, Part};
use super::figures::{count, counted, delta, rough_share};
use super::note::Note;
use super::text::{Text, Tone, text};
use crate::report::Report;
use assets::Assets;
use charts::{Axis, HeatMap, Histogram};
use data::Data;
use html::Html;
use links::ListLink;
use platforms::PlatformRow;
use terms::Terms;

const ON_FIRST_SCREEN: usize = 5;
/// The filter offers the rest.
const PATTERNS_SHOWN: usize = 30;
/// Above the table of platforms stand as many alerts of each kind as take about eight lines. A fold below it has more.
const ALERTS_ON_TOP: [usize; 3] = [5, 3, 2];
const TOP_ALERT_BYTES: usize = 1200;
const ALERTS_FOLDED: usize = 100;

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
    headline: Text,
    clauses: Vec<Text>,
    lead: Text,
    commits: Text,
    alerts: Safe<String>,
    all_alerts: Option<Safe<String>>,
    platforms: Vec<PlatformRow>,
    has_changes: bool,
    has_misses: bool,
    axis: Option<Axis>,
    remarks: [Part; 1],
    patterns_intro: Option<Text>,
    top_patterns: Vec<PatternRow>,
    more_patterns: Vec<PatternRow>,
    unlisted_patterns: Option<Text>,
    mix: Vec<Block>,
    note: Option<&'a FittedNote>,
    heat_map: Option<HeatMap>,
    histogram: Option<Histogram>,
    sections: Safe<String>,
}

struct PatternRow {
    link: Option<ListLink>,
    methods: Text,
    share: Text,
    /// Of 100.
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
    let featured: Vec<u32> = report.samples.iter().chain(examples).map(|sample| sample.index as u32).collect();
    let limit = if report.changed.len() <= SMALL_RUN { SMALL_PAGE_BYTES } else { LARGE_PAGE_BYTES };
    // The data gets the room that the page leaves without it.
    let markup = draw(report, note.as_ref(), &Data::default()).len() + LIST_MARKUP_BYTES;
    draw(report, note.as_ref(), &Data::new(report, &featured, limit.saturating_sub(markup)))
}

fn draw(report: &Report<'_>, note: Option<&FittedNote>, data: &Data) -> String {
    let (to, axis) = (Html { report }, Axis::spanning(report));
    let alerts_of = |most| to.parts(&content::alerts(report, most));
    let fitting = ALERTS_ON_TOP.into_iter().map(alerts_of).find(|alerts| alerts.0.len() <= TOP_ALERT_BYTES);
    let alerts = fitting.unwrap_or_else(|| alerts_of(1));
    let sections = to.parts(&[
        content::since_previous(report),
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
    let page = Page {
        to,
        assets: Assets::new(),
        data,
        terms: Terms::of(report),
        verdict: report.verdict.to_string(),
        headline: content::headline(report),
        clauses: content::headline_clauses(report),
        lead: content::lead(report),
        commits: content::commits_line(report),
        all_alerts: Some(alerts_of(ALERTS_FOLDED)).filter(|all| all.0 != alerts.0),
        alerts,
        platforms: platforms::rows(report, data, axis.as_ref(), &sections.0),
        has_changes: !report.changed.is_empty(),
        has_misses: report.platforms.iter().any(|platform| platform.replay.is_some()),
        axis,
        remarks: [content::remark_list(report)],
        patterns_intro: content::patterns_intro(report),
        top_patterns: patterns.by_ref().take(ON_FIRST_SCREEN).collect(),
        more_patterns: patterns.collect(),
        unlisted_patterns: (report.patterns.len() > PATTERNS_SHOWN).then_some(unlisted),
        mix: content::mix(report).into_iter().collect(),
        note,
        heat_map: HeatMap::new(report, data),
        histogram: Histogram::new(report, data),
        sections,
    };
    page.to_string()
}

fn pattern_row(at: usize, report: &Report<'_>, data: &Data) -> PatternRow {
    let (pattern, noun) = (&report.patterns[at], Terms::of(report).noun);
    let (methods, edit) = (pattern.split.methods(), content::edit(&pattern.kind));
    let listed = data.listed(methods, |changed| report.pattern_of[changed] == Some(at as u32));
    PatternRow {
        link: ListLink::new(&[("pattern", &edit.plain())], listed, methods, noun),
        methods: counted(methods, noun),
        share: rough_share(methods, report.with_listings()),
        width: charts::scaled(methods, report.with_listings(), 100.0),
        edit,
        bytes: text![delta(pattern.split.net()), Text::from(" bytes").toned(Tone::Quiet)],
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
