//! What a whole file, and so one process on each side, shows about where things were. In doubt, a number changed.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::moves::{Move, Moves, USUAL_ADDRESSES, looks_like_address};
use super::values::Usage;
use crate::model::{Pair, Side};

/// Memory is mapped in pages, so a smaller shift is a changed offset and no relocation.
const PAGE: u64 = 0x1000;
/// How many neighbours prove that a region moved.
const PROOF: usize = 4;
/// At most this many neighbours are looked at above an address, and as many below it.
const LOOKED_AT: usize = 64;
/// Linux moves all of a process's mappings by about one distance, and they lie within this of each other.
const MAPPINGS: u64 = 1 << 40;
/// More votes than a file's methods can cast, so a counterpart that has them is never outvoted.
const FINAL_VOTES: u32 = 1 << 31;

#[derive(Default)]
pub struct Evidence {
    /// How often each pair of addresses or cookies was seen, and the surest use that it had.
    seen: HashMap<Pair<u64>, (u32, Usage)>,
    cookies: BTreeSet<Pair<u64>>,
    /// This field and those below are worked out from `seen` by [`Evidence::conclude`].
    moved: BTreeMap<Pair<u64>, Usage>,
    stayed: BTreeSet<u64>,
    /// Each distance by which a pointer moved, with the pointer's place in the base.
    distances: BTreeSet<(i128, u64)>,
    /// For each side's number, the most votes that a counterpart has, and that counterpart unless there is a tie.
    leaders: Pair<HashMap<u64, (u32, Option<u64>)>>,
}

impl Evidence {
    pub fn learn(&mut self, moves: &Moves) {
        let stayed = moves.stayed.iter().filter(|&&(number, usage)| looks_like_address(number, usage));
        let moved = moves.moved.iter().filter(|a_move| !a_move.is_cookie && moves.could_have_moved(a_move));
        let moved = moved.map(|a_move| (a_move.numbers, a_move.usage));
        let mut all = Vec::from_iter(stayed.map(|&(number, usage)| (Pair::new(number, number), usage)).chain(moved));
        // A method has one vote, or an edit that uses an address twice would outvote the method that was left alone.
        all.sort_unstable_by_key(|&(numbers, usage)| (numbers, Reverse(usage)));
        all.dedup_by_key(|(numbers, _)| *numbers);
        all.into_iter().for_each(|(numbers, usage)| self.vote(numbers, usage));
        for a_move in moves.moved.iter().filter(|a_move| a_move.is_cookie) {
            self.cookies.insert(a_move.numbers);
            self.vote(a_move.numbers, Usage::Data);
        }
    }

    fn vote(&mut self, numbers: Pair<u64>, usage: Usage) {
        let (votes, surest) = self.seen.entry(numbers).or_insert((0, usage));
        *votes += 1;
        *surest = usage.max(*surest);
    }

    pub fn conclude(&mut self) {
        let addresses = || {
            self.seen
                .iter()
                .map(|(&numbers, &(_, usage))| (numbers, usage))
                .filter(|(_, usage)| *usage >= Usage::Loaded)
        };
        self.moved = addresses().filter(|(numbers, _)| numbers.base.abs_diff(numbers.diff) >= PAGE).collect();
        self.stayed = addresses().filter(|(numbers, _)| !numbers.differs()).map(|(numbers, _)| numbers.base).collect();
        let pointers = self.moved.iter().filter(|(_, usage)| **usage >= Usage::Pointer);
        self.distances = pointers.map(|(numbers, _)| (numbers.delta(), numbers.base)).collect();
        self.leaders = Pair::of(|side| {
            let mut leaders = HashMap::<u64, (u32, Option<u64>)>::default();
            for (numbers, &(votes, _)) in &self.seen {
                let (most, leader) = leaders.entry(numbers[side]).or_default();
                if votes >= *most {
                    (*most, *leader) = (votes, (votes > *most).then_some(numbers[side.other()]));
                }
            }
            leaders
        });
    }

    /// Makes each number's leading counterpart final, since methods may have been counted as noise because of it.
    /// Any other counterpart that turns up later is then a change.
    pub fn settle(&mut self) {
        let settled = Vec::from_iter(self.seen.keys().copied().filter(|&numbers| !self.is_outvoted(numbers)));
        for numbers in settled {
            self.seen.entry(numbers).and_modify(|(votes, _)| *votes |= FINAL_VOTES);
        }
    }

    /// Whether a move that has been learnt is noise.
    pub fn explains(&self, a_move: &Move, moves: &Moves) -> bool {
        (self.cookies.contains(&a_move.numbers) || self.is_moved_address(a_move, moves))
            && !self.is_outvoted(a_move.numbers)
    }

    /// One address has one counterpart in a whole file. Where it has two, the rarer is a change, and in a tie both are.
    pub fn is_outvoted(&self, numbers: Pair<u64>) -> bool {
        let leader = |side: Side| self.leaders[side].get(&numbers[side])?.1;
        Side::BOTH.into_iter().any(|side| leader(side) != Some(numbers[side.other()]))
    }

    /// Addresses come in regions that move together, and constants do not. So a number counts as an address if another
    /// address moved with it. The less the number's use proves, the more alike the two moves must be.
    fn is_moved_address(&self, a_move: &Move, moves: &Moves) -> bool {
        let numbers = a_move.numbers;
        let Pair { base, diff } = numbers;
        let (region, close) = if moves.narrow { (1 << 24, 1 << 20) } else { (1 << 32, 1 << 26) };
        if !moves.could_have_moved(a_move) || base.abs_diff(diff) < PAGE {
            return false;
        }
        let neighbours = self.neighbours(numbers, region).take(PROOF).count();
        let stayed_near = self.stayed.range(base.saturating_sub(region)..=base.saturating_add(region)).nth(neighbours);
        if neighbours < PROOF && (stayed_near.is_some() || self.stayed.len() >= self.moved.len().max(1)) {
            return false;
        }
        let usage = self.moved.get(&numbers).copied().unwrap_or(a_move.usage);
        if usage >= Usage::Pointer {
            return neighbours > 0 || (looks_like_address(base, usage) && looks_like_address(diff, usage));
        }
        // No constant changes by chance by just the distance that a pointer near it moved.
        let twins = (numbers.delta(), base.saturating_sub(region))..=(numbers.delta(), base.saturating_add(region));
        // A loader moves a mapping far, and almost never by a multiple of 4 GiB, as a changed constant may be.
        let is_far = !moves.narrow && base.abs_diff(diff) >= close * 4 && !base.abs_diff(diff).is_multiple_of(region);
        self.distances.range(twins).next().is_some()
            || a_move.usage >= Usage::Loaded
                && (self.neighbours(numbers, close).any(|(_, usage)| usage >= Usage::Pointer)
                    || is_far && (self.moved_with_mappings(numbers) || self.is_in_region(numbers, close)))
    }

    /// The other moves that lie within `reach` of `numbers` on both sides.
    fn neighbours(&self, numbers: Pair<u64>, reach: u64) -> impl Iterator<Item = (Pair<u64>, Usage)> {
        let above = self.moved.range(numbers..=Pair::new(numbers.base.saturating_add(reach), u64::MAX));
        let below = self.moved.range(Pair::new(numbers.base.saturating_sub(reach), 0)..numbers).rev();
        let around = above.take(LOOKED_AT).chain(below.take(LOOKED_AT)).map(|(&other, &usage)| (other, usage));
        around.filter(move |(other, _)| *other != numbers && other.diff.abs_diff(numbers.diff) <= reach)
    }

    /// Whether a pointer among the process's mappings moved by about the same distance.
    fn moved_with_mappings(&self, numbers: Pair<u64>) -> bool {
        let distance = numbers.delta();
        let slack = (distance.abs() / 4).min(1 << 32);
        let alike = self.distances.range((distance - slack, 0)..=(distance + slack, u64::MAX));
        alike.take(LOOKED_AT * 16).any(|&(_, pointer)| pointer.abs_diff(numbers.base) <= MAPPINGS)
    }

    /// Whether `numbers` is one of several aligned numbers that moved together. Outside the usual addresses, one of
    /// them must have moved by whole pages, or they could be a few related constants.
    fn is_in_region(&self, numbers: Pair<u64>, reach: u64) -> bool {
        let is_aligned = |numbers: &Pair<u64>| (numbers.base | numbers.diff).is_multiple_of(8);
        let together = || self.neighbours(numbers, reach).map(|(other, _)| other).filter(is_aligned);
        let is_by_pages = |numbers: Pair<u64>| numbers.base.abs_diff(numbers.diff).is_multiple_of(PAGE);
        is_aligned(&numbers)
            && together().nth(PROOF - 2).is_some()
            && (USUAL_ADDRESSES.contains(&numbers.base) || together().chain([numbers]).any(is_by_pages))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_leader_stays_final_though_it_gains_a_vote_before_it_is_settled() {
        let (early, late) = (Pair::new(0x1000, 0x2000), Pair::new(0x1000, 0x3000));
        let mut evidence = Evidence::default();
        evidence.vote(early, Usage::Data);
        evidence.conclude();
        [early, late, late, late].into_iter().for_each(|numbers| evidence.vote(numbers, Usage::Data));
        evidence.settle();
        evidence.conclude();
        assert_eq!([early, late].map(|numbers| evidence.is_outvoted(numbers)), [false, true]);
    }
}
