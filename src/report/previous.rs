//! How a run differs from the last push. Methods are matched by platform, collection and name.

use std::borrow::Cow;
use std::collections::BTreeMap;

use foldhash::HashMap;

use super::Report;
use super::counts::Counts;
use super::coverage::Coverage;
use crate::model::{CodeHash, CollectionChanges, Pair, PercentRange, Side, Summary, Unit, same_commit};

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
    /// With the same code as before, as far as hashes or else sizes show.
    pub remaining: Group<'a>,
    pub changed_again: Group<'a>,
    /// How many earlier changes this run says nothing about, because it did not compare those methods.
    pub unknown: u64,
    /// Changes that may not be new, because the earlier run did not compare them.
    pub unknown_before: u64,
    /// Then and now, over the methods that both runs compared.
    pub net_bytes: Pair<i64>,
    /// Whether this run compared any code.
    pub has_code: bool,
    /// Whether either run has one-sided methods that are in no group, as a JIT's are.
    pub leaves_out_one_sided: bool,
    /// Then and now, if both runs are complete and their ranges are over the same collections.
    pub throughput: Option<Pair<PercentRange>>,
    pub previous_commit: Option<&'a str>,
    /// Then and now, if they differ.
    pub baselines: Option<Pair<&'a str>>,
    /// Each `(platform, collection)` that only one run has, or has whole: the earlier as `base`, this one as `diff`.
    pub coverage: Pair<Vec<(Cow<'a, str>, Cow<'a, str>)>>,
}

impl<'a> SincePrevious<'a> {
    pub(super) fn new(report: &Report<'a>, previous: &'a Summary) -> Self {
        let baselines = previous.compared.base_commits.first().zip(report.compared.commits.base.first());
        let mut since = SincePrevious {
            has_code: report.counts.as_ref().is_some_and(Counts::compared_anything),
            throughput: throughput(report, previous),
            previous_commit: previous.compared.diff_commits.first().map(String::as_str),
            baselines: baselines
                .map(|(then, (now, _))| Pair::new(then.as_str(), *now))
                .filter(|commits| !same_commit(commits.base, commits.diff)),
            ..SincePrevious::default()
        };
        let current: Vec<_> = report.collection_changes().collect();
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
            since.compare(&place, runs);
        }
        [&mut since.new, &mut since.gone, &mut since.remaining, &mut since.changed_again]
            .into_iter()
            .for_each(Group::trim);
        since
    }

    fn compare(&mut self, place: &(Cow<'a, str>, Cow<'a, str>), runs: Pair<Option<&CollectionChanges<'a>>>) {
        let coverage = Pair::of(|side: Side| Some(Coverage::new(runs[side]?, runs[side.other()]?)));
        let mut by_name = HashMap::<Cow<'a, str>, Pair<Vec<Change>>>::default();
        // A whole program's functions and data come and go, which is a diff like any other.
        let has_images = runs.both().is_some_and(|runs| runs.base.image.is_some() && runs.diff.image.is_some());
        for (side, run) in Side::BOTH.into_iter().filter_map(|side| Some((side, runs[side]?))) {
            let is_other_whole = runs[side.other()].is_some_and(|other| other.complete);
            let is_unchecked = |name: &str, context| match has_images {
                true => !is_other_whole,
                false => !coverage[side.other()].as_ref().is_some_and(|other| other.includes(name, context)),
            };
            self.leaves_out_one_sided |= !has_images && runs.both().is_some() && !run.one_sided.is_empty();
            let functions = run.one_sided.iter().map(|lone| {
                let bytes = Pair::on(lone.side, lone.bytes.into());
                (&lone.name, bytes, lone.hash.filter(|_| lone.side == Side::Diff))
            });
            let data = run.image.iter().flat_map(|image| &image.data);
            let data = data.map(|datum| (&datum.name, datum.bytes.map(Option::unwrap_or_default), datum.hashes.diff));
            for (name, bytes, hash) in functions.chain(data).filter(|_| has_images) {
                let change = Change { is_unchecked: is_unchecked(name, None), bytes, hash };
                by_name.entry(name.to_string().into()).or_default()[side].push(change);
            }
            if let Some(totals) = run.totals.as_ref().filter(|_| has_images && is_other_whole) {
                // A linker may shorten the jumps of a function that is not listed.
                let listed = run.changed_methods.iter().map(|&(_, base, diff)| i64::from(diff) - i64::from(base));
                self.net_bytes[side] += totals.overall().bytes.delta() as i64 - listed.sum::<i64>();
            }
            for (at, (name, base, diff)) in run.changed_methods.iter().enumerate() {
                let context = run.changed_contexts.get(at).copied();
                by_name.entry(name.clone()).or_default()[side].push(Change {
                    is_unchecked: is_unchecked(name, context),
                    bytes: Pair::new(*base, *diff).map(u64::from),
                    hash: run.changed_details.get(at).and_then(|details| Some(details.hashes?.diff)),
                });
            }
        }
        for (name, changes) in by_name {
            for change in paired(changes) {
                let group = match (change.base, change.diff) {
                    (Some(then), Some(now)) if then.has_code_of(now) => &mut self.remaining,
                    (Some(_), Some(_)) => &mut self.changed_again,
                    (Some(then), None) if !then.is_unchecked => &mut self.gone,
                    (None, Some(now)) if !now.is_unchecked => &mut self.new,
                    (then, _) => {
                        *if then.is_some() { &mut self.unknown } else { &mut self.unknown_before } += 1;
                        continue;
                    }
                };
                let delta = change.map(|change| change.map(|change| change.bytes.delta() as i64));
                Side::BOTH.into_iter().for_each(|side| self.net_bytes[side] += delta[side].unwrap_or(0));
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

fn throughput(report: &Report<'_>, previous: &Summary) -> Option<Pair<PercentRange>> {
    // A collection stands here once for each host that measured it. A host's name may differ from run to run.
    let mut places = Pair::<Vec<(&str, &str)>>::default();
    for platform in &previous.platforms {
        let hosts = platform.throughput.iter().filter(|host| host.unit == Unit::Instructions);
        places.base.extend(hosts.flat_map(|host| &host.collections).map(|name| (&*platform.name, &**name)));
    }
    for platform in &report.platforms {
        let hosts = platform.throughput.iter().flat_map(|host| platform.measured_by(host.host, host.unit));
        places.diff.extend(hosts.map(|name| (platform.name, name)));
    }
    Side::BOTH.into_iter().for_each(|side| places[side].sort_unstable());
    let has_gap = previous.warnings.iter().any(|it| it.gap) || report.warnings.iter().any(|it| it.cause.is_gap());
    Some(Pair::new(previous.throughput?, report.throughput?.percents())).filter(|_| !places.differs() && !has_gap)
}

#[derive(Clone, Copy)]
struct Change {
    /// Whether the other run left its context uncompared.
    is_unchecked: bool,
    bytes: Pair<u64>,
    /// Of the diff's code.
    hash: Option<CodeHash>,
}

impl Change {
    fn has_code_of(self, other: Change) -> bool {
        self.bytes.diff == other.bytes.diff && !Pair::new(self.hash, other.hash).disagrees()
    }
}

/// A name may stand for many contexts. Those that both runs compared are matched first, and of those the equal ones.
fn paired(mut changes: Pair<Vec<Change>>) -> Vec<Pair<Option<Change>>> {
    Side::BOTH.into_iter().for_each(|side| changes[side].sort_by_key(|change| change.is_unchecked));
    let mut pairs = Vec::new();
    changes.base.retain(|&then| {
        let is_equal = |now: &Change| !then.is_unchecked && !now.is_unchecked && then.has_code_of(*now);
        let now = changes.diff.iter().position(is_equal).map(|at| changes.diff.remove(at));
        pairs.extend(now.map(|now| Pair::new(Some(then), Some(now))));
        now.is_none()
    });
    let rest = 0..changes.base.len().max(changes.diff.len());
    pairs.extend(rest.map(|at| changes.as_ref().map(|changes| changes.get(at).copied())));
    pairs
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
