//! Opens zips within limits, and unpacks those in which a CI system hands over artifacts.

use std::fs::{self, File};
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use zip::ZipArchive;

use super::files::{MIB, strip_suffix};
use super::json::MAX_JSON_BYTES;
use crate::error::{Error, Result};

const MAX_ENTRIES: usize = 500_000;
const MAX_PACKED_BYTES: u64 = 1024 * MIB;
pub const MAX_UNPACKED_BYTES: u64 = 4096 * MIB;

pub fn past_limit(path: &Path, what: impl std::fmt::Display) -> Error {
    Error::in_file(path, format_args!("the zip is past the limit of {what}"))
}

pub fn open(path: &Path) -> Result<ZipArchive<BufReader<File>>> {
    let file = File::open(path).map_err(Error::cannot("open", path))?;
    if file.metadata().map_err(Error::cannot("open", path))?.len() > MAX_PACKED_BYTES {
        return Err(past_limit(path, format_args!("{} MiB", MAX_PACKED_BYTES / MIB)));
    }
    let zip = ZipArchive::new(BufReader::new(file)).map_err(Error::cannot("read it as a zip", path))?;
    let entries =
        count_entries(path, zip.central_directory_start()).map_err(Error::cannot("read it as a zip", path))?;
    if entries > MAX_ENTRIES {
        Err(past_limit(path, format_args!("{MAX_ENTRIES} entries")))
    } else if entries > zip.len() {
        Err(Error::in_file(path, "the zip holds two entries of one name, and only one could be read"))
    } else {
        Ok(zip)
    }
}

/// How many headers the central directory has. `ZipArchive` keeps only the last of those that share a name.
fn count_entries(path: &Path, directory: u64) -> io::Result<usize> {
    const NAME_EXTRA_AND_COMMENT_LENGTHS: [usize; 3] = [28, 30, 32];
    let mut file = BufReader::new(File::open(path)?);
    file.seek(SeekFrom::Start(directory))?;
    let mut header = [0; 46];
    let mut entries = 0;
    while file.read_exact(&mut header).is_ok() && header.starts_with(b"PK\x01\x02") {
        let lengths =
            NAME_EXTRA_AND_COMMENT_LENGTHS.map(|at| i64::from(u16::from_le_bytes([header[at], header[at + 1]])));
        file.seek_relative(lengths.iter().sum())?;
        entries += 1;
    }
    Ok(entries)
}

/// Writes the wanted entries below `folder` as plain files. `room` is how many bytes may still be written, and is
/// shared with the zips that this one holds.
pub(super) fn unpack(path: &Path, folder: &Path, is_wanted: fn(&Path) -> bool, room: &mut u64) -> Result<()> {
    let mut zip = open(path)?;
    let mut wanted = Vec::new();
    if zip.is_empty() {
        return Err(Error::in_file(path, "the zip is empty: the job that made it left no result"));
    }
    for index in 0..zip.len() {
        let entry = zip.by_index_raw(index).map_err(Error::cannot("read it as a zip", path))?;
        let name = String::from_utf8_lossy(entry.name_raw());
        if let Some(inner) = inner_path(&name).filter(|inner| is_wanted(inner)) {
            // Only a CSV is streamed, so any other file of this size would be refused after it was written.
            if entry.size() > MAX_JSON_BYTES && strip_suffix(&name, ".csv").is_none() {
                return Err(past_limit(path, format_args!("{} MiB for one file", MAX_JSON_BYTES / MIB)));
            }
            let too_large = || past_limit(path, format_args!("{} MiB unpacked", MAX_UNPACKED_BYTES / MIB));
            *room = room.checked_sub(entry.size()).ok_or_else(too_large)?;
            wanted.push((index, inner));
        }
    }
    for (index, inner) in wanted {
        let target = folder.join(&inner);
        let mut write = || -> io::Result<()> {
            let entry = zip.by_index(index)?;
            let size = entry.size();
            fs::create_dir_all(target.parent().unwrap_or(folder))?;
            // The byte past its claimed size makes the reader check the entry's checksum.
            let written = io::copy(&mut entry.take(size + 1), &mut File::create_new(&target)?)?;
            if written == size { Ok(()) } else { Err(io::Error::other("it is not the size that the zip says")) }
        };
        write().map_err(Error::cannot(&format!("unpack {}", inner.display()), path))?;
    }
    Ok(())
}

/// Keeps only the parts of a name that stay inside a folder. `None` for a folder, and for macOS's resource forks.
fn inner_path(name: &str) -> Option<PathBuf> {
    let parts = name.split(['/', '\\', ':']).filter(|part| !part.trim_matches(['.', ' ']).is_empty());
    (!name.ends_with(['/', '\\']) && !name.starts_with("__MACOSX/")).then(|| parts.collect())
}
