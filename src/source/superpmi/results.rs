//! Details CSVs into measurements.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::csv_files::{self, collection_name};
use super::details::{Details, Figures, Scanned};
use super::repro;
use super::sidecar::{self, Sidecars};
use crate::compare::Rules;
use crate::error::{Error, Result};
use crate::io::search::{Exceptions, FoundFile, Search};
use crate::io::{files, names};
use crate::model::{Caveat, FileUse, InputFile, InputLabel, Job, Kind, Measurement, Pair, Tier, platform};

const NO_HEADER: &str = "no line is the header of a details CSV (Context, ..., Base result, Diff result, MinOpts, \
    Has diff, ...): it is cut off, damaged or another kind of file. For listings, use --base and --diff";

/// What the user said about the CSVs.
pub struct Options<'a> {
    pub platform: Option<&'a str>,
    pub collection: Option<&'a str>,
    pub kind: Option<Kind>,
    pub is_shard: bool,
    pub rules: Rules,
    pub kept_diffs: u32,
}

impl Options<'_> {
    /// The platform that the flag names, else the collection's name, else the file's or its folder's.
    fn platform(&self, collection: &str, path: &Path) -> Option<String> {
        self.platform
            .map(platform::normalize)
            .or_else(|| platform::find_in(collection))
            .or_else(|| platform::of_path(path))
    }
}

pub fn measure_all(paths: &[PathBuf], options: &Options<'_>) -> Result<Job> {
    let search = Search::new(paths, &Exceptions { keeps_packed: |_| false, bundle_of: sidecar::folder_of });
    if let Some((_, error)) = search.faults.first() {
        return Err(error.clone());
    }
    let job = measure_found(&search, paths, options).map_err(|error| search.relocate(error))?;
    if job.measurements.is_empty() {
        let places = paths.iter().map(|path| path.display().to_string()).collect::<Vec<_>>().join(", ");
        return Err(Error::new(format_args!("no details CSV in {places}. For listings, use --base and --diff")));
    }
    Ok(job)
}

fn measure_found(search: &Search, paths: &[PathBuf], options: &Options<'_>) -> Result<Job> {
    let candidates = search.files.iter().filter(|file| file.is_named || csv_files::is_candidate(&file.path));
    let (csvs, copies) = csv_files::without_copies(candidates.collect())?;
    let passed_over = |file: &FoundFile, status| InputFile { file: file.label.clone(), status };
    let mut job = Job {
        passed_over: copies.iter().map(|copy| passed_over(copy, FileUse::Duplicate)).collect(),
        ..Job::default()
    };
    let sidecars = Sidecars::default();
    let mut measured = BTreeSet::new();
    let mut used = Vec::new();
    for csv in &csvs {
        match Details::open(&csv.path)? {
            Some(details) => {
                measured.extend(measure(csv, details, &sidecars, options, &mut job)?);
                used.push(*csv);
            }
            None if !csv.is_named && csv_files::is_other_table(&csv.path)? => {
                job.passed_over.push(passed_over(csv, FileUse::Unrelated));
            }
            None => return Err(Error::at_line(&csv.path, 1, NO_HEADER)),
        }
    }
    refuse_mixed_packing(&used, paths)?;
    let count = used.len();
    if count > 1 && options.collection.is_some() {
        return Err(Error::new(format_args!("--collection names one collection, and there are {count} CSVs")));
    }
    if count > 0 && options.kind != Some(Kind::Throughput) {
        let beside = csv_files::folders_beside(csvs.iter().copied().filter(|csv| csv.is_named));
        for folder in search.bundles.iter().chain(&beside) {
            if let Some(lost) = lost_collection(folder, &measured, options) {
                job.passed_over.push(passed_over(folder, FileUse::Gap));
                job.measurements.push(lost);
            }
        }
    }
    job.passed_over.sort();
    job.passed_over.dedup();
    Ok(job)
}

/// A CSV that lies packed among plain ones may be part of this run or an archived one's, so its user has to say.
fn refuse_mixed_packing(csvs: &[&FoundFile], paths: &[PathBuf]) -> Result<()> {
    let named: BTreeSet<&Path> = paths.iter().filter(|path| !path.is_dir()).map(PathBuf::as_path).collect();
    let is_stray = |csv: &&&FoundFile| csv.was_packed() && !csv.shown.ancestors().any(|path| named.contains(path));
    match csvs.iter().find(is_stray).filter(|_| csvs.iter().any(|csv| !csv.was_packed())) {
        Some(packed) => Err(Error::in_file(
            &packed.shown,
            "this CSV is packed and others are not, so it may be from another run: unpack it, name it, or move it away",
        )),
        None => Ok(()),
    }
}

/// A collection's family and its platform.
type Place = (String, String);

/// superpmi.py makes an `asm.*` folder only for a collection with diffs. One whose CSV was not found gets a result
/// that compared nothing, so that the run cannot pass for clean unless another job has that collection.
fn lost_collection(folder: &FoundFile, measured: &BTreeSet<Place>, options: &Options<'_>) -> Option<Measurement> {
    let name = files::name_of(&folder.path);
    let readings = sidecar::readings(&name);
    let collection = readings.first()?.0;
    let platform = options.platform(collection, &folder.shown);
    let has_csv = readings.iter().any(|(name, _)| {
        let family = platform::family(name);
        let from = (family.clone(), platform.clone().unwrap_or_default());
        let nearest = measured.range(from..).next();
        nearest.is_some_and(|(own, on)| *own == family && platform.as_ref().is_none_or(|platform| platform == on))
    });
    let platform = platform.or_else(|| Some(measured.first()?.1.clone())).filter(|_| !has_csv)?;
    Some(Measurement {
        platform,
        collection: collection.to_owned(),
        provisional: true,
        ..Measurement::of(InputLabel::Superpmi)
    })
}

/// Adds a CSV's results to `job`, and gives the names under which its listings may be.
fn measure(
    csv: &FoundFile,
    details: Details,
    sidecars: &Sidecars,
    options: &Options<'_>,
    job: &mut Job,
) -> Result<[Place; 2]> {
    let path = &csv.path;
    let file_name = names::original(&csv.path);
    let own_name = collection_name(&file_name);
    let collection = options.collection.map_or(own_name, collection_name);
    let Scanned { measurement, figures, metrics } = details.scan()?;
    let platform =
        options.platform(collection, &csv.shown).ok_or_else(|| Error::in_file(path, platform::NAME_THE_PLATFORM))?;
    let measurement = Measurement {
        platform: platform.clone(),
        collection: collection.to_owned(),
        input_label: InputLabel::Superpmi,
        measured: InputLabel::Superpmi.measured(),
        ..measurement
    };
    let (has_asm, has_throughput) =
        kinds(&measurement, figures, options).map_err(|reason| Error::in_file(path, reason))?;
    let is_file_name = options.collection.is_none() && file_name.to_ascii_lowercase().contains(".mch");
    let with_repro =
        |measurement: Measurement| Measurement { repro: Some(repro(&measurement, is_file_name)), ..measurement };
    if has_throughput {
        job.measurements
            .push(with_repro(Measurement { provisional: !figures.instructions, ..throughput_part(&measurement) }));
    }
    if has_asm {
        let provisional = figures.instructions && options.kind.is_none();
        let mut asm =
            Measurement { provisional, movers: Vec::new(), diff_limit: Some(options.kept_diffs), ..measurement };
        Tier::BOTH.into_iter().for_each(|tier| asm.totals.tier_mut(tier).instructions = Pair::default());
        // A pipe has no folder to look in.
        let folders = if path.is_file() { sidecars.beside(path, own_name)? } else { Vec::new() };
        asm.caveats.extend(
            folders.last().filter(|_| !options.is_shard).and_then(|folder| lost_rows(&asm, folder, &file_name)),
        );
        sidecar::attach(&mut asm, &folders, options.rules);
        job.measurements.push(with_repro(asm));
        job.metrics.extend(metrics);
    }
    Ok([own_name, collection].map(|name| (platform::family(name), platform.clone())))
}

/// A CSV that is cut at the end of a row looks whole, unless a listing is for a context past its last.
fn lost_rows(asm: &Measurement, folder: &Path, file: &str) -> Option<Caveat> {
    let highest = asm.context_numbers?.highest;
    let last = sidecar::last_context(folder).filter(|&last| last > highest)?;
    let folder = files::name_of(folder);
    let reason = format!(
        "its contexts end at {highest}, but {folder} has a listing for {last}: it is cut off, or the folder is \
         another run's"
    );
    Some(Caveat::DamagedFile { file: file.to_owned(), reason })
}

/// Whether the file yields an asm result, and a throughput result.
fn kinds(measurement: &Measurement, figures: Figures, options: &Options<'_>) -> Result<(bool, bool), &'static str> {
    let compared = measurement.totals.overall().compared > 0;
    match options.kind {
        Some(Kind::Throughput) if compared && !figures.instructions => Err(
            "every instruction count is 0, so this is no throughput run: use the -details file of superpmi.py tpdiff",
        ),
        Some(Kind::Asm) if compared && !figures.sizes && figures.instructions => {
            Err("every code size is 0, so this is no asm run: use the -details file of superpmi.py asmdiffs")
        }
        Some(kind) => Ok((kind == Kind::Asm, kind == Kind::Throughput)),
        // A shard that compared nothing cannot tell what the other shards measured, so it yields both kinds.
        None => Ok((figures.sizes || !figures.instructions, figures.instructions || (options.is_shard && !compared))),
    }
}

fn throughput_part(measurement: &Measurement) -> Measurement {
    let mut totals = measurement.totals.clone();
    for tier in Tier::BOTH {
        let totals = totals.tier_mut(tier);
        (totals.bytes, totals.perfscore_log_nanos, totals.metrics) = Default::default();
    }
    Measurement {
        kind: Kind::Throughput,
        platform: measurement.platform.clone(),
        collection: measurement.collection.clone(),
        input_label: measurement.input_label,
        measured: measurement.measured,
        totals,
        context_numbers: measurement.context_numbers,
        failures: measurement.failures.clone(),
        base_failures: measurement.base_failures.clone(),
        movers: measurement.movers.clone(),
        caveats: measurement.caveats.clone(),
        ..Measurement::default()
    }
}
