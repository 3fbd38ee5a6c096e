//! A changed method, with the result that it belongs to.

use std::cmp::Ordering;

use crate::merge::Merged;
use crate::model::Method;

#[derive(Debug, Clone, Copy)]
pub struct Changed<'a> {
    pub of: &'a Merged,
    pub method: &'a Method,
}

impl<'a> Changed<'a> {
    /// By platform, collection and context, which is the order that breaks every tie.
    pub(super) fn all(measurements: &[&'a Merged]) -> Vec<Changed<'a>> {
        let mut all = Vec::with_capacity(measurements.iter().map(|of| of.measurement.methods.len()).sum());
        all.extend(
            measurements.iter().flat_map(|&of| of.measurement.methods.iter().map(move |method| Changed { of, method })),
        );
        all
    }

    pub fn platform(&self) -> &'a str {
        &self.of.measurement.platform
    }

    pub fn collection(&self) -> &'a str {
        &self.of.measurement.collection
    }

    fn place(&self) -> (&'a str, &'a str) {
        (self.platform(), self.collection())
    }

    pub fn by_size(&self, other: &Self) -> Ordering {
        self.method.by_size(other.method).then_with(|| self.place().cmp(&other.place()))
    }

    pub fn by_change(&self, other: &Self) -> Ordering {
        self.method.by_change(other.method).then_with(|| self.place().cmp(&other.place()))
    }
}
