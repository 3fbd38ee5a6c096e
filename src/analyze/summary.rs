//! One metric's totals and rankings.

use std::cmp::Ordering;

use super::Analysis;
use crate::model::{Decimal, Pair, Side};
use crate::source::dotnet::metrics::ListingMetric;

#[derive(Debug, Clone, Copy)]
pub struct SummaryOptions {
    /// The length of each top list.
    pub count: usize,
    /// Whether one-sided methods count toward the totals.
    pub reconcile: bool,
}

#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub file: &'a str,
    /// Empty for a whole file.
    pub name: &'a str,
    pub values: Pair<Decimal>,
    pub listings: Pair<u32>,
    pub changed: u32,
}

/// Files or methods, by what the metric did in them.
#[derive(Default)]
pub struct Classes<'a> {
    /// The largest change first, like `regressed`.
    pub improved: Vec<Entry<'a>>,
    pub regressed: Vec<Entry<'a>>,
    /// The code changed, and the metric's sum did not.
    pub level: Vec<Entry<'a>>,
    pub unchanged: u64,
}

pub struct Summary<'a> {
    pub metric: &'static ListingMetric,
    pub options: SummaryOptions,
    pub totals: Pair<Decimal>,
    pub files: Classes<'a>,
    pub methods: Classes<'a>,
    /// The methods that only one side has, under that side, the largest first.
    pub one_sided: Pair<Vec<Entry<'a>>>,
}

impl<'a> Classes<'a> {
    pub fn moved(&self) -> usize {
        self.improved.len() + self.regressed.len()
    }

    fn add(&mut self, entry: Entry<'a>) {
        match entry.values.diff.cmp(&entry.values.base) {
            Ordering::Less => self.improved.push(entry),
            Ordering::Greater => self.regressed.push(entry),
            Ordering::Equal if entry.changed > 0 => self.level.push(entry),
            Ordering::Equal => self.unchanged += 1,
        }
    }

    fn sort(&mut self) {
        [&mut self.improved, &mut self.regressed, &mut self.level].into_iter().for_each(|entries| sort(entries));
    }
}

fn sort(entries: &mut [Entry<'_>]) {
    entries.sort_by_key(|entry| {
        (
            -entry.values.delta().abs(),
            std::cmp::Reverse(if entry.name.is_empty() { entry.changed } else { 0 }),
            entry.name,
            entry.file,
        )
    });
}

impl<'a> Summary<'a> {
    pub fn new(analysis: &'a Analysis<'_>, metric: &'static ListingMetric, options: SummaryOptions) -> Self {
        let column = analysis.column_of(metric);
        let (files, methods, one_sided) = Default::default();
        let mut summary = Summary { metric, options, totals: Pair::default(), files, methods, one_sided };
        for file in analysis.compared() {
            let path = file.pair.names.base.as_str();
            let (unchanged, unchanged_sums) = &file.unchanged;
            let mut whole = Entry {
                file: path,
                name: "",
                values: unchanged_sums[column].unwrap_or_default(),
                listings: Pair::default(),
                changed: 0,
            };
            summary.methods.unchanged += unchanged;
            for (name, sums) in &file.differing {
                let entry = Entry {
                    file: path,
                    name,
                    values: sums.values[column].unwrap_or_default(),
                    listings: sums.listings,
                    changed: sums.changed,
                };
                whole.changed += entry.changed;
                match sums.only_in() {
                    Some(side) => summary.one_sided[side].push(entry),
                    None => summary.methods.add(entry),
                }
                if options.reconcile || sums.only_in().is_none() {
                    whole.values += entry.values;
                }
            }
            summary.totals += whole.values;
            summary.files.add(whole);
        }
        summary.files.sort();
        summary.methods.sort();
        Side::BOTH.into_iter().for_each(|side| sort(&mut summary.one_sided[side]));
        summary
    }

    pub fn one_sided_totals(&self) -> Pair<Decimal> {
        let mut totals = Pair::default();
        self.one_sided.base.iter().chain(&self.one_sided.diff).for_each(|entry| totals += entry.values);
        totals
    }

    /// The geometric mean of diff over base, for the methods in which the metric moved and is above 0 on both sides.
    pub fn geomean(&self) -> Option<f64> {
        let moved =
            self.methods.improved.iter().chain(&self.methods.regressed).map(|entry| entry.values.map(Decimal::to_f64));
        let logs: Vec<f64> = moved
            .filter(|values| values.base > 0.0 && values.diff > 0.0)
            .map(|values| (values.diff / values.base).ln())
            .collect();
        (!logs.is_empty()).then(|| (logs.iter().sum::<f64>() / logs.len() as f64).exp())
    }

    /// `entries` again, with the largest change in percent first.
    pub fn by_percent(entries: &[Entry<'a>]) -> Vec<Entry<'a>> {
        let mut entries = entries.to_vec();
        let size = |entry: &Entry<'_>| entry.values.percent().map_or(f64::INFINITY, f64::abs);
        entries.sort_by(|a, b| size(b).total_cmp(&size(a)).then_with(|| (a.name, a.file).cmp(&(b.name, b.file))));
        entries
    }

    pub(super) fn lists_file(&self, name: &str) -> bool {
        [&self.files.improved, &self.files.regressed]
            .iter()
            .any(|top| top.iter().take(self.options.count).any(|entry| entry.file == name))
    }
}
