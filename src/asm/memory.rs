//! Turns text into lines. Most lines recur in thousands of functions, so each thread parses a line once.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use foldhash::HashMap;

use super::parse::mix;
use super::{Dialect, Line};

/// Lines by the hash of their text, since fetching the text to compare it would cost more than all the rest of a
/// lookup. `None` for a line that holds no code.
type Known = HashMap<u64, Option<Rc<Line>>>;

/// A thread forgets its lines when they take about its share of this many bytes.
const REMEMBERED_BYTES: usize = 96 << 20;
const CHUNK: usize = size_of::<u128>();

#[derive(Default)]
struct Memory {
    dialects: Vec<(Dialect, Known)>,
    bytes: usize,
}

thread_local! {
    static MEMORY: RefCell<Memory> = RefCell::default();
}

/// The lines of `text` that hold code.
pub(super) fn lines_of(text: &[u8], dialect: Dialect) -> Vec<Rc<Line>> {
    MEMORY.with_borrow_mut(|memory| {
        if memory.bytes > REMEMBERED_BYTES / rayon::current_num_threads().clamp(2, 8) {
            *memory = Memory::default();
        }
        let at = memory.dialects.iter().position(|(known, _)| *known == dialect).unwrap_or_else(|| {
            memory.dialects.push((dialect, HashMap::default()));
            memory.dialects.len() - 1
        });
        let known = &mut memory.dialects[at].1;
        // Each step is a pass of its own, so that the processor can wait for many cache misses at once.
        let hashed = hashed_lines(text, dialect);
        for (key, place) in &hashed {
            if !known.contains_key(key) {
                let raw = (dialect.syntax.trim)(&text[place.clone()]);
                memory.bytes += size_of::<Line>() + raw.len() + 96;
                known.insert(*key, parsed(raw, dialect));
            }
        }
        let mut found = Vec::with_capacity(hashed.len());
        found.extend(hashed.iter().filter_map(|(key, _)| known.get(key)?.as_ref()));
        found.into_iter().cloned().collect()
    })
}

#[cold]
fn parsed(raw: &[u8], dialect: Dialect) -> Option<Rc<Line>> {
    (dialect.syntax.split)(&String::from_utf8_lossy(raw)).map(|written| Rc::new(Line::parse(written, dialect)))
}

fn hashed_lines(text: &[u8], dialect: Dialect) -> Vec<(u64, Range<usize>)> {
    let (mut hashed, mut start) = (Vec::with_capacity(text.len() / 16), 0);
    while let Some(rest) = text.get(start..) {
        let (mut key, length) = first_line(rest);
        // An indented line is known by all of its text, which saves most lines a second look.
        let kept = if rest.starts_with(b"  ") { length } else { (dialect.syntax.trim)(&rest[..length]).len() };
        if kept > 0 {
            key = if kept < length { first_line(&rest[..kept]).0 } else { key };
            hashed.push((key, start..start + length));
        }
        start += length + 1;
    }
    hashed
}

/// The hash of the text up to its first line break, and its length. Finding the break and hashing in one pass, sixteen
/// bytes at a time, takes half as long as a call for each, because lines are short.
#[inline]
fn first_line(text: &[u8]) -> (u64, usize) {
    const ONES: u128 = u128::MAX / 0xFF;
    let (mut hash, mut length) = (0, 0);
    loop {
        let chunk = u128::from_le_bytes(text[length..].first_chunk().copied().unwrap_or_else(|| {
            let mut padded = [b'\n'; CHUNK];
            padded[..text.len() - length].copy_from_slice(&text[length..]);
            padded
        }));
        // The lowest bit that is set is the top bit of the first line break, if there is one.
        let unlike_breaks = chunk ^ (ONES * u128::from(b'\n'));
        let breaks = unlike_breaks.wrapping_sub(ONES) & !unlike_breaks & (ONES << 7);
        let own = chunk & (breaks ^ breaks.wrapping_sub(1));
        hash = mix(hash ^ mix(0, (own >> 64) as u64), own as u64);
        if breaks != 0 {
            return (hash, length + breaks.trailing_zeros() as usize / 8);
        }
        length += CHUNK;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_hashed_by_all_of_its_bytes_and_no_others() {
        let mut seen = std::collections::HashSet::new();
        for length in 0..50 {
            let line = vec![b'a'; length];
            assert_eq!(first_line(&line).1, length);
            assert_eq!(first_line(&[&line[..], b"\n\x0Bnext\n"].concat()), first_line(&line));
            assert!(seen.insert(first_line(&line).0));
            for (at, byte) in (0..length).flat_map(|at| [0, b'b', 0x0B, 0x8A].map(|byte| (at, byte))) {
                let (hash, found) = first_line(&[&line[..at], &[byte], &line[at + 1..]].concat());
                assert!(found == length && seen.insert(hash));
            }
        }
    }
}
