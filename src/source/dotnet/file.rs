//! Streams the listings of a file, a block at a time.

use std::path::{Path, PathBuf};

use indicatif::ProgressBar;

use super::listing::{self, Listing};
use crate::error::Result;
use crate::io::blocks::{Block, Blocks, Framing};
use crate::io::files::{self, MIB};

/// The largest real listings are a few megabytes.
pub const MAX_LISTING_BYTES: u64 = 64 * MIB;

const LISTINGS: Framing = Framing {
    last_boundary: listing::last_boundary,
    limit: MAX_LISTING_BYTES,
    record: "start of a listing",
    advice: "one listing or line is too long, or this is not JIT disassembly",
};

pub struct ListingFile<'a> {
    /// The files to read on from when this one ends.
    rest: &'a [PathBuf],
    progress: &'a ProgressBar,
    blocks: Blocks,
    block: Block,
    /// How many listings have been read.
    pub count: u32,
    /// Whether anything but white space has been read.
    pub has_text: bool,
}

impl<'a> ListingFile<'a> {
    pub fn open(path: &Path, rest: &'a [PathBuf], progress: &'a ProgressBar) -> Result<Self> {
        Ok(Self {
            rest,
            progress,
            blocks: Blocks::open(path, progress)?,
            block: Block::default(),
            count: 0,
            has_text: false,
        })
    }

    pub fn is_done(&self) -> bool {
        self.blocks.is_done() && self.rest.is_empty()
    }

    /// The listings of the next block, which may be none.
    pub fn next_block(&mut self) -> Result<Vec<Listing<'_>>> {
        if let (true, [next, rest @ ..]) = (self.blocks.is_done(), self.rest) {
            (self.blocks, self.rest) = (Blocks::open(next, self.progress)?, rest);
        }
        self.blocks.fill(&mut self.block, &LISTINGS)?;
        let (text, offset) = (self.block.bytes(), self.block.offset);
        self.has_text |= !text.trim_ascii_start().is_empty();
        let listings = listing::split(text, self.count, self.blocks.is_done())
            .map_err(|fault| files::error_at(self.blocks.path(), offset + fault.offset as u64, fault.reason))?;
        self.count += listings.len() as u32;
        Ok(listings)
    }
}

/// The listing in a file that SuperPMI wrote for one context. If the JIT tried twice, it is the last.
pub fn only_listing(text: &[u8]) -> Result<Listing<'_>, String> {
    let mut listings = listing::split(text, 0, true).map_err(|fault| {
        format!("line {}: {}", memchr::memchr_iter(b'\n', &text[..fault.offset]).count() + 1, fault.reason)
    })?;
    listings.pop().ok_or_else(|| "the file holds no listing".to_owned())
}
