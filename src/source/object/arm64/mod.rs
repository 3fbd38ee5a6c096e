//! arm64 code.

mod anchors;
mod flow;
mod pools;
mod scan;
mod shortened;
mod text;
pub mod word;

use super::body::Usage;
use super::image::Symbol;
use word::{Form, NOP, Word};

pub use scan::scan;
pub use shortened::evened;
pub use text::print;

fn words(bytes: &[u8]) -> impl DoubleEndedIterator<Item = Word> + ExactSizeIterator {
    bytes.as_chunks().0.iter().map(|bytes| Word(u32::from_le_bytes(*bytes)))
}

pub fn length_without_padding(bytes: &[u8]) -> usize {
    if bytes.as_chunks::<4>().1.iter().any(|&byte| byte != 0) {
        return bytes.len();
    }
    // The last is what lld fills with.
    words(bytes).rposition(|word| ![NOP, Word(0), Word(0xd4d4_d4d4)].contains(&word)).map_or(0, |last| last * 4 + 4)
}

/// To avoid a fault of the Cortex-A53, a linker moves a load that lands near the end of a page into one of these.
pub fn is_erratum_patch(symbol: &Symbol<'_>) -> bool {
    symbol.spelling == b"e843419" || symbol.spelling.starts_with(b"__CortexA53843419")
}

/// The slot whose content a linker's stub jumps to.
pub fn slot_of_stub(bytes: &[u8], address: u64) -> Option<u64> {
    let mut page = None;
    // Apple's linker needs no page for a slot that is near.
    if let (Some(NOP), Some(load)) = (words(bytes).next(), words(bytes).nth(1)) {
        let Form::Relative(offset, Usage::Access(8)) = load.form() else { return None };
        return Some(address.wrapping_add_signed(offset + 4));
    }
    for (at, word) in (address..).step_by(4).zip(words(bytes).take(3)) {
        match word.form() {
            Form::Page(offset) => page = Some((at & !0xfff).wrapping_add_signed(offset)),
            Form::Offset(offset, _) => return Some(page?.wrapping_add(offset)),
            // `bti c`
            _ if word == Word(0xd503_245f) => {}
            _ => return None,
        }
    }
    None
}
