//! The diff text kept for a method.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What a diff's lines show.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum DiffBasis {
    /// Instructions, labels and data.
    #[default]
    Code,
    /// Comments, because the code reads the same.
    Comments,
    /// Nothing, because the code reads the same though its size differs.
    Encoding,
    /// Nothing, because the two listings are the same.
    Identical,
    /// An example that another tool had already cut short, by an unknown amount.
    Excerpt,
}

/// The changed lines of one method, with the lines around them.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Diff {
    /// Lines that start with `-`, `+` or a space. A line `@N` stands for N unchanged lines, and a bare `@` for some.
    pub text: String,
    /// Changed lines that were cut from the end.
    #[serde(default)]
    pub omitted: u32,
    #[serde(default)]
    pub basis: DiffBasis,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DiffLine<'a> {
    Same(&'a str),
    Removed(&'a str),
    Added(&'a str),
    /// Unchanged lines that are not kept. 0 when their number is unknown.
    Gap(u32),
}

impl DiffLine<'_> {
    pub fn is_change(self) -> bool {
        matches!(self, DiffLine::Removed(_) | DiffLine::Added(_))
    }
}

impl Diff {
    /// Keeps `context` unchanged lines around each change, and at most `max_lines` in all.
    pub fn new(lines: &[DiffLine<'_>], basis: DiffBasis, context: usize, max_lines: usize) -> Diff {
        let mut near_change = vec![false; lines.len()];
        for (at, _) in lines.iter().enumerate().filter(|(_, line)| line.is_change()) {
            near_change[at.saturating_sub(context)..lines.len().min(at + context + 1)].fill(true);
        }
        let mut kept: Vec<DiffLine<'_>> = Vec::new();
        for (&line, near) in lines.iter().zip(near_change) {
            let line = if near || matches!(line, DiffLine::Gap(_)) { line } else { DiffLine::Gap(1) };
            match (kept.last_mut(), line) {
                (Some(DiffLine::Gap(sum)), DiffLine::Gap(more)) => {
                    *sum = if *sum == 0 || more == 0 { 0 } else { sum.saturating_add(more) };
                }
                _ => kept.push(line),
            }
        }
        let cut = kept.split_off(max_lines.min(kept.len()));
        let text = kept.iter().map(|line| match line {
            DiffLine::Same(text) => format!(" {text}\n"),
            DiffLine::Removed(text) => format!("-{text}\n"),
            DiffLine::Added(text) => format!("+{text}\n"),
            DiffLine::Gap(0) => "@\n".to_owned(),
            DiffLine::Gap(count) => format!("@{count}\n"),
        });
        Diff { text: text.collect(), omitted: cut.iter().filter(|line| line.is_change()).count() as u32, basis }
    }

    pub fn lines(&self) -> impl Iterator<Item = DiffLine<'_>> {
        self.text.lines().map(|line| match line.split_at_checked(1) {
            Some(("-", text)) => DiffLine::Removed(text),
            Some(("+", text)) => DiffLine::Added(text),
            Some(("@", count)) => DiffLine::Gap(count.parse().unwrap_or(0)),
            Some((" ", text)) => DiffLine::Same(text),
            _ => DiffLine::Same(line),
        })
    }

    /// A shorter version, which still counts all that was cut.
    pub fn narrowed(&self, context: usize, max_lines: usize) -> Diff {
        let narrow = Diff::new(&self.lines().collect::<Vec<_>>(), self.basis, context, max_lines);
        Diff { omitted: narrow.omitted.saturating_add(self.omitted), ..narrow }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn narrowing_counts_what_it_drops() {
        let wide = Diff { text: "@5\n a\n b\n-c\n d\n e\n f\n+g\n+h\n".into(), omitted: 2, basis: DiffBasis::Code };
        let narrow = wide.narrowed(1, 7);
        assert_eq!((narrow.text.as_str(), narrow.omitted), ("@6\n b\n-c\n d\n@1\n f\n+g\n", 3));
    }
}
