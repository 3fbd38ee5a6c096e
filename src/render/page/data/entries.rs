//! The changed and the one-sided methods as one numbered sequence, and its order in the list.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::ops::Range;

use rayon::prelude::*;

use super::Interner;
use crate::merge::Merged;
use crate::model::{Account, Diff, Method, OneSided, Pair, Side, Tier};
use crate::report::Report;

/// An entry's number is its place among the report's changed methods. The one-sided methods follow those.
pub struct Entries<'a> {
    pub report: &'a Report<'a>,
    /// Each with its place among its result's one-sided methods.
    one_sided: Vec<(&'a Merged, &'a OneSided, u32)>,
    /// The address of each result in `report.asm`, by which an entry finds its result's place there.
    results: Interner<usize>,
}

/// One method in one collection on one platform.
pub struct Entry<'a> {
    /// Its place in `report.asm`.
    pub result: usize,
    pub of: &'a Merged,
    pub name: &'a str,
    pub file: Option<&'a str>,
    pub context: u32,
    pub tier: Option<Tier>,
    pub tier_name: Option<&'a str>,
    pub bytes: Pair<u32>,
    pub pattern: Option<u32>,
    pub diff: Option<&'a Diff>,
    /// Exactly one of `method` and `only_in` is set.
    pub method: Option<&'a Method>,
    pub only_in: Option<Side>,
}

/// An entry in the list. Rows of one name are next to each other.
#[derive(Clone, Copy)]
pub struct Row {
    /// The name's place in the order of names.
    pub name: u32,
    pub entry: u32,
}

impl<'a> Entries<'a> {
    pub fn new(report: &'a Report<'a>) -> Self {
        let one_sided =
            |&of: &&'a Merged| of.measurement.one_sided.iter().zip(0..).map(move |(method, at)| (of, method, at));
        Entries {
            report,
            one_sided: report.asm.iter().flat_map(one_sided).collect(),
            results: report.asm.iter().map(|&of| std::ptr::from_ref(of).addr()).collect(),
        }
    }

    pub fn numbers(&self) -> Range<u32> {
        0..(self.report.changed.len() + self.one_sided.len()) as u32
    }

    /// Inlined, so that a pass over a million entries reads only the fields that it needs.
    #[inline]
    pub fn get(&self, entry: u32) -> Entry<'a> {
        let entry = entry as usize;
        let result =
            |of: &Merged| self.results.get_index_of(&std::ptr::from_ref(of).addr()).expect("methods come from results");
        if let Some(changed) = self.report.changed.get(entry) {
            let method = changed.method;
            return Entry {
                result: result(changed.of),
                of: changed.of,
                name: &method.name,
                file: method.file.as_deref(),
                context: method.context,
                tier: method.tier,
                tier_name: method.tier_name.as_deref(),
                bytes: method.bytes,
                pattern: self.report.pattern_of[entry],
                diff: method.diff.as_deref(),
                method: Some(method),
                only_in: None,
            };
        }
        let (of, method, context) = self.one_sided[entry - self.report.changed.len()];
        Entry {
            result: result(of),
            of,
            name: &method.name,
            file: Some(&method.file),
            context,
            tier: Some(method.tier),
            tier_name: method.tier_name.as_deref(),
            bytes: Pair::on(method.side, method.bytes),
            pattern: None,
            diff: method.diff.as_deref(),
            method: None,
            only_in: Some(method.side),
        }
    }

    /// The rows' entries are scattered in memory. Fetching many before any is used lets their cache misses overlap.
    pub fn of_rows<'r>(&'r self, rows: &'r [Row]) -> impl Iterator<Item = (Row, Entry<'a>)> + 'r {
        rows.chunks(256).flat_map(|rows| rows.iter().map(|&row| (row, self.get(row.entry))).collect::<Vec<_>>())
    }

    /// Every entry, by name whatever its case. That order compresses best, and spares the script a sort.
    pub fn rows(&self) -> Vec<Row> {
        let mut names = Interner::default();
        let row = |entry: u32| {
            let own = self.get(entry);
            // Nothing says that two unnamed contexts are one method.
            let key = (own.name, own.name.is_empty().then_some(entry));
            Row { name: names.insert_full(key).0 as u32, entry }
        };
        let mut rows: Vec<Row> = self.numbers().map(row).collect();
        let mut sorted: Vec<usize> = (0..names.len()).collect();
        sorted.par_sort_unstable_by(|&a, &b| caseless(names[a].0, names[b].0).then_with(|| names[a].cmp(&names[b])));
        let mut places = vec![0; sorted.len()];
        sorted.into_iter().zip(0..).for_each(|(name, place)| places[name] = place);
        rows.iter_mut().for_each(|row| row.name = places[row.name as usize]);
        rows.par_sort_unstable_by_key(|row| u64::from(row.name) << 32 | u64::from(row.entry));
        rows
    }
}

fn caseless(one: &str, other: &str) -> Ordering {
    // Neighbours share long namespaces, which are quicker to pass over eight bytes at a time.
    let [own, theirs] = [one, other].map(|name| name.as_bytes().as_chunks::<8>().0);
    let shared = own.iter().zip(theirs).take_while(|(own, theirs)| own == theirs).count() * 8;
    let [own, theirs] = [one, other].map(|name| name.as_bytes()[shared..].iter().map(u8::to_ascii_lowercase));
    own.cmp(theirs)
}

impl<'a> Entry<'a> {
    pub fn label(&self) -> Cow<'a, str> {
        self.method.map_or(self.name.into(), Method::label)
    }

    pub fn delta(&self) -> i64 {
        self.bytes.delta() as i64
    }

    pub fn account(&self) -> Option<&'a Account> {
        self.method?.account.as_deref()
    }
}
