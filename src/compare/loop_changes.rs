//! Says how each loop changed.

use std::cmp::Reverse;

use super::alignment::{Alignment, Likeness};
use super::loop_pairs::{LoopPairs, pair_loops};
use crate::asm::{Analysis, ByKey, Line, Loop, Operation};
use crate::model::{LoopChange, Pair, Side, Word};

const KEPT_LOOPS: usize = 4;
const KEPT_MNEMONICS: usize = 3;

/// An instruction, with its place among its function's lines.
type Placed<'a> = (usize, &'a Line);
/// For each key, diff minus base in the lines that have it, and one such line.
type Surplus<'a> = ByKey<(i32, &'a Line)>;

/// A loop that both sides have.
struct Paired<'a> {
    analyses: Pair<&'a Analysis<'a>>,
    at: Pair<usize>,
    /// Its instructions, without those of inner loops that are paired themselves.
    own: Pair<Vec<Placed<'a>>>,
    inner_loops_pair: bool,
}

/// The largest change first.
pub fn loop_changes(alignment: &Alignment<'_>, analyses: Pair<&Analysis<'_>>) -> Box<[LoopChange]> {
    if analyses.base.loops.all.is_empty() && analyses.diff.loops.all.is_empty() {
        return Box::default();
    }
    let mut is_matched = vec![false; analyses.base.function.lines().len()];
    let matched = alignment.rows.iter().filter(|row| row.likeness < Likeness::Operands);
    matched.filter_map(|row| row.lines.base).for_each(|at| is_matched[at] = true);

    let LoopPairs { pairs, unpaired } = pair_loops(analyses);
    let paired = pairs.iter().map(|&(at, inner_loops_pair)| Paired::new(analyses, at, inner_loops_pair));
    let mut changes = Vec::from_iter(paired.filter_map(|paired| paired.change(&is_matched)));
    let are_nests_alike = pairs.iter().all(|&(_, inner_loops_pair)| inner_loops_pair);
    let vectorized = analyses.map(|analysis| analysis.loops.all.iter().any(|it| analysis.is_vectorized(it)));
    // A loop came or went only if no loop of the other side can have become it.
    match Side::BOTH.into_iter().filter(|&side| !unpaired[side].is_empty()).collect::<Vec<_>>()[..] {
        [] => {}
        // A scalar loop pairs with what was the vector loop's remainder, and the vector loop has not simply gone.
        _ if vectorized.differs() && !pairs.is_empty() => {
            changes.push(LoopChange { vectorized, ..LoopChange::unpaired() })
        }
        [side] if are_nests_alike => {
            changes.extend(unpaired[side].iter().map(|&at| one_sided(analyses[side], side, at)))
        }
        _ => changes.push(LoopChange::unpaired()),
    }
    changes.sort_by_key(|change| {
        let size = change.instructions.delta().abs() + change.onto_every_trip.len() as i128;
        Reverse((change.vectorized.differs(), size, change.depth))
    });
    changes.truncate(KEPT_LOOPS);
    changes.into()
}

fn one_sided(analysis: &Analysis<'_>, side: Side, at: usize) -> LoopChange {
    let mut change = LoopChange { depth: 1, ..LoopChange::default() };
    change.instructions[side] = analysis.instructions(&analysis.loops.all[at].blocks).count() as u32;
    change.vectorized[side] = analysis.is_vectorized(&analysis.loops.all[at]);
    change
}

impl<'a> Paired<'a> {
    fn new(analyses: Pair<&'a Analysis<'a>>, at: Pair<usize>, inner_loops_pair: bool) -> Self {
        let own = Pair::of(|side| {
            let loops = &analyses[side].loops;
            let whole = analyses[side].instructions(&loops.all[at[side]].blocks);
            whole.filter(|&(line, _)| !inner_loops_pair || loops.around(line) == Some(at[side])).collect()
        });
        Paired { analyses, at, own, inner_loops_pair }
    }

    fn of(&self, side: Side) -> &'a Loop {
        &self.analyses[side].loops.all[self.at[side]]
    }

    /// `None` if its own instructions differ only in registers and stack slots. `is_matched` says which of the base's
    /// lines the alignment found unchanged, since only that knows which numbers are addresses.
    fn change(&self, is_matched: &[bool]) -> Option<LoopChange> {
        let own = &self.own;
        let is_alike = |(&(place, base), &(_, diff)): (&Placed<'_>, &Placed<'_>)| {
            let has_same_numbers = base.keys.constants == diff.keys.constants || is_matched[place];
            base.keys.loose == diff.keys.loose && base.refers_like(diff) && has_same_numbers
        };
        let is_same = own.base.len() == own.diff.len() && own.base.iter().zip(&own.diff).all(is_alike);
        let net = surplus(own.as_ref().map(|own| own.iter().copied()), |line| line.keys.loose);
        let moved = self.moved_onto_every_trip(&net).unwrap_or_default();
        if is_same && moved.is_empty() {
            return None;
        }
        let whole = |side: Side| self.analyses[side].instructions(&self.of(side).blocks);
        let mnemonics = surplus(Pair::of(whole), |line| line.keys.mnemonic);
        Some(LoopChange {
            depth: self.of(Side::Diff).depth,
            instructions: Pair::of(|side| whole(side).count() as u32),
            gained: most_telling(&mnemonics, 1),
            lost: most_telling(&mnemonics, -1),
            hoisted: self.hoisted(&net),
            onto_every_trip: most_telling(&moved, 1),
            off_every_trip: most_telling(&moved, -1),
            vectorized: Pair::of(|side| self.analyses[side].is_vectorized(self.of(side))),
        })
    }

    /// The instructions that the loop has as often as before, and that every trip now runs more or less often. `None`
    /// if a trip may mean another thing on each side.
    fn moved_onto_every_trip(&self, net: &Surplus<'a>) -> Option<Surplus<'a>> {
        let blocks = Pair::of(|side| self.of(side).on_every_trip(&self.analyses[side].flow));
        let blocks = blocks.both().filter(|_| self.inner_loops_pair)?;
        let lines = Pair::of(|side| {
            let is_own = move |&(line, _): &Placed<'_>| self.analyses[side].loops.around(line) == Some(self.at[side]);
            self.analyses[side].instructions(&blocks[side]).filter(is_own)
        });
        let mut moved = surplus(lines, |line| line.keys.loose);
        moved.retain(|key, (count, line)| *count != 0 && net[key].0 == 0 && is_work(line));
        Some(moved)
    }

    /// How many instructions the loop lost and the blocks that lead into it gained, less those that went the other way.
    fn hoisted(&self, net: &Surplus<'a>) -> i32 {
        // In a loop that was mostly rewritten, some instructions meet their like by chance.
        let unshared: usize = net.values().map(|(count, _)| count.unsigned_abs() as usize).sum();
        if 2 * unshared > self.own.base.len() + self.own.diff.len() {
            return 0;
        }
        let before = Pair::of(|side| self.analyses[side].instructions(&self.of(side).preheaders));
        let moves = surplus(before, |line| line.keys.loose).into_iter().filter_map(|(key, (gained, line))| {
            let lost = -net.get(&key).filter(|_| is_work(line))?.0;
            let inside = &self.own[if lost > 0 { Side::Base } else { Side::Diff }];
            // Without its registers, any `xor` would pass for any other.
            let is_same =
                || !line.has_only_registers || inside.iter().any(|(_, own)| own.keys.exact == line.keys.exact);
            (gained.signum() == lost.signum() && is_same()).then(|| gained.signum() * gained.abs().min(lost.abs()))
        });
        moves.sum()
    }
}

fn surplus<'a>(lines: Pair<impl Iterator<Item = Placed<'a>>>, key: impl Fn(&Line) -> u64) -> Surplus<'a> {
    let mut surplus = Surplus::with_capacity_and_hasher(28, Default::default());
    for (lines, step) in [(lines.base, -1), (lines.diff, 1)] {
        lines.for_each(|(_, line)| surplus.entry(key(line)).or_insert((0, line)).0 += step);
    }
    surplus
}

/// Jumps and copies between registers stand everywhere, so one that came is no sign that another has moved there.
fn is_work(line: &Line) -> bool {
    line.target().is_none() && !(line.operation == Operation::Move && line.has_only_registers)
}

/// The mnemonics whose count has this sign.
fn most_telling(surplus: &Surplus<'_>, sign: i32) -> Box<[Word]> {
    let mut lines: Vec<_> = surplus.values().filter(|(count, _)| count * sign > 0).collect();
    lines.sort_unstable_by_key(|(count, line)| (Reverse((cost(line), count.abs())), line.mnemonic()));
    let mut mnemonics = Vec::new();
    for mnemonic in lines.into_iter().map(|(_, line)| line.mnemonic()) {
        if mnemonics.len() < KEPT_MNEMONICS && !mnemonics.contains(&mnemonic) {
            mnemonics.push(mnemonic);
        }
    }
    mnemonics.into_iter().map(Word::from).collect()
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
