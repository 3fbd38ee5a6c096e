//! Output whose line break garbles nothing still leaves the rest of the JIT's line behind, as an empty line, a lone
//! comment or an oddly indented line. People and the JIT's options add those too, so the line itself must also look
//! as if something was added to it.

use foldhash::{HashMap, HashSet};

use super::{instructions, is_blank, is_double_spaced, is_encoded, lines, without_numbers};
use crate::asm::{Function, Line, LineKind, Operand, Operation, Token};
use crate::source::dotnet::listing::{FIRST_LABELS, Listing};

/// A comment that the JIT gives a line of its own within a block is indented by more.
const COMMENT_INDENT: usize = 16;
/// Each is held against all the partner's lines.
const MOST_DOUBTS: usize = 16;

/// A Release JIT ends each block with a line of one space and its data with an empty one, and adds no other lines.
pub fn is_plainly_whole(listing: &Listing<'_>, function: &Function) -> bool {
    let Some((first, start)) = instructions(function).next().zip(FIRST_LABELS.find(listing.body())) else {
        return false;
    };
    let code = &listing.body()[start + 1..];
    let data = function.lines().iter().rev().take_while(|line| line.kind == LineKind::Data && !line.is_garbled).count();
    let (mut labels, mut are_in_line) = (0, true);
    for line in &function.lines()[..function.lines().len() - data] {
        labels += usize::from(line.kind == LineKind::Label);
        are_in_line &= !line.is_garbled;
        are_in_line &=
            (line.kind == LineKind::Label) | (line.kind == LineKind::Instruction) & (line.indent == first.indent);
    }
    let endings: [&[u8]; 2] = if data > 0 { [b"\n\n", b"\n\r\n"] } else { [b"\n \n", b"\n \r\n"] };
    are_in_line
        && endings.iter().any(|ending| code.ends_with(ending))
        && lines(code).nth(1).is_some_and(|text| text.starts_with(first.text.as_bytes()))
        && memchr::memchr_iter(b'\n', code).count() == function.lines().len() + labels + usize::from(data > 0)
}

/// What is odd about a line of code.
#[derive(Clone, Copy, PartialEq)]
enum Doubt {
    EmptyLineAfter,
    CommentAfter,
    /// It is not plainly an instruction, and it stands among the data, or it or the next is oddly indented.
    Misplaced,
}

pub fn find<'f>(listing: &Listing<'_>, partner: Option<&Listing<'_>>, function: &'f Function) -> Option<&'f Line> {
    let own = with_doubts(listing, function);
    own.iter().find_map(|(_, doubt)| *doubt)?;
    let theirs = partner.map_or_else(Vec::new, |partner| with_doubts(partner, function));
    let key = |line: &Line| (line.keys.exact, line.keys.note, Vec::from_iter(line.labels()));
    let sound: HashSet<_> = own.iter().chain(&theirs).filter(|it| it.1.is_none()).map(|it| key(it.0)).collect();
    // Several empty lines are how the file was saved.
    let is_spaced =
        own.iter().filter(|it| it.1 == Some(Doubt::EmptyLineAfter)).count() > 1 || is_double_spaced(listing);
    let extends = |line: &Line, other: &str| {
        line.text.trim_ascii().len() > other.len()
            && without_numbers(line.text.trim_ascii()).starts_with(&without_numbers(other))
    };
    let kept: HashSet<_> = own.iter().filter(|it| it.1.is_none()).map(|it| key(it.0)).collect();
    let gone = || theirs.iter().filter(|(other, _)| !kept.contains(&key(other)));
    let is_broken = |(line, doubt): &&(&Line, Option<Doubt>)| match doubt {
        None => false,
        _ if sound.contains(&key(line)) => false,
        Some(Doubt::Misplaced) => true,
        Some(Doubt::CommentAfter) => gone().any(|(other, doubt)| {
            doubt.is_none()
                && other.code() != other.text.trim_ascii()
                && (extends(line, other.code()) || line.code() == other.code())
        }),
        Some(Doubt::EmptyLineAfter) if is_spaced => false,
        // Where both sides write the same output, it lands in the same place.
        Some(Doubt::EmptyLineAfter) => {
            ends_in_strange_word(line)
                || gone().any(|(other, its_doubt)| {
                    its_doubt == doubt && other.mnemonic() == line.mnemonic() && key(other) != key(line)
                        || extends(line, other.text.trim_ascii())
                })
        }
    };
    own.iter().filter(|(_, doubt)| doubt.is_some()).take(MOST_DOUBTS).find(is_broken).map(|&(line, _)| line)
}

/// Only a condition, a shift or the kind of a barrier ends an instruction in a plain word.
fn ends_in_strange_word(line: &Line) -> bool {
    let has_values = line.operands.iter().any(|operand| !matches!(operand, Operand::Named(_)));
    has_values
        && !matches!(line.operands.last(), Some(Operand::Named(_)))
        && matches!(line.tokens().last(), Some((Token::Word(word), _)) if word.len() > 3 && word.ends_with(char::is_alphabetic))
}

/// A line of code as it stands in the file.
struct Row<'a, 'f> {
    line: &'f Line,
    /// That of its text, which may start with code bytes, and that of its code.
    indents: (usize, u8),
    /// The empty lines and comments after it.
    gap: Vec<&'a [u8]>,
}

/// The instructions and the data.
fn with_doubts<'f>(listing: &Listing<'_>, function: &'f Function) -> Vec<(&'f Line, Option<Doubt>)> {
    let mut rows: Vec<Row<'_, '_>> = Vec::new();
    for text in lines(listing.body()) {
        match function.lines_of(text).pop() {
            Some(line) => rows.push(Row { indents: (indent(text), line.indent), line, gap: Vec::new() }),
            None => rows.last_mut().into_iter().for_each(|row| row.gap.push(text)),
        }
    }
    let mut counts = HashMap::<_, usize>::default();
    rows.iter().filter(|row| is_encoded(row.line)).for_each(|row| *counts.entry(row.indents).or_default() += 1);
    let usual = counts.into_iter().max_by_key(|&(indents, count)| (count, indents)).map(|(indents, _)| indents);
    let is_out_of_line = |row: &Row<'_, '_>| is_encoded(row.line) && Some(row.indents) != usual;
    let is_data = |row: &Row<'_, '_>| row.line.kind == LineKind::Data;
    // A Checked JIT, whose trailer says more than the size, leaves two lines empty after the data.
    let is_checked = listing.trailer_figures().contains(&b',');
    let doubt = |(at, row): (usize, &Row<'_, 'f>)| {
        let (next, blanks) = (rows.get(at + 1), row.gap.iter().take_while(|text| is_blank(text)).count());
        let allowed = match next {
            None if is_data(row) => 1 + usize::from(is_checked),
            _ if next.is_some_and(|next| next.line.kind == row.line.kind) || blanks < row.gap.len() => 0,
            _ => 1,
        };
        let is_misplaced = !is_plain_instruction(row.line)
            && (is_out_of_line(row)
                || next.is_some_and(|next| is_out_of_line(next) || is_data(next) && row.gap.is_empty())
                || rows[..at].last().is_some_and(is_data));
        let doubt = match row.gap.first() {
            _ if is_misplaced => Some(Doubt::Misplaced),
            _ if blanks > allowed => Some(Doubt::EmptyLineAfter),
            first => first.filter(|text| is_torn_comment(text)).map(|_| Doubt::CommentAfter),
        };
        (row.line, doubt)
    };
    rows.iter().enumerate().filter(|(_, row)| row.line.kind != LineKind::Label).map(doubt).collect()
}

fn indent(text: &[u8]) -> usize {
    text.len() - text.trim_ascii_start().len()
}

/// It could not be a word of a program's output, nor the operands that such a word cut off.
fn is_plain_instruction(line: &Line) -> bool {
    line.kind != LineKind::Instruction
        || line.operands.iter().any(|operand| !matches!(operand, Operand::Immediate | Operand::Named(_)))
        || line.code() == line.mnemonic() && matches!(line.operation, Operation::Return | Operation::Trap)
        || line.operation == Operation::Padding
}

fn is_torn_comment(text: &[u8]) -> bool {
    let comment = text.trim_ascii_start();
    let starts = comment.starts_with(b"; ") || comment.starts_with(b"// ");
    starts && indent(text) < COMMENT_INDENT
}
