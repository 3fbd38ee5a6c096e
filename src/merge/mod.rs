//! Jobs into a run: duplicates count once, retries win, shards are joined, and what disagrees is set aside.

mod differences;
mod files;
mod repeats;
mod shards;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rayon::prelude::*;

use crate::model::{
    FileUse, InputFile, Inputs, Kind, Known, KnownDiff, Measurement, Metric, Problem, Provenance, Shard, Sourced, Unit,
    platform,
};
pub use differences::Difference;
use files::Outcome;
pub use shards::{Numbering, ShardPart};

/// Results under one key are about the same thing, shard by shard.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    pub platform: String,
    pub kind: Kind,
    /// `None` for asm: the code produced does not depend on the host.
    pub host: Option<String>,
    pub collection: String,
    pub unit: Unit,
}

/// One collection's result, with all its shards.
#[derive(Debug)]
pub struct Merged {
    pub host: Option<String>,
    pub measurement: Measurement,
    pub missing_shards: Vec<Shard>,
    pub numbering: Numbering,
    /// Empty for a collection that was not split.
    pub shards: Vec<ShardPart>,
    /// The metrics that only some of its shards have.
    pub partial_metrics: Vec<String>,
    /// The provenance of every job that counts toward this result. It is never empty.
    pub provenance: Vec<Arc<Provenance>>,
    /// The diffs that were taken off it.
    pub known: Vec<KnownDiff>,
    /// Its baseline is stale, and the summaries that were given did not lead it to the wanted one.
    pub holds_known_changes: bool,
}

impl Merged {
    /// How many contexts there are, including those whose numbers have no row.
    pub fn contexts(&self) -> u64 {
        self.measurement.totals.overall().contexts + self.numbering.absent
    }
}

#[derive(Debug, PartialEq)]
pub struct Conflict {
    pub key: Key,
    pub shard: Option<Shard>,
    pub sources: Vec<String>,
    pub differences: Vec<Difference>,
}

#[derive(Debug, Default)]
pub struct Run {
    /// In key order.
    pub measurements: Vec<Merged>,
    pub conflicts: Vec<Conflict>,
    pub problems: Vec<Problem>,
    /// Every file found, and what the jobs say they passed over. By status and name.
    pub files: Vec<InputFile>,
    pub metrics: BTreeMap<String, Metric>,
    /// What is known of the run as a whole, even if no job lived to report.
    pub given: Provenance,
    /// Set if known diffs were to be taken off.
    pub known: Option<Known>,
}

impl Run {
    /// Adds what is known of the run as a whole. It fills in what a job left out, and never replaces what one said.
    pub fn attribute(&mut self, given: Provenance) {
        for job in self.measurements.iter_mut().flat_map(|merged| &mut merged.provenance) {
            *job = Arc::new(Provenance::clone(job).or(&given));
        }
        self.given = given;
    }
}

/// One result, with what its job said about it.
struct Entry {
    source: Arc<str>,
    file: Option<usize>,
    shard: Option<Shard>,
    attempt: u32,
    provenance: Vec<Arc<Provenance>>,
    measurement: Measurement,
}

/// The outcome does not depend on the order of the jobs.
pub fn merge(inputs: Inputs) -> Run {
    let mut run = Run { problems: inputs.problems, ..Run::default() };
    let mut files = inputs.files;
    let mut groups = BTreeMap::<Key, Vec<Entry>>::new();
    let mut metrics = Vec::new();
    for Sourced { source, file, job } in inputs.jobs {
        file.into_iter().for_each(|at| files[at].status = FileUse::Duplicate);
        run.files.extend(job.passed_over);
        let source: Arc<str> = source.into();
        let provenance = Arc::new(job.provenance);
        metrics.extend(job.metrics);
        for measurement in job.measurements {
            let host = job.host.clone().filter(|_| measurement.kind != Kind::Asm);
            let key = Key {
                platform: measurement.platform.clone(),
                kind: measurement.kind,
                host,
                collection: measurement.collection.clone(),
                unit: measurement.unit(),
            };
            let entry = Entry {
                source: source.clone(),
                file,
                shard: job.shard,
                attempt: job.attempt,
                provenance: vec![provenance.clone()],
                measurement,
            };
            groups.entry(key).or_default().push(entry);
        }
    }
    // Of two descriptions of one metric, the one that gives a direction is written last.
    metrics.sort_by(|a, b| (b.better, &a.unit).cmp(&(a.better, &b.unit)));
    run.metrics = metrics.into_iter().map(|metric| (metric.name.clone(), metric)).collect();
    drop_throughput_placeholders(&mut groups);
    drop_found_collections(&mut groups);
    let merged: Vec<_> = groups.into_par_iter().map(|(key, entries)| merge_key(&key, entries)).collect();
    let mut outcomes = Vec::new();
    for (measurement, conflicts, own) in merged {
        outcomes.extend(own);
        run.measurements.extend(measurement);
        run.conflicts.extend(conflicts);
    }
    files::settle(&mut run, files, outcomes, inputs.raw);
    run
}

/// Drops the record of a lost CSV where another job had that CSV, perhaps under a shorter name.
fn drop_found_collections(groups: &mut BTreeMap<Key, Vec<Entry>>) {
    let is_lost = |entry: &Entry| entry.measurement.stands_for_lost_csv();
    if groups.values().flatten().any(is_lost) {
        let place = |key: &Key| (key.platform.clone(), platform::family(&key.collection));
        let is_asm_run = |entry: &Entry| entry.measurement.kind == Kind::Asm && !entry.measurement.yields_to_asm_run();
        let with_results: BTreeSet<_> =
            groups.iter().filter(|(_, entries)| entries.iter().any(is_asm_run)).map(|(key, _)| place(key)).collect();
        groups.retain(|key, entries| {
            entries.retain(|entry| !is_lost(entry) || !with_results.contains(&place(key)));
            !entries.is_empty()
        });
    }
}

/// A shard that compared nothing files an empty throughput result in case its siblings measured that. If none did,
/// its asm result says all there is to say.
fn drop_throughput_placeholders(groups: &mut BTreeMap<Key, Vec<Entry>>) {
    let has_asm = |key: &Key| groups.contains_key(&Key { kind: Kind::Asm, host: None, ..key.clone() });
    let are_blank = |entries: &[Entry]| entries.iter().all(|entry| entry.measurement.is_throughput_placeholder());
    let blank = groups.iter().filter(|(key, entries)| are_blank(entries) && has_asm(key));
    for key in blank.map(|(key, _)| key.clone()).collect::<Vec<_>>() {
        groups.remove(&key);
    }
}

fn merge_key(key: &Key, mut entries: Vec<Entry>) -> (Option<Merged>, Vec<Conflict>, Vec<Outcome>) {
    let is_asm_run = |entry: &Entry| {
        !entry.measurement.yields_to_asm_run()
            && (entry.shard.is_none() || entry.measurement.totals.overall().compared > 0)
    };
    if key.kind == Kind::Asm && entries.iter().any(is_asm_run) {
        entries.retain(|entry| !entry.measurement.yields_to_asm_run());
    }
    // Of two copies, the one with the shorter name is likelier to be the original.
    entries.sort_by(|a, b| (a.source.len(), &a.source).cmp(&(b.source.len(), &b.source)));
    let set_aside = |entries: &[Entry]| entries.iter().map(|entry| (entry.file, FileUse::Gap)).collect::<Vec<_>>();
    let conflict = |shard, entries: &[&Entry], differences| {
        let sources = entries.iter().map(|entry| entry.source.to_string()).collect();
        Conflict { key: key.clone(), shard, sources, differences }
    };
    let mut by_count = BTreeMap::new();
    entries.iter().for_each(|entry| _ = by_count.entry(entry.shard.map(|shard| shard.count)).or_insert(entry));
    if by_count.len() > 1 {
        let (counts, examples): (Vec<_>, Vec<_>) = by_count.into_iter().unzip();
        return (None, vec![conflict(None, &examples, vec![Difference::Sharding(counts)])], set_aside(&entries));
    }
    let mut by_shard = BTreeMap::<Option<Shard>, Vec<Entry>>::new();
    entries.into_iter().for_each(|entry| by_shard.entry(entry.shard).or_default().push(entry));
    let reported: Vec<Shard> = by_shard.keys().flatten().copied().collect();
    let mut winners = Vec::new();
    let mut conflicts = Vec::new();
    let mut outcomes = Vec::new();
    for (shard, mut rivals) in by_shard {
        let latest = rivals.iter().map(|entry| entry.attempt).max();
        let highest = rivals.iter().filter_map(|entry| Some(entry.measurement.context_numbers?.highest)).max();
        rivals.retain(|entry| Some(entry.attempt) == latest);
        repeats::settle(rivals.iter_mut().map(|entry| &mut entry.measurement).collect());
        // Of results that agree, the one that knows most is kept.
        rivals.sort_by_cached_key(|entry| {
            (!entry.measurement.measured.each_context, std::cmp::Reverse(detail(&entry.measurement)))
        });
        let mut disagreements =
            rivals[1..].iter().map(|rival| (rival, differences::between(&rivals[0].measurement, &rival.measurement)));
        if let Some((rival, differences)) = disagreements.find(|(_, differences)| !differences.is_empty()) {
            conflicts.push(conflict(shard, &[&rivals[0], rival], differences));
            outcomes.extend(set_aside(&rivals));
            continue;
        }
        let mut winner = rivals.swap_remove(0);
        winner.provenance.extend(rivals.into_iter().flat_map(|rival| rival.provenance));
        // A retry that died early lacks contexts that an earlier attempt showed to exist.
        if let Some((numbers, highest)) = winner.measurement.context_numbers.as_mut().zip(highest) {
            numbers.highest = highest;
        }
        outcomes.push((winner.file, FileUse::Used));
        winners.push(winner);
    }
    (shards::join(key, winners, &reported), conflicts, outcomes)
}

fn detail(measurement: &Measurement) -> [usize; 5] {
    let count =
        |has: fn(&crate::model::Method) -> bool| measurement.methods.iter().filter(|method| has(method)).count();
    [
        measurement.runtime.is_some().into(),
        count(|method| method.signature.is_some()),
        count(|method| method.hashes.is_some()),
        count(|method| method.diff.is_some()),
        measurement.totals.overall().metrics.len(),
    ]
}
