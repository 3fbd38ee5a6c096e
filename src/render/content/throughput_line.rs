//! Throughput in a few words, for the first screen: how far it moved, where, and whether that is more than noise.

use super::profile_rows::{cause, runs};
use super::throughput::label;
use crate::model::{LEAST_RUNS, Scope, Unit};
use crate::render::figures::{self, count, counted};
use crate::render::text::{Text, Tone, labelled, name, text};
use crate::report::{Movement, Platform, Point, Range, Report, Throughput};

/// One clause for counted instructions and one for timings, where the run has them.
pub(super) fn throughput_clauses(report: &Report<'_>) -> Vec<Text> {
    let counted = report.throughput.map(|range| match range.moved() {
        true => {
            let cause = cause_of(range).map(|cause| text![", ", cause]).or_else(|| worst_place(range, report));
            text![figures::range(range.percents()), cause, "; lower is better"]
        }
        false => "unchanged overall".into(),
    });
    let timed = timings(&timed_points(report));
    [(Unit::Instructions, counted), (Unit::Cycles, timed)]
        .into_iter()
        .filter_map(|(unit, words)| Some(labelled(label(unit), words?)))
        .collect()
}

/// Where the compiler slowed down most, if the range's two ends are in different places.
fn worst_place(range: Range<'_>, report: &Report<'_>) -> Option<Text> {
    let worst = Some(range.max).filter(|worst| worst.moved() && worst.percent > 0.0 && *worst != range.min)?;
    let has_it = |platform: &&Platform<'_>| {
        platform.throughput.iter().any(|host| host.range(Scope::Overall).is_some_and(|range| range.max == worst))
    };
    let platform = report.platforms.iter().find(has_it).filter(|_| report.platforms.len() > 1);
    Some(text![", worst in ", name(worst.collection), platform.map(|platform| text![" on ", name(platform.name)])])
}

/// For the headline, if any timing moved beyond noise.
pub(super) fn moved_timings(report: &Report<'_>) -> Option<Text> {
    let range = Range::over(timed_points(report).into_iter().filter(Point::moved))?;
    Some(text![label(Unit::Cycles), " ", figures::range(range.percents())])
}

/// For a table's cell, beside counted instructions.
pub fn timing_cell(host: &Throughput<'_>) -> Text {
    let points = || host.points(Scope::Overall);
    let words = match Range::over(points().filter(Point::moved)) {
        Some(range) => figures::range(range.percents()),
        None if host.breakdown.as_ref().is_none_or(|all| all.movement == Movement::Unknown) => "unknown".into(),
        None => "within noise".into(),
    };
    text!["time ", words]
}

fn timed_points<'a>(report: &Report<'a>) -> Vec<Point<'a>> {
    let hosts = report.platforms.iter().flat_map(|platform| &platform.timings);
    hosts.flat_map(|host| host.points(Scope::Overall)).collect()
}

fn timings(points: &[Point<'_>]) -> Option<Text> {
    let having = |wanted: fn(Movement) -> bool| points.iter().copied().filter(move |point| wanted(point.movement));
    let of_all = |some: usize| {
        (some < points.len()).then(|| text![" in ", count(some), " of ", counted(points.len(), "workload")])
    };
    let real = Range::over(having(Movement::is_real)).map(|range| {
        let cause = cause_of(range).map(|cause| text![", ", cause]);
        text![figures::range(range.percents()), of_all(having(Movement::is_real).count()), cause]
    });
    let unknown: Vec<_> = having(|movement| movement == Movement::Unknown).collect();
    let unknown = Range::over(unknown.iter().copied()).map(|range| {
        text![
            figures::range(range.percents()).toned(Tone::Plain),
            of_all(unknown.len()),
            ", but noise is unknown from ",
            range.max.profile.map(|profile| runs(profile.runs)),
            ": run each side ",
            count(LEAST_RUNS),
            " times, taking turns"
        ]
    });
    if real.is_some() || unknown.is_some() {
        return Some(Text::join([real, unknown], "; "));
    }
    let hidden = |point: &Point<'_>| Movement::hidden_by_noise(point.cost).max_percent;
    let noisiest = points.iter().max_by(|a, b| hidden(a).total_cmp(&hidden(b)))?;
    let phase = points.iter().find_map(|point| cause(point.profile?, (points.len() > 1).then_some(point.collection)));
    Some(text![
        "within noise (which can hide ",
        figures::range(Movement::hidden_by_noise(noisiest.cost)).toned(Tone::Plain),
        ")",
        phase.map(|phase| text![", but ", phase])
    ])
}

/// Where the range's more telling end moved, if that has a profile.
fn cause_of(range: Range<'_>) -> Option<Text> {
    let point = range.telling_end();
    cause(point.profile?, (range.min != range.max).then_some(point.collection))
}
