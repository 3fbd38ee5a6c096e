//! What object code loads beside its functions: the sizes of its sections, and the data that changed.

use super::account::more_lines;
use super::known::datum_overlap;
use crate::model::{Datum, Extent, Pair, Section};
use crate::render::document::{Block, CodeLine, IN_THE_SUMMARY, Part, Priority, Table};
use crate::render::figures::{count, counted, counted_from_to, delta_bytes, list, net};
use crate::render::text::{Text, bracketed, labelled, name, text};
use crate::report::{Platform, Report};

const NAMED: usize = 3;
const LISTED: usize = 20;
const VALUES: Extent = Extent { context: 1, max_lines: 12 };

/// The changed data of all platforms, the largest change first. Each pair of name and file appears once.
pub fn changed_data<'a>(report: &Report<'a>) -> Vec<&'a Datum> {
    let mut data: Vec<&Datum> = report.platforms.iter().flat_map(|platform| platform.data.iter().copied()).collect();
    data.sort_by(|one, other| one.by_change(other));
    let mut seen = foldhash::HashSet::default();
    data.retain(|datum| seen.insert((&datum.name, &datum.file)));
    data
}

/// `rates (+64 bytes), timeout and 2 more`.
pub fn finding(report: &Report<'_>) -> Option<Text> {
    let named = |datum: &Datum| {
        let size = (datum.delta() != 0).then(|| delta_bytes(datum.delta()));
        text![name(&datum.name), in_file(datum, report), bracketed(size), datum_overlap(datum)]
    };
    Some(labelled("Data", list(changed_data(report).into_iter().map(named), NAMED).non_empty()?))
}

/// Names the datum's file. `None` if two single files were compared, and not folders.
pub fn in_file(datum: &Datum, report: &Report<'_>) -> Option<Text> {
    report.asm.iter().any(|merged| merged.measurement.in_folders).then(|| text![" in ", name(&datum.file)])
}

/// `rates: 32 → 96 bytes`.
pub fn datum_title(datum: &Datum) -> Text {
    let size = match datum.bytes {
        Pair { base: Some(base), diff: Some(diff) } if base != diff => counted_from_to(Pair::new(base, diff), "byte"),
        Pair { base: Some(_), diff: Some(0) } => "changed".into(),
        Pair { base: Some(_), diff: Some(bytes) } => text!["changed, ", counted(bytes, "byte")],
        Pair { base: Some(bytes), diff: None } => text!["removed, ", counted(bytes, "byte")],
        Pair { base: None, diff } => text!["added, ", counted(diff.unwrap_or(0), "byte")],
    };
    text![name(&datum.name), ": ", size, datum_overlap(datum)]
}

/// The first values that differ, and what is cut from them.
pub fn values(datum: &Datum) -> (Vec<CodeLine>, Text) {
    let Some(diff) = datum.diff.as_ref().map(|diff| diff.narrowed(VALUES)) else { return Default::default() };
    (CodeLine::of(&diff), more_lines(&diff, &datum.name))
}

pub fn data(report: &Report<'_>) -> Part {
    let data = changed_data(report);
    let piece = |(turn, datum): (usize, &&Datum)| {
        let (lines, note) = values(datum);
        let blocks = [
            Some(Block::Paragraph(Text::join([text![datum_title(datum), ", in ", name(&datum.file), "."], note], " "))),
            (!lines.is_empty()).then_some(Block::Diff(lines, None)),
        ];
        let priority = if turn < NAMED { Priority::Main } else { Priority::Detail };
        Part::piece(priority, turn, "data change", blocks.into_iter().flatten())
    };
    let pieces = data.iter().take(LISTED).enumerate().map(piece);
    Part::fold("Data that changed", pieces).tallied("data change", data.len() as u64, IN_THE_SUMMARY)
}

/// The sections whose size changed, and a row for the others, so that the rows add up. `None` if no size changed.
pub fn sections(platform: &Platform<'_>) -> Option<Table> {
    let (mut changed, same): (Vec<&Section>, Vec<_>) = platform.sections.iter().partition(|own| own.bytes.differs());
    changed.sort_by_key(|section| std::cmp::Reverse(section.bytes.delta().abs()));
    let others = [changed.split_off(changed.len().min(LISTED)), same].concat();
    let row = |label: Text, bytes: Pair<u64>| vec![label, count(bytes.base), count(bytes.diff), net(bytes)];
    let own = changed
        .iter()
        .map(|section| row(text![name(&section.name), (!section.stored).then_some(" (zero-filled)")], section.bytes));
    let rest = (!others.is_empty()).then(|| row(counted(others.len(), "other section"), Section::total(others)));
    let table = Table::new(&["Section"], &["Base bytes", "Diff bytes", "Change"], own.chain(rest));
    let total = Some(row("Total, with what is zero-filled".into(), Section::total(&platform.sections)));
    (!changed.is_empty()).then_some(Table { total, ..table })
}
