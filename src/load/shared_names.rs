//! Holds a method's name once for all platforms. Names are most of a large run's memory.

use std::sync::{Arc, Mutex};

use foldhash::HashSet;

use crate::model::Job;

#[derive(Default)]
pub(super) struct SharedNames(Mutex<HashSet<Arc<str>>>);

impl SharedNames {
    /// Lets go of the job's own copy of each name that an earlier job had.
    pub fn share(&self, job: &mut Job) {
        let mut known = self.0.lock().expect("no holder panics");
        for method in job.measurements.iter_mut().flat_map(|measurement| &mut measurement.methods) {
            match known.get(&method.name) {
                Some(name) => method.name = name.clone(),
                None => _ = known.insert(method.name.clone()),
            }
        }
    }
}
