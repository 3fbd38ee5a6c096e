//! One pair of files, summed by method name.

use foldhash::HashMap;

use crate::compare::{Change, Coverage, Match};
use crate::error::{Error, Result};
use crate::io::files::excerpt;
use crate::io::tree::FilePair;
use crate::model::{Caveat, Decimal, Pair, Side};
use crate::source::dotnet::Compared;
use crate::source::dotnet::listing::{Layout, Listing};
use crate::source::dotnet::metrics::{LISTING_METRICS, ListingMetric};

/// For each metric measured, its sums. `None` where a listing lacks it.
pub type Values = Box<[Option<Pair<Decimal>>]>;

/// Sees the matches of a comparison as they come.
pub type Watch<'w> = &'w mut dyn FnMut(&[Match<'_, Layout>]);

/// All the listings of one name in one file.
pub struct NameSums {
    pub listings: Pair<u32>,
    /// How many of them changed or have no partner.
    pub changed: u32,
    pub values: Values,
}

pub struct FileSums<'a> {
    pub pair: &'a FilePair,
    pub coverage: Coverage,
    /// How many methods each side may have had in a part that is cut off.
    pub beyond_cut: Pair<usize>,
    /// The listings that were set aside.
    pub damage: Vec<Caveat>,
    pub has_text_diffs: bool,
    /// Listings that differ by noise alone.
    pub noise_only: u64,
    /// The names for which anything differs, in name order.
    pub differing: Vec<(String, NameSums)>,
    /// How many other names there are, and their sums.
    pub unchanged: (u64, Values),
}

impl NameSums {
    pub fn only_in(&self) -> Option<Side> {
        Side::BOTH.into_iter().find(|side| self.listings[side.other()] == 0)
    }

    fn add(&mut self, metrics: &[&ListingMetric], listings: Pair<Option<&Listing<'_>>>, are_identical: bool) {
        Side::BOTH.into_iter().for_each(|side| self.listings[side] += u32::from(listings[side].is_some()));
        for (metric, sums) in metrics.iter().zip(&mut self.values) {
            let value =
                |listing: Option<&Listing<'_>>| listing.map_or(Some(Decimal::ZERO), |listing| metric.of(listing));
            let base = value(listings.base);
            add(sums, Pair::new(base, if are_identical { base } else { value(listings.diff) }).both());
        }
    }
}

fn add(sums: &mut Option<Pair<Decimal>>, more: Option<Pair<Decimal>>) {
    match (sums.as_mut(), more) {
        (Some(sums), Some(more)) => *sums += more,
        _ => *sums = None,
    }
}

impl<'a> FileSums<'a> {
    /// Fails if a listing lacks one of the `wanted` metrics, since counting it as 0 would make up a change.
    /// The `T` that `compare` returns is handed back.
    pub fn new<T>(
        pair: &'a FilePair,
        metrics: &[&ListingMetric],
        wanted: &[&ListingMetric],
        compare: impl FnOnce(Watch<'_>) -> Result<(T, Compared)>,
    ) -> Result<(Self, T)> {
        let zeros = || vec![Some(Pair::default()); metrics.len()].into_boxed_slice();
        let required: Vec<usize> =
            (0..metrics.len()).filter(|&at| wanted.iter().any(|metric| metric.name == metrics[at].name)).collect();
        let mut names = HashMap::<Box<[u8]>, NameSums>::default();
        let mut has_text_diffs = false;
        let mut lack = None;
        let mut noise_only = 0;
        let (own, Compared { coverage, losses }) = compare(&mut |matches| {
            for matched in matches {
                let (listings, change) = match matched {
                    Match::Paired(listings, change) => (listings.as_ref().map(Some), Some(change)),
                    Match::OneSided(own, listing) => (Pair::only(*own, listing), None),
                    Match::Damaged(..) => continue,
                };
                let Some(named) = listings.diff.or(listings.base) else { continue };
                let sums = names.entry(named.header_name().into()).or_insert_with(|| NameSums {
                    listings: Pair::default(),
                    changed: 0,
                    values: zeros(),
                });
                sums.add(metrics, listings, matches!(change, Some(Change::Identical)));
                sums.changed += u32::from(matches!(change, None | Some(Change::Changed(_))));
                noise_only += u64::from(matches!(change, Some(Change::Noise)));
                has_text_diffs |= !matches!(change, Some(Change::Identical));
                if let (None, Some(&at)) = (&lack, required.iter().find(|&&at| sums.values[at].is_none())) {
                    lack = lacking(metrics[at], listings, pair);
                }
            }
        })?;
        if let Some(error) = lack {
            return Err(error);
        }
        let mut differing = Vec::new();
        let mut others = 0;
        let mut other_sums = zeros();
        for (name, sums) in names {
            if sums.changed > 0 || sums.values.iter().flatten().any(Pair::differs) {
                differing.push((String::from_utf8_lossy(&name).into_owned(), sums));
            } else {
                others += 1;
                other_sums.iter_mut().zip(sums.values).for_each(|(sums, more)| add(sums, more));
            }
        }
        differing.sort_by(|a, b| a.0.cmp(&b.0));
        differing.shrink_to_fit();
        let unchanged = (others, other_sums);
        let beyond_cut = losses.beyond_cut;
        let damage = losses.caveats;
        Ok((FileSums { pair, coverage, beyond_cut, damage, has_text_diffs, noise_only, differing, unchanged }, own))
    }
}

fn lacking(metric: &ListingMetric, listings: Pair<Option<&Listing<'_>>>, pair: &FilePair) -> Option<Error> {
    Side::BOTH.into_iter().find_map(|side| {
        let listing = listings[side].filter(|listing| metric.of(listing).is_none())?;
        let available = super::names(LISTING_METRICS.iter().filter(|other| other.of(listing).is_some()));
        let reason =
            format!("the listing of {} has no {}. It has {available}", excerpt(listing.header_name()), metric.name);
        Some(Error::in_file(pair.paths[side].first()?, reason))
    })
}
