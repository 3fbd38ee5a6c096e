//! What a changed method has more and fewer of, and which of those edits stand together as one rewrite.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::alignment::{Alignment, Likeness};
use super::other_change::other_change;
use crate::asm::Line;
use crate::model::{Edit, Pair, Rewrite, Side, Signature};

/// Edits that no more than so many matched instructions part are one rewrite.
const REACH: usize = 2;
const KEPT_REWRITES: usize = 8;

/// An instruction that one side has and the other lacks, even elsewhere or with other operands.
pub struct Instance {
    pub side: Side,
    pub line: usize,
    /// Its place in the signature's edits.
    pub edit: u32,
}

struct Candidate<'a> {
    side: Side,
    at: usize,
    line: &'a Line,
    rewrite: usize,
}

pub fn signature(alignment: &Alignment<'_>, sizes_differ: bool) -> (Signature, Vec<Instance>) {
    let mut candidates = candidates(alignment);
    // What only moved is no edit. The nearest likeness cancels first, so that the lines left are the new ones.
    cancel(&mut candidates, |line| line.keys.loose ^ line.keys.form);
    cancel(&mut candidates, |line| &line.shape().0);

    let mut by_shape: Vec<(&Line, usize)> = candidates.iter().map(|found| found.line).zip(0..).collect();
    by_shape.sort_unstable_by_key(|&(line, at)| (&line.shape().0, at));
    let (mut edits, mut edit_of) = (Vec::new(), vec![0; candidates.len()]);
    for same in by_shape.chunk_by(|a, b| a.0.shape().0 == b.0.shape().0) {
        let ((shape, role), count) = (same[0].0.shape(), same.len() as i32);
        same.iter().for_each(|&(_, at)| edit_of[at] = edits.len() as u32);
        edits.push(Edit(shape.clone(), if candidates[same[0].1].side == Side::Base { -count } else { count }, *role));
    }
    let signature = Signature {
        other_change: edits.is_empty().then(|| other_change(alignment, sizes_differ)),
        edits: edits.into(),
        rewrites: rewrites(&candidates, &edit_of),
    };
    let instance = |(found, edit): (&Candidate<'_>, u32)| Instance { side: found.side, line: found.at, edit };
    (signature, candidates.iter().zip(edit_of).map(instance).collect())
}

fn candidates<'a>(alignment: &Alignment<'a>) -> Vec<Candidate<'a>> {
    let (mut candidates, mut rewrite, mut matched_since) = (Vec::new(), 0, 0);
    for row in &alignment.rows {
        let instructions = alignment.lines_of(row).filter(|(_, _, line)| line.is_instruction());
        if row.likeness < Likeness::Operands {
            matched_since += instructions.take(1).count();
            continue;
        }
        for (side, at, line) in instructions {
            rewrite += usize::from(std::mem::take(&mut matched_since) > REACH);
            candidates.push(Candidate { side, at, line, rewrite });
        }
    }
    candidates
}

/// Drops the candidates that have a counterpart of the same key on the other side, the nearest before it first.
fn cancel<'a, K: std::hash::Hash + Eq>(candidates: &mut Vec<Candidate<'a>>, key: impl Fn(&'a Line) -> K) {
    const NONE: usize = usize::MAX;
    // For each key, a stack of the candidates that are still open. They are all of one side.
    let mut top = HashMap::<K, usize>::with_capacity_and_hasher(candidates.len(), Default::default());
    let (mut below, mut is_kept) = (vec![NONE; candidates.len()], vec![true; candidates.len()]);
    for (at, candidate) in candidates.iter().enumerate() {
        let top = top.entry(key(candidate.line)).or_insert(NONE);
        if candidates.get(*top).is_some_and(|open| open.side != candidate.side) {
            (is_kept[at], is_kept[*top]) = (false, false);
            *top = below[*top];
        } else {
            (below[at], *top) = (*top, at);
        }
    }
    let mut is_kept = is_kept.into_iter();
    candidates.retain(|_| is_kept.next() == Some(true));
}

/// The weightiest first. A rewrite that recurs in the method is listed once.
fn rewrites(candidates: &[Candidate<'_>], edit_of: &[u32]) -> Box<[Rewrite]> {
    let (mut all, mut start) = (Vec::new(), 0);
    for same in candidates.chunk_by(|a, b| a.rewrite == b.rewrite) {
        let mut edits = edit_of[start..start + same.len()].to_vec();
        start += same.len();
        edits.sort_unstable();
        edits.dedup();
        all.push(Rewrite(same.len() as u32, edits.into()));
    }
    all.sort_unstable_by(|a, b| a.1.cmp(&b.1));
    all.dedup_by(|next, kept| (next.1 == kept.1).then(|| kept.0 += next.0).is_some());
    all.sort_by_key(|rewrite| Reverse(rewrite.0));
    all.truncate(KEPT_REWRITES);
    all.into()
}

/// Each side's edit for each of its lines.
pub fn edits_by_line(instances: &[Instance], lines: Pair<usize>) -> Pair<Vec<Option<u32>>> {
    let mut edits = lines.map(|count| vec![None; count]);
    instances.iter().for_each(|instance| edits[instance.side][instance.line] = Some(instance.edit));
    edits
}
