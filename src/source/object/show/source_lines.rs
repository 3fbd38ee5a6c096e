//! The file, line and inlined frames of changed instructions.
//!
//! Debug information is large, and most functions' diffs are never shown. So a listing only remembers where to find it.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};

use addr2line::Context;
use foldhash::HashSet;
use gimli::{Dwarf, Reader as _};

use crate::source::object::format::{self, Reader};
use crate::source::object::names::{self, callees};

/// The part of a file that holds an image's debug information.
pub struct SourceLines {
    path: PathBuf,
    range: Range<u64>,
    loaded: OnceLock<Option<Loaded>>,
}

struct Loaded {
    dwarf: Arc<Dwarf<Reader>>,
    context: Mutex<Context<Reader>>,
    /// The source file that each range of addresses was compiled from, in order.
    units: OnceLock<Vec<(Range<u64>, Arc<str>)>>,
}

impl SourceLines {
    pub fn new(path: PathBuf, range: Range<u64>) -> Self {
        SourceLines { path, range, loaded: OnceLock::new() }
    }

    fn loaded(&self) -> Option<&Loaded> {
        let load = || {
            let mut file = File::open(&self.path).ok()?;
            let mut bytes = vec![0; (self.range.end - self.range.start) as usize];
            file.seek(SeekFrom::Start(self.range.start)).and_then(|_| file.read_exact(&mut bytes)).ok()?;
            let dwarf = Arc::new(format::dwarf(&bytes)?);
            let context = Mutex::new(Context::from_arc_dwarf(dwarf.clone()).ok()?);
            Some(Loaded { context, dwarf, units: OnceLock::new() })
        };
        self.loaded.get_or_init(load).as_ref()
    }

    /// The source file that the code at an address was compiled from.
    pub(super) fn source_file_at(&self, address: u64) -> Option<&str> {
        let Loaded { dwarf, units, .. } = self.loaded()?;
        let units = units.get_or_init(|| {
            let mut units = Vec::new();
            for unit in dwarf.units().map_while(Result::ok).filter_map(|header| dwarf.unit(header).ok()) {
                let name =
                    unit.name.as_ref().and_then(|it| it.to_string_lossy().ok()).filter(|it| it != "<artificial>");
                let (Some(name), Ok(ranges)) = (name.map(Arc::<str>::from), dwarf.unit_ranges(&unit)) else { continue };
                units.extend(ranges.map_while(Result::ok).map(|range| (range.begin..range.end, name.clone())));
            }
            units.sort_by_key(|(range, _)| range.start);
            units
        });
        let (range, name) = units[..units.partition_point(|(range, _)| range.start <= address)].last()?;
        range.contains(&address).then_some(name)
    }

    /// The names of the functions that are inlined in some code.
    pub(super) fn inlined_in(&self, code: Range<u64>) -> Option<HashSet<String>> {
        let context = self.loaded()?.context.lock().ok()?;
        let mut inlined = HashSet::default();
        for (address, ..) in context.find_location_range(code.start, code.end).ok()? {
            let mut frames = context.find_frames(address).skip_all_loads().ok()?;
            let mut inner = None;
            while let Some(frame) = frames.next().ok()? {
                inlined.extend(inner);
                inner = frame.function.and_then(|function| Some(function.raw_name().ok()?.into_owned()));
            }
        }
        Some(inlined.into_iter().map(|name: String| names::show(name.as_bytes())).collect())
    }

    /// Such as `hash.c:16 in mix, inlined at hash.c:40`. None if the information lacks the address or is damaged.
    pub(super) fn describe(&self, address: u64) -> Option<String> {
        let context = self.loaded()?.context.lock().ok()?;
        let unit = context.find_dwarf_and_unit(address).skip_all_loads()?;
        let folder = unit.comp_dir.as_ref().and_then(|folder| folder.to_string_lossy().ok()).unwrap_or_default();
        let mut frames = context.find_frames(address).skip_all_loads().ok()?;
        let mut places = Vec::new();
        while let Some(frame) = frames.next().ok()? {
            let place = frame
                .location
                .and_then(|it| Some(format!("{}:{}", relative(it.file?, &folder), it.line.filter(|&line| line > 0)?)));
            let name =
                frame.function.and_then(|it| Some(callees::short_name(&names::show(it.raw_name().ok()?.as_bytes()))));
            places.push((place, name));
        }
        let (outermost, _) = places.pop()?;
        // Of many frames, the innermost says what the instruction does, and the outer ones whose code asked for it.
        let skipped = 1..places.len().saturating_sub(1);
        let mut text = String::new();
        for (depth, (place, name)) in places.into_iter().enumerate().filter(|(depth, _)| !skipped.contains(depth)) {
            let place = place.map(|place| place + " ").unwrap_or_default();
            let more = if depth == 0 && !skipped.is_empty() { "..., " } else { "" };
            text += &format!("{place}in {}, {more}inlined at ", name.as_deref().unwrap_or("a function"));
        }
        Some(names::printable((text + &outermost?).as_bytes()))
    }
}

/// A path relative to the build's folder. Any other path may name the build's machine, so only its file name is kept.
fn relative(path: &str, folder: &str) -> String {
    let folder = folder.trim_end_matches(['/', '\\']);
    let inside = path.strip_prefix(folder).and_then(|rest| rest.strip_prefix(['/', '\\']));
    let path = inside.filter(|_| !folder.is_empty()).unwrap_or(path).trim_start_matches("./");
    let is_elsewhere = path.starts_with(['/', '\\']) || path.contains(':') || path.contains("..");
    if is_elsewhere { names::file_name(path.as_bytes()) } else { path.to_owned() }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_path_never_names_the_builds_machine() {
        for (path, folder, shown) in [
            ("/home/alice/app/src/a.c", "/home/alice/app/", "src/a.c"),
            ("/home/alice/app2/c.c", "/home/alice/app", "c.c"),
            ("/build/../home/alice/d.c", "/build", "d.c"),
            ("/home/alice/e.c", "/", "e.c"),
            (r"C:\Users\alice\f.c", r"D:\build", "f.c"),
        ] {
            assert_eq!(super::relative(path, folder), shown);
        }
    }
}
