//! Names the variables that code reaches from the address of another.
//!
//! gcc counts all of an object's variables from one anchor, and lays them out in the order of their use. So code that
//! goes from `hits` to `misses` may keep its very bytes, while the two variables change places.

use super::word::{Form, Word};
use crate::source::object::body::{Reference, Usage};
use crate::source::object::ends::FIELDS;
use crate::source::object::image::{Image, Place, SymbolKind, Via};

/// An index is seldom off by more elements than this.
const CLOSE: u64 = 16;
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

pub(super) struct Reached {
    pub reference: Reference,
    /// It is to another variable than the one that the register points at, so the number alone says too little.
    pub is_another: bool,
}

/// What the instruction at `address` refers to, if that is a variable.
pub(super) fn reached(
    image: &Image<'_>,
    anchor: &Reference,
    reach: &Reach,
    word: Word,
    address: u64,
) -> Option<Reached> {
    let is_by_name = matches!(anchor.place, Place::Symbol(index, _) if image.symbol(index).is_named());
    let anchor = image.address_of(anchor.place).filter(|_| !is_by_name && anchor.via == Via::Direct)?;
    let (held, (added, length)) = (anchor.wrapping_add_signed(reach.offset.into()), word.reach()?);
    let (target, own) = (held.wrapping_add_signed(added), variable_at(image, held));
    let (start, end) = variable_at(image, target)?;
    let is_past_own = own.is_some_and(|(_, end)| target.wrapping_sub(end) < FIELDS);
    let may_end_loop = length == 0 && is_past_own && (reach.is_compared || target != start || reach.offset != 0);
    // Its sum is only a step on the way.
    let is_partial = matches!(word.form(), Form::HighOffset(_));
    // `next[i - 1]` points into the end of what is before it.
    let may_be_before_next =
        reach.has_index && added > 0 && end - target <= (CLOSE * u64::from(length)).min((end - start) / 2);
    let (usage, index_width) = match length {
        0 => (Usage::Address, 0),
        _ if reach.has_index => (Usage::Indexed, length),
        _ => (Usage::Access(length), 0),
    };
    let is_another = own != Some((start, end)) || may_be_before_next;
    let is_exact = matches!(usage, Usage::Access(_));
    let is_sure = !may_end_loop
        && !is_partial
        && (own == Some((start, end)) || is_of_one_object(image, anchor, target, is_exact));
    let reference = Reference { index_width, ..Reference::new(address, 4, Place::Address(target), usage) };
    is_sure.then_some(Reached { reference, is_another })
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
