//! Sums the rows of a details CSV. Memory grows with the changed methods, and by two bits for each context.

use super::header::Header;
use super::row::{MetricSums, Outcome, Row};
use crate::model::{
    ContextBits, ContextNumbers, Failure, Measurement, Method, Mover, Pair, Side, Tier, perfscore_log_ratio,
};

/// How many failures or movers may gather before they are cut back.
const BATCH: usize = 1024;

/// Each thread has its own, and sees an arbitrary share of the rows.
#[derive(Default)]
pub struct Tally {
    measurement: Measurement,
    metrics: [MetricSums; 2],
    compared: ContextBits,
    uncompared: ContextBits,
    mover_floors: [f64; 4],
    /// Taken from all rows, so that even a file in which every context was missed shows what kind of run made it.
    figures: Figures,
}

/// Which figures a file has that are not zero.
#[derive(Default, Clone, Copy)]
pub struct Figures {
    pub sizes: bool,
    pub instructions: bool,
}

impl Tally {
    pub fn new(header: &Header) -> Self {
        Self { metrics: Tier::BOTH.map(|_| MetricSums::new(header)), ..Self::default() }
    }

    /// Joins what the threads found.
    pub fn total(mut tallies: Vec<Tally>, header: &Header) -> (Measurement, Figures) {
        let mut total = Measurement::default();
        let mut figures = Figures::default();
        let mut compared = ContextBits::default();
        let mut seen = ContextBits::default();
        for tally in &mut tallies {
            for (tier, sums) in Tier::BOTH.into_iter().zip(&tally.metrics) {
                tally.measurement.totals.tier_mut(tier).metrics = sums.named(header).collect();
            }
            compared.add(&tally.compared);
            seen.add(&tally.uncompared);
            figures.sizes |= tally.figures.sizes;
            figures.instructions |= tally.figures.instructions;
        }
        total.join(tallies.into_iter().map(|tally| tally.measurement));
        seen.add(&compared);
        total.compared_contexts = Some(compared.pack());
        total.context_numbers = Some(context_numbers(&seen));
        (total, figures)
    }

    pub fn add(&mut self, row: &Row<'_>) -> Result<(), String> {
        self.figures.sizes |= row.bytes != Pair::default();
        self.figures.instructions |= !row.instructions.is_zero();

        let totals = self.measurement.totals.tier_mut(row.tier);
        totals.contexts += 1;
        if !row.is_compared() {
            self.uncompared.insert(row.context);
            for side in Side::BOTH {
                totals.missed[side] += u64::from(row.outcomes[side] == Outcome::Miss);
                totals.failed[side] += u64::from(row.outcomes[side] == Outcome::Error);
            }
            if row.outcomes.base == Outcome::Error {
                add_failure(&mut self.measurement.base_failures, row);
            } else if row.outcomes.diff == Outcome::Error {
                totals.newly_failed += 1;
                add_failure(&mut self.measurement.failures, row);
            }
            return Ok(());
        }
        self.compared.insert(row.context);
        totals.compared += 1;
        totals.bytes += row.bytes.map(u64::from);
        totals.instructions += row.instructions;
        row.add_metrics(&mut self.metrics[row.tier as usize])?;
        if let Some(scores) = row.moved_perfscore()? {
            totals.perfscore_log_nanos += perfscore_log_ratio(scores);
        }
        // A size that differs is a diff, whatever the flag says.
        if row.has_diff || row.bytes.differs() {
            totals.changed += 1;
            let method = Method {
                name: row.name().into(),
                context: row.context,
                tier: Some(row.tier),
                tier_name: row.tier_name(),
                bytes: row.bytes,
                metrics: row.moved_metrics()?,
                ..Method::default()
            };
            self.measurement.methods.push(method);
        }
        self.add_mover(row);
        Ok(())
    }

    fn add_mover(&mut self, row: &Row<'_>) {
        let floor = self.mover_floors[Mover::class(row.tier, row.instructions)];
        if Mover::strength(row.instructions).is_some_and(|strength| strength >= floor) {
            self.measurement.movers.push(Mover {
                context: row.context,
                name: row.name(),
                tier: row.tier,
                instructions: row.instructions,
            });
            if self.measurement.movers.len() >= BATCH {
                self.mover_floors = Mover::keep_strongest(&mut self.measurement.movers);
            }
        }
    }
}

fn add_failure(failures: &mut Vec<Failure>, row: &Row<'_>) {
    let bytes = Some(row.bytes.base).filter(|&bytes| bytes > 0 && row.outcomes.base == Outcome::Success);
    failures.push(Failure { bytes, context: row.context, name: row.name() });
    if failures.len() >= BATCH {
        Failure::keep_smallest(failures);
    }
}

fn context_numbers(seen: &ContextBits) -> ContextNumbers {
    seen.numbers().filter(|&number| number > 0).fold(ContextNumbers::default(), |numbers, number| ContextNumbers {
        distinct: numbers.distinct + 1,
        highest: number,
        sum: numbers.sum + u64::from(number),
    })
}
