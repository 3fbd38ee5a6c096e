//! Object files, archives and programs into one measurement.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::contents::Files;
use super::kept_diffs::KeptDiffs;
use super::{Options, code_tally};
use crate::compare::{self, ByHand, Change, Match};
use crate::error::{Error, Result};
use crate::io::files;
use crate::model::{Caveat, InputLabel, Measured, Measurement, Pair, Side, Tiers};
use crate::source::object::{Function, Native, Outcome, Programs, Unclaimed};

const FILE_LIMIT: u64 = 2048 * files::MIB;
/// So many functions are compared at a time, which bounds the text that is held.
const BATCH: usize = 2048;

/// A file's name in the report, and its path on each side that has it.
type FilePair = (String, Pair<Option<PathBuf>>);

/// What one pair of files gave.
#[derive(Default)]
struct Tally {
    totals: Tiers,
    caveats: Vec<Caveat>,
    platform: Option<String>,
    compilers: Option<Pair<String>>,
    has_code: bool,
}

pub(super) fn measure(files: Files, options: &Options) -> Result<Vec<Measurement>> {
    let (pairs, kept) = (pair_files(files), KeptDiffs::new(options));
    let tallies: Vec<_> = pairs.par_iter().with_max_len(1).map(|pair| compare_files(pair, options, &kept)).collect();
    let tallies = tallies.into_iter().collect::<Result<Vec<_>>>()?;
    let path = |at: usize| Side::BOTH.into_iter().find_map(|side| pairs[at].1[side].clone()).unwrap_or_default();
    if !tallies.iter().any(|tally| tally.has_code) {
        return Err(Error::in_file(&path(0), "it holds no code, and nor does any other file on either side"));
    }
    let mut platforms = tallies.iter().enumerate().filter_map(|(at, tally)| Some((at, tally.platform.as_ref()?)));
    let first = platforms.next();
    if let (None, Some((at, one))) = (&options.platform, first)
        && let Some((other_at, other)) = platforms.find(|(_, other)| *other != one)
    {
        let advice = "compare each platform's files on their own, or give all one name with --platform";
        let message = format!("it is for {other}, but {} is for {one}: {advice}", pairs[at].0);
        return Err(Error::in_file(&path(other_at), message));
    }
    let mut found = Measurement {
        platform: first.map(|(_, platform)| platform.clone()).unwrap_or_default(),
        input_label: InputLabel::Listings,
        measured: Measured { whole_program: true, ..InputLabel::Listings.measured() },
        compilers: tallies.iter().find_map(|tally| tally.compilers.clone()),
        ..Measurement::default()
    };
    for tally in tallies {
        found.totals.add(&tally.totals);
        found.caveats.extend(tally.caveats);
    }
    kept.attach(&mut found);
    found.normalize();
    Ok(vec![found])
}

/// By their paths, less the hash that Cargo puts in a file's name where that leaves no two alike.
fn pair_files(files: Files) -> Vec<FilePair> {
    let mut exact = BTreeMap::<String, Pair<Option<PathBuf>>>::new();
    for side in Side::BOTH {
        for (name, path) in &files[side] {
            exact.entry(name.clone()).or_default()[side] = Some(path.clone());
        }
    }
    let (mut pairs, mut lone): (Vec<_>, Vec<_>) =
        exact.into_iter().partition(|(_, paths)| paths.as_ref().map(Option::is_some) == Pair::new(true, true));
    // `libz.so` and `libz.so.1` are links to one library, which counts once and under its shortest name.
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
        alike.entry(without_hash(&pair.0)).or_default().push(pair);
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

fn read(path: &Path) -> Result<Vec<u8>> {
    let file = File::open(path).map_err(Error::cannot("open", path))?;
    let size = file.metadata().map_err(Error::cannot("open", path))?.len();
    files::read_within(file, size, FILE_LIMIT).map_err(|reason| Error::in_file(path, reason))
}

fn compare_files((file, paths): &FilePair, options: &Options, kept: &KeptDiffs<'_, Native>) -> Result<Tally> {
    let read = |side: Side| paths[side].as_deref().map(read).transpose();
    let bytes = Pair::from(rayon::join(|| read(Side::Base), || read(Side::Diff))).try_map(|bytes| bytes)?;
    let programs = Programs::read(bytes.as_ref().map(Option::as_deref))
        .map_err(|(side, reason)| Error::in_file(paths[side].as_deref().unwrap_or(Path::new(file)), reason))?;
    let mut paired = programs.pair();
    let mut tally = Tally {
        caveats: caveats(file, &programs),
        compilers: programs.sides.as_ref().map(|program| program.compiler().map(str::to_owned)).both(),
        has_code: paired.pairs.len() + paired.one_sided.base.len() + paired.one_sided.diff.len() > 0,
        ..Tally::default()
    };
    tally.has_code |= !tally.caveats.is_empty();
    tally.platform = programs.platform().filter(|_| tally.has_code);
    let lacking = Side::BOTH.into_iter().find(|&side| paths[side].is_none() && tally.has_code);
    tally.caveats.extend(lacking.map(|lacking| Caveat::OneSidedFile { file: file.clone(), lacking }));
    paired.pairs.extend(pair_by_hand(&options.code.by_hand, &programs, &mut paired.one_sided));

    let mut count =
        |side: Side, functions: &mut dyn Iterator<Item = &Function>, matches: Vec<Match<'static, Native>>| {
            let mut by_origin = BTreeMap::<Option<String>, Vec<_>>::new();
            for (function, found) in functions.zip(matches) {
                let is_listed = !matches!(found, Match::Paired(_, Change::Identical | Change::Noise));
                by_origin.entry(is_listed.then(|| programs.origin(side, function)).flatten()).or_default().push(found);
            }
            for (origin, matches) in by_origin {
                let file = origin.map_or_else(|| file.clone(), |origin| format!("{file}({origin})"));
                code_tally::count(matches, &file, &mut tally.totals, kept, |_, _| ());
            }
        };
    let (mut differing, mut unsure) = (paired.one_sided.clone(), Vec::new());
    for batch in paired.pairs.chunks(BATCH) {
        let judged = batch.par_iter().with_max_len(16).map(|&functions| {
            let outcome = programs.compare(functions);
            let unsure = matches!(outcome, Outcome::Unsure).then(|| programs.name(Side::Base, functions.base));
            (as_match(outcome, &programs, functions, options), unsure)
        });
        let (matches, names): (Vec<_>, Vec<_>) = judged.unzip();
        unsure.extend(names.into_iter().flatten());
        for (functions, _) in
            batch.iter().zip(&matches).filter(|it| matches!(it.1, Match::Paired(_, Change::Changed(_))))
        {
            Side::BOTH.into_iter().for_each(|side| differing[side].push(functions[side]));
        }
        count(Side::Base, &mut batch.iter().map(|pair| pair.base), matches);
    }
    for side in Side::BOTH {
        for batch in paired.one_sided[side].chunks(BATCH) {
            let matches = batch.par_iter().map(|function| Match::OneSided(side, programs.listing(side, function)));
            count(side, &mut batch.iter().copied(), matches.collect());
        }
    }
    let alone = differing.base.is_empty() && differing.diff.is_empty();
    // New code moves variables about, so only an all-clear needs them to keep their places.
    if alone && unsure.is_empty() {
        unsure = programs.users_of_replacements();
    }
    tally.caveats.extend(unsure.iter().min().map(|&example| Caveat::UnsureAddresses {
        file: file.clone(),
        functions: unsure.len() as u64,
        example: example.to_owned(),
        alone,
    }));
    let unclaimed = programs.unclaimed(differing.as_ref().map(Vec::as_slice));
    tally.caveats.extend(unclaimed.map(|Unclaimed { example: (side, example), near }| Caveat::UnclaimedConstants {
        file: file.clone(),
        side,
        example,
        near: near.unwrap_or_default(),
        alone,
    }));
    Ok(tally)
}

fn as_match(
    outcome: Outcome,
    programs: &Programs<'_>,
    functions: Pair<&Function>,
    options: &Options,
) -> Match<'static, Native> {
    let blank = || Pair::of(|side| programs.blank_listing(side, functions[side]));
    match outcome {
        // An unsure one has its warning, and must not also be called noise.
        Outcome::Same | Outcome::Unsure => Match::Paired(blank(), Change::Identical),
        Outcome::Moved => Match::Paired(blank(), Change::Noise),
        Outcome::Changed(listings) => {
            let description = compare::describe(listings.as_ref(), options.rules, Vec::new());
            Match::Paired(listings, Change::Changed(Some(Box::new(description))))
        }
    }
}

/// Takes out of `one_sided` the functions that `--pair` names.
fn pair_by_hand<'p>(
    by_hand: &[ByHand],
    programs: &Programs<'_>,
    one_sided: &mut Pair<Vec<&'p Function>>,
) -> Vec<Pair<&'p Function>> {
    let mut named = BTreeMap::<String, Pair<Vec<&Function>>>::new();
    for side in Side::BOTH.into_iter().filter(|_| !by_hand.is_empty()) {
        for function in std::mem::take(&mut one_sided[side]) {
            match ByHand::key(by_hand, side, programs.name(side, function)) {
                Some(key) => named.entry(key).or_default()[side].push(function),
                None => one_sided[side].push(function),
            }
        }
    }
    let mut pairs = Vec::new();
    for mut group in named.into_values() {
        let count = group.base.len().min(group.diff.len());
        pairs.extend(group.base.drain(..count).zip(group.diff.drain(..count)).map(Pair::from));
        Side::BOTH.into_iter().for_each(|side| one_sided[side].append(&mut group[side]));
    }
    pairs
}

fn caveats(file: &str, programs: &Programs<'_>) -> Vec<Caveat> {
    let uncovered = programs.uncovered();
    let gap = uncovered.diff.reason.or(uncovered.base.reason).map(|reason| Caveat::UncoveredCode {
        file: file.to_owned(),
        bytes: uncovered.as_ref().map(|uncovered| uncovered.bytes),
        identical: uncovered.base.digest.is_some() && uncovered.base.digest == uncovered.diff.digest,
        reason: reason.to_owned(),
    });
    let undecoded = Side::BOTH.into_iter().find_map(|side| programs.sides[side].undecoded_architecture());
    gap.into_iter().chain(undecoded.map(|name| Caveat::NoDisassembly { architecture: name.to_owned() })).collect()
}
