//! Which line stands for which, and how alike they are. It takes no account of where a jump leads.

use super::matching::matching;
use crate::asm::{Function, Line, Operation};
use crate::model::Pair;

/// From the most alike to the least.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    Same,
    /// Only registers differ.
    Registers,
    /// Only stack slots, padding, or a jump's reach differ, and perhaps registers. In an alignment, also its target.
    Placement,
    /// The same instruction with other constants or operands.
    Operands,
    /// It is on one side only.
    Unmatched,
}

#[derive(Debug, Clone, Copy)]
pub struct Row {
    pub lines: Pair<Option<usize>>,
    pub likeness: Likeness,
}

/// Two functions with their lines matched. This tells which instructions changed, and is quicker to make than an
/// alignment, which also pairs the labels.
#[derive(Clone)]
pub struct Partners<'a> {
    pub functions: Pair<&'a Function>,
    /// The places of the lines that stand for each other, in order.
    pub matches: Vec<Pair<usize>>,
    /// The base's lines whose numbers may differ without making a change, in order.
    excused: Vec<usize>,
}

impl<'a> Partners<'a> {
    /// Every number counts.
    pub fn strict(functions: Pair<&'a Function>) -> Self {
        Partners { functions, matches: matching(functions.map(Function::lines)), excused: Vec::new() }
    }

    /// `noisy_lines` is given the matched lines, and returns the base's whose numbers differ by noise alone.
    pub fn new(functions: Pair<&'a Function>, noisy_lines: impl FnOnce(&[Pair<usize>]) -> Vec<usize>) -> Self {
        let strict = Self::strict(functions);
        let mut differing = strict.matches.iter().filter(|&&at| numbers_differ(strict.lines(at))).peekable();
        let mut excused = if differing.peek().is_some() { noisy_lines(&strict.matches) } else { Vec::new() };
        excused.extend(differing.map(|at| at.base).filter(|&at| functions.base.lines()[at].is_case_offset()));
        excused.sort_unstable();
        Partners { excused, ..strict }
    }

    pub fn lines(&self, at: Pair<usize>) -> Pair<&'a Line> {
        Pair::of(|side| self.functions[side].lines()[at[side]])
    }

    /// Visits every line of both sides, in order. Among unmatched lines the base's come first.
    pub fn for_each_row(&self, mut visit: impl FnMut(Row)) {
        let ends = self.functions.map(|function| function.lines().len());
        let alone = |base, diff| Row { lines: Pair::new(base, diff), likeness: Likeness::Unmatched };
        let mut next = Pair::new(0, 0);
        for &at in self.matches.iter().chain([&ends]) {
            (next.base..at.base).for_each(|line| visit(alone(Some(line), None)));
            (next.diff..at.diff).for_each(|line| visit(alone(None, Some(line))));
            if at != ends {
                visit(Row { lines: at.map(Some), likeness: self.likeness(at) });
            }
            next = at.map(|at| at + 1);
        }
    }

    /// Whether the diff side has this line of the base, with the same constants.
    pub fn is_kept(&self, base: usize) -> bool {
        let found = self.matches.binary_search_by_key(&base, |at| at.base);
        found.is_ok_and(|index| self.likeness(self.matches[index]) < Likeness::Operands)
    }

    fn likeness(&self, at: Pair<usize>) -> Likeness {
        let lines = self.lines(at);
        let Pair { base, diff } = lines.map(|line| &line.keys);
        if std::ptr::eq(base, diff) {
            Likeness::Same
        } else if !lines.base.refers_like(lines.diff) || (base.exact != diff.exact && base.loose != diff.loose) {
            Likeness::Operands
        } else if numbers_differ(lines) && self.excused.binary_search(&at.base).is_err() {
            if lines.base.operation == Operation::Padding { Likeness::Placement } else { Likeness::Operands }
        } else if base.exact == diff.exact {
            Likeness::Same
        } else if base.without_registers == diff.without_registers {
            Likeness::Registers
        } else if numbers_differ(lines) && base.slots == diff.slots {
            if base.without_numbers == diff.without_numbers { Likeness::Same } else { Likeness::Registers }
        } else if lines.base.data != lines.diff.data {
            Likeness::Operands
        } else {
            Likeness::Placement
        }
    }
}

/// Whether two lines differ in a number that is not a stack offset.
fn numbers_differ(lines: Pair<&Line>) -> bool {
    lines.base.keys.exact != lines.diff.keys.exact && lines.base.keys.constants != lines.diff.keys.constants
}
