//! Pairs the files of two build folders.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::collect::SideFiles;
use crate::model::{Pair, Side};

/// A file's name in the report, and its path on each side that has it.
pub type FilePair = (String, Pair<Option<PathBuf>>);

/// Pairs files by path, and the rest by path without Cargo's hash or a library's version, where that is unambiguous.
pub fn pair(files: SideFiles) -> Vec<FilePair> {
    let exact = files.grouped(|_, (name, _)| name.clone()).into_iter();
    let exact = exact.map(|(name, alike)| (name, alike.map(|mut files| Some(files.pop()?.1))));
    let (mut pairs, mut lone): (Vec<_>, Vec<_>) =
        exact.partition(|(_, paths)| paths.base.is_some() && paths.diff.is_some());
    // `libz.so` and `libz.so.1` are links to one library, which counts once, under the name that sorts first.
    // A link that leads to another library on one side is a pair of its own.
    let targets = |(_, paths): &FilePair| paths.clone().map(|path| path.map(|it| it.canonicalize().unwrap_or(it)));
    let mut compared = foldhash::HashSet::default();
    pairs.retain(|pair| compared.insert(targets(pair)));
    let mut seen = Pair::of(|side| foldhash::HashSet::from_iter(compared.iter().filter_map(|it| it[side].clone())));
    lone.retain(|pair| {
        Side::BOTH.into_iter().any(|side| targets(pair)[side].take().is_some_and(|it| seen[side].insert(it)))
    });
    let mut alike = BTreeMap::<String, Vec<FilePair>>::new();
    for pair in lone {
        alike.entry(without_version(&without_hash(&pair.0))).or_default().push(pair);
    }
    for (name, group) in alike {
        let first_on = |side: Side| group.iter().find_map(|(_, paths)| paths[side].clone());
        match Pair::of(first_on).both().filter(|_| group.len() == 2) {
            Some(paths) => pairs.push((name, paths.map(Some))),
            None => pairs.extend(group),
        }
    }
    pairs.sort();
    pairs
}

fn without_hash(name: &str) -> String {
    let is_hash = |word: &str| word.len() == 16 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
    let hash = name.split(['-', '.', '/']).rfind(|word| is_hash(word));
    hash.map_or_else(|| name.to_owned(), |hash| name.replace(&format!("-{hash}"), ""))
}

/// `libz.so.1.3` is `libz.so`, and `libz.1.3.dylib` is `libz.dylib`.
fn without_version(name: &str) -> String {
    let is_library = name.split('.').any(|word| word == "so" || word == "dylib");
    let is_version = |word: &&str| is_library && !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_digit());
    Vec::from_iter(name.split('.').filter(|word| !is_version(word))).join(".")
}
