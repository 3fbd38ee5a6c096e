//! Addresses at the end of an array or a string. Once linked, such an address is also the start of whatever follows, so
//! only what the code does with it tells which it means.

use super::body::{Reference, Usage};
use super::image::{Image, Place, Symbol};
use super::strings;

/// The start of an array is looked for among so many references before the comparison with its end.
const LOOP_REFERENCES: usize = 256;
/// A loop over a field of each element is taken to stop no further after its array than this.
pub const FIELDS: u64 = 64;

/// What an instruction does with an address.
#[derive(Clone, Copy)]
pub enum Sign {
    Adds(i32),
    /// Adds an index that starts at this negative number.
    CountsUp(i32),
    /// With another address, as at the end of a loop.
    IsCompared,
    IsStored,
}

/// Gives the reference at `made` the skew that leads back to the start of what it means, if the sign shows one.
pub fn note(image: &Image<'_>, references: &mut [Reference], made: usize, sign: Sign) {
    let place = references[made].place;
    references[made].is_compared |= matches!(sign, Sign::IsCompared);
    let skew = match (sign, place) {
        (Sign::Adds(skew @ ..0), _) => leads_to_start(image, place, skew).then_some(skew.into()),
        (Sign::CountsUp(from), Place::Address(end)) => {
            start_of_array(image, end.wrapping_add_signed(from.into()), end).map(|start| start.wrapping_sub(end) as i64)
        }
        (Sign::IsCompared, Place::Address(end)) => {
            start_of_loop(image, references, end).map(|start| start.wrapping_sub(end) as i64)
        }
        (Sign::IsStored, Place::Address(end)) => {
            vtable_ending_at(image, end).map(|start| start.wrapping_sub(end) as i64)
        }
        _ => None,
    };
    if let Some(skew) = skew.and_then(|skew| i32::try_from(skew).ok()) {
        references[made].skew = skew;
    }
}

/// The start of the array that a loop runs through if it stops at `end`.
fn start_of_loop(image: &Image<'_>, references: &[Reference], end: u64) -> Option<u64> {
    let earlier = references.iter().rev().take(LOOP_REFERENCES).filter(|other| other.usage == Usage::Address);
    let mut firsts = earlier.filter_map(|other| image.address_of(other.place));
    let by_field = firsts.find_map(|first| start_of_array(image, first, end).filter(|&start| start < first));
    by_field.or_else(|| {
        let start = array_ending_at(image, end)?.0;
        let is_inside = |other: &Reference| image.address_of(other.place).is_some_and(|at| (start..end).contains(&at));
        // A list's head is compared too.
        let is_free = image.symbols_at(end).all(|next| next.size == 0);
        (is_free && references.iter().rev().take(LOOP_REFERENCES).any(is_inside)).then_some(start)
    })
}

/// A loop over a field of each element ends as far after the array as the field is into its element.
fn start_of_array(image: &Image<'_>, first: u64, end: u64) -> Option<u64> {
    let (start, array) = image.symbols_back_from(first).next().filter(|(_, array)| array.is_named())?;
    let size = image.room_of(start, array);
    let is_field = first - start < size / 2 && !image.is_code(start);
    (is_field && end.wrapping_sub(first) == size).then_some(start)
}

/// gcc may load the end of an array, or the final zero of a string, and subtract the length.
fn leads_to_start(image: &Image<'_>, end: Place, skew: i32) -> bool {
    let (Some(start), length) = (image.address_of(end.plus(skew.into())), u64::from(skew.unsigned_abs())) else {
        return false;
    };
    // A small number leads from one variable to another by chance. A loop over a field of each element ends as far
    // after the array as the field is into its element.
    let is_telling = || length > 8 || image.symbols_at(start + length).all(|next| next.size == 0);
    let is_array = |array: &Symbol<'_>| {
        array.is_named() && (array.size..array.size.saturating_mul(2)).contains(&length) && is_telling()
    };
    matches!(end, Place::Address(_)) && image.symbols_at(start).any(is_array)
        || strings::narrow_at_start(image.bytes_from(start)).is_some_and(|text| text.letters as u64 == length)
}

/// Its start and its symbol.
pub fn array_ending_at<'i, 'a>(image: &'i Image<'a>, end: u64) -> Option<(u64, &'i Symbol<'a>)> {
    let (start, array) = image.symbols_back_from(end.checked_sub(1)?).next()?;
    (array.is_named() && image.room_of(start, array) == end - start && !image.is_code(start)).then_some((start, array))
}

/// An object points at the first function in its vtable. With a virtual base and no such function, that is the end.
/// This gives the vtable's start.
pub fn vtable_ending_at(image: &Image<'_>, end: u64) -> Option<u64> {
    let (start, _) = array_ending_at(image, end).filter(|(_, it)| it.spelling.starts_with(b"_ZTV"))?;
    let last = image.relocation_at(end.checked_sub(image.pointer_width.into())?)?;
    let is_typeinfo = |symbol: &Symbol<'_>| symbol.spelling.starts_with(b"_ZTI");
    match last.place {
        Place::Symbol(index, _) => is_typeinfo(image.symbol(index)),
        Place::Address(address) => image.symbols_at(address).any(is_typeinfo),
    }
    .then_some(start)
}
