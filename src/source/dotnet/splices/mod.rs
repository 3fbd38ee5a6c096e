//! Finds the program's own output within a listing. The JIT writes in blocks, so the output may land at any byte.
//!
//! Most output garbles a line. Where it does not, its line break still leaves the rest of the JIT's line behind, as an
//! empty or oddly indented line that the JIT never writes.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use memchr::memmem;

use super::listing::{FIRST_LABELS, Listing};
use super::names;
use super::split::{ASSERTS, FaultKind};
use crate::asm::{Function, Line, LineKind, Operand, Operation};
use crate::compare::Damage;

const FOREIGN_TEXT: &str = "it holds text that the JIT did not write, such as the program's own output";
const LEFT_OVER: &str = "a line of it is broken in two or has an empty line after it, as when the program's own \
                         output lands there";
/// The JIT indents its instructions by more.
const LEAST_INDENT: u8 = 4;
/// A comment that the JIT gives a line of its own within a block is indented by more.
const COMMENT_INDENT: usize = 16;
const LONGEST_INSTRUCTION: usize = 15;

/// A quick look. Foreign text that could have changed a name or a size starts a line as the JIT never does.
pub fn may_be_in(listing: &Listing<'_>) -> bool {
    // No test may stop the search early, so that the compiler can make it look at many bytes at once.
    let starts_odd_line = |((&before, &first), &second): ((&u8, &u8), &u8)| {
        let is_usual = ((first == b' ') & (second <= b' '))
            | ((first == b';') | (b'\t'..=b'\r').contains(&first) & (second != b' '))
            | ((first == b'G') & (second == b'_'));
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
    if let Some(line) = garbled(function) {
        let reason = if ASSERTS.find(listing.body()).is_some() { FaultKind::Assert.reason() } else { FOREIGN_TEXT };
        return Some(Damage { offset: at(line), reason });
    }
    let offset = match partner {
        None if name_runs_on(listing) => Some(0),
        Some(partner) if size_runs_on(listing, partner, function) => Some(listing.detail.trailer.start),
        _ if is_plainly_whole(listing, function) => None,
        _ => broken_line(listing, partner, function).map(|line| at(&line)),
    };
    offset.map(|offset| Damage { offset, reason: LEFT_OVER }).or_else(|| {
        let line = with_insertion(listing, partner.filter(|partner| partner.bytes == listing.bytes)?, function)?;
        Some(Damage { offset: at(line), reason: FOREIGN_TEXT })
    })
}

fn instructions(function: &Function) -> impl Iterator<Item = &Rc<Line>> {
    function.lines.iter().filter(|line| line.kind == LineKind::Instruction)
}

fn garbled(function: &Function) -> Option<&Rc<Line>> {
    // Text that was pasted from a page may have lost all its indentation.
    let indents = instructions(function).any(|line| line.indent >= LEAST_INDENT);
    let is_unindented = |line: &Line| indents & (line.kind == LineKind::Instruction) & (line.indent < LEAST_INDENT);
    function.lines.iter().find(|line| line.is_garbled | is_unindented(line))
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split_inclusive(|&byte| byte == b'\n')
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
}

/// The code is the partner's, and what follows the trailer says that output landed among the digits of its size.
fn size_runs_on(listing: &Listing<'_>, partner: &Listing<'_>, function: &Function) -> bool {
    let below = || lines(listing.after_trailer()).skip(1);
    let has_rest = below().next().is_some_and(|line| matches!(line[0], b'0'..=b'9' | b','));
    let has_words = listing.trailer_figures().iter().find(|byte| !byte.is_ascii_digit()).is_some_and(|&it| it != b',');
    let has_more_digits = || {
        listing.bytes.to_string().starts_with(&partner.bytes.to_string())
            || listing.bytes as usize > function.lines.len() * LONGEST_INSTRUCTION
    };
    listing.bytes != partner.bytes
        && (has_rest || has_words || below().take_while(|line| is_blank(line)).count() > 1 && has_more_digits())
        && !is_double_spaced(listing)
        && Function::parse(partner.body(), function.dialect).differs_only_in_numbers(function)
}

/// A Release JIT ends each block with a line of one space, and puts nothing else between its instructions.
fn is_plainly_whole(listing: &Listing<'_>, function: &Function) -> bool {
    let Some((first, start)) = instructions(function).next().zip(FIRST_LABELS.find(listing.body())) else {
        return false;
    };
    let code = &listing.body()[start + 1..];
    let count = |line: &Rc<Line>| match line.kind {
        LineKind::Label => Some(2),
        LineKind::Instruction if line.indent == first.indent => Some(1),
        _ => None,
    };
    (code.ends_with(b"\n \n") || code.ends_with(b"\n \r\n"))
        && memchr::memchr(b'\n', code).is_some_and(|end| code[end + 1..].starts_with(first.text.as_bytes()))
        && function.lines.iter().map(count).sum::<Option<usize>>() == Some(memchr::memchr_iter(b'\n', code).count())
}

/// What is odd about a line of code.
#[derive(Clone, Copy, PartialEq)]
enum Doubt {
    /// An empty line or a comment follows it, where the JIT puts none.
    Gap,
    /// It is not plainly an instruction, and it stands among the data, or it or the next is oddly indented.
    Misplaced,
}

/// The first doubtful line that neither side also has in good order.
fn broken_line(listing: &Listing<'_>, partner: Option<&Listing<'_>>, function: &Function) -> Option<Rc<Line>> {
    let own = with_doubts(listing, function);
    own.iter().find_map(|(_, doubt)| *doubt)?;
    let theirs = partner.map_or_else(Vec::new, |partner| with_doubts(partner, function));
    let key = |line: &Line| (line.keys.exact, line.keys.note, line.labels);
    let sound: HashSet<_> = own.iter().chain(&theirs).filter(|it| it.1.is_none()).map(|it| key(&it.0)).collect();
    // Several gaps are how the file was saved, such as with an empty line after every line.
    let is_spaced = own.iter().filter(|it| it.1 == Some(Doubt::Gap)).count() > 1 || is_double_spaced(listing);
    let counts = |doubt: Doubt| doubt == Doubt::Misplaced || !is_spaced;
    own.into_iter().find(|(line, doubt)| doubt.is_some_and(counts) && !sound.contains(&key(line))).map(|it| it.0)
}

/// A line of code as it stands in the file.
struct Row<'a> {
    line: Rc<Line>,
    /// That of its text, which may start with code bytes, and that of its code.
    indents: (usize, u8),
    /// The empty lines and comments after it.
    gap: Vec<&'a [u8]>,
}

/// The instructions and the data.
fn with_doubts(listing: &Listing<'_>, function: &Function) -> Vec<(Rc<Line>, Option<Doubt>)> {
    let mut rows: Vec<Row<'_>> = Vec::new();
    for text in lines(listing.body()) {
        match Function::parse(text, function.dialect).lines.pop() {
            Some(line) => rows.push(Row { indents: (indent(text), line.indent), line, gap: Vec::new() }),
            None => rows.last_mut().into_iter().for_each(|row| row.gap.push(text)),
        }
    }
    let mut counts = HashMap::<_, usize>::default();
    rows.iter().filter(|row| row.line.is_instruction()).for_each(|row| *counts.entry(row.indents).or_default() += 1);
    let usual = counts.into_iter().max_by_key(|&(indents, count)| (count, indents)).map(|(indents, _)| indents);
    let is_out_of_line = |row: &Row<'_>| row.line.kind == LineKind::Instruction && Some(row.indents) != usual;
    let is_data = |row: &Row<'_>| row.line.kind == LineKind::Data;
    // A Checked JIT, whose trailer says more than the size, leaves two lines empty after the data.
    let is_checked = listing.trailer_figures().contains(&b',');
    let doubt = |(at, row): (usize, &Row<'_>)| {
        let (next, blanks) = (rows.get(at + 1), row.gap.iter().take_while(|text| is_blank(text)).count());
        let allowed = match next {
            None if is_data(row) => 1 + usize::from(is_checked),
            _ if next.is_some_and(|next| next.line.kind == row.line.kind) || blanks < row.gap.len() => 0,
            _ => 1,
        };
        let has_gap = blanks > allowed || row.gap.first().is_some_and(|text| is_torn_comment(text));
        let is_misplaced = !is_plain_instruction(&row.line)
            && (is_out_of_line(row)
                || next.is_some_and(|next| is_out_of_line(next) || is_data(next) && row.gap.is_empty())
                || rows[..at].last().is_some_and(is_data));
        (row.line.clone(), is_misplaced.then_some(Doubt::Misplaced).or(has_gap.then_some(Doubt::Gap)))
    };
    rows.iter().enumerate().filter(|(_, row)| row.line.kind != LineKind::Label).map(doubt).collect()
}

fn indent(text: &[u8]) -> usize {
    text.len() - text.trim_ascii_start().len()
}

/// It could not be a word of a program's output, nor the operands that such a word cut off.
fn is_plain_instruction(line: &Line) -> bool {
    let has_no_operands = line.text.trim_ascii() == line.mnemonic();
    line.kind != LineKind::Instruction
        || line.operands.iter().any(|operand| !matches!(operand, Operand::Immediate | Operand::Named(_)))
        || has_no_operands && line.operation != Operation::Other
        || line.operation == Operation::Padding
}

fn is_torn_comment(text: &[u8]) -> bool {
    let comment = text.trim_ascii_start();
    let starts = comment.starts_with(b"; ") || comment.starts_with(b"// ");
    starts && indent(text) < COMMENT_INDENT
}

/// Output without a line break shows only in a line that is the partner's with text put in: dots, or text that makes
/// a register, a number or a label unreadable.
fn with_insertion<'f>(listing: &Listing<'_>, partner: &Listing<'_>, function: &'f Function) -> Option<&'f Rc<Line>> {
    if listing.body().len() <= partner.body().len() {
        return None;
    }
    let theirs = Function::parse(partner.body(), function.dialect).lines;
    let is_spliced = |line: &Line, other: &Line| {
        let (own, theirs) = (line.text.as_bytes(), other.text.as_bytes());
        let start = own.iter().zip(theirs).take_while(|(one, other)| one == other).count();
        let inserted = own[start..].strip_suffix(&theirs[start..]).unwrap_or_default().trim_ascii();
        !inserted.is_empty() && (inserted.iter().all(|&byte| byte == b'.') || line.values() < other.values())
    };
    let pairs = function.lines.iter().zip(&theirs).filter(|_| theirs.len() == function.lines.len());
    pairs.filter(|(line, other)| !line.reads_like(other)).find(|(line, other)| is_spliced(line, other)).map(|it| it.0)
}
