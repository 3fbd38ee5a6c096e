//! Sample diffs, and what a reader needs beside each.

use super::account::{callees, effects, loop_changes, more_lines, size_change};
use super::known::overlap_note;
use super::repro::repro_command;
use crate::model::{DiffBasis, Extent};
use crate::render::document::{Block, CodeLine, IN_THE_PAGE, Part, Priority};
use crate::render::figures::{counted, from_to, names};
use crate::render::text::{Text, name, text};
use crate::report::{Report, Sample};

const SHOWN: Extent = Extent { context: 3, max_lines: 40 };
const ESSENTIAL: usize = 2;

pub fn samples(report: &Report<'_>) -> Part {
    let pieces = report.samples.iter().enumerate().map(|(turn, sample)| {
        let (priority, turn) = if turn < ESSENTIAL { (Priority::Main, turn + 3) } else { (Priority::Detail, turn) };
        Part::piece(priority, turn, "diff", [sample_fold(sample, report)])
    });
    Part::fold("Smallest diffs", pieces).tallied("diff", report.changed.len() as u64, IN_THE_PAGE)
}

pub(super) fn sample_fold(sample: &Sample<'_>, report: &Report<'_>) -> Block {
    let method = sample.changed.method;
    let of = &sample.changed.of.measurement;
    let tier = match &method.tier_name {
        Some(own) => name(own),
        None => method.tier.filter(|_| !of.measured.whole_program).map(|tier| tier.name()).into(),
    };
    let same = (sample.platforms.len() > 1).then_some("the same diff ");
    let platforms = (!report.is_local).then(|| text![same, "on ", names(&sample.platforms)]);
    let place = Text::join([tier, name(method.file.as_deref().unwrap_or(&of.collection)), platforms.into()], ", ");
    let repeats = (sample.repeats > 1).then(|| {
        text![
            " Changed in ",
            counted(sample.repeats, if of.measured.whole_program { "function" } else { "context" }),
            " of this name."
        ]
    });
    let body = [Block::Paragraph(Text::join([text![place, ".", repeats], story(sample)], " "))]
        .into_iter()
        .chain(diff_blocks(sample));
    let summary = text![size_change(method), " (", from_to(method.bytes), ") ", name(method.label())];
    Block::Fold { summary, body: body.collect() }
}

/// Its effects, its loops and its callees, as sentences.
pub fn story(sample: &Sample<'_>) -> Text {
    let method = sample.changed.method;
    let sentences = [effects(method)].into_iter().chain(loop_changes(method)).filter(|words| !words.is_empty());
    Text::join(sentences.map(|words| text![words, "."]).chain([callees(method), overlap_note(method).into()]), " ")
}

/// The diff, what is cut from it or why it shows no change, and how to get it again.
pub(super) fn diff_blocks(sample: &Sample<'_>) -> Vec<Block> {
    let diff = sample.excerpt(SHOWN);
    let method = sample.changed.method;
    let labels = method.has_mixed_labels(sample.diff).then_some(
        "This job was written by an earlier release, so labels in removed lines have the base's numbers and all \
         others the diff's.",
    );
    let lines = CodeLine::of(&diff);
    let note = Text::join([basis_note(diff.basis).into(), Text::from(labels), more_lines(&diff, &method.name)], " ");
    let blocks = [
        (!lines.is_empty()).then_some(Block::Diff(lines, Some(sample.index))),
        note.non_empty().map(Block::Paragraph),
        repro_command(sample.changed.of, &method.context.to_string()).map(Block::Command),
    ];
    blocks.into_iter().flatten().collect()
}

/// Why a diff shows something other than code.
pub fn basis_note(basis: DiffBasis) -> &'static str {
    match basis {
        DiffBasis::Code => "",
        DiffBasis::Comments => {
            "Only comments or the spelling of names differ, so the listings do not show what changed."
        }
        DiffBasis::Encoding => "The instructions read the same, and are encoded in another number of bytes.",
        DiffBasis::Identical => {
            "The two listings are identical, though the binaries differ. Diffable listings mask large constants, and \
             do not show all GC or debug information."
        }
        DiffBasis::Excerpt => "This is superpmi.py's excerpt, which was cut short.",
    }
}
