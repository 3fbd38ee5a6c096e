//! What a changed method has more and fewer of, and which of those edits stand together as one rewrite.

use std::cmp::Reverse;

use super::alignment::Alignment;
use super::other_change::other_change;
use super::partners::{Likeness, Partners};
use crate::asm::{ByKey, Line};
use crate::model::{Edit, Pair, Rewrite, Side, Signature};

/// Edits with at most this many matched instructions between them are one rewrite.
const REACH: usize = 2;
const KEPT_REWRITES: usize = 8;
const NONE: usize = usize::MAX;

struct Candidate<'a> {
    side: Side,
    at: usize,
    line: &'a Line,
    rewrite: usize,
    /// While it is open to be cancelled, the one below it on the stack of its key.
    below: usize,
    is_cancelled: bool,
}

pub fn signature(partners: &Partners<'_>, sizes_differ: bool) -> Signature {
    let candidates = uncancelled(partners);
    let (edits, edit_of) = edits(&candidates);
    Signature {
        other_change: edits.is_empty().then(|| other_change(&Alignment::new(partners.clone()), sizes_differ)),
        edits: edits.into(),
        rewrites: rewrites(&candidates, &edit_of),
    }
}

/// For each side's lines, their places in the signature's edits. Those are net counts of shapes, so they are the same
/// however the labels were matched.
pub fn edits_by_line(partners: &Partners<'_>) -> Pair<Vec<Option<u32>>> {
    let candidates = uncancelled(partners);
    let mut by_line = partners.functions.map(|function| vec![None; function.lines().len()]);
    for (candidate, edit) in candidates.iter().zip(edits(&candidates).1) {
        by_line[candidate.side][candidate.at] = Some(edit);
    }
    by_line
}

/// The instructions that one side has and the other lacks, even elsewhere or with other operands.
fn uncancelled<'a>(partners: &Partners<'a>) -> Vec<Candidate<'a>> {
    let mut candidates = candidates(partners);
    // What only moved is no edit. The nearest likeness cancels first, so that the lines left are the new ones.
    cancel(&mut candidates, |line| line.keys.loose ^ line.keys.form);
    cancel(&mut candidates, |line| line.shape().key);
    candidates
}

/// The edits, and each candidate's place among them.
fn edits(candidates: &[Candidate<'_>]) -> (Vec<Edit>, Vec<u32>) {
    let mut by_shape: Vec<(u64, usize)> =
        candidates.iter().map(|candidate| candidate.line.shape().key).zip(0..).collect();
    by_shape.sort_unstable();
    let mut groups = Vec::with_capacity(by_shape.len());
    groups.extend(by_shape.chunk_by(|a, b| a.0 == b.0).map(|same| (candidates[same[0].1].line.shape(), same)));
    groups.sort_unstable_by_key(|(shape, _)| &shape.text);
    let mut edits = Vec::with_capacity(groups.len());
    let mut edit_of = vec![0; candidates.len()];
    for (shape, same) in groups {
        let sign = if candidates[same[0].1].side == Side::Base { -1 } else { 1 };
        same.iter().for_each(|&(_, at)| edit_of[at] = edits.len() as u32);
        edits.push(Edit(shape.text.clone(), sign * same.len() as i32, shape.role));
    }
    (edits, edit_of)
}

fn candidates<'a>(partners: &Partners<'a>) -> Vec<Candidate<'a>> {
    let mut candidates = Vec::with_capacity(partners.functions.diff.lines().len());
    let mut rewrite = 0;
    let mut matched_since = 0;
    partners.for_each_row(|row| {
        let is_matched = row.likeness < Likeness::Operands;
        if is_matched && matched_since > REACH {
            return;
        }
        for side in Side::BOTH {
            let Some(at) = row.lines[side] else { continue };
            let line = partners.functions[side].lines()[at];
            if line.is_instruction() && is_matched {
                matched_since += 1;
                break;
            } else if line.is_instruction() {
                rewrite += usize::from(std::mem::take(&mut matched_since) > REACH);
                candidates.push(Candidate { side, at, line, rewrite, below: NONE, is_cancelled: false });
            }
        }
    });
    candidates
}

/// Drops the candidates that have a counterpart of the same key on the other side, the nearest before it first.
fn cancel(candidates: &mut Vec<Candidate<'_>>, key: impl Fn(&Line) -> u64) {
    if candidates.iter().all(|candidate| candidate.side == candidates[0].side) {
        return;
    }
    // For each key, a stack of the candidates that are still open. They are all of one side.
    let mut top = ByKey::<usize>::with_capacity_and_hasher(candidates.len(), Default::default());
    for at in 0..candidates.len() {
        let side = candidates[at].side;
        let top = top.entry(key(candidates[at].line)).or_insert(NONE);
        if let Some(open) = candidates.get_mut(*top).filter(|open| open.side != side) {
            (open.is_cancelled, *top) = (true, open.below);
            candidates[at].is_cancelled = true;
        } else {
            (candidates[at].below, *top) = (*top, at);
        }
    }
    candidates.retain(|candidate| !candidate.is_cancelled);
}

/// The weightiest first. A rewrite that recurs in the method is listed once.
fn rewrites(candidates: &[Candidate<'_>], edit_of: &[u32]) -> Box<[Rewrite]> {
    let mut places = edit_of.to_vec();
    let mut all = Vec::with_capacity(edit_of.len());
    let mut rest = &mut places[..];
    for same in candidates.chunk_by(|a, b| a.rewrite == b.rewrite) {
        let own;
        (own, rest) = rest.split_at_mut(same.len());
        all.push((same.len() as u32, distinct(own)));
    }
    all.sort_unstable_by_key(|&(_, edits)| edits);
    all.dedup_by(|next, kept| (next.1 == kept.1).then(|| kept.0 += next.0).is_some());
    all.sort_by_key(|&(instructions, _)| Reverse(instructions));
    all.iter().take(KEPT_REWRITES).map(|&(instructions, edits)| Rewrite(instructions, edits.into())).collect()
}

/// Sorts `values`, and moves one of each to the front.
fn distinct(values: &mut [u32]) -> &[u32] {
    values.sort_unstable();
    let mut count = 0;
    for at in 0..values.len() {
        values[count] = values[at];
        count += usize::from(values.get(at + 1) != Some(&values[at]));
    }
    &values[..count]
}
