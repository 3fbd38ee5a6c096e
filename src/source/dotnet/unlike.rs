//! Signs that two listings differ by how their programs were run, and not by the compiler.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::listing::{ADDRESS_DIGITS, Listing};
use super::{TierChoice, ends_in_other_tier, metrics};
use crate::model::{Pair, Side, Unlike};

static NUMBERS: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new(" 0x"));

/// `has_reruns` tells that the variation between runs is dealt with already.
pub fn unlike_runs(listings: Pair<&Listing<'_>>, tier: TierChoice, has_reruns: bool) -> Option<Unlike> {
    let masked = listings.map(Listing::is_masked);
    // A Checked JIT replays a recorded profile, which is the same for both sides.
    let is_live = |listing: &Listing<'_>| {
        let may_be_mended = listing.preamble().uses_synthesized_profile && listing.detail.follows_instrumented;
        (listing.preamble().uses_dynamic_profile || may_be_mended) && !metrics::states_any(listing)
    };
    if masked.differs() && Side::BOTH.into_iter().any(|side| !masked[side] && has_address(listings[side])) {
        Some(Unlike::Masking)
    } else if ends_in_other_tier(listings, tier) {
        Some(Unlike::FinalTier)
    } else {
        (!has_reruns && is_live(listings.base) && is_live(listings.diff)).then_some(Unlike::LiveProfile)
    }
}

fn has_address(listing: &Listing<'_>) -> bool {
    NUMBERS.find_iter(&listing.raw).any(|at| {
        let digits = listing.raw[at + 3..].iter().take_while(|byte| byte.is_ascii_hexdigit());
        digits.skip_while(|&&digit| digit == b'0').count() == ADDRESS_DIGITS
    })
}
