//! The listings in an `Asmdiffs_*.zip`, read without unpacking it.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use zip::ZipArchive;

use crate::error::{Error, Result};
use crate::io::files::{self, MIB};
use crate::io::unzip::{self, MAX_UNPACKED_BYTES};
use crate::model::{Pair, Side};
use crate::source::dotnet::file::MAX_LISTING_BYTES;

pub struct Archive {
    path: PathBuf,
    zip: ZipArchive<BufReader<File>>,
    /// The entry for each side, by `asm.*` folder and context.
    entries: BTreeMap<String, BTreeMap<u32, Pair<Option<usize>>>>,
}

impl Archive {
    pub fn open(path: &Path) -> Result<Archive> {
        let mut zip = unzip::open(path)?;
        let past = |what: String| Err(unzip::past_limit(path, what));
        let mut entries = BTreeMap::<_, BTreeMap<_, Pair<_>>>::new();
        let mut unpacked = 0_u64;
        for index in 0..zip.len() {
            let entry = zip.by_index_raw(index).map_err(Error::cannot("read it as a zip", path))?;
            let Some((folder, side, context)) = listing_path(&String::from_utf8_lossy(entry.name_raw())) else {
                continue;
            };
            unpacked = unpacked.saturating_add(entry.size());
            if entry.size() > MAX_LISTING_BYTES {
                return past(format!("{} MiB unpacked for one listing", MAX_LISTING_BYTES / MIB));
            } else if unpacked > MAX_UNPACKED_BYTES {
                return past(format!("{} MiB unpacked", MAX_UNPACKED_BYTES / MIB));
            }
            entries.entry(folder).or_default().entry(context).or_default()[side] = Some(index);
        }
        Ok(Archive { path: path.to_owned(), zip, entries })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn folders(&self) -> impl Iterator<Item = &str> {
        self.entries.keys().map(String::as_str)
    }

    /// `None` unless the zip has both sides.
    pub fn listings(&mut self, folder: &str, context: u32) -> Result<Option<Pair<Vec<u8>>>> {
        let indices = self.entries.get(folder).and_then(|contexts| contexts.get(&context)?.both());
        let read = |index| {
            let entry = self.zip.by_index(index).map_err(Error::cannot("unpack", &self.path))?;
            // Reading no more than the entry claims keeps the total within what `open` allowed.
            let size = entry.size();
            files::read_within(files::decode(std::io::Read::take(entry, size + 1)), size, MAX_LISTING_BYTES)
                .map_err(|reason| Error::in_file(&self.path, format_args!("{context}.dasm: {reason}")))
        };
        indices.map(|indices| indices.try_map(read)).transpose()
    }
}

/// Splits `asm.<collection>/<side>/<context>.dasm`. A zip made on Windows may have backslashes.
fn listing_path(name: &str) -> Option<(String, Side, u32)> {
    let mut parts = name.rsplit(['/', '\\']);
    let context = files::strip_suffix(parts.next()?, ".dasm")?.parse().ok()?;
    let side =
        parts.next().and_then(|name| Side::BOTH.into_iter().find(|side| side.name().eq_ignore_ascii_case(name)))?;
    Some((parts.next()?.to_owned(), side, context))
}
