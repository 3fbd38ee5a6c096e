//! What the change did over all changed methods: the effects that moved, the callees, and the loops.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::changed::Changed;
use crate::model::Effect;

/// An effect that names a cause leads the first screen if one changed method in this many has it.
const RARE_ONE_IN: u64 = 50;

#[derive(Debug, Clone, Copy)]
pub struct EffectMove {
    pub effect: Effect,
    /// How many methods have fewer of the effect. `more` counts those that have more.
    pub fewer: u64,
    pub more: u64,
    /// The net change in instances of the effect, over all methods.
    pub net: i64,
}

/// Changed methods, by what happened to their loops.
#[derive(Debug, Clone, Copy, Default)]
pub struct LoopMoves {
    /// How many methods have a known control flow.
    pub of: u64,
    pub changed: u64,
}

pub struct Effects<'a> {
    /// Those that could be counted in some method, the most telling first.
    pub counted: Vec<EffectMove>,
    /// Whether some method's effects are left out, since inlining may have moved them.
    pub may_be_inlining: bool,
    pub loops: LoopMoves,
    /// Each callee, with how many methods list it among those that they call less. The most affected first.
    pub called_less: Vec<(&'a str, u64)>,
    pub called_more: Vec<(&'a str, u64)>,
}

impl EffectMove {
    pub fn methods(&self) -> u64 {
        self.fewer + self.more
    }
}

impl<'a> Effects<'a> {
    pub(super) fn of(changed: &[Changed<'a>]) -> Self {
        let mut moves = [None; Effect::ALL.len()];
        let mut loops = LoopMoves::default();
        let mut called_less = HashMap::<&str, u64>::default();
        let mut called_more = HashMap::default();
        let accounts = || changed.iter().filter_map(|changed| changed.method.account.as_deref());
        for account in accounts() {
            for (effect, net) in Effect::ALL.into_iter().filter_map(|effect| Some((effect, account.effect(effect)?))) {
                let sum = moves[effect as usize].get_or_insert(EffectMove { effect, fewer: 0, more: 0, net: 0 });
                sum.fewer += u64::from(net < 0);
                sum.more += u64::from(net > 0);
                sum.net += i64::from(net);
            }
            for (callee, net) in &account.callees {
                *if *net < 0 { &mut called_less } else { &mut called_more }.entry(callee).or_default() += 1;
            }
            loops.of += u64::from(account.effect(Effect::Branches).is_some() || !account.loops.is_empty());
            loops.changed += u64::from(!account.loops.is_empty());
        }
        let mut counted: Vec<EffectMove> = moves.into_iter().flatten().collect();
        counted.sort_by_key(|moved| {
            // Losing vectorization shrinks code, so even in one method it must not pass for a gain.
            let lost_vectors = moved.effect == Effect::VectorLoops && moved.fewer > 0;
            let is_common_cause = names_cause(moved.effect) && moved.methods() * RARE_ONE_IN >= loops.of;
            Reverse((lost_vectors, is_common_cause, moved.more.abs_diff(moved.fewer)))
        });
        let ranked = |callees| {
            let mut callees = Vec::from_iter(callees);
            callees.sort_by_key(|&(callee, methods)| (Reverse(methods), callee));
            callees
        };
        let may_be_inlining = accounts().any(|account| account.may_be_inlining);
        Effects { counted, may_be_inlining, loops, called_less: ranked(called_less), called_more: ranked(called_more) }
    }

    pub fn moved(&self) -> impl Iterator<Item = &EffectMove> {
        self.counted.iter().filter(|moved| moved.methods() > 0)
    }
}

/// Whether an effect points to the cause of a change. Those listed here follow from almost any change.
fn names_cause(effect: Effect) -> bool {
    use Effect::*;
    !matches!(effect, Calls | Branches | StackStores | StackLoads | FrameBytes | VectorInstructions)
}
