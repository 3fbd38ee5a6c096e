//! The first two lines: whether to act, and how much changed.

use crate::model::Pair;
use crate::render::figures::{self, count, counted, delta_bytes, list, saved_and_added, split_bytes};
use crate::render::text::{Text, Tone, name, text};
use crate::report::{Cause, Report, Verdict, Weight};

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
    let is_all_clear = matches!(report.verdict, Verdict::NoDiffs | Verdict::ThroughputOnly);
    let mut reasons: Vec<(&'static str, Vec<&str>)> = Vec::new();
    for warning in report.warnings.iter().filter(|warning| warning.cause.is_gap() == gaps) {
        let words = match warning.cause.class().weight {
            Weight::Taint(words) | Weight::Gap(words) | Weight::Doubt(words) => words,
            Weight::Proviso(words) if is_all_clear => words,
            Weight::Proviso(_) | Weight::Note => continue,
        };
        let platform = warning.platform.filter(|_| warning.cause == Cause::MissingPlatform);
        match reasons.iter_mut().find(|(known, _)| *known == words) {
            Some((_, platforms)) => platforms.extend(platform),
            None => reasons.push((words, Vec::from_iter(platform))),
        }
    }
    list(reasons.into_iter().map(|(words, platforms)| text![words, list(platforms.into_iter().map(name), 3)]), 3)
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
