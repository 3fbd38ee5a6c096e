//! A function's lines.

use std::cell::OnceCell;
use std::rc::Rc;

use super::line_cache::LineCache;
use super::{Dialect, Labels, Line, Operation};

type List<'a> = Vec<&'a Line>;

self_cell::self_cell!(
    struct Lines {
        owner: Rc<LineCache>,
        #[covariant]
        dependent: List,
    }
);

pub struct Function {
    pub dialect: Dialect,
    lines: Lines,
    /// How many calls the compiler says that it inlined.
    pub inlinees: u32,
    is_decoded: OnceCell<bool>,
    labels: OnceCell<Labels>,
}

impl Function {
    pub fn parse(text: &[u8], dialect: Dialect) -> Function {
        let lines = Lines::new(LineCache::of_thread(), |cache| cache.lines_of(text, dialect));
        Function { dialect, lines, inlinees: 0, is_decoded: OnceCell::new(), labels: OnceCell::new() }
    }

    /// Adds lines that hold no instructions and no labels.
    pub fn append(&mut self, text: &[u8], dialect: Dialect) {
        self.lines.with_dependent_mut(|cache, lines| lines.extend(cache.lines_of(text, dialect)));
    }

    /// Parses another text in this function's dialect, without adding its lines to the function.
    pub fn lines_of(&self, text: &[u8]) -> Vec<&Line> {
        self.lines.borrow_owner().lines_of(text, self.dialect)
    }

    /// Labels and instructions, then data, then tables.
    pub fn lines(&self) -> &[&Line] {
        self.lines.borrow_dependent()
    }

    /// Undecoded bytes may jump, call or do anything else, so nothing is claimed about a function that has some.
    pub fn is_decoded(&self) -> bool {
        *self.is_decoded.get_or_init(|| self.lines().iter().all(|line| line.operation != Operation::Undecoded))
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
        let alike = |(&one, &other): (&&Line, &&Line)| {
            std::ptr::eq(one, other) || (one.labels().eq(other.labels()) && alike(one, other))
        };
        self.lines().len() == other.lines().len() && self.lines().iter().zip(other.lines()).all(alike)
    }

    pub fn labels(&self) -> &Labels {
        self.labels.get_or_init(|| Labels::of(self.lines()))
    }
}
