//! The table of all platforms.

use super::throughput_line::timing_cell;
use crate::model::{Pair, Scope, Unit};
use crate::render::document::Table;
use crate::render::figures::{self, count, counted, net, saved_and_added, share};
use crate::render::text::{Span, Text, Tone, bracketed, name, text};
use crate::report::{Counts, Platform, Report, Throughput, Verdict};

/// `None` for one platform, whose row would repeat the line of figures.
pub fn platform_table(report: &Report<'_>) -> Option<Table> {
    let row = |platform: &Platform<'_>| {
        vec![
            name(platform.name),
            result(platform),
            changed_code(platform).and_then(Counts::saved_and_added).map(saved_and_added).into(),
            net_bytes(platform),
            Text::join(platform.hosts().map(|host| throughput_cell(host, platform)), Span::Break),
            missed(platform),
        ]
    };
    let figures = ["Bytes saved / added", "Net bytes", "Throughput", "Not compared"];
    let table = Table::new(&["Platform", "Result"], &figures, report.platforms.iter().map(row));
    (report.platforms.len() > 1).then(|| table.without_empty_columns())
}

/// The platform's counts, if they have a change that counts toward the net.
pub fn changed_code<'p>(platform: &'p Platform<'_>) -> Option<&'p Counts> {
    platform.overall().filter(|counts| counts.has_changed_code())
}

pub fn net_bytes(platform: &Platform<'_>) -> Text {
    changed_code(platform).map(|counts| net(counts.net_bytes())).into()
}

/// `1 of 11 collections`, if some are missing.
pub(super) fn collections_found(platform: &Platform<'_>) -> Text {
    let present = platform.collections.len();
    let missing = platform.missing_collections;
    (present > 0 && missing > 0).then(|| text![count(present), " of ", counted(present + missing, "collection")]).into()
}

/// A platform's own verdict, and what it rests on if collections are missing.
pub fn result(platform: &Platform<'_>) -> Text {
    let diffs = platform.overall().filter(|counts| counts.has_diffs()).map(|counts| {
        let changed = (counts.totals.changed > 0).then(|| counted(counts.totals.changed, "diff"));
        let Pair { base, diff } = counts.one_sided.unwrap_or_default().methods;
        let others = [(base, " removed"), (diff, " added"), (platform.data.len() as u64, " in data")];
        let others = others.map(|(number, how)| (number > 0).then(|| text![count(number), how]));
        Text::join([changed].into_iter().chain(others), ", ")
    });
    let verdict = match platform.verdict {
        Verdict::Failed => text!["Failed (", count(platform.newly_failed), ")"].toned(Tone::Strong),
        Verdict::Incomplete => Text::from("Incomplete").toned(Tone::Strong),
        Verdict::Diffs => Text::default(),
        Verdict::KnownDiffs => "No new diffs".into(),
        Verdict::LayoutOnly => "Layout only".into(),
        Verdict::NoDiffs => "No diffs".into(),
        Verdict::ThroughputOnly => "Code not compared".into(),
    };
    let is_absent = platform.counts.is_none() && platform.replay.is_none() && !platform.has_profiles();
    let base_failures = platform.replay.as_ref().map(|replay| replay.failed.base).filter(|&failed| failed > 0);
    let base_failures = base_failures.map(|failed| text!["the base failed on ", count(failed)]);
    let words =
        Text::join([verdict, diffs.into(), base_failures.into(), is_absent.then_some("no result").into()], ", ");
    text![words, bracketed(collections_found(platform))]
}

pub fn throughput_cell(host: &Throughput<'_>, platform: &Platform<'_>) -> Text {
    let range = match host.range(Scope::Overall) {
        _ if host.unit == Unit::Cycles => timing_cell(host),
        Some(range) if range.moved() => {
            let is_thin = [range.min, range.max].iter().any(|end| end.moved() && end.rests_on_few());
            text![figures::range(range.percents()), is_thin.then_some(" (few contexts)")]
        }
        Some(_) => "no change overall".into(),
        None => "unknown".into(),
    };
    let on = host.host.filter(|_| platform.hosts().count() > 1).map(|host| text![" on ", name(host)]);
    text![range, on]
}

/// The share of contexts that a side missed or failed on. It is empty where there are none.
pub fn missed(platform: &Platform<'_>) -> Text {
    let replay = platform.replay.as_ref().filter(|replay| replay.compared < replay.contexts);
    replay.map(|replay| share(replay.contexts - replay.compared, replay.contexts)).into()
}
