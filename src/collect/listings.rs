//! Pairs of listing files into one measurement.

use std::collections::BTreeMap;
use std::path::PathBuf;

use rayon::prelude::*;

use super::Options;
use super::code_tally;
use super::kept_diffs::KeptDiffs;
use super::reruns::Reruns;
use crate::compare::{Change, Coverage, Match};
use crate::error::{Error, Result};
use crate::io::tree::FilePair;
use crate::model::{
    Caveat, Decimal, InputLabel, Measurement, MetricChange, PERFSCORE, Pair, Tier, Unlike, perfscore_log_ratio,
};
use crate::source::dotnet::file::{self, ListingFile};
use crate::source::dotnet::listing::Layout;
use crate::source::dotnet::metrics::{self, LISTING_METRICS, Stated};
use crate::source::dotnet::{self, Compared};

const NO_KNOWN_INPUT: &str = "this is not JIT disassembly, since no line starts \"; Assembly listing for method\". For \
    another compiler, compare object files or programs. A program's profile goes in --base-profile and --diff-profile";

/// Its platform is the one that the listings name, and empty if they name none.
pub fn measure_listings(pairs: &[FilePair], options: &Options) -> Result<Measurement> {
    let listings = Listings::new(options);
    // Files differ in size, so each is a task of its own that any idle thread can take.
    let tallies = pairs.par_iter().with_max_len(1).map(|pair| listings.compare(pair, |_| ()).map(|(tally, _)| tally));
    // Unlike `try_reduce`, this gives the first file's error whichever thread is quicker.
    let tally = tallies.reduce(|| Ok(Tally::default()), |one, other| Ok(one?.join(other?)));
    listings.finish(tally?)
}

/// The comparison of a collection's files, which may run side by side.
pub struct Listings<'a> {
    options: &'a Options,
    kept: KeptDiffs<'a, Layout>,
}

/// What some files gave. Each `Option` holds the finding of the first file that has one.
#[derive(Default)]
pub struct Tally {
    measurement: Measurement,
    /// By tier, and by place in [`LISTING_METRICS`].
    sums: Box<[[Option<Pair<Decimal>>; LISTING_METRICS.len()]; 2]>,
    platform: Option<String>,
    without_listings: Option<PathBuf>,
    unlike: BTreeMap<Unlike, u64>,
    /// Whether the JIT masked constants, which is known from the first listing that has a mask or differs by noise.
    is_masked: Option<bool>,
}

impl<'a> Listings<'a> {
    pub fn new(options: &'a Options) -> Self {
        Listings { options, kept: KeptDiffs::new(options) }
    }

    /// `watch` sees every match too.
    pub fn compare(&self, pair: &FilePair, mut watch: impl FnMut(&[Match<'_, Layout>])) -> Result<(Tally, Compared)> {
        let Options { rules, code, .. } = self.options;
        let options = dotnet::Options { rules: *rules, describes: true, tier: code.tier, by_hand: &code.by_hand };
        let reruns = Reruns::compare(pair, &code.base_reruns, options)?;
        let mut tally = Tally::default();
        let compared = dotnet::compare_files(pair, options, |mut matches| {
            watch(&matches);
            // A profile is of the code that ran, and not of the listing that a rerun lets stand for it.
            self.kept.see(&matches, &pair.names.base);
            matches.iter_mut().for_each(|matched| tally.see(matched, &reruns));
            let changed = matches.iter().filter_map(|matched| match matched {
                Match::Paired(listings, Change::Changed(..)) => Some(listings.as_ref()),
                _ => None,
            });
            for how in changed.filter_map(|pair| dotnet::unlike_runs(pair, code.tier, !code.base_reruns.is_empty())) {
                *tally.unlike.entry(how).or_default() += 1;
            }
            code_tally::count(
                matches,
                &pair.names.base,
                &mut tally.measurement.totals,
                &self.kept,
                |method, listings| {
                    let stated = metrics::states_any(listings.base).then(|| listings.map(metrics::stated));
                    let moved = stated
                        .iter()
                        .flat_map(|stated| on_both_sides(stated.as_ref()))
                        .filter(|(_, values)| values.differs());
                    let change = |(at, values): (usize, Pair<Decimal>)| {
                        MetricChange(LISTING_METRICS[at].name.into(), values.map(Decimal::to_f64))
                    };
                    (method.metrics, method.varies) = (moved.map(change).collect(), reruns.varies(listings.base));
                    method.other_tier = dotnet::ends_in_other_tier(listings, code.tier);
                },
            );
        })?;
        tally.measurement.totals.add(&compared.losses.totals);
        tally.measurement.failures.clone_from(&compared.losses.failures);
        tally.measurement.caveats.clone_from(&compared.losses.caveats);
        tally.measurement.caveats.extend((tally.is_masked == Some(true)).then_some(Caveat::MaskedConstants));
        match compared.coverage {
            Coverage::Whole => {}
            Coverage::Lacking(side) => {
                pair.paths[side].iter().try_for_each(|path| file::refuse_other_kind(path))?;
                tally.measurement.caveats.push(Caveat::OneSidedFile { file: pair.names[side].clone(), lacking: side });
                let other = ListingFile::open(pair, side.other());
                tally.platform = other.ok().and_then(|mut file| file.next_block().ok()?.first()?.platform());
            }
            Coverage::NoListings { has_text } => {
                tally.measurement.caveats.push(Caveat::EmptyFile { file: pair.names.base.clone() });
                tally.without_listings = pair.paths.base.first().filter(|_| has_text).cloned();
            }
        }
        Ok((tally, compared))
    }

    pub fn finish(self, tally: Tally) -> Result<Measurement> {
        let Tally { mut measurement, sums, platform, without_listings, unlike, .. } = tally;
        measurement
            .caveats
            .extend(self.options.code.tier.only().map(|tier| Caveat::OnlyTier { tier: tier.to_owned() }));
        measurement.caveats.extend(unlike.into_iter().map(|(how, methods)| Caveat::UnlikeRuns { how, methods }));
        let totals = measurement.totals.overall();
        if let Some(path) = without_listings.filter(|_| totals.contexts == 0) {
            file::refuse_other_kind(&path)?;
            return Err(Error::at_line(&path, 1, NO_KNOWN_INPUT));
        }
        for tier in Tier::BOTH {
            let named = LISTING_METRICS.iter().zip(sums[tier as usize]);
            measurement.totals.tier_mut(tier).metrics =
                named.filter_map(|(metric, sums)| Some((metric.name.to_owned(), sums?))).collect();
        }
        (measurement.input_label, measurement.measured) = (InputLabel::Listings, InputLabel::Listings.measured());
        measurement.measured.outcomes = totals.contexts > totals.compared;
        measurement.platform = platform.unwrap_or_default();
        self.kept.attach(&mut measurement);
        if self.options.rules.should_suggest_folding(measurement.one_sided_counts()) {
            measurement.caveats.push(Caveat::UnfoldedNames);
        }
        measurement.normalize();
        Ok(measurement)
    }
}

impl Tally {
    /// Takes from a match what only listings have: their platform, their metrics, and what reruns excuse.
    fn see(&mut self, matched: &mut Match<'_, Layout>, reruns: &Reruns) {
        if let Some(listing) = reruns.excuse(matched) {
            self.measurement.totals.tier_mut(listing.tier()).as_in_reruns += 1;
            *matched = Match::Paired(Pair::new(listing.clone(), listing.clone()), Change::Identical);
        }
        if let (None, Match::Paired(Pair { diff: listing, .. }, _) | Match::OneSided(_, listing)) =
            (&self.platform, &matched)
        {
            self.platform = listing.platform();
        }
        let Match::Paired(listings, change) = matched else { return };
        self.is_masked = self.is_masked.or_else(|| match change {
            Change::Noise => Some(false),
            _ => listings.base.is_masked().then_some(true),
        });
        if !metrics::states_any(&listings.base) {
            return;
        }
        let tier = listings.diff.tier();
        let base = metrics::stated(&listings.base);
        let diff = if matches!(change, Change::Identical) { base } else { metrics::stated(&listings.diff) };
        for (at, values) in on_both_sides(Pair::new(&base, &diff)) {
            *self.sums[tier as usize][at].get_or_insert_default() += values;
            if values.differs() && LISTING_METRICS[at].name == PERFSCORE {
                self.measurement.totals.tier_mut(tier).perfscore_log_nanos +=
                    perfscore_log_ratio(values.map(Decimal::to_f64));
            }
        }
    }

    /// `other` is from later files.
    pub fn join(mut self, other: Tally) -> Tally {
        self.measurement.totals.add(&other.measurement.totals);
        self.measurement.failures.extend(other.measurement.failures);
        self.measurement.caveats.extend(other.measurement.caveats);
        other.unlike.into_iter().for_each(|(how, methods)| *self.unlike.entry(how).or_default() += methods);
        for (sum, more) in self.sums.as_flattened_mut().iter_mut().zip(other.sums.as_flattened()) {
            if let Some(more) = *more {
                *sum.get_or_insert_default() += more;
            }
        }
        Tally {
            platform: self.platform.or(other.platform),
            without_listings: self.without_listings.or(other.without_listings),
            ..self
        }
    }
}

/// A metric that one side lacks is not compared, since absent is not zero.
fn on_both_sides(stated: Pair<&Stated>) -> impl Iterator<Item = (usize, Pair<Decimal>)> {
    let others = LISTING_METRICS.iter().enumerate().filter(|(_, metric)| !metric.is_code_size());
    others.filter_map(move |(at, _)| Some((at, stated.map(|stated| stated[at]).both()?)))
}
