//! The HTML report: one offline page, whose first screen needs no script.

mod assets;
mod charts;
mod data;
mod profiles;

use askama::Template;
use askama::filters::Safe;

use super::content;
use super::document::{Block, CodeLine, Frame, Group, Part, Piece};
use super::figures::{count, counted, delta, net, rough_share, split_methods};
use super::fit::{Draw, Layout};
use super::note::Note;
use super::text::{Text, Tone, name, text};
use crate::escape;
use crate::report::{Platform, Report};
use assets::Assets;
use charts::{Axis, ByteBars, HeatMap, Histogram, RangeBar};
use data::Data;

const ON_FIRST_SCREEN: usize = 5;
/// The filter offers the rest.
const PATTERNS_SHOWN: usize = 30;
const WARNINGS_PER_CODE: usize = 100;

#[derive(Template)]
#[template(path = "page/report.html")]
struct Page<'a> {
    to: Html<'a>,
    assets: Assets,
    data: &'a Data,
    verdict: String,
    headline: Text,
    clauses: Vec<Text>,
    lead: Text,
    commits: Text,
    alerts: [Part; 2],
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
    note: Option<&'a str>,
    profiles: Safe<String>,
    heat_map: Option<HeatMap>,
    histogram: Option<Histogram>,
    sections: [Part; 4],
}

struct PlatformRow {
    name: Text,
    link: Option<String>,
    verdict: String,
    result: Text,
    methods: Text,
    bytes: Option<ByteBars>,
    net: Text,
    throughput: Vec<(Text, Option<RangeBar>)>,
    missed: Text,
}

struct PatternRow {
    link: String,
    methods: Text,
    share: Text,
    /// Of 100.
    width: f64,
    edit: Text,
    bytes: Text,
    body: Vec<Block>,
}

#[derive(Template)]
#[template(path = "page/blocks.html")]
struct Blocks<'a> {
    to: Html<'a>,
    blocks: &'a [Block],
}

#[derive(Template)]
#[template(path = "page/group.html")]
struct Framed<'a> {
    to: Html<'a>,
    frame: &'a Frame,
    body: &'a str,
    tally: Option<Text>,
}

pub fn page(report: &Report<'_>, note: Option<&Note>) -> String {
    let featured = report
        .samples
        .iter()
        .chain(report.patterns.iter().take(PATTERNS_SHOWN).filter_map(|pattern| pattern.example.as_ref()));
    let data = Data::new(report, &featured.map(|sample| sample.index).collect::<Vec<_>>());
    let axis = Axis::spanning(report);
    let mut patterns = report.patterns.iter().take(PATTERNS_SHOWN).enumerate().map(|(at, pattern)| {
        let (methods, listed) = (pattern.split.methods(), report.with_listings());
        PatternRow {
            link: charts::link(&[("pattern", &at.to_string())]),
            methods: counted(methods, "method"),
            share: rough_share(methods, listed),
            width: charts::scaled(methods, listed, 100.0),
            edit: content::edit(&pattern.kind, report.noun()),
            bytes: text![delta(pattern.split.net()), Text::from(" bytes").toned(Tone::Quiet)],
            body: content::example(pattern, report),
        }
    });
    let unlisted = text![
        count(PATTERNS_SHOWN),
        " of ",
        counted(report.patterns.len(), "pattern"),
        " shown. The method list can be filtered by any of them."
    ];
    let page = Page {
        to: Html { data: &data },
        assets: Assets::new(),
        data: &data,
        verdict: report.verdict.to_string(),
        headline: content::headline(report),
        clauses: content::headline_clauses(report),
        lead: content::lead(report),
        commits: content::commits_line(report),
        alerts: content::alerts(report),
        platforms: report.platforms.iter().map(|platform| platform_row(platform, report, axis.as_ref())).collect(),
        has_changes: !report.changed.is_empty(),
        has_misses: report.platforms.iter().any(|platform| platform.replay.is_some()),
        axis,
        remarks: [content::remark_list(report)],
        patterns_intro: content::patterns_intro(report),
        top_patterns: patterns.by_ref().take(ON_FIRST_SCREEN).collect(),
        more_patterns: patterns.collect(),
        unlisted_patterns: (report.patterns.len() > PATTERNS_SHOWN).then_some(unlisted),
        mix: content::mix(report).into_iter().collect(),
        note: note.map(|note| note.html.as_str()),
        profiles: profiles::section(report, Html { data: &data }),
        heat_map: HeatMap::new(report),
        histogram: Histogram::new(report),
        sections: [
            content::since_previous(report),
            content::samples(report),
            content::platforms(report),
            content::details(report),
        ],
    };
    page.to_string()
}

fn platform_row(platform: &Platform<'_>, report: &Report<'_>, axis: Option<&Axis>) -> PlatformRow {
    let changed = platform.changes();
    let split = changed.and_then(|counts| counts.split);
    let hosts = platform
        .throughput
        .iter()
        .map(|host| (content::throughput_cell(host, platform), axis.and_then(|axis| axis.bar(host))));
    PlatformRow {
        name: name(platform.name),
        link: changed.map(|_| charts::link(&[("platform", platform.name)])),
        verdict: platform.verdict.to_string(),
        result: content::result(platform),
        methods: split.map(split_methods).into(),
        bytes: split.map(|split| ByteBars::new(split, report)),
        net: changed.map(|counts| net(counts.totals.bytes)).into(),
        throughput: hosts.collect(),
        missed: content::missed(platform),
    }
}

/// The only ways in which a template can print a text, a line of code or a part.
#[derive(Clone, Copy)]
struct Html<'a> {
    data: &'a Data,
}

impl Html<'_> {
    fn text(&self, text: &Text) -> Safe<String> {
        Safe(text.html(|tone| match tone {
            Tone::Plain => ("", ""),
            Tone::Good => ("<span class=\"good\">", "</span>"),
            Tone::Bad => ("<span class=\"bad\">", "</span>"),
            Tone::Quiet => ("<span class=\"quiet\">", "</span>"),
            Tone::Strong => ("<b>", "</b>"),
        }))
    }

    /// For a title or an attribute.
    fn plain(&self, text: &Text) -> Safe<String> {
        Safe(escape::html(&text.plain()))
    }

    fn code(&self, line: &CodeLine) -> Safe<String> {
        Safe(escape::html(&line.code))
    }

    fn method_link(&self, changed: &usize) -> Option<String> {
        self.data.row_of(*changed).map(|row| charts::link(&[("method", &row.to_string())]))
    }

    fn blocks(&self, blocks: &[Block]) -> Safe<String> {
        Safe(Blocks { to: *self, blocks }.to_string())
    }

    fn parts(&self, parts: &[Part]) -> Safe<String> {
        let layout = Layout::new(self, parts);
        Safe(layout.write(&layout.everything()))
    }
}

impl Draw for Html<'_> {
    fn piece(&self, piece: &Piece, _: Option<&Frame>) -> String {
        self.blocks(&piece.blocks).0
    }

    fn group(&self, group: &Group, body: &str, shown: u64) -> String {
        Framed { to: *self, frame: &group.frame, body, tally: group.shown(shown) }.to_string()
    }
}
