//! Compares two compilers' functions: pairs them, tells changes from noise, and describes each change.
//!
//! It sees code only as the model of [`crate::asm`], and reaches a compiler only through [`Source`].

mod account;
mod alignment;
mod by_hand;
mod comparison;
mod describe;
mod hash;
mod labels;
mod loop_changes;
mod loop_pairs;
mod matching;
mod other_change;
mod pairing;
mod partners;
mod signature;
mod source;
mod subsequence;
mod unified;

pub use by_hand::ByHand;
pub use comparison::{Change, Comparison, Match};
pub use describe::{describe, diff, diff_as_written, diff_of_one_side};
pub use hash::hashes_of_one_side;
pub use pairing::Fold;
pub use source::{Address, Entry, Identity, NoNoise, Noise, Rules, Source};

pub use unified::of_text as diff_of_text;

/// How much of a pair of files could be compared.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Coverage {
    Whole,
    /// This side's file is absent or has no code, so nothing was reported.
    Lacking(crate::model::Side),
    NoListings {
        has_text: bool,
    },
}
