//! What was taken off a run as known.

use std::cmp::Reverse;

use super::warning::{Cause, Warning};
use crate::merge::{Merged, Run};
use crate::model::{Known, KnownDiff, Overlap, Word};

pub struct KnownDiffs<'a> {
    /// The commits or files that were taken off, oldest first.
    pub sources: &'a [Word],
    /// The largest change first.
    pub diffs: Vec<(&'a Merged, &'a KnownDiff)>,
    /// The run's own diffs that change a known diff further.
    pub changed_further: u64,
    pub reverted: u64,
    /// Whether a result that had known changes has run times, which were measured with them.
    pub has_run_times: bool,
}

impl<'a> KnownDiffs<'a> {
    pub(super) fn of(run: &'a Run) -> Option<Self> {
        let Known { sources, overlaps, .. } = run.known.as_ref()?;
        let mut diffs: Vec<_> =
            run.measurements.iter().flat_map(|of| of.known.iter().map(move |it| (of, it))).collect();
        diffs.sort_by_key(|(_, diff)| (Reverse(diff.bytes.map(Option::unwrap_or_default).delta().abs()), &diff.name));
        let count = |overlap| overlaps.iter().filter(|&&own| own == overlap).count() as u64;
        let is_touched =
            |of: &Merged| !of.known.is_empty() || of.measurement.methods.iter().any(|it| it.overlap.is_some());
        Some(KnownDiffs {
            has_run_times: run.measurements.iter().any(|of| of.measurement.runtime.is_some() && is_touched(of)),
            sources,
            diffs,
            changed_further: count(Overlap::Changes),
            reverted: count(Overlap::Reverts),
        })
    }

    pub fn count(&self, wanted: impl Fn(&KnownDiff) -> bool) -> u64 {
        self.diffs.iter().filter(|(_, diff)| wanted(diff)).count() as u64
    }
}

pub(super) fn warnings(run: &Run) -> impl Iterator<Item = Warning<'_>> {
    run.known.iter().flat_map(|known| &known.misfits).map(|misfit| {
        let result = misfit.result.as_ref();
        Warning {
            platform: result.map(|(platform, ..)| platform.as_str()),
            collection: result.map(|(_, collection, _)| collection.as_str()),
            kind: result.map(|(.., kind)| *kind),
            ..Warning::of_run(Cause::NotTakenOff(misfit))
        }
    })
}
