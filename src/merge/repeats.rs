//! Profiles of one workload from several jobs. No two runs agree to the last digit, and that is no conflict.

use crate::model::{Cost, Measurement, Profile, Side, Timings, Unit};

/// Counts of instructions that are further apart than this are not of the same compilers and input.
const REPEATABLE_PERCENT: f64 = 0.5;

/// Gives rivals that are runs of the same thing one profile between them, so that they count as duplicates.
pub(super) fn settle(mut rivals: Vec<&mut Measurement>) {
    let profiles: Option<Vec<&Profile>> =
        rivals.iter().map(|rival| rival.profile.as_ref().filter(|profile| !profile.entries.is_empty())).collect();
    if let Some(profile) = profiles.filter(|profiles| profiles.len() > 1).and_then(settled) {
        rivals.iter_mut().for_each(|rival| rival.set_profile(profile.clone()));
    }
}

/// `None` if they are not runs of the same thing.
fn settled(mut profiles: Vec<&Profile>) -> Option<Profile> {
    profiles.sort();
    profiles.dedup();
    if profiles[0].unit == Unit::Instructions {
        let first = profiles[0].total().value;
        let is_near = |profile: &&Profile| {
            let total = profile.total().value;
            let apart = |side: Side| total[side].abs_diff(first[side]) as f64 * 100.0 / first[side] as f64;
            Side::BOTH.into_iter().all(|side| apart(side) <= REPEATABLE_PERCENT)
        };
        return profiles.iter().all(is_near).then(|| profiles[0].clone());
    } else if let Some(pooled) = Timings::pool(&profiles) {
        return Some(pooled.finish());
    }
    let judged = || profiles.iter().filter(|profile| profile.can_be_judged()).map(|profile| ratios(profile.total()));
    if judged().any(|(least, _)| judged().any(|(_, most)| most < least)) {
        return None;
    }
    // Prefer timings that can be judged, and then the least noisy. Looking at their change would bias the choice.
    let noise = |profile: &Profile| {
        let total = profile.total();
        Side::BOTH.map(|side| total.noise[side] as f64 / total.value[side].max(1) as f64).iter().sum::<f64>()
    };
    let by_evidence = |a: &&Profile, b: &&Profile| {
        b.can_be_judged().cmp(&a.can_be_judged()).then_with(|| noise(a).total_cmp(&noise(b)))
    };
    profiles.into_iter().min_by(by_evidence).cloned()
}

/// The least and the greatest ratio of diff to base that the two bands of noise allow.
fn ratios(cost: Cost) -> (f64, f64) {
    let [low, width] = [cost.value, cost.noise].map(|cycles| cycles.map(|cycles| cycles as f64));
    (low.diff / (low.base + width.base), (low.diff + width.diff) / low.base)
}
