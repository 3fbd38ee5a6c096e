//! Which sections count, what each holds, and where it is taken to be.

use object::{BinaryFormat, File, Object, ObjectSection, SectionFlags, SectionIndex, elf, macho, pe};

use super::Fault;
use crate::source::object::image::{Image, Linkage, Section, SectionKind, THREAD_LOCALS};

/// The room that is left between an object's sections, so that a short jump out of one leads into no other.
const GAP: u64 = 1 << 12;

/// The sections that are ignored unless loaded: debug information, and notes on how the file was compiled.
/// A name must match exactly, except that a final `*` stands for any ending.
/// Every other section of an object is compared, whether or not we know its kind.
const FOR_TOOLS: [&str; 23] = [
    ".debug", ".debug_*", ".debug$*", ".zdebug_*", ".gnu.debuglto_*", ".gnu_debuglink", ".gnu_debugaltlink",
    ".gnu_debugdata", ".gdb_index", ".ctf", ".stack_sizes", ".gnu.warning.*", ".stab", ".stabstr", ".BTF", ".BTF.ext",
    ".comment", ".GCC.command.line", ".chks64", ".llvmcmd",
    // These hold indexes of symbols, which debug information shifts. They only guide the linker's optimizations.
    ".llvm_addrsig", ".llvm.call-graph-profile", "__llvm_addrsig",
];

/// For each of the file's section indexes: the index among the image's sections (none for a program's empty section),
/// and what to add to the file's addresses in that section.
pub struct Placed(Vec<Option<(Option<u32>, u64)>>);

impl Placed {
    pub fn index(&self, index: SectionIndex) -> Option<u32> {
        (*self.0.get(index.0)?)?.0
    }

    pub fn shift(&self, index: SectionIndex) -> Option<u64> {
        Some((*self.0.get(index.0)?)?.1)
    }
}

pub fn read<'a>(file: &File<'a>, image: &mut Image<'a>) -> Result<Placed, Fault> {
    let mut sections = Vec::new();
    let mut free = GAP;
    let mut thread_locals = None;
    for section in file.sections() {
        let name = section.name_bytes()?;
        let Some((kind, is_writable)) = classify(&section, name, image.is_linked) else { continue };
        let bytes = section.data()?;
        let size = section.size();
        let is_thread_local =
            matches!(section.flags(), SectionFlags::Elf { sh_flags, .. } if sh_flags.contains(elf::SHF_TLS));
        let address = match image.is_linked {
            true if is_thread_local => {
                THREAD_LOCALS
                    + u64::from(section.address().wrapping_sub(*thread_locals.get_or_insert(section.address())) as u32)
            }
            // Mach-O objects come with addresses, which their code relies on.
            false if image.format != BinaryFormat::MachO => free,
            _ => section.address(),
        };
        let end =
            address.checked_add(size).filter(|&end| end < u64::MAX - (1 << 20)).ok_or("a section is too large")?;
        free = end.next_multiple_of(GAP) + GAP;
        // Code that the file does not store is written at run time.
        let is_hollow = kind == SectionKind::Code && (bytes.len() as u64) < size;
        let kind = if is_hollow { SectionKind::Variables } else { kind };
        // The `object` crate lends the name only as long as `section` lives, so it is borrowed anew from the file.
        let group = section
            .segment_name_bytes()?
            .map_or(&[][..], |name| &image.file[super::range_in(image.file, name).start as usize..][..name.len()]);
        let flags = match section.flags() {
            SectionFlags::Elf { sh_type, sh_flags } => u64::from(sh_type.0) << 32 ^ sh_flags.0,
            SectionFlags::MachO { flags, reserved2 } => u64::from(reserved2) << 32 | u64::from(flags.0),
            SectionFlags::Coff { characteristics } => characteristics.0.into(),
            _ => 0,
        };
        let linkage = Linkage { flags, group, ..Linkage::default() };
        let kept = Section { name, address, size, bytes, kind, is_writable, align: section.align(), linkage };
        sections.push((section.index().0, address.wrapping_sub(section.address()), kept));
    }
    sections.sort_by_key(|(_, _, section)| (section.address, section.size));
    let mut placed = Placed(vec![None; file.sections().count() + 2]);
    for (index, shift, section) in sections {
        if image.sections.last().is_some_and(|last| last.end() > section.address && section.size > 0) {
            return Err("two sections have the same addresses".into());
        }
        // An empty section of an object still says something to the linker.
        let counts = section.size > 0 || !image.is_linked;
        placed.0[index] = Some((counts.then_some(image.sections.len() as u32), shift));
        image.sections.extend(counts.then_some(section));
    }
    Ok(placed)
}

pub fn is_for_tools(name: &[u8]) -> bool {
    let starts = |start: &str| name.starts_with(start.as_bytes());
    FOR_TOOLS.iter().any(|known| known.strip_suffix('*').map_or(name == known.as_bytes(), starts))
}

/// A section's kind and whether it is writable. None for one that does not count.
fn classify(section: &object::Section<'_, '_>, name: &[u8], is_linked: bool) -> Option<(SectionKind, bool)> {
    let (is_loaded, is_code, is_writable, is_table) = match section.flags() {
        SectionFlags::Elf { sh_type, sh_flags } => {
            use elf::*;
            let is_table = matches!(sh_type, SHT_SYMTAB | SHT_SYMTAB_SHNDX | SHT_STRTAB | SHT_GROUP)
                || matches!(sh_type, SHT_REL | SHT_RELA | SHT_CREL | SHT_RELR | SHT_DYNAMIC | SHT_DYNSYM)
                || matches!(sh_type, SHT_HASH | SHT_GNU_HASH | SHT_GNU_VERSYM | SHT_GNU_VERDEF | SHT_GNU_VERNEED);
            (sh_flags.contains(SHF_ALLOC), sh_flags.contains(SHF_EXECINSTR), sh_flags.contains(SHF_WRITE), is_table)
        }
        SectionFlags::MachO { flags, .. } => {
            let segment = section.segment_name_bytes().ok().flatten().unwrap_or_default();
            if segment == b"__DWARF" {
                return None;
            }
            let is_code =
                flags.contains(macho::S_ATTR_PURE_INSTRUCTIONS) || section.kind() == object::SectionKind::Text;
            (!flags.contains(macho::S_ATTR_DEBUG), is_code, segment != b"__TEXT" && segment != b"__LD", false)
        }
        SectionFlags::Coff { characteristics: flags } => {
            let is_dropped = flags.intersects(pe::IMAGE_SCN_MEM_DISCARDABLE | pe::IMAGE_SCN_LNK_REMOVE);
            let is_loaded = if is_linked { !is_for_tools(name) } else { !is_dropped };
            let is_code = flags.intersects(pe::IMAGE_SCN_CNT_CODE | pe::IMAGE_SCN_MEM_EXECUTE);
            (is_loaded, is_code, flags.contains(pe::IMAGE_SCN_MEM_WRITE), is_linked && name == b".reloc")
        }
        _ => return None,
    };
    let starts_with = |names: &[&str]| names.iter().any(|start| name.starts_with(start.as_bytes()));
    // gcc for Windows writes its own name into a loaded section, and lld makes a section of the gap up to a page's end.
    let is_filler = name == b".rdata$zzz" || is_linked && name == b".relro_padding" && section.file_range().is_none();
    if !is_loaded && (is_linked || is_table || is_for_tools(name)) || is_filler {
        return None;
    }
    let kind = match name {
        b".plt" | b".plt.got" | b".plt.sec" | b".iplt" if is_linked => SectionKind::Stubs,
        b"__stubs" | b"__auth_stubs" | b"__stub_helper" if is_linked => SectionKind::Stubs,
        b".got" | b".got.plt" if is_linked => SectionKind::Got,
        b"__got" | b"__auth_got" | b"__la_symbol_ptr" | b"__thread_ptrs" if is_linked => SectionKind::Got,
        b".eh_frame_hdr" | b"__unwind_info" => SectionKind::LinkerTable,
        b".note.gnu.build-id" | b".note.go.buildid" if is_linked => SectionKind::BuildId,
        _ if is_table => SectionKind::LinkerTable,
        _ if is_code => SectionKind::Code,
        _ if starts_with(&[".eh_frame", "__eh_frame", "__compact_unwind", ".pdata", ".ARM.exidx"]) => {
            SectionKind::Unwind
        }
        _ if starts_with(&[".gcc_except_table", "__gcc_except_tab", ".xdata", ".ARM.extab"]) => SectionKind::Exceptions,
        _ if !is_loaded => SectionKind::Unloaded,
        // The loader writes to these, but the program does not.
        _ if starts_with(&[".data.rel.ro", "__const", "__cfstring", "__objc_", ".init_array", ".fini_array"]) => {
            SectionKind::Constants
        }
        _ if is_writable => SectionKind::Variables,
        _ => SectionKind::Constants,
    };
    Some((kind, is_writable))
}
