//! Cuts a line's code into words, numbers and marks.

use std::ops::Range;

use super::isa::Register;
use super::{Dialect, Local};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Token<'a> {
    Word(&'a str),
    Register(Register, &'a str),
    /// By value, so that `28H` and `0x28` are equal.
    Number(u64),
    Local(Local),
    Symbol,
    Mark(u8),
}

/// The tokens of `text[within]`, each with its place. `symbol` is one token, whatever it holds.
pub fn tokens<'a>(
    text: &'a str,
    within: Range<usize>,
    symbol: Option<Range<usize>>,
    dialect: Dialect,
) -> impl Iterator<Item = (Token<'a>, Range<usize>)> {
    let bytes = &text.as_bytes()[..within.end];
    let mut at = within.start;
    let symbol = symbol.filter(|symbol| symbol.end <= within.end).unwrap_or(usize::MAX..usize::MAX);
    std::iter::from_fn(move || {
        while at != symbol.start && bytes.get(at)?.is_ascii_whitespace() {
            at += 1;
        }
        let start = at;
        if start == symbol.start && !symbol.is_empty() {
            at = symbol.end;
            return Some((Token::Symbol, symbol.clone()));
        }
        let is_in_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii();
        while at != symbol.start && bytes.get(at).is_some_and(|&byte| is_in_word(byte)) {
            at += 1;
        }
        if at == start {
            at += 1;
            return Some((Token::Mark(*bytes.get(start)?), start..at));
        }
        Some((classify(&text[start..at], dialect), start..at))
    })
}

fn classify(word: &str, dialect: Dialect) -> Token<'_> {
    let known = match word.as_bytes()[0] {
        b'0'..=b'9' => number(word).map(Token::Number),
        b'A'..=b'Z' => (dialect.syntax.local)(word).map(Token::Local).or_else(|| number(word).map(Token::Number)),
        _ => (dialect.isa.table().register)(word).map(|register| Token::Register(register, word)),
    };
    known.unwrap_or(Token::Word(word))
}

fn number(word: &str) -> Option<u64> {
    let is_upper_hex = |digits: &&str| digits.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'A'..=b'F'));
    match word.strip_prefix("0x").or_else(|| word.strip_suffix(['H', 'h']).filter(is_upper_hex)) {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        // The `05` of `1.05` is not 5.
        None if word.len() > 1 && word.starts_with('0') => None,
        None => word.parse().ok(),
    }
}
