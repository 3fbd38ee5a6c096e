//! Follows registers along a function's branches, to find which `adrp` each use of a page belongs to.
//!
//! A compiler ensures that every path to such a use brings the same page, so one visit to each instruction is enough.

use std::collections::VecDeque;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::word::{Form, Word};
use crate::source::object::arch::Usage;
use crate::source::object::image;

/// So many slots of the stack are followed, since each branch may copy them.
const MOST_SLOTS: usize = 512;

/// What a register holds. Each number is the index of the instruction that made it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
enum Value {
    #[default]
    Unknown,
    Page(u32),
    /// It held this page at some call, which may have overwritten it or thrown an exception.
    EarlierPage(u32),
    ThreadPointer,
    ThreadOffset(u32),
    /// From an `adr`, or from the `add` that completes an `adrp`.
    Address(u32),
    /// Loaded from an address and an index.
    Entry {
        table: u32,
        load: u32,
    },
}

type Registers = [Value; 32];
/// What one path has stored on the stack, by base register and offset. Paths share it until one of them stores more.
type Stack = Rc<HashMap<(usize, i64), Value>>;

/// The indexes of the instructions that make up a jump through a table.
pub(super) struct Switch {
    pub table: usize,
    pub load: usize,
    pub label: usize,
    pub add: usize,
}

#[derive(Default)]
pub(super) struct Flow {
    /// The index of an `adrp` or of the `add` with an offset's high bits, and that of an instruction with the low bits.
    pub pairs: Vec<(usize, usize)>,
    pub switches: Vec<Switch>,
    /// The index of an instruction that completes an address, and that of one that adds a number to it.
    pub further: Vec<(usize, usize)>,
}

#[derive(Default)]
struct Walk<'w> {
    words: &'w [Word],
    /// By instruction: the index that it branches to, if that is in the function.
    branches: &'w [Option<u32>],
    is_seen: Vec<bool>,
    is_target: Vec<bool>,
    waiting: VecDeque<(usize, Registers, Stack)>,
    stack: Stack,
    /// What any path stored last. Code that no branch leads to starts with this.
    last_stored: Stack,
    at_indirect_jumps: Vec<(usize, Registers)>,
    at_calls: Registers,
    used: HashSet<(u32, u64)>,
    /// The page that each register held when an offset was last added to it.
    pages: HashMap<(usize, u64), u32>,
    flow: Flow,
}

pub(super) fn follow(words: &[Word], branches: &[Option<u32>], is_data: Vec<bool>) -> Flow {
    let mut is_target = vec![false; words.len()];
    branches.iter().flatten().for_each(|&target| is_target[target as usize] = true);
    let mut walk = Walk { words, branches, is_seen: is_data, is_target, ..Walk::default() };
    // What no branch leads to is a case of a switch, or handles an exception.
    for (start, &word) in words.iter().enumerate() {
        if !walk.is_seen[start] && word != super::NOP {
            let jumps = walk.at_indirect_jumps.iter().rev().take(64);
            let nearest = jumps.min_by_key(|(at, _)| start.wrapping_sub(*at));
            let mut registers = nearest.map(|(_, registers)| *registers).unwrap_or_default();
            for (value, earlier) in registers.iter_mut().zip(walk.at_calls).filter(|(it, _)| **it == Value::Unknown) {
                *value = earlier;
            }
            walk.waiting.push_front((start, registers, walk.last_stored.clone()));
            while let Some((start, registers, stack)) = walk.waiting.pop_front() {
                walk.stack = stack;
                walk.run(start, registers);
            }
        }
    }
    walk.flow.pairs.sort_unstable();
    walk.flow
}

impl Walk<'_> {
    fn run(&mut self, start: usize, mut registers: Registers) {
        for at in start..self.words.len() {
            if std::mem::replace(&mut self.is_seen[at], true) {
                return;
            }
            let word = self.words[at];
            self.step(at, word, &mut registers);
            if let Some(target) = self.branches[at].filter(|&target| !self.is_seen[target as usize]) {
                self.waiting.push_front((target as usize, registers, self.stack.clone()));
            }
            if word.is_indirect_jump() {
                self.at_indirect_jumps.push((at, registers));
            }
            if word.is_call() {
                for (earlier, value) in self.at_calls.iter_mut().zip(registers) {
                    if let Value::Page(page) = value {
                        *earlier = Value::EarlierPage(page);
                    }
                }
                // The call may never return, so any other way to the next instruction is more to be trusted.
                let next =
                    (at + 1..self.words.len()).find(|&next| self.is_target[next] || self.words[next] != super::NOP);
                if next.is_some_and(|next| self.is_target[next]) {
                    return self.waiting.push_back((at + 1, registers, self.stack.clone()));
                }
            } else if word.ends_flow() {
                return;
            }
        }
    }

    fn step(&mut self, at: usize, word: Word, registers: &mut Registers) {
        let here = at as u32;
        let base = registers[word.base()];
        let index = registers[word.index()];
        let is_stack = word.base() == 31 || word.base() == 29;
        if let (Some(_), Value::Address(made)) = (word.offset(), base) {
            self.flow.further.push((made as usize, at));
        }
        let base = match (word.form(), base) {
            // A handler of exceptions may need any page that the register held, and its offset tells which.
            (Form::Offset(offset, _), Value::EarlierPage(page)) if !self.used.contains(&(page, offset)) => {
                self.pages.get(&(word.base(), offset)).map_or(Value::Unknown, |&page| Value::Page(page))
            }
            _ => base,
        };
        let mut made = [(word.destination(), Value::Unknown), (31, Value::Unknown)];
        made[0].1 = match (word.form(), base) {
            (Form::Page(_), _) => Value::Page(here),
            (Form::Relative(_, Usage::Address), _) => Value::Address(here),
            (Form::HighOffset(_), Value::ThreadPointer) => Value::Page(here),
            (Form::Offset(offset, usage), Value::Page(page) | Value::EarlierPage(page)) => {
                self.flow.pairs.push((page as usize, at));
                self.used.insert((page, offset));
                self.pages.insert((word.base(), offset), page);
                if usage == Usage::Address { Value::Address(here) } else { Value::Unknown }
            }
            (Form::LowHalf(_), _) => {
                if let Value::ThreadOffset(high) = registers[word.destination()] {
                    self.flow.pairs.push((high as usize, at));
                }
                Value::Unknown
            }
            _ if word.starts_thread_offset() => Value::ThreadOffset(here),
            _ if word.is(0xffff_ffe0, 0xd53b_d040) => Value::ThreadPointer,
            // `mov`
            _ if word.is(0xffe0_ffe0, 0xaa00_03e0) => index,
            // A load with a register for an index.
            (_, Value::Address(table)) if word.is(0x3f20_0c00, 0x3820_0800) => Value::Entry { table, load: here },
            // `add` of two registers.
            _ if word.is(0xff00_0000, 0x8b00_0000) => {
                if let (Value::Address(label), Value::Entry { table, load })
                | (Value::Entry { table, load }, Value::Address(label)) = (base, index)
                {
                    let [table, load, label] = [table, load, label].map(|index| index as usize);
                    self.flow.switches.push(Switch { table, load, label, add: at });
                }
                Value::Unknown
            }
            _ => Value::Unknown,
        };
        if let Some((offset, count)) = stack_access(word).filter(|_| is_stack) {
            made[1].0 = if count == 2 { word.bits(10, 5) as usize } else { 31 };
            for (slot, (register, value)) in (offset..).step_by(8).zip(&mut made[..count]) {
                match (word.bits(22, 1) == 1, registers[*register]) {
                    (true, _) => *value = self.stack.get(&(word.base(), slot)).copied().unwrap_or_default(),
                    (false, stored) => {
                        for stack in [&mut self.stack, &mut self.last_stored] {
                            let key = (word.base(), slot);
                            let is_full = stack.len() >= MOST_SLOTS;
                            if stack.get(&key).map_or(stored != Value::Unknown && !is_full, |&old| old != stored) {
                                Rc::make_mut(stack).insert(key, stored);
                            }
                        }
                    }
                }
            }
        }
        let mut written = word.written() & 0x7fff_ffff;
        while written != 0 {
            let register = written.trailing_zeros() as usize;
            let value = made.iter().find(|made| made.0 == register && !word.is_call());
            registers[register] = match registers[register] {
                // gcc knows which registers a static function leaves alone. The first two hold its result.
                Value::Page(page) | Value::EarlierPage(page) if word.is_call() && register > 1 => {
                    Value::EarlierPage(page)
                }
                _ => value.map_or(Value::Unknown, |made| made.1),
            };
            written &= written - 1;
        }
    }
}

/// The offset of a load or store of 64-bit registers, and how many registers it has.
fn stack_access(word: Word) -> Option<(i64, usize)> {
    let signed = |lowest, count| image::signed(word.bits(lowest, count).into(), count);
    match word {
        _ if word.is(0xff80_0000, 0xf900_0000) => Some((i64::from(word.bits(10, 12)) * 8, 1)),
        _ if word.is(0xffa0_0c00, 0xf800_0000) => Some((signed(12, 9), 1)),
        _ if word.is(0xff80_0000, 0xa900_0000) => Some((signed(15, 7) * 8, 2)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_on_the_stack_is_not_lost_to_what_another_path_stores_there() {
        let adrp_x0 = 0x9000_0000;
        let store_x0 = 0xf900_03e0;
        let store_x1 = 0xf900_03e1;
        let load_x2 = 0xf940_03e2;
        let cbz_to_load = 0xb400_0063;
        let add_to_x2 = 0x9100_4042;
        let ret = 0xd65f_03c0;
        let code = [adrp_x0, store_x0, cbz_to_load, store_x1, ret, load_x2, add_to_x2, ret];
        let mut branches = [None; 8];
        branches[2] = Some(5);
        assert_eq!(follow(&code.map(Word), &branches, vec![false; 8]).pairs, [(0, 6)]);
    }

    #[test]
    fn a_handler_of_exceptions_gets_the_page_that_its_offset_was_used_with() {
        let adrp_x21 = 0x9000_0015;
        let call = 0x9400_0100;
        let ret = 0xd65f_03c0;
        let add_to_x21 = |offset: u32| 0x9100_02a0 | offset << 10;
        let code = [adrp_x21, add_to_x21(0x10), call, adrp_x21, add_to_x21(0x20), call, ret, add_to_x21(0x10), ret];
        let flow = follow(&code.map(Word), &[None; 9], vec![false; 9]);
        assert_eq!(flow.pairs, [(0, 1), (0, 7), (3, 4)]);
    }
}
