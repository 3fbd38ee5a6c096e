//! The `asm.<collection>/{base,diff}` folders that superpmi.py writes beside its results.

use std::path::{Path, PathBuf};

use super::attach_listings;
use crate::compare::Rules;
use crate::error::{Error, Result};
use crate::io::files;
use crate::model::{Measurement, Method, Pair, Side};
use crate::source::dotnet::file::{MAX_LISTING_BYTES, only_listing};

/// Whether a folder is `asm.[<tag>.]<collection>[.<rerun>]`. If so, a key by which the likeliest sorts last.
pub fn folder_rank(folder: &str, collection: &str) -> Option<(bool, u32)> {
    let name = folder.get(..4).filter(|prefix| prefix.eq_ignore_ascii_case("asm.")).map(|_| &folder[4..])?;
    let rerun = name.rsplit_once('.').and_then(|(stem, number)| Some((stem, number.parse().ok()?)));
    [Some((name, 0)), rerun].into_iter().flatten().find_map(|(name, rerun)| {
        let tag = files::strip_suffix(name, collection).filter(|tag| tag.is_empty() || tag.ends_with('.'))?;
        Some((tag.is_empty(), rerun))
    })
}

/// Describes the changed methods from the listings beside `file`, if there are any.
pub fn attach_sidecar(measurement: &mut Measurement, file: &Path, collection: &str, rules: Rules) -> Result<()> {
    let parent = file.parent().filter(|parent| *parent != Path::new("")).unwrap_or(Path::new("."));
    let mut folders = Vec::new();
    if !measurement.methods.is_empty() {
        for entry in parent.read_dir().map_err(Error::cannot("search", parent))?.flatten() {
            folders
                .extend(folder_rank(&entry.file_name().to_string_lossy(), collection).map(|rank| (rank, entry.path())));
        }
    }
    folders.sort();
    // A rerun leaves the earlier folders behind. The right one has the sizes that the rows have.
    let fits = |folder: &PathBuf| {
        let sized =
            measurement.methods.iter().filter_map(|method| Some((read(folder, method).ok()??, method.bytes))).take(20);
        sized
            .filter(|(texts, bytes)| {
                texts.as_ref().try_map(|text| only_listing(text).map(|listing| listing.bytes)) == Ok(*bytes)
            })
            .count()
    };
    let is_only = folders.len() == 1;
    let best =
        folders.into_iter().map(|(_, folder)| folder).max_by_key(|folder| if is_only { 0 } else { fits(folder) });
    if let Some(folder) = best {
        attach_listings(measurement, rules, |method| read(&folder, method));
    }
    measurement.normalize();
    Ok(())
}

fn read(folder: &Path, method: &Method) -> Result<Option<Pair<Vec<u8>>>, String> {
    let paths = Pair::of(|side: Side| folder.join(side.name()).join(format!("{}.dasm", method.context)));
    if !paths.base.is_file() || !paths.diff.is_file() {
        return Ok(None);
    }
    // The reason goes into the job file, which holds no paths.
    paths.try_map(|path| files::read(&path, MAX_LISTING_BYTES)).map(Some).map_err(|error| error.reason().to_owned())
}
