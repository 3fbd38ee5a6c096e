//! Follows each method that the run or a known summary changed.
//!
//! | Stale base | Main | This run | Its own diff |
//! |---|---|---|---|
//! | A | B | B | none |
//! | A | B | C | B to C |
//! | A | A | C | A to C |
//! | A | B | A | B to A |

use std::sync::Arc;

use indexmap::IndexMap;

use super::change::{Change, Code, Identity};
use crate::model::{Overlap, Pair, Word};

/// A method's three versions. `None` where it does not exist.
pub struct Track {
    pub identity: Identity,
    pub stale: Option<Code>,
    /// Its version after the summaries so far.
    pub main: Option<Code>,
    pub run: Option<Code>,
    /// Its place among the run's changes, if the run differs from the stale base.
    pub origin: Option<usize>,
    /// Whether main differs from the stale base. Equal figures alone would not show that it does not.
    is_moved: bool,
    proof: Proof,
    /// The last summary that changed it.
    pub source: Option<Word>,
}

/// What must agree for two hashed versions of a method to be the same.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Proof {
    Code,
    /// The addresses must agree too, since they stay put between runs, or a change was to them alone.
    Addresses,
    /// No two versions count as the same, since a change to the method did not show in its text.
    Impossible,
}

/// What may be relied on to tell methods apart.
#[derive(Clone, Copy)]
pub struct Keys {
    /// Whether a replay's context numbers identify methods. Otherwise names do.
    pub contexts: bool,
    pub files: bool,
    /// Whether equal figures may stand in for a hash.
    pub figures: bool,
    /// Whether equal addresses in two runs' bases show that addresses stay put. In a program, any change moves them.
    pub addresses: bool,
}

/// A context's number, or else a name.
type Group = (Option<u32>, Option<Arc<str>>);

pub struct Tracks {
    pub keys: Keys,
    /// Whether no summary has moved main yet.
    is_at_start: bool,
    groups: IndexMap<Group, Vec<Track>, foldhash::fast::RandomState>,
}

impl Keys {
    fn agree(self, one: &Identity, other: &Identity) -> bool {
        let files = Pair::new(one, other).map(|it| it.file.as_ref());
        let tiers = Pair::new(one, other).map(|it| Some((it.tier?, &it.tier_name)));
        self.contexts || !(self.files && files.disagrees() || tiers.disagrees())
    }

    /// Whether two versions are the same. `None` if a hash is missing and the figures are equal.
    fn are_same(self, one: &Option<Code>, other: &Option<Code>, proof: Proof) -> Option<bool> {
        match (one, other) {
            (Some(one), Some(other)) if one.hash.and(other.hash).is_some() => {
                let has = if one.addresses == other.addresses { Proof::Addresses } else { Proof::Code };
                Some(one.may_be(other) && has >= proof)
            }
            (Some(one), Some(other)) if self.figures && one.has_figures_of(other) => None,
            _ => Some(one.is_none() && other.is_none()),
        }
    }

    /// The proof that a change calls for. In a replay, hashes that hide the change are dropped, so that figures decide.
    fn proof_for(self, codes: &mut Pair<Option<Code>>) -> Proof {
        match (&mut codes.base, &mut codes.diff) {
            (Some(base), Some(diff)) if base.hash.is_some() && base.may_be(diff) => {
                if self.contexts {
                    (base.hash, diff.hash) = (None, None);
                }
                if base.addresses == diff.addresses { Proof::Impossible } else { Proof::Addresses }
            }
            _ => Proof::Code,
        }
    }

    fn group_of(self, identity: &Identity) -> Group {
        if self.contexts { (identity.context, None) } else { (None, Some(identity.name.clone())) }
    }
}

impl Track {
    fn new(Change { identity, mut codes }: Change, origin: Option<usize>, keys: Keys) -> Track {
        let proof = keys.proof_for(&mut codes);
        let run = if origin.is_some() { codes.diff } else { codes.base.clone() };
        Track {
            identity,
            main: codes.base.clone(),
            stale: codes.base,
            run,
            origin,
            is_moved: false,
            proof,
            source: None,
        }
    }

    fn starts(&self, change: &Change) -> bool {
        match (&self.main, &change.codes.base) {
            (Some(main), Some(base)) => main.may_be(base),
            (main, base) => main.is_none() && base.is_none(),
        }
    }

    fn advance(&mut self, mut codes: Pair<Option<Code>>, keys: Keys, source: &Word) {
        let is_from_other_run = self.origin.is_some() || self.source.is_some();
        let stay_put = Pair::new(&self.main, &codes.base).map(|code| code.as_ref()?.addresses).agrees();
        let least = if keys.addresses && is_from_other_run && stay_put { Proof::Addresses } else { Proof::Code };
        self.proof = self.proof.max(least).max(keys.proof_for(&mut codes));
        // A metric that no change has moved so far is the same in all three versions.
        for (name, value) in codes.base.iter().flat_map(|base| &base.metrics) {
            for code in [&mut self.stale, &mut self.main, &mut self.run].into_iter().flatten() {
                code.metrics.extend(code.metric(name).is_none().then(|| (name.clone(), *value)));
            }
        }
        let change_is_visible = keys.are_same(&codes.base, &codes.diff, self.proof).is_some();
        let before = std::mem::replace(&mut self.main, codes.diff);
        if let Some((main, before)) = self.main.as_mut().zip(before) {
            let unmoved: Vec<_> = before.metrics.into_iter().filter(|(name, _)| main.metric(name).is_none()).collect();
            main.metrics.extend(unmoved);
        }
        // Without hashes, sizes of 10, 12, 10 count as a return to the stale base, and sizes of 10, 10, 10 do not.
        self.is_moved =
            !(self.is_moved && keys.are_same(&self.main, &self.stale, self.proof).unwrap_or(change_is_visible));
        self.source = Some(source.clone());
    }

    /// Whether the run has the code that another track has in main.
    fn runs_main_of(&self, other: &Track, keys: Keys) -> bool {
        let proof = self.proof.max(other.proof);
        // If main's change kept every figure, a run without a change reverts it, though all three look alike.
        let by_figures =
            || keys.are_same(&self.run, &self.stale, proof).is_some() || self.origin.is_some() == other.is_moved;
        keys.are_same(&self.run, &other.main, proof).unwrap_or_else(by_figures)
    }

    /// From main's version to the run's.
    pub fn own_diff(&self) -> Pair<Option<&Code>> {
        Pair::new(self.main.as_ref(), self.run.as_ref())
    }

    pub fn has_other_addresses(&self) -> bool {
        self.own_diff().map(|code| code?.addresses).disagrees()
    }

    /// How this track meets a known change, if it does. It is meant only for one of the run's own diffs.
    pub fn overlap(&self) -> Option<Overlap> {
        self.is_moved.then_some(if self.origin.is_some() { Overlap::Changes } else { Overlap::Reverts })
    }
}

impl Tracks {
    pub fn new(keys: Keys, changes: impl Iterator<Item = Change>) -> Tracks {
        let mut tracks = Tracks { keys, is_at_start: true, groups: IndexMap::default() };
        for (at, change) in changes.enumerate() {
            let group = tracks.groups.entry(keys.group_of(&change.identity));
            group.or_insert_with(|| Vec::with_capacity(1)).push(Track::new(change, Some(at), keys));
        }
        tracks
    }

    /// Whether main has other code than the change starts from, in the very place of the change.
    pub fn contradicts(&self, change: &Change, has_files: bool) -> bool {
        let keys = Keys { files: self.keys.files && has_files, ..self.keys };
        let group = self.groups.get(&keys.group_of(&change.identity)).into_iter().flatten();
        let mut namesakes = group.filter(|track| keys.agree(&track.identity, &change.identity));
        !namesakes.clone().any(|track| track.starts(change))
            && namesakes.any(|track| {
                // In a later build, another method of the same name may be at this place in the file.
                (keys.contexts || self.is_at_start)
                    && Pair::new(track.identity.context, change.identity.context).agrees()
            })
    }

    /// Moves main on by one change, and gives that method's track.
    pub fn advance(&mut self, change: Change, has_files: bool, source: &Word) -> &Track {
        self.keys.files &= has_files;
        self.is_at_start = false;
        let keys = self.keys;
        let group = self.groups.entry(keys.group_of(&change.identity)).or_default();
        // One summary changes a method once, so a track that it has already moved is another method of that name.
        let is_free =
            |track: &Track| keys.agree(&track.identity, &change.identity) && track.source.as_ref() != Some(source);
        let at = group.iter().position(|track| is_free(track) && track.starts(&change)).unwrap_or(group.len());
        if at == group.len() {
            let codes = Pair::new(change.codes.base.clone(), None);
            group.push(Track::new(Change { identity: change.identity, codes }, None, keys));
        }
        group[at].advance(change.codes, keys, source);
        &group[at]
    }

    /// Drops every metric, where a summary has none to compare.
    pub fn forget_metrics(&mut self) {
        for track in self.groups.values_mut().flatten() {
            [&mut track.stale, &mut track.main, &mut track.run].into_iter().flatten().for_each(|it| it.metrics.clear());
        }
    }

    /// The run's own diffs, and its known ones.
    pub fn finish(self) -> (Vec<Track>, Vec<Track>) {
        let keys = self.keys;
        let mut own = Vec::new();
        let mut known = Vec::new();
        for mut group in self.groups.into_values() {
            group.retain(|track| track.is_moved || track.origin.is_some());
            let is_settled = |track: &Track| track.is_moved && track.runs_main_of(track, keys);
            if group.iter().any(|track| track.is_moved) {
                known.extend(group.extract_if(.., |track| is_settled(track)));
                // Like a comparison, pair methods of one name by equal code first, and then those that lack a partner.
                exchange(&mut group, keys, |one, other| other.is_moved && one.runs_main_of(other, keys));
                known.extend(group.extract_if(.., |track| is_settled(track)));
                exchange(&mut group, keys, |one, other| one.run.is_none() && other.main.is_none());
                group.retain(|track| track.main.is_some() || track.run.is_some());
            }
            own.append(&mut group);
        }
        known.retain(|track| track.origin.is_some());
        (own, known)
    }
}

/// Gives each track the main version of the first namesake that `suits` it, in exchange for its own.
fn exchange(group: &mut [Track], keys: Keys, suits: impl Fn(&Track, &Track) -> bool) {
    let mut is_done = vec![false; group.len()];
    for at in 0..group.len() {
        let is_match = |&other: &usize| {
            other != at
                && !is_done[other]
                && suits(&group[at], &group[other])
                && keys.agree(&group[at].identity, &group[other].identity)
        };
        let partner = (0..group.len()).find(is_match);
        if let Some([one, other]) = partner.and_then(|other| group.get_disjoint_mut([at, other]).ok()) {
            std::mem::swap(&mut one.main, &mut other.main);
            one.source = one.source.take().or_else(|| other.source.clone());
            (one.is_moved, other.is_moved, is_done[at]) = (true, true, true);
        }
    }
}
