//! Everything that is missing from a run, or doubtful in its results.

use std::collections::BTreeSet;

use super::Settings;
use super::warning::{Cause, Warning};
use crate::merge::{Merged, Run};
use crate::model::{Caveat, Kind, Pair, Problem, Side};

pub(super) fn warnings<'a>(run: &'a Run, settings: &'a Settings) -> Vec<Warning<'a>> {
    let mut warnings: Vec<Warning<'a>> = run.problems.iter().map(of_problem).collect();
    warnings.extend(run.conflicts.iter().map(|conflict| Warning {
        platform: Some(&conflict.key.platform),
        collection: Some(&conflict.key.collection),
        cause: Cause::Conflict(conflict),
    }));
    for name in settings.expected.iter().collect::<BTreeSet<_>>() {
        let is_in_conflict = run.conflicts.iter().any(|conflict| conflict.key.platform == *name);
        if !is_in_conflict && run.measurements.iter().all(|merged| merged.measurement.platform != *name) {
            warnings.push(Warning { platform: Some(name), collection: None, cause: Cause::MissingPlatform });
        }
    }
    warnings.extend(without_asm(run));
    for measurements in run.measurements.chunk_by(|a, b| a.measurement.platform == b.measurement.platform) {
        let (first, shows_diffs) =
            (warnings.len(), measurements.iter().any(|merged| !merged.measurement.methods.is_empty()));
        for merged in measurements {
            let (platform, collection) =
                (Some(merged.measurement.platform.as_str()), Some(merged.measurement.collection.as_str()));
            for warning in of_measurement(merged, settings, shows_diffs).into_iter().map(|cause| Warning {
                platform,
                collection,
                cause,
            }) {
                // One CSV gives a result of each kind, with the same faults.
                if !warnings[first..].contains(&warning) {
                    warnings.push(warning);
                }
            }
        }
    }
    if run.measurements.is_empty() && warnings.is_empty() {
        warnings.push(Warning::of_run(Cause::NoInputs));
    }
    warnings
}

fn of_problem(problem: &Problem) -> Warning<'_> {
    let (platform, cause) = match problem {
        Problem::Unreadable { platform, error } => (platform.as_deref(), Cause::Unreadable(error)),
        Problem::Placeholder { platform, file } => (platform.as_deref(), Cause::Placeholder(file)),
        Problem::MissingWorkItems { platform, kind, numbers } => {
            (Some(platform.as_str()), Cause::MissingWorkItems(*kind, numbers))
        }
    };
    Warning { platform, collection: None, cause }
}

/// Platforms with no asm result where others have one, and collections with none where their siblings have both kinds.
fn without_asm<'a>(run: &'a Run) -> Vec<Warning<'a>> {
    let places = |wanted: fn(Kind) -> bool| -> BTreeSet<(&'a str, &'a str)> {
        let measurements = run
            .measurements
            .iter()
            .map(|merged| (merged.measurement.kind, &merged.measurement.platform, &merged.measurement.collection));
        let conflicts =
            run.conflicts.iter().map(|conflict| (conflict.key.kind, &conflict.key.platform, &conflict.key.collection));
        measurements
            .chain(conflicts)
            .filter(|(kind, ..)| wanted(*kind))
            .map(|(_, platform, name)| (platform.as_str(), name.as_str()))
            .collect()
    };
    let (asm, others) = (places(|kind| kind == Kind::Asm), places(|kind| kind != Kind::Asm));
    let with_asm: BTreeSet<&str> = asm.iter().map(|(platform, _)| *platform).collect();
    let with_both: BTreeSet<&str> = asm.intersection(&others).map(|(platform, _)| *platform).collect();
    let lacking = others.difference(&asm).filter_map(|&(platform, collection)| match with_asm.contains(platform) {
        true => with_both.contains(platform).then_some((platform, Some(collection))),
        false => (!asm.is_empty()).then_some((platform, None)),
    });
    let warning = |(platform, collection)| Warning { platform: Some(platform), collection, cause: Cause::NoAsmResult };
    lacking.collect::<BTreeSet<_>>().into_iter().map(warning).collect()
}

fn of_measurement<'a>(merged: &'a Merged, settings: &Settings, platform_shows_diffs: bool) -> Vec<Cause<'a>> {
    let Merged { measurement, numbering, .. } = merged;
    let totals = measurement.totals.overall();
    let (of, mut causes) = (totals.contexts + numbering.absent, of_caveats(&measurement.caveats));
    let left_out = of - totals.compared;
    causes.extend(merged.provenance.iter().any(|job| job.lost_work).then_some(Cause::LostWorker));
    if !merged.missing_shards.is_empty() {
        causes.push(Cause::MissingShards(&merged.missing_shards));
    }
    if left_out as f64 * 100.0 > of as f64 * settings.max_missed_percent {
        causes.push(Cause::TooFewCompared { left_out, of, limit_percent: settings.max_missed_percent });
    } else if totals.compared == 0 && measurement.one_sided.is_empty() && !causes.iter().any(Cause::is_gap) {
        causes.push(Cause::NothingCompared);
    }
    let methods = measurement.one_sided_counts().map(|count| count as u64);
    let suggest_folding = measurement.caveats.contains(&Caveat::UnfoldedNames);
    let others = [
        (numbering.absent > 0, Cause::AbsentContexts { absent: numbering.absent, of }),
        (numbering.overlaps, Cause::OverlappingShards),
        (numbering.repeated > 0, Cause::RepeatedContexts(numbering.repeated)),
        (!methods.is_zero(), Cause::OneSidedMethods { methods, suggest_folding }),
        (!platform_shows_diffs && totals.changed > 0, Cause::UnsizedDiffs(totals.changed)),
    ];
    causes.extend(others.into_iter().filter_map(|(applies, cause)| applies.then_some(cause)));
    causes
}

/// One cause for all the caveats of a kind. They are sorted, so those stand together.
fn of_caveats(caveats: &[Caveat]) -> Vec<Cause<'_>> {
    let (mut lacking_files, mut empty_files) = (Pair::<Vec<&str>>::default(), Vec::new());
    let mut causes = Vec::new();
    for caveat in caveats {
        match (caveat, causes.last_mut()) {
            (Caveat::OneSidedFile { file, lacking }, _) => lacking_files[*lacking].push(file),
            (Caveat::EmptyFile { file }, _) => empty_files.push(file.as_str()),
            (
                Caveat::UnfoldedNames
                | Caveat::DamagedListing { .. }
                | Caveat::DamagedFile { .. }
                | Caveat::UncoveredCode { .. }
                | Caveat::NoDisassembly { .. },
                _,
            ) => {}
            (Caveat::UnterminatedRow { line }, _) => causes.push(Cause::UnterminatedRow(*line)),
            (Caveat::UnusableListing { .. }, Some(Cause::UnusableListings { count, .. })) => *count += 1,
            (Caveat::UnusableListing { context, reason }, _) => {
                causes.push(Cause::UnusableListings { count: 1, context: *context, reason })
            }
        }
    }
    for lacking in Side::BOTH {
        let files = std::mem::take(&mut lacking_files[lacking]);
        causes.extend((!files.is_empty()).then_some(Cause::OneSidedFiles { lacking, files }));
    }
    causes.extend((!empty_files.is_empty()).then_some(Cause::EmptyFiles(empty_files)));
    causes
}
