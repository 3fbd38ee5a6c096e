//! One context's row.

use super::record::{Cell, Record};
use super::{Header, cell};
use crate::io::table;
use crate::model::{Decimal, MetricChange, Pair, Tier, Word};

/// The largest collections hold under a million contexts. The bound keeps the set of those seen under 13 MB.
const MAX_CONTEXT: u64 = 100_000_000;
/// A method would take days to compile with this many instructions. The bound keeps real sums far from overflowing.
const MAX_INSTRUCTIONS: u64 = 1 << 50;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Success,
    Miss,
    Error,
}

const COMPARED: Pair<Outcome> = Pair::new(Outcome::Success, Outcome::Success);

pub struct Row<'a> {
    record: &'a Record<'a>,
    header: &'a Header,
    pub context: u32,
    pub outcomes: Pair<Outcome>,
    pub tier: Tier,
    pub has_diff: bool,
    /// In a row that is not compared, this and `instructions` hold whatever one side got done, and are not summed.
    pub bytes: Pair<u32>,
    pub instructions: Pair<u64>,
}

/// The sum of each column that holds a metric. Whole numbers are kept apart because they add faster.
#[derive(Default)]
pub struct MetricSums {
    by_column: Vec<(i128, Decimal)>,
}

impl MetricSums {
    pub fn new(header: &Header) -> Self {
        Self { by_column: vec![(0, Decimal::ZERO); header.names.len()] }
    }

    pub fn named<'a>(&'a self, header: &'a Header) -> impl Iterator<Item = (String, Pair<Decimal>)> {
        let sum = |column: usize| {
            let (whole, mut sum) = self.by_column[column];
            sum += Decimal::whole(whole);
            sum
        };
        let sums = header.metric_columns.iter().map(move |columns| columns.map(sum));
        header.metrics.iter().map(|metric| metric.name.clone()).zip(sums)
    }
}

impl<'a> Row<'a> {
    /// `None` for an empty row, or for the header again, as when files are joined end to end.
    pub fn parse(record: &'a Record<'a>, header: &'a Header, ends_file: bool) -> Result<Option<Row<'a>>, String> {
        let columns = record.columns;
        let wanted = header.names.len();
        if columns < wanted || record.cell(header.context).plain.is_none() {
            let names_column = |(cell, name): (Cell<'_>, &String)| cell::word(cell.text, &[(name, ())]).is_some();
            if header.is_blank(record.text)
                || (columns >= wanted && record.cells().zip(&header.names).all(names_column))
            {
                return Ok(None);
            }
        }
        if ends_file && (columns < wanted || (columns == wanted && record.cell(columns - 1).text.is_empty())) {
            return Err(format!("the file is cut off in the middle of this row, at column {columns} of {wanted}"));
        }
        if columns < wanted
            || (columns > wanted && !record.cells().skip(wanted).all(|cell| table::bare(cell.text).is_empty()))
        {
            return Err(format!("the row has {columns} columns and the header has {wanted}: it is cut off or damaged"));
        }
        let outcomes = header.results.try_map(|column| header.explain(record.cell(column), outcome))?;
        let integer = |column, max| header.explain(record.cell(column), |cell| cell::integer(cell, max));
        let figures = |columns: Option<Pair<usize>>, max: u64| match columns {
            Some(columns) if outcomes == COMPARED => columns.try_map(|column| integer(column, max)),
            Some(columns) => Ok(columns.map(|column| integer(column, max).unwrap_or(0))),
            None => Ok(Pair::default()),
        };
        let boolean = |column| header.explain(record.cell(column), |cell| cell::boolean(cell.text));
        Ok(Some(Row {
            record,
            header,
            context: integer(header.context, MAX_CONTEXT)? as u32,
            outcomes,
            tier: if boolean(header.minopts)? { Tier::MinOpts } else { Tier::FullOpts },
            has_diff: boolean(header.has_diff)?,
            bytes: figures(header.size, u32::MAX.into())?.map(|bytes| bytes as u32),
            instructions: figures(header.instructions, MAX_INSTRUCTIONS)?,
        }))
    }

    pub fn is_compared(&self) -> bool {
        self.outcomes == COMPARED
    }

    pub fn name(&self) -> String {
        self.header.method.map(|column| self.record.cell(column).unquoted().trim().to_owned()).unwrap_or_default()
    }

    /// The JIT's own name for the tier, if it says more than `tier` does.
    pub fn tier_name(&self) -> Option<Word> {
        let name = self.record.cell(self.header.tier_name?).unquoted();
        let name = name.trim();
        (!name.is_empty() && !name.eq_ignore_ascii_case(self.tier.name())).then(|| name.into())
    }

    pub fn add_metrics(&self, sums: &mut MetricSums) -> Result<(), String> {
        for cell in self.record.nonzero.iter().filter(|cell| self.header.holds_metric.get(cell.column) == Some(&true)) {
            let (wholes, others) = &mut sums.by_column[cell.column];
            match cell.plain {
                Some(whole) => *wholes += i128::from(whole),
                None => *others += self.metric(*cell)?,
            }
        }
        Ok(())
    }

    /// `None` unless the two differ.
    pub fn moved_perfscore(&self) -> Result<Option<Pair<f64>>, String> {
        self.header.perfscore.map_or(Ok(None), |columns| self.moved(columns.map(|column| self.record.cell(column))))
    }

    pub fn moved_metrics(&self) -> Result<Box<[MetricChange]>, String> {
        let cells: Vec<_> = self.record.cells().collect();
        let mut moved = Vec::new();
        for (metric, columns) in self.header.metrics.iter().zip(&self.header.metric_columns) {
            let values = self.moved(columns.map(|column| cells[column]))?;
            moved.extend(values.map(|values| MetricChange(metric.name.as_str().into(), values)));
        }
        moved.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(moved.into())
    }

    fn moved(&self, cells: Pair<Cell<'_>>) -> Result<Option<Pair<f64>>, String> {
        if cells.base.text == cells.diff.text {
            return Ok(None);
        }
        // A `Decimal` is capped for the sake of sums, so a value at the cap is parsed again as a float.
        let value = |cell: Cell<'_>| {
            let uncapped =
                || cell.unquoted().trim().replace(',', ".").parse().ok().filter(|value: &f64| value.is_finite());
            self.metric(cell).map(|value| value.is_capped().then(uncapped).flatten().unwrap_or(value.to_f64()))
        };
        Ok(Some(cells.try_map(value)?).filter(Pair::differs))
    }

    fn metric(&self, cell: Cell<'_>) -> Result<Decimal, String> {
        let is_perfscore =
            self.header.perfscore.is_some_and(|columns| [columns.base, columns.diff].contains(&cell.column));
        // A spreadsheet that separates with something other than commas may use them as decimal marks.
        let sure_marks: &[u8] = match (self.header.separator, is_perfscore) {
            (b',', _) => b".",
            (_, true) => b".,",
            (_, false) => b"",
        };
        self.header.explain(cell, |cell| cell::number(cell.text, sure_marks))
    }
}

impl Header {
    /// Names the column if its cell cannot be read.
    fn explain<T>(&self, cell: Cell<'_>, parse: impl Fn(Cell<'_>) -> Result<T, String>) -> Result<T, String> {
        parse(cell).map_err(|reason| format!("column \"{}\": {reason}", self.names[cell.column]))
    }
}

fn outcome(cell: Cell<'_>) -> Result<Outcome, String> {
    let words = [("Success", Outcome::Success), ("Miss", Outcome::Miss), ("Error", Outcome::Error)];
    cell::word(cell.text, &words).ok_or_else(|| cell::expected("Success, Miss or Error", cell.text))
}
