//! What one job found for one collection.

use std::cmp::Ordering;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::rows::{serialize_large, sort_large};
use super::{
    Caveat, ContextSet, Image, InputLabel, Measured, Method, OneSided, Pair, Profile, Repro, Runtime, Tier, Tiers,
    Totals, Unit,
};

const KEPT_FAILURES: usize = 100;
/// How many movers are kept for each tier and direction.
const KEPT_MOVERS: usize = 20;
/// A smaller change in instructions executed is within what varies from run to run.
const LEAST_MOVE: i128 = 50;

/// What was measured.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// The code produced.
    #[default]
    Asm,
    /// The work the compiler did.
    Throughput,
    /// The compiler's counters alone. Only the sum of the two tiers is used.
    Metrics,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Kind::Asm => "asm",
            Kind::Throughput => "throughput",
            Kind::Metrics => "metrics",
        }
    }
}

/// One kind of result for one collection on one platform.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Measurement {
    pub kind: Kind,
    /// The target, as `<os>-<arch>`.
    pub platform: String,
    pub collection: String,
    #[serde(default, rename = "origin")]
    pub input_label: InputLabel,
    #[serde(default)]
    pub measured: Measured,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repro: Option<Repro>,
    /// The compiler that made each side's code, where the code says so.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub compilers: Option<Pair<String>>,
    /// Set when the run was not made to measure this kind. Such an `asm` result gives way to one from an asm run.
    /// Such a `throughput` result is empty, and only holds a shard's place.
    #[serde(default, rename = "by_product")]
    pub provisional: bool,
    pub totals: Tiers,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub context_numbers: Option<ContextNumbers>,
    /// The contexts that both sides compiled, by which a later run tells a diff that is gone from a missed one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub compared_contexts: Option<ContextSet>,
    /// The smallest contexts on which only the diff compiler failed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failures: Vec<Failure>,
    /// The first contexts on which the base compiler failed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub base_failures: Vec<Failure>,
    /// For `asm`, every changed method.
    #[serde(default, skip_serializing_if = "Vec::is_empty", serialize_with = "serialize_large")]
    pub methods: Vec<Method>,
    #[serde(default, skip_serializing_if = "Vec::is_empty", serialize_with = "serialize_large")]
    pub one_sided: Vec<OneSided>,
    /// Whether its files were paired by their paths in two folders, so that a file has one name in every run.
    #[serde(default, skip_serializing_if = "super::is_default")]
    pub in_folders: bool,
    /// For object code, what it loads beside its functions.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub image: Option<Image>,
    /// How many methods may keep their diff text, if that is bounded.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub diff_limit: Option<u32>,
    /// For `throughput`, the contexts that moved most.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub movers: Vec<Mover>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub caveats: Vec<Caveat>,
    /// Methods that the user asked to see, whose text differs though their code does not. They are never stored.
    #[serde(skip)]
    pub excused: Vec<Method>,
    /// For `throughput`, where the work went.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub profile: Option<Profile>,
    /// For `asm`, where the compiled program's time went.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub runtime: Option<Runtime>,
}

/// Enough about the context numbers seen, which count from 1, to find gaps and overlaps once shards are merged.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ContextNumbers {
    pub distinct: u32,
    pub highest: u32,
    /// The sum of the distinct numbers.
    pub sum: u64,
}

/// A context on which a compiler failed.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Failure {
    /// The size of the base's code, if it made any.
    pub bytes: Option<u32>,
    pub context: u32,
    pub name: String,
}

impl Failure {
    /// Smallest first, and those of unknown size last.
    pub fn by_size(&self, other: &Failure) -> Ordering {
        (self.bytes.is_none(), self).cmp(&(other.bytes.is_none(), other))
    }

    pub fn keep_smallest(failures: &mut Vec<Failure>) {
        failures.sort_by(Failure::by_size);
        failures.truncate(KEPT_FAILURES);
    }
}

/// A context that took the compiler more or less work.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Mover {
    pub context: u32,
    pub name: String,
    pub tier: Tier,
    pub instructions: Pair<u64>,
}

impl Mover {
    /// The size of a move, which is its effect on the total, or `None` for one that is not worth naming.
    pub fn strength(instructions: Pair<u64>) -> Option<f64> {
        Some(instructions.delta().abs())
            .filter(|&size| size >= LEAST_MOVE && instructions.base > 0)
            .map(|size| size as f64)
    }

    /// Which of the four rankings, by tier and direction, a move competes in.
    pub fn class(tier: Tier, instructions: Pair<u64>) -> usize {
        tier as usize * 2 + usize::from(instructions.delta() > 0)
    }

    /// Strongest first, in a total order.
    pub fn by_strength(&self, other: &Mover) -> Ordering {
        let strength = |mover: &Mover| Mover::strength(mover.instructions).unwrap_or(0.0);
        strength(other).total_cmp(&strength(self)).then_with(|| self.cmp(other))
    }

    /// Keeps the strongest moves of each class, and returns for each the strength that a later move must reach.
    pub fn keep_strongest(movers: &mut Vec<Mover>) -> [f64; 4] {
        let mut counts = [0; 4];
        let mut floors = [0.0; 4];
        movers.sort_by(Mover::by_strength);
        movers.retain(|mover| {
            let class = Mover::class(mover.tier, mover.instructions);
            counts[class] += 1;
            if counts[class] == KEPT_MOVERS {
                floors[class] = Mover::strength(mover.instructions).unwrap_or(0.0);
            }
            counts[class] <= KEPT_MOVERS
        });
        floors
    }
}

impl Measurement {
    /// Whether it compared no context, and has no one-sided method, no profile and no image either.
    pub fn compared_nothing(&self) -> bool {
        self.totals.overall().compared == 0
            && self.one_sided.is_empty()
            && self.profile.is_none()
            && self.image.is_none()
    }

    /// Makes it the result of one workload, which counts as one context if it was compared. Profiles have no tiers.
    pub fn set_profile(&mut self, profile: Profile) {
        let compared = u64::from(!profile.entries.is_empty());
        self.totals =
            Tiers { fullopts: Totals { contexts: compared, compared, ..Totals::default() }, ..Tiers::default() };
        self.profile = Some(profile);
    }

    /// What its throughput is counted in.
    pub fn unit(&self) -> Unit {
        self.profile.as_ref().map_or(Unit::Instructions, |profile| profile.unit)
    }

    /// An empty measurement, marked as measuring what every input of this kind does.
    pub fn of(input_label: InputLabel) -> Measurement {
        Measurement { input_label, measured: input_label.measured(), ..Measurement::default() }
    }

    /// Whether these are code figures that did not come from an asm run, and so yield to those that did.
    pub fn yields_to_asm_run(&self) -> bool {
        self.provisional && self.kind == Kind::Asm
    }

    /// Whether it only records that a collection's listings were found without its CSV.
    pub fn stands_for_lost_csv(&self) -> bool {
        self.yields_to_asm_run() && self.context_numbers.is_none() && self.totals == Tiers::default()
    }

    /// Whether a shard that compared nothing filed this, in case its siblings measured throughput.
    pub fn is_throughput_placeholder(&self) -> bool {
        self.provisional && self.kind == Kind::Throughput
    }

    /// Whether it comes from replaying a recorded collection, which can be replayed for each kind of result.
    pub fn is_replay(&self) -> bool {
        self.measured.outcomes && !self.measured.pairing && self.profile.is_none()
    }

    /// Puts every list in its one order and within its bound, so that equal results are equal values.
    pub fn normalize(&mut self) {
        sort_large(&mut self.methods, |a, b| a.identity().cmp(&b.identity()));
        sort_large(&mut self.one_sided, OneSided::cmp);
        self.normalize_short_lists();
    }

    fn normalize_short_lists(&mut self) {
        self.caveats.sort();
        self.caveats.dedup();
        Failure::keep_smallest(&mut self.failures);
        Failure::keep_smallest(&mut self.base_failures);
        Mover::keep_strongest(&mut self.movers);
        self.profile.iter_mut().for_each(Profile::normalize);
        self.image.iter_mut().for_each(Image::normalize);
    }

    pub fn one_sided_counts(&self) -> Pair<usize> {
        Pair::of(|side| self.one_sided.iter().filter(|method| method.side == side).count())
    }

    /// Joins the shards of one collection into what the unsplit run would have given, but for `context_numbers`.
    pub fn join(&mut self, shards: impl IntoIterator<Item = Measurement>) {
        let mut compared = vec![self.compared_contexts.take()];
        let mut runtimes = vec![self.runtime.take()];
        for shard in shards {
            runtimes.push(shard.runtime);
            compared.push(shard.compared_contexts);
            self.measured.outcomes |= shard.measured.outcomes;
            self.measured.pairing |= shard.measured.pairing;
            self.measured.each_context &= shard.measured.each_context;
            self.in_folders &= shard.in_folders;
            self.diff_limit = self.diff_limit.max(shard.diff_limit);
            self.totals.add(&shard.totals);
            self.failures.extend(shard.failures);
            self.base_failures.extend(shard.base_failures);
            self.methods.extend(shard.methods);
            self.one_sided.extend(shard.one_sided);
            self.movers.extend(shard.movers);
            self.profile = [self.profile.take(), shard.profile].into_iter().flatten().reduce(Profile::joined);
            self.image = [self.image.take(), shard.image].into_iter().flatten().reduce(Image::joined);
            self.caveats.extend(shard.caveats);
        }
        self.runtime = Runtime::joined(runtimes);
        let was_split = compared.len() > 1;
        self.compared_contexts = compared.into_iter().collect::<Option<_>>().and_then(ContextSet::union);
        if was_split {
            self.normalize();
            self.trim_diffs();
        } else {
            // Its methods were put in order when it was collected or loaded.
            self.normalize_short_lists();
        }
    }

    /// What makes this measurement contradict itself, if anything. A job file may come from any program.
    pub fn inconsistency(&self) -> Option<String> {
        let impossible = Tier::BOTH.into_iter().find_map(|tier| self.totals.tier(tier).inconsistency());
        if let Some(reason) = impossible.or_else(|| self.profile.as_ref()?.inconsistency()) {
            return Some(reason.to_owned());
        }
        let totals = self.totals.overall();
        let rows = self.methods.len() as u64;
        if self.kind != Kind::Asm && (rows > 0 || !self.one_sided.is_empty()) {
            Some(format!("a {} result lists methods", self.kind.name()))
        } else if self.kind != Kind::Throughput && self.profile.is_some() {
            Some("only a throughput result can have a profile".to_owned())
        } else if self.kind == Kind::Asm && totals.changed != rows {
            Some(format!("{} contexts changed, but {rows} methods are listed", totals.changed))
        } else if self.failures.len() as u64 > totals.newly_failed {
            Some("more failures are listed than counted".to_owned())
        } else if self.context_numbers.is_some_and(|numbers| numbers.distinct > numbers.highest) {
            Some("more distinct context numbers than the highest".to_owned())
        } else {
            None
        }
    }
}
