//! Strings and tables that are indexed with an offset. For `"JFMAMJ"[month - 1]`, gcc refers to the byte before the
//! string.
//!
//! Once the string's label is gone, such an address seems to mean whatever lies before the string. What it does mean
//! lies at the same distance after it on both sides, and is often something that nothing else refers to.

use super::body::Reference;
use super::image::Place;
use super::meaning::{Likeness, Meaning, NEAR};
use super::scope::Scope;
use super::starts::{Candidate, Content, candidate, is_named, starts_something, string_at, symbol_at, window};
use super::strings::{self, is_text};
use crate::model::{Pair, Side};

/// An index is seldom off by more elements than this, unless it is a letter, as in `[c - 'a']`.
const CLOSE: u64 = 16;
/// It may be off by so many, as in `[year - 1970]`.
const FAR: u64 = 1 << 16;
/// What it is counted from is looked for among so many symbols.
const MOST_SYMBOLS: usize = 4096;
const FIRST_LETTERS: [u8; 4] = *b" 0Aa";

/// What a reference is more likely to mean than the bytes at its address.
pub fn likely<'s>(scope: &Scope<'s>, reference: &Reference) -> Option<Candidate<'s>> {
    let (image, width) = (scope.image, u64::from(reference.index_width));
    let address = doubtful_address(scope, reference)?;
    let is_unclaimed = |found: &Candidate<'_>| {
        let (start, Content::Unnamed(bytes)) = (address + found.distance, found.content) else { return false };
        let is_string = || string_at(image, start).is_some_and(|text| text.width as u64 == width);
        // Among other bytes, some letters are more likely to be part of a table.
        let is_alone = || {
            let length = (scope.constants.limit(image, start) - start).min(NEAR);
            image.bytes_from(start).iter().take(length as usize).all(|&byte| byte == 0 || is_text(byte))
        };
        let is_anothers = found.distance > width
            && scope.constants.limit(image, start - width - 1) <= start
            && !scope.constants.is_short_string(start - width);
        !scope.constants.is_referred_to(start)
            && (symbol_at(image, start).is_some()
                || !is_anothers && is_string() && (bytes.len() > 2 || found.distance == 1) && is_alone())
    };
    let mut candidates =
        usual_distances(reference.index_width).filter_map(|distance| candidate(scope, address, distance));
    match after_padding(scope, reference) {
        Some(named @ Candidate { content: Content::Named(_), .. }) => Some(named),
        // A byte of zero may also be an empty string.
        next => candidates.find(is_unclaimed).or(next.filter(|_| width > 1)),
    }
}

/// What starts next, if the address is in the padding before it or one element before it.
pub fn next<'s>(scope: &Scope<'s>, reference: &Reference) -> Option<Candidate<'s>> {
    let address = doubtful_address(scope, reference)?;
    after_padding(scope, reference).or_else(|| candidate(scope, address, reference.index_width.into()))
}

/// Whether a reference may mean something else than what is at its address.
pub fn is_doubtful(scope: &Scope<'_>, reference: &Reference) -> bool {
    doubtful_address(scope, reference).is_some()
}

fn doubtful_address(scope: &Scope<'_>, reference: &Reference) -> Option<u64> {
    indexed_address(scope, reference).filter(|&address| !starts_something(scope.image, address))
}

/// Whether two references index the same thing. None if that says nothing, and their plain meanings decide.
pub fn likeness(scopes: Pair<Scope<'_>>, references: Pair<&Reference>, keeps_order: bool) -> Option<Likeness> {
    let addresses = Pair::of(|side| indexed_address(&scopes[side], references[side])).both()?;
    let both = |test: &dyn Fn(Side) -> bool| Side::BOTH.into_iter().all(test);
    if both(&|side| starts_something(scopes[side].image, addresses[side]))
        || both(&|side| has_pointers(&scopes[side], references[side]))
    {
        return None;
    }
    let is_kept = |side: Side, bytes: &[u8]| scopes[side.other()].image.has_constant(bytes);
    let likely = Pair::of(|side| likely(&scopes[side], references[side]));
    let next = Pair::of(|side| next(&scopes[side], references[side])).both();
    let is_replaced = |found: &Pair<Candidate<'_>>| found.base.distance == found.diff.distance && found.differs();
    let is_edited = likely.both().filter(is_replaced).is_some_and(|likely| {
        Side::BOTH
            .into_iter()
            .any(|side| matches!(likely[side].content, Content::Unnamed(bytes) if !is_kept(side, bytes)))
    });
    // Nothing but the code's own choice puts another variable after the address, unless all was linked anew.
    let is_switched = keeps_order
        && next.filter(is_replaced).is_some_and(|next| both(&|side| matches!(next[side].content, Content::Named(_))));
    let different = || {
        if !keeps_order && is_next_replaced(scopes, references) { Likeness::Unsure } else { Likeness::Different }
    };
    if is_edited || is_switched {
        return Some(different());
    }
    let Some(distance) = shared_distance(scopes, addresses, references.base.index_width) else {
        // Padding is alike wherever it is, so it says nothing.
        return both(&|side| after_padding(&scopes[side], references[side]).is_some()).then(different);
    };
    // The code may after all mean what it points at, so that has to be accounted for too.
    let meanings = Pair::of(|side| scopes[side].meaning(references[side]));
    let leads = Pair::of(|side| lead(&scopes[side], addresses[side], meanings[side], distance));
    let is_likely = |side: Side| likely[side].is_some_and(|likely| likely.distance == distance);
    let is_a_table = !both(&is_likely)
        && leads.both().is_some_and(|leads| keeps_order || !leads.differs() && !strings::is_blank(leads.base));
    let is_accounted_for = || {
        Side::BOTH.into_iter().any(is_likely)
            || both(&|side| {
                leads[side].is_none_or(|lead| strings::pieces(lead).all(|piece| is_kept(side, &lead[piece])))
            })
    };
    // Among many things, one is as far from both addresses by chance, unless nothing else refers to it.
    let is_sure = || Side::BOTH.into_iter().any(is_likely) || !is_replaced_within(scopes, references, distance);
    // A new variable may have come before the table, or the code may have gone to the last elements of that variable.
    let may_be_pushed_aside = || match (meanings.base, meanings.diff) {
        (Meaning::Named(_, base, _), Meaning::Named(_, diff, _)) => {
            base != diff && distance <= CLOSE * u64::from(references.base.index_width)
        }
        _ => false,
    };
    match !is_a_table && is_accounted_for() {
        true if may_be_beside(scopes, meanings, distance) => {
            Some(if is_sure() { Likeness::Alike } else { Likeness::Unsure })
        }
        true if may_be_pushed_aside() => Some(Likeness::Unsure),
        _ => None,
    }
}

/// Whether the code may have gone from one thing that both sides have to another, which starts as far after its address.
pub fn is_next_replaced(scopes: Pair<Scope<'_>>, references: Pair<&Reference>) -> bool {
    // An address well inside a variable is that of a field or an element.
    let is_inside = indexed_address(&scopes.base, references.base).is_some_and(|at| is_named(scopes.base.image, at));
    is_replaced_within(scopes, references, if is_inside { 1 } else { CLOSE } * u64::from(references.base.index_width))
}

fn is_replaced_within(scopes: Pair<Scope<'_>>, references: Pair<&Reference>, most: u64) -> bool {
    let Some(addresses) = Pair::of(|side| indexed_address(&scopes[side], references[side])).both() else {
        return false;
    };
    let is_kept = |side: Side, next: Candidate<'_>| match next.content {
        Content::Named(_) => true,
        Content::Unnamed(bytes) => scopes[side.other()].image.has_constant(bytes),
    };
    let mut distances = usual_distances(references.base.index_width).take_while(|&distance| distance <= most);
    let next =
        distances.find_map(|distance| Pair::of(|side| candidate(&scopes[side], addresses[side], distance)).both());
    next.is_some_and(|next| next.differs() && Side::BOTH.into_iter().all(|side| is_kept(side, next[side])))
}

fn usual_distances(width: u8) -> impl Iterator<Item = u64> {
    (1..=CLOSE).chain(FIRST_LETTERS.map(u64::from)).map(move |count| count * u64::from(width))
}

fn has_pointers(scope: &Scope<'_>, reference: &Reference) -> bool {
    let Meaning::Unnamed(address, ..) = scope.meaning(reference) else { return false };
    !scope.constants.at(scope.image, address, scope.reading(reference.usage)).pointers.is_empty()
}

/// How far after both addresses the same thing starts.
pub fn shared_distance(scopes: Pair<Scope<'_>>, addresses: Pair<u64>, width: u8) -> Option<u64> {
    (1..=NEAR).find(|&distance| {
        // The addresses in a jump table may look like text.
        let found = Pair::of(|side| {
            let found = candidate(&scopes[side], addresses[side], distance).map(|it| it.content);
            found.filter(|_| !scopes[side].constants.is_in_jump_table(addresses[side] + distance, 0))
        });
        // A string need not look like one on both sides, since what lies before it may look like a letter.
        let is_also_there = |side: Side| {
            let there = scopes[side.other()].image.bytes_from(addresses[side.other()] + distance);
            matches!(found[side], Some(Content::Unnamed(bytes)) if there.starts_with(bytes))
        };
        let windows = || Pair::of(|side| window(scopes[side].image, addresses[side] + distance));
        found.agrees()
            || Side::BOTH.into_iter().any(is_also_there)
            || distance <= CLOSE * u64::from(width) && windows().agrees()
    })
}

/// How many bytes before its table an address may be. A width of zero is unknown.
pub fn reach(width: u8) -> u64 {
    FAR * if width == 0 { 8 } else { width.into() }
}

/// Whether both addresses moved just as one variable after them did, however far that is.
pub fn moves_with_a_variable(scopes: Pair<Scope<'_>>, addresses: Pair<u64>, width: u8) -> bool {
    let images = scopes.map(|scope| scope.image);
    let after = images.base.symbols_from((addresses.base as i64).max(0) as u64).take(MOST_SYMBOLS);
    let mut distances = after.map(|(at, _)| at.wrapping_sub(addresses.base)).take_while(|&it| it <= reach(width));
    let key = |side: Side, distance: u64| {
        let found = symbol_at(images[side], addresses[side].wrapping_add(distance)).filter(|it| it.is_named())?;
        Some(scopes[side].names[found.name].key)
    };
    distances.any(|distance| Pair::of(|side| key(side, distance)).agrees())
}

/// Whether two addresses in different variables may both come from what starts `distance` bytes after them. One
/// variable may also have taken the other's place.
pub fn may_be_beside(scopes: Pair<Scope<'_>>, meanings: Pair<Meaning<'_>>, distance: u64) -> bool {
    let (Meaning::Named(base, offset, _), Meaning::Named(diff, other_offset, _)) = (meanings.base, meanings.diff)
    else {
        return true;
    };
    let is_kept = |name| scopes.base.names[name].is_on_both_sides;
    is_kept(base) && is_kept(diff) && (offset != other_offset || offset != 0 && distance <= 8)
}

/// What to show for a reference, unless its address is as likely to be that of a table.
pub fn meaning<'s>(scope: &Scope<'s>, reference: &Reference) -> Option<Meaning<'s>> {
    // Code seldom counts from a variable's last element, and often from one before the next variable's first.
    let next_variable = || next(scope, reference).filter(|next| matches!(next.content, Content::Named(_)));
    let (found, address) = (likely(scope, reference).or_else(next_variable)?, indexed_address(scope, reference)?);
    let (start, offset) = (address + found.distance, -(found.distance as i64));
    let is_last_word = found.distance <= 4 && start.is_multiple_of(4);
    let is_clear =
        is_last_word || lead(scope, address, scope.meaning(reference), found.distance).is_none_or(strings::is_blank);
    is_clear.then(|| match symbol_at(scope.image, start).filter(|symbol| symbol.is_named()) {
        Some(symbol) => Meaning::Named(symbol.name, offset, reference.via),
        None => Meaning::Unnamed(start, offset, reference.via),
    })
}

/// The first bytes of the unnamed constant that may start at an address. None within a string that other code uses.
fn lead<'s>(scope: &Scope<'s>, address: u64, meaning: Meaning<'_>, most: u64) -> Option<&'s [u8]> {
    let image = scope.image;
    let is_letter = |at: &u64| image.bytes_from(*at).first().is_some_and(|&byte| is_text(byte));
    let mut before = (0..address).rev().take_while(is_letter);
    let ends_another = string_at(image, address).is_some() && before.any(|at| scope.constants.is_referred_to(at));
    let length = most.min(scope.constants.limit(image, address) - address);
    // A reference into a jump table cuts it short, so the entry after its end counts too.
    let is_plain = matches!(meaning, Meaning::Unnamed(..))
        && image.relocations_in(address, length).is_empty()
        && !scope.constants.is_in_jump_table(address, 4);
    image.bytes_from(address).get(..length as usize).filter(|_| is_plain && !ends_another)
}

/// What starts next, if the address is in the padding before it.
fn after_padding<'s>(scope: &Scope<'s>, reference: &Reference) -> Option<Candidate<'s>> {
    let (image, width) = (scope.image, u64::from(reference.index_width));
    let address = indexed_address(scope, reference).filter(|&address| !is_named(image, address))?;
    let bytes = image.bytes_from(address);
    let is_blank = |count: &u64| {
        strings::is_blank(&bytes[..bytes.len().min((count * width) as usize)])
            && image.relocations_in(address, count * width).is_empty()
    };
    (1..=CLOSE).take_while(is_blank).find_map(|count| candidate(scope, address, count * width))
}

fn indexed_address(scope: &Scope<'_>, reference: &Reference) -> Option<u64> {
    let Place::Address(address) = reference.place else { return None };
    let may_be_guessed =
        reference.index_width > 0 && reference.skew == 0 && !scope.has_slices && !scope.constants.is_partial;
    // Which register holds which address is a guess, and a table is aligned for its elements.
    let is_a_string = || {
        scope.constants.is_short_string(address)
            || !address.is_multiple_of(1 << reference.index_width.trailing_zeros().min(2))
    };
    (may_be_guessed && address < u64::MAX / 2 && !is_a_string()).then_some(address)
}
