//! The first screen's one line of figures: how much changed.

use super::overview::collections_found;
use super::throughput_line::throughput_clauses;
use crate::model::{Pair, platform};
use crate::render::figures::{
    cost_percent, count, counted, counted_from_to, delta_bytes, net, ratio, saved_and_added, share,
};
use crate::render::text::{Text, bracketed, labelled, text};
use crate::report::{Cause, Counts, Loaded, Platform, Report, Verdict};

pub fn figures_line(report: &Report<'_>) -> Text {
    let mut clauses = Vec::new();
    if let Some(counts) = &report.counts {
        clauses.extend([code_size(counts, report), unoptimized(counts, report), one_sided(counts, report)]);
        clauses.extend(counts.loaded.into_iter().flat_map(|loaded| with_data(loaded, counts, report)));
        clauses.extend((counts.is_whole_program && counts.loaded.is_none()).then(|| "Data was not compared".into()));
        // An all-clear's headline says the same.
        clauses.extend(excused(counts).filter(|_| !report.verdict.is_all_clear()));
    }
    clauses.extend(report.perfscore.map(|moved| match moved.better + moved.worse {
        0 => labelled("PerfScore", "unchanged"),
        _ => labelled("PerfScore", text![ratio(moved.ratio), " (geomean of the diffs)"]),
    }));
    clauses.extend(throughput_clauses(report));
    // Where there are several, the table of platforms says this of each.
    if let [only] = &report.platforms[..] {
        clauses.extend(left_out(only));
    }
    Text::join(clauses, " · ")
}

/// `Code size -196 bytes (-0.02%): -602 / +406 in 135 methods`.
fn code_size(counts: &Counts, report: &Report<'_>) -> Text {
    let lone = counts.unpaired().filter(|_| counts.is_whole_program).unwrap_or_default().methods;
    let changed = counts.totals.changed;
    if changed == 0 && lone.is_zero() {
        return unchanged(counts, report);
    }
    let kinds = [(changed, " changed"), (lone.base, " removed"), (lone.diff, " added")];
    let kinds =
        kinds.into_iter().filter(|(functions, _)| *functions > 0).map(|(functions, how)| text![count(functions), how]);
    let which = match lone.is_zero() {
        true => counted(changed, report.changed_noun()),
        false => {
            let noun = if report.count_platforms(|platform| platform.has_diffs()) > 1 { "diff" } else { "function" };
            text![counted(changed + lone.base + lone.diff, noun), " (", Text::join(kinds, ", "), ")"]
        }
    };
    let bytes = counts.net_bytes();
    let change = match bytes.differs() {
        true => text![delta_bytes(bytes.delta()), bracketed(bytes.percent().map(cost_percent))],
        false => "the same".into(),
    };
    let both_ways = counts.saved_and_added().filter(|bytes| bytes.base > 0 && bytes.diff > 0);
    let both_ways = both_ways.map(|bytes| text![": ", saved_and_added(bytes)]);
    labelled("Code size", text![change, both_ways, " in ", which])
}

fn unchanged(counts: &Counts, report: &Report<'_>) -> Text {
    let compared = counts.totals.compared;
    let noun = counts.noun();
    let changed = if report.verdict == Verdict::KnownDiffs { "changed otherwise" } else { "changed" };
    let differs_in_throughput = report.warnings.iter().any(|warning| matches!(warning.cause, Cause::UnsizedDiffs(_)));
    match report.count_platforms(|platform| platform.counts.is_some()) {
        _ if compared == 0 || differs_in_throughput => Text::default(),
        1 if compared == 1 => text!["The one ", noun, " compared has not ", changed],
        1 => text!["None of the ", counted(compared, noun), " compared ", changed],
        platforms => text![
            "No ",
            noun,
            " ",
            changed,
            ", in ",
            counted(compared, "comparison"),
            " on ",
            counted(platforms, "platform")
        ],
    }
}

fn unoptimized(counts: &Counts, report: &Report<'_>) -> Text {
    let totals = report.unoptimized();
    match totals.changed {
        0 => Text::default(),
        all if all == counts.totals.changed => "All of it is unoptimized code".into(),
        part => text![count(part), " of them in unoptimized code (", delta_bytes(totals.bytes.delta()), ")"],
    }
}

/// A JIT compiles a method, or one tier of it, by chance, so such listings are counted apart from the net.
fn one_sided(counts: &Counts, report: &Report<'_>) -> Text {
    let Some(unpaired) = counts.unpaired().filter(|_| !counts.is_whole_program) else { return Text::default() };
    let Pair { base, diff } = unpaired.methods;
    let platforms = report.count_platforms(|platform| platform.overall().and_then(Counts::unpaired).is_some());
    let total = delta_bytes(counts.all_bytes().delta());
    text![
        counted(base, "listing"),
        " removed and ",
        count(diff),
        " added",
        (platforms > 1).then(|| text![" over ", counted(platforms, "platform")]),
        " (",
        saved_and_added(unpaired.bytes),
        "), with which the total is ",
        total
    ]
}

fn with_data(loaded: Loaded, counts: &Counts, report: &Report<'_>) -> [Text; 3] {
    let is_firmware = matches!(&report.platforms[..], [only] if platform::is_bare_metal(only.name));
    let size = |label, bytes: Pair<u64>, is_news: bool| match is_firmware {
        true => labelled(label, counted_from_to(bytes, "byte")),
        false => is_news.then(|| labelled(label, if bytes.differs() { net(bytes) } else { "the same".into() })).into(),
    };
    let undecoded = loaded.undecoded.base.max(loaded.undecoded.diff);
    [
        size(
            if is_firmware { "Flash" } else { "Code and data" },
            loaded.stored,
            loaded.stored.delta() != counts.net_bytes().delta(),
        ),
        size("RAM", loaded.ram, loaded.ram.differs()),
        (undecoded > 0).then(|| text![counted(undecoded, "byte"), " not decoded"]).into(),
    ]
}

fn excused(counts: &Counts) -> impl Iterator<Item = Text> {
    [(counts.totals.noise_only, " by addresses alone"), (counts.totals.as_in_reruns, " only as reruns of the base do")]
        .into_iter()
        .filter(|(methods, _)| *methods > 0)
        .map(|(methods, how)| text![count(methods), if methods == 1 { " differs" } else { " differ" }, how])
}

fn left_out(platform: &Platform<'_>) -> [Text; 2] {
    let contexts = platform.replay.as_ref().filter(|replay| replay.compared < replay.contexts).map(|replay| {
        let lost = replay.contexts - replay.compared;
        text![counted(lost, "context"), " (", share(lost, replay.contexts), ") not compared"]
    });
    [contexts.into(), collections_found(platform)]
}
