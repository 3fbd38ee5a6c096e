//! Counts what a comparison finds, whichever compiler made the code.

use rayon::prelude::*;

use super::kept_diffs::{Candidate, KeptDiffs};
use crate::compare::{Change, Entry, Match, Source, hashes_of_one_side};
use crate::model::{Method, OneSided, Pair, Side, Tiers, Word, leading_edits, sort_large};

/// Adds a batch of one file's matches to `totals`, and hands the changed and one-sided methods to `kept`.
/// `complete` fills in what only the source knows of a changed method.
pub(super) fn count<S: Source>(
    matches: Vec<Match<'_, S>>,
    file: &str,
    totals: &mut Tiers,
    kept: &KeptDiffs<'_, S>,
    complete: impl Fn(&mut Method, Pair<&Entry<'_, S>>),
) {
    let file = Word::from(file);
    let mut candidates = Vec::new();
    let mut lone = Vec::new();
    for matched in matches {
        match matched {
            Match::Paired(entries, change) => {
                let totals = totals.tier_mut(S::tier(&entries.diff));
                totals.contexts += 1;
                totals.compared += 1;
                totals.bytes += entries.as_ref().map(|entry| entry.bytes.into());
                totals.noise_only += u64::from(matches!(change, Change::Noise));
                if matches!(change, Change::SameCode | Change::Noise) {
                    kept.offer_excused(entries.as_ref());
                }
                let Change::Changed(description) = change else { continue };
                totals.changed += 1;
                let identity = S::identify(&entries.diff);
                let mut method = Method {
                    tier: Some(identity.tier),
                    tier_name: identity.own_tier_name(),
                    name: identity.name.into(),
                    context: entries.base.position,
                    file: Some(file.clone()),
                    bytes: entries.as_ref().map(|entry| entry.bytes),
                    ..Method::default()
                };
                let real_changes = description.map(|description| description.add_to(&mut method)).unwrap_or_default();
                complete(&mut method, entries.as_ref());
                candidates.push(Candidate {
                    lead: leading_edits(&method),
                    method,
                    entries: entries.map(Entry::into_owned),
                    real_changes,
                });
            }
            Match::OneSided(side, entry) => lone.push((side, entry)),
            // The source that found the damage accounts for it.
            Match::Damaged(..) => {}
        }
    }
    let with_code = |(side, entry): (Side, Entry<'_, S>)| (one_sided(side, &entry, &file), entry.into_owned());
    let mut lone: Vec<_> = lone.into_par_iter().map(with_code).collect();
    // Their names are in the cache now, and the sort of the whole collection is quick on parts that are in order.
    sort_large(&mut lone, |a, b| a.0.cmp(&b.0));
    kept.offer(candidates, lone);
}

fn one_sided<S: Source>(side: Side, entry: &Entry<'_, S>, file: &Word) -> OneSided {
    let identity = S::identify(entry);
    let hashes = hashes_of_one_side(entry);
    OneSided {
        side,
        file: file.clone(),
        tier: identity.tier,
        tier_name: identity.own_tier_name(),
        name: identity.name.into(),
        bytes: entry.bytes,
        hash: Some(hashes.code),
        addresses: hashes.addresses,
        metrics: S::metrics(entry),
        diff: None,
    }
}
