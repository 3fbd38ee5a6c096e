//! Sample diffs, and the commands that reproduce them.

use super::repro::repro_command;
use crate::model::{DiffBasis, Extent};
use crate::render::document::{Block, CodeLine, Frame, Part, Priority};
use crate::render::figures::{count, counted, delta_bytes, names};
use crate::render::text::{Text, name, text};
use crate::report::{Report, Sample};

const SHOWN: Extent = Extent { context: 3, max_lines: 40 };
/// The first sample is unfolded if it is no longer than this.
const OPEN_LINES: usize = 16;
const ESSENTIAL: usize = 3;

pub fn samples(report: &Report<'_>) -> Part {
    let pieces = report.samples.iter().enumerate().map(|(turn, sample)| {
        let (method, of) = (sample.changed.method, sample.changed.of);
        let change = if method.delta() == 0 { "same size".into() } else { delta_bytes(method.delta()) };
        let summary =
            text![change, " (", count(method.bytes.base), " → ", count(method.bytes.diff), ") ", name(method.label())];
        let place = name(method.file.as_deref().unwrap_or(&of.measurement.collection));
        let repeats =
            (sample.repeats > 1).then(|| text![" Changed in ", count(sample.repeats), " contexts of this name."]);
        let same = (sample.platforms.len() > 1).then_some("the same diff ");
        let place = text![
            method.tier.map(|tier| text![tier.name(), ", "]),
            place,
            ", ",
            same,
            "on ",
            names(&sample.platforms),
            ".",
            repeats
        ];
        let is_open = turn == 0 && sample.diff.narrowed(SHOWN).lines().count() <= OPEN_LINES;
        let body = [Block::Paragraph(place)].into_iter().chain(diff_blocks(sample)).collect();
        Part::piece(
            if turn < ESSENTIAL { Priority::Main } else { Priority::Detail },
            turn,
            "diff",
            [Block::Fold { summary, is_open, body }],
        )
    });
    Part::tallied(Frame::Section("Sample diffs"), pieces, "diff", report.changed.len() as u64)
}

/// The diff, what is cut from it or why it shows no code, and how to get it again.
pub(super) fn diff_blocks(sample: &Sample<'_>) -> Vec<Block> {
    let diff = sample.diff.narrowed(SHOWN);
    let lines = CodeLine::of(&diff);
    let omitted = (diff.omitted > 0).then(|| text![counted(diff.omitted, "more changed line"), " not shown."]);
    let remark =
        Some(Text::join([basis_note(diff.basis).into(), Text::from(omitted)], " ")).filter(|text| !text.is_empty());
    let command = repro_command(sample.changed.of, &sample.changed.method.context.to_string());
    [
        (!lines.is_empty()).then_some(Block::Diff(lines, sample.index)),
        remark.map(Block::Paragraph),
        command.map(Block::Command),
    ]
    .into_iter()
    .flatten()
    .collect()
}

/// Why a diff shows something other than code.
pub fn basis_note(basis: DiffBasis) -> &'static str {
    match basis {
        DiffBasis::Code => "",
        DiffBasis::Comments => {
            "The instructions read the same and only comments differ, so the change is probably in GC or debug information."
        }
        DiffBasis::Encoding => "The instructions read the same, and are encoded in another number of bytes.",
        DiffBasis::Identical => {
            "The two listings are identical, though the binaries differ. Diffable listings mask large constants, and do not show all GC or debug information."
        }
        DiffBasis::Excerpt => "This is superpmi.py's excerpt, which was cut short.",
    }
}
