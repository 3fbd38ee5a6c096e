//! Details CSVs into measurements.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use indicatif::ProgressBar;

use crate::compare::Rules;
use crate::error::{Error, Result};
use crate::io::files;
use crate::model::{Caveat, InputLabel, Job, Kind, Measurement, Pair, Tier, platform};
use crate::source::superpmi::details::Details;
use crate::source::superpmi::tally::{Figures, Tally};
use crate::source::superpmi::{attach_sidecar, folder_rank};

/// What the user said about the CSVs.
pub struct Options<'a> {
    pub platform: Option<&'a str>,
    pub collection: Option<&'a str>,
    pub kind: Option<Kind>,
    pub is_shard: bool,
    pub rules: Rules,
    pub kept_diffs: u32,
    pub progress: &'a ProgressBar,
}

impl Options<'_> {
    /// The platform that the flag names, else the first that `names` give.
    fn platform(&self, names: &[&str]) -> Option<String> {
        self.platform.map(platform::normalize).or_else(|| names.iter().find_map(|name| platform::find_in(name)))
    }
}

pub fn measure_all(paths: &[PathBuf], options: &Options<'_>) -> Result<Job> {
    let found = find(paths)?;
    options.progress.set_length(found.iter().filter_map(|(path, _)| path.metadata().ok()).map(|file| file.len()).sum());
    let (mut job, mut count) = (Job::default(), 0);
    for (path, is_required) in &found {
        match Details::open(path, options.progress)? {
            Some(details) => measure(path, details, options, &mut job)?,
            None if *is_required => {
                let reason = "no line is the header of a details CSV (Context, ..., Base result, Diff result, MinOpts, \
                              Has diff, ...): it is cut off or another kind of file. For listings, use --base and --diff";
                return Err(Error::at_line(path, 1, reason));
            }
            None => continue,
        }
        count += 1;
    }
    match count {
        0 => {
            let places: Vec<_> = paths.iter().map(|path| path.display().to_string()).collect();
            Err(Error::new(format_args!(
                "no details CSV in {}. For listings, use --base and --diff",
                places.join(", ")
            )))
        }
        2.. if options.collection.is_some() => {
            Err(Error::new(format_args!("--collection names one collection, and there are {count} CSVs")))
        }
        _ => {
            let lost = lost_collections(paths, &found, options);
            job.measurements.extend(lost);
            Ok(job)
        }
    }
}

/// superpmi.py makes an `asm.*` folder only for a collection with diffs. One with no CSV beside it gets a result that
/// compared nothing, so that the run cannot pass for clean.
fn lost_collections(paths: &[PathBuf], found: &[(PathBuf, bool)], options: &Options<'_>) -> Vec<Measurement> {
    let searched = found.iter().filter(|(path, _)| !paths.contains(path) && options.kind != Some(Kind::Throughput));
    let parents: BTreeSet<&Path> = searched.filter_map(|(path, _)| path.parent()).collect();
    let folders = parents
        .into_iter()
        .flat_map(Path::read_dir)
        .flatten()
        .flatten()
        .filter(|entry| entry.path().join("diff").is_dir());
    let lost = folders.filter_map(|entry| {
        let folder = entry.file_name().to_string_lossy().into_owned();
        let has_csv =
            found.iter().any(|(path, _)| folder_rank(&folder, collection_name(&files::name_of(path))).is_some());
        let collection = folder.strip_prefix("asm.").filter(|_| !has_csv)?.to_owned();
        let platform = options.platform(&[&collection])?;
        Some(Measurement { platform, collection, ..Measurement::of(InputLabel::Superpmi) })
    });
    lost.collect()
}

/// Each CSV, and whether it must be a details file: it was named outright, or is named like one.
fn find(paths: &[PathBuf]) -> Result<Vec<(PathBuf, bool)>> {
    let mut found = Vec::new();
    for path in paths {
        if !path.is_dir() {
            found.push((path.clone(), true));
            continue;
        }
        for file in files::walk(path, usize::MAX) {
            let file = file?;
            let name = files::name_of(&file);
            if let Some(stem) = files::strip_suffix(&name, ".csv") {
                found.push((file, collection_name(&name) != stem));
            }
        }
    }
    Ok(found)
}

/// `libraries.pmi.mch_details.csv` is `libraries.pmi`.
fn collection_name(file_name: &str) -> &str {
    let suffixes = [".csv", "_details", ".details", ".mch"];
    suffixes.iter().fold(file_name, |name, suffix| files::strip_suffix(name, suffix).unwrap_or(name))
}

fn measure(path: &Path, details: Details, options: &Options<'_>, job: &mut Job) -> Result<()> {
    let file_name = files::name_of(path);
    let collection = collection_name(options.collection.unwrap_or(&file_name));
    let folder = path.parent().map(files::name_of).unwrap_or_default();
    let platform = options.platform(&[collection, &file_name, &folder]);
    let scanned = details.scan(Tally::new)?;
    let (found, figures) = Tally::total(scanned.sinks, &scanned.header);
    let found = Measurement {
        platform: platform.ok_or_else(|| Error::in_file(path, platform::NAME_THE_PLATFORM))?,
        collection: collection.to_owned(),
        input_label: InputLabel::Superpmi,
        measured: InputLabel::Superpmi.measured(),
        caveats: scanned.unterminated_line.map(|line| Caveat::UnterminatedRow { line }).into_iter().collect(),
        ..found
    };
    let (has_asm, has_throughput) = kinds(&found, figures, options).map_err(|reason| Error::in_file(path, reason))?;
    job.measurements
        .extend(has_throughput.then(|| Measurement { by_product: !figures.instructions, ..throughput_part(&found) }));
    if has_asm {
        let by_product = figures.instructions && options.kind.is_none();
        let mut asm = Measurement { by_product, movers: Vec::new(), diff_limit: Some(options.kept_diffs), ..found };
        Tier::BOTH.into_iter().for_each(|tier| asm.totals.tier_mut(tier).instructions = Pair::default());
        attach_sidecar(&mut asm, path, collection_name(&file_name), options.rules)?;
        job.measurements.push(asm);
        job.metrics.extend(scanned.header.metrics);
    }
    Ok(())
}

/// Whether the file yields an asm result, and a throughput result.
fn kinds(found: &Measurement, figures: Figures, options: &Options<'_>) -> Result<(bool, bool), &'static str> {
    let compared = found.totals.overall().compared > 0;
    match options.kind {
        Some(Kind::Throughput) if compared && !figures.instructions => Err(
            "every instruction count is 0, so this is no throughput run: use the -details file of superpmi.py tpdiff",
        ),
        Some(Kind::Asm) if compared && !figures.sizes && figures.instructions => {
            Err("every code size is 0, so this is no asm run: use the -details file of superpmi.py asmdiffs")
        }
        Some(kind) => Ok((kind == Kind::Asm, kind == Kind::Throughput)),
        // A shard that compared nothing cannot tell what its siblings measured, and must not be missing from either kind.
        None => Ok((figures.sizes || !figures.instructions, figures.instructions || (options.is_shard && !compared))),
    }
}

fn throughput_part(found: &Measurement) -> Measurement {
    let mut totals = found.totals.clone();
    for tier in Tier::BOTH {
        let totals = totals.tier_mut(tier);
        (totals.bytes, totals.perfscore_log_nanos, totals.metrics) = Default::default();
    }
    Measurement {
        kind: Kind::Throughput,
        platform: found.platform.clone(),
        collection: found.collection.clone(),
        input_label: found.input_label,
        measured: found.measured,
        totals,
        context_numbers: found.context_numbers,
        failures: found.failures.clone(),
        movers: found.movers.clone(),
        caveats: found.caveats.clone(),
        ..Measurement::default()
    }
}
