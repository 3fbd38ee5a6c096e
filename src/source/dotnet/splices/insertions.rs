//! Output without a line break shows only as text that was put into one of the partner's lines, and that no change of
//! code could have put there.

use super::without_numbers;
use crate::asm::{Function, Line, Token};
use crate::source::dotnet::listing::Listing;

/// The words that the JIT may add to an operand with no comma before them, besides sizes that end in `word`.
const OPERAND_WORDS: [&str; 5] = ["ptr", "byte", "short", "reloc", "offset"];

pub fn find<'f>(listing: &Listing<'_>, partner: &Listing<'_>, function: &'f Function) -> Option<&'f Line> {
    if listing.bytes != partner.bytes || listing.body().len() <= partner.body().len() {
        return None;
    }
    let theirs = function.lines_of(partner.body());
    let pairs = function.lines().iter().zip(&theirs).filter(|_| theirs.len() == function.lines().len());
    let mut longer = pairs.filter(|(line, other)| line.code().len() > other.code().len());
    longer.find(|(line, other)| is_spliced(line, other)).map(|(&line, _)| line)
}

fn is_spliced(line: &Line, other: &Line) -> bool {
    let count = |line: &Line, test: &dyn Fn(Token<'_>) -> bool| line.tokens().filter(|(token, _)| test(*token)).count();
    let is_value = |token: Token<'_>| matches!(token, Token::Register(..) | Token::Number(_) | Token::Local(_));
    let is_strange = |token: Token<'_>| match token {
        Token::Word(word) => {
            !word.ends_with("word") && !OPERAND_WORDS.iter().any(|known| known.eq_ignore_ascii_case(word))
        }
        _ => false,
    };
    let masked = [line, other].map(|line| without_numbers(line.code()));
    let texts = [[line.code(), other.code()], [&masked[0], &masked[1]]];
    texts.into_iter().find_map(|[own, theirs]| inserted(own.as_bytes(), theirs.as_bytes())).is_some_and(|text| {
        let is_operand = text.trim_ascii().first().is_none_or(|first| b",{/+[".contains(first));
        if other.symbol().is_some() {
            is_no_part_of_a_name(text)
        } else {
            text.trim_ascii().starts_with(b".") && !text.iter().any(u8::is_ascii_alphanumeric)
                || count(line, &is_value) < count(other, &is_value)
                || !is_operand && count(line, &is_strange) > count(other, &is_strange)
                || !is_operand && text.ends_with(b" ") && count(line, &is_value) > count(other, &is_value)
        }
    })
}

/// Whether a listing's name is that of another with output put into it.
pub fn is_in_name(listing: &Listing<'_>, other: &Listing<'_>) -> bool {
    inserted(listing.header_name(), other.header_name()).is_some_and(is_no_part_of_a_name)
}

/// What `own` has more, if it is otherwise the same text.
fn inserted<'a>(own: &'a [u8], theirs: &[u8]) -> Option<&'a [u8]> {
    let start = own.iter().zip(theirs).take_while(|(one, other)| one == other).count();
    own[start..].strip_suffix(&theirs[start..]).filter(|text| !text.trim_ascii().is_empty())
}

fn is_no_part_of_a_name(text: &[u8]) -> bool {
    // A tier's name has a space, and may gain a word.
    let is_tier = text.trim_ascii() == b"Instrumented" || text.starts_with(b" with ") || text.starts_with(b" (");
    !is_tier && text.iter().any(|&byte| byte <= b' ' || byte == b'%')
        || text.iter().all(|&byte| byte == b'.')
        || text.windows(3).any(|three| three == b"...")
}
