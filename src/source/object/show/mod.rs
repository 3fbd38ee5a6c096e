//! Text for people. Guesses are welcome here, since no all-clear depends on them.

mod data;
mod function;
mod listing;
mod source_lines;
mod target;

use std::sync::{Arc, OnceLock, RwLock};

use foldhash::HashMap;

use super::map::Map;
use super::names::{self, callees};
use super::pieces::{Binary, Id};
use crate::model::{Pair, Side};

pub use function::Text;
pub use listing::{Listing, Native};
pub use source_lines::SourceLines;

/// Words for the pieces of two files.
pub struct Show<'s> {
    pub sides: Pair<&'s Binary<'s>>,
    map: Option<&'s Map<'s>>,
    /// Demangling is slow, and many functions use one name or one constant.
    names: Cache<&'s [u8]>,
    constants: Cache<(Side, Id, u64)>,
    units: Pair<Vec<UnitNotes>>,
}

struct UnitNotes {
    pieces_before: u32,
    is_managed: bool,
    source_lines: Option<Arc<SourceLines>>,
    /// The address of each piece that a function or a named datum is or uses, with the index of that user.
    landmarks: OnceLock<Vec<(u64, u32)>>,
}

struct Cache<Key>(RwLock<HashMap<Key, Arc<str>>>);

impl<Key: Eq + std::hash::Hash> Cache<Key> {
    fn get(&self, key: Key, make: impl FnOnce() -> String) -> Arc<str> {
        let known = self.0.read().expect("no holder panics").get(&key).cloned();
        known.unwrap_or_else(|| {
            let text = Arc::<str>::from(make());
            self.0.write().expect("no holder panics").insert(key, text.clone());
            text
        })
    }
}

impl<'s> Show<'s> {
    pub fn new(sides: Pair<&'s Binary<'s>>, map: Option<&'s Map<'s>>) -> Self {
        let units = sides.map(|side| {
            let notes = side.units.iter().scan(0, |count, unit| {
                let is_managed = unit.image.symbols.iter().any(|symbol| symbol.spelling.starts_with(b"Rhp"));
                let pieces_before = std::mem::replace(count, *count + unit.pieces.len() as u32);
                Some(UnitNotes { pieces_before, is_managed, source_lines: None, landmarks: OnceLock::new() })
            });
            notes.collect()
        });
        Show { sides, map, names: Cache(RwLock::default()), constants: Cache(RwLock::default()), units }
    }

    /// `locate` says where the file that holds an image's DWARF can be read again.
    pub fn with_source_lines(mut self, locate: impl Fn(Side, &[u8]) -> Option<SourceLines>) -> Self {
        for side in Side::BOTH {
            for (notes, unit) in self.units[side].iter_mut().zip(&self.sides[side].units) {
                notes.source_lines = unit.image.dwarf.and_then(|file| locate(side, file)).map(Arc::new);
            }
        }
        self
    }

    fn spelled(&self, spelling: &'s [u8]) -> Arc<str> {
        self.names.get(spelling, || names::show(spelling))
    }

    /// A piece's member of an archive or its source file, without folders. It is empty if that is not known.
    pub fn origin(&self, side: Side, id: Id) -> String {
        let binary = self.sides[side];
        let is_rust = binary.spellings(id).next().is_some_and(names::is_rust);
        let has_source_file = binary.unit(id).image.is_linked && !is_rust && binary[id].is_code();
        let lines = self.units[side][id.unit as usize].source_lines.as_ref().filter(|_| has_source_file);
        let compiled_from = || Some(lines?.source_file_at(binary[id].range.start)?.as_bytes());
        names::file_name(Some(binary.origin(id)).filter(|it| !it.is_empty()).or_else(compiled_from).unwrap_or_default())
    }

    /// Of the pairs that call a function which only `side` has, those that have it inlined on the other side.
    pub fn inlined_in(&self, side: Side, id: Id, callers: &[Pair<Id>]) -> Vec<Arc<str>> {
        let other = side.other();
        let whole = self.name(side, id);
        let name = names::without_clone(&whole);
        let short = callees::short_name(name);
        let has_it = |caller: &Id| {
            let lines = self.units[other][caller.unit as usize].source_lines.as_ref();
            let inlined =
                lines.and_then(|lines| lines.inlined_in(self.sides[other][*caller].range.clone())).unwrap_or_default();
            // gcc gives a static function of C++ only its plain name.
            inlined.contains(name) || inlined.contains(&short)
        };
        callers.iter().map(|ids| ids[other]).filter(has_it).map(|caller| self.name(other, caller)).collect()
    }

    pub fn has_source_lines(&self, side: Side) -> bool {
        self.units[side].iter().any(|notes| notes.source_lines.is_some())
    }

    /// All the names of a piece, the best first.
    pub fn aliases(&self, side: Side, id: Id) -> impl Iterator<Item = Arc<str>> {
        self.sides[side].spellings(id).map(|spelling| self.spelled(spelling))
    }

    /// A function without a name takes its partner's, or is called by its address on the diff side.
    pub fn name(&self, side: Side, id: Id) -> Arc<str> {
        let partner = || self.map?.partner(side, id);
        let named = self.aliases(side, id).next().or_else(|| self.aliases(side.other(), partner()?).next());
        named.unwrap_or_else(|| {
            let (side, id) =
                partner().filter(|_| side == Side::Base).map_or((side, id), |partner| (Side::Diff, partner));
            format!("sub_{:x}", self.sides[side][id].range.start).into()
        })
    }
}
