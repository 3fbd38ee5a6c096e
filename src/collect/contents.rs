//! Two files or trees into a job. What each file holds is known by its content.

use std::fs::File;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::listings::measure_listings;
use super::{NAME_THE_PLATFORM, Options, SideFiles, objects, profiles};
use crate::compare::ByHand;
use crate::error::{Error, Result};
use crate::io::tree::{self, FilePair};
use crate::io::{files, formats, names};
use crate::model::{Caveat, Job, Kind, Measurement, Pair, Side, name_holds};
use crate::source::dotnet::metrics::LISTING_METRICS;
use crate::source::dotnet::{TierChoice, file};
use crate::source::object;

const CODE_EXTENSIONS: &[&str] =
    &[".o", ".obj", ".a", ".lib", ".rlib", ".so", ".ko", ".elf", ".dylib", ".dll", ".exe", ".wasm", ".bc"];

/// The options for what `--base` and `--diff` name.
#[derive(Debug, Clone, Default)]
pub struct CodeOptions {
    pub tier: TierChoice,
    pub base_reruns: Vec<PathBuf>,
    pub by_hand: Vec<ByHand>,
    /// Of a profile, only this binary's share counts.
    pub object: Option<String>,
    /// Profiles of the compiled program. `collect` reads them into `profiles`.
    pub profile_paths: Pair<Vec<PathBuf>>,
    pub profiles: Option<std::sync::Arc<super::runtime::Profiles>>,
    /// Methods whose names hold this text keep their whole diff, however many they are.
    pub wanted: Option<String>,
    /// For a person at a terminal: listings count whatever their extension, and a platform need not be named.
    pub is_local: bool,
}

impl CodeOptions {
    pub fn is_wanted(&self, name: &str) -> bool {
        self.wanted.as_ref().is_some_and(|text| name_holds(name, text))
    }
}

/// A kind of input other than listings. Its measurements may leave their platform and collection empty.
struct Reader {
    kind: Kind,
    recognizes: fn(&[u8]) -> bool,
    measure: fn(SideFiles, &Options) -> Result<Vec<Measurement>>,
}

const READERS: [Reader; 2] = [
    Reader { kind: Kind::Asm, recognizes: object::recognizes, measure: objects::measure },
    Reader { kind: Kind::Throughput, recognizes: profiles::recognizes, measure: profiles::measure },
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Content {
    /// A file of a folder that has the listings' extension, and so is not opened to see.
    NamedListings,
    Listings,
    Other(usize),
    /// Code that no reader takes, by its format or its name.
    Unreadable,
    Unknown,
}

pub(super) fn measure(roots: Pair<&Path>, options: &Options) -> Result<Job> {
    let pairs = tree::pair_all(roots)?;
    let are_folders = roots.base.is_dir();
    let contents: Vec<_> = pairs.par_iter().map(|pair| content(pair, are_folders, options)).collect();
    // Where any file has the listings' extension, a job takes only those as listings.
    let by_name_only = !options.code.is_local && contents.contains(&Content::NamedListings);
    // Beside a JIT's listings, binaries are what it was run on or built as, and no output of its own.
    let has_listings = contents.iter().any(|content| matches!(content, Content::NamedListings | Content::Listings));
    let mut listings = Vec::new();
    let mut others = READERS.each_ref().map(|_| SideFiles::default());
    let mut unread = Vec::new();
    let mut unknown = Vec::new();
    for (pair, content) in pairs.into_iter().zip(contents) {
        match content {
            Content::Listings if by_name_only => unread.push(pair),
            Content::Other(at) if has_listings && READERS[at].kind == Kind::Asm => unread.push(pair),
            Content::Other(at) => Side::BOTH.into_iter().for_each(|side| {
                others[at][side].extend(pair.paths[side].iter().map(|path| (pair.names.base.clone(), path.clone())));
            }),
            Content::Unreadable if are_folders => unread.push(pair),
            Content::Unknown if are_folders => unknown.push(pair),
            // The reader of listings says what is wrong with a file that was named outright.
            _ => listings.push(pair),
        }
    }
    let is_wanted = |kind: Kind| options.kind.is_none_or(|wanted| wanted == kind);
    let mut measurements = Vec::new();
    if !listings.is_empty() && is_wanted(Kind::Asm) {
        measurements.push(measure_listings(&listings, options)?);
    }
    for (reader, files) in READERS.iter().zip(others) {
        if is_wanted(reader.kind) && files != SideFiles::default() {
            measurements.extend((reader.measure)(files, options)?);
        }
    }
    let Some(first) = measurements.first_mut() else { return Err(nothing_found(roots, &unread, options)) };
    let lost = unread.into_par_iter().filter(|pair| is_wanted(Kind::Asm) && !pair.is_identical());
    first.caveats.par_extend(lost.map(|pair| Caveat::UnreadFile { file: pair.names.base }));
    if first.kind == Kind::Asm {
        let files = unknown.par_iter().filter(|pair| !pair.is_identical()).count() as u64;
        first.caveats.extend((files > 0).then_some(Caveat::UnknownFiles { files }));
    }
    first.caveats.extend(roots.map(|root| root.canonicalize().ok()).agrees().then_some(Caveat::SameInput));
    first.caveats.sort();
    measurements.iter_mut().for_each(|measurement| measurement.in_folders = are_folders);
    options.code.by_hand.iter().find_map(ByHand::complaint).map_or(Ok(()), |complaint| Err(Error::new(complaint)))?;
    into_job(measurements, roots, options)
}

/// What either side is known to hold, so that a damaged file goes to the reader of its partner.
fn content(pair: &FilePair, are_folders: bool, options: &Options) -> Content {
    if are_folders && files::strip_suffix(&pair.names.base, &options.extension).is_some() {
        return Content::NamedListings;
    }
    let name = names::original(Path::new(&pair.names.base));
    let mut is_code =
        CODE_EXTENSIONS.iter().chain([&&*options.extension]).any(|end| names::before(&name, end).is_some());
    for path in pair.all_paths() {
        // A damaged file is known by its partner or its name. One that may not be opened may be anything.
        let head = files::long_head(path).unwrap_or_default();
        is_code |= head.is_empty() && path.is_file() && File::open(path).is_err();
        let is_long_text = head.len() == files::LONG_HEAD_BYTES && !head.contains(&0);
        if let Some(at) = READERS.iter().position(|reader| (reader.recognizes)(&head)) {
            return Content::Other(at);
        } else if file::recognizes(&head) || (is_long_text && file::holds_listing(path).unwrap_or(false)) {
            return Content::Listings;
        }
        is_code |= formats::of_code(&head).is_some();
    }
    if is_code { Content::Unreadable } else { Content::Unknown }
}

fn nothing_found(roots: Pair<&Path>, unread: &[FilePair], options: &Options) -> Error {
    let refuse =
        |path: &PathBuf| Some(Error::in_file(path, formats::refusal(formats::of_code(&files::head(path).ok()?)?)));
    let mut unread = unread.iter().flat_map(FilePair::all_paths).filter(|_| options.kind != Some(Kind::Throughput));
    if let Some(refusal) = unread.find_map(refuse) {
        return refusal;
    }
    let base = roots.base.display();
    let diff = roots.diff.display();
    let extension = &options.extension;
    match options.kind {
        Some(Kind::Throughput) => Error::new(format_args!(
            "{base} and {diff} hold no profile or time log, and code holds no throughput: --kind throughput needs \
             one of those, or a details CSV"
        )),
        _ => Error::new(format_args!(
            "no file matches *{extension} in {base} or {diff}, and none holds listings, object code or a profile: \
             see --file-extension"
        )),
    }
}

/// Names what the readers left unnamed.
pub fn into_job(mut measurements: Vec<Measurement>, roots: Pair<&Path>, options: &Options) -> Result<Job> {
    let stated = measurements.iter().map(|measurement| &measurement.platform).find(|name| !name.is_empty()).cloned();
    let given = options.collection.as_deref().unwrap_or_default();
    let base_name = files::name_of(roots.base);
    for measurement in &mut measurements {
        let own = Some(std::mem::take(&mut measurement.platform)).filter(|name| !name.is_empty());
        let local = || options.code.is_local.then(|| "local".to_owned());
        let platform = options.platform(&[given, &base_name], own.or_else(|| stated.clone()).or_else(local));
        measurement.platform = platform.ok_or_else(|| Error::in_file(roots.base, NAME_THE_PLATFORM))?;
        if measurement.collection.is_empty() {
            let fallback = if measurement.measured.whole_program { "objects" } else { "listings" };
            measurement.collection =
                options.collection.clone().or_else(|| collection_name(roots)).unwrap_or(fallback.to_owned());
        }
    }
    let is_stated =
        |name: &str| measurements.iter().any(|measurement| measurement.totals.overall().metrics.contains_key(name));
    let metrics =
        LISTING_METRICS.iter().filter(|metric| is_stated(metric.name)).map(|metric| metric.describe()).collect();
    Ok(Job { metrics, measurements, ..Job::default() })
}

/// The name that the two files share, or that of the `asm.*` folder that holds both trees. Any other folder's name is
/// where a job happened to run, and would keep shards and retries from meeting.
fn collection_name(roots: Pair<&Path>) -> Option<String> {
    let name = |root: &Path| match root.is_dir() {
        true => files::name_of(root.parent()?).strip_prefix("asm.").map(str::to_owned),
        false => Some(root.file_stem()?.to_string_lossy().into_owned()),
    };
    roots.map(name).both().filter(|names| !names.differs()).map(|names| names.base)
}
