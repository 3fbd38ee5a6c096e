//! The ranges of addresses that a function's code lies in.

use std::ops::Range;

/// The offsets of a function's parts are this far apart, so that none depends on the size of another part.
const PART_STRIDE: u64 = 1 << 40;

/// Where a function's code is: the part that it is entered by, and then its cold parts.
#[derive(Clone, Default)]
pub struct Extent(pub Vec<Range<u64>>);

impl Extent {
    pub fn start(&self) -> u64 {
        self.0[0].start
    }

    pub fn contains(&self, address: u64) -> bool {
        self.0.iter().any(|part| part.contains(&address))
    }

    /// Whether two addresses lie in one part, so that their distance does not depend on layout.
    pub fn in_one_part(&self, one: u64, other: u64) -> bool {
        self.0.iter().any(|part| part.contains(&one) && part.contains(&other))
    }

    /// The end of a part has an offset too, since a branch that is never taken may lead there.
    pub fn offset_of(&self, address: u64) -> Option<u64> {
        let index = self.0.iter().position(|part| part.contains(&address));
        let index = index.or_else(|| self.0.iter().position(|part| part.end == address))?;
        Some(index as u64 * PART_STRIDE + (address - self.0[index].start))
    }
}
