//! What a change did to one method, in a compiler engineer's terms.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Pair, Word};

/// Something that code does, and that can be counted in it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Effect {
    NullChecks,
    BoundsChecks,
    Allocations,
    WriteBarriers,
    Calls,
    TailCalls,
    Divisions,
    Branches,
    StackStores,
    StackLoads,
    FrameBytes,
    VectorLoops,
    VectorInstructions,
}

impl Effect {
    /// In the order of [`Account::effects`]. A new effect goes at the end.
    pub const ALL: [Effect; 13] = [
        Effect::NullChecks,
        Effect::BoundsChecks,
        Effect::Allocations,
        Effect::WriteBarriers,
        Effect::Calls,
        Effect::TailCalls,
        Effect::Divisions,
        Effect::Branches,
        Effect::StackStores,
        Effect::StackLoads,
        Effect::FrameBytes,
        Effect::VectorLoops,
        Effect::VectorInstructions,
    ];

    /// The bit that stands for this effect in a set of effects.
    pub const fn bit(self) -> u16 {
        1 << self as u16
    }
}

/// What a change did to one method.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Account {
    /// Diff minus base in null checks, bounds checks, allocations, write barriers, calls, tail calls, divisions,
    /// branches, stack stores, stack loads, frame bytes, vectorized loops and vector instructions. Null, or past the
    /// end, for what could not be counted or may only have moved with an inlined callee.
    pub effects: Box<[Option<i32>]>,
    /// `[callee, count]`: the diff calls it `count` times more, or fewer if that is negative. The largest few.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    pub callees: Box<[(Word, i32)]>,
    /// The loops whose instructions changed by more than their registers and stack slots. The largest few changes.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    pub loops: Box<[LoopChange]>,
    /// Some effect is null because inlining may have moved it.
    #[serde(skip_serializing_if = "super::is_default")]
    pub may_be_inlining: bool,
}

impl Account {
    /// `None` if the effect could not be counted, which is not the same as no change.
    pub fn effect(&self, effect: Effect) -> Option<i32> {
        self.effects.get(effect as usize).copied().flatten()
    }

    /// The effects whose count changed.
    pub fn moved(&self) -> impl Iterator<Item = (Effect, i32)> {
        Effect::ALL.into_iter().filter_map(|effect| Some((effect, self.effect(effect).filter(|&net| net != 0)?)))
    }
}

/// One loop, before and after.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct LoopChange {
    /// 1 for a loop that is inside no other. 0 stands for changed loops that could not be paired, and has no figures.
    pub depth: u8,
    /// In its body, inner loops included. 0 on a side that lacks the loop.
    pub instructions: Pair<u32>,
    /// Mnemonics that the body has more of, the most telling first.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    pub gained: Box<[Word]>,
    /// Mnemonics that the body has fewer of.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    pub lost: Box<[Word]>,
    /// Instructions that moved out of the loop, or if negative, into it.
    pub hoisted: i32,
    /// Mnemonics that moved from a path that only some trips take onto every trip.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    pub onto_every_trip: Box<[Word]>,
    /// Mnemonics that moved the other way.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    pub off_every_trip: Box<[Word]>,
    /// Whether it, or a loop inside it, is vectorized.
    #[serde(skip_serializing_if = "super::is_default")]
    pub vectorized: Pair<bool>,
}

impl LoopChange {
    /// Stands for the loops that changed and could not be paired.
    pub fn unpaired() -> LoopChange {
        LoopChange::default()
    }

    pub fn is_unpaired(&self) -> bool {
        self.depth == 0
    }
}
