//! Holds the code of the methods that may keep their diff, so that only those that do are ever diffed.

use std::sync::{Mutex, MutexGuard};

use rayon::prelude::*;

use super::Options;
use super::runtime::Sampled;
use crate::compare::{self, Entry, Match, Rules, Source};
use crate::model::{Among, Keep, Measurement, Method, OneSided, Pair, code_to_keep, diffs_to_keep};

/// The held code is thinned out once this much was added for each diff that may be kept, which is 8 MB by default.
const SLACK_BYTES: usize = 4 << 10;

pub struct Candidate<S> {
    pub method: Method,
    /// The method's leading edits.
    pub lead: u64,
    pub entries: Pair<Entry<'static, S>>,
    pub real_changes: Vec<Pair<u64>>,
}

/// The changed and one-sided methods of a collection, from all its files.
pub struct KeptDiffs<'a, S> {
    options: &'a Options,
    held: Mutex<Held<S>>,
    /// Present if the program was profiled.
    sampled: Option<Sampled<'a, S>>,
}

struct Held<S> {
    candidates: Vec<Candidate<S>>,
    lone: Vec<(OneSided, Entry<'static, S>)>,
    /// The size of what was added to those two since they were last thinned out.
    new_bytes: usize,
    /// Those whose code has been let go, or is wanted whatever the limit and has been diffed.
    settled: Measurement,
    /// One for each of the settled methods.
    settled_leads: Vec<u64>,
}

impl<S> Held<S> {
    fn settle(&mut self, methods: Vec<(u64, Method)>) {
        for (lead, method) in methods {
            self.settled_leads.push(lead);
            self.settled.methods.push(method);
        }
    }
}

impl<'a, S: Source> KeptDiffs<'a, S> {
    pub fn new(options: &'a Options) -> Self {
        Self {
            options,
            held: Mutex::new(Held {
                candidates: Vec::new(),
                lone: Vec::new(),
                new_bytes: 0,
                settled: Measurement::default(),
                settled_leads: Vec::new(),
            }),
            sampled: Sampled::new(options),
        }
    }

    /// Shows the profiles a batch of one file's matches, the unchanged ones included.
    pub(super) fn see(&self, matches: &[Match<'_, S>], file: &str) {
        self.sampled.iter().for_each(|sampled| sampled.see(matches, file));
    }

    pub(super) fn offer(&self, mut candidates: Vec<Candidate<S>>, mut lone: Vec<(OneSided, Entry<'static, S>)>) {
        if candidates.is_empty() && lone.is_empty() {
            return;
        }
        let rules = self.options.rules;
        let is_wanted = |name: &str| self.options.code.is_wanted(name);
        let wanted: Vec<_> = candidates
            .extract_if(.., |candidate| is_wanted(&candidate.method.name))
            .map(|candidate| (candidate.lead, with_diff(candidate, Keep::Whole, rules)))
            .collect();
        let wanted_lone: Vec<_> = lone
            .extract_if(.., |(method, _)| is_wanted(&method.name))
            .map(|lone| with_code(lone, true, rules))
            .collect();
        let entries = candidates.iter().flat_map(|candidate| [&candidate.entries.base, &candidate.entries.diff]);
        let bytes: usize = entries.chain(lone.iter().map(|(_, entry)| entry)).map(|entry| entry.raw.len()).sum();

        let mut held = self.lock();
        held.settle(wanted);
        held.settled.one_sided.extend(wanted_lone);
        held.candidates.append(&mut candidates);
        held.lone.append(&mut lone);
        held.new_bytes += bytes;
        if held.new_bytes / SLACK_BYTES >= self.options.kept_diffs as usize {
            held.new_bytes = 0;
            let candidates = std::mem::take(&mut held.candidates);
            let lone = std::mem::take(&mut held.lone);
            drop(held);
            self.thin_out(candidates, lone);
        }
    }

    /// Frees the code of methods that lose within this batch, and so would overall. It ranks without holding the lock.
    fn thin_out(&self, mut candidates: Vec<Candidate<S>>, mut lone: Vec<(OneSided, Entry<'static, S>)>) {
        let limit = self.options.kept_diffs;
        let mut keep = diffs_to_keep(&methods(&candidates), &leads(&candidates), limit, Among::Part).into_iter();
        let dropped = candidates.extract_if(.., |_| keep.next() == Some(Keep::Nothing));
        let dropped: Vec<_> = dropped.map(|candidate| (candidate.lead, candidate.method)).collect();
        let mut keep = code_to_keep(&lone_methods(&lone), limit).into_iter();
        let dropped_lone = lone.extract_if(.., |_| keep.next() == Some(false));
        let mut dropped_lone: Vec<_> = dropped_lone.map(|(method, _)| method).collect();

        let mut held = self.lock();
        held.settle(dropped);
        held.settled.one_sided.append(&mut dropped_lone);
        held.candidates.append(&mut candidates);
        held.lone.append(&mut lone);
    }

    fn lock(&self) -> MutexGuard<'_, Held<S>> {
        self.held.lock().expect("no holder panics")
    }

    /// A method that is no diff though its text differs is kept only if it is asked for by name.
    pub(super) fn offer_excused(&self, entries: Pair<&Entry<'_, S>>) {
        let code = &self.options.code;
        if code.wanted.is_some()
            && let identity = S::identify(entries.diff)
            && code.is_wanted(&identity.name)
        {
            let diff = compare::diff_as_written(entries).map(Box::new);
            let method = Method {
                tier_name: identity.own_tier_name(),
                name: identity.name.into(),
                context: entries.base.position,
                diff,
                ..Method::default()
            };
            self.lock().settled.excused.push(method);
        }
    }

    /// Gives `measurement` every method, with the diffs that are kept.
    pub(super) fn attach(self, measurement: &mut Measurement) {
        let Held { candidates, lone, settled, settled_leads, .. } = self.held.into_inner().expect("no holder panics");
        let limit = self.options.kept_diffs;
        let rules = self.options.rules;
        let all: Vec<&Method> = methods(&candidates).into_iter().chain(&settled.methods).collect();
        let leads = [leads(&candidates), settled_leads].concat();
        let keep = diffs_to_keep(&all, &leads, limit, self.options.among());
        let keep_lone = code_to_keep(&lone_methods(&lone), limit);
        (measurement.methods, measurement.one_sided) = (settled.methods, settled.one_sided);
        measurement.excused = settled.excused;
        measurement.excused.sort_by(|a, b| (a.identity(), &a.diff).cmp(&(b.identity(), &b.diff)));
        measurement.methods.par_extend(
            candidates
                .into_par_iter()
                .zip(keep)
                .with_max_len(16)
                .map(|(candidate, keep)| with_diff(candidate, keep, rules)),
        );
        measurement
            .one_sided
            .par_extend(lone.into_par_iter().zip(keep_lone).map(|(lone, keep)| with_code(lone, keep, rules)));
        measurement.diff_limit = Some(limit).filter(|_| self.options.code.wanted.is_none());
        self.sampled.into_iter().for_each(|sampled| sampled.attach(measurement, self.options));
    }
}

fn with_diff<S: Source>(
    Candidate { method, entries, real_changes, .. }: Candidate<S>,
    keep: Keep,
    rules: Rules,
) -> Method {
    let diff = (keep != Keep::Nothing).then(|| compare::diff(entries.as_ref(), rules, &real_changes));
    Method { diff: diff.and_then(|diff| keep.apply(diff)), ..method }
}

fn with_code<S: Source>((method, entry): (OneSided, Entry<'static, S>), keep: bool, rules: Rules) -> OneSided {
    OneSided { diff: keep.then(|| Box::new(compare::diff_of_one_side(method.side, &entry, rules))), ..method }
}

fn methods<S>(candidates: &[Candidate<S>]) -> Vec<&Method> {
    candidates.iter().map(|candidate| &candidate.method).collect()
}

fn leads<S>(candidates: &[Candidate<S>]) -> Vec<u64> {
    candidates.iter().map(|candidate| candidate.lead).collect()
}

fn lone_methods<'a, S>(lone: &'a [(OneSided, Entry<'static, S>)]) -> Vec<&'a OneSided> {
    lone.iter().map(|(method, _)| method).collect()
}
