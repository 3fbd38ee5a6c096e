//! Tells addresses that moved between two runs from constants that changed.
//!
//! Only listings of equal size can differ by noise. Each wide number is followed through the code after it, also when
//! `movz` and `movk` or `movw` and `movt` build it in pieces. The less its use proves, the more evidence it needs:
//!
//! - A number that is read through, called, passed where only a handle or a reference can go, or named by a comment is
//!   a sure address. Its change is noise if it lies where addresses do, or if other addresses near it moved too.
//! - One that is only moved, stored, compared or passed on needs a sure address that moved with it, or three more
//!   numbers like it close by, among the usual addresses or moved by whole pages.
//! - One that is computed with needs a sure address nearby that moved by exactly the same distance.
//! - A profile counter's address is noise if all the method's counters moved by one distance.
//! - The cookie is stored in the frame and compared before `CORINFO_HELP_FAIL_FAST`. The store and the check must
//!   agree.
//!
//! Such a change is a diff after all if the same address went elsewhere in as many other methods, if the number moved
//! by less than 4 KiB, which is taken for a changed offset, or if the addresses near it stayed where they were.

mod addresses;
mod evidence;
mod moves;
mod values;

use memchr::memmem;

use evidence::Evidence;
use moves::{Move, Moves, USUAL_ADDRESSES};
use values::{Method, Usage};

use super::listing::{Layout, Listing};
use crate::asm::Function;
use crate::compare::{Address, Noise, Rules, Source};
use crate::model::Pair;

/// Only this much of a file's first unchanged listings is kept as evidence of which addresses stayed put.
const WITNESS_BYTES: usize = 128 << 10;
/// In a method that changed anyway, a loaded number that moved this far among the usual addresses is not shown.
const FAR: u64 = 1 << 24;

#[derive(Default)]
pub struct AddressNoise {
    evidence: Evidence,
    witnesses: Vec<Listing<'static>>,
    witness_bytes: usize,
}

fn methods<'a>(listings: Pair<&'a Listing<'_>>, functions: Pair<&'a Function>) -> Pair<Method<'a>> {
    Pair::of(|side| Method { function: functions[side], name: listings[side].header_name() })
}

/// Whether some text has a number of six hexadecimal digits or more, or one that is built in pieces.
fn may_hold_address(text: &[u8]) -> bool {
    let is_wide = |at: usize| text.get(at + 2..at + 8).is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit));
    memmem::find_iter(text, "0x").any(is_wide)
        || ["movk", "movt"].iter().any(|it| memmem::find(text, it.as_bytes()).is_some())
}

fn line_by_line(function: &Function) -> impl Iterator<Item = Pair<usize>> {
    (0..function.lines().len()).map(|at| Pair::new(at, at))
}

impl Noise<Layout> for AddressNoise {
    type Suspect = Moves;

    fn suspect(listings: Pair<&Listing<'_>>, functions: Pair<&Function>) -> Option<Moves> {
        let moves = Moves::new(methods(listings, functions), line_by_line(functions.base));
        (moves.could_be_noise() && !listings.base.is_masked() && !listings.diff.is_masked()).then_some(moves)
    }

    fn learn(&mut self, moves: &Moves) {
        self.evidence.learn(moves);
    }

    fn witness(&mut self, listing: &Listing<'_>) {
        if self.witness_bytes >= WITNESS_BYTES {
            return;
        }
        if listing.is_masked() {
            // The rest of the file is masked too, and has no addresses to show.
            self.witness_bytes = WITNESS_BYTES;
        } else if may_hold_address(&listing.raw) {
            self.witness_bytes += listing.raw.len();
            self.witnesses.push(listing.clone().into_owned());
        }
    }

    fn prepare(&mut self) {
        self.evidence.settle();
        for witness in self.witnesses.drain(..) {
            let function = Layout::decode(&witness, None, Rules::default());
            let both = methods(Pair::new(&witness, &witness), Pair::new(&function, &function));
            self.evidence.learn(&Moves::new(both, line_by_line(&function)));
        }
        self.evidence.conclude();
    }

    fn real_changes(&self, moves: &Moves) -> Vec<Pair<u64>> {
        moves
            .moved
            .iter()
            .filter(|a_move| !self.evidence.explains(a_move, moves))
            .map(|a_move| a_move.numbers)
            .collect()
    }

    fn addresses(listing: &Listing<'_>, function: &Function) -> Vec<Address> {
        let method = Method { function, name: listing.header_name() };
        if listing.is_masked() { Vec::new() } else { addresses::addresses(&method) }
    }

    fn noisy_lines(
        listings: Pair<&Listing<'_>>,
        functions: Pair<&Function>,
        partners: &[Pair<usize>],
        real_changes: &[Pair<u64>],
    ) -> Vec<usize> {
        if listings.base.is_masked() || listings.diff.is_masked() {
            return Vec::new();
        }
        let moves = Moves::new(methods(listings, functions), partners.iter().copied());
        let mut evidence = Evidence::default();
        evidence.learn(&moves);
        evidence.conclude();
        // The file's evidence is not in yet. A doubt here hides no diff, since the method has one already.
        let is_likely = |a_move: &Move| {
            let Pair { base, diff } = a_move.numbers;
            let is_usual = USUAL_ADDRESSES.contains(&base) && USUAL_ADDRESSES.contains(&diff) && base % 8 == diff % 8;
            a_move.usage == Usage::Loaded
                && is_usual
                && base.abs_diff(diff) >= FAR
                && moves.could_have_moved(a_move)
                && !evidence.is_outvoted(a_move.numbers)
        };
        let is_noise = |a_move: &&Move| match real_changes {
            [] => evidence.explains(a_move, &moves) || is_likely(a_move),
            real => !real.contains(&a_move.numbers),
        };
        let (noise, changes): (Vec<&Move>, Vec<&Move>) = moves.moved.iter().partition(is_noise);
        let lines = |a_move: &Move| a_move.line..=a_move.last_line;
        let changed: foldhash::HashSet<usize> =
            changes.into_iter().chain(&moves.displaced_probes).flat_map(lines).collect();
        noise.into_iter().flat_map(lines).filter(|line| !changed.contains(line)).collect()
    }
}
