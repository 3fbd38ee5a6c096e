//! What a change did to a method: the effects that moved, the callees that came or went, and the loops that changed.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::alignment::Alignment;
use super::loop_changes::loop_changes;
use crate::asm::{ByKey, Effects, Flow, Function, Line, Loops};
use crate::model::{Account, Effect, Pair, Side, Word};

/// For each of those that came and those that went.
const KEPT_CALLEES: usize = 4;

/// What the model finds in one side's code.
pub struct Analysis<'a> {
    pub effects: Effects<'a>,
    pub loops: Loops,
}

impl<'a> Analysis<'a> {
    pub fn of(function: &'a Function) -> Self {
        let flow = Flow::of(function);
        Analysis { effects: Effects::of(function, &flow), loops: Loops::of(function, &flow) }
    }
}

pub fn account(alignment: &Alignment<'_>, analyses: Pair<&Analysis<'_>>) -> Account {
    let net = |effect: Effect| {
        analyses.map(|analysis| analysis.effects.counts[effect as usize]).both().map(|counts| counts.diff - counts.base)
    };
    Account {
        effects: Effect::ALL.map(net).into(),
        callees: callees(analyses.map(|analysis| analysis.effects.callees.as_slice())),
        loops: loop_changes(alignment, analyses.map(|analysis| &analysis.loops)),
    }
}

fn callees(calls: Pair<&[&Line]>) -> Box<[(Word, i32)]> {
    if calls.base.iter().map(|line| line.keys.form).eq(calls.diff.iter().map(|line| line.keys.form)) {
        return Box::default();
    }
    // Most calls are on both sides, and numbers tell that sooner than names.
    let mut by_form = ByKey::with_capacity_and_hasher(calls.base.len(), Default::default());
    for (side, step) in [(Side::Base, -1), (Side::Diff, 1)] {
        calls[side].iter().for_each(|&line| by_form.entry(line.keys.form).or_insert((line, 0)).1 += step);
    }
    let mut net = BTreeMap::<(bool, &Word), i32>::new();
    for (line, step) in by_form.into_values().filter(|(_, step)| *step != 0) {
        line.short_symbol().into_iter().for_each(|name| *net.entry((line.callee.is_helper, name)).or_default() += step);
    }
    // The program's own methods come first, since they show what was inlined.
    let mut moved: Vec<_> = net.into_iter().filter(|(_, net)| *net != 0).collect();
    moved.sort_by_key(|&((is_helper, _), net)| (is_helper, Reverse(net.abs())));
    let going = |sign: i32| moved.iter().filter(move |(_, net)| net.signum() == sign).take(KEPT_CALLEES);
    going(-1).chain(going(1)).map(|&((_, name), net)| (name.clone(), net)).collect()
}
