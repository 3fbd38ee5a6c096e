//! What a change did to a method: the effects that moved, the callees that came or went, and the loops that changed.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::loop_changes::loop_changes;
use super::partners::Partners;
use crate::asm::{Analysis, ByKey, Line};
use crate::model::{Account, Effect, Pair, Side, Word};

/// At most this many gained callees are listed, and as many lost ones.
const KEPT_CALLEES: usize = 4;

/// The effects that a callee's code brings along when it is inlined. The program had them before, in the callee.
const INHERITED: [Effect; 7] = [
    Effect::NullChecks,
    Effect::BoundsChecks,
    Effect::Allocations,
    Effect::WriteBarriers,
    Effect::Divisions,
    Effect::VectorLoops,
    Effect::VectorInstructions,
];

pub fn account(partners: &Partners<'_>, analyses: Pair<&Analysis<'_>>) -> Account {
    let is_understood = |it: &Analysis<'_>| it.function.is_decoded() && !it.flow.lacks_edges(it.function);
    if !(is_understood(analyses.base) && is_understood(analyses.diff)) {
        return Account::default();
    }
    let inlines_more = Pair::of(|side| may_inline_more(analyses[side], analyses[side.other()]));
    let counts = |effect: Effect| analyses.map(|analysis| analysis.effects.counts[effect as usize]).both();
    let may_be_inherited = |effect: Effect| {
        let has_more = |side: Side| counts(effect).is_some_and(|counts| counts[side] > counts[side.other()]);
        INHERITED.contains(&effect) && Side::BOTH.into_iter().any(|side| has_more(side) && inlines_more[side])
    };
    let net = |effect| counts(effect).filter(|_| !may_be_inherited(effect)).map(|counts| counts.diff - counts.base);
    let mut effects = Effect::ALL.map(net);
    // A vector loop that was unrolled or merged with its clone is no loss of vector code.
    let direction = effects[Effect::VectorInstructions as usize].map(i32::signum);
    effects[Effect::VectorLoops as usize].take_if(|loops| *loops != 0 && Some(loops.signum()) != direction);
    // A loop that only stores vectors may be the one that seems lost.
    let with_fewer = |loops: i32| analyses[if loops < 0 { Side::Diff } else { Side::Base }];
    effects[Effect::VectorLoops as usize].take_if(|loops| *loops != 0 && with_fewer(*loops).effects.has_unclear_loop);
    let mut loops = loop_changes(partners, analyses);
    if effects[Effect::VectorLoops as usize].is_none() {
        loops.iter_mut().for_each(|change| change.vectorized = Pair::default());
    }
    Account {
        effects: effects.into(),
        callees: callees(analyses.map(|analysis| analysis.effects.callees.as_slice())),
        loops,
        may_be_inlining: INHERITED.into_iter().any(may_be_inherited),
    }
}

/// Whether `own` may hold code that `other` calls: its compiler counts more inlinees, or it lacks one of the calls.
fn may_inline_more(own: &Analysis<'_>, other: &Analysis<'_>) -> bool {
    let mut calls = own.effects.inlinable.iter();
    let has_every_call = other.effects.inlinable.iter().all(|callee| calls.find(|own| *own >= callee) == Some(callee));
    !has_every_call || own.function.inlinees > other.function.inlinees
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
