//! Puts steps in the order of their chains, and the chains in the order of their dates.

use std::cmp::Reverse;

use super::Step;
use crate::model::{Chains, same_commit};

/// Two steps, of which the later does not start where the earlier ends.
pub struct Gap {
    pub after: usize,
    pub before: usize,
    /// False if a side of it has no date, so that the two may be the other way round.
    pub is_dated: bool,
}

pub fn arrange(mut steps: Vec<Step>) -> (Vec<Step>, Vec<Gap>) {
    // Of several runs of one commit only the first counts, so whole runs go first.
    steps.sort_by_key(|step| !step.is_whole());
    let chains = Chains::new(steps.iter().map(|step| &step.link));
    let after = |commit: &str| chains.after(commit).into_iter().map(|(at, _)| at).collect::<Vec<_>>();
    let next: Vec<Vec<usize>> = (steps.iter().enumerate())
        .map(|(at, step)| after(&step.commit).into_iter().filter(|&next| next != at).collect())
        .collect();
    let lengths = lengths(&next);
    let by_claim = |&at: &usize| (Reverse(lengths[at]), Reverse(steps[at].link.date), at);

    let mut is_placed = vec![false; steps.len()];
    let mut trees = Vec::<Vec<Place>>::new();
    let mut starts: Vec<usize> = (0..steps.len()).collect();
    starts.sort_by_key(by_claim);
    for start in starts {
        let first = match &steps[start].link.base {
            Some(base) => after(base),
            None if trees.iter().flatten().any(|it| same_commit(&steps[it.step].commit, &steps[start].commit)) => {
                continue;
            }
            None => vec![start],
        };
        // A fork's longest line claims its steps first, and is listed last so that a branch stands next to its fork.
        let mut tree = Vec::new();
        let mut forks = vec![(first, None, false)];
        while let Some((mut ways, parent, is_branch)) = forks.pop() {
            ways.retain(|&way| !is_placed[way]);
            ways.sort_by_key(by_claim);
            for (rank, &step) in ways.iter().enumerate().rev() {
                let is_branch = is_branch || rank > 0;
                is_placed[step] = true;
                tree.push(Place { step, parent, is_branch });
                forks.push((next[step].clone(), Some(step), is_branch));
            }
        }
        trees.extend((!tree.is_empty()).then(|| branches_first(tree)));
    }
    let date = |tree: &[Place]| tree.iter().filter_map(|place| steps[place.step].link.date).min();
    trees.sort_by_key(|tree| (date(tree).is_none(), date(tree)));

    let mut numbers = vec![0; steps.len()];
    trees.iter().flatten().zip(0..).for_each(|(place, number)| numbers[place.step] = number);
    let line = |tree: &[Place]| tree.iter().filter(|it| !it.is_branch).map(|it| numbers[it.step]).collect::<Vec<_>>();
    let gap = |pair: &[Vec<Place>]| {
        let is_dated = pair.iter().all(|tree| date(tree).is_some());
        Some(Gap { after: *line(&pair[0]).last()?, before: *line(&pair[1]).first()?, is_dated })
    };
    let gaps = trees.windows(2).filter_map(gap).collect();
    let mut steps: Vec<Option<Step>> = steps.into_iter().map(Some).collect();
    let placed = trees.iter().flatten().filter_map(|&Place { step, parent, is_branch }| {
        Some(Step { parent: parent.map(|parent| numbers[parent]), is_branch, ..steps[step].take()? })
    });
    (placed.collect(), gaps)
}

#[derive(Clone, Copy)]
struct Place {
    step: usize,
    parent: Option<usize>,
    is_branch: bool,
}

/// For each step, the length of the longest line from it. A step that leads into a cycle gets too short a length.
fn lengths(next: &[Vec<usize>]) -> Vec<usize> {
    let mut before = vec![Vec::new(); next.len()];
    next.iter().enumerate().for_each(|(at, next)| next.iter().for_each(|&next| before[next].push(at)));
    let mut lengths = vec![1; next.len()];
    let mut waiting = next.iter().map(Vec::len).collect::<Vec<_>>();
    let mut ready: Vec<usize> = (0..next.len()).filter(|&at| waiting[at] == 0).collect();
    while let Some(at) = ready.pop() {
        for &earlier in &before[at] {
            lengths[earlier] = lengths[earlier].max(lengths[at] + 1);
            waiting[earlier] -= 1;
            ready.extend((waiting[earlier] == 0).then_some(earlier));
        }
    }
    lengths
}

/// Lists each step's followers right after it, in the order in which they were found.
fn branches_first(tree: Vec<Place>) -> Vec<Place> {
    let mut followers = foldhash::HashMap::<Option<usize>, Vec<Place>>::default();
    tree.into_iter().rev().for_each(|place| followers.entry(place.parent).or_default().push(place));
    let mut listed = Vec::new();
    let mut waiting = followers.remove(&None).unwrap_or_default();
    while let Some(place) = waiting.pop() {
        listed.push(place);
        waiting.extend(followers.remove(&Some(place.step)).into_iter().flatten());
    }
    listed
}
