//! A few small diffs that differ from each other as much as the run allows.

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::changed::Changed;
use crate::model::{Diff, DiffBasis, DiffLine, Direction, Extent, LineRole, Twin};

const SAMPLES: usize = 8;
/// The most lines in an excerpt of a diff that is marked with a profile's shares.
const HOTTEST_LINES: usize = 16;

pub struct Sample<'a> {
    pub changed: Changed<'a>,
    pub diff: &'a Diff,
    /// Its place in the report's list of changed methods.
    pub index: usize,
    /// How many changed contexts of its platform have its name, itself included.
    pub repeats: usize,
    /// The platforms on which the method has this very diff.
    pub platforms: Vec<&'a str>,
    pub focus: Focus,
}

/// The lines that a sample is shown for.
#[derive(Default)]
pub struct Focus {
    /// Places in the method's signature.
    pub edits: Vec<u32>,
    /// Effects, as bits. They are looked for on added lines if `is_added`, and otherwise on removed ones.
    pub effects: u16,
    pub is_added: bool,
}

impl Sample<'_> {
    /// At most so many lines that show its change best: the hottest, or else those with most effects and edits.
    pub fn glimpse(&self, lines: usize) -> Diff {
        let effect = self.leading_effect();
        // One edit outweighs any number of other changed lines, and an effect several edits.
        let worth = |line: &DiffLine<'_>| match line.marks {
            _ if !line.is_change() => 0,
            marks if marks.edit.is_some() && marks.effects & effect != 0 => 8 * lines as u32,
            marks if marks.edit.is_some() => 2 * lines as u32,
            marks if marks.twin == Some(Twin::Registers) => 0,
            _ => 2,
        };
        self.diff.hottest_part(lines).unwrap_or_else(|| self.diff.best_part(lines, worth))
    }

    /// As a bit, the first of the effects that moved.
    fn leading_effect(&self) -> u16 {
        let moved = self.changed.method.account.as_ref().and_then(|account| account.moved().next());
        moved.map_or(0, |(effect, _)| effect.bit())
    }

    /// Cut so that its focus shows, or else its edits rather than its renamed registers.
    pub fn excerpt(&self, extent: Extent) -> Diff {
        if let Some(part) = self.diff.hottest_part(extent.max_lines.min(HOTTEST_LINES)) {
            return part;
        }
        let Focus { edits, effects, is_added } = &self.focus;
        let has_effect =
            |line: &DiffLine<'_>| line.marks.effects & effects != 0 && (line.role == LineRole::Added) == *is_added;
        let tests: [&dyn Fn(&DiffLine<'_>) -> bool; 3] = [
            &|line| line.marks.edit.is_some_and(|edit| edits.contains(&edit) || has_effect(line)),
            &has_effect,
            &|line| line.marks.edit.is_some(),
        ];
        let is_focus = tests.into_iter().find(|test| self.diff.lines().any(|line| test(&line)));
        self.diff.excerpt(extent, is_focus.unwrap_or(&|_| false))
    }
}

/// Smallest first, and no two of one generic method. `shown` are the places in `changed` of the methods whose diffs the
/// report has elsewhere. Only the very smallest method may repeat one of those.
pub(super) fn choose<'a>(
    changed: &[Changed<'a>],
    shown: impl Iterator<Item = usize>,
    pattern_of: &[Option<u32>],
) -> Vec<Sample<'a>> {
    let mut candidates: Vec<usize> = (0..changed.len()).filter(|&at| changed[at].method.diff.is_some()).collect();
    candidates.sort_by(|&a, &b| changed[a].by_size(&changed[b]));
    let mut families: HashSet<String> =
        shown.chain(candidates.first().copied()).map(|at| changed[at].method.family()).collect();
    let shows_code =
        |at: usize| changed[at].method.diff.as_ref().is_some_and(|diff| diff.lines().any(|line| line.is_change()));

    let mut chosen: Vec<usize> = candidates.first().copied().into_iter().collect();
    let mut pick = |chosen: &mut Vec<usize>, wanted: &dyn Fn(usize) -> bool| {
        let is_open = chosen.len() < SAMPLES;
        let sample = candidates
            .iter()
            .copied()
            .find(|&at| is_open && wanted(at) && families.insert(changed[at].method.family()));
        chosen.extend(sample);
        sample.is_some()
    };
    let is_optimized = |at: usize| changed[at].method.is_optimized();
    let mut ensure = |wanted: &dyn Fn(usize) -> bool| {
        if !chosen.iter().copied().any(wanted) {
            pick(&mut chosen, wanted);
        }
    };
    ensure(&is_optimized);
    for direction in Direction::ALL {
        ensure(&|at| changed[at].method.direction() == direction);
    }
    for pattern in 0..SAMPLES as u32 / 2 {
        ensure(&|at| pattern_of[at] == Some(pattern));
    }
    while pick(&mut chosen, &|at| is_optimized(at) && shows_code(at))
        || pick(&mut chosen, &shows_code)
        || pick(&mut chosen, &|_| true)
    {}
    chosen.sort_by(|&a, &b| changed[a].by_size(&changed[b]));
    describe(changed, &chosen)
}

/// Samples of those methods at `chosen` that have a diff, each with where else it occurs.
pub(super) fn describe<'a>(changed: &[Changed<'a>], chosen: &[usize]) -> Vec<Sample<'a>> {
    let sample = |&index: &usize| {
        let changed = changed[index];
        Some(Sample {
            changed,
            diff: changed.method.diff.as_deref()?,
            index,
            repeats: 1,
            platforms: vec![changed.platform()],
            focus: Focus::default(),
        })
    };
    let mut samples: Vec<Sample<'a>> = chosen.iter().filter_map(sample).collect();
    let mut by_name = HashMap::<&str, Vec<usize>>::default();
    for (at, sample) in samples.iter().enumerate().filter(|(_, sample)| !sample.changed.method.name.is_empty()) {
        by_name.entry(&sample.changed.method.name).or_default().push(at);
    }
    // A name's length rules most methods out, and is known without fetching its text.
    let lengths: HashSet<usize> = by_name.keys().map(|name| name.len()).collect();
    let is_namesake = |name: &str| lengths.contains(&name.len()) && by_name.contains_key(name);
    let namesakes: Vec<_> =
        changed.par_iter().enumerate().filter(|(_, other)| is_namesake(&other.method.name)).collect();
    for (index, other) in namesakes {
        for &at in &by_name[&*other.method.name] {
            let sample = &mut samples[at];
            if other.platform() == sample.changed.platform() {
                sample.repeats += usize::from(index != sample.index);
            } else if other.method.bytes == sample.changed.method.bytes
                && other.method.diff.as_deref().is_some_and(|diff| same_changes(diff, sample.diff))
            {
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

/// Diffs that show no change, or not all of theirs, are not known to be the same.
fn same_changes(one: &Diff, other: &Diff) -> bool {
    let changes = |diff| Diff::lines(diff).filter(|line| line.is_change()).map(|line| (line.role, line.text));
    let is_complete = |diff: &Diff| diff.omitted == 0 && diff.basis == DiffBasis::Code;
    is_complete(one) && is_complete(other) && changes(one).eq(changes(other))
}
