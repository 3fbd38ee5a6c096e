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

/// What no instruction set has in its operands, though a name may.
pub fn has_garbled_operands(mnemonic: &str, operands: &str) -> bool {
    let words = || operands.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let is_bad_number = |word: &str| {
        word.strip_prefix("0x").is_some_and(|it| it.len() > 16 || !it.bytes().all(|byte| byte.is_ascii_hexdigit()))
    };
    let lacks_comma = |(word, next): (&str, &str)| {
        word.bytes().all(|byte| byte.is_ascii_digit()) && next.starts_with(char::is_alphanumeric)
    };
    let spaced = || operands.split_ascii_whitespace();
    mnemonic != "align"
        && !operands.contains([':', '\'', '"'])
        && (operands.contains("..")
            || operands.split('%').skip(1).any(|after| !after.starts_with(char::is_alphabetic))
            || operands.split(']').skip(1).any(|after| after.starts_with(|c: char| c.is_ascii_digit()))
            || operands.starts_with("ptr ")
            || operands.contains(|c: char| c.is_ascii_control() && c != '\t')
            || words().any(is_bad_number)
            || spaced().zip(spaced().skip(1)).any(lacks_comma))
}
