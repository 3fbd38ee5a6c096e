//! Sorts long lists of large rows.

use std::cmp::Ordering;

use rayon::prelude::*;

/// A stable sort on all cores. It orders places and then swaps, since a copy of the rows would double their memory.
pub fn sort_large<T: Sync>(rows: &mut [T], order: impl Fn(&T, &T) -> Ordering + Sync) {
    if rows.is_sorted_by(|a, b| order(a, b).is_le()) {
        return;
    }
    let mut sources: Vec<usize> = (0..rows.len()).collect();
    sources.par_sort_by(|&a, &b| order(&rows[a], &rows[b]));
    for first in 0..rows.len() {
        let mut at = first;
        while sources[at] != first && sources[at] != at {
            let source = std::mem::replace(&mut sources[at], at);
            rows.swap(at, source);
            at = source;
        }
        sources[at] = at;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_short_list_is_sorted_and_equal_rows_keep_their_order() {
        for (length, digits) in (0..=6).flat_map(|length| (0..4_u32.pow(length)).map(move |digits| (length, digits))) {
            let mut rows: Vec<_> = (0..length).map(|at| (digits >> (2 * at) & 3, at)).collect();
            let mut wanted = rows.clone();
            wanted.sort_unstable();
            sort_large(&mut rows, |a, b| a.0.cmp(&b.0));
            assert_eq!(rows, wanted);
        }
    }
}
