//! The page's section on where the compiler's work moved: a chart for each range, and a table to search.

use askama::Template;
use askama::filters::Safe;
use indexmap::IndexSet;
use serde::Serialize;

use super::charts::{movement_class, scaled, tenths};
use super::html::Html;
use crate::model::{Profile, Unit};
use crate::render::content::{self, profile_rows, profiles as words};
use crate::render::text::{Text, name, text};
use crate::report::{Breakdown, Movement, Report, Throughput};

/// It imports nothing, since a page that has profiles may have no list of methods.
pub const SCRIPT: &str = include_str!("../../../templates/page/script/profiles.js");

const BARS: usize = 12;
/// The charts after these start folded.
const OPEN_CHARTS: usize = 2;
/// The table's views share this many rows, which keeps their data near a megabyte.
const TABLE_ROWS: usize = 10_000;
const MAX_VIEWS: usize = 200;

#[derive(Template)]
#[template(path = "page/profiles.html")]
struct Section<'a> {
    to: Html<'a>,
    charts: Vec<Chart>,
    data: String,
}

struct Chart {
    title: Text,
    is_open: bool,
    notes: Vec<Text>,
    noun: &'static str,
    bars: Vec<Bar>,
}

/// Left or right of the middle of a width of 100.
struct Bar {
    label: Text,
    effect: Text,
    class: &'static str,
    left: f64,
    width: f64,
}

#[derive(Serialize)]
struct Data {
    /// Names and objects.
    words: Vec<String>,
    views: Vec<View>,
}

/// One choice of the table.
#[derive(Serialize)]
struct View {
    title: String,
    noun: &'static str,
    base: u64,
    /// `None` for methods, of which only those that moved most are known.
    movement: Option<u64>,
    /// How many moved, which may be more than there are rows.
    moved: usize,
    rows: Vec<TableRow>,
}

/// The places in `words` of a name, its object and its old name, then the base, the diff and the verdict.
type TableRow = (usize, Option<usize>, Option<usize>, u64, u64, Option<Movement>);

/// Empty for a run with no profile.
pub(super) fn section(report: &Report<'_>, to: Html<'_>) -> Safe<String> {
    let mut ranges = Vec::new();
    for platform in &report.platforms {
        for host in platform.hosts() {
            let on = Text::join([Some(name(platform.name)), host.host.map(name)], ", host ");
            let place = text![content::throughput_label(host.unit), " on ", on];
            ranges.extend(host.breakdown.as_ref().map(|breakdown| (place, host, breakdown)));
        }
    }
    if ranges.is_empty() {
        return Safe(String::new());
    }
    let charts = ranges.iter().enumerate().map(|(at, (place, host, breakdown))| Chart {
        title: text![place.clone(), ", in ", words::scope(host)],
        is_open: at < OPEN_CHARTS,
        notes: words::noise_notes(host),
        noun: words::noun(host.unit),
        bars: bars(breakdown),
    });
    // In JSON these characters can only be in a string, where an escape keeps them from the HTML parser and from CI.
    let json = serde_json::to_string(&data(&ranges)).expect("the data has only string keys");
    let data = json.replace('<', r"\u003c").replace('#', r"\u0023");
    Safe(Section { to, charts: charts.collect(), data }.to_string())
}

/// The largest changes, the remainder and the total, on one scale.
fn bars(breakdown: &Breakdown<'_>) -> Vec<Bar> {
    let (rows, remainder) = breakdown.top(BARS);
    let mut bars = Vec::new();
    if breakdown.has_findings() {
        bars.extend(rows.iter().map(|row| (words::row_label(row, &rows), row.delta(), row.movement)));
        let rest = (words::remainder_label(&remainder, breakdown.unit), remainder.value.delta(), Movement::Unknown);
        bars.extend((remainder.count > 0).then_some(rest));
    }
    bars.push((words::total_label(breakdown), breakdown.total.value.delta(), breakdown.movement));
    let size = |delta: i128| delta.unsigned_abs() as u64;
    // A total on its own is scaled against its noise, or 0.1% of the base, so that a tiny change has a short bar.
    let least = if bars.len() == 1 { breakdown.total.noise.base.max(breakdown.total.value.base / 1000) } else { 0 };
    let longest = bars.iter().map(|(_, delta, _)| size(*delta)).fold(least, u64::max);
    let bar = |(label, delta, movement): (Text, i128, Movement)| {
        let width = scaled(size(delta), longest, 50.0);
        let left = if delta < 0 { tenths(50.0 - width) } else { 50.0 };
        let effect = profile_rows::change(breakdown.effect(delta), movement);
        Bar { label, effect, class: movement_class(movement), left, width }
    };
    bars.into_iter().map(bar).collect()
}

fn data<'a>(ranges: &[(Text, &Throughput<'a>, &Breakdown<'a>)]) -> Data {
    let mut sources: Vec<(Text, Vec<&'a Profile>)> = Vec::new();
    for (place, host, _) in ranges {
        let profiles = host.workloads().map(|(_, profile)| profile).collect();
        sources.push((text![place.clone(), ": ", words::scope(host)], profiles));
    }
    for (place, host, _) in ranges.iter().filter(|(_, host, _)| host.workloads().nth(1).is_some()) {
        let workloads = host.workloads().take(MAX_VIEWS.saturating_sub(sources.len()));
        sources.extend(workloads.map(|(point, it)| (text![place.clone(), ": ", name(point.collection)], vec![it])));
    }
    sources.retain(|(_, profiles)| !profiles.is_empty());
    let mut interned = IndexSet::new();
    let mut views = Vec::new();
    let most = TABLE_ROWS / sources.len().max(1);
    for (title, profiles) in sources {
        let mut place = |word: &'a str| interned.insert_full(word).0;
        let breakdown = Breakdown::of(&profiles);
        let title = title.plain();
        let base = breakdown.total.value.base;
        let is_timed = breakdown.unit == Unit::Cycles;
        let rows = breakdown.rows.iter().take(most).map(|row| {
            let object = row.object.map(&mut place);
            let old_name = row.old_name.map(&mut place);
            let value = row.cost.value;
            (place(row.name), object, old_name, value.base, value.diff, Some(row.movement))
        });
        views.push(View {
            title: if is_timed { format!("{title}, by phase") } else { title.clone() },
            noun: words::noun(breakdown.unit),
            base,
            movement: Some(breakdown.churn),
            moved: breakdown.rows.len(),
            rows: rows.collect(),
        });
        if let [profile] = profiles[..]
            && !profile.methods.is_empty()
        {
            let rows = profile.methods.iter().take(most);
            let rows =
                rows.map(|it| (place(&it.name), None, None, it.cost.value.base, it.cost.value.diff, None)).collect();
            let title = format!("{title}, by method");
            let moved = profile.methods.len();
            views.push(View { title, noun: "method", base, movement: None, moved, rows });
        }
    }
    let shown = |word: &str| if word.is_empty() { String::new() } else { name(word).plain() };
    Data { words: interned.into_iter().map(shown).collect(), views }
}
