//! One method's listing: where its parts are, and what its header says.

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use memchr::memmem::Finder;

use super::{names, syntax};
use crate::asm::Isa;
use crate::compare::Entry;
use crate::io::table::whole_number;
use crate::model::Tier;

pub(super) const TRAILER: &str = "; Total bytes of code ";
pub(super) const NAME_IN_TRAILER: &str = " for method ";
/// What `JitDisasmDiffable` prints in place of every address.
const MASK: &str = "D1FFAB1E";
const ARCHITECTURES: [&str; 7] = ["x64", "x86", "arm64", "arm", "loongarch64", "riscv64", "wasm"];

pub(super) static NAMES: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new(NAME_IN_TRAILER));
/// An address in a 64-bit process has this many hex digits. A JIT that masks addresses prints no such number.
pub(super) const ADDRESS_DIGITS: usize = 12;

static MASKS: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new(MASK));
pub(super) static FIRST_LABELS: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new("\nG_M"));

/// One method's text, from its header up to the next.
pub type Listing<'a> = Entry<'a, Layout>;

/// Where a listing's parts are in its text, and where that is in its file.
#[derive(Debug, Clone, Default)]
pub struct Layout {
    pub(super) name: Range<usize>,
    pub(super) trailer: Range<usize>,
    pub(super) offset: u64,
    /// The index of its file, where several are read end to end as one.
    pub(super) file: u32,
    /// The file ends with the trailer's last character, so its size may have lost digits.
    pub(super) is_unterminated: bool,
    /// The JIT had instrumented some method by then, so its process was gathering a profile.
    pub(super) follows_instrumented: bool,
    /// This and `is_masked` are worked out on first use, since only some listings need them, but those do often.
    pub(super) preamble: OnceLock<Preamble>,
    pub(super) is_masked: OnceLock<bool>,
}

/// What the comments under a listing's header say.
#[derive(Debug, Clone, Default)]
pub(super) struct Preamble {
    /// `None` if no comment names the target.
    pub isa: Option<Isa>,
    /// Whether the JIT is .NET 10's or later, which prints `bool` where earlier ones print `ubyte`, and words its
    /// target differently.
    pub spells_declared_types: Option<bool>,
    pub lacks_frame_pointer: bool,
    pub uses_dynamic_profile: bool,
    /// The JIT made up a profile, or mended the one that it gathered.
    pub uses_synthesized_profile: bool,
    /// Before .NET 8 the header names no tier, so only a comment says that the code is unoptimized.
    is_unoptimized: bool,
    pub inlinees: u32,
}

impl Preamble {
    fn of<'a>(comments: impl Iterator<Item = &'a [u8]>) -> Preamble {
        let mut preamble = Preamble::default();
        for line in comments {
            match line {
                b"; Tier-0 compilation" | b"; MinOpts code" | b"; debuggable code" => preamble.is_unoptimized = true,
                b"; optimized using Dynamic PGO" => preamble.uses_dynamic_profile = true,
                b"; optimized using Synthesized PGO" => preamble.uses_synthesized_profile = true,
                _ if line.ends_with(b"sp based frame") => preamble.lacks_frame_pointer = true,
                // It reads `; 1 inlinees with PGO data; 2 single block inlinees; 0 inlinees without PGO data`.
                _ if line.ends_with(b"inlinees without PGO data") => {
                    let counts = line.split(|&byte| byte == b' ').filter_map(whole_number);
                    preamble.inlinees = counts.fold(0, |sum, count| sum.saturating_add(count as u32));
                }
                _ if let Some(mut words) = target_words(line) => {
                    let architecture = words.find(|word| *word != b"generic").unwrap_or_default();
                    let is_named = |name: &&str| architecture.eq_ignore_ascii_case(name.as_bytes());
                    preamble.isa = Some(ARCHITECTURES.into_iter().find(is_named).map_or(Isa::Unknown, Isa::named));
                    preamble.spells_declared_types = Some(words.any(|word| word == b"on"));
                }
                _ => {}
            }
        }
        preamble
    }
}

/// From `; Emitting BLENDED_CODE for generic X64 on Unix`, the words after `for`.
fn target_words(line: &[u8]) -> Option<impl Iterator<Item = &[u8]> + Clone> {
    Some(line.strip_prefix(b"; Emitting ")?.split(|&byte| byte == b' ').skip(2))
}

impl Listing<'_> {
    /// The method's name as the header has it, tier included.
    pub fn header_name(&self) -> &[u8] {
        &self.raw[self.detail.name.clone()]
    }

    pub fn tier(&self) -> Tier {
        match names::split_tier(self.header_name()).1 {
            Some((_, tier)) => tier,
            None if self.preamble().is_unoptimized => Tier::MinOpts,
            None => Tier::FullOpts,
        }
    }

    /// The trailer without the method's name, which could look like a figure.
    pub(super) fn trailer_figures(&self) -> &[u8] {
        let trailer = &self.raw[self.detail.trailer.start + TRAILER.len()..self.detail.trailer.end];
        &trailer[..NAMES.find(trailer).unwrap_or(trailer.len())]
    }

    pub(super) fn after_trailer(&self) -> &[u8] {
        &self.raw[self.detail.trailer.end..]
    }

    /// All between the header's line and the trailer.
    pub(super) fn body(&self) -> &[u8] {
        &self.raw[self.detail.name.end.min(self.detail.trailer.start)..self.detail.trailer.start]
    }

    /// The comments between the header and the table of locals.
    fn comments(&self) -> impl Iterator<Item = &[u8]> {
        let body = self.body();
        let mut start = 0;
        let lines = memchr::memchr_iter(b'\n', body).map(move |end| &body[std::mem::replace(&mut start, end + 1)..end]);
        lines.skip(1).map(<[u8]>::trim_ascii_end).take_while(|line| line.starts_with(b"; "))
    }

    pub(super) fn preamble(&self) -> &Preamble {
        self.detail.preamble.get_or_init(|| Preamble::of(self.comments()))
    }

    /// The operating system and architecture that the header names in any letter case, as in `linux-x64`.
    pub fn platform(&self) -> Option<String> {
        const SYSTEMS: [(&str, &str); 4] =
            [("Windows", "windows"), ("Unix", "linux"), ("Apple", "osx"), ("MacOS", "osx")];
        let words = self.comments().find_map(target_words)?;
        let is_named = |name: &str| words.clone().any(|word| word.eq_ignore_ascii_case(name.as_bytes()));
        let (_, system) = SYSTEMS.into_iter().find(|(word, _)| is_named(word))?;
        let architecture = ARCHITECTURES.into_iter().find(|name| is_named(name))?;
        Some(format!("{system}-{architecture}"))
    }

    /// Guesses the instruction set from the code's words, for a listing that does not name its target.
    pub(super) fn guess_isa(&self) -> Isa {
        let text = String::from_utf8_lossy(self.body());
        let code = text.lines().filter(|line| syntax::is_code(line));
        Isa::guess(code.flat_map(|line| line.split(|c: char| !c.is_ascii_alphanumeric())))
    }

    /// Whether the JIT masked its addresses, so that no number in it can be noise.
    pub fn is_masked(&self) -> bool {
        *self.detail.is_masked.get_or_init(|| MASKS.find(&self.raw).is_some())
    }

    /// The unwind codes and the exception clauses, each empty unless the JIT was asked to print them.
    pub(super) fn tables(&self) -> [Vec<u8>; 2] {
        let lines = || self.after_trailer().split_inclusive(|&byte| byte == b'\n');
        let is_title = |line: &[u8]| line.starts_with(b"Unwind Info:");
        let unwind = lines()
            .skip_while(|line| !is_title(line))
            .take_while(|line| line[0].is_ascii_whitespace() || is_title(line));
        [
            unwind.flatten().copied().collect(),
            lines().filter(|line| line.starts_with(b"EH#")).flatten().copied().collect(),
        ]
    }
}
