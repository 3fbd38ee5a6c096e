//! Sums over all the code of one side, one-sided methods included. Unlike totals, they do not depend on the other side.

use std::collections::BTreeMap;

use super::change::Code;
use crate::model::{Decimal, OneSided, PERFSCORE, Pair, Side, Tier, Tiers, Word, perfscore_log_ratio};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Figure {
    Contexts,
    Compared,
    Bytes,
    Instructions,
    /// For this and for `PerfScoreLog`, only the difference between two sides means anything.
    Changed,
    PerfScoreLog,
    Metric(Word),
}

#[derive(Debug, Clone, Default)]
pub struct Sums(BTreeMap<(Figure, Tier), Decimal>);

impl Sums {
    pub fn of(totals: &Tiers, one_sided: &[OneSided]) -> Pair<Sums> {
        let mut sums = Pair::<Sums>::default();
        for (side, tier) in Side::BOTH.into_iter().flat_map(|side| Tier::BOTH.map(|tier| (side, tier))) {
            let totals = totals.tier(tier);
            let sums = &mut sums[side];
            sums.add(Figure::Contexts, tier, Decimal::whole(totals.contexts));
            sums.add(Figure::Compared, tier, Decimal::whole(totals.compared));
            sums.add(Figure::Bytes, tier, Decimal::whole(totals.bytes[side]));
            sums.add(Figure::Instructions, tier, Decimal::whole(totals.instructions[side]));
            sums.add(Figure::Changed, tier, Decimal::whole(Pair::new(0, totals.changed)[side]));
            sums.add(Figure::PerfScoreLog, tier, Decimal::whole(Pair::new(0, totals.perfscore_log_nanos)[side]));
            totals.metrics.iter().for_each(|(name, sum)| sums.add(Figure::Metric((**name).into()), tier, sum[side]));
        }
        one_sided.iter().for_each(|method| sums[method.side].add_code(method.tier, &Code::of_one_sided(method)));
        sums
    }

    fn add(&mut self, figure: Figure, tier: Tier, value: Decimal) {
        *self.0.entry((figure, tier)).or_default() += value;
    }

    fn add_code(&mut self, tier: Tier, code: &Code) {
        for (figure, value) in [(Figure::Contexts, 1), (Figure::Compared, 1), (Figure::Bytes, code.bytes)] {
            self.add(figure, tier, Decimal::whole(value));
        }
        for (name, value) in &code.metrics {
            self.add(Figure::Metric(name.clone()), tier, *value);
            if &**name == PERFSCORE {
                let log = perfscore_log_ratio(Pair::new(1.0, value.to_f64()));
                self.add(Figure::PerfScoreLog, tier, Decimal::whole(log));
            }
        }
    }

    /// Adds the diff's sums, and takes away the base's.
    pub fn shift(&mut self, by: Pair<&Sums>) {
        by.diff.0.iter().for_each(|((figure, tier), value)| self.add(figure.clone(), *tier, *value));
        by.base.0.iter().for_each(|((figure, tier), value)| self.add(figure.clone(), *tier, Decimal::ZERO - *value));
    }

    pub fn get(&self, figure: &Figure, tier: Tier) -> Decimal {
        self.0.get(&(figure.clone(), tier)).copied().unwrap_or_default()
    }

    pub fn overall(&self, figure: &Figure) -> Decimal {
        let mut sum = self.get(figure, Tier::MinOpts);
        sum += self.get(figure, Tier::FullOpts);
        sum
    }
}

impl Pair<Sums> {
    pub fn add_codes(&mut self, tier: Tier, codes: Pair<&Option<Code>>) {
        Side::BOTH.into_iter().for_each(|side| codes[side].iter().for_each(|code| self[side].add_code(tier, code)));
    }

    pub fn change(&self, figure: &Figure) -> Decimal {
        self.as_ref().map(|sums| sums.overall(figure)).change()
    }
}
