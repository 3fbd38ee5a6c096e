//! Unclaimed text that follows a string, and so may be the rest of it, as in `"one\0two"`.
//!
//! It may also be a string of code that the linker dropped. Then it stays with one of its neighbours in any order of
//! linking, since objects move whole. Text that has left both was moved by an edit.

use foldhash::HashSet;

use super::body::Usage;
use super::constants::{Constants, Kind, Reading};
use super::image::Image;
use super::strings;
use super::unclaimed::Piece;
use crate::model::{Pair, Side};

/// So many bytes of its neighbours are kept with a piece.
const CONTEXT: u64 = 1024;
/// So many pieces are searched for in all the other side's constants. Any more are taken to have moved.
const MOST_SEARCHES: usize = 4096;

pub struct Tail<'p, 'a> {
    piece: &'p Piece<'a>,
    /// From the string before it to its own start.
    head: &'a [u8],
    /// From the string before it to its own end.
    with_previous: &'a [u8],
    /// From its own start to the end of the next string in use.
    with_next: Option<&'a [u8]>,
}

impl<'p, 'a> Tail<'p, 'a> {
    pub fn of(piece: &'p Piece<'a>, image: &Image<'a>, constants: &Constants) -> Option<Self> {
        let (start, end) = (piece.address, piece.address + piece.bytes.len() as u64 + 1);
        let bytes = |from: u64, to: u64| image.bytes_from(from).get(..to.checked_sub(from)? as usize);
        let end_of_string = |at: u64| {
            let found = constants.at(image, at, Reading { usage: Usage::Address, has_slices: false, depth: 0 });
            matches!(found.kind, Kind::String(_)).then_some(at + found.bytes.len() as u64)
        };
        strings::at_start(image.bytes_from(start))
            .filter(|_| image.is_linked && !constants.is_indexed_before(start))?;
        let previous = constants.start_before(start).filter(|&at| end_of_string(at).is_some())?;
        let with_next = end_of_string(constants.limit(image, start)).and_then(|to| bytes(start, to.min(end + CONTEXT)));
        let from = previous.max(start.saturating_sub(CONTEXT));
        Some(Tail { piece, head: bytes(from, start)?, with_previous: bytes(from, end)?, with_next })
    }
}

/// A piece that has neither of its neighbours on the other side. Only another order of linking can excuse one that has
/// left the string before it. `has` looks for bytes in a side's constants.
pub fn first_moved<'p, 'a>(
    tails: Pair<Vec<Tail<'p, 'a>>>,
    keeps_order: bool,
    has: impl Fn(Side, &[u8]) -> bool,
) -> Option<(Side, &'p Piece<'a>)> {
    if let Some(piece) = first_shifted(tails.as_ref().map(Vec::as_slice)) {
        return Some((Side::Diff, piece));
    }
    let contexts =
        |tail: &Tail<'p, 'a>| [Some(tail.with_previous), tail.with_next.filter(|_| !keeps_order)].into_iter().flatten();
    let known = tails.as_ref().map(|tails| HashSet::from_iter(tails.iter().flat_map(contexts)));
    // Some linkers order strings by a hash, so one may leave both neighbours. Seldom does another take its very place.
    let heads = tails.as_ref().map(|tails| HashSet::from_iter(tails.iter().map(|tail| tail.head)));
    let all = [Side::Diff, Side::Base].into_iter().flat_map(|side| tails[side].iter().map(move |tail| (side, tail)));
    let all = all.filter(|(side, tail)| keeps_order || heads[side.other()].contains(tail.head));
    let unknown = all.filter(|(side, tail)| !contexts(tail).any(|it| known[side.other()].contains(it)));
    unknown
        .enumerate()
        .find(|(at, (side, tail))| *at >= MOST_SEARCHES || !contexts(tail).any(|it| has(side.other(), it)))
        .map(|(_, (side, tail))| (side, tail.piece))
}

/// A piece of the diff that follows the same string as in the base, but after more or fewer zeros.
fn first_shifted<'p, 'a>(tails: Pair<&[Tail<'p, 'a>]>) -> Option<&'p Piece<'a>> {
    let key = |tail: &Tail<'p, 'a>| {
        let end = strings::length_without_zeros(tail.head);
        (&tail.head[..end], &*tail.piece.bytes)
    };
    let keys: HashSet<_> = tails.base.iter().map(key).collect();
    let wholes: HashSet<_> = tails.base.iter().map(|tail| tail.with_previous).collect();
    let is_shifted = |tail: &&Tail<'p, 'a>| keys.contains(&key(tail)) && !wholes.contains(tail.with_previous);
    tails.diff.iter().find(is_shifted).map(|tail| tail.piece)
}
