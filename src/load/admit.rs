//! The check that every result from a file passes, whichever program wrote it.

use std::path::Path;

use crate::error::{Error, Result};
use crate::io::files;
use crate::model::{InputLabel, Job, Measured, Measurement, Pair, Tier, platform};
use crate::source::superpmi;

/// Refuses a result that contradicts itself, and puts any other in the form that merging compares.
pub(super) fn admit(path: &Path, job: &mut Job) -> Result<()> {
    job.measurements.iter_mut().try_for_each(|measurement| admit_one(path, measurement))
}

pub(super) fn refusal(path: &Path, collection: &str, reason: &str) -> Error {
    Error::in_file(path, format_args!("collection \"{}\": {reason}", files::excerpt(collection)))
}

fn admit_one(path: &Path, measurement: &mut Measurement) -> Result<()> {
    if let Some(reason) = measurement.inconsistency() {
        return Err(refusal(path, &measurement.collection, &reason));
    }
    measurement.platform = platform::normalize(&measurement.platform);
    if measurement.measured == Measured::default() {
        measurement.measured = measurement.input_label.measured();
    }
    if measurement.repro.is_none()
        && matches!(measurement.input_label, InputLabel::Superpmi | InputLabel::SuperpmiSummary)
    {
        measurement.repro = Some(superpmi::repro(measurement, false));
    }
    // Whatever the file counts as new, the diff failed anew if it failed more often than the base, or if it lost more of
    // the base's contexts than it missed.
    let is_replay = measurement.is_replay();
    for tier in Tier::BOTH {
        let totals = measurement.totals.tier_mut(tier);
        let Pair { base, diff } = totals.failed;
        let unexplained = if is_replay { totals.lost_by_diff().saturating_sub(totals.missed.diff) } else { 0 };
        totals.newly_failed = totals.newly_failed.max(diff.saturating_sub(base)).max(unexplained.min(diff));
    }
    measurement.normalize();
    Ok(())
}
