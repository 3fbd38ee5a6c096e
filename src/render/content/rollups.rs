//! Where the bytes of object code came from or went, and which functions were inlined.

use crate::model::{Inlined, Side};
use crate::render::document::{Block, Part, Priority, Table};
use crate::render::figures::{count, counted, delta, delta_bytes};
use crate::render::text::{Text, labelled, name, text};
use crate::report::{Group, Grouping, Report};

const GROUPS_LISTED: usize = 10;
const INLINED_NAMED: usize = 2;
const INLINED_LISTED: usize = 20;
const CALLERS_NAMED: usize = 2;

/// `icu, -81,204 bytes: 312 functions removed`.
pub fn dominant(report: &Report<'_>) -> Option<Text> {
    let group = report.rollups.as_ref()?.dominant()?;
    let counts = [(group.one_sided.base, " removed"), (group.one_sided.diff, " added"), (group.changed, " changed")];
    let counts = counts.into_iter().filter(|&(functions, _)| functions > 0).enumerate();
    let counts = counts.map(|(at, (functions, verb))| {
        text![if at == 0 { counted(functions, "function") } else { count(functions) }, verb]
    });
    Some(labelled(
        "Mostly in",
        text![name(&group.name), ", ", delta_bytes(group.bytes.delta()), place(report), ": ", Text::join(counts, ", ")],
    ))
}

/// Which result the roll-ups are of, if there are several.
fn place(report: &Report<'_>) -> Option<Text> {
    let rollups = report.rollups.as_ref()?;
    let collection = (report.asm.len() > report.platforms.len()).then(|| text![" in ", name(rollups.collection)]);
    Some(text![collection, (report.platforms.len() > 1).then(|| text![" on ", name(rollups.platform)])])
}

fn inlining(inlined: &Inlined) -> Text {
    let verb = if inlined.side == Side::Base { " is now inlined in " } else { " is no longer inlined in " };
    // Only some callers were searched, so they are not counted.
    let others = (inlined.callers.len() > CALLERS_NAMED).then_some(" and others");
    text![name(&inlined.name), verb, Text::join(inlined.callers.iter().take(CALLERS_NAMED).map(name), ", "), others]
}

pub fn inlined(report: &Report<'_>) -> Option<Text> {
    let inlined = Some(&report.rollups.as_ref()?.inlined).filter(|inlined| !inlined.is_empty())?;
    let more = (inlined.len() > INLINED_NAMED).then(|| Text::from("and others"));
    Some(labelled("Inlining", Text::join(inlined.iter().take(INLINED_NAMED).map(|it| inlining(it)).chain(more), "; ")))
}

pub fn rollups(report: &Report<'_>) -> Part {
    let table = |(by, groups): &(Grouping, Vec<Group>)| {
        let label = match by {
            Grouping::File => "File",
            Grouping::Namespace => "Crate or namespace",
            Grouping::Generic => "Generic function",
        };
        let row = |label: Text, groups: &[Group]| {
            let sum = |of: fn(&Group) -> u64| count(groups.iter().map(of).sum::<u64>());
            let net: i128 = groups.iter().map(|group| group.bytes.delta()).sum();
            vec![label, delta(net), sum(|it| it.changed), sum(|it| it.one_sided.diff), sum(|it| it.one_sided.base)]
        };
        let (first, rest) = groups.split_at(groups.len().min(GROUPS_LISTED));
        let rest = (!rest.is_empty()).then(|| row(counted(rest.len(), "other"), rest));
        let rows = first.chunks(1).map(|one| row(name(&one[0].name), one)).chain(rest);
        Block::Table(Table::new(&[label], &["Bytes", "Functions changed", "Added", "Removed"], rows))
    };
    let tables = report.rollups.iter().flat_map(|rollups| &rollups.groupings).map(table);
    let inlined = report.rollups.iter().map(|rollups| &rollups.inlined).filter(|inlined| inlined.len() > INLINED_NAMED);
    let inlined = Vec::from_iter(inlined.flatten().copied());
    let more = (inlined.len() > INLINED_LISTED)
        .then(|| text![count(inlined.len() - INLINED_LISTED), " more came or went by inlining"]);
    let inlined =
        inlined.into_iter().take(INLINED_LISTED).map(inlining).chain(more).map(|it| Block::Paragraph(text![it, "."]));
    let pieces =
        tables.chain(inlined).enumerate().map(|(turn, block)| Part::piece(Priority::Detail, turn, "roll-up", [block]));
    Part::fold(text!["Where the bytes changed", place(report)], pieces)
}
