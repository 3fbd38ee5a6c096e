//! Two addresses whose best names differ, but which may have another name in common.

use foldhash::HashSet;

use super::image::{Place, Via};
use super::meaning::{self, Likeness};
use super::scope::Scope;
use crate::model::{Pair, Side};

/// Linkers set these whether or not any code wants them, on whichever variable comes first in its section.
const UNASKED: [&[u8]; 5] = [b"__bss_start", b"__bss_start__", b"_edata", b"__TMC_END__", b"_TLS_MODULE_BASE_"];

pub fn likeness(scopes: Pair<Scope<'_>>, places: Pair<Place>, via: Via, keeps_order: bool) -> Likeness {
    let aliases = |side: Side| {
        let image = scopes[side].image;
        let address = image.address_of(meaning::through_linker(image, places[side], Via::Direct).0);
        address.into_iter().flat_map(|address| image.symbols_at(address)).filter(|alias| alias.is_named())
    };
    let is_variable = |side: Side| {
        aliases(side).any(|it| it.size > 0 && it.address.is_some_and(|address| !scopes[side].image.is_code(address)))
    };
    let are_variables = via == Via::ThreadLocal || Side::BOTH.into_iter().all(is_variable);
    // gcc's start-up code is what one of the marks is there for.
    let Scope { image, names, extent, .. } = scopes.base;
    let is_start_up = image.symbol(extent.symbol).spelling.ends_with(b"register_tm_clones");
    let keys: HashSet<_> = aliases(Side::Diff).map(|alias| names[alias.name].key).collect();
    let shared = aliases(Side::Base).filter(|alias| keys.contains(&names[alias.name].key));
    let each = shared.map(|alias| match alias.size {
        0 if is_start_up || !are_variables => Likeness::Alike,
        0 if UNASKED.contains(&alias.spelling) => Likeness::Different,
        // Some code wants a mark such as `__start_tests`, but this may have wanted the variable there.
        0 if keeps_order => Likeness::Unsure,
        _ => Likeness::Alike,
    });
    each.max().unwrap_or(Likeness::Different)
}
