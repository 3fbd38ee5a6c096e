//! Names what changed in a method that has the same instruction shapes on both sides.

use super::code::{blank_label, blank_number, comparable_lines};
use crate::model::{OtherChange, Pair, Side};
use crate::source::dotnet::line::{Line, LineKind, Token};
use crate::source::dotnet::listing::Decoded;
use crate::source::dotnet::values::Value;

/// The lines that one side has more often, and by how many.
type Surplus<'a> = [(Line<'a>, i32)];

/// The weightiest difference that there is.
pub(super) fn remark(decoded: Pair<&Decoded<'_>>, surplus: &Surplus<'_>, sizes_differ: bool) -> OtherChange {
    let (lines, numbers) = (unequal_lines(decoded), Numbers::new(decoded, surplus));
    let differ_in = |wanted: &dyn Fn(&Line<'_>) -> bool, blank: fn(Token<'_>) -> Token<'_>| {
        let tokens =
            |side: Side| lines[side].iter().filter(|line| wanted(line)).flat_map(Line::symbolic_tokens).map(blank);
        !tokens(Side::Base).eq(tokens(Side::Diff))
    };
    let is_named_call = |line: &Line<'_>| line.call().is_some_and(|call| call.callee.is_some());
    let is_plain = |line: &Line<'_>| line.kind == LineKind::Instruction && !line.is_alignment() && !is_named_call(line);
    let indirect_calls = surplus.iter().filter(|(line, _)| line.call().is_some_and(|call| call.is_indirect));
    let sizes_frame = |line: &Line<'_>| {
        matches!(line.mnemonic(), "add" | "sub") && matches!(line.tokens().nth(1), Some(Token::Word("rsp" | "sp")))
    };
    let resizes_frame = surplus.iter().any(|(line, _)| sizes_frame(line));
    let tables = || decoded.map(|decoded| decoded.tables().concat().iter().map(|line| line.code).collect::<Vec<_>>());

    if numbers.constants && !resizes_frame {
        OtherChange::Constants
    } else if differ_in(&|line| line.kind == LineKind::Data, blank_label) {
        OtherChange::Data
    } else if indirect_calls.map(|(_, count)| count).sum::<i32>() != 0 {
        OtherChange::CallForm
    } else if resizes_frame || numbers.stack_offsets {
        OtherChange::StackLayout
    } else if differ_in(&is_plain, |token| blank_label(blank_number(token))) {
        OtherChange::RegistersOrOrder
    } else if differ_in(&|line| line.is_alignment(), blank_label) {
        OtherChange::Alignment
    } else if sizes_differ {
        OtherChange::Encoding
    } else if differ_in(&is_named_call, blank_label) {
        OtherChange::CalleeSignature
    } else if numbers.addresses {
        OtherChange::Addresses
    } else if differ_in(&|line| line.kind == LineKind::Instruction, blank_label) {
        OtherChange::RegistersOrOrder
    } else if differ_in(&|_| true, |token| token) {
        OtherChange::Labels
    } else if tables().differs() {
        OtherChange::Tables
    } else {
        OtherChange::Unseen
    }
}

/// The code, less the lines that stand alike in the same place, which are most and need no parsing.
fn unequal_lines<'a>(decoded: Pair<&'a Decoded<'_>>) -> Pair<Vec<Line<'a>>> {
    let raw = decoded.map(|decoded| decoded.raw_lines().collect::<Vec<_>>());
    let are_aligned = raw.base.len() == raw.diff.len();
    Pair::of(|side| {
        let unequal = raw[side].iter().enumerate().filter(|&(at, line)| !are_aligned || raw[side.other()][at] != *line);
        unequal.filter_map(|(_, line)| Line::parse(line)).collect()
    })
}

/// Which kinds of number one side has that the other does not.
#[derive(Default)]
struct Numbers {
    constants: bool,
    stack_offsets: bool,
    addresses: bool,
}

impl Numbers {
    fn new(decoded: Pair<&Decoded<'_>>, surplus: &Surplus<'_>) -> Numbers {
        // A callee's name can hold numbers, and the length of an alignment is no operand.
        let has_operands =
            |line: &Line<'_>| line.kind == LineKind::Instruction && !line.is_alignment() && !line.code.contains('`');
        let mut balance = foldhash::HashMap::<Token<'_>, i32>::default();
        for (line, count) in surplus.iter().filter(|(line, _)| has_operands(line)) {
            line.tokens()
                .filter(|token| matches!(token, Token::Number(_)))
                .for_each(|number| *balance.entry(number).or_default() += count);
        }
        if balance.values().all(|&count| count == 0) {
            return Numbers::default();
        }
        let lines = comparable_lines(decoded);
        let (values, narrow) =
            (Pair::of(|side| decoded[side].values(&lines[side])), decoded.base.has_narrow_addresses(&lines.base));
        let differ = |wanted: &dyn Fn(&Value) -> bool| {
            let numbers = Pair::of(|side| {
                let chosen =
                    values[side].iter().filter(|value| has_operands(&lines[side][value.line]) && wanted(value));
                let mut numbers: Vec<u64> = chosen.map(|value| value.number).collect();
                numbers.sort_unstable();
                numbers
            });
            numbers.differs()
        };
        let may_move =
            |value: &Value| value.is_cookie || super::noise::could_be_address(value.number, value.usage, narrow);
        Numbers {
            constants: differ(&|value| !may_move(value) && !value.is_stack_offset),
            stack_offsets: differ(&|value| value.is_stack_offset),
            addresses: differ(&may_move),
        }
    }
}
