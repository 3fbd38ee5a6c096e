//! Names the variables that code reaches from the address of another.
//!
//! gcc counts all of an object's variables from one anchor, and lays them out in the order of their use. So code that
//! goes from `hits` to `misses` may keep its very bytes, while the two variables change places.

use super::word::Word;
use crate::source::object::body::{Reference, Usage};
use crate::source::object::ends::FIELDS;
use crate::source::object::image::{Image, Place, SymbolKind, Via};

/// The start of an object is looked for among so many symbols.
const MOST_SYMBOLS: usize = 4096;

/// An instruction that adds a number to a known address.
pub(super) struct Reach {
    pub at: usize,
    /// The instruction that made the address.
    pub anchor: usize,
    /// What was added to it before.
    pub offset: i32,
    pub has_index: bool,
    /// The sum is compared with something.
    pub is_compared: bool,
}

/// What can be said of the variable that an instruction reaches.
pub(super) enum Reached {
    /// It is sure enough to be shown. `is_another` unless the register already points at that variable.
    Named { reference: Reference, is_another: bool },
    /// The starts of those that it may mean. Its number stays in the text.
    OneOf(Vec<u64>),
}

/// Where a reach starts and where it leads.
#[derive(Clone, Copy)]
pub(super) struct Step {
    anchor: u64,
    held: u64,
    target: u64,
    /// The bytes that are read or written there.
    length: u8,
}

impl Step {
    /// None unless the address may be an anchor.
    pub fn of(image: &Image<'_>, anchor: &Reference, reach: &Reach, word: Word) -> Option<Step> {
        let is_by_name = matches!(anchor.place, Place::Symbol(index, _) if image.symbol(index).is_named());
        let anchor = image.address_of(anchor.place).filter(|_| !is_by_name && anchor.via == Via::Direct)?;
        let (held, (added, length)) = (anchor.wrapping_add_signed(reach.offset.into()), word.reach()?);
        Some(Step { anchor, held, target: held.wrapping_add_signed(added), length })
    }

    /// The addresses that the function is seen to hold.
    pub fn held(self) -> [u64; 2] {
        [self.held, if self.length == 0 { self.target } else { self.held }]
    }

    /// `held` has those of all the function's steps, in order.
    pub fn reached(self, image: &Image<'_>, reach: &Reach, word: Word, address: u64, held: &[u64]) -> Reached {
        let Step { anchor, target, length, .. } = self;
        let (own, found) = (variable_at(image, self.held), variable_at(image, target));
        let is_exact = length > 0 && !reach.has_index;
        let is_start = found.is_some_and(|(start, _)| start == target);
        let may_end_loop = length == 0 && ends_array(image, target, held);
        let is_sure = is_exact
            || is_start
                && found != own
                && !word.only_steps()
                && !(may_end_loop && (reach.is_compared || reach.offset != 0));
        if is_sure && found.is_some() && (found == own || is_of_one_object(image, anchor, target, is_exact)) {
            let (usage, index_width) = match length {
                0 => (Usage::Address, 0),
                _ if reach.has_index => (Usage::Indexed, length),
                _ => (Usage::Access(length), 0),
            };
            let reference = Reference { index_width, ..Reference::new(address, 4, Place::Address(target), usage) };
            return Reached::Named { reference, is_another: found != own };
        }
        if is_exact || may_end_loop && reach.is_compared && !is_start {
            return Reached::OneOf(Vec::new());
        }
        // `next[i - 1]` points just before its table.
        let may_be_before_next = found.is_none_or(|(start, end)| target - start >= (end - start) / 2 || found != own);
        let after = image.symbols_from(target.saturating_add(1)).take_while(|(at, _)| at - target <= FIELDS);
        let next = after.filter(|(_, it)| it.is_named() && it.size > 0).map(|(at, _)| at).next();
        let all = found
            .filter(|_| found != own)
            .map(|(start, _)| start)
            .into_iter()
            .chain(next.filter(|_| may_be_before_next));
        Reached::OneOf(all.filter(|&start| is_of_one_object(image, anchor, start, false)).collect())
    }
}

/// Whether an address is at the end of a variable that the function holds an address in, or as far after it as that is
/// into it.
fn ends_array(image: &Image<'_>, address: u64, held: &[u64]) -> bool {
    let before = image.symbols_back_from(address).take(16).filter(|(_, it)| it.is_named() && it.size > 0);
    let mut ended = before.filter_map(|(start, it)| Some((start, it.size, (address - start).checked_sub(it.size)?)));
    ended.any(|(start, size, past)| {
        let inside = &held[held.partition_point(|&at| at < start)..held.partition_point(|&at| at < start + size)];
        past == 0 && !inside.is_empty() || inside.binary_search(&(start + past)).is_ok()
    })
}

/// A reference to each further variable that one load or store covers.
pub(super) fn also_read(image: &Image<'_>, reference: &Reference) -> Vec<Reference> {
    let (Usage::Access(length), Some(first), Via::Direct) =
        (reference.usage, image.address_of(reference.place), reference.via)
    else {
        return Vec::new();
    };
    let covered = image.symbols_from(first.saturating_add(1)).take_while(|(at, _)| at - first < length.into());
    let mut starts: Vec<_> = covered.filter(|(_, it)| it.is_named() && it.size > 0).map(|(at, _)| at).collect();
    starts.dedup();
    starts.into_iter().map(|start| Reference { place: Place::Address(start), ..*reference }).collect()
}

/// Its start and its end.
fn variable_at(image: &Image<'_>, address: u64) -> Option<(u64, u64)> {
    let (start, found) = image.symbols_back_from(address).take(8).find(|(_, it)| it.is_named() && it.size > 0)?;
    (address - start < found.size && !image.is_code(start)).then_some((start, start.saturating_add(found.size)))
}

/// What follows an object's last variable depends on the order of linking. A mark starts each object's data.
pub fn is_of_one_object(image: &Image<'_>, anchor: u64, address: u64, needs_no_marks: bool) -> bool {
    let (low, high) = (anchor.min(address), anchor.max(address));
    let Some(section) = image.section_at(low).filter(|section| high < section.end()) else { return false };
    if !image.is_linked {
        return true;
    }
    let before = image.by_address[..image.by_address.position(high.saturating_add(1))].iter().rev();
    let mut marks = before.take_while(|(at, _)| *at >= section.address).take(MOST_SYMBOLS);
    let mark = marks.find(|&&(_, index)| image.symbol(index).kind == SymbolKind::DataInCode);
    mark.map_or(needs_no_marks, |&(at, _)| at <= low)
}
