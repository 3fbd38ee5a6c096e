//! Whether a profile of the program fits the compared code well enough to be used.

use crate::model::{Runtime, Side};

/// Under this part of the run in compared code, a profile says nothing about it.
const LEAST_JOINED: f64 = 0.05;

/// Why a profile says nothing about the compared code.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unusable {
    /// Most jitted code has no name.
    Unnamed(Side),
    /// Too little of the run is in compared code. The numbers are the samples there and the samples in all.
    Foreign(Side, u64, u64),
    /// The names are right, and the code is another build's.
    OtherBuild(Side),
    MixedShards,
}

impl Unusable {
    pub(super) fn of(runtime: &Runtime) -> Option<Unusable> {
        let on_side = |side: Side| {
            let total = runtime.total[side];
            let compared = runtime.compared()[side];
            let differing = runtime.methods.values().filter(|method| method.code.differs());
            let in_differing: f64 = differing.map(|method| method.samples[side] as f64).sum();
            let least = total as f64 * LEAST_JOINED;
            if runtime.unnamed[side] > compared {
                Some(Unusable::Unnamed(side))
            } else if (compared as f64) < least {
                Some(Unusable::Foreign(side, compared, total))
            } else {
                // Only code that differs can show whose build it is, so most of that must fit.
                (runtime.misfits[side] as f64 > least.max(in_differing / 2.0)).then_some(Unusable::OtherBuild(side))
            }
        };
        runtime.is_mixed.then_some(Unusable::MixedShards).or_else(|| Side::BOTH.into_iter().find_map(on_side))
    }
}
