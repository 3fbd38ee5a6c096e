//! Cuts the sections for unwinding into their entries, and finds the pointers in them that have no relocations.
//!
//! An entry that cannot be read is left as it is, and is then compared as bytes.

use foldhash::HashMap;
use gimli::{EndianSlice, LittleEndian, leb128};

use crate::source::object::image::{
    Field, Image, Relocation, Section, SectionKind, Symbol, SymbolKind, Target, Via, signed,
};

const DW_EH_PE_OMIT: u8 = 0xff;
const DW_EH_PE_PCREL: u8 = 0x10;

/// How the entries that share a CIE write their pointers.
#[derive(Clone, Copy)]
struct Encodings {
    code: u8,
    exceptions: u8,
}

pub fn read(image: &mut Image<'_>) {
    let mut reader = Reader { image, at: 0, symbols: Vec::new(), pointers: Vec::new() };
    for section in image.sections.iter().filter(|section| section.kind == SectionKind::Unwind) {
        let length = match section.name {
            name if name.ends_with(b"eh_frame") => {
                reader.frames(section);
                continue;
            }
            b".ARM.exidx" if image.is_linked => {
                section.range().step_by(8).for_each(|entry| _ = reader.arm_entry(entry));
                continue;
            }
            b"__compact_unwind" => 8 + 3 * u64::from(image.pointer_width),
            _ if image.architecture == object::Architecture::X86_64 => 12,
            _ => 8,
        };
        let starts = (section.address..section.address + section.bytes.len() as u64).step_by(length as usize);
        reader.symbols.extend(starts.map(|start| Symbol::unnamed(SymbolKind::Label, start, length)));
    }
    // A Mach-O program's compact table is the linker's, but the exception tables that it leads to have labels.
    let labels = image.symbols.iter().take_while(|_| image.is_linked && !image.is_elf());
    for label in labels.filter(|label| label.spelling.starts_with(b"GCC_except_table")) {
        reader.at = label.address.unwrap_or(0);
        reader.caught_types();
    }
    let Reader { symbols, pointers, .. } = reader;
    image.symbols.extend(symbols);
    image.relocations.extend(pointers);
}

struct Reader<'r> {
    image: &'r Image<'r>,
    at: u64,
    symbols: Vec<Symbol<'static>>,
    pointers: Vec<Relocation>,
}

impl Reader<'_> {
    /// An entry's piece leaves out its length, which counts the padding that a linker may add.
    fn frames(&mut self, section: &Section<'_>) {
        let mut encodings = HashMap::default();
        let mut start = section.address;
        while let Some(length) = self.image.number_at(start, 4).filter(|&length| start + 4 + length <= section.end()) {
            let entry = start + 4..start + 4 + length;
            self.at = entry.start;
            match self.number(4).filter(|_| length > 4) {
                None => {}
                Some(0) => encodings.extend(self.cie().map(|of_cie| (start, of_cie))),
                Some(back) => {
                    let cie = entry.start.wrapping_sub(back);
                    self.pointers.push(Relocation::pointer(entry.start, Target::Address(cie.wrapping_add(4)), 4));
                    encodings.get(&cie).and_then(|&encodings| self.fde(encodings));
                }
            }
            self.symbols.extend((length > 0).then(|| Symbol::unnamed(SymbolKind::Label, entry.start, length)));
            start = entry.end;
        }
    }

    /// An entry of Arm's leads to its function and to a table, which may start with its personality routine. Entries
    /// without a table follow from the code, and a linker merges them, so they belong to no function.
    fn arm_entry(&mut self, entry: u64) -> Option<()> {
        let table = self.prel31(entry + 4);
        self.symbols.push(Symbol::unnamed(SymbolKind::Label, entry, if table.is_some() { 8 } else { 0 }));
        let table = table?;
        self.prel31(entry).and(self.prel31(table))?;
        self.at = table + 8 + 4 * self.image.number_at(table + 7, 1)?;
        self.caught_types()
    }

    /// Notes a distance of 31 bits. A word that has its top bit set, or that is 1, holds none.
    fn prel31(&mut self, at: u64) -> Option<u64> {
        let stored = self.image.number_at(at, 4).filter(|&stored| stored >> 31 == 0 && stored != 1)?;
        let address = at.wrapping_add_signed(signed(stored, 31));
        self.pointers.push(Relocation::pointer(at, Target::Address(address), 4));
        Some(address)
    }

    fn cie(&mut self) -> Option<Encodings> {
        let version = self.number(1)?;
        let augmentation = self.image.bytes_from(self.at).split(|&byte| byte == 0).next()?;
        self.at += augmentation.len() as u64 + 1;
        let mut encodings = Encodings { code: 0, exceptions: DW_EH_PE_OMIT };
        // These are the two factors of alignment, and the register of the return address.
        self.leb128().and(self.leb128()).and(if version == 1 { self.number(1) } else { self.leb128() })?;
        for letter in augmentation {
            match letter {
                b'z' => _ = self.leb128()?,
                b'R' => encodings.code = self.number(1)? as u8,
                b'L' => encodings.exceptions = self.number(1)? as u8,
                b'P' => _ = self.number(1).and_then(|encoding| self.pointer(encoding as u8))?,
                _ => {}
            }
        }
        Some(encodings)
    }

    fn fde(&mut self, encodings: Encodings) -> Option<()> {
        let code = self.pointer(encodings.code)?;
        let size = self.number(self.width(encodings.code)?)?;
        if self.image.is_linked && self.image.is_elf() && size > 0 {
            self.symbols.push(Symbol::unnamed(SymbolKind::Function, code, size));
        }
        self.leb128().filter(|&length| length > 0)?;
        self.at = self.pointer(encodings.exceptions).filter(|_| self.image.is_linked)?;
        self.caught_types()
    }

    /// A function's table of exceptions ends with the types that it catches.
    fn caught_types(&mut self) -> Option<()> {
        self.number(1).filter(|&landing_pads| landing_pads as u8 == DW_EH_PE_OMIT)?;
        let stated = self.number(1)? as u8;
        // Arm's linkers make these pointers relative, whatever the table says.
        let is_arm = self.image.architecture == object::Architecture::Arm && stated != DW_EH_PE_OMIT;
        let encoding = if is_arm { DW_EH_PE_PCREL } else { stated };
        let width = u64::from(self.width(encoding)?);
        let end = self.leb128()?.checked_add(self.at)?;
        let call_sites = self.number(1).and(self.leb128())?;
        self.at = self.at.checked_add(call_sites)?;
        // Each action is the number of a type and a link to the next. The types are counted back from the end.
        let mut types = 0;
        while self.at < end.checked_sub(types * width)? {
            let number = self.leb128()?;
            let is_negative = self.image.number_at(self.at - 1, 1)? & 0x40 != 0;
            types = types.max(if is_negative { 0 } else { number.min(1 << 16) });
            self.leb128()?;
        }
        self.at = end - types * width;
        (0..types).try_for_each(|_| self.pointer(encoding).map(drop))
    }

    fn width(&self, encoding: u8) -> Option<u8> {
        [Some(self.image.pointer_width), None, Some(2), Some(4), Some(8), None, None, None][usize::from(encoding & 7)]
    }

    /// Reads a pointer and notes it. Zero stands for none.
    fn pointer(&mut self, encoding: u8) -> Option<u64> {
        let at = self.at;
        let width = self.width(encoding)?;
        let stored = self.number(width)?;
        if let Some(relocation) = self.image.relocation_at(at) {
            return Some(self.image.address_of(relocation.target).unwrap_or(0));
        } else if stored == 0 {
            return Some(0);
        }
        let is_relative = encoding & 0x70 == DW_EH_PE_PCREL;
        let address = if is_relative { at.wrapping_add_signed(signed(stored, u32::from(width) * 8)) } else { stored };
        let field = Field { via: Via::Direct, width, is_relative };
        self.pointers.push(Relocation { at, target: Target::Address(address), field, stated: None });
        Some(address)
    }

    fn number(&mut self, width: u8) -> Option<u64> {
        let number = self.image.number_at(self.at, width)?;
        self.at += u64::from(width);
        Some(number)
    }

    fn leb128(&mut self) -> Option<u64> {
        let mut rest = EndianSlice::new(self.image.bytes_from(self.at), LittleEndian);
        let before = rest.len();
        let number = leb128::read::unsigned(&mut rest).ok()?;
        self.at += (before - rest.len()) as u64;
        Some(number)
    }
}
