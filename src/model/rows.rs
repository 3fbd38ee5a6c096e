//! Sorts and writes long lists of large rows, on all cores.

use std::cmp::Ordering;
use std::io::{self, Write};

use rayon::prelude::*;
use serde::ser::{Error, Serialize, SerializeSeq, Serializer};

/// How many rows are turned into text at once.
const BATCH_ROWS: usize = 2048;

/// A stable sort on all cores. It orders places and then swaps, since a copy of the rows would double their memory.
pub fn sort_large<T: Sync>(rows: &mut [T], order: impl Fn(&T, &T) -> Ordering + Sync) {
    if rows.par_windows(2).all(|pair| order(&pair[0], &pair[1]).is_le()) {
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

/// Writes JSON in which the bytes that [`serialize_large`] gives stand as they are.
pub fn write_json(value: &impl Serialize, out: impl Write) -> serde_json::Result<()> {
    struct Verbatim;

    impl serde_json::ser::Formatter for Verbatim {
        fn write_byte_array<W: Write + ?Sized>(&mut self, out: &mut W, text: &[u8]) -> io::Result<()> {
            out.write_all(text)
        }
    }

    value.serialize(&mut serde_json::Serializer::with_formatter(out, Verbatim))
}

/// Turns a list's rows into text on all cores. Only [`write_json`] can write the result.
pub fn serialize_large<T: Serialize + Sync, S: Serializer>(rows: &[T], serializer: S) -> Result<S::Ok, S::Error> {
    /// The JSON text of a list of rows, which is written without its brackets.
    struct Rows(Vec<u8>);

    impl Serialize for Rows {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            serializer.serialize_bytes(&self.0[1..self.0.len() - 1])
        }
    }

    let mut list = serializer.serialize_seq(Some(rows.len()))?;
    let mut ready = Vec::new();
    // Each batch is written one turn late, so an empty batch is added to flush the last real one.
    for batch in rows.chunks(BATCH_ROWS).chain([&[][..]]) {
        // The next batch becomes text while this thread writes the one before it.
        let last: Vec<serde_json::Result<_>> = std::mem::take(&mut ready);
        rayon::in_place_scope(|scope| {
            scope.spawn(|_| ready = batch.par_chunks(BATCH_ROWS / 32).map(serde_json::to_vec).collect());
            last.into_iter().try_for_each(|text| list.serialize_element(&Rows(text.map_err(S::Error::custom)?)))
        })?;
    }
    list.end()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_of_several_batches_is_written_as_it_would_be_on_one_core() {
        #[derive(serde::Serialize)]
        struct Large(#[serde(serialize_with = "serialize_large")] Vec<(usize, &'static str)>);

        for length in [0, 1, BATCH_ROWS, 2 * BATCH_ROWS + 1] {
            let rows = Large((0..length).map(|at| (at, "\"")).collect());
            let mut text = Vec::new();
            write_json(&rows, &mut text).unwrap();
            assert_eq!(text, serde_json::to_vec(&rows.0).unwrap());
        }
    }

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
