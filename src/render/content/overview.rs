//! The table of all platforms, and the remarks below it.

use super::previous;
use crate::model::{Pair, Scope, Side};
use crate::render::document::Table;
use crate::render::figures::{
    self, count, counted, delta_bytes, names, net, ratio, saved_and_added, share, split_bytes, split_methods,
};
use crate::render::text::{Span, Text, Tone, name, text};
use crate::report::{Observation, Platform, Report, Throughput, Verdict};

pub fn platform_table(report: &Report<'_>) -> Table {
    let row = |platform: &Platform<'_>| {
        let changed = platform.changes();
        let split = changed.and_then(|counts| counts.split);
        vec![
            name(platform.name),
            result(platform),
            split.map(split_methods).into(),
            split.map(split_bytes).into(),
            changed.map(|counts| net(counts.totals.bytes)).into(),
            Text::join(platform.throughput.iter().map(|host| throughput_cell(host, platform)), Span::Break),
            missed(platform),
        ]
    };
    let figures = ["Smaller / larger / same size", "Bytes saved / added", "Net bytes", "Throughput", "Missed"];
    Table::new(&["Platform", "Result"], &figures, report.platforms.iter().map(row)).without_empty_columns()
}

/// A platform's own verdict, and what it rests on if collections are missing.
pub fn result(platform: &Platform<'_>) -> Text {
    let diffs = platform.overall().filter(|counts| counts.has_diffs()).map(|counts| {
        let changed = (counts.totals.changed > 0).then(|| counted(counts.totals.changed, "diff"));
        let Pair { base, diff } = counts.unpaired().map(|unpaired| unpaired.methods).unwrap_or_default();
        Text::join(
            [
                changed,
                (base > 0).then(|| text![count(base), " removed"]),
                (diff > 0).then(|| text![count(diff), " added"]),
            ],
            ", ",
        )
    });
    let verdict = match platform.verdict {
        Verdict::Failed => Text::from("Failed").toned(Tone::Strong),
        Verdict::Incomplete => Text::from("Incomplete").toned(Tone::Strong),
        Verdict::Diffs => Text::default(),
        Verdict::NoDiffs => "No diffs".into(),
        Verdict::ThroughputOnly => "Code not compared".into(),
    };
    let is_absent = platform.counts.is_none() && platform.replay.is_none();
    let (found, missing) = (platform.collections.len(), platform.missing_collections);
    let basis = (found > 0 && missing > 0)
        .then(|| text![" (", count(found), " of ", counted(found + missing, "collection"), ")"]);
    text![Text::join([verdict, diffs.into(), is_absent.then_some("no result").into()], ", "), basis]
}

pub fn throughput_cell(host: &Throughput<'_>, platform: &Platform<'_>) -> Text {
    let range = match host.range(Scope::Overall) {
        Some(range) if range.moved() => {
            let is_thin = [range.min, range.max].iter().any(|end| end.moved() && end.rests_on_few());
            text![figures::range(range.percents()), is_thin.then_some(" (few contexts)")]
        }
        Some(_) => "no change".into(),
        None => "unknown".into(),
    };
    text![range, host.host.filter(|_| platform.throughput.len() > 1).map(|host| text![" on ", name(host)])]
}

/// Each side apart, since equal counts may be different contexts.
pub fn missed(platform: &Platform<'_>) -> Text {
    let Some(replay) = &platform.replay else { return Text::default() };
    if replay.missed.is_zero() && replay.failed.is_zero() {
        return count(0);
    }
    let line = |side: Side| {
        let share = (replay.missed[side] > 0).then(|| text![" (", share(replay.missed[side], replay.contexts), ")"]);
        text![side.name(), " ", count(replay.missed[side]), share]
    };
    let failed = text!["failed: base ", count(replay.failed.base), ", diff ", count(replay.failed.diff)];
    Text::join(Side::BOTH.map(line).into_iter().chain((!replay.failed.is_zero()).then_some(failed)), Span::Break)
}

/// What deserves a second look, and what the last push showed.
pub fn remarks(report: &Report<'_>) -> Vec<Text> {
    const MOST: usize = 6;
    let observations = report.observations.iter().take(MOST).map(|(found, platforms)| {
        text![observation(found), (report.platforms.len() > 1).then(|| text![" (", names(platforms), ")"]), "."]
    });
    let more = report
        .observations
        .len()
        .checked_sub(MOST + 1)
        .map(|more| text![counted(more + 1, "more remark"), " of these kinds, for other platforms, not shown."]);
    observations.chain(more).chain(report.since_previous.iter().flat_map(previous::lines)).collect()
}

fn observation(observation: &Observation<'_>) -> Text {
    match observation {
        Observation::OneMethodDominates { method, bytes, net } => {
            text![
                "One method accounts for most of the net change: ",
                name(method),
                " is ",
                delta_bytes(*bytes),
                " of ",
                figures::delta(*net)
            ]
        }
        Observation::SizeAndPerfScoreDisagree { net, perfscore } => {
            text![
                "Size and PerfScore disagree: ",
                delta_bytes(*net),
                ", but PerfScore ",
                ratio(*perfscore),
                " in the changed methods"
            ]
        }
        Observation::ChangesCancel { saved, added } => {
            let bytes = Pair::new(*saved, *added);
            text![
                "The net of ",
                delta_bytes(bytes.delta()),
                " hides larger changes that cancel: ",
                saved_and_added(bytes)
            ]
        }
    }
}
