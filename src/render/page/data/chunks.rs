//! As many methods' details as fit, in chunks, so that opening one method unpacks few others.

use std::collections::BTreeMap;

use foldhash::HashMap;
use rayon::prelude::*;
use serde::Serialize;

use super::detail::Detail;
use super::entries::{Entries, Entry, Row};
use super::ranking::ranked;
use super::{Interner, Piece, pack};

/// The most text that a chunk of several methods holds before it is compressed.
const CHUNK_BYTES: usize = 200_000;
/// About what a method's loops and callees take in words.
const SENTENCE_BYTES: usize = 200;
/// How many chunks are packed in parallel. It is fixed so that the page does not depend on the number of threads.
const BATCH: usize = 8;
/// The most that a row takes in the index.
const INDEX_BYTES: usize = 6;
/// Bounds the time spent on wording the loops and callees of methods that have no code to show.
const MOST_WITHOUT_CODE: usize = 50_000;

#[derive(Serialize)]
struct Chunk {
    details: Vec<Detail>,
    /// Each row's place in `details`.
    rows: BTreeMap<usize, usize>,
}

/// Returns the chunks that fit in `room`, followed by an index of their rows, and the number of those rows.
pub fn pack_all(entries: &Entries<'_>, rows: &[Row], featured: &[u32], mut room: usize) -> (Vec<Piece>, usize) {
    let mut pieces = Vec::new();
    let mut index = Vec::new();
    for batch in chunked(entries, rows, by_worth(entries, rows, featured)).chunks(BATCH) {
        let packed: Vec<String> = batch.par_iter().map(|chunk| pack_one(entries, rows, chunk)).collect();
        let before = pieces.len();
        for (chunk, packed) in batch.iter().zip(packed) {
            let piece = Piece::new(format!("chunk-{}", pieces.len()), packed);
            if let Some(left) = room.checked_sub(piece.bytes() + chunk.len() * INDEX_BYTES) {
                room = left;
                index.extend(chunk.iter().map(|&row| (row, pieces.len())));
                pieces.push(piece);
            }
        }
        if pieces.len() - before < BATCH / 2 {
            break;
        }
    }
    index.sort_unstable();
    let mut last_row = 0;
    let steps = index.iter().map(|&(row, chunk)| [(row - std::mem::replace(&mut last_row, row)) as i64, chunk as i64]);
    pieces.push(Piece::new("chunk-index", pack::table(steps)));
    (pieces, index.len())
}

/// The rows that have details: the featured, then the largest changes and the smallest methods in turn, and last those
/// without code. The rows of one name stay together, where they compress against each other.
fn by_worth(entries: &Entries<'_>, rows: &[Row], featured: &[u32]) -> Vec<usize> {
    let having = |wanted: fn(&Entry<'_>) -> bool| {
        // Entries lie in memory in their own order, where they are read much faster than in the list's.
        let is_wanted: Vec<bool> = entries.numbers().map(|entry| wanted(&entries.get(entry))).collect();
        rows.iter().enumerate().filter(move |(_, row)| is_wanted[row.entry as usize])
    };
    let row_of: HashMap<u32, usize> = having(|entry| entry.diff.is_some()).map(|(at, row)| (row.entry, at)).collect();
    let largest = ranked(entries, row_of.keys().copied(), featured);
    let mut smallest = largest.clone();
    smallest.sort_by_cached_key(|&entry| {
        let bytes = entries.get(entry).bytes;
        (!featured.contains(&entry), bytes.base.max(bytes.diff))
    });
    let in_turn = largest.iter().zip(&smallest).flat_map(|(large, small)| [large, small]);
    let names: Interner<u32> = in_turn.map(|entry| rows[row_of[entry]].name).collect();
    let mut order: Vec<usize> = row_of.into_values().collect();
    order.sort_by_cached_key(|&at| (!featured.contains(&rows[at].entry), names.get_index_of(&rows[at].name), at));

    let worded = having(|entry| {
        let has_words = entry.account().is_some_and(|own| !own.loops.is_empty() || !own.callees.is_empty());
        entry.diff.is_none() && (has_words || entry.method.is_some_and(|method| method.overlap.is_some()))
    });
    let mut worded: Vec<_> = worded.map(|(at, row)| (-entries.get(row.entry).delta().abs(), at)).collect();
    worded.sort_unstable();
    order.extend(worded.into_iter().take(MOST_WITHOUT_CODE).map(|(_, at)| at));
    order
}

fn chunked(entries: &Entries<'_>, rows: &[Row], order: Vec<usize>) -> Vec<Vec<usize>> {
    let mut chunks = Vec::<Vec<usize>>::new();
    let mut filled = 0;
    for at in order {
        let bytes = SENTENCE_BYTES + entries.get(rows[at].entry).diff.map_or(0, |diff| diff.text.len());
        filled += bytes;
        match chunks.last_mut() {
            Some(chunk) if filled <= CHUNK_BYTES => chunk.push(at),
            _ => {
                chunks.push(vec![at]);
                filled = bytes;
            }
        }
    }
    chunks
}

fn pack_one(entries: &Entries<'_>, rows: &[Row], chunk: &[usize]) -> String {
    let mut details = Interner::default();
    let rows = chunk.iter().map(|&at| (at, details.insert_full(Detail::new(&entries.get(rows[at].entry))).0)).collect();
    pack::json(&Chunk { details: details.into_iter().collect(), rows })
}
