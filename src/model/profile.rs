//! Where a compiler's work went in one workload.

use std::cmp::Reverse;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Pair, Side, Word};

/// With fewer runs a side, a timing's noise cannot be estimated.
pub const LEAST_RUNS: u32 = 5;
const KEPT_METHODS: usize = 200;

/// What a compiler's work is counted in.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Unit {
    /// Instructions executed, which are nearly the same in every run.
    #[default]
    Instructions,
    /// Ticks of a clock, which vary from run to run.
    Cycles,
}

/// The work that each side did.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Cost {
    /// For timings, the sum of the least time that each phase of each method took in any run.
    pub value: Pair<u64>,
    /// For timings, how far above `value` the band of noise reaches.
    #[serde(default, skip_serializing_if = "super::is_default")]
    pub noise: Pair<u64>,
}

impl std::ops::AddAssign for Cost {
    fn add_assign(&mut self, other: Cost) {
        self.value += other.value;
        self.noise += other.noise;
    }
}

impl std::iter::Sum for Cost {
    fn sum<I: Iterator<Item = Cost>>(costs: I) -> Cost {
        let mut sum = Cost::default();
        costs.for_each(|cost| sum += cost);
        sum
    }
}

/// A function or a phase of the compiler, or a method that it compiled.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct ProfileEntry {
    /// The file name of the binary that holds a function, where the profile gives it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub object: Option<Word>,
    /// Empty for all the code of an object that has no name.
    pub name: Word,
    /// Without what it calls.
    pub cost: Cost,
}

impl ProfileEntry {
    /// Sorts by object and name, and adds up the entries that share both.
    pub fn add_up(entries: &mut Vec<ProfileEntry>) {
        entries.sort();
        entries.dedup_by(|next, kept| {
            let is_same = (&next.object, &next.name) == (&kept.object, &kept.name);
            if is_same {
                kept.cost += next.cost;
            }
            is_same
        });
    }

    /// Puts the largest change first, in a total order, and drops those past the bound.
    pub fn keep_largest_moves(methods: &mut Vec<ProfileEntry>) {
        let size = |entry: &ProfileEntry| Reverse(entry.cost.value.delta().abs());
        methods.retain(|method| method.cost.value.differs());
        methods.sort_by(|a, b| (size(a), a).cmp(&(size(b), b)));
        methods.truncate(KEPT_METHODS);
    }
}

/// Where a compiler's work went in one workload.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Profile {
    pub unit: Unit,
    /// How often each side ran the workload.
    pub runs: Pair<u32>,
    /// Every function or leaf phase, moved or not. The workload's total is their sum. Empty if its files could not be
    /// compared.
    pub entries: Vec<ProfileEntry>,
    /// For timings, the compiled methods whose time moved most.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub methods: Vec<ProfileEntry>,
    /// For timings, how many methods are counted.
    #[serde(default)]
    pub timed_methods: u64,
    /// For timings, how many methods are not counted, because some run did not compile them.
    #[serde(default)]
    pub left_out: u64,
    /// For timings of too few runs, each run's figures, so that the runs of several jobs can be judged together.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub samples: Option<Samples>,
}

impl Profile {
    pub fn total(&self) -> Cost {
        self.entries.iter().map(|entry| entry.cost).sum()
    }

    /// Whether a change can be told from noise. Timings need equal runs, since more runs give a lower minimum.
    pub fn can_be_judged(&self) -> bool {
        self.unit == Unit::Instructions || (!self.runs.differs() && self.runs.base >= LEAST_RUNS)
    }

    pub fn normalize(&mut self) {
        ProfileEntry::add_up(&mut self.entries);
        ProfileEntry::keep_largest_moves(&mut self.methods);
    }

    /// Adds another part of the work, in the same unit. The whole can be judged only if every part can.
    pub fn joined(mut self, part: Profile) -> Profile {
        if (part.can_be_judged(), part.runs) < (self.can_be_judged(), self.runs) {
            self.runs = part.runs;
        }
        self.entries.extend(part.entries);
        self.methods.extend(part.methods);
        self.timed_methods = self.timed_methods.saturating_add(part.timed_methods);
        self.left_out = self.left_out.saturating_add(part.left_out);
        Profile { samples: None, ..self }
    }

    /// What makes this profile contradict itself, if anything.
    pub fn inconsistency(&self) -> Option<&'static str> {
        (!self.samples.as_ref()?.has_shape(self.runs)).then_some("a profile's samples do not match its runs and phases")
    }
}

/// Each run's own figures.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Samples {
    pub phases: Vec<Word>,
    pub methods: Vec<TimedMethod>,
}

/// One compilation of a method, in every run.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct TimedMethod {
    pub name: String,
    /// For each side and run, the cycles of each phase.
    pub cycles: Pair<Vec<Vec<u64>>>,
}

impl Samples {
    fn has_shape(&self, runs: Pair<u32>) -> bool {
        let fits = |rows: &[Vec<u64>], runs: u32| {
            runs > 0 && rows.len() == runs as usize && rows.iter().all(|row| row.len() == self.phases.len())
        };
        self.methods.iter().all(|method| Side::BOTH.into_iter().all(|side| fits(&method.cycles[side], runs[side])))
    }
}
