//! The numbers of one method, side by side.

use super::values::{Method, Usage, continues};
use crate::asm::{Number, Operation, Place};
use crate::model::Pair;

/// Where 64-bit systems put libraries, executables and the runtime's heaps.
pub const USUAL_ADDRESSES: std::ops::Range<u64> = 0x5500_0000_0000..1 << 48;

/// A number that differs between the two sides of a line.
#[derive(Debug, Clone, Copy)]
pub struct Move {
    pub numbers: Pair<u64>,
    /// The first and last of the base's lines that hold it.
    pub line: usize,
    pub last_line: usize,
    pub usage: Usage,
    pub is_cookie: bool,
}

pub struct Moves {
    pub moved: Vec<Move>,
    /// What is equal on both sides and could be an address, with its usage.
    pub stayed: Vec<(u64, Usage)>,
    /// Whether the target's addresses have 32 bits.
    pub narrow: bool,
    /// Probes that did not move by the distance that most of the method's probes did.
    pub displaced_probes: Vec<Move>,
    /// Some numbers have no counterpart, or are put together in other ways.
    is_ragged: bool,
}

impl Moves {
    /// `partners` are the lines that stand for each other.
    pub fn new(methods: Pair<Method<'_>>, partners: impl Iterator<Item = Pair<usize>>) -> Moves {
        let narrow = methods.base.function.dialect.isa.table().address_bytes == 4;
        let mut moves =
            Moves { moved: Vec::new(), stayed: Vec::new(), narrow, displaced_probes: Vec::new(), is_ragged: false };
        let lines = methods.as_ref().map(|method| method.function.lines());
        let mut joined_until = 0;
        for at in partners {
            let (base, diff) = (&lines.base[at.base], &lines.diff[at.diff]);
            let begins_wide = || base.operation != Operation::Piece && continues(lines.base, at.base + 1);
            let may_be_address =
                |number: &Number| is_in_range(number.value, narrow) || number.place == Place::Relocation;
            let is_plain = !(base.has_wide_number && base.numbers.iter().any(may_be_address) || begins_wide());
            if at.base < joined_until || (base.keys.exact == diff.keys.exact && is_plain) {
                continue;
            }
            moves.is_ragged |= base.numbers.len() != diff.numbers.len();
            for (base, diff) in methods.base.values(at.base).zip(methods.diff.values(at.diff)) {
                let numbers = Pair::new(base.number, diff.number);
                let usage = methods.base.usage(base);
                let is_joined_alike = base.last_line - base.line == diff.last_line - diff.line;
                moves.is_ragged |= !is_joined_alike;
                joined_until = if is_joined_alike { base.last_line + 1 } else { base.line };
                moves.add(Move { numbers, line: base.line, last_line: base.last_line, usage, is_cookie: false });
            }
        }
        if moves.moved.iter().any(|a_move| a_move.usage == Usage::Loaded) {
            moves.mark_cookies(methods);
        }
        let shift = |probe: &Move| probe.numbers.delta();
        let mut shifts: Vec<i128> = moves.displaced_probes.iter().map(shift).collect();
        shifts.sort_unstable();
        let common = shifts.chunk_by(i128::eq).find(|same| same.len() * 2 > shifts.len()).map(|same| same[0]);
        moves.displaced_probes.retain(|probe| Some(shift(probe)) != common);
        moves
    }

    fn add(&mut self, a_move: Move) {
        if a_move.usage == Usage::Probe {
            self.displaced_probes.push(a_move);
        }
        if a_move.numbers.differs() {
            self.moved.push(a_move);
        } else if a_move.usage >= Usage::Loaded && could_be_address(a_move.numbers.base, a_move.usage, self.narrow) {
            self.stayed.push((a_move.numbers.base, a_move.usage));
        }
    }

    fn mark_cookies(&mut self, methods: Pair<Method<'_>>) {
        let base = methods.base.cookie_lines();
        if !base.is_empty() && base.len() == methods.diff.cookie_lines().len() {
            self.moved
                .iter_mut()
                .for_each(|a_move| a_move.is_cookie = a_move.usage == Usage::Loaded && base.contains(&a_move.line));
        }
    }

    /// Whether the method alone allows noise: each address has one counterpart, and the probes keep their distances.
    pub fn could_be_noise(&self) -> bool {
        let mut pairs: Vec<Pair<u64>> = self.moved.iter().map(|a_move| a_move.numbers).collect();
        pairs.extend(self.stayed.iter().map(|&(number, _)| Pair::new(number, number)));
        pairs.sort_unstable();
        pairs.dedup();
        let base_is_unique = pairs.windows(2).all(|two| two[0].base != two[1].base);
        pairs.sort_unstable_by_key(|pair| pair.diff);
        base_is_unique
            && pairs.windows(2).all(|two| two[0].diff != two[1].diff)
            && self.displaced_probes.is_empty()
            && !self.is_ragged
            && !self.moved.is_empty()
            && self.moved.iter().all(|a_move| a_move.is_cookie || self.could_have_moved(a_move))
    }

    /// Whether both of its numbers could be addresses.
    pub fn could_have_moved(&self, a_move: &Move) -> bool {
        could_be_address(a_move.numbers.base, a_move.usage, self.narrow)
            && could_be_address(a_move.numbers.diff, a_move.usage, self.narrow)
    }
}

pub fn could_be_address(number: u64, usage: Usage, narrow: bool) -> bool {
    let is_one_run = number.leading_zeros() + number.count_ones() + number.trailing_zeros() == 64;
    let is_mask = number.trailing_ones() >= 24 || (number.count_ones() >= 16 && is_one_run);
    usage >= Usage::Relocation || (usage > Usage::Data && is_in_range(number, narrow) && !is_mask)
}

/// Whether a number lies where addresses usually do, or is aligned like the pointer that it is used as.
pub fn looks_like_address(number: u64, usage: Usage) -> bool {
    let is_usual = USUAL_ADDRESSES.contains(&number) && number.trailing_zeros() < 32;
    let is_aligned_pointer = usage == Usage::Pointer && number.is_multiple_of(4) && number.trailing_zeros() < 16;
    usage >= Usage::Relocation || is_usual || is_aligned_pointer
}

fn is_in_range(number: u64, narrow: bool) -> bool {
    (if narrow { 0x10_0000..0xFFFF_0000 } else { 1 << 32..1 << 48 }).contains(&number)
}
