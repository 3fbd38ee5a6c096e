//! The `asm.<collection>/{base,diff}` folders that superpmi.py writes beside its results.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::attach_listings;
use crate::compare::Rules;
use crate::error::{Error, Result};
use crate::io::files;
use crate::model::{Measurement, Method, Pair, Side};
use crate::source::dotnet::file::{MAX_LISTING_BYTES, only_listing};

/// Whether a folder has no tag, and which rerun made it. The folder with the greatest rank is likeliest to be right.
type Rank = (bool, u32);
/// The `asm.*` folders of one parent, under each name in lower case that their collection may have.
type Index = BTreeMap<String, Vec<(Rank, PathBuf)>>;

/// The collections that a folder named `asm.[<tag>.]<collection>[.<rerun>]` may be for, the likeliest first.
pub fn readings(folder: &str) -> Vec<(&str, Rank)> {
    let Some(name) = folder.get(..4).filter(|prefix| prefix.eq_ignore_ascii_case("asm.")).map(|_| &folder[4..]) else {
        return Vec::new();
    };
    let rerun = name.rsplit_once('.').and_then(|(stem, number)| Some((stem, number.parse().ok()?)));
    let mut readings = Vec::new();
    for (name, rerun) in rerun.into_iter().chain([(name, 0)]) {
        readings.push((name, (true, rerun)));
        readings.extend(name.match_indices('.').map(|(at, _)| (&name[at + 1..], (false, rerun))));
    }
    readings
}

/// `None` unless the folder may be this collection's.
pub fn folder_rank(folder: &str, collection: &str) -> Option<Rank> {
    readings(folder).into_iter().find(|(name, _)| name.eq_ignore_ascii_case(collection)).map(|(_, rank)| rank)
}

/// The `asm.*` folder that holds a listing.
pub fn folder_of(file: &Path) -> Option<&Path> {
    let side = file.parent()?;
    let folder = side.parent()?;
    let side_name = side.file_name()?;
    let is_side = Side::BOTH.iter().any(|side| side_name.eq_ignore_ascii_case(side.name()));
    let prefix = folder.file_name()?.as_encoded_bytes().get(..4)?;
    (is_side && prefix.eq_ignore_ascii_case(b"asm.")).then_some(folder)
}

pub fn parent_of(file: &Path) -> &Path {
    file.parent().filter(|parent| *parent != Path::new("")).unwrap_or(Path::new("."))
}

/// Lists each parent folder once, however many results it holds.
#[derive(Default)]
pub struct Sidecars(Mutex<BTreeMap<PathBuf, Index>>);

impl Sidecars {
    /// The folders beside `file` that may hold a collection's listings, the likeliest last.
    pub fn beside(&self, file: &Path, collection: &str) -> Result<Vec<PathBuf>> {
        let parent = parent_of(file);
        let mut known = self.0.lock().expect("no reader panics");
        if !known.contains_key(parent) {
            let mut index = Index::new();
            for entry in parent.read_dir().map_err(Error::cannot("search", parent))?.flatten() {
                for (name, rank) in readings(&entry.file_name().to_string_lossy()) {
                    index.entry(name.to_ascii_lowercase()).or_default().push((rank, entry.path()));
                }
            }
            index.values_mut().for_each(|folders| folders.sort());
            known.insert(parent.to_owned(), index);
        }
        let folders = known[parent].get(&collection.to_ascii_lowercase()).into_iter().flatten();
        Ok(folders.map(|(_, folder)| folder.clone()).collect())
    }
}

/// Describes the changed methods from the one of `folders` that belongs to this run.
pub fn attach(measurement: &mut Measurement, folders: &[PathBuf], rules: Rules) {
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
    if let Some(folder) = folders.iter().max_by_key(|folder| if folders.len() == 1 { 0 } else { fits(folder) }) {
        attach_listings(measurement, rules, |method| read(folder, method));
    }
    measurement.normalize();
}

/// The highest context that has a listing in the folder.
pub fn last_context(folder: &Path) -> Option<u32> {
    let entries = folder.join(Side::Diff.name()).read_dir().ok()?.flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.strip_suffix(".dasm")?.parse().ok()).max()
}

fn read(folder: &Path, method: &Method) -> Result<Option<Pair<Vec<u8>>>, String> {
    let paths = Pair::of(|side: Side| folder.join(side.name()).join(format!("{}.dasm", method.context)));
    if !paths.base.is_file() || !paths.diff.is_file() {
        return Ok(None);
    }
    // The reason goes into the job file, which holds no paths.
    paths.try_map(|path| files::read(&path, MAX_LISTING_BYTES)).map(Some).map_err(|error| error.reason().to_owned())
}
