//! Reads `count : name` traces, which other output may be mixed into.

use std::path::Path;

use super::Costs;
use crate::error::{Error, Result};
use crate::io::files;
use crate::io::lines::{read_blocks, split_line};
use crate::io::table::whole_number;

pub const CUT_SHORT: &str = "it is cut short: it does not end as the other side's does";
const TOTAL: &[u8] = b"Instructions executed:";
/// What may stand between a count's groups of three digits.
const GROUP_MARKS: &[u8] = b",.'_ ";
const ESCAPE: u8 = 0x1B;
const NO_BREAK_SPACE_END: u8 = 0xA0;

/// How a trace ends. One tool wrote both sides, so the side that ends less completely was cut.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ending {
    InsideLine,
    WithLine,
    WithTotal,
}

/// Whether counts are what the file mostly holds. A log or a listing may have a stray line that looks like one.
pub fn recognizes(head: &[u8]) -> bool {
    const CONVINCING: usize = 20;
    let mut counts = 0;
    let mut others = 0;
    let mut in_a_row = 0;
    let mut previous = 0_u64;
    for line in head.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii).filter(|line| !line.is_empty()) {
        let has = |text: &[u8]| memchr::memmem::find(line, text).is_some();
        // A numbered list, such as the JIT's `1: JIT compiled ...`, and a disassembly start their lines alike.
        let number = split_count(line).filter(|_| !has(b":\t")).map(|(digits, _)| grouped_number(digits));
        let is_count = number.is_some_and(|number| has(b" :") || number != previous.checked_add(1));
        previous = number.flatten().unwrap_or(previous);
        (counts, others, in_a_row) =
            if is_count { (counts + 1, others, in_a_row + 1) } else { (counts, others + 1, 0) };
        if in_a_row >= CONVINCING {
            return true;
        }
    }
    counts > 0 && counts * 2 >= others
}

/// Adds a file to one side of a workload. A name that repeats is added up.
pub fn read(path: &Path, costs: &mut Costs) -> Result<Ending> {
    let functions = costs.0.entry(String::new()).or_default();
    let mut sum = 0_u64;
    let mut total = None::<u64>;
    let is_terminated = read_blocks(path, |block, offset| {
        let mut rest = block;
        let is_decorated = memchr::memchr2(ESCAPE, NO_BREAK_SPACE_END, block).is_some();
        while !rest.is_empty() {
            let (line, after) = split_line(rest);
            let plain = is_decorated.then(|| undecorated(line));
            let line = plain.as_ref().map_or(line, String::as_bytes);
            let fault = |reason: String| files::error_at(path, offset + (block.len() - rest.len()) as u64, reason);
            if let Some((digits, name)) = split_count(line) {
                let count = grouped_number(digits)
                    .ok_or_else(|| fault(format!("expected a whole count, found \"{}\"", files::excerpt(digits))))?;
                let name = String::from_utf8_lossy(name);
                match functions.get_mut(&*name) {
                    Some(cost) => *cost = cost.saturating_add(count),
                    None if name.contains('\r') => return Err(fault("lines end in a bare carriage return".to_owned())),
                    None => _ = functions.insert(name.into_owned(), count),
                }
                sum = sum.saturating_add(count);
            } else if let Some(count) = line.strip_prefix(TOTAL).and_then(|rest| grouped_number(rest.trim_ascii())) {
                total = Some(total.unwrap_or(0).saturating_add(count));
            }
            rest = after;
        }
        Ok(())
    })?;
    match total {
        Some(total) if total != sum => {
            Err(Error::in_file(path, format_args!("its counts add up to {sum}, and its total says {total}")))
        }
        Some(_) => Ok(Ending::WithTotal),
        None => Ok(if is_terminated { Ending::WithLine } else { Ending::InsideLine }),
    }
}

/// A line copied from a terminal or a web page, without its colours and no-break spaces.
fn undecorated(line: &[u8]) -> String {
    anstream::adapter::strip_str(&String::from_utf8_lossy(line)).to_string().replace('\u{A0}', " ")
}

/// The count as written, and the name. A log's `[12:00:00]` may come before them.
fn split_count(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let line = match line.trim_ascii_start() {
        [b'[', stamped @ ..] => stamped[memchr::memchr(b']', stamped)? + 1..].trim_ascii_start(),
        line => line,
    };
    let is_of_count = |byte: &u8| matches!(byte, b'0'..=b'9' | b' ' | b'\t') || GROUP_MARKS.contains(byte);
    let (digits, rest) = line.split_at(line.iter().position(|byte| !is_of_count(byte))?);
    let name = rest.strip_prefix(b":")?;
    // In `12:30:00 started`, a digit follows the colon.
    let is_count = digits.first()?.is_ascii_digit() && !name.first()?.is_ascii_digit();
    Some((digits.trim_ascii_end(), name.trim_ascii())).filter(|(_, name)| is_count && !name.is_empty())
}

fn grouped_number(text: &[u8]) -> Option<u64> {
    whole_number(text).or_else(|| {
        let groups: Vec<&[u8]> = text.split(|byte| GROUP_MARKS.contains(byte)).collect();
        let is_grouped = (1..=3).contains(&groups[0].len()) && groups[1..].iter().all(|group| group.len() == 3);
        whole_number(&groups.concat()).filter(|_| is_grouped)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_line_that_starts_with_a_count_is_a_function() {
        let read = |line: &'static str| {
            split_count(line.as_bytes()).map(|(digits, name)| (grouped_number(digits), str::from_utf8(name).unwrap()))
        };
        assert_eq!(read("1,234 : f"), Some((Some(1234), "f")));
        assert_eq!(read("1.234.567    : A::f(int) : g\r"), Some((Some(1_234_567), "A::f(int) : g")));
        assert_eq!(read("  5: f"), Some((Some(5), "f")));
        assert_eq!(read("[09:15:00] 7 : 0x10"), Some((Some(7), "0x10")));
        assert_eq!(read("1.5 : f"), Some((None, "f")));
        assert_eq!(read("99999999999999999999 : f"), Some((None, "f")));
        assert_eq!(undecorated("\x1b[31m5\u{A0}: f\x1b[0m".as_bytes()), "5 : f");
        for other in ["at line 12 : oops", "12:30:00 started", "12 :", "", "Loaded 2  Jitted 2"] {
            assert_eq!(read(other), None);
        }
    }

    #[test]
    fn a_stray_count_does_not_make_a_trace() {
        assert!(recognizes(b"Loaded 2\n\n10 : f\n"));
        assert!(!recognizes(b"   1: JIT compiled A:F() [Tier0]\n   2: JIT compiled A:G() [Tier0]\n"));
        assert!(!recognizes(b"building\nlinking\n3 : errors\ndone\n"));
        assert!(!recognizes(b"f:\n 0:\t55\tpush %rbp\n 1:\tc3\tret\n"));
    }
}
