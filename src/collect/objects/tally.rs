//! Counts the functions and the data of one pair of files.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;
use rayon::prelude::*;

use super::input::Input;
use crate::collect::kept_diffs::KeptDiffs;
use crate::collect::{Options, code_tally};
use crate::compare::{self, Change, Match};
use crate::model::{Caveat, Datum, Diff, DiffBasis, Extent, Image, Inlined, Pair, Side, Tier, Tiers};
use crate::source::object::changes::{self, DataChange};
use crate::source::object::{Files, Id, Listing, Map, Native, Show, Text};

/// So many functions are compared at a time, which bounds the text that is held.
const BATCH: usize = 2048;
/// So many of the largest one-sided functions are looked for, each in so many of its callers.
const INLINED_SEARCHED: usize = 20;
const VALUES: Extent = Extent { context: 2, max_lines: 200 };

pub struct Tally<'t> {
    pub file: &'t str,
    pub options: &'t Options,
    pub kept: &'t KeptDiffs<'t, Native>,
    pub totals: Tiers,
    pub image: Image,
    pub caveats: Vec<Caveat>,
}

enum Judged {
    /// A function that is no diff, and whose text nobody asks for.
    Counted { bytes: Pair<u64>, is_noise: bool },
    /// A function that is no diff, but whose text is needed: it may have samples, or be asked for by name.
    Unlisted(Match<'static, Native>),
    /// A changed or one-sided function, the piece that says which file it is from, and its undecoded bytes.
    Listed(Match<'static, Native>, (Side, Id), Pair<u64>),
}

impl Tally<'_> {
    pub fn count(&mut self, files: &Files<'_>, inputs: Pair<Option<&Input>>) {
        (self.image.proved_equal, self.image.sections) = (files.proof.holds(), files.sections());
        let equal = Show::new(Pair::new(&files.equal, &files.equal), None);
        self.add(&equal, &Vec::from_iter(files.equal.functions()), |tally, &id| {
            tally.unlisted(&equal, Pair::new(id, id), Pair::of(|_| files.equal[id].size()), false)
        });
        if files.proof.holds() {
            return;
        }
        let sides = files.compared.as_ref();
        let map = Map::new(sides, &self.options.code.by_hand);
        let show = Show::new(sides, Some(&map)).with_source_lines(|side, part| inputs[side]?.source_lines(part));
        let is_function = |side: Side, id: Id| sides[side][id].is_code();
        let pairs = Vec::from_iter(map.pairs().iter().copied().filter(|ids| is_function(Side::Base, ids.base)));
        let mut listed = self.add(&show, &pairs, |tally, &ids| tally.judge(&show, &map, ids));
        let changed = Vec::from_iter(pairs.into_iter().filter(|&ids| map.difference(ids).is_some()));
        for side in Side::BOTH {
            let lone = Vec::from_iter(map.one_sided(side).filter(|&id| is_function(side, id)));
            listed += self.add(&show, &lone, |tally, &id| {
                let text = show.function(side, id);
                let undecoded = Pair::on(side, text.undecoded_bytes);
                Judged::Listed(
                    Match::OneSided(side, show.listing(side, id, &tally.name(&show, side, id), text)),
                    (side, id),
                    undecoded,
                )
            });
            self.add_inlined(&show, &changed, side, lone);
        }
        let (mut data, linkage_change) = changes::data(sides, &map, listed > 0);
        self.image.linkage_change = Some(linkage_change);
        data.extend(files.other_definitions.differs().then(|| DataChange::Facts(files.other_definitions.clone())));
        for (change, reason) in changes::opaque(files.opaque.as_ref().map(Vec::as_slice)) {
            match reason {
                Some(reason) => {
                    self.caveats.push(Caveat::DamagedFile { file: self.file.to_owned(), reason: reason.to_owned() });
                }
                None => data.push(change),
            }
        }
        self.add_data(&show, &data);
    }

    /// Returns how many of the functions are listed.
    fn add<T: Sync>(&mut self, show: &Show<'_>, functions: &[T], judge: impl Fn(&Self, &T) -> Judged + Sync) -> usize {
        let mut listed = 0;
        for batch in functions.chunks(BATCH) {
            let mut by_file = BTreeMap::<Option<String>, Vec<_>>::new();
            for judged in batch.par_iter().with_max_len(16).map(|it| judge(self, it)).collect::<Vec<_>>() {
                match judged {
                    Judged::Counted { bytes, is_noise } => {
                        let totals = self.totals.tier_mut(Tier::FullOpts);
                        totals.contexts += 1;
                        totals.compared += 1;
                        totals.bytes += bytes;
                        totals.noise_only += u64::from(is_noise);
                    }
                    Judged::Unlisted(matched) => by_file.entry(None).or_default().push(matched),
                    Judged::Listed(matched, source, undecoded) => {
                        listed += 1;
                        self.image.undecoded_bytes += undecoded;
                        by_file.entry(Some(self.file_of(show, Some(source)))).or_default().push(matched);
                    }
                }
            }
            for (file, matches) in by_file {
                let file = file.as_deref().unwrap_or(self.file);
                self.kept.see(&matches, file);
                code_tally::count(matches, file, &mut self.totals, self.kept, |_, _| ());
            }
        }
        listed
    }

    fn judge(&self, show: &Show<'_>, map: &Map<'_>, ids: Pair<Id>) -> Judged {
        let difference = map.difference(ids);
        // Where a name left a group of aliases, the group's bytes count with its first partner.
        let is_first = |side: Side| map.partner(side, ids[side]) == Some(ids[side.other()]);
        let bytes = Pair::of(|side| if is_first(side) { show.sides[side][ids[side]].size() } else { 0 });
        let Some(texts) = difference.and_then(|disagreeing| show.changed_function(ids, disagreeing)) else {
            return self.unlisted(show, ids, bytes, difference.is_some());
        };
        let undecoded = texts.as_ref().map(|text| text.undecoded_bytes);
        let listings = self.listings(show, ids, bytes, texts);
        let description = compare::describe(listings.as_ref(), self.options.rules, Vec::new());
        Judged::Listed(
            Match::Paired(listings, Change::Changed(Some(Box::new(description)))),
            (Side::Base, ids.base),
            undecoded,
        )
    }

    fn unlisted(&self, show: &Show<'_>, ids: Pair<Id>, bytes: Pair<u64>, is_noise: bool) -> Judged {
        let is_sampled =
            self.options.code.profiles.is_some() && self.is_sampled(&self.name(show, Side::Diff, ids.diff));
        if !is_sampled && (!is_noise || self.options.code.wanted.is_none()) {
            return Judged::Counted { bytes, is_noise };
        }
        let listings = self.listings(show, ids, bytes, Pair::of(|side| show.function(side, ids[side])));
        Judged::Unlisted(Match::Paired(listings, if is_noise { Change::Noise } else { Change::Identical }))
    }

    fn listings(&self, show: &Show<'_>, ids: Pair<Id>, bytes: Pair<u64>, mut texts: Pair<Text>) -> Pair<Listing> {
        let names = self.names(show, ids);
        Pair::of(|side| {
            let listing = show.listing(side, ids[side], &names[side], std::mem::take(&mut texts[side]));
            Listing { bytes: bytes[side].try_into().unwrap_or(u32::MAX), ..listing }
        })
    }

    fn is_sampled(&self, name: &str) -> bool {
        self.options.code.profiles.as_ref().is_some_and(|profiles| profiles.is_sampled(name))
    }

    /// Of a function's aliases, one that was asked for or that a profile has comes first.
    fn name(&self, show: &Show<'_>, side: Side, id: Id) -> Arc<str> {
        let aliases = || show.aliases(side, id);
        let asked_for = aliases()
            .find(|alias| self.options.code.is_wanted(alias))
            .or_else(|| aliases().find(|alias| self.is_sampled(alias)));
        asked_for.unwrap_or_else(|| show.name(side, id))
    }

    /// The names of a pair. If the sides' best names differ, an alias that both have is used for both.
    fn names(&self, show: &Show<'_>, ids: Pair<Id>) -> Pair<Arc<str>> {
        let names = Pair::of(|side| self.name(show, side, ids[side]));
        let has = |side: Side, name: &str| show.aliases(side, ids[side]).any(|alias| *alias == *name);
        let choices = [names.diff.clone(), names.base.clone()].into_iter().chain(show.aliases(Side::Diff, ids.diff));
        let shared = choices.filter(|_| names.differs()).find(|name| has(Side::Base, name) && has(Side::Diff, name));
        shared.map_or(names, |name| Pair::new(name.clone(), name))
    }

    fn file_of(&self, show: &Show<'_>, source: Option<(Side, Id)>) -> String {
        match source.map(|(side, id)| show.origin(side, id)).unwrap_or_default() {
            origin if origin.is_empty() => self.file.to_owned(),
            origin => format!("{}({origin})", self.file),
        }
    }

    /// Notes where the largest of `lone`, the functions that only `side` has, are inlined on the other side.
    fn add_inlined(&mut self, show: &Show<'_>, changed: &[Pair<Id>], side: Side, mut lone: Vec<Id>) {
        let binary = show.sides[side];
        lone.sort_by_key(|&id| Reverse(binary[id].size()));
        lone.truncate(if show.has_source_lines(side.other()) { INLINED_SEARCHED } else { 0 });
        let mut callers: HashMap<Id, Vec<Pair<Id>>> = lone.iter().map(|&id| (id, Vec::new())).collect();
        for &ids in changed.iter().filter(|_| !lone.is_empty()) {
            for callee in binary.targets(ids[side]) {
                callers.entry(callee).and_modify(|known| known.extend((known.last() != Some(&ids)).then_some(ids)));
            }
        }
        for id in lone {
            let callers = show.inlined_in(side, id, &callers[&id][..callers[&id].len().min(INLINED_SEARCHED)]);
            let name = self.name(show, side, id);
            let callers = Vec::from_iter(callers.iter().map(|it| Box::from(&**it)));
            self.image.inlined.extend((!callers.is_empty()).then(|| Inlined {
                side,
                name: Box::from(&*name),
                callers,
            }));
        }
    }

    fn add_data(&mut self, show: &Show<'_>, changes: &[DataChange<'_>]) {
        let describe = |change| {
            let (name, source, bytes) = show.describe(change);
            (
                Datum {
                    name: name.into(),
                    file: self.file_of(show, source).as_str().into(),
                    bytes,
                    hashes: show.hashes(change),
                    overlap: None,
                    diff: None,
                },
                change,
            )
        };
        let mut data: Vec<_> = changes.par_iter().map(describe).collect();
        data.sort_by(|one, other| one.0.by_change(&other.0));
        let with_values = |(rank, (datum, change)): (usize, (Datum, &DataChange<'_>))| {
            let is_wanted = self.options.code.is_wanted(&datum.name);
            let values = (is_wanted || rank < self.options.kept_diffs as usize).then(|| show.values(change));
            let diff = values.and_then(|values| compare::diff_of_text(values.as_ref().map(String::as_str)));
            let diff = diff
                .map(|diff| Diff { basis: DiffBasis::Code, ..if is_wanted { diff } else { diff.narrowed(VALUES) } });
            Datum { diff: diff.map(Box::new), ..datum }
        };
        self.image.data = data.into_par_iter().enumerate().map(with_values).collect();
    }
}
