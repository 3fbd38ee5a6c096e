//! Names what changed in a method that has the same instruction shapes on both sides.

use super::alignment::Alignment;
use super::partners::Likeness;
use crate::asm::{Line, LineKind, Operand, Operation, Place};
use crate::model::{OtherChange, Pair, Side};

/// In a line that moved, a number from here on may be an address that moved too.
const ADDRESS_LIKE: u64 = 1 << 32;

/// The weightiest difference that there is.
pub fn other_change(alignment: &Alignment<'_>, sizes_differ: bool) -> OtherChange {
    let mut changed = Pair::<Vec<(&Line, Likeness)>>::default();
    for row in alignment.rows.iter().filter(|row| row.likeness != Likeness::Same) {
        alignment.lines_of(row).for_each(|(side, _, line)| changed[side].push((line, row.likeness)));
    }
    let differ = |values: &dyn Fn(&Line, Likeness) -> Vec<u64>| {
        let sorted = Pair::of(|side| {
            let mut all: Vec<u64> = changed[side].iter().flat_map(|&(line, likeness)| values(line, likeness)).collect();
            all.sort_unstable();
            all
        });
        sorted.differs()
    };
    let numbers = |line: &Line, wanted: &dyn Fn(Place, u64) -> bool| {
        let numbers = line.numbers.iter().filter(|number| line.is_instruction() && wanted(number.place, number.value));
        numbers.map(|number| if number.is_negative { number.value.wrapping_neg() } else { number.value }).collect()
    };
    let constants = |line: &Line, likeness| {
        let is_constant =
            |place, value| place != Place::StackOffset && (value < ADDRESS_LIKE || likeness == Likeness::Operands);
        numbers(line, &|place, value| {
            likeness >= Likeness::Operands && !line.adjusts_frame() && is_constant(place, value)
        })
    };
    let slots = |line: &Line, _| numbers(line, &|place, _| place == Place::StackOffset || line.adjusts_frame());
    let key_of = |wanted: fn(&Line) -> bool, key: fn(&Line) -> u64| {
        move |line: &Line, _| wanted(line).then(|| key(line)).into_iter().collect()
    };
    let is_named_call =
        |line: &Line| matches!(line.operation, Operation::Call | Operation::TailCall) && line.symbol().is_some();
    let is_direct_call = |line: &Line| is_named_call(line) && *line.operands == [Operand::Symbol];
    let direct_calls = Pair::of(|side| changed[side].iter().filter(|(line, _)| is_direct_call(line)).count());
    let any = |wanted: &dyn Fn(&Line, Likeness) -> bool| {
        Side::BOTH.into_iter().flat_map(|side| &changed[side]).any(|&(line, likeness)| wanted(line, likeness))
    };
    let is_flow = |line: &Line| line.kind == LineKind::Label || line.target().is_some();

    if any(&|line, _| line.operation == Operation::Undecoded) {
        OtherChange::Undecoded
    } else if any(&|line, _| line.text.contains(".rs:"))
        && !changed.as_ref().map(|lines| without_line_numbers(lines)).differs()
    {
        OtherChange::LineNumbers
    } else if differ(&constants) {
        OtherChange::Constants
    } else if differ(&key_of(|line| line.kind == LineKind::Data && line.target().is_none(), |line| line.keys.exact))
        || differ(&key_of(|line| line.operation != Operation::Call && line.keys.note != 0, |line| line.keys.note))
        || differ(&key_of(|line| line.symbol().is_some() && line.uses.writes != 0, |line| line.keys.form))
    {
        OtherChange::Data
    } else if any(&|line, likeness| is_flow(line) && likeness == Likeness::Unmatched) {
        OtherChange::Labels
    } else if direct_calls.diff < direct_calls.base {
        OtherChange::CallsMadeIndirect
    } else if direct_calls.diff > direct_calls.base {
        OtherChange::CallsMadeDirect
    } else if differ(&slots) {
        OtherChange::StackLayout
    } else if differ(&key_of(is_named_call, |line| line.keys.loose ^ line.keys.note)) {
        OtherChange::CalleeSignature
    } else if differ(&key_of(|line| line.is_instruction() && line.target().is_none(), |line| line.keys.loose)) {
        // Another condition, width or shift.
        OtherChange::Constants
    } else if any(&|line, _| line.is_instruction() && !is_flow(line)) {
        OtherChange::RegistersOrOrder
    } else if any(&|line, _| line.operation == Operation::Padding) {
        OtherChange::Alignment
    } else if any(&|line, _| line.kind == LineKind::Table) {
        OtherChange::Tables
    } else if sizes_differ {
        OtherChange::Encoding
    } else if alignment.shows_change() {
        OtherChange::Labels
    } else if alignment.partners.functions.base.is_same_as(alignment.partners.functions.diff) {
        OtherChange::Unseen
    } else if alignment.partners.functions.base.differs_only_in_numbers(alignment.partners.functions.diff) {
        OtherChange::Addresses
    } else {
        OtherChange::Labels
    }
}

/// The lines' texts, less the numbers of each place such as `main.rs:12:5`.
fn without_line_numbers<'l>(lines: &[(&'l Line, Likeness)]) -> Vec<&'l str> {
    let pieces = lines.iter().flat_map(|(line, _)| line.text.split(".rs:"));
    pieces.map(|piece| piece.trim_start_matches(|letter: char| letter.is_ascii_digit() || letter == ':')).collect()
}
