//! Profiles and time logs into measurements, one for each workload.

use std::path::Path;

use rayon::prelude::*;

use super::workloads::{self, File, Format, Workload};
use super::{Options, SideFiles};
use crate::error::{Error, Result};
use crate::model::{Caveat, Kind, Measured, Measurement, Pair, Profile, Side, Unit};
use crate::source::dotnet::time_log::{self, Fault};
use crate::source::profile::trace::{self, Ending};
use crate::source::profile::{
    Costs, Exit, Parts, STOPPED_EARLY, holds_object, pair_functions, stopped_early, valgrind,
};

/// Whether a file that starts so is a profile or a time log.
pub fn recognizes(head: &[u8]) -> bool {
    Format::of(head).is_some()
}

/// Each file comes with its path below its side's root. The results have no platform yet.
pub(super) fn measure(files: SideFiles, options: &Options) -> Result<Vec<Measurement>> {
    let workloads = workloads::group(files)?;
    let measure = |workload: &Workload| {
        let collection = match &options.collection {
            Some(name) if workloads.len() == 1 => name.clone(),
            Some(name) => format!("{name}/{}", workload.name),
            None => workload.name.clone(),
        };
        let measured = Measured { each_context: true, ..Measured::default() };
        let mut measurement = Measurement { kind: Kind::Throughput, collection, measured, ..Measurement::default() };
        match compare(workload, options)? {
            Ok(profile) => measurement.set_profile(profile),
            Err(gaps) => {
                // An empty profile keeps the unit, by which a retry finds the result that it replaces.
                measurement.set_profile(Profile { unit: workload.unit(), ..Profile::default() });
                measurement.caveats = gaps;
            }
        }
        measurement.normalize();
        Ok(measurement)
    };
    // Gathered first, so that the error is the same with any number of threads.
    workloads.par_iter().map(measure).collect::<Vec<_>>().into_iter().collect()
}

/// A profile, or the gaps that leave a workload without one.
type Outcome = Result<Profile, Vec<Caveat>>;

fn compare(workload: &Workload, options: &Options) -> Result<Outcome> {
    let files = &workload.files;
    let gaps: Vec<Caveat> = files.base.iter().chain(&files.diff).filter_map(|file| file.gap.clone()).collect();
    if !gaps.is_empty() {
        return Ok(Err(gaps));
    } else if let Some(lacking) = Side::BOTH.into_iter().find(|&side| files[side].is_empty()) {
        let gap = |file: &File| Caveat::OneSidedFile { file: file.name.clone(), lacking };
        return Ok(Err(files[lacking.other()].iter().map(gap).collect()));
    }
    let formats = files.as_ref().map(|files| files[0].format);
    if formats.differs() {
        let reason = format_args!("it is {}, and the base's is {}", formats.diff.name(), formats.base.name());
        return Ok(gap(workload, &Error::in_file(&files.diff[0].path, reason)));
    } else if formats.base != Format::TimeLog {
        return count_instructions(workload, options);
    }
    let paths: Pair<Vec<&Path>> = files.as_ref().map(|files| files.iter().map(|file| &*file.path).collect());
    match time_log::read(paths.as_ref().map(Vec::as_slice)) {
        Ok(timings) => Ok(Ok(timings.finish())),
        Err(Fault::Damaged(error)) => Ok(gap(workload, &error)),
        Err(Fault::PiledUp(error)) => Err(error),
    }
}

/// One side of a workload whose instructions were counted.
struct Counted {
    costs: Costs,
    /// How each of its processes ended, in sorted order.
    processes: Vec<Exit>,
    ending: Ending,
}

fn count_instructions(workload: &Workload, options: &Options) -> Result<Outcome> {
    let files = &workload.files;
    let sides = match Pair::try_in_parallel(|side| read_side(&files[side])) {
        Ok(sides) => sides,
        Err(error) => return Ok(gap(workload, &error)),
    };
    let costs = sides.as_ref().map(|side| &side.costs);
    let wanted = options.code.object.as_deref();
    let has_object = costs.map(|costs| wanted.is_none_or(|wanted| holds_object(costs, wanted)));
    if let Some(wanted) = wanted.filter(|_| !has_object.base && !has_object.diff) {
        return Err(Error::in_file(&files.base[0].path, no_such_object(wanted, costs.base)));
    }
    for side in Side::BOTH {
        let own = &sides[side];
        let other = &sides[side.other()];
        let reason = if own.ending < other.ending {
            trace::CUT_SHORT.to_owned()
        } else if own.processes.len() > other.processes.len() {
            format!("{} profiles have this name, and on the other side {}", own.processes.len(), other.processes.len())
        } else if stopped_early(&own.processes, &other.processes) {
            format!("the compiler {STOPPED_EARLY}")
        } else if !has_object[side] {
            "no code ran in the object that --object names".to_owned()
        } else {
            continue;
        };
        return Ok(gap(workload, &Error::in_file(&files[side][0].path, reason)));
    }
    let entries = pair_functions(costs, wanted);
    Ok(Ok(Profile { unit: Unit::Instructions, runs: Pair::new(1, 1), entries, ..Profile::default() }))
}

fn read_side(files: &[File]) -> Result<Counted> {
    let mut costs = Costs::default();
    let mut parts = Parts::default();
    let mut ending = Ending::WithTotal;
    for File { path, format, .. } in files {
        match format {
            Format::Trace => ending = ending.min(trace::read(path, &mut costs)?),
            _ => valgrind::read(path, &mut costs, &mut parts)?,
        }
    }
    let fault = |reason: String| Error::in_file(&files[0].path, reason);
    let processes = match files[0].format {
        Format::Trace => vec![Exit::Unseen; files.len()],
        _ => parts.processes().map_err(fault)?,
    };
    if costs.total() == 0 {
        return Err(fault("it counts no instructions".to_owned()));
    }
    Ok(Counted { costs, processes, ending })
}

fn no_such_object(wanted: &str, costs: &Costs) -> String {
    match costs.largest_objects().join(", ") {
        objects if objects.is_empty() => "--object needs a callgrind profile, and this one names no objects".to_owned(),
        objects => format!("--object {wanted} matches no object. Those that cost most are {objects}"),
    }
}

/// Names the file by its place in the workload, so that a job file does not depend on where its inputs were.
fn gap(workload: &Workload, error: &Error) -> Outcome {
    let at_fault = Side::BOTH.into_iter().find_map(|side| {
        Some((side, workload.files[side].iter().find(|file| Some(&*file.path) == error.path())?.name.clone()))
    });
    let (side, file) = at_fault.unwrap_or((Side::Base, workload.name.clone()));
    let line = error.line().map(|line| format!(" at line {line}")).unwrap_or_default();
    Err(vec![Caveat::DamagedFile { file, reason: format!("on the {} side{line}, {}", side.name(), error.reason()) }])
}
