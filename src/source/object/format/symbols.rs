//! A file's symbols, less what each format adds to their names.

use object::SymbolKind::{Text, Tls};
use object::{Architecture, BinaryFormat, File, Object, ObjectSection, ObjectSymbol, SymbolFlags, SymbolSection};

use super::Fault;
use super::sections::Placed;
use crate::source::object::image::{Defined, Image, Section, SectionKind, Symbol, SymbolKind, THREAD_LOCALS};
use crate::source::object::names::made_up;
use crate::source::object::{arch, names};

/// A flag of our own, which tells a symbol whose value is zero from one that is not defined.
const ABSOLUTE: u32 = 1 << 31;

/// Returns the place in `image.symbols` of each of the file's own indexes.
pub fn read<'a>(file: &File<'a>, placed: &Placed, image: &mut Image<'a>) -> Result<Vec<Option<u32>>, Fault> {
    let is_stripped = image.is_linked && file.symbols().next().is_none();
    let mut indexes = Vec::new();
    let mut source = &b""[..];
    let common = image.sections.last().map_or(0, Section::end).next_multiple_of(16) + 16;
    let mut common = common..common;
    for symbol in if is_stripped { file.dynamic_symbols() } else { file.symbols() } {
        let written = symbol.name_bytes()?;
        if symbol.kind() == object::SymbolKind::File {
            source = written;
            continue;
        }
        let section = symbol.section_index().and_then(|index| placed.index(index));
        let shift = symbol.section_index().and_then(|index| placed.shift(index));
        let mut address = shift.map(|shift| match symbol.kind() {
            Tls if image.is_linked && image.is_elf() => THREAD_LOCALS.wrapping_add(symbol.address()),
            Text => arch::of(image.architecture).code_address(symbol.address()).wrapping_add(shift),
            _ => symbol.address().wrapping_add(shift),
        });
        if symbol.is_common() && !image.is_linked {
            address = Some(common.end);
            let end = common.end.checked_add(symbol.size()).filter(|&end| end < THREAD_LOCALS);
            common.end = end.ok_or("a variable is too large")?;
        }
        let spelling = spelling(written, image);
        let has_size = image.is_elf() && symbol.kind() != object::SymbolKind::Section || symbol.is_common();
        let size = if has_size { symbol.size() } else { 0 };
        let holder = section.map(|index| &image.sections[index as usize]);
        let kind = kind_of(&symbol, spelling, size, holder.map(|section| section.kind), image);
        // When ld drops a part of a section, the mark at its start is left pointing into another.
        let is_outside_section = kind == SymbolKind::DataInCode
            && holder.zip(address).is_some_and(|(it, at)| at > it.end() || at < it.address);
        let start =
            symbol.section_index().and_then(|index| file.section_by_index(index).ok()).map_or(0, |it| it.address());
        indexes.resize(symbol.index().0 + 1, None);
        indexes[symbol.index().0] = Some(image.symbols.len() as u32);
        image.symbols.push(Symbol {
            written,
            spelling,
            address: address.filter(|_| !is_outside_section),
            section,
            value: symbol.address().wrapping_sub(start),
            size,
            kind,
            is_local: symbol.is_local(),
            is_weak: symbol.is_weak(),
            flags: match symbol.flags() {
                SymbolFlags::Elf { st_info, st_other } => u32::from(st_info.0) << 8 | u32::from(st_other.0),
                SymbolFlags::MachO { n_type, n_desc } => u32::from(n_type.0) << 16 | u32::from(n_desc.0),
                SymbolFlags::Coff { typ, storage_class } => u32::from(typ.0) << 8 | u32::from(storage_class.0),
                _ => 0,
            } | if symbol.section() == SymbolSection::Absolute { ABSOLUTE } else { 0 },
            source: if symbol.is_local() { source } else { b"" },
        });
    }
    if !common.is_empty() {
        image.sections.push(Section::synthetic(b"COMMON", common, &[], SectionKind::Variables));
    }
    Ok(indexes)
}

/// Adds a symbol of a program that only a table of exports or a debug file has.
pub fn add<'a>(image: &mut Image<'a>, written: &'a [u8], address: u64, size: u64, is_local: bool) {
    let spelling = spelling(written, image);
    let kind = match image.kind_at(address) {
        None => return,
        Some(SectionKind::Code) => SymbolKind::Function,
        _ if made_up::is_made_up(spelling) => SymbolKind::Label,
        _ => SymbolKind::Data,
    };
    image.symbols.push(Symbol { written, spelling, is_local, ..Symbol::unnamed(kind, address, size) });
}

fn kind_of(
    symbol: &object::Symbol<'_, '_>,
    spelling: &[u8],
    size: u64,
    section: Option<SectionKind>,
    image: &Image<'_>,
) -> SymbolKind {
    let is_function = symbol.kind() == Text;
    let is_temporary = match symbol.name_bytes().unwrap_or_default() {
        [b'$', b'd'] | [b'$', b'd', b'.', ..] => return SymbolKind::DataInCode,
        [b'l' | b'L', ..] => image.format == BinaryFormat::MachO,
        [b'$', ..] => symbol.is_local() && !is_function,
        // gcc's linker for Windows keeps a symbol for each section that it was given.
        [b'.', ..] if image.format == BinaryFormat::Pe => true,
        written => written.is_empty() || written.starts_with(b".L"),
    };
    match (symbol.kind(), section) {
        (object::SymbolKind::Section, _) => SymbolKind::Section,
        _ if symbol.is_common() => SymbolKind::Data,
        (_, None) => SymbolKind::Mark,
        (object::SymbolKind::Label, _) | (_, Some(SectionKind::Unwind | SectionKind::Exceptions)) => SymbolKind::Label,
        _ if is_temporary || made_up::labels_literal(spelling) => SymbolKind::Label,
        (_, Some(SectionKind::Constants)) if made_up::is_made_up(spelling) => SymbolKind::Label,
        (object::SymbolKind::Data, _) if size > 0 => SymbolKind::Data,
        (_, Some(SectionKind::Code)) if is_function || size > 0 => SymbolKind::Function,
        // A linker's marks have no size, and name nothing of what follows them.
        _ if size == 0 && image.is_linked && image.is_elf() || section == Some(SectionKind::Code) => SymbolKind::Mark,
        _ => SymbolKind::Data,
    }
}

/// Both sides must choose the same name for a function that has several, whatever their order in the file.
pub fn sort(image: &mut Image<'_>) {
    let defined = image.symbols.iter().zip(0..).filter(|(symbol, _)| symbol.kind != SymbolKind::Section);
    let mut by_address =
        Vec::from_iter(defined.filter_map(|(it, index)| Some(Defined { address: it.address?, index })));
    by_address.sort_unstable();
    for aliases in by_address.chunk_by_mut(|a, b| a.address == b.address).filter(|aliases| aliases.len() > 1) {
        aliases.sort_by_key(|alias| {
            let symbol = image.symbol(alias.index);
            let underscores = symbol.spelling.iter().take_while(|&&byte| byte == b'_').count();
            let has_suffix = !names::split_suffixes(symbol.spelling).1.is_empty();
            let is_mark = symbol.kind == SymbolKind::Mark;
            (!symbol.is_named(), is_mark, symbol.size == 0, has_suffix, underscores, symbol.is_weak, symbol.spelling)
        });
    }
    image.by_address = by_address;
}

pub fn spelling<'a>(written: &'a [u8], image: &Image<'_>) -> &'a [u8] {
    match image.format {
        // `memcpy@GLIBC_2.14` names a version.
        BinaryFormat::Elf => &written[..memchr::memchr(b'@', written).filter(|&at| at > 0).unwrap_or(written.len())],
        BinaryFormat::MachO => written.strip_prefix(b"_").unwrap_or(written),
        _ if image.architecture != Architecture::I386 || written.starts_with(b"__imp_") => written,
        _ if made_up::is_made_up(written) => written,
        _ => written.strip_prefix(b"_").unwrap_or(written),
    }
}
