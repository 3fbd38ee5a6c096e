//! Reads the exclusive instructions of callgrind's and cachegrind's profiles.

mod line;
mod table;

use std::path::Path;

use foldhash::HashMap;

use super::Costs;
use super::parts::{Exit, Part, Parts};
use crate::error::{Error, Result};
use crate::io::files;
use crate::io::lines::{read_blocks, split_line};
use crate::io::table::whole_number;
use line::{address, cost_at, plain_cost, split_key, words};
use table::{Names, short_function};

const HEADERS: [&[u8]; 11] = [
    b"version", b"creator", b"pid", b"cmd", b"part", b"thread", b"desc", b"positions", b"event", b"events", b"summary",
];

/// These functions get the first places, so that telling them from others needs no look at a name.
const FIRST_FUNCTIONS: [&[u8]; 5] = [b"", b"(below main)", b"exit", b"_exit", b"_Exit"];
const BELOW_MAIN: usize = 1;
const EXIT: usize = 2;

/// Whether a file starts with a header that only these two formats have.
pub fn recognizes(head: &[u8]) -> bool {
    let marks: [&[u8]; 4] = [b"events:", b"# callgrind format", b"creator: callgrind", b"desc: I1 cache"];
    header_lines(head).any(|line| marks.iter().any(|mark| line.starts_with(mark)))
}

/// Cachegrind names the command, and has none of callgrind's own headers.
pub fn is_cachegrind(head: &[u8]) -> bool {
    let has = |keys: &[&[u8]]| header_lines(head).any(|line| keys.contains(&split_key(line).0));
    has(&[b"cmd"]) && !has(&[b"version", b"creator", b"pid", b"positions", b"summary"])
}

fn header_lines(head: &[u8]) -> impl Iterator<Item = &[u8]> {
    let lines = head.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii).filter(|line| !line.is_empty());
    lines.take_while(|line| line.starts_with(b"#") || HEADERS.contains(&split_key(line).0))
}

/// Adds a file to one side of a workload.
pub fn read(path: &Path, costs: &mut Costs, parts: &mut Parts) -> Result<()> {
    let reader = Reader::new(false).read(path)?;
    let objects = reader.objects.spelled();
    let functions = reader.functions.spelled();
    for (Site { object, function, .. }, cost) in reader.costs {
        costs.add(&objects[object], &functions[function], cost);
    }
    parts.0.extend(reader.parts);
    Ok(())
}

/// A function's exclusive instructions, by address where the profile has addresses.
pub struct FunctionCosts {
    pub object: String,
    /// Empty for the one entry that gathers all of an object's unnamed code.
    pub name: String,
    pub costs: Vec<(Option<u64>, u64)>,
}

/// Reads a file and keeps the cost of each instruction. A function's costs are in order of address.
pub fn read_instructions(path: &Path, parts: &mut Parts) -> Result<Vec<FunctionCosts>> {
    let reader = Reader::new(true).read(path)?;
    let objects = reader.objects.spelled();
    let functions = reader.functions.spelled();
    parts.0.extend(reader.parts);
    let mut costs = Vec::from_iter(reader.costs);
    costs.sort_unstable();
    let by_function = costs.chunk_by(|(a, _), (b, _)| (a.object, a.function) == (b.object, b.function)).map(|own| {
        let (Site { object, function, .. }, _) = own[0];
        let costs = own.iter().map(|&(site, cost)| (site.address, cost)).collect();
        FunctionCosts { object: objects[object].clone(), name: functions[function].clone(), costs }
    });
    Ok(by_function.collect())
}

/// Where a cost arose, by place in the reader's `objects` and `functions`, and by address if those are kept.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Site {
    object: usize,
    function: usize,
    address: Option<u64>,
}

#[derive(Default)]
struct Reader {
    objects: Names,
    functions: Names,
    costs: HashMap<Site, u64>,
    current: Site,
    keeps_addresses: bool,
    /// The cost of `current` that has been read and not yet added to `costs`.
    unbooked: u64,
    /// How many fields come before a line's costs.
    positions: usize,
    /// Which of the costs counts instructions.
    event: Option<usize>,
    /// The next cost is that of a call, and belongs to the callee.
    in_call: bool,
    is_cachegrind: bool,
    header: Part,
    /// The part that has begun and not ended.
    open: Option<OpenPart>,
    parts: Vec<Part>,
}

#[derive(Default)]
struct OpenPart {
    has_body: bool,
    sum: u64,
    /// What callgrind's header claims.
    summary: Option<u64>,
}

impl Reader {
    fn new(keeps_addresses: bool) -> Reader {
        Reader {
            objects: Names::new(&[b""]),
            functions: Names::new(&FIRST_FUNCTIONS),
            keeps_addresses,
            positions: 1,
            ..Reader::default()
        }
    }

    fn read(mut self, path: &Path) -> Result<Reader> {
        let is_terminated = read_blocks(path, |block, offset| {
            self.is_cachegrind |= offset == 0 && is_cachegrind(block);
            self.block(block).map_err(|(at, reason)| files::error_at(path, offset + at as u64, reason))
        })?;
        self.end(is_terminated).map_err(|reason| Error::in_file(path, reason))?;
        Ok(self)
    }

    /// An error has the offset of its line.
    fn block(&mut self, block: &[u8]) -> Result<(), (usize, String)> {
        let mut rest = block;
        while let Some(first) = rest.first() {
            if let (b'0'..=b'9' | b'+' | b'-' | b'*', Some(event), None) = (first, self.event, self.current.address)
                && let Some((cost, after)) = plain_cost(rest, self.positions + event)
            {
                self.add(cost);
                rest = after;
                continue;
            }
            let (line, after) = split_line(rest);
            self.line(line).map_err(|reason| (block.len() - rest.len(), reason))?;
            rest = after;
        }
        Ok(())
    }

    fn add(&mut self, cost: u64) {
        self.unbooked = self.unbooked.saturating_add(if self.in_call { 0 } else { cost });
        self.in_call = false;
    }

    fn book(&mut self) {
        let cost = std::mem::take(&mut self.unbooked);
        if cost > 0 {
            let part = self.open.get_or_insert_default();
            part.has_body = true;
            if (EXIT..FIRST_FUNCTIONS.len()).contains(&self.current.function) {
                self.header.exit = self.header.exit.max(Exit::Called);
            }
            for sum in [self.costs.entry(self.current).or_default(), &mut part.sum] {
                *sum = sum.saturating_add(cost);
            }
        }
    }

    fn instructions(&self, text: &[u8], skipped: usize) -> Result<u64, String> {
        cost_at(text, skipped + self.event.ok_or("a cost comes before the events: line")?)
    }

    fn line(&mut self, line: &[u8]) -> Result<(), String> {
        let line = line.trim_ascii_start();
        match split_key(line) {
            (b"fn", name) => {
                self.book();
                self.current.function = self.functions.place(name, short_function)?;
            }
            (b"ob", path) => {
                self.book();
                self.current.object = self.objects.place(path, |path| path)?;
            }
            (b"cfn", name) if self.current.function == BELOW_MAIN => {
                if self.functions.place(name, short_function)? == EXIT {
                    self.header.exit = Exit::AfterMain;
                }
            }
            (b"cfn" | b"jfn" | b"frfn", name) => self.functions.define(name, short_function)?,
            (b"cob", path) => self.objects.define(path, |path| path)?,
            (b"calls", _) => self.in_call = true,
            (b"fl" | b"fi" | b"fe" | b"cfi" | b"cfl" | b"jfi" | b"jump" | b"jcnd", _) => {}
            (b"", _) => match line.first() {
                None | Some(b'#') => {}
                Some(b'0'..=b'9' | b'+' | b'-' | b'*') => {
                    if let Some(last) = self.current.address {
                        self.book();
                        self.current.address = Some(address(line, last)?);
                    }
                    self.add(self.instructions(line, self.positions)?);
                }
                _ => return Err(format!("this is no line of a profile: \"{}\"", files::excerpt(line))),
            },
            (key, value) => self.header(key, value)?,
        }
        Ok(())
    }

    fn header(&mut self, key: &[u8], value: &[u8]) -> Result<(), String> {
        self.book();
        let has_body = self.open.as_ref().is_some_and(|part| part.has_body);
        match key {
            b"totals" => return self.close(Some(self.instructions(value, 0)?)),
            b"summary" if has_body => return self.close(Some(self.instructions(value, 0)?)),
            // A header may give the summary before it names the events, and a part may give it after its totals.
            b"summary" if self.event.is_none() || self.open.is_none() => return Ok(()),
            _ if !HEADERS.contains(&key) => return Ok(()),
            _ if has_body => self.close(None)?,
            _ => {}
        }
        self.open.get_or_insert_default();
        match key {
            b"pid" => self.header.pid = whole_number(value),
            b"cmd" => self.header.command = value.to_vec(),
            b"part" => self.header.number = whole_number(value),
            b"thread" => self.header.thread = whole_number(value),
            b"desc" if value.starts_with(b"Trigger: --dump-every-bb") => self.header.is_periodic = true,
            b"desc" if value == b"Trigger: Program termination" => self.header.is_last = true,
            b"positions" => {
                self.positions = words(value).count();
                self.current.address = (self.keeps_addresses && value.starts_with(b"instr")).then_some(0);
            }
            b"summary" => self.open.get_or_insert_default().summary = Some(self.instructions(value, 0)?),
            b"events" => {
                let event = words(value).position(|name| name == b"Ir" || name.eq_ignore_ascii_case(b"instructions"));
                let lacking = || format!("it counts {}, and not instructions (Ir)", files::excerpt(value));
                self.event = Some(event.ok_or_else(lacking)?);
            }
            _ => {}
        }
        Ok(())
    }

    /// Ends a part, and holds its costs against the total that closes it, if one does.
    fn close(&mut self, total: Option<u64>) -> Result<(), String> {
        let Some(OpenPart { sum, summary, has_body }) = self.open.take() else { return Ok(()) };
        match (total, summary) {
            (Some(total), _) if total != sum => Err(format!("its costs add up to {sum}, and its total says {total}")),
            (None, Some(summary)) if sum < summary => {
                Err(format!("it is cut short: its costs add up to {sum} of {summary}, and no totals: line follows"))
            }
            (None, _) if self.is_cachegrind => Err("it is cut short: no summary: line ends it".to_owned()),
            (None, _) if !has_body || self.in_call => Err("it is cut short".to_owned()),
            _ => {
                let next = Part { pid: self.header.pid, command: self.header.command.clone(), ..Part::default() };
                self.parts.push(std::mem::replace(&mut self.header, next));
                Ok(())
            }
        }
    }

    fn end(&mut self, is_terminated: bool) -> Result<(), String> {
        self.book();
        let is_cut_in_a_line = self.open.is_some() && !is_terminated;
        self.close(None)?;
        match (is_cut_in_a_line, self.parts.is_empty()) {
            (true, _) => Err("it is cut short: its last line has no end".to_owned()),
            (_, true) => Err("it is cut short".to_owned()),
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests;
