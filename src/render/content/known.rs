//! What was taken off as known, and what could not be.

use crate::model::{Datum, Kind, Method, Misfit, Overlap, Unfit};
use crate::render::document::{Block, Part, Priority, Table};
use crate::render::figures::{commit, count, counted, delta, from_to_or_absent, is_or_are, list, names};
use crate::render::text::{Text, labelled, name, text};
use crate::report::{KnownDiffs, Report};

/// The first screen's finding on the diffs that `--known` took off. `None` if no summary was taken off.
pub(super) fn line(known: &KnownDiffs<'_>) -> Option<Text> {
    let from = match known.sources {
        [] => return None,
        [first, _, _, .., last] => {
            text![counted(known.sources.len(), "commit"), ", ", commit(first), " to ", commit(last)]
        }
        few => list(few.iter().map(|source| commit(source)), 3),
    };
    let total = known.diffs.len() as u64;
    let by_figures = match known.count(|diff| diff.by_figures) {
        0 => Text::default(),
        all if all == total => " (known by figures alone, for lack of a hash of the code)".into(),
        part => text![" (", count(part), " known by figures alone, for lack of a hash of the code)"],
    };
    let but_addresses = Some(known.count(|diff| diff.has_other_addresses)).filter(|&diffs| diffs > 0);
    let but_addresses =
        but_addresses.map(|diffs| text![" In ", count(diffs), " of them, addresses or padding could not be compared."]);
    let own = [(known.changed_further, "differs from "), (known.reverted, "reverts ")];
    let own = own.map(|(methods, verb)| (methods > 0).then(|| text![verb, counted(methods, "known diff")]));
    let own = Text::join(own, " and ");
    let words = text![
        // A change of throughput is taken off too, and is no diff.
        if total == 0 { "the changes of ".into() } else { text![counted(total, "diff"), " from "] },
        from,
        " ",
        is_or_are(total),
        " left out",
        by_figures,
        ".",
        but_addresses,
        (!own.is_empty()).then(|| text![" This run ", own, "."]),
        known.has_run_times.then_some(" Run times still include the known changes.")
    ];
    Some(labelled("Known", words))
}

/// Says how a method's diff overlaps a known diff. It is empty if there is no overlap.
pub fn overlap_note(method: &Method) -> &'static str {
    match method.overlap {
        None => "",
        Some(Overlap::Changes) if method.diff.is_none() => "It has known changes too, which its figures leave out.",
        Some(Overlap::Changes) => "It has known changes too, which its figures leave out and its diff shows.",
        Some(Overlap::Reverts) => "It reverts a known change.",
    }
}

/// Says how a datum's change overlaps a known diff, in words that follow its name.
pub(super) fn datum_overlap(datum: &Datum) -> &'static str {
    match datum.overlap {
        None => "",
        Some(Overlap::Changes) => " (its values show known changes too)",
        Some(Overlap::Reverts) => " (reverts a known change)",
    }
}

/// A folded table of the `most` largest known diffs.
pub fn known_diffs(report: &Report<'_>, most: usize) -> Part {
    let diffs = report.known.as_ref().map_or(&[][..], |known| &known.diffs);
    let rows = diffs.iter().take(most).map(|(of, diff)| {
        vec![
            name(&diff.name),
            (report.platforms.len() > 1).then(|| name(&of.measurement.platform)).into(),
            (report.asm.len() > report.platforms.len()).then(|| name(&of.measurement.collection)).into(),
            diff.commit.as_deref().map(commit).into(),
            from_to_or_absent(diff.bytes),
            delta(diff.bytes.map(Option::unwrap_or_default).delta()),
        ]
    });
    let table = Table::new(&["Name", "Platform", "Collection", "From"], &["Bytes", "Change"], rows);
    let cut = (diffs.len() > most).then(|| text!["the largest ", count(most), " of "]);
    let rest = (diffs.len() > most).then(|| Block::Paragraph("The known summaries have the rest.".into()));
    let blocks = [Block::Table(table.without_empty_columns())].into_iter().chain(rest);
    let piece = (!diffs.is_empty()).then(|| Part::piece(Priority::Extra, 0, "table", blocks));
    Part::fold(text!["Known diffs: ", cut, count(diffs.len())], piece)
}

/// Says why a known summary was not taken off in full. `place` names the result concerned, or is empty.
pub(super) fn misfit(misfit: &Misfit, place: Text) -> Text {
    let kind = misfit.result.as_ref().map(|(.., kind)| *kind).filter(|&kind| kind != Kind::Asm);
    let place = text![kind.map(|kind| text!["the ", kind.name(), " of "]), place];
    let file = name(&misfit.file);
    let why = match &misfit.reason {
        Unfit::Hole(from, to) => {
            return text![
                file,
                " has no chain of summaries from ",
                commit(from),
                " to ",
                commit(to),
                ", so the diffs between those commits were not taken off."
            ];
        }
        Unfit::Unreadable(error) => return text!["A known summary could not be read: ", name(error)],
        Unfit::Metrics(lost) => {
            return text![
                "In ",
                place,
                ", ",
                names(lost),
                " cannot be worked out exactly from ",
                file,
                ", and went unreported."
            ];
        }
        Unfit::Incomplete => "its run was incomplete, or mixed builds".into(),
        Unfit::OtherCommit(own, wanted) => text!["its base is ", commit(own), ", and not ", commit(wanted)],
        Unfit::NoCommits => text!["a chain needs ", name("--base-commit"), " and ", name("--wanted-base-commit")],
        Unfit::Absent => "it has no such result".into(),
        Unfit::OtherBase => "it was compared with another base, whose figures differ".into(),
        Unfit::OtherContexts => "it did not compare the same methods as this run".into(),
        Unfit::OtherFailures => "it changed which methods the compiler fails on".into(),
        Unfit::OtherCode(method) => text!["it was compared with another base, which has other code for ", name(method)],
        Unfit::Timings => "one timing cannot be taken off another".into(),
        Unfit::Unrecorded(what) => text!["the release that wrote it did not record ", *what],
    };
    let is_partial = matches!(misfit.reason, Unfit::Unrecorded(_));
    text![
        file,
        if is_partial { " was only partly taken off" } else { " was not taken off" },
        (!place.is_empty()).then(|| text![" ", place]),
        ": ",
        why,
        "."
    ]
}
