//! Everything that is missing from a run, or doubtful in its results.

use std::collections::BTreeMap;

use super::warning::{Cause, Evidence, Warning};
use super::{Settings, expected};
use crate::merge::{Merged, Run};
use crate::model::{Caveat, Kind, Pair, Problem, Side};

pub(super) fn warnings<'a>(run: &'a Run, settings: &'a Settings) -> Vec<Warning<'a>> {
    let mut warnings: Vec<Warning<'a>> = run.problems.iter().map(of_problem).collect();
    warnings.extend(run.conflicts.iter().map(|conflict| Warning {
        collection: Some(&conflict.key.collection),
        kind: Some(conflict.key.kind),
        ..Warning::on(&conflict.key.platform, Cause::Conflict(conflict))
    }));
    warnings.extend(expected::missing(run, settings));
    let mut collections = BTreeMap::<(&str, &str), Vec<&Merged>>::new();
    for merged in &run.measurements {
        collections.entry((&merged.measurement.platform, &merged.measurement.collection)).or_default().push(merged);
    }
    let earlier = settings.previous.iter().flat_map(|previous| &previous.collections);
    let earlier: BTreeMap<_, _> = earlier.map(|then| ((&*then.platform, &*then.name), then.contexts)).collect();
    for (place, results) in collections {
        warnings.extend(of_collection(&results, earlier.get(&place).copied(), settings));
    }
    if run.measurements.is_empty() && !warnings.iter().any(|warning| warning.cause.is_gap()) {
        warnings.push(Warning::of_run(Cause::NoInputs));
    }
    warnings
}

fn of_problem(problem: &Problem) -> Warning<'_> {
    let (platform, kind, cause) = match problem {
        Problem::Unreadable { platform, error } => (platform.as_ref(), None, Cause::Unreadable(error)),
        Problem::Placeholder { platform, file } => (platform.as_ref(), None, Cause::Placeholder(file)),
        Problem::Uncollected { platform, file } => (platform.as_ref(), None, Cause::Uncollected(file)),
        Problem::MissingWorkItems { platform, kind, numbers } => {
            (Some(platform), *kind, Cause::MissingWorkItems(numbers))
        }
    };
    Warning { platform: platform.map(String::as_str), kind, ..Warning::of_run(cause) }
}

/// `results` are one collection's, of every kind and host.
fn of_collection<'a>(results: &[&'a Merged], earlier_contexts: Option<u64>, settings: &Settings) -> Vec<Warning<'a>> {
    let most = results.iter().filter(|merged| merged.measurement.is_replay()).map(|merged| merged.contexts()).max();
    let shows_diffs = results.iter().any(|merged| !merged.measurement.methods.is_empty() || !merged.known.is_empty());
    let mut warnings: Vec<Warning<'a>> = Vec::new();
    for &merged in results {
        let measurement = &merged.measurement;
        let found = merged.contexts();
        let mut causes = of_result(merged, settings);
        let changed = measurement.totals.overall().changed;
        causes.extend((!shows_diffs && changed > 0).then_some(Cause::UnsizedDiffs(changed)));
        let rivals = [
            (most.filter(|_| measurement.is_replay()), Evidence::OtherKind),
            (earlier_contexts.filter(|_| measurement.kind == Kind::Asm), Evidence::PreviousRun),
        ];
        let fewer = rivals.into_iter().find_map(|(wanted, evidence)| {
            let wanted = wanted?;
            // Methods that are now one-sided are not lost.
            let one_sided = measurement.one_sided.len() as u64;
            let lost = wanted.saturating_sub(found + one_sided);
            let may_hide_diffs = measurement.kind == Kind::Asm && evidence == Evidence::OtherKind;
            settings.is_too_many(lost, wanted).then_some(Cause::FewerContexts {
                found,
                wanted,
                evidence,
                may_hide_diffs,
            })
        });
        causes.extend(fewer.filter(|_| !causes.iter().any(Cause::is_gap)));
        for cause in causes {
            // One CSV gives a result of each kind, with the same faults.
            match warnings.iter_mut().find(|warning| warning.cause == cause) {
                Some(same) => same.kind = same.kind.filter(|&kind| kind == measurement.kind),
                None => warnings.push(Warning {
                    collection: Some(&measurement.collection),
                    kind: Some(measurement.kind),
                    ..Warning::on(&measurement.platform, cause)
                }),
            }
        }
    }
    warnings
}

fn of_result<'a>(merged: &'a Merged, settings: &Settings) -> Vec<Cause<'a>> {
    let Merged { measurement, numbering, .. } = merged;
    let totals = measurement.totals.overall();
    let limit_percent = settings.max_missed_percent;
    let of = merged.contexts();
    let mut causes = of_caveats(&measurement.caveats, totals.changed > 0);
    let left_out = of - totals.compared;
    causes.extend(merged.provenance.iter().any(|job| job.lost_work).then_some(Cause::LostWorker));
    if !merged.missing_shards.is_empty() {
        causes.push(Cause::MissingShards(&merged.missing_shards));
    }
    if settings.is_too_many(left_out, of) {
        causes.push(Cause::TooFewCompared { shard: None, left_out, of, limit_percent });
    } else if measurement.compared_nothing() {
        causes.extend((!causes.iter().any(Cause::is_gap)).then_some(Cause::NothingCompared));
    } else if measurement.profile.is_none() {
        causes.extend(of_shards(merged, settings));
        let counted_work = totals.instructions.base > 0 && totals.instructions.diff > 0;
        causes.extend((measurement.kind == Kind::Throughput && !counted_work).then_some(Cause::NothingMeasured));
    }
    causes.extend(measurement.runtime.as_ref().and_then(super::Unusable::of).map(Cause::UnusableProfile));
    let methods = measurement.one_sided_counts().map(|count| count as u64);
    let suggest_folding = measurement.caveats.contains(&Caveat::UnfoldedNames);
    let others = [
        (numbering.absent > 0, Cause::AbsentContexts { absent: numbering.absent, of }),
        (numbering.overlaps, Cause::OverlappingShards),
        (numbering.repeated > 0, Cause::RepeatedContexts(numbering.repeated)),
        // A whole program's functions come and go with inlining, and count toward its size.
        (
            !methods.is_zero() && !measurement.measured.whole_program,
            Cause::OneSidedMethods { methods, suggest_folding },
        ),
    ];
    causes.extend(others.into_iter().filter_map(|(applies, cause)| applies.then_some(cause)));
    causes
}

/// Each shard is judged on its own too, so that the others cannot make up for one that failed.
fn of_shards<'a>(merged: &Merged, settings: &Settings) -> impl Iterator<Item = Cause<'a>> {
    let empty: Vec<_> = merged.shards.iter().filter(|part| part.is_empty).map(|part| part.shard).collect();
    let worst =
        merged.shards.iter().filter(|part| !part.is_empty && settings.is_too_many(part.left_out, part.contexts));
    let too_few = worst.max_by_key(|part| part.left_out).map(|part| Cause::TooFewCompared {
        shard: Some(part.shard),
        left_out: part.left_out,
        of: part.contexts,
        limit_percent: settings.max_missed_percent,
    });
    (!empty.is_empty()).then_some(Cause::EmptyShards(empty)).into_iter().chain(too_few)
}

/// Gives one cause for all the caveats of a kind. The caveats are sorted, so those of a kind are adjacent.
fn of_caveats(caveats: &[Caveat], has_diffs: bool) -> Vec<Cause<'_>> {
    let mut lacking_files = Pair::<Vec<&str>>::default();
    let mut uncovered = BTreeMap::<bool, Vec<(&str, &str)>>::new();
    let mut causes = Vec::new();
    for caveat in caveats {
        match (caveat, causes.last_mut()) {
            (Caveat::OneSidedFile { file, lacking }, _) => lacking_files[*lacking].push(file),
            (Caveat::EmptyFile { file }, Some(Cause::EmptyFiles(files))) => files.push(file),
            (Caveat::EmptyFile { file }, _) => causes.push(Cause::EmptyFiles(vec![file])),
            // These only add words to another warning, or to an all-clear.
            (
                Caveat::UnfoldedNames | Caveat::MaskedConstants | Caveat::OnlyTier { .. } | Caveat::UnknownFiles { .. },
                _,
            ) => {}
            (Caveat::SameInput, _) => causes.push(Cause::SameInput),
            (Caveat::UnterminatedRow { line }, _) => causes.push(Cause::UnterminatedRow(*line)),
            (Caveat::UnusableListing { .. }, Some(Cause::UnusableListings { count, .. })) => *count += 1,
            (Caveat::UnusableListing { context, reason }, _) => {
                causes.push(Cause::UnusableListings { count: 1, context: *context, reason })
            }
            (Caveat::DamagedListing { .. }, Some(Cause::DamagedListings { listings, .. })) => listings.push(caveat),
            (Caveat::DamagedListing { .. }, _) => {
                let is_resized = |it: &Caveat| matches!(it, Caveat::DamagedListing { resized: true, .. });
                let hides_all_diffs = !has_diffs && caveats.iter().any(is_resized);
                causes.push(Cause::DamagedListings { listings: vec![caveat], hides_all_diffs })
            }
            (Caveat::DamagedFile { file, reason }, Some(Cause::DamagedFiles(files))) => files.push((file, reason)),
            (Caveat::DamagedFile { file, reason }, _) => causes.push(Cause::DamagedFiles(vec![(file, reason)])),
            (Caveat::UncoveredCode { file, identical, reason, .. }, _) => {
                uncovered.entry(*identical).or_default().push((file, reason))
            }
            (Caveat::UnsureAddresses { file, example, alone }, _) => {
                uncovered.entry(!alone).or_default().push((file, example))
            }
            (Caveat::NoDisassembly { architecture }, _) => causes.push(Cause::NoDisassembly(architecture)),
            (Caveat::UnreadFile { file }, Some(Cause::UnreadFiles(files))) => files.push(file),
            (Caveat::UnreadFile { file }, _) => causes.push(Cause::UnreadFiles(vec![file])),
            (Caveat::UnlikeRuns { how, methods }, Some(Cause::UnlikeRuns(same, sum))) if how == same => {
                *sum = sum.saturating_add(*methods)
            }
            (Caveat::UnlikeRuns { how, methods }, _) => causes.push(Cause::UnlikeRuns(*how, *methods)),
        }
    }
    causes.extend(uncovered.into_iter().map(|(is_harmless, files)| Cause::UncoveredCode { files, is_harmless }));
    for lacking in Side::BOTH {
        let files = std::mem::take(&mut lacking_files[lacking]);
        causes.extend((!files.is_empty()).then_some(Cause::OneSidedFiles { lacking, files }));
    }
    causes
}
