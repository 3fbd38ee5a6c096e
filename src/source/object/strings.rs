//! Knows strings by their looks, where nothing says what some bytes are.

use std::ops::Range;

/// So many zeros in a row are taken for padding between two things.
const PADDING: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Text {
    /// The bytes of one letter.
    pub width: usize,
    pub letters: usize,
}

impl Text {
    /// With the final zero.
    pub fn length(self) -> usize {
        (self.letters + 1) * self.width
    }
}

pub fn is_text(byte: u8) -> bool {
    matches!(byte, 7..=13 | 0x1b | b' '..=b'~' | 0x80..=0xf4)
}

/// The string that the bytes start with, which may be empty. One wide letter cannot be told from a narrow one.
pub fn at_start(bytes: &[u8]) -> Option<Text> {
    let wide = |width: usize| {
        let is_letter = |unit: &&[u8]| matches!(unit[0], b'\t' | b'\n' | b' '..=b'~') && is_blank(&unit[1..]);
        let letters = bytes.chunks_exact(width).take_while(is_letter).count();
        let is_ended = || bytes.get(letters * width..(letters + 1) * width).is_some_and(is_blank);
        (letters > 1 && is_ended()).then_some(Text { width, letters })
    };
    wide(4).or_else(|| wide(2)).or_else(|| narrow_at_start(bytes))
}

pub fn narrow_at_start(bytes: &[u8]) -> Option<Text> {
    let letters = bytes.iter().position(|&byte| !is_text(byte))?;
    (bytes[letters] == 0).then_some(Text { width: 1, letters })
}

/// The length of a string with unusual letters, whose end from `cut` on is plain text that other code uses too.
pub fn length_with_shared_end(bytes: &[u8], cut: usize) -> Option<usize> {
    let (head, tail) = bytes.split_at_checked(cut)?;
    [4, 2, 1].into_iter().filter(|&width| cut >= 2 * width && cut.is_multiple_of(width)).find_map(|width| {
        let length = plain_length(tail, width)?;
        let mut letters = head.chunks(width).map(letter);
        let is_head_text = || match width {
            1 => letters.filter(|&it| is_plain(it)).count() * 3 >= cut * 2,
            _ => letters.all(|it| is_plain(it) || char::from_u32(it).is_some_and(char::is_alphabetic)),
        };
        (is_head_text() && may_be_unended(head, width)).then_some(cut + length)
    })
}

/// The length of the ASCII string that the bytes start with, with its final zero. None for an empty one.
pub fn plain_length(bytes: &[u8], width: usize) -> Option<usize> {
    let letters = bytes.chunks_exact(width).map(letter).take_while(|&it| is_plain(it)).count();
    let end = letters * width..(letters + 1) * width;
    (letters > 0 && is_blank(bytes.get(end.clone())?)).then_some(end.end)
}

fn is_plain(letter: u32) -> bool {
    letter < 0x80 && is_text(letter as u8)
}

/// Whether some bytes could be the first letters of a string, in any language.
pub fn may_be_unended(bytes: &[u8], width: usize) -> bool {
    let is_letter = |unit: &[u8]| !is_blank(unit) && char::from_u32(letter(unit)).is_some();
    // A narrow string and its zero would pass for 16-bit letters, but not for those of one alphabet.
    let is_one_alphabet = || {
        let blocks: Vec<_> = bytes.iter().skip(1).step_by(2).filter(|&&block| block != 0).collect();
        blocks.len() > 1 && blocks.iter().all(|&block| block == blocks[0])
    };
    let may_be_narrow = || memchr::memchr(0, bytes).is_some_and(|zero| is_blank(&bytes[zero..]));
    bytes.len().is_multiple_of(width) && bytes.chunks(width).all(is_letter) && (!may_be_narrow() || is_one_alphabet())
}

/// Such wide letters are far more likely to be a table of small numbers.
pub fn has_wide_controls(bytes: &[u8], width: usize) -> bool {
    width > 1 && bytes.chunks(width).map(letter).any(|letter| letter < 0x20 && !is_text(letter as u8))
}

fn letter(unit: &[u8]) -> u32 {
    unit.iter().rev().fold(0, |letter, &byte| letter << 8 | u32::from(byte))
}

pub fn is_blank(bytes: &[u8]) -> bool {
    bytes.iter().all(|&byte| byte == 0)
}

/// Up to the last byte that is not zero.
pub fn length_without_zeros(bytes: &[u8]) -> usize {
    bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)
}

/// Cuts bytes where a linker could have joined them: into strings, and what lies between those, without padding.
pub fn pieces(bytes: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let start = at + bytes[at..].iter().position(|&byte| byte != 0)?;
        let starts_another = |&next: &usize| {
            let rest = &bytes[next..];
            is_blank(&rest[..rest.len().min(PADDING)])
                || bytes[next - 1] == 0 && at_start(rest).is_some_and(|text| text.letters > 2)
        };
        at = match at_start(&bytes[start..]) {
            Some(text) => start + text.length(),
            None => (start + 1..bytes.len()).find(starts_another).unwrap_or(bytes.len()),
        };
        Some(start..start + bytes[start..at].iter().rposition(|&byte| byte != 0)? + 1)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_narrow_string_and_its_zero_are_no_wide_letters() {
        assert!(!may_be_unended(b"\x01\x02\n\0", 2) && !may_be_unended(b"\x01\x02\n\0", 4));
        assert!(!may_be_unended(&[101.0_f32, 120.0].map(f32::to_le_bytes).concat(), 4));
        assert!(may_be_unended(&Vec::from_iter("Новый ".encode_utf16().flat_map(u16::to_le_bytes)), 2));
    }

    #[test]
    fn pieces_are_strings_of_any_width_and_what_lies_between() {
        let parts: [&[u8]; 5] = [b"one", b"w\0\0\0i\0\0\0d\0\0\0e", b"\x01\0\0\0\x02", b"two", b"h\0i"];
        for padding in [4 + 3, 20] {
            let bytes = parts.map(|part| [part, &vec![0; padding]].concat()).concat();
            assert_eq!(pieces(&bytes).map(|piece| &bytes[piece]).collect::<Vec<_>>(), parts);
        }
    }
}
