//! How the changed methods spread by size of change.

use std::ops::RangeInclusive;

use super::changed::Changed;

/// The least change of each bin. Savings mirror growth.
const STARTS: [i64; 11] = [-i64::MAX, -255, -63, -15, -3, 0, 1, 4, 16, 64, 256];

pub struct Bin {
    /// The outermost bins run to `i64::MIN + 1` and `i64::MAX`.
    pub bytes: RangeInclusive<i64>,
    pub methods: u64,
}

pub(super) fn bins(changed: &[Changed<'_>]) -> Vec<Bin> {
    let ends = STARTS[1..].iter().map(|next| next - 1).chain([i64::MAX]);
    let mut bins: Vec<Bin> = ends.zip(STARTS).map(|(end, start)| Bin { bytes: start..=end, methods: 0 }).collect();
    for delta in changed.iter().map(|changed| changed.method.delta()) {
        let at = bins.partition_point(|bin| *bin.bytes.end() < delta);
        bins[at].methods += 1;
    }
    bins
}
