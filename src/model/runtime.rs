//! Where the compiled program's time went, and how shards add up.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Pair, Side};

/// The share that stands for a whole run, so that shares are in hundredths of a percent.
pub const WHOLE_RUN: u16 = 10_000;
/// Code with this share of either side's run is hot, and all other code is cold.
pub const LEAST_HOT: u16 = 10;

/// `samples` as a share of `total`, rounded down.
pub fn share_of_run(samples: u64, total: u64) -> u16 {
    (u128::from(samples.min(total)) * u128::from(WHOLE_RUN) / u128::from(total.max(1))) as u16
}

/// What a profile of the program counts.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum RunUnit {
    /// Moments at which a profiler looked.
    #[default]
    Samples,
    /// Instructions executed.
    Instructions,
}

impl RunUnit {
    pub fn noun(self) -> &'static str {
        if self == RunUnit::Samples { "sample" } else { "instruction" }
    }
}

/// What became of the code in which some time was spent.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum CodeState {
    /// At least a quarter of the method's time is in compilations that differ.
    Changed,
    /// The method's hot code is the same on both sides.
    Same,
    /// Only the diff has the method.
    Added,
    /// Only the base has the method.
    Removed,
    /// Much of the method's time is in compilations that were not compared, such as a damaged listing.
    Unknown,
    /// It is a library, or the rest of the run, and was not compared.
    Outside,
}

impl CodeState {
    pub(crate) fn differs(self) -> bool {
        matches!(self, CodeState::Changed | CodeState::Added | CodeState::Removed)
    }
}

/// A profile of the compiled program, joined to the compared code. All counts are of self time.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Runtime {
    /// It identifies the profiles. Shards with the same digest count them once.
    pub digest: String,
    pub unit: RunUnit,
    /// The whole profile. It is 0 for a side that has none.
    pub total: Pair<u64>,
    /// Every compared method that was seen to run, by its name.
    pub methods: BTreeMap<String, MethodTime>,
    /// The libraries that hold none of the compared code, by file name.
    pub libraries: BTreeMap<String, Pair<u64>>,
    /// The samples in code that has neither a name nor a file, as jitted code without its map has.
    pub unnamed: Pair<u64>,
    /// The samples in methods whose size or instructions are not those that the profile saw.
    pub misfits: Pair<u64>,
    /// Set if shards were profiled in different units or on different sides, so that their sum means nothing.
    pub is_mixed: bool,
    /// Set if a method without samples may still be hot: some shard had no profile, or a hot symbol of the compared
    /// program met no function.
    pub is_partial: bool,
}

/// One method with all its tiers and clones, or several that the profile cannot tell apart.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct MethodTime {
    pub samples: Pair<u64>,
    pub code: CodeState,
    /// The other names that its compilations have.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<String>,
    /// The methods that it calls on one side, and seems to have inlined on the other.
    #[serde(default)]
    pub callees: Pair<Vec<String>>,
}

impl MethodTime {
    /// Code that has less than this part of a method's time does not explain that time.
    pub const TELLING_PART: f64 = 0.25;

    /// Whether a compilation's share of the run is a telling part of its method's.
    pub fn is_telling(heat: u16, of_method: u16) -> bool {
        f64::from(heat) >= f64::from(of_method) * Self::TELLING_PART
    }
}

impl Runtime {
    pub fn has(&self, side: Side) -> bool {
        self.total[side] > 0
    }

    /// The samples that fell in the compared code.
    pub fn compared(&self) -> Pair<u64> {
        self.methods.values().map(|method| method.samples).sum()
    }

    /// The samples that fell in no method and no library.
    pub fn rest(&self) -> Pair<u64> {
        let known: Pair<u64> = self.libraries.values().copied().chain([self.compared()]).sum();
        Pair::of(|side| self.total[side].saturating_sub(known[side]))
    }

    /// The larger of the two sides' shares of the run.
    pub fn heat(&self, samples: Pair<u64>) -> u16 {
        share_of_run(samples.base, self.total.base).max(share_of_run(samples.diff, self.total.diff))
    }

    /// Shards with the same digest share one profile, which counts once. The profiles of different runs are summed.
    pub fn joined(shards: Vec<Option<Runtime>>) -> Option<Runtime> {
        let is_partial = shards.iter().any(|shard| shard.as_ref().is_none_or(|runtime| runtime.is_partial));
        let mut shards: Vec<Runtime> = shards.into_iter().flatten().collect();
        shards.sort();
        shards
            .dedup_by(|next, kept| (next.digest == kept.digest).then(|| kept.add_code(std::mem::take(next))).is_some());
        shards.into_iter().reduce(Runtime::with_run).map(|runtime| Runtime { is_partial, ..runtime })
    }

    pub fn add_method(&mut self, name: String, method: MethodTime) {
        self.merge_method(name, method, |sum, more| *sum += more);
    }

    fn add_code(&mut self, other: Runtime) {
        // A library that either shard found code in is not outside the compared code.
        self.libraries.retain(|name, _| other.libraries.contains_key(name));
        self.misfits += other.misfits;
        for (name, method) in other.methods {
            self.merge_method(name, method, |own, more| *own = Pair::of(|side| own[side].max(more[side])));
        }
    }

    fn with_run(mut self, other: Runtime) -> Runtime {
        let sides = |runtime: &Runtime| (runtime.unit, runtime.has(Side::Base), runtime.has(Side::Diff));
        self.is_mixed |= other.is_mixed || sides(&self) != sides(&other);
        self.total += other.total;
        self.unnamed += other.unnamed;
        self.misfits += other.misfits;
        other.libraries.into_iter().for_each(|(name, samples)| *self.libraries.entry(name).or_default() += samples);
        other.methods.into_iter().for_each(|(name, method)| self.add_method(name, method));
        self
    }

    fn merge_method(&mut self, name: String, more: MethodTime, add: fn(&mut Pair<u64>, Pair<u64>)) {
        let own = self.methods.entry(name).or_insert(MethodTime { samples: Pair::default(), ..more.clone() });
        add(&mut own.samples, more.samples);
        if own.code != more.code {
            own.code = if own.code.differs() || more.code.differs() { CodeState::Changed } else { CodeState::Unknown };
        }
        let lists = [&mut own.aliases, &mut own.callees.base, &mut own.callees.diff];
        for (list, more) in lists.into_iter().zip([more.aliases, more.callees.base, more.callees.diff]) {
            list.extend(more);
            list.sort();
            list.dedup();
        }
    }
}
