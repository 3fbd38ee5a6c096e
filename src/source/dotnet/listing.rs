//! Where listings start and end, and what their headers say.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use memchr::memchr;
use memchr::memmem::{self, Finder};

use super::line::Line;
use super::names;
use crate::model::Tier;

const HEADER: &str = "; Assembly listing for method ";
const TRAILER: &str = "; Total bytes of code ";
const NAME_IN_TRAILER: &str = " for method ";
/// What `JitDisasmDiffable` prints in place of every address.
const MASK: &str = "D1FFAB1E";

const INTERLEAVED: &str = "a listing starts inside another, so JIT threads wrote to this file at once, or the listing \
    above was cut off. Dump again with one compiling thread: set DOTNET_TieredCompilation=0, and narrow \
    DOTNET_JitDisasm to methods that one thread compiles";
const HEADLESS: &str = "a listing ends that never began, so JIT threads wrote to this file at once, or its start was \
    cut off. Dump again with one compiling thread, and use the whole file";
const CUT_OFF: &str = "the listing that starts here is cut off before its \"; Total bytes of code\" line. \
    Dump again, and let the process exit normally so that the JIT flushes its file";

static HEADERS: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new(HEADER));
static NAMES: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new(NAME_IN_TRAILER));
static TRAILERS: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new(TRAILER));

/// One method's text, from its header up to the next.
#[derive(Debug, Clone)]
pub struct Listing<'a> {
    text: Cow<'a, [u8]>,
    name: Range<usize>,
    trailer: Range<usize>,
    pub bytes: u32,
    /// Its place in the file, from 1.
    pub position: u32,
}

pub struct Fault {
    pub offset: usize,
    pub reason: &'static str,
}

/// The start of the line that holds the last header, or the last trailer where listings have no headers.
pub fn last_boundary(text: &[u8]) -> Option<usize> {
    let last = |marker| memmem::rfind_iter(text, marker).find(|&at| !is_quoted(text, at));
    Some(memchr::memrchr(b'\n', &text[..last(HEADER).or_else(|| last(TRAILER))?])? + 1)
}

/// Cuts `text` into listings, numbered on from `count`. Text between them, such as a program's output, is ignored.
pub fn split(text: &[u8], count: u32, ends_file: bool) -> Result<Vec<Listing<'_>>, Fault> {
    let unquoted = |at: &usize| !is_quoted(text, *at);
    let line_end = |at: usize| memchr(b'\n', &text[at..]).map_or(text.len(), |length| at + length);
    let mut headers = HEADERS.find_iter(text).filter(unquoted).peekable();
    let mut trailers = TRAILERS.find_iter(text).filter(unquoted).peekable();
    let mut listings = Vec::new();
    while let Some(trailer) = trailers.next() {
        let (header, trailer_end) = (headers.next_if(|&header| header < trailer), line_end(trailer));
        let next_header = headers.peek().copied().unwrap_or(text.len());
        if next_header < trailer_end {
            return Err(Fault { offset: next_header, reason: INTERLEAVED });
        }
        // With its metrics display on, the JIT prints named trailers and no listings.
        let named = || NAMES.find(&text[trailer..trailer_end]);
        let name_start =
            header.map(|header| header + HEADER.len()).or_else(|| Some(trailer + named()? + NAME_IN_TRAILER.len()));
        let name_start = name_start.ok_or(Fault { offset: trailer, reason: HEADLESS })?;
        let name_length = text[name_start..line_end(name_start)].trim_ascii_end().len();
        let bytes = size(&text[trailer + TRAILER.len()..trailer_end]).ok_or(Fault {
            offset: trailer,
            reason: "expected a code size after \"; Total bytes of code\": the line is cut off or damaged",
        })?;
        let (start, end) = (header.unwrap_or(trailer), next_header.min(trailers.peek().copied().unwrap_or(text.len())));
        if end < trailer_end {
            return Err(Fault { offset: end, reason: HEADLESS });
        }
        listings.push(Listing {
            text: Cow::Borrowed(&text[start..end]),
            name: name_start - start..name_start - start + name_length,
            trailer: trailer - start..trailer_end - start,
            bytes,
            position: count.saturating_add(listings.len() as u32 + 1),
        });
    }
    match (headers.next(), headers.next()) {
        (Some(_), Some(second)) => Err(Fault { offset: second, reason: INTERLEAVED }),
        (Some(only), None) if ends_file => Err(Fault { offset: only, reason: CUT_OFF }),
        (Some(_), None) => Err(Fault { offset: text.len(), reason: INTERLEAVED }),
        _ => Ok(listings),
    }
}

/// Whether a marker is inside a string literal that a comment shows.
fn is_quoted(text: &[u8], at: usize) -> bool {
    text[..at].iter().rev().take(4096).take_while(|&&byte| byte != b'\n').filter(|&&byte| byte == b'"').count() % 2 == 1
}

fn size(text: &[u8]) -> Option<u32> {
    let digits = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let is_whole = text.get(digits).is_none_or(|next| *next == b',' || next.is_ascii_whitespace());
    std::str::from_utf8(&text[..digits]).ok()?.parse().ok().filter(|_| is_whole)
}

impl<'a> Listing<'a> {
    pub fn into_owned(self) -> Listing<'static> {
        Listing { text: Cow::Owned(self.text.into_owned()), ..self }
    }

    pub fn text(&self) -> &[u8] {
        &self.text
    }

    /// As the header has it, tier included.
    pub fn header_name(&self) -> &[u8] {
        &self.text[self.name.clone()]
    }

    /// The method's name without its tier, and the tier.
    pub fn name_and_tier(&self) -> (Cow<'_, str>, Tier) {
        (String::from_utf8_lossy(names::split_tier(self.header_name()).0), self.tier())
    }

    pub fn tier(&self) -> Tier {
        names::split_tier(self.header_name()).1.unwrap_or_else(|| {
            // Before .NET 8, only a comment tells.
            let unoptimized =
                |line: &[u8]| [&b"; Tier-0 compilation"[..], b"; MinOpts code", b"; debuggable code"].contains(&line);
            if self.preamble().any(unoptimized) { Tier::MinOpts } else { Tier::FullOpts }
        })
    }

    /// The trailer without the method's name, which could look like a figure.
    pub(super) fn trailer_figures(&self) -> &[u8] {
        let trailer = &self.text[self.trailer.start + TRAILER.len()..self.trailer.end];
        &trailer[..NAMES.find(trailer).unwrap_or(trailer.len())]
    }

    pub(super) fn after_trailer(&self) -> &[u8] {
        &self.text[self.trailer.end..]
    }

    /// The comments between the header and the table of locals.
    fn preamble(&self) -> impl Iterator<Item = &[u8]> {
        let lines = self.text.split(|&byte| byte == b'\n').skip(1).map(<[u8]>::trim_ascii_end);
        lines.take_while(|line| line.starts_with(b"; ")).take(8)
    }

    fn target_line(&self) -> Option<&[u8]> {
        self.preamble().find(|line| line.starts_with(b"; Emitting "))
    }

    /// Whether the JIT is .NET 10's or later, which prints `bool` where earlier ones print `ubyte`, and words its
    /// target differently. `None` if the listing does not tell.
    pub fn spells_declared_types(&self) -> Option<bool> {
        self.target_line().map(|line| line.split(|&byte| byte == b' ').any(|word| word == b"on"))
    }

    /// The operating system and architecture that the header names.
    pub fn target(&self) -> (Option<&'static str>, Option<&'static str>) {
        let line = self.target_line().unwrap_or_default();
        let find = |table: &[(&str, &'static str)]| {
            let mut words = line.split(|&byte| byte == b' ');
            words.find_map(|word| table.iter().find(|(spelled, _)| word == spelled.as_bytes()).map(|entry| entry.1))
        };
        let architectures = [
            ("X64", "x64"),
            ("X86", "x86"),
            ("ARM64", "arm64"),
            ("ARM", "arm"),
            ("LOONGARCH64", "loongarch64"),
            ("RISCV64", "riscv64"),
        ];
        (find(&[("Windows", "windows"), ("Unix", "linux"), ("Apple", "osx"), ("MacOS", "osx")]), find(&architectures))
    }

    /// Whether the JIT masked its addresses, so that no number in it can be noise.
    pub fn is_masked(&self) -> bool {
        memmem::find(&self.text, MASK.as_bytes()).is_some()
    }

    pub fn decode(&self) -> Decoded<'_> {
        let lossy = |bytes| std::str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed);
        Decoded {
            body: lossy(&self.text[..self.trailer.start]),
            tail: lossy(self.after_trailer()),
            architecture: self.target().1,
            has_frame_pointer: !self.preamble().any(|line| line.ends_with(b"sp based frame")),
            is_instrumented: memmem::find(self.header_name(), b"(Instrumented ").is_some(),
        }
    }
}

/// A listing as text, for the few that must be read line by line.
pub struct Decoded<'a> {
    body: Cow<'a, str>,
    tail: Cow<'a, str>,
    pub(super) architecture: Option<&'static str>,
    pub(super) has_frame_pointer: bool,
    pub(super) is_instrumented: bool,
}

impl Decoded<'_> {
    /// Every line between the header and the trailer.
    pub fn raw_lines(&self) -> impl Iterator<Item = &str> {
        let mut start = 0;
        let ends = memchr::memchr_iter(b'\n', self.body.as_bytes()).chain([self.body.len()]);
        ends.map(move |end| &self.body[std::mem::replace(&mut start, end + 1)..end]).skip(1)
    }

    /// Labels, instructions and data.
    pub fn code(&self) -> impl Iterator<Item = Line<'_>> {
        self.raw_lines().filter_map(Line::parse)
    }

    /// The unwind codes and the exception clauses, each empty unless the JIT was asked to print them.
    pub fn tables(&self) -> [Vec<Line<'_>>; 2] {
        let unwind = self.tail.lines().skip_while(|line| !line.starts_with("Unwind Info:"));
        let unwind = unwind
            .take_while(|line| line.is_empty() || line.starts_with([' ', '\t']) || line.starts_with("Unwind Info:"));
        let clauses = self.tail.lines().filter(|line| line.starts_with("EH#"));
        [unwind.filter_map(Line::table).collect(), clauses.filter_map(Line::table).collect()]
    }
}
