//! The text of `perf script`. A sample is a header and a frame, on one line or followed by a stack and an empty line:
//!
//! ```text
//! logd 17336  1241.310004:     500000 cpu-clock:      5579bb417409 hash_field+0x19 (/src/app/logd)
//! ```

use std::path::Path;

use foldhash::HashMap;

use super::{Clock, Leaf, hex};
use crate::error::Result;
use crate::io::files;
use crate::io::lines::read_lines;
use crate::io::table::whole_number;
use crate::model::RunUnit;

/// With `--call-graph dwarf`, the functions that were inlined at an address come before the one that holds it.
const INLINED: &[u8] = b"(inlined)";

pub fn recognizes(line: &[u8]) -> bool {
    after_time(line).is_some()
}

#[derive(Default)]
struct Reader {
    /// By the text of the innermost frame, which is checked only when it is new.
    counts: HashMap<Box<[u8]>, u64>,
    /// As the last header spelled it.
    event: Vec<u8>,
    periods: u128,
    samples: u64,
    is_in_stack: bool,
    /// The innermost frame of the open stack so far.
    frame: Vec<u8>,
}

pub(super) fn read(path: &Path, add: &mut dyn FnMut(Leaf<'_>)) -> Result<Clock> {
    let mut reader = Reader::default();
    let length = read_lines(path, |line| reader.line(line))?;
    if reader.is_in_stack {
        return Err(files::error_at(path, length - 1, "it is cut short: no empty line ends its last stack"));
    }
    let period = Some((reader.periods / u128::from(reader.samples.max(1))) as u64).filter(|&period| period > 0);
    let event = (!reader.event.is_empty()).then(|| plain_event(&reader.event));
    for (frame, count) in reader.counts {
        // A stack that could not be walked has no frame.
        add(Leaf { count, ..parse(&String::from_utf8_lossy(&frame)).unwrap_or_default() });
    }
    Ok(Clock { unit: RunUnit::Samples, event, period })
}

impl Reader {
    fn line(&mut self, line: &[u8]) -> Result<(), String> {
        match line {
            [] if self.is_in_stack => {
                count(&mut self.counts, &self.frame)?;
                self.frame.clear();
                self.is_in_stack = false;
            }
            [b'\t' | b' ', .., b')'] if self.is_in_stack => {
                let is_at_same_address = || first_word(line.trim_ascii_start()).0 == first_word(&self.frame).0;
                if self.frame.is_empty() || (self.frame.ends_with(INLINED) && is_at_same_address()) {
                    line.trim_ascii_start().clone_into(&mut self.frame);
                    if !self.counts.contains_key(&*self.frame) {
                        check(&self.frame)?;
                    }
                }
            }
            _ if self.is_in_stack => return Err(no_frame(line)),
            [] | [b'#', ..] => {}
            _ => self.header(line)?,
        }
        Ok(())
    }

    fn header(&mut self, line: &[u8]) -> Result<(), String> {
        let no_sample = || {
            let formats = "`perf script` text with its usual fields, a perf map, folded stacks or callgrind";
            format!("this is no line of {formats}: \"{}\"", files::excerpt(line))
        };
        let (mut event, mut rest) = first_word(after_time(line).ok_or_else(no_sample)?);
        if event.starts_with(b"PERF_RECORD_") {
            return Ok(());
        } else if let Some(period) = whole_number(event) {
            self.periods += u128::from(period);
            (event, rest) = first_word(rest);
        }
        if event != self.event {
            if !event.ends_with(b":") {
                return Err(no_sample());
            } else if !self.event.is_empty() && plain_event(event) != plain_event(&self.event) {
                let (one, other) = (plain_event(&self.event), plain_event(event));
                return Err(format!("it samples both {one} and {other}, which cannot be added: record one event"));
            }
            event.clone_into(&mut self.event);
        }
        self.samples += 1;
        self.is_in_stack = rest.is_empty();
        if self.is_in_stack { Ok(()) } else { count(&mut self.counts, rest) }
    }
}

fn count(counts: &mut HashMap<Box<[u8]>, u64>, frame: &[u8]) -> Result<(), String> {
    match counts.get_mut(frame) {
        Some(count) => *count += 1,
        None => _ = counts.insert(check(frame)?.into(), 1),
    }
    Ok(())
}

fn check(frame: &[u8]) -> Result<&[u8], String> {
    if frame.is_empty() || parse(&String::from_utf8_lossy(frame)).is_some() { Ok(frame) } else { Err(no_frame(frame)) }
}

fn no_frame(line: &[u8]) -> String {
    format!("expected an address, a symbol and its (object), found \"{}\"", files::excerpt(line.trim_ascii()))
}

/// What follows the time, such as `1241.310004: `. The command's name before it may hold anything.
fn after_time(line: &[u8]) -> Option<&[u8]> {
    let ends_time = |&colon: &usize| {
        let digits = line[..colon].iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
        digits >= 6 && line[..colon - digits].ends_with(b".") && line.get(colon + 1) == Some(&b' ')
    };
    memchr::memchr_iter(b':', line).find(ends_time).map(|colon| line[colon + 1..].trim_ascii_start())
}

fn first_word(text: &[u8]) -> (&[u8], &[u8]) {
    let (word, rest) = text.split_at(text.iter().position(|&byte| byte == b' ').unwrap_or(text.len()));
    (word, rest.trim_ascii_start())
}

/// `cpu_core/cycles/P:` and `cycles:u:` are both `cycles`.
fn plain_event(event: &[u8]) -> String {
    let event = String::from_utf8_lossy(event);
    event.split('/').nth(1).unwrap_or(&event).split([':', ',']).next().unwrap_or_default().to_owned()
}

fn parse(frame: &str) -> Option<Leaf<'_>> {
    let (address, rest) = frame.strip_suffix(')')?.split_once(' ')?;
    let (symbol, object) = rest.rsplit_once(" (/").or_else(|| rest.rsplit_once(" ("))?;
    let with_offset = symbol.rsplit_once("+0x").and_then(|(name, offset)| Some((name, Some(hex(offset)?))));
    let (name, offset) = with_offset.unwrap_or((symbol, None));
    Some(Leaf {
        object: if object == "inlined" { "" } else { object.trim_end_matches(" (deleted)") },
        name: if name == "[unknown]" { "" } else { name },
        address: Some(hex(address)?),
        offset,
        count: 0,
    })
}
