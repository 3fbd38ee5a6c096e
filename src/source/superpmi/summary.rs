//! One summary of superpmi.py into a job. What the format cannot give stays unknown.

use std::path::Path;
use std::sync::Mutex;

use super::archive::Archive;
use super::sidecar::{self, Sidecars};
use super::summary_format::{self as format, AsmEntry, AsmRow, Entries, Group, Groups, MetricsEntry, ThroughputEntry};
use super::{attach_listings, excerpt_diff, repro};
use crate::compare::Rules;
use crate::error::{Error, Result};
use crate::io::search::FoundFile;
use crate::io::{files, json};
use crate::model::{
    DEFAULT_KEPT_DIFFS, Decimal, InputLabel, Job, Kind, Measurement, Method, MetricChange, Mover, PERFSCORE, Pair,
    Provenance, Tier, Tiers, Totals, platform,
};
use crate::source::dotnet::{metrics, names};

/// What the file's name and neighbours say about it.
pub struct Surroundings<'a> {
    pub kind: Option<Kind>,
    pub platform: Option<&'a str>,
    pub zip: Option<&'a Path>,
    pub sidecars: &'a Sidecars,
}

pub fn load(
    file: &FoundFile,
    text: &[u8],
    surroundings: &Surroundings<'_>,
    report: &mut dyn FnMut(Error),
) -> Result<Job> {
    let path = &file.path;
    json::refuse_deep_nesting(path, text)?;
    let kind = surroundings.kind.map_or_else(|| format::kind_of(path, text), Ok)?;
    let summary = format::parse(path, text, kind)?;
    let provenance = Provenance {
        options: summary.options,
        native_pgo: summary.builds.as_ref().map(|build| build.as_ref().is_some_and(|(_, native_pgo)| *native_pgo)),
        compilers: summary.builds.map(|build| build.map(|(compiler, _)| compiler)),
        ..Provenance::default()
    };
    let mut measurements: Vec<Measurement> = match summary.entries {
        Entries::Asm(entries) => {
            let mut archive = surroundings.zip.and_then(|zip| Archive::open(zip).map_err(&mut *report).ok());
            entries
                .into_iter()
                .map(|entry| asm(entry, path, archive.as_mut(), surroundings.sidecars, report))
                .collect::<Result<_>>()?
        }
        Entries::Throughput(entries) => entries.into_iter().map(throughput).collect(),
        Entries::Metrics(entries) => entries.into_iter().map(metric_sums).collect(),
    };
    if measurements.is_empty() {
        return Err(Error::in_file(path, "the summary lists no collection"));
    }
    for measurement in &mut measurements {
        let named = surroundings
            .platform
            .map(str::to_owned)
            .or_else(|| platform::find_in(&measurement.collection))
            .or_else(|| platform::of_path(&file.shown));
        let advice = "nothing says which platform this is for: put that in the file's name, as in linux-x64.json";
        measurement.platform = named.ok_or_else(|| Error::in_file(path, advice))?;
        measurement.repro = Some(repro(measurement, true));
    }
    let names = measurements
        .iter()
        .flat_map(|measurement| Tier::BOTH.into_iter().flat_map(|tier| measurement.totals.tier(tier).metrics.keys()));
    Ok(Job { provenance, metrics: names.map(|name| metrics::describe(name)).collect(), measurements, ..Job::default() })
}

fn from_totals(kind: Kind, collection: &str, totals: Tiers) -> Measurement {
    let collection = files::strip_suffix(collection, ".mch").unwrap_or(collection).to_owned();
    Measurement { kind, collection, totals, ..Measurement::of(InputLabel::SuperpmiSummary) }
}

fn tiers(kind: Kind, groups: Pair<&Groups>) -> Tiers {
    let totals = |group: Pair<&Group>| {
        let attempted =
            group.map(|group| u64::from(group.successful) + u64::from(group.missing) + u64::from(group.failing));
        let mut totals = Totals {
            contexts: attempted.base.max(attempted.diff),
            compared: group.diff.compared.into(),
            changed: group.base.changed.max(group.diff.changed).into(),
            missed: group.map(|group| group.missing.into()),
            failed: group.map(|group| group.failing.into()),
            ..Totals::default()
        };
        if kind == Kind::Throughput {
            totals.instructions = group.map(|group| group.instructions);
            return totals;
        }
        totals.bytes = group.map(|group| group.bytes);
        let scores = group.map(|group| group.perfscore.and_then(Decimal::from_f64)).both();
        if let Some((scores, geomean)) = scores.zip(group.diff.perfscore_geomean.filter(|ratio| *ratio > 0.0)) {
            totals.metrics.insert(PERFSCORE.to_owned(), scores);
            totals.set_perfscore_geomean(geomean);
        }
        totals
    };
    Tiers {
        minopts: totals(groups.map(|groups| &groups.minopts)),
        fullopts: totals(groups.map(|groups| &groups.fullopts)),
    }
}

fn method(row: AsmRow) -> Method {
    let scores = Pair::new(row.base_perfscore, row.diff_perfscore)
        .map(|score| score.map(|score| score.0).filter(|score| score.is_finite()));
    Method {
        name: row.name.into(),
        context: row.context.0,
        bytes: Pair::new(row.base_bytes.0, row.diff_bytes.0),
        metrics: scores
            .both()
            .filter(Pair::differs)
            .map(|scores| MetricChange(PERFSCORE.into(), scores))
            .into_iter()
            .collect(),
        ..Method::default()
    }
}

fn asm(
    entry: AsmEntry,
    path: &Path,
    archive: Option<&mut Archive>,
    sidecars: &Sidecars,
    report: &mut dyn FnMut(Error),
) -> Result<Measurement> {
    let mut measurement =
        from_totals(Kind::Asm, &entry.collection, tiers(Kind::Asm, Pair::new(&entry.base, &entry.diff)));
    measurement.methods = entry.rows.into_iter().map(method).collect();
    measurement.diff_limit = Some(DEFAULT_KEPT_DIFFS);
    match archive {
        Some(archive) => attach_zip(&mut measurement, archive).unwrap_or_else(report),
        None if measurement.methods.is_empty() => {}
        None => {
            let folders = sidecars.beside(path, &measurement.collection)?;
            sidecar::attach(&mut measurement, &folders, Rules::default());
        }
    }
    for example in entry.examples {
        let is_its_row = |method: &&mut Method| method.context == example.row.context.0 && method.diff.is_none();
        let Some(method) = measurement.methods.iter_mut().find(is_its_row) else { continue };
        method.diff = excerpt_diff(&example.text).map(Box::new);
        if let Some((_, name)) = example.label.split_once(" - ").filter(|_| method.name.is_empty()) {
            method.name = String::from_utf8_lossy(names::split_tier(name.as_bytes()).0).into();
        }
    }
    Ok(measurement)
}

fn attach_zip(measurement: &mut Measurement, archive: &mut Archive) -> Result<()> {
    let ranked = archive
        .folders()
        .filter_map(|folder| Some((sidecar::folder_rank(folder, &measurement.collection)?, folder.to_owned())))
        .max();
    let Some((_, folder)) = ranked else { return Ok(()) };
    if measurement.methods.is_empty() {
        let reason = "it holds listings of diffs, and its summary has none: they are from different runs";
        return Err(Error::in_file(archive.path(), reason));
    }
    let archive = Mutex::new(archive);
    let damage = Mutex::new(None);
    attach_listings(measurement, Rules::default(), |method| {
        Ok(archive.lock().expect("no reader panics").listings(&folder, method.context).unwrap_or_else(|error| {
            let mut first = damage.lock().expect("no reader panics");
            *first = first.take().filter(|(context, _)| *context < method.context).or(Some((method.context, error)));
            None
        }))
    });
    damage.into_inner().expect("no reader panics").map_or(Ok(()), |(_, error)| Err(error))
}

fn throughput(entry: ThroughputEntry) -> Measurement {
    let movers = entry.rows.iter().filter_map(|row| {
        let instructions = Pair::new(row.base.0, row.diff.0);
        let tier = if row.minopts.0 { Tier::MinOpts } else { Tier::FullOpts };
        Mover::strength(instructions).map(|_| Mover { context: row.context.0, name: String::new(), tier, instructions })
    });
    let totals = tiers(Kind::Throughput, Pair::new(&entry.base, &entry.diff));
    Measurement { movers: movers.collect(), ..from_totals(Kind::Throughput, &entry.collection, totals) }
}

fn metric_sums(entry: MetricsEntry) -> Measurement {
    let sums = Pair::new(&entry.base, &entry.diff);
    let count = |key: &str| sums.map(|sums| u64::from(sums.get(key).copied().unwrap_or(0.0) as u32));
    let successful = count("Successful compiles");
    let missed = count("Missing compiles");
    let failed = count("Failing compiles");
    let attempted = Pair::of(|side| successful[side] + missed[side] + failed[side]);
    let sum = |name: &String| {
        Some((metrics::describe(name).name, sums.map(|sums| Decimal::from_f64(*sums.get(name)?)).both()?))
    };
    let totals = Totals {
        contexts: attempted.base.max(attempted.diff),
        compared: successful.base.min(successful.diff),
        missed,
        failed,
        metrics: entry.names.iter().filter_map(sum).collect(),
        ..Totals::default()
    };
    from_totals(Kind::Metrics, &entry.collection, Tiers { fullopts: totals, ..Tiers::default() })
}
