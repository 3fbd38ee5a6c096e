//! Divides the other sections by their symbols. What no symbol covers is cut where references lead, and into strings.

use std::cmp::Reverse;
use std::ops::Range;

use rayon::prelude::*;

use super::place::{self, Aim};
use super::{Kind, Piece, padding_limit};
use crate::source::object::arch::{self, Reference, Usage};
use crate::source::object::image::{Defined, Image, Section, SectionKind, Symbol, SymbolKind, Target, Via};
use crate::source::object::names;

/// Fewer letters than this are too likely to be numbers.
const FEWEST_LETTERS: usize = 4;
const MOST_LETTERS: usize = 1 << 16;

/// An address that something refers to.
#[derive(Clone, Copy)]
struct Cut {
    address: u64,
    reach: Reach,
}

/// What is known of the bytes at a cut. Of several cuts at one address, the last variant here wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reach {
    Label,
    Bytes(u8),
    Unknown,
    Table,
    Offsets,
}

/// The pieces of each section.
pub fn partition(image: &Image<'_>, code: &[Piece]) -> Vec<Vec<Piece>> {
    let mut cuts = Vec::new();
    add_cuts(&mut cuts, code.iter().flat_map(|piece| &piece.references).filter_map(|it| cut(image, it)));
    let pointers = |section: &Section<'_>| match section.kind {
        SectionKind::Code | SectionKind::Stubs | SectionKind::LinkerTable | SectionKind::BuildId => Vec::new(),
        SectionKind::Constants | SectionKind::Variables => {
            let mut pointers = arch::pointers_in(image, &section.range(), false);
            pointers.extend(relative_pointers(image, section, &cuts));
            pointers.sort_by_key(|pointer| pointer.at);
            pointers
        }
        _ => image.relocations_in(&section.range()).iter().map(Reference::stored).collect(),
    };
    let pointers: Vec<Vec<Reference>> = image.sections.par_iter().with_min_len(8).map(pointers).collect();
    let labels = image.symbols.iter().filter(|symbol| symbol.kind == SymbolKind::Label && symbol.size == 0);
    let labels = labels.filter_map(|label| Some(Cut { address: label.address?, reach: Reach::Label }));
    add_cuts(&mut cuts, pointers.iter().flatten().filter_map(|it| cut(image, it)).chain(labels));
    // A string of Rust or Go has no zero at its end, so it ends where the next one starts.
    let has_slices = image.compiler.as_ref().is_some_and(|compiler| compiler.contains("rustc"))
        || image.sections.iter().any(|section| section.name.ends_with(b"gopclntab"))
        || image.symbols.iter().any(|symbol| symbol.kind == SymbolKind::Function && names::is_rust(symbol.spelling));
    let of_section = |(index, (section, pointers)): (usize, (&Section<'_>, &Vec<Reference>))| {
        let mut cutter = Cutter { image, section, index, pointers, cuts: &cuts, has_slices, pieces: Vec::new() };
        match section.kind {
            SectionKind::Code => {}
            SectionKind::Stubs | SectionKind::Got | SectionKind::LinkerTable | SectionKind::BuildId => {
                cutter.pieces.push(Piece::new(Kind::Linker, index, section.range()));
            }
            _ => cutter.by_symbols(),
        }
        cutter.pieces
    };
    image.sections.par_iter().zip(&pointers).enumerate().with_min_len(8).map(of_section).collect()
}

fn add_cuts(cuts: &mut Vec<Cut>, more: impl Iterator<Item = Cut>) {
    cuts.extend(more);
    cuts.par_sort_unstable_by_key(|cut| (cut.address, Reverse(cut.reach)));
    cuts.dedup_by_key(|cut| cut.address);
}

/// The entries of a program's tables that lead to constants. Each counts from its table's start, and so has no
/// relocation. LLVM makes such a table of a `switch` that chooses a string.
fn relative_pointers(image: &Image<'_>, section: &Section<'_>, cuts: &[Cut]) -> Vec<Reference> {
    let place = |address: u64| cuts.partition_point(|cut| cut.address < address);
    let own = if image.is_linked { &cuts[place(section.address)..place(section.end())] } else { &[] };
    let mut pointers = Vec::new();
    for (index, table) in own.iter().enumerate().filter(|(_, cut)| cut.reach == Reach::Offsets) {
        let entry = |at: u64| {
            let target = table.address.wrapping_add_signed(image.signed_at(at, 4)?);
            (image.kind_at(target) == Some(SectionKind::Constants) && !(table.address..at + 4).contains(&target))
                .then(|| Reference::new(at, 4, Target::Address(target), Usage::Stored))
        };
        let end = own.get(index + 1).map_or(section.end(), |next| next.address);
        let places = (table.address..end.saturating_sub(3)).step_by(4);
        pointers.extend(places.take_while(|&at| at == table.address || !image.starts_symbol(at)).map_while(entry));
    }
    pointers
}

fn cut(image: &Image<'_>, reference: &Reference) -> Option<Cut> {
    if matches!(reference.usage, Usage::Call | Usage::Jump) || reference.is_unlikely() {
        return None;
    }
    let (address, via) = match place::aim(image, reference) {
        (Aim::Address(address, nearest), via) if address == nearest => (address, via),
        _ => return None,
    };
    let reach = match reference.usage {
        Usage::Access(length) if via != Via::Got => Reach::Bytes(length),
        Usage::Table => Reach::Table,
        Usage::Offsets => Reach::Offsets,
        _ => Reach::Unknown,
    };
    Some(Cut { address, reach })
}

/// The length of the string that some bytes start with, with its final zero.
pub fn string_length(bytes: &[u8], fewest_letters: usize) -> Option<usize> {
    let is_letter = |byte: &&u8| matches!(byte, 7..=13 | 0x1b | b' '..=b'~' | 0x80..=0xf4);
    let letters = bytes.iter().take(MOST_LETTERS).take_while(is_letter).count();
    let is_string =
        letters >= fewest_letters && bytes.get(letters) == Some(&0) && str::from_utf8(&bytes[..letters]).is_ok();
    is_string.then_some(letters + 1)
}

struct Cutter<'c> {
    image: &'c Image<'c>,
    section: &'c Section<'c>,
    index: usize,
    pointers: &'c [Reference],
    cuts: &'c [Cut],
    has_slices: bool,
    pieces: Vec<Piece>,
}

impl Cutter<'_> {
    fn by_symbols(&mut self) {
        let image = self.image;
        let end = self.section.end();
        let symbol = |defined: &Defined| image.symbol(defined.index);
        let groups = image.aliases_in(self.section.range());
        let groups: Vec<_> =
            groups.filter(|group| group.iter().any(|it| symbol(it).kind != SymbolKind::Mark)).collect();
        // In a program, unnamed constants may follow a named one, and variables an exported one.
        let may_hide = image.is_linked && self.section.kind == SectionKind::Constants || image.has_only_exports;
        let mut reached = self.section.address;
        for (number, group) in groups.iter().enumerate() {
            let start = group[0].address;
            let best = symbol(&group[0]);
            let is_named = best.kind == SymbolKind::Data;
            let counts = |symbol: &&_| !is_named || Symbol::is_named(symbol);
            let size = group.iter().map(symbol).filter(counts).map(|it| it.size).max().unwrap_or(0);
            if start < reached || size == 0 && !is_named {
                continue;
            }
            let next_symbol = groups.get(number + 1).map_or(end, |next| next[0].address);
            let range = match size {
                // A C++ vtable is used at an offset.
                0 if may_hide && !best.spelling.starts_with(b"_ZTV") => start..self.next_cut(start).min(next_symbol),
                0 => start..next_symbol,
                _ => start..start.saturating_add(size).min(end),
            };
            self.unnamed(reached..start);
            reached = range.end;
            let mut piece = self.piece(if is_named { Kind::Datum } else { Kind::Unnamed }, range);
            piece.is_sized = size > 0 && self.section.kind != SectionKind::Unwind;
            let names: Vec<_> = group.iter().copied().filter(|it| symbol(it).kind == SymbolKind::Data).collect();
            self.pieces.push(piece.named(image, &names));
        }
        self.unnamed(reached..end);
    }

    fn next_cut(&self, after: u64) -> u64 {
        self.cuts.get(self.cuts.partition_point(|cut| cut.address <= after)).map_or(u64::MAX, |cut| cut.address)
    }

    fn pointers_from(&self, address: u64) -> &[Reference] {
        &self.pointers[self.pointers.partition_point(|pointer| pointer.at < address)..]
    }

    fn unnamed(&mut self, range: Range<u64>) {
        let mut start = range.start;
        while start < range.end {
            let (kind, end) = self.first_of(start..range.end);
            let piece = self.piece(kind, start..end);
            self.pieces.push(piece);
            start = end;
        }
    }

    /// The kind and the end of the piece that some unnamed bytes start with.
    fn first_of(&self, range: Range<u64>) -> (Kind, u64) {
        let section = self.section;
        let start = range.start;
        let next_cut = self.next_cut(start).min(range.end);
        if section.kind == SectionKind::Unwind && next_cut - start <= 8 {
            return (Kind::Linker, next_cut);
        }
        let reach = self.cuts.binary_search_by_key(&start, |cut| cut.address).ok().map(|index| self.cuts[index].reach);
        let next_pointer = self.pointers_from(start).first().map_or(u64::MAX, |pointer| pointer.at);
        // A linker lets one string of C be the end of another, so a reference into it does not cut it.
        let string_at = |start: u64| {
            let end = if self.has_slices { next_cut } else { range.end }.min(next_pointer);
            let bytes = section.bytes_in(&(start..end));
            // A short string counts where another follows it at once, unless both end alike, as offsets in a table do.
            let short = || {
                let first = string_length(bytes, 2)?;
                let second = first + string_length(&bytes[first..], 2)?;
                (bytes[first - 2] != bytes[second - 2]
                    && bytes[..second].iter().all(|&byte| byte == 0 || (b' '..=b'~').contains(&byte)))
                .then_some(first)
            };
            (section.kind == SectionKind::Constants).then(|| string_length(bytes, FEWEST_LETTERS).or_else(short))?
        };
        match reach {
            Some(Reach::Bytes(length)) => return (Kind::Unnamed, next_cut.min(start + u64::from(length))),
            Some(Reach::Table | Reach::Offsets) => return (Kind::Unnamed, next_cut),
            _ if let Some(length) = string_at(start) => return (Kind::Unnamed, start + length as u64),
            _ => {}
        }
        let plain = start..next_cut.min(next_pointer);
        let bytes = section.bytes_in(&plain);
        let zeros_end = bytes.iter().position(|&byte| byte != 0).map_or(plain.end, |zeros| start + zeros as u64);
        let is_padding = zeros_end - start < padding_limit(section);
        match reach {
            // The end of an array, which a loop stops at, may be the start of the padding after it.
            Some(Reach::Unknown) if zeros_end == next_cut && is_padding && self.follows_datum() => {
                return (Kind::Padding, zeros_end);
            }
            None if section.kind != SectionKind::Unloaded => {
                let is_whole = zeros_end == next_cut || string_at(zeros_end).is_some();
                let end = if is_whole { zeros_end } else { zeros_end & !3 };
                if end > start && (is_whole || start > section.address) {
                    return (if is_padding { Kind::Padding } else { Kind::Unnamed }, end);
                }
            }
            _ => {}
        }
        (Kind::Unnamed, next_cut)
    }

    fn follows_datum(&self) -> bool {
        self.pieces.last().is_some_and(|last| last.kind == Kind::Datum && last.is_sized)
    }

    fn piece(&self, kind: Kind, range: Range<u64>) -> Piece {
        let image = self.image;
        let mut piece = Piece::new(kind, self.index, range.clone());
        let pointers = self.pointers_from(range.start);
        piece.references = pointers[..pointers.iter().take_while(|it| it.at < range.end).count()].into();
        // The code adds a relative entry of a table to the address of the table, not to that of the entry.
        if !image.is_linked && self.section.kind == SectionKind::Constants {
            for pointer in &mut piece.references {
                let is_named =
                    image.is_elf() && matches!(pointer.target, Target::Symbol(it, _) if image.symbol(it).is_named());
                if !is_named && image.relocation_at(pointer.at).is_some_and(|relocation| relocation.field.is_relative) {
                    pointer.target = pointer.target.plus(range.start.wrapping_sub(pointer.at) as i64);
                }
            }
        }
        piece
    }
}
