//! Takes a known change in the compiler's own work off a profile, function by function.

use foldhash::HashMap;

use crate::merge::Merged;
use crate::model::{Cost, Pair, ProfileEntry, Summary, UNNAMED, Unfit, Unit, Word};

/// Less than this part of a total prints as 0.00%.
const UNSEEN_ONE_IN: u64 = 20_000;

/// Two runs of one compiler execute nearly, but not exactly, the same number of instructions.
pub fn is_same_work(instructions: Pair<u64>) -> bool {
    instructions.percent().map_or(instructions.diff == 0, |percent| percent.abs() <= 1.0)
}

pub fn take_off(merged: &mut Merged, summary: &Summary) -> Result<(), Unfit> {
    let measurement = &mut merged.measurement;
    let profile = measurement.profile.as_mut().filter(|it| it.unit == Unit::Instructions).ok_or(Unfit::Timings)?;
    let place = (&measurement.platform, &merged.host, &measurement.collection, profile.unit);
    let mut stored = summary.profiles.iter();
    let stored = stored.find(|it| (&it.platform, &it.host, &it.collection, it.unit) == place).ok_or(Unfit::Absent)?;
    let total = profile.total().value.base;
    if !is_same_work(Pair::new(total, stored.base)) {
        return Err(Unfit::OtherBase);
    }
    let mut by_name = HashMap::<Word, Vec<ProfileEntry>>::default();
    profile.entries.iter().for_each(|entry| by_name.entry(entry.name.clone()).or_default().push(entry.clone()));
    let mut unmatched = 0_u64;
    for moved in &stored.entries {
        let name = if &*moved.name == UNNAMED { Word::from("") } else { moved.name.clone() };
        let absent = ProfileEntry { object: moved.object.clone(), name: name.clone(), cost: Cost::default() };
        let namesakes = by_name.entry(name).or_default();
        namesakes.push(absent);
        // Each build's binary may have a name of its own, and cachegrind names none.
        let distance = |ProfileEntry { object, cost, .. }: &ProfileEntry| {
            (*object != moved.object || cost.value.is_zero(), cost.value.base.abs_diff(moved.base))
        };
        let Some(own) = namesakes.iter_mut().min_by_key(|entry| distance(entry)) else { continue };
        let sum = own.cost.value.base.saturating_add(moved.diff);
        unmatched = unmatched.saturating_add(moved.base.saturating_sub(sum));
        own.cost.value.base = sum.saturating_sub(moved.base);
    }
    // Work that main saved and this base never did would stay in the base, and pass for the run's own saving.
    if unmatched > total.abs_diff(stored.base) + total / UNSEEN_ONE_IN {
        return Err(Unfit::OtherBase);
    }
    profile.entries = by_name.into_values().flatten().filter(|entry| !entry.cost.value.is_zero()).collect();
    profile.normalize();
    Ok(())
}
