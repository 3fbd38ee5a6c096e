//! Profiles of the compiled program as it runs: `perf script` text, perf maps, folded stacks and callgrind.

mod folded;
mod map;
mod name;
mod perf;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::profile::{Exit, Parts, STOPPED_EARLY, stopped_early, valgrind};
use crate::error::{Error, Result};
use crate::io::files;
use crate::model::{Pair, RunUnit, Side};
use map::Map;
pub use map::Mapped;
pub use name::Name;

const MAP_ALONE: &str = "a perf map holds no samples: give the text of `perf script` too";

/// One side's profiles, added up.
#[derive(Debug, Default)]
pub struct Recording {
    pub clock: Clock,
    /// How each process that was profiled ended, in sorted order. A file of samples counts as one.
    runs: Vec<Exit>,
    pub symbols: BTreeMap<Symbol, Samples>,
}

/// What one count stands for.
#[derive(Debug, Clone, Default)]
pub struct Clock {
    pub unit: RunUnit,
    /// perf's name for the sampled event, and the mean number of events between samples, if the file gives them.
    event: Option<String>,
    period: Option<u64>,
}

/// One piece of code, as a profile knows it.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Symbol {
    /// The file name of its library or program. Empty for jitted code, and where the format has none.
    pub object: String,
    /// Empty if the profiler found none.
    pub name: String,
    /// Its start address, which tells apart functions that the profile spells alike.
    start: Option<u64>,
    pub mapped: Option<Mapped>,
}

#[derive(Debug, Default, Hash)]
pub struct Samples {
    pub count: u64,
    /// By offset from the symbol's start. Empty if the profile has no addresses.
    pub at: BTreeMap<u64, u64>,
}

/// Where the processor was, and how often.
#[derive(Default)]
struct Leaf<'a> {
    object: &'a str,
    name: &'a str,
    address: Option<u64>,
    offset: Option<u64>,
    count: u64,
}

enum Format {
    Perf,
    Folded,
    Callgrind,
}

impl Recording {
    /// A folder stands for all its files, and a file that is named twice counts once.
    pub fn read(paths: &[PathBuf]) -> Result<Recording> {
        let files_of = |path: &PathBuf| match path.is_dir() {
            true => files::walk(path, usize::MAX).collect(),
            false => vec![Ok(path.clone())],
        };
        let files = paths.iter().flat_map(files_of).collect::<Result<Vec<_>>>()?;
        let files = BTreeMap::from_iter(files.iter().map(|path| (path.canonicalize().unwrap_or(path.clone()), path)));
        let mut profiles = Vec::new();
        let mut maps = Vec::new();
        for path in files.into_values() {
            match format_of(path)? {
                Some(format) => profiles.push((path, format)),
                None => maps.push(Map::read(path)?),
            }
        }
        if let Some(path) = paths.first().filter(|_| profiles.is_empty()) {
            let reason = if maps.is_empty() { "it holds no profile" } else { MAP_ALONE };
            return Err(Error::in_file(path, reason));
        }
        let mut recording = Recording::default();
        let mut parts = Parts::default();
        for (path, format) in &profiles {
            let before = recording.total();
            let add = &mut |leaf: Leaf<'_>| recording.add(leaf, &maps);
            let clock = match format {
                Format::Callgrind => read_callgrind(path, &mut parts, add)?,
                Format::Folded => folded::read(path, add)?,
                Format::Perf => perf::read(path, add)?,
            };
            if recording.total() == before {
                return Err(Error::in_file(path, "this profile holds no samples"));
            } else if let Some(how) = recording.clock.differs_from(&clock).filter(|_| before > 0) {
                return Err(Error::in_file(path, format_args!("it cannot be added to this side's others: {how}")));
            }
            recording.clock = clock;
        }
        recording.runs = match recording.clock.unit {
            RunUnit::Samples => vec![Exit::Unseen; profiles.len()],
            RunUnit::Instructions => parts.processes().map_err(|reason| Error::in_file(&paths[0], reason))?,
        };
        Ok(recording)
    }

    /// Why the two sides cannot be held against each other, if both have a profile and they cannot.
    pub fn mismatch(sides: Pair<&Recording>) -> Option<String> {
        let runs = sides.map(|side| Some(&side.runs).filter(|runs| !runs.is_empty())).both()?;
        let unequal = runs.map(Vec::len).differs().then(|| {
            format!(
                "the base has {} and the diff {}, and each side's runs are added up",
                runs.base.len(),
                runs.diff.len()
            )
        });
        let early = Side::BOTH
            .into_iter()
            .find(|&side| stopped_early(runs[side], runs[side.other()]))
            .map(|side| format!("the {}'s program {STOPPED_EARLY}", side.name()));
        sides.base.clock.differs_from(&sides.diff.clock).or(unequal).or(early)
    }

    fn add(&mut self, leaf: Leaf<'_>, maps: &[Map]) {
        let Leaf { object, mut name, address, mut offset, count } = leaf;
        if count == 0 {
            return;
        }
        let file = object.rsplit(['/', '\\']).next().unwrap_or_default();
        let is_jitted =
            file.ends_with(".map") || ["memfd:", "anon", "[unknown]", "???"].iter().any(|it| file.starts_with(it));
        let mut object = if is_jitted { "" } else { file };
        let mut mapped = None;
        if let Some(address) = address.filter(|_| is_jitted || name.is_empty())
            && let Some(entry) = Map::find(maps, address, name)
        {
            (object, name, offset, mapped) = ("", &entry.name, Some(address - entry.start), Some(entry.mapped));
        }
        let start = address.zip(offset).map(|(address, offset)| address.wrapping_sub(offset));
        let samples =
            self.symbols.entry(Symbol { object: object.to_owned(), name: name.to_owned(), start, mapped }).or_default();
        samples.count = samples.count.saturating_add(count);
        if let Some(offset) = offset {
            let sum = samples.at.entry(offset).or_default();
            *sum = sum.saturating_add(count);
        }
    }

    pub fn total(&self) -> u64 {
        self.symbols.values().fold(0, |sum, samples| sum.saturating_add(samples.count))
    }
}

impl Clock {
    /// Why the counts of two profiles cannot be held against each other, if they cannot.
    fn differs_from(&self, other: &Clock) -> Option<String> {
        if self.unit != other.unit {
            return Some(format!("one counts {}s, and the other {}s", self.unit.noun(), other.unit.noun()));
        } else if let Some((one, other)) = self.event.as_ref().zip(other.event.as_ref()).filter(|(a, b)| a != b) {
            return Some(format!("one samples {one}, and the other {other}"));
        } else if self.event == other.event && self.period.is_some() != other.period.is_some() {
            return Some("only one gives its period, so the other may count something else".to_owned());
        }
        // A timer's period is exact, while that of a counter follows the processor's speed.
        let is_timer = self.event.iter().chain(&other.event).all(|event| event.ends_with("clock"));
        let slack = if is_timer { 1.01 } else { 1.5 };
        let (one, other) = self.period.zip(other.period)?;
        (one.max(other) as f64 > one.min(other) as f64 * slack)
            .then(|| format!("one has a period of {one}, and the other of {other}. Record both with the same -F"))
    }
}

/// `None` for a perf map. What is not recognized goes to the reader of `perf script`, which says what is wrong with it.
fn format_of(path: &Path) -> Result<Option<Format>> {
    let head = files::long_head(path)?;
    let mut lines = head.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    match lines.find(|line| !line.is_empty() && !line.starts_with(b"#")).unwrap_or_default() {
        _ if head.starts_with(b"PERFILE2") => {
            Err(Error::in_file(path, "this is perf's own data file: give the text that `perf script` prints"))
        }
        _ if valgrind::recognizes(&head) => Ok(Some(Format::Callgrind)),
        first if perf::recognizes(first) => Ok(Some(Format::Perf)),
        first if Map::recognizes(first) => Ok(None),
        first if folded::recognizes(first) => Ok(Some(Format::Folded)),
        _ => Ok(Some(Format::Perf)),
    }
}

/// Callgrind gives no function's start, but a function's lowest address that ran is its entry.
fn read_callgrind(path: &Path, parts: &mut Parts, add: &mut dyn FnMut(Leaf<'_>)) -> Result<Clock> {
    for valgrind::FunctionCosts { object, name, costs } in &valgrind::read_instructions(path, parts)? {
        let start = costs.iter().filter_map(|(address, _)| *address).min();
        for &(address, count) in costs {
            add(Leaf { object, name, address, offset: address.zip(start).map(|(at, start)| at - start), count });
        }
    }
    Ok(Clock { unit: RunUnit::Instructions, ..Clock::default() })
}

fn hex(digits: &str) -> Option<u64> {
    u64::from_str_radix(digits.strip_prefix("0x").unwrap_or(digits), 16).ok()
}
