//! A function's text as the comparison sees it.

use std::borrow::Cow;

use super::callees;
use super::image::Decoder;
use crate::asm::{Dialect, Function, Isa, LineKind, Local, Syntax, Written};
use crate::compare::{Entry, Identity, NoNoise, Rules, Source};
use crate::model::{Effect, Tier};

/// Its raw bytes are its name, and then its text.
pub type Listing = Entry<'static, Native>;

#[derive(Debug, Clone, Copy)]
pub struct Native {
    pub(super) decoder: Decoder,
    /// Compiled for .NET's runtime, which has checks and barriers that other code lacks.
    pub(super) is_managed: bool,
}

static MANAGED: Syntax = Syntax { unseen: &[], ..COMMON };
static UNMANAGED: Syntax = COMMON;

const COMMON: Syntax = Syntax {
    trim: |line| line,
    split,
    local,
    callee: callees::describe,
    fold: |name| Cow::Borrowed(name),
    short_name: callees::short_name,
    unseen: &[Effect::NullChecks, Effect::WriteBarriers],
};

impl Native {
    pub(super) fn listing(self, name: &str, text: &str, bytes: u32, position: u32) -> Listing {
        Entry { raw: [name, text].concat().into_bytes().into(), key: 0..name.len(), bytes, position, detail: self }
    }
}

impl Source for Native {
    type Noise = NoNoise;

    fn identify<'e>(entry: &'e Entry<'_, Self>) -> Identity<'e> {
        Identity { name: String::from_utf8_lossy(entry.key()), tier: Tier::FullOpts, tier_name: None }
    }

    fn decode(entry: &Entry<'_, Self>, _: Option<&Entry<'_, Self>>, _: Rules) -> Function {
        let text = &entry.raw[entry.key.end..];
        let isa = match entry.detail.decoder {
            Decoder::X64 => Isa::X64,
            Decoder::X86 => Isa::X86,
            Decoder::Arm64 => Isa::Arm64,
            Decoder::None => Isa::Unknown,
        };
        let has_frame_pointer = isa == Isa::Arm64 || sets_frame_pointer(text);
        let syntax = if entry.detail.is_managed { &MANAGED } else { &UNMANAGED };
        Function::parse(text, Dialect { syntax, isa, has_frame_pointer })
    }
}

/// Code without a frame pointer also puts addresses on the stack into `rbp`, but later, and seldom saves `rbp` first.
fn sets_frame_pointer(text: &[u8]) -> bool {
    let lines = text.split(|&byte| byte == b'\n').take(48).map(<[u8]>::trim_ascii_start);
    let mut prolog = lines.skip_while(|line| !line.starts_with(b"push"));
    if !prolog.next().is_some_and(|first| first.ends_with(b"bp")) {
        return false;
    }
    let mut has_room = false;
    for line in prolog {
        match line {
            b"mov      rbp, rsp" | b"mov      ebp, esp" => return !has_room,
            _ if has_room => return line.starts_with(b"lea      rbp, [rsp"),
            _ => has_room = line.starts_with(b"sub      rsp") || line.starts_with(b"sub      esp"),
        }
    }
    false
}

fn split(line: &str) -> Option<Written<'_>> {
    let start = line.len() - line.trim_ascii_start().len();
    let symbol = line.find('<').zip(line.rfind('>')).filter(|(open, close)| open < close);
    let after_symbol = symbol.map_or(start, |(_, close)| close);
    let end = line[after_symbol..].find(" ; ").map_or(line.len(), |at| after_symbol + at);
    let kind = match &line.as_bytes()[start..] {
        [b'L', ..] => LineKind::Label,
        [b'T', ..] | [b'd', b'b' | b'd', b' ', ..] => LineKind::Data,
        _ => LineKind::Instruction,
    };
    Some(Written {
        kind,
        shown: line.into(),
        code: start..end,
        symbol: symbol.map(|(open, close)| open + 1..close),
        note: (end < line.len()).then(|| end + " ; ".len()..line.len()),
        case: None,
        is_garbled: false,
    })
}

fn local(word: &str) -> Option<Local> {
    match word.split_at_checked(1)? {
        ("L", number) => number.parse().ok().map(Local::Label),
        ("T", number) => number.parse().ok().map(Local::Data),
        _ => None,
    }
}
