//! Finds the callees whose time has moved into a caller, or out of it.
//!
//! No listing says what was inlined. So a callee counts as inlined only where the code and the profile agree: the
//! caller's hottest code has lost calls to it, and it has lost time.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::join::{Compilation, Joined};
use crate::asm::Analysis;
use crate::compare::{Entry, Rules, Source};
use crate::model::{CodeState, LEAST_HOT, Pair, Runtime, Side};
use crate::source::runtime::Name;

/// A method that is inlined behind a guard keeps less than a quarter of its time.
const KEPT_BEHIND_GUARD_ONE_IN: u64 = 4;

/// What a function's calls and tail calls name.
pub fn calls<S: Source>(entry: &Entry<'_, S>, rules: Rules) -> Vec<Name> {
    let function = S::decode(entry, None, rules);
    Analysis::of(&function).effects.callees.iter().filter_map(|line| line.symbol()).map(Name::of).collect()
}

/// What a call and its callee's own name have in common.
type Key<'a> = (&'a str, &'a str);

fn key(name: &Name) -> Key<'_> {
    (&name.stem, &name.arguments)
}

/// A hot method, with the calls of its hottest compilation on each side.
struct Method<'a> {
    name: &'a Name,
    samples: Pair<u64>,
    /// On each side, whether its own change may explain its time: its code differs, and it has 1% of that run.
    stands_alone: Pair<bool>,
    calls: Pair<HashMap<Key<'a>, Vec<&'a Name>>>,
}

impl Method<'_> {
    fn calls_to(&self, callee: &Method<'_>, side: Side) -> usize {
        self.calls[side].get(&key(callee.name)).map_or(0, Vec::len)
    }

    /// Whether it has less time on the side other than `side`, by more than chance would give.
    fn lost_time(&self, side: Side) -> bool {
        let (before, after) = (self.samples[side] as f64, self.samples[side.other()] as f64);
        before - after > 2.0 * (before + after).sqrt()
    }

    /// Behind a guard, a virtual call stays in the code though its usual target is inlined. The sign of that is a
    /// method of the same name that has lost nearly all its time.
    fn may_guard(&self, callee: &Method<'_>, side: Side) -> bool {
        let is_virtual = |call: &&Name| call.stem != callee.name.stem && call.method() == callee.name.method();
        callee.name.is_managed
            && callee.samples[side.other()] < callee.samples[side] / KEPT_BEHIND_GUARD_ONE_IN
            && self.calls[side].values().flatten().any(is_virtual)
    }
}

/// Fills in the `callees` of the changed methods of `runtime`.
pub fn link(
    compilations: &[Compilation<'_>],
    joined: &[Joined],
    runtime: &mut Runtime,
    is_whole_program: bool,
    calls: impl Fn(usize, Side) -> Option<Vec<Name>>,
) {
    if !(runtime.has(Side::Base) && runtime.has(Side::Diff)) {
        return;
    }
    let known = Vec::from_iter(compilations.iter().map(|_| Pair::<OnceCell<Vec<Name>>>::default()));
    let calls = |at: usize, side: Side| known[at][side].get_or_init(|| calls(at, side).unwrap_or_default());
    let one_sided = Pair::of(|side| {
        let lone = compilations.iter().zip(0..).filter(|(it, _)| is_whole_program && it.sides[side.other()].is_none());
        HashMap::from_iter(lone.filter_map(|(it, at)| Some((key(&it.sides[side].as_ref()?.parts), at))))
    });
    // A program that lacks a function may have inlined it, so that function's calls count as its caller's. A JIT may
    // only have had no need to compile it.
    let reached_calls = |first: Option<usize>, side: Side| {
        let mut reached = HashMap::<_, Vec<_>>::default();
        let mut open = Vec::from_iter(first);
        while let Some(at) = open.pop() {
            for call in calls(at, side) {
                let same = reached.entry(key(call)).or_default();
                open.extend(one_sided[side].get(&key(call)).filter(|_| same.is_empty()));
                same.push(call);
            }
        }
        reached
    };
    let mut members = HashMap::<&str, Vec<usize>>::default();
    joined.iter().enumerate().for_each(|(at, joined)| members.entry(&joined.row).or_default().push(at));
    let mut hot = BTreeMap::new();
    for (row, members) in members {
        let Some(time) = runtime.methods.get(row).filter(|it| runtime.heat(it.samples) >= LEAST_HOT) else { continue };
        let hottest = |side: Side| {
            let present = members.iter().filter(|&&at| compilations[at].sides[side].is_some());
            present.max_by_key(|&&at| (joined[at].samples[side], joined[at].samples[side.other()]))
        };
        let calls = Pair::of(|side| reached_calls(hottest(side).copied(), side));
        let name = &compilations[members[0]].codes().next().expect("a compilation has a side").parts;
        let stands_alone =
            Pair::of(|side| time.code == CodeState::Changed && time.samples[side] > runtime.total[side] / 100);
        hot.insert(row, Method { name, samples: time.samples, stands_alone, calls });
    }
    for side in Side::BOTH {
        let losers: Vec<_> =
            hot.iter().filter(|(_, method)| method.lost_time(side) && !method.stands_alone[side.other()]).collect();
        for (&row, caller) in &hot {
            let Some(time) = runtime.methods.get_mut(row).filter(|it| it.code == CodeState::Changed) else { continue };
            // What an inlined method called may have been inlined with it.
            let mut inlined = BTreeSet::from([row]);
            let mut open = vec![caller];
            while let Some(outer) = open.pop() {
                for &(&name, callee) in &losers {
                    let is_gone = outer.calls_to(callee, side) > caller.calls_to(callee, side.other());
                    if (is_gone || outer.may_guard(callee, side)) && inlined.insert(name) {
                        open.push(callee);
                    }
                }
            }
            time.callees[side] = inlined.into_iter().filter(|&name| name != row).map(str::to_owned).collect();
        }
    }
}
