//! Which sections a program loads, what each holds, and where it is taken to be.

use object::{BinaryFormat, File, Object, ObjectSection, SectionFlags, SectionKind, elf, macho, pe};

use super::Fault;
use crate::source::object::image::{Holds, Section, THREAD_LOCALS};

/// The pages left free between an object's sections, so that the address in `net[year - 1970]` is not inside another.
const GAP: u64 = 1 << 8;
const PAGE: u64 = 1 << 12;

pub struct Layout<'a> {
    pub sections: Vec<Section<'a>>,
    /// By the file's own index: what to add to the file's addresses. None for a section that is not loaded.
    pub shifts: Vec<Option<u64>>,
}

pub fn lay_out<'a>(file: &File<'a>, is_linked: bool) -> Result<Layout<'a>, Fault> {
    // All the gaps of 32-bit code have to fit in a part of its addresses.
    let room = if file.is_64() { GAP } else { (1 << 30) / PAGE / (file.sections().count() as u64 + 1) };
    let gap = room.clamp(1, GAP) * PAGE;
    let (mut sections, mut shifts, mut free) = (Vec::new(), Vec::new(), gap);
    for section in file.sections() {
        shifts.resize(section.index().0 + 1, None);
        let name = section.name_bytes()?;
        let Some(holds) = holds(&section, name, is_linked) else { continue };
        if is_linked && file.format() == BinaryFormat::Elf && is_thread_local(section.kind()) {
            shifts[section.index().0] = Some(THREAD_LOCALS);
            continue;
        }
        // Mach-O objects come with addresses, which their code relies on.
        let has_address = is_linked || file.format() == BinaryFormat::MachO;
        let address = if has_address { section.address() } else { free };
        let (bytes, size) = (section.data()?, section.size());
        let end = address.checked_add(size).filter(|&end| end < u64::MAX - 4 * gap).ok_or("a section is too large")?;
        free = end.next_multiple_of(PAGE) + gap;
        shifts[section.index().0] = Some(address.wrapping_sub(section.address()));
        // A file of debug information keeps the sizes of the code, and none of its bytes.
        if holds == Holds::Code && (bytes.len() as u64) < size {
            shifts[section.index().0] = None;
        } else if size > 0 {
            sections.push(Section { name, address, size, bytes, holds });
        }
    }
    sections.sort_by_key(|section| section.address);
    if sections.windows(2).any(|pair| pair[0].end() > pair[1].address) {
        return Err("two sections have the same addresses".into());
    }
    Ok(Layout { sections, shifts })
}

pub fn is_thread_local(kind: SectionKind) -> bool {
    matches!(kind, SectionKind::Tls | SectionKind::UninitializedTls)
}

fn holds(section: &object::Section<'_, '_>, name: &[u8], is_linked: bool) -> Option<Holds> {
    let (is_loaded, is_code, is_written) = match section.flags() {
        SectionFlags::Elf { sh_flags, .. } => (
            sh_flags.contains(elf::SHF_ALLOC),
            sh_flags.contains(elf::SHF_EXECINSTR),
            sh_flags.contains(elf::SHF_WRITE) && !name.starts_with(b".data.rel.ro"),
        ),
        SectionFlags::MachO { flags, .. } => (
            !flags.contains(macho::S_ATTR_DEBUG),
            section.kind() == SectionKind::Text,
            matches!(name, b"__data" | b"__bss" | b"__common") || name.starts_with(b"__thread"),
        ),
        SectionFlags::Coff { characteristics } => (
            !characteristics.intersects(pe::IMAGE_SCN_MEM_DISCARDABLE | pe::IMAGE_SCN_LNK_REMOVE),
            characteristics.intersects(pe::IMAGE_SCN_CNT_CODE | pe::IMAGE_SCN_MEM_EXECUTE),
            characteristics.contains(pe::IMAGE_SCN_MEM_WRITE),
        ),
        _ => return None,
    };
    // No code refers to these, and they have many relocations.
    let describes_frames = matches!(name, b".eh_frame" | b"__eh_frame" | b"__compact_unwind" | b".pdata");
    let names_compiler = name == b".rdata$zzz";
    if !is_code && (!is_loaded || describes_frames && !is_linked || names_compiler) || !is_loaded && is_linked {
        return None;
    }
    Some(match name {
        b".plt" | b".plt.got" | b".plt.sec" | b".iplt" | b"__stubs" | b"__auth_stubs" | b"__stub_helper"
            if is_linked && is_code =>
        {
            Holds::Stubs
        }
        _ if is_code => Holds::Code,
        b".got" | b".got.plt" | b"__got" | b"__auth_got" | b"__la_symbol_ptr" | b"__thread_ptrs" => Holds::Got,
        _ if is_written => Holds::Variables,
        b"__cstring" => Holds::Strings,
        _ if !is_linked && memchr::memmem::find(name, b".str1.").is_some() => Holds::Strings,
        _ => Holds::Constants,
    })
}
