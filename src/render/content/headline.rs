//! The first two lines: whether to act, and how much changed.

use crate::model::Pair;
use crate::render::figures::{self, count, counted, delta_bytes, list, saved_and_added, split_bytes};
use crate::render::text::{Text, Tone, name, text};
use crate::report::{Cause, Report, Verdict, Warning};

pub fn headline(report: &Report<'_>) -> Text {
    Text::join(headline_clauses(report), " · ")
}

/// The verdict, and then whatever else must not be missed.
pub fn headline_clauses(report: &Report<'_>) -> Vec<Text> {
    let with_diffs = report.count_platforms(|platform| platform.has_diffs());
    let diffs = (with_diffs > 0)
        .then(|| text!["Diffs found on ", count(with_diffs), " of ", count(report.platforms.len()), " platforms"]);
    let labelled = |label: &'static str, reasons: Text| text![(!reasons.is_empty()).then_some(label), reasons];
    let verdict = match report.verdict {
        Verdict::Failed => text!["Failed: the diff compiler failed on ", counted(report.newly_failed(), "context")],
        Verdict::Incomplete | Verdict::Diffs => Text::default(),
        Verdict::NoDiffs => "No diffs found on any platform".into(),
        Verdict::ThroughputOnly if report.throughput.is_some() => "Only throughput was measured".into(),
        Verdict::ThroughputOnly => "Only the compiler's metrics were measured".into(),
    };
    // An all-clear must not hide a slower compiler.
    let throughput =
        matches!(report.verdict, Verdict::NoDiffs | Verdict::ThroughputOnly).then(|| moved_throughput(report));
    let (gaps, doubts) =
        (labelled("Incomplete: ", reasons(report, true)), labelled("Warning: ", reasons(report, false)));
    [verdict, gaps, diffs.into(), throughput.into(), doubts].into_iter().filter(|clause| !clause.is_empty()).collect()
}

fn moved_throughput(report: &Report<'_>) -> Text {
    match (report.throughput.filter(|range| range.moved()), report.hidden_throughput) {
        (Some(range), _) => text!["Throughput ", figures::range(range.percents())],
        (_, Some((tier, range))) => text![tier.name(), " throughput ", figures::range(range.percents())],
        _ => Text::default(),
    }
}

/// A few words for each kind of gap, or for each other doubt that is grave enough for the first line.
fn reasons(report: &Report<'_>, gaps: bool) -> Text {
    let mut reasons: Vec<Text> = Vec::new();
    for reason in report
        .warnings
        .iter()
        .filter(|warning| warning.cause.is_gap() == gaps)
        .filter_map(|warning| reason(warning, report))
    {
        if !reasons.contains(&reason) {
            reasons.push(reason);
        }
    }
    list(reasons, 3)
}

fn reason(warning: &Warning<'_>, report: &Report<'_>) -> Option<Text> {
    let words = match warning.cause {
        Cause::MissingPlatform => {
            let missing = report.warnings.iter().filter(|warning| warning.cause == Cause::MissingPlatform);
            return Some(text!["no result from ", list(missing.filter_map(|warning| warning.platform).map(name), 3)]);
        }
        Cause::NoInputs => "no results were found",
        Cause::MissingShards(_) => "shards are missing",
        Cause::MissingWorkItems(..) => "work items are missing",
        Cause::Unreadable(_) => "an input is unreadable",
        Cause::Placeholder(_) => "a job gave no result",
        Cause::NoAsmResult => "asm results are missing",
        Cause::NothingCompared => "a collection compared nothing",
        Cause::Conflict(_) => "results conflict",
        Cause::TooFewCompared { .. } => "too many contexts were missed",
        Cause::AbsentContexts { .. } | Cause::LostWorker => "contexts are absent",
        Cause::OneSidedFiles { .. } => "listing files are missing",
        Cause::StaleBaseline { .. } => "stale baseline",
        Cause::MixedBuilds(..) => "mixed builds",
        Cause::UnsizedDiffs(_) => "code differs in a throughput run",
        _ => return None,
    };
    Some(words.into())
}

pub fn lead(report: &Report<'_>) -> Text {
    let label = |words: &'static str| Text::from(words).toned(Tone::Strong);
    let mut parts = Vec::new();
    if let Some(counts) = &report.counts {
        let totals = &counts.totals;
        parts.push(match counts.split.filter(|split| split.methods() > 0) {
            Some(split) => text![
                label("Code size"),
                " ",
                delta_bytes(totals.bytes.delta()),
                " (",
                split_bytes(split),
                ") in ",
                counted(totals.changed, "method")
            ],
            None if totals.compared > 0 => {
                text!["None of the ", counted(totals.compared, "method"), " compared changed"]
            }
            None => Text::default(),
        });
        parts.extend(counts.unpaired().map(|unpaired| {
            let Pair { base, diff } = unpaired.methods;
            let bytes = text![saved_and_added(unpaired.bytes), ", net ", delta_bytes(unpaired.bytes.delta())];
            text![counted(base, "method"), " removed and ", count(diff), " added (", bytes, ")"]
        }));
        parts.extend((totals.noise_only > 0).then(|| {
            text![
                count(totals.noise_only),
                if totals.noise_only == 1 { " differs" } else { " differ" },
                " by address noise alone"
            ]
        }));
    }
    parts.extend(report.throughput.map(|range| match range.moved() {
        true => text![label("Throughput"), " ", figures::range(range.percents()), " (lower is better)"],
        false => text![label("Throughput"), " unchanged overall"],
    }));
    Text::join(parts, " · ")
}
