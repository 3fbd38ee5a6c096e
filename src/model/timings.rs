//! Repeated timings of each phase of each method, into one cost with a band of noise.
//!
//! Whatever else a machine does can only add time, and it strikes different methods in each run. So the sum of each
//! method's and phase's least time is steady where the runs' own totals are not. The sum of the third least times shows
//! how much disturbance is left in it.

use std::collections::{BTreeMap, BTreeSet};

use super::profile::{Samples, TimedMethod};
use super::{Cost, LEAST_RUNS, Pair, Profile, ProfileEntry, Side, Unit, Word};

/// Past this many methods, samples would make a job file too large.
const MAX_SAMPLED_METHODS: usize = 10_000;
/// How many methods may gather before only those that moved most are kept.
const BATCH: usize = 4096;

/// Sums methods as they come.
pub struct Timings {
    profile: Profile,
    /// A method that moved less would not be kept.
    least_kept_move: i128,
}

impl Timings {
    pub fn new(phases: Vec<Word>, runs: Pair<u32>) -> Timings {
        let entry = |name: &Word| ProfileEntry { object: None, name: name.clone(), cost: Cost::default() };
        let entries = phases.iter().map(entry).collect();
        let samples = (runs.base.min(runs.diff) < LEAST_RUNS).then_some(Samples { phases, methods: Vec::new() });
        let profile = Profile { unit: Unit::Cycles, runs, entries, samples, ..Profile::default() };
        Timings { profile, least_kept_move: 1 }
    }

    /// How many methods were added.
    pub fn methods(&self) -> u64 {
        self.profile.timed_methods
    }

    pub fn add(&mut self, method: TimedMethod) {
        self.profile.timed_methods += 1;
        self.profile.samples.take_if(|samples| samples.methods.len() >= MAX_SAMPLED_METHODS);
        let mut sum = Cost::default();
        for side in Side::BOTH {
            let runs = &method.cycles[side];
            for (phase, entry) in self.profile.entries.iter_mut().enumerate() {
                let (low, high) = band(runs.iter().map(|run| run[phase]));
                for cost in [&mut entry.cost, &mut sum] {
                    cost.value[side] = cost.value[side].saturating_add(low);
                    cost.noise[side] = cost.noise[side].saturating_add(high - low);
                }
            }
        }
        if sum.value.delta().abs() >= self.least_kept_move {
            self.profile.methods.push(ProfileEntry { object: None, name: method.name.as_str().into(), cost: sum });
        }
        if self.profile.methods.len() >= BATCH {
            ProfileEntry::keep_largest_moves(&mut self.profile.methods);
            self.least_kept_move = self.profile.methods.last().map_or(1, |last| last.cost.value.delta().abs());
        }
        if let Some(samples) = &mut self.profile.samples {
            samples.methods.push(method);
        }
    }

    /// Counts methods that some run did not compile.
    pub fn leave_out(&mut self, methods: u64) {
        self.profile.left_out = self.profile.left_out.saturating_add(methods);
    }

    pub fn finish(mut self) -> Profile {
        self.profile.normalize();
        self.profile
    }

    /// The runs of several jobs as those of one, over the methods that all have. `None` unless every job has samples
    /// of the same phases.
    pub fn pool(jobs: &[&Profile]) -> Option<Timings> {
        let samples: Vec<&Samples> =
            jobs.iter().map(|job| job.samples.as_ref().filter(|it| !it.methods.is_empty())).collect::<Option<_>>()?;
        let phases = Some(&samples.first()?.phases).filter(|first| samples.iter().all(|job| job.phases == **first))?;
        // A log that several jobs were given counts as one run, so runs with identical timings are dropped.
        let is_new = Pair::of(|side| {
            let mut seen = BTreeSet::new();
            let runs = jobs.iter().zip(&samples).flat_map(|(job, samples)| {
                (0..job.runs[side] as usize)
                    .map(|run| samples.methods.iter().map(move |method| &method.cycles[side][run]))
            });
            runs.map(|cycles| seen.insert(Vec::from_iter(cycles))).collect::<Vec<bool>>()
        });
        let runs = is_new.as_ref().map(|is_new| is_new.iter().filter(|is_new| **is_new).count() as u32);
        let mut by_occurrence = BTreeMap::<(&str, u32), Vec<&TimedMethod>>::new();
        for job in &samples {
            let mut seen = BTreeMap::<&str, u32>::new();
            for method in &job.methods {
                let occurrence = seen.entry(&method.name).and_modify(|count| *count += 1).or_default();
                by_occurrence.entry((&method.name, *occurrence)).or_default().push(method);
            }
        }
        let mut timings = Timings::new(phases.clone(), runs);
        timings.leave_out(jobs.iter().map(|job| job.left_out).max()?);
        for ((name, _), in_jobs) in by_occurrence {
            if in_jobs.len() < jobs.len() {
                timings.leave_out(1);
                continue;
            }
            let cycles = Pair::of(|side| {
                let runs = in_jobs.iter().flat_map(|method| &method.cycles[side]).zip(&is_new[side]);
                runs.filter(|(_, is_new)| **is_new).map(|(cycles, _)| cycles.clone()).collect()
            });
            timings.add(TimedMethod { name: name.to_owned(), cycles });
        }
        // Jobs that share few methods did not run one workload.
        (timings.methods() >= timings.profile.left_out).then_some(timings)
    }
}

/// The least of some times and the third least, or the largest if there are fewer.
fn band(times: impl Iterator<Item = u64>) -> (u64, u64) {
    let mut first = u64::MAX;
    let mut second = u64::MAX;
    let mut third = u64::MAX;
    let mut largest = 0;
    for time in times {
        (third, second) = (third.min(second.max(time)), second.min(first.max(time)));
        (first, largest) = (first.min(time), largest.max(time));
    }
    (first.min(largest), third.min(largest))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    type Runs = Vec<Vec<u64>>;

    fn profile_of(methods: &[(Runs, Runs)], runs: std::ops::Range<usize>) -> Profile {
        let mut timings = Timings::new(vec!["a".into(), "b".into()], Pair::of(|_| runs.len() as u32));
        for (base, diff) in methods {
            let cycles = Pair::new(base, diff).map(|rows| rows[runs.clone()].to_vec());
            timings.add(TimedMethod { name: "A:F()".to_owned(), cycles });
        }
        timings.finish()
    }

    fn five_runs() -> impl Strategy<Value = Vec<Vec<u64>>> {
        prop::collection::vec(prop::collection::vec(0..1000_u64, 2), 5)
    }

    proptest! {
        #![proptest_config(crate::seeded(64))]

        #[test]
        fn a_band_runs_from_the_least_times_to_the_third_least(
            methods in prop::collection::vec((five_runs(), five_runs()), 1..5),
        ) {
            let profile = profile_of(&methods, 0..5);
            for (phase, entry) in profile.entries.iter().enumerate() {
                let ranked = |rank: usize| methods.iter().map(|(_, diff)| {
                    let mut times: Vec<u64> = diff.iter().map(|run| run[phase]).collect();
                    times.sort();
                    times[rank]
                }).sum::<u64>();
                prop_assert_eq!((entry.cost.value.diff, entry.cost.noise.diff), (ranked(0), ranked(2) - ranked(0)));
            }
            let pooled = Timings::pool(&[&profile_of(&methods, 3..5), &profile_of(&methods, 0..3)]).unwrap();
            prop_assert_eq!(pooled.finish(), profile);
        }
    }
}
