//! A perf map, in which a JIT gives the address, size and name of all that it compiles, in that order.

use std::path::Path;

use foldhash::HashMap;

use super::{Name, hex};
use crate::error::Result;
use crate::io::files;
use crate::io::lines::read_lines;

/// The entries of one perf map, sorted by address.
pub struct Map(Vec<Entry>);

pub struct Entry {
    pub start: u64,
    pub name: String,
    pub mapped: Mapped,
}

/// What a map adds to a name. All instances of a generic method have one name there.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Mapped {
    pub bytes: u64,
    /// Its place among the entries of the same stem, tier and size.
    pub nth: usize,
    /// How many such entries there are.
    pub of: usize,
}

fn parse(line: &[u8]) -> Option<Entry> {
    let line = String::from_utf8_lossy(line);
    let (start, rest) = line.split_once(' ')?;
    let (bytes, name) = rest.split_once(' ')?;
    Some(Entry { start: hex(start)?, name: name.to_owned(), mapped: Mapped { bytes: hex(bytes)?, nth: 0, of: 0 } })
}

impl Map {
    pub fn recognizes(line: &[u8]) -> bool {
        parse(line).is_some()
    }

    pub fn read(path: &Path) -> Result<Map> {
        let mut entries = Vec::new();
        let mut equals = HashMap::<_, Vec<usize>>::default();
        read_lines(path, |line| {
            if line.is_empty() {
                return Ok(());
            }
            let wrong = || format!("expected an address, a size and a name, found \"{}\"", files::excerpt(line));
            let entry = parse(line).ok_or_else(wrong)?;
            let Name { stem, variant, .. } = Name::of_symbol(&entry.name);
            equals.entry((stem, variant, entry.mapped.bytes)).or_default().push(entries.len());
            entries.push(entry);
            Ok(())
        })?;
        for places in equals.values() {
            for (nth, &at) in places.iter().enumerate() {
                entries[at].mapped = Mapped { nth, of: places.len(), ..entries[at].mapped };
            }
        }
        entries.sort_by_key(|entry| entry.start);
        Ok(Map(entries))
    }

    /// The one entry that holds `address` and has `name`, if that is known. Two processes may both use an address.
    pub fn find<'a>(maps: &'a [Map], address: u64, name: &str) -> Option<&'a Entry> {
        let last_before = |Map(entries): &'a Map| entries[..entries.partition_point(|it| it.start <= address)].last();
        let holds =
            |entry: &&Entry| address - entry.start < entry.mapped.bytes && (name.is_empty() || name == entry.name);
        let mut holders = maps.iter().filter_map(last_before).filter(holds);
        holders.next().filter(|first| holders.all(|other| other.name == first.name))
    }
}
