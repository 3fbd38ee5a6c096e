//! Takes a known change in the compiler's own work off a profile, function by function.

use foldhash::HashMap;

use crate::merge::Merged;
use crate::model::{Pair, ProfileEntry, Summary, UNNAMED, Unfit, Unit, Word};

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
    if !is_same_work(Pair::new(profile.total().value.base, stored.base)) {
        return Err(Unfit::OtherBase);
    }
    let key = |entry: &ProfileEntry| (entry.object.clone(), entry.name.clone());
    let mut costs: HashMap<_, _> = profile.entries.iter().map(|entry| (key(entry), entry.cost)).collect();
    for moved in &stored.entries {
        let name = if &*moved.name == UNNAMED { Word::from("") } else { moved.name.clone() };
        let base = &mut costs.entry((moved.object.clone(), name)).or_default().value.base;
        *base = base.saturating_add(moved.diff).saturating_sub(moved.base);
    }
    let costs = costs.into_iter().filter(|(_, cost)| !cost.value.is_zero());
    profile.entries = costs.map(|((object, name), cost)| ProfileEntry { object, name, cost }).collect();
    profile.normalize();
    Ok(())
}
