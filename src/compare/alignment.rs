//! The two sides of a function, line by line and with their labels paired, as a diff shows them.

use super::labels::LabelMap;
use super::partners::{Likeness, Partners, Row};
use crate::asm::{Function, Line, LineKind};
use crate::model::{Pair, Side};

pub struct Alignment<'a> {
    pub partners: Partners<'a>,
    /// Every line of both sides, in order.
    pub rows: Vec<Row>,
    pub labels: LabelMap<'a>,
}

impl<'a> Alignment<'a> {
    pub fn new(mut partners: Partners<'a>) -> Self {
        let labels = LabelMap::new(partners.functions, &mut partners.matches);
        Self::with_labels(partners, labels)
    }

    /// Excuses nothing: every number counts, those of labels too. It shows a change that [`Alignment::new`] would hide.
    pub fn strict(functions: Pair<&'a Function>) -> Self {
        let mut partners = Partners::strict(functions);
        partners.matches.retain(|at| {
            let lines = Pair::of(|side| functions[side].lines()[at[side]]);
            lines.base.kind != LineKind::Label || lines.base.label == lines.diff.label
        });
        Self::with_labels(partners, LabelMap::by_number(functions.base))
    }

    fn with_labels(partners: Partners<'a>, labels: LabelMap<'a>) -> Self {
        let mut rows = Vec::with_capacity(partners.matches.len());
        partners.for_each_row(|row| {
            let leads_elsewhere = row.lines.both().is_some_and(|at| !labels.agree(partners.lines(at)));
            let least = if leads_elsewhere { Likeness::Placement } else { Likeness::Same };
            rows.push(Row { likeness: row.likeness.max(least), ..row });
        });
        Alignment { partners, rows, labels }
    }

    pub fn shows_change(&self) -> bool {
        self.rows.iter().any(|row| row.likeness != Likeness::Same)
    }

    /// A row's lines, each with its side and its place there.
    pub fn lines_of(&self, row: &Row) -> impl Iterator<Item = (Side, usize, &'a Line)> + use<'a> {
        let functions = self.partners.functions;
        let lines = row.lines;
        Side::BOTH.into_iter().filter_map(move |side| Some((side, lines[side]?, functions[side].lines()[lines[side]?])))
    }
}
