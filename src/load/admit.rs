//! The check that every result from a file passes, whichever program wrote it.

use std::path::Path;

use super::Loaded;
use crate::error::{Error, Result};
use crate::io::files;
use crate::model::{Job, Measured, Measurement, platform};

/// Refuses a result that contradicts itself, and puts any other in the form that merging compares.
pub(super) fn admit(path: &Path, mut job: Job) -> Result<Loaded> {
    job.measurements.iter_mut().try_for_each(|measurement| admit_one(path, measurement))?;
    Ok(Loaded::Job(Box::new(job)))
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
    measurement.normalize();
    Ok(())
}
