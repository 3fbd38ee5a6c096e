//! Splits one line of a profile.

use crate::io::files;
use crate::io::lines::split_line;
use crate::io::table::whole_number;

/// The word that a line starts with, and what follows the `=` or `:` after it. Both are empty for any other line.
pub fn split_key(line: &[u8]) -> (&[u8], &[u8]) {
    match line.split_at(line.iter().take_while(|byte| byte.is_ascii_alphabetic()).count()) {
        (key, [b'=' | b':', value @ ..]) => (key, value.trim_ascii()),
        _ => (&[], &[]),
    }
}

pub fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

/// A cost that a line leaves out is 0.
pub fn cost_at(text: &[u8], field: usize) -> Result<u64, String> {
    let Some(word) = words(text).nth(field) else { return Ok(0) };
    number(word).ok_or_else(|| format!("expected a count, found \"{}\"", files::excerpt(word)))
}

/// The address that a line starts with. `+n`, `-n` and `*` are relative to the last one.
pub fn address(line: &[u8], last: u64) -> Result<u64, String> {
    let word = words(line).next().unwrap_or_default();
    let address = match word {
        b"*" => Some(last),
        [b'+', step @ ..] => number(step).and_then(|step| last.checked_add(step)),
        [b'-', step @ ..] => number(step).and_then(|step| last.checked_sub(step)),
        _ => number(word),
    };
    address.ok_or_else(|| format!("expected an address, found \"{}\"", files::excerpt(word)))
}

fn number(word: &[u8]) -> Option<u64> {
    whole_number(word).or_else(|| u64::from_str_radix(str::from_utf8(word.strip_prefix(b"0x")?).ok()?, 16).ok())
}

/// The cost in a line as Valgrind writes it, and what follows the line. `None` leaves any other to [`cost_at`].
#[inline]
pub fn plain_cost(text: &[u8], field: usize) -> Option<(u64, &[u8])> {
    let mut at = 0;
    for _ in 0..field {
        let start = at;
        while *text.get(at)? > b' ' {
            at += 1;
        }
        if text[at] != b' ' || at == start {
            return None;
        }
        at += 1;
    }
    let start = at;
    let mut cost = 0_u64;
    while let digit @ 0..=9 = text.get(at)?.wrapping_sub(b'0') {
        (cost, at) = (cost.wrapping_mul(10).wrapping_add(digit.into()), at + 1);
    }
    match (at - start, text[at]) {
        (0..=18, b'\n') => Some((cost, &text[at + 1..])),
        (1..=18, b' ' | b'\r') => Some((cost, split_line(&text[at..]).1)),
        _ => None,
    }
}
