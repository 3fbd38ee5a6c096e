//! The part of the summary JSON that says what the change did.

use std::borrow::Cow;

use schemars::JsonSchema;
use serde::Serialize;

use super::content;
use crate::model::{Effect, Pair};
use crate::report::{self, Ranked, Report};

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
    /// How many changed methods have fewer of it.
    fewer: u64,
    /// How many have more.
    more: u64,
    /// Instances, diff minus base.
    net: i64,
}

#[derive(Serialize, JsonSchema)]
struct Loops {
    /// Changed methods in which a loop's instructions changed by more than their registers and stack slots. Null if no
    /// changed method's code could be analyzed.
    methods: Option<u64>,
}

/// Distinct methods: optimized code first, and then the largest change in bytes. A function of object code that came or
/// went is among them, with 0 bytes on the side that lacks it.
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
        let loops = report.effects.loops;
        let effect = |moved: &report::EffectMove| EffectMove {
            name: moved.effect,
            fewer: moved.fewer,
            more: moved.more,
            net: moved.net,
        };
        let extreme = |ranked: Ranked<'a, 'a>| {
            let Pair { base: base_bytes, diff: diff_bytes } = ranked.bytes();
            let (method, platforms, collections, description) = match ranked {
                Ranked::Changed(own) => (
                    own.changed.method.label(),
                    &own.platforms,
                    &own.collections,
                    content::account(own.changed.method).plain(),
                ),
                Ranked::OneSided(own) => {
                    let description = content::came_or_went(own.function).to_owned();
                    (Cow::Borrowed(&*own.function.name), &own.platforms, &own.collections, description)
                }
            };
            Extreme { method, base_bytes, diff_bytes, platforms, collections, description }
        };
        Findings {
            effects: report.effects.counted.iter().map(effect).collect(),
            loops: Loops {
                methods: (loops.of > 0 || (report.counts.is_some() && report.changed.is_empty()))
                    .then_some(loops.changed),
            },
            extremes: Extremes {
                regressions: report.extremes.by_bytes(true).into_iter().map(extreme).collect(),
                improvements: report.extremes.by_bytes(false).into_iter().map(extreme).collect(),
            },
        }
    }
}
