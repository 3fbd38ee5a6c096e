//! A folder of summaries as the history of a branch: its commits in order, and what each one changed.

mod methods;
mod order;
mod step;

use std::collections::BTreeSet;
use std::path::PathBuf;

use rayon::prelude::*;

use crate::error::{Error, Result};
use crate::io::files::MIB;
use crate::load;
use crate::model::Word;
pub use methods::{MethodChange, Names};
pub use order::Gap;
pub use step::{Measure, Step};

/// About how many bytes of summaries are read in parallel.
const BATCH_BYTES: u64 = 16 * MIB;

pub struct History {
    /// Every step comes after the one that it follows.
    pub steps: Vec<Step>,
    pub gaps: Vec<Gap>,
    /// In name order.
    pub platforms: Vec<Word>,
    pub names: Names,
    /// Only the methods whose names hold this text are kept.
    pub wanted: Option<String>,
    /// The files that gave a step. `faults` has the errors of those that could not.
    pub files: Vec<PathBuf>,
    pub faults: Vec<Error>,
}

/// Steps that follow each other with no gap and no failed run, so that their changes add up.
pub struct Stretch {
    pub steps: Vec<usize>,
    pub platform: Word,
}

impl History {
    /// `outputs` are about to be written, and are no fault if an earlier run left them among the summaries.
    pub fn read(paths: &[PathBuf], wanted: Option<&str>, outputs: &[&PathBuf]) -> Result<History> {
        let mut summary_files = Vec::new();
        let mut faults = Vec::new();
        for path in paths {
            match path.metadata().map_err(Error::cannot("open", path))?.is_dir() {
                true => load::summaries_in(path)
                    .for_each(|file| file.map_or_else(|it| faults.push(it), |it| summary_files.push(it))),
                false => summary_files.push(path.clone()),
            }
        }
        summary_files.sort();
        let is_output = |file: &PathBuf| {
            file.canonicalize().is_ok_and(|file| outputs.iter().any(|it| it.canonicalize().is_ok_and(|it| it == file)))
        };
        let mut steps = Vec::new();
        let mut names = Names::default();
        let mut files = Vec::new();
        let mut rest = &summary_files[..];
        while !rest.is_empty() {
            let mut bytes = 0;
            let fits = |file: &&PathBuf| {
                bytes += file.metadata().map_or(0, |file| file.len());
                bytes <= BATCH_BYTES
            };
            let batch;
            (batch, rest) = rest.split_at(rest.iter().take_while(fits).count().max(1));
            let read: Vec<_> = batch.par_iter().map(|file| Step::read(file, wanted, names.kept())).collect();
            for (file, step) in batch.iter().zip(read) {
                match step {
                    Ok((mut step, own_names)) => {
                        names.adopt(&mut step.methods, &own_names);
                        steps.push(step);
                        files.push(file.clone());
                    }
                    Err(_) if is_output(file) => {}
                    Err(fault) => faults.push(fault),
                }
            }
            names.fit(steps.iter_mut().map(|step| &mut step.methods).collect());
        }
        if steps.is_empty() {
            let places: Vec<_> = paths.iter().map(|path| path.display().to_string()).collect();
            let none = Error::new(format_args!("no summary in {}: write them with --json", places.join(", ")));
            return Err(faults.into_iter().next().unwrap_or(none));
        }
        let (steps, gaps) = order::arrange(steps);
        let platforms: BTreeSet<&Word> = steps.iter().flat_map(|step| &step.platforms).map(|it| &it.name).collect();
        let platforms = platforms.into_iter().cloned().collect();
        Ok(History { steps, gaps, platforms, names, wanted: wanted.map(str::to_owned), files, faults })
    }

    /// Code size first, then throughput, sections and metrics.
    pub fn measures(&self) -> BTreeSet<&Measure> {
        let platforms = self.steps.iter().flat_map(|step| &step.platforms);
        platforms.flat_map(|platform| &platform.changes).map(|(measure, _)| measure).collect()
    }

    /// The steps that moved a measure, each with the platform on which it did most. The largest move is first.
    pub fn ranking(&self, measure: &Measure) -> Vec<(&Step, &Word, f64)> {
        let largest_first = |&(.., a): &(_, _, f64), &(.., b): &(_, _, f64)| b.abs().total_cmp(&a.abs());
        let largest = |step| {
            let moves = self.platforms.iter().filter_map(|on| Some((step, on, Step::change(step, on, measure)?)));
            moves.filter(|&(.., change)| measure.is_visible(change)).min_by(largest_first)
        };
        let mut ranking: Vec<_> = self.steps.iter().filter_map(largest).collect();
        ranking.sort_by(largest_first);
        ranking
    }

    /// The step whose sums this one adds to: its parent, unless that measured more or fewer collections.
    pub fn summed_parent(&self, step: &Step) -> Option<usize> {
        step.parent.filter(|&parent| !step.measures_otherwise(&self.steps[parent]))
    }

    /// The stretches of one platform, oldest first. A step on a branch is in none.
    pub fn stretches(&self, platform: &Word) -> Vec<Stretch> {
        let is_counted =
            |step: &Step| !step.is_branch && step.platforms.iter().any(|it| it.name == *platform && it.is_whole);
        let counted: Vec<usize> = (0..self.steps.len()).filter(|&at| is_counted(&self.steps[at])).collect();
        let unbroken = counted.chunk_by(|&before, &at| self.summed_parent(&self.steps[at]) == Some(before));
        unbroken.map(|steps| Stretch { steps: steps.to_vec(), platform: platform.clone() }).collect()
    }

    /// `None` unless every step of the stretch measured it.
    pub fn total(&self, stretch: &Stretch, measure: &Measure) -> Option<f64> {
        let mut changes = stretch.steps.iter().map(|&at| self.steps[at].change(&stretch.platform, measure));
        changes.try_fold(0.0, |sum, change| Some(sum + change? * measure.weight_after(sum)))
    }
}
