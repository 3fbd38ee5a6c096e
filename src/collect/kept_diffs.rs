//! Holds the listings of the methods that may keep their diff, so that only those that do are ever diffed.

use std::sync::Mutex;

use rayon::prelude::*;

use crate::compare::{self, Rules};
use crate::model::{Measurement, Method, Pair, worth_a_diff};
use crate::source::dotnet::listing::Listing;

pub struct Candidate {
    pub method: Method,
    pub listings: Pair<Listing<'static>>,
    pub real_moves: Vec<Pair<u64>>,
}

pub struct KeptDiffs {
    limit: u32,
    candidates: Mutex<Vec<Candidate>>,
}

impl KeptDiffs {
    pub fn new(limit: u32) -> Self {
        Self { limit, candidates: Mutex::default() }
    }

    pub fn offer(&self, more: Vec<Candidate>) {
        let mut candidates = self.candidates.lock().expect("no holder panics");
        candidates.extend(more);
        // Past the limit the whole will be cut down too, and what is dropped from a part is dropped from the whole.
        if candidates.len() > self.limit as usize * 3 / 2 {
            let methods: Vec<&Method> = candidates.iter().map(|candidate| &candidate.method).collect();
            let mut keep = worth_a_diff(&methods, self.limit).into_iter();
            candidates.retain(|_| keep.next() == Some(true));
        }
    }

    /// `result` must be normalized.
    pub fn attach(self, measurement: &mut Measurement, rules: Rules) {
        let keep = measurement.diffs_to_keep();
        let diff = |candidate: Candidate| {
            let at = measurement
                .methods
                .binary_search_by(|method| method.identity().cmp(&candidate.method.identity()))
                .ok()?;
            keep.binary_search(&at).ok()?;
            Some((at, compare::diff(candidate.listings.as_ref(), rules, &candidate.real_moves)))
        };
        let diffs: Vec<_> =
            self.candidates.into_inner().expect("no holder panics").into_par_iter().filter_map(diff).collect();
        for (at, diff) in diffs {
            measurement.methods[at].diff = Some(Box::new(diff));
        }
    }
}
