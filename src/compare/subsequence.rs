//! The longest common subsequence of two short runs of keys.
//!
//! This is the bit-parallel form of the usual table (Crochemore and others, 2001), with 64 cells to one addition.
//! Unlike Myers's algorithm, it takes no longer when the two sides have little in common.

use crate::asm::ByKey;
use crate::model::Pair;

/// One row for each key of the diff, and in it one bit for each key of the base. Both count from the end.
struct Table {
    words: usize,
    /// Set where the rest of the subsequence is as long without that key of the base, or of the diff.
    can_skip: Vec<Pair<u64>>,
}

impl Table {
    fn new(keys: Pair<&[u64]>) -> Table {
        let words = keys.base.len().div_ceil(64);
        // For each key, the places where the base has it. The first are for keys that it lacks.
        let mut places = Vec::with_capacity(words * (keys.base.len().min(256) + 1));
        places.resize(words, 0_u64);
        let mut start_of = ByKey::with_capacity_and_hasher(keys.base.len().min(448), Default::default());
        for (bit, key) in keys.base.iter().rev().enumerate() {
            let start = *start_of.entry(*key).or_insert_with(|| {
                places.resize(places.len() + words, 0);
                places.len() - words
            });
            places[start + bit / 64] |= 1 << (bit % 64);
        }
        let mut row = vec![u64::MAX; words];
        let mut can_skip = Vec::with_capacity(words * keys.diff.len());
        for key in keys.diff.iter().rev() {
            let equal = &places[start_of.get(key).copied().unwrap_or(0)..];
            let mut carry = false;
            can_skip.extend(row.iter_mut().zip(equal).map(|(word, equal)| {
                let (taken, sum);
                taken = *word & equal;
                (sum, carry) = word.carrying_add(taken, carry);
                // A carry out of a bit means that this row made the subsequence longer there.
                let carries = taken | (*word & !sum);
                *word = sum | (*word & !equal);
                Pair::new(*word, !carries)
            }));
        }
        Table { words, can_skip }
    }

    fn can_skip(&self, from_end: Pair<usize>) -> Pair<bool> {
        self.can_skip[from_end.diff * self.words + from_end.base / 64].map(|word| word >> (from_end.base % 64) & 1 == 1)
    }
}

/// Gives `matched` the places of the matched keys, in order. Time and memory grow with the product of the lengths.
///
/// Of equally long subsequences, it prefers one with few gaps: both runs and gaps go on for as long as they can.
pub fn longest_common(keys: Pair<&[u64]>, mut matched: impl FnMut(Pair<usize>)) {
    let table = Table::new(keys);
    let mut at = Pair::new(0, 0);
    let mut is_in_run = true;
    while at.base < keys.base.len() && at.diff < keys.diff.len() {
        if is_in_run && keys.base[at.base] == keys.diff[at.diff] {
            matched(at);
            at = at.map(|at| at + 1);
            continue;
        }
        let can_skip = table.can_skip(Pair::of(|side| keys[side].len() - 1 - at[side]));
        is_in_run = !(can_skip.base || can_skip.diff);
        at.base += usize::from(can_skip.base);
        at.diff += usize::from(can_skip.diff && !can_skip.base);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn matches(base: &[u64], diff: &[u64]) -> Vec<Pair<usize>> {
        let mut all = Vec::new();
        longest_common(Pair::new(base, diff), |at| all.push(at));
        all
    }

    fn length_by_plain_table(base: &[u64], diff: &[u64]) -> usize {
        let mut row = vec![0; base.len() + 1];
        for key in diff {
            let above = row.clone();
            (0..base.len()).for_each(|at| {
                row[at + 1] = if base[at] == *key { above[at] + 1 } else { row[at].max(above[at + 1]) };
            });
        }
        row[base.len()]
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn it_is_common_and_the_longest(
            base in prop::collection::vec(0_u64..12, 0..200),
            diff in prop::collection::vec(2_u64..14, 0..200),
        ) {
            let matched = matches(&base, &diff);
            prop_assert!(matched.iter().all(|at| base[at.base] == diff[at.diff]));
            prop_assert!(matched.is_sorted_by(|a, b| a.base < b.base && a.diff < b.diff));
            prop_assert_eq!(matched.len(), length_by_plain_table(&base, &diff));
        }
    }

    #[test]
    fn a_look_alike_in_an_added_block_does_not_split_a_run() {
        let matched = matches(&[1, 2, 3], &[1, 8, 2, 9, 2, 3]);
        assert_eq!(matched, [Pair::new(0, 0), Pair::new(1, 4), Pair::new(2, 5)]);
    }
}
