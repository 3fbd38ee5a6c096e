//! The words for where a reference leads: a name, a string or a number.

use std::fmt::Write;
use std::ops::Range;

use super::Show;
use crate::model::Side;
use crate::source::object::arch::{Reference, Usage};
use crate::source::object::changes::output_name;
use crate::source::object::image::{Image, Via, without_trailing_zeros};
use crate::source::object::names::short_hash;
use crate::source::object::pieces::{self, Id, Kind, Piece, Place, Unit};

/// A constant is cut after about this many characters. A digest of the whole then tells it from others.
const LONGEST: usize = 100;
/// So many pointers are followed from one constant to the next.
const DEEPEST: u8 = 2;

impl Show<'_> {
    /// `owner` is the piece that holds the reference.
    pub(super) fn target(&self, side: Side, owner: Id, reference: &Reference) -> String {
        let mut text = String::new();
        self.write_target(side, owner, reference, DEEPEST, &mut text);
        text
    }

    fn write_target(&self, side: Side, owner: Id, reference: &Reference, depth: u8, out: &mut String) {
        let unit = self.sides[side].unit(owner);
        let resolved = unit.resolve(reference);
        let mark = || unit.image.marks_at(resolved.address?).next();
        let is_vague = |piece: &Piece| matches!(piece.kind, Kind::Padding | Kind::Linker) && piece.names.is_empty();
        let offset = match resolved.place {
            Place::Import(index, offset) => {
                out.push_str(&self.spelled(unit.image.symbol(index).spelling));
                offset
            }
            Place::Piece(index, offset) if !is_vague(&unit.pieces[index as usize]) => {
                let usage = if resolved.via == Via::Got { Usage::Address } else { reference.usage };
                self.write_piece(side, owner.with(index), offset, usage, depth, out)
            }
            _ if let Some(mark) = mark() => {
                out.push_str(&self.spelled(mark.spelling));
                0
            }
            _ if let Some((index, offset)) = resolved.address.and_then(|address| ending_before(unit, address)) => {
                self.write_piece(side, owner.with(index), offset, Usage::Address, 0, out)
            }
            Place::Piece(index, offset) => self.write_piece(side, owner.with(index), offset, Usage::Address, 0, out),
            Place::Outside(address) => write!(out, "address {address:#x}").map_or(0, |()| 0),
        };
        if offset != 0 {
            let _ = write!(out, "{}{:#x}", if offset < 0 { '-' } else { '+' }, offset.unsigned_abs());
        }
        let _ = match resolved.via {
            Via::Direct => Ok(()),
            Via::Got => write!(out, "@got"),
            Via::ThreadLocal => write!(out, "@tls"),
            Via::Other(number) => write!(out, "@reloc{number}"),
        };
    }

    /// Returns the offset that is still to be shown.
    fn write_piece(&self, side: Side, id: Id, offset: i64, usage: Usage, depth: u8, out: &mut String) -> i64 {
        let unit = self.sides[side].unit(id);
        let piece = &self.sides[side][id];
        if piece.kind == Kind::Function || !piece.names.is_empty() {
            out.push_str(&self.name(side, id));
            return offset;
        }
        let is_inside = (0..piece.size()).contains(&(offset as u64));
        let start = piece.range.start + if is_inside { offset as u64 } else { 0 };
        let is_literal = || !piece.references.is_empty() || pieces::string_length(unit.bytes(piece), 4).is_some();
        match usage {
            _ if piece.kind != Kind::Unnamed || !unit.is_anonymous(piece) && !is_literal() => {
                out.push_str(&output_name(unit.section(piece)));
                return 0;
            }
            Usage::Access(length) if piece.references_in(&(start..start + u64::from(length))).is_empty() => {
                out.push_str("const 0x");
                let bytes = unit.section(piece).bytes_in(&(start..start + u64::from(length)));
                if unit.image.is_big_endian { write_hex(bytes.iter(), out) } else { write_hex(bytes.iter().rev(), out) }
            }
            _ if depth == DEEPEST => {
                let text = || self.constant(side, id, start..piece.range.end, depth);
                out.push_str(&self.constants.get((side, id, start), text));
            }
            _ => out.push_str(&self.constant(side, id, start..piece.range.end, depth)),
        }
        if is_inside { 0 } else { offset }
    }

    fn constant(&self, side: Side, id: Id, range: Range<u64>, depth: u8) -> String {
        let unit = self.sides[side].unit(id);
        let piece = &self.sides[side][id];
        let pointers = piece.references_in(&range);
        let whole = unit.section(piece).bytes_in(&range);
        let text = match pointers {
            [] if depth == DEEPEST => literal(&unit.image, whole, piece.is_sized),
            [] => literal(&unit.image, &whole[..whole.len().min(1 << 12)], piece.is_sized),
            _ if depth == 0 => return "...".to_owned(),
            _ => panic_location(unit, pointers, whole).unwrap_or_else(|| {
                let mut text = String::from("{");
                let mut pointers = pointers.iter().peekable();
                let after_pointers = pointers.clone().last().map_or(0, |last| last.at + 1);
                let end = after_pointers.max(range.start + without_trailing_zeros(whole).len() as u64);
                let mut at = range.start;
                while at < end && (depth == DEEPEST || text.len() <= LONGEST) {
                    text.push_str(if at == range.start { "" } else { ", " });
                    let next = pointers.peek().map_or(range.end, |pointer| pointer.at);
                    if let Some(pointer) = pointers.next_if(|pointer| pointer.at <= at) {
                        self.write_target(side, id, pointer, depth - 1, &mut text);
                        at = at.max(pointer.at + u64::from(pointer.length.max(1)));
                    } else {
                        let word = at..next.min(at + u64::from(unit.image.pointer_width));
                        let _ = write!(text, "{:#x}", unit.image.number(unit.section(piece).bytes_in(&word)));
                        at = word.end;
                    }
                }
                text + "}"
            }),
        };
        if text.len() <= LONGEST {
            return text;
        }
        let quote = if text.ends_with('"') { "\"" } else { "" };
        format!("{}...{quote} #{}", &text[..text.floor_char_boundary(LONGEST)], short_hash(text.as_bytes()))
    }
}

/// The named piece that ends at an address or in the padding before it, and the offset in it.
fn ending_before(unit: &Unit<'_>, address: u64) -> Option<(u32, i64)> {
    unit.around(address, 2).rev().find_map(|index| {
        let piece = Some(&unit.pieces[index as usize]).filter(|piece| !piece.names.is_empty())?;
        (address.checked_sub(piece.range.end)? < 64).then(|| (index, (address - piece.range.start) as i64))
    })
}

pub fn write_hex<'b>(bytes: impl Iterator<Item = &'b u8>, out: &mut String) {
    for byte in bytes {
        out.extend([byte >> 4, byte & 15].map(|digit| char::from(b"0123456789abcdef"[usize::from(digit)])));
    }
}

pub fn quoted(bytes: &[u8]) -> String {
    format!("\"{}\"", bytes.escape_ascii().to_string().replace("\\'", "'"))
}

pub fn is_mostly_text(bytes: &[u8]) -> bool {
    let letters = bytes.iter().filter(|byte| matches!(byte, b'\t' | b'\n' | b' '..=b'~')).count();
    letters * 4 >= bytes.len() * 3 || pieces::string_length(&[bytes, &[0]].concat(), bytes.len().max(4)).is_some()
}

/// Rust's templates for formatting are words between bytes that are no text.
fn has_words(bytes: &[u8]) -> bool {
    let words =
        bytes.split(|byte| !matches!(byte, b'\n' | b' '..=b'~')).map(<[u8]>::len).filter(|&letters| letters >= 3);
    words.sum::<usize>() * 2 >= bytes.len()
}

/// Unless a symbol states the size, the zeros at the end may be padding.
fn literal(image: &Image<'_>, bytes: &[u8], is_sized: bool) -> String {
    let trimmed = without_trailing_zeros(bytes);
    let is_wide = |width: usize| {
        let is_letter = |unit: &[u8]| matches!(without_trailing_zeros(unit), [b'\n' | b' '..=b'~']);
        trimmed.len() > width && bytes.len() >= trimmed.len() + width && trimmed.chunks(width).all(is_letter)
    };
    if let Some((width, prefix)) = [(2, 'u'), (4, 'U')].into_iter().find(|&(width, _)| is_wide(width)) {
        return format!("{prefix}{}", quoted(&Vec::from_iter(trimmed.iter().step_by(width).copied())));
    } else if is_mostly_text(trimmed) && (!is_sized || bytes.len() - trimmed.len() <= 1) {
        return quoted(trimmed);
    }
    let words = &bytes[..if is_sized { bytes.len() } else { trimmed.len().next_multiple_of(4).min(bytes.len()) }];
    let numbers = words.chunks_exact(4).map(|word| image.number(word) as i32);
    if words.len().is_multiple_of(4) && numbers.clone().all(|number| number.unsigned_abs() < 1 << 16) {
        return format!("int32 {}", Vec::from_iter(numbers.map(|number| number.to_string())).join(", "));
    } else if !trimmed.is_empty() && has_words(trimmed) {
        return quoted(if is_sized { bytes } else { trimmed });
    }
    let mut text = String::from("bytes");
    for group in if is_sized { bytes } else { trimmed }.chunks(4) {
        text.push(' ');
        write_hex(group.iter(), &mut text);
    }
    text
}

/// What Rust passes to a panic: a file's name and its length, a line and a column.
fn panic_location(unit: &Unit<'_>, pointers: &[Reference], bytes: &[u8]) -> Option<String> {
    let image = &unit.image;
    let width = usize::from(image.pointer_width);
    let [file] = pointers else { return None };
    let [length, place] = [width..2 * width, 2 * width..2 * width + 8].map(|field| bytes.get(field));
    let Place::Piece(index, offset) = unit.resolve(file).place else { return None };
    let start = unit.pieces[index as usize].range.start.wrapping_add_signed(offset);
    let name = image.bytes_from(start).get(..image.number(length?) as usize).filter(|name| name.ends_with(b".rs"))?;
    let (line, column) = place.filter(|_| without_trailing_zeros(bytes).len() <= 2 * width + 8)?.split_at(4);
    // The end of a long path says the most, and the start may be a folder of the machine that built it.
    let folders = memchr::memrchr2_iter(b'/', b'\\', name).nth(2).map_or(0, |slash| slash + 1);
    let dots = if folders > 0 { "..." } else { "" };
    Some(format!("at {dots}{}:{}:{}", name[folders..].escape_ascii(), image.number(line), image.number(column)))
}
