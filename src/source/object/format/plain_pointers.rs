//! Nothing marks the pointers of a program that is linked for one address, so they are known by their looks.

use crate::source::object::image::{Holds, Image, Place, Relocation, Section};

pub fn find(image: &Image<'_>, known: &[Relocation]) -> Vec<Relocation> {
    let width = usize::from(image.pointer_width);
    let filled: foldhash::HashSet<u64> = known.iter().map(|relocation| relocation.at).collect();
    let is_data = |section: &Section<'_>| {
        let names = [".rodata", ".data", ".bss"];
        section.holds == Holds::Got || names.iter().any(|name| section.name.starts_with(name.as_bytes()))
    };
    let points = |word: &[u8]| {
        let section = image.section_at(image.number(word));
        section.is_some_and(|section| matches!(section.holds, Holds::Code | Holds::Stubs) || is_data(section))
    };
    let is_letter = |byte: &u8| matches!(byte, b'\t' | b'\n' | b' '..=b'~');
    let is_number = |word: &[u8]| word.iter().any(|byte| *byte != 0 && !is_letter(byte));
    let may_be_text = |word: &[u8]| word.iter().skip_while(|byte| is_letter(byte)).all(|&byte| byte == 0);
    let named: foldhash::HashSet<u64> = image.symbols.iter().filter_map(|symbol| symbol.address).collect();
    let is_start = |address: u64| {
        let starts_string = match image.bytes_from(address.wrapping_sub(1)) {
            [0, first, ..] => is_letter(first),
            [before, rest @ ..] => !is_letter(before) && rest.get(..8).is_some_and(|rest| rest.iter().all(is_letter)),
            [] => false,
        };
        named.contains(&address) || starts_string && !image.is_code(address)
    };
    let mut found = Vec::new();
    for section in image.sections.iter().filter(|section| is_data(section)) {
        let words: Vec<&[u8]> = section.bytes.chunks_exact(width).collect();
        for (index, word) in words.iter().enumerate().filter(|(_, word)| {
            points(word) || section.holds == Holds::Got && image.number(word) > 0xffff && image.number(word) < 1 << 31
        }) {
            // Three letters and a zero make a likely address too. Real pointers seldom come alone.
            let before = index.checked_sub(1).map_or(&[][..], |before| words[before]);
            let mut near = words[index.saturating_sub(8)..].iter().take(17);
            // Short strings are not padded to eight bytes, so two such words in a row are a table.
            let is_in_table = width == 8 && (points(before) || words.get(index + 1).is_some_and(|next| points(next)));
            let is_mid_function = image.is_code(image.number(word)) && width == 8;
            let ends_text = before.last().is_some_and(is_letter) && !is_number(word);
            let is_text = section.holds == Holds::Constants
                && (ends_text && !(is_start(image.number(word)) && is_number(before))
                    || may_be_text(word)
                        && !is_in_table
                        && !is_start(image.number(word))
                        && (is_mid_function || !near.any(|near| points(near) && !may_be_text(near))));
            let at = section.address + (index * width) as u64;
            let is_split = (at + 1..at + width as u64).any(|inside| named.contains(&inside));
            if !is_text && !is_split && !filled.contains(&at) {
                found.push(Relocation::pointer(at, Place::Address(image.number(word)), image.pointer_width));
            }
        }
    }
    found
}
