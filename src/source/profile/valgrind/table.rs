//! Callgrind's compressed names.

use foldhash::HashMap;
use indexmap::IndexSet;

use crate::io::table::whole_number;
use crate::source::profile::names;

/// The names of objects or of functions. `(7) name` defines a number, and `(7)` refers to it.
#[derive(Default)]
pub struct Names {
    known: IndexSet<Box<[u8]>, foldhash::fast::RandomState>,
    numbered: HashMap<u64, usize>,
}

impl Names {
    /// `first` are the names at the first places.
    pub fn new(first: &[&[u8]]) -> Names {
        Names { known: first.iter().map(|&name| name.into()).collect(), numbered: HashMap::default() }
    }

    pub fn place(&mut self, value: &[u8], shorten: fn(&[u8]) -> &[u8]) -> Result<usize, String> {
        let (number, name) = split_number(value);
        if let Some(number) = number.filter(|_| name.is_empty()) {
            return self.numbered.get(&number).copied().ok_or_else(|| format!("({number}) is used and never defined"));
        }
        let name = shorten(name);
        let place = self.known.get_index_of(name).unwrap_or_else(|| self.known.insert_full(name.into()).0);
        self.numbered.extend(number.map(|number| (number, place)));
        Ok(place)
    }

    /// For a callee's line, which matters only if it defines a number.
    pub fn define(&mut self, value: &[u8], shorten: fn(&[u8]) -> &[u8]) -> Result<(), String> {
        match split_number(value) {
            (Some(_), [_, ..]) => self.place(value, shorten).map(drop),
            _ => Ok(()),
        }
    }

    pub fn spelled(&self) -> Vec<String> {
        self.known.iter().map(|name| String::from_utf8_lossy(name).into_owned()).collect()
    }
}

/// `(below main)` has no number.
fn split_number(value: &[u8]) -> (Option<u64>, &[u8]) {
    let numbered = value.strip_prefix(b"(").and_then(|rest| {
        let end = rest.iter().position(|byte| !byte.is_ascii_digit()).filter(|&end| rest[end] == b')')?;
        Some((Some(whole_number(&rest[..end])?), rest[end + 1..].trim_ascii_start()))
    });
    numbered.unwrap_or((None, value))
}

/// Drops a name's callers, and a name that is only an address. There can be millions of those, so this bounds memory.
pub fn short_function(name: &[u8]) -> &[u8] {
    Some(names::without_context(name)).filter(|name| !names::is_unnamed(name)).unwrap_or_default()
}
