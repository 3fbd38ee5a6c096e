//! Turns text into lines. Most lines recur in thousands of functions, so each thread parses a line once.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use typed_arena::Arena;

use super::hash::absorb;
use super::{ByKey, Dialect, Line};

/// Lines by the hash of their text, since fetching the text to compare it would cost more than all the rest of a
/// lookup. `None` for a line that holds no code.
type Known<'a> = ByKey<Option<&'a Line>>;

/// A thread forgets its lines when they take about its share of this many bytes.
const REMEMBERED_BYTES: usize = 96 << 20;
const CHUNK: usize = 2 * size_of::<u64>();

#[derive(Default)]
struct Index<'a> {
    dialects: RefCell<Vec<(Dialect, Known<'a>)>>,
    bytes: Cell<usize>,
}

self_cell::self_cell!(
    /// The lines that a thread has parsed. They are freed together, so that none needs a count of its references.
    pub struct LineCache {
        owner: Arena<Line>,
        #[not_covariant]
        dependent: Index,
    }
);

thread_local! {
    static CACHE: RefCell<Option<Rc<LineCache>>> = RefCell::default();
}

impl LineCache {
    pub fn of_thread() -> Rc<LineCache> {
        let share = REMEMBERED_BYTES / rayon::current_num_threads().clamp(2, 8);
        CACHE.with_borrow_mut(|cache| {
            cache.take_if(|cache| cache.with_dependent(|_, index| index.bytes.get() > share));
            cache.get_or_insert_with(|| Rc::new(LineCache::new(Arena::new(), |_| Index::default()))).clone()
        })
    }

    /// The lines of `text` that hold code.
    pub fn lines_of(&self, text: &[u8], dialect: Dialect) -> Vec<&Line> {
        self.with_dependent(|arena, index| {
            let mut dialects = index.dialects.borrow_mut();
            let at = dialects.iter().position(|(known, _)| *known == dialect).unwrap_or(dialects.len());
            if at == dialects.len() {
                dialects.push((dialect, Known::default()));
            }
            let known = &mut dialects[at].1;
            // All lines are hashed before any is looked up, so that the processor can wait for many lookups at once.
            let hashed = hashed_lines(text, dialect);
            let mut lines = Vec::with_capacity(hashed.len());
            for (key, raw) in hashed {
                let learn = || {
                    index.bytes.update(|bytes| bytes + size_of::<Line>() + raw.len() + 96);
                    parse(arena, raw, dialect)
                };
                if let Some(line) = *known.entry(key).or_insert_with(learn) {
                    lines.push(line);
                }
            }
            lines
        })
    }
}

#[cold]
fn parse<'a>(arena: &'a Arena<Line>, raw: &[u8], dialect: Dialect) -> Option<&'a Line> {
    let text = String::from_utf8_lossy((dialect.syntax.trim)(raw));
    (dialect.syntax.split)(&text).map(|written| &*arena.alloc(Line::parse(written, dialect)))
}

fn hashed_lines(mut text: &[u8], dialect: Dialect) -> Vec<(u64, &[u8])> {
    let mut hashed = Vec::with_capacity(text.len() / 16);
    while !text.is_empty() {
        let (key, length) = first_line(text);
        let line = &text[..length];
        // An indented line is looked up untrimmed, so that most lines are hashed only once.
        let kept = if line.starts_with(b"  ") { line } else { (dialect.syntax.trim)(line) };
        if !kept.is_empty() {
            hashed.push((if kept.len() < length { first_line(kept).0 } else { key }, line));
        }
        text = text.get(length + 1..).unwrap_or_default();
    }
    hashed
}

/// The hash of the text up to its first line break, and its length. Finding the break and hashing in one pass, sixteen
/// bytes at a time, takes half as long as a call for each, because lines are short.
#[inline(always)]
fn first_line(text: &[u8]) -> (u64, usize) {
    let mut hash = 0;
    let mut rest = text;
    loop {
        let (chunk, after) =
            rest.split_first_chunk().map_or_else(|| (padded(rest), &[][..]), |(chunk, after)| (*chunk, after));
        let chunk = u128::from_le_bytes(chunk);
        let (low, high) = (chunk as u64, (chunk >> 64) as u64);
        if breaks(low) | breaks(high) != 0 {
            let breaks = u128::from(breaks(low)) | u128::from(breaks(high)) << 64;
            let own = chunk & (breaks ^ (breaks - 1));
            let length = text.len() - rest.len() + breaks.trailing_zeros() as usize / 8;
            return (absorb(hash, own as u64, (own >> 64) as u64), length);
        }
        (hash, rest) = (absorb(hash, low, high), after);
    }
}

#[cold]
fn padded(end: &[u8]) -> [u8; CHUNK] {
    let mut chunk = [b'\n'; CHUNK];
    chunk[..end.len()].copy_from_slice(end);
    chunk
}

/// The lowest bit that is set is the top bit of the first line break among the eight bytes, if there is one.
fn breaks(bytes: u64) -> u64 {
    const ONES: u64 = u64::MAX / 0xFF;
    let unlike = bytes ^ (ONES * u64::from(b'\n'));
    unlike.wrapping_sub(ONES) & !unlike & (ONES << 7)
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
                let (hash, end) = first_line(&[&line[..at], &[byte], &line[at + 1..]].concat());
                assert!(end == length && seen.insert(hash));
            }
        }
    }
}
