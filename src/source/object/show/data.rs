//! Data by its name and its values. Nothing says what type a datum has, so each line says how it was read.

use std::ops::Range;

use super::Show;
use super::target::{is_mostly_text, quoted};
use crate::model::{CodeHash, Pair, Side};
use crate::source::object::changes::{DataChange, output_name};
use crate::source::object::image::{SectionKind, number, signed, without_trailing_zeros};
use crate::source::object::map::Span;
use crate::source::object::names::file_name;
use crate::source::object::pieces::{self, Id, Kind, Place};

/// Of more bytes than this, only so many are shown, from the first that differs.
const MOST_BYTES: u64 = 1 << 16;
/// Of one change's spans, only the first so many are shown.
const MOST_SPANS: usize = 256;
const BYTES_TO_A_LINE: usize = 32;

#[derive(Clone, Copy)]
enum Reading {
    Text,
    Integers(usize),
    Floats(usize),
    Bytes,
}

impl Show<'_> {
    /// The spans that a change is about.
    fn spans(&self, change: &DataChange<'_>) -> Pair<Vec<Span>> {
        Pair::of(|side| {
            let binary = self.sides[side];
            let ids = match change {
                DataChange::Piece(ids) => Vec::from_iter(ids[side]),
                DataChange::Unwind(ids) => {
                    let entries = binary.unwind_entries(ids[side]);
                    let is_table = |&id: &Id| binary.section(id).kind != SectionKind::Unwind && !binary[id].is_code();
                    entries.clone().flat_map(|entry| binary.targets(entry)).filter(is_table).chain(entries).collect()
                }
                DataChange::Unexplained(spans) => return spans[side].clone(),
                DataChange::Facts(_) | DataChange::Bytes { .. } => Vec::new(),
            };
            ids.into_iter().map(|id| Span::whole(binary, id)).collect()
        })
    }

    /// A change's name, the piece that says which file it is from, and its size on each side that has it.
    pub fn describe(&self, change: &DataChange<'_>) -> (String, Option<(Side, Id)>, Pair<Option<u64>>) {
        let spans = self.spans(change);
        let sizes = spans.as_ref().map(|spans| spans.iter().map(Span::size).reduce(u64::saturating_add));
        let first = [Side::Diff, Side::Base].into_iter().find_map(|side| Some((side, *spans[side].first()?)));
        let name = match (change, first) {
            (DataChange::Bytes { name, bytes }, _) => {
                return (name.clone(), None, bytes.map(|it| Some(it?.len() as u64)));
            }
            (DataChange::Unwind(ids), _) => format!("exception entries of {}", self.name(Side::Diff, ids.diff)),
            (_, Some((side, span))) if self.sides[side][span.id].kind == Kind::Datum => {
                self.name(side, span.id).to_string()
            }
            (_, Some((side, span))) => {
                let section = output_name(self.sides[side].section(span.id));
                let near =
                    self.landmark(side, span).map(|id| format!(" near {}", self.name(side, id))).unwrap_or_default();
                let size = sizes[side].unwrap_or(0);
                format!("{size} byte{} of {section}{near}", if size == 1 { "" } else { "s" })
            }
            (_, None) => return (crate::model::Datum::LINKAGE.to_owned(), None, Pair::new(Some(0), Some(0))),
        };
        (name, first.map(|(side, span)| (side, span.id)), sizes)
    }

    /// A hash of each side's content, in which a pointer counts by its target and not by its address.
    pub fn hashes(&self, change: &DataChange<'_>) -> Pair<Option<CodeHash>> {
        let spans = self.spans(change);
        Pair::of(|side| match change {
            DataChange::Bytes { bytes, .. } => bytes[side].map(CodeHash::of),
            DataChange::Facts(lines) => Some(CodeHash::of(lines[side].join("\n").as_bytes())),
            _ => spans[side].iter().fold(None, |hash: Option<CodeHash>, span| {
                let unit = self.sides[side].unit(span.id);
                let piece = &self.sides[side][span.id];
                let mut text = span.size().to_string();
                for pointer in piece.references_in(&span.range()) {
                    text += &format!(" {}:{}", pointer.at - span.start, self.target(side, span.id, pointer));
                }
                let bytes = pieces::content(&unit.image, piece, &span.range()).0;
                Some(hash.unwrap_or(CodeHash::of(b"")).then(text.as_bytes()).then(&bytes))
            }),
        })
    }

    /// The function or datum that uses the nearest piece before a span in its section, or that is that piece.
    fn landmark(&self, side: Side, span: Span) -> Option<Id> {
        let binary = self.sides[side];
        let unit = binary.unit(span.id);
        let landmarks = self.units[side][span.id.unit as usize].landmarks.get_or_init(|| {
            let mut landmarks = Vec::new();
            for (piece, index) in unit.pieces.iter().zip(0..).filter(|(piece, _)| piece.is_function_or_datum()) {
                let targets = binary.targets(span.id.with(index)).map(|id| &binary[id]);
                let used = targets.filter(|target| target.kind == Kind::Unnamed);
                landmarks.extend(used.chain([piece]).map(|landmark| (landmark.range.start, index)));
            }
            landmarks.sort_unstable();
            landmarks
        });
        let &(address, index) = landmarks[..landmarks.partition_point(|&(start, _)| start <= span.start)].last()?;
        (address >= binary.section(span.id).address).then(|| span.id.with(index))
    }

    /// A line for each pointer, string or row of numbers.
    pub fn values(&self, change: &DataChange<'_>) -> Pair<String> {
        let spans = self.spans(change);
        let caught = Pair::of(|side| {
            if let DataChange::Unwind(_) = change { self.caught_types(side, &spans[side]) } else { String::new() }
        });
        if caught.differs() {
            return caught;
        }
        let bytes_of = |side: Side, span: &Span| self.sides[side].unit(span.id).image.bytes_in(&span.range());
        let first = match change {
            DataChange::Facts(lines) => return lines.as_ref().map(|lines| lines.join("\n")),
            DataChange::Bytes { bytes, .. } => bytes.map(Option::unwrap_or_default),
            _ => Pair::of(|side| spans[side].first().map_or(&[][..], |span| bytes_of(side, span))),
        };
        let same = first.base.iter().zip(first.diff).take_while(|(base, diff)| base == diff).count();
        let skipped =
            if first.base.len().max(first.diff.len()) as u64 > MOST_BYTES { same - same % BYTES_TO_A_LINE } else { 0 };
        let sample = first.map(|bytes| &bytes[skipped..bytes.len().min(skipped + MOST_BYTES as usize)]);
        Pair::of(|side| {
            let mut out = if skipped > 0 { format!("({skipped} bytes that are the same)\n") } else { String::new() };
            let kinds = Pair::of(|of| spans[of].first().map(|it| self.sides[of].section(it.id).kind));
            if kinds.disagrees() {
                out += if kinds[side] == Some(SectionKind::Variables) { "writable\n" } else { "constant\n" };
            }
            if matches!(change, DataChange::Bytes { .. }) {
                write_values(sample[side], Reading::Bytes, false, &mut out);
            }
            for (number, span) in spans[side].iter().enumerate().take(MOST_SPANS) {
                let shared = (number == 0 && matches!(change, DataChange::Piece(_))).then_some(sample);
                let start = span.start + if number == 0 { skipped as u64 } else { 0 };
                self.write_span(side, span.id, start..span.end, shared, &mut out);
            }
            out
        })
    }

    /// The types that a function catches, which are the only pointers in its exception tables and all that is legible.
    fn caught_types(&self, side: Side, spans: &[Span]) -> String {
        let binary = self.sides[side];
        let mut out = String::new();
        for span in spans.iter().filter(|span| binary.section(span.id).kind == SectionKind::Exceptions) {
            for pointer in &binary[span.id].references {
                // The table points at a slot, which holds the type.
                out += &format!("pointer  <{}>\n", self.target(side, span.id, pointer).trim_matches(['{', '}']));
            }
        }
        out
    }

    /// `both` holds the datum's bytes on both sides, so that one reading is chosen that suits the two.
    fn write_span(&self, side: Side, id: Id, range: Range<u64>, both: Option<Pair<&[u8]>>, out: &mut String) {
        let unit = self.sides[side].unit(id);
        let piece = &self.sides[side][id];
        let section = unit.section(piece);
        let stored = range.start + section.bytes_in(&range).len() as u64;
        let shown = range.start..stored.min(range.start + MOST_BYTES);
        let pointers = if piece.is_code() { &[] } else { piece.references_in(&shown) };
        let is_big_endian = unit.image.is_big_endian;
        let write = |range: Range<u64>, out: &mut String| {
            let bytes = section.bytes_in(&range);
            let reading = match both.filter(|_| pointers.is_empty()) {
                _ if !section.is_data() => Reading::Bytes,
                Some(both) => reading(&[both.base, both.diff], is_big_endian),
                None => reading(&[bytes], is_big_endian),
            };
            write_values(bytes, reading, is_big_endian, out);
        };
        let mut at = shown.start;
        for pointer in pointers.iter().filter(|_| section.kind != SectionKind::Unloaded) {
            write(at..pointer.at, out);
            *out += &format!("pointer  <{}>", self.target(side, id, pointer));
            // Unexplained pointers may differ in nothing but the files of two statics.
            if let (Place::Piece(index, _), None, true) = (unit.resolve(pointer).place, both, unit.image.is_linked)
                && let source @ [_, ..] = self.sides[side].origin(id.with(index))
            {
                *out += &format!(" in {}", file_name(source));
            }
            out.push('\n');
            at = pointer.at + u64::from(pointer.length);
        }
        write(at..shown.end, out);
        match range.end - shown.end {
            0 => {}
            rest if without_trailing_zeros(section.bytes_in(&(shown.end..range.end))).is_empty() => {
                *out += &format!("zeros    {rest} bytes\n")
            }
            rest => *out += &format!("({rest} more bytes)\n"),
        }
    }
}

fn float(bytes: &[u8], is_big_endian: bool) -> f64 {
    let bits = number(bytes, is_big_endian);
    if bytes.len() == 4 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
}

/// The first reading under which every value is of a size that people write.
fn reading(samples: &[&[u8]], is_big_endian: bool) -> Reading {
    let all = |width: usize, is_usual: &dyn Fn(&[u8]) -> bool| {
        samples.iter().all(|bytes| bytes.len().is_multiple_of(width) && bytes.chunks(width).all(is_usual))
    };
    let integers = |width: usize, bits: u32| {
        let is_small = |word: &[u8]| signed(number(word, is_big_endian), width as u32 * 8).unsigned_abs() < 1 << bits;
        all(width, &is_small).then_some(Reading::Integers(width))
    };
    let floats = |width: usize| {
        let is_usual =
            |word: &[u8]| number(word, false) == 0 || (1e-7..1e9).contains(&float(word, is_big_endian).abs());
        all(width, &is_usual).then_some(Reading::Floats(width))
    };
    let trimmed = || samples.iter().map(|bytes| without_trailing_zeros(bytes));
    let is_text = trimmed().all(is_mostly_text) && trimmed().any(|letters| letters.len() >= 3);
    let is_long = samples.iter().any(|bytes| bytes.len() >= 8);
    let text = is_text.then_some(Reading::Text);
    let small =
        text.or_else(|| integers(8, 31)).or_else(|| integers(4, 16)).or_else(|| integers(2, 8).filter(|_| is_long));
    let others = || floats(8).or_else(|| floats(4)).or_else(|| integers(4, if is_long { 24 } else { 32 }));
    small.or_else(others).or_else(|| integers(2, 16).filter(|_| !is_long)).unwrap_or(Reading::Bytes)
}

fn write_values(mut bytes: &[u8], reading: Reading, is_big_endian: bool, out: &mut String) {
    while !bytes.is_empty() {
        let zeros = bytes.iter().take_while(|&&byte| byte == 0).count();
        let (label, width, count) = match reading {
            _ if zeros >= BYTES_TO_A_LINE => {
                ("zeros".to_owned(), 1, if zeros == bytes.len() { zeros } else { zeros - zeros % BYTES_TO_A_LINE })
            }
            Reading::Text => ("text".to_owned(), 1, 2 * BYTES_TO_A_LINE),
            Reading::Integers(width) => (format!("int{}", width * 8), width, (BYTES_TO_A_LINE / width).min(8)),
            Reading::Floats(width) => (format!("float{}", width * 8), width, 4),
            Reading::Bytes => ("bytes".to_owned(), 1, 16),
        };
        let row = bytes.split_off(..bytes.len().min(width * count)).unwrap_or_default();
        let each =
            |show: &dyn Fn(&[u8]) -> String, separator| Vec::from_iter(row.chunks(width).map(show)).join(separator);
        let values = match reading {
            _ if zeros >= BYTES_TO_A_LINE => format!("{count} bytes"),
            Reading::Text if bytes.iter().all(|&byte| byte == 0) => quoted(without_trailing_zeros(row)),
            Reading::Text => quoted(row),
            Reading::Integers(_) => {
                each(&|word| signed(number(word, is_big_endian), word.len() as u32 * 8).to_string(), ", ")
            }
            Reading::Floats(4) => each(&|word| format!("{:?}", float(word, is_big_endian) as f32), ", "),
            Reading::Floats(_) => each(&|word| format!("{:?}", float(word, is_big_endian)), ", "),
            Reading::Bytes => each(&|byte| format!("{:02x}", byte[0]), " "),
        };
        *out += &format!("{label:9}{values}\n");
    }
}
