//! What a linked Mach-O file adds: the pointers that the loader fills in, and where its functions start.

use object::read::macho::{Fixup, MachHeader, MachOFile};
use object::{BinaryFormat, Object, ObjectSegment, macho};

use super::{Fault, symbols};
use crate::source::object::image::{Image, Place, Relocation, Symbol, SymbolKind};

pub fn read_linked<'a, Mach: MachHeader>(
    file: &MachOFile<'a, Mach>,
    image: &mut Image<'a>,
) -> Result<Vec<Relocation>, Fault> {
    let (endian, data, width) = (file.endian(), file.data(), image.pointer_width);
    let segments: Vec<_> = file.segments().collect();
    let segment = |index: usize| segments.get(index).ok_or("a pointer is in a segment that does not exist");
    let text = segments.iter().find(|segment| segment.name() == Ok(Some("__TEXT")));
    let start = text.map_or(0, |segment| segment.address());
    let mut pointers = Pointers { image, found: Vec::new(), room: data.len() / 2 };
    let mut commands = file.macho_load_commands()?;
    while let Some(command) = commands.next()? {
        if let Some(info) = command.dyld_info()? {
            // These come first, since an import's slot is also listed as a pointer into the stubs.
            let (lazy, weak) = (info.lazy_binds(endian, data, width)?, info.weak_binds(endian, data, width)?);
            for binds in [info.binds(endian, data, width)?, lazy, weak] {
                for bind in binds {
                    let bind = bind?;
                    let at = segment(bind.segment_index.into())?.address().wrapping_add(bind.segment_offset);
                    pointers.bind(at, bind.symbol, bind.addend)?;
                }
            }
            for rebase in info.rebases(endian, data, width)? {
                let rebase = rebase?;
                let at = segment(rebase.segment_index.into())?.address().wrapping_add(rebase.segment_offset);
                pointers.add(at, Place::Address(pointers.image.number_at(at, width).unwrap_or(0)))?;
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
                        Fixup::Rebase(to) => pointers.add(at, Place::Address(start.wrapping_add(to.target_offset)))?,
                        Fixup::Bind(to) => {
                            let import = imports.get(to.ordinal as usize).ok_or("a pointer names no import")?;
                            pointers.bind(at, import.name, import.addend.wrapping_add(to.addend.into()))?;
                        }
                        _ => {}
                    }
                }
            }
        } else if command.cmd() == macho::LC_FUNCTION_STARTS {
            // Symbols have no sizes, so without these a stripped function would pass for the end of the one before.
            for address in command.data::<macho::LinkeditDataCommand<_>>()?.function_starts(endian, data, start)? {
                let unnamed = Symbol { address: Some(address?), kind: SymbolKind::Function, ..Symbol::imported(b"") };
                pointers.image.symbols.push(unnamed);
            }
        }
    }
    Ok(pointers.found)
}

struct Pointers<'i, 'a> {
    image: &'i mut Image<'a>,
    found: Vec<Relocation>,
    /// A few damaged bytes can ask for billions of pointers.
    room: usize,
}

impl<'a> Pointers<'_, 'a> {
    fn add(&mut self, at: u64, place: Place) -> Result<(), Fault> {
        self.room = self.room.checked_sub(1).ok_or("it lists more pointers than it could hold")?;
        self.found.push(Relocation::pointer(at, place, self.image.pointer_width));
        Ok(())
    }

    fn bind(&mut self, at: u64, name: &'a [u8], addend: i64) -> Result<(), Fault> {
        let index = self.image.symbols.len() as u32;
        self.image.symbols.push(Symbol::imported(symbols::spelling(name, BinaryFormat::MachO, self.image.decoder)));
        self.add(at, Place::Symbol(index, addend))
    }
}
