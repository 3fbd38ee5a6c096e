//! Compares two listing files as they stream, on all cores and in little memory.

use indicatif::ProgressBar;
use rayon::prelude::*;

use super::code::{self, Code, Rules};
use super::noise::{Evidence, Moves};
use super::pairing::Pairing;
use crate::error::Result;
use crate::io::tree::FilePair;
use crate::model::{Pair, Side};
use crate::source::dotnet::file::ListingFile;
use crate::source::dotnet::listing::Listing;

/// How much suspect text waits for the evidence of the rest of its file.
const SUSPECT_BYTES: usize = 16 << 20;
/// How much identical text is kept to see, if it comes to that, whether the file's addresses stayed put.
const WITNESS_BYTES: usize = 128 << 10;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Change {
    /// Byte for byte.
    Identical,
    /// The text differs, but only in comments, offsets or code bytes.
    SameCode,
    Noise,
    /// With the numbers that look like moved addresses and that the file shows to be none.
    Changed(Vec<Pair<u64>>),
}

pub enum Match<'a> {
    Paired(Pair<Listing<'a>>, Change),
    OneSided(Side, Listing<'a>),
}

/// How much of a pair of files could be compared.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Coverage {
    Whole,
    /// This side's file is absent or has no listing, so nothing was reported.
    Lacking(Side),
    NoListings {
        has_text: bool,
    },
}

/// Gives `sink` every method of the two files, in batches. The outcome does not depend on the number of threads.
pub fn compare_files(
    pair: &FilePair,
    rules: Rules,
    progress: &ProgressBar,
    mut sink: impl FnMut(&[Match<'_>]),
) -> Result<Coverage> {
    if let Some(side) = Side::BOTH.into_iter().find(|&side| pair.paths[side].is_empty()) {
        return Ok(Coverage::Lacking(side));
    }
    let mut files = pair.paths.as_ref().try_map(|paths| ListingFile::open(&paths[0], &paths[1..], progress))?;
    let (mut pairing, mut judge) = (Pairing::default(), Judge { rules, ..Judge::default() });
    while !(files.base.is_done() && files.diff.is_done()) {
        let is_lacking = |side: Side| files[side].is_done() && files[side].count == 0 && files[side.other()].count > 0;
        if Side::BOTH.into_iter().any(is_lacking) {
            break;
        }
        let waiting =
            pairing.side_ahead(files.as_ref().map(|file| file.count)).filter(|side| !files[side.other()].is_done());
        let Pair { base, diff } = &mut files;
        let blocks =
            rayon::join(|| next(base, waiting == Some(Side::Base)), || next(diff, waiting == Some(Side::Diff)));
        sink(&judge.judge(pairing.pair(Pair::from(blocks).try_map(|block| block)?)));
    }
    match (files.base.count, files.diff.count) {
        (0, 0) => return Ok(Coverage::NoListings { has_text: files.base.has_text || files.diff.has_text }),
        (0, _) => return Ok(Coverage::Lacking(Side::Base)),
        (_, 0) => return Ok(Coverage::Lacking(Side::Diff)),
        _ => {}
    }
    let mut last = if rules.fold_names { judge.judge(pairing.pair_respelled()) } else { Vec::new() };
    last.extend(judge.settle(true));
    let Pair { base, diff } = pairing.into_one_sided();
    last.extend(base.into_iter().map(|listing| Match::OneSided(Side::Base, listing)));
    last.extend(diff.into_iter().map(|listing| Match::OneSided(Side::Diff, listing)));
    sink(&last);
    Ok(Coverage::Whole)
}

fn next<'a>(file: &'a mut ListingFile<'_>, waits: bool) -> Result<Vec<Listing<'a>>> {
    if waits { Ok(Vec::new()) } else { file.next_block() }
}

/// Decides pairs at once where it can, and holds back those that hang on the file's evidence.
#[derive(Default)]
struct Judge {
    rules: Rules,
    evidence: Evidence,
    suspects: Vec<(Pair<Listing<'static>>, Moves)>,
    /// Of the suspects since the last settlement.
    suspect_bytes: usize,
    witnesses: Vec<Listing<'static>>,
    witness_bytes: usize,
}

impl Judge {
    fn judge<'a>(&mut self, pairs: Vec<Pair<Listing<'a>>>) -> Vec<Match<'a>> {
        let mut matches = Vec::with_capacity(pairs.len());
        let mut unequal = Vec::new();
        for pair in pairs {
            if pair.base.text() == pair.diff.text() {
                self.witness(&pair.base);
                matches.push(Match::Paired(pair, Change::Identical));
            } else {
                unequal.push(pair);
            }
        }
        let rules = self.rules;
        let codes: Vec<Code> =
            unequal.par_iter().with_min_len(4).map(|pair| code::compare(pair.as_ref(), rules)).collect();
        for (pair, code) in unequal.into_iter().zip(codes) {
            match code {
                Code::Same => {
                    self.witness(&pair.base);
                    matches.push(Match::Paired(pair, Change::SameCode));
                }
                Code::Changed => matches.push(Match::Paired(pair, Change::Changed(Vec::new()))),
                Code::Suspect(moves) => {
                    self.evidence.learn(&moves);
                    self.suspect_bytes += pair.base.text().len() * 2;
                    self.suspects.push((pair.map(Listing::into_owned), moves));
                }
            }
        }
        if self.suspect_bytes > SUSPECT_BYTES {
            matches.extend(self.settle(false));
        }
        matches
    }

    fn witness(&mut self, listing: &Listing<'_>) {
        if self.witness_bytes < WITNESS_BYTES && self.rules.filter_noise {
            self.witness_bytes += listing.text().len();
            if listing.is_masked() {
                // The rest of the file is masked too, and has no addresses to show.
                self.witness_bytes = WITNESS_BYTES;
            } else {
                self.witnesses.push(listing.clone().into_owned());
            }
        }
    }

    /// Releases the suspects that are noise. The others wait for more evidence, until the `end` of the file.
    fn settle(&mut self, end: bool) -> Vec<Match<'static>> {
        if self.suspects.is_empty() {
            return Vec::new();
        }
        for witness in self.witnesses.drain(..) {
            let decoded = witness.decode();
            let lines: Vec<_> = decoded.code().collect();
            let values = decoded.values(&lines).into_iter().map(|value| Pair::new(value, value));
            self.evidence.learn(&Moves::new(values, decoded.has_narrow_addresses(&lines)));
        }
        let unexplained =
            |(_, moves): &(_, Moves)| self.evidence.unexplained(moves).map(|found| found.numbers).collect();
        let verdicts: Vec<Vec<Pair<u64>>> = self.suspects.par_iter().map(unexplained).collect();
        self.suspect_bytes = 0;
        let mut matches = Vec::new();
        for ((pair, moves), unexplained) in std::mem::take(&mut self.suspects).into_iter().zip(verdicts) {
            match unexplained {
                none if none.is_empty() => matches.push(Match::Paired(pair, Change::Noise)),
                some if end => matches.push(Match::Paired(pair, Change::Changed(some))),
                _ => self.suspects.push((pair, moves)),
            }
        }
        matches
    }
}
