//! What was compared, over all jobs, and whether that can be trusted.

use std::collections::BTreeSet;

use super::warning::{Cause, Warning};
use crate::merge::{Merged, Run};
use crate::model::{CommitDate, Commits, Kind, Pair, Provenance, Side, same_commit};

/// Each distinct value, with the platforms that gave it.
pub type Values<'a, T> = Vec<(T, Vec<&'a str>)>;

pub struct Compared<'a> {
    pub commits: Pair<Values<'a, &'a str>>,
    commit_date: Option<CommitDate>,
    pub guids: Values<'a, &'a str>,
    pub compilers: Pair<Values<'a, &'a str>>,
    /// Only those that are not empty.
    pub options: Pair<Values<'a, &'a [String]>>,
}

impl<'a> Compared<'a> {
    pub(super) fn new(run: &'a Run, warnings: &mut Vec<Warning<'a>>) -> Self {
        let mut jobs = BTreeSet::<(&str, Kind, &Provenance)>::new();
        for Merged { measurement, provenance, .. } in &run.measurements {
            jobs.extend(provenance.iter().map(|job| (&*measurement.platform, measurement.kind, &**job)));
        }
        let named = |value: &dyn Fn(&'a Provenance) -> Option<&'a str>, same: fn(&str, &str) -> bool| {
            let given = jobs.iter().filter_map(|&(platform, _, job)| Some((value(job)?, platform)));
            let mut values = group(given, |a, b| same(a, b));
            // A value that only the command line or its log gave is listed with no platform.
            let of_run = value(&run.given).filter(|own| !values.iter().any(|(value, _)| same(value, own)));
            values.extend(of_run.map(|value| (value, Vec::new())));
            values
        };
        let compared = Compared {
            commits: Pair::of(|side| named(&|job| job.commits[side].as_deref(), same_commit)),
            commit_date: jobs.iter().filter_map(|(_, _, job)| job.commit_date).chain(run.given.commit_date).max(),
            guids: named(&|job| job.jit_ee_guid.as_deref(), str::eq_ignore_ascii_case),
            compilers: Pair::of(|side| named(&|job| job.compilers[side].as_deref(), |a, b| a == b)),
            options: Pair::of(|side| {
                let options = jobs.iter().map(|&(platform, _, job)| (job.options[side].as_slice(), platform));
                group(options.filter(|(options, _)| !options.is_empty()), PartialEq::eq)
            }),
        };
        let disagreements = [
            ("base commit", &compared.commits.base),
            ("diff commit", &compared.commits.diff),
            ("JIT/EE GUID", &compared.guids),
        ];
        let mut causes: Vec<Cause<'a>> = disagreements
            .into_iter()
            .filter(|(_, values)| values.len() > 1)
            .map(|(what, values)| Cause::MixedBuilds(what, values.clone()))
            .collect();
        let options: BTreeSet<_> = jobs.iter().map(|(_, kind, job)| (kind, &job.options)).collect();
        if options.iter().zip(options.iter().skip(1)).any(|((kind, _), (next_kind, _))| kind == next_kind) {
            causes.push(Cause::MixedOptions);
        }
        // A job's account of a stale baseline is at least as full as the run's.
        let jobs_tell_of_it = jobs.iter().any(|(_, _, job)| job.is_stale());
        let of_run =
            doubts(&run.given).filter(|cause| !(jobs_tell_of_it && matches!(cause, Cause::StaleBaseline { .. })));
        let of_jobs = jobs.iter().flat_map(|&(platform, _, job)| doubts(job).map(move |cause| (cause, platform)));
        for (mut cause, on) in group(of_jobs, PartialEq::eq).into_iter().chain(of_run.map(|cause| (cause, Vec::new())))
        {
            if let Cause::StaleBaseline { platforms, .. } = &mut cause {
                *platforms = on;
            }
            if !causes.contains(&cause) {
                causes.push(cause);
            }
        }
        warnings.extend(causes.into_iter().map(Warning::of_run));
        compared
    }

    pub fn commit_names(&self) -> Commits {
        let names = self.commits.as_ref().map(|values| values.iter().map(|(commit, _)| (*commit).to_owned()).collect());
        Commits { base_commits: names.base, diff_commits: names.diff, commit_date: self.commit_date }
    }
}

fn doubts(job: &Provenance) -> impl Iterator<Item = Cause<'_>> {
    let used = job.commits.base.as_deref();
    let wanted = job.wanted_base_commit.as_deref();
    let stale = job.is_stale().then_some(Cause::StaleBaseline {
        used,
        wanted,
        behind: job.commits_behind,
        platforms: Vec::new(),
    });
    let compilers =
        job.compilers.as_ref().map(Option::as_deref).both().filter(Pair::differs).map(Cause::DifferentCompilers);
    let native_pgo = Side::BOTH.into_iter().filter(|&side| job.native_pgo[side]).map(Cause::NativePgo);
    stale.into_iter().chain(compilers).chain(native_pgo)
}

/// Groups equal values, each with its platforms. `pairs` must come platform by platform.
pub(super) fn group<'a, T>(pairs: impl Iterator<Item = (T, &'a str)>, same: impl Fn(&T, &T) -> bool) -> Values<'a, T> {
    let mut values: Values<'a, T> = Vec::new();
    for (value, platform) in pairs {
        match values.iter_mut().find(|(known, _)| same(known, &value)) {
            Some((_, platforms)) if platforms.last() == Some(&platform) => {}
            Some((_, platforms)) => platforms.push(platform),
            None => values.push((value, vec![platform])),
        }
    }
    values
}
