//! Finds the program's own output within a listing. The JIT writes in blocks, so the output may land at any byte.
//!
//! Most output garbles a line so that no JIT could have written it. Lesser signs count only where the partner shows
//! what the line was, since a listing that is wrongly set aside hides a change.

mod broken_lines;
mod insertions;

use memchr::memmem;

use super::listing::Listing;
use super::names;
use super::split::{ASSERTS, FaultKind};
use crate::asm::{Function, Line, LineKind};
use crate::compare::Damage;

pub use insertions::is_in_name;

pub const FOREIGN_TEXT: &str = "it holds text that the JIT did not write, such as the program's own output";
const LEFT_OVER: &str = "a line of it is broken in two or has an empty line after it, as when the program's own \
                         output lands there";
pub const IN_SIZE: &str = "other text landed in its size, such as the program's own output";
/// The JIT indents its instructions by more.
const LEAST_INDENT: u8 = 4;
const LONGEST_INSTRUCTION: usize = 15;

/// A quick look. Foreign text that could have changed a name or a size starts a line as the JIT never does.
pub fn may_be_in(listing: &Listing<'_>) -> bool {
    // No test may stop the search early, so that the compiler can make it look at many bytes at once.
    let starts_odd_line = |((&before, &first), &second): ((&u8, &u8), &u8)| {
        let is_usual = ((first == b' ') & (second <= b' '))
            | ((first == b';') | (b'\t'..=b'\r').contains(&first) & (second != b' '))
            | ((first == b'G') & (second == b'_'))
            | ((first == b'R') & (second == b'W'));
        u8::from((before == b'\n') & !is_usual)
    };
    let from = |skipped: usize| &listing.raw[listing.detail.trailer.start - listing.body().len() + skipped..];
    let starts = listing.body().iter().zip(from(1)).zip(from(2));
    starts.map(starts_odd_line).fold(0, |found, is_odd| found | is_odd) != 0
        || name_runs_on(listing)
        || listing.after_trailer().len() > "\r\n\r\n".len()
}

pub fn find(listing: &Listing<'_>, partner: Option<&Listing<'_>>, function: &Function) -> Option<Damage> {
    let at = |line: &Line| memmem::find(&listing.raw, line.text.trim_ascii().as_bytes()).unwrap_or(0);
    let is_whole = broken_lines::is_plainly_whole(listing, function);
    if let Some(line) = (!is_whole).then(|| garbled(function)).flatten() {
        let reason = if ASSERTS.find(listing.body()).is_some() { FaultKind::Assert.reason() } else { FOREIGN_TEXT };
        return Some(Damage { offset: at(line), reason });
    }
    match partner {
        None if name_runs_on(listing) => return Some(Damage { offset: 0, reason: LEFT_OVER }),
        Some(partner) if size_runs_on(listing, partner, function) => {
            return Some(Damage { offset: listing.detail.trailer.start, reason: IN_SIZE });
        }
        _ => {}
    }
    let broken = (!is_whole)
        .then(|| broken_lines::find(listing, partner, function))
        .flatten()
        .map(|line| Damage { offset: at(line), reason: LEFT_OVER });
    broken.or_else(|| Some(Damage { offset: at(insertions::find(listing, partner?, function)?), reason: FOREIGN_TEXT }))
}

fn instructions(function: &Function) -> impl Iterator<Item = &Line> {
    function.lines().iter().copied().filter(|line| line.kind == LineKind::Instruction)
}

/// An `align` may have no code bytes, and is then indented unlike the rest.
fn is_encoded(line: &Line) -> bool {
    line.kind == LineKind::Instruction && line.mnemonic() != "align"
}

fn garbled(function: &Function) -> Option<&Line> {
    // Text that was pasted from a page may have lost all its indentation.
    let indents = instructions(function).any(|line| line.indent >= LEAST_INDENT);
    let is_unindented = |line: &Line| indents & (line.indent < LEAST_INDENT) && is_encoded(line);
    function.lines().iter().copied().find(|line| line.is_garbled | is_unindented(line))
}

/// With one mark for each number, since addresses and labels differ between any two runs.
fn without_numbers(text: &str) -> String {
    let (mut plain, mut is_in_number) = (String::new(), false);
    for letter in text.chars() {
        if !(is_in_number && (letter.is_ascii_hexdigit() || letter == 'x')) {
            is_in_number = letter.is_ascii_digit();
            plain.push(if is_in_number { '0' } else { letter });
        }
    }
    plain
}

/// Without the indentation of whatever follows the text.
fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let length =
            memchr::memchr(b'\n', rest).map(|end| end + 1).or_else(|| (!is_blank(rest)).then_some(rest.len()))?;
        rest.split_off(..length)
    })
}

fn is_blank(line: &[u8]) -> bool {
    line.trim_ascii().is_empty()
}

fn is_double_spaced(listing: &Listing<'_>) -> bool {
    lines(listing.body()).skip(1).step_by(2).all(is_blank)
}

/// The name does not end in a tier, and an empty line parts it from the comments that belong under it.
fn name_runs_on(listing: &Listing<'_>) -> bool {
    let mut below = lines(listing.body()).skip(1);
    below.next().is_some_and(is_blank)
        && below.next().is_some_and(|line| line.starts_with(b"; Emitting "))
        && names::split_tier(listing.header_name()).1.is_none()
        && !is_double_spaced(listing)
}

/// The code is the partner's, and what follows the trailer says that output landed among the digits of its size.
fn size_runs_on(listing: &Listing<'_>, partner: &Listing<'_>, function: &Function) -> bool {
    let below = || lines(listing.after_trailer()).skip(1);
    let has_rest = below().next().is_some_and(|line| matches!(line[0], b'0'..=b'9' | b','));
    let has_words = listing.trailer_figures().iter().find(|byte| !byte.is_ascii_digit()).is_some_and(|&it| it != b',');
    let has_more_digits = || {
        listing.bytes.to_string().starts_with(&partner.bytes.to_string())
            || listing.bytes as usize > function.lines().len() * LONGEST_INSTRUCTION
    };
    listing.bytes != partner.bytes
        && (has_rest || has_words || below().take_while(|line| is_blank(line)).count() > 1 && has_more_digits())
        && !is_double_spaced(listing)
        && Function::parse(partner.body(), function.dialect).differs_only_in_numbers(function)
}
