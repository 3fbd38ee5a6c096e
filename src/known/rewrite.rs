//! Writes a result anew, from main to the run.

use super::change::Code;
use super::progress::Progress;
use super::sums::{Figure, Sums};
use super::tracks::Track;
use crate::merge::Merged;
use crate::model::{
    Datum, Decimal, Image, Kind, KnownDiff, Measurement, Method, MetricChange, OneSided, Overlap, PERFSCORE, Pair,
    Side, Tier,
};

/// Rewrites `merged` with main as its base, and returns the overlap of each of the run's own diffs that has one.
pub fn rewrite(merged: &mut Merged, mut progress: Progress) -> Vec<Overlap> {
    let run = &mut merged.measurement;
    let (mut own, mut known) = progress.methods.finish();
    // A change elsewhere may move a function and so alter its padding. If there is none, the padding is the run's diff.
    if own.is_empty() && run.measured.whole_program && progress.sums.change(&Figure::Bytes) != Decimal::ZERO {
        own.extend(known.extract_if(.., |track| track.has_other_addresses()));
    }
    merged.known.extend(known.iter().map(|track| known_diff(track, false)));
    let mut overlaps: Vec<Overlap> = own.iter().filter_map(Track::overlap).collect();
    let mut methods: Vec<Option<Method>> = run.methods.drain(..).map(Some).collect();
    let mut one_sided: Vec<Option<OneSided>> = run.one_sided.drain(..).map(Some).collect();
    let mut unpaired = Pair::<Sums>::default();
    for track in own {
        let method = track.origin.and_then(|at| methods.get_mut(at)?.take());
        let lone = track.origin.and_then(|at| one_sided.get_mut(at.checked_sub(methods.len())?)?.take());
        let codes = Pair::new(&track.main, &track.run);
        if let Some(codes) = codes.map(Option::as_ref).both() {
            run.methods.push(changed(&track, codes, method));
        } else {
            unpaired.add_codes(track.identity.tier.unwrap_or(Tier::FullOpts), codes);
            run.one_sided.extend(on_one_side(&track, lone));
        }
    }
    for side in Side::BOTH {
        progress.sums[side].shift(Pair::new(&unpaired[side], &Sums::default()));
    }
    set_totals(run, &progress.sums, |name| progress.lost_metrics.contains(name));

    if let Some(image) = &mut run.image {
        let (own, known) = progress.data.finish();
        merged.known.extend(known.iter().map(|track| known_diff(track, true)));
        let datum = |track: &Track| Datum {
            name: (*track.identity.name).into(),
            file: track.identity.file.clone().unwrap_or_else(|| "".into()),
            bytes: track.own_diff().map(|code| Some(code?.bytes)),
            hashes: track.own_diff().map(|code| code?.hash),
            overlap: track.overlap(),
            diff: track.origin.and_then(|at| image.data[at].diff.take()),
        };
        image.data = own.iter().map(datum).collect();
        settle_linkage(image, run.methods.is_empty() && run.one_sided.is_empty(), &run.collection);
        overlaps.extend(image.data.iter().filter_map(|datum| datum.overlap));
    }
    run.normalize();
    overlaps
}

/// A comparison lists a change of linkage only if nothing else differs, so that row is worked out from the checksum.
fn settle_linkage(image: &mut Image, has_same_functions: bool, collection: &str) {
    match image.linkage_change {
        Some(0) => image.data.retain(|datum| &*datum.name != Datum::LINKAGE),
        Some(_) if has_same_functions && image.data.is_empty() => image.data.push(Datum {
            name: Datum::LINKAGE.into(),
            file: collection.into(),
            bytes: Pair::new(Some(0), Some(0)),
            hashes: Pair::default(),
            overlap: None,
            diff: None,
        }),
        _ => {}
    }
}

fn known_diff(track: &Track, is_datum: bool) -> KnownDiff {
    let label =
        Method { name: track.identity.name.clone(), context: track.identity.context.unwrap_or(0), ..Method::default() };
    KnownDiff {
        name: if label.name.is_empty() { label.label().into() } else { label.name },
        bytes: Pair::new(&track.stale, &track.run).map(|code| Some(code.as_ref()?.bytes)),
        commit: track.source.clone(),
        is_datum,
        has_other_addresses: track.has_other_addresses(),
        by_figures: [&track.main, &track.run].into_iter().flatten().any(|code| code.hash.is_none()),
    }
}

/// The method's row from main to the run. `before` is its row from the stale base to the run.
fn changed(track: &Track, codes: Pair<&Code>, before: Option<Method>) -> Method {
    let identity = track.identity.clone();
    let overlap = track.overlap();
    let before = match before {
        Some(before) if overlap.is_none() => return before,
        before => before.unwrap_or_default(),
    };
    let moved = codes.diff.metrics.iter().filter_map(|(name, value)| {
        let values = Pair::new(codes.base.metric(name)?, *value);
        values.differs().then(|| MetricChange(name.clone(), values.map(Decimal::to_f64)))
    });
    Method {
        name: identity.name,
        context: identity.context.unwrap_or(0),
        file: identity.file,
        tier: identity.tier,
        tier_name: identity.tier_name,
        bytes: codes.map(|code| code.bytes as u32),
        hashes: codes.map(|code| code.hash).both(),
        addresses: codes.map(|code| code.addresses),
        metrics: moved.collect(),
        overlap,
        // The old row's edits and effects would be those of both changes together, so they are dropped.
        signature: None,
        account: None,
        ..before
    }
}

fn on_one_side(track: &Track, before: Option<OneSided>) -> Option<OneSided> {
    let (side, code) = Side::BOTH.into_iter().find_map(|side| Some((side, track.own_diff()[side]?)))?;
    let is_same_code = |before: &OneSided| before.side == side && (side == Side::Diff || track.overlap().is_none());
    Some(OneSided {
        side,
        file: track.identity.file.clone().unwrap_or_else(|| "".into()),
        name: (*track.identity.name).into(),
        tier: track.identity.tier.unwrap_or(Tier::FullOpts),
        tier_name: track.identity.tier_name.clone(),
        bytes: code.bytes as u32,
        hash: code.hash,
        addresses: code.addresses,
        metrics: code.metrics.clone().into(),
        diff: before.filter(is_same_code).and_then(|before| before.diff),
    })
}

/// `sums` are over the methods that both sides have.
fn set_totals(run: &mut Measurement, sums: &Pair<Sums>, is_lost: impl Fn(&str) -> bool) {
    let mut metrics = run.totals.overall().metrics;
    metrics.retain(|name, _| !is_lost(name));
    let in_tier = |tier| run.methods.iter().filter(|method| method.tier == tier).count() as u64;
    // Some rows may have no tier, so the totals give the count of unoptimized changes, within what the rows allow.
    let unoptimized =
        sums.as_ref().map(|sums| sums.get(&Figure::Changed, Tier::MinOpts)).change().to_f64().abs() as u64;
    let named = in_tier(Some(Tier::MinOpts));
    let unoptimized = unoptimized.clamp(named, named + in_tier(None));
    let changed = [unoptimized, run.methods.len() as u64 - unoptimized];
    for tier in Tier::BOTH {
        let totals = run.totals.tier_mut(tier);
        let values = |figure| sums.as_ref().map(|sums| sums.get(&figure, tier));
        let counts = |figure| values(figure).map(|sum| sum.to_whole().and_then(|sum| sum.try_into().ok()).unwrap_or(0));
        (totals.contexts, totals.compared) = (counts(Figure::Contexts).diff, counts(Figure::Compared).diff);
        (totals.bytes, totals.instructions) = (counts(Figure::Bytes), counts(Figure::Instructions));
        let names = metrics.keys().filter(|_| totals.compared > 0);
        totals.metrics = names.map(|name| (name.clone(), values(Figure::Metric((**name).into())))).collect();
        if run.kind == Kind::Asm {
            totals.changed = changed[tier as usize];
            totals.noise_only = totals.noise_only.min(totals.compared.saturating_sub(totals.changed));
        }
        // Each term was rounded, which must not leave a change where there is none.
        let has_moved = totals.metrics.get(PERFSCORE).is_some_and(|sums| sums.differs() || totals.changed > 0);
        totals.perfscore_log_nanos = if has_moved { values(Figure::PerfScoreLog).change().to_f64() as i64 } else { 0 };
    }
    run.methods.iter_mut().filter(|method| method.metrics.iter().any(|moved| is_lost(&moved.0))).for_each(|method| {
        method.metrics = method.metrics.iter().filter(|moved| !is_lost(&moved.0)).cloned().collect();
    });
}
