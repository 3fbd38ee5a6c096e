//! Finds tables that took another's place, where code reaches them from an address outside them.
//!
//! `net[year - 1970]` holds an address that says nothing about `net`. If `gross` is used instead and is put in the same
//! place, the code is the same to the byte. The one trace is a variable that no code seems to use.

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::body::{Body, Usage};
use super::meaning::Meaning;
use super::names::{NameId, Names};
use super::pairing::Pairing;
use super::program::{Function, Program};
use super::scope::Switches;
use super::{ends, starts};
use crate::model::{Pair, Side};

/// A table is looked for so many elements after an address, among so many variables that no code seems to use.
const FAR: u64 = 4096;
const MOST_UNUSED: usize = 1024;

/// The addresses in one function.
#[derive(Default)]
struct Seen {
    /// Where the variables start that it is sure to use.
    used: Vec<u64>,
    /// Those that get an index and may be counted from something further on, with the bytes of an element.
    doubtful: Vec<(u64, u8)>,
    /// For each address that it keeps, the start of the variable that ends there.
    ended: Vec<Option<u64>>,
}

/// The base's functions that may have gone to another table. This reads all the code again if any variable differs.
pub fn users(programs: Pair<&Program<'_>>, names: &Names<'_>, pairing: &Pairing) -> Vec<usize> {
    let variables = programs.map(variables);
    let is_replaced = |ids: Pair<NameId>| {
        ids.map(|id| names[id].key).differs()
            && (pairing.keeps_order || !names[ids.base].is_on_both_sides || !names[ids.diff].is_on_both_sides)
    };
    if !variables.base.iter().zip(&variables.diff).any(|(base, diff)| is_replaced(Pair::new(base.1, diff.1))) {
        return Vec::new();
    }
    let seen = programs.map(|it| it.functions.par_iter().map(|function| see(it, names, function)).collect::<Vec<_>>());
    let unused = Pair::of(|side| {
        let used: HashSet<_> = seen[side].iter().flat_map(|seen| &seen.used).collect();
        let is_unused = |(at, _): &(u64, NameId)| !used.contains(at) && !programs[side].is_pointed_at(*at);
        Vec::from_iter(variables[side].iter().copied().filter(is_unused))
    });
    let by_address = variables.map(HashMap::from_iter);
    let size = |side: Side, at: u64| starts::symbol_at(programs[side].images().next()?, at).map(|it| it.size);
    // A new variable pushes another aside, which says little unless that is unused too, or is of the same size.
    let is_telling = |side: Side, (at, name): (u64, NameId), there: u64| {
        unused[side.other()].binary_search_by_key(&there, |&(at, _)| at).is_ok()
            || !names[name].is_on_both_sides && (side == Side::Base || size(side, at) == size(side.other(), there))
    };
    let leads_to_another = |addresses: Pair<u64>, width: u64, side: Side| {
        let own = addresses[side];
        let after = &unused[side][unused[side].partition_point(|&(at, _)| at <= own)..];
        let near = after.iter().take(MOST_UNUSED).take_while(|(at, _)| at - own <= FAR * width);
        near.filter(|(at, _)| (at - own).is_multiple_of(width)).any(|&(at, name)| {
            let there = addresses[side.other()].wrapping_add(at - own);
            let other = by_address[side.other()].get(&there);
            other.is_some_and(|&other| is_replaced(Pair::new(name, other)) && is_telling(side, (at, name), there))
        })
    };
    let ends_another = |starts: Pair<Option<u64>>| {
        let name =
            |side: Side| Some(unused[side][unused[side].binary_search_by_key(&starts[side]?, |&(at, _)| at).ok()?].1);
        Side::BOTH.into_iter().all(|side| name(side).is_some_and(|id| !names[id].is_on_both_sides))
    };
    let may_differ = |pair: &&Pair<usize>| {
        let mut ended = seen.base[pair.base].ended.iter().zip(&seen.diff[pair.diff].ended).map(Pair::from);
        let mut addresses = seen.base[pair.base].doubtful.iter().zip(&seen.diff[pair.diff].doubtful);
        ended.any(|starts| ends_another(starts.map(|start| *start)))
            || addresses.any(|(&(base, width), &(diff, _))| {
                Side::BOTH.into_iter().any(|side| leads_to_another(Pair::new(base, diff), width.into(), side))
            })
    };
    pairing.pairs.iter().filter(may_differ).map(|pair| pair.base).collect()
}

/// In order of address.
fn variables(program: &Program<'_>) -> Vec<(u64, NameId)> {
    let Some(image) = program.images().next().filter(|image| image.is_linked) else { return Vec::new() };
    let all = image.symbols_from(0).filter(|(at, symbol)| symbol.is_named() && symbol.size > 0 && !image.is_code(*at));
    let mut all: Vec<_> = all.map(|(at, symbol)| (at, symbol.name)).collect();
    all.dedup_by_key(|&mut (at, _)| at);
    all
}

fn see(program: &Program<'_>, names: &Names<'_>, function: &Function) -> Seen {
    let scope = program.scope(names, function);
    let (image, body) = (scope.image, Body::scan(scope.image, scope.extent));
    let mut seen = Seen { doubtful: body.displacements.clone(), ..Seen::default() };
    for reference in &body.references {
        let Some(address) = image.address_of(reference.place) else { continue };
        if reference.usage == Usage::Address {
            seen.ended.push(ends::array_ending_at(image, address).map(|array| address - array.size));
        }
        let start = match scope.meaning(reference) {
            Meaning::Named(_, offset @ 0.., _) => Some(address.wrapping_sub(offset as u64)),
            _ => None,
        };
        // The fields of a table's first element are in its first half.
        let is_near_start = |start: &u64| {
            starts::symbol_at(image, *start)
                .is_some_and(|it| address.wrapping_sub(*start) <= it.size / 2 && it.size > reference.index_width.into())
        };
        let is_a_start = || {
            start.is_none() && starts::starts_something(image, address)
                || scope.table(reference, Switches::of(&body)).is_some()
                || reference.usage == Usage::Address && start.is_none()
        };
        match start.filter(|start| reference.index_width == 0 || is_near_start(start)) {
            Some(start) => seen.used.push(start),
            None if reference.index_width > 0 && !is_a_start() => seen.doubtful.push((address, reference.index_width)),
            None => {}
        }
    }
    seen
}
