//! Joins the shards of one collection, and sees what they leave out.

use super::{Entry, Key, Merged};
use crate::model::{ContextNumbers, Shard};

/// What a collection's context numbers show.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Numbering {
    /// Numbers below the highest that have no row.
    pub absent: u64,
    /// Rows that repeat a number within one file.
    pub repeated: u64,
    /// Two shards hold the same number.
    pub overlaps: bool,
}

/// `reported` also has the shards that are in conflict, which are not missing.
pub(super) fn join(key: &Key, entries: Vec<Entry>, reported: &[Shard]) -> Option<Merged> {
    let count = reported.first().map_or(0, |shard| shard.count);
    let missing_shards: Vec<Shard> = (1..=count)
        .map(|index| Shard { index, count })
        .filter(|shard| reported.binary_search(shard).is_err())
        .collect();
    let mut numbering = numbering(&entries).unwrap_or_default();
    if entries.len() < count as usize {
        // The gaps are those shards', which are reported as such.
        numbering.absent = 0;
    }
    let mut provenance: Vec<_> = entries.iter().flat_map(|entry| entry.provenance.clone()).collect();
    provenance.sort();
    provenance.dedup();
    let mut shards = entries.into_iter().map(|entry| entry.measurement);
    let mut measurement = shards.next()?;
    measurement.join(shards);
    Some(Merged { host: key.host.clone(), measurement, missing_shards, numbering, provenance })
}

fn numbering(entries: &[Entry]) -> Option<Numbering> {
    let shards: Vec<ContextNumbers> =
        entries.iter().map(|entry| entry.measurement.context_numbers).collect::<Option<_>>()?;
    let rows: u64 = entries.iter().map(|entry| entry.measurement.totals.overall().contexts).sum();
    let distinct: u64 = shards.iter().map(|shard| u64::from(shard.distinct)).sum();
    let highest = u64::from(shards.iter().map(|shard| shard.highest).max()?);
    // Numbers that fill 1..=n without overlap have this sum. The same half given twice has the count but not the sum.
    let sum: u128 = shards.iter().map(|shard| u128::from(shard.sum)).sum();
    let overlaps = shards.len() > 1
        && (distinct > highest || (distinct == highest && sum != u128::from(highest * (highest + 1) / 2)));
    // With an overlap, no more is known to be there than the largest shard holds.
    let known = if overlaps { u64::from(shards.iter().map(|shard| shard.distinct).max()?) } else { distinct };
    Some(Numbering { absent: highest.saturating_sub(known), repeated: rows.saturating_sub(distinct), overlaps })
}
