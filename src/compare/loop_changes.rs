//! Pairs the loops of two sides by the instructions that they share, and says how each body changed.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::alignment::{Alignment, Likeness};
use crate::asm::{ByKey, Line, Loops, Operation};
use crate::model::{LoopChange, Pair, Side, Word};

const KEPT_LOOPS: usize = 4;
const KEPT_MNEMONICS: usize = 3;

/// A loop of either side, or of both.
#[derive(Default)]
struct Body<'a> {
    loops: Pair<Option<usize>>,
    /// The instructions that it has on that side only, and that are in no inner loop.
    own: Pair<Vec<&'a Line>>,
}

/// An instruction before a loop that the other side lacks in that place, and so may have been hoisted out of the loop.
struct Unmatched {
    identity: u64,
    at: usize,
    /// `u8::MAX` once it has been counted as hoisted.
    depth: u8,
}

/// The largest change first.
pub fn loop_changes(alignment: &Alignment<'_>, loops: Pair<&Loops>) -> Box<[LoopChange]> {
    if loops.base.all.is_empty() && loops.diff.all.is_empty() {
        return Box::default();
    }
    let (mut bodies, body_of) = pair_loops(alignment, loops);
    let last_start = loops.map(|loops| loops.all.iter().map(|found| found.first_line).max().unwrap_or(0));
    let mut earlier = last_start.map(Vec::with_capacity);
    for row in &alignment.rows {
        let places = Pair::of(|side| Some(body_of[side][loops[side].around(row.lines[side]?)?]));
        if row.likeness < Likeness::Operands && !places.differs() {
            continue;
        }
        for side in Side::BOTH {
            let Some(at) = row.lines[side] else { continue };
            let line = &*alignment.functions[side].lines[at];
            if let Some(body) = places[side].filter(|_| line.is_instruction()) {
                bodies[body].own[side].push(line);
            }
            if at < last_start[side] && line.is_instruction() {
                earlier[side].push(Unmatched { identity: identity(line), at, depth: loops[side].depth(at) });
            }
        }
    }
    Side::BOTH.into_iter().for_each(|side| earlier[side].sort_unstable_by_key(|line| (line.identity, line.at)));
    let mut changes: Vec<_> = bodies.iter().filter_map(|body| change(body, loops, &mut earlier)).collect();
    changes.sort_by_key(|change| Reverse((change.instructions.delta().abs(), change.depth)));
    changes.truncate(KEPT_LOOPS);
    changes.into()
}

/// The bodies, and for each side's loops their places among them.
fn pair_loops<'a>(alignment: &Alignment<'_>, loops: Pair<&Loops>) -> (Vec<Body<'a>>, Pair<Vec<usize>>) {
    let mut shared = BTreeMap::<Pair<usize>, usize>::new();
    let around = alignment.rows.iter().filter_map(|row| Pair::of(|side| loops[side].around(row.lines[side]?)).both());
    let mut all = Vec::with_capacity(alignment.rows.len());
    all.extend(around);
    all.chunk_by(Pair::eq).for_each(|run| *shared.entry(run[0]).or_default() += run.len());
    let mut shared: Vec<_> = shared.into_iter().collect();
    shared.sort_by_key(|&(_, count)| Reverse(count));

    let (mut bodies, mut body_of) = (Vec::new(), loops.map(|loops| vec![usize::MAX; loops.all.len()]));
    let mut pair = |at: Pair<Option<usize>>, body_of: &mut Pair<Vec<usize>>| {
        if Side::BOTH.into_iter().all(|side| at[side].is_none_or(|at| body_of[side][at] == usize::MAX)) {
            Side::BOTH
                .into_iter()
                .for_each(|side| at[side].into_iter().for_each(|at| body_of[side][at] = bodies.len()));
            bodies.push(Body { loops: at, ..Body::default() });
        }
    };
    shared.into_iter().for_each(|(at, _)| pair(at.map(Some), &mut body_of));
    // A loop that was laid out elsewhere shares no matched line, so those that are left pair in order.
    let left =
        Pair::of(|side| (0..body_of[side].len()).filter(|&at| body_of[side][at] == usize::MAX).collect::<Vec<_>>());
    for nth in 0..left.base.len().max(left.diff.len()) {
        pair(left.as_ref().map(|left| left.get(nth).copied()), &mut body_of);
    }
    (bodies, body_of)
}

fn change(body: &Body<'_>, loops: Pair<&Loops>, earlier: &mut Pair<Vec<Unmatched>>) -> Option<LoopChange> {
    let sides = Pair::of(|side| body.loops[side].map(|at| &loops[side].all[at]));
    let operands =
        |line: &&Line| (line.keys.loose, line.keys.note, line.numbers.iter().map(|number| number.value).max());
    // The same lines in the same order were only left unmatched because the whole loop moved.
    if sides.both().is_some() && body.own.base.iter().map(operands).eq(body.own.diff.iter().map(operands)) {
        return None;
    }
    let lines = body.own.base.len() + body.own.diff.len();
    let mut surplus = ByKey::<i32>::with_capacity_and_hasher(lines, Default::default());
    let mut mnemonics = ByKey::<(i32, &Line)>::with_capacity_and_hasher(lines.min(28), Default::default());
    for (side, step) in [(Side::Base, -1), (Side::Diff, 1)] {
        for line in &body.own[side] {
            *surplus.entry(identity(line)).or_default() += step;
            mnemonics.entry(line.keys.mnemonic).or_insert((0, line)).0 += step;
        }
    }
    let mut hoisted = 0;
    for (side, step) in [(Side::Base, 1), (Side::Diff, -1)].into_iter().filter(|_| sides.both().is_some()) {
        let (depth, start) = sides[side.other()].map_or((0, 0), |other| (other.depth, other.first_line));
        for line in body.own[side].iter().filter(|line| line.target().is_none() && !is_copy(line)) {
            let (key, elsewhere) = (identity(line), &mut earlier[side.other()]);
            let Some(left) = surplus.get_mut(&key).filter(|left| **left * step < 0) else { continue };
            let end = elsewhere.partition_point(|other| (other.identity, other.at) < (key, start));
            let mut alike = elsewhere[..end].iter_mut().rev().take(64).take_while(|other| other.identity == key);
            if let Some(other) = alike.find(|other| other.depth < depth) {
                (other.depth, *left, hoisted) = (u8::MAX, *left + step, hoisted + step);
            }
        }
    }
    let named = |sign: i32| {
        let mut named: Vec<_> = mnemonics.values().filter(|(net, _)| net.signum() == sign).collect();
        named.sort_unstable_by_key(|(net, line)| (Reverse((cost(line), net.abs())), line.mnemonic()));
        named.into_iter().take(KEPT_MNEMONICS).map(|(_, line)| Word::from(line.mnemonic())).collect()
    };
    Some(LoopChange {
        depth: sides.diff.or(sides.base)?.depth,
        instructions: sides.map(|found| found.map_or(0, |found| found.instructions)),
        gained: named(1),
        lost: named(-1),
        hoisted,
    })
}

/// Copies between registers stand everywhere, so one outside a loop is no sign that one inside has moved there.
fn is_copy(line: &Line) -> bool {
    line.operation == Operation::Move && line.has_only_registers
}

/// What an instruction is known by when it moves. Without its registers, any `xor` would pass for any other.
fn identity(line: &Line) -> u64 {
    if line.has_only_registers { line.keys.exact } else { line.keys.loose }
}

/// A rough rank of how much an instruction matters in a loop.
fn cost(line: &Line) -> u8 {
    match line.operation {
        Operation::Divide => 4,
        Operation::Call => 3,
        Operation::Move => 1,
        Operation::Jump | Operation::Branch => 0,
        _ => 2,
    }
}
