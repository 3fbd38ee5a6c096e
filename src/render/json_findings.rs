//! The part of the summary JSON that says what the change did.

use std::borrow::Cow;

use schemars::JsonSchema;
use serde::Serialize;

use super::content;
use crate::model::Effect;
use crate::report::{self, Report};

#[derive(Serialize, JsonSchema)]
pub struct Findings<'a> {
    /// Every effect that could be counted in some changed method. One that is absent is unknown, and not 0.
    effects: Vec<EffectMove>,
    loops: Loops,
    extremes: Extremes<'a>,
}

#[derive(Serialize, JsonSchema)]
struct EffectMove {
    name: Effect,
    /// Changed methods, like `more`.
    fewer: u64,
    more: u64,
    /// Instances, diff minus base.
    net: i64,
}

#[derive(Serialize, JsonSchema)]
struct Loops {
    /// Changed methods in which a loop's instructions changed by more than their registers and stack slots. Null if no
    /// changed method's code could be read.
    methods: Option<u64>,
}

/// Distinct methods, the largest change in bytes first.
#[derive(Serialize, JsonSchema)]
struct Extremes<'a> {
    regressions: Vec<Extreme<'a>>,
    improvements: Vec<Extreme<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct Extreme<'a> {
    method: Cow<'a, str>,
    base_bytes: u32,
    diff_bytes: u32,
    /// Where it changed by as many bytes, like `collections`.
    platforms: &'a [&'a str],
    collections: &'a [&'a str],
    /// Its change in words.
    description: String,
}

impl<'a> Findings<'a> {
    pub fn of(report: &'a Report<'a>) -> Self {
        let (loops, by_bytes) = (report.effects.loops, &report.extremes.rankings[0]);
        let effect = |moved: &report::EffectMove| EffectMove {
            name: moved.effect,
            fewer: moved.fewer,
            more: moved.more,
            net: moved.net,
        };
        let extreme = |extreme: &'a report::Extreme<'a>| Extreme {
            method: extreme.changed.method.label(),
            base_bytes: extreme.changed.method.bytes.base,
            diff_bytes: extreme.changed.method.bytes.diff,
            platforms: &extreme.platforms,
            collections: &extreme.collections,
            description: content::account(extreme.changed.method).plain(),
        };
        Findings {
            effects: report.effects.counted.iter().map(effect).collect(),
            loops: Loops {
                methods: (loops.of > 0 || (report.counts.is_some() && report.changed.is_empty()))
                    .then_some(loops.changed),
            },
            extremes: Extremes {
                regressions: by_bytes.regressions.iter().map(extreme).collect(),
                improvements: by_bytes.improvements.iter().map(extreme).collect(),
            },
        }
    }
}
