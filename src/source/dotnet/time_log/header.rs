//! Finds a time log's leaf phases by name, and reads its rows.

use crate::io::files;
use crate::io::table::{self, MAX_COLUMNS, SEPARATORS, bare, whole_number};

/// Each is the sum of the columns after it, which are counted in its place.
const PARENTS: [&str; 3] = ["Build SSA representation", "Local var liveness", "Linear scan register alloc"];
/// `JitMeasureIR` puts such columns among the phases.
const NODE_COUNT: &str = "node count after";

#[derive(Clone, Copy, PartialEq)]
enum Column {
    Skipped,
    /// Tells two compilations of one name apart.
    Variant,
    /// With its place among the phases of the workload.
    Phase(usize),
    Total,
}

pub struct Header {
    separator: u8,
    names: Vec<String>,
    /// From the second to `Total Cycles`.
    columns: Vec<Column>,
}

#[derive(PartialEq)]
pub struct Row {
    pub name: String,
    /// A digest of its IL's size and whether it was optimized.
    pub variant: u64,
    pub cycles: Vec<u64>,
}

impl Header {
    /// `None` for a line that is not a header, such as a title above one.
    pub fn parse(line: &[u8]) -> Option<Result<Header, String>> {
        let (separator, names) = SEPARATORS.into_iter().find_map(|separator| {
            let cells = std::iter::successors(Some(cell(line, separator)), |(_, rest)| Some(cell((*rest)?, separator)));
            let names: Vec<_> =
                cells.take(MAX_COLUMNS).map(|(name, _)| String::from_utf8_lossy(name).into_owned()).collect();
            let is_known = |name: &String| is_any(name, &["Pre-import", "Total Cycles"]);
            (is_any(&names[0], &["Method Name"]) && names.iter().any(is_known)).then_some((separator, names))
        })?;
        Some(Header::of(separator, names))
    }

    fn of(separator: u8, names: Vec<String>) -> Result<Header, String> {
        let find = |wanted: &str| {
            let place = names.iter().position(|name| is_any(name, &[wanted]));
            place.ok_or_else(|| format!("the header has no column \"{wanted}\""))
        };
        let phases = find("Pre-import")?..=find("Post-Emit")?;
        let total = find("Total Cycles")?;
        let column = |at: usize| match names[at].as_str() {
            _ if at == total => Column::Total,
            name if is_any(name, &["IL Bytes", "Min Opts"]) => Column::Variant,
            name if is_any(name, &PARENTS) || name.to_lowercase().starts_with(NODE_COUNT) => Column::Skipped,
            _ if phases.contains(&at) => Column::Phase(0),
            _ => Column::Skipped,
        };
        let columns = (1..=total).map(column).collect();
        Ok(Header { separator, names, columns })
    }

    /// Finds each of its phases among the workload's, and adds those that are new. Returns how many it has.
    pub fn place_phases(&mut self, phases: &mut Vec<String>) -> usize {
        // A phase gains a ` 1` in the release that gives it a second pass.
        let stem = |name: &str| name.strip_suffix(" 1").unwrap_or(name).to_lowercase();
        let mut stems: Vec<String> = phases.iter().map(|phase| stem(phase)).collect();
        let mut count = 0;
        for (column, name) in self.columns.iter_mut().zip(&self.names[1..]) {
            let Column::Phase(place) = column else { continue };
            let wanted = stem(name);
            *place = stems.iter().position(|known| *known == wanted).unwrap_or(phases.len());
            if *place == phases.len() {
                phases.push(name.clone());
                stems.push(wanted);
            }
            count += 1;
        }
        count
    }

    pub fn is_blank(&self, line: &[u8]) -> bool {
        table::is_blank(line, self.separator)
    }

    /// `phases` is how many the workload has.
    pub fn row(&self, line: &[u8], phases: usize) -> Result<Row, String> {
        const CUT: &str = "the row is cut short";
        let (name, mut rest) = cell(line.trim_ascii_end(), self.separator);
        let name = String::from_utf8_lossy(name).into_owned();
        let mut row = Row { name, variant: 0, cycles: vec![0; phases] };
        let mut sum = 0_u64;
        for (at, &column) in self.columns.iter().enumerate() {
            let text = rest.ok_or(CUT)?;
            let value;
            (value, rest) = match self.plain_number(text) {
                Some((value, rest)) => (value, Some(rest)),
                None => {
                    let (cell, rest) = cell(text, self.separator);
                    let value = whole_number(cell).or((column == Column::Skipped).then_some(0));
                    let fault = || {
                        let column = &self.names[at + 1];
                        let found = files::excerpt(cell);
                        format!("column \"{column}\": expected a whole number, found \"{found}\"")
                    };
                    (value.ok_or_else(|| if cell.is_empty() && rest.is_none() { CUT.into() } else { fault() })?, rest)
                }
            };
            match column {
                Column::Phase(place) => {
                    row.cycles[place] = row.cycles[place].saturating_add(value);
                    sum = sum.saturating_add(value);
                }
                Column::Variant => row.variant = row.variant.rotate_left(32) ^ value,
                Column::Total if value != sum => {
                    return Err(format!("the row's phases add up to {sum}, and its total says {value}"));
                }
                Column::Total | Column::Skipped => {}
            }
        }
        Ok(row)
    }

    /// A cell of up to seven digits, as nearly all are, and what follows its separator. It reads eight bytes as one
    /// number, because a loop over digits would mispredict the end of most cells.
    #[inline]
    fn plain_number<'a>(&self, text: &'a [u8]) -> Option<(u64, &'a [u8])> {
        const EACH_BYTE: u64 = 0x0101_0101_0101_0101;
        let digits = u64::from_le_bytes(*text.first_chunk()?) ^ (EACH_BYTE * u64::from(b'0'));
        let above_nine = (digits.wrapping_add(EACH_BYTE * 0x76) | digits) & (EACH_BYTE * 0x80);
        let length = above_nine.trailing_zeros() as usize / 8;
        if !(1..8).contains(&length) || text[length] != self.separator {
            return None;
        }
        // Neighbouring digits join into pairs, then into fours, then into one.
        let digits = digits << (64 - 8 * length);
        let pairs = (digits * 10 + (digits >> 8)) & 0x00FF_00FF_00FF_00FF;
        let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_FFFF_0000_FFFF;
        Some((fours.wrapping_mul(10_000).wrapping_add(fours >> 32) & 0xFFFF_FFFF, &text[length + 1..]))
    }
}

/// The first cell, and what follows its separator. The JIT does not escape the quotes in a name, so a quoted cell ends
/// only at a quote before a separator.
fn cell(text: &[u8], separator: u8) -> (&[u8], Option<&[u8]>) {
    let is_quoted = text.trim_ascii_start().starts_with(b"\"");
    let is_end = |&at: &usize| !is_quoted || text[..at].trim_ascii_end().ends_with(b"\"");
    match memchr::memchr_iter(separator, text).find(is_end) {
        Some(end) => (bare(&text[..end]), Some(&text[end + 1..])),
        None => (bare(text), None),
    }
}

fn is_any(name: &str, known: &[&str]) -> bool {
    known.iter().any(|known| name.eq_ignore_ascii_case(known))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(512))]

        #[test]
        fn a_row_gives_its_numbers_or_a_fault(first in "[0-9]{1,12}", second in "[0-9]{0,8}[0-9/:xé ]?[0-9]{0,2}") {
            let mut header = Header::parse(b"Method Name,Pre-import,Post-Emit,Total Cycles").unwrap().unwrap();
            header.place_phases(&mut Vec::new());
            let expected: Option<Vec<u64>> = [&first, &second].iter().map(|cell| cell.trim().parse().ok()).collect();
            let total: u64 = expected.iter().flatten().sum();
            let row = header.row(format!("\"A:F(int,int)\",{first},{second},{total},1000000.5").as_bytes(), 2);
            prop_assert_eq!(row.ok().map(|row| row.cycles), expected);
        }
    }
}
