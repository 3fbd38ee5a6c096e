//! Divides the sections of code into functions, padding, and code that no function owns.

use std::collections::BTreeSet;
use std::ops::Range;

use foldhash::HashMap;

use super::place::{self, Aim};
use super::{Kind, Name, Piece};
use crate::source::object::arch::{self, JumpTable, Reference, Usage};
use crate::source::object::image::{Defined, Image, Section, SectionKind, Symbol, SymbolKind, Via};
use crate::source::object::names::made_up;

/// Fewer bytes than this pad the gap before a jump table.
const TABLE_ALIGNMENT: u64 = 16;

pub fn partition(image: &Image<'_>) -> Vec<Piece> {
    let mut pieces = Vec::new();
    for (index, section) in image.sections.iter().enumerate().filter(|(_, section)| section.kind == SectionKind::Code) {
        let starts = starts(image, section);
        let mut reached = section.address;
        for (number, start) in starts.iter().enumerate() {
            let room = start.address..starts.get(number + 1).map_or(section.end(), |next| next.address);
            let end = start.stated_end.map_or_else(|| end_without_padding(image, &room), |end| end.min(room.end));
            let first = image.symbol(start.symbols[0].index);
            // A function that only traps looks like padding.
            let end = if end == room.start && first.kind == SymbolKind::Function { room.end.min(end + 4) } else { end };
            if end > room.start {
                pieces.extend(gap(image, index, reached..room.start));
                let kind = if made_up::is_linker_stub(first.spelling) { Kind::Linker } else { Kind::Function };
                let piece = Piece::new(kind, index, room.start..end).named(image, start.symbols);
                pieces.push(Piece { is_sized: start.stated_end.is_some(), ..piece });
                reached = end;
            }
        }
        pieces.extend(gap(image, index, reached..section.end()));
    }
    join_cold_parts(image, pieces)
}

fn gap(image: &Image<'_>, section: usize, range: Range<u64>) -> impl Iterator<Item = Piece> {
    let end = end_without_padding(image, &range);
    let pieces = [(Kind::Code, range.start..end), (Kind::Padding, end..range.end)];
    pieces.into_iter().filter(|(_, range)| !range.is_empty()).map(move |(kind, range)| Piece::new(kind, section, range))
}

fn end_without_padding(image: &Image<'_>, range: &Range<u64>) -> u64 {
    let length = arch::of(image.architecture).length_without_padding(image.bytes_in(range)) as u64;
    // A field that the linker has yet to fill is zero, but is no padding.
    let filled = image.relocations_in(range).last().map_or(0, |last| last.at + u64::from(last.field.width));
    (range.start + length).max(filled).min(range.end)
}

struct Start<'i> {
    address: u64,
    symbols: &'i [Defined],
    stated_end: Option<u64>,
}

/// A symbol with a size that is inside another takes over the rest of it, so that no byte is counted twice.
fn starts<'i>(image: &'i Image<'_>, section: &Section<'_>) -> Vec<Start<'i>> {
    let mut starts = Vec::<Start<'_>>::new();
    let mut covered = section.address;
    for symbols in image.aliases_in(section.range()) {
        let address = symbols[0].address;
        let all = || symbols.iter().map(|it| image.symbol(it.index));
        let size = all().filter(|symbol| symbol.is_named()).map(|symbol| symbol.size).max().filter(|&size| size > 0);
        let unwound = all().find(|symbol| symbol.kind == SymbolKind::Function && symbol.size > 0 && address >= covered);
        if let Some(size) = size.or(unwound.map(|symbol| symbol.size)) {
            covered = covered.max(address.saturating_add(size));
            starts.push(Start { address, symbols, stated_end: Some(covered) });
        } else if address >= covered
            && all().any(|symbol| symbol.is_named() || symbol.kind == SymbolKind::Function)
            && !starts.last().is_some_and(|last| all().any(|symbol| is_handler_of(image, symbol, last.address)))
        {
            starts.push(Start { address, symbols, stated_end: None });
        }
    }
    starts
}

/// NativeAOT's exception handlers have symbols of their own, but their method's constants may follow them.
fn is_handler_of(image: &Image<'_>, symbol: &Symbol<'_>, method: u64) -> bool {
    made_up::owner_of_handler(symbol.spelling).is_some_and(|owner| {
        // On Mach-O, the method's leading underscore is kept inside the handler's name.
        image.symbols_at(method).any(|it| it.spelling == owner || owner.strip_prefix(b"_") == Some(it.spelling))
    })
}

fn join_cold_parts(image: &Image<'_>, pieces: Vec<Piece>) -> Vec<Piece> {
    let symbol = |piece: &Piece| piece.names.first().map(|name| image.symbol(name.symbol));
    let owner_of = |piece: &Piece| made_up::owner_of_cold_part(symbol(piece)?.spelling);
    let (mut cold, mut whole): (Vec<_>, Vec<_>) = pieces.into_iter().partition(|piece| owner_of(piece).is_some());
    if cold.is_empty() {
        return whole;
    }
    let mut owners: HashMap<&[u8], Vec<(u32, usize)>> =
        cold.iter().filter_map(owner_of).map(|it| (it, Vec::new())).collect();
    for (position, piece) in whole.iter().enumerate() {
        for &Name { symbol, .. } in &piece.names {
            owners.entry(image.symbol(symbol).spelling).and_modify(|candidates| candidates.push((symbol, position)));
        }
    }
    cold.sort_by_key(|part| made_up::order_of_cold_part(symbol(part)?.spelling));
    for part in cold {
        let own = part.names[0].symbol;
        let candidates = owner_of(&part).map_or(&[][..], |owner| &owners[owner]);
        // A cold part is always a static, even where its function is not. One object's symbols are listed together.
        let distance = |&&(index, _): &&(u32, usize)| {
            let source = image.symbol(index).source;
            (source != image.symbol(own).source, !source.is_empty(), index.abs_diff(own))
        };
        match candidates.iter().min_by_key(distance) {
            Some(&(_, position)) => whole[position].cold.push(part.range),
            None => whole.push(part),
        }
    }
    whole
}

/// Extends each function over the jump tables that follow its stated end, as LLVM's do on Windows. Returns the indexes
/// of the pieces that changed.
pub fn take_in_tables(image: &Image<'_>, pieces: &mut [Piece]) -> Vec<usize> {
    let mut changed = Vec::new();
    for at in 1..pieces.len() {
        let [.., function, rest] = &mut pieces[..=at] else { continue };
        if (function.kind, rest.kind) != (Kind::Function, Kind::Code) || function.range.end != rest.range.start {
            continue;
        }
        let taken = function.references.iter().filter(|it| matches!(it.usage, Usage::Address | Usage::Offsets));
        let starts = BTreeSet::from_iter(taken.filter_map(|it| image.address_of(it.target)));
        let mut end = function.range.end;
        for &start in starts.range(rest.range.clone()) {
            let room = start..starts.range(start + 1..rest.range.end).next().map_or(rest.range.end, |&next| next);
            let table = JumpTable::read(image, &function.extent(), room, None);
            end = table.filter(|_| start < end + TABLE_ALIGNMENT).map_or(end, |table| table.range.end);
        }
        if end > function.range.end {
            (function.range.end, rest.range.start) = (end, end);
            changed.extend([at - 1, at]);
        }
    }
    changed
}

/// Takes out the code that holds functions without symbols, and returns it cut where something calls or points at it.
pub fn split_at_calls(image: &Image<'_>, pieces: &mut Vec<Piece>) -> Vec<Piece> {
    let may_hold = |it: &Piece| it.kind == Kind::Code || image.has_only_exports && it.is_code() && !it.is_sized;
    if !pieces.iter().any(may_hold) {
        return Vec::new();
    }
    // A pointer may also lead to a case of a switch, but only a function comes after padding.
    let follows_padding = |address: u64| {
        address.is_multiple_of(16) && end_without_padding(image, &(address.max(1) - 1..address)) < address
    };
    let start = |reference: &Reference, is_in_function: bool| {
        image.address_of(reference.target).filter(|&address| match reference.usage {
            Usage::Call => true,
            Usage::Jump if is_in_function => true,
            Usage::Access(_) => false,
            _ => !reference.is_unlikely() && follows_padding(address),
        })
    };
    let in_code = pieces
        .iter()
        .flat_map(|piece| piece.references.iter().filter_map(|it| start(it, piece.kind == Kind::Function)));
    let stored = image.relocations.iter().filter(|it| image.section_at(it.at).is_some_and(Section::is_data));
    let mut starts: Vec<u64> = in_code.chain(stored.filter_map(|it| start(&Reference::stored(it), false))).collect();
    starts.sort_unstable();
    starts.dedup();
    let within = |piece: &Piece| {
        let first = piece.range.start + u64::from(piece.kind == Kind::Function);
        &starts[starts.partition_point(|&it| it < first)..starts.partition_point(|&it| it < piece.range.end)]
    };
    let mut split = Vec::new();
    for piece in pieces.extract_if(.., |piece| may_hold(piece) && !within(piece).is_empty()) {
        let starts = within(&piece);
        let section = piece.section as usize;
        let head = |head: Piece| {
            if head.is_code() { Piece { kind: piece.kind, names: piece.names.clone(), ..head } } else { head }
        };
        split.extend(gap(image, section, piece.range.start..starts[0]).map(head));
        for (&start, &end) in starts.iter().zip(starts[1..].iter().chain([&piece.range.end])) {
            let as_function =
                |piece: Piece| if piece.is_code() { Piece { kind: Kind::Function, ..piece } } else { piece };
            split.extend(gap(image, section, start..end).map(as_function));
        }
    }
    split
}

/// Some linkers put their jumps to imports among the functions. One that has no name takes that of its import.
pub fn name_import_thunk(image: &Image<'_>, piece: &mut Piece) {
    // It is one instruction on x86, and three on arm64, of which two make the address.
    if let (([slot], 6) | ([slot, _], 12), []) = ((&piece.references[..], piece.size()), &piece.names[..])
        && let (Aim::Import(symbol, 0), Via::Got) = place::aim(image, slot)
        && arch::of(image.architecture).slot_of_stub(image, piece.range.start).is_some()
    {
        piece.names.push(Name { symbol, key: 0 });
    }
}
