//! Sums over contexts, kept per tier.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Decimal, PERFSCORE, Pair};

const NANOS: f64 = 1e9;

/// How hard the compiler tried: `minopts` is unoptimized code, such as Tier0 and Debug.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Tier {
    MinOpts,
    FullOpts,
}

impl Tier {
    pub const BOTH: [Tier; 2] = [Tier::MinOpts, Tier::FullOpts];

    pub fn name(self) -> &'static str {
        Scope::Tier(self).name()
    }
}

/// One tier, or both.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Overall,
    Tier(Tier),
}

impl Scope {
    pub const ALL: [Scope; 3] = [Scope::Overall, Scope::Tier(Tier::MinOpts), Scope::Tier(Tier::FullOpts)];

    pub fn name(self) -> &'static str {
        match self {
            Scope::Overall => "Overall",
            Scope::Tier(Tier::MinOpts) => "MinOpts",
            Scope::Tier(Tier::FullOpts) => "FullOpts",
        }
    }

    pub fn includes(self, tier: Option<Tier>) -> bool {
        self == Scope::Overall || tier.map(Scope::Tier) == Some(self)
    }
}

/// Sums over the contexts of one tier. Sizes, instructions and metrics cover compared contexts only.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Totals {
    /// Contexts attempted.
    pub contexts: u64,
    /// Contexts that both sides compiled.
    pub compared: u64,
    /// Compared contexts whose code differs.
    pub changed: u64,
    /// Compared contexts that differ only in what differs between identical runs. They are not in `changed`.
    #[serde(default)]
    pub noise_only: u64,
    /// Compared contexts that differ only as reruns of the base differ from it. They are not in `changed` either.
    #[serde(default, skip_serializing_if = "super::is_default")]
    pub as_in_reruns: u64,
    /// Contexts that a side could not replay.
    #[serde(default)]
    pub missed: Pair<u64>,
    /// Contexts on which a side asserted or crashed.
    #[serde(default)]
    pub failed: Pair<u64>,
    /// Contexts on which the diff failed and the base did not.
    #[serde(default)]
    pub newly_failed: u64,
    /// Code size.
    #[serde(default)]
    pub bytes: Pair<u64>,
    /// Instructions that the compiler executed.
    #[serde(default)]
    pub instructions: Pair<u64>,
    /// The sum of `ln(max(diff PerfScore, 1) / max(base PerfScore, 1))`, each term in billionths and rounded.
    #[serde(default)]
    pub perfscore_log_nanos: i64,
    /// Sums by metric name. A metric that is not here was not measured.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub metrics: BTreeMap<String, Pair<Decimal>>,
}

/// One context's term of [`Totals::perfscore_log_nanos`]. Scores are raised to 1, so that a 0 stays finite.
pub fn perfscore_log_ratio(scores: Pair<f64>) -> i64 {
    ((scores.diff.max(1.0) / scores.base.max(1.0)).ln() * NANOS).round() as i64
}

/// The ratio that `count` terms of [`perfscore_log_ratio`] average to. `None` if there are none.
pub fn geomean(log_nanos: i128, count: u64) -> Option<f64> {
    Some((log_nanos as f64 / NANOS / count as f64).exp()).filter(|ratio| count > 0 && ratio.is_finite())
}

impl Totals {
    /// How many contexts the base compiled and the diff did not.
    pub fn lost_by_diff(&self) -> u64 {
        self.contexts.saturating_sub(self.compared + self.missed.base + self.failed.base)
    }

    pub fn add(&mut self, other: &Totals) {
        self.contexts += other.contexts;
        self.compared += other.compared;
        self.changed += other.changed;
        self.noise_only += other.noise_only;
        self.as_in_reruns = self.as_in_reruns.saturating_add(other.as_in_reruns);
        self.missed += other.missed;
        self.failed += other.failed;
        self.newly_failed += other.newly_failed;
        self.bytes += other.bytes;
        self.instructions += other.instructions;
        self.perfscore_log_nanos = self.perfscore_log_nanos.saturating_add(other.perfscore_log_nanos);
        for (name, sums) in &other.metrics {
            *self.metrics.entry(name.clone()).or_default() += *sums;
        }
    }

    /// The PerfScore sums, unless they are both 0, as from a JIT that does not compute it.
    pub fn perfscore(&self) -> Option<Pair<Decimal>> {
        self.metrics.get(PERFSCORE).copied().filter(|sums| *sums != Pair::default())
    }

    /// The geometric mean of diff over base PerfScore, over all compared contexts.
    pub fn perfscore_geomean(&self) -> Option<f64> {
        self.perfscore().and_then(|_| geomean(self.perfscore_log_nanos.into(), self.compared))
    }

    /// The inverse of [`Totals::perfscore_geomean`], for sources that give only the mean.
    pub fn set_perfscore_geomean(&mut self, ratio: f64) {
        self.perfscore_log_nanos = (ratio.ln() * NANOS * self.compared as f64).round() as i64;
    }

    /// What makes these counts impossible, if anything. The bound also keeps every sum of counts from overflowing.
    pub fn inconsistency(&self) -> Option<&'static str> {
        let left_out = self.contexts.saturating_sub(self.compared);
        let unusable = |missed: u64, failed: u64| missed.saturating_add(failed) > left_out;
        if self.contexts > u64::from(u32::MAX) {
            Some("more than 4,294,967,295 contexts")
        } else if self.compared > self.contexts {
            Some("more contexts compared than attempted")
        } else if self.changed.saturating_add(self.noise_only) > self.compared {
            Some("more contexts changed than compared")
        } else if unusable(self.missed.base, self.failed.base) || unusable(self.missed.diff, self.failed.diff) {
            Some("more contexts missed or failed than were left uncompared")
        } else if self.newly_failed > self.failed.diff {
            Some("more contexts newly failed than failed")
        } else {
            None
        }
    }
}

/// Totals for each tier. A compiler with other tiers adds them to these two: any other key is refused.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Tiers {
    pub minopts: Totals,
    pub fullopts: Totals,
}

impl Tiers {
    pub fn tier(&self, tier: Tier) -> &Totals {
        match tier {
            Tier::MinOpts => &self.minopts,
            Tier::FullOpts => &self.fullopts,
        }
    }

    pub fn tier_mut(&mut self, tier: Tier) -> &mut Totals {
        match tier {
            Tier::MinOpts => &mut self.minopts,
            Tier::FullOpts => &mut self.fullopts,
        }
    }

    pub fn add(&mut self, other: &Tiers) {
        self.minopts.add(&other.minopts);
        self.fullopts.add(&other.fullopts);
    }

    pub fn sum(&self, scope: Scope) -> Totals {
        let mut sum = Totals::default();
        for tier in Tier::BOTH.into_iter().filter(|&tier| scope.includes(Some(tier))) {
            sum.add(self.tier(tier));
        }
        sum
    }

    pub fn overall(&self) -> Totals {
        self.sum(Scope::Overall)
    }
}
