//! The check that every result from a file passes, whichever program wrote it.

use std::path::Path;

use crate::error::{Error, Result};
use crate::io::files;
use crate::model::{Measured, Measurement, platform};

/// Refuses a result that contradicts itself, and puts any other in the form that merging compares.
pub(super) fn admit(path: &Path, measurement: &mut Measurement) -> Result<()> {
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
