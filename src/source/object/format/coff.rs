//! What a COFF object adds: how the linker chooses among copies of a section, and what a weak symbol falls back to.

use object::read::coff::{CoffFile, CoffHeader, Symbol};
use object::{Object, ObjectSymbol, SymbolFlags, pe};

use super::Fault;
use super::sections::Placed;
use crate::source::object::image::Image;

pub fn read<'a, Coff: CoffHeader>(
    file: &CoffFile<'a, &'a [u8], Coff>,
    placed: &Placed,
    image: &mut Image<'a>,
) -> Result<(), Fault> {
    let table = file.coff_symbol_table();
    for symbol in file.symbols() {
        if let SymbolFlags::CoffSection { selection, associative_section, .. } = symbol.flags()
            && let Some(index) = symbol.section_index().and_then(|index| placed.index(index))
        {
            let linkage = &mut image.sections[index as usize].linkage;
            linkage.size_or_selection = selection.0.into();
            linkage.follows = associative_section
                .filter(|_| selection == pe::IMAGE_COMDAT_SELECT_ASSOCIATIVE)
                .and_then(|index| placed.index(index));
        } else if symbol.coff_symbol().storage_class() == pe::IMAGE_SYM_CLASS_WEAK_EXTERNAL {
            let fallback = file.symbol_by_index(table.aux_weak_external(symbol.index())?.default_symbol())?;
            image.verbatim.extend([symbol.name_bytes()?, fallback.name_bytes()?]);
        }
    }
    Ok(())
}
