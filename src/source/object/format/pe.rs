//! What a Windows program adds: its imports and exports, its base relocations, and the functions that `.pdata` lists.

use std::ops::Range;

use object::read::pe::{ImageNtHeaders, Import, PeFile};
use object::{Architecture, LittleEndian as LE, Object, bytes_of, pe};

use super::{Fault, add_overlay, add_pointer, range_in, symbols, without};
use crate::source::object::image::{
    Image, Relocation, Section, SectionKind, Symbol, SymbolKind, Target, without_trailing_zeros,
};

const UNW_FLAG_HANDLERS: u64 = 0b011;
const UNW_FLAG_CHAININFO: u64 = 0b100;

pub fn read<'a, Pe: ImageNtHeaders>(file: &PeFile<'a, Pe>, image: &mut Image<'a>) -> Result<(), Fault> {
    image.base = file.relative_address_base();
    image.has_only_exports = !image.symbols.iter().any(|symbol| symbol.is_local && symbol.is_named());
    let directory = |index: usize| {
        let (start, size) = file.data_directory(index).map_or((0, 0), |directory| directory.address_range());
        at(file, start)..at(file, start).saturating_add(size.into())
    };
    let debug = debug_records(image, directory(pe::IMAGE_DIRECTORY_ENTRY_DEBUG));
    image.verbatim = loaded(file, image, &debug, directory(pe::IMAGE_DIRECTORY_ENTRY_EXPORT))?;
    read_overlay(file, image)?;
    read_base_relocations(file, image)?;
    let imports = read_imports(file, image)?;
    read_exports(file, image)?;
    read_functions(image, directory(pe::IMAGE_DIRECTORY_ENTRY_EXCEPTION));
    image.relocations.sort_by_key(|relocation| relocation.at);
    let constructors = constructor_lists(image);
    carve(image, constructors, SectionKind::Constants);
    // The linker puts its tables among the program's constants.
    debug.into_iter().for_each(|record| carve(image, record, SectionKind::BuildId));
    carve(image, imports, SectionKind::LinkerTable);
    carve(image, directory(pe::IMAGE_DIRECTORY_ENTRY_EXPORT), SectionKind::LinkerTable);
    carve(image, directory(pe::IMAGE_DIRECTORY_ENTRY_IAT), SectionKind::Got);
    Ok(())
}

fn at<Pe: ImageNtHeaders>(file: &PeFile<'_, Pe>, offset: u32) -> u64 {
    file.relative_address_base().wrapping_add(offset.into())
}

/// The debug directory and the records that it lists, which hold the build's id and the name of its PDB.
fn debug_records(image: &Image<'_>, directory: Range<u64>) -> Vec<Range<u64>> {
    let entries = image.bytes_in(&directory).chunks_exact(size_of::<pe::ImageDebugDirectory>()).take(64);
    let records = entries.filter_map(|entry| {
        let kind = image.number(&entry[12..16]);
        let size = image.number(&entry[16..20]);
        let start = image.base.saturating_add(image.number(&entry[20..24]));
        // This one record is for the loader: it asks for a shadow stack.
        (kind != u64::from(pe::IMAGE_DEBUG_TYPE_EX_DLLCHARACTERISTICS.0)).then(|| start..start.saturating_add(size))
    });
    records.chain([directory.clone()]).collect()
}

/// The headers and the sections, less timestamps, the checksum, the signature and all that is for debuggers.
fn loaded<'a, Pe: ImageNtHeaders>(
    file: &PeFile<'a, Pe>,
    image: &Image<'a>,
    debug: &[Range<u64>],
    exports: Range<u64>,
) -> Result<Vec<&'a [u8]>, Fault> {
    let header = file.nt_headers().file_header();
    let optional = range_in(image.file, bytes_of(file.nt_headers().optional_header()));
    // Sections of debug information count in `SizeOfInitializedData`, `SizeOfImage` and `SizeOfHeaders`.
    let sizes_and_checksum = [8..12, 56..68].map(|field| optional.start + field.start..optional.start + field.end);
    let mut parts = without(image.file, optional, &sizes_and_checksum)?;
    parts.extend([bytes_of(&header.machine), bytes_of(&header.characteristics)]);
    let not_loaded = [pe::IMAGE_DIRECTORY_ENTRY_SECURITY, pe::IMAGE_DIRECTORY_ENTRY_DEBUG];
    let directories = file.data_directories().enumerate().filter(|(index, _)| !not_loaded.contains(index));
    parts.extend(directories.map(|(_, directory)| bytes_of(directory)));
    let timestamp = exports.start.saturating_add(4)..exports.end.min(exports.start.saturating_add(8));
    let left_out: Vec<_> =
        debug.iter().chain([&timestamp]).map(|it| range_in(image.file, image.bytes_in(it))).collect();
    for header in file.section_table().iter() {
        if let Some(section) = image.section_at(at(file, header.virtual_address.get(LE))) {
            parts.extend([&header.virtual_address, &header.virtual_size].map(bytes_of));
            parts.push(bytes_of(&header.characteristics));
            // The loader also maps what the file stores past the section's size.
            let start = header.pointer_to_raw_data.get(LE) as usize;
            let size = header.size_of_raw_data.get(LE) as usize;
            let stored = image.file.get(start..start + size).map_or(section.bytes, without_trailing_zeros);
            parts.extend(without(image.file, range_in(image.file, stored), &left_out)?);
        }
    }
    Ok(parts)
}

/// The sections may be followed by symbols, a signature and a payload.
fn read_overlay<'a, Pe: ImageNtHeaders>(file: &PeFile<'a, Pe>, image: &mut Image<'a>) -> Result<(), Fault> {
    let header = file.nt_headers().file_header();
    let symbols = u64::from(header.pointer_to_symbol_table.get(LE));
    let strings = symbols + u64::from(header.number_of_symbols.get(LE)) * pe::IMAGE_SIZEOF_SYMBOL as u64;
    let length = image.file.get(strings as usize..strings as usize + 4).map_or(0, |length| image.number(length));
    let (start, size) = file.data_directory(pe::IMAGE_DIRECTORY_ENTRY_SECURITY).map_or((0, 0), |it| it.address_range());
    let left_out =
        [start.into()..u64::from(start) + u64::from(size), symbols..if symbols == 0 { 0 } else { strings + length }];
    add_overlay(image, file.section_table().max_section_file_offset(), &left_out)
}

fn read_base_relocations<Pe: ImageNtHeaders>(file: &PeFile<'_, Pe>, image: &mut Image<'_>) -> Result<(), Fault> {
    let blocks = file.data_directories().relocation_blocks(file.data(), &file.section_table())?;
    image.is_fixed = file.nt_headers().file_header().characteristics.get(LE).contains(pe::IMAGE_FILE_RELOCS_STRIPPED);
    // A block that cannot be read leaves its pointers to be compared as plain words.
    for relocation in blocks.into_iter().flatten().map_while(Result::ok).flatten() {
        let address = at(file, relocation.virtual_address);
        let is_pointer = matches!(relocation.typ, pe::IMAGE_REL_BASED_HIGHLOW | pe::IMAGE_REL_BASED_DIR64);
        if let Some(stored) = image.number_at(address, image.pointer_width).filter(|_| is_pointer) {
            add_pointer(image, address, Target::Address(stored))?;
        }
    }
    Ok(())
}

/// Returns where the tables of imports are, from their descriptors to the last name.
fn read_imports<'a, Pe: ImageNtHeaders>(file: &PeFile<'a, Pe>, image: &mut Image<'a>) -> Result<Range<u64>, Fault> {
    let (Some(table), Some(directory)) = (file.import_table()?, file.data_directory(pe::IMAGE_DIRECTORY_ENTRY_IMPORT))
    else {
        return Ok(0..0);
    };
    let start = at(file, directory.address_range().0);
    let width = image.pointer_width;
    let mut end = start;
    let mut size = u64::from(directory.address_range().1);
    let mut note = |image: &Image<'_>, name: &[u8]| {
        let holder = image
            .section_at(start)
            .filter(|it| name.first().is_some_and(|first| it.bytes.element_offset(first).is_some()));
        end = end.max(holder.map_or(0, |it| it.address + range_in(it.bytes, name).end + 1));
        size += name.len() as u64 + 2 * u64::from(width) + 4;
    };
    let mut descriptors = table.descriptors()?;
    while let Some(descriptor) = descriptors.next()? {
        let library = table.name(descriptor.name.get(LE))?;
        let slots = descriptor.first_thunk.get(LE);
        let mut thunks =
            table.thunks(Some(descriptor.original_first_thunk.get(LE)).filter(|&it| it != 0).unwrap_or(slots))?;
        note(image, library);
        let mut slot = at(file, slots);
        while let Some(thunk) = thunks.next::<Pe>()? {
            let target = match table.import::<Pe>(thunk)? {
                Import::Ordinal(ordinal) => image.import(library).plus(ordinal.into()),
                Import::Name(_, name) => {
                    note(image, name);
                    image.import(name)
                }
            };
            add_pointer(image, slot, target)?;
            slot = slot.wrapping_add(width.into());
        }
    }
    // Tables that lie far apart may have the program's own data between them.
    Ok(if end - start <= 2 * size { start..end } else { 0..0 })
}

fn read_exports<'a, Pe: ImageNtHeaders>(file: &PeFile<'a, Pe>, image: &mut Image<'a>) -> Result<(), Fault> {
    let Some(table) = file.export_table()? else { return Ok(()) };
    for (name, index) in table.name_iter() {
        let name = table.name_from_pointer(name)?;
        let offset = table.address_by_index(index)?;
        if !table.is_forward(offset) {
            symbols::add(image, name, at(file, offset), 0, false);
        }
    }
    Ok(())
}

/// An entry of `.pdata` gives a function's bounds and its unwind codes, all as offsets from the image's base.
fn read_functions(image: &mut Image<'_>, table: Range<u64>) {
    let is_x64 = image.architecture == Architecture::X86_64;
    if !is_x64 && image.architecture != Architecture::Aarch64 {
        return;
    }
    let length = if is_x64 { 12 } else { 8 };
    let mut last_function = None;
    for entry in (table.start..table.start + image.bytes_in(&table).len() as u64).step_by(length) {
        let word = |image: &Image<'_>, address: u64| image.number_at(address, 4).unwrap_or(0);
        // An end lies outside its function, so `less` moves it back to the last byte.
        let offset = |image: &mut Image<'_>, field: u64, less: u64| {
            let address = image.base.wrapping_add(word(image, field));
            image.relocations.push(Relocation::pointer(field, Target::Address(address.wrapping_sub(less)), 4));
            address
        };
        let start = offset(image, entry, 0);
        let (end, is_chained) = if is_x64 {
            let end = offset(image, entry + 4, 1);
            let codes = offset(image, entry + 8, 0);
            let flags = word(image, codes) >> 3 & 0x1f;
            let count = word(image, codes) >> 16 & 0xff;
            let after = codes.saturating_add(4 + 2 * count.next_multiple_of(2)).min(u64::MAX - 12);
            let is_chained = flags & UNW_FLAG_CHAININFO != 0;
            let mut size = after.wrapping_sub(codes);
            if is_chained {
                [(0, 0), (4, 1), (8, 0)].into_iter().for_each(|(field, less)| _ = offset(image, after + field, less));
                size += 12;
            } else if flags & UNW_FLAG_HANDLERS != 0 {
                let handler = offset(image, after, 0);
                image.symbols.push(Symbol::unnamed(SymbolKind::Function, handler, 0));
                // Only the handler knows how long its data is.
                size = 0;
            }
            image.symbols.push(Symbol::unnamed(SymbolKind::Label, codes, size));
            (end, is_chained)
        } else if word(image, entry + 4) & 3 == 0 {
            let codes = offset(image, entry + 4, 0);
            (start.wrapping_add(4 * (word(image, codes) & 0x3ffff)), false)
        } else {
            (start.wrapping_add(4 * (word(image, entry + 4) >> 2 & 0x7ff)), false)
        };
        // A function has a further entry wherever it saves more registers.
        match last_function.map(|index: usize| &mut image.symbols[index]) {
            Some(last) if is_chained && last.address == Some(start.wrapping_sub(last.size)) => {
                last.size = last.size.saturating_add(end.saturating_sub(start));
            }
            _ => {
                last_function = Some(image.symbols.len());
                image.symbols.push(Symbol::unnamed(SymbolKind::Function, start, end.saturating_sub(start)));
            }
        }
    }
}

/// gcc's linker ends the code with the lists of constructors and destructors. Each is -1, some pointers and zero.
fn constructor_lists(image: &Image<'_>) -> Range<u64> {
    let Some(text) = image.sections.iter().find(|section| section.kind == SectionKind::Code) else { return 0..0 };
    let word = |at: u64| image.signed_at(at, image.pointer_width);
    let stored = text.address..text.address + text.bytes.len() as u64;
    let words = stored.rev().filter(|at| at.is_multiple_of(image.pointer_width.into()));
    let listed = words.take_while(|&at| matches!(word(at), Some(0 | -1)) || image.relocation_at(at).is_some());
    listed.filter(|&at| word(at) == Some(-1)).last().map_or(0..0, |start| start..text.end())
}

/// Makes a section of another kind out of a part of one.
fn carve(image: &mut Image<'_>, range: Range<u64>, kind: SectionKind) {
    let is_holder = |section: &Section<'_>| section.address <= range.start && range.end <= section.end();
    let Some(index) = image.sections.iter().position(is_holder).filter(|_| !range.is_empty()) else { return };
    let whole = image.sections.remove(index);
    let parts = [(whole.address..range.start, whole.kind), (range.clone(), kind), (range.end..whole.end(), whole.kind)];
    let parts = parts.into_iter().filter(|(range, _)| !range.is_empty());
    image.sections.splice(index..index, parts.map(|(range, kind)| whole.part(range, kind)));
}
