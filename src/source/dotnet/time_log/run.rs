//! Streams the rows of one run's time log.

use std::collections::VecDeque;
use std::path::Path;

use super::Fault;
use super::header::{Header, Row};
use crate::error::{Error, Result};
use crate::io::blocks::{Block, Blocks};
use crate::io::files;
use crate::io::lines::{LINES, split_line};

/// A process starts by compiling the same few methods. Once these recur in order, another run has begun.
const OPENING_ROWS: usize = 3;

pub struct Run {
    pub header: Header,
    blocks: Blocks,
    block: Block,
    /// Rows that were read and not yet taken.
    pub ready: VecDeque<Row>,
    /// The name and variant of the first few rows.
    opening: Vec<(String, u64)>,
    rows: usize,
    /// While rows repeat the opening: the row and the offset at which they began to.
    echo: Option<(usize, u64)>,
}

impl Run {
    pub fn open(path: &Path) -> Result<Run> {
        let mut blocks = Blocks::open(path)?;
        let mut block = Block::default();
        blocks.fill(&mut block, &LINES)?;
        let mut rest = block.bytes();
        let header = loop {
            let (line, after) = split_line(rest);
            if let Some(header) = Header::parse(line) {
                let offset = (block.bytes().len() - rest.len()) as u64;
                rest = after;
                break header.map_err(|reason| files::error_at(path, offset, reason))?;
            } else if after.is_empty() {
                return Err(Error::in_file(path, "it has no time log's header (Method Name, ..., Total Cycles)"));
            }
            rest = after;
        };
        blocks.unread(&block, block.bytes().len() - rest.len());
        Ok(Run { header, blocks, block, ready: VecDeque::new(), opening: Vec::new(), rows: 0, echo: None })
    }

    pub fn path(&self) -> &Path {
        self.blocks.path()
    }

    pub fn has_unread(&self) -> bool {
        !self.blocks.is_done()
    }

    /// Reads another block into `ready`.
    pub fn read(&mut self, phases: usize) -> Result<(), Fault> {
        let mut block = std::mem::take(&mut self.block);
        self.blocks.fill(&mut block, &LINES)?;
        let mut rest = block.bytes();
        while !rest.is_empty() {
            let offset = block.offset + (block.bytes().len() - rest.len()) as u64;
            let (line, after) = split_line(rest);
            rest = after;
            match self.header.row(line, phases) {
                Ok(row) => {
                    if let Some(start) = self.starts_another_run(&row, offset) {
                        return Err(self.piled_up(start));
                    }
                    self.ready.push_back(row);
                }
                Err(_) if self.header.is_blank(line) => {}
                Err(_) if Header::parse(line).is_some() => return Err(self.piled_up(offset)),
                Err(reason) => return Err(files::error_at(self.path(), offset, reason).into()),
            }
        }
        self.block = block;
        Ok(())
    }

    /// The offset at which another run began, once this row makes that certain.
    fn starts_another_run(&mut self, row: &Row, offset: u64) -> Option<u64> {
        let at = self.rows;
        self.rows += 1;
        if at < OPENING_ROWS {
            self.opening.push((row.name.clone(), row.variant));
        }
        let repeats = |place: usize| (&self.opening[place].0, self.opening[place].1) == (&row.name, row.variant);
        // One method that is compiled twice in a row is no run.
        let begun = (at > 1 && repeats(0)).then_some((at, offset));
        self.echo = self.echo.filter(|&(start, _)| repeats(at - start)).or(begun);
        self.echo.filter(|&(start, _)| at - start + 1 == OPENING_ROWS.min(start)).map(|(_, offset)| offset)
    }

    fn piled_up(&self, offset: u64) -> Fault {
        let reason = "another run starts here, since the JIT appends to a time log that exists. Delete the old logs, \
                      and give each run a file of its own: NAME.1.csv, NAME.2.csv and so on";
        Fault::PiledUp(files::error_at(self.path(), offset, reason))
    }
}
