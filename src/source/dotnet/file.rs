//! Streams the listings of a file, a block at a time.

use std::path::Path;

use super::fault::{Fault, FaultKind};
use super::listing::Listing;
use super::{names, split};
use crate::error::{Error, Result};
use crate::io::blocks::{Block, Blocks, Framing};
use crate::io::files::{self, MIB};
use crate::io::formats;
use crate::io::tree::FilePair;
use crate::model::Side;

/// The largest real listings are a few megabytes.
pub const MAX_LISTING_BYTES: u64 = 64 * MIB;

const LISTINGS: Framing = Framing {
    last_boundary: split::last_boundary,
    limit: MAX_LISTING_BYTES,
    record: "start of a listing",
    advice: "one listing or line is too long, or this is not JIT disassembly",
};

const NO_LINE_FEEDS: &str = "its lines end in a carriage return alone: save it with LF or CRLF line ends";

pub struct ListingFile<'a> {
    pair: &'a FilePair,
    /// Its files are read end to end as one.
    side: Side,
    current: u32,
    blocks: Blocks,
    block: Block,
    /// How many listings have been read whole.
    pub count: u32,
    /// Whether anything but white space has been read.
    pub has_text: bool,
    has_instrumented: bool,
    pub(super) faults: Vec<Fault>,
}

impl<'a> ListingFile<'a> {
    /// The side must have a file.
    pub fn open(pair: &'a FilePair, side: Side) -> Result<Self> {
        let blocks = blocks_of(pair, side, 0)?;
        Ok(Self {
            pair,
            side,
            current: 0,
            blocks,
            block: Block::default(),
            count: 0,
            has_text: false,
            has_instrumented: false,
            faults: Vec::new(),
        })
    }

    pub fn is_done(&self) -> bool {
        self.blocks.is_done() && self.current as usize + 1 == self.pair.paths[self.side].len()
    }

    /// Whether it has shown neither a listing nor the remains of one.
    pub fn is_blank(&self) -> bool {
        self.count == 0 && self.faults.is_empty()
    }

    /// The listings of the next block, which may be none.
    pub fn next_block(&mut self) -> Result<Vec<Listing<'_>>> {
        if self.blocks.is_done() && !self.is_done() {
            self.current += 1;
            self.blocks = blocks_of(self.pair, self.side, self.current as usize)?;
        }
        self.blocks.fill(&mut self.block, &LISTINGS)?;
        let text = self.block.bytes();
        let start = self.block.offset;
        let file = self.current;
        if let Some(format) = formats::of_code(text).filter(|_| start == 0) {
            return Err(Error::in_file(self.blocks.path(), formats::refusal(format)));
        }
        self.has_text |= !text.trim_ascii_start().is_empty();
        let (mut listings, faults) = split::split(text, self.count, self.blocks.is_done());
        if listings.first().is_some_and(has_no_line_feeds) {
            return Err(Error::in_file(self.blocks.path(), NO_LINE_FEEDS));
        }
        for listing in &mut listings {
            (listing.detail.offset, listing.detail.file) = (start + listing.detail.offset, file);
            listing.detail.follows_instrumented = self.has_instrumented;
            self.has_instrumented |= names::is_instrumented(listing.header_name());
        }
        self.faults.extend(faults.into_iter().map(|fault| Fault { file, offset: start + fault.offset, ..fault }));
        self.count += listings.len() as u32;
        Ok(listings)
    }
}

/// A listing whose lines end in a carriage return alone would read as one long name with no code under it.
fn has_no_line_feeds(listing: &Listing<'_>) -> bool {
    memchr::memmem::find(listing.header_name(), b"\rG_M").is_some()
}

fn blocks_of(pair: &FilePair, side: Side, nth: usize) -> Result<Blocks> {
    pair.open(side, nth).map(|(reader, size)| Blocks::of_reader(&pair.paths[side][nth], reader, size))
}

/// Whether the start of a file shows it to be listings.
pub fn recognizes(head: &[u8]) -> bool {
    let (listings, faults) = split::split(head, 0, false);
    !listings.is_empty() || faults.iter().any(|fault| fault.kind != FaultKind::Assert)
}

/// Whether a file holds a listing anywhere, such as after a long log.
pub fn holds_listing(path: &Path) -> Result<bool> {
    files::mentions(path, split::HEADER)
}

/// The listing in a file that SuperPMI wrote for one context. If the JIT tried twice, it is the last.
pub fn only_listing(text: &[u8]) -> Result<Listing<'_>, String> {
    let (mut listings, faults) = split::split(text, 0, true);
    match faults.first() {
        Some(fault) => Err(format!(
            "line {}: {}",
            memchr::memchr_iter(b'\n', &text[..fault.offset as usize]).count() + 1,
            fault.kind.reason()
        )),
        None if listings.first().is_some_and(has_no_line_feeds) => Err(NO_LINE_FEEDS.to_owned()),
        None => listings.pop().ok_or_else(|| "the file holds no listing".to_owned()),
    }
}

/// Says what a file without listings is instead, if it is something that people mistake for them.
pub fn refuse_other_kind(path: &Path) -> Result<()> {
    other_kind(&files::head(path)?).map_or(Ok(()), |kind| Err(Error::in_file(path, kind)))
}

fn other_kind(head: &[u8]) -> Option<&'static str> {
    let has = |words: &str| memchr::memmem::find(head, words.as_bytes()).is_some();
    if has(": JIT compiled ") {
        Some("this is JitDisasmSummary's list of methods, which holds no code: set DOTNET_JitDisasm to get listings")
    } else if has("```assembly") || has("BenchmarkDotNet") {
        Some(
            "this is BenchmarkDotNet's Markdown, which is another disassembler's text: run the benchmark with \
             DOTNET_JitDisasm and DOTNET_JitStdOutFile set",
        )
    } else {
        None
    }
}
