//! What all tables have in common once a spreadsheet has saved them.

pub const SEPARATORS: [u8; 4] = *b",;\t|";
/// A wider header is not read. A details file, the widest input, has about 160 columns.
pub const MAX_COLUMNS: usize = 4096;

/// A cell without the spaces and quotes around it.
pub fn bare(cell: &[u8]) -> &[u8] {
    let cell = cell.trim_ascii();
    cell.strip_prefix(b"\"").and_then(|rest| rest.strip_suffix(b"\"")).unwrap_or(cell).trim_ascii()
}

/// Whether a line holds nothing but separators, as a spreadsheet's empty row does.
pub fn is_blank(line: &[u8], separator: u8) -> bool {
    line.iter().all(|&byte| byte == separator || byte == b'"' || byte.is_ascii_whitespace())
}

/// `None` for anything but digits, and for a number that does not fit.
pub fn whole_number(digits: &[u8]) -> Option<u64> {
    let add = |value: u64, byte: &u8| value.checked_mul(10)?.checked_add(char::from(*byte).to_digit(10)?.into());
    digits.iter().try_fold(0, add).filter(|_| !digits.is_empty())
}
