//! What a changed method has more and fewer of, by instruction shape.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::code::{blank_label, blank_number, comparable_lines};
use crate::model::{Edit, Pair, Remark, Side, Signature};
use crate::read::dotnet::line::{Line, LineKind, Token};
use crate::read::dotnet::listing::{Decoded, Listing};
use crate::read::dotnet::values::{Usage, Value};

pub fn signature(listings: Pair<&Listing<'_>>) -> Signature {
    let decoded = listings.map(Listing::decode);
    let lines = surplus_lines(decoded.as_ref());
    let mut shapes = BTreeMap::new();
    for &(line, count) in &lines {
        let side = if count < 0 { Side::Base } else { Side::Diff };
        if let Some((shape, role)) = decoded[side].shape(&line) {
            shapes.entry(shape).or_insert((0, role)).0 += count;
        }
    }
    let edits: Box<[Edit]> = shapes
        .into_iter()
        .filter(|(_, (count, _))| *count != 0)
        .map(|(shape, (count, role))| Edit(shape.into(), count, role))
        .collect();
    Signature {
        remark: edits.is_empty().then(|| remark(decoded.as_ref(), &lines, listings.base.bytes != listings.diff.bytes)),
        edits,
    }
}

/// The lines that one side has more often, and by how many. Most lines cancel before they cost a parse.
fn surplus_lines<'a>(decoded: Pair<&'a Decoded<'_>>) -> Vec<(Line<'a>, i32)> {
    let lines = decoded.map(|decoded| decoded.raw_lines().collect::<Vec<_>>());
    let head = lines.base.iter().zip(&lines.diff).take_while(|(base, diff)| base == diff).count();
    let tail = lines.base[head..]
        .iter()
        .rev()
        .zip(lines.diff[head..].iter().rev())
        .take_while(|(base, diff)| base == diff)
        .count();
    let mut counts = HashMap::<&str, i32>::with_capacity_and_hasher(lines.base.len() - head - tail, Default::default());
    for (side, sign) in [(Side::Base, -1), (Side::Diff, 1)] {
        lines[side][head..lines[side].len() - tail].iter().for_each(|line| *counts.entry(line).or_default() += sign);
    }
    counts
        .into_iter()
        .filter(|(_, count)| *count != 0)
        .filter_map(|(line, count)| Some((Line::parse(line)?, count)))
        .collect()
}

/// Names the weightiest difference between two listings that have the same shapes.
fn remark(decoded: Pair<&Decoded<'_>>, surplus: &[(Line<'_>, i32)], sizes_differ: bool) -> Remark {
    let lines = comparable_lines(decoded);
    let values = Pair::of(|side| decoded[side].values(&lines[side]));
    let narrow = decoded.base.has_narrow_addresses(&lines.base);
    let numbers_differ = |wanted: &dyn Fn(&Value) -> bool| {
        let numbers = Pair::of(|side| {
            let is_operand = |line: &Line<'_>| {
                line.kind == LineKind::Instruction && !line.is_alignment() && !line.code.contains('`')
            };
            let chosen = values[side].iter().filter(|value| is_operand(&lines[side][value.line]) && wanted(value));
            let mut numbers: Vec<u64> = chosen.map(|value| value.number).collect();
            numbers.sort_unstable();
            numbers
        });
        numbers.differs()
    };
    let may_move = |value: &Value| {
        value.is_cookie
            || value.usage >= Usage::Relocation
            || (value.usage >= Usage::Loaded && (narrow || (1 << 32..1 << 48).contains(&value.number)))
    };
    let adjusts_frame = || {
        let moves_pointer = |line: &Line<'_>| matches!(line.tokens().nth(1), Some(Token::Word("rsp" | "sp")));
        surplus.iter().any(|(line, _)| moves_pointer(line) && matches!(line.mnemonic(), "add" | "sub"))
    };
    let differ_in = |wanted: &dyn Fn(&Line<'_>) -> bool, blank: fn(Token<'_>) -> Token<'_>| {
        let tokens =
            |side: Side| lines[side].iter().filter(|line| wanted(line)).flat_map(Line::symbolic_tokens).map(blank);
        !tokens(Side::Base).eq(tokens(Side::Diff))
    };
    let is_named_call = |line: &Line<'_>| line.call().is_some_and(|call| call.callee.is_some());
    let is_plain = |line: &Line<'_>| line.kind == LineKind::Instruction && !line.is_alignment() && !is_named_call(line);
    let indirect_calls: i32 = surplus
        .iter()
        .filter(|(line, _)| line.call().is_some_and(|call| call.is_indirect))
        .map(|(_, count)| count)
        .sum();

    if numbers_differ(&|value| !may_move(value) && !value.is_stack_offset) && !adjusts_frame() {
        Remark::Constants
    } else if differ_in(&|line| line.kind == LineKind::Data, blank_label) {
        Remark::Data
    } else if indirect_calls != 0 {
        Remark::CallForm
    } else if adjusts_frame() || numbers_differ(&|value| value.is_stack_offset) {
        Remark::StackLayout
    } else if differ_in(&is_plain, |token| blank_label(blank_number(token))) {
        Remark::RegistersOrOrder
    } else if differ_in(&|line| line.is_alignment(), blank_label) {
        Remark::Alignment
    } else if sizes_differ {
        Remark::Encoding
    } else if differ_in(&is_named_call, blank_label) {
        Remark::CalleeSignature
    } else if numbers_differ(&may_move) {
        Remark::Addresses
    } else if differ_in(&|line| line.kind == LineKind::Instruction, blank_label) {
        Remark::RegistersOrOrder
    } else if differ_in(&|line| line.kind != LineKind::Table, |token| token) {
        Remark::Labels
    } else if differ_in(&|line| line.kind == LineKind::Table, |token| token) {
        Remark::Tables
    } else {
        Remark::Unseen
    }
}
