//! Whether a compiler's work changed. Every range, gate and sentence about throughput takes that from here.

use schemars::JsonSchema;
use serde::Serialize;

use crate::model::{Cost, PercentRange, Unit};

/// Less than this rounds to 0.00%.
const LEAST_PERCENT: f64 = 0.005;

/// Whether a compiler's work changed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Movement {
    Slower,
    Faster,
    /// Counted instructions are the same, or their total is within 0.005%.
    Unchanged,
    /// The two sides' bands of noise overlap.
    WithinNoise,
    /// Timings have fewer than five runs a side, or unequal numbers.
    Unknown,
}

impl Movement {
    /// Whether a total's change in percent is large enough to report.
    pub fn is_visible(percent: f64) -> bool {
        percent.abs() >= LEAST_PERCENT
    }

    pub(super) fn of(cost: Cost, unit: Unit, can_be_judged: bool) -> Movement {
        match cost.value.delta() {
            _ if !can_be_judged => Movement::Unknown,
            delta if delta > i128::from(cost.noise.base) => Movement::Slower,
            delta if -delta > i128::from(cost.noise.diff) => Movement::Faster,
            _ if unit == Unit::Cycles => Movement::WithinNoise,
            _ => Movement::Unchanged,
        }
    }

    pub(super) fn of_total(cost: Cost, unit: Unit, can_be_judged: bool) -> Movement {
        match unit {
            Unit::Instructions if !cost.value.percent().is_none_or(Movement::is_visible) => Movement::Unchanged,
            _ => Movement::of(cost, unit, can_be_judged),
        }
    }

    /// Whether it is a change that another run would show too.
    pub fn is_real(self) -> bool {
        matches!(self, Movement::Slower | Movement::Faster)
    }

    /// The changes in percent that noise would hide, from the largest fall to the largest rise.
    pub fn hidden_by_noise(cost: Cost) -> PercentRange {
        let percent = |noise: u64| noise as f64 * 100.0 / cost.value.base.max(1) as f64;
        PercentRange { min_percent: 0.0 - percent(cost.noise.diff), max_percent: percent(cost.noise.base) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Pair;

    #[test]
    fn a_timing_moved_only_if_the_bands_do_not_overlap() {
        let of = |diff, can_be_judged| {
            let cost = Cost { value: Pair::new(100, diff), noise: Pair::new(10, 20) };
            Movement::of_total(cost, Unit::Cycles, can_be_judged)
        };
        let expected = [Movement::Faster, Movement::WithinNoise, Movement::WithinNoise, Movement::Slower];
        assert_eq!([79, 80, 110, 111].map(|diff| of(diff, true)), expected);
        assert_eq!(of(1000, false), Movement::Unknown);
    }

    #[test]
    fn a_count_that_prints_as_zero_is_unchanged() {
        let cost = |diff| Cost { value: Pair::new(100_000, diff), ..Cost::default() };
        let movements =
            [99_995, 99_996, 100_004, 100_005].map(|diff| Movement::of_total(cost(diff), Unit::Instructions, true));
        assert_eq!(movements, [Movement::Faster, Movement::Unchanged, Movement::Unchanged, Movement::Slower]);
    }
}
