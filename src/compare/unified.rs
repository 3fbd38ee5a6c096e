//! Writes an alignment as a diff. Read alone, the lines of either side are that side's code.

use std::ops::Range;

use imara_diff::{Algorithm, InternedInput};

use super::alignment::Alignment;
use super::partners::Likeness;
use super::signature::edits_by_line;
use crate::asm::{Analysis, Flow, Function, Line, LineKind, Loops};
use crate::model::{Code, Diff, DiffBasis, DiffLine, LineRole, Marks, Pair, Side, Twin};

/// Labels take the diff side's numbers, and one that only the base has takes a number that is free.
pub fn unified(
    mut alignment: Alignment<'_>,
    basis: DiffBasis,
    source_of: impl Fn(Side, usize) -> Option<String>,
) -> Diff {
    let functions = alignment.partners.functions;
    let analyses = functions.map(Analysis::of);
    let edits = edits_by_line(&alignment.partners);
    alignment.labels.number_the_rest(functions);
    let stems = functions.map(label_stem);
    let digits = label_digits(functions);
    let renumber = |label: u32| alignment.labels.get(label).unwrap_or(label);
    let rename = |label: u32, name: &str| {
        let own_stem = stem(name);
        let new_stem = stems.diff.filter(|_| stems.base == Some(own_stem)).unwrap_or(own_stem);
        format!("{new_stem}{:0digits$}", renumber(label))
    };
    // The base's lines that a unified view must write with other labels.
    let renamed: Vec<Option<Box<Line>>> = alignment
        .rows
        .iter()
        .map(|row| {
            let line = &functions.base.lines()[row.lines.base.filter(|_| row.likeness != Likeness::Same)?];
            let text = line.label.map(|_| line.with_labels(rename))?;
            (*text != *line.text).then(|| line.reworded(&text).map(Box::new))?
        })
        .collect();

    let mut lines = Vec::with_capacity(alignment.rows.len());
    for (row, renamed) in alignment.rows.iter().zip(&renamed) {
        let depth = Pair::of(|side| row.lines[side].map_or(0, |at| analyses[side].loops.depth(at)));
        for (side, at, own) in alignment.lines_of(row) {
            let (role, shown, base) = match (row.likeness, side) {
                (Likeness::Same, Side::Base) => continue,
                (Likeness::Same, Side::Diff) => {
                    (LineRole::Same, own, row.lines.base.map(|at| functions.base.lines()[at]))
                }
                (_, Side::Base) => (LineRole::Removed, renamed.as_deref().unwrap_or(own), Some(own)),
                (_, Side::Diff) => (LineRole::Added, own, None),
            };
            let twin = match row.likeness {
                Likeness::Registers => Some(Twin::Registers),
                Likeness::Placement | Likeness::Operands => Some(Twin::Operands),
                Likeness::Same | Likeness::Unmatched => None,
            };
            let marks = Marks {
                twin: twin.filter(|_| side == Side::Base),
                depth: Pair::of(|own| if own == side || role == LineRole::Same { depth[own] } else { 0 }),
                edit: edits[side][at],
                effects: if row.likeness >= Likeness::Operands { analyses[side].effects.of_line[at] } else { 0 },
                ..marks_of(shown)
            };
            let base_text = base.filter(|base| base.text != shown.text).map(Line::shown);
            lines.push(DiffLine { role, text: &shown.text, marks, base_text });
        }
    }
    with_sources(lines, basis, source_of)
}

/// A function that only one side has.
pub fn one_sided(function: &Function, side: Side, source_of: impl Fn(Side, usize) -> Option<String>) -> Diff {
    let loops = Loops::of(function, &Flow::of(function));
    let role = if side == Side::Base { LineRole::Removed } else { LineRole::Added };
    let lines = function.lines().iter().enumerate().map(|(at, line)| {
        let depth = Pair::on(side, loops.depth(at));
        DiffLine { marks: Marks { depth, ..marks_of(line) }, ..DiffLine::plain(role, &line.text) }
    });
    with_sources(lines.collect(), DiffBasis::Code, source_of)
}

/// Each changed line gets its source as a comment, unless its side's last comment in that run of changes is the same.
fn with_sources(lines: Vec<DiffLine<'_>>, basis: DiffBasis, source_of: impl Fn(Side, usize) -> Option<String>) -> Diff {
    let mut numbers = Pair::new(0, 0);
    let mut last = Pair::<Option<String>>::default();
    let mut commented = Vec::new();
    for (at, line) in lines.iter().enumerate() {
        let side = if line.role == LineRole::Removed { Side::Base } else { Side::Diff };
        if !line.is_change() {
            last = Pair::default();
        } else if let Some(source) = source_of(side, numbers[side]).filter(|it| last[side].as_ref() != Some(it)) {
            commented.push((at, line.code().with_comment(&source), line.base_text.map(|it| it.with_comment(&source))));
            last[side] = Some(source);
        }
        numbers.base += usize::from(line.role != LineRole::Added);
        numbers.diff += usize::from(line.role != LineRole::Removed);
    }
    // A new binding shortens the lines' lifetime, so that they can borrow from `commented`.
    let mut lines = lines;
    for (at, (text, classes), base) in &commented {
        let line = &mut lines[*at];
        (line.text, line.marks.classes) = (text, classes);
        line.base_text = base.as_ref().map(|(text, classes)| Code { text, classes });
    }
    Diff::whole(lines, basis)
}

/// Two texts line by line, as they are written. `None` if they are the same.
pub fn of_text(texts: Pair<&str>) -> Option<Diff> {
    let lines =
        texts.map(|text| text.lines().map(str::trim_ascii_end).filter(|line| !line.is_empty()).collect::<Vec<_>>());
    if !lines.differs() {
        return None;
    }
    let mut input = InternedInput::default();
    input.update_before(lines.base.iter().copied());
    input.update_after(lines.diff.iter().copied());
    let mut rows = Vec::new();
    let mut done = 0;
    let mut push = |role, side: Side, range: Range<usize>| {
        rows.extend(lines[side][range].iter().map(|text| DiffLine::plain(role, text)));
    };
    for hunk in imara_diff::Diff::compute(Algorithm::Histogram, &input).hunks() {
        let [before, after] = [hunk.before, hunk.after].map(|range| range.start as usize..range.end as usize);
        push(LineRole::Same, Side::Diff, done..after.start);
        done = after.end;
        push(LineRole::Removed, Side::Base, before);
        push(LineRole::Added, Side::Diff, after);
    }
    push(LineRole::Same, Side::Diff, done..lines.diff.len());
    Some(Diff::whole(rows, DiffBasis::Comments))
}

fn marks_of(line: &Line) -> Marks<'_> {
    let Code { classes, .. } = line.shown();
    Marks {
        label: line.label.filter(|_| line.kind == LineKind::Label),
        target: line.target(),
        classes,
        ..Marks::default()
    }
}

/// A label's name without its number.
fn stem(name: &str) -> &str {
    name.trim_end_matches(|c: char| c.is_ascii_digit())
}

fn first_label(function: &Function) -> Option<&str> {
    let first = function.lines().iter().find(|line| line.kind == LineKind::Label && line.label.is_some());
    first.map(|line| line.text.trim_ascii().trim_end_matches(':'))
}

fn label_stem(function: &Function) -> Option<&str> {
    first_label(function).map(stem)
}

/// The least number of digits that labels are written with.
fn label_digits(functions: Pair<&Function>) -> usize {
    let name = first_label(functions.diff).or(first_label(functions.base)).unwrap_or_default();
    let digits = &name[stem(name).len()..];
    if digits.starts_with('0') { digits.len().min(10) } else { 1 }
}
