//! The first line: whether to act.

use std::collections::BTreeSet;

use indexmap::IndexMap;

use super::throughput_line::{moved_timings, throughput_clauses};
use crate::model::Caveat;
use crate::render::figures::{self, count, counted, list};
use crate::render::text::{Text, name, text};
use crate::report::{Cause, Report, Verdict};

pub fn headline(report: &Report<'_>) -> Text {
    Text::join(headline_clauses(report), " · ")
}

/// The verdict, and then whatever else must not be missed.
pub fn headline_clauses(report: &Report<'_>) -> Vec<Text> {
    let with_diffs = report.count_platforms(|platform| platform.has_diffs());
    let is_alone = report.is_alone();
    let places = match &report.platforms[..] {
        _ if is_alone => Text::default(),
        [only] => text![" on ", name(only.name)],
        all => text![" on ", count(with_diffs), " of ", count(all.len()), " platforms"],
    };
    let diffs = (with_diffs > 0).then(|| text!["Diffs found", places]);
    let prefixed = |label: &'static str, reasons: Text| text![(!reasons.is_empty()).then_some(label), reasons];
    let verdict = match report.verdict {
        Verdict::Failed => text!["Failed: the diff compiler failed on ", counted(report.newly_failed(), "context")],
        Verdict::Incomplete | Verdict::Diffs => Text::default(),
        Verdict::KnownDiffs => "No new diffs".into(),
        // Two changes of layout may cancel, and a known summary does not say whether they do.
        Verdict::LayoutOnly if report.known.as_ref().is_some_and(|known| !known.sources.is_empty()) => {
            "No new diffs, though the layout may differ".into()
        }
        Verdict::LayoutOnly => "Only the layout differs: moved addresses explain every difference".into(),
        Verdict::NoDiffs if is_alone => "No diffs found".into(),
        Verdict::NoDiffs if report.count_platforms(|platform| platform.verdict == Verdict::ThroughputOnly) > 0 => {
            "No diffs found where code was compared".into()
        }
        Verdict::NoDiffs => "No diffs found on any platform".into(),
        Verdict::ThroughputOnly if !throughput_clauses(report).is_empty() => "Only throughput was measured".into(),
        Verdict::ThroughputOnly => "Only the compiler's metrics were measured".into(),
    };
    // An all-clear must not hide a slower compiler.
    let throughput = report
        .verdict
        .needs_no_action()
        .then(|| Text::join([moved_throughput(report), moved_timings(report).into()], " · "));
    let gaps = prefixed("Incomplete: ", reasons(report, true));
    let doubts = prefixed("Warning: ", reasons(report, false));
    let gates = prefixed("Gate tripped: ", list(report.tripped_gates().iter().map(name), 3));
    // What fails the run comes first.
    let (grave, mild) =
        if report.verdict == Verdict::Failed { (verdict, Text::default()) } else { (Text::default(), verdict) };
    [grave, gaps, gates, mild, prefixed("Set aside: ", set_aside(report)), diffs.into(), throughput.into(), doubts]
        .into_iter()
        .filter(|clause| !clause.is_empty())
        .collect()
}

/// What an all-clear, or a verdict that only the layout differs, does not cover.
fn set_aside(report: &Report<'_>) -> Text {
    let is_all_clear = report.verdict.is_all_clear();
    let Some(counts) = report.counts.as_ref().filter(|_| is_all_clear || report.verdict == Verdict::LayoutOnly) else {
        return Text::default();
    };
    let in_methods = |what: &'static str, methods| (methods > 0).then(|| text![what, counted(methods, counts.noun())]);
    let caveats: BTreeSet<&Caveat> = report.asm.iter().flat_map(|merged| &merged.measurement.caveats).collect();
    let unseen = caveats.into_iter().map(|caveat| match caveat {
        Caveat::MaskedConstants => Some("large constants, which the JIT masked".into()),
        Caveat::UnknownFiles { files } => Some(text![counted(*files, "differing file"), " of unknown kind"]),
        Caveat::OnlyTier { tier } => Some(text!["every tier but ", name(tier)]),
        _ => None,
    });
    let replays = report.asm.iter().map(|merged| &merged.measurement).filter(|result| result.is_replay());
    let newly_missed: u64 =
        replays.map(|result| result.totals.overall()).map(|totals| totals.lost_by_diff().min(totals.missed.diff)).sum();
    let excused = [
        (newly_missed > 0).then(|| text![counted(newly_missed, "context"), " that only the diff missed"]),
        in_methods("the addresses in ", counts.totals.noise_only),
        in_methods("what varies between reruns in ", counts.totals.as_in_reruns),
    ];
    Text::join(excused.into_iter().filter(|_| is_all_clear).chain(unseen), "; ")
}

fn moved_throughput(report: &Report<'_>) -> Text {
    match (report.throughput.filter(|range| range.moved()), report.hidden_throughput) {
        (Some(range), _) => text!["Throughput ", figures::range(range.percents())],
        (_, Some((tier, range))) => text![tier.name(), " throughput ", figures::range(range.percents())],
        _ => Text::default(),
    }
}

/// A few words for each kind of gap if `gaps` is set, or else for each doubt that is grave enough for the first line.
fn reasons(report: &Report<'_>, gaps: bool) -> Text {
    let mut reasons = IndexMap::<&str, Vec<&str>>::new();
    for warning in report.warnings.iter().filter(|warning| warning.cause.is_gap() == gaps) {
        let Some(words) = warning.cause.class().weight.words_beside(report.verdict) else { continue };
        let platform = warning.platform.filter(|_| warning.cause == Cause::MissingPlatform);
        reasons.entry(words).or_default().extend(platform);
    }
    list(reasons.into_iter().map(|(words, platforms)| text![words, list(platforms.into_iter().map(name), 3)]), 3)
}
