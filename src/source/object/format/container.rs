//! Tells files apart by their first bytes, and opens archives.

use object::read::archive::{ArchiveFile, ArchiveMember};
use object::read::macho::{FatArch, MachOFatFile32, MachOFatFile64};
use object::{File, FileKind, Object, ObjectKind};
use rayon::prelude::*;

use super::{Fault, read_image};
use crate::source::object::image::{Holds, Image};

/// Code that is there, but that we cannot compare.
pub struct Unreadable {
    pub bytes: u64,
    pub reason: &'static str,
}

#[derive(Default)]
pub struct Contents<'a> {
    pub images: Vec<Image<'a>>,
    pub unreadable: Vec<Unreadable>,
}

const BITCODE: &str = "it holds bitcode for link-time optimization, not machine code: compare the linked program";
const PE: &str = "a Windows program keeps its symbols in a separate file: compare its .obj or .lib files";
const THIN: &str = "a thin archive only names its members: compare the object files themselves";
const NO_SECTIONS: &str = "it was stripped of its symbols and its table of sections";

enum Kind {
    Object,
    Archive,
    Universal,
    Unreadable(&'static str),
}

fn kind_of(head: &[u8]) -> Option<Kind> {
    Some(match head {
        [0x7f, b'E', b'L', b'F', ..] => Kind::Object,
        [0xce | 0xcf, 0xfa, 0xed, 0xfe, ..] | [0xfe, 0xed, 0xfa, 0xce | 0xcf, ..] => Kind::Object,
        // A Java class starts the same way, and goes on with a larger number.
        [0xca, 0xfe, 0xba, 0xbe | 0xbf, 0, 0, 0, 1..20, ..] => Kind::Universal,
        [b'B', b'C', 0xc0, 0xde, ..] | [0xde, 0xc0, 0x17, 0x0b, ..] => Kind::Unreadable(BITCODE),
        // Both a large COFF object and the output of `cl /GL` start this way.
        [0, 0, 0xff, 0xff, 1 | 2, 0, ..] if FileKind::parse(head).is_err() => Kind::Unreadable(BITCODE),
        [0, 0, 0xff, 0xff, 2, 0, ..] => Kind::Object,
        [b'M', b'Z', rest @ ..] if rest.iter().take(14).any(|&byte| byte == 0) => Kind::Unreadable(PE),
        _ if head.starts_with(b"!<arch>\n") => Kind::Archive,
        _ if head.starts_with(b"!<thin>\n") => Kind::Unreadable(THIN),
        // COFF has only a machine number to go by, and the absence of a program's header.
        _ if matches!(FileKind::parse(head), Ok(FileKind::Coff)) && head.get(16..18) == Some(&[0, 0]) => Kind::Object,
        _ => return None,
    })
}

/// Whether a file that starts with these bytes holds compiled code. The first 64 are enough.
pub fn recognizes(head: &[u8]) -> bool {
    kind_of(head).is_some()
}

pub fn read(bytes: &[u8]) -> Result<Contents<'_>, String> {
    let read = match kind_of(bytes) {
        None => return Err("this is not an object file, an archive or a program".to_owned()),
        Some(Kind::Archive) => read_archive(bytes),
        Some(Kind::Universal) => return read(only_slice(bytes).map_err(|fault| fault.to_string())?),
        Some(_) => read_one(bytes, String::new()),
    };
    read.map_err(|fault| format!("the file is damaged: {fault}"))
}

fn only_slice(bytes: &[u8]) -> Result<&[u8], Fault> {
    let slices: Vec<_> = match bytes[3] {
        0xbe => MachOFatFile32::parse(bytes)?.arches().iter().map(|arch| arch.data(bytes)).collect(),
        _ => MachOFatFile64::parse(bytes)?.arches().iter().map(|arch| arch.data(bytes)).collect(),
    };
    match slices[..] {
        // One header inside another could go on without end.
        [Ok(slice)] if !matches!(kind_of(slice), Some(Kind::Universal)) => Ok(slice),
        [_] => Err("the file is damaged: its one architecture is not where its header says".into()),
        _ => Err("the file holds several architectures: take one out with `lipo -thin`".into()),
    }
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
        let name = String::from_utf8_lossy(member.name()).into_owned();
        let read = member.data(bytes).map_err(Fault::from).and_then(|bytes| read_one(bytes, name.clone()));
        read.map_err(|fault| format!("member {name}: {fault}"))
    };
    let mut all = Contents::default();
    for contents in members.par_iter().map(read_member).collect::<Vec<_>>() {
        let contents = contents?;
        all.images.extend(contents.images);
        all.unreadable.extend(contents.unreadable);
    }
    Ok(all)
}

fn read_one(bytes: &[u8], member: String) -> Result<Contents<'_>, Fault> {
    let unreadable =
        |reason| Contents { unreadable: vec![Unreadable { bytes: bytes.len() as u64, reason }], ..Contents::default() };
    let file = match kind_of(bytes) {
        Some(Kind::Object) => File::parse(bytes)?,
        Some(Kind::Unreadable(reason)) => return Ok(unreadable(reason)),
        Some(_) => return Ok(unreadable("it holds another archive: unpack it first")),
        None if member.ends_with(".o") || member.ends_with(".obj") => return Err("not an object file".into()),
        // An archive may also hold metadata, and the names that a Windows library exports.
        None => return Ok(Contents::default()),
    };
    if file.kind() != ObjectKind::Relocatable && file.sections().next().is_none() {
        return Ok(unreadable(NO_SECTIONS));
    }
    let image = read_image(&file, member)?;
    let has_code = image.sections.iter().any(|section| section.holds == Holds::Code);
    if !has_code && image.symbols.iter().any(|symbol| symbol.spelling == b"__gnu_lto_slim") {
        return Ok(unreadable(BITCODE));
    }
    Ok(Contents { images: vec![image], ..Contents::default() })
}
