//! Object files, archives and programs into one measurement for each platform.

mod input;
mod paths;
mod tally;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex};

use rayon::prelude::*;

use super::kept_diffs::KeptDiffs;
use super::{Options, SideFiles};
use crate::error::{Error, Result};
use crate::model::{Caveat, Image, InputLabel, Measured, Measurement, Pair, Side, platform};
use crate::source::object::{self, Files, Native, Proof};
use input::Input;
use paths::FilePair;
use tally::Tally;

const FIRMWARE: &str = "none-";

/// The methods of each platform, or of all under an empty name where `--platform` names them.
type Kept<'k> = Mutex<BTreeMap<String, Arc<KeptDiffs<'k, Native>>>>;

/// What one pair of files gave, or one architecture of two universal files.
#[derive(Default)]
struct Part {
    measurement: Measurement,
    has_functions: Pair<bool>,
    is_universal: bool,
    is_firmware: bool,
}

pub(super) fn measure(files: SideFiles, options: &Options) -> Result<Vec<Measurement>> {
    let pairs = paths::pair(files);
    let kept = Kept::default();
    let compared = pairs.par_iter().with_max_len(1).map(|pair| compare_files(pair, pairs.len() == 1, options, &kept));
    let mut parts = Vec::new();
    for (pair, compared) in pairs.iter().zip(compared.collect::<Vec<_>>()) {
        parts.extend(compared?.into_iter().map(|part| (pair, part)));
    }
    let main = main_platform(&parts, options)?;
    let is_firmware = parts.iter().any(|(_, part)| part.is_firmware);
    let lacking = Side::BOTH.into_iter().find(|&side| parts.iter().all(|(_, part)| !part.has_functions[side]));
    let mut kept = kept.into_inner().expect("no holder panics");
    let mut by_platform = BTreeMap::<String, Measurement>::new();
    for ((file, _), Part { measurement: mut part, has_functions, .. }) in parts {
        let lacking = lacking.filter(|side| has_functions[side.other()] && part.caveats.is_empty());
        part.caveats.extend(lacking.map(|lacking| Caveat::OneSidedFile { file: file.clone(), lacking }));
        let is_own = options.platform.is_none() && kept.contains_key(&part.platform);
        let whole = by_platform.entry(if is_own { part.platform } else { main.clone() }).or_default();
        whole.totals.add(&part.totals);
        whole.caveats.append(&mut part.caveats);
        whole.compilers = whole.compilers.take().or(part.compilers);
        whole.image = whole.image.take().into_iter().chain(part.image).reduce(Image::joined);
    }
    let complete = |(platform, whole): (String, Measurement)| {
        let measured = Measured { whole_program: true, ..InputLabel::Listings.measured() };
        let kept =
            kept.remove(if options.platform.is_none() { platform.as_str() } else { "" }).and_then(Arc::into_inner);
        let platform = if is_firmware { platform.replace("linux-", FIRMWARE) } else { platform };
        let mut whole = Measurement { platform, input_label: InputLabel::Listings, measured, ..whole };
        kept.into_iter().for_each(|kept| kept.attach(&mut whole));
        whole.normalize();
        if let (Some(image), None) = (&mut whole.image, &options.code.wanted) {
            image.data.iter_mut().skip(options.kept_diffs as usize).for_each(|datum| datum.diff = None);
        }
        whole
    };
    Ok(by_platform.into_iter().map(complete).collect())
}

/// The platform of the first file that has functions. Only universal files may bring others.
fn main_platform(parts: &[(&FilePair, Part)], options: &Options) -> Result<String> {
    let path = |(file, paths): &FilePair| paths.base.clone().or(paths.diff.clone()).unwrap_or(file.into());
    let mut with_code = parts.iter().filter(|(_, part)| part.has_functions != Pair::default());
    let Some((first, Part { measurement, .. })) = with_code.next() else {
        let has_finding =
            |part: &Measurement| !part.caveats.is_empty() || part.image.iter().any(|it| !it.sections.is_empty());
        let first = parts.iter().find(|(_, part)| has_finding(&part.measurement));
        let message = "it holds no code, and nor does any other file on either side";
        return first
            .map(|(_, part)| part.measurement.platform.clone())
            .ok_or_else(|| Error::in_file(&path(parts[0].0), message));
    };
    let may_differ = options.platform.is_some() || parts.iter().any(|(_, part)| part.is_universal);
    if let Some((pair, other)) =
        with_code.find(|(_, other)| !may_differ && other.measurement.platform != measurement.platform)
    {
        let advice = "compare each platform's files on their own, or give all one name with --platform";
        let message = format!(
            "it is for {}, but {} is for {}: {advice}",
            other.measurement.platform, first.0, measurement.platform
        );
        return Err(Error::in_file(&path(pair), message));
    }
    Ok(measurement.platform.clone())
}

/// Among other files, one whose bytes are damaged is a gap. One that cannot be opened or unpacked is always an error.
fn compare_files<'k>(
    (file, paths): &FilePair,
    is_alone: bool,
    options: &'k Options,
    kept: &Kept<'k>,
) -> Result<Vec<Part>> {
    let inputs = Pair::try_in_parallel(|side| paths[side].as_deref().map(Input::read).transpose())?;
    let inputs = inputs.as_ref().map(Option::as_ref);
    let bytes = inputs.map(|input| Some(&input?.bytes[..]));
    let parts = architectures(bytes).and_then(|(pairs, is_universal)| {
        let compare = |bytes| Ok(Part { is_universal, ..compare_bytes(file, inputs, bytes, options, kept)? });
        pairs.into_iter().map(compare).collect()
    });
    parts.or_else(|(side, reason)| match bytes.both().and_then(Proof::of_bytes) {
        _ if is_alone => Err(Error::in_file(paths[side].as_deref().unwrap_or(Path::new(file)), reason)),
        Some(_) => Ok(vec![Part::default()]),
        None => {
            let caveats =
                vec![Caveat::DamagedFile { file: file.clone(), reason: format!("in the {}, {reason}", side.name()) }];
            Ok(vec![Part {
                measurement: Measurement { caveats, image: Some(Image::default()), ..Measurement::default() },
                ..Part::default()
            }])
        }
    })
}

type Bytes<'b> = Pair<Option<&'b [u8]>>;

/// The pairs of files to compare, and whether they were taken out of a universal file.
fn architectures(bytes: Bytes<'_>) -> Result<(Vec<Bytes<'_>>, bool), (Side, String)> {
    let slices = Pair::of(|side| bytes[side].and_then(object::slices).transpose().map_err(|reason| (side, reason)))
        .try_map(|it| it)?;
    if slices.base.is_none() && slices.diff.is_none() {
        return Ok((vec![bytes], false));
    }
    let thin = |side: Side| Vec::from_iter(bytes[side].map(|bytes| (object::processor(bytes), bytes)));
    let by_processor = Pair::of(|side| slices[side].clone().unwrap_or_else(|| thin(side))).grouped(|_, slice| slice.0);
    if let Some(side) = Side::BOTH.into_iter().find(|&side| by_processor.values().any(|alike| alike[side].len() > 1)) {
        return Err((side, "the file is damaged: it holds one architecture twice".to_owned()));
    }
    Ok((by_processor.into_values().map(|alike| alike.map(|slices| Some(slices.first()?.1))).collect(), true))
}

fn compare_bytes<'k>(
    file: &str,
    inputs: Pair<Option<&Input>>,
    bytes: Bytes<'_>,
    options: &'k Options,
    kept: &Kept<'k>,
) -> Result<Part, (Side, String)> {
    let files = Files::read(bytes, inputs.map(|input| input?.debug_file()), options.code.profiles.is_some())?;
    let has_functions = Pair::of(|side| files.has_functions(side));
    // An object does not say whether it is for a firmware, so it goes with the image that it is linked into.
    let stated = files.platform().unwrap_or_default();
    let platform = stated.replace(FIRMWARE, "linux-");
    let key = if options.platform.is_none() { platform.clone() } else { String::new() };
    let new = || Arc::new(KeptDiffs::new(options));
    let kept = match has_functions == Pair::default() {
        true => new(),
        false => kept.lock().expect("no holder panics").entry(key).or_insert_with(new).clone(),
    };
    let (totals, image, caveats) = Default::default();
    let mut tally = Tally { file, options, kept: &kept, totals, image, caveats };
    tally.count(&files, inputs);
    let is_hollow =
        |&side: &Side| bytes[side].is_some() && has_functions[side.other()] && !files.has_room_for_code(side);
    tally.caveats.extend(
        Side::BOTH.into_iter().find(is_hollow).map(|lacking| Caveat::OneSidedFile { file: file.to_owned(), lacking }),
    );
    let compilers = Pair::of(|side| files.compiler(side)).both();
    let Tally { totals, image, caveats, .. } = tally;
    let measurement =
        Measurement { platform, totals, image: Some(image), caveats, compilers, ..Measurement::default() };
    Ok(Part { measurement, has_functions, is_universal: false, is_firmware: platform::is_bare_metal(stated) })
}
