//! The file beside a program that holds its symbols: a PDB, a `.dSYM`, or what `objcopy --only-keep-debug` writes.

use std::io::Cursor;

use object::{BinaryFormat, File, Object, ObjectKind};
use pdb2::{FallibleIterator, PDB, SymbolData};

use crate::model::Pair;
use crate::source::object::names::file_name;

pub enum DebugFile {
    /// The bytes of an ELF or Mach-O file that holds the program's DWARF.
    Dwarf(Vec<u8>),
    Pdb(Vec<PdbSymbol>),
}

pub struct PdbSymbol {
    pub name: Vec<u8>,
    /// Its address, counted from the image's base.
    pub offset: u32,
    pub size: u32,
    pub is_local: bool,
}

impl DebugFile {
    /// Where the debug file of a program called `name` may be, relative to the program's folder.
    pub fn names(program: &[u8], name: &str) -> Vec<String> {
        let Some(file) = File::parse(program).ok().filter(|it| it.kind() != ObjectKind::Relocatable) else {
            return Vec::new();
        };
        match file.format() {
            BinaryFormat::Pe => {
                let own = format!("{}.pdb", name.rsplit_once('.').map_or(name, |(stem, _)| stem));
                file.pdb_info().ok().flatten().map_or(Vec::new(), |stated| vec![own, file_name(stated.path())])
            }
            BinaryFormat::Elf if !file.has_debug_symbols() => {
                let stated = file.gnu_debuglink().ok().flatten().map(|(link, _)| file_name(link));
                let beside = stated.into_iter().flat_map(|link| [format!(".debug/{link}"), link]);
                [format!("{name}.debug"), format!("{name}.dbg")].into_iter().chain(beside).collect()
            }
            BinaryFormat::MachO => vec![format!("{name}.dSYM/Contents/Resources/DWARF/{name}")],
            _ => Vec::new(),
        }
    }

    /// None if it is damaged or belongs to another build, whose names would be wrong.
    pub fn read(program: &[u8], candidate: Vec<u8>) -> Option<DebugFile> {
        let file = File::parse(program).ok()?;
        if let Some(stated) = file.pdb_info().ok().flatten() {
            return pdb_symbols(&candidate, stated.guid()).ok().flatten().map(DebugFile::Pdb);
        }
        let debug = File::parse(&*candidate).ok()?;
        let belongs = match (file.build_id().ok()?, file.gnu_debuglink().ok()?) {
            (Some(id), _) => debug.build_id().ok()? == Some(id),
            (None, Some((_, checksum))) => {
                let mut crc = flate2::Crc::new();
                crc.update(&candidate);
                crc.sum() == checksum
            }
            (None, None) => Pair::new(&file, &debug).map(|it| it.mach_uuid().ok().flatten()).agrees(),
        };
        belongs.then_some(DebugFile::Dwarf(candidate))
    }
}

/// The public symbols have the mangled names, and the modules have the sizes and the statics.
fn pdb_symbols(bytes: &[u8], guid: [u8; 16]) -> pdb2::Result<Option<Vec<PdbSymbol>>> {
    let mut pdb = PDB::open(Cursor::new(bytes))?;
    if pdb.pdb_information()?.guid.to_bytes_le() != guid {
        return Ok(None);
    }
    let addresses = pdb.address_map()?;
    let mut public = Vec::new();
    let mut private = Vec::new();
    let mut add = |symbol: pdb2::Symbol<'_>| {
        let (list, name, offset, size, is_global) = match symbol.parse() {
            Ok(SymbolData::Public(it)) => (&mut public, it.name, it.offset, 0, true),
            Ok(SymbolData::Procedure(it)) => (&mut private, it.name, it.offset, it.len, it.global),
            Ok(SymbolData::Data(it)) => (&mut private, it.name, it.offset, 0, it.global),
            _ => return Ok(()),
        };
        let name = name.as_bytes().to_vec();
        let is_local = !is_global;
        list.extend(offset.to_rva(&addresses).map(|offset| PdbSymbol { name, offset: offset.0, size, is_local }));
        Ok(())
    };
    pdb.global_symbols()?.iter().for_each(&mut add)?;
    let information = pdb.debug_information()?;
    let mut modules = information.modules()?;
    while let Some(module) = modules.next()? {
        if let Some(module) = pdb.module_info(&module)? {
            module.symbols()?.for_each(&mut add)?;
        }
    }
    let sizes: foldhash::HashMap<u32, u32> = private.iter().map(|symbol| (symbol.offset, symbol.size)).collect();
    let named: foldhash::HashSet<u32> = public.iter().map(|symbol| symbol.offset).collect();
    public.iter_mut().for_each(|symbol| symbol.size = sizes.get(&symbol.offset).copied().unwrap_or(0));
    public.extend(private.into_iter().filter(|symbol| !named.contains(&symbol.offset)));
    Ok(Some(public))
}
