//! The variables at and near an address, and whether they come from one object.

use super::body::Reference;
use super::ends::FIELDS;
use super::image::{Image, Place, SymbolKind};

/// The start of an object is looked for among so many symbols.
const MOST_SYMBOLS: usize = 4096;
/// A variable of no more bytes than this is taken for no table.
pub const SCALAR: u64 = 8;

/// The tables that an indexed address may be counted from, as in `next[i - 1]`, if what it points at is no table.
pub fn tables_after_scalar(image: &Image<'_>, reference: &Reference) -> Vec<u64> {
    let is_scalar = |&at: &u64| is_in_scalar(image, at);
    let is_by_name = matches!(reference.place, Place::Symbol(index, _) if image.symbol(index).is_named());
    let address =
        image.address_of(reference.place).filter(|_| reference.index_width > 0 && !is_by_name).filter(is_scalar);
    let tables = |address| following(image, address).filter(move |&at| is_of_one_object(image, address, at, false));
    address.into_iter().flat_map(tables).collect()
}

/// Where the variables start that closely follow an address.
pub fn following(image: &Image<'_>, address: u64) -> impl Iterator<Item = u64> {
    let near = image.symbols_from(address.saturating_add(1)).take_while(move |(at, _)| at - address <= FIELDS);
    near.filter(|(_, it)| it.is_named() && it.size > 0).map(|(at, _)| at)
}

pub fn is_in_scalar(image: &Image<'_>, address: u64) -> bool {
    variable_at(image, address).is_some_and(|(start, end)| end - start <= SCALAR)
}

pub fn starts_variable(image: &Image<'_>, address: u64) -> bool {
    variable_at(image, address).is_some_and(|(start, _)| start == address)
}

/// Its start and its end.
pub fn variable_at(image: &Image<'_>, address: u64) -> Option<(u64, u64)> {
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
