//! Says how each loop changed.

use std::cmp::Reverse;

use super::loop_pairs::{LoopPairs, pair_loops};
use super::partners::Partners;
use crate::asm::{Analysis, ByKey, Line, Loop, Operation, Placed};
use crate::model::{LoopChange, Pair, Side, Word};

const KEPT_LOOPS: usize = 4;
const KEPT_MNEMONICS: usize = 3;

/// For each key, diff minus base in the lines that have it, and one such line. A key with as many on each side may
/// be absent.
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
pub fn loop_changes(partners: &Partners<'_>, analyses: Pair<&Analysis<'_>>) -> Box<[LoopChange]> {
    if analyses.base.loops.all.is_empty() && analyses.diff.loops.all.is_empty() || are_untouched(partners, analyses) {
        return Box::default();
    }
    let LoopPairs { pairs, unpaired } = pair_loops(analyses);
    let paired = pairs.iter().map(|&(at, inner_loops_pair)| Paired::new(analyses, at, inner_loops_pair));
    let mut changes = Vec::from_iter(paired.filter_map(|paired| paired.change(partners)));
    let are_nests_alike = pairs.iter().all(|&(_, inner_loops_pair)| inner_loops_pair);
    let vectorized = analyses.map(|analysis| analysis.loops.all.iter().any(|it| analysis.is_vectorized(it)));
    // A loop came or went only if no loop of the other side can have become it.
    match Side::BOTH.into_iter().filter(|&side| !unpaired[side].is_empty()).collect::<Vec<_>>()[..] {
        [] => {}
        [side] if are_nests_alike && (pairs.is_empty() || !vectorized.differs()) => {
            changes.extend(unpaired[side].iter().map(|&at| one_sided(analyses[side], side, at)))
        }
        // A scalar loop pairs with what was the vector loop's remainder, and the vector loop has not simply gone.
        _ if vectorized.differs() => changes.push(LoopChange { vectorized, ..LoopChange::unpaired() }),
        _ => changes.push(LoopChange::unpaired()),
    }
    changes.sort_by_key(|change| {
        let size = change.instructions.delta().abs() + change.onto_every_trip.len() as i128;
        Reverse((change.vectorized.differs(), size, change.depth))
    });
    changes.truncate(KEPT_LOOPS);
    changes.into()
}

/// Most changes leave the flow and the loops' blocks as they are, which is much quicker to see than to pair the loops.
fn are_untouched(partners: &Partners<'_>, analyses: Pair<&Analysis<'_>>) -> bool {
    let mut blocks = analyses.base.loops.all.iter().take_while(|it| it.depth == 1).flat_map(|it| &it.blocks);
    analyses.base.flow.is_like(&analyses.diff.flow)
        && blocks.all(|&block| are_alike(partners, analyses.map(|analysis| analysis.instructions_of(block))))
}

/// Whether some instructions differ only in registers, stack slots and addresses.
fn are_alike<'a>(partners: &Partners<'_>, mut lines: Pair<impl Iterator<Item = Placed<'a>>>) -> bool {
    let is_alike = |(place, base): Placed<'_>, (_, diff): Placed<'_>| {
        let has_same_numbers = || base.keys.constants == diff.keys.constants || partners.is_kept(place);
        base.keys.loose == diff.keys.loose && base.refers_like(diff) && has_same_numbers()
    };
    lines.base.all(|base| lines.diff.next().is_some_and(|diff| is_alike(base, diff))) && lines.diff.next().is_none()
}

fn one_sided(analysis: &Analysis<'_>, side: Side, at: usize) -> LoopChange {
    let a_loop = &analysis.loops.all[at];
    LoopChange {
        depth: 1,
        instructions: Pair::on(side, analysis.instructions(&a_loop.blocks).len() as u32),
        vectorized: Pair::on(side, analysis.is_vectorized(a_loop)),
        ..LoopChange::default()
    }
}

impl<'a> Paired<'a> {
    fn new(analyses: Pair<&'a Analysis<'a>>, at: Pair<usize>, inner_loops_pair: bool) -> Self {
        let own = Pair::of(|side| {
            let analysis = analyses[side];
            let blocks = &analysis.loops.all[at[side]].blocks;
            if inner_loops_pair { directly_in(analysis, at[side], blocks) } else { analysis.instructions(blocks) }
        });
        Paired { analyses, at, own, inner_loops_pair }
    }

    fn loop_on(&self, side: Side) -> &'a Loop {
        &self.analyses[side].loops.all[self.at[side]]
    }

    /// `None` if it does what it did.
    fn change(&self, partners: &Partners<'_>) -> Option<LoopChange> {
        let net = surplus(&self.own, |line| line.keys.loose);
        let moved = self.moved_onto_every_trip(&net).unwrap_or_default();
        if moved.is_empty() && are_alike(partners, self.own.as_ref().map(|own| own.iter().copied())) {
            return None;
        }
        let whole = Pair::of(|side| self.analyses[side].instructions(&self.loop_on(side).blocks));
        let mnemonics = surplus(&whole, |line| line.keys.mnemonic);
        Some(LoopChange {
            depth: self.loop_on(Side::Diff).depth,
            instructions: whole.map(|lines| lines.len() as u32),
            gained: most_telling(&mnemonics, 1),
            lost: most_telling(&mnemonics, -1),
            hoisted: self.hoisted(&net),
            onto_every_trip: most_telling(&moved, 1),
            off_every_trip: most_telling(&moved, -1),
            vectorized: Pair::of(|side| self.analyses[side].is_vectorized(self.loop_on(side))),
        })
    }

    /// The instructions that the loop has as often as before, and that every trip now runs more or less often. `None`
    /// if a trip may mean another thing on each side.
    fn moved_onto_every_trip(&self, net: &Surplus<'a>) -> Option<Surplus<'a>> {
        if !self.inner_loops_pair {
            return None;
        }
        let blocks = Pair::of(|side| self.loop_on(side).on_every_trip(&self.analyses[side].flow)).both()?;
        let lines = Pair::of(|side| directly_in(self.analyses[side], self.at[side], &blocks[side]));
        let mut moved = surplus(&lines, |line| line.keys.loose);
        let is_as_often = |key: &u64| net.get(key).is_none_or(|&(count, _)| count == 0);
        moved.retain(|key, (count, line)| *count != 0 && is_as_often(key) && is_work(line));
        Some(moved)
    }

    /// How many instructions the loop lost and the blocks that lead into it gained, less those that went the other way.
    fn hoisted(&self, net: &Surplus<'a>) -> i32 {
        // In a loop that was mostly rewritten, some instructions meet their like by chance.
        let unshared: usize = net.values().map(|(count, _)| count.unsigned_abs() as usize).sum();
        if unshared == 0 || 2 * unshared > self.own.base.len() + self.own.diff.len() {
            return 0;
        }
        let before = Pair::of(|side| self.analyses[side].instructions(&self.loop_on(side).preheaders));
        let moves = surplus(&before, |line| line.keys.loose).into_iter().filter_map(|(key, (gained, line))| {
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

fn surplus<'a>(lines: &Pair<Vec<Placed<'a>>>, key: impl Fn(&Line) -> u64) -> Surplus<'a> {
    // What the two start and end with cancels, and is most of a loop.
    let is_alike = |&(&(_, base), &(_, diff)): &(&Placed<'_>, &Placed<'_>)| key(base) == key(diff);
    let head = lines.base.iter().zip(&lines.diff).take_while(is_alike).count();
    let rest = lines.as_ref().map(|lines| &lines[head..]);
    let tail = rest.base.iter().rev().zip(rest.diff.iter().rev()).take_while(is_alike).count();
    let mut surplus = Surplus::with_capacity_and_hasher((rest.base.len() - tail).min(224), Default::default());
    for (rest, step) in [(rest.base, -1), (rest.diff, 1)] {
        rest[..rest.len() - tail].iter().for_each(|&(_, line)| surplus.entry(key(line)).or_insert((0, line)).0 += step);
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

/// The instructions of `blocks` that are in the loop at `at`, and in none of its inner loops.
fn directly_in<'a>(analysis: &Analysis<'a>, at: usize, blocks: &[u32]) -> Vec<Placed<'a>> {
    let mut lines = analysis.instructions(blocks);
    lines.retain(|&(line, _)| analysis.loops.around(line) == Some(at));
    lines
}
