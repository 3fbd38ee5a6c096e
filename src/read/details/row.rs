//! One context's row.

use simd_csv::ZeroCopyByteRecord;

use super::{Header, cell};
use crate::model::{Decimal, MetricChange, Pair, Tier};

/// The largest collections hold under a million contexts. The bound keeps the set of those seen under 13 MB.
const MAX_CONTEXT: u64 = 100_000_000;
/// Sums over any number of rows that a disk can hold stay exact.
const MAX_INSTRUCTIONS: u64 = 1 << 50;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Success,
    Miss,
    Error,
}

pub struct Row<'a> {
    record: &'a ZeroCopyByteRecord<'a>,
    header: &'a Header,
    pub context: u32,
    pub outcomes: Pair<Outcome>,
    pub tier: Tier,
    pub has_diff: bool,
    /// Leftovers unless the row is compared, like `instructions`.
    pub bytes: Pair<u32>,
    pub instructions: Pair<u64>,
}

/// Sums of the header's metrics, in its order. Whole numbers are kept apart because they add faster.
pub struct MetricSums {
    whole: Vec<Pair<u128>>,
    rest: Vec<Pair<Decimal>>,
}

impl MetricSums {
    pub fn new(header: &Header) -> Self {
        Self { whole: vec![Pair::default(); header.metrics.len()], rest: vec![Pair::default(); header.metrics.len()] }
    }

    pub fn sums(&self) -> impl Iterator<Item = Pair<Decimal>> {
        self.whole.iter().zip(&self.rest).map(|(whole, &rest)| {
            let mut sum = whole.map(|sum| Decimal::whole(sum as i128));
            sum += rest;
            sum
        })
    }
}

impl<'a> Row<'a> {
    /// `None` for an empty row, or for the header again, as when files are joined end to end.
    pub(super) fn parse(
        record: &'a ZeroCopyByteRecord<'a>,
        header: &'a Header,
        is_cut: impl Fn() -> bool,
    ) -> Result<Option<Row<'a>>, String> {
        let first = record.get(header.context).unwrap_or_default();
        if cell::plain_integer(first).is_none() {
            let is_header =
                || record.iter().zip(&header.names).all(|(cell, name)| cell::word(cell, &[(name, ())]).is_some());
            if header.is_blank(record.as_slice()) || is_header() {
                return Ok(None);
            }
        }
        let (found, wanted) = (record.len(), header.names.len());
        let ends_empty = found == wanted && record.get(found - 1).is_some_and(<[u8]>::is_empty);
        if (found < wanted || ends_empty) && is_cut() {
            return Err(format!("the file is cut off in the middle of this row, at column {found} of {wanted}"));
        }
        if found < wanted || (found > wanted && !record.iter().skip(wanted).all(|cell| cell::bare(cell).is_empty())) {
            return Err(format!("the row has {found} columns and the header has {wanted}: it is cut off or damaged"));
        }
        let cells = Cells { record, header };
        let outcomes = header.results.try_map(|column| cells.read(column, outcome))?;
        let is_compared = outcomes == Pair::new(Outcome::Success, Outcome::Success);
        let figures = |columns: Option<Pair<usize>>, max: u64| {
            let figure = |column| {
                cells.read(column, |cell| {
                    cell::integer(cell, max).or_else(|reason| if is_compared { Err(reason) } else { Ok(0) })
                })
            };
            columns.map_or(Ok(Pair::default()), |columns| columns.try_map(figure))
        };
        Ok(Some(Row {
            record,
            header,
            context: cells.read(header.context, |cell| cell::integer(cell, MAX_CONTEXT))? as u32,
            outcomes,
            tier: if cells.read(header.minopts, cell::boolean)? { Tier::MinOpts } else { Tier::FullOpts },
            has_diff: cells.read(header.has_diff, cell::boolean)?,
            bytes: figures(header.size, u32::MAX.into())?.map(|bytes| bytes as u32),
            instructions: figures(header.instructions, MAX_INSTRUCTIONS)?,
        }))
    }

    pub fn is_compared(&self) -> bool {
        self.outcomes == Pair::new(Outcome::Success, Outcome::Success)
    }

    pub fn name(&self) -> String {
        let name = self.header.method.and_then(|column| self.record.unescape(column)).unwrap_or_default();
        String::from_utf8_lossy(cell::bare(&name)).into_owned()
    }

    /// Adds this row's metrics to `sums`, and returns its PerfScore if the file has that.
    pub fn add_metrics(&self, sums: &mut MetricSums) -> Result<Option<Pair<f64>>, String> {
        // This loop sees nine tenths of a file's cells, nearly all of them small whole numbers.
        let plain = |column: usize| self.record.get(column).and_then(cell::plain_integer);
        let mut perfscore = None;
        for (at, (columns, whole)) in self.header.metric_columns.iter().zip(&mut sums.whole).enumerate() {
            let is_perfscore = Some(at) == self.header.perfscore;
            if !is_perfscore
                && let Some(base) = plain(columns.base)
                && let Some(diff) = plain(columns.diff)
            {
                whole.base += u128::from(base);
                whole.diff += u128::from(diff);
                continue;
            }
            let values = self.metric(at)?;
            sums.rest[at] += values;
            if is_perfscore {
                perfscore = Some(values.map(Decimal::to_f64));
            }
        }
        Ok(perfscore)
    }

    pub fn moved_metrics(&self) -> Result<Box<[MetricChange]>, String> {
        let mut moved = Vec::new();
        for (at, columns) in self.header.metric_columns.iter().enumerate() {
            if columns.map(|column| self.record.get(column)).differs() {
                let values = self.metric(at)?;
                let change = || MetricChange(self.header.metrics[at].name.as_str().into(), values.map(Decimal::to_f64));
                moved.extend(values.differs().then(change));
            }
        }
        moved.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(moved.into())
    }

    fn metric(&self, at: usize) -> Result<Pair<Decimal>, String> {
        // A spreadsheet that separates with something other than commas may use them as decimal marks.
        let sure_marks: &[u8] = match (self.header.separator, Some(at) == self.header.perfscore) {
            (b',', _) => b".",
            (_, true) => b".,",
            (_, false) => b"",
        };
        let cells = Cells { record: self.record, header: self.header };
        self.header.metric_columns[at].try_map(|column| cells.read(column, |cell| cell::number(cell, sure_marks)))
    }
}

struct Cells<'a> {
    record: &'a ZeroCopyByteRecord<'a>,
    header: &'a Header,
}

impl Cells<'_> {
    fn read<T>(&self, column: usize, parse: impl Fn(&[u8]) -> Result<T, String>) -> Result<T, String> {
        let cell = self.record.get(column).unwrap_or_default();
        parse(cell).map_err(|reason| format!("column \"{}\": {reason}", self.header.names[column]))
    }
}

fn outcome(cell: &[u8]) -> Result<Outcome, String> {
    let words = [("Success", Outcome::Success), ("Miss", Outcome::Miss), ("Error", Outcome::Error)];
    cell::word(cell, &words).ok_or_else(|| cell::expected("Success, Miss or Error", cell))
}
