//! ELF, COFF, PE, Mach-O and archives, read into images.

mod coff;
mod container;
mod debug_file;
mod dwarf;
mod elf;
mod facts;
mod macho;
mod mixed;
mod pe;
mod relocations;
mod sections;
mod symbols;
mod unwind;

use std::ops::Range;

use object::{BinaryFormat, File, Object, ObjectKind, ObjectSection};

use super::arch;
use super::image::{Image, Relocation, Section, SectionKind, THREAD_LOCALS, Target, without_trailing_zeros};

pub use container::{Contents, Opaque, is_self_contained, processor, read, recognizes, slices};
pub use debug_file::DebugFile;
pub use dwarf::{Reader, dwarf};
pub use facts::{Fact, facts};

const OVERLAY: &[u8] = b"(after the sections)";

/// What is wrong with a file.
type Fault = Box<dyn std::error::Error + Send + Sync>;

fn empty_image<'a>(file: &File<'a>, bytes: &'a [u8], member: String) -> Image<'a> {
    let system = match file.format() {
        BinaryFormat::Coff | BinaryFormat::Pe => "windows",
        BinaryFormat::MachO => "osx",
        _ => "linux",
    };
    Image {
        member,
        file: bytes,
        dwarf: file.section_by_name(".debug_line").map(|_| bytes),
        format: file.format(),
        architecture: file.architecture(),
        flags: file.flags(),
        platform: format!("{system}-{}", arch::name(file.architecture())),
        compiler: compiler(file),
        is_linked: file.kind() != ObjectKind::Relocatable,
        is_fixed: file.format() == BinaryFormat::Elf && file.kind() == ObjectKind::Executable,
        has_only_exports: false,
        is_big_endian: !file.is_little_endian(),
        pointer_width: if file.is_64() { 8 } else { file.architecture().address_size().map_or(4, |size| size.bytes()) },
        base: 0,
        thread_pointer: None,
        verbatim: Vec::new(),
        sections: Vec::new(),
        relocations: Vec::new(),
        hints: Vec::new(),
        symbols: Vec::new(),
        by_address: Vec::new(),
    }
}

fn read_image<'a>(
    file: &File<'a>,
    bytes: &'a [u8],
    member: String,
    debug: Option<&'a DebugFile>,
) -> Result<Image<'a>, Fault> {
    let mut image = empty_image(file, bytes, member);
    let placed = sections::read(file, &mut image)?;
    // A debug file has the same sections as its program, and lacks only their bytes.
    let separate =
        if let Some(DebugFile::Dwarf(bytes)) = debug { Some((File::parse(&**bytes)?, &**bytes)) } else { None };
    image.dwarf = separate.as_ref().map(|&(_, bytes)| bytes).or(image.dwarf);
    let with_symbols = separate.as_ref().map(|(file, _)| file).filter(|file| file.symbols().next().is_some());
    let indexes = symbols::read(with_symbols.unwrap_or(file), &placed, &mut image)?;
    if let Some(DebugFile::Pdb(listed)) = debug {
        for symbol in listed {
            let address = file.relative_address_base().wrapping_add(symbol.offset.into());
            symbols::add(&mut image, &symbol.name, address, symbol.size.into(), symbol.is_local);
        }
    }
    if !image.is_linked {
        relocations::read(file, &placed, &indexes, &mut image)?;
    }
    match file {
        File::Elf32(elf) => elf::read(elf, &placed, &mut image)?,
        File::Elf64(elf) => elf::read(elf, &placed, &mut image)?,
        File::MachO32(macho) => macho::read(macho, &mut image)?,
        File::MachO64(macho) => macho::read(macho, &mut image)?,
        File::Pe32(pe) => pe::read(pe, &mut image)?,
        File::Pe64(pe) => pe::read(pe, &mut image)?,
        File::Coff(coff) => coff::read(coff, &placed, &mut image)?,
        File::CoffBig(coff) => coff::read(coff, &placed, &mut image)?,
        _ => {}
    }
    // `unwind::read` looks relocations up by address, and adds more.
    image.relocations.sort_by_key(|relocation| relocation.at);
    image.hints.sort_by_key(|hint| hint.at);
    unwind::read(&mut image);
    // The sort is stable, so of two relocations of one field the one that was read first counts.
    image.relocations.sort_by_key(|relocation| relocation.at);
    image.relocations.dedup_by(|next, last| next.at == last.at && next.stated.is_none());
    symbols::sort(&mut image);
    if image.is_linked && image.is_elf() {
        mixed::split(&mut image);
    }
    Ok(image)
}

/// A program also names the compiler of the C library's start-up code, which is gcc, so any other comes first.
fn compiler(file: &File<'_>) -> Option<String> {
    let comment = String::from_utf8_lossy(file.section_by_name(".comment")?.data().ok()?);
    let lines = || comment.split('\0').map(str::trim);
    let known = ["rustc", "clang", "GCC"].into_iter().find_map(|word| lines().rfind(|line| line.contains(word)));
    let line = known.or_else(|| lines().find(|line| !line.is_empty() && !line.starts_with("Linker")))?;
    Some(line.chars().take(120).collect())
}

/// Adds a pointer that the loader fills in.
fn add_pointer(image: &mut Image<'_>, at: u64, target: Target) -> Result<(), Fault> {
    // A few damaged bytes can ask for billions of pointers.
    if image.relocations.len() > image.file.len() / 2 {
        return Err("it lists more pointers than it could hold".into());
    }
    image.relocations.push(Relocation::pointer(at, target, image.pointer_width));
    Ok(())
}

/// Adds bytes that a program stores and does not load. An installer or a single-file app reads its payload from there.
fn add_payload<'a>(image: &mut Image<'a>, name: &'a [u8], bytes: &'a [u8]) -> Result<(), Fault> {
    let start = image.sections.last().map_or(0, Section::end).max(THREAD_LOCALS + (1 << 40));
    let end = start.checked_add(bytes.len() as u64).filter(|&end| end < u64::MAX >> 1).ok_or("it is too large")?;
    image.verbatim.extend([name, bytes]);
    image.sections.push(Section::synthetic(name, start..end, bytes, SectionKind::Unloaded));
    Ok(())
}

/// Adds all of a program from `start` on as a payload, less what is `left_out` and the zeros that signing adds.
fn add_overlay(image: &mut Image<'_>, start: u64, left_out: &[Range<u64>]) -> Result<(), Fault> {
    let parts = without(image.file, start..image.file.len() as u64, left_out)?.into_iter().map(without_trailing_zeros);
    parts.filter(|it| !it.is_empty()).try_for_each(|bytes| add_payload(image, OVERLAY, bytes))
}

/// The bytes of `range` in a file, less those that are `left_out`.
fn without<'a>(file: &'a [u8], range: Range<u64>, left_out: &[Range<u64>]) -> Result<Vec<&'a [u8]>, Fault> {
    let mut holes: Vec<_> = left_out.iter().filter(|hole| hole.start < range.end && range.start < hole.end).collect();
    holes.sort_by_key(|hole| hole.start);
    let mut kept = Vec::new();
    let mut at = range.start;
    for hole in holes.into_iter().chain([&(range.end..range.end)]) {
        if at < hole.start {
            kept.push(file.get(at as usize..hole.start as usize).ok_or("a segment reaches past the end of the file")?);
        }
        at = at.max(hole.end);
    }
    Ok(kept)
}

/// Where a part of a file is in it.
fn range_in(file: &[u8], part: &[u8]) -> Range<u64> {
    let start = part.first().and_then(|first| file.element_offset(first)).unwrap_or(0) as u64;
    start..start + part.len() as u64
}
