//! The wide numbers in a method, and what its code does with each.

use crate::asm::{Function, Line, LineKind, Operand, Operation, Place};
use crate::source::dotnet::{helpers, names};

/// How far a value is followed.
const LOOK_AHEAD: usize = 48;
/// How far the cookie's comparison can be from the call that it guards.
const LOOK_BACK: usize = 8;
/// No address is in the first page.
const LEAST_ADDRESS: u64 = 0x1000;

/// In rising order of how sure it is that a number is an address.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Usage {
    /// Data, a stack offset, or too small: never an address.
    Data,
    /// Computed with, as a mask or a factor is.
    Computed,
    /// Only moved, stored, compared or passed on, which says nothing.
    Loaded,
    /// Read through, called, passed where only a reference can go, or named by a comment.
    Pointer,
    /// The listing calls it a relocation.
    Relocation,
    /// A profile counter's address.
    Probe,
}

#[derive(Debug, Clone, Copy)]
pub struct Value {
    pub line: usize,
    /// The last of the `movk` or `movt` instructions that complete it.
    pub last_line: usize,
    pub number: u64,
    pub place: Place,
}

/// One side's code, with what its header says.
pub struct Method<'a> {
    pub function: &'a Function,
    pub name: &'a [u8],
}

/// Whether a line goes on with the number that the line before it began.
pub fn continues(lines: &[&Line], at: usize) -> bool {
    let Some([before, line]) = at.checked_sub(1).and_then(|before| lines.get(before..=at)) else { return false };
    line.operation == Operation::Piece
        && matches!(before.operation, Operation::Move | Operation::FirstPiece | Operation::Piece)
        && before.uses.writes == line.uses.writes
        && piece(before).is_some()
        && piece(line).is_some()
}

/// Sixteen bits of a wide number, and how far they are shifted.
fn piece(line: &Line) -> Option<(u64, u64)> {
    let (bits, shift) = match *line.numbers {
        [bits] => (bits, if line.mnemonic() == "movt" { 16 } else { 0 }),
        [bits, shift] => (bits, shift.value),
        _ => return None,
    };
    (bits.value <= 0xFFFF && !bits.is_negative && bits.place == Place::Immediate && shift <= 48)
        .then_some((bits.value, shift))
}

impl Method<'_> {
    /// The numbers of a line. One that arm or arm64 builds in pieces is joined, and belongs to its first line.
    pub fn values(&self, at: usize) -> impl Iterator<Item = Value> {
        let lines = self.function.lines();
        let joined = continues(lines, at + 1).then(|| self.joined(at)).flatten();
        let numbers = if joined.is_some() { &[] } else { &*lines[at].numbers };
        joined.into_iter().chain(numbers.iter().map(move |number| Value {
            line: at,
            last_line: at,
            number: number.value,
            place: number.place,
        }))
    }

    fn joined(&self, first: usize) -> Option<Value> {
        let lines = self.function.lines();
        let (bits, shift) = piece(lines[first])?;
        let number = if lines[first].mnemonic() == "movn" { !(bits << shift) } else { bits << shift };
        let mut value = Value { line: first, last_line: first, number, place: Place::Immediate };
        let mut written = 0xFFFF_u64 << shift;
        while continues(lines, value.last_line + 1) {
            let (bits, shift) = piece(lines[value.last_line + 1])?;
            // A piece that overwrote an earlier one would hide a change to it.
            if written & 0xFFFF << shift != 0 {
                break;
            }
            (value.number, written) = (value.number & !(0xFFFF << shift) | bits << shift, written | 0xFFFF << shift);
            value.last_line += 1;
        }
        Some(value)
    }

    pub fn usage(&self, value: Value) -> Usage {
        let line = &self.function.lines()[value.line];
        let is_instruction = line.kind == LineKind::Instruction;
        match value.place {
            Place::Relocation if is_instruction => Usage::Relocation,
            _ if !is_instruction || value.number < LEAST_ADDRESS => Usage::Data,
            Place::StackOffset | Place::Relocation => Usage::Data,
            Place::Absolute if self.counts(line) => Usage::Probe,
            Place::Absolute if line.operation != Operation::LoadAddress => Usage::Pointer,
            // Added to a register, it is as likely to be an offset.
            Place::Absolute | Place::Displacement => Usage::Loaded,
            Place::Immediate => {
                let usage = match line.operation {
                    Operation::Call | Operation::TailCall | Operation::Jump => Usage::Pointer,
                    Operation::Move | Operation::FirstPiece if line.uses.writes != 0 => {
                        self.follow(value, line.uses.writes)
                    }
                    Operation::Move | Operation::Push | Operation::Compare => Usage::Loaded,
                    _ => Usage::Computed,
                };
                if usage == Usage::Loaded && line.keys.note != 0 { Usage::Pointer } else { usage }
            }
        }
    }

    /// Whether a line bumps a profile counter in place.
    fn counts(&self, line: &Line) -> bool {
        line.operation == Operation::Update && line.mnemonic() == "inc" && names::is_instrumented(self.name)
    }

    /// What the code does with a number that it loaded into the registers `held`, on the straight path from there.
    fn follow(&self, value: Value, mut held: u64) -> Usage {
        let table = self.function.dialect.isa.table();
        // The registers that hold a sum with it, which may be an address with an offset or an offset to an address.
        let mut summed = 0;
        let mut was_summed = false;
        let mut is_last_loaded = true;
        // After a store, a comparison or a branch, a number may only be left over in its register at a call.
        let mut is_spent = false;
        let mut was_stored = false;
        let mut other_writes = 0;
        for line in self.function.lines()[value.last_line + 1..].iter().take(LOOK_AHEAD) {
            let uses = line.uses;
            let is_read = uses.reads & held != 0;
            let leaves = matches!(line.operation, Operation::Call | Operation::TailCall | Operation::Jump);
            let is_sum = match line.operation {
                Operation::LoadAddress => (uses.reads | uses.in_address) & held != 0,
                // An addition to memory or from it reads through its address like any other instruction.
                Operation::Add => is_read && uses.writes != 0 && uses.in_address & held == 0,
                _ => false,
            };
            if is_sum {
                (summed, was_summed, held) = (summed | uses.writes, true, held & !uses.writes);
                continue;
            } else if uses.base & held != 0 || (leaves && is_read) {
                return if self.counts(line) { Usage::Probe } else { Usage::Pointer };
            } else if uses.in_address & (held | summed) != 0 {
                return Usage::Loaded;
            }
            match line.operation {
                Operation::Call | Operation::TailCall => {
                    // A cast compares its handle before the call. Which register comes first depends on the system.
                    let is_left_over = was_stored || is_spent && other_writes & table.first_arguments != 0;
                    let is_first = held & table.first_arguments != 0 && !is_left_over;
                    match line.symbol().or_else(|| self.named_before(value)).filter(|_| held & !table.preserved != 0) {
                        Some(callee) if is_last_loaded && helpers::takes_probe(callee) => return Usage::Probe,
                        Some(callee) if is_first && helpers::takes_handle(callee) => {
                            return Usage::Pointer;
                        }
                        Some(callee)
                            if !is_spent && table.address_bytes == 8 && names::takes_no_wide_number(callee) =>
                        {
                            return Usage::Pointer;
                        }
                        _ if summed & !table.preserved != 0 => return Usage::Loaded,
                        _ => held &= if line.operation == Operation::Call { table.preserved } else { 0 },
                    }
                }
                Operation::Return | Operation::Jump | Operation::Trap => break,
                Operation::Move if is_read => held |= uses.writes,
                Operation::Store | Operation::Push | Operation::Compare => {}
                _ if is_read => return Usage::Computed,
                _ => (held, summed) = (held & !uses.writes, summed & !uses.writes),
            }
            is_spent |= is_read && uses.writes == 0 || line.operation == Operation::Branch;
            was_stored |= is_read && uses.writes == 0 && line.operation != Operation::Compare;
            other_writes |= uses.writes & !held;
            is_last_loaded &=
                !line.numbers.iter().any(|number| number.place == Place::Immediate && number.value >> 32 != 0);
            if held | summed == 0 {
                break;
            }
        }
        if was_summed { Usage::Computed } else { Usage::Loaded }
    }

    /// The callee that a comment names between a value and the call through a register after it.
    fn named_before(&self, value: Value) -> Option<&str> {
        let following = self.function.lines()[value.last_line + 1..].iter().take(LOOK_AHEAD);
        following.take_while(|line| line.operation != Operation::Call).find_map(|line| line.symbol())
    }

    /// The lines on which the stack-guard cookie is loaded: to be stored in the frame, and to be compared with it
    /// before a call to fail fast.
    pub fn cookie_lines(&self) -> Vec<usize> {
        let lines = self.function.lines();
        let touches_frame = |near: std::ops::RangeInclusive<usize>| {
            near.filter_map(|at| lines.get(at))
                .any(|line| line.operands.contains(&Operand::Memory { is_on_stack: true }))
        };
        let loaded = |at: usize| {
            let is_loaded = |value: &Value| value.place == Place::Immediate && value.number >= LEAST_ADDRESS;
            self.values(at).find(is_loaded).filter(|_| !continues(lines, at))
        };
        let mut cookie_lines = Vec::new();
        let fails_fast = |line: &Line| line.callee.never_returns && line.symbol().is_some_and(helpers::reports_overrun);
        for call in (0..lines.len()).filter(|&at| fails_fast(lines[at])) {
            let compare = (call.saturating_sub(LOOK_BACK)..call).rfind(|&at| lines[at].operation == Operation::Compare);
            let check = compare.filter(|&at| touches_frame(at.saturating_sub(1)..=at)).and_then(|compare| {
                (compare.saturating_sub(LOOK_BACK)..=compare)
                    .rev()
                    .find_map(loaded)
                    .filter(|check| check.last_line + 2 >= compare)
            });
            let Some(check) = check else { continue };
            let is_store = |value: &Value| {
                value.number == check.number
                    && lines[value.line].operation != Operation::Compare
                    && touches_frame(value.last_line..=value.last_line + 1)
            };
            cookie_lines.extend(
                (0..check.line)
                    .filter_map(loaded)
                    .find(is_store)
                    .into_iter()
                    .flat_map(|store| [store.line, check.line]),
            );
        }
        cookie_lines
    }
}
