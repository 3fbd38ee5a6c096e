//! Splits CSV text into records, passing over cells that are `0`.
//!
//! Two thirds of a details file's cells are zero counters. Stepping over them, and reading whole numbers in the same
//! pass, is faster than a general CSV reader can be. A test holds it against one.

use std::borrow::Cow;

use memchr::memchr;

/// More digits than this could overflow.
const MAX_DIGITS: usize = 18;

#[derive(Clone, Copy)]
pub struct Cell<'a> {
    pub column: usize,
    /// As written, quotes included.
    pub text: &'a [u8],
    /// The value, if the text is nothing but digits.
    pub plain: Option<u64>,
}

#[derive(Default)]
pub struct Record<'a> {
    /// Without its line end.
    pub text: &'a [u8],
    pub columns: usize,
    pub nonzero: Vec<Cell<'a>>,
}

impl<'a> Record<'a> {
    /// Reads the record that `text` starts with, and returns what follows it.
    pub fn read(&mut self, text: &'a [u8], separator: u8) -> &'a [u8] {
        let zeros = [b'0', separator, b'0', separator, b'0', separator, b'0', separator];
        let mut rest = text;
        let mut column = 0;
        // The vector is moved to a local, so that its length can stay in a register.
        let mut nonzero = std::mem::take(&mut self.nonzero);
        nonzero.clear();
        loop {
            if let Some(after) = rest.strip_prefix(&zeros) {
                (rest, column) = (after, column + 4);
                continue;
            }
            let (digits, value) = match *rest {
                [one @ b'0'..=b'9', end, ..] if end == separator => (1, u64::from(one - b'0')),
                [tens @ b'0'..=b'9', one @ b'0'..=b'9', end, ..] if end == separator => {
                    (2, u64::from((tens - b'0') * 10 + (one - b'0')))
                }
                _ => leading_digits(rest),
            };
            if rest.get(digits) == Some(&separator) && (1..=MAX_DIGITS).contains(&digits) {
                if (digits, value) != (1, 0) {
                    nonzero.push(Cell { column, text: &rest[..digits], plain: Some(value) });
                }
                (rest, column) = (&rest[digits + 1..], column + 1);
                continue;
            }
            let length = digits + cell_length(&rest[digits..], separator);
            let is_last = rest.get(length) != Some(&separator);
            let cell = rest[..length].strip_suffix(b"\r").filter(|_| is_last).unwrap_or(&rest[..length]);
            let plain = (digits == cell.len() && (1..=MAX_DIGITS).contains(&digits)).then_some(value);
            nonzero.push(Cell { column, text: cell, plain });
            if is_last {
                *self = Record { text: &text[..text.len() - rest.len() + cell.len()], columns: column + 1, nonzero };
                return rest.get(length + 1..).unwrap_or_default();
            }
            (rest, column) = (&rest[length + 1..], column + 1);
        }
    }

    /// `column` must be one that the record has.
    pub fn cell(&self, column: usize) -> Cell<'a> {
        // A cell's index in `nonzero` is at most its column, and usually near it, so search backwards from there.
        let nearest = self.nonzero[..self.nonzero.len().min(column + 1)].iter().rfind(|cell| cell.column <= column);
        nearest.copied().filter(|cell| cell.column == column).unwrap_or(Cell::zero(column))
    }

    pub fn cells(&self) -> impl Iterator<Item = Cell<'a>> {
        let mut nonzero = self.nonzero.iter().copied().peekable();
        (0..self.columns).map(move |column| nonzero.next_if(|cell| cell.column == column).unwrap_or(Cell::zero(column)))
    }
}

impl<'a> Cell<'a> {
    fn zero(column: usize) -> Self {
        Cell { column, text: b"0", plain: Some(0) }
    }

    /// The text without its quotes, and with doubled quotes single again.
    pub fn unquoted(&self) -> Cow<'a, str> {
        match self.text.trim_ascii().strip_prefix(b"\"").and_then(|rest| rest.strip_suffix(b"\"")) {
            Some(inner) => String::from_utf8_lossy(inner).replace("\"\"", "\"").into(),
            None => String::from_utf8_lossy(self.text),
        }
    }
}

/// How many digits `text` starts with, and their value if they are not too many.
fn leading_digits(text: &[u8]) -> (usize, u64) {
    let digits = text.iter().take_while(|byte| byte.is_ascii_digit());
    digits
        .fold((0, 0), |(count, value), digit| (count + 1, value.wrapping_mul(10).wrapping_add(u64::from(digit - b'0'))))
}

/// Up to the first separator or newline that is outside quotes.
fn cell_length(text: &[u8], separator: u8) -> usize {
    let mut at = 0;
    while let Some(&byte) = text.get(at).filter(|&&byte| byte != separator && byte != b'\n') {
        at += 1;
        if byte == b'"' {
            at += memchr(b'"', &text[at..]).map_or(text.len() - at, |length| length + 1);
        }
    }
    at
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(512))]

        #[test]
        fn cells_are_what_the_csv_crate_wrote(
            table in prop::collection::vec(
                prop::collection::vec("0|0|0|0|[0-9]{1,22}|[a-z0,;\"\n é]{0,20}", 2..14),
                1..6,
            ),
            separator in prop::sample::select(b",;\t".to_vec()),
            crlf: bool,
        ) {
            let ending = if crlf { csv::Terminator::CRLF } else { csv::Terminator::Any(b'\n') };
            let mut builder = csv::WriterBuilder::new();
            let mut writer = builder.flexible(true).delimiter(separator).terminator(ending).from_writer(Vec::new());
            table.iter().for_each(|row| writer.write_record(row).unwrap());
            let text = writer.into_inner().unwrap();

            let mut record = Record::default();
            let mut rest = &text[..];
            for row in &table {
                rest = record.read(rest, separator);
                prop_assert_eq!(&record.cells().map(|cell| cell.unquoted()).collect::<Vec<_>>(), row);
                for (column, written) in row.iter().enumerate() {
                    prop_assert_eq!(record.cell(column).plain, written.parse().ok().filter(|_| written.len() <= 18));
                }
            }
            prop_assert!(rest.is_empty());
        }
    }
}
