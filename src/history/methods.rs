//! The changed methods of all steps, in bounded memory. Past the bound, every step keeps only its largest changes.

use std::cmp::Reverse;

use indexmap::IndexSet;

use crate::model::{Pair, Summary, name_holds};

/// About how many changes, and how many bytes of names, a page has room for.
const MOST_CHANGES: usize = 1_000_000;
const MOST_NAME_BYTES: usize = 24 << 20;

pub(super) type OwnNames = IndexSet<Box<str>, foldhash::fast::RandomState>;

/// A method or a datum that one step changed on one platform.
#[derive(Clone, Copy)]
pub struct MethodChange {
    /// Its place in [`Names`].
    pub name: u32,
    /// Its place among its step's platforms.
    pub platform: u32,
    /// `None` on a side that lacks it.
    pub bytes: Pair<Option<u32>>,
}

impl MethodChange {
    pub fn delta(&self) -> i64 {
        self.bytes.map(Option::unwrap_or_default).delta() as i64
    }
}

/// Each name once, however many steps have it.
pub struct Names {
    all: OwnNames,
    kept: usize,
}

impl Default for Names {
    fn default() -> Self {
        Names { all: OwnNames::default(), kept: MOST_CHANGES }
    }
}

impl Names {
    pub fn of(&self, change: &MethodChange) -> &str {
        &self.all[change.name as usize]
    }

    /// In the order of their numbers.
    pub fn all(&self) -> impl Iterator<Item = &str> {
        self.all.iter().map(|name| &**name)
    }

    /// How many methods a step may keep.
    pub fn kept(&self) -> usize {
        self.kept
    }

    /// Gives one step's changes the numbers that their names have here.
    pub(super) fn adopt(&mut self, changes: &mut [MethodChange], names: &OwnNames) {
        changes.iter_mut().for_each(|change| change.name = number(&mut self.all, &names[change.name as usize]));
    }

    /// Cuts every step's changes to one length, until they and their names are within the bounds.
    pub(super) fn fit(&mut self, mut steps: Vec<&mut Vec<MethodChange>>) {
        while steps.iter().map(|changes| changes.len()).sum::<usize>() > MOST_CHANGES
            || self.all.iter().map(|name| name.len()).sum::<usize>() > MOST_NAME_BYTES
        {
            self.kept = steps.iter().map(|changes| changes.len()).max().unwrap_or(0) * 3 / 4;
            let mut numbers = vec![None; self.all.len()];
            for changes in &mut steps {
                changes.truncate(self.kept);
                changes.shrink_to_fit();
                changes.iter().for_each(|change| numbers[change.name as usize] = Some(0));
            }
            numbers.iter_mut().flatten().zip(0..).for_each(|(number, next)| *number = next);
            let mut is_used = numbers.iter().map(Option::is_some);
            self.all.retain(|_| is_used.next() == Some(true));
            let changes = steps.iter_mut().flat_map(|changes| changes.iter_mut());
            changes.for_each(|change| change.name = numbers[change.name as usize].unwrap_or_default());
        }
    }
}

fn number(names: &mut OwnNames, name: &str) -> u32 {
    names.get_index_of(name).unwrap_or_else(|| names.insert_full(name.into()).0) as u32
}

/// The `kept` largest changes of a summary, how many there are in all, and their names.
pub(super) fn largest(summary: &Summary, wanted: Option<&str>, kept: usize) -> (Vec<MethodChange>, usize, OwnNames) {
    let mut all: Vec<(&str, MethodChange)> = Vec::new();
    for (stored, platform) in summary.platforms.iter().zip(0..) {
        let collections = || summary.collections.iter().filter(|collection| collection.platform == stored.name);
        let changed = collections().flat_map(|collection| &collection.changed_methods);
        let changed = changed.map(|(name, base, diff)| (&**name, Pair::new(Some(*base), Some(*diff))));
        let one_sided = collections().flat_map(|collection| &collection.one_sided);
        let one_sided = one_sided.map(|it| (&*it.name, Pair::only(it.side, it.bytes)));
        let size = |bytes: Option<u64>| bytes.map(|bytes| bytes.try_into().unwrap_or(u32::MAX));
        let data =
            stored.data.iter().map(|datum| (&*datum.name, Pair::new(datum.base_bytes, datum.diff_bytes).map(size)));
        let matching =
            changed.chain(one_sided).chain(data).filter(|(name, _)| wanted.is_none_or(|text| name_holds(name, text)));
        all.extend(matching.map(|(name, bytes)| (name, MethodChange { name: 0, platform, bytes })));
    }
    all.sort_by_key(|(name, change)| (Reverse(change.delta().abs()), *name));
    let mut names = OwnNames::default();
    let numbered =
        all.iter().take(kept).map(|(name, change)| MethodChange { name: number(&mut names, name), ..*change });
    (numbered.collect(), all.len(), names)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn past_the_bound_each_step_keeps_its_first_changes_under_their_own_names() {
        let mut names = Names::default();
        let mut steps = ["abcd", "dcef"].map(|letters| {
            let own: OwnNames = letters.chars().map(|it| it.to_string().repeat(MOST_NAME_BYTES / 5).into()).collect();
            let mut changes =
                Vec::from_iter((0..4).map(|name| MethodChange { name, platform: 0, bytes: Pair::default() }));
            names.adopt(&mut changes, &own);
            changes
        });
        names.fit(steps.iter_mut().collect());
        let letters = steps.map(|changes| String::from_iter(changes.iter().map(|change| &names.of(change)[..1])));
        assert_eq!((letters, names.kept(), names.all().count()), (["abc", "dce"].map(String::from), 3, 5));
    }
}
