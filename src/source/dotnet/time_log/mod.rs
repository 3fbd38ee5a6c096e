//! Reads what `DOTNET_JitTimeLogCsv` writes: a row for each compilation, with the cycles of each phase.
//!
//! All runs of a workload stream in step. They compile nearly the same methods in nearly the same order, so only the
//! few rows that wait for another run's are kept.

mod header;
mod run;

use std::collections::hash_map::Entry;
use std::path::Path;

use foldhash::HashMap;
use indicatif::ProgressBar;
use rayon::prelude::*;

use super::names;
use crate::error::Error;
use crate::model::{Pair, Side, TimedMethod, Timings};
use header::{Header, Row};
use run::Run;

/// Identical runs differ by a method or two. A run that lacks a larger share of the last methods was cut.
const MAX_LOST_PERCENT: u64 = 10;
/// A run with fewer rows at hand reads more, so that most runs read at the same time.
const READ_AHEAD: usize = 512;

pub enum Fault {
    /// The workload cannot be compared.
    Damaged(Error),
    /// A file holds several runs, and an old one may be of any compiler.
    PiledUp(Error),
}

impl From<Error> for Fault {
    fn from(error: Error) -> Fault {
        Fault::Damaged(error)
    }
}

pub fn recognizes(head: &[u8]) -> bool {
    const TITLE_ROWS: usize = 20;
    head.split(|&byte| byte == b'\n').take(TITLE_ROWS).any(|line| Header::parse(line).is_some())
}

/// Sums the methods that every run compiled. Each side has at least one file.
pub fn read(paths: Pair<&[&Path]>, progress: &ProgressBar) -> Result<Timings, Fault> {
    // The diff's runs come first, so that its spelling of a name is the one shown.
    let opened = paths.diff.iter().chain(paths.base).map(|path| Run::open(path, progress));
    let mut runs = opened.collect::<Result<Vec<Run>, Error>>()?;
    let mut phases = Vec::new();
    let counts: Vec<usize> = runs.iter_mut().map(|run| run.header.place_phases(&mut phases)).collect();
    let mut pairing = Pairing {
        timings: Timings::new(
            phases.iter().map(|name| name.as_str().into()).collect(),
            paths.map(|it| it.len() as u32),
        ),
        diff_runs: paths.diff.len(),
        // Releases that differ in their phases also spell signatures differently.
        folds_names: counts.iter().any(|&count| count != phases.len()),
        waiting: HashMap::default(),
        rows: vec![0; runs.len()],
        last_paired: vec![0; runs.len()],
    };
    while runs.iter().any(Run::has_unread) {
        let needy = runs.par_iter_mut().filter(|run| run.ready.len() < READ_AHEAD && run.has_unread());
        let outcomes: Vec<_> = needy.map(|run| run.read(phases.len())).collect();
        outcomes.into_iter().collect::<Result<(), Fault>>()?;
        // No run gets ahead of one that has more to read.
        let steps = runs.iter().filter(|run| run.has_unread()).map(|run| run.ready.len()).min();
        for _ in 0..steps.unwrap_or_else(|| runs.iter().map(|run| run.ready.len()).max().unwrap_or(0)) {
            for (at, run) in runs.iter_mut().enumerate() {
                run.ready.pop_front().into_iter().for_each(|row| pairing.add(at, row));
            }
        }
    }
    if let Some((at, reason)) = pairing.fault() {
        return Err(Error::in_file(runs[at].path(), reason).into());
    }
    let unpaired = pairing.waiting.values().filter_map(|queues| queues.iter().map(Vec::len).max());
    pairing.timings.leave_out(unpaired.sum::<usize>() as u64);
    Ok(pairing.timings)
}

/// Pairs rows by name and occurrence.
struct Pairing {
    timings: Timings,
    diff_runs: usize,
    folds_names: bool,
    /// By name, each run's rows that wait for the other runs, oldest first, with their numbers in the run.
    waiting: HashMap<String, Vec<Vec<(u64, Row)>>>,
    /// For each run, like `last_paired`, which is the number of a row.
    rows: Vec<u64>,
    last_paired: Vec<u64>,
}

impl Pairing {
    fn add(&mut self, run: usize, row: Row) {
        self.rows[run] += 1;
        let key = if self.folds_names { names::fold(&row.name) } else { row.name.clone() };
        let mut entry = match self.waiting.entry(key) {
            Entry::Occupied(entry) => entry,
            vacant => vacant.insert_entry(self.rows.iter().map(|_| Vec::new()).collect()),
        };
        let queues = entry.get_mut();
        queues[run].push((self.rows[run], row));
        if queues.iter().any(Vec::is_empty) {
            return;
        }
        let mut method = TimedMethod { name: std::mem::take(&mut queues[0][0].1.name), cycles: Pair::default() };
        for (at, queue) in queues.iter_mut().enumerate() {
            let (number, row) = queue.remove(0);
            self.last_paired[at] = self.last_paired[at].max(number);
            method.cycles[if at < self.diff_runs { Side::Diff } else { Side::Base }].push(row.cycles);
        }
        if queues.iter().all(Vec::is_empty) {
            entry.remove();
        }
        self.timings.add(method);
    }

    /// The shortest run, if the methods that all runs share do not stand for the workload.
    fn fault(&self) -> Option<(usize, String)> {
        let (shortest, &least) = self.rows.iter().enumerate().min_by_key(|(_, rows)| **rows)?;
        let (most, shared) = (*self.rows.iter().max()?, self.timings.methods());
        let is_lost = |lost: u64| lost > 1 && lost * 100 > most * MAX_LOST_PERCENT;
        let has_lost_tail = self.rows.iter().zip(&self.last_paired).any(|(rows, last)| is_lost(rows - last));
        if least == 0 {
            Some((shortest, "it has a header and no rows".to_owned()))
        } else if has_lost_tail && is_lost(most - least) {
            Some((shortest, format!("it is cut short: it has {least} methods, where another run has {most}")))
        } else if shared * 2 < most {
            Some((shortest, format!("only {shared} of {most} methods are in every run, so these are not one workload")))
        } else {
            None
        }
    }
}
