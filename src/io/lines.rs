//! Text that has one record on each line.

use std::path::Path;

use super::blocks::{Block, Blocks, Framing};
use super::files::{self, MIB};
use crate::error::Result;

pub const LINES: Framing = Framing {
    last_boundary: end_of_last_line,
    limit: 16 * MIB,
    record: "line end",
    advice: "this is no profile, or it is damaged",
};

pub fn end_of_last_line(text: &[u8]) -> Option<usize> {
    memchr::memrchr(b'\n', text).map(|at| at + 1)
}

/// The first line without its `\n`, and what follows it.
pub fn split_line(text: &[u8]) -> (&[u8], &[u8]) {
    memchr::memchr(b'\n', text).map_or((text, &[]), |end| (&text[..end], &text[end + 1..]))
}

/// Gives `read` each block of whole lines, with its offset. Returns whether the file ends with a line end.
pub fn read_blocks(path: &Path, mut read: impl FnMut(&[u8], u64) -> Result<()>) -> Result<bool> {
    let mut blocks = Blocks::open(path)?;
    let mut block = Block::default();
    let mut is_terminated = true;
    while !blocks.is_done() {
        blocks.fill(&mut block, &LINES)?;
        is_terminated = block.bytes().last().map_or(is_terminated, |&last| last == b'\n');
        read(block.bytes(), block.offset)?;
    }
    Ok(is_terminated)
}

/// Gives `read` each line without the white space at its end. Returns the file's length.
pub fn read_lines(path: &Path, mut read: impl FnMut(&[u8]) -> Result<(), String>) -> Result<u64> {
    let mut start = 0;
    let is_terminated = read_blocks(path, |block, offset| {
        for end in memchr::memchr_iter(b'\n', block) {
            let line = &block[(start - offset) as usize..end];
            read(line.trim_ascii_end()).map_err(|reason| files::error_at(path, start, reason))?;
            start = offset + end as u64 + 1;
        }
        Ok(())
    })?;
    if is_terminated {
        Ok(start)
    } else {
        Err(files::error_at(path, start, "it is cut short: its last line has no end"))
    }
}
