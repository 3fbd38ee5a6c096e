//! Accounts for the listings that are set aside. They count as missed, and never as changed or one-sided.

use std::collections::{BTreeMap, BTreeSet};

use super::fault::{Damage, Fault, FaultKind};
use super::listing::{Layout, Listing};
use super::{names, splices};
use crate::compare::Match;
use crate::error::{Error, Result};
use crate::io::tree::FilePair;
use crate::model::{Caveat, Failure, Pair, Side, Tier, Tiers};

/// The true name of a garbled listing is looked for among at most this many listings of its size and length.
const MOST_ALIKE: usize = 64;

/// What damage cost the comparison of one pair of files.
#[derive(Default)]
pub struct Losses {
    /// The contexts that were not compared.
    pub totals: Tiers,
    pub failures: Vec<Failure>,
    pub caveats: Vec<Caveat>,
    /// How many methods each side may have had in a part of its file that is cut off.
    pub beyond_cut: Pair<usize>,
}

struct Lost {
    side: Side,
    /// The method's name, with its tier where that is known.
    name: Option<Vec<u8>>,
    bytes: Option<u32>,
    file: u32,
    offset: u64,
    kind: FaultKind,
    /// Its name may be garbled, and no listing of the other side has been set aside with it yet.
    lacks_partner: bool,
    partner_bytes: Option<u32>,
}

impl Lost {
    fn is_assert(&self) -> bool {
        self.kind == FaultKind::Assert
    }

    /// Its size can be trusted and is not its partner's, so its code did change.
    fn is_resized(&self) -> bool {
        let has_size = !matches!(self.kind, FaultKind::BadSize | FaultKind::CutOff | FaultKind::TextInSize);
        has_size && Pair::new(self.bytes, self.partner_bytes).both().is_some_and(|bytes| bytes.differs())
    }

    /// A whole name ends in a tier, unless an assert gave it.
    fn is_garbled(&self) -> bool {
        self.name.as_deref().is_none_or(|name| names::split_tier(name).1.is_none()) && !self.is_assert()
    }

    fn method(&self) -> String {
        String::from_utf8_lossy(names::split_tier(self.name.as_deref().unwrap_or_default()).0).into_owned()
    }

    fn tier(&self) -> Tier {
        self.name.as_deref().and_then(|name| names::split_tier(name).1).map_or(Tier::FullOpts, |(_, tier)| tier)
    }
}

#[derive(Default)]
pub(super) struct Ledger {
    lost: Vec<Lost>,
    /// Whether each side's file stops before its process did.
    is_cut: Pair<bool>,
    /// Listings whose partners may have been in the part that is cut off, by the side that lacks them.
    beyond_cut: Pair<Vec<Tier>>,
}

impl Ledger {
    /// `last` is where the side's last whole listing starts.
    pub fn add_faults(&mut self, side: Side, faults: Vec<Fault>, last: Option<(u32, u64)>) {
        for Fault { kind, file, offset, name, bytes } in faults {
            // A JIT that asserts usually ends its process.
            self.is_cut[side] |=
                kind == FaultKind::CutOff || (kind == FaultKind::Assert && last < Some((file, offset)));
            self.lost.push(Lost { side, name, bytes, file, offset, kind, lacks_partner: true, partner_bytes: None });
        }
    }

    /// Adds the listings whose damage showed only when they were decoded.
    pub fn add_damaged(&mut self, matches: &[Match<'_, Layout>]) {
        for matched in matches {
            if let Match::Damaged(listings, damage) = matched {
                self.add_listings(listings, *damage);
            }
        }
    }

    fn add_listings(&mut self, listings: &Pair<Option<Listing<'_>>>, damage: Pair<Option<Damage>>) {
        for side in Side::BOTH {
            let (Some(listing), Some(Damage { kind, offset })) = (&listings[side], damage[side]) else { continue };
            let partner_bytes = listings[side.other()].as_ref().map(|partner| partner.bytes);
            self.is_cut[side] |= kind == FaultKind::BadSize;
            self.lost.push(Lost {
                side,
                name: Some(listing.header_name().to_vec()),
                bytes: Some(listing.bytes),
                file: listing.detail.file,
                offset: listing.detail.offset + offset as u64,
                kind,
                lacks_partner: partner_bytes.is_none(),
                partner_bytes,
            });
        }
    }

    /// Takes out the listings that have no partner because it was lost.
    pub fn excuse(&mut self, unpaired: &mut Pair<Vec<Listing<'static>>>) {
        self.take_renamed(unpaired);
        // Claiming copies every unpaired name, which a file without damage can skip.
        let has_losses = !self.lost.is_empty();
        for side in Side::BOTH.into_iter().filter(|_| has_losses) {
            let others = &mut unpaired[side.other()];
            self.claim(side, others, |lost| lost.name.clone(), |listing| listing.header_name().to_vec());
            self.claim(side, others, |lost| lost.name.clone(), |it| names::split_tier(it.header_name()).0.to_vec());
            self.claim(side, others, |lost| lost.bytes.filter(|_| lost.is_garbled()), |listing| listing.bytes);
        }
        // The partner of one that lost its name may have been lost too.
        let lost = &self.lost;
        let single = move |side| (0..lost.len()).filter(move |&at| lost[at].side == side && lost[at].lacks_partner);
        let mut by_size = Pair::of(single).grouped(|_, &at| lost[at].bytes);
        by_size.remove(&None);
        for (mut alike, side) in by_size.into_values().flat_map(|alike| Side::BOTH.map(|side| (alike.clone(), side))) {
            alike[side].retain(|&at| self.lost[at].lacks_partner && self.lost[at].is_garbled());
            alike[side.other()].retain(|&at| self.lost[at].lacks_partner);
            for (&garbled, &twin) in alike[side].iter().zip(&alike[side.other()]) {
                self.lost[garbled].name = self.lost[twin].name.clone();
                (self.lost[garbled].lacks_partner, self.lost[twin].lacks_partner) = (false, false);
            }
        }
        for side in Side::BOTH.into_iter().filter(|&side| self.is_cut[side]) {
            self.beyond_cut[side].extend(unpaired[side.other()].drain(..).map(|listing| listing.tier()));
        }
    }

    /// Gives each lost listing of `side` the first of `others` that has its key, and takes that one out.
    fn claim<Key: Ord>(
        &mut self,
        side: Side,
        others: &mut Vec<Listing<'static>>,
        of_lost: impl Fn(&Lost) -> Option<Key>,
        of_other: impl Fn(&Listing<'_>) -> Key,
    ) {
        let mut waiting = BTreeMap::<Key, Vec<&mut Lost>>::new();
        for lost in self.lost.iter_mut().rev().filter(|lost| lost.side == side && lost.lacks_partner) {
            if let Some(key) = of_lost(lost) {
                waiting.entry(key).or_default().push(lost);
            }
        }
        others.retain(|other| {
            let Some(lost) = waiting.get_mut(&of_other(other)).and_then(Vec::pop) else { return true };
            (lost.name, lost.partner_bytes) = (Some(other.header_name().to_vec()), Some(other.bytes));
            lost.lacks_partner = false;
            false
        });
    }

    /// Takes out the listings that have output in their names, each with the partner that shows it.
    fn take_renamed(&mut self, unpaired: &mut Pair<Vec<Listing<'static>>>) {
        let shape = |listing: &Listing<'_>| (listing.bytes, listing.body().len());
        for side in Side::BOTH {
            let mut others = BTreeMap::<_, Vec<usize>>::new();
            unpaired[side.other()]
                .iter()
                .enumerate()
                .for_each(|(at, it)| others.entry(shape(it)).or_default().push(at));
            let mut taken = BTreeSet::new();
            let mut own = std::mem::take(&mut unpaired[side]);
            own.retain(|listing| {
                let mut alike = others.get(&shape(listing)).into_iter().flatten().take(MOST_ALIKE);
                let is_partner =
                    |at: &&usize| splices::is_in_name(listing, &unpaired[side.other()][**at]) && taken.insert(**at);
                let Some(&at) = alike.find(is_partner) else { return true };
                self.lost.push(Lost {
                    side,
                    name: Some(unpaired[side.other()][at].header_name().to_vec()),
                    bytes: Some(listing.bytes),
                    file: listing.detail.file,
                    offset: listing.detail.offset,
                    kind: FaultKind::ForeignText,
                    lacks_partner: false,
                    partner_bytes: Some(listing.bytes),
                });
                false
            });
            unpaired[side] = own;
            let mut numbers = 0..;
            unpaired[side.other()].retain(|_| numbers.next().is_some_and(|at| !taken.contains(&at)));
        }
    }

    /// Refuses a file of which more than a quarter is damaged. `listings` is how many each side was cut into.
    pub fn check(&self, pair: &FilePair, listings: Pair<usize>) -> Result<()> {
        for side in Side::BOTH {
            let damaged: Vec<&Lost> = self.lost.iter().filter(|lost| lost.side == side && !lost.is_assert()).collect();
            let Some(first) = damaged
                .iter()
                .min_by_key(|lost| (lost.file, lost.offset))
                .filter(|_| damaged.len() * 4 > listings[side])
            else {
                continue;
            };
            let message = format!(
                "this listing is damaged: {}. In all, {} of the file's {} listings are damaged, which is more than a \
                 quarter. {}",
                first.kind.reason(),
                damaged.len(),
                listings[side],
                first.kind.advice()
            );
            let path = &pair.paths[side][first.file as usize];
            return Err(match pair.lines_at(side, first.file as usize, [first.offset].into_iter())? {
                Some(lines) => Error::at_line(path, lines[0], &message),
                None => Error::in_file(path, &message),
            });
        }
        Ok(())
    }

    pub fn into_losses(mut self, pair: &FilePair) -> Result<Losses> {
        self.lost.sort_by_key(|lost| (lost.side, lost.file, lost.offset));
        let mut losses = Losses { beyond_cut: self.beyond_cut.as_ref().map(Vec::len), ..Losses::default() };
        // A method that is lost on both sides is one context.
        let in_base = || self.lost.iter().filter(|lost| lost.side == Side::Base && lost.name.is_some());
        let mut twins = BTreeMap::<_, usize>::new();
        in_base().for_each(|lost| *twins.entry(&lost.name).or_default() += 1);
        let asserted_in_base: BTreeSet<String> = in_base().filter(|lost| lost.is_assert()).map(Lost::method).collect();
        for of_file in self.lost.chunk_by(|a, b| (a.side, a.file) == (b.side, b.file)) {
            let side = of_file[0].side;
            let lines = pair.lines_at(side, of_file[0].file as usize, of_file.iter().map(|lost| lost.offset))?;
            let lines = lines.unwrap_or_else(|| vec![0; of_file.len()]);
            for (lost, line) in of_file.iter().zip(lines) {
                let totals = losses.totals.tier_mut(lost.tier());
                match twins.get_mut(&lost.name) {
                    Some(count @ 1..) if side == Side::Diff => *count -= 1,
                    _ => totals.contexts += 1,
                }
                (if lost.is_assert() { &mut totals.failed } else { &mut totals.missed })[side] += 1;
                if lost.is_assert() && side == Side::Diff && !asserted_in_base.contains(&lost.method()) {
                    totals.newly_failed += 1;
                    losses.failures.push(Failure { bytes: lost.partner_bytes, context: 0, name: lost.method() });
                }
                losses.caveats.push(Caveat::DamagedListing {
                    file: pair.names[side].clone(),
                    side,
                    line,
                    method: lost.method(),
                    reason: lost.kind.reason().to_owned(),
                    resized: lost.is_resized(),
                });
            }
        }
        for side in Side::BOTH {
            for &tier in &self.beyond_cut[side] {
                let totals = losses.totals.tier_mut(tier);
                totals.contexts += 1;
                totals.missed[side] += 1;
            }
        }
        Ok(losses)
    }
}
