//! The methods that changed most, over all platforms. One method is one entry.

use std::cmp::{Ordering, Reverse};
use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::changed::Changed;
use super::samples::{self, Sample};
use crate::merge::Merged;
use crate::model::{Measure, Measurement, Method, OneSided, Pair, Side, platform};

const RANKED: usize = 10;
/// How many of the largest regressions in bytes show their diff. Each other measure shows one.
const WITH_DIFFS: usize = 3;

/// A method, in the result where it changed most.
pub struct Extreme<'a> {
    pub changed: Changed<'a>,
    /// Its place in the report's list of changed methods.
    pub index: usize,
    /// Where it changed in the same direction, and by as many bytes. Collections are named without their platform.
    pub platforms: Vec<&'a str>,
    pub collections: Vec<&'a str>,
}

/// Optimized code first, and then the largest change.
pub struct Ranking<'a> {
    pub measure: Measure,
    pub regressions: Vec<Extreme<'a>>,
    pub improvements: Vec<Extreme<'a>>,
}

pub struct Extremes<'a> {
    /// One for each measure, bytes first.
    pub rankings: [Ranking<'a>; 3],
    /// The worst regressions whose diffs were kept.
    pub worst: Vec<Sample<'a>>,
    /// The first of the improvements in bytes, if its diff was kept.
    pub best: Option<Sample<'a>>,
    /// The largest functions that only one side of a whole program has, by that side.
    one_sided: Pair<Vec<OneSidedExtreme<'a>>>,
}

/// A function that came or went, with the platforms where it has this size.
pub struct OneSidedExtreme<'a> {
    pub function: &'a OneSided,
    pub platforms: Vec<&'a str>,
    pub collections: Vec<&'a str>,
}

/// An entry of a ranking by bytes.
#[derive(Clone, Copy)]
pub enum Ranked<'r, 'a> {
    Changed(&'r Extreme<'a>),
    OneSided(&'r OneSidedExtreme<'a>),
}

impl Ranked<'_, '_> {
    pub fn bytes(self) -> Pair<u32> {
        match self {
            Ranked::Changed(extreme) => extreme.changed.method.bytes,
            Ranked::OneSided(OneSidedExtreme { function, .. }) => Pair::on(function.side, function.bytes),
        }
    }
}

impl<'a> Extremes<'a> {
    pub(super) fn of(changed: &[Changed<'a>], asm: &[&'a Merged]) -> Self {
        let mut rankings = Measure::ALL.map(|measure| {
            let (regressions, improvements) =
                rayon::join(|| largest(changed, measure, 1.0), || largest(changed, measure, -1.0));
            Ranking { measure, regressions, improvements }
        });
        find_places(changed, &mut rankings);
        let mut worst: Vec<usize> = Vec::new();
        for ranking in &rankings {
            let shown = if ranking.measure == Measure::Bytes { WITH_DIFFS } else { 1 };
            for extreme in ranking.regressions.iter().take(shown) {
                let is_shown = worst.iter().any(|&at| changed[at].method.family() == extreme.changed.method.family());
                worst.extend((!is_shown).then_some(extreme.index));
            }
        }
        let best = rankings[0].improvements.first().and_then(|best| samples::describe(changed, &[best.index]).pop());
        let one_sided = Pair::of(|side| largest_one_sided(asm, side));
        Extremes { rankings, worst: samples::describe(changed, &worst), best, one_sided }
    }

    /// What grew most, or else shrank most. A function that came or went is ranked with those that changed.
    pub fn by_bytes(&self, grew: bool) -> Vec<Ranked<'_, 'a>> {
        let Ranking { regressions, improvements, .. } = &self.rankings[0];
        let (changed, one_sided) =
            if grew { (regressions, &self.one_sided.diff) } else { (improvements, &self.one_sided.base) };
        let mut ranked: Vec<_> = changed.iter().map(Ranked::Changed).collect();
        for lone in one_sided {
            let is_smaller = |other: &Ranked<'_, '_>| other.bytes().delta().abs() < lone.function.bytes.into();
            ranked.insert(ranked.iter().position(is_smaller).unwrap_or(ranked.len()), Ranked::OneSided(lone));
        }
        ranked.truncate(RANKED);
        ranked
    }
}

fn largest_one_sided<'a>(asm: &[&'a Merged], side: Side) -> Vec<OneSidedExtreme<'a>> {
    let programs = asm.iter().map(|merged| &merged.measurement).filter(|result| result.measured.whole_program);
    let mut all: Vec<_> =
        programs.flat_map(|result| result.one_sided.iter().map(move |function| (function, result))).collect();
    all.retain(|(function, _)| function.side == side);
    all.sort_by_key(|&(function, _)| (Reverse(function.bytes), &function.name, function.diff.is_none()));
    let mut named = HashSet::default();
    let alike = all.chunk_by(|(one, _), (other, _)| one.bytes == other.bytes && one.name == other.name);
    let lone = |alike: &[(&'a OneSided, &'a Measurement)]| {
        let places = |of: fn(&'a Measurement) -> &'a str| {
            Vec::from_iter(BTreeSet::from_iter(alike.iter().map(|&(_, result)| of(result))))
        };
        OneSidedExtreme {
            function: alike[0].0,
            platforms: places(|result| &result.platform),
            collections: places(|result| platform::stem(&result.collection)),
        }
    };
    alike.filter(|alike| named.insert(&alike[0].0.name)).take(RANKED).map(lone).collect()
}

/// The methods in which a measure moved furthest in the direction of `sign`, each where it did most. One that
/// only ended in another tier is not ranked.
fn largest<'a>(changed: &[Changed<'a>], measure: Measure, sign: f64) -> Vec<Extreme<'a>> {
    let order = |&(own, a): &(f64, usize), &(other, b): &(f64, usize)| -> Ordering {
        let tie = |at: usize| (changed[at].method.diff.is_none(), at);
        changed[a].method.by_measure(own, changed[b].method, other).then_with(|| tie(a).cmp(&tie(b)))
    };
    let mut best: Vec<(f64, usize)> = Vec::with_capacity(RANKED + 1);
    let measured = changed.iter().map(|changed| measure.of(changed.method) * sign).zip(0..);
    for (value, at) in measured.filter(|&(value, at): &(f64, usize)| value > 0.0 && !changed[at].method.other_tier) {
        let entry = (value, at);
        if best.len() == RANKED && order(&entry, &best[RANKED - 1]).is_ge() {
            continue;
        }
        match best.iter().position(|&(_, other)| are_one_method(&changed[other], &changed[at])) {
            Some(same) if order(&entry, &best[same]).is_lt() => best[same] = entry,
            Some(_) => continue,
            None => best.push(entry),
        }
        best.sort_by(order);
        best.truncate(RANKED);
    }
    best.into_iter()
        .map(|(_, index)| Extreme { changed: changed[index], index, platforms: Vec::new(), collections: Vec::new() })
        .collect()
}

/// Without names, the same number in another collection is another method.
fn are_one_method(one: &Changed<'_>, other: &Changed<'_>) -> bool {
    one.method.label() == other.method.label() && (!one.method.name.is_empty() || std::ptr::eq(one.of, other.of))
}

fn find_places<'a>(changed: &[Changed<'a>], rankings: &mut [Ranking<'a>]) {
    let key = |method: &'a Method| (method.delta(), &*method.name);
    let extremes = rankings.iter().flat_map(|ranking| ranking.regressions.iter().chain(&ranking.improvements));
    let mut places: HashMap<_, Vec<Changed<'a>>> =
        extremes.map(|extreme| (key(extreme.changed.method), Vec::new())).collect();
    // A change of size rules most methods out, and is known without fetching a name.
    let deltas: HashSet<i64> = places.keys().map(|&(delta, _)| delta).collect();
    let is_alike = |method| deltas.contains(&Method::delta(method)) && places.contains_key(&key(method));
    let alike: Vec<_> = changed.par_iter().filter(|other| is_alike(other.method)).collect();
    alike.into_iter().for_each(|&other| places.entry(key(other.method)).or_default().push(other));
    for Ranking { measure, regressions, improvements } in rankings {
        for Extreme { changed: own, platforms, collections, .. } in regressions.iter_mut().chain(improvements) {
            let goes_along = |other: &Changed<'a>| measure.of(other.method) * measure.of(own.method) > 0.0;
            let alike = places[&key(own.method)].iter().filter(|other| goes_along(other) && are_one_method(own, other));
            *platforms = Vec::from_iter(BTreeSet::from_iter(alike.clone().map(Changed::platform)));
            *collections = Vec::from_iter(BTreeSet::from_iter(alike.map(|other| platform::stem(other.collection()))));
        }
    }
}
