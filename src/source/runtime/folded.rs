//! Folded stacks, as flame graphs take them: `main;scan;hash_field 900`.

use std::path::Path;

use foldhash::HashMap;

use super::{Clock, Leaf};
use crate::error::{Error, Result};
use crate::io::files;
use crate::io::lines::read_lines;
use crate::io::table::whole_number;

/// Some tools add up periods where others count samples. A total this large is taken for periods: no run has so many
/// samples, but a tenth of a second has so many nanoseconds.
const MOST_SAMPLES: u64 = 100_000_000;
/// The shortest period in nanoseconds, since perf samples at most 100,000 times a second. Counts that share a divisor
/// this large are periods, however short the run was.
const LEAST_PERIOD: u64 = 10_000;

pub fn recognizes(line: &[u8]) -> bool {
    parse(line).is_some()
}

/// The innermost function that was not inlined, and the count.
fn parse(line: &[u8]) -> Option<(&[u8], u64)> {
    let space = memchr::memrchr(b' ', line)?;
    let frame = line[..space].rsplit(|&byte| byte == b';').find(|frame| !frame.ends_with(b"_[i]"))?;
    Some((frame.strip_suffix(b"_[j]").unwrap_or(frame), whole_number(&line[space + 1..])?))
}

pub(super) fn read(path: &Path, add: &mut dyn FnMut(Leaf<'_>)) -> Result<Clock> {
    let mut counts = HashMap::<Vec<u8>, u64>::default();
    let mut total = 0_u64;
    let mut divisor = 0;
    read_lines(path, |line| {
        if line.is_empty() || line.starts_with(b"#") {
            return Ok(());
        }
        let wrong = || format!("expected a stack and its count, found \"{}\"", files::excerpt(line));
        let (frame, count) = parse(line).ok_or_else(wrong)?;
        total = total.checked_add(count).ok_or("the counts add up to more than 64 bits hold")?;
        divisor = greatest_common_divisor(divisor, count);
        *counts.entry(frame.to_vec()).or_default() += count;
        Ok(())
    })?;
    let period = (total >= MOST_SAMPLES || (LEAST_PERIOD..total).contains(&divisor)).then_some(divisor);
    if period.is_some_and(|period| period < LEAST_PERIOD) {
        let reason =
            "its counts are sums of periods, so their noise is unknown: give the text of `perf script` instead";
        return Err(Error::in_file(path, reason));
    }
    for (frame, count) in counts {
        let name = &*String::from_utf8_lossy(&frame);
        let count = count / period.unwrap_or(1);
        // Code without a name goes by its object, as in `[libcoreclr.so]`.
        add(match name.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            Some("unknown") => Leaf { count, ..Leaf::default() },
            Some(object) => Leaf { object, count, ..Leaf::default() },
            None => Leaf { name, count, ..Leaf::default() },
        });
    }
    Ok(Clock { period, ..Clock::default() })
}

fn greatest_common_divisor(one: u64, other: u64) -> u64 {
    if other == 0 { one } else { greatest_common_divisor(other, one % other) }
}
