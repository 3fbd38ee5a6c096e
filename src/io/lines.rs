//! Text that has one record on each line.

use super::blocks::Framing;
use super::files::MIB;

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
