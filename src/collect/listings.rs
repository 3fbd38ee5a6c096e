//! Two trees of listings into one measurement.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::kept_diffs::{Candidate, KeptDiffs};
use super::{NAME_THE_PLATFORM, Options};
use crate::compare::{self, Change, Coverage, Match};
use crate::error::{Error, Result};
use crate::io::files;
use crate::io::tree::{self, FilePair, Search};
use crate::model::{
    Caveat, Decimal, InputLabel, Job, Measurement, Method, MetricChange, OneSided, PERFSCORE, Pair, Tier,
    perfscore_log_ratio,
};
use crate::source::dotnet::file::ListingFile;
use crate::source::dotnet::listing::Listing;
use crate::source::dotnet::metrics::{self, LISTING_METRICS, Stated};

pub(super) fn measure_trees(roots: Pair<&Path>, options: &Options) -> Result<Job> {
    let pairs = tree::pair_files(
        roots,
        &Search { extension: &options.extension, filter: None, recursive: true, concatenate: false },
    )?;
    let mut job = measure_listings(&pairs, options)?;
    let measurement = &mut job.measurements[0];
    let base_name = files::name_of(roots.base);
    let named = options.platform(
        &[&measurement.collection, &base_name],
        Some(measurement.platform.clone()).filter(|name| !name.is_empty()),
    );
    measurement.platform = named.ok_or_else(|| Error::in_file(roots.base, NAME_THE_PLATFORM))?;
    if let (None, Some(name)) = (&options.collection, collection_name(roots)) {
        measurement.collection = name;
    }
    Ok(job)
}

/// The name that the two files share, or that of the `asm.*` folder that holds both trees. Any other folder's name is
/// where a job happened to run, and would keep shards and retries from meeting.
fn collection_name(roots: Pair<&Path>) -> Option<String> {
    let name = |root: &Path| match root.is_dir() {
        true => files::name_of(root.parent()?).strip_prefix("asm.").map(str::to_owned),
        false => Some(root.file_stem()?.to_string_lossy().into_owned()),
    };
    roots.map(name).both().filter(|names| !names.differs()).map(|names| names.base)
}

/// A job with one result. Its platform is the one that the listings name, and empty if they name none.
pub fn measure_listings(pairs: &[FilePair], options: &Options) -> Result<Job> {
    FilePair::announce(pairs, &options.progress);
    let kept = KeptDiffs::new(options.kept_diffs);
    let measure = |pair| Tally::of_file(pair, options, &kept);
    let mut tally = pairs.par_iter().map(measure).reduce(Tally::default, Tally::join);
    if let Some(error) = tally.error {
        return Err(error);
    }
    if let Some(path) = tally.without_listings.filter(|_| tally.found.totals.overall().contexts == 0) {
        return Err(Error::at_line(
            &path,
            1,
            "no line starts \"; Assembly listing for method\": this is not JIT disassembly",
        ));
    }
    let mut described = Vec::new();
    for (at, metric) in LISTING_METRICS.iter().enumerate().filter(|(_, metric)| !metric.is_code_size()) {
        for tier in Tier::BOTH {
            if let Some(sums) = tally.sums[tier as usize][at] {
                tally.found.totals.tier_mut(tier).metrics.insert(metric.name.to_owned(), sums);
                described.push(metric.describe());
            }
        }
    }
    let mut measurement = Measurement {
        platform: tally.platform.unwrap_or_default(),
        collection: options.collection.clone().unwrap_or_else(|| "listings".to_owned()),
        input_label: InputLabel::Listings,
        measured: InputLabel::Listings.measured(),
        diff_limit: Some(options.kept_diffs),
        ..tally.found
    };
    if options.rules.should_suggest_folding(measurement.one_sided_counts()) {
        measurement.caveats.push(Caveat::UnfoldedNames);
    }
    measurement.normalize();
    kept.attach(&mut measurement, options.rules);
    Ok(Job { metrics: described, measurements: vec![measurement], ..Job::default() })
}

/// What some files gave. Each `Option` holds the finding of the first file that has one.
#[derive(Default)]
struct Tally {
    found: Measurement,
    /// By tier, and by place in [`LISTING_METRICS`].
    sums: Box<[[Option<Pair<Decimal>>; LISTING_METRICS.len()]; 2]>,
    platform: Option<String>,
    without_listings: Option<PathBuf>,
    error: Option<Error>,
}

impl Tally {
    fn of_file(pair: &FilePair, options: &Options, kept: &KeptDiffs) -> Tally {
        let (mut tally, file) = (Tally::default(), &pair.names.base);
        let coverage = compare::compare_files(pair, options.rules, &options.progress, |matches| {
            if let (None, Some(Match::Paired(Pair { diff: listing, .. }, _) | Match::OneSided(_, listing))) =
                (&tally.platform, matches.first())
            {
                tally.platform = platform_of(listing);
            }
            let changed: Vec<_> = matches.iter().filter_map(|found| tally.add(found, file)).collect();
            let candidates: Vec<Candidate> =
                changed.into_par_iter().map(|(listings, real_moves)| candidate(file, listings, real_moves)).collect();
            tally.found.methods.extend(candidates.iter().map(|candidate| candidate.method.clone()));
            kept.offer(candidates);
        });
        match coverage {
            Ok(Coverage::Whole) => {}
            Ok(Coverage::Lacking(side)) => {
                tally.found.caveats.push(Caveat::OneSidedFile { file: pair.names[side].clone(), lacking: side });
                let other = ListingFile::open(&pair.paths[side.other()][0], &[], &options.progress);
                tally.platform = other.ok().and_then(|mut file| platform_of(file.next_block().ok()?.first()?));
            }
            Ok(Coverage::NoListings { has_text }) => {
                tally.found.caveats.push(Caveat::EmptyFile { file: file.clone() });
                tally.without_listings = pair.paths.base.first().filter(|_| has_text).cloned();
            }
            Err(error) => tally.error = Some(error),
        }
        tally
    }

    /// Counts a match, and hands it back if it is a changed method.
    fn add<'a>(&mut self, found: &'a Match<'a>, file: &str) -> Option<(&'a Pair<Listing<'a>>, &'a [Pair<u64>])> {
        let (listings, change) = match found {
            Match::Paired(listings, change) => (listings, change),
            Match::OneSided(side, listing) => {
                let (name, tier) = listing.name_and_tier();
                self.found.one_sided.push(OneSided {
                    side: *side,
                    file: file.to_owned(),
                    name: name.into(),
                    tier,
                    bytes: listing.bytes,
                    tier_name: None,
                    diff: None,
                });
                return None;
            }
        };
        let tier = listings.diff.tier();
        let totals = self.found.totals.tier_mut(tier);
        totals.contexts += 1;
        totals.compared += 1;
        totals.bytes += listings.as_ref().map(|listing| listing.bytes.into());
        totals.noise_only += u64::from(*change == Change::Noise);
        let base = metrics::stated(&listings.base);
        let diff = if *change == Change::Identical { base } else { metrics::stated(&listings.diff) };
        for (at, values) in on_both_sides(Pair::new(&base, &diff)) {
            *self.sums[tier as usize][at].get_or_insert_default() += values;
            if values.differs() && LISTING_METRICS[at].name == PERFSCORE {
                totals.perfscore_log_nanos += perfscore_log_ratio(values.map(Decimal::to_f64));
            }
        }
        let Change::Changed(real_moves) = change else { return None };
        totals.changed += 1;
        Some((listings, real_moves))
    }

    fn join(mut self, other: Tally) -> Tally {
        self.found.totals.add(&other.found.totals);
        self.found.methods.extend(other.found.methods);
        self.found.one_sided.extend(other.found.one_sided);
        self.found.caveats.extend(other.found.caveats);
        for (sum, more) in self.sums.as_flattened_mut().iter_mut().zip(other.sums.as_flattened()) {
            if let Some(more) = *more {
                *sum.get_or_insert_default() += more;
            }
        }
        // The reduction keeps the files' order.
        Tally {
            platform: self.platform.or(other.platform),
            without_listings: self.without_listings.or(other.without_listings),
            error: self.error.or(other.error),
            ..self
        }
    }
}

fn platform_of(listing: &Listing<'_>) -> Option<String> {
    let (system, architecture) = listing.target();
    Some(format!("{}-{}", system?, architecture?))
}

/// A metric that one side lacks is not compared, since absent is not zero.
fn on_both_sides(stated: Pair<&Stated>) -> impl Iterator<Item = (usize, Pair<Decimal>)> {
    let others = LISTING_METRICS.iter().enumerate().filter(|(_, metric)| !metric.is_code_size());
    others.filter_map(move |(at, _)| Some((at, stated.map(|stated| stated[at]).both()?)))
}

fn candidate(file: &str, listings: &Pair<Listing<'_>>, real_moves: &[Pair<u64>]) -> Candidate {
    let (name, tier) = listings.diff.name_and_tier();
    let stated = listings.as_ref().map(metrics::stated);
    let moved = on_both_sides(stated.as_ref()).filter(|(_, values)| values.differs());
    let method = Method {
        name: name.into(),
        context: listings.base.position,
        file: Some(file.into()),
        tier: Some(tier),
        bytes: listings.as_ref().map(|listing| listing.bytes),
        metrics: moved
            .map(|(at, values)| MetricChange(LISTING_METRICS[at].name.into(), values.map(Decimal::to_f64)))
            .collect(),
        signature: Some(Box::new(compare::signature(listings.as_ref()))),
        ..Method::default()
    };
    Candidate { method, listings: listings.clone().map(Listing::into_owned), real_moves: real_moves.to_vec() }
}
