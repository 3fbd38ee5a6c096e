//! What starts at an address among the data: a variable, a string, or a table that has no symbol.

use super::image::{Image, Symbol};
use super::scope::Scope;
use super::strings::{self, is_text};

/// Of a table without a symbol, so many bytes stand for the whole.
const WINDOW: usize = 16;

/// Something that starts after the address in the code.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Candidate<'a> {
    pub distance: u64,
    pub content: Content<'a>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Content<'a> {
    /// The key of its name.
    Named(u64),
    Unnamed(&'a [u8]),
}

pub fn starts_something(image: &Image<'_>, address: u64) -> bool {
    symbol_at(image, address).is_some() || starting_string(image, address).is_some_and(|bytes| bytes.len() > 2)
}

pub fn candidate<'s>(scope: &Scope<'s>, address: u64, distance: u64) -> Option<Candidate<'s>> {
    let (image, start) = (scope.image, address + distance);
    let content = match symbol_at(image, start) {
        Some(symbol) if symbol.is_named() => Content::Named(scope.names[symbol.name].key),
        Some(symbol) if image.relocations_in(start, symbol.size).is_empty() => {
            Content::Unnamed(image.bytes_from(start).get(..symbol.size as usize)?)
        }
        Some(_) => return None,
        None => Content::Unnamed(starting_string(image, start).filter(|it| it.len() > 2 || distance == 1)?),
    };
    Some(Candidate { distance, content })
}

/// Enough of an unnamed table to know it by.
pub fn window<'a>(image: &Image<'a>, address: u64) -> Option<&'a [u8]> {
    let bytes = image.section_at(address).filter(|it| it.has_plain_constants())?.bytes_from(address).get(..WINDOW)?;
    let is_telling = bytes[0] != 0 && bytes.iter().filter(|&&byte| byte != 0).count() >= WINDOW / 4;
    (is_telling && address.is_multiple_of(4) && !is_named(image, address)).then_some(bytes)
}

pub fn symbol_at<'i, 'a>(image: &'i Image<'a>, address: u64) -> Option<&'i Symbol<'a>> {
    image
        .symbols_at(address)
        .find(|symbol| symbol.size > 0 || symbol.is_named() && !image.states_sizes)
        .filter(|_| !image.is_code(address))
}

pub fn is_named(image: &Image<'_>, address: u64) -> bool {
    image.symbols_back_from(address).next().is_some_and(|(at, symbol)| symbol.is_named() && address - at < symbol.size)
}

/// With its final zero.
fn starting_string<'a>(image: &Image<'a>, address: u64) -> Option<&'a [u8]> {
    let follows_letter = |width: u64| {
        let before = image.bytes_from(address.wrapping_sub(width)).get(..width as usize);
        before.is_some_and(|unit| is_text(unit[0]) && strings::is_blank(&unit[1..]))
    };
    let text = (!follows_letter(1)).then(|| string_at(image, address))??;
    let is_start = text.letters > 0 && !follows_letter(text.width as u64) && !is_named(image, address);
    is_start.then(|| &image.bytes_from(address)[..text.length()])
}

pub fn string_at(image: &Image<'_>, address: u64) -> Option<strings::Text> {
    strings::at_start(image.section_at(address).filter(|it| it.has_plain_constants())?.bytes_from(address))
}
