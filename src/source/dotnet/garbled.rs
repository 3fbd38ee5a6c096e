//! What no JIT writes on a line, so that other text must have landed there.

use super::names::local;
use crate::asm::LineKind;

pub fn is_garbled(kind: LineKind, first: &str, code: &str) -> bool {
    let count = |mark: u8| code.bytes().filter(|&byte| byte == mark).count();
    match kind {
        LineKind::Label if first.starts_with("G_M") => local(first.trim_end_matches(':')).is_none(),
        LineKind::Label => !["L_M", "J_M", "IG", "RWD"].iter().any(|start| first.starts_with(start)),
        LineKind::Instruction => {
            let is_mnemonic =
                first.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"._{}".contains(&byte));
            // Marks alone, such as the `...` of a shortened listing, are no word of a program's output.
            (!is_mnemonic && code.contains(char::is_alphanumeric))
                || first.starts_with(|c: char| c.is_ascii_digit())
                || count(b'[') != count(b']')
                || count(b'(') != count(b')')
        }
        LineKind::Data => {
            let mut words = code.split_ascii_whitespace().skip_while(|word| local(word).is_some());
            !matches!((words.next(), words.next()), (Some("db" | "dw" | "dd" | "dq"), Some(_)))
        }
        LineKind::Table => false,
    }
}

/// What no instruction set has in its operands, though a name or a string may.
pub fn has_garbled_operands(mnemonic: &str, operands: &str) -> bool {
    if mnemonic == "align" || memchr::memchr3(b':', b'\'', b'"', operands.as_bytes()).is_some() {
        return false;
    }
    let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let mut rest = operands.as_bytes();
    let mut is_garbled = operands.starts_with("ptr ");
    let mut follows_space = true;
    while !rest.is_empty() {
        let (part, after) = rest.split_at(rest.iter().take_while(|byte| is_in_word(byte)).count().max(1));
        is_garbled |= match (part, after.first()) {
            ([b'.'], Some(b'.')) | ([b']'], Some(b'0'..=b'9')) => true,
            ([b'%'], next) => !next.is_some_and(u8::is_ascii_alphabetic),
            ([b'0', b'x', digits @ ..], _) => digits.len() > 16 || !digits.iter().all(u8::is_ascii_hexdigit),
            // A number, and then another operand with no comma before it.
            ([b'0'..=b'9', ..], Some(b' ' | b'\t')) if follows_space => {
                part.iter().all(u8::is_ascii_digit) && after.trim_ascii_start().first().is_some_and(is_in_word)
            }
            _ => part[0].is_ascii_control() && part[0] != b'\t',
        };
        (rest, follows_space) = (after, part[0].is_ascii_whitespace());
    }
    is_garbled
}
