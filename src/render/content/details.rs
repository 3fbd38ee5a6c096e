//! What was compared, and what the figures rest on.

use std::collections::BTreeSet;

use crate::model::{FileUse, InputFile, Side};
use crate::render::document::{Block, Frame, Part, Priority};
use crate::render::figures::{commit, count, counted, list, names};
use crate::render::text::{Text, name, text};
use crate::report::Report;

/// Names the commits, and the compilers if they differ. It is not folded, so that an updated comment shows its push.
pub fn commits_line(report: &Report<'_>) -> Text {
    let commits = report.compared.commits.as_ref().map(|values| list(values.iter().map(|(hash, _)| commit(hash)), 3));
    let commits = match (commits.base.is_empty(), commits.diff.is_empty()) {
        (true, true) => Text::default(),
        (true, false) => text!["Compared ", commits.diff, " with a base whose commit was not recorded."],
        (false, true) => text!["Compared with base ", commits.base, "."],
        (false, false) => text!["Compared ", commits.diff, " with base ", commits.base, "."],
    };
    let compilers = report.asm.iter().filter_map(|of| of.measurement.compilers.as_ref()).find(|own| own.differs());
    let compilers =
        compilers.map(|own| text!["The compilers differ: ", name(&own.base), " and ", name(&own.diff), "."]);
    Text::join([commits, compilers.into()], " ")
}

pub fn details(report: &Report<'_>) -> Part {
    let compared = &report.compared;
    let mut items = Vec::new();
    for side in Side::BOTH {
        let label = if side == Side::Base { "Base " } else { "Diff " };
        let commits =
            values(report, &compared.commits[side], name).or((!report.is_local).then(|| "not recorded".into()));
        let options = values(report, &compared.options[side], |options| list(options.iter().map(name), 30));
        let compilers = values(report, &compared.compilers[side], name);
        items.extend(commits.map(|commits| text![label, "commit: ", commits]));
        items.extend(options.map(|options| text![label, "JIT options: ", options]));
        items.extend(compilers.map(|compilers| text![label, "JIT built with: ", compilers]));
    }
    items.extend(values(report, &compared.guids, name).map(|guids| text!["JIT/EE GUID: ", guids]));
    let makers: BTreeSet<_> = report.asm.iter().filter_map(|of| of.measurement.compilers.as_ref()).collect();
    items.extend(makers.into_iter().map(|makers| {
        text!["Compiled by ", name(&makers.base), " in the base, and ", name(&makers.diff), " in the diff"]
    }));
    for platform in &report.platforms {
        let basis = platform.counts.as_ref().map(|[overall, minopts, fullopts]| {
            let collections = counted(platform.collections.len(), "collection");
            if overall.is_whole_program {
                return text![counted(overall.totals.compared, "function"), " in ", collections];
            }
            let tiers =
                text![count(minopts.totals.compared), " MinOpts, ", count(fullopts.totals.compared), " FullOpts"];
            text![counted(overall.totals.compared, "context"), " (", tiers, ") in ", collections]
        });
        let basis = basis.or_else(|| platform.replay.as_ref().map(|replay| counted(replay.compared, "context")));
        let missed = platform.replay.as_ref().map(|replay| replay.missed).filter(|missed| !missed.is_zero());
        let missed =
            missed.map(|missed| text![". The base missed ", count(missed.base), " and the diff ", count(missed.diff)]);
        items.extend(basis.map(|basis| text![name(platform.name), " is based on ", basis, missed]));
    }
    items.extend(files(report.files));
    let pieces = items
        .into_iter()
        .enumerate()
        .map(|(turn, item)| Part::piece(Priority::Detail, turn / 4, "detail", [Block::Item(item)]));
    Part::fold("Details", [Part::group(Frame::List, pieces)])
}

/// What became of the files found. The used ones are only counted, and the summary JSON names them all.
fn files(files: &[InputFile]) -> Option<Text> {
    let groups = [
        (FileUse::Used, " used"),
        (FileUse::Gap, " unusable"),
        (FileUse::Duplicate, " duplicate"),
        (FileUse::Unrelated, " unrelated"),
    ];
    let groups = groups.map(|(status, word)| {
        let own: Vec<&str> = files.iter().filter(|file| file.status == status).map(|file| file.file.as_str()).collect();
        (!own.is_empty())
            .then(|| text![count(own.len()), word, (status != FileUse::Used).then(|| text![" (", names(&own), ")"])])
    });
    (!files.is_empty()).then(|| text!["Input files: ", Text::join(groups, ", ")])
}

/// Each value, with its platforms unless all have it.
fn values<T: Copy>(report: &Report<'_>, values: &[(T, Vec<&str>)], show: impl Fn(T) -> Text) -> Option<Text> {
    let is_common =
        |platforms: &[&str]| platforms.is_empty() || (values.len() == 1 && platforms.len() == report.platforms.len());
    let shown = values.iter().map(|(value, platforms)| {
        text![show(*value), (!is_common(platforms)).then(|| text![" (on ", names(platforms), ")"])]
    });
    (!values.is_empty()).then(|| list(shown, 8))
}
