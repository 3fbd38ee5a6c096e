//! ELF, COFF, Mach-O and archives, read into images.

mod container;
mod elf;
mod macho;
mod plain_pointers;
mod relocations;
mod sections;
mod symbols;

use object::{Architecture, BinaryFormat, File, Object, ObjectKind, ObjectSection};

use super::image::{Decoder, Image};
use super::sorted::Sorted;

pub use container::{Contents, Unreadable, read, recognizes};

/// What is wrong with a file.
type Fault = Box<dyn std::error::Error + Send + Sync>;

fn read_image<'a>(file: &File<'a>, member: String) -> Result<Image<'a>, Fault> {
    let (architecture, decoder) = match file.architecture() {
        Architecture::X86_64 => ("x64".to_owned(), Decoder::X64),
        Architecture::X86_64_X32 => ("x32".to_owned(), Decoder::X64),
        Architecture::I386 => ("x86".to_owned(), Decoder::X86),
        Architecture::Aarch64 => ("arm64".to_owned(), Decoder::Arm64),
        other => (format!("{other:?}").to_lowercase().replace('_', ""), Decoder::None),
    };
    let is_linked = file.kind() != ObjectKind::Relocatable;
    let layout = sections::lay_out(file, is_linked)?;
    let mut image = Image {
        member,
        system: match file.format() {
            BinaryFormat::Coff => "windows",
            BinaryFormat::MachO => "osx",
            _ => "linux",
        },
        architecture,
        decoder,
        compiler: compiler(file),
        is_linked,
        is_fixed: file.format() == BinaryFormat::Elf && file.kind() == ObjectKind::Executable,
        states_sizes: file.format() == BinaryFormat::Elf,
        is_big_endian: !file.is_little_endian(),
        pointer_width: file.architecture().address_size().map_or(8, |size| size.bytes()),
        got: 0,
        thread_pointer: None,
        absent_thread_local: None,
        sections: layout.sections,
        relocations: Sorted::default(),
        symbols: Vec::new(),
        by_address: Sorted::default(),
    };
    let indexes = symbols::read(file, &layout.shifts, &mut image)?;
    let relocations = match file {
        _ if !is_linked => relocations::read(file, &layout.shifts, &indexes, &image)?,
        File::Elf32(elf) => elf::read_linked(elf, &mut image)?,
        File::Elf64(elf) => elf::read_linked(elf, &mut image)?,
        File::MachO32(macho) => macho::read_linked(macho, &mut image)?,
        File::MachO64(macho) => macho::read_linked(macho, &mut image)?,
        _ => Vec::new(),
    };
    image.relocations = Sorted::new(relocations);
    Ok(image)
}

/// A program also names the compiler of the C library's start-up code, which is gcc, so any other comes first.
fn compiler(file: &File<'_>) -> Option<String> {
    let comment = String::from_utf8_lossy(file.section_by_name(".comment")?.data().ok()?);
    let lines = || comment.split('\0').map(str::trim);
    let found = ["rustc", "clang", "GCC"].into_iter().find_map(|word| lines().rfind(|line| line.contains(word)));
    let line = found.or_else(|| lines().find(|line| !line.is_empty() && !line.starts_with("Linker")))?;
    Some(line.chars().take(120).collect())
}
