//! Tells addresses that moved between two runs from constants that changed. In doubt, it is a change.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::Pair;
use crate::source::dotnet::values::{Usage, Value};

/// Memory is mapped in pages, so a smaller shift is a changed offset and no relocation.
const PAGE: u64 = 0x1000;
/// Where 64-bit systems put libraries, executables and the runtime's heaps. Constants are rare there.
const USUAL_ADDRESSES: std::ops::Range<u64> = 0x5500_0000_0000..1 << 48;
/// How many neighbours prove that a region moved, even though others stayed.
const PROOF: usize = 4;
/// In a file with this many moved addresses, one that is near none of them needs more to show for it.
const MANY: usize = 8;

/// A number that differs between the two sides of a line.
#[derive(Debug, Clone, Copy)]
pub(super) struct Move {
    pub numbers: Pair<u64>,
    /// The base's lines that hold it.
    pub lines: (usize, usize),
    usage: Usage,
    is_cookie: bool,
}

/// The numbers of one method, side by side.
pub(super) struct Moves {
    pub moved: Vec<Move>,
    /// What is equal on both sides and could be an address or a cookie, with its usage.
    stayed: Vec<(u64, Usage)>,
    /// Addresses have 32 bits.
    narrow: bool,
    /// Probes that did not move by the distance that most of the method's probes did.
    pub displaced_probes: Vec<Move>,
}

impl Moves {
    pub fn new(values: impl Iterator<Item = Pair<Value>>, narrow: bool) -> Moves {
        let mut moves = Moves { moved: Vec::new(), stayed: Vec::new(), narrow, displaced_probes: Vec::new() };
        for Pair { base, diff } in values {
            let numbers = Pair::new(base.number, diff.number);
            let (usage, is_cookie) = (base.usage.min(diff.usage), base.is_cookie && diff.is_cookie);
            let found = Move { numbers, lines: (base.line, base.last_line), usage, is_cookie };
            if usage == Usage::Probe {
                moves.displaced_probes.push(found);
            }
            if numbers.differs() {
                moves.moved.push(found);
            } else if usage >= Usage::Loaded {
                moves.stayed.push((base.number, usage));
            }
        }
        let shift = |probe: &Move| probe.numbers.delta();
        let mut shifts: Vec<i128> = moves.displaced_probes.iter().map(shift).collect();
        shifts.sort_unstable();
        let common = shifts.chunk_by(i128::eq).find(|same| same.len() * 2 > shifts.len()).map(|same| same[0]);
        moves.displaced_probes.retain(|probe| Some(shift(probe)) != common);
        moves
    }

    /// What the method alone can tell: each address has one counterpart, and the probes keep their distances.
    pub fn could_be_noise(&self) -> bool {
        let mut pairs: Vec<Pair<u64>> = self.moved.iter().map(|found| found.numbers).collect();
        pairs.extend(self.stayed.iter().map(|&(number, _)| Pair::new(number, number)));
        pairs.sort_unstable();
        pairs.dedup();
        let base_is_unique = pairs.windows(2).all(|two| two[0].base != two[1].base);
        pairs.sort_unstable_by_key(|pair| pair.diff);
        base_is_unique
            && pairs.windows(2).all(|two| two[0].diff != two[1].diff)
            && self.displaced_probes.is_empty()
            && !self.moved.is_empty()
            && self.moved.iter().all(|found| found.usage >= Usage::Loaded)
    }

    fn is_address(&self, number: u64, usage: Usage) -> bool {
        could_be_address(number, usage, self.narrow)
    }

    /// Whether a number would be taken for an address even with no other near it.
    fn is_surely_address(&self, number: u64, usage: Usage) -> bool {
        let is_usual = USUAL_ADDRESSES.contains(&number) && number.trailing_zeros() < 32;
        let is_aligned_pointer = usage == Usage::Pointer && number.is_multiple_of(4) && number.trailing_zeros() < 16;
        self.is_address(number, usage) && (usage >= Usage::Relocation || is_usual || is_aligned_pointer)
    }
}

/// `narrow` addresses have 32 bits.
pub(super) fn could_be_address(number: u64, usage: Usage, narrow: bool) -> bool {
    let range = if narrow { 0x10_0000..0xFFFF_0000 } else { 1 << 32..1 << 48 };
    let is_mask = number.trailing_ones() >= 24
        || (number.count_ones() >= 16 && number.leading_zeros() + number.count_ones() + number.trailing_zeros() == 64);
    usage >= Usage::Relocation || (usage >= Usage::Loaded && range.contains(&number) && !is_mask)
}

/// What a whole file, and so one process on each side, shows about where things were.
#[derive(Default)]
pub(super) struct Evidence {
    /// How often each `(base, diff)` pair of addresses or cookies was seen.
    by_base: BTreeMap<(u64, u64), u32>,
    by_diff: BTreeMap<(u64, u64), u32>,
    moved: BTreeSet<Pair<u64>>,
    stayed: BTreeSet<u64>,
    cookies: BTreeSet<Pair<u64>>,
}

impl Evidence {
    pub fn learn(&mut self, moves: &Moves) {
        for found in &moves.moved {
            if found.is_cookie {
                self.cookies.insert(found.numbers);
            } else if moves.is_address(found.numbers.base, found.usage)
                && moves.is_address(found.numbers.diff, found.usage)
            {
                self.moved.insert(found.numbers);
            } else {
                continue;
            }
            self.vote(found.numbers);
        }
        for &(number, usage) in &moves.stayed {
            if moves.is_surely_address(number, usage) {
                self.stayed.insert(number);
                self.vote(Pair::new(number, number));
            }
        }
    }

    fn vote(&mut self, numbers: Pair<u64>) {
        *self.by_base.entry((numbers.base, numbers.diff)).or_default() += 1;
        *self.by_diff.entry((numbers.diff, numbers.base)).or_default() += 1;
    }

    /// The moves that are no noise. `moves` must have been learnt.
    pub fn unexplained<'a>(&'a self, moves: &'a Moves) -> impl Iterator<Item = &'a Move> {
        moves.moved.iter().filter(|found| {
            let is_noise = self.cookies.contains(&found.numbers) || self.is_relocation(found, moves);
            !is_noise || self.is_outvoted(found.numbers)
        })
    }

    /// One address has one counterpart in a whole file. Where it has two, the rarer is a change, and in a tie both are.
    fn is_outvoted(&self, numbers: Pair<u64>) -> bool {
        let outvoted = |votes: &BTreeMap<(u64, u64), u32>, one: u64, other: u64| {
            let own = votes.get(&(one, other)).copied().unwrap_or(0);
            votes.range((one, 0)..=(one, u64::MAX)).any(|(&(_, rival), &count)| rival != other && count >= own)
        };
        outvoted(&self.by_base, numbers.base, numbers.diff) || outvoted(&self.by_diff, numbers.diff, numbers.base)
    }

    fn is_relocation(&self, found: &Move, moves: &Moves) -> bool {
        let Pair { base, diff } = found.numbers;
        if !self.moved.contains(&found.numbers) || base.abs_diff(diff) < PAGE {
            return false;
        }
        // Addresses come in regions that move together, and constants do not.
        let reach = if moves.narrow { 1 << 24 } else { 1 << 32 };
        let (low, high) = (base.saturating_sub(reach), base.saturating_add(reach));
        let near = || {
            let around = self.moved.range(found.numbers..=Pair::new(high, u64::MAX)).skip(1).take(64);
            let around = around.chain(self.moved.range(Pair::new(low, 0)..found.numbers).rev().take(64));
            around.filter(|other| other.diff.abs_diff(diff) <= reach && other.base.abs_diff(other.diff) >= PAGE)
        };
        let neighbours = near().take(PROOF).count();
        let others_stayed =
            self.stayed.len() >= self.moved.len() || self.stayed.range(low..=high).nth(neighbours).is_some();
        let is_sure = moves.is_surely_address(base, found.usage) && moves.is_surely_address(diff, found.usage);
        match neighbours {
            _ if others_stayed && neighbours < PROOF => false,
            0 => is_sure && (found.usage >= Usage::Pointer || base % PAGE == diff % PAGE || self.moved.len() < MANY),
            _ if is_sure || found.usage >= Usage::Pointer || USUAL_ADDRESSES.contains(&base) => true,
            _ => near().filter(|other| other.delta() == found.numbers.delta()).nth(1).is_some(),
        }
    }
}
