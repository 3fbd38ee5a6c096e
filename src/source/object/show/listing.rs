//! A function's text as the comparison sees it.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use memchr::memmem;

use super::{Show, SourceLines, Text};
use crate::asm::{Dialect, Function, Isa, LineKind, Local, Syntax, Written};
use crate::compare::{Entry, Identity, NoNoise, Rules, Source};
use crate::model::{Effect, Side, Tier};
use crate::source::object::arch;
use crate::source::object::names::callees;
use crate::source::object::pieces::Id;

/// Its raw bytes are its name, and then its text.
pub type Listing = Entry<'static, Native>;

#[derive(Clone)]
pub struct Native {
    isa: Isa,
    /// Compiled for .NET's runtime, which has checks and barriers that other code lacks.
    is_managed: bool,
    /// The part of the function that it is entered by.
    range: Range<u64>,
    /// The address of each line's instruction.
    addresses: Vec<Option<u64>>,
    source_lines: Option<Arc<SourceLines>>,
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

impl Show<'_> {
    pub fn listing(&self, side: Side, id: Id, name: &str, text: Text) -> Listing {
        let binary = self.sides[side];
        let isa = arch::of(binary.unit(id).image.architecture).isa();
        let notes = &self.units[side][id.unit as usize];
        let range = binary[id].range.clone();
        let source_lines = notes.source_lines.clone();
        Entry {
            raw: [name, &text.text].concat().into_bytes().into(),
            key: 0..name.len(),
            position: notes.pieces_before + id.index + 1,
            detail: Native { isa, is_managed: notes.is_managed, range, addresses: text.addresses, source_lines },
            bytes: binary[id].size().try_into().unwrap_or(u32::MAX),
        }
    }
}

impl Source for Native {
    type Noise = NoNoise;
    type Damage = std::convert::Infallible;

    const IS_WHOLE_PROGRAM: bool = true;

    fn identify<'e>(entry: &'e Entry<'_, Self>) -> Identity<'e> {
        Identity { name: String::from_utf8_lossy(entry.key()), tier: Tier::FullOpts, tier_name: None }
    }

    fn decode(entry: &Entry<'_, Self>, _: Option<&Entry<'_, Self>>, _: Rules) -> Function {
        let text = &entry.raw[entry.key.end..];
        let isa = entry.detail.isa;
        let has_frame_pointer = isa == Isa::Arm64 || sets_frame_pointer(text);
        let syntax = if entry.detail.is_managed { &MANAGED } else { &UNMANAGED };
        Function::parse(text, Dialect { syntax, isa, has_frame_pointer })
    }

    fn offsets(entry: &Entry<'_, Self>) -> Vec<Option<u32>> {
        let Native { range, addresses, .. } = &entry.detail;
        addresses.iter().map(|address| Some((address.filter(|it| range.contains(it))? - range.start) as u32)).collect()
    }

    fn source_of(entry: &Entry<'_, Self>, line: usize) -> Option<String> {
        entry.detail.source_lines.as_ref()?.describe((*entry.detail.addresses.get(line)?)?)
    }

    fn commented<'e>(entry: &'e Entry<'_, Self>) -> Cow<'e, str> {
        String::from_utf8_lossy(&entry.raw[entry.key.end..])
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
    let symbol = line.find('<').and_then(|open| Some((open, open + line[open..].rfind('>')?)));
    let after_symbol = symbol.map_or(start, |(_, close)| close);
    let end = memmem::find(&line.as_bytes()[after_symbol..], b" ; ").map_or(line.len(), |at| after_symbol + at);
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
