//! Cuts text into listings, and finds what is damaged between their markers.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use memchr::memchr;
use memchr::memmem::{self, Finder};

use super::fault::{Fault, FaultKind};
use super::listing::{Layout, Listing, NAME_IN_TRAILER, NAMES, TRAILER};
use crate::io::lines::end_of_last_line;
use crate::io::table::whole_number;

pub(super) const HEADER: &str = "; Assembly listing for method ";
const ASSERT: &str = "Assertion failed '";

static HEADERS: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new(HEADER));
static TRAILERS: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new(TRAILER));
pub(super) static ASSERTS: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new(ASSERT));

/// The start of the line that holds the last header, or the last trailer where listings have no headers.
pub fn last_boundary(text: &[u8]) -> Option<usize> {
    let last = |marker| memmem::rfind_iter(text, marker).find(|&at| !is_quoted(text, at));
    end_of_last_line(&text[..last(HEADER).or_else(|| last(TRAILER))?])
}

/// Listings are numbered on from `count`. Text between them, such as a program's output, is ignored.
pub fn split(text: &[u8], count: u32, ends_file: bool) -> (Vec<Listing<'_>>, Vec<Fault>) {
    let unquoted = |at: &usize| !is_quoted(text, *at);
    let mut headers = HEADERS.find_iter(text).filter(unquoted).peekable();
    let mut trailers = TRAILERS.find_iter(text).filter(unquoted).peekable();
    let mut splitter = Splitter { text, listings: Vec::new(), faults: Vec::new(), unclosed: Vec::new(), reached: 0 };
    splitter.asserts(0..headers.peek().into_iter().chain(trailers.peek()).copied().min().unwrap_or(text.len()));
    while let Some(trailer) = trailers.next() {
        let mut header = headers.next_if(|&header| header < trailer);
        while let Some(next) = headers.next_if(|&next| next < trailer) {
            splitter.unclosed(header.replace(next).unwrap_or(next)..next, FaultKind::Overlapped);
        }
        let end = headers.peek().into_iter().chain(trailers.peek()).copied().min().unwrap_or(text.len());
        splitter.closed(header, trailer..end);
    }
    while let Some(header) = headers.next() {
        let kind = if ends_file && headers.peek().is_none() { FaultKind::CutOff } else { FaultKind::Overlapped };
        splitter.unclosed(header..headers.peek().copied().unwrap_or(text.len()), kind);
    }
    let last_line = &text[end_of_last_line(text).unwrap_or(0)..];
    let begins_header =
        last_line.len() > 2 && last_line.len() < HEADER.len() && HEADER.as_bytes().starts_with(last_line);
    // A crash can leave zeros where the file system never wrote the last blocks.
    let is_cut = begins_header || text.last() == Some(&0);
    if ends_file && is_cut && splitter.faults.last().is_none_or(|fault| fault.kind != FaultKind::CutOff) {
        splitter.faults.push(Fault::new(FaultKind::CutOff, text.len() - 1, None));
    }
    splitter.listings.iter_mut().zip(1..).for_each(|(listing, nth)| listing.position = count.saturating_add(nth));
    (splitter.listings, splitter.faults)
}

struct Splitter<'a> {
    text: &'a [u8],
    listings: Vec<Listing<'a>>,
    faults: Vec<Fault>,
    /// For each header that still lacks its trailer, how many listings came before it.
    unclosed: Vec<usize>,
    /// The start of the last trailer.
    reached: usize,
}

impl Splitter<'_> {
    /// The rest of the line, within `limit`.
    fn rest_of_line(&self, start: usize, limit: usize) -> Range<usize> {
        let line = &self.text[start..limit];
        start..start + line[..memchr(b'\n', line).unwrap_or(line.len())].trim_ascii_end().len()
    }

    fn unclosed(&mut self, span: Range<usize>, kind: FaultKind) {
        let name = self.rest_of_line(span.start + HEADER.len(), span.end);
        let name = (name.end < span.end).then(|| &self.text[name]);
        // The assert is why the listing stops, and stands for it.
        if !self.asserts(span.clone()) {
            self.unclosed.push(self.listings.len());
            self.faults.push(Fault::new(kind, span.start, name));
        }
    }

    /// `tail` runs from a trailer to the next marker.
    fn closed(&mut self, header: Option<usize>, tail: Range<usize>) {
        let text = self.text;
        let trailer = self.rest_of_line(tail.start, tail.end);
        // With its metrics display on, the JIT prints named trailers and no listings.
        let lost_header = header.is_none() && memmem::find(&text[self.reached..tail.start], b"\n; Emitting ").is_some();
        self.reached = tail.start;
        let in_trailer =
            || Some(trailer.start + NAMES.find(&text[trailer.clone()])? + NAME_IN_TRAILER.len()..trailer.end);
        let in_header = header.map(|header| self.rest_of_line(header + HEADER.len(), tail.start));
        let bytes = text.get(trailer.start + TRAILER.len()..trailer.end).and_then(size);
        let start = header.unwrap_or(tail.start);
        if let Some(first) = header.is_none().then(|| self.unclosed.pop()).flatten() {
            // All that was written between a header and this late trailer may hold lines of that listing.
            let within = self.listings.split_off(first.min(self.listings.len()));
            for listing in within {
                let offset = listing.detail.offset as usize;
                self.faults.push(Fault::new(FaultKind::Overlapped, offset, Some(listing.header_name())));
            }
        } else {
            match (in_header.or_else(in_trailer), bytes) {
                (Some(name), Some(bytes)) if !lost_header && !self.is_cut_short(&trailer) => {
                    let relative = |range: Range<usize>| range.start - start..range.end - start;
                    let is_unterminated = trailer.end == text.len();
                    let detail = Layout {
                        name: relative(name.clone()),
                        trailer: relative(trailer.clone()),
                        offset: start as u64,
                        is_unterminated,
                        ..Layout::default()
                    };
                    self.listings.push(Listing {
                        raw: Cow::Borrowed(&text[start..tail.end]),
                        key: relative(name),
                        bytes,
                        position: 0,
                        detail,
                    });
                }
                (name, bytes) => {
                    let kind = match () {
                        () if name.is_none() || lost_header => FaultKind::Headless,
                        () if memchr(b'\n', &text[tail.start..]).is_none() => FaultKind::CutOff,
                        () => FaultKind::BadSize,
                    };
                    self.faults.push(Fault { bytes, ..Fault::new(kind, tail.start, name.map(|name| &text[name])) });
                }
            }
        }
        if tail.end - trailer.end > ASSERT.len() {
            self.asserts(trailer.end..tail.end);
        }
    }

    /// Whether the file ends within this trailer, which has fewer fields than the trailer before it.
    fn is_cut_short(&self, trailer: &Range<usize>) -> bool {
        let shape = |line: &[u8]| match NAMES.find(line) {
            Some(_) => usize::MAX,
            None => line.iter().filter(|&&byte| byte == b',').count(),
        };
        let is_shorter =
            |last: &Listing<'_>| shape(&self.text[trailer.clone()]) < shape(&last.raw[last.detail.trailer.clone()]);
        memchr(b'\n', &self.text[trailer.end..]).is_none() && self.listings.last().is_some_and(is_shorter)
    }

    /// Records a fault for each assert in the span, and returns whether there was one.
    fn asserts(&mut self, span: Range<usize>) -> bool {
        let known = self.faults.len();
        for at in ASSERTS.find_iter(&self.text[span.clone()]).map(|at| span.start + at) {
            let name = asserted_method(&self.text[self.rest_of_line(at, span.end)]);
            self.faults.push(Fault::new(FaultKind::Assert, at, name));
        }
        self.faults.len() > known
    }
}

/// From `Assertion failed 'x' in 'A:F()' during 'Morph'`.
fn asserted_method(line: &[u8]) -> Option<&[u8]> {
    let name = &line[memmem::rfind(line, b"' in '")? + "' in '".len()..];
    Some(&name[..memchr(b'\'', name)?])
}

/// Whether a marker is inside a string literal that a comment shows.
fn is_quoted(text: &[u8], at: usize) -> bool {
    text[..at].iter().rev().take(4096).take_while(|&&byte| byte != b'\n').filter(|&&byte| byte == b'"').count() % 2 == 1
}

fn size(text: &[u8]) -> Option<u32> {
    let digits = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let is_whole = text.get(digits).is_none_or(|next| *next == b',' || next.is_ascii_whitespace());
    u32::try_from(whole_number(&text[..digits])?).ok().filter(|_| is_whole)
}
