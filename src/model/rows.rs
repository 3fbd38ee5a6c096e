//! Sorts and writes long lists of large rows, on all cores.

use std::cmp::Ordering;
use std::io::{self, Write};

use rayon::prelude::*;
use serde::ser::{Error, Serialize, SerializeSeq, Serializer};
use serde_json::ser::Formatter;

/// So many rows become text in one piece, and so many pieces at once.
const PIECE_ROWS: usize = 128;
const BATCH_PIECES: usize = 16;
const USUAL_ROW_BYTES: usize = 500;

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

/// Compact JSON of a value whose long lists are marked with [`serialize_large`].
pub fn write_json(value: &impl Serialize, out: impl Write) -> io::Result<()> {
    Ok(value.serialize(&mut serde_json::Serializer::with_formatter(out, BytesAsText))?)
}

/// Hands over pieces of finished JSON as bytes, so it works under [`write_json`] alone.
pub fn serialize_large<T: Serialize + Sync, S: Serializer>(rows: &[T], serializer: S) -> Result<S::Ok, S::Error> {
    let (mut list, mut ready) = (serializer.serialize_seq(Some(rows.len()))?, Vec::new());
    for batch in rows.chunks(PIECE_ROWS * BATCH_PIECES).chain([&[][..]]) {
        // The next batch becomes text while this thread writes the last.
        let last: Vec<serde_json::Result<Piece>> = std::mem::take(&mut ready);
        rayon::in_place_scope(|scope| {
            scope.spawn(|_| ready = batch.par_chunks(PIECE_ROWS).map(Piece::of).collect());
            last.into_iter().try_for_each(|piece| list.serialize_element(&piece.map_err(S::Error::custom)?))
        })?;
    }
    list.end()
}

/// A JSON array, whose elements join the list around it.
struct Piece(Vec<u8>);

impl Piece {
    fn of(rows: &[impl Serialize]) -> serde_json::Result<Piece> {
        let mut text = Vec::with_capacity(rows.len() * USUAL_ROW_BYTES);
        serde_json::to_writer(&mut text, rows).map(|()| Piece(text))
    }
}

impl Serialize for Piece {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.0[1..self.0.len() - 1])
    }
}

/// serde_json's own `RawValue` would parse each piece again, which takes as long as making it.
struct BytesAsText;

impl Formatter for BytesAsText {
    fn write_byte_array<W: ?Sized + Write>(&mut self, writer: &mut W, text: &[u8]) -> io::Result<()> {
        writer.write_all(text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_of_several_batches_is_written_as_it_would_be_on_one_core() {
        for length in [0, 1, PIECE_ROWS, 2 * PIECE_ROWS * BATCH_PIECES + 1] {
            let (rows, mut text) = ((0..length).map(|at| (at, "\"")).collect::<Vec<_>>(), Vec::new());
            serialize_large(&rows, &mut serde_json::Serializer::with_formatter(&mut text, BytesAsText)).unwrap();
            assert_eq!(text, serde_json::to_vec(&rows).unwrap());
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
