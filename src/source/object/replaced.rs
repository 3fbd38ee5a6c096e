//! Finds tables that took another's place, where code reaches them from an address outside them.
//!
//! `net[year - 1970]` holds an address that says nothing about `net`. If `gross` is used instead and is put in the same
//! place, the code is the same to the byte. The one trace is a variable that no code seems to use, or two variables that
//! have changed places.

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::body::{Body, Usage};
use super::image::{Image, Place, Symbol};
use super::meaning::Meaning;
use super::names::{NameId, Names};
use super::pairing::Pairing;
use super::program::{Function, Program};
use super::scope::Switches;
use super::{ends, starts};
use crate::model::{Pair, Side};

/// A table is looked for so many elements after an address, among so many variables that left a trace.
const FAR: u64 = 1 << 16;
const MOST_SUSPECTS: usize = 1024;

/// Where one starts, and its symbol.
type Variable<'v> = (u64, &'v Symbol<'v>);

/// An address that may be counted from something further on.
#[derive(Clone, Copy)]
struct Doubt {
    address: u64,
    /// The bytes of an element.
    width: u8,
    /// Something starts there, so only a static casts doubt on it. A compiler seldom keeps one that nothing uses.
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
    let first = Pair::of(|side| programs[side].scope(names, function(side, pairs[0])));
    let keeps_order = keeps_order || !first.base.image.is_linked;
    let variables = first.map(|scope| variables(scope.image));
    let is_kept = |name: NameId| names[name].is_on_both_sides;
    let is_replaced = |ids: Pair<NameId>| {
        ids.map(|id| names[id].key).differs() && (keeps_order || !is_kept(ids.base) || !is_kept(ids.diff))
    };
    let swapped = swapped(variables.as_ref().map(Vec::as_slice), names, keeps_order);
    let mut in_order = variables.base.iter().zip(&variables.diff).map(Pair::from);
    if swapped.base.is_empty() && !in_order.any(|both| is_replaced(both.map(|it| it.1.name))) {
        return Vec::new();
    }
    let seen =
        Pair::of(|side| pairs.par_iter().map(|&it| see(programs[side], names, function(side, it))).collect::<Vec<_>>());
    let unused = Pair::of(|side| {
        let used: HashSet<_> = seen[side].iter().flat_map(|seen| &seen.used).collect();
        let starts = variables[side].iter().map(|it| it.0);
        HashSet::from_iter(starts.filter(|at| !used.contains(at) && !first[side].constants.is_referred_to(*at)))
    });
    let suspects = Pair::of(|side| {
        Vec::from_iter(variables[side].iter().filter(|(at, _)| unused[side].contains(at) || swapped[side].contains(at)))
    });
    let by_address = variables.as_ref().map(|all| HashMap::from_iter(all.iter().copied()));
    // A new global pushes another variable aside, which says little unless that is unused too, or is of the same size.
    let is_telling = |side: Side, (at, own): Variable<'_>, (there, other): Variable<'_>| {
        let is_new = !is_kept(own.name) && (side == Side::Base || own.size == other.size || !own.source.is_empty());
        let ids = Pair::new(own.name, other.name);
        unused[side].contains(&at) && is_replaced(ids) && (unused[side.other()].contains(&there) || is_new)
            || swapped[side].contains(&at)
                && swapped[side.other()].contains(&there)
                && ids.map(|id| names[id].key).differs()
    };
    let leads_to_another = |doubts: Pair<&Doubt>, side: Side| {
        let (addresses, width) = (doubts.map(|it| it.address), u64::from(doubts.base.width));
        let may_be_meant = |own: Variable<'_>| !doubts[side].is_a_start || !own.1.source.is_empty();
        // An offset from the GOT may lead to before the program's first byte.
        let after = suspects[side].partition_point(|(at, _)| *at as i64 <= addresses[side] as i64);
        let distances = suspects[side][after..].iter().map(|&&it| (it.0.wrapping_sub(addresses[side]), it));
        let near = distances.take(MOST_SUSPECTS).take_while(|&(distance, _)| distance <= FAR * width);
        near.filter(|&(distance, own)| distance.is_multiple_of(width) && may_be_meant(own)).any(|(distance, own)| {
            let there = addresses[side.other()].wrapping_add(distance);
            by_address[side.other()].get(&there).is_some_and(|&other| is_telling(side, own, (there, other)))
        })
    };
    let is_lone = |side: Side, at: u64| unused[side].contains(&at) && !is_kept(by_address[side][&at].name);
    let may_differ = |seen: Pair<&Seen>| {
        let mut ended = seen.base.ended.iter().zip(&seen.diff.ended).map(Pair::from);
        let mut doubts = seen.base.doubtful.iter().zip(&seen.diff.doubtful).map(Pair::from);
        ended.any(|starts| Side::BOTH.into_iter().all(|side| starts[side].is_some_and(|at| is_lone(side, at))))
            || doubts.any(|doubts| Side::BOTH.into_iter().any(|side| leads_to_another(doubts, side)))
    };
    let seen = seen.base.iter().zip(&seen.diff).map(Pair::from);
    pairs.iter().zip(seen).filter(|&(_, seen)| may_differ(seen)).map(|(pair, _)| pair.base).collect()
}

/// In order of address.
fn variables<'v>(image: &'v Image<'v>) -> Vec<Variable<'v>> {
    let all = image.symbols_from(0).filter(|(at, symbol)| symbol.is_named() && symbol.size > 0 && !image.is_code(*at));
    let mut all = Vec::from_iter(all);
    all.dedup_by_key(|&mut (at, _)| at);
    all
}

/// Where the variables start that have another rank than on the other side. A compiler may lay statics out in the order
/// of their use, and a linker keeps the order of one source file's.
fn swapped(variables: Pair<&[Variable<'_>]>, names: &Names<'_>, keeps_order: bool) -> Pair<HashSet<u64>> {
    let mut by_source: HashMap<_, Pair<Vec<_>>> = HashMap::default();
    for side in Side::BOTH {
        let kept = variables[side].iter().filter(|(_, it)| names[it.name].is_on_both_sides);
        for (at, symbol) in kept.filter(|(_, it)| keeps_order || !it.source.is_empty()) {
            by_source.entry(symbol.source).or_default()[side].push((*at, names[symbol.name].key));
        }
    }
    let ranks = || by_source.values().flat_map(|all| all.base.iter().zip(&all.diff).map(Pair::from));
    Pair::of(|side| ranks().filter(|rank| rank.map(|it| it.1).differs()).map(|rank| rank[side].0).collect())
}

fn see(program: &Program<'_>, names: &Names<'_>, function: &Function) -> Seen {
    let scope = program.scope(names, function);
    let (image, body) = (scope.image, Body::scan(scope.image, scope.extent));
    let doubtful = body.displacements.iter().map(|&(address, width)| Doubt { address, width, is_a_start: false });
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
        let is_astray = reference.usage == Usage::Address && matches!(meaning, Meaning::InSection(..));
        if (reference.index_width > 0 || is_astray) && scope.table(reference, Switches::of(&body)).is_none() {
            let is_a_start = used.is_some_and(|start| address.wrapping_sub(start) <= ends::FIELDS)
                || start.is_none() && starts::starts_something(image, address)
                || reference.usage == Usage::Address && matches!(meaning, Meaning::Unnamed(..) | Meaning::Inside(_));
            seen.doubtful.push(Doubt { address, width: reference.index_width.max(1), is_a_start });
        }
    }
    seen
}
