//! A few small diffs that differ from each other as much as the run allows.

use foldhash::{HashMap, HashSet};

use super::changed::Changed;
use crate::model::{Diff, Direction};

const SAMPLES: usize = 8;

pub struct Sample<'a> {
    pub changed: Changed<'a>,
    pub diff: &'a Diff,
    /// Its place in the report's list of changed methods.
    pub index: usize,
    /// How many changed contexts of its platform have its name, itself included.
    pub repeats: usize,
    /// Those on which the method has this very diff.
    pub platforms: Vec<&'a str>,
}

/// Smallest first, and one per method name. `examples` are the places in `changed` of the patterns' own examples.
pub(super) fn choose<'a>(
    changed: &[Changed<'a>],
    examples: impl Iterator<Item = usize>,
    pattern_of: &[Option<u32>],
) -> Vec<Sample<'a>> {
    let mut candidates: Vec<usize> = (0..changed.len()).filter(|&at| changed[at].method.diff.is_some()).collect();
    candidates.sort_by(|&a, &b| changed[a].by_size(&changed[b]));
    let examples: HashSet<_> = examples.map(|at| changed[at].method.label()).collect();
    let is_new = |at: usize| !examples.contains(&changed[at].method.label());
    let shows_code =
        |at: usize| changed[at].method.diff.as_ref().is_some_and(|diff| diff.lines().any(|line| line.is_change()));
    let (mut chosen, mut names) = (Vec::<usize>::new(), HashSet::default());
    let mut pick = |chosen: &mut Vec<usize>, wanted: &dyn Fn(usize) -> bool| {
        let is_open = chosen.len() < SAMPLES;
        let found =
            candidates.iter().copied().find(|&at| is_open && wanted(at) && names.insert(changed[at].method.label()));
        chosen.extend(found);
        found.is_some()
    };
    pick(&mut chosen, &|_| true);
    for direction in Direction::ALL {
        let goes = |at: usize| changed[at].method.direction() == direction;
        _ = chosen.iter().copied().any(goes) || pick(&mut chosen, &goes);
    }
    for pattern in 0..SAMPLES as u32 {
        let belongs = |at: usize| pattern_of[at] == Some(pattern);
        // A pattern's own example is on show already, so another of its methods tells more.
        _ = chosen.iter().copied().any(belongs)
            || pick(&mut chosen, &|at| belongs(at) && is_new(at))
            || pick(&mut chosen, &belongs);
    }
    while pick(&mut chosen, &|at| shows_code(at) && is_new(at)) || pick(&mut chosen, &|_| true) {}
    chosen.sort_by(|&a, &b| changed[a].by_size(&changed[b]));
    describe(changed, &chosen)
}

/// The methods at `chosen`, each of which must have a diff, with where else they occur.
pub(super) fn describe<'a>(changed: &[Changed<'a>], chosen: &[usize]) -> Vec<Sample<'a>> {
    let sample = |&index: &usize| {
        let changed = changed[index];
        Some(Sample {
            changed,
            diff: changed.method.diff.as_deref()?,
            index,
            repeats: 1,
            platforms: vec![changed.platform()],
        })
    };
    let mut samples: Vec<Sample<'a>> = chosen.iter().filter_map(sample).collect();
    let mut by_name = HashMap::<&str, Vec<usize>>::default();
    for (at, sample) in samples.iter().enumerate().filter(|(_, sample)| !sample.changed.method.name.is_empty()) {
        by_name.entry(&sample.changed.method.name).or_default().push(at);
    }
    for (index, other) in changed.iter().enumerate() {
        for &at in by_name.get(&*other.method.name).into_iter().flatten() {
            let sample = &mut samples[at];
            if other.platform() == sample.changed.platform() {
                sample.repeats += usize::from(index != sample.index);
            } else if other.method.diff.as_deref().is_some_and(|diff| same_changes(diff, sample.diff)) {
                sample.platforms.push(other.platform());
            }
        }
    }
    for sample in &mut samples {
        sample.platforms.sort_unstable();
        sample.platforms.dedup();
    }
    samples
}

fn same_changes(one: &Diff, other: &Diff) -> bool {
    let changes = |diff| Diff::lines(diff).filter(|line| line.is_change()).map(|line| (line.role, line.text));
    changes(one).eq(changes(other))
}
