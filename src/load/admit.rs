//! The check that every result from a file passes, whichever program wrote it.

use std::path::Path;

use super::Loaded;
use crate::error::{Error, Result};
use crate::io::files;
use crate::model::{InputLabel, Job, Measured, Measurement, Tier, platform};
use crate::source::superpmi;

/// Refuses a result that contradicts itself, and puts any other in the form that merging compares.
pub(super) fn admit(path: &Path, job: Job) -> Result<Loaded> {
    checked(path, job).map(|job| Loaded::Job(Box::new(job)))
}

pub(super) fn checked(path: &Path, mut job: Job) -> Result<Job> {
    job.measurements.iter_mut().try_for_each(|measurement| admit_one(path, measurement))?;
    Ok(job)
}

fn admit_one(path: &Path, measurement: &mut Measurement) -> Result<()> {
    if let Some(reason) = measurement.inconsistency() {
        return Err(Error::in_file(
            path,
            format_args!("collection \"{}\": {reason}", files::excerpt(&measurement.collection)),
        ));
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
    // Whatever the file counts as new, the diff failed where the base did not if it failed more often.
    for tier in Tier::BOTH {
        let totals = measurement.totals.tier_mut(tier);
        totals.newly_failed = totals.newly_failed.max(totals.failed.diff.saturating_sub(totals.failed.base));
    }
    measurement.normalize();
    Ok(())
}
