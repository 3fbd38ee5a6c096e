//! More runs of the base. With tiering, one JIT gives a method different code from run to run.

use std::path::PathBuf;

use foldhash::HashSet;

use crate::compare::{Change, Match};
use crate::error::{Error, Result};
use crate::io::tree::FilePair;
use crate::model::{Pair, Side};
use crate::source::dotnet::listing::{Layout, Listing};
use crate::source::dotnet::{self, compare_files};

/// What the reruns show about one pair of files. Listings are known by their positions.
#[derive(Default)]
pub(super) struct Reruns {
    /// The diff's listings that a rerun produced too.
    reproduced: HashSet<u32>,
    /// The base's listings that a rerun lacks.
    sporadic: HashSet<u32>,
    /// The methods that a rerun compiled otherwise than the base.
    varying: HashSet<Box<[u8]>>,
}

impl Reruns {
    /// Each rerun is compared with both sides under the same rules, so it excuses no more than noise would.
    pub fn compare(pair: &FilePair, roots: &[PathBuf], options: dotnet::Options<'_>) -> Result<Reruns> {
        let mut reruns = Reruns::default();
        let options = dotnet::Options { describes: false, ..options };
        for root in roots {
            let is_folder = root.metadata().map_err(Error::cannot("open", root))?.is_dir();
            let path = if is_folder { root.join(&pair.names.base) } else { root.clone() };
            let against = |side: Side| {
                let mut paths = pair.paths.clone();
                let mut texts = pair.texts.clone();
                texts[side.other()] = None;
                paths[side.other()] = path.exists().then(|| path.clone()).into_iter().collect();
                FilePair { names: pair.names.clone(), paths, texts }
            };
            compare_files(&against(Side::Diff), options, |matches| {
                let equal = matches.iter().filter_map(|matched| match matched {
                    Match::Paired(listings, Change::Identical | Change::SameCode | Change::Noise) => {
                        Some(listings.diff.position)
                    }
                    _ => None,
                });
                reruns.reproduced.extend(equal);
            })?;
            let mut shared = 0_u64;
            let mut lacking = 0;
            compare_files(&against(Side::Base), options, |matches| {
                for matched in &matches {
                    shared += u64::from(matches!(matched, Match::Paired(..)));
                    lacking += u64::from(matches!(matched, Match::OneSided(Side::Base, _)));
                    reruns.see(matched);
                }
            })?;
            // It would excuse the removal of every method that it lacks.
            if lacking > shared {
                return Err(Error::in_file(&path, "this is no rerun of the base: it lacks most of the base's methods"));
            }
        }
        Ok(reruns)
    }

    fn see(&mut self, matched: &Match<'_, Layout>) {
        let listing = match matched {
            Match::Paired(listings, Change::Changed(_)) => &listings.base,
            Match::OneSided(side, listing) => {
                self.sporadic.extend((*side == Side::Base).then_some(listing.position));
                listing
            }
            _ => return,
        };
        self.varying.insert(listing.key().into());
    }

    /// The listing that stands for both sides, if a difference is one that the base has with itself.
    pub fn excuse<'m, 'a>(&self, matched: &'m Match<'a, Layout>) -> Option<&'m Listing<'a>> {
        match matched {
            Match::Paired(Pair { diff: listing, .. }, Change::Changed(_)) | Match::OneSided(Side::Diff, listing) => {
                self.reproduced.contains(&listing.position).then_some(listing)
            }
            Match::OneSided(Side::Base, listing) => self.sporadic.contains(&listing.position).then_some(listing),
            _ => None,
        }
    }

    pub fn varies(&self, listing: &Listing<'_>) -> bool {
        self.varying.contains(listing.key())
    }
}
