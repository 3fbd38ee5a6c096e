//! One object file or linked program, in terms that no longer depend on its format.
//!
//! An object's sections are given addresses as if it were linked, so everything later works on addresses.

use std::ops::Range;

use object::{Architecture, BinaryFormat, FileFlags, RelocationFlags};

/// Where a linked program's thread-local variables are taken to be, since they have only offsets.
pub const THREAD_LOCALS: u64 = 1 << 62;
/// The import that stands for a library's own block of thread-local variables.
pub const THREAD_MODULE: &[u8] = b"_TLS_MODULE_BASE_";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SectionKind {
    Code,
    Constants,
    Variables,
    /// One entry for each function, which says how to unwind its frame.
    Unwind,
    /// What the unwind entries point at, such as the types that a function catches.
    Exceptions,
    /// The linker's jumps to imported functions.
    Stubs,
    /// The linker's table of addresses.
    Got,
    /// Another table of the linker's, which follows from the rest of the program.
    LinkerTable,
    /// What identifies a build, and so differs between any two.
    BuildId,
    /// A part of an object that only a linker or a compiler reads, or a program's payload.
    Unloaded,
}

pub struct Section<'a> {
    pub name: &'a [u8],
    pub address: u64,
    pub size: u64,
    /// Empty for a section that is filled with zeros at run time.
    pub bytes: &'a [u8],
    pub kind: SectionKind,
    pub is_writable: bool,
    pub align: u64,
    pub linkage: Linkage<'a>,
}

/// What an object tells the linker about one of its sections.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Linkage<'a> {
    /// The format's own bits for its type and permissions.
    pub flags: u64,
    /// The name of its COMDAT group in ELF, or of its segment in Mach-O.
    pub group: &'a [u8],
    /// ELF's size of an entry, or COFF's rule for choosing among copies.
    pub size_or_selection: u64,
    /// The index of the section that it is kept or dropped with.
    pub follows: Option<u32>,
    /// The index of the first section of its group in ELF, which need not be a COMDAT group.
    pub first_of_group: Option<u32>,
}

impl<'a> Section<'a> {
    /// A section that the file has no header for.
    pub fn synthetic(name: &'a [u8], range: Range<u64>, bytes: &'a [u8], kind: SectionKind) -> Self {
        let size = range.end - range.start;
        let is_writable = kind == SectionKind::Variables;
        Section { name, address: range.start, size, bytes, kind, is_writable, align: 1, linkage: Linkage::default() }
    }

    /// Some of its addresses, as a section of their own.
    pub fn part(&self, range: Range<u64>, kind: SectionKind) -> Self {
        Section { address: range.start, size: range.end - range.start, bytes: self.bytes_in(&range), kind, ..*self }
    }

    pub fn end(&self) -> u64 {
        self.address + self.size
    }

    pub fn range(&self) -> Range<u64> {
        self.address..self.end()
    }

    pub fn is_data(&self) -> bool {
        matches!(self.kind, SectionKind::Constants | SectionKind::Variables)
    }

    /// The bytes at some addresses, cut short where the section stores none.
    pub fn bytes_in(&self, range: &Range<u64>) -> &'a [u8] {
        let offset = |address: u64| address.wrapping_sub(self.address).min(self.bytes.len() as u64) as usize;
        self.bytes.get(offset(range.start)..offset(range.end)).unwrap_or_default()
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum SymbolKind {
    Function,
    Data,
    /// Only a name for an address, such as `_end` or a label in assembly.
    #[default]
    Mark,
    /// The compiler made the name up, or there is none. It only says where something starts.
    Label,
    /// Arm's `$d`: data starts here, in a section of code.
    DataInCode,
    Section,
}

#[derive(Debug, Clone, Default)]
pub struct Symbol<'a> {
    /// As the file has it.
    pub written: &'a [u8],
    /// Without what the format adds, such as an underscore or a version.
    pub spelling: &'a [u8],
    /// None for one that is in no section of this file.
    pub address: Option<u64>,
    /// An index into the sections of an object.
    pub section: Option<u32>,
    /// Its offset from the start of its section, or the number that the file states if it is in none.
    pub value: u64,
    /// Zero if unknown.
    pub size: u64,
    pub kind: SymbolKind,
    pub is_local: bool,
    pub is_weak: bool,
    /// The format's own bits for type, binding and visibility.
    pub flags: u32,
    /// The source file of a static.
    pub source: &'a [u8],
}

impl<'a> Symbol<'a> {
    pub fn unnamed(kind: SymbolKind, address: u64, size: u64) -> Self {
        Symbol { address: Some(address), size, kind, is_local: true, ..Symbol::default() }
    }

    pub fn is_named(&self) -> bool {
        matches!(self.kind, SymbolKind::Function | SymbolKind::Data | SymbolKind::Mark) && !self.spelling.is_empty()
    }
}

/// A symbol that has an address.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Defined {
    pub address: u64,
    /// An index into [`Image::symbols`].
    pub index: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Target {
    Address(u64),
    /// An index into [`Image::symbols`], and an addend.
    Symbol(u32, i64),
}

impl Target {
    pub fn plus(self, more: i64) -> Target {
        match self {
            Target::Address(address) => Target::Address(address.wrapping_add_signed(more)),
            Target::Symbol(index, addend) => Target::Symbol(index, addend.wrapping_add(more)),
        }
    }
}

/// How a reference reaches its target.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Via {
    Direct,
    Got,
    ThreadLocal,
    /// A type of relocation that we know only by its number.
    Other(u16),
}

/// What a type of relocation does.
#[derive(Debug, Clone, Copy)]
pub struct Field {
    pub via: Via,
    /// In bytes. Zero if the field is some bits of an instruction.
    pub width: u8,
    /// The field holds the target less its own address.
    pub is_relative: bool,
}

impl Field {
    pub const fn absolute(via: Via, width: u8) -> Self {
        Field { via, width, is_relative: false }
    }

    pub const fn relative(via: Via, width: u8) -> Self {
        Field { via, width, is_relative: true }
    }
}

/// A field that the linker or the loader fills in.
#[derive(Debug, Clone, Copy)]
pub struct Relocation {
    pub at: u64,
    pub target: Target,
    pub field: Field,
    /// The type that an object states, and the symbol that Mach-O subtracts.
    pub stated: Option<(RelocationFlags, Option<u32>)>,
}

impl Relocation {
    pub fn pointer(at: u64, target: Target, width: u8) -> Self {
        Relocation { at, target, field: Field::absolute(Via::Direct, width), stated: None }
    }
}

pub struct Image<'a> {
    /// Its name in an archive.
    pub member: String,
    pub file: &'a [u8],
    /// The file that holds its DWARF, if there is any.
    pub dwarf: Option<&'a [u8]>,
    pub format: BinaryFormat,
    pub architecture: Architecture,
    pub flags: FileFlags,
    pub platform: String,
    pub compiler: Option<String>,
    pub is_linked: bool,
    /// Linked for one address, so that it holds addresses as plain numbers.
    pub is_fixed: bool,
    /// Only its exports have symbols, which state no sizes, so much else may lie between one symbol and the next.
    pub has_only_exports: bool,
    pub is_big_endian: bool,
    pub pointer_width: u8,
    /// The address that offsets count from: that of the GOT in ELF, and of the image in PE. Zero if there is none.
    pub base: u64,
    /// What to add to an offset from the thread pointer to get an address among [`THREAD_LOCALS`].
    pub thread_pointer: Option<u64>,
    /// What the proof compares as raw bytes: all that a program loads and its payload, or an object's headers.
    pub verbatim: Vec<&'a [u8]>,
    /// In order of address.
    pub sections: Vec<Section<'a>>,
    /// In order of address.
    pub relocations: Vec<Relocation>,
    /// The relocations that fill nothing in, and only advise the linker.
    pub hints: Vec<Relocation>,
    pub symbols: Vec<Symbol<'a>>,
    /// The defined symbols. Of those at one address, the best name comes first.
    pub by_address: Vec<Defined>,
}

impl<'a> Image<'a> {
    pub fn section_at(&self, address: u64) -> Option<&Section<'a>> {
        let after = self.sections.partition_point(|section| section.address <= address);
        self.sections[..after].last().filter(|section| address < section.end())
    }

    pub fn kind_at(&self, address: u64) -> Option<SectionKind> {
        self.section_at(address).map(|section| section.kind)
    }

    /// The bytes at some addresses, cut short where the section that they start in stores none.
    pub fn bytes_in(&self, range: &Range<u64>) -> &'a [u8] {
        self.section_at(range.start).map_or(&[], |section| section.bytes_in(range))
    }

    /// The stored bytes from an address to the end of its section.
    pub fn bytes_from(&self, address: u64) -> &'a [u8] {
        self.bytes_in(&(address..u64::MAX))
    }

    pub fn number_at(&self, address: u64, width: u8) -> Option<u64> {
        Some(self.number(self.bytes_from(address).get(..width.into())?))
    }

    pub fn signed_at(&self, address: u64, width: u8) -> Option<i64> {
        Some(signed(self.number_at(address, width)?, u32::from(width) * 8))
    }

    /// Reads at most eight bytes in the image's byte order.
    pub fn number(&self, bytes: &[u8]) -> u64 {
        number(bytes, self.is_big_endian)
    }

    pub fn relocations_in(&self, range: &Range<u64>) -> &[Relocation] {
        let rest = &self.relocations[self.relocations.partition_point(|relocation| relocation.at < range.start)..];
        &rest[..rest.iter().take_while(|relocation| relocation.at < range.end).count()]
    }

    pub fn relocation_at(&self, address: u64) -> Option<&Relocation> {
        self.relocations_in(&(address..address.saturating_add(1))).first()
    }

    pub fn symbol(&self, index: u32) -> &Symbol<'a> {
        &self.symbols[index as usize]
    }

    /// Adds an import, and returns a target that stands for it.
    pub fn import(&mut self, spelling: &'a [u8]) -> Target {
        self.symbols.push(Symbol { written: spelling, spelling, ..Symbol::default() });
        Target::Symbol(self.symbols.len() as u32 - 1, 0)
    }

    fn defined_in(&self, range: &Range<u64>) -> &[Defined] {
        let rest = &self.by_address[self.by_address.partition_point(|it| it.address < range.start)..];
        &rest[..rest.iter().take_while(|it| it.address < range.end).count()]
    }

    /// The symbols at each address of a range that has any.
    pub fn aliases_in(&self, range: Range<u64>) -> impl Iterator<Item = &[Defined]> {
        self.defined_in(&range).chunk_by(|one, other| one.address == other.address)
    }

    pub fn symbols_in(&self, range: Range<u64>) -> impl DoubleEndedIterator<Item = (u64, &Symbol<'a>)> + Clone {
        self.defined_in(&range).iter().map(|it| (it.address, self.symbol(it.index)))
    }

    pub fn symbols_at(&self, address: u64) -> impl Iterator<Item = &Symbol<'a>> + Clone {
        self.symbols_in(address..address.saturating_add(1)).map(|(_, symbol)| symbol)
    }

    /// The symbols that only name an address, such as `_end`.
    pub fn marks_at(&self, address: u64) -> impl Iterator<Item = &Symbol<'a>> {
        self.symbols_at(address).filter(|symbol| symbol.kind == SymbolKind::Mark && symbol.is_named())
    }

    pub fn starts_symbol(&self, address: u64) -> bool {
        self.symbols_at(address)
            .any(|symbol| symbol.is_named() || symbol.size > 0 || symbol.kind == SymbolKind::Function)
    }

    pub fn address_of(&self, target: Target) -> Option<u64> {
        match target {
            Target::Address(address) => Some(address),
            Target::Symbol(index, addend) => Some(self.symbol(index).address?.wrapping_add_signed(addend)),
        }
    }

    /// Whether the file is ELF, the only format that says how long a symbol is.
    pub fn is_elf(&self) -> bool {
        self.format == BinaryFormat::Elf
    }
}

pub fn number(bytes: &[u8], is_big_endian: bool) -> u64 {
    let push = |number: u64, byte: &u8| number << 8 | u64::from(*byte);
    if is_big_endian { bytes.iter().fold(0, push) } else { bytes.iter().rev().fold(0, push) }
}

/// The value of the lowest `bits` bits, read as a signed number.
pub fn signed(value: u64, bits: u32) -> i64 {
    (value << (64 - bits)) as i64 >> (64 - bits)
}

pub fn without_trailing_zeros(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)]
}
