//! A function's stable hash. It is taken from the text, since the keys of a line may change with any release.

use super::{Address, Entry, Noise, Rules, Source};
use crate::asm::{Function, Line, Operation, Token};
use crate::model::CodeHash;

#[derive(Debug, Clone, Copy)]
pub struct Hashes {
    /// Of the code without what depends on where it was placed.
    pub code: CodeHash,
    /// Of its addresses, if it has any. Where padding follows from place, this is of all its code.
    pub addresses: Option<CodeHash>,
}

pub fn hashes_of_one_side<S: Source>(entry: &Entry<'_, S>) -> Hashes {
    hashes(entry, &S::decode(entry, None, Rules::default()))
}

pub(super) fn hashes<S: Source>(entry: &Entry<'_, S>, function: &Function) -> Hashes {
    let addresses = S::Noise::addresses(entry, function);
    let lines = || function.lines().iter().copied().enumerate();
    let whole = hash(entry.bytes, lines(), &addresses);
    if S::PADS_BY_PLACE {
        // Padding follows from an address, and is hashed apart like one.
        let is_work = |(_, line): &(usize, &Line)| line.operation != Operation::Padding;
        return Hashes { code: hash(0, lines().filter(is_work), &[]), addresses: Some(whole) };
    }
    let numbers: Vec<u8> = addresses.iter().flat_map(|address| address.number.to_le_bytes()).collect();
    Hashes { code: whole, addresses: (!numbers.is_empty()).then(|| CodeHash::of(&numbers)) }
}

fn hash<'a>(bytes: u32, lines: impl Iterator<Item = (usize, &'a Line)>, mut rest: &[Address]) -> CodeHash {
    let mut digests = Vec::with_capacity(lines.size_hint().0 + 1);
    digests.push(u64::from(bytes).to_le_bytes());
    for (at, line) in lines {
        let own;
        (own, rest) = rest.split_at(rest.iter().take_while(|address| address.line == at).count());
        digests.push(if own.is_empty() { line.digest } else { digest_with_stand_ins(line, own) }.to_le_bytes());
    }
    CodeHash::of(digests.as_flattened())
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
