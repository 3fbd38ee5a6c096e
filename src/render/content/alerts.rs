//! Failures, tripped gates and warnings. What casts doubt on the findings stands above them, and the rest is folded.

use std::collections::BTreeSet;

use indexmap::IndexMap;

use super::failures::{failure_fold, failure_lines};
use super::warnings::warning;
use crate::model::PERFSCORE;
use crate::render::document::{Block, Frame, IN_THE_SUMMARY, Part, Priority};
use crate::render::figures::{count, counted, delta_bytes, list, names, percent_past};
use crate::render::text::{Text, name, text};
use crate::report::{Gate, Reading, Report, Trip, Warning, Weight};

/// Up to this many warnings of one code, or trips of one gate, get a line each. More than that share one line.
const APART: usize = 2;

/// A line for a log or an annotation.
pub struct Notice {
    pub is_error: bool,
    pub code: &'static str,
    pub message: String,
}

impl Notice {
    pub fn of(alert: &Warning<'_>) -> Notice {
        Notice { is_error: false, code: alert.cause.code(), message: warning(alert).plain() }
    }
}

pub fn notices(report: &Report<'_>) -> Vec<Notice> {
    let error = |code, text: Text| Notice { is_error: true, code, message: text.plain() };
    let failures = failure_lines(report).into_iter().map(|text| error("failed", text));
    let trips = report.trips.iter().map(|tripped| error("gate", trip(tripped)));
    failures.chain(trips).chain(report.warnings.iter().map(Notice::of)).collect()
}

pub fn alerts(report: &Report<'_>) -> [Part; 2] {
    let item = |noun| move |(turn, text)| Part::piece(Priority::Warning, turn, noun, [Block::Item(text)]);
    let trips = report
        .trips
        .chunk_by(|a, b| a.gate == b.gate)
        .flat_map(|same| gathered(same.iter().map(|alert| (trip(alert), alert.platform))));
    let grave = failure_lines(report)
        .into_iter()
        .enumerate()
        .map(item("failure line"))
        .chain(trips.enumerate().map(item("gate")));
    let open = by_code(report).into_iter().filter(|same| is_open(same[0], report));
    let warnings = open.flat_map(|same| gathered(same.into_iter().map(|alert| (warning(alert), alert.platform))));
    [
        Part::group(Frame::Alert { is_grave: true }, grave),
        Part::group(Frame::Alert { is_grave: false }, warnings.enumerate().map(item("warning"))),
    ]
}

/// Folds that list what [`alerts`] counts or omits: up to `most` failures per platform, and warnings per code.
pub fn folded_alerts(report: &Report<'_>, most: usize) -> [Part; 3] {
    let fold = |summary: Text, noun, total: usize, lines: Vec<(usize, Text)>| {
        let items = lines.into_iter().map(|(turn, text)| {
            // Under a budget, the findings (from turn 0) and the open diffs (from turn 10) come first.
            Part::piece(if turn < 2 { Priority::Lead } else { Priority::Extra }, turn + 20, noun, [Block::Item(text)])
        });
        Part::fold(summary, [Part::group(Frame::List, items)]).tallied(noun, total as u64, IN_THE_SUMMARY)
    };
    let has_long_trips = report.trips.chunk_by(|a, b| a.gate == b.gate).any(|same| same.len() > APART);
    let trips = report.trips.iter().filter(|_| has_long_trips).map(trip).enumerate();
    let mut folded = by_code(report);
    folded.retain(|same| same.len() > APART || !is_open(same[0], report));
    let warnings = folded.iter().flat_map(|same| same.iter().take(most).map(|alert| warning(alert)).enumerate());
    let total = folded.iter().map(Vec::len).sum();
    let doubts =
        folded.iter().filter(|same| !is_open(same[0], report)).filter_map(|same| match same[0].cause.class().weight {
            Weight::Doubt(words) => Some(words.into()),
            _ => None,
        });
    let joint = if doubts.clone().count() < folded.len() { ", among them: " } else { ": " };
    [
        failure_fold(report, most),
        fold("Tripped gates".into(), "gate", report.trips.len(), trips.collect()),
        fold(Text::join([counted(total, "warning"), list(doubts, 3)], joint), "warning", total, warnings.collect()),
    ]
}

/// Whether a warning stands on the first screen, as it does if it qualifies the verdict.
fn is_open(warning: &Warning<'_>, report: &Report<'_>) -> bool {
    warning.cause.class().weight.words_beside(report.verdict).is_some()
}

/// The warnings of each code. Those that differ in weight are kept apart.
fn by_code<'r, 'a>(report: &'r Report<'a>) -> Vec<Vec<&'r Warning<'a>>> {
    let mut groups = IndexMap::<_, Vec<_>>::new();
    for alert in &report.warnings {
        groups.entry((alert.cause.code(), alert.cause.is_gap(), is_open(alert, report))).or_default().push(alert);
    }
    groups.into_values().collect()
}

/// Keeps up to `APART` lines as they are. Of more, it keeps the first and adds the others' number and platforms.
fn gathered<'a>(lines: impl ExactSizeIterator<Item = (Text, Option<&'a str>)>) -> Vec<Text> {
    let (mut lines, others): (Vec<Text>, Vec<_>) = lines.unzip();
    if lines.len() > APART {
        let platforms: BTreeSet<&str> = others[1..].iter().flatten().copied().collect();
        let place = (!platforms.is_empty()).then(|| text![", on ", names(platforms)]);
        lines = vec![text![lines.swap_remove(0), " There are ", count(others.len() - 1), " more like it", place, "."]];
    }
    lines
}

pub fn trip(trip: &Trip<'_>) -> Text {
    let past = |percent: f64| percent_past(percent, trip.gate.percent_limit().unwrap_or(0.0));
    let reading = match &trip.reading {
        Reading::Count(number) => counted(*number, if *trip.gate == Gate::Warnings { "warning" } else { "diff" }),
        // The first screen shows PerfScore's geometric mean, which may even have the other sign.
        Reading::Percent(percent) if trip.gate.is_on_metric(PERFSCORE) => text!["its sum changed by ", past(*percent)],
        Reading::Percent(percent) => text!["the change is ", past(*percent)],
        Reading::Bytes(bytes) => text!["the change is ", delta_bytes(*bytes)],
        Reading::Layout => text!["the layout differs, which ", name("new-diffs"), " would let pass"],
        Reading::FromZero => "it changed from 0".into(),
        Reading::Grew { methods, worst } => {
            let growth = worst.method.bytes.percent().map(|percent| text![", ", past(percent)]);
            let others = (*methods > 1).then(|| text![", and ", count(methods - 1), " more went past the limit"]);
            text![name(worst.method.short_label()), " grew (", delta_bytes(worst.method.delta()), growth, ")", others]
        }
        Reading::Slower { method, percent } => {
            text!["the time of ", name(method), " changed by ", past(*percent), " of the run"]
        }
        Reading::Unprofiled => "it needs a usable profile of each side".into(),
        Reading::Unmeasured => "nothing measured it".into(),
        Reading::Partial(missing) if missing.is_empty() => "results that it needs are missing".into(),
        Reading::Partial(missing) => text!["its figure leaves out all or part of ", names(missing)],
        Reading::Stale => "the baseline is stale, and others' changes could not be taken off its figure".into(),
        Reading::NoiseUnknown => "its noise is unknown. Run each side five times, taking turns".into(),
        Reading::Capped => "it moved, and its sum is too large to judge".into(),
    };
    text![
        "Gate ",
        name(trip.gate.to_string()),
        " tripped",
        trip.platform.map(|platform| text![" on ", name(platform)]),
        ": ",
        reading,
        trip.collection.map(|collection| text![". The largest change is in ", name(collection)]),
        "."
    ]
}
