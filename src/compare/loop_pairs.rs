//! Pairs the loops of two sides by the instructions that they share, wherever they stand.
//!
//! A compiler clones loops and lays the copies out in any order, so position is no evidence. A pair is made only if no
//! other loop is nearly as alike.
//!
//! Which cycles of a nest count as its inner loops depends on where it is entered, and OSR code enters in the middle.
//! So a nest is taken apart only as far as both sides divide alike.

use std::cmp::Ordering;

use crate::asm::{Analysis, Loop, Operation};
use crate::model::{Pair, Side};

/// If a side has more changed loops than this, none of them is paired, which bounds the work.
const MAX_CANDIDATES: usize = 64;
/// A partner must be nearer than any rival by more than this part of its own distance.
const MARGIN: usize = 4;

/// Loops are given by their places.
pub struct LoopPairs {
    /// Each pair, and whether all the loops directly inside it are paired too. If not, none is.
    pub pairs: Vec<(Pair<usize>, bool)>,
    /// The outermost loops without a partner.
    pub unpaired: Pair<Vec<usize>>,
}

pub fn pair_loops(analyses: Pair<&Analysis<'_>>) -> LoopPairs {
    let loops = analyses.map(|analysis| &analysis.loops.all);
    let outermost = loops.map(|loops| Vec::from_iter((0..loops.len()).take_while(|&at| loops[at].depth == 1)));
    let bodies = Pair::of(|side| Vec::from_iter(loops[side].iter().map(|it| body(analyses[side], it))));
    let distance = |at: Pair<usize>| unshared(Pair::of(|side| &bodies[side][at[side]]));
    // Inlining may make a method's only loop many times larger. It is the same if it still has half of the smaller.
    let shares_enough = |&at: &Pair<usize>| distance(at) <= bodies.base[at.base].len().max(bodies.diff[at.diff].len());
    let (mut waiting, unpaired) = match only(&outermost).filter(shares_enough) {
        Some(at) => (vec![at], Pair::default()),
        None => pair_alike(&bodies, outermost),
    };
    let mut pairs = Vec::new();
    while let Some(at) = waiting.pop() {
        let inner = Pair::of(|side| loops[side][at[side]].inner.clone());
        let (inner, left) = match only(&inner) {
            // Sole inner loops are partners if they differ no more than their outer loops do. If they differ more, some
            // instructions are in the inner loop on one side and only in the outer on the other.
            Some(inner) if distance(inner) <= distance(at) => (vec![inner], Pair::default()),
            _ => pair_alike(&bodies, inner),
        };
        let inner_loops_pair = left.base.is_empty() && left.diff.is_empty();
        waiting.extend(inner.into_iter().filter(|_| inner_loops_pair));
        pairs.push((at, inner_loops_pair));
    }
    pairs.sort_unstable();
    LoopPairs { pairs, unpaired }
}

fn only(loops: &Pair<Vec<usize>>) -> Option<Pair<usize>> {
    loops.as_ref().map(|loops| loops.first().copied().filter(|_| loops.len() == 1)).both()
}

/// The clear pairs among some loops, and the loops that are left.
fn pair_alike(all_bodies: &Pair<Vec<Vec<u64>>>, loops: Pair<Vec<usize>>) -> (Vec<Pair<usize>>, Pair<Vec<usize>>) {
    let bodies = Pair::of(|side| Vec::from_iter(loops[side].iter().map(|&at| &all_bodies[side][at])));
    let mut pairs = Vec::new();
    let mut is_free = loops.as_ref().map(|loops| vec![true; loops.len()]);
    let mut pair = |at: Pair<usize>, is_free: &mut Pair<Vec<bool>>| {
        (is_free.base[at.base], is_free.diff[at.diff]) = (false, false);
        pairs.push(Pair::of(|side| loops[side][at[side]]));
    };
    let free = |is_free: &Pair<Vec<bool>>| {
        is_free.as_ref().map(|is_free| Vec::from_iter((0..is_free.len()).filter(|&at| is_free[at])))
    };

    let places = bodies.as_ref().map(|bodies| 0..bodies.len());
    for equal in places.grouped(|side, &at| bodies[side][at]).into_values() {
        equal.base.into_iter().zip(equal.diff).for_each(|at| pair(at.into(), &mut is_free));
    }

    let candidates = by_distance(&bodies, free(&is_free));
    for &(distance, at) in &candidates {
        let are_free = |at: Pair<usize>| is_free.base[at.base] && is_free.diff[at.diff];
        // Between two loops with equal instructions, either choice makes the same claim.
        let competes = |other: Pair<usize>, side: Side| {
            other[side.other()] == at[side.other()] && bodies[side][other[side]] != bodies[side][at[side]]
        };
        let is_rival = |&(_, other): &_| are_free(other) && Side::BOTH.into_iter().any(|side| competes(other, side));
        let mut nearly_as_alike = candidates.iter().take_while(|&&(other, _)| other <= distance + distance / MARGIN);
        if are_free(at) && !nearly_as_alike.any(is_rival) {
            pair(at, &mut is_free);
        }
    }
    let left = free(&is_free);
    (pairs, Pair::of(|side| left[side].iter().map(|&at| loops[side][at]).collect()))
}

/// The pairs that share three fifths of their keys, each with how many they do not share. The fewest first.
fn by_distance(bodies: &Pair<Vec<&Vec<u64>>>, places: Pair<Vec<usize>>) -> Vec<(usize, Pair<usize>)> {
    if places.base.len().max(places.diff.len()) > MAX_CANDIDATES {
        return Vec::new();
    }
    let all = places.base.iter().flat_map(|&base| places.diff.iter().map(move |&diff| Pair::new(base, diff)));
    let mut alike = Vec::from_iter(all.filter_map(|at| {
        let (base, diff) = (bodies.base[at.base], bodies.diff[at.diff]);
        let distance = unshared(Pair::new(base, diff));
        (5 * distance <= 2 * (base.len() + diff.len())).then_some((distance, at))
    }));
    alike.sort_unstable();
    alike
}

/// Two sorted keys for each of a loop's instructions, so that one with other operands is still half shared. Layout adds
/// jumps and inverts conditions, so neither counts.
fn body(analysis: &Analysis<'_>, a_loop: &Loop) -> Vec<u64> {
    let instructions = analysis.instructions(&a_loop.blocks);
    let mut keys = Vec::with_capacity(2 * instructions.len());
    for (_, line) in instructions {
        match line.operation {
            Operation::Jump => {}
            Operation::Branch => keys.extend([0, 0]),
            _ => keys.extend([line.keys.loose, line.keys.form]),
        }
    }
    keys.sort_unstable();
    keys
}

/// How many keys are in only one of two sorted lists.
fn unshared(Pair { base: one, diff: other }: Pair<&Vec<u64>>) -> usize {
    let (mut at, mut other_at, mut shared) = (0, 0, 0);
    while let (Some(key), Some(other_key)) = (one.get(at), other.get(other_at)) {
        let order = key.cmp(other_key);
        at += usize::from(order != Ordering::Greater);
        other_at += usize::from(order != Ordering::Less);
        shared += usize::from(order == Ordering::Equal);
    }
    one.len() + other.len() - 2 * shared
}
