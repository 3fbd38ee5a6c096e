//! A function's stable hash. It is taken from the text, since the keys of a line may change with any release.

use std::iter::once;

use super::{Address, Entry, Noise, Rules, Source};
use crate::asm::{Function, Line, Operation, Token};
use crate::model::CodeHash;

#[derive(Debug, Clone, Copy)]
pub struct Hashes {
    /// Of the code without what depends on where it was placed.
    pub code: CodeHash,
    /// Of its addresses, if it has any. In a whole program it is of all its code, padding included.
    pub addresses: Option<CodeHash>,
}

pub fn hashes_of_one_side<S: Source>(entry: &Entry<'_, S>) -> Hashes {
    hashes(entry, &S::decode(entry, None, Rules::default()))
}

pub(super) fn hashes<S: Source>(entry: &Entry<'_, S>, function: &Function) -> Hashes {
    let lines = function.lines();
    let addresses = S::Noise::addresses(entry, function);
    let mut all = digests(entry.bytes, lines.iter());
    for own in addresses.chunk_by(|one, other| one.line == other.line) {
        all[own[0].line + 1] = digest_with_stand_ins(lines[own[0].line], own).to_le_bytes();
    }
    let whole = CodeHash::of(all.as_flattened());
    if S::IS_WHOLE_PROGRAM {
        // Padding follows from an address, and is hashed apart like one.
        let work = digests(0, lines.iter().filter(|line| line.operation != Operation::Padding));
        return Hashes { code: CodeHash::of(work.as_flattened()), addresses: Some(whole) };
    }
    let numbers: Vec<u8> = addresses.iter().flat_map(|address| address.number.to_le_bytes()).collect();
    Hashes { code: whole, addresses: (!numbers.is_empty()).then(|| CodeHash::of(&numbers)) }
}

/// The size, and then each line's digest.
fn digests<'a>(bytes: u32, lines: impl Iterator<Item = &'a &'a Line>) -> Vec<[u8; 8]> {
    once(bytes.into()).chain(lines.map(|line| line.digest)).map(u64::to_le_bytes).collect()
}

fn digest_with_stand_ins(line: &Line, addresses: &[Address]) -> u64 {
    let mut code = Vec::with_capacity(line.text.len());
    for (token, place) in line.tokens() {
        match addresses.iter().find(|address| token == Token::Number(address.number)) {
            Some(address) => code.extend(address.stand_in.to_le_bytes()),
            None => code.extend(line.text[place].bytes()),
        }
        code.push(b' ');
    }
    line.digest_with(&code)
}
