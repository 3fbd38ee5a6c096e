//! Profiles of one workload from several jobs. No two runs agree to the last digit, and that is no conflict.

use crate::model::{Measurement, Profile, Side, Timings, Unit};

/// Counts of instructions that are further apart than this are not of the same compilers and input.
const REPEATABLE_PERCENT: f64 = 0.5;

/// Gives rivals that are runs of the same thing one profile between them, so that they count as duplicates.
pub(super) fn settle(mut rivals: Vec<&mut Measurement>) {
    let runs = rivals.iter().map(|rival| {
        Some((rival.profile.as_ref().filter(|profile| !profile.entries.is_empty())?, rival.totals.overall().compared))
    });
    let runs: Option<Vec<_>> = runs.collect();
    let Some((profile, compared)) = runs.filter(|runs| runs.len() > 1).and_then(settled) else { return };
    for rival in &mut rivals {
        rival.totals = Default::default();
        rival.set_profile(profile.clone(), compared);
    }
}

/// Each run is a profile, and how many methods or processes it rests on.
fn settled(mut runs: Vec<(&Profile, u64)>) -> Option<(Profile, u64)> {
    runs.sort();
    runs.dedup();
    let profiles: Vec<&Profile> = runs.iter().map(|(profile, _)| *profile).collect();
    if profiles[0].unit == Unit::Instructions {
        let first = profiles[0].total().value;
        let is_near = |profile: &&Profile| {
            let total = profile.total().value;
            let apart = |side: Side| total[side].abs_diff(first[side]) as f64 * 100.0 / first[side] as f64;
            Side::BOTH.into_iter().all(|side| apart(side) <= REPEATABLE_PERCENT)
        };
        return profiles.iter().all(is_near).then(|| (runs[0].0.clone(), runs[0].1));
    } else if let Some(pooled) = Timings::pool(&profiles) {
        let methods = pooled.methods();
        return Some((pooled.finish(), methods));
    }
    // Of timings that can each be judged, the least noisy can show most. The choice does not look at their change.
    let noise = |profile: &Profile| {
        let total = profile.total();
        Side::BOTH.map(|side| total.noise[side] as f64 / total.value[side].max(1) as f64).iter().sum::<f64>()
    };
    let quietest = runs
        .iter()
        .min_by(|(a, _), (b, _)| b.can_be_judged().cmp(&a.can_be_judged()).then_with(|| noise(a).total_cmp(&noise(b))));
    quietest.map(|&(profile, compared)| (profile.clone(), compared))
}
