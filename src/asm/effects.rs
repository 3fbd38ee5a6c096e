//! Counts what a function does: its checks, allocations, calls, vector code and uses of the stack.

use super::isa::{Lanes, RegisterRole};
use super::{Flow, Function, Isa, Line, LineKind, Loops, Number, Operand, Operation, Place};
use crate::model::Effect;

/// How far from a comparison an instruction that reads its flags is looked for.
const FLAG_REACH: usize = 4;

/// What a path does on its way to an exception costs nothing in a run that goes well.
const FREE_WHEN_THROWING: u16 =
    Effect::NullChecks.bit() | Effect::BoundsChecks.bit() | Effect::Allocations.bit() | Effect::WriteBarriers.bit();

pub struct Effects<'a> {
    /// For each line, the bits of the effects that it has.
    pub of_line: Vec<u16>,
    /// In the order of [`Effect::ALL`]. `None` for what cannot be recognised in this code.
    pub counts: [Option<i32>; Effect::ALL.len()],
    /// For each call that has a name, the line that names it.
    pub callees: Vec<&'a Line>,
    /// The keys of the callees that a compiler might inline, sorted. A call without a name has the key 0.
    pub inlinable: Vec<u64>,
    /// Some innermost loop stores whole vectors and computes on none, so it may or may not be vectorized.
    pub has_unclear_loop: bool,
}

/// The effects that a line has wherever it stands.
pub(super) fn of_line(line: &Line) -> u16 {
    use Operation::*;
    let on_stack = line.operands.iter().position(|operand| *operand == Operand::Memory { is_on_stack: true });
    let (stores, loads) = match (line.operation, on_stack) {
        (LoadAddress | Padding, _) | (_, None) => (false, false),
        (Store, _) => (true, false),
        (Update | Add | Subtract, Some(0)) => (true, true),
        (Move | Set | Pop | Other, Some(0)) => (true, false),
        _ => (false, true),
    };
    let has_name = line.has_symbol;
    let effects = [
        (Effect::NullChecks, touches_and_discards(line)),
        (Effect::Calls, line.operation == Call),
        (Effect::TailCalls, line.operation == TailCall || (matches!(line.operation, Jump | Branch) && has_name)),
        (Effect::Divisions, line.operation == Divide),
        (Effect::Branches, line.operation == Branch),
        (Effect::StackStores, stores),
        (Effect::StackLoads, loads),
        (Effect::VectorInstructions, line.lanes == Lanes::Many),
    ];
    effects.into_iter().filter(|(_, applies)| *applies).map(|(effect, _)| effect.bit()).sum()
}

/// A null check faults on purpose. x86 compares memory with its own address, and arm64 loads into the zero register.
fn touches_and_discards(line: &Line) -> bool {
    const HEAP: Operand = Operand::Memory { is_on_stack: false };
    match (line.operation, &*line.operands) {
        (Operation::Compare | Operation::Test, [HEAP, Operand::Register(register)]) => {
            line.uses.in_address == register.bit() && line.numbers.is_empty()
        }
        (Operation::Load, [Operand::Register(register), HEAP]) => register.role == RegisterRole::Zero,
        _ => false,
    }
}

impl<'a> Effects<'a> {
    pub fn of(function: &'a Function, flow: &Flow, loops: &Loops) -> Effects<'a> {
        let lines = function.lines();
        let mut effects = Effects {
            of_line: lines.iter().map(|line| line.effects).collect(),
            counts: Default::default(),
            callees: Vec::with_capacity(lines.len() / 6),
            inlinable: Vec::new(),
            has_unclear_loop: false,
        };
        if !function.is_decoded() {
            return effects;
        }
        let throwing = flow.throwing(function);
        let fails_bounds = effects.follow_calls(lines, flow, &throwing, function.dialect.isa);
        effects.inlinable.sort_unstable();
        for (at, block) in flow.blocks.iter().enumerate() {
            let last = block.lines.end - 1;
            let line = &lines[last];
            if line.operation == Operation::Branch
                && flow.successors(at).iter().any(|&next| fails_bounds[next as usize])
            {
                effects.of_line[last] |= Effect::BoundsChecks.bit();
            } else if line.operation == Operation::Jump && line.target().is_none() && !block.is_switch {
                effects.of_line[last] |= Effect::TailCalls.bit();
            }
            if throwing[at] {
                effects.of_line[block.lines.clone()].iter_mut().for_each(|bits| *bits &= !FREE_WHEN_THROWING);
            }
        }
        for (at, bits) in effects.of_line.iter_mut().enumerate() {
            if *bits & Effect::NullChecks.bit() != 0
                && lines[at].operation != Operation::Load
                && flags_are_read(&lines[at + 1..])
            {
                *bits &= !Effect::NullChecks.bit();
            }
        }
        let vector_loops = effects.mark_vector_loops(lines, flow, loops);
        let dialect = function.dialect;
        for &effect in dialect.isa.table().effects.iter().filter(|effect| !dialect.syntax.unseen.contains(effect)) {
            effects.counts[effect as usize] = match effect {
                Effect::FrameBytes => frame_bytes(function),
                Effect::VectorLoops => Some(vector_loops),
                _ => Some(count(&effects.of_line, effect)),
            };
        }
        effects
    }

    /// Marks the vector instructions of the innermost loops, and returns how many of those have some.
    fn mark_vector_loops(&mut self, lines: &[&Line], flow: &Flow, loops: &Loops) -> i32 {
        let mut count = 0;
        for innermost in loops.all.iter().filter(|it| it.inner.is_empty()) {
            let places = || innermost.blocks.iter().flat_map(|&block| flow.blocks[block as usize].lines.clone());
            let has = |lanes| places().any(|at| lines[at].lanes == lanes);
            if has(Lanes::Many) || has(Lanes::Bitwise) && !has(Lanes::One) {
                for at in places().filter(|&at| matches!(lines[at].lanes, Lanes::Many | Lanes::Bitwise)) {
                    self.of_line[at] |= Effect::VectorLoops.bit() | Effect::VectorInstructions.bit();
                }
                count += 1;
            } else {
                let is_spill = |at: usize| self.of_line[at] & Effect::StackStores.bit() != 0;
                self.has_unclear_loop |= places().any(|at| lines[at].lanes == Lanes::Stored && !is_spill(at));
            }
        }
        count
    }

    /// Gives each call its callee's effect. Returns, for each block, whether it reports a failed bounds check.
    fn follow_calls(&mut self, lines: &[&'a Line], flow: &Flow, throwing: &[bool], isa: Isa) -> Vec<bool> {
        let mut fails_bounds = vec![false; flow.blocks.len()];
        // A call through a register has the name that was loaded into it.
        let mut named: [Option<&Line>; 64] = [None; 64];
        let mut holding = 0_u64;
        for ((block, fails_bounds), throws) in flow.blocks.iter().zip(&mut fails_bounds).zip(throwing) {
            let mut is_first_call = true;
            for (at, line) in block.lines.clone().zip(&lines[block.lines.clone()]) {
                let uses = &line.uses;
                let has_name = line.has_symbol;
                if !matches!(
                    line.operation,
                    Operation::Call | Operation::TailCall | Operation::Jump | Operation::Branch
                ) {
                    let is_refined = || uses.writes == uses.base || line.operation == Operation::Piece;
                    if has_name && uses.writes != 0 {
                        named[uses.writes.trailing_zeros() as usize] = Some(line);
                        holding |= uses.writes;
                    } else if holding != 0 && holding & uses.writes != 0 && !(is_refined() && isa != Isa::X64) {
                        holding &= !uses.writes;
                    }
                    continue;
                }
                let stays = line.operation == Operation::Branch || block.is_switch && line.operation == Operation::Jump;
                let through = if stays { 0 } else { uses.reads & holding };
                let callee = if has_name {
                    Some(&**line)
                } else {
                    named.get(through.trailing_zeros() as usize).copied().flatten()
                };
                match callee.and_then(|callee| callee.callee.effect) {
                    Some(Effect::BoundsChecks) => *fails_bounds |= is_first_call,
                    Some(effect) => self.of_line[at] |= effect.bit(),
                    None => {}
                }
                self.callees.extend(callee);
                let is_call = callee.is_some() || matches!(line.operation, Operation::Call | Operation::TailCall);
                if is_call && !throws && callee.is_none_or(|line| line.callee.may_be_inlined()) {
                    self.inlinable.push(callee.map_or(0, |line| line.keys.symbol));
                }
                if line.operation == Operation::Call {
                    (holding, is_first_call) = (holding & isa.table().preserved, false);
                }
            }
        }
        // Several checks may share one call, each through a block that only sets its arguments.
        let count = flow.blocks.len();
        for at in (0..count).rev().chain(0..count).filter(|&at| throwing[at]) {
            let calls = lines[flow.blocks[at].lines.clone()].iter().any(|line| line.operation == Operation::Call);
            fails_bounds[at] |= !calls && matches!(*flow.successors(at), [next] if fails_bounds[next as usize]);
        }
        fails_bounds
    }
}

/// Sums as narrow as the bits themselves let the compiler add many lines at once.
fn count(of_line: &[u16], effect: Effect) -> i32 {
    let of_part = |part: &[u16]| part.iter().map(|bits| bits >> effect as u16 & 1).sum::<u16>();
    of_line.chunks(u16::MAX.into()).map(|part| i32::from(of_part(part))).sum()
}

/// Moves leave the flags alone, so a use of them may come after a few.
fn flags_are_read(following: &[&Line]) -> bool {
    let keeps_flags = |line: &&&Line| {
        line.kind == LineKind::Label || line.operation == Operation::LoadAddress || line.mnemonic().starts_with("mov")
    };
    following.iter().take(FLAG_REACH).find(|line| !keeps_flags(line)).is_some_and(|line| {
        line.operation == Operation::Branch
            || ["set", "cmov", "adc", "sbb", "ccmp"].iter().any(|stem| line.mnemonic().starts_with(stem))
    })
}

/// How far the prolog moves the stack pointer. `None` if that is computed as the function runs, or if room is first made
/// later: after a loop of probes or a profiler's call, it may or may not be the frame.
fn frame_bytes(function: &Function) -> Option<i32> {
    let mut bytes = 0_u64;
    let mut takes_pushes = true;
    let mut has_room = false;
    let mut lines = function.lines().iter();
    while let Some(line) = lines.next() {
        let room = if line.makes_room { room_made(line)? } else { 0 };
        has_room |= room > 0;
        let more = match line.operation {
            Operation::Push if takes_pushes && line.uses.reads != 0 => {
                // `stmdb sp!, {r4}` names the stack pointer too, and `vpush` saves doubles.
                let names_pointer = line.operands.len() > 1 && is_on_stack_pointer(line);
                let general = (line.uses.reads as u32).count_ones() - u32::from(names_pointer);
                let doubles = (line.uses.reads >> 32).count_ones();
                u64::from(general * u32::from(function.dialect.isa.table().address_bytes) + 8 * doubles)
            }
            Operation::Move if takes_pushes && is_on_stack_pointer(line) => return None,
            Operation::Jump | Operation::Branch | Operation::Return | Operation::Pop if bytes > 0 => break,
            // .NET calls a helper to probe a large frame, before the prolog takes it.
            Operation::Call if !line.callee.is_helper => {
                // x86 code may call to learn its own address, and only then save its registers.
                let mut rest_of_block = lines.clone().take_while(|line| line.kind != LineKind::Label);
                if takes_pushes && rest_of_block.any(|line| line.operation == Operation::Push) {
                    return None;
                }
                break;
            }
            _ if line.kind == LineKind::Label && bytes > 0 => break,
            _ => room,
        };
        // On x86, what is pushed once the frame is whole is an argument.
        takes_pushes &= more == 0 || line.operation == Operation::Push;
        bytes = bytes.saturating_add(more);
    }
    bytes.try_into().ok().filter(|_| has_room || !lines.any(|line| line.makes_room))
}

/// How far a line other than a push lowers the stack pointer. `None` if the amount is no constant.
pub(super) fn room_made(line: &Line) -> Option<u64> {
    let is_stack_offset = |number: &Number| number.place == Place::StackOffset;
    // An epilog sets the pointer from another register, as in `sub sp, fp, #8`.
    let used = line.uses.reads | line.uses.in_address;
    let restores = used & !line.uses.writes != 0 && !line.numbers.is_empty();
    let direction = match line.operation {
        Operation::Call if line.callee.hides_frame_size => return None,
        // The number in `sub sp, sp, x15, lsl #4` only scales the amount.
        Operation::Subtract if is_on_stack_pointer(line) && restores && used & line.uses.writes != 0 => return None,
        Operation::Subtract if is_on_stack_pointer(line) && !restores => 1,
        Operation::Add | Operation::LoadAddress if is_on_stack_pointer(line) && !restores => -1,
        // Such an instruction aligns the pointer, as `and rsp, -32` does.
        Operation::Update | Operation::Other if is_on_stack_pointer(line) => return None,
        Operation::Store if line.code().ends_with('!') && line.numbers.iter().any(is_stack_offset) => -1,
        _ => return Some(0),
    };
    let (amount, shift) = match *line.numbers {
        [amount] => (amount, 0),
        [amount, shift] if shift.value < 32 => (amount, shift.value),
        _ => return None,
    };
    // An immediate has 32 bits and a sign, which a disassembler may print as `0xffffffffffffff80`.
    let signed = i64::from(amount.value as i32) * if amount.is_negative { -1 } else { 1 };
    Some(((signed * direction).max(0) as u64) << shift)
}

fn is_on_stack_pointer(line: &Line) -> bool {
    matches!(*line.operands, [Operand::Register(it), ..] if it.role == RegisterRole::Stack)
}
