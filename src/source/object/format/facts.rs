//! What the linker's tables and the headers say, in words that hold no address.

use object::{BinaryFormat, ExportFlags, File, ImportFlags, NameOrOrdinal, Object};

use super::{elf, symbols};
use crate::source::object::image::Image;
use crate::source::object::names::without_folders;

#[derive(Default, PartialEq, Eq, Hash)]
pub struct Fact {
    /// A whole statement such as `needs libc.so.6`, or one such as `exports` that `symbol` completes.
    pub words: String,
    pub symbol: Vec<u8>,
    pub is_import: bool,
}

/// A damaged table gives what can be read of it.
pub fn facts(image: &Image<'_>) -> Vec<Fact> {
    let weakly = |is_weak: bool| if is_weak { " weakly" } else { "" };
    let Some(file) = image.is_linked.then(|| File::parse(image.file).ok()).flatten() else {
        let globals = image.symbols.iter().filter(|symbol| !symbol.is_local && symbol.is_named());
        let fact = globals.map(|symbol| {
            let verb = if symbol.address.is_some() { "defines" } else { "imports" };
            let flags = match (image.format, symbol.flags as u8, symbol.flags >> 8 & 0xf, symbol.flags >> 12) {
                // The visibility, a plain type (none, data or function), and a plain binding (such as global or weak).
                (BinaryFormat::Elf, visibility @ 0..4, 0..=2, 0..=3) => {
                    ["", " as internal", " as hidden", " as protected"][usize::from(visibility)].to_owned()
                }
                _ => format!(" with flags {:#x}", symbol.flags),
            };
            let words = format!("{verb}{}{flags}:", weakly(symbol.is_weak));
            Fact { words, symbol: symbol.spelling.to_vec(), is_import: symbol.address.is_none() }
        });
        return fact.collect();
    };
    let libraries = || file.import_libraries().into_iter().flatten().map_while(Result::ok);
    let settings = match &file {
        File::Elf32(elf) => elf::settings(elf, image),
        File::Elf64(elf) => elf::settings(elf, image),
        _ => libraries().map(|library| format!("needs {}", without_folders(library.name()))).collect(),
    };
    let mut facts = Vec::from_iter(settings.into_iter().map(|words| Fact { words, ..Fact::default() }));
    let spelling = |name: NameOrOrdinal<&[u8]>| match name {
        NameOrOrdinal::Name(name) => symbols::spelling(name, image).to_vec(),
        NameOrOrdinal::Ordinal(ordinal) => format!("#{ordinal}").into_bytes(),
    };
    let from =
        |source: &[u8]| if source.is_empty() { String::new() } else { format!(" ({})", without_folders(source)) };
    for import in file.imports().into_iter().flatten().map_while(Result::ok) {
        let version = if let ImportFlags::Elf { version, .. } = import.flags() { version } else { None };
        let words = format!("imports{}{}", weakly(import.is_weak()), from(version.unwrap_or(import.library())));
        facts.push(Fact { words, symbol: spelling(import.name()), is_import: true });
    }
    for export in file.exports().into_iter().flatten().map_while(Result::ok) {
        let version = if let ExportFlags::Elf { version, .. } = export.flags() { version } else { None };
        let words = format!("exports{}{}", weakly(export.is_weak()), from(version.unwrap_or_default()));
        facts.push(Fact { words, symbol: spelling(export.name()), is_import: false });
    }
    facts
}
