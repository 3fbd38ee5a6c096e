//! The geometry of the page's charts. Every figure that one draws is in its text too.

use std::collections::BTreeSet;

use super::data::Data;
use super::links::ListLink;
use crate::model::{Pair, Scope};
use crate::render::figures::{self, count, delta, delta_bytes, signed};
use crate::render::text::{Text, name, text};
use crate::report::{CollectionCounts, Movement, Point, Report, Throughput};

/// `part` of `whole` as a length of at most `full`, and visible unless it is 0.
pub fn scaled(part: u64, whole: u64, full: f64) -> f64 {
    if part == 0 { 0.0 } else { tenths((part as f64 / whole as f64 * full).max(1.0)) }
}

pub fn tenths(value: f64) -> f64 {
    (value * 10.0).round() / 10.0
}

fn direction_class(change: i64) -> &'static str {
    ["saved", "level", "grown"][(change.signum() + 1) as usize]
}

pub fn movement_class(movement: Movement) -> &'static str {
    match movement {
        Movement::Slower => "grown",
        Movement::Faster => "saved",
        _ => "level",
    }
}

/// Bars left and right of the middle of a width of 100, on a scale that all platforms share.
pub struct ByteBars {
    pub saved: Text,
    pub added: Text,
    pub left: f64,
    pub saved_width: f64,
    pub added_width: f64,
}

impl ByteBars {
    /// A bar of `most` bytes fills one half of the width.
    pub fn new(bytes: Pair<u64>, most: u64) -> Self {
        let Pair { base: saved_width, diff: added_width } = bytes.map(|bytes| scaled(bytes, most, 50.0));
        Self {
            saved: delta(-i128::from(bytes.base)),
            added: delta(bytes.diff),
            left: tenths(50.0 - saved_width),
            saved_width,
            added_width,
        }
    }
}

/// The axis that all throughput ranges share, with 0 in the middle of a width of 100.
pub struct Axis {
    reach: f64,
    pub low: Text,
    pub high: Text,
}

pub struct RangeBar {
    pub from: f64,
    pub to: f64,
    pub dots: Vec<Dot>,
    /// All the dots' labels.
    pub label: Text,
}

/// One collection's throughput.
pub struct Dot {
    pub x: f64,
    pub class: &'static str,
    pub label: Text,
}

impl Axis {
    /// A change too small to matter must not fill the axis.
    const LEAST_REACH: f64 = 0.1;

    pub fn spanning(report: &Report<'_>) -> Option<Axis> {
        let range = report.throughput?;
        let widest = range.min.percent.abs().max(range.max.percent.abs()).max(Self::LEAST_REACH);
        let decade = 10_f64.powf(widest.log10().floor());
        let reach = tenths((widest / decade).ceil() * decade);
        Some(Axis { reach, low: text!["-", figures::limit(reach)], high: text!["+", figures::limit(reach)] })
    }

    pub fn bar(&self, host: &Throughput<'_>) -> Option<RangeBar> {
        // The margin keeps a point at either end whole.
        let place = |percent: f64| tenths(50.0 + percent / self.reach * 47.0);
        let range = host.range(Scope::Overall)?;
        let dot = |point: Point<'_>| Dot {
            x: place(point.percent),
            class: movement_class(point.movement),
            label: text![name(point.collection), ": ", figures::throughput(point.percent)],
        };
        let dots: Vec<Dot> = host.points(Scope::Overall).map(dot).collect();
        let label = Text::join(dots.iter().map(|dot| dot.label.clone()), ", ");
        Some(RangeBar { from: place(range.min.percent), to: place(range.max.percent), dots, label })
    }
}

const MOST_CELLS_PER_COLLECTION: usize = 4;

pub struct HeatMap {
    pub platforms: Vec<Text>,
    pub rows: Vec<(Text, Vec<Cell>)>,
}

pub struct Cell {
    pub text: Text,
    /// What a reader who cannot see the map needs.
    pub label: Text,
    pub link: Option<ListLink>,
    pub class: String,
}

impl Cell {
    fn plain(text: &'static str, class: &str) -> Cell {
        Cell { text: text.into(), label: Text::default(), link: None, class: class.to_owned() }
    }
}

impl HeatMap {
    pub fn new(report: &Report<'_>, data: &Data) -> Option<HeatMap> {
        let all = || report.platforms.iter().flat_map(|platform| &platform.collections);
        let families: BTreeSet<&str> = all().map(|collection| collection.family).collect();
        let platforms = || report.platforms.iter().filter(|platform| !platform.collections.is_empty());
        // One row would repeat the table of platforms, and platforms that share few collections leave a map empty.
        let is_sparse = families.len() * platforms().count() > all().count() * MOST_CELLS_PER_COLLECTION;
        if report.changed.is_empty() || families.len() < 2 || is_sparse {
            return None;
        }
        let strength =
            |collection: &CollectionCounts<'_>| collection.counts[0].net_bytes().percent().map_or(0.0, f64::abs);
        let strongest = all().map(strength).fold(f64::MIN_POSITIVE, f64::max);
        let cell = |platform: &str, collection: &CollectionCounts<'_>| {
            let counts = &collection.counts[0];
            let totals = &counts.totals;
            if collection.is_incomplete && counts.is_unchanged() {
                return Cell::plain("incomplete", "absent");
            } else if counts.is_unchanged() {
                return Cell::plain("no diffs", "unchanged");
            } else if !counts.has_diffs() {
                return Cell::plain(if counts.is_unproved() { "layout only" } else { "not compared" }, "absent");
            }
            let change = counts.net_bytes().delta();
            let level = ((strength(collection) / strongest).sqrt() * 4.0).ceil().max(1.0);
            let listed = data.listed(totals.changed, |at| {
                (report.changed[at].platform(), report.changed[at].collection()) == (platform, collection.name)
            });
            let filters = [("platform", platform), ("collection", collection.family)];
            Cell {
                text: signed(change),
                label: text![name(collection.name), " on ", name(platform), ": ", delta_bytes(change)],
                link: ListLink::new(&filters, listed, totals.changed, report.changed_noun()),
                class: match direction_class(change.signum() as i64) {
                    class if change == 0 => class.to_owned(),
                    class => format!("{class}-{level}"),
                },
            }
        };
        let row = |family: &str| {
            let cells = platforms().map(|platform| {
                match platform.collections.iter().find(|collection| collection.family == family) {
                    Some(collection) => cell(platform.name, collection),
                    None => Cell::plain("not run", "absent"),
                }
            });
            (name(family), cells.collect())
        };
        let platforms = platforms().map(|platform| name(platform.name)).collect();
        Some(HeatMap { platforms, rows: families.into_iter().map(row).collect() })
    }
}

pub struct Histogram {
    /// What its bars count.
    pub noun: &'static str,
    pub bars: Vec<Bar>,
}

pub struct Bar {
    /// The changes that the bin holds.
    pub span: Text,
    pub methods: Text,
    pub link: Option<ListLink>,
    /// The bar's length, where the longest is 100.
    pub width: f64,
    pub class: &'static str,
}

impl Histogram {
    pub fn new(report: &Report<'_>, data: &Data) -> Option<Histogram> {
        let most = report.histogram.iter().map(|bin| bin.methods).max().filter(|&most| most > 0)?;
        let first = report.histogram.iter().position(|bin| bin.methods > 0)?;
        let last = report.histogram.iter().rposition(|bin| bin.methods > 0)?;
        let bars = report.histogram[first..=last].iter().map(|bin| {
            let (low, high) = (*bin.bytes.start(), *bin.bytes.end());
            let (near, far) = if high < 0 { (high, low) } else { (low, high) };
            let bound = |value: i64| if value.abs() == i64::MAX { String::new() } else { value.to_string() };
            let range = format!("{}..{}", bound(low), bound(high));
            let listed = data.listed(bin.methods, |at| bin.bytes.contains(&report.changed[at].method.delta()));
            Bar {
                span: match far.abs() {
                    0 => "same size".into(),
                    i64::MAX => text![signed(near), " or beyond"],
                    _ => text![signed(near), " to ", signed(far)],
                },
                methods: count(bin.methods),
                link: ListLink::new(&[("bytes", &range)], listed, bin.methods, report.changed_noun()),
                width: scaled(bin.methods, most, 100.0),
                class: direction_class(near),
            }
        });
        Some(Histogram { noun: report.changed_noun(), bars: bars.collect() })
    }
}
