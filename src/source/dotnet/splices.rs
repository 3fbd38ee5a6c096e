//! Finds the program's own output within a listing. The JIT writes in blocks, so the output may land at any byte.
//!
//! Most output garbles a line, so that no JIT could have written it. Otherwise the listing must equal its partner but
//! for one inserted run of text that does not look like code, or have output in its name or size. Weaker signs are left
//! to show as a diff, since a listing that is wrongly set aside hides a change.

use memchr::memmem;

use super::fault::{Damage, FaultKind};
use super::listing::{ADDRESS_DIGITS, Listing};
use super::names;
use super::split::ASSERTS;
use crate::asm::{Function, Line, LineKind};

/// The JIT indents every instruction by at least this many columns.
const LEAST_INDENT: u8 = 4;
/// Only this many added lines are checked, since each is compared with every line of the partner.
const MOST_ADDED: usize = 16;
const LONGEST_INSTRUCTION: usize = 15;

/// Whether a listing is worth decoding to look for output: it has an odd line start, name or text after its trailer.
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
    starts.map(starts_odd_line).fold(0, |any, is_odd| any | is_odd) != 0
        || name_runs_on(listing)
        || listing.after_trailer().len() > "\r\n\r\n".len()
}

pub fn find(listing: &Listing<'_>, partner: Option<&Listing<'_>>, function: &Function) -> Option<Damage> {
    use FaultKind::{Assert, ForeignText, TextInSize};
    let (kind, offset) = match (garbled(function), partner) {
        (Some(line), _) => (
            if ASSERTS.find(listing.body()).is_some() { Assert } else { ForeignText },
            memmem::find(&listing.raw, line.text.trim_ascii().as_bytes()).unwrap_or(0),
        ),
        (None, None) => (ForeignText, name_runs_on(listing).then_some(0)?),
        (None, Some(partner)) if size_runs_on(listing, partner, function) => (TextInSize, listing.detail.trailer.start),
        (None, Some(partner)) => (ForeignText, insertion(listing, partner, function)?),
    };
    Some(Damage { kind, offset })
}

/// An `align` may have no code bytes, and is then indented unlike the rest.
fn has_code_bytes(line: &Line) -> bool {
    line.kind == LineKind::Instruction && line.mnemonic() != "align"
}

fn garbled(function: &Function) -> Option<&Line> {
    // Text that was pasted from a page may have lost all its indentation.
    let lines = || function.lines().iter().copied();
    let indents = lines().any(|line| line.kind == LineKind::Instruction && line.indent >= LEAST_INDENT);
    lines().find(|line| line.is_garbled | (indents & (line.indent < LEAST_INDENT) && has_code_bytes(line)))
}

/// The offset of the text that a listing has and its partner lacks, if nothing else differs and it is not code.
fn insertion(listing: &Listing<'_>, partner: &Listing<'_>, function: &Function) -> Option<usize> {
    if listing.bytes != partner.bytes || listing.detail.trailer.start <= partner.detail.trailer.start {
        return None;
    }
    let texts = [listing, partner].map(|listing| without_addresses(&listing.raw[..listing.detail.trailer.start]));
    let [own, theirs] = texts.each_ref().map(|text| Vec::from_iter(lines(text)));
    let head = own.iter().zip(&theirs).take_while(|(one, other)| one == other).count();
    let tail =
        own[head..].iter().rev().zip(theirs[head..].iter().rev()).take_while(|(one, other)| one == other).count();
    let instruction = |text: &[u8]| function.lines_of(text).pop().filter(|line| has_code_bytes(line));
    let indents = |text: &[u8]| Some((text.len() - text.trim_ascii_start().len(), instruction(text)?.indent));
    let is_oddly_indented =
        |text: &&[u8]| indents(text).is_some_and(|own| theirs.iter().all(|it| indents(it) != Some(own)));
    let is_foreign = match (&own[head..own.len() - tail], &theirs[head..theirs.len() - tail]) {
        (added, []) => added.iter().take(MOST_ADDED).any(is_oddly_indented),
        // A line with a quote is left alone, since a string literal may gain any text.
        ([line], [whole]) => {
            inserted(line, whole).is_some_and(is_no_code) && !whole.iter().any(|it| b"'\"".contains(it))
        }
        // A line break in the output leaves the rest of the JIT's line on a line of its own.
        (parts @ [.., rest], [whole]) => whole.ends_with(rest) && inserted(&parts.concat(), whole).is_some(),
        _ => false,
    };
    is_foreign.then(|| own[..head].iter().map(|text| text.len()).sum())
}

/// Whether a listing's name is that of another with output put into it.
pub fn is_in_name(listing: &Listing<'_>, other: &Listing<'_>) -> bool {
    let text = inserted(listing.header_name(), other.header_name());
    let is_other_tier = || names::split_tier(listing.header_name()).0 == names::split_tier(other.header_name()).0;
    text.is_some_and(|text| is_no_code(text) || text.contains(&b' ') && !is_other_tier())
        && without_addresses(listing.body()) == without_addresses(other.body())
}

/// The run of text that was inserted into `theirs` to give `own`, if the two differ in nothing else.
fn inserted<'a>(own: &'a [u8], theirs: &[u8]) -> Option<&'a [u8]> {
    let start = own.iter().zip(theirs).take_while(|(one, other)| one == other).count();
    own[start..].strip_suffix(&theirs[start..]).filter(|text| !text.is_empty())
}

/// Programs show their progress with dots, percentages and carriage returns.
fn is_no_code(text: &[u8]) -> bool {
    text.iter().all(|&byte| byte == b'.')
        || text.iter().any(|byte| b"%\r".contains(byte))
        || memmem::find(text, b"...").is_some()
}

/// With zeros for the digits of addresses, which differ between any two runs.
fn without_addresses(text: &[u8]) -> Vec<u8> {
    let mut plain = text.to_vec();
    for start in memmem::find_iter(text, "0x").map(|at| at + "0x".len()) {
        let digits = plain.get_mut(start..start + ADDRESS_DIGITS).filter(|it| it.iter().all(u8::is_ascii_hexdigit));
        digits.into_iter().for_each(|digits| digits.fill(b'0'));
    }
    plain
}

/// Each line with its line break. A blank rest without one is left out, since it only indents what follows the text.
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

/// Whether output with a line break landed in the name: it ends in no tier, and an empty line follows the header.
fn name_runs_on(listing: &Listing<'_>) -> bool {
    let mut below = lines(listing.body()).skip(1);
    below.next().is_some_and(is_blank)
        && below.next().is_some_and(|line| line.starts_with(b"; Emitting "))
        && names::split_tier(listing.header_name()).1.is_none()
        && !is_double_spaced(listing)
}

/// Whether output landed in the trailer's size: text is left over there, and the code differs at most in numbers.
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
