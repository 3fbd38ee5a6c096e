//! A function's lines. Most lines recur in thousands of functions, so each thread parses a line once.

use std::cell::RefCell;
use std::hash::BuildHasher;
use std::rc::Rc;

use foldhash::HashMap;
use foldhash::quality::FixedState;

use super::{Dialect, Line, LineKind};

/// Lines by the hash of their text, since fetching the text to compare it would cost more than all the rest of a
/// lookup. `None` for a line that holds no code.
type Known = HashMap<u64, Option<Rc<Line>>>;

/// A thread forgets its lines when they take about its share of this many bytes.
const REMEMBERED_BYTES: usize = 96 << 20;

#[derive(Default)]
struct Memory {
    dialects: Vec<(Dialect, Known)>,
    bytes: usize,
}

thread_local! {
    static MEMORY: RefCell<Memory> = RefCell::default();
}

pub struct Function {
    pub dialect: Dialect,
    /// Labels and instructions, then data, then tables.
    pub lines: Vec<Rc<Line>>,
}

impl Function {
    pub fn parse(text: &[u8], dialect: Dialect) -> Function {
        MEMORY.with_borrow_mut(|memory| {
            if memory.bytes > REMEMBERED_BYTES / rayon::current_num_threads().clamp(2, 8) {
                *memory = Memory::default();
            }
            let at = memory.dialects.iter().position(|(known, _)| *known == dialect).unwrap_or_else(|| {
                memory.dialects.push((dialect, HashMap::default()));
                memory.dialects.len() - 1
            });
            let known = &mut memory.dialects[at].1;
            let hashed = hashed_lines(text, dialect);
            let mut lines = Vec::with_capacity(hashed.len());
            for (key, raw) in hashed {
                if let Some(line) = known.get(&key) {
                    lines.extend(line.clone());
                    continue;
                }
                let line = (dialect.syntax.split)(&String::from_utf8_lossy(raw))
                    .map(|written| Rc::new(Line::parse(written, dialect)));
                memory.bytes += size_of::<Line>() + raw.len() + 96;
                lines.extend(line.clone());
                known.insert(key, line);
            }
            Function { dialect, lines }
        })
    }

    /// Whether the two have the same code, label numbers included.
    pub fn is_same_as(&self, other: &Function) -> bool {
        self.corresponds(other, Line::reads_like)
    }

    /// Whether nothing but numbers tells the two apart.
    pub fn differs_only_in_numbers(&self, other: &Function) -> bool {
        self.corresponds(other, |one, other| {
            one.keys.without_numbers == other.keys.without_numbers && one.refers_like(other)
        })
    }

    fn corresponds(&self, other: &Function, alike: impl Fn(&Line, &Line) -> bool) -> bool {
        let alike = |(one, other): (&Rc<Line>, &Rc<Line>)| {
            Rc::ptr_eq(one, other) || (one.labels == other.labels && alike(one, other))
        };
        self.lines.len() == other.lines.len() && self.lines.iter().zip(&other.lines).all(alike)
    }

    /// Each label with the line that defines it.
    pub fn labels(&self) -> impl Iterator<Item = (u32, usize)> {
        let definitions = self.lines.iter().enumerate().filter(|(_, line)| line.kind == LineKind::Label);
        definitions.filter_map(|(at, line)| Some((line.labels[0]?, at)))
    }
}

/// All lines are hashed before any is looked up, so that the processor can wait for many lookups at once.
fn hashed_lines(text: &[u8], dialect: Dialect) -> Vec<(u64, &[u8])> {
    let (mut hashed, mut start) = (Vec::with_capacity(text.len() / 24), 0);
    for end in memchr::memchr_iter(b'\n', text).chain([text.len()]) {
        let raw = (dialect.syntax.trim)(&text[std::mem::replace(&mut start, end + 1)..end]);
        if !raw.is_empty() {
            hashed.push((FixedState::default().hash_one(raw), raw));
        }
    }
    hashed
}
