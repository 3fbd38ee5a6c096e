//! Where each group of a listing starts in the method's code.

use crate::asm::{Function, LineKind};

/// For each line of `function`, which was decoded from `body`, the offset that the JIT printed beside it, which
/// only a label has. It is empty if a label lacks one, as in a diffable listing.
pub(super) fn of_lines(body: &[u8], function: &Function) -> Vec<Option<u32>> {
    let text = String::from_utf8_lossy(body);
    let mut offsets = text.lines().filter(|line| line.starts_with("G_M")).map(|label| {
        let digits = label.split_once(";; offset=")?.1.split(' ').next()?;
        u32::from_str_radix(digits.trim_start_matches("0x").trim_end_matches('H'), 16).ok()
    });
    let lines = function.lines().iter().map(|line| match line.kind {
        LineKind::Label => offsets.next().flatten().map(Some),
        _ => Some(None),
    });
    lines.collect::<Option<_>>().unwrap_or_default()
}
