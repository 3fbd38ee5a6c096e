//! What the summaries so far have made of one result's base, and whether the next one fits it.

use std::collections::BTreeSet;

use super::change::Change;
use super::profile;
use super::sums::{Figure, Sums};
use super::tracks::{Keys, Tracks};
use crate::model::{
    Caveat, CollectionChanges, ContextBits, ContextSet, Decimal, Image, Kind, Measurement, Pair, Section, Summary,
    Tier, Tiers, Totals, Unfit, Word,
};

pub struct Progress {
    pub methods: Tracks,
    pub data: Tracks,
    /// `base` has the sums of main after the summaries so far, and `diff` has those of the run.
    pub sums: Pair<Sums>,
    pub lost_metrics: BTreeSet<String>,
    compared: Option<ContextBits>,
    /// Whether every summary so far compared the contexts that the run did.
    is_covered_alike: bool,
}

/// What checking a summary worked out, which taking it off needs too.
pub struct Checked {
    /// The summary's own sums, if it has totals.
    stated: Option<Pair<Sums>>,
    is_covered_alike: bool,
}

impl Progress {
    pub fn new(run: &Measurement, first: &CollectionChanges<'_>) -> Progress {
        let keys = Keys {
            contexts: run.is_replay() && first.changed_contexts.len() == first.changed_methods.len(),
            files: run.in_folders,
            figures: true,
            addresses: !run.measured.whole_program,
        };
        let methods = run.methods.iter().map(Change::of_method).chain(run.one_sided.iter().map(Change::of_one_sided));
        let data = run.image.iter().flat_map(|image| &image.data).map(Change::of_datum);
        Progress {
            methods: Tracks::new(keys, methods),
            // A table keeps its size through most changes.
            data: Tracks::new(Keys { figures: false, ..keys }, data),
            sums: Sums::of(&run.totals, &run.one_sided),
            lost_metrics: BTreeSet::new(),
            compared: run.compared_contexts.as_ref().and_then(ContextSet::unpack),
            is_covered_alike: true,
        }
    }

    /// Whether each compared a context that the other did not: the summary as `base`, and the run as `diff`.
    fn covers_more(&self, run: &Measurement, stored: &CollectionChanges<'_>) -> Pair<bool> {
        let left_out = |tiers: &Tiers| tiers.overall().contexts.saturating_sub(tiers.overall().compared);
        let counts =
            Pair::new(stored.totals.as_ref().map_or(stored.uncompared_unnamed, left_out), left_out(&run.totals));
        let theirs = stored.compared_contexts.as_ref().and_then(ContextSet::unpack);
        Pair::of(|side| match Pair::new(theirs.as_ref(), self.compared.as_ref()).both() {
            Some(sets) => sets[side].numbers().any(|number| !sets[side.other()].contains(number)),
            None => counts[side] < counts[side.other()],
        })
    }

    /// Whether the summary starts from what main is by now. A summary without totals is checked as far as it can be.
    pub fn check(
        &self,
        run: &Measurement,
        stored: &CollectionChanges<'_>,
        summary: &Summary,
    ) -> Result<Checked, Unfit> {
        let require = |holds: bool, reason| if holds { Ok(()) } else { Err(reason) };
        let sums = stored.totals.as_ref().map(|totals| Sums::of(totals, &stored.one_sided));
        let start = |figure| sums.as_ref().map(|sums| sums.base.overall(&figure));
        let is_main =
            |figure, start: Option<Decimal>| start.is_none_or(|start| start == self.sums.base.overall(&figure));
        let Pair { base: summary_has_more, diff: run_has_more } = self.covers_more(run, stored);
        let is_alike = self.is_covered_alike && !summary_has_more && !run_has_more;
        require(stored.complete, Unfit::Incomplete)?;

        // The summary must have the same kind of input as the run, and as many contexts.
        let is_same_kind =
            stored.changed_methods.is_empty() || stored.changed_contexts.is_empty() != self.methods.keys.contexts;
        let replayed = (run.is_replay() && stored.contexts > 0).then(|| Decimal::whole(stored.contexts));
        require(is_same_kind && is_main(Figure::Contexts, start(Figure::Contexts).or(replayed)), Unfit::OtherContexts)?;
        // Only an asm result has a row for each change, so only it can leave out contexts that one run missed.
        require(is_alike || run.kind == Kind::Asm, Unfit::OtherContexts)?;
        // Where main failed, or a replay of it missed a context that the run compared, its code is not known.
        let fails_otherwise = |totals: Totals| totals.newly_failed > 0 || totals.failed.differs();
        require(!stored.totals.as_ref().map(Tiers::overall).is_some_and(fails_otherwise), Unfit::OtherFailures)?;
        require(!(run.is_replay() && run_has_more), Unfit::OtherContexts)?;

        // The summary's base must be as large as main, and must have taken as much work.
        let bytes = start(Figure::Bytes).or_else(|| only_size(summary, stored));
        let work =
            Pair::new(self.sums.base.overall(&Figure::Instructions), start(Figure::Instructions).unwrap_or_default());
        require(is_main(Figure::Bytes, bytes.filter(|_| is_alike)), Unfit::OtherBase)?;
        require(profile::is_same_work(work.map(|count| count.to_f64() as u64)), Unfit::OtherBase)?;

        // Each method that the summary changes must start from main's code.
        let other = Change::all_of(stored).find(|change| self.methods.contradicts(change, stored.in_folders));
        let checked = Checked { stated: sums, is_covered_alike: is_alike };
        other.map_or(Ok(checked), |change| Err(Unfit::OtherCode(change.identity.name.to_string())))
    }

    /// Moves main on to the summary's diff, and says what of it could not be taken off.
    pub fn advance(
        &mut self,
        run: &mut Measurement,
        stored: &CollectionChanges<'_>,
        checked: Checked,
        source: &Word,
    ) -> Vec<Unfit> {
        let Checked { stated, is_covered_alike } = checked;
        let mut listed = Pair::<Sums>::default();
        let mut taken = Pair::<Sums>::default();
        let mut reasons = Vec::new();
        self.is_covered_alike = is_covered_alike;
        if stated.is_none() {
            self.methods.forget_metrics();
        }
        let damaged: BTreeSet<&str> = run.caveats.iter().filter_map(damaged_method).collect();
        for change in Change::all_of(stored) {
            let tier = change.identity.tier;
            let codes = change.codes.clone();
            listed.add_codes(tier.unwrap_or(Tier::FullOpts), codes.as_ref());
            // A method that the run could not compare is not one that it reverts.
            let is_compared = match self.compared.as_ref().zip(change.identity.context) {
                Some((compared, context)) => compared.contains(context),
                None => !damaged.contains(&*change.identity.name),
            };
            if is_compared {
                let track = self.methods.advance(change, stored.in_folders, source);
                taken.add_codes(track.identity.tier.or(tier).unwrap_or(Tier::FullOpts), codes.as_ref());
            }
        }
        self.sums.base.shift(taken.as_ref());
        if let Some(stated) = &stated {
            // Add what moved outside the listed methods, such as a counter of a method whose code did not change.
            self.sums.base.shift(stated.as_ref());
            self.sums.base.shift(Pair::new(&listed.diff, &listed.base));
        }
        let metrics = stored.totals.as_ref().map(|totals| totals.overall().metrics).unwrap_or_default();
        let is_exact = |name: &String| {
            let figure = Figure::Metric((**name).into());
            let is_listed = |stated: &Pair<Sums>| stated.change(&figure) == listed.change(&figure);
            metrics.contains_key(name) && (self.is_covered_alike || stated.as_ref().is_some_and(is_listed))
        };
        let lost = run.totals.overall().metrics.into_keys().filter(|name| !is_exact(name));
        let lost: Vec<String> = lost.filter(|name| !self.lost_metrics.contains(name)).collect();
        self.lost_metrics.extend(lost.iter().cloned());
        reasons.extend((!lost.is_empty()).then_some(Unfit::Metrics(lost)));

        if stated.is_none() && run.measured.pairing && !stored.uncompared_methods.is_empty() {
            reasons.push(Unfit::Unrecorded("the methods that it added and removed"));
        }
        match (&mut run.image, &stored.image) {
            (Some(ours), Some(theirs)) => {
                for datum in &theirs.data {
                    self.data.advance(Change::of_datum(datum), stored.in_folders, source);
                }
                shift_image(ours, theirs);
            }
            (Some(_), None) => reasons.push(Unfit::Unrecorded("its data and sections")),
            (None, _) => {}
        }
        // Only the contexts that moved most are kept, so the run's own cannot be worked out.
        if stated.is_some_and(|sums| sums.change(&Figure::Instructions) != Decimal::ZERO) {
            run.movers.clear();
        }
        reasons
    }
}

fn damaged_method(caveat: &Caveat) -> Option<&str> {
    if let Caveat::DamagedListing { method, .. } = caveat { Some(method) } else { None }
}

/// A summary without totals gives the base size only by platform, which serves if the platform has one collection.
fn only_size(summary: &Summary, stored: &CollectionChanges<'_>) -> Option<Decimal> {
    let is_alone = summary.collections.iter().filter(|other| other.platform == stored.platform).count() == 1;
    let platform = summary.platforms.iter().find(|platform| is_alone && platform.name == stored.platform)?;
    Some(Decimal::whole(platform.asm.as_ref()?.overall.all_bytes().base))
}

/// The summary's diff becomes the base of the sections.
fn shift_image(ours: &mut Image, theirs: &Image) {
    let with = |bytes: Pair<u64>, section: &Section| Section { bytes, ..section.clone() };
    let main = theirs.sections.iter().map(|section| with(Pair::new(section.bytes.diff, 0), section));
    let run = ours.sections.iter().map(|section| with(Pair::new(0, section.bytes.diff), section));
    ours.sections = Section::summed(&main.chain(run).filter(|section| !section.bytes.is_zero()).collect::<Vec<_>>());
    ours.add_linkage_change(theirs.linkage_change.map(u32::wrapping_neg));
    ours.proved_equal &= theirs.proved_equal;
}
