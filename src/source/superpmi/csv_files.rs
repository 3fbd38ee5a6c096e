//! Which of the files found are details CSVs, which are copies, and which collections have lost theirs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use memchr::memmem;

use super::details;
use super::sidecar::{self, parent_of};
use crate::error::{Error, Result};
use crate::io::search::FoundFile;
use crate::io::table::SEPARATORS;
use crate::io::{files, names};
use crate::model::platform;

/// `libraries.pmi.mch_details.csv` is `libraries.pmi`.
pub fn collection_name(file_name: &str) -> &str {
    let renamed = || {
        file_name
            .rsplit_once('.')
            .and_then(|(stem, _)| files::strip_suffix(stem, ".csv").or(files::strip_suffix(stem, ".mch")))
    };
    let stem = names::before(file_name, ".csv").or_else(renamed).unwrap_or(file_name);
    ["_details", ".details", ".mch"].iter().fold(stem, |name, suffix| files::strip_suffix(name, suffix).unwrap_or(name))
}

fn is_named_csv(path: &Path) -> bool {
    names::before(&names::original(path), ".csv").is_some() && !is_hidden(path)
}

/// Editors keep their locks, and macOS its resource forks, under names made from the file's own.
fn is_hidden(path: &Path) -> bool {
    ["._", ".~", "~$"].iter().any(|start| files::name_of(path).starts_with(start))
}

/// Whether a file is named as a CSV, or holds a details CSV under another name.
pub fn is_candidate(path: &Path) -> bool {
    is_named_csv(path) || files::head(path).is_ok_and(|head| details::starts_with_header(&head))
}

/// Whether a CSV that lacks the header is plainly a table of something else, and not what is left of a details CSV.
pub fn is_other_table(path: &Path) -> Result<bool> {
    let name = names::original(path);
    let head = files::head(path)?.to_ascii_lowercase();
    let text = head.trim_ascii();
    let has_outcomes = ["success", "miss", "error"].iter().any(|word| memmem::find(text, word.as_bytes()).is_some())
        && ["true", "false"].iter().any(|word| memmem::find(text, word.as_bytes()).is_some());
    let is_damaged = text.contains(&0)
        || has_outcomes
        || b"context,context size".starts_with(&text[..text.len().min(20)])
        || text.starts_with(b"<")
        || text.starts_with(b"{");
    let rows =
        text.split(|&byte| byte == b'\n').filter(|line| line.iter().any(|byte| SEPARATORS.contains(byte))).count();
    let is_named_for_collection = names::before(&name, ".csv") != Some(collection_name(&name));
    Ok(!is_damaged && !is_named_for_collection && (rows >= 2 || platform::find_in(&name).is_none()))
}

/// Splits off the files that repeat another byte for byte, under a name made from its name: those in its folder, and
/// those that are packed.
pub fn without_copies(csvs: Vec<&FoundFile>) -> Result<(Vec<&FoundFile>, Vec<&FoundFile>)> {
    let mut groups = BTreeMap::<_, Vec<&FoundFile>>::new();
    let plain = csvs.iter().filter(|file| !file.was_packed());
    let plain: BTreeMap<String, Option<&Path>> =
        plain.map(|file| (copied_name(&file.path), file.shown.parent())).collect();
    for file in csvs {
        let name = copied_name(&file.path);
        let folder = plain.get(&name).copied().filter(|_| file.was_packed()).unwrap_or(file.shown.parent());
        groups.entry((folder, name)).or_default().push(file);
    }
    let mut originals = Vec::new();
    let mut copies = Vec::new();
    for mut group in groups.into_values() {
        group.sort_by_key(|file| (file.was_packed(), file.label.len()));
        let is_alone = group.len() == 1;
        let mut seen = BTreeSet::new();
        for file in group {
            if is_alone || seen.insert(digest(&file.path)?) { &mut originals } else { &mut copies }.push(file);
        }
    }
    Ok((originals, copies))
}

/// The collection's name without what a tool may add to tell a copy apart, as in `a.mch-1.csv`.
fn copied_name(path: &Path) -> String {
    let name = collection_name(&names::original(path)).to_ascii_lowercase();
    let unnumbered = name.trim_end_matches(|c: char| c.is_ascii_digit()).strip_suffix(['-', '_', '.', ' ']);
    let stem =
        name.split_once(".mch").map(|(stem, _)| stem).or(unnumbered.filter(|stem| platform::ends_with_build(stem)));
    stem.unwrap_or(&name).to_owned()
}

/// Hashes the unpacked text, so that a packed copy has the same digest as its original.
fn digest(path: &Path) -> Result<Vec<u8>> {
    files::digest(files::open(path)?.0).map_err(Error::cannot("read", path))
}

/// The `asm.*` folders beside the CSVs that the user named. A folder whose own CSV is there too is left out, since
/// another job may be collecting it.
pub fn folders_beside<'a>(named: impl Iterator<Item = &'a FoundFile>) -> Vec<FoundFile> {
    let parents: BTreeSet<&Path> = named.filter(|file| file.path.is_file()).map(|file| parent_of(&file.path)).collect();
    let mut beside = Vec::new();
    for parent in parents {
        let paths: BTreeSet<PathBuf> =
            parent.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
        let csvs = paths.iter().filter(|path| is_named_csv(path));
        let present: BTreeSet<String> =
            csvs.map(|path| collection_name(&names::original(path)).to_ascii_lowercase()).collect();
        for path in paths {
            let label = files::name_of(&path);
            let readings = sidecar::readings(&label);
            let has_csv = readings.iter().any(|(name, _)| present.contains(&name.to_ascii_lowercase()));
            if !readings.is_empty() && !has_csv && (path.join("base").is_dir() || path.join("diff").is_dir()) {
                beside.push(FoundFile { shown: path.clone(), path, label, is_named: false });
            }
        }
    }
    beside
}
