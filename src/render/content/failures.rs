//! The contexts on which a compiler failed.

use std::collections::BTreeSet;

use super::repro::repro_command;
use crate::merge::Merged;
use crate::model::Failure;
use crate::render::document::{Block, Frame, Part, Priority};
use crate::render::figures::{counted, list, ordinal};
use crate::render::text::{Text, name, text};
use crate::report::{Platform, Report};

pub const FAILURES_ANCHOR: &str = "failures";

/// Whether the failures get a folded list. A single failure needs none, since it is told in full above the findings.
pub fn has_failure_list(report: &Report<'_>) -> bool {
    report.newly_failed() > 1 && !report.failures.is_empty()
}

/// Lists up to `most` failures for each platform, so that many on one cannot hide the only failure on another.
pub fn failure_fold(report: &Report<'_>, most: usize) -> Part {
    let item = |noun, turn, text| {
        Part::piece(if turn < 5 { Priority::Main } else { Priority::Extra }, turn, noun, [Block::Item(text)])
    };
    let has_list = has_failure_list(report);
    let mut items = Vec::new();
    for platform in &report.platforms {
        for (turn, (of, failed)) in failures_on(report, platform).take(most).enumerate().filter(|_| has_list) {
            let command = repro(of, failed).filter(|_| turn == 0).map(|command| text![" To reproduce it: ", command]);
            items.push(item("failure", turn, text![failure(of, failed), command]));
        }
        let in_base = platform.replay.as_ref().map_or(0, |replay| replay.failed.base);
        let named = Text::join(platform.base_failures.iter().take(most).map(|failed| failure_label(failed)), ", ");
        let named = (!named.is_empty()).then(|| {
            text![if in_base > platform.base_failures.len().min(most) as u64 { ", among them " } else { ": " }, named]
        });
        let line =
            text!["On ", name(platform.name), " the base compiler failed on ", counted(in_base, "context"), named, "."];
        items.extend((in_base > 0).then(|| item("line", 0, line)));
    }
    let title = if has_list { "Failures, smallest first" } else { "Failures of the base" };
    let total = if has_list { report.newly_failed() } else { 0 };
    Part::fold(title, [Part::group(Frame::List, items)])
        .tallied("failure", total, "The job's log or its details CSV has the rest.")
        .anchored(FAILURES_ANCHOR.to_owned())
}

fn repro(of: &Merged, failure: &Failure) -> Option<Text> {
    repro_command(of, &failure.context.to_string()).filter(|_| failure.context > 0)
}

fn failure_label(failure: &Failure) -> Text {
    if failure.name.is_empty() { text!["context ", ordinal(failure.context)] } else { name(&failure.name) }
}

fn failures_on<'r, 'a>(
    report: &'r Report<'a>,
    platform: &'r Platform<'a>,
) -> impl Iterator<Item = (&'a Merged, &'a Failure)> {
    report.failures.iter().copied().filter(|(of, _)| of.measurement.platform == platform.name)
}

/// A line for each failing platform, and how to reproduce the smallest failure.
pub fn failure_lines(report: &Report<'_>) -> Vec<Text> {
    let failing = || report.platforms.iter().filter(|platform| platform.newly_failed > 0);
    // How many methods a platform's line names: only one if many platforms failed.
    let named = if failing().count() > 3 { 1 } else { 3 };
    let line = |platform: &Platform<'_>| {
        let mut own = failures_on(report, platform).peekable();
        let mut seen = BTreeSet::new();
        let contexts = counted(platform.newly_failed, "context");
        let on = text!["On ", name(platform.name), " the diff compiler failed on ", contexts];
        match own.peek() {
            None => {
                text![on, " more than the base. These inputs give only counts, so see the job's log for the methods."]
            }
            Some(&(of, only)) if platform.newly_failed == 1 => failure(of, only),
            Some(_) => {
                let distinct =
                    own.filter(|(_, failed)| failed.name.is_empty() || seen.insert(&failed.name)).take(named);
                text![on, ". The smallest: ", list(distinct.map(|(_, failed)| failure_label(failed)), named), "."]
            }
        }
    };
    let repro = report.failures.first().and_then(|(of, failed)| repro(of, failed));
    failing().map(line).chain(repro.map(|command| text!["To reproduce the smallest: ", command])).collect()
}

fn failure(of: &Merged, failure: &Failure) -> Text {
    let has_name = !failure.name.is_empty();
    // Listings have no context numbers.
    let has_number = failure.context > 0;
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
