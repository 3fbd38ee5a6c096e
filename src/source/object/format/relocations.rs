//! An object's relocations, each as a place and a way to reach it, with the addend already counted in.

use object::{File, Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationKind, RelocationTarget};

use super::Fault;
use crate::source::object::arm64::word::Word;
use crate::source::object::image::{Decoder, Holds, Image, Place, Relocation, SymbolKind, Via, signed};

const NO_SYMBOL: &str = "a relocation names a symbol that does not exist";

pub fn read(
    file: &File<'_>,
    shifts: &[Option<u64>],
    indexes: &[Option<u32>],
    image: &Image<'_>,
) -> Result<Vec<Relocation>, Fault> {
    let index_of = |index: object::SymbolIndex| indexes.get(index.0).copied().flatten().ok_or(NO_SYMBOL);
    let is_section = |index| file.symbol_by_index(index).is_ok_and(|it| it.kind() == object::SymbolKind::Section);
    let mut found = Vec::new();
    for section in file.sections() {
        let Some(shift) = shifts[section.index().0] else { continue };
        let start = section.address().wrapping_add(shift);
        for (offset, relocation) in section.relocations() {
            if offset > section.size() {
                return Err("a relocation is outside its section".into());
            } else if relocation.kind() == RelocationKind::None {
                continue;
            }
            let at = start + offset;
            let (via, width, mut is_relative) = describe(&relocation, image.decoder);
            let addend = addend(&relocation, image, at, width);
            let mut place = match relocation.target() {
                RelocationTarget::Symbol(index) => place_of(image, index_of(index)?, || is_section(index)).plus(addend),
                // Mach-O has then filled the field in as it would be at the object's own addresses.
                RelocationTarget::Section(_) if is_relative => {
                    Place::Address(at).plus(image.number_at(at, 4).map_or(0, |stored| signed(stored, 32)))
                }
                _ => Place::Address(addend as u64),
            };
            if let Some(from) = relocation.subtractor().and_then(|index| image.symbol(index_of(index).ok()?).address) {
                (place, is_relative) = (place.plus(at.wrapping_sub(from) as i64), true);
            }
            found.push(Relocation { at, place, via, width, is_relative });
        }
    }
    Ok(found)
}

/// The label of one constant is kept apart from the addend, which may lead outside that constant.
fn place_of(image: &Image<'_>, index: u32, is_section: impl Fn() -> bool) -> Place {
    let symbol = image.symbol(index);
    let labels_constant = |address| {
        let is_shared = symbol.spelling.starts_with(b".LANCHOR") || symbol.spelling.starts_with(b"ltmp");
        let is_constant =
            image.section_at(address).is_some_and(|it| matches!(it.holds, Holds::Constants | Holds::Strings));
        is_constant && !is_shared && !is_section()
    };
    match symbol.address {
        Some(address) if symbol.kind == SymbolKind::Unnamed && labels_constant(address) => Place::Symbol(index, 0),
        Some(address) if matches!(symbol.kind, SymbolKind::Unnamed | SymbolKind::DataInCode) => Place::Address(address),
        _ => Place::Symbol(index, 0),
    }
}

/// As ELF counts it: a relative field holds the symbol plus the addend, less the field's own address.
fn addend(relocation: &object::Relocation, image: &Image<'_>, at: u64, width: u8) -> i64 {
    let stored = match image.number_at(at, if width == 0 { 4 } else { width }) {
        Some(stored) if relocation.has_implicit_addend() => stored,
        _ => return relocation.addend(),
    };
    let is_x64 = image.decoder == Decoder::X64;
    match (relocation.flags(), width) {
        (RelocationFlags::Coff { .. }, 0) if image.decoder == Decoder::Arm64 => Word(stored as u32).stored_addend(),
        (_, 0) => relocation.addend(),
        (RelocationFlags::MachO { r_pcrel: true, .. }, 4) if is_x64 => signed(stored, 32) - 4,
        _ => signed(stored, u32::from(width) * 8).wrapping_add(relocation.addend()),
    }
}

/// How the target is reached, the field's width, and whether it is relative. The numbers are those of each ABI.
fn describe(relocation: &object::Relocation, decoder: Decoder) -> (Via, u8, bool) {
    use Decoder::{Arm64, X64, X86};
    let is_relative = matches!(
        relocation.kind(),
        RelocationKind::Relative | RelocationKind::PltRelative | RelocationKind::GotRelative
    );
    let width = if relocation.size().is_multiple_of(8) { (relocation.size() / 8).min(8) } else { 0 };
    let plain = |number: u32| match relocation.kind() {
        _ if decoder == Decoder::None => (Via::Other(number as u16), width, is_relative),
        RelocationKind::Unknown => (Via::Other(number as u16), width, false),
        RelocationKind::Got | RelocationKind::GotRelative => (Via::Got, width, is_relative),
        RelocationKind::SectionOffset => (Via::ThreadLocal, width, false),
        _ => (Via::Direct, width, is_relative),
    };
    match relocation.flags() {
        RelocationFlags::Elf { r_type } => match (decoder, r_type.0) {
            (X64, 19 | 20 | 22 | 34) => (Via::ThreadLocal, 4, true),
            (X64, 21 | 23) | (X86, 15..=19 | 32..=34 | 39) => (Via::ThreadLocal, 4, false),
            (X64, 26) | (X86, 10) => (Via::Direct, 4, true),
            (X86, 9) => (Via::Direct, 4, false),
            (X86, 43) => (Via::Got, 4, false),
            (X64, 25 | 31) => (Via::Direct, 8, false),
            (Arm64, 273..=286 | 299) => (Via::Direct, 0, false),
            (Arm64, 309..=313) => (Via::Got, 0, false),
            (Arm64, 512..=573) => (Via::ThreadLocal, 0, false),
            (_, number) => plain(number),
        },
        RelocationFlags::MachO { r_type, .. } => match (decoder, r_type.0) {
            (X64, 6..=8) => (Via::Direct, 4, true),
            (X64, 9) => (Via::ThreadLocal, 4, true),
            (Arm64, 2..=4) => (Via::Direct, 0, false),
            (Arm64, 5 | 6) => (Via::Got, 0, false),
            (Arm64, 8 | 9) => (Via::ThreadLocal, 0, false),
            (_, number) => plain(number.into()),
        },
        RelocationFlags::Coff { typ } => match (decoder, typ.0) {
            (Arm64, 3..=7 | 15 | 16) => (Via::Direct, 0, false),
            (Arm64, 9..=11) => (Via::ThreadLocal, 0, false),
            (_, number) => plain(number.into()),
        },
        _ => plain(0),
    }
}
