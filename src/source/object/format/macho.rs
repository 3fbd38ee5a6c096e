//! What Mach-O adds: load commands, the pointers that the loader fills in, and where a program's functions start.

use std::ops::Range;

use object::macho::{LC_CODE_SIGNATURE, LC_DATA_IN_CODE, LC_DYSYMTAB, LC_FUNCTION_STARTS, LC_SYMTAB, LC_UUID};
use object::read::macho::{Fixup, LoadCommandData, MachHeader, MachOFile, Nlist};
use object::{Object, ObjectSegment, macho};

use super::{Fault, add_overlay, add_pointer, range_in, symbols, without};
use crate::source::object::image::{Image, Symbol, SymbolKind, Target};

/// These load commands identify or sign a file, or describe it to tools other than the loader.
const NOT_LOADED: [macho::LoadCommandType; 6] =
    [LC_UUID, LC_CODE_SIGNATURE, LC_SYMTAB, LC_DYSYMTAB, LC_FUNCTION_STARTS, LC_DATA_IN_CODE];

/// These load commands list the tables that the loader reads.
const FOR_LOADER: [macho::LoadCommandType; 4] =
    [macho::LC_DYLD_INFO, macho::LC_DYLD_INFO_ONLY, macho::LC_DYLD_CHAINED_FIXUPS, macho::LC_DYLD_EXPORTS_TRIE];

pub fn read<'a, Mach: MachHeader>(file: &MachOFile<'a, Mach>, image: &mut Image<'a>) -> Result<(), Fault> {
    let commands = file.macho_load_commands()?.collect::<Result<Vec<_>, _>>()?;
    if !image.is_linked {
        let is_for_linker = |command: &&LoadCommandData<'_, _>| {
            ![macho::LC_SEGMENT, macho::LC_SEGMENT_64, macho::LC_LINKER_OPTIMIZATION_HINT].contains(&command.cmd())
                && !NOT_LOADED.contains(&command.cmd())
        };
        // The header starts with the processor's type and subtype.
        image.verbatim.push(&image.file[..12]);
        image.verbatim.extend(commands.iter().filter(is_for_linker).map(LoadCommandData::raw_data));
        return Ok(());
    }
    image.verbatim = loaded(file, &commands, image)?;
    read_pointers(file, &commands, image)?;
    // A payload starts after the last symbol's name, since a signed program hides it in the string table.
    let table = file.macho_symbol_table();
    let names = table.iter().filter_map(|symbol| symbol.name(file.endian(), table.strings()).ok());
    let segments = file.segments().map(|segment| segment.file_range()).map(|(start, size)| start.saturating_add(size));
    let end = names.map(|name| range_in(image.file, name).end).filter(|&end| end > 0).max().or(segments.max());
    let signatures = commands.iter().filter(|command| command.cmd() == LC_CODE_SIGNATURE);
    let signatures = Vec::from_iter(signatures.flat_map(|command| tables_of(command.raw_data(), image)));
    add_overlay(image, end.unwrap_or(0), &signatures)
}

/// The file ranges of a load command that consists only of pairs of an offset and a size.
fn tables_of(command: &[u8], image: &Image<'_>) -> Vec<Range<u64>> {
    let table = |entry: &[u8]| image.number(&entry[..4])..image.number(&entry[..4]) + image.number(&entry[4..]);
    command[8..].chunks_exact(8).map(table).collect()
}

/// `__LINKEDIT` also holds the symbols and the signature, so only its tables for the loader count.
fn loaded<'a, Mach: MachHeader>(
    file: &MachOFile<'a, Mach>,
    commands: &[LoadCommandData<'a, Mach::Endian>],
    image: &Image<'a>,
) -> Result<Vec<&'a [u8]>, Fault> {
    let mut left_out = Vec::new();
    let mut tables = Vec::<Range<u64>>::new();
    for command in commands {
        let bytes = command.raw_data();
        let names_tables = FOR_LOADER.contains(&command.cmd());
        if names_tables {
            tables.extend(tables_of(bytes, image));
        }
        if names_tables || NOT_LOADED.contains(&command.cmd()) || bytes[8..].starts_with(b"__LINKEDIT\0") {
            left_out.push(range_in(image.file, &bytes[8..]));
        }
    }
    // An older program has no such tables, and its loader reads the symbols.
    let is_loaded = |name: Option<&str>| tables.is_empty() || name != Some("__LINKEDIT");
    let segments = file.segments().filter(|segment| is_loaded(segment.name().ok().flatten()));
    let ranges = segments.map(|segment| segment.file_range()).map(|(start, size)| start..start.saturating_add(size));
    let parts = ranges.chain(tables.clone()).map(|range| without(image.file, range, &left_out));
    Ok(parts.collect::<Result<Vec<_>, _>>()?.concat())
}

fn read_pointers<'a, Mach: MachHeader>(
    file: &MachOFile<'a, Mach>,
    commands: &[LoadCommandData<'a, Mach::Endian>],
    image: &mut Image<'a>,
) -> Result<(), Fault> {
    let endian = file.endian();
    let data = file.data();
    let width = image.pointer_width;
    let segments: Vec<_> = file.segments().collect();
    let segment = |index: usize| segments.get(index).ok_or("a pointer is in a segment that does not exist");
    let text = segments.iter().find(|segment| segment.name() == Ok(Some("__TEXT")));
    let start = text.map_or(0, |segment| segment.address());
    for command in commands {
        if let Some(info) = command.dyld_info()? {
            // These come first, since an import's slot is also listed as a pointer into the stubs.
            let lazy = info.lazy_binds(endian, data, width)?;
            let weak = info.weak_binds(endian, data, width)?;
            for binds in [info.binds(endian, data, width)?, lazy, weak] {
                for bind in binds {
                    let bind = bind?;
                    let at = segment(bind.segment_index.into())?.address().wrapping_add(bind.segment_offset);
                    add_import(image, at, bind.symbol, bind.addend)?;
                }
            }
            for rebase in info.rebases(endian, data, width)? {
                let rebase = rebase?;
                let at = segment(rebase.segment_index.into())?.address().wrapping_add(rebase.segment_offset);
                let stored = image.number_at(at, width).unwrap_or(0);
                add_pointer(image, at, Target::Address(stored))?;
            }
        } else if let Some(chained) = command.dyld_chained_fixups()? {
            let chained = chained.chained_fixups(endian, data)?;
            let imports = chained.imports(endian)?.collect::<Result<Vec<_>, _>>()?;
            for chain in chained.segments(endian)? {
                let chain = chain?;
                let segment = segment(chain.index() as usize)?;
                for fixup in chain.fixups(endian, start, segment.data()?) {
                    let (offset, fixup) = fixup?;
                    let at = segment.address().wrapping_add(offset);
                    match fixup {
                        Fixup::Rebase(to) => {
                            add_pointer(image, at, Target::Address(start.wrapping_add(to.target_offset)))?
                        }
                        Fixup::Bind(to) => {
                            let import = imports.get(to.ordinal as usize).ok_or("a pointer names no import")?;
                            add_import(image, at, import.name, import.addend.wrapping_add(to.addend.into()))?;
                        }
                        _ => {}
                    }
                }
            }
        } else if command.cmd() == LC_FUNCTION_STARTS {
            for address in command.data::<macho::LinkeditDataCommand<_>>()?.function_starts(endian, data, start)? {
                image.symbols.push(Symbol::unnamed(SymbolKind::Function, address?, 0));
            }
        }
    }
    Ok(())
}

fn add_import<'a>(image: &mut Image<'a>, at: u64, name: &'a [u8], addend: i64) -> Result<(), Fault> {
    let import = image.import(symbols::spelling(name, image));
    add_pointer(image, at, import.plus(addend))
}
