//! Listings as a source of the comparison: how one is named, decoded and found damaged.

use std::borrow::Cow;

use super::fault::{Damage, FaultKind};
use super::listing::{FIRST_LABELS, Layout, Listing};
use super::metrics::{self, LISTING_METRICS};
use super::noise::AddressNoise;
use super::{names, splices, syntax};
use crate::asm::{Dialect, Function, Isa, LineKind};
use crate::compare::{Identity, Rules, Source};
use crate::model::{Decimal, Pair, Tier, Word};

impl Source for Layout {
    type Noise = AddressNoise;
    type Damage = Damage;

    fn identify<'e>(listing: &'e Listing<'_>) -> Identity<'e> {
        let (name, suffix) = names::split_tier(listing.header_name());
        let name = String::from_utf8_lossy(name);
        Identity { name, tier: listing.tier(), tier_name: suffix.map(|(name, _)| name) }
    }

    fn tier(listing: &Listing<'_>) -> Tier {
        listing.tier()
    }

    fn metrics(listing: &Listing<'_>) -> Box<[(Word, Decimal)]> {
        if !metrics::states_any(listing) {
            return Box::default();
        }
        let stated = LISTING_METRICS.iter().zip(metrics::stated(listing)).filter(|(metric, _)| !metric.is_code_size());
        stated.filter_map(|(metric, value)| Some((metric.name.into(), value?))).collect()
    }

    fn decode(listing: &Listing<'_>, partner: Option<&Listing<'_>>, rules: Rules) -> Function {
        let preamble = listing.preamble();
        let spellings = || Pair::new(preamble.spells_declared_types, partner?.preamble().spells_declared_types).both();
        // Between JITs that spell alike, another name is another callee. So is another generated number between any
        // two, since a lambda that was renumbered cannot be told from its neighbour.
        let folds_types = spellings().map_or(rules.fold_names, |spellings| spellings.differs());
        let syntax = if folds_types { &syntax::FOLDING_TYPES } else { &syntax::AS_SPELLED };
        let isa = preamble.isa.unwrap_or_else(|| match (listing.guess_isa(), partner) {
            // A listing may be too short to show its instruction set, so it takes its partner's.
            (Isa::Unknown, Some(partner)) => partner.preamble().isa.unwrap_or_else(|| partner.guess_isa()),
            (isa, _) => isa,
        });
        let dialect = Dialect { syntax, isa, has_frame_pointer: !preamble.lacks_frame_pointer };
        let mut function = Function::parse(listing.body(), dialect);
        // Text that was copied from a page is indented with its kind of space.
        let first = function.lines().iter().find(|line| line.kind != LineKind::Label);
        if first.is_some_and(|line| line.is_garbled && line.text.contains('\u{a0}')) {
            function =
                Function::parse(String::from_utf8_lossy(listing.body()).replace('\u{a0}', " ").as_bytes(), dialect);
        }
        function.inlinees = preamble.inlinees;
        // A table counts only if both JITs were asked to print it.
        if !listing.after_trailer().trim_ascii().is_empty() {
            let theirs = partner.map(Listing::tables);
            for (at, table) in listing.tables().iter().enumerate() {
                if theirs.as_ref().is_none_or(|theirs| !theirs[at].is_empty()) {
                    function.append(table, Dialect { syntax: &syntax::TABLES, ..dialect });
                }
            }
        }
        function
    }

    /// Often only the comments above the code differ, as when they name the instruction set.
    fn are_plainly_same(listings: Pair<&Listing<'_>>) -> bool {
        let from_first_label = |listing: &Listing<'_>| {
            let body = listing.body();
            let first = FIRST_LABELS.find(body)?;
            let mut starts = memchr::memchr_iter(b'\n', &body[..first]).map(|end| end + 1).chain([0]);
            let is_comment = |start| body[start..first].trim_ascii_start().first().is_none_or(|&byte| byte == b';');
            starts.all(is_comment).then_some(body.len() - first)
        };
        let bodies = listings.map(Listing::body);
        let (base, diff) = (bodies.base, bodies.diff);
        listings.base.after_trailer() == listings.diff.after_trailer()
            && FIRST_LABELS.find(base).is_some_and(|first| diff.ends_with(&base[first..]))
            && listings.map(from_first_label).agrees()
    }

    fn commented<'e>(listing: &'e Listing<'_>) -> Cow<'e, str> {
        String::from_utf8_lossy(listing.body())
    }

    fn offsets(listing: &Listing<'_>) -> Vec<Option<u32>> {
        super::offsets::of_lines(listing.body(), &Layout::decode(listing, None, Rules::default()))
    }

    fn may_be_damaged(listing: &Listing<'_>) -> bool {
        listing.detail.is_unterminated || splices::may_be_in(listing)
    }

    fn damage(listing: &Listing<'_>, partner: Option<&Listing<'_>>, function: &Function) -> Option<Damage> {
        let lost_digits = |partner: &Listing<'_>| {
            partner.bytes > listing.bytes && partner.bytes.to_string().starts_with(&listing.bytes.to_string())
        };
        if listing.detail.is_unterminated && partner.is_some_and(lost_digits) {
            return Some(Damage { kind: FaultKind::BadSize, offset: listing.detail.trailer.start });
        }
        splices::find(listing, partner, function)
    }
}
