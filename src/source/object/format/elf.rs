//! What ELF adds: an object's groups, and a program's segments, dynamic relocations and thread-local variables.

use std::ops::Range;

use object::read::elf::{ElfFile, FileHeader, ProgramHeader, Rel, Rela, SectionHeader};
use object::{
    Object, ObjectComdat, ObjectSymbol, ObjectSymbolTable, SectionIndex, SymbolIndex, bytes_of, bytes_of_slice, elf,
};

use super::sections::{Placed, is_for_tools};
use super::{Fault, OVERLAY, add_payload, range_in, without};
use crate::source::object::arch::{self, Dynamic};
use crate::source::object::image::{
    Image, Relocation, Section, SectionKind, SymbolKind, THREAD_LOCALS, THREAD_MODULE, Target,
};
use crate::source::object::names::{self, without_folders};

pub fn read<'a, Elf: FileHeader>(file: &ElfFile<'a, Elf>, placed: &Placed, image: &mut Image<'a>) -> Result<(), Fault> {
    if !image.is_linked {
        return read_linkage(file, placed, image);
    }
    image.verbatim = loaded(file, image)?;
    add_unclaimed_bytes(file, image)?;
    add_payloads(file, image)?;
    let named = |name: &[u8]| image.sections.iter().find(|section| section.name == name).map(|section| section.address);
    let got = image.symbols.iter().find(|symbol| symbol.spelling == b"_GLOBAL_OFFSET_TABLE_");
    image.base = got.and_then(|symbol| symbol.address).or_else(|| named(b".got.plt")).or(named(b".got")).unwrap_or(0);
    let endian = file.endian();
    if is_firmware(file) {
        image.platform = format!("none-{}", arch::name(image.architecture));
    }
    // A firmware copies the first values of its variables from where its script's symbol says that they are stored.
    for stored in copied_from(file).filter(|&stored| stored != 0) {
        let marks = image.symbols.iter_mut().filter(|symbol| symbol.address.is_none() && symbol.value == stored);
        marks.for_each(|mark| mark.address = Some(stored));
    }
    let tls = file.elf_program_headers().iter().find(|segment| segment.p_type(endian) == elf::PT_TLS);
    image.thread_pointer = tls.map(|tls| {
        let size = tls.p_memsz(endian).into().min(1 << 32);
        let align = tls.p_align(endian).into().clamp(1, 1 << 16);
        arch::of(image.architecture).thread_pointer(size, align)
    });
    read_dynamic_relocations(file, image)?;
    // A pointer among the first values of the thread-local variables goes where those are taken to be.
    if let Some((start, size)) = tls.map(|tls| (tls.p_vaddr(endian).into(), tls.p_filesz(endian).into())) {
        for relocation in image.relocations.iter_mut().filter(|it| it.at.wrapping_sub(start) < size.min(1 << 32)) {
            relocation.at = THREAD_LOCALS + (relocation.at - start);
        }
    }
    Ok(())
}

/// Whether a program runs without an operating system: it has nothing for a loader to link and no ABI tag, and it
/// either stores a segment away from where that runs or does not map its own headers.
fn is_firmware<Elf: FileHeader>(file: &ElfFile<'_, Elf>) -> bool {
    let endian = file.endian();
    let segments = || file.elf_program_headers().iter();
    let has = |kind| segments().any(|segment| segment.p_type(endian) == kind);
    let maps_headers = segments().any(|segment| matches!(segment.file_range(endian), (0, 1..)));
    let is_for_system = has(elf::PT_DYNAMIC) || has(elf::PT_INTERP) || file.section_by_name(".note.ABI-tag").is_some();
    !is_for_system && (copied_from(file).next().is_some() || !maps_headers)
}

/// Where each segment is stored that runs at another address.
fn copied_from<Elf: FileHeader>(file: &ElfFile<'_, Elf>) -> impl Iterator<Item = u64> {
    let places = file.elf_program_headers().iter().map(|it| (it.p_paddr(file.endian()), it.p_vaddr(file.endian())));
    places.filter(|&(stored, runs)| stored.into() != runs.into()).map(|(stored, _)| stored.into())
}

fn read_linkage<'a, Elf: FileHeader>(
    file: &ElfFile<'a, Elf>,
    placed: &Placed,
    image: &mut Image<'a>,
) -> Result<(), Fault> {
    let endian = file.endian();
    // The header starts with the class, the byte order, the ABI and the machine.
    image.verbatim.push(&image.file[..20]);
    for (index, header) in file.elf_section_table().enumerate() {
        if let Some(section) = placed.index(index) {
            let linkage = &mut image.sections[section as usize].linkage;
            (linkage.size_or_selection, linkage.follows) =
                (header.sh_entsize(endian).into(), placed.index(header.link(endian)));
        }
        let members = header.group(endian, file.data())?.map_or(&[][..], |(_, members)| members).iter();
        let members = members.filter_map(|member| placed.index(SectionIndex(member.get(endian) as usize)));
        let first = members.clone().next();
        members.for_each(|member| image.sections[member as usize].linkage.first_of_group = first);
    }
    for group in file.comdats() {
        let name = group.name_bytes()?;
        for index in group.sections().filter_map(|index| placed.index(index)) {
            image.sections[index as usize].linkage.group = name;
        }
    }
    Ok(())
}

/// The headers and every segment, less the build's id and the offsets that only say where in the file something is.
fn loaded<'a, Elf: FileHeader>(file: &ElfFile<'a, Elf>, image: &Image<'a>) -> Result<Vec<&'a [u8]>, Fault> {
    let word = if file.is_64() { 8 } else { 4 };
    let header = size_of::<Elf>() as u64;
    // These are `e_shoff`, and the three fields from `e_shentsize` on.
    let mut left_out = vec![24 + 2 * word..24 + 3 * word, header - 6..header];
    let mut ranges = Vec::from([0..header; 1]);
    for segment in file.elf_program_headers() {
        let entry = range_in(image.file, bytes_of(segment));
        // This is `p_offset`.
        left_out.push(entry.start + word..entry.start + 2 * word);
        let (start, size) = segment.file_range(file.endian());
        ranges.extend([entry, start..start.saturating_add(size)]);
    }
    let ids = image.sections.iter().filter(|section| section.kind == SectionKind::BuildId);
    left_out.extend(ids.map(|section| range_in(image.file, section.bytes)));
    let parts = ranges.into_iter().map(|range| without(image.file, range, &left_out));
    Ok(parts.collect::<Result<Vec<_>, _>>()?.concat())
}

/// Adds the payloads: sections of data that are neither loaded nor for tools, and what follows the last section.
fn add_payloads<'a, Elf: FileHeader>(file: &ElfFile<'a, Elf>, image: &mut Image<'a>) -> Result<(), Fault> {
    let endian = file.endian();
    let table = file.elf_section_table();
    for header in table.iter().filter(|header| !header.sh_flags(endian).contains(elf::SHF_ALLOC)) {
        let name = table.section_name(endian, header)?;
        if header.sh_type(endian) == elf::SHT_PROGBITS && !is_for_tools(name) {
            add_payload(image, name, header.data(endian, file.data())?)?;
        }
    }
    let segments = file.elf_program_headers().iter().map(|segment| segment.file_range(endian));
    let parts = segments.chain(table.iter().filter_map(|header| header.file_range(endian)));
    let headers = range_in(image.file, bytes_of_slice(table.iter().as_slice())).end;
    let end = parts.map(|(start, size)| start.saturating_add(size)).fold(headers, u64::max);
    let overlay = image.file.get(end as usize..).filter(|overlay| overlay.iter().any(|&byte| byte != 0));
    overlay.map_or(Ok(()), |overlay| add_payload(image, OVERLAY, overlay))
}

/// Makes sections of the loaded bytes that lie in none, which is all of them if the section table was stripped.
fn add_unclaimed_bytes<'a, Elf: FileHeader>(file: &ElfFile<'a, Elf>, image: &mut Image<'a>) -> Result<(), Fault> {
    let endian = file.endian();
    let mut claimed: Vec<Range<u64>> = image.sections.iter().map(|it| range_in(image.file, it.bytes)).collect();
    claimed.extend([0..size_of::<Elf>() as u64, range_in(image.file, bytes_of_slice(file.elf_program_headers()))]);
    for segment in file.elf_program_headers().iter().filter(|segment| segment.p_type(endian) == elf::PT_LOAD) {
        let (start, size) = segment.file_range(endian);
        let flags = segment.p_flags(endian);
        let kind = match () {
            () if flags.contains(elf::PF_X) => SectionKind::Code,
            () if flags.contains(elf::PF_W) => SectionKind::Variables,
            () => SectionKind::Constants,
        };
        for bytes in without(image.file, start..start.saturating_add(size), &claimed)? {
            let address = segment.p_vaddr(endian).into().wrapping_add(range_in(image.file, bytes).start - start);
            let range = address..address.saturating_add(bytes.len() as u64).min(THREAD_LOCALS);
            let index = image.sections.partition_point(|section| section.end() <= address);
            let is_free = !range.is_empty() && image.sections.get(index).is_none_or(|next| range.end <= next.address);
            let is_filling = bytes.windows(2).all(|two| two[0] == two[1]);
            if is_free && !is_filling && arch::of(image.architecture).length_without_padding(bytes) > 0 {
                image.sections.insert(index, Section::synthetic(b"(no section)", range, bytes, kind));
            }
        }
    }
    Ok(())
}

fn read_dynamic_relocations<'a, Elf: FileHeader>(file: &ElfFile<'a, Elf>, image: &mut Image<'a>) -> Result<(), Fault> {
    let endian = file.endian();
    let data = file.data();
    let width = image.pointer_width;
    let module = image.import(THREAD_MODULE);
    let mut targets = foldhash::HashMap::default();
    let mut add = |image: &mut Image<'a>, at: u64, symbol: u32, r_type: elf::RelocationType, addend: Option<i64>| {
        let stored = |at: u64| image.number_at(at, width).unwrap_or(0);
        let kind = arch::of(image.architecture).dynamic(r_type);
        let addend = match kind {
            Dynamic::JumpSlot => 0,
            _ => addend.or_else(|| image.signed_at(at, width)).unwrap_or(0),
        };
        let target = match kind {
            _ if symbol != 0 => {
                let symbols = file.dynamic_symbol_table().ok_or("it has no dynamic symbols")?;
                let defined = symbols.symbol_by_index(SymbolIndex(symbol as usize))?;
                let name = defined.name_bytes()?;
                let target = *targets.entry(symbol).or_insert_with(|| match defined.kind() {
                    object::SymbolKind::Text if !defined.is_undefined() => {
                        Target::Address(arch::of(image.architecture).code_address(defined.address()))
                    }
                    _ => image.import(name),
                });
                target.plus(addend)
            }
            // The next slot then holds an offset into the block, if the code wants one variable.
            Dynamic::ThreadModule => match stored(at.wrapping_add(width.into())) {
                0 => module,
                offset => Target::Address(THREAD_LOCALS.wrapping_add(offset)),
            },
            Dynamic::ThreadOffset => Target::Address(THREAD_LOCALS).plus(addend),
            _ => Target::Address(addend as u64 & (u64::MAX >> (64 - 8 * width))),
        };
        image.relocations.push(Relocation::pointer(at, target, width));
        Ok::<(), Fault>(())
    };
    let is_mips64el = file.elf_header().is_mips64el(endian);
    for header in file.elf_section_table().iter().filter(|header| header.sh_flags(endian).contains(elf::SHF_ALLOC)) {
        for entry in header.rel(endian, data)?.map_or(&[][..], |(entries, _)| entries) {
            if entry.r_type(endian).0 != 0 {
                add(image, entry.r_offset(endian).into(), entry.r_sym(endian), entry.r_type(endian), None)?;
            }
        }
        for entry in header.rela(endian, data)?.map_or(&[][..], |(entries, _)| entries) {
            let symbol = entry.r_sym(endian, is_mips64el);
            let r_type = entry.r_type(endian, is_mips64el);
            if r_type.0 != 0 {
                add(image, entry.r_offset(endian).into(), symbol, r_type, Some(entry.r_addend(endian).into()))?;
            }
        }
        for at in header.relr(endian, data)?.into_iter().flatten() {
            add(image, at.into(), 0, elf::RelocationType(0), None)?;
        }
    }
    Ok(())
}

pub fn settings<Elf: FileHeader>(file: &ElfFile<'_, Elf>, image: &Image<'_>) -> Vec<String> {
    let endian = file.endian();
    let mut settings = vec![format!("flags {:#x}", file.elf_header().e_flags(endian))];
    let name_at = |address: u64| {
        let address = arch::of(image.architecture).code_address(address);
        let symbol = image.symbols_at(address).find(|symbol| symbol.is_named());
        symbol.map(|symbol| names::show(symbol.spelling))
    };

    let mut starts = Vec::from([("starts at", file.entry())]);
    let table = file.elf_dynamic_table().unwrap_or_default();
    for entry in table.iter() {
        let text = || without_folders(table.string(entry).unwrap_or_default());
        settings.push(match entry.tag {
            elf::DT_NEEDED => format!("needs {}", text()),
            elf::DT_SONAME => format!("is named {}", text()),
            elf::DT_RPATH | elf::DT_RUNPATH => format!("searches {}", text()),
            elf::DT_INIT | elf::DT_FINI => {
                starts.push((if entry.tag == elf::DT_INIT { "initializes in" } else { "finalizes in" }, entry.val));
                continue;
            }
            elf::DT_FLAGS => format!("DT_FLAGS {:#x}", entry.val),
            elf::DT_FLAGS_1 => format!("DT_FLAGS_1 {:#x}", entry.val),
            _ => continue,
        });
    }
    let starts = starts.into_iter().filter(|&(_, address)| address != 0);
    settings.extend(starts.filter_map(|(what, address)| Some(format!("{what} {}", name_at(address)?))));
    // A processor boots from a fixed address, so it matters where a firmware starts, and which table or entry is there.
    let stored = || stored_sections(file, image);
    if is_firmware(file)
        && let Some((origin, first)) = stored().min_by_key(|&(at, _)| at)
    {
        settings.push(format!("is stored from {origin:#x}"));
        let is_function = image.symbols_at(first.address).any(|symbol| symbol.kind == SymbolKind::Function);
        let boots = !is_function || first.address == arch::of(image.architecture).code_address(file.entry());
        settings.extend(name_at(first.address).filter(|_| boots).map(|name| format!("is stored with {name} first")));
        // If no section runs where it is stored, the image is mapped elsewhere as a whole, as a kernel is.
        let (in_place, mut copied): (Vec<_>, Vec<_>) = stored().partition(|&(at, section)| at == section.address);
        copied.retain(|_| !in_place.is_empty());
        let functions = image.symbols.iter().filter(|it| it.kind == SymbolKind::Function && it.is_named());
        let in_ram = functions
            .filter(|it| it.address.is_some_and(|at| copied.iter().any(|(_, section)| section.range().contains(&at))));
        settings.extend(in_ram.map(|function| format!("copies {} to RAM", names::show(function.spelling))));
    }
    for segment in file.elf_program_headers() {
        let what = match segment.p_type(endian) {
            elf::PT_LOAD => "segment",
            elf::PT_GNU_STACK => "stack",
            elf::PT_GNU_RELRO => "segment after relocation",
            _ => continue,
        };
        let letter = |flag, letter| if segment.p_flags(endian).contains(flag) { letter } else { '-' };
        settings.push(format!("{what} {}{}{}", letter(elf::PF_R, 'r'), letter(elf::PF_W, 'w'), letter(elf::PF_X, 'x')));
    }
    settings
}

/// The sections that a segment stores, each with its load address.
fn stored_sections<'i, Elf: FileHeader>(
    file: &ElfFile<'_, Elf>,
    image: &'i Image<'i>,
) -> impl Iterator<Item = (u64, &'i Section<'i>)> {
    let endian = file.endian();
    image.sections.iter().filter_map(move |section| {
        let mut segments = file.elf_program_headers().iter().filter(|it| it.p_type(endian) == elf::PT_LOAD);
        segments.find_map(|segment| {
            let offset = section.address.checked_sub(segment.p_vaddr(endian).into())?;
            (offset < segment.file_range(endian).1)
                .then(|| (offset.wrapping_add(segment.p_paddr(endian).into()), section))
        })
    })
}
