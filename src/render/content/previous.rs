//! The difference from the last push.

use crate::model::{Pair, Side};
use crate::render::document::{Block, Part, Priority, Table};
use crate::render::figures::{self, commit, count, counted, delta, delta_bytes, is_or_are, list};
use crate::render::text::{Text, Tone, bracketed, name, text};
use crate::report::{Report, SincePrevious};

/// For the first screen.
pub(super) fn finding(since: &SincePrevious<'_>) -> Text {
    let label =
        text![Text::from("Since the last push").toned(Tone::Strong), bracketed(since.previous_commit.map(commit))];
    let methods = text![
        counted(since.new.count, "new diff"),
        ", ",
        count(since.gone.count),
        " gone, ",
        (since.changed_again.count > 0).then(|| text![count(since.changed_again.count), " changed again, "]),
        count(since.remaining.count),
        " remaining",
        since.leaves_out_one_sided.then_some(", not counting added and removed methods"),
        "."
    ];
    let is_partial = since.unknown + since.unknown_before > 0 || since.coverage != Pair::default();
    let change = match since.net_bytes.differs() {
        true => text![" went from ", delta(since.net_bytes.base), " to "],
        false => " is still ".into(),
    };
    let basis = is_partial.then_some(" over what both compared");
    let bytes = text![" Net size", basis, change, delta_bytes(since.net_bytes.diff), "."];
    let throughput = since.throughput.map(|ranges| match ranges.map(figures::range) {
        ranges if ranges.differs() => text![" Throughput was ", ranges.base, ", and is now ", ranges.diff, "."],
        ranges => text![" The range of throughput is still ", ranges.diff, "."],
    });
    let code = if since.has_code { text![methods, bytes] } else { "this run compared no code.".into() };
    let baselines = since.baselines.map(|commits| {
        let both = bracketed(text![commit(commits.base), " then, ", commit(commits.diff), " now"]);
        text!["The two runs had different baselines", both, ", so not all of that is this push's doing."]
    });
    let places = |side: Side, when: &'static str| {
        let places =
            since.coverage[side].iter().map(|(platform, collection)| text![name(collection), " on ", name(platform)]);
        (!since.coverage[side].is_empty()).then(|| text![when, list(places, 3)])
    };
    let coverage = Text::join(
        [places(Side::Base, "the last run covered more of "), places(Side::Diff, "this run covers more of ")],
        "; ",
    );
    let unknown = (since.unknown > 0).then(|| {
        let diffs = counted(since.unknown, "earlier diff");
        text![diffs, " could not be checked, and ", is_or_are(since.unknown), " not counted as gone."]
    });
    let unknown_before = (since.unknown_before > 0).then(|| {
        let diffs = counted(since.unknown_before, "diff");
        let are = is_or_are(since.unknown_before);
        text![diffs, " ", are, " in code that the last run did not compare, and ", are, " not counted as new."]
    });
    let coverage = coverage.non_empty().map(|coverage| text!["The two runs differ in coverage: ", coverage, "."]);
    Text::join([Some(text![label, ": ", code, throughput]), baselines, coverage, unknown, unknown_before], " ")
}

pub fn since_previous(report: &Report<'_>) -> Part {
    let groups = report.since_previous.iter().flat_map(|since| {
        [
            ("New", &since.new),
            ("Changed again", &since.changed_again),
            ("Remaining", &since.remaining),
            ("Gone", &since.gone),
        ]
    });
    let folds = groups.filter(|(_, group)| group.count > 0).enumerate().map(|(turn, (title, group))| {
        let rows = group.shown.iter().map(|entry| {
            let deltas = entry.delta.map(|change| Text::from(change.map(delta)));
            vec![name(&entry.name), name(&entry.platform), name(&entry.collection), deltas.base, deltas.diff]
        });
        let table =
            Table::new(&["Name", "Platform", "Collection"], &["Bytes then", "Bytes now"], rows).without_empty_columns();
        let summary =
            text![title, ": ", count(group.shown.len()), " of ", count(group.count), " shown, regressions first"];
        let rest = ((group.shown.len() as u64) < group.count).then(|| "The two summaries have the rest.".into());
        let body = [Block::Table(table)].into_iter().chain(rest.map(Block::Paragraph)).collect();
        Part::piece(Priority::Detail, turn, "table", [Block::Fold { summary, body }])
    });
    Part::fold("Since the last push", folds)
}
