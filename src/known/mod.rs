//! Takes known diffs off a run, so that it reads as if it had been compared with the end of their chain.
//!
//! Here "main" is the stale base with the known changes so far applied. The report is made from the rewritten run.

mod change;
mod follower;
mod profile;
mod progress;
mod rewrite;
mod route;
mod sums;
mod tracks;

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;

use crate::load::{Store, Stored, read_summary};
use crate::merge::{Merged, Run};
use crate::model::{Known, Misfit, Provenance, Summary, Unfit, Word, may_be_same_commit, same_commit};
use follower::Follower;

pub fn take_off(run: &mut Run, store: &Store) {
    if store.summaries.is_empty() && store.folders.is_empty() {
        return;
    }
    // Each platform's job finds its own baseline, so each may need another chain.
    let mut by_baseline = BTreeMap::<_, Vec<&mut Merged>>::new();
    for merged in &mut run.measurements {
        let job = &merged.provenance[0];
        by_baseline.entry((job.commits.base.clone(), job.wanted_base_commit.clone())).or_default().push(merged);
    }
    let mut known = Known::default();
    let mut ends = Vec::new();
    for ((base, wanted), results) in by_baseline {
        let (route, misfits) = route::find(store, base.as_deref(), wanted.as_deref());
        known.misfits.extend(misfits);
        ends.push(follow(&route, results, &mut known));
    }
    if let Some(first) = ends.iter().flatten().next().filter(|_| ends.iter().all(Option::is_some)) {
        run.given = rebased(&run.given, first);
    }
    let mut told = Vec::new();
    for misfit in std::mem::take(&mut known.misfits) {
        if !told.contains(&misfit) {
            told.push(misfit);
        }
    }
    run.known = Some(Known { misfits: told, ..known });
}

/// Takes each summary off the results in turn, up to the first that cannot be read. Returns the commits that they were
/// moved through, or `None` if a summary did not fit some result.
fn follow(route: &[&Stored], results: Vec<&mut Merged>, known: &mut Known) -> Option<Vec<String>> {
    let mut results: Vec<Follower<'_>> = results.into_iter().map(Follower::new).collect();
    let mut commits = Vec::new();
    let mut all_fit = true;
    for stored in route {
        let file = stored.path.display().to_string();
        let loaded;
        let summary: &Summary = match &stored.held {
            Some(summary) => summary,
            None => match read_summary(&stored.path) {
                Ok(summary) => {
                    loaded = summary;
                    &loaded
                }
                Err(error) => {
                    known.misfits.push(Misfit { file, result: None, reason: Unfit::Unreadable(error.to_string()) });
                    break;
                }
            },
        };
        let source = Word::from(stored.link.commit.as_deref().unwrap_or(&file));
        let misfits: Vec<Misfit> =
            results.par_iter_mut().flat_map_iter(|result| result.step(summary, &source, &file)).collect();
        all_fit &= misfits.iter().all(|misfit| matches!(misfit.reason, Unfit::Metrics(_)));
        known.misfits.extend(misfits);
        if results.iter().any(|result| result.is_following) && !known.sources.contains(&source) {
            known.sources.push(source);
        }
        commits.extend(stored.link.commit.clone());
    }
    known.overlaps.par_extend(results.par_iter_mut().flat_map_iter(Follower::finish));
    for Follower { merged, is_following, .. } in &mut results {
        let commits = if *is_following { &commits[..] } else { &[] };
        merged.holds_known_changes = rebased(&merged.provenance[0], commits).is_stale();
    }
    for jobs in results.iter_mut().map(|result| &mut result.merged.provenance).filter(|_| all_fit) {
        // The route starts from the first job's base. A shard with another base keeps it, and is still warned of.
        let start = jobs[0].commits.base.clone();
        let is_on_route = |job: &Provenance| may_be_same_commit(job.commits.base.as_deref(), start.as_deref());
        jobs.iter_mut().filter(|job| is_on_route(job)).for_each(|job| *job = Arc::new(rebased(job, &commits)));
    }
    all_fit.then_some(commits)
}

/// The last of `commits` becomes the base. The baseline is stale no more if the wanted commit was on the way.
fn rebased(job: &Provenance, commits: &[String]) -> Provenance {
    let mut job = job.clone();
    if let Some(end) = commits.last() {
        let is_wanted = |commit: &String| job.wanted_base_commit.as_ref().is_some_and(|it| same_commit(it, commit));
        if job.commits.base.iter().chain(commits).any(is_wanted) {
            (job.wanted_base_commit, job.baseline_substituted) = (None, false);
        }
        (job.commits.base, job.commits_behind) = (Some(end.clone()), None);
    }
    job
}
