//! What object code loads beside its functions: its sections and its data.

use std::cmp::{Ordering, Reverse};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{CodeHash, Diff, Overlap, Pair, Side, Word};

/// The part of a result that only object code has.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Image {
    /// Whether every pair of files was proved to load the same. Without that there is no all-clear.
    pub proved_equal: bool,
    /// Every loaded section, by name. Those of one name are summed over all files.
    pub sections: Vec<Section>,
    /// Every difference that is in no function and that moved addresses do not explain, the largest change first.
    pub data: Vec<Datum>,
    /// Bytes of changed functions that no decoder knows, and that were compared as bytes.
    pub undecoded_bytes: Pair<u64>,
    /// A checksum of the diff's imports, exports and load settings, less that of the base's. It adds up along a chain
    /// of runs, and so tells whether they changed even where a changed function keeps them out of `data`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub linkage_change: Option<u32>,
    /// The largest of the functions that came or went because of inlining, where debug information shows that.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub inlined: Vec<Inlined>,
}

/// A function that only `side` has, and its callers there, in which the other side has it inlined.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Inlined {
    pub side: Side,
    pub name: Box<str>,
    pub callers: Vec<Box<str>>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Section {
    pub name: String,
    /// Whether the file holds its bytes. A zero-filled section has only a size.
    pub stored: bool,
    pub writable: bool,
    pub bytes: Pair<u64>,
}

/// A variable, a constant or an unnamed run of bytes that changed, came or went.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Datum {
    /// Its symbol, or a description such as `24 bytes of .rodata near parse`.
    pub name: Box<str>,
    pub file: Word,
    /// Null on a side that lacks it.
    pub bytes: Pair<Option<u64>>,
    /// Of its content. A datum without them is never taken for a known diff.
    #[serde(default)]
    pub hashes: Pair<Option<CodeHash>>,
    #[serde(skip)]
    pub overlap: Option<Overlap>,
    /// Its values. They are kept for the largest changes, up to the limit on diffs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub diff: Option<Box<Diff>>,
}

impl Image {
    pub fn normalize(&mut self) {
        self.sections = Section::summed(&self.sections);
        self.data.sort_by(Datum::by_change);
    }

    /// Without the values of its data, of which more or fewer may have been kept.
    pub fn without_diffs(&self) -> Image {
        let mut image = self.clone();
        image.data.iter_mut().for_each(|datum| datum.diff = None);
        image
    }

    /// What two sets of files, such as two shards, come to together.
    pub fn joined(mut self, other: Image) -> Image {
        self.proved_equal &= other.proved_equal;
        self.sections.extend(other.sections);
        self.data.extend(other.data);
        self.inlined.extend(other.inlined);
        self.undecoded_bytes += other.undecoded_bytes;
        self.add_linkage_change(other.linkage_change);
        self
    }

    pub fn add_linkage_change(&mut self, change: Option<u32>) {
        self.linkage_change = self.linkage_change.into_iter().chain(change).reduce(u32::wrapping_add);
    }

    /// The size of all that the files store and load.
    pub fn stored_bytes(&self) -> Pair<u64> {
        Section::total(self.sections.iter().filter(|section| section.stored))
    }

    /// The size of all that is writable.
    pub fn ram_bytes(&self) -> Pair<u64> {
        Section::total(self.sections.iter().filter(|section| section.writable))
    }
}

impl Section {
    /// One for each name and kind, in the order of their names.
    pub fn summed<'a>(sections: impl IntoIterator<Item = &'a Section>) -> Vec<Section> {
        let key = |section: &'a Section| (&section.name, section.stored, section.writable);
        let mut sections: Vec<&Section> = sections.into_iter().collect();
        sections.sort_by_key(|section| key(section));
        let alike = sections.chunk_by(|one, other| key(one) == key(other));
        alike.map(|alike| Section { bytes: Section::total(alike.iter().copied()), ..alike[0].clone() }).collect()
    }

    pub fn total<'a>(sections: impl IntoIterator<Item = &'a Section>) -> Pair<u64> {
        sections.into_iter().map(|section| section.bytes).sum()
    }
}

impl Datum {
    /// The name of the datum that stands for imports, exports and load settings.
    pub const LINKAGE: &str = "the linker's tables";

    pub fn delta(&self) -> i128 {
        self.bytes.map(Option::unwrap_or_default).delta()
    }

    /// Largest change first, in a total order.
    pub fn by_change(&self, other: &Datum) -> Ordering {
        fn key(datum: &Datum) -> impl Ord {
            (Reverse(datum.delta().abs()), &datum.name, &datum.file, datum.bytes, &datum.diff)
        }
        key(self).cmp(&key(other))
    }
}
