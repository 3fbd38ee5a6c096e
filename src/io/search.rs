//! Finds every file in some folders, and in the zips that those hold.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::{files, names, unzip};
use crate::error::{Error, Result};

/// An artifact may be zipped by its job, and again by the CI system.
const MAX_ZIP_DEPTH: usize = 3;
/// Archives that cannot be looked into, and so cannot be called unrelated.
const CLOSED_ARCHIVES: [&str; 9] = [".tar", ".tgz", ".7z", ".rar", ".xz", ".bz2", ".zst", ".br", ".lz4"];
/// The files of a zip that are worth unpacking.
const UNPACKED: [&str; 6] = [".json", ".csv", ".dasm", ".zip", ".log", ".md"];

#[derive(Debug, Clone)]
pub struct FoundFile {
    /// Where it can be read.
    pub path: PathBuf,
    /// Where its user would look for it. It differs from `path` inside a zip.
    pub shown: PathBuf,
    /// Its path within the folder that was searched, with `/` between the parts.
    pub label: String,
    /// Whether it was named outright. If so it cannot be passed over as unrelated.
    pub is_named: bool,
}

impl FoundFile {
    /// The folder that its label starts from.
    pub fn root(&self) -> Option<&Path> {
        self.shown.ancestors().nth(Path::new(&self.label).components().count())
    }

    /// Whether it was found gzipped, or inside a zip.
    pub fn was_packed(&self) -> bool {
        self.path != self.shown || files::strip_suffix(&self.label, ".gz").is_some()
    }
}

/// What the caller wants left as it is.
pub struct Exceptions {
    /// A zip that the caller reads itself.
    pub keeps_packed: fn(&Path) -> bool,
    /// The folder that stands for a file, where a folder may hold 100,000 that belong together.
    pub bundle_of: fn(&Path) -> Option<&Path>,
}

/// Each list is in an order that does not depend on the order of the paths searched.
#[derive(Default)]
pub struct Search {
    pub files: Vec<FoundFile>,
    pub bundles: Vec<FoundFile>,
    /// The zips that were unpacked. What they hold is in the other lists.
    pub zips: Vec<FoundFile>,
    pub faults: Vec<(FoundFile, Error)>,
    /// Each temporary folder, with the zip that it stands for. They are deleted with the search.
    unpacked: BTreeMap<PathBuf, (PathBuf, TempDir)>,
}

impl Search {
    pub fn new(paths: &[PathBuf], exceptions: &Exceptions) -> Search {
        let mut search = Search::default();
        let mut files = Vec::new();
        for path in paths {
            let root =
                FoundFile { path: path.clone(), shown: path.clone(), label: files::name_of(path), is_named: true };
            match path.is_dir() {
                true => files.extend(search.list(&root, "", exceptions)),
                false => files.push(root),
            }
        }
        keep_each_once(&mut files);
        keep_each_once(&mut search.bundles);
        tell_apart(&mut files);
        for file in files {
            let mut room = unzip::MAX_UNPACKED_BYTES;
            search.add(file, exceptions, 0, &mut room);
        }
        search.faults.sort_by_cached_key(|(file, error)| (file.label.clone(), error.to_string()));
        search
    }

    /// Makes an error about an unpacked file name the zip, and not the temporary folder.
    pub fn relocate(&self, error: Error) -> Error {
        let shown = error.path().and_then(|path| {
            let (folder, (zip, _)) = path.ancestors().find_map(|folder| self.unpacked.get_key_value(folder))?;
            Some(zip.join(path.strip_prefix(folder).ok()?))
        });
        match (shown, error.line()) {
            (Some(path), Some(line)) => Error::at_line(&path, line, error.reason()),
            (Some(path), None) => Error::in_file(&path, error.reason()),
            (None, _) => error,
        }
    }

    /// The files of a folder. Its bundles and faults are recorded.
    fn list(&mut self, folder: &FoundFile, prefix: &str, exceptions: &Exceptions) -> Vec<FoundFile> {
        let within = |path: &Path| {
            let inner = path.strip_prefix(&folder.path).unwrap_or(Path::new(""));
            let label = format!("{prefix}{}", files::with_slashes(inner));
            FoundFile { path: path.to_owned(), shown: folder.shown.join(inner), label, is_named: false }
        };
        let mut listed = Vec::new();
        for file in files::walk(&folder.path, usize::MAX) {
            match file {
                Ok(file) => match (exceptions.bundle_of)(&file).filter(|bundle| bundle.starts_with(&folder.path)) {
                    Some(bundle) if self.bundles.last().is_some_and(|last| last.path == bundle) => {}
                    Some(bundle) => self.bundles.push(within(bundle)),
                    None => listed.push(within(&file)),
                },
                Err(error) => self.faults.push((folder.clone(), self.relocate(error))),
            }
        }
        listed
    }

    fn add(&mut self, file: FoundFile, exceptions: &Exceptions, depth: usize, room: &mut u64) {
        match self.unpack(&file, exceptions, depth, room) {
            Ok(None) => self.files.push(file),
            Ok(Some(folder)) => {
                let before = (self.files.len(), self.bundles.len(), self.faults.len());
                for inner in
                    self.list(&FoundFile { path: folder, ..file.clone() }, &format!("{}/", file.label), exceptions)
                {
                    self.add(inner, exceptions, depth + 1, room);
                }
                let holds_nothing = before == (self.files.len(), self.bundles.len(), self.faults.len());
                if holds_nothing { &mut self.files } else { &mut self.zips }.push(file);
            }
            Err(error) => self.faults.push((file, self.relocate(error))),
        }
    }

    /// The folder that now holds a zip's files, or `None` for another kind of file.
    fn unpack(
        &mut self,
        file: &FoundFile,
        exceptions: &Exceptions,
        depth: usize,
        room: &mut u64,
    ) -> Result<Option<PathBuf>> {
        let path = &file.path;
        if (exceptions.keeps_packed)(path) {
            return Ok(None);
        } else if is_closed_archive(path) {
            let advice = "only zip and gzip are read: unpack this archive, or move it away if it holds no results";
            return Err(Error::in_file(path, advice));
        } else if !is_zip(path) {
            return Ok(None);
        } else if depth == MAX_ZIP_DEPTH {
            return Err(unzip::past_limit(path, format_args!("{MAX_ZIP_DEPTH} zips inside each other")));
        }
        let temporary = tempfile::tempdir().map_err(Error::cannot("unpack", path))?;
        let folder = temporary.path().to_owned();
        let is_wanted = |inner: &Path| {
            let name = names::original(inner);
            is_closed_archive(inner) || UNPACKED.iter().any(|extension| names::before(&name, extension).is_some())
        };
        unzip::unpack(path, &folder, is_wanted, room)?;
        self.unpacked.insert(folder.clone(), (file.shown.clone(), temporary));
        Ok(Some(folder))
    }
}

pub fn is_zip(path: &Path) -> bool {
    names::before(&names::original(path), ".zip").is_some()
        || files::head(path).is_ok_and(|head| head.starts_with(b"PK\x03\x04"))
}

fn is_closed_archive(path: &Path) -> bool {
    let name = names::original(path);
    CLOSED_ARCHIVES.iter().any(|extension| files::strip_suffix(&name, extension).is_some())
}

/// Files of one label, from different paths that were searched, gain the name of the folder that holds each.
fn tell_apart(files: &mut [FoundFile]) {
    let mut uses = BTreeMap::<String, usize>::new();
    files.iter().for_each(|file| *uses.entry(file.label.clone()).or_default() += 1);
    for file in files.iter_mut().filter(|file| uses[&file.label] > 1) {
        if let Some(folder) = file.root().and_then(Path::file_name) {
            file.label = format!("{}/{}", folder.to_string_lossy(), file.label);
        }
    }
}

/// One file may be reached by several paths. A path that names it outright is preferred.
fn keep_each_once(files: &mut Vec<FoundFile>) {
    files.sort_by(|a, b| (!a.is_named, &a.path, &a.label).cmp(&(!b.is_named, &b.path, &b.label)));
    let mut seen = BTreeSet::new();
    files.retain(|file| seen.insert(file.path.canonicalize().unwrap_or_else(|_| file.path.clone())));
    files.sort_by(|a, b| a.path.cmp(&b.path));
}
