//! What a linked ELF file adds: the pointers that the loader fills in, and its thread-local variables.

use object::read::elf::{ElfFile, FileHeader, SectionHeader};
use object::{Object, ObjectSection, ObjectSymbol, ObjectSymbolTable, RelocationFlags, RelocationTarget};

use super::{Fault, plain_pointers, sections};
use crate::source::object::image::{Decoder, Holds, Image, Place, Relocation, Section, Symbol, THREAD_LOCALS, signed};

pub fn read_linked<'a, Elf: FileHeader>(
    file: &ElfFile<'a, Elf>,
    image: &mut Image<'a>,
) -> Result<Vec<Relocation>, Fault> {
    let got = |name: &[u8]| image.sections.iter().find(|section| section.name == name);
    image.got = got(b".got.plt").or_else(|| got(b".got")).map_or(0, |section| section.address);
    if let Some(symbol) = image.symbols.iter().find(|symbol| symbol.spelling == b"_GLOBAL_OFFSET_TABLE_") {
        image.got = symbol.address.unwrap_or(image.got);
    }
    let undefined = image.symbols.len() as u32;
    image.symbols.push(Symbol::imported(b"(undefined)"));
    add_thread_locals(file, image, undefined);
    let mut found = dynamic_relocations(file, image)?;
    for header in file.elf_section_table().iter() {
        for at in header.relr(file.endian(), file.data())?.into_iter().flatten() {
            let at = at.into();
            found.extend(stored_pointer(image, at));
        }
    }
    if image.is_fixed {
        found.extend(plain_pointers::find(image, &found));
    }
    // The slot of a weak symbol that nothing defines stays zero.
    let filled: foldhash::HashSet<u64> = found.iter().map(|relocation| relocation.at).collect();
    let got = image.sections.iter().filter(|section| section.name == b".got");
    let slots = got.flat_map(|it| (it.address..it.address + it.bytes.len() as u64).step_by(image.pointer_width.into()));
    let empty = slots.filter(|at| !filled.contains(at) && image.number_at(*at, image.pointer_width) == Some(0));
    found.extend(empty.map(|at| pointer(image, at, Place::Symbol(undefined, 0))));
    Ok(found)
}

fn pointer(image: &Image<'_>, at: u64, place: Place) -> Relocation {
    Relocation::pointer(at, place, image.pointer_width)
}

fn stored_pointer(image: &Image<'_>, at: u64) -> Option<Relocation> {
    Some(pointer(image, at, Place::Address(image.number_at(at, image.pointer_width)?)))
}

fn add_thread_locals<'a, Elf: FileHeader>(file: &ElfFile<'a, Elf>, image: &mut Image<'a>, undefined: u32) {
    let all: Vec<_> = file.sections().filter(|section| sections::is_thread_local(section.kind())).collect();
    let (Some(first), Some(last)) = (all.first(), all.last()) else { return };
    let size = u64::from(last.address().wrapping_add(last.size()).wrapping_sub(first.address()) as u32);
    let align = all.iter().map(|section| section.align()).max().unwrap_or(1).clamp(1, 1 << 16);
    image.thread_pointer = Some(match image.decoder {
        Decoder::Arm64 => THREAD_LOCALS - align.max(16),
        _ => THREAD_LOCALS + size.next_multiple_of(align),
    });
    // ld takes one that nothing defines to be at address zero.
    image.absent_thread_local = Some((THREAD_LOCALS.wrapping_sub(first.address()), undefined));
    let at = image.sections.partition_point(|section| section.address < THREAD_LOCALS);
    let section = Section { name: b".tls", address: THREAD_LOCALS, size, bytes: &[], holds: Holds::Variables };
    image.sections.insert(at, section);
}

fn dynamic_relocations<'a, Elf: FileHeader>(
    file: &ElfFile<'a, Elf>,
    image: &mut Image<'a>,
) -> Result<Vec<Relocation>, Fault> {
    use Decoder::{Arm64, X64, X86};
    let module = image.symbols.len() as u32;
    image.symbols.push(Symbol { address: Some(THREAD_LOCALS), ..Symbol::imported(b"_TLS_MODULE_BASE_") });
    let mut found = Vec::new();
    let mut places = foldhash::HashMap::default();
    let width = image.pointer_width;
    for (at, relocation) in file.dynamic_relocations().into_iter().flatten() {
        let RelocationFlags::Elf { r_type } = relocation.flags() else { continue };
        let number = (image.decoder, r_type.0);
        let addend = match relocation.has_implicit_addend() {
            // Until its first call, an import's slot points back into the stubs.
            true if number == (X86, 7) => 0,
            true => signed(image.number_at(at, width).unwrap_or(0), u32::from(width) * 8),
            false => relocation.addend(),
        };
        let place = match (relocation.target(), number) {
            (_, (_, 0)) => continue,
            (RelocationTarget::Symbol(index), _) => {
                let symbol = file.dynamic_symbol_table().ok_or("no dynamic symbols")?.symbol_by_index(index)?;
                let name = symbol.name_bytes()?;
                let place = *places.entry(index).or_insert_with(|| {
                    if matches!(symbol.kind(), object::SymbolKind::Text) && !symbol.is_undefined() {
                        return Place::Address(symbol.address());
                    }
                    image.symbols.push(Symbol::imported(name));
                    Place::Symbol(image.symbols.len() as u32 - 1, 0)
                });
                place.plus(addend)
            }
            // The slot names this module, and the next one holds an offset into its thread-local variables.
            (_, (X64, 16) | (X86, 35) | (Arm64, 1028)) => match image.number_at(at.wrapping_add(width.into()), width) {
                None | Some(0) => Place::Symbol(module, 0),
                Some(offset) => Place::Address(THREAD_LOCALS.wrapping_add(offset)),
            },
            (_, (X64, 18 | 36) | (X86, 14) | (Arm64, 1030 | 1031)) => Place::Address(THREAD_LOCALS).plus(addend),
            _ => Place::Address(addend as u64),
        };
        found.push(Relocation { is_relative: number == (X86, 2), ..pointer(image, at, place) });
    }
    // A static program has no dynamic symbols, but still chooses among versions of `memcpy` as it starts.
    if let Some(section) = file.section_by_name(".rela.plt").filter(|_| file.dynamic_symbols().next().is_none()) {
        for entry in section.data()?.chunks_exact(24).filter(|_| width == 8) {
            let place = Place::Address(image.number(&entry[16..]));
            found.push(pointer(image, image.number(&entry[..8]), place));
        }
    }
    Ok(found)
}
