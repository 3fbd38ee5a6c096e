//! Compares one pair of files as their functions stream in, on all cores. Only undecided functions are kept.

use std::collections::VecDeque;
use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::quality::FixedState;
use rayon::prelude::*;

use super::describe::{Description, decode, describe_decoded};
use super::pairing::{Fold, Pairing, hash_of, pair_by};
use super::{Entry, Noise, Rules, Source};
use crate::asm::{ByKey, Line};
use crate::model::{Pair, Side};

/// How much suspect text waits for the evidence of the rest of its file.
const SUSPECT_BYTES: usize = 16 << 20;
/// How much changed text waits in case a later function of the same name is its true partner. A caller that wants no
/// descriptions only adds up sizes, which such a swap leaves as they are.
const HELD_BYTES: usize = 32 << 20;
const HELD_BYTES_UNDESCRIBED: usize = 1 << 20;

#[derive(Debug, Clone)]
pub enum Change {
    /// Byte for byte.
    Identical,
    /// The text differs, but only in comments, offsets or code bytes.
    SameCode,
    Noise,
    /// With its description, if those were asked for.
    Changed(Option<Box<Description>>),
}

pub enum Match<'a, S: Source> {
    Paired(Pair<Entry<'a, S>>, Change),
    OneSided(Side, Entry<'a, S>),
    /// At least one side is damaged, so nothing can be said of the function.
    Damaged(Pair<Option<Entry<'a, S>>>, Pair<Option<S::Damage>>),
}

enum Finding<S: Source> {
    Decided(Change),
    Suspect(Suspect<S>),
    Damaged(Pair<Option<S::Damage>>),
}

type Suspect<S> = <<S as Source>::Noise as Noise<S>>::Suspect;
type Owned<S> = Pair<Entry<'static, S>>;

/// The outcome does not depend on the number of threads.
pub struct Comparison<S: Source> {
    rules: Rules,
    describes: bool,
    pairing: Pairing<S>,
    noise: S::Noise,
    suspects: Vec<(Owned<S>, Suspect<S>)>,
    /// The size of the suspects that were added since the last call of `settle`.
    suspect_bytes: usize,
    held: VecDeque<(Owned<S>, Change)>,
    held_bytes: usize,
}

fn weight<S>(pair: &Pair<Entry<'_, S>>) -> usize {
    pair.base.raw.len() + pair.diff.raw.len()
}

impl<S: Source> Comparison<S> {
    pub fn new(rules: Rules, describes: bool) -> Self {
        let (pairing, noise, suspects, held) = Default::default();
        Comparison { rules, describes, pairing, noise, suspects, suspect_bytes: 0, held, held_bytes: 0 }
    }

    /// The side that should not be read further for now, given how many functions of each have been.
    pub fn side_ahead(&self, read: Pair<u32>) -> Option<Side> {
        self.pairing.side_ahead(read)
    }

    /// Takes the next functions of each side, and returns those that can be decided by now.
    pub fn push<'a>(&mut self, blocks: Pair<Vec<Entry<'a, S>>>) -> Vec<Match<'a, S>> {
        let pairs = self.pairing.pair(blocks);
        let mut matches = self.judge(pairs);
        if self.suspect_bytes > SUSPECT_BYTES {
            matches.extend(self.settle(false));
        }
        let limit = if self.describes { HELD_BYTES } else { HELD_BYTES_UNDESCRIBED };
        while let Some((pair, change)) = self.held.pop_front_if(|_| self.held_bytes > limit) {
            self.held_bytes -= weight(&pair);
            matches.push(Match::Paired(pair, change));
        }
        matches
    }

    /// Returns all the rest. `excuse` is shown the functions that have no partner and are damaged, and may take out
    /// others whose partners were lost. Each of `folds` then pairs what is left, where one key on each side has the
    /// same fold.
    pub fn finish(
        mut self,
        excuse: impl FnOnce(&[Match<'static, S>], &mut Pair<Vec<Entry<'static, S>>>),
        folds: &[Fold<'_, S>],
    ) -> Vec<Match<'static, S>> {
        let mut matches = self.settle(true);
        let mut unpaired = self.take_namesakes();
        let mut pairs = self.pair_namesakes(&mut unpaired);
        self.pairing.take_unpaired(&mut unpaired);
        excuse(&self.take_damaged(&mut unpaired), &mut unpaired);
        for fold in folds {
            pairs.extend(pair_by(&mut unpaired, fold, |group| group.iter().all(|entry| entry.key() == group[0].key())));
        }
        matches.extend(self.judge(pairs));
        matches.extend(self.settle(true));
        matches.extend(self.held.drain(..).map(|(pair, change)| Match::Paired(pair, change)));
        for side in Side::BOTH {
            matches.extend(unpaired[side].drain(..).map(|entry| Match::OneSided(side, entry)));
        }
        matches
    }

    fn take_damaged(&self, unpaired: &mut Pair<Vec<Entry<'static, S>>>) -> Vec<Match<'static, S>> {
        let mut damaged = Vec::new();
        for side in Side::BOTH {
            let damage = |entry: &Entry<'_, S>| {
                S::may_be_damaged(entry).then(|| S::damage(entry, None, &S::decode(entry, None, self.rules)))?
            };
            let damages: Vec<_> = unpaired[side].par_iter().with_min_len(16).map(damage).collect();
            for (entry, damage) in std::mem::take(&mut unpaired[side]).into_iter().zip(damages) {
                match damage {
                    None => unpaired[side].push(entry),
                    Some(damage) => damaged.push(Match::Damaged(Pair::only(side, entry), Pair::only(side, damage))),
                }
            }
        }
        damaged
    }

    fn judge<'a>(&mut self, pairs: Vec<Pair<Entry<'a, S>>>) -> Vec<Match<'a, S>> {
        let mut matches = Vec::with_capacity(pairs.len());
        let mut unequal = Vec::new();
        for pair in pairs {
            let is_identical = pair.base.raw == pair.diff.raw;
            if is_identical || (pair.base.bytes == pair.diff.bytes && S::are_plainly_same(pair.as_ref())) {
                self.witness(&pair.base);
                matches.push(Match::Paired(pair, if is_identical { Change::Identical } else { Change::SameCode }));
            } else {
                unequal.push(pair);
            }
        }
        let findings: Vec<_> = unequal.par_iter().with_min_len(4).map(|pair| self.examine(pair.as_ref())).collect();
        for (pair, finding) in unequal.into_iter().zip(findings) {
            match finding {
                Finding::Decided(change @ Change::Changed(_)) => self.hold(pair.map(Entry::into_owned), change),
                Finding::Decided(change) => {
                    self.witness(&pair.base);
                    matches.push(Match::Paired(pair, change));
                }
                Finding::Suspect(suspect) => {
                    self.noise.learn(&suspect);
                    self.suspect_bytes += weight(&pair);
                    self.suspects.push((pair.map(Entry::into_owned), suspect));
                }
                Finding::Damaged(damage) => matches.push(Match::Damaged(pair.map(Some), damage)),
            }
        }
        matches
    }

    fn examine(&self, entries: Pair<&Entry<'_, S>>) -> Finding<S> {
        let have_one_size = entries.base.bytes == entries.diff.bytes;
        if !(have_one_size || self.describes || S::may_be_damaged(entries.base) || S::may_be_damaged(entries.diff)) {
            return Finding::Decided(Change::Changed(None));
        }
        let decoded = decode(entries, self.rules);
        let functions = decoded.as_ref();
        if have_one_size && functions.base.is_same_as(functions.diff) {
            return Finding::Decided(Change::SameCode);
        }
        let damage = Pair::of(|side| S::damage(entries[side], Some(entries[side.other()]), functions[side]));
        if damage.base.is_some() || damage.diff.is_some() {
            return Finding::Damaged(damage);
        }
        let may_be_noise =
            have_one_size && self.rules.filter_noise && functions.base.differs_only_in_numbers(functions.diff);
        match may_be_noise.then(|| S::Noise::suspect(entries, functions)).flatten() {
            Some(suspect) => Finding::Suspect(suspect),
            None => {
                let description = self.describes.then(|| describe_decoded(entries, functions, self.rules, Vec::new()));
                Finding::Decided(Change::Changed(description.map(Box::new)))
            }
        }
    }

    fn witness(&mut self, entry: &Entry<'_, S>) {
        if self.rules.filter_noise {
            self.noise.witness(entry);
        }
    }

    fn hold(&mut self, pair: Owned<S>, change: Change) {
        self.held_bytes += weight(&pair);
        self.held.push_back((pair, change));
    }

    /// Releases the suspects that are noise. The others wait for more evidence, until the `end` of the file.
    fn settle(&mut self, end: bool) -> Vec<Match<'static, S>> {
        if self.suspects.is_empty() {
            return Vec::new();
        }
        self.noise.prepare();
        let decide = |(pair, suspect): &(Owned<S>, Suspect<S>)| match self.noise.real_changes(suspect) {
            none if none.is_empty() => Some(Change::Noise),
            real if end => Some(Change::Changed(
                self.describes.then(|| Box::new(super::describe(pair.as_ref(), self.rules, real))),
            )),
            _ => None,
        };
        let changes: Vec<_> = self.suspects.par_iter().with_min_len(64).map(decide).collect();
        self.suspect_bytes = 0;
        let mut matches = Vec::new();
        for ((pair, suspect), change) in std::mem::take(&mut self.suspects).into_iter().zip(changes) {
            match change {
                Some(Change::Noise) => matches.push(Match::Paired(pair, Change::Noise)),
                Some(change) => self.hold(pair, change),
                None => self.suspects.push((pair, suspect)),
            }
        }
        matches
    }

    /// Where several functions of one key seem changed or have no partner, takes them out to be paired anew.
    fn take_namesakes(&mut self) -> Pair<Vec<Entry<'static, S>>> {
        let keys: Vec<u64> = self.held.iter().map(|(pair, _)| hash_of(pair.base.key())).collect();
        let mut counts = ByKey::<usize>::default();
        let mut loose = Pair::<Vec<_>>::default();
        for &key in &keys {
            let waiting = Pair::of(|side| self.pairing.take_waiting(side, key));
            *counts.entry(key).or_default() += 1 + waiting.base.len() + waiting.diff.len();
            loose.base.extend(waiting.base);
            loose.diff.extend(waiting.diff);
        }
        for ((pair, change), key) in std::mem::take(&mut self.held).into_iter().zip(keys) {
            if counts[&key] > 1 {
                loose.base.push(pair.base);
                loose.diff.push(pair.diff);
            } else {
                self.held.push_back((pair, change));
            }
        }
        Side::BOTH.into_iter().for_each(|side| loose[side].sort_by_key(|entry| entry.position));
        loose
    }

    /// Pairs functions of one key, the equal ones first.
    fn pair_namesakes(&self, loose: &mut Pair<Vec<Entry<'static, S>>>) -> Vec<Owned<S>> {
        let mut pairs = Vec::new();
        // The looser keys let code meet its equal though addresses moved, or else its nearest kin.
        let line_keys: [fn(&Line) -> u64; 3] =
            [|line| line.keys.exact, |line| line.keys.loose ^ line.keys.without_numbers, |line| line.keys.form];
        for line_key in line_keys {
            let fingerprint = |_, entry: &Entry<'_, S>| {
                let mut hasher = FixedState::default().build_hasher();
                (entry.key(), entry.bytes).hash(&mut hasher);
                S::decode(entry, None, self.rules).lines().iter().for_each(|line| line_key(line).hash(&mut hasher));
                Some(hasher.finish())
            };
            pairs.extend(pair_by(loose, fingerprint, |_| true));
        }
        pairs.extend(pair_by(loose, |_, entry| Some(entry.key().to_vec()), |_| true));
        pairs
    }
}
