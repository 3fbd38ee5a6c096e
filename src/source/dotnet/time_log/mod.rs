//! Reads what `DOTNET_JitTimeLogCsv` writes: a row for each compilation, with the cycles of each phase.
//!
//! All runs of a workload stream in step. They compile nearly the same methods in nearly the same order, so only the
//! few rows that wait for another run's are kept.

mod header;
mod run;

use std::collections::VecDeque;
use std::collections::hash_map::Entry;
use std::path::Path;

use foldhash::HashMap;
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
pub fn read(paths: Pair<&[&Path]>) -> Result<Timings, Fault> {
    // The diff's runs come first, so that its spelling of a name is the one shown.
    let opened = paths.diff.iter().chain(paths.base).map(|path| Run::open(path));
    let mut runs = opened.collect::<Result<Vec<Run>, Error>>()?;
    let mut phases = Vec::new();
    let counts: Vec<usize> = runs.iter_mut().map(|run| run.header.place_phases(&mut phases)).collect();
    runs.iter_mut().try_for_each(|run| run.read(phases.len()))?;
    let base = distinct(runs.split_off(paths.diff.len()));
    let mut runs = distinct(runs);
    let run_counts = Pair::new(base.len() as u32, runs.len() as u32);
    runs.extend(base);
    let mut occurrences = Occurrences {
        timings: Timings::new(phases.iter().map(|name| name.as_str().into()).collect(), run_counts),
        diff_runs: run_counts.diff as usize,
        // Releases that differ in their phases also spell signatures differently.
        folds_names: counts.iter().any(|&count| count != phases.len()),
        waiting: HashMap::default(),
        spare: Vec::new(),
        rows: vec![0; runs.len()],
        last_paired: vec![0; runs.len()],
    };
    let mut batch = Vec::new();
    while runs.iter().any(|run| run.has_unread() || !run.ready.is_empty()) || !batch.is_empty() {
        let needy = runs.par_iter_mut().filter(|run| run.ready.len() < READ_AHEAD && run.has_unread());
        let (outcomes, ()) = rayon::join(
            || needy.map(|run| run.read(phases.len())).collect::<Vec<_>>(),
            || batch.drain(..).for_each(|(run, row)| occurrences.add(run, row)),
        );
        outcomes.into_iter().collect::<Result<(), Fault>>()?;
        // No run gets ahead of one that has more to read.
        let steps = runs.iter().filter(|run| run.has_unread()).map(|run| run.ready.len()).min();
        for _ in 0..steps.unwrap_or_else(|| runs.iter().map(|run| run.ready.len()).max().unwrap_or(0)) {
            batch.extend(runs.iter_mut().enumerate().filter_map(|(at, run)| Some((at, run.ready.pop_front()?))));
        }
    }
    if let Some((at, reason)) = occurrences.fault() {
        return Err(Error::in_file(runs[at].path(), reason).into());
    }
    let unpaired = occurrences.waiting.values().filter_map(|rows| rows.queues.iter().map(VecDeque::len).max());
    occurrences.timings.leave_out(unpaired.sum::<usize>() as u64);
    Ok(occurrences.timings)
}

/// Drops the copies of a log, which would pass for runs without noise. No two real runs start with the same cycles.
fn distinct(runs: Vec<Run>) -> Vec<Run> {
    let mut kept = Vec::<Run>::new();
    for run in runs {
        if !kept.iter().any(|other| other.ready == run.ready) {
            kept.push(run);
        }
    }
    kept
}

/// The rows of one name that wait for the other runs.
struct Waiting {
    /// The name as the diff spells it, where names are folded.
    spelled: Option<String>,
    /// For each run, oldest first: a row's number in the run, and its cycles.
    queues: Vec<VecDeque<(u64, Vec<u64>)>>,
}

impl Waiting {
    fn new(runs: usize) -> Waiting {
        Waiting { spelled: None, queues: vec![VecDeque::new(); runs] }
    }
}

/// Pairs rows by name and occurrence.
struct Occurrences {
    timings: Timings,
    diff_runs: usize,
    folds_names: bool,
    waiting: HashMap<String, Waiting>,
    /// Emptied entries of `waiting`, kept so that the next name needs no allocation.
    spare: Vec<Waiting>,
    /// For each run, how many rows it has had. `last_paired` holds the number of its last row that was paired.
    rows: Vec<u64>,
    last_paired: Vec<u64>,
}

impl Occurrences {
    fn add(&mut self, run: usize, row: Row) {
        self.rows[run] += 1;
        let (key, spelled) = if self.folds_names { (names::fold(&row.name), Some(row.name)) } else { (row.name, None) };
        let mut entry = match self.waiting.entry(key) {
            Entry::Occupied(entry) => entry,
            vacant => vacant.insert_entry(self.spare.pop().unwrap_or_else(|| Waiting::new(self.rows.len()))),
        };
        let Waiting { spelled: shown, queues } = entry.get_mut();
        queues[run].push_back((self.rows[run], row.cycles));
        if run == 0 {
            *shown = spelled;
        }
        if queues.iter().any(VecDeque::is_empty) {
            return;
        }
        let mut cycles = Pair::of(|_| Vec::with_capacity(self.diff_runs));
        for (at, (number, row)) in queues.iter_mut().filter_map(VecDeque::pop_front).enumerate() {
            self.last_paired[at] = self.last_paired[at].max(number);
            cycles[if at < self.diff_runs { Side::Diff } else { Side::Base }].push(row);
        }
        let is_done = queues.iter().all(VecDeque::is_empty);
        self.timings.add(TimedMethod { name: shown.clone().unwrap_or_else(|| entry.key().clone()), cycles });
        if is_done {
            self.spare.push(entry.remove());
        }
    }

    /// The shortest run, if the methods that all runs share do not stand for the workload.
    fn fault(&self) -> Option<(usize, String)> {
        let (shortest, &least) = self.rows.iter().enumerate().min_by_key(|(_, rows)| **rows)?;
        let most = *self.rows.iter().max()?;
        let shared = self.timings.methods();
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
