//! Which entries a page keeps when it cannot keep all.

use std::cmp::Reverse;

use foldhash::HashMap;
use rayon::prelude::*;

use super::entries::{Entries, Entry};
use crate::model::{Effect, Side, Tier};

/// For every this many entries that a platform keeps, each other selection keeps one.
const PLATFORM_SHARE: u32 = 20;

/// The entries that one filter or link selects.
#[derive(PartialEq, Eq, Hash)]
enum Selection<'a> {
    Platform(&'a str),
    Collection { result: usize, tier: Option<&'a str>, only_in: Option<&'a str> },
    Pattern(&'a str, u32),
    HistogramBin(usize),
    Effect { effect: Effect, is_more: bool },
    InLoop,
}

/// Puts `featured` first, and then the largest changes of every selection in turn. So however the result is cut
/// short, it holds the top of each.
pub fn ranked(entries: &Entries<'_>, candidates: impl Iterator<Item = u32>, featured: &[u32]) -> Vec<u32> {
    let mut by_change: Vec<_> =
        candidates.map(|entry| (Reverse(entries.get(entry).delta().unsigned_abs() as u32), entry)).collect();
    by_change.par_sort_unstable();
    let mut taken = HashMap::<Selection<'_>, u32>::default();
    let turn = |(_, entry): (_, u32)| {
        let turns = selections(entries, entries.get(entry)).map(|selection| {
            let step = if matches!(selection, Selection::Platform(_)) { 1 } else { PLATFORM_SHARE };
            *taken.entry(selection).and_modify(|turn| *turn = turn.saturating_add(step)).or_insert(1)
        });
        (turns.min().filter(|_| !featured.contains(&entry)).unwrap_or(0), entry)
    };
    let mut turns: Vec<(u32, u32)> = by_change.into_iter().map(turn).collect();
    turns.par_sort_unstable();
    turns.into_iter().map(|(_, entry)| entry).collect()
}

fn selections<'a>(entries: &Entries<'a>, entry: Entry<'a>) -> impl Iterator<Item = Selection<'a>> {
    let Entry { result, tier, tier_name, only_in, .. } = entry;
    let platform = entry.of.measurement.platform.as_str();
    let account = entry.account();
    let bin = entries.report.histogram.iter().position(|bin| bin.bytes.contains(&entry.delta()));
    let effects = account.into_iter().flat_map(|account| account.moved());
    let others = [
        Some(Selection::Platform(platform)),
        Some(Selection::Collection {
            result,
            tier: tier_name.or(tier.map(Tier::name)),
            only_in: only_in.map(Side::name),
        }),
        entry.pattern.map(|pattern| Selection::Pattern(platform, pattern)),
        bin.filter(|_| only_in.is_none()).map(Selection::HistogramBin),
        account.filter(|account| !account.loops.is_empty()).map(|_| Selection::InLoop),
    ];
    effects.map(|(effect, net)| Selection::Effect { effect, is_more: net > 0 }).chain(others.into_iter().flatten())
}
