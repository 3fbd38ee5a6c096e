//! An object's relocations, each as a target and a way to reach it, with the stored addend counted in.

use object::{
    Architecture, File, Object, ObjectSection, RelocationFlags, RelocationKind, RelocationTarget, SymbolIndex,
};

use super::Fault;
use super::sections::Placed;
use crate::source::object::arch;
use crate::source::object::image::{Field, Image, Relocation, Target, Via, signed};

pub fn read(file: &File<'_>, placed: &Placed, indexes: &[Option<u32>], image: &mut Image<'_>) -> Result<(), Fault> {
    let instructions = arch::of(image.architecture);
    let index_of = |index: SymbolIndex| {
        indexes.get(index.0).copied().flatten().ok_or("a relocation names a symbol that does not exist")
    };
    for section in file.sections() {
        let Some(shift) = placed.shift(section.index()) else { continue };
        for (offset, stated) in section.relocations() {
            if offset > section.size() {
                return Err("a relocation is outside its section".into());
            }
            let at = section.address().wrapping_add(shift) + offset;
            let mut field = instructions.field(stated.flags()).unwrap_or_else(|| field(&stated));
            let addend = addend(&stated, image, at, field.width);
            let mut target = match stated.target() {
                RelocationTarget::Symbol(index) => Target::Symbol(index_of(index)?, addend),
                // Mach-O has then filled the field in as it would be at the object's own addresses.
                RelocationTarget::Section(_) if field.is_relative => {
                    Target::Address(at).plus(image.signed_at(at, 4).unwrap_or(0))
                }
                _ => Target::Address(addend as u64),
            };
            let subtracted = stated.subtractor().map(index_of).transpose()?;
            if let Some(from) = subtracted.and_then(|index| image.symbol(index).address) {
                (target, field.is_relative) = (target.plus(at.wrapping_sub(from) as i64), true);
            }
            let is_hint = stated.kind() == RelocationKind::None || instructions.is_hint(stated.flags());
            let list = if is_hint { &mut image.hints } else { &mut image.relocations };
            list.push(Relocation { at, target, field, stated: Some((stated.flags(), subtracted)) });
        }
    }
    Ok(())
}

/// The addend as ELF defines it: a relative field holds the symbol plus the addend, less the field's own address.
fn addend(relocation: &object::Relocation, image: &Image<'_>, at: u64, width: u8) -> i64 {
    let stored = match (relocation.flags(), image.number_at(at, width)) {
        _ if !relocation.has_implicit_addend() => 0,
        (flags, _) if width == 0 => arch::of(image.architecture).stored_addend(flags, image.bytes_from(at)),
        (RelocationFlags::MachO { r_pcrel: true, .. }, Some(stored)) if image.architecture == Architecture::X86_64 => {
            return signed(stored, 32) - 4;
        }
        (_, stored) => stored.map_or(0, |stored| signed(stored, u32::from(width) * 8)),
    };
    stored.wrapping_add(relocation.addend())
}

/// What the `object` crate knows of a type of relocation.
fn field(relocation: &object::Relocation) -> Field {
    use RelocationKind::{Got, GotRelative, PltRelative, Relative, SectionOffset, Unknown};
    let via = match (relocation.kind(), relocation.flags()) {
        (Unknown, RelocationFlags::Elf { r_type }) => Via::Other(r_type.0 as u16),
        (Unknown, RelocationFlags::MachO { r_type, .. }) => Via::Other(r_type.0.into()),
        (Unknown, RelocationFlags::Coff { typ }) => Via::Other(typ.0),
        (Got | GotRelative, _) => Via::Got,
        (SectionOffset, _) => Via::ThreadLocal,
        _ => Via::Direct,
    };
    let width = if relocation.size().is_multiple_of(8) { (relocation.size() / 8).min(8) } else { 0 };
    Field { via, width, is_relative: matches!(relocation.kind(), Relative | PltRelative | GotRelative) }
}
