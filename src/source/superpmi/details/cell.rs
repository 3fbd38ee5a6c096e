//! Reads one cell, as SuperPMI writes it or as a spreadsheet saves it again.

use super::record::Cell;
use crate::io::files::excerpt;
use crate::io::table::bare;
use crate::model::Decimal;

/// Reads a number with a decimal point or a decimal comma.
///
/// `1,234` may be 1234 or a little over one. It is read as a fraction only when its mark is in `sure_marks`.
pub fn number(cell: &[u8], sure_marks: &[u8]) -> Result<Decimal, String> {
    // As SuperPMI writes a fraction. With six decimals it cannot be a thousands separator.
    if let Some(value) = cell.len().checked_sub(7).filter(|&at| cell[at] == b'.').and_then(|_| Decimal::parse(cell)) {
        return Ok(value);
    }
    let cell = bare(cell);
    let mark = cell.iter().position(|byte| b".,".contains(byte));
    let is_grouped = |at: usize| {
        let whole = cell[..at].strip_prefix(b"-").unwrap_or(&cell[..at]);
        let digits = cell[at + 1..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        let is_repeated = cell[at + 1..].iter().any(|byte| b".,".contains(byte));
        digits == 3
            && (1..=3).contains(&whole.len())
            && whole != b"0"
            && (is_repeated || !sure_marks.contains(&cell[at]))
    };
    let with_point = || String::from_utf8_lossy(cell).replace(',', ".");
    let value = match mark {
        Some(at) if is_grouped(at) && !cell.contains(&b'E') => {
            return Err(format!(
                "\"{}\" may have a thousands separator or a decimal mark: save the file without digit grouping",
                excerpt(cell)
            ));
        }
        Some(at) if cell[at] == b',' => Decimal::parse(with_point().as_bytes()),
        _ => Decimal::parse(cell),
    };
    value.map(Ok).unwrap_or_else(|| {
        match with_point().parse::<f64>().ok().filter(|_| cell.iter().any(|byte| b"eE".contains(byte))) {
            Some(small) if small.abs() < 1.0 => Ok(Decimal::from_f64(small).unwrap_or_default()),
            Some(_) => Err(format!(
                "\"{}\" is in scientific notation, so a spreadsheet such as Excel has rounded it and digits are lost: \
             use the file as SuperPMI wrote it",
                excerpt(cell)
            )),
            None => Err(expected("a number", cell)),
        }
    })
}

pub fn integer(cell: Cell<'_>, max: u64) -> Result<u64, String> {
    let value = match cell.plain {
        Some(value) => Some(value),
        None => number(cell.text, b"")?.to_whole().and_then(|value| u64::try_from(value).ok()),
    };
    value.filter(|&value| value <= max).ok_or_else(|| expected(&format!("a whole number from 0 to {max}"), cell.text))
}

pub fn boolean(cell: &[u8]) -> Result<bool, String> {
    word(cell, &[("False", false), ("True", true), ("0", false), ("1", true)])
        .ok_or_else(|| expected("True or False", cell))
}

pub fn word<T: Copy>(cell: &[u8], choices: &[(&str, T)]) -> Option<T> {
    let as_written = choices.iter().find(|(word, _)| cell == word.as_bytes());
    as_written
        .or_else(|| choices.iter().find(|(word, _)| bare(cell).eq_ignore_ascii_case(word.as_bytes())))
        .map(|&(_, value)| value)
}

pub fn expected(what: &str, cell: &[u8]) -> String {
    format!("expected {what}, found \"{}\"", excerpt(bare(cell)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn either_decimal_mark_is_read() {
        for (cell, value) in [("12,5", "12.5"), ("\"12,500000\"", "12.5"), (" 0,125 ", "0.125"), ("1E-06", "0.000001")]
        {
            assert_eq!(number(cell.as_bytes(), b"").unwrap().to_string(), value);
        }
        assert_eq!(number(b"1,125", b",").unwrap().to_string(), "1.125");
    }

    #[test]
    fn digit_grouping_is_not_guessed_at() {
        for cell in ["1,234", "65.536", "1.234,5", "1,234,567"] {
            assert!(number(cell.as_bytes(), b"").unwrap_err().contains("thousands separator"), "{cell}");
        }
    }

    #[test]
    fn rounded_numbers_name_the_spreadsheet() {
        for cell in ["1.2E+11", "1,234E+11", "2e+15"] {
            assert!(number(cell.as_bytes(), b"").unwrap_err().contains("Excel has rounded"), "{cell}");
        }
    }
}
