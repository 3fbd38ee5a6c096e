//! Whose time moved when the compiled program ran, and whether that is more than noise.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::changed::Changed;
use super::movement::Movement;
use super::reading::Reading;
use super::unusable::Unusable;
use super::warning::{Cause, Warning};
use crate::merge::Merged;
use crate::model::{CodeState, Groups, Kind, LEAST_HOT, Measurement, MethodTime, Pair, RunUnit, Runtime, Side};

/// A count of samples varies by its square root. Real runs vary more, so a change must be this many times that.
const DEVIATIONS: f64 = 4.5;
/// The drift in the machine's speed is estimated only from this many or more unchanged methods with over 1% of the run.
const STEADY_METHODS: usize = 3;
/// If unchanged code took this many times as long in either run, the runs are unlike.
const MOST_DRIFT: f64 = 1.5;
/// The name of the row for all time that is in no method and no library.
pub const REST: &str = "(other code)";

/// One collection's profiles, judged.
pub struct RunTime<'a> {
    pub of: &'a Merged,
    pub measured: &'a Runtime,
    /// The one side that has a profile, if the other has none.
    pub only_side: Option<Side>,
    /// By growth, or with one side's profile by time.
    pub rows: Vec<TimeRow<'a>>,
    /// How many times as long unchanged code took in the diff's run, if enough of it ran, and moved beyond chance.
    pub drift: Option<f64>,
    /// Each row's place, by all its names.
    places: HashMap<&'a str, usize>,
}

/// A method, a library or the rest.
pub struct TimeRow<'a> {
    pub name: &'a str,
    pub samples: Pair<u64>,
    pub code: CodeState,
    pub verdict: Movement,
    /// Set if inlining moved time between it and other methods, which are then judged as one.
    pub together: Option<Together<'a>>,
    /// The place among the report's changed methods of the compilation that has most of its time.
    pub index: Option<usize>,
    /// Set if its code differs but the result lists no change to it, as when `--known` took that off.
    pub is_known: bool,
}

#[derive(Clone)]
pub struct Together<'a> {
    pub samples: Pair<u64>,
    /// The caller whose time moved most. It stands for all.
    pub caller: &'a str,
    /// Its callees, and any other callers of those. One that calls none of the others comes first.
    pub others: Vec<&'a str>,
    /// The side that has the calls, unless each side has some.
    pub called_in: Option<Side>,
}

impl TimeRow<'_> {
    /// The samples that its verdict rests on.
    pub fn judged(&self) -> Pair<u64> {
        self.together.as_ref().map_or(self.samples, |together| together.samples)
    }

    /// Whether no other row stands for it.
    pub fn is_lead(&self) -> bool {
        self.together.as_ref().is_none_or(|together| together.caller == self.name)
    }

    /// Whether it is one of the run's own findings.
    pub fn has_moved(&self) -> bool {
        self.verdict.is_real() && !self.is_known && self.is_lead()
    }
}

impl<'a> RunTime<'a> {
    /// Those of `results` whose profiles can be used. `changed` are the report's changed methods.
    pub(super) fn all(results: &[&'a Merged], changed: &[Changed<'a>]) -> Vec<RunTime<'a>> {
        let usable =
            |&of: &&'a Merged| Some((of, of.measurement.runtime.as_ref().filter(|it| Unusable::of(it).is_none())?));
        results.iter().filter_map(usable).map(|(of, measured)| RunTime::new(of, measured, changed)).collect()
    }

    fn new(of: &'a Merged, measured: &'a Runtime, changed: &[Changed<'a>]) -> RunTime<'a> {
        let methods = measured.methods.iter().map(|(name, method)| (name.as_str(), method.samples, method.code));
        let libraries = measured.libraries.iter().map(|(name, &samples)| (name.as_str(), samples));
        let outside = libraries.chain([(REST, measured.rest())]).filter(|(_, samples)| !samples.is_zero());
        let row = |(name, samples, code)| TimeRow {
            name,
            samples,
            code,
            verdict: Movement::Unknown,
            together: None,
            index: None,
            is_known: false,
        };
        let mut rows: Vec<_> =
            methods.chain(outside.map(|(name, samples)| (name, samples, CodeState::Outside))).map(row).collect();
        let only_side = Side::BOTH.into_iter().find(|&side| !measured.has(side.other()));
        rows.sort_by_key(|row| Reverse(only_side.map_or(row.samples.delta(), |side| row.samples[side].into())));
        let mut places = HashMap::default();
        for (at, row) in rows.iter().enumerate().filter(|(_, row)| row.code != CodeState::Outside) {
            let aliases = measured.methods[row.name].aliases.iter().map(String::as_str);
            places.extend(aliases.chain([row.name]).map(|name| (name, at)));
        }
        let mut run = RunTime { of, measured, only_side, rows, drift: None, places };
        run.find_diffs(changed);
        if only_side.is_none() {
            run.group_by_inlining();
            run.judge();
        }
        run
    }

    fn find_diffs(&mut self, changed: &[Changed<'a>]) {
        let paired = changed.iter().enumerate().filter(|(_, changed)| std::ptr::eq(changed.of, self.of));
        let paired = paired.map(|(index, changed)| (&*changed.method.name, &changed.method.diff, Some(index)));
        let one_sided = self.of.measurement.one_sided.iter().map(|method| (&*method.name, &method.diff, None));
        // The heat of each row's hottest diff, if the result lists any change to it.
        let mut best = vec![None; self.rows.len()];
        for (name, diff, index) in paired.chain(one_sided) {
            let Some(&at) = self.places.get(name) else { continue };
            let row = &mut self.rows[at];
            let heat = diff.as_ref().map_or(0, |diff| diff.heat);
            let best = best[at].get_or_insert(0);
            let is_telling = MethodTime::is_telling(heat, self.measured.heat(row.samples));
            if index.is_some() && is_telling && heat > *best {
                (*best, row.index) = (heat, index);
            }
        }
        self.rows.iter_mut().zip(best).for_each(|(row, best)| row.is_known = row.code.differs() && best.is_none());
    }

    fn group_by_inlining(&mut self) {
        let mut groups = Groups::new(self.rows.len());
        let callees = |row: &TimeRow<'a>| self.measured.methods.get(row.name).map(|method| &method.callees);
        for (at, callees) in self.rows.iter().enumerate().filter_map(|(at, row)| Some((at, callees(row)?))) {
            let places = callees.base.iter().chain(&callees.diff).filter_map(|name| self.places.get(&**name));
            places.for_each(|&callee| groups.unite(at, callee));
        }
        for mut members in groups.all().into_values().filter(|members| members.len() > 1) {
            let calls = |at: usize, side: Side| callees(&self.rows[at]).is_some_and(|it| !it[side].is_empty());
            let is_caller = |at: usize| calls(at, Side::Base) || calls(at, Side::Diff);
            members.sort_by_key(|&at| Reverse((is_caller(at), self.rows[at].samples.delta().abs())));
            members[1..].sort_by_key(|&at| is_caller(at));
            let together = Together {
                samples: members.iter().map(|&at| self.rows[at].samples).sum(),
                caller: self.rows[members[0]].name,
                others: members[1..].iter().map(|&at| self.rows[at].name).collect(),
                called_in: Side::BOTH.into_iter().find(|side| members.iter().all(|&at| !calls(at, side.other()))),
            };
            members.iter().for_each(|&at| self.rows[at].together = Some(together.clone()));
        }
    }

    /// The median ratio of diff to base time in unchanged methods, so that a few that truly moved do not count.
    fn find_drift(&self) -> Option<f64> {
        let Runtime { total, unit, .. } = *self.measured;
        let steady = self
            .rows
            .iter()
            .filter(|row| row.code == CodeState::Same && row.together.is_none() && row.samples.base > total.base / 100);
        let steady: Vec<_> = steady.map(|row| row.samples.map(|count| count as f64)).collect();
        let Pair { base, diff } = Pair::of(|side| steady.iter().map(|samples| samples[side]).sum::<f64>());
        let mut ratios: Vec<f64> = steady.iter().map(|samples| samples.diff / samples.base).collect();
        ratios.sort_by(f64::total_cmp);
        let has_moved = (diff - base).abs() > DEVIATIONS * (base + diff).sqrt();
        (unit == RunUnit::Samples && ratios.len() >= STEADY_METHODS && has_moved)
            .then(|| (ratios[(ratios.len() - 1) / 2] + ratios[ratios.len() / 2]) / 2.0)
    }

    /// A busy or slower machine slows all code alike. So a change must also hold once the drift is taken off.
    fn judge(&mut self) {
        self.drift = self.find_drift();
        for at in 0..self.rows.len() {
            let row = &self.rows[at];
            let drift = self.drift.unwrap_or(1.0);
            let Pair { base, diff } = row.judged().map(|count| count as f64);
            let noise = self.noise(row);
            let own = row.samples.delta();
            let is_lead = row.is_lead();
            self.rows[at].verdict = if diff - base * drift.max(1.0) > noise && (own > 0 || is_lead) {
                Movement::Slower
            } else if base * drift.min(1.0) - diff > noise && (own < 0 || is_lead) {
                Movement::Faster
            } else {
                Movement::WithinNoise
            };
        }
    }

    /// The largest change of a row that is no finding. Instructions are counted and not sampled, so they vary less.
    pub fn noise(&self, row: &TimeRow<'_>) -> f64 {
        let Pair { base, diff } = row.judged().map(|count| count as f64);
        let run = self.measured.total.base as f64;
        let least = match (self.measured.unit, row.code) {
            (RunUnit::Instructions, _) => run * 0.001,
            // Time in the garbage collector or the kernel can differ by a third between identical runs.
            (RunUnit::Samples, CodeState::Outside) => (run * 0.01).max(base.min(diff) * 0.4),
            (RunUnit::Samples, _) => (run * 0.01).max(base.min(diff) * 0.05),
        };
        (DEVIATIONS * (base + diff).sqrt()).max(least)
    }

    /// Whether the two runs differ too much in their unchanged code for a change to be ruled out.
    pub fn are_unlike(&self) -> bool {
        self.drift.is_some_and(|drift| drift.max(drift.recip()) >= MOST_DRIFT)
    }

    /// Whether inlining moved more time to or from a row than noise would.
    pub fn was_shifted(&self, row: &TimeRow<'_>) -> bool {
        row.together.is_some() && row.samples.delta().abs() as f64 > self.noise(row)
    }

    /// The largest change in a method that is no finding, as a part of the base's run.
    pub fn most_noise(&self) -> f64 {
        let drift = self.drift.map_or(0.0, |drift| (drift - 1.0).abs());
        let methods = self.rows.iter().filter(|row| row.code != CodeState::Outside);
        let most = methods.map(|row| self.noise(row) + row.judged().base as f64 * drift).fold(0.0, f64::max);
        most / self.measured.total.base as f64
    }

    /// A row's change, in percent of the base's whole run.
    pub fn percent(&self, row: &TimeRow<'_>) -> f64 {
        row.judged().delta() as f64 * 100.0 / self.measured.total.base as f64
    }

    /// The row of the method that has a compilation of this name.
    pub fn row_of(&self, name: &str) -> Option<&TimeRow<'a>> {
        self.places.get(name).map(|&at| &self.rows[at])
    }

    pub fn is_cold(&self, name: &str) -> bool {
        self.row_of(name).map_or(!self.measured.is_partial, |row| self.measured.heat(row.samples) < LEAST_HOT)
    }

    /// The bytes that changed and added methods grew by: in cold methods, and in all.
    pub fn cold_growth(&self) -> (u64, u64) {
        let measurement = &self.of.measurement;
        let changed = measurement.methods.iter().map(|method| (self.is_cold(&method.name), method.delta()));
        // The base's profile says nothing of a method that only the diff has.
        let sees_added = self.measured.has(Side::Diff);
        let added = measurement.one_sided.iter().map(|it| (sees_added && self.is_cold(&it.name), it.delta()));
        let grown = changed.chain(added).filter_map(|(is_cold, bytes)| Some((is_cold, u64::try_from(bytes).ok()?)));
        grown.fold((0, 0), |(cold, all), (is_cold, bytes)| (cold + if is_cold { bytes } else { 0 }, all + bytes))
    }
}

/// A row, with the collection that it is of.
pub type Timed<'r, 'a> = (&'r RunTime<'a>, &'r TimeRow<'a>);

pub fn all_rows<'r, 'a>(runs: &'r [RunTime<'a>]) -> impl Iterator<Item = Timed<'r, 'a>> {
    runs.iter().flat_map(|run| run.rows.iter().map(move |row| (run, row)))
}

/// The rows of all collections whose time moved, the largest share of its run first.
pub fn moved_in_time<'r, 'a>(runs: &'r [RunTime<'a>]) -> Vec<Timed<'r, 'a>> {
    let size = |(run, row): &Timed<'_, '_>| run.percent(row).abs();
    let mut rows: Vec<_> = all_rows(runs).filter(|(_, row)| row.has_moved()).collect();
    rows.sort_by(|a, b| size(b).total_cmp(&size(a)));
    rows
}

/// The methods of all collections whose hot code differs, the largest share of its run first.
pub fn hottest_changes<'r, 'a>(runs: &'r [RunTime<'a>]) -> Vec<Timed<'r, 'a>> {
    let differs = |row: &TimeRow<'_>| !row.is_known && row.code.differs();
    let mut rows: Vec<_> = all_rows(runs).filter(|(run, row)| differs(row) && !run.is_cold(row.name)).collect();
    rows.sort_by_key(|(run, row)| Reverse(run.measured.heat(row.samples)));
    rows
}

/// The place among the changed methods of the diff that matters most: that whose time moved most, or else the hottest.
pub(super) fn featured(runs: &[RunTime<'_>]) -> Option<usize> {
    moved_in_time(runs).into_iter().chain(hottest_changes(runs)).find_map(|(_, row)| row.index)
}

/// Why the gate `runtime>N%` trips on a platform, if it does. Few platforms can be profiled, so one that was not
/// passes if another was.
pub(super) fn reading<'a>(
    limit: f64,
    runs: &[RunTime<'a>],
    platform: &str,
    warnings: &[&Warning<'a>],
) -> Option<Reading<'a>> {
    let is_own = |run: &RunTime<'_>| run.of.measurement.platform == platform;
    let is_past = |&(run, row): &Timed<'_, '_>| {
        // Changed code may spend its new time in a library, as a new allocation does.
        let Measurement { methods, one_sided, image, .. } = &run.of.measurement;
        let has_diffs = !(methods.is_empty() && one_sided.is_empty() && image.iter().all(|it| it.data.is_empty()));
        let counts = row.code != CodeState::Outside || has_diffs;
        is_own(run) && counts && row.verdict == Movement::Slower && run.percent(row) > limit
    };
    if let Some((run, row)) = moved_in_time(runs).into_iter().find(is_past) {
        return Some(Reading::Slower { method: row.name, percent: run.percent(row) });
    }
    let is_unusable = warnings.iter().any(|warning| matches!(warning.cause, Cause::UnusableProfile(_)));
    if is_unusable || runs.is_empty() || runs.iter().any(|run| is_own(run) && run.only_side.is_some()) {
        return Some(Reading::Unprofiled);
    } else if runs.iter().any(|run| is_own(run) && run.are_unlike()) {
        return Some(Reading::NoiseUnknown);
    }
    warnings.iter().any(|warning| warning.leaves_hole_in(Kind::Asm)).then_some(Reading::Partial(Vec::new()))
}
