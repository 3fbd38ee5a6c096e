//! The diff text kept for a method.

use std::cmp::Reverse;
use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Code, Marks};

/// What a diff's lines show.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum DiffBasis {
    /// Instructions, labels and data.
    #[default]
    Code,
    /// Comments, because the code reads the same.
    Comments,
    /// No change, because the code reads the same though its size differs.
    Encoding,
    /// No change, because the two listings are the same.
    Identical,
    /// An example that another tool had already cut short, by an unknown amount.
    Excerpt,
}

/// The lines of one method on both sides: all of them, or those near a change.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Diff {
    /// Lines that start with `-`, `+` or a space. A line `@N` stands for N unchanged lines, and a bare `@` for some.
    /// Labels have one numbering throughout.
    pub text: String,
    /// Changed lines that were cut from the end.
    #[serde(default)]
    pub omitted: u32,
    #[serde(default)]
    pub basis: DiffBasis,
    /// For each line of `text`, a line of marks: its twin, loop depth, label, target, edit, shares of the run and
    /// token classes.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub marks: String,
    /// `[line of text counted from 0, code, token classes]`, in order: the base's own text, where it has other label
    /// numbers or addresses than `text` shows.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub base_text: Vec<(u32, String, String)>,
    /// For hot code, its share of a profiled run in hundredths of a percent. Such a diff is always kept.
    #[serde(default, skip_serializing_if = "super::is_default")]
    pub heat: u16,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LineRole {
    Same,
    Removed,
    Added,
    /// Unchanged lines that are not kept. 0 when their number is unknown.
    Gap(u32),
}

/// One line of a unified diff.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct DiffLine<'a> {
    pub role: LineRole,
    /// As a unified view shows it. For an added or unchanged line, this is the diff side's own text.
    pub text: &'a str,
    pub marks: Marks<'a>,
    /// The base's own text, if it is not `text`.
    pub base_text: Option<Code<'a>>,
}

impl<'a> DiffLine<'a> {
    pub fn plain(role: LineRole, text: &'a str) -> Self {
        DiffLine { role, text, marks: Marks::default(), base_text: None }
    }

    pub fn is_change(&self) -> bool {
        matches!(self.role, LineRole::Removed | LineRole::Added)
    }

    /// For a unified view, and for the diff side of a split one.
    pub fn code(&self) -> Code<'a> {
        Code { text: self.text, classes: self.marks.classes }
    }

    /// For the base side of a split view.
    pub fn base_code(&self) -> Code<'a> {
        self.base_text.unwrap_or(self.code())
    }
}

pub(super) fn changes(lines: &[DiffLine<'_>]) -> u32 {
    lines.iter().filter(|line| line.is_change()).count() as u32
}

/// About how many bytes a line's marks take, apart from its token classes.
const USUAL_MARK_BYTES: usize = 8;

/// How much of a diff to keep.
#[derive(Debug, Clone, Copy)]
pub struct Extent {
    /// Unchanged lines around each change.
    pub context: usize,
    pub max_lines: usize,
}

impl Diff {
    /// Keeps every line.
    pub fn whole<'a>(lines: impl IntoIterator<Item = DiffLine<'a>>, basis: DiffBasis) -> Diff {
        let lines: Vec<_> = lines.into_iter().collect();
        let mut diff = Diff { basis, ..Diff::default() };
        diff.text.reserve_exact(lines.iter().map(|line| line.text.len() + 2).sum());
        diff.marks.reserve(lines.iter().map(|line| line.marks.classes.len() + USUAL_MARK_BYTES).sum());
        diff.base_text.reserve_exact(lines.iter().filter(|line| line.base_text.is_some()).count());
        for (line, at) in lines.into_iter().zip(0..) {
            match line.role {
                LineRole::Same => diff.text.push(' '),
                LineRole::Removed => diff.text.push('-'),
                LineRole::Added => diff.text.push('+'),
                LineRole::Gap(0) => diff.text.push('@'),
                LineRole::Gap(count) => diff.text += &format!("@{count}"),
            }
            diff.text.extend([line.text, "\n"]);
            line.marks.write(&mut diff.marks);
            diff.base_text.extend(line.base_text.map(|code| (at, code.text.to_owned(), code.classes.to_owned())));
        }
        if diff.marks.trim_ascii().is_empty() {
            diff.marks.clear();
        }
        diff
    }

    /// Keeps the lines near a change, and counts the others.
    pub fn cut(lines: &[DiffLine<'_>], basis: DiffBasis, extent: Extent) -> Diff {
        let mut near_change = vec![false; lines.len()];
        for (at, _) in lines.iter().enumerate().filter(|(_, line)| line.is_change()) {
            near_change[at.saturating_sub(extent.context)..lines.len().min(at + extent.context + 1)].fill(true);
        }
        let mut kept: Vec<DiffLine<'_>> = Vec::new();
        for (&line, near) in lines.iter().zip(near_change) {
            let is_kept = near || matches!(line.role, LineRole::Gap(_));
            let line = if is_kept { line } else { DiffLine::plain(LineRole::Gap(1), "") };
            match (kept.last_mut().map(|last| &mut last.role), line.role) {
                (Some(LineRole::Gap(sum)), LineRole::Gap(more)) => {
                    *sum = if *sum == 0 || more == 0 { 0 } else { sum.saturating_add(more) };
                }
                _ => kept.push(line),
            }
        }
        let rest = kept.split_off(extent.max_lines.min(kept.len()));
        let omitted = changes(&rest);
        // With no omitted change to count, only a closing gap can show that lines were cut.
        if omitted == 0 && !rest.is_empty() {
            kept.pop_if(|line| matches!(line.role, LineRole::Gap(_)));
            kept.push(DiffLine::plain(LineRole::Gap(0), ""));
        }
        Diff { omitted, ..Diff::whole(kept, basis) }
    }

    pub fn lines(&self) -> impl Iterator<Item = DiffLine<'_>> {
        let mut marks = self.marks.lines();
        let mut base_text = self.base_text.iter().peekable();
        self.text.lines().zip(0..).map(move |(line, at)| {
            let (role, text) = match line.split_at_checked(1) {
                Some(("-", text)) => (LineRole::Removed, text),
                Some(("+", text)) => (LineRole::Added, text),
                Some(("@", count)) => (LineRole::Gap(count.parse().unwrap_or(0)), ""),
                Some((" ", text)) => (LineRole::Same, text),
                _ => (LineRole::Same, line),
            };
            DiffLine {
                role,
                text,
                marks: marks.next().map(Marks::parse).unwrap_or_default(),
                base_text: base_text.next_if(|own| own.0 == at).map(|(_, text, classes)| Code { text, classes }),
            }
        })
    }

    /// A shorter version, which still counts all that was cut.
    pub fn narrowed(&self, extent: Extent) -> Diff {
        let narrow = Diff::cut(&self.lines().collect::<Vec<_>>(), self.basis, extent);
        Diff { omitted: narrow.omitted.saturating_add(self.omitted), ..narrow }
    }

    /// Whether narrowing would cut nothing, which is much quicker to tell than to narrow.
    pub fn is_within(&self, extent: Extent) -> bool {
        // How many more unchanged lines would be near a change, if another change followed them.
        let mut room = extent.context;
        let mut has_change = false;
        for (at, line) in self.text.lines().enumerate() {
            match line.as_bytes().first() {
                _ if at >= extent.max_lines => return false,
                Some(b'+' | b'-') => (room, has_change) = (2 * extent.context, true),
                Some(b' ') if room > 0 => room -= 1,
                _ => return false,
            }
        }
        has_change && room >= extent.context
    }

    /// Like [`Diff::narrowed`], but if the changes do not all fit, it keeps those near a line that `is_wanted`.
    pub fn excerpt(&self, extent: Extent, is_wanted: impl Fn(&DiffLine<'_>) -> bool) -> Diff {
        let narrow = self.narrowed(Extent { max_lines: usize::MAX, ..extent });
        let lines: Vec<DiffLine<'_>> = narrow.lines().collect();
        let mut is_kept = vec![false; lines.len()];
        let mut room = extent.max_lines;
        let reach = extent.context * 2;
        for at in (0..lines.len()).filter(|&at| lines.len() > extent.max_lines && is_wanted(&lines[at])) {
            let near = &mut is_kept[at.saturating_sub(reach)..lines.len().min(at + reach + 1)];
            let Some(left) = room.checked_sub(near.iter().filter(|is_kept| !**is_kept).count()) else { break };
            near.fill(true);
            room = left;
        }
        if room == extent.max_lines {
            return narrow.narrowed(extent);
        }
        let gap = DiffLine::plain(LineRole::Gap(0), "");
        let mut kept: Vec<_> =
            lines.iter().zip(is_kept).map(|(&line, is_kept)| if is_kept { line } else { gap }).collect();
        kept.dedup_by(|next, last| {
            matches!((next.role, last.role), (LineRole::Gap(_), LineRole::Gap(_))).then(|| *last = gap).is_some()
        });
        narrow.showing(&kept, &lines)
    }

    /// At most `count` lines: all the changes if they fit, and otherwise the run of lines that is worth most.
    pub fn best_part(&self, count: usize, worth: impl Fn(&DiffLine<'_>) -> u32) -> Diff {
        let near = |context| self.narrowed(Extent { context, max_lines: usize::MAX });
        let mut narrow = near(2);
        // Two more lines are allowed, since the gap at either end is not shown.
        if narrow.lines().count() > count + 2 {
            narrow = near(1);
        }
        let lines: Vec<_> = narrow.lines().skip_while(|line| matches!(line.role, LineRole::Gap(_))).collect();
        // A removed line and its added twin count once, at the worth of the first. A part does not split the two.
        let is_whole_at = |at: usize| at == 0 || lines[at - 1].marks.twin.is_none();
        let starts = (0..lines.len()).filter(|&start| is_whole_at(start));
        let parts = starts.map(|start| start..lines.len().min(start + count));
        let parts = parts.map(|part| part.start..part.end - usize::from(!is_whole_at(part.end)));
        let total =
            |part: &Range<usize>| part.clone().filter(|&at| is_whole_at(at)).map(|at| worth(&lines[at])).sum::<u32>();
        let part = &lines[parts.min_by_key(|part| Reverse(total(part))).unwrap_or_default()];
        narrow.showing(part, &lines)
    }

    /// Shows only `part` of this diff's `lines`, and counts the other changes as omitted.
    pub(super) fn showing(&self, part: &[DiffLine<'_>], lines: &[DiffLine<'_>]) -> Diff {
        let omitted = self.omitted.saturating_add(changes(lines) - changes(part));
        Diff { omitted, ..Diff::whole(part.iter().copied(), self.basis) }
    }

    /// Whether it holds every line of the method.
    pub fn is_whole(&self) -> bool {
        self.omitted == 0 && self.basis != DiffBasis::Excerpt && !self.text.lines().any(|line| line.starts_with('@'))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn narrowing_counts_what_it_drops() {
        let wide = Diff { text: "@5\n a\n b\n-c\n d\n e\n f\n+g\n+h\n".into(), omitted: 2, ..Diff::default() };
        let narrow = wide.narrowed(Extent { context: 1, max_lines: 7 });
        assert_eq!((narrow.text.as_str(), narrow.omitted), ("@6\n b\n-c\n d\n@1\n f\n+g\n", 3));
    }

    #[test]
    fn a_diff_is_within_an_extent_exactly_if_narrowing_leaves_it_as_it_is() {
        let extent = Extent { context: 2, max_lines: 8 };
        for (length, changes) in (1..=9).flat_map(|length| (0..1 << length).map(move |changes| (length, changes))) {
            let text = (0..length).map(|at| if changes >> at & 1 == 1 { "+a\n" } else { " a\n" }).collect();
            let diff = Diff { text, ..Diff::default() };
            assert_eq!(diff.is_within(extent), diff.narrowed(extent) == diff, "{}", diff.text);
        }
    }

    #[test]
    fn a_cut_after_the_last_change_is_marked() {
        let wide = Diff { text: "-a\n b\n c\n".into(), ..Diff::default() };
        assert_eq!(wide.narrowed(Extent { context: 3, max_lines: 2 }).text, "-a\n b\n@\n");
    }
}
