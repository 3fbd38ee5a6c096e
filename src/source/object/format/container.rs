//! Tells files apart by their first bytes, and opens archives.

use object::macho::{FatArch32, FatArch64};
use object::read::archive::{ArchiveFile, ArchiveMember};
use object::read::macho::{FatArch, MachOFatFile};
use object::{BinaryFormat, File, FileKind, Object, ObjectSection};
use rayon::prelude::*;

use super::{DebugFile, Fault, read_image};
use crate::source::object::image::{Image, SectionKind};
use crate::source::object::names;

/// A file or a member of an archive that can be compared only as bytes.
pub struct Opaque<'a> {
    pub member: String,
    pub bytes: &'a [u8],
    /// If it holds code, why that cannot be read.
    pub reason: Option<&'static str>,
}

#[derive(Default)]
pub struct Contents<'a> {
    pub images: Vec<Image<'a>>,
    pub opaque: Vec<Opaque<'a>>,
}

const BITCODE: &str = "it holds bitcode for link-time optimization, not machine code: compare the linked program";
const THIN: &str = "a thin archive only names its members: compare the object files themselves";

enum Kind {
    Object,
    Archive,
    ThinArchive,
    Universal,
    Bitcode,
}

fn kind_of(head: &[u8]) -> Option<Kind> {
    Some(match head {
        [0x7f, b'E', b'L', b'F', ..] => Kind::Object,
        [0xce | 0xcf, 0xfa, 0xed, 0xfe, ..] | [0xfe, 0xed, 0xfa, 0xce | 0xcf, ..] => Kind::Object,
        // A Java class starts the same way, and goes on with a larger number.
        [0xca, 0xfe, 0xba, 0xbe | 0xbf, 0, 0, 0, 1..20, ..] => Kind::Universal,
        [b'B', b'C', 0xc0, 0xde, ..] | [0xde, 0xc0, 0x17, 0x0b, ..] => Kind::Bitcode,
        // Both a large COFF object and the output of `cl /GL` start this way.
        [0, 0, 0xff, 0xff, 1 | 2, 0, ..] if FileKind::parse(head).is_err() => Kind::Bitcode,
        [0, 0, 0xff, 0xff, 2, 0, ..] => Kind::Object,
        [b'M', b'Z', rest @ ..] if rest.iter().take(14).any(|&byte| byte == 0) => Kind::Object,
        _ if head.starts_with(b"!<arch>\n") => Kind::Archive,
        _ if head.starts_with(b"!<thin>\n") => Kind::ThinArchive,
        // COFF has only a machine number to go by, and the absence of a program's header.
        _ if matches!(FileKind::parse(head), Ok(FileKind::Coff)) && head.get(16..18) == Some(&[0, 0]) => Kind::Object,
        _ => return None,
    })
}

/// Whether a file that starts with these bytes holds compiled code. The first 64 are enough.
pub fn recognizes(head: &[u8]) -> bool {
    kind_of(head).is_some()
}

pub fn read<'a>(bytes: &'a [u8], debug: Option<&'a DebugFile>) -> Result<Contents<'a>, String> {
    let read = match kind_of(bytes) {
        None => return Err("this is not an object file, an archive or a program".to_owned()),
        Some(Kind::ThinArchive) => return Err(THIN.to_owned()),
        Some(Kind::Archive) => read_archive(bytes),
        Some(Kind::Universal) => Err("it holds one universal file in another".into()),
        Some(_) => read_one(bytes, String::new(), debug),
    };
    read.map_err(|fault| format!("the file is damaged: {fault}"))
}

/// Whether a file's own bytes are its whole content. A thin archive's members are other files.
pub fn is_self_contained(bytes: &[u8]) -> bool {
    !matches!(kind_of(bytes), Some(Kind::ThinArchive))
}

/// The type and subtype of the processor that a Mach-O file is for.
pub type Processor = (u32, u32);

pub fn processor(thin: &[u8]) -> Processor {
    let word = |at: usize| thin.get(at..).and_then(<[u8]>::first_chunk).map_or(0, |word| u32::from_le_bytes(*word));
    (word(4), word(8))
}

type Slices<'a> = Vec<(Processor, &'a [u8])>;

/// The files that a universal Mach-O file holds. None for any other file.
pub fn slices(bytes: &[u8]) -> Option<Result<Slices<'_>, String>> {
    fn read<'a, Arch: FatArch>(bytes: &'a [u8]) -> object::Result<Slices<'a>> {
        let slice = |arch: &Arch| Ok(((arch.cputype().0, arch.cpusubtype().0), arch.data(bytes)?));
        MachOFatFile::<Arch>::parse(bytes)?.arches().iter().map(slice).collect()
    }
    let Some(Kind::Universal) = kind_of(bytes) else { return None };
    let slices = if bytes[3] == 0xbe { read::<FatArch32>(bytes) } else { read::<FatArch64>(bytes) };
    Some(slices.map_err(|fault| format!("the file is damaged: {fault}")))
}

fn read_archive<'a>(bytes: &'a [u8]) -> Result<Contents<'a>, Fault> {
    let archive = ArchiveFile::parse(bytes)?;
    // An archive that was cut between two members looks whole, but for its index.
    for symbol in archive.symbols()?.into_iter().flatten() {
        if symbol?.offset().0 >= bytes.len() as u64 {
            return Err("its index names a member past its end".into());
        }
    }
    let members = archive.members().collect::<Result<Vec<_>, _>>()?;
    let read_member = |member: &ArchiveMember<'a>| {
        let name = names::file_name(member.name());
        let read = member.data(bytes).map_err(Fault::from).and_then(|bytes| read_one(bytes, name.clone(), None));
        read.map_err(|fault| format!("member {name}: {fault}"))
    };
    let mut all = Contents::default();
    for contents in members.par_iter().map(read_member).collect::<Vec<_>>() {
        let contents = contents?;
        all.images.extend(contents.images);
        all.opaque.extend(contents.opaque);
    }
    Ok(all)
}

fn read_one<'a>(bytes: &'a [u8], member: String, debug: Option<&'a DebugFile>) -> Result<Contents<'a>, Fault> {
    let reason = match kind_of(bytes) {
        Some(Kind::Object) => {
            let file = File::parse(bytes)?;
            if is_debug_file(&file) {
                return Ok(Contents::default());
            }
            // A damaged debug file loses only its names.
            let read = |debug| read_image(&file, bytes, member.clone(), debug);
            let image = read(debug).or_else(|fault| debug.map_or(Err(fault), |_| read(None)))?;
            let is_slim = || image.symbols.iter().any(|symbol| symbol.spelling == b"__gnu_lto_slim");
            let mut code = image.sections.iter().filter(|section| section.kind == SectionKind::Code);
            if code.any(|section| section.size > 0) || !is_slim() {
                return Ok(Contents { images: vec![image], ..Contents::default() });
            }
            Some(BITCODE)
        }
        Some(Kind::Bitcode) => Some(BITCODE),
        Some(_) => Some("it holds another archive: unpack it first"),
        None if member.ends_with(".o") || member.ends_with(".obj") => return Err("not an object file".into()),
        // An archive may also hold metadata, and the names that a Windows library exports.
        None => None,
    };
    Ok(Contents { opaque: vec![Opaque { member, bytes, reason }], ..Contents::default() })
}

/// A file of debug information has the sizes of code and data but not their bytes. It may keep the unwind tables.
fn is_debug_file(file: &File<'_>) -> bool {
    use object::SectionKind::{Data, ReadOnlyData, ReadOnlyString, Text, Tls};
    let is_hollow = |section: &object::Section<'_, '_>| section.file_range().is_none_or(|(start, _)| start == 0);
    let is_content = |section: &object::Section<'_, '_>| {
        matches!(section.kind(), Text | Data | ReadOnlyData | ReadOnlyString | Tls)
            && section.size() > 0
            && !section.name().is_ok_and(|name| name.ends_with("eh_frame"))
    };
    file.format() != BinaryFormat::Pe
        && file.section_by_name(".text").is_some_and(|text| text.size() > 0 && is_hollow(&text))
        && file.sections().filter(is_content).all(|section| is_hollow(&section))
}
