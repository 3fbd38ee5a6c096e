//! Divides an image's code into functions, padding, and what is left uncovered.

use std::ops::Range;

use foldhash::HashMap;

use super::image::{Decoder, Holds, Image, Section, Symbol, SymbolKind};
use super::{arm64, made_up, x86};

/// Where a function's code is.
pub struct Extent {
    /// An index into the image's symbols.
    pub symbol: u32,
    /// The part that it is entered by, and then its cold parts.
    pub parts: Vec<Range<u64>>,
}

impl Extent {
    pub fn start(&self) -> u64 {
        self.parts[0].start
    }

    pub fn size(&self) -> u64 {
        self.parts.iter().map(|part| part.end - part.start).sum()
    }

    pub fn contains(&self, address: u64) -> bool {
        self.parts.iter().any(|part| part.contains(&address))
    }

    /// Counts through the parts. The end of one has an offset too, since a branch that is never taken may lead there.
    pub fn offset_of(&self, address: u64) -> Option<u64> {
        let is_end = !self.contains(address);
        let index = self.parts.iter().position(|part| part.contains(&address) || is_end && part.end == address)?;
        let before: u64 = self.parts[..index].iter().map(|part| part.end - part.start + 1).sum();
        Some(before + address - self.parts[index].start)
    }

    pub fn address_at(&self, mut offset: u64) -> Option<u64> {
        self.parts.iter().find_map(|part| {
            let address = part.start + offset;
            offset = offset.saturating_sub(part.end - part.start + 1);
            part.contains(&address).then_some(address)
        })
    }
}

/// The functions, and the code that is in none.
pub fn find(image: &Image<'_>) -> (Vec<Extent>, Vec<Range<u64>>) {
    let (mut extents, mut uncovered) = (Vec::new(), Vec::new());
    for section in image.sections.iter().filter(|section| section.holds == Holds::Code) {
        let bytes = |range: Range<u64>| &section.bytes_from(range.start)[..(range.end - range.start) as usize];
        let starts = starts(image, section);
        let mut reached = section.address;
        let mut leave_out = |range: Range<u64>| {
            uncovered.extend(Some(range).filter(|range| !is_padding(image.decoder, bytes(range.clone()))));
        };
        for (at, start) in starts.iter().enumerate() {
            let symbol = image.symbol(start.symbol);
            if !symbol.is_named() {
                continue;
            }
            let room = start.address..starts.get(at + 1).map_or(section.end(), |next| next.address);
            let end = match start.stated_end {
                Some(end) => end.min(room.end),
                None => room.start + length_without_padding(image, symbol, room.start, bytes(room.clone())),
            };
            leave_out(reached..room.start);
            reached = end;
            if end > room.start && !arm64::is_erratum_patch(symbol) {
                extents.push(Extent { symbol: start.symbol, parts: Vec::from([room.start..end; 1]) });
            }
        }
        leave_out(reached..section.end());
    }
    (join_cold_parts(image, extents), uncovered)
}

struct Start {
    address: u64,
    symbol: u32,
    stated_end: Option<u64>,
}

/// A symbol with a size that is inside another takes over the rest of it, so that no byte is counted twice.
fn starts(image: &Image<'_>, section: &Section<'_>) -> Vec<Start> {
    let position = |address| image.by_address.position(address);
    let (mut starts, mut covered) = (Vec::new(), section.address);
    for aliases in image.by_address[position(section.address)..position(section.end())].chunk_by(|a, b| a.0 == b.0) {
        let (address, symbol) = aliases[0];
        let all = || aliases.iter().map(|&(_, index)| image.symbol(index));
        let size = all().filter(|symbol| symbol.is_named()).map(|symbol| symbol.size).max().unwrap_or(0);
        if size > 0 {
            covered = covered.max(address.saturating_add(size));
            starts.push(Start { address, symbol, stated_end: Some(covered) });
        } else if address >= covered
            && all().any(|symbol| symbol.is_named() || symbol.kind == SymbolKind::Function)
            && !starts.last().is_some_and(|last: &Start| all().any(|it| is_handler_of(image, it, last.address)))
        {
            starts.push(Start { address, symbol, stated_end: None });
        }
    }
    starts
}

/// Such a handler has a symbol of its own, but its method's constants may follow it.
fn is_handler_of(image: &Image<'_>, symbol: &Symbol<'_>, method: u64) -> bool {
    made_up::owner_of_handler(symbol.spelling).is_some_and(|owner| {
        // Mach-O's underscore is then in the middle of the name.
        image.symbols_at(method).any(|it| it.spelling == owner || owner.strip_prefix(b"_") == Some(it.spelling))
    })
}

pub fn is_padding(decoder: Decoder, bytes: &[u8]) -> bool {
    match decoder {
        Decoder::X86 | Decoder::X64 => x86::is_padding(decoder, bytes),
        Decoder::Arm64 => arm64::length_without_padding(bytes) == 0,
        Decoder::None => bytes.iter().all(|&byte| byte == 0),
    }
}

fn length_without_padding(image: &Image<'_>, symbol: &Symbol<'_>, address: u64, bytes: &[u8]) -> u64 {
    let length = match image.decoder {
        Decoder::X86 | Decoder::X64 => x86::length_without_padding(image.decoder, bytes),
        Decoder::Arm64 => arm64::length_without_padding(bytes),
        Decoder::None => bytes.len(),
    } as u64;
    // A field that the linker has yet to fill is zero, but is no padding.
    let last = image.relocations_in(address, bytes.len() as u64).last();
    let length = length.max(last.map_or(0, |last| last.at - address + u64::from(last.width))).min(bytes.len() as u64);
    // A function that only traps looks like padding.
    let least = if image.decoder == Decoder::Arm64 { 4 } else { 1 };
    if length == 0 && symbol.kind == SymbolKind::Function { least.min(bytes.len() as u64) } else { length }
}

fn join_cold_parts(image: &Image<'_>, extents: Vec<Extent>) -> Vec<Extent> {
    let owner_of = |extent: &Extent| made_up::owner_of_cold_part(image.symbol(extent.symbol).spelling);
    let (mut cold, mut whole): (Vec<_>, Vec<_>) = extents.into_iter().partition(|extent| owner_of(extent).is_some());
    if cold.is_empty() {
        return whole;
    }
    let mut owners = HashMap::<&[u8], Vec<(&[u8], usize)>>::default();
    owners.extend(cold.iter().filter_map(owner_of).map(|owner| (owner, Vec::new())));
    for (at, extent) in whole.iter().enumerate() {
        for alias in image.symbols_at(extent.start()) {
            owners.entry(alias.spelling).and_modify(|found| found.push((alias.source, at)));
        }
    }
    // A linker may reorder the numbered parts, but never the `catch` blocks.
    cold.sort_by_key(|extent| {
        Some(image.symbol(extent.symbol).spelling).filter(|_| image.system != "windows").map(|name| (name.len(), name))
    });
    for part in cold {
        let named = owner_of(&part).map_or(&[][..], |owner| &owners[owner]);
        // A cold part is always a static, even where its function is not. One object's symbols are listed together.
        let distance = |found: &&(&[u8], usize)| whole[found.1].symbol.abs_diff(part.symbol);
        let from = |source: &[u8]| named.iter().filter(|found| found.0 == source).min_by_key(distance);
        match from(image.symbol(part.symbol).source).or_else(|| from(b"")).or(named.first()) {
            Some(&(_, at)) => whole[at].parts.extend(part.parts),
            None => whole.push(part),
        }
    }
    whole
}
