//! The two sides of a function, line by line. The diff, the edits and the loops' changes all come from this.

use super::labels::LabelMap;
use super::matching::matching;
use crate::asm::{Function, Line, LineKind, Operation};
use crate::model::{Pair, Side};

/// From the most alike to the least.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    Same,
    /// Only registers differ.
    Registers,
    /// Only stack slots, padding, or a jump's target or reach differ, and perhaps registers.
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

pub struct Alignment<'a> {
    pub functions: Pair<&'a Function>,
    /// Every line of both sides, in order. Among unmatched lines the base's come first.
    pub rows: Vec<Row>,
    pub labels: LabelMap<'a>,
}

impl<'a> Alignment<'a> {
    /// `noisy_lines` is given the matched lines, and returns the base's whose numbers differ by noise alone.
    pub fn new(functions: Pair<&'a Function>, noisy_lines: impl FnOnce(&[Pair<usize>]) -> Vec<usize>) -> Self {
        let mut matches = matching(functions.map(|function| function.lines()));
        let labels = LabelMap::new(functions, &mut matches);
        let lines = |at: &Pair<usize>| Pair::of(|side| functions[side].lines()[at[side]]);
        let mut noisy = if matches.iter().map(lines).any(numbers_differ) { noisy_lines(&matches) } else { Vec::new() };
        noisy.sort_unstable();
        Self::of_matches(functions, &matches, labels, |at, line| {
            line.is_case_offset() || noisy.binary_search(&at).is_ok()
        })
    }

    /// Excuses nothing: every number counts, those of labels too. It shows a change that [`Alignment::new`] would hide.
    pub fn strict(functions: Pair<&'a Function>) -> Self {
        let mut matches = matching(functions.map(|function| function.lines()));
        matches.retain(|at| {
            let lines = Pair::of(|side| &functions[side].lines()[at[side]]);
            lines.base.kind != LineKind::Label || lines.base.label == lines.diff.label
        });
        Self::of_matches(functions, &matches, LabelMap::by_number(functions.base), |_, _| false)
    }

    fn of_matches(
        functions: Pair<&'a Function>,
        matches: &[Pair<usize>],
        labels: LabelMap<'a>,
        numbers_are_excused: impl Fn(usize, &Line) -> bool,
    ) -> Self {
        let ends = functions.map(|function| function.lines().len());
        let mut rows = Vec::with_capacity(ends.base + ends.diff - matches.len());
        let mut next = Pair::new(0, 0);
        for &at in matches.iter().chain([&ends]) {
            if at != next {
                let alone = |base, diff| Row { lines: Pair::new(base, diff), likeness: Likeness::Unmatched };
                rows.extend((next.base..at.base).map(|line| alone(Some(line), None)));
                rows.extend((next.diff..at.diff).map(|line| alone(None, Some(line))));
            }
            if at != ends {
                let lines = Pair::of(|side| functions[side].lines()[at[side]]);
                let likeness = likeness(lines, &labels, || numbers_are_excused(at.base, lines.base));
                rows.push(Row { lines: at.map(Some), likeness });
            }
            next = at.map(|at| at + 1);
        }
        Alignment { functions, rows, labels }
    }

    pub fn shows_change(&self) -> bool {
        self.rows.iter().any(|row| row.likeness != Likeness::Same)
    }

    /// A row's lines, each with its side and its place there.
    pub fn lines_of(&self, row: &Row) -> impl Iterator<Item = (Side, usize, &'a Line)> + use<'a> {
        let functions = self.functions;
        let lines = row.lines;
        Side::BOTH.into_iter().filter_map(move |side| Some((side, lines[side]?, functions[side].lines()[lines[side]?])))
    }
}

/// Whether two lines differ in a number that is not a stack offset.
fn numbers_differ(lines: Pair<&Line>) -> bool {
    lines.base.keys.exact != lines.diff.keys.exact && lines.base.keys.constants != lines.diff.keys.constants
}

fn likeness(lines: Pair<&Line>, labels: &LabelMap<'_>, numbers_are_excused: impl Fn() -> bool) -> Likeness {
    if std::ptr::eq(lines.base, lines.diff) && lines.base.label.is_none() {
        return Likeness::Same;
    }
    let keys = lines.map(|line| &line.keys);
    if !lines.base.refers_like(lines.diff) || (keys.base.exact != keys.diff.exact && keys.base.loose != keys.diff.loose)
    {
        return Likeness::Operands;
    }
    let has_other_numbers = numbers_differ(lines);
    if has_other_numbers && !numbers_are_excused() {
        return if lines.base.operation == Operation::Padding { Likeness::Placement } else { Likeness::Operands };
    }
    if lines.base.label.or(lines.diff.label).is_some() && !labels.agree(lines) {
        Likeness::Placement
    } else if keys.base.exact == keys.diff.exact {
        Likeness::Same
    } else if keys.base.without_registers == keys.diff.without_registers {
        Likeness::Registers
    } else if has_other_numbers && keys.base.slots == keys.diff.slots {
        if keys.base.without_numbers == keys.diff.without_numbers { Likeness::Same } else { Likeness::Registers }
    } else if lines.base.data != lines.diff.data {
        Likeness::Operands
    } else {
        Likeness::Placement
    }
}
