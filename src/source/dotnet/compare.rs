//! Compares two listing files as they stream.

use super::damage::{Ledger, Losses};
use super::file::{self, ListingFile};
use super::folds::{self, Overloads};
use super::listing::{Layout, Listing};
use super::tiers::{Chooser, TierChoice};
use crate::compare::{ByHand, Comparison, Coverage, Fold, Match, Rules, Source};
use crate::error::Result;
use crate::io::tree::FilePair;
use crate::model::{Pair, Side};

#[derive(Clone, Copy)]
pub struct Options<'a> {
    pub rules: Rules,
    /// Whether each changed method gets a description.
    pub describes: bool,
    pub tier: TierChoice,
    pub by_hand: &'a [ByHand],
}

pub struct Compared {
    pub coverage: Coverage,
    pub losses: Losses,
}

/// Gives `sink` every method of the two files that is not damaged, in batches.
pub fn compare_files(
    pair: &FilePair,
    options: Options<'_>,
    mut sink: impl FnMut(Vec<Match<'_, Layout>>),
) -> Result<Compared> {
    let nothing = |coverage| Ok(Compared { coverage, losses: Losses::default() });
    if let Some(side) = Side::BOTH.into_iter().find(|&side| pair.paths[side].is_empty()) {
        return nothing(Coverage::Lacking(side));
    }
    let mut files = Pair::of(|side| side).try_map(|side| ListingFile::open(pair, side))?;
    let mut comparison = Comparison::new(options.rules, options.describes);
    let mut choosers = Pair::of(|_| Chooser::new(options.tier));
    let mut ledger = Ledger::default();
    let mut overloads = Overloads::default();
    let mut last = Pair::new(None, None);
    let mut deliver = |mut matches: Vec<Match<'_, Layout>>, ledger: &mut Ledger| {
        ledger.add_damaged(&matches);
        matches.retain(|matched| !matches!(matched, Match::Damaged(..)));
        sink(matches);
    };
    while !(files.base.is_done() && files.diff.is_done()) {
        if Side::BOTH
            .into_iter()
            .any(|side| files[side].is_done() && files[side].is_blank() && !files[side.other()].is_blank())
        {
            break;
        }
        let waiting =
            comparison.side_ahead(files.as_ref().map(|file| file.count)).filter(|side| !files[side.other()].is_done());
        let Pair { base, diff } = &mut files;
        let blocks =
            rayon::join(|| next(base, waiting == Some(Side::Base)), || next(diff, waiting == Some(Side::Diff)));
        let mut blocks = Pair::from(blocks).try_map(|block| block)?;
        for side in Side::BOTH {
            last[side] = blocks[side].last().map(|listing| (listing.detail.file, listing.detail.offset)).or(last[side]);
            if options.rules.fold_names {
                overloads.see(side, &blocks[side]);
            }
            blocks[side] = choosers[side].choose(std::mem::take(&mut blocks[side]));
        }
        deliver(comparison.push(blocks), &mut ledger);
    }
    match (files.base.is_blank(), files.diff.is_blank()) {
        (true, true) => return nothing(Coverage::NoListings { has_text: files.base.has_text || files.diff.has_text }),
        (true, false) => return nothing(Coverage::Lacking(Side::Base)),
        (false, true) => return nothing(Coverage::Lacking(Side::Diff)),
        (false, false) => {}
    }
    // Another tool's text can look like listings that lost their headers.
    for side in Side::BOTH.into_iter().filter(|&side| files[side].count == 0) {
        pair.paths[side].iter().try_for_each(|path| file::refuse_other_kind(path))?;
    }
    let listings = files.as_ref().map(|file| file.count as usize + file.faults.len());
    for side in Side::BOTH {
        let mut faults = std::mem::take(&mut files[side].faults);
        faults.retain(|fault| choosers[side].wants(fault));
        ledger.add_faults(side, faults, last[side]);
    }
    ledger.check(pair, listings)?;
    deliver(comparison.push(choosers.map(Chooser::finish)), &mut ledger);

    let by_hand = |side, listing: &Listing<'_>| {
        Some(ByHand::key(options.by_hand, side, &Layout::identify(listing).name)? + folds::tier_class(listing))
    };
    let by_stem = |side, listing: &Listing<'_>| overloads.by_stem(side, listing);
    let mut folds: Vec<Fold<'_, Layout>> = Vec::new();
    if !options.by_hand.is_empty() {
        folds.push(&by_hand);
    }
    if options.rules.fold_names {
        folds.extend([&folds::by_types as Fold<'_, Layout>, &folds::by_spelling, &folds::by_tier_class, &by_stem]);
    }
    let excuse = |damaged: &[Match<'static, Layout>], unpaired: &mut _| {
        ledger.add_damaged(damaged);
        ledger.excuse(unpaired);
    };
    let rest = comparison.finish(excuse, &folds);
    deliver(rest, &mut ledger);
    ledger.check(pair, listings)?;
    Ok(Compared { coverage: Coverage::Whole, losses: ledger.into_losses(pair)? })
}

fn next<'a>(file: &'a mut ListingFile<'_>, waits: bool) -> Result<Vec<Listing<'a>>> {
    if waits { Ok(Vec::new()) } else { file.next_block() }
}
