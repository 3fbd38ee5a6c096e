//! Where a compiler's work moved: its functions or phases, by their change.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::movement::Movement;
use crate::model::{Cost, Pair, Profile, Unit};

/// How far apart in percent a gone and a new function's costs may be, to be taken for one. The closest pair first.
/// Other changes of the same build, such as inlining, can move a renamed function by a tenth or more.
const RENAME_TOLERANCES: [u128; 3] = [0, 2, 20];
/// With fewer timed methods, some phase often leaves its band by chance. A change must then exceed both bands' sum.
const FEW_METHODS: u64 = 100;
/// Renames that a short table adds to its rows.
const EXTRA_RENAMES: usize = 3;

/// A function or phase that moved.
#[derive(Debug, Clone, Copy)]
pub struct Row<'a> {
    pub object: Option<&'a str>,
    /// Empty for an object's unnamed code.
    pub name: &'a str,
    /// The gone function whose place it probably took, and whose cost is its base.
    pub old_name: Option<&'a str>,
    pub cost: Cost,
    pub movement: Movement,
}

impl Row<'_> {
    pub fn delta(&self) -> i128 {
        self.cost.value.delta()
    }

    pub fn is_new(&self) -> bool {
        self.cost.value.base == 0
    }

    pub fn is_gone(&self) -> bool {
        self.cost.value.diff == 0
    }

    fn size(&self) -> u64 {
        self.cost.value.base.max(self.cost.value.diff)
    }
}

/// The sum of some profiles in one unit.
pub struct Breakdown<'a> {
    pub unit: Unit,
    pub total: Cost,
    pub movement: Movement,
    /// The largest change first.
    pub rows: Vec<Row<'a>>,
    /// The sum of the rows' changes, without their signs.
    pub churn: u64,
    /// How many functions or phases there are, moved or not. A rename counts as one.
    pub count: usize,
}

/// The rows that a short table leaves out, and those that did not move, as one.
pub struct Remainder {
    pub count: usize,
    pub value: Pair<u64>,
    /// Its part of [`Breakdown::churn`].
    pub churn: u64,
}

impl<'a> Breakdown<'a> {
    /// `profiles` must not be empty.
    pub fn of(profiles: &[&'a Profile]) -> Breakdown<'a> {
        let unit = profiles[0].unit;
        let can_be_judged = profiles.iter().all(|profile| profile.can_be_judged());
        let mut costs = BTreeMap::<(Option<&str>, &str), Cost>::new();
        for entry in profiles.iter().flat_map(|profile| &profile.entries) {
            *costs.entry((entry.object.as_deref(), &entry.name)).or_default() += entry.cost;
        }
        let total = costs.values().copied().sum();
        let has_few = profiles.iter().fold(0_u64, |sum, it| sum.saturating_add(it.timed_methods)) < FEW_METHODS;
        let widened = |cost: Cost| match has_few {
            true => Cost { noise: Pair::of(|_| cost.noise.base.saturating_add(cost.noise.diff)), ..cost },
            false => cost,
        };
        let row = |(&(object, name), &cost): (&(Option<&'a str>, &'a str), &Cost)| Row {
            object,
            name,
            old_name: None,
            cost,
            movement: Movement::of(widened(cost), unit, can_be_judged),
        };
        let mut rows: Vec<Row<'a>> = costs.iter().filter(|(_, cost)| cost.value.differs()).map(row).collect();
        let unmoved = costs.len() - rows.len();
        if unit == Unit::Instructions {
            rows = with_renames(rows);
        }
        rows.sort_by_key(|row| (Reverse(row.delta().abs()), row.object, row.name));
        Breakdown {
            unit,
            total,
            movement: Movement::of_total(total, unit, can_be_judged),
            churn: churn_of(&rows),
            count: rows.len() + unmoved,
            rows,
        }
    }

    /// A change as a percentage of the base's total.
    pub fn effect(&self, delta: i128) -> f64 {
        delta as f64 * 100.0 / self.total.value.base.max(1) as f64
    }

    /// The rows that deserve a reader's attention, the largest change first. Of timings these are the phases beyond
    /// noise, or any phase if it is only the total that moved.
    pub fn findings(&self) -> impl Iterator<Item = &Row<'a>> {
        let has_real = self.unit == Unit::Cycles && self.rows.iter().any(|row| row.movement.is_real());
        self.rows.iter().filter(move |row| match has_real {
            true => row.movement.is_real(),
            false => self.movement != Movement::WithinNoise,
        })
    }

    /// Identical runs differ by a few instructions, which is no finding.
    pub fn has_findings(&self) -> bool {
        let is_visible = |row: &Row<'_>| self.unit == Unit::Cycles || Movement::is_visible(self.effect(row.delta()));
        self.movement.is_real() || self.findings().next().is_some_and(is_visible)
    }

    /// The row that did most to move the total the way that it moved.
    pub fn cause(&self) -> Option<&Row<'a>> {
        self.findings().find(|row| row.delta().signum() == self.total.value.delta().signum())
    }

    /// The `most` largest findings, then any rename of a function as large as those, and all the rest as one.
    pub fn top(&self, most: usize) -> (Vec<Row<'a>>, Remainder) {
        let mut shown: Vec<Row<'a>> = self.findings().take(most).copied().collect();
        let least = shown.last().map_or(0, |row| row.delta().abs());
        let is_large_rename = |row: &&Row<'_>| row.old_name.is_some() && i128::from(row.size()) >= least;
        shown.extend(self.findings().skip(most).filter(is_large_rename).take(EXTRA_RENAMES));
        let sum: Cost = shown.iter().map(|row| row.cost).sum();
        let remainder = Remainder {
            count: self.count - shown.len(),
            value: Pair::of(|side| self.total.value[side].saturating_sub(sum.value[side])),
            churn: self.churn.saturating_sub(churn_of(&shown)),
        };
        (shown, remainder)
    }
}

fn churn_of(rows: &[Row<'_>]) -> u64 {
    rows.iter().fold(0, |sum, row| sum.saturating_add(row.cost.value.base.abs_diff(row.cost.value.diff)))
}

/// Joins a gone and a new function of one object whose costs are near each other's, and near no third one's.
fn with_renames(rows: Vec<Row<'_>>) -> Vec<Row<'_>> {
    let (mut one_sided, mut rows): (Vec<_>, Vec<_>) =
        rows.into_iter().partition(|row| !row.name.is_empty() && (row.is_new() || row.is_gone()));
    one_sided.sort_by_key(|row| (row.object, row.size()));
    for tolerance in RENAME_TOLERANCES {
        let are_near = |small: &Row<'_>, large: &Row<'_>| {
            let apart = u128::from(large.size().saturating_sub(small.size()));
            small.object == large.object && apart * 100 <= u128::from(large.size()) * tolerance
        };
        let mut unpaired = Vec::new();
        for group in one_sided.chunk_by(are_near) {
            match group {
                [one, other] if one.is_new() != other.is_new() => {
                    let (new, gone) = if one.is_new() { (one, other) } else { (other, one) };
                    let cost = [new.cost, gone.cost].into_iter().sum();
                    let movement = Movement::of(cost, Unit::Instructions, true);
                    rows.push(Row { old_name: Some(gone.name), cost, movement, ..*new });
                }
                _ => unpaired.extend(group),
            }
        }
        one_sided = unpaired;
    }
    rows.extend(one_sided);
    rows
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::ProfileEntry;

    fn profile(entries: &[(&str, &str, u64, u64)]) -> Profile {
        let entry = |&(object, name, base, diff): &(&str, &str, u64, u64)| ProfileEntry {
            object: Some(object.into()),
            name: name.into(),
            cost: Cost { value: Pair::new(base, diff), ..Cost::default() },
        };
        Profile { entries: entries.iter().map(entry).collect(), ..Profile::default() }
    }

    fn renames(entries: &[(&str, &str, u64, u64)]) -> Vec<String> {
        let profile = profile(entries);
        let rows = Breakdown::of(&[&profile]).rows;
        rows.iter().filter_map(|row| Some(format!("{} {} {}", row.old_name?, row.name, row.delta()))).collect()
    }

    #[test]
    fn a_rename_needs_a_near_cost_in_one_object_and_no_rival() {
        assert_eq!(renames(&[("a", "old", 100, 0), ("a", "new", 0, 85)]), ["old new -15"]);
        assert_eq!(renames(&[("a", "old", 100, 0), ("a", "new", 0, 100), ("a", "other", 0, 90)]), ["old new 0"]);
        assert!(renames(&[("a", "old", 100, 0), ("a", "new", 0, 70)]).is_empty());
        assert!(renames(&[("a", "old", 100, 0), ("b", "new", 0, 100)]).is_empty());
        assert!(renames(&[("a", "old", 100, 0), ("a", "new", 0, 110), ("a", "other", 0, 90)]).is_empty());
        assert!(renames(&[("a", "old", 100, 0), ("a", "", 0, 100)]).is_empty());
    }

    #[test]
    fn a_phase_of_few_methods_must_clear_both_bands() {
        let movement = |timed_methods, diff| {
            let mut timed = Profile {
                unit: Unit::Cycles,
                runs: Pair::new(5, 5),
                timed_methods,
                ..profile(&[("", "a", 100, diff)])
            };
            timed.entries[0].cost.noise = Pair::new(10, 5);
            Breakdown::of(&[&timed]).rows[0].movement
        };
        let expected = [Movement::Slower, Movement::WithinNoise, Movement::Slower];
        assert_eq!([movement(100, 111), movement(99, 115), movement(99, 116)], expected);
    }

    #[test]
    fn rows_and_remainder_add_up_over_workloads() {
        let one = profile(&[("a", "f", 100, 150), ("a", "g", 0, 20), ("a", "h", 30, 25), ("a", "same", 7, 7)]);
        let other = profile(&[("a", "f", 10, 0), ("a", "g", 5, 5)]);
        let breakdown = Breakdown::of(&[&one, &other]);
        let (rows, rest) = breakdown.top(2);
        let shown: Vec<_> = rows.iter().map(|row| (row.name, row.delta(), row.is_new())).collect();
        assert_eq!(shown, [("f", 40, false), ("g", 20, false)]);
        assert_eq!((rest.count, rest.value, rest.churn, breakdown.churn), (2, Pair::new(37, 32), 5, 65));
    }
}
