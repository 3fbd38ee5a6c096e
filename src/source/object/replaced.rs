//! Finds tables that took another's place, where code reaches them from an address outside them.
//!
//! `net[year - 1970]` holds an address that says nothing about `net`. If `gross` is used instead and is put in the same
//! place, the code is the same to the byte. Only the variables show a [trace](super::traces) of it.

use std::cell::LazyCell;

use foldhash::HashMap;
use rayon::prelude::*;

use super::body::{Body, Usage};
use super::image::Place;
use super::indexed::FAR;
use super::meaning::Meaning;
use super::names::Names;
use super::pairing::Pairing;
use super::program::{Function, Program};
use super::scope::Switches;
use super::traces::Traces;
use super::{ends, starts, variables};
use crate::model::{Pair, Side};

/// A table is looked for among so many variables that left a trace.
const MOST_SUSPECTS: usize = 1024;

/// An address that may be counted from something further on.
#[derive(Clone, Copy)]
struct Doubt {
    address: u64,
    /// The bytes of an element.
    width: u8,
    /// Something starts there, which is likelier to be meant.
    is_a_start: bool,
}

/// The addresses in one function.
#[derive(Default)]
struct Seen {
    /// Where the variables start that it is sure to use.
    used: Vec<u64>,
    doubtful: Vec<Doubt>,
    /// For each address that it keeps, the start of the variable that ends there.
    ended: Vec<Option<u64>>,
}

/// The base's functions that may have gone to another table. This reads an image's code again if its variables differ.
pub fn users(programs: Pair<&Program<'_>>, names: &Names<'_>, pairing: &Pairing) -> Vec<usize> {
    let mut by_images: HashMap<_, Vec<_>> = HashMap::default();
    for &pair in &pairing.pairs {
        let units = Pair::of(|side| programs[side].functions[pair[side]].unit);
        by_images.entry((units.base, units.diff)).or_default().push(pair);
    }
    by_images.values().flat_map(|pairs| users_in_image(programs, names, pairs, pairing.keeps_order)).collect()
}

fn users_in_image(
    programs: Pair<&Program<'_>>,
    names: &Names<'_>,
    pairs: &[Pair<usize>],
    keeps_order: bool,
) -> Vec<usize> {
    let function = |side: Side, pair: Pair<usize>| &programs[side].functions[pair[side]];
    let shift =
        |pair| function(Side::Diff, pair).extent.start().wrapping_sub(function(Side::Base, pair).extent.start());
    let see_all = |side: Side| pairs.par_iter().map(|&it| see(programs[side], names, function(side, it))).collect();
    let seen: LazyCell<Pair<Vec<Seen>>, _> = LazyCell::new(|| Pair::of(see_all));
    let users = |side: Side| {
        let used = seen[side].iter().zip(pairs).map(|(seen, &pair)| seen.used.iter().map(move |&at| (at, shift(pair))));
        used.flatten().collect()
    };
    let scopes = Pair::of(|side| programs[side].scope(names, function(side, pairs[0])));
    let Some(traces) = Traces::find(scopes, keeps_order, users) else { return Vec::new() };
    let suspects = Pair::of(|side| traces.suspects(side));
    let leads_to_another = |doubts: Pair<&Doubt>, side: Side, shift: u64| {
        let (Doubt { address, width, is_a_start }, all) = (*doubts[side], &suspects[side]);
        // An offset from the GOT may lead to before the program's first byte.
        let after = all[all.partition_point(|(at, _)| *at as i64 <= address as i64)..].iter().take(MOST_SUSPECTS);
        let distances = after.map(|(at, _)| at.wrapping_sub(address));
        let near = distances.take_while(|&distance| distance <= FAR * u64::from(width));
        near.filter(|distance| distance.is_multiple_of(width.into())).any(|distance| {
            let found = Pair::of(|side| traces.starting_at(side, doubts[side].address.wrapping_add(distance)));
            found.both().is_some_and(|found| traces.is_telling(side, found, shift, is_a_start))
        })
    };
    let ends_another = |starts: Pair<&Option<u64>>, shift: u64| {
        Pair::of(|side| traces.starting_at(side, (*starts[side])?)).both().is_some_and(|ended| {
            Side::BOTH.into_iter().all(|side| traces.is_lone(side, ended[side]))
                || Side::BOTH.into_iter().any(|side| traces.is_telling(side, ended, shift, true))
        })
    };
    let may_differ = |seen: Pair<&Seen>, shift: u64| {
        let mut doubts = seen.base.doubtful.iter().zip(&seen.diff.doubtful).map(Pair::from);
        seen.base.ended.iter().zip(&seen.diff.ended).any(|starts| ends_another(starts.into(), shift))
            || doubts.any(|doubts| Side::BOTH.into_iter().any(|side| leads_to_another(doubts, side, shift)))
    };
    let seen = seen.base.iter().zip(&seen.diff).map(Pair::from);
    pairs.iter().zip(seen).filter(|&(&pair, seen)| may_differ(seen, shift(pair))).map(|(pair, _)| pair.base).collect()
}

fn see(program: &Program<'_>, names: &Names<'_>, function: &Function) -> Seen {
    let scope = program.scope(names, function);
    let (image, body) = (scope.image, Body::scan(scope.image, scope.extent));
    let doubtful =
        body.displacements.iter().map(|it| Doubt { address: it.address, width: it.width, is_a_start: false });
    let mut seen = Seen { doubtful: doubtful.collect(), ..Seen::default() };
    for reference in &body.references {
        let Some(address) = image.address_of(reference.place) else { continue };
        if let Place::Symbol(index, _) = reference.place {
            seen.used.extend(image.symbol(index).address);
            continue;
        }
        if reference.usage == Usage::Address {
            seen.ended.push(ends::array_ending_at(image, address).map(|array| address - array.size));
        }
        let meaning = scope.meaning(reference);
        let start = match meaning {
            Meaning::Named(_, offset @ 0.., _) => Some(address.wrapping_sub(offset as u64)),
            _ => None,
        };
        // The fields of a table's first element are in its first half.
        let is_near_start = |start: &u64| {
            starts::symbol_at(image, *start)
                .is_some_and(|it| address.wrapping_sub(*start) <= it.size / 2 && it.size > reference.index_width.into())
        };
        let used = start.filter(|start| reference.index_width == 0 || is_near_start(start));
        seen.used.extend(used);
        let is_doubtful = match (reference.usage, meaning) {
            (Usage::Address, Meaning::InSection(..)) => true,
            (Usage::Address, Meaning::Unnamed(..) | Meaning::Inside(_)) => false,
            (Usage::Address, _) if used == Some(address) => false,
            _ => reference.index_width > 0,
        };
        if is_doubtful && scope.table(reference, Switches::of(&body)).is_none() {
            let is_a_start = used.is_some_and(|start| address.wrapping_sub(start) <= ends::FIELDS)
                || start.is_none() && starts::starts_something(image, address);
            let is_a_start = is_a_start && !variables::is_in_scalar(image, address);
            seen.doubtful.push(Doubt { address, width: reference.index_width.max(1), is_a_start });
        }
    }
    seen
}
