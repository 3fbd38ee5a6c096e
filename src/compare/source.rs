//! The seam between a compiler's output and the comparison.

use std::borrow::Cow;
use std::ops::Range;

use crate::asm::Function;
use crate::model::{Decimal, Pair, Tier, Word};

/// What may differ without making a diff.
#[derive(Debug, Clone, Copy)]
pub struct Rules {
    /// What differs between identical runs, such as addresses.
    pub filter_noise: bool,
    /// The spelling of names.
    pub fold_names: bool,
}

impl Default for Rules {
    fn default() -> Self {
        Self { filter_noise: true, fold_names: false }
    }
}

impl Rules {
    /// Respelled names leave methods without a partner on both sides.
    pub fn should_suggest_folding(self, one_sided: Pair<usize>) -> bool {
        const MANY: usize = 3;
        !self.fold_names && one_sided.base.min(one_sided.diff) >= MANY
    }
}

/// One compiled function, as its source lists it. It is decoded only if its raw bytes differ from its partner's.
#[derive(Debug, Clone)]
pub struct Entry<'a, S> {
    /// Equal raw bytes mean equal code.
    pub raw: Cow<'a, [u8]>,
    /// The part of `raw` by which it finds its partner.
    pub key: Range<usize>,
    pub bytes: u32,
    /// Its place in its file, from 1.
    pub position: u32,
    /// Whatever else its source needs in order to decode it.
    pub detail: S,
}

impl<S> Entry<'_, S> {
    pub fn key(&self) -> &[u8] {
        &self.raw[self.key.clone()]
    }

    pub fn into_owned(self) -> Entry<'static, S> {
        Entry { raw: Cow::Owned(self.raw.into_owned()), ..self }
    }
}

/// What a report calls a function.
pub struct Identity<'a> {
    pub name: Cow<'a, str>,
    pub tier: Tier,
    /// The compiler's own name for the tier, if it gives one.
    pub tier_name: Option<&'a str>,
}

impl Identity<'_> {
    /// The tier's name, if that says more than the tier does.
    pub fn own_tier_name(&self) -> Option<Word> {
        self.tier_name.filter(|name| *name != self.tier.name()).map(Word::from)
    }
}

/// A number in a line that is another in every run.
pub struct Address {
    pub line: usize,
    pub number: u64,
    /// What is hashed in its place, so that it still differs from the function's other addresses.
    pub stand_in: u64,
}

/// A kind of compiler output. It is implemented by the type that its entries carry as their detail.
pub trait Source: Clone + Send + Sync + Sized + 'static {
    type Noise: Noise<Self>;
    /// Why a function's text cannot be what its compiler wrote.
    type Damage: Send;

    /// Whether its functions are all of a program, as in object code. A function's padding then follows from where it
    /// was placed, and one that a side lacks is not there to be called.
    const IS_WHOLE_PROGRAM: bool = false;

    /// A quick look at whether a function that needs no description is worth decoding for [`Source::damage`].
    fn may_be_damaged(_entry: &Entry<'_, Self>) -> bool {
        false
    }

    fn identify<'e>(entry: &'e Entry<'_, Self>) -> Identity<'e>;

    /// It is asked of every function, so it must be quick.
    fn tier(_entry: &Entry<'_, Self>) -> Tier {
        Tier::FullOpts
    }

    /// The figures that it states beside its size.
    fn metrics(_entry: &Entry<'_, Self>) -> Box<[(Word, Decimal)]> {
        Box::default()
    }

    /// `partner` is what it will be compared with, which may decide how names are folded.
    fn decode(entry: &Entry<'_, Self>, partner: Option<&Entry<'_, Self>>, rules: Rules) -> Function;

    /// For each line of [`Source::decode`], its offset from the function's start, where that is known.
    fn offsets(_entry: &Entry<'_, Self>) -> Vec<Option<u32>> {
        Vec::new()
    }

    /// A quick test for equal code under raw bytes that differ. It may miss some.
    fn are_plainly_same(_entries: Pair<&Entry<'_, Self>>) -> bool {
        false
    }

    /// The text with its comments, to show when another tool saw a change and the code reads the same.
    fn commented<'e>(_entry: &'e Entry<'_, Self>) -> Cow<'e, str> {
        Cow::Borrowed("")
    }

    /// Where in the program's source a line of [`Source::decode`] comes from. It is asked only for diffs that are kept.
    fn source_of(_entry: &Entry<'_, Self>, _line: usize) -> Option<String> {
        None
    }

    fn damage(_entry: &Entry<'_, Self>, _partner: Option<&Entry<'_, Self>>, _: &Function) -> Option<Self::Damage> {
        None
    }
}

/// What a source has learnt from one pair of files about the numbers that differ between identical runs.
pub trait Noise<S>: Default + Send + Sync {
    /// One function's numbers, while they wait for the evidence of the rest of the file.
    type Suspect: Send + Sync;

    /// For two functions that differ in numbers alone. `None` if that cannot be noise.
    fn suspect(entries: Pair<&Entry<'_, S>>, functions: Pair<&Function>) -> Option<Self::Suspect>;

    fn learn(&mut self, suspect: &Self::Suspect);

    /// Sees a function that is the same on both sides.
    fn witness(&mut self, _entry: &Entry<'_, S>) {}

    /// Called before each round of [`Noise::real_changes`].
    fn prepare(&mut self) {}

    /// The numbers that are no noise, as far as is known by now.
    fn real_changes(&self, suspect: &Self::Suspect) -> Vec<Pair<u64>>;

    /// The numbers that one function alone shows to be addresses, in the order of their lines.
    fn addresses(_entry: &Entry<'_, S>, _function: &Function) -> Vec<Address> {
        Vec::new()
    }

    /// In a function that changed, the base's lines whose numbers differ from their partners' by noise alone.
    /// `real_changes` is not empty if the file's evidence has already decided that.
    fn noisy_lines(
        entries: Pair<&Entry<'_, S>>,
        functions: Pair<&Function>,
        partners: &[Pair<usize>],
        real_changes: &[Pair<u64>],
    ) -> Vec<usize>;
}

/// For a source whose text holds nothing that varies between runs.
#[derive(Default)]
pub struct NoNoise;

impl<S> Noise<S> for NoNoise {
    type Suspect = std::convert::Infallible;

    fn suspect(_: Pair<&Entry<'_, S>>, _: Pair<&Function>) -> Option<Self::Suspect> {
        None
    }

    fn learn(&mut self, _: &Self::Suspect) {}

    fn real_changes(&self, suspect: &Self::Suspect) -> Vec<Pair<u64>> {
        match *suspect {}
    }

    fn noisy_lines(_: Pair<&Entry<'_, S>>, _: Pair<&Function>, _: &[Pair<usize>], _: &[Pair<u64>]) -> Vec<usize> {
        Vec::new()
    }
}
