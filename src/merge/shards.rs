//! Joins the shards of one collection, and sees what they leave out.

use std::collections::BTreeMap;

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

/// How much one shard compared.
#[derive(Debug)]
pub struct ShardPart {
    pub shard: Shard,
    pub contexts: u64,
    pub left_out: u64,
    /// It has no compared and no one-sided method.
    pub is_empty: bool,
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
        // The absent numbers may belong to the shards that are missing or in conflict, which have their own warning.
        numbering.absent = 0;
    }
    let mut provenance: Vec<_> = entries.iter().flat_map(|entry| entry.provenance.clone()).collect();
    provenance.sort();
    provenance.dedup();
    let parts = entries.iter().filter_map(part).collect();
    let partial_metrics = partial_metrics(&entries);
    let mut shards = entries.into_iter().map(|entry| entry.measurement);
    let mut measurement = shards.next()?;
    measurement.join(shards);
    Some(Merged {
        host: key.host.clone(),
        measurement,
        missing_shards,
        numbering,
        shards: parts,
        partial_metrics,
        provenance,
        known: Vec::new(),
        holds_known_changes: false,
    })
}

fn part(entry: &Entry) -> Option<ShardPart> {
    let shard = entry.shard?;
    let totals = entry.measurement.totals.overall();
    let is_empty = entry.measurement.compared_nothing();
    Some(ShardPart { shard, contexts: totals.contexts, left_out: totals.contexts - totals.compared, is_empty })
}

fn partial_metrics(entries: &[Entry]) -> Vec<String> {
    let mut shards_with = BTreeMap::<String, usize>::new();
    let mut shards = 0;
    let totals = entries.iter().filter(|entry| entry.shard.is_some()).map(|entry| entry.measurement.totals.overall());
    for totals in totals.filter(|totals| totals.compared > 0) {
        shards += 1;
        totals.metrics.into_keys().for_each(|name| *shards_with.entry(name).or_default() += 1);
    }
    shards_with.into_iter().filter(|(_, count)| *count < shards).map(|(name, _)| name).collect()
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
