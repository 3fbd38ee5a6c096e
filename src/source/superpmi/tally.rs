//! Sums the rows of a details CSV. Memory grows with the changed methods, and by one bit for each context.

use super::details::{Header, MetricSums, Outcome, Row, RowSink};
use crate::model::{ContextNumbers, Failure, Measurement, Method, Mover, Pair, Side, Tier, perfscore_log_ratio};

/// How many failures or movers may gather before they are cut back.
const BATCH: usize = 1024;

pub struct Tally {
    /// Both kinds' figures together.
    found: Measurement,
    metrics: [MetricSums; 2],
    /// A bit for each context number.
    seen: Vec<u64>,
    mover_floors: [f64; 4],
    /// Leftovers count too: they tell what kind of run a file of misses is from.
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
        let metrics = Tier::BOTH.map(|_| MetricSums::new(header));
        Self {
            found: Measurement::default(),
            metrics,
            seen: Vec::new(),
            mover_floors: [0.0; 4],
            figures: Figures::default(),
        }
    }

    /// Joins what the threads found.
    pub fn total(tallies: Vec<Tally>, header: &Header) -> (Measurement, Figures) {
        let (mut total, mut seen, mut figures) = (Measurement::default(), Vec::new(), Figures::default());
        for mut tally in tallies {
            for (tier, sums) in Tier::BOTH.into_iter().zip(&tally.metrics) {
                tally.found.totals.tier_mut(tier).metrics = sums.named(header).collect();
            }
            seen.resize(seen.len().max(tally.seen.len()), 0);
            seen.iter_mut().zip(tally.seen).for_each(|(all, some)| *all |= some);
            figures.sizes |= tally.figures.sizes;
            figures.instructions |= tally.figures.instructions;
            total.join([tally.found]);
        }
        total.context_numbers = Some(context_numbers(&seen));
        (total, figures)
    }

    fn add_failure(&mut self, row: &Row<'_>) {
        let bytes = Some(row.bytes.base).filter(|&bytes| bytes > 0 && row.outcomes.base == Outcome::Success);
        self.found.failures.push(Failure { bytes, context: row.context, name: row.name() });
        if self.found.failures.len() >= BATCH {
            Failure::keep_smallest(&mut self.found.failures);
        }
    }

    fn add_mover(&mut self, row: &Row<'_>) {
        let floor = self.mover_floors[Mover::class(row.tier, row.instructions)];
        if Mover::strength(row.instructions).is_some_and(|strength| strength >= floor) {
            self.found.movers.push(Mover {
                context: row.context,
                name: row.name(),
                tier: row.tier,
                instructions: row.instructions,
            });
            if self.found.movers.len() >= BATCH {
                self.mover_floors = Mover::keep_strongest(&mut self.found.movers);
            }
        }
    }
}

impl RowSink for Tally {
    fn add(&mut self, row: &Row<'_>) -> Result<(), String> {
        let word = row.context as usize / 64;
        self.seen.resize(self.seen.len().max(word + 1), 0);
        self.seen[word] |= 1 << (row.context % 64);
        self.figures.sizes |= row.bytes != Pair::default();
        self.figures.instructions |= !row.instructions.is_zero();

        let totals = self.found.totals.tier_mut(row.tier);
        totals.contexts += 1;
        if !row.is_compared() {
            for side in Side::BOTH {
                totals.missed[side] += u64::from(row.outcomes[side] == Outcome::Miss);
                totals.failed[side] += u64::from(row.outcomes[side] == Outcome::Error);
            }
            if row.outcomes.diff == Outcome::Error && row.outcomes.base != Outcome::Error {
                totals.newly_failed += 1;
                self.add_failure(row);
            }
            return Ok(());
        }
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
            let (name, metrics) = (row.name().into(), row.moved_metrics()?);
            let method = Method {
                name,
                context: row.context,
                tier: Some(row.tier),
                bytes: row.bytes,
                metrics,
                ..Method::default()
            };
            self.found.methods.push(method);
        }
        self.add_mover(row);
        Ok(())
    }
}

fn context_numbers(seen: &[u64]) -> ContextNumbers {
    let words = seen.iter().zip(0_u32..).filter(|(word, _)| **word != 0);
    let numbers =
        words.flat_map(|(word, at)| (0..64).filter(move |bit| word >> bit & 1 == 1).map(move |bit| at * 64 + bit));
    numbers.filter(|&number| number > 0).fold(ContextNumbers::default(), |found, number| ContextNumbers {
        distinct: found.distinct + 1,
        highest: number,
        sum: found.sum + u64::from(number),
    })
}
