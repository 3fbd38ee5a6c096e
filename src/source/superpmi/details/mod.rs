//! SuperPMI's details CSV: one row per context, read on every core.

mod cell;
mod header;
mod record;
mod row;
mod tally;

use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use memchr::{memchr_iter, memrchr_iter};
use rayon::prelude::*;

pub use tally::Figures;

use crate::error::{Error, Result};
use crate::io::blocks::{Block, Blocks, Framing};
use crate::io::files::{self, MIB};
use crate::io::lines::end_of_last_line;
use crate::model::{Caveat, Measurement, Metric};
use header::Header;
use record::Record;
use row::Row;
use tally::Tally;

const ROWS: Framing = Framing {
    last_boundary: last_row_end,
    limit: MIB,
    record: "end of line",
    advice: "a quote is left open, or this is not a details CSV",
};

pub struct Details {
    blocks: Blocks,
    header: Header,
}

/// The sums of a file's rows.
pub struct Scanned {
    /// The asm and the throughput figures together.
    pub measurement: Measurement,
    pub figures: Figures,
    pub metrics: Vec<Metric>,
}

/// A fault and its offset, by which the first in the file is picked whichever thread found it.
type Fault = (u64, Error);

/// Whether the first line of some text is a header, even one that `Details::open` would refuse.
pub fn starts_with_header(text: &[u8]) -> bool {
    let line = text.split(|&byte| byte == b'\n').next().unwrap_or_default();
    !matches!(Header::parse(line), Ok(None))
}

impl Details {
    /// `None` if the file has text but no line that could be the header.
    pub fn open(path: &Path) -> Result<Option<Details>> {
        let mut blocks = Blocks::open(path)?;
        let mut block = Block::default();
        blocks.fill(&mut block, &Framing { last_boundary: end_of_last_line, ..ROWS })?;
        if block.bytes().trim_ascii().is_empty() {
            return Err(Error::in_file(
                path,
                "the file is empty: the replay that should have written it gave no result",
            ));
        }
        let mut end = 0;
        for (line, number) in block.bytes().split_inclusive(|&byte| byte == b'\n').zip(1..) {
            end += line.len();
            if let Some(header) = Header::parse(line).map_err(|reason| Error::at_line(path, number, reason))? {
                blocks.unread(&block, end);
                return Ok(Some(Details { blocks, header }));
            }
        }
        Ok(None)
    }

    pub fn scan(self) -> Result<Scanned> {
        let Details { blocks, header } = self;
        let path = blocks.path().to_owned();
        let blocks = Mutex::new(blocks);
        let stop = AtomicBool::new(false);
        let work = |_| -> Result<(Tally, Option<u64>), Fault> {
            let mut tally = Tally::new(&header);
            let mut block = Block::default();
            let mut unterminated = None;
            while !stop.load(Ordering::Relaxed) {
                let filled = blocks.lock().expect("no reader panics").fill(&mut block, &ROWS);
                let read =
                    filled.map_err(|error| (u64::MAX, error)).and_then(|()| rows(&path, &block, &header, &mut tally));
                read.inspect_err(|_| stop.store(true, Ordering::Relaxed))?;
                match block.bytes().last() {
                    None => break,
                    Some(b'\n' | b'\r') => {}
                    Some(_) => {
                        unterminated =
                            last_line_has_values(&block, &header).then_some(block.offset + block.bytes().len() as u64)
                    }
                }
            }
            Ok((tally, unterminated))
        };
        let outcomes: Vec<_> = (0..rayon::current_num_threads()).into_par_iter().with_max_len(1).map(work).collect();
        if let Some((_, error)) =
            outcomes.iter().filter_map(|outcome| outcome.as_ref().err()).min_by_key(|fault| fault.0)
        {
            return Err(error.clone());
        }
        let (tallies, ends): (Vec<Tally>, Vec<Option<u64>>) = outcomes.into_iter().flatten().unzip();
        let unterminated_line = ends.into_iter().flatten().next().map(|end| files::line_at(&path, end)).transpose()?;
        let (mut measurement, figures) = Tally::total(tallies, &header);
        measurement.caveats.extend(unterminated_line.map(|line| Caveat::UnterminatedRow { line }));
        Ok(Scanned { measurement, figures, metrics: header.metrics })
    }
}

fn rows(path: &Path, block: &Block, header: &Header, tally: &mut Tally) -> Result<(), Fault> {
    let text = block.bytes();
    let mut record = Record::default();
    let mut rest = text;
    while !rest.is_empty() {
        let offset = block.offset + (text.len() - rest.len()) as u64;
        rest = record.read(rest, header.separator);
        if record.text.len() as u64 > ROWS.limit {
            return Err((offset, ROWS.refusal(path, offset)));
        }
        let row = Row::parse(&record, header, rest.is_empty() && !text.ends_with(b"\n"));
        let added = row.and_then(|row| row.as_ref().map_or(Ok(()), |row| tally.add(row)));
        added.map_err(|reason| (offset, files::error_at(path, offset, reason)))?;
    }
    Ok(())
}

fn last_line_has_values(block: &Block, header: &Header) -> bool {
    let line = block.bytes().rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
    !header.is_blank(line)
}

/// The end of the last line that is not inside quotes.
fn last_row_end(text: &[u8]) -> Option<usize> {
    let mut quotes = memchr_iter(b'"', text).count();
    let mut end = text.len();
    memrchr_iter(b'\n', text).find_map(|newline| {
        quotes -= memchr_iter(b'"', &text[newline..end]).count();
        end = newline;
        quotes.is_multiple_of(2).then_some(newline + 1)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_does_not_end_inside_quotes() {
        assert_eq!(last_row_end(b"1,a\n2,\"b\nc"), Some(4));
        assert_eq!(last_row_end(b"2,\"b\nc"), None);
    }
}
