//! One side's file, and the file of debug information that lies beside it.

use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::io::files;
use crate::source::object::{DebugFile, SourceLines};

const FILE_LIMIT: u64 = 2048 * files::MIB;

pub struct Input {
    path: PathBuf,
    pub bytes: Vec<u8>,
    debug: Option<(PathBuf, DebugFile)>,
}

impl Input {
    pub fn read(path: &Path) -> Result<Input> {
        let bytes = files::read(path, FILE_LIMIT)?;
        let names = DebugFile::names(&bytes, &files::name_of(path));
        let mut candidates = names.iter().map(|name| path.with_file_name(name)).filter(|candidate| candidate.is_file());
        let debug = candidates.find_map(|candidate| {
            Some((candidate.clone(), DebugFile::read(&bytes, files::read(&candidate, FILE_LIMIT).ok()?)?))
        });
        Ok(Input { path: path.to_owned(), bytes, debug })
    }

    pub fn debug_file(&self) -> Option<&DebugFile> {
        self.debug.as_ref().map(|(_, debug)| debug)
    }

    /// Where `part`, a slice of this file or of its debug file, can be read again from disk.
    pub fn source_lines(&self, part: &[u8]) -> Option<SourceLines> {
        let (path, whole) = match &self.debug {
            Some((path, DebugFile::Dwarf(bytes))) => (path, bytes),
            _ => (&self.path, &self.bytes),
        };
        let start = whole.element_offset(part.first()?)? as u64;
        Some(SourceLines::new(path.clone(), start..start + part.len() as u64))
    }
}
