//! How the changed methods spread by size of change.

use std::ops::RangeInclusive;

use super::changed::Changed;

/// The least change of each bin of growth. Savings mirror them.
const STEPS: [i64; 5] = [1, 4, 16, 64, 256];

pub struct Bin {
    /// The outermost bins run to `i64::MIN + 1` and `i64::MAX`.
    pub bytes: RangeInclusive<i64>,
    pub methods: u64,
}

pub(super) fn bins(changed: &[Changed<'_>]) -> Vec<Bin> {
    let growth: Vec<_> = STEPS
        .iter()
        .enumerate()
        .map(|(at, &least)| (least, STEPS.get(at + 1).map_or(i64::MAX, |next| next - 1)))
        .collect();
    let savings = growth.iter().rev().map(|&(least, most)| (-most, -least));
    let mut bins: Vec<Bin> = savings
        .chain([(0, 0)])
        .chain(growth.iter().copied())
        .map(|(low, high)| Bin { bytes: low..=high, methods: 0 })
        .collect();
    for delta in changed.iter().map(|changed| changed.method.delta()) {
        let at = bins.partition_point(|bin| *bin.bytes.end() < delta);
        bins[at].methods += 1;
    }
    bins
}
