//! Pairs the files of two trees by their relative paths.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use wildmatch::WildMatch;

use crate::error::{Error, Result};
use crate::io::files;
use crate::model::{Pair, Side};

/// Which files of a folder are listings.
pub struct Search<'a> {
    pub extension: &'a str,
    /// A pattern with `*` and `?` for the name less its extension.
    pub filter: Option<&'a str>,
    pub recursive: bool,
    /// Treats all the files of a side as one.
    pub concatenate: bool,
}

pub struct FilePair {
    /// The relative paths with `/` between their parts. They differ only for two single files.
    pub names: Pair<String>,
    /// None for a side that lacks the file, and several where files are read end to end as one.
    pub paths: Pair<Vec<PathBuf>>,
    /// A side's text, if it is in memory. Its one path is then only a name.
    pub texts: Pair<Option<Arc<[u8]>>>,
}

impl FilePair {
    pub fn of_texts(texts: Pair<Arc<[u8]>>) -> FilePair {
        let names = Pair::of(|side| format!("the {} text", side.name()));
        FilePair { paths: names.as_ref().map(|name| vec![name.into()]), names, texts: texts.map(Some) }
    }

    /// One of a side's files as UTF-8, and its size.
    pub fn open(&self, side: Side, nth: usize) -> Result<(Box<dyn Read + Send>, u64)> {
        Ok(match &self.texts[side] {
            Some(text) => (Box::new(files::decode(Cursor::new(text.clone()))), text.len() as u64),
            None => files::open(&self.paths[side][nth]).map(|(reader, size)| (Box::new(reader) as _, size))?,
        })
    }

    /// The lines that hold `offsets`, which rise, in one pass. `None` for a pipe, which cannot be read again.
    pub fn lines_at(&self, side: Side, nth: usize, offsets: impl Iterator<Item = u64>) -> Result<Option<Vec<u64>>> {
        let path = &self.paths[side][nth];
        if self.texts[side].is_none() && !path.is_file() {
            return Ok(None);
        }
        files::lines_at(self.open(side, nth)?.0, offsets).map(Some).map_err(Error::cannot("read", path))
    }

    pub fn all_paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.paths.base.iter().chain(&self.paths.diff)
    }

    /// Whether each side has one file, and the two have the same content.
    pub fn is_identical(&self) -> bool {
        let ([base], [diff]) = (&self.paths.base[..], &self.paths.diff[..]) else { return false };
        let paths = Pair::new(base, diff);
        // Two links that lead nowhere are the same if they say the same.
        if !base.exists() && !diff.exists() {
            return paths.map(|path| path.read_link().ok()).agrees();
        }
        paths.map(|path| Some(path.metadata().ok()?.len())).agrees()
            && paths.map(|path| File::open(path).and_then(files::digest).ok()).agrees()
    }
}

/// Every file of two trees, in name order. Two single files pair whatever their names.
pub fn pair_all(roots: Pair<&Path>) -> Result<Vec<FilePair>> {
    pair_matching(roots, &Search { extension: "", filter: None, recursive: true, concatenate: false })
}

/// Pairs the files that a search finds in two trees, in name order. It is an error if there are none.
pub fn pair_files(roots: Pair<&Path>, search: &Search<'_>) -> Result<Vec<FilePair>> {
    let pairs = pair_matching(roots, search)?;
    if pairs.is_empty() {
        let advice = if search.recursive { "--file-extension" } else { "--recursive or --file-extension" };
        let pattern = search.pattern();
        let base = roots.base.display();
        let diff = roots.diff.display();
        return Err(Error::new(format_args!("no file matches {pattern} in {base} or {diff}: see {advice}")));
    }
    Ok(pairs)
}

impl Search<'_> {
    fn pattern(&self) -> String {
        format!("{}{}", self.filter.unwrap_or("*"), self.extension)
    }
}

fn pair_matching(roots: Pair<&Path>, search: &Search<'_>) -> Result<Vec<FilePair>> {
    let are_folders =
        roots.try_map(|root| root.metadata().map(|metadata| metadata.is_dir()).map_err(Error::cannot("open", root)))?;
    if are_folders == Pair::new(false, false) {
        return Ok(vec![FilePair {
            names: roots.map(files::name_of),
            paths: roots.map(|root| vec![root.to_owned()]),
            texts: Pair::default(),
        }]);
    } else if are_folders.differs() {
        return Err(Error::new("the base and the diff must both be files, or both be folders"));
    }
    let matcher = WildMatch::new_case_insensitive(&search.pattern());
    let depth = if search.recursive { usize::MAX } else { 1 };
    let mut listed = Pair::try_in_parallel(|side| files::walk(roots[side], depth).collect::<Result<Vec<_>>>())?;
    let mut pairs = BTreeMap::<String, Pair<Vec<PathBuf>>>::new();
    for side in Side::BOTH {
        for path in listed[side].drain(..).filter(|path| matcher.matches(&files::name_of(path))) {
            let name = files::with_slashes(path.strip_prefix(roots[side]).unwrap_or(&path));
            let paths =
                &mut pairs.entry(if search.concatenate { files::name_of(roots.base) } else { name }).or_default()[side];
            // A tree can hold 100,000 pairs, of one file a side.
            paths.reserve_exact(usize::from(paths.is_empty()));
            paths.push(path);
        }
    }
    Ok(pairs
        .into_iter()
        .map(|(name, paths)| FilePair { names: Pair::new(name.clone(), name), paths, texts: Pair::default() })
        .collect())
}
