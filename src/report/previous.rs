//! How a run differs from the last push. Methods are matched by platform, collection and name.

use std::borrow::Cow;
use std::collections::BTreeMap;

use foldhash::HashMap;

use super::Report;
use crate::model::{CollectionChanges, Pair, PercentRange, Previous, same_commit};

const SHOWN: usize = 10;

/// A changed method, in the earlier run or this one or both.
pub struct Entry<'a> {
    pub platform: Cow<'a, str>,
    pub collection: Cow<'a, str>,
    pub name: Cow<'a, str>,
    /// Its change in bytes then, as `base`, and now, as `diff`.
    pub delta: Pair<Option<i64>>,
}

#[derive(Default)]
pub struct Group<'a> {
    pub count: u64,
    /// The worst regressions first.
    pub shown: Vec<Entry<'a>>,
}

#[derive(Default)]
pub struct SincePrevious<'a> {
    pub new: Group<'a>,
    pub gone: Group<'a>,
    pub remaining: Group<'a>,
    /// Earlier changes of which this run cannot tell, because it did not compare them.
    pub unknown: u64,
    /// Then and now, over the collections that both runs have.
    pub net_bytes: Pair<i64>,
    pub throughput: Pair<Option<PercentRange>>,
    pub previous_commit: Option<&'a str>,
    /// Then and now, if they differ.
    pub baselines: Option<Pair<&'a str>>,
    /// The `(platform, collection)` that only the earlier run has whole, as `base`, and only this run, as `diff`.
    pub coverage: Pair<Vec<(Cow<'a, str>, Cow<'a, str>)>>,
}

impl<'a> SincePrevious<'a> {
    pub(super) fn new(report: &Report<'a>, previous: &'a Previous) -> Self {
        let baselines = previous.compared.base_commits.first().zip(report.compared.commits.base.first());
        let mut since = SincePrevious {
            throughput: Pair::new(previous.throughput, report.throughput.map(|range| range.percents())),
            previous_commit: previous.compared.diff_commits.first().map(String::as_str),
            baselines: baselines
                .map(|(then, (now, _))| Pair::new(then.as_str(), *now))
                .filter(|commits| !same_commit(commits.base, commits.diff)),
            ..SincePrevious::default()
        };
        let current = report.collection_changes();
        let mut collections = BTreeMap::<_, Pair<Option<&CollectionChanges<'a>>>>::new();
        previous.collections.iter().for_each(|then| {
            collections.entry((then.platform.clone(), then.name.clone())).or_default().base = Some(then)
        });
        current
            .iter()
            .for_each(|now| collections.entry((now.platform.clone(), now.name.clone())).or_default().diff = Some(now));
        for (place, runs) in collections {
            let whole = runs.map(|run| run.is_some_and(|run| run.complete));
            if whole.differs() || runs.both().is_none() {
                let has_more =
                    if whole.base || runs.diff.is_none() { &mut since.coverage.base } else { &mut since.coverage.diff };
                has_more.push(place.clone());
            }
            let failing = report
                .failures
                .iter()
                .filter(|(of, _)| (&*of.measurement.platform, &*of.measurement.collection) == (&*place.0, &*place.1));
            let failing: Vec<&str> = failing.map(|(_, failure)| failure.name.as_str()).collect();
            since.compare(&place, runs, |name| whole.diff && !failing.contains(&name));
        }
        [&mut since.new, &mut since.gone, &mut since.remaining].into_iter().for_each(Group::trim);
        since
    }

    fn compare(
        &mut self,
        place: &(Cow<'a, str>, Cow<'a, str>),
        runs: Pair<Option<&CollectionChanges<'a>>>,
        was_compared: impl Fn(&str) -> bool,
    ) {
        let mut by_name = HashMap::<&Cow<'a, str>, Pair<Vec<i64>>>::default();
        for side in crate::model::Side::BOTH {
            for (name, base, diff) in runs[side].iter().flat_map(|run| &run.changed_methods) {
                let delta = i64::from(*diff) - i64::from(*base);
                by_name.entry(name).or_default()[side].push(delta);
                self.net_bytes[side] += if runs.both().is_some() { delta } else { 0 };
            }
        }
        for (name, deltas) in by_name {
            for at in 0..deltas.base.len().max(deltas.diff.len()) {
                let delta = deltas.as_ref().map(|deltas| deltas.get(at).copied());
                let group = match delta {
                    Pair { base: None, .. } => &mut self.new,
                    Pair { diff: Some(_), .. } => &mut self.remaining,
                    _ if was_compared(name) => &mut self.gone,
                    _ => {
                        self.unknown += 1;
                        continue;
                    }
                };
                group.count += 1;
                group.shown.push(Entry {
                    platform: place.0.clone(),
                    collection: place.1.clone(),
                    name: name.clone(),
                    delta,
                });
                if group.shown.len() > SHOWN * 100 {
                    group.trim();
                }
            }
        }
    }
}

impl Group<'_> {
    fn trim(&mut self) {
        let latest = |entry: &Entry<'_>| entry.delta.diff.or(entry.delta.base);
        self.shown.sort_by(|a, b| {
            (latest(b), &a.name, &a.platform, &a.collection, a.delta).cmp(&(
                latest(a),
                &b.name,
                &b.platform,
                &b.collection,
                b.delta,
            ))
        });
        self.shown.truncate(SHOWN);
    }
}
