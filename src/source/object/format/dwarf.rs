//! A file's DWARF, with the addresses that its image has.

use std::sync::Arc;

use gimli::{Dwarf, EndianArcSlice, RunTimeEndian, SectionId};
use object::{BinaryFormat, File, Object, ObjectSection, ObjectSymbol, RelocationKind, RelocationTarget};

use super::sections::{self, Placed};
use super::{Fault, empty_image};
use crate::source::object::arch;
use crate::source::object::image::Image;

pub type Reader = EndianArcSlice<RunTimeEndian>;

/// A section that would unpack to more than this is refused.
const MOST_BYTES: u64 = 1 << 32;

pub fn dwarf(bytes: &[u8]) -> Option<Dwarf<Reader>> {
    let file = File::parse(bytes).ok()?;
    let mut image = empty_image(&file, bytes, String::new());
    let placed = sections::read(&file, &mut image).ok()?;
    let endian = if image.is_big_endian { RunTimeEndian::Big } else { RunTimeEndian::Little };
    let load = |id: SectionId| {
        // The places of variables are the largest part, and say nothing about lines.
        let is_needed = ![SectionId::DebugLoc, SectionId::DebugLocLists].contains(&id);
        let section = file.section_by_name(id.name()).filter(|_| is_needed);
        let content = section.map(|section| content(&file, &section, &placed, &image)).transpose()?;
        Ok::<_, Fault>(Reader::new(content.unwrap_or_default(), endian))
    };
    Dwarf::load(load).ok()
}

fn content(
    file: &File<'_>,
    section: &object::Section<'_, '_>,
    placed: &Placed,
    image: &Image<'_>,
) -> Result<Arc<[u8]>, Fault> {
    let stored = Some(section.compressed_data()?).filter(|stored| stored.uncompressed_size <= MOST_BYTES);
    let mut content: Arc<[u8]> = stored.ok_or("it is too large")?.decompress()?.into();
    // A Mach-O object has its own addresses filled in already.
    let is_unfilled = !image.is_linked && image.format != BinaryFormat::MachO;
    let bytes = Arc::make_mut(&mut content);
    for (offset, relocation) in section.relocations().filter(|_| is_unfilled) {
        let RelocationTarget::Symbol(index) = relocation.target() else { continue };
        let (width, sign, adds) = match (relocation.kind(), arch::of(image.architecture).summand(relocation.flags())) {
            (RelocationKind::Absolute | RelocationKind::SectionOffset, _) => {
                (relocation.size() / 8, 1, relocation.has_implicit_addend())
            }
            (_, Some((width, sign))) => (width, sign, true),
            _ if section.name() == Ok(".debug_line") && relocation.kind() != RelocationKind::None => {
                return Err("its lines have yet to be linked".into());
            }
            _ => continue,
        };
        let symbol = file.symbol_by_index(index)?;
        let shift = symbol.section_index().and_then(|index| placed.shift(index)).unwrap_or(0);
        let field = bytes.get_mut(offset as usize..).and_then(|rest| rest.get_mut(..usize::from(width.min(8))));
        let field = field.ok_or("a relocation is outside its section")?;
        let target = symbol.address().wrapping_add(shift).wrapping_add_signed(relocation.addend());
        let value = if adds { image.number(field) } else { 0 }.wrapping_add_signed((target as i64).wrapping_mul(sign));
        field.iter_mut().zip(value.to_le_bytes()).for_each(|(byte, value)| *byte = value);
        if image.is_big_endian {
            field.reverse();
        }
    }
    Ok(content)
}
