//! What the viewer shows of one method: its code with all that is known of each line, and its loops and callees.
//!
//! `templates/page/script/detail.js` reads what this writes.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::entries::Entry;
use crate::asm::{Isa, RegisterRole};
use crate::escape;
use crate::model::{Code, Diff, Extent, LineRole, Pair, TokenClass, Twin};
use crate::render::content;
use crate::render::text::Text;

/// A browser takes seconds to lay out more.
const LONGEST: Extent = Extent { context: 10, max_lines: 6000 };
/// Starts a token. It is a control character, so the code itself never holds it.
const TOKEN_MARK: char = '\x7F';
const ONE_NUMBERING: &str =
    "This job file lacks the base's own label numbers, so it has no side-by-side view. Collect it again to get one.";

/// Runs of words, each with whether it is a name.
type Sentence = Vec<(String, bool)>;

#[derive(Default, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Detail {
    loops: Vec<Sentence>,
    callees: Sentence,
    notes: Vec<&'static str>,
    can_split: bool,
    is_whole: bool,
    /// The changed line in which a profiled run spent most time.
    hottest: Option<usize>,
    omitted: u32,
    lines: Lines,
    /// A number that all the widths of one register share, such as `eax` and `rax`.
    registers: BTreeMap<String, u8>,
}

/// In columns, which compress better than lines do. The maps go by a line's number.
#[derive(Default, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "camelCase")]
struct Lines {
    /// A letter for each line: ` `, `-`, `+`, `@` for a gap, and `r` or `t` for a removed line that has a twin.
    roles: String,
    /// A gap has its number of lines here.
    code: Vec<String>,
    base_code: BTreeMap<usize, String>,
    base_depth: Vec<u8>,
    diff_depth: Vec<u8>,
    labels: BTreeMap<usize, u32>,
    targets: BTreeMap<usize, u32>,
    /// A bit for each effect that a changed line has.
    effects: BTreeMap<usize, u16>,
    shares: BTreeMap<usize, Pair<u16>>,
}

impl Detail {
    pub fn new(entry: &Entry<'_>) -> Detail {
        let sentence = |text: Text| text.runs(" ").into_iter().map(|(run, tone)| (run, tone.is_none())).collect();
        let too_long = entry.diff.filter(|diff| diff.text.lines().count() > LONGEST.max_lines);
        let narrowed = too_long.map(|diff| diff.narrowed(LONGEST));
        let diff = narrowed.as_ref().or(entry.diff);
        let mut detail = Detail {
            loops: entry.method.into_iter().flat_map(content::loop_changes).map(sentence).collect(),
            callees: sentence(entry.method.map(content::callees).into()),
            notes: entry.method.map(content::overlap_note).into_iter().filter(|note| !note.is_empty()).collect(),
            is_whole: diff.is_some_and(Diff::is_whole),
            hottest: diff.and_then(Diff::hottest_change),
            ..Detail::default()
        };
        let Some(diff) = diff else { return detail };
        let has_one_numbering = entry.method.is_some_and(|method| method.has_mixed_labels(diff));
        let notes = [content::basis_note(diff.basis), if has_one_numbering { ONE_NUMBERING } else { "" }];
        detail.notes.extend(notes.into_iter().filter(|note| !note.is_empty()));
        detail.can_split = !has_one_numbering && entry.only_in.is_none();
        Detail { omitted: diff.omitted, lines: Lines::new(diff), registers: registers(diff), ..detail }
    }
}

impl Lines {
    fn new(diff: &Diff) -> Lines {
        let mut lines = Lines::default();
        for (at, line) in diff.lines().enumerate() {
            lines.roles.push(match (line.role, line.marks.twin) {
                (LineRole::Same, _) => ' ',
                (LineRole::Added, _) => '+',
                (LineRole::Removed, None) => '-',
                (LineRole::Removed, Some(Twin::Registers)) => 'r',
                (LineRole::Removed, Some(Twin::Operands)) => 't',
                (LineRole::Gap(_), _) => '@',
            });
            lines.code.push(if let LineRole::Gap(count) = line.role { count.to_string() } else { marked(line.code()) });
            lines.base_code.extend(line.base_text.map(|_| (at, marked(line.base_code()))));
            lines.base_depth.push(line.marks.depth.base);
            lines.diff_depth.push(line.marks.depth.diff);
            lines.labels.extend(line.marks.label.map(|label| (at, label)));
            lines.targets.extend(line.marks.target.map(|target| (at, target)));
            lines.effects.extend((line.marks.effects != 0).then_some((at, line.marks.effects)));
            lines.shares.extend((line.marks.share != Pair::default()).then_some((at, line.marks.share)));
        }
        lines
    }
}

/// A platform can have any name, so the instruction set is the one that has all these registers.
fn registers(diff: &Diff) -> BTreeMap<String, u8> {
    let tokens = diff.lines().flat_map(|line| line.code().tokens());
    let names: BTreeSet<&str> =
        tokens.filter(|(class, _)| *class == TokenClass::Register).map(|(_, name)| name).collect();
    let all_in = |isa: Isa| -> Option<Vec<_>> { names.iter().map(|name| (isa.table().register)(name)).collect() };
    let registers = [Isa::X64, Isa::Arm64, Isa::Arm, Isa::Riscv].into_iter().find_map(all_in).unwrap_or_default();
    // A mask register has the number of a vector register, and arm64's zero register that of the stack pointer.
    let named = names.iter().zip(registers).filter(|(_, it)| it.class != "mask" && it.role != RegisterRole::Zero);
    named.map(|(&name, register)| (name.to_owned(), register.id)).collect()
}

/// Each token after a mark and its class's letter.
fn marked(code: Code<'_>) -> String {
    let mut marked = String::new();
    for (class, token) in code.tokens() {
        marked.extend([TOKEN_MARK, class.letter()]);
        marked += &escape::visible(token);
    }
    marked
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_zero_register_is_not_the_stack_pointer() {
        let diff = Diff { text: " sp xzr w1 x1\n".into(), marks: ":2r1_3r1_2r1_2r\n".into(), ..Diff::default() };
        assert_eq!(registers(&diff), [("sp".into(), 31), ("w1".into(), 1), ("x1".into(), 1)].into());
    }
}
