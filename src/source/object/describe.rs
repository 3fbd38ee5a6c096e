//! The words for what a reference means: a name, a string or a number.

use std::fmt::Write;

use super::constants::{Constant, Kind, Reading};
use super::image::Via;
use super::meaning::Meaning;
use super::scope::Scope;
use super::strings;

/// A constant is cut after about this many characters. A digest of the whole then tells it from others.
const LONGEST: usize = 100;

pub fn write(scope: &Scope<'_>, meaning: Meaning<'_>, reading: Reading, out: &mut String) {
    let mut words = Words { scope, start: out.len(), out, is_cut: false };
    words.meaning(meaning, Some(reading));
    if let (true, Meaning::Unnamed(address, ..)) = (words.is_cut, meaning) {
        let _ = write!(out, " #{:08x}", scope.digest_constant(address, reading) as u32);
    }
}

/// The start of some bytes, as a string literal.
pub fn excerpt(bytes: &[u8]) -> String {
    let shown = &bytes[..bytes.len().min(LONGEST / 2)];
    format!("\"{}{}\"", shown.escape_ascii(), if shown == bytes { "" } else { "..." })
}

pub fn write_hex<'b>(bytes: impl Iterator<Item = &'b u8>, out: &mut String) {
    for byte in bytes {
        let _ = write!(out, "{byte:02x}");
    }
}

struct Words<'w> {
    scope: &'w Scope<'w>,
    out: &'w mut String,
    start: usize,
    is_cut: bool,
}

impl Words<'_> {
    fn meaning(&mut self, meaning: Meaning<'_>, reading: Option<Reading>) {
        let (offset, via) = match (meaning, reading) {
            (Meaning::Named(name, offset, via), _) => {
                self.out.push_str(self.scope.names[name].shown());
                (offset, via)
            }
            (Meaning::Unnamed(address, offset, via), Some(reading)) => {
                let constant = self.scope.constants.at(self.scope.image, address, reading);
                self.constant(&constant, reading);
                self.out.push_str(if self.scope.constants.is_cut(&constant) { "..." } else { "" });
                (offset, via)
            }
            (Meaning::InSection(b"", address), _) if !self.scope.constants.is_partial => {
                let _ = write!(self.out, "address {address:#x}");
                return;
            }
            (Meaning::InSection(name, offset), _) => {
                let _ = write!(self.out, "{}", if name.is_empty() { b"address" } else { name }.escape_ascii());
                (if self.scope.constants.is_partial { 0 } else { offset as i64 }, Via::Direct)
            }
            _ => return self.out.push_str("..."),
        };
        if offset != 0 {
            let _ = write!(self.out, "{}{:#x}", if offset < 0 { '-' } else { '+' }, offset.unsigned_abs());
        }
        let _ = match via {
            Via::Direct => Ok(()),
            Via::Got => write!(self.out, "@got"),
            Via::ThreadLocal => write!(self.out, "@tls"),
            Via::Other(number) => write!(self.out, "@reloc{number}"),
        };
    }

    /// Whether the text has reached its limit. The first time, it appends `...`.
    fn is_full(&mut self) -> bool {
        if !self.is_cut && self.out.len() - self.start > LONGEST {
            self.is_cut = true;
            self.out.push_str("...");
        }
        self.is_cut
    }

    fn constant(&mut self, constant: &Constant<'_>, reading: Reading) {
        if !constant.pointers.is_empty() {
            return self.structure(constant, reading);
        }
        let bytes = constant.pieces().next().map_or(&[][..], |(bytes, _)| bytes);
        let is_mostly_text =
            || bytes.iter().filter(|it| it.is_ascii() && strings::is_text(**it)).count() * 3 >= bytes.len() * 2;
        match constant.kind {
            Kind::Number => {
                self.out.push_str("const 0x");
                write_hex(bytes.iter().rev(), self.out);
            }
            Kind::String(width) => {
                self.out.push_str(["", "u", "U"][width / 2]);
                let letters: Vec<u8> = bytes.iter().step_by(width).copied().collect();
                self.string(letters.strip_suffix(&[0]).unwrap_or(&letters));
            }
            Kind::Open | Kind::Whole if is_mostly_text() => self.string(bytes),
            Kind::Open | Kind::Whole => {
                self.out.push_str("bytes");
                for group in bytes.chunks(4) {
                    if self.is_full() {
                        return;
                    }
                    self.out.push(' ');
                    write_hex(group.iter(), self.out);
                }
            }
        }
    }

    fn string(&mut self, bytes: &[u8]) {
        self.out.push('"');
        for byte in bytes {
            if self.is_full() {
                break;
            }
            match byte {
                b'\'' => self.out.push('\''),
                _ => self.out.extend(byte.escape_ascii().map(char::from)),
            }
        }
        self.out.push('"');
    }

    fn structure(&mut self, constant: &Constant<'_>, reading: Reading) {
        let (image, width) = (self.scope.image, usize::from(self.scope.image.pointer_width));
        // What Rust passes to a panic: a file's name and its length, a line and a column.
        if let ([file], Some(place)) = (constant.pointers, constant.bytes.get(2 * width..))
            && let Meaning::Unnamed(name, 0, _) = self.scope.pointee(file)
            && let Some(name) = image.bytes_from(name).get(..image.number(&constant.bytes[width..2 * width]) as usize)
            && name.ends_with(b".rs")
            && place.len() >= 8
            && place[8..].iter().all(|&byte| byte == 0)
        {
            // The end of a long path says the most.
            let shown = &name[name.len().saturating_sub(LONGEST / 2)..];
            let (dots, line, column) = (if shown == name { "" } else { "..." }, &place[..4], &place[4..8]);
            let _ =
                write!(self.out, "at {dots}{}:{}:{}", shown.escape_ascii(), image.number(line), image.number(column));
            self.is_cut |= shown != name;
            return;
        }
        let mut separator = "{";
        for (bytes, pointer) in constant.pieces() {
            for item in bytes.chunks(width).map(Ok).chain(pointer.map(Err)) {
                self.out.push_str(std::mem::replace(&mut separator, ", "));
                match item {
                    _ if self.is_full() => return self.out.push('}'),
                    Ok(word) => self.out.push_str(&format!("{:#x}", image.number(word))),
                    Err(pointer) => self.meaning(self.scope.pointee(pointer), reading.through_pointer()),
                }
            }
        }
        self.out.push('}');
    }
}
