//! What the report says, as texts and blocks that every format draws in its own way.

mod account;
mod alerts;
mod details;
mod extremes;
mod failures;
mod figures_line;
mod findings;
mod headline;
pub(super) mod image;
mod known;
mod open_diffs;
mod overview;
mod patterns;
mod platform;
mod previous;
pub(super) mod profile_rows;
pub(super) mod profiles;
mod repro;
pub(super) mod rollups;
pub(super) mod runtime;
mod samples;
mod throughput;
mod throughput_line;
mod warnings;

pub(super) use account::{account, callees, effect_name, loop_changes};
pub use alerts::{Notice, notices, trip};
pub(super) use alerts::{alerts, folded_alerts};
pub(super) use details::{commits_line, details};
pub(super) use extremes::extremes;
pub(super) use failures::{FAILURES_ANCHOR, has_failure_list};
pub(super) use figures_line::figures_line;
pub(super) use findings::{finding_parts, findings};
pub(super) use headline::{headline, headline_clauses};
pub(super) use known::{known_diffs, overlap_note};
pub(super) use open_diffs::{OpenDiff, came_or_went, open_diff_parts, open_diffs};
pub(super) use overview::{changed_code, missed, net_bytes, platform_table, result, throughput_cell};
pub(super) use patterns::{edit, example, mix, patterns_intro, qualified_edit};
pub(super) use platform::{platform_anchor, platforms};
pub(super) use previous::since_previous;
pub(super) use repro::repro_command;
pub(super) use samples::{basis_note, samples};
pub(super) use throughput::label as throughput_label;
pub(super) use warnings::warning;

use super::document::{Block, Frame, Part, Priority};
use super::figures::counted;
use super::note::Note;
use super::text::Text;
use crate::model::Method;
use crate::report::Report;

/// This many bytes at the start of the author's note have the priority of the first screen.
const NOTE_LEAD_BYTES: usize = 2000;

/// The most lines that a fold lists for each failing platform, and for each code of warning.
const FOLDED_ALERTS: usize = 20;
/// A longer table of platforms would fill the first screen.
const OPEN_PLATFORMS: usize = 8;

pub fn plain_headline(report: &Report<'_>) -> String {
    headline(report).plain()
}

pub fn plain_account(method: &Method) -> String {
    account(method).plain()
}

/// Everything below the headline. `short` stops after the first screen, its warnings and the note.
pub(super) fn markdown_parts(report: &Report<'_>, note: Option<&Note>, short: bool) -> Vec<Part> {
    let line =
        |text: Text| (!text.is_empty()).then(|| Part::piece(Priority::Overview, 0, "line", [Block::Paragraph(text)]));
    let mut parts = Vec::from(alerts(report));
    parts.extend(line(figures_line(report)));
    let [findings, more_findings] = finding_parts(report);
    parts.push(findings);
    parts.extend(platform_table(report).map(|table| {
        let platforms = table.rows.len();
        let table = Part::piece(Priority::Overview, 0, "platform table", [Block::Table(table)]);
        if platforms > OPEN_PLATFORMS { Part::fold(counted(platforms, "platform"), [table]) } else { table }
    }));
    parts.extend(open_diff_parts(report));
    parts.extend(line(commits_line(report)));
    parts.extend(note.map(authored));
    parts.extend(folded_alerts(report, FOLDED_ALERTS));
    if !short {
        parts.push(more_findings);
        parts.extend(runtime::parts(report));
        parts.extend([
            patterns::patterns(report),
            extremes(report),
            samples(report),
            image::data(report),
            rollups::rollups(report),
            since_previous(report),
            known_diffs(report, 10),
            platforms(report),
            details(report),
        ]);
    }
    parts
}

fn authored(note: &Note) -> Part {
    let mut parts = Vec::new();
    let mut bytes = 0;
    for (turn, block) in note.blocks.iter().enumerate() {
        bytes += block.len();
        let priority = if bytes <= NOTE_LEAD_BYTES { Priority::Lead } else { Priority::Detail };
        parts.push(Part::piece(priority, turn, "note block", [Block::Authored(block.clone())]));
    }
    Part::group(Frame::Note, parts)
}
