//! Compresses a value as it is written, so that no plain copy of it is ever held.
//!
//! `templates/page/script/unpack.js` reads what this writes.

use std::io::{self, BufWriter, Write};

use base64::prelude::BASE64_STANDARD;
use base64::write::EncoderStringWriter;
use flate2::Compression;
use flate2::write::ZlibEncoder;
use serde::Serialize;

/// The number of rows in a block. `unpack.js` must have the same number.
const BLOCK_ROWS: usize = 1 << 16;

fn pack(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> String {
    let mut out = BufWriter::new(ZlibEncoder::new(EncoderStringWriter::new(&BASE64_STANDARD), Compression::new(5)));
    let packed = write(&mut out).and_then(|()| out.into_inner()?.finish());
    packed.expect("a string takes any write").into_inner()
}

pub fn json(value: &impl Serialize) -> String {
    pack(|out| Ok(serde_json::to_writer(out, value)?))
}

pub fn lines(mut lines: impl Iterator<Item = impl AsRef<str>>) -> String {
    pack(|out| lines.try_for_each(|line| writeln!(out, "{}", line.as_ref())))
}

/// Whole numbers of at most 52 bits, in blocks of rows.
///
/// A block holds each column in turn: how many bytes its widest number takes, then every number's lowest byte, then
/// every second byte, and so on. Bytes of one rank are alike, so they compress far better than whole numbers do. The
/// lowest bit is the sign.
pub fn table<const COLUMNS: usize>(mut rows: impl Iterator<Item = [i64; COLUMNS]>) -> String {
    pack(|out| {
        let mut columns: [Vec<u64>; COLUMNS] = std::array::from_fn(|_| Vec::new());
        loop {
            for row in rows.by_ref().take(BLOCK_ROWS) {
                for (column, value) in columns.iter_mut().zip(row) {
                    column.push(value.unsigned_abs() << 1 | u64::from(value < 0));
                }
            }
            if columns[0].is_empty() {
                return Ok(());
            }
            for column in &mut columns {
                let width = 8 - column.iter().max().unwrap_or(&0).leading_zeros() / 8;
                out.write_all(&[width as u8])?;
                for rank in 0..width {
                    out.write_all(&column.iter().map(|value| (value >> (8 * rank)) as u8).collect::<Vec<_>>())?;
                    // Makes the compressor start a new code table for the next rank.
                    out.flush()?;
                }
                column.clear();
            }
        }
    })
}
