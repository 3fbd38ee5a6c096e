//! One result of the run on its way along the chain.

use super::progress::Progress;
use super::{profile, rewrite};
use crate::merge::Merged;
use crate::model::{CollectionChanges, Measurement, Misfit, Overlap, Summary, Unfit, Word};

pub struct Follower<'a> {
    pub merged: &'a mut Merged,
    /// `None` until a summary fits.
    progress: Option<Progress>,
    /// False once a summary did not fit, since no later one can be taken off then.
    pub is_following: bool,
}

impl<'a> Follower<'a> {
    pub fn new(merged: &'a mut Merged) -> Self {
        Follower { merged, progress: None, is_following: true }
    }

    /// Takes one summary off the result, and returns what could not be taken off.
    pub fn step(&mut self, summary: &Summary, source: &Word, file: &str) -> Vec<Misfit> {
        if !self.is_following {
            return Vec::new();
        }
        let outcome = self.try_step(summary, source);
        self.is_following = outcome.is_ok();
        let Measurement { platform, collection, kind, .. } = &self.merged.measurement;
        let result = Some((platform.clone(), collection.clone(), *kind));
        let misfit = |reason| Misfit { file: file.to_owned(), result: result.clone(), reason };
        outcome.unwrap_or_else(|reason| vec![reason]).into_iter().map(misfit).collect()
    }

    fn try_step(&mut self, summary: &Summary, source: &Word) -> Result<Vec<Unfit>, Unfit> {
        if self.merged.measurement.profile.is_some() {
            return profile::take_off(self.merged, summary).map(|()| Vec::new());
        }
        let run = &mut self.merged.measurement;
        let host = self.merged.host.as_deref();
        let is_same = |stored: &&CollectionChanges<'_>| {
            (&*stored.platform, &*stored.name, stored.kind, stored.host.as_deref())
                == (&*run.platform, &*run.collection, run.kind, host)
        };
        let stored = summary.collections.iter().chain(&summary.other_collections).find(is_same).ok_or(Unfit::Absent)?;
        let is_first = self.progress.is_none();
        let progress = self.progress.get_or_insert_with(|| Progress::new(run, stored));
        let outcome =
            progress.check(run, stored, summary).map(|checked| progress.advance(run, stored, checked, source));
        self.progress.take_if(|_| is_first && outcome.is_err());
        outcome
    }

    /// Rewrites the result, and gives the overlap of each of its own diffs that has one.
    pub fn finish(&mut self) -> Vec<Overlap> {
        self.progress.take().map(|progress| rewrite::rewrite(self.merged, progress)).unwrap_or_default()
    }
}
