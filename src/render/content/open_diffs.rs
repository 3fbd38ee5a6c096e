//! The two short diffs that the first screen shows: the one that matters most, and the smallest method's.

use super::account::{account, more_lines, size_change};
use super::known::overlap_note;
use super::samples::basis_note;
use super::{image, runtime};
use crate::model::{Datum, OneSided, Side};
use crate::render::document::{Block, CodeLine, Part, Priority};
use crate::render::figures::delta_bytes;
use crate::render::text::{Text, Tone, labelled, name, text};
use crate::report::{Ranked, Report, Sample};

const OPEN_DIFFS: usize = 2;
/// The most lines of one diff. Two diffs then fill 30 lines, if each has a line of titles for a profile's shares.
const LINES: usize = 14;

pub struct OpenDiff {
    pub title: Text,
    pub lines: Vec<CodeLine>,
    /// What is cut from the lines, or why they show no change.
    pub note: Text,
    /// For a changed method, its place in the report's list of them.
    index: Option<usize>,
}

impl OpenDiff {
    pub fn of_datum(datum: &Datum, report: &Report<'_>) -> OpenDiff {
        let (lines, note) = image::values(datum);
        OpenDiff {
            title: labelled("Values of", text![image::datum_title(datum), image::in_file(datum, report)]),
            lines,
            note,
            index: None,
        }
    }
}

pub fn open_diffs(report: &Report<'_>) -> Vec<OpenDiff> {
    let mut open = Vec::from_iter(most_telling(report));
    let mut samples: Vec<&Sample<'_>> = report.samples.iter().collect();
    samples.sort_by_key(|sample| !sample.changed.method.is_optimized());
    let titled = |label: Text, sample: &Sample<'_>| {
        let method = sample.changed.method;
        let tier = method.other_tier.then_some(", in another tier");
        let title = text![label.toned(Tone::Strong), " ", name(method.short_label()), " ", size_change(method), tier];
        of_method(title, sample, report)
    };
    let small = samples.iter().enumerate().map(|(nth, sample)| {
        let label = match nth {
            0 if report.changed.len() == 1 => text!["Changed ", report.noun()],
            0 if sample.index == report.samples[0].index => text!["Smallest ", report.noun()],
            0 => text!["A small optimized ", report.noun()],
            _ => "Another diff".into(),
        };
        titled(label, sample)
    });
    let examples = report.patterns.iter().filter_map(|pattern| pattern.example.as_ref());
    let others = examples.chain(&report.extremes.worst).map(|sample| titled("Another diff".into(), sample));
    let data = image::changed_data(report).into_iter().map(|datum| OpenDiff::of_datum(datum, report));
    for next in small.chain(others).chain(data) {
        if open.len() == OPEN_DIFFS {
            break;
        } else if !next.lines.is_empty() && !open.iter().any(|shown| shown.index.is_some() && shown.index == next.index)
        {
            open.push(next);
        }
    }
    open
}

pub fn open_diff_parts(report: &Report<'_>) -> Vec<Part> {
    let piece = |(turn, OpenDiff { title, lines, note, index })| {
        let blocks = [Block::Paragraph(title), Block::Diff(lines, index)];
        // Under a budget, the findings come first.
        Part::piece(Priority::Lead, turn + 10, "diff", blocks.into_iter().chain(note.non_empty().map(Block::Paragraph)))
    };
    open_diffs(report).into_iter().enumerate().map(piece).collect()
}

/// The change in which most time moved, else the largest growth, else the largest saving. Unoptimized code comes last.
fn most_telling(report: &Report<'_>) -> Option<OpenDiff> {
    if let Some(sample) = &report.hottest {
        // The finding on run time has told what changed in it.
        return Some(of_method(labelled("Hot diff", name(sample.changed.method.short_label())), sample, report));
    }
    let mut largest = [true, false].map(|grew| report.extremes.by_bytes(grew).first().copied());
    largest.sort_by_key(|ranked| matches!(ranked, Some(Ranked::Changed(own)) if !own.changed.method.is_optimized()));
    largest.into_iter().flatten().filter_map(|ranked| of_ranked(ranked, report)).find(|open| !open.lines.is_empty())
}

/// The largest growth as a finding. `None` if [`most_telling`] already shows that method's diff.
pub(super) fn largest_growth(report: &Report<'_>) -> Option<Text> {
    let ranked = *report.extremes.by_bytes(true).first()?;
    let line = ranked_line(ranked, report);
    let is_open = |open: OpenDiff| match ranked {
        Ranked::Changed(extreme) => open.index == Some(extreme.index),
        Ranked::OneSided(_) => open.title == line,
    };
    (!most_telling(report).is_some_and(is_open)).then_some(line)
}

fn ranked_line(ranked: Ranked<'_, '_>, report: &Report<'_>) -> Text {
    let words = match ranked {
        Ranked::Changed(extreme) => {
            let method = extreme.changed.method;
            // Each kind of code is ranked on its own.
            let kind = if method.is_optimized() { "in optimized code: " } else { "in unoptimized code: " };
            let heat = runtime::cold_label(&extreme.changed, report);
            text![report.optimized.as_ref().map(|_| kind), name(method.short_label()), heat, " ", account(method)]
        }
        Ranked::OneSided(lone) => {
            let function = lone.function;
            text![name(function.short_label()), " ", delta_bytes(function.delta()), ": ", came_or_went(function)]
        }
    };
    labelled(if ranked.bytes().delta() > 0 { "Largest growth" } else { "Largest saving" }, words)
}

pub fn came_or_went(function: &OneSided) -> &'static str {
    if function.side == Side::Base { "removed" } else { "added" }
}

/// `None` if its diff was not kept.
fn of_ranked(ranked: Ranked<'_, '_>, report: &Report<'_>) -> Option<OpenDiff> {
    let title = ranked_line(ranked, report);
    match ranked {
        Ranked::Changed(extreme) => {
            let mut samples = report.extremes.worst.iter().chain(&report.extremes.best);
            Some(of_method(title, samples.find(|sample| sample.index == extreme.index)?, report))
        }
        Ranked::OneSided(lone) => {
            let start = lone.function.diff.as_ref()?.best_part(LINES, |_| 0);
            Some(OpenDiff {
                title,
                lines: CodeLine::of(&start),
                note: more_lines(&start, &lone.function.name),
                index: None,
            })
        }
    }
}

fn of_method(title: Text, sample: &Sample<'_>, report: &Report<'_>) -> OpenDiff {
    let method = sample.changed.method;
    let part = sample.glimpse(LINES);
    let place = (report.platforms.len() > 1).then(|| text![", on ", name(sample.changed.platform())]);
    let notes = [basis_note(sample.diff.basis).into(), overlap_note(method).into(), more_lines(&part, &method.name)];
    OpenDiff {
        title: text![title, place],
        lines: CodeLine::of(&part),
        note: Text::join(notes, " "),
        index: Some(sample.index),
    }
}
