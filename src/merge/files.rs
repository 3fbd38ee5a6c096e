//! Settles what became of each file, once it is known which results count.

use std::collections::BTreeSet;

use super::Run;
use crate::model::{FileUse, InputFile, Problem, RawInput, platform};

/// What became of one result of a job, with the job's place among the files.
pub(super) type Outcome = (Option<usize>, FileUse);

/// Every job's file comes in as a duplicate. It becomes used if one of its results counts, or a gap if one conflicts.
pub(super) fn settle(run: &mut Run, mut files: Vec<InputFile>, outcomes: Vec<Outcome>, raw: Vec<RawInput>) {
    for (at, status) in outcomes.into_iter().filter_map(|(at, status)| Some((at?, status))) {
        files[at].status = files[at].status.min(status);
    }
    if !raw.is_empty() {
        let results =
            run.measurements.iter().map(|merged| (&merged.measurement.platform, &merged.measurement.collection));
        let conflicts = run.conflicts.iter().map(|conflict| (&conflict.key.platform, &conflict.key.collection));
        let places =
            results.chain(conflicts).flat_map(|(on, name)| [Some(on), None].map(|on| (on, platform::family(name))));
        let covered: BTreeSet<_> = places.collect();
        for RawInput { source, file, platform, collections } in raw {
            if collections.iter().any(|name| covered.contains(&(platform.as_ref(), platform::family(name)))) {
                files[file].status = FileUse::Duplicate;
            } else {
                files[file].status = FileUse::Gap;
                run.problems.push(Problem::Uncollected { platform, file: source });
            }
        }
    }
    // The listings that a job found without their CSV are no gap if another job had that CSV.
    let is_any_lost = run.measurements.iter().any(|merged| merged.measurement.stands_for_lost_csv());
    for passed_over in run.files.iter_mut().filter(|file| file.status == FileUse::Gap && !is_any_lost) {
        passed_over.status = FileUse::Duplicate;
    }
    run.files.sort();
    run.files.dedup();
    run.files.extend(files);
    run.files.sort();
    run.problems.sort();
    run.problems.dedup();
}
