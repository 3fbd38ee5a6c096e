//! A file's symbols, less what each format adds to their names.

use object::{Architecture, BinaryFormat, File, Object, ObjectSection, ObjectSymbol};

use super::Fault;
use crate::source::object::image::{Decoder, Holds, Image, Symbol, SymbolKind};
use crate::source::object::made_up::{is_made_up, labels_literal};

/// Returns the place in `image.symbols` of each of the file's own indexes.
pub fn read<'a>(file: &File<'a>, shifts: &[Option<u64>], image: &mut Image<'a>) -> Result<Vec<Option<u32>>, Fault> {
    let is_stripped = image.is_linked && file.symbols().next().is_none();
    let (mut indexes, mut source) = (Vec::new(), &b""[..]);
    for symbol in if is_stripped { file.dynamic_symbols() } else { file.symbols() } {
        let written = symbol.name_bytes()?;
        if symbol.kind() == object::SymbolKind::File {
            source = written;
            continue;
        }
        let shift = match symbol.section_index() {
            Some(index) => *shifts.get(index.0).ok_or("a symbol is in a section that does not exist")?,
            None => None,
        };
        let is_function = symbol.kind() == object::SymbolKind::Text;
        // The lowest bit of a 32-bit ARM function's address only says that it is Thumb code.
        let thumb = u64::from(is_function && file.architecture() == Architecture::Arm);
        let address = shift.map(|shift| (symbol.address() & !thumb).wrapping_add(shift));
        let holds = address.and_then(|address| image.section_at(address)).map(|section| section.holds);
        let spelling = spelling(written, file.format(), image.decoder);
        let is_made_up = || match holds {
            // gcc reaches several variables from one such label.
            _ if spelling.starts_with(b".LANCHOR") => true,
            Some(Holds::Constants | Holds::Strings) => is_made_up(spelling) || labels_literal(spelling),
            Some(Holds::Code) => spelling.starts_with(b".L"),
            _ => labels_literal(spelling),
        };
        let is_temporary = match written {
            [b'l' | b'L', ..] => file.format() == BinaryFormat::MachO && holds != Some(Holds::Variables),
            [b'$', ..] => symbol.is_local() && !is_function,
            _ => written.is_empty(),
        };
        let kind = match symbol.kind() {
            _ if address.is_none() => SymbolKind::Other,
            _ if written == b"$d" || written.starts_with(b"$d.") => SymbolKind::DataInCode,
            object::SymbolKind::Section | object::SymbolKind::Label => SymbolKind::Unnamed,
            _ if is_temporary || is_made_up() => SymbolKind::Unnamed,
            object::SymbolKind::Text => SymbolKind::Function,
            object::SymbolKind::Data if holds == Some(Holds::Code) && symbol.size() > 0 => SymbolKind::Function,
            _ => SymbolKind::Other,
        };
        // Where the other symbols are gone, one without a size would seem to cover their code.
        let is_misleading =
            is_stripped && symbol.size() == 0 || kind == SymbolKind::DataInCode && is_astray(file, &symbol);
        let has_size = image.states_sizes && symbol.kind() != object::SymbolKind::Section;
        // Without a size, it would seem to cover the unnamed data after it.
        let size = if spelling == b"__dso_handle" { image.pointer_width.into() } else { symbol.size() };
        indexes.resize(symbol.index().0 + 1, None);
        indexes[symbol.index().0] = Some(image.symbols.len() as u32);
        image.symbols.push(Symbol {
            address: address.filter(|_| !is_misleading),
            size: if has_size { size } else { 0 },
            kind,
            is_local: symbol.is_local(),
            source: if symbol.is_local() { source } else { b"" },
            ..Symbol::imported(spelling)
        });
    }
    if !image.states_sizes {
        infer_sizes(image);
    }
    Ok(indexes)
}

/// A variable reaches to the next symbol. A constant may not, since unnamed ones can follow it.
fn infer_sizes(image: &mut Image<'_>) {
    let mut starts: Vec<_> = image.symbols.iter().filter_map(|symbol| symbol.address).collect();
    starts.sort_unstable();
    for index in 0..image.symbols.len() {
        let Symbol { address: Some(start), kind: SymbolKind::Other, .. } = image.symbols[index] else { continue };
        let Some(section) = image.section_at(start).filter(|section| section.holds == Holds::Variables) else {
            continue;
        };
        let next = starts.get(starts.partition_point(|&at| at <= start)).copied();
        image.symbols[index].size = next.unwrap_or(u64::MAX).min(section.end()) - start;
    }
}

/// When ld drops a part of `.eh_frame`, the mark at its start is left pointing into another section.
fn is_astray(file: &File<'_>, mark: &object::Symbol<'_, '_>) -> bool {
    let section = mark.section_index().and_then(|index| file.section_by_index(index).ok());
    section.is_some_and(|section| mark.address().wrapping_sub(section.address()) > section.size())
}

pub fn spelling(written: &[u8], format: BinaryFormat, decoder: Decoder) -> &[u8] {
    match format {
        // `memcpy@GLIBC_2.14` names a version.
        BinaryFormat::Elf => &written[..memchr::memchr(b'@', written).filter(|&at| at > 0).unwrap_or(written.len())],
        BinaryFormat::Coff if decoder != Decoder::X86 || written.starts_with(b"__imp_") => written,
        BinaryFormat::Coff if is_made_up(written) => written,
        _ => written.strip_prefix(b"_").unwrap_or(written),
    }
}
