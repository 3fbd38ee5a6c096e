//! Constants that have no name. Nothing says how long one is, so it runs up to the next thing that is referred to.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Mutex;

use foldhash::HashMap;

use super::body::{self, Usage};
use super::extents;
use super::image::{Holds, Image, Place, Relocation, Section, signed};
use super::sorted::Sorted;
use super::strings::{self, is_text};
use super::unclaimed::{CLOSE, Claim, Claimed};

/// Where some code is unread, its references are unknown, and no constant is taken to be longer than this.
const LONGEST_IF_PARTIAL: u64 = 16;

#[derive(Default)]
pub struct Constants {
    /// The addresses that code or data refers to.
    starts: Sorted<u64>,
    /// Strings of no or one letter that code uses without an index. Their looks alone would not show them to be any.
    short_strings: Sorted<u64>,
    /// In order of address.
    pub claims: Vec<Claim>,
    /// A linked program lacks symbols for much of its code, or was stripped.
    pub is_partial: bool,
    /// Those of large constants, which many functions may share.
    pub digests: Mutex<HashMap<(u64, Reading), u64>>,
}

/// How a constant is to be read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Reading {
    pub usage: Usage,
    /// Strings come with a length, as in Rust, and have no zero at their end.
    pub has_slices: bool,
    /// How many pointers in a row are still to be followed.
    pub depth: u8,
}

impl Reading {
    pub fn through_pointer(self) -> Option<Reading> {
        Some(Reading { usage: Usage::Address, depth: self.depth.checked_sub(1)?, ..self })
    }
}

pub struct Constant<'i> {
    pub address: u64,
    pub bytes: &'i [u8],
    pub pointers: &'i [Relocation],
    pub kind: Kind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// What one instruction reads.
    Number,
    /// With its final zero. The number is the bytes of one letter.
    String(usize),
    /// A section to itself, so that even the zeros at its end are its own.
    Whole,
    /// Its end may be padding, or something that nothing refers to.
    Open,
}

impl Constants {
    pub fn new(is_partial: bool) -> Self {
        Constants { is_partial, ..Constants::default() }
    }

    /// Takes the addresses that code refers to, and adds those that data points at.
    pub fn learn_starts(&mut self, image: &Image<'_>, from_code: impl Iterator<Item = u64>) {
        let pointers = image.relocations.iter().filter(|pointer| !pointer.is_relative && !image.is_code(pointer.at));
        let pointed = pointers.filter_map(|pointer| image.address_of(pointer.place));
        let mut starts: Vec<u64> = pointed.filter(|&start| !image.is_code(start)).chain(from_code).collect();
        starts.sort_unstable();
        starts.dedup();
        self.starts = Sorted::new(starts);
    }

    /// LLVM turns a table of strings into one of offsets from the table. This turns them back into pointers.
    pub fn learn_offsets(&mut self, image: &mut Image<'_>, tables: impl Iterator<Item = u64>) {
        let mut found = Vec::new();
        for table in tables.collect::<BTreeSet<_>>().into_iter().filter(|&table| !image.is_code(table)) {
            let entry = |at| {
                let place = match image.relocation_at(at) {
                    Some(relocation) if relocation.is_relative => relocation.place.plus(-((at - table) as i64)),
                    // An assembler fills in an offset within one section itself.
                    None => Place::Address(table).plus(signed(image.number_at(at, 4)?, 32)),
                    _ => return None,
                };
                let address = image.address_of(place).filter(|&address| address != table)?;
                let is_data = image.section_at(address)?.holds != Holds::Code;
                is_data.then_some(Relocation::pointer(at, place, 4))
            };
            found.extend((table..self.limit(image, table).saturating_sub(3)).step_by(4).map_while(entry));
        }
        if !found.is_empty() {
            let pointed = found.iter().filter_map(|entry| image.address_of(entry.place));
            self.starts = Sorted::new(self.starts.iter().copied().chain(pointed).collect());
            let is_kept = |old: &&Relocation| found.binary_search_by_key(&old.at, |entry| entry.at).is_err();
            image.relocations = Sorted::new(image.relocations.iter().filter(is_kept).chain(&found).copied().collect());
        }
    }

    /// Takes the addresses that code keeps without adding an index.
    pub fn learn_short_strings(&mut self, image: &Image<'_>, kept: impl Iterator<Item = u64>) {
        let is_short = |at: &u64| match *image.bytes_from(at.wrapping_sub(2)) {
            [first, second, 0, next, ..] => [first, second, next].iter().any(u8::is_ascii_graphic),
            [_, _, letter, 0, ..] => is_text(letter),
            _ => false,
        };
        self.short_strings = Sorted::new(kept.filter(is_short).collect());
    }

    pub fn is_short_string(&self, address: u64) -> bool {
        self.short_strings.from(address).first() == Some(&address)
    }

    pub fn starts(&self) -> &[u64] {
        &self.starts
    }

    pub fn is_referred_to(&self, address: u64) -> bool {
        self.starts.from(address).first() == Some(&address)
    }

    /// The claims that start at an address.
    pub fn claims_at(&self, address: u64) -> impl Iterator<Item = &Claim> {
        let rest = &self.claims[self.claims.partition_point(|claim| claim.range.start < address)..];
        rest.iter().take_while(move |claim| claim.range.start == address)
    }

    /// Whether code adds an index to an address just before this one.
    pub fn is_indexed_before(&self, address: u64) -> bool {
        let first = self.claims.partition_point(|claim| claim.range.start < address.saturating_sub(CLOSE));
        self.claims[first..].iter().take_while(|it| it.range.start < address).any(|it| it.kind == Claimed::Perhaps)
    }

    pub fn start_before(&self, address: u64) -> Option<u64> {
        self.starts[..self.starts.position(address)].last().copied()
    }

    /// Or in the `margin` bytes after one.
    pub fn is_in_jump_table(&self, address: u64, margin: u64) -> bool {
        let before = self.claims[..self.claims.partition_point(|claim| claim.range.start <= address)].iter().rev();
        before.take(8).any(|claim| claim.kind == Claimed::JumpTable && claim.range.end + margin > address)
    }

    /// Whether some bytes are nothing but jump tables and padding.
    pub fn are_jump_tables(&self, image: &Image<'_>, range: &Range<u64>) -> bool {
        let table_at = |at: &u64| self.claims_at(*at).find(|it| it.kind == Claimed::JumpTable).map(|it| it.range.end);
        let end = std::iter::successors(Some(range.start), table_at).last().unwrap_or(range.start).min(range.end);
        extents::is_padding(image.decoder, body::bytes_of(image, &(end..range.end)))
    }

    /// Where the next thing after an address starts.
    pub fn limit(&self, image: &Image<'_>, address: u64) -> u64 {
        let Some(section) = image.section_at(address) else { return address };
        let referred = self.starts.from(address + 1).first();
        let symbol = image.next_start(address + 1);
        referred.copied().into_iter().chain(symbol).fold(section.end(), u64::min)
    }

    pub fn at<'i>(&self, image: &'i Image<'_>, address: u64, reading: Reading) -> Constant<'i> {
        let rest = image.bytes_from(address);
        let constant = |length: usize, kind| {
            let bytes = &rest[..length.min(rest.len())];
            Constant { address, bytes, pointers: image.relocations_in(address, bytes.len() as u64), kind }
        };
        if let Usage::Access(length) = reading.usage {
            return constant(length.into(), Kind::Number);
        }
        let string_length = || memchr::memchr(0, rest).map_or(rest.len(), |zero| zero + 1);
        if image.section_at(address).is_some_and(|section| section.holds == Holds::Strings) {
            return constant(string_length(), Kind::String(1));
        }
        // A symbol's size is better than a guess, since code may also refer to the middle of a constant.
        let stated = image.symbols_back_from(address).next().map(|(at, symbol)| at.saturating_add(symbol.size));
        let stated = stated.filter(|&end| end > address && image.states_sizes);
        let open = constant((stated.unwrap_or_else(|| self.limit(image, address)) - address) as usize, Kind::Open);
        if !reading.has_slices && stated.is_none() && open.pointers.first().is_none_or(|it| it.at > address) {
            // One letter and its zero may lie just before a wide string.
            let text = strings::at_start(rest)
                .filter(|text| open.bytes.len() > text.width)
                .or_else(|| strings::narrow_at_start(rest));
            if let Some(text) = text.filter(|&text| self.is_string(image, &open, text)) {
                return constant(text.length(), Kind::String(text.width));
            }
            let cut = open.bytes.len();
            if let Some(length) = image.is_linked.then(|| strings::length_with_shared_end(rest, cut)).flatten()
                && open.pointers.is_empty()
                && image.symbols_at(address + cut as u64).all(|next| next.size == 0)
            {
                return constant(length, Kind::Open);
            }
        }
        let is_section = |it: &Section<'_>| it.bytes.len() == open.bytes.len();
        if reading.has_slices
            && !image.is_linked
            && image.states_sizes
            && image.section_at(address).is_some_and(is_section)
        {
            return Constant { kind: Kind::Whole, ..open };
        }
        if self.is_partial { constant(open.bytes.len().min(LONGEST_IF_PARTIAL as usize), Kind::Open) } else { open }
    }

    /// Whether only the start of a constant is known.
    pub fn is_cut(&self, constant: &Constant<'_>) -> bool {
        self.is_partial && constant.kind == Kind::Open && constant.bytes.len() == LONGEST_IF_PARTIAL as usize
    }

    /// Whether a constant that starts like a string is one. A linker lets one string be the end of another, and may keep
    /// strings that nothing uses.
    fn is_string(&self, image: &Image<'_>, open: &Constant<'_>, text: strings::Text) -> bool {
        // A pointer that is yet to be filled in is zeros, so a table may pass for a short string and its padding.
        let is_among_strings = || image.section_at(open.address).is_some_and(|it| it.has_plain_constants());
        if !open.pointers.is_empty() && !image.is_fixed && (text.letters < 2 || !is_among_strings()) {
            return false;
        }
        let after = open.bytes.get(text.letters * text.width..).unwrap_or_default();
        let is_text_after = || after.iter().all(|&byte| byte == 0 || is_text(byte));
        // A table of small numbers may start with a zero, or with one that is a letter.
        let is_telling = || match text.letters {
            0 => {
                image.bytes_from(open.address.wrapping_sub(1)).first().is_some_and(u8::is_ascii_graphic)
                    && strings::pieces(after).next().is_some_and(|first| first.start == 1 || first.len() > 3)
            }
            1 => open.bytes.iter().skip(1).step_by(2).any(|&it| it != 0) || after.starts_with(&[0; 7]),
            _ => true,
        };
        let is_alone = strings::is_blank(after)
            || image.is_linked && is_telling() && is_text_after()
            || self.is_partial && text.letters > 1;
        is_alone && (!after.is_empty() || str::from_utf8(&image.bytes_from(open.address)[..text.length()]).is_ok())
    }
}

impl<'i> Constant<'i> {
    /// The plain bytes before each pointer, and last those after all of them, less any padding.
    pub fn pieces(&self) -> impl Iterator<Item = (&'i [u8], Option<&'i Relocation>)> {
        let (bytes, address, kind) = (self.bytes, self.address, self.kind);
        let mut reached = 0;
        self.pointers.iter().map(Some).chain([None]).map(move |pointer| {
            let rest = bytes.get(reached..).unwrap_or_default();
            let length = match pointer {
                Some(pointer) => ((pointer.at - address) as usize).saturating_sub(reached).min(rest.len()),
                None if kind == Kind::Open => strings::length_without_zeros(rest),
                None => rest.len(),
            };
            reached += length + pointer.map_or(0, |pointer| pointer.width.into());
            (&rest[..length], pointer)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pointer_may_lie_after_the_bytes() {
        let pointers = [Relocation::pointer(8, Place::Address(0), 8)];
        let constant = Constant { address: 0, bytes: b"ab", pointers: &pointers, kind: Kind::Open };
        assert_eq!(constant.pieces().map(|(bytes, _)| bytes).collect::<Vec<_>>(), [&b"ab"[..], b""]);
    }
}
