//! Failures, tripped gates and warnings. They stand above the numbers, and are never folded.

use std::collections::BTreeMap;

use super::repro::repro_command;
use super::warnings::warning;
use crate::merge::Merged;
use crate::model::Failure;
use crate::render::document::{Block, Frame, Part, Priority};
use crate::render::figures::{cost_percent, count, counted, names, ordinal};
use crate::render::text::{Text, name, text};
use crate::report::{Gate, Reading, Report, Trip, Warning};

/// One fault in every collection of every platform must not push the others off the screen.
pub(super) const SHOWN_PER_CODE: usize = 5;

/// A line for a log or an annotation.
pub struct Notice {
    pub is_error: bool,
    pub code: &'static str,
    pub message: String,
}

impl Notice {
    pub fn of(found: &Warning<'_>) -> Notice {
        Notice { is_error: false, code: found.cause.code(), message: warning(found).plain() }
    }
}

pub fn notices(report: &Report<'_>) -> Vec<Notice> {
    let error = |code, text: Text| Notice { is_error: true, code, message: text.plain() };
    let failures = failures(report, SHOWN_PER_CODE).into_iter().map(|text| error("failed", text));
    let trips = report.trips.iter().map(|tripped| error("gate", trip(tripped)));
    failures.chain(trips).chain(report.warnings.iter().map(Notice::of)).collect()
}

pub fn alerts(report: &Report<'_>, per_code: usize) -> [Part; 2] {
    let item = |turn, noun, text| Part::piece(Priority::Warning, turn, noun, [Block::Item(text)]);
    let failures =
        failures(report, per_code).into_iter().enumerate().map(|(turn, text)| item(turn, "failure line", text));
    let trips = report.trips.iter().enumerate().map(|(turn, tripped)| item(turn, "gate", trip(tripped)));
    let mut turns = BTreeMap::<&str, usize>::new();
    let warnings = report.warnings.iter().filter_map(|found| {
        let turn = turns.entry(found.cause.code()).and_modify(|turn| *turn += 1).or_default();
        (*turn < per_code).then(|| item(*turn, "warning", warning(found)))
    });
    [
        Part::group(Frame::Alert { is_grave: true }, failures.chain(trips)),
        Part::tallied(Frame::Alert { is_grave: false }, warnings, "warning", report.warnings.len() as u64),
    ]
}

/// The smallest failing methods, and how many more there are.
fn failures(report: &Report<'_>, most: usize) -> Vec<Text> {
    let mut lines: Vec<Text> = report.failures.iter().take(most).map(|(of, found)| failure(of, found)).collect();
    let shown = lines.len() as u64;
    if shown < report.newly_failed() {
        let platforms = report.platforms.iter().filter(|platform| platform.newly_failed > 0);
        let counts = Text::join(
            platforms.map(|platform| text![count(platform.newly_failed), " on ", name(platform.name)]),
            ", ",
        );
        lines.push(match shown {
            0 => text![
                "The diff compiler failed more often than the base: ",
                counts,
                ". These inputs give only counts, so see the job's log for the methods."
            ],
            _ => text![
                count(shown),
                " of ",
                counted(report.newly_failed(), "failure"),
                " shown, smallest first: ",
                counts,
                "."
            ],
        });
    }
    let repro = report
        .failures
        .first()
        .filter(|(_, found)| found.context > 0)
        .and_then(|(of, found)| repro_command(of, &found.context.to_string()));
    lines.extend(repro.map(|command| text!["To reproduce the first: ", command]));
    lines
}

fn failure(of: &Merged, failure: &Failure) -> Text {
    // Listings have no context numbers.
    let (has_name, has_number) = (!failure.name.is_empty(), failure.context > 0);
    let context = text![
        match (has_name, has_number) {
            (_, true) => text![has_name.then_some(", "), "context ", ordinal(failure.context), " of "],
            (true, false) => " in ".into(),
            (false, false) => "a method in ".into(),
        },
        name(&of.measurement.collection),
        " on ",
        name(&of.measurement.platform)
    ];
    let size = failure.bytes.map(|bytes| text![" (", counted(bytes, "byte"), " in the base)"]);
    text!["The diff compiler failed on ", has_name.then(|| name(&failure.name)), context, size, "."]
}

pub fn trip(trip: &Trip<'_>) -> Text {
    let reading = match &trip.reading {
        Reading::Count(found) => counted(*found, if *trip.gate == Gate::Warnings { "warning" } else { "diff" }),
        Reading::Percent(percent) => text!["the change is ", cost_percent(*percent)],
        Reading::FromZero => "it changed from 0".into(),
        Reading::Unmeasured => "nothing measured it".into(),
        Reading::Partial(missing) if missing.is_empty() => "results that it needs are missing".into(),
        Reading::Partial(missing) => text!["its figure leaves out all or part of ", names(missing)],
        Reading::Capped => "it moved, and its sum is too large to judge".into(),
    };
    text![
        "Gate ",
        name(trip.gate.to_string()),
        " tripped",
        trip.platform.map(|platform| text![" on ", name(platform)]),
        ": ",
        reading,
        "."
    ]
}
