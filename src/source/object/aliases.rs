//! Two addresses whose best names differ, but which may have another name in common.

use foldhash::HashSet;

use super::image::{Image, Place, Symbol, Via};
use super::made_up::UNASKED;
use super::meaning::{self, Likeness, Meaning};
use super::scope::Scope;
use crate::model::{Pair, Side};

pub fn likeness(scopes: Pair<Scope<'_>>, places: Pair<Place>, via: Via, keeps_order: bool) -> Likeness {
    let found = Pair::of(|side| {
        let image = scopes[side].image;
        let place = meaning::through_linker(image, places[side], Via::Direct).0;
        let Meaning::Named(_, offset, _) = meaning::of_place(image, place, via) else { return None };
        Some((image.address_of(place)?, offset))
    });
    let Some(found) = found.both() else { return Likeness::Different };
    let starts = found.map(|(address, offset)| address.wrapping_sub(offset as u64));
    let shared = |addresses: Pair<u64>| {
        let key = move |alias: &Symbol<'_>| scopes.base.names[alias.name].key;
        let keys: HashSet<_> = named_at(scopes.diff.image, addresses.diff).map(key).collect();
        named_at(scopes.base.image, addresses.base).filter(move |alias| keys.contains(&key(alias)))
    };
    if found.base.1 == found.diff.1 && shared(starts).any(|alias| alias.size > 0) {
        return Likeness::Alike;
    }
    // What is left are marks, which have no size. Where there is no variable, they are the only names.
    let is_variable = |side: Side| {
        let image = scopes[side].image;
        !image.is_code(starts[side]) && named_at(image, starts[side]).any(|it| it.size > 0)
    };
    let are_variables = via == Via::ThreadLocal || Side::BOTH.into_iter().all(is_variable);
    let are_starts = (found.base.1, found.diff.1) == (0, 0);
    let each = shared(found.map(|(address, _)| address)).map(|mark| match mark.size {
        1.. => Likeness::Different,
        _ if is_start_up(&scopes.base) || !are_variables => Likeness::Alike,
        _ if are_starts && UNASKED.contains(&mark.spelling) => Likeness::Different,
        // Some code wants a mark such as `__start_tests`, but this may have wanted the variable there.
        _ if keeps_order => Likeness::Unsure,
        _ => Likeness::Alike,
    });
    each.max().unwrap_or(Likeness::Different)
}

/// gcc's start-up code is what one of the marks is there for, so it means no variable beside that mark.
pub fn is_start_up(scope: &Scope<'_>) -> bool {
    scope.image.symbol(scope.extent.symbol).spelling.ends_with(b"register_tm_clones")
}

fn named_at<'i, 'a>(image: &'i Image<'a>, address: u64) -> impl Iterator<Item = &'i Symbol<'a>> {
    image.symbols_at(address).filter(|symbol| symbol.is_named())
}
