//! The short summary for a terminal. Whoever prints it strips the colours where they are not wanted.

use anstyle::{AnsiColor, Style};
use askama::Template;

use super::content::{self, OpenDiff};
use super::document::Table;
use super::methods;
use super::text::{Text, Tone};
use crate::report::Report;

/// A terminal has no fold to hold the values of data, so those of the first few are printed.
const DATA: usize = 3;

#[derive(Template)]
#[template(path = "terminal.txt", escape = "none")]
struct Terminal {
    lines: Vec<Text>,
    tables: Vec<Vec<String>>,
    diffs: Vec<String>,
    has_more: bool,
}

/// The first screen. Warnings and failures are not in it, since they go to standard error.
pub fn terminal(report: &Report<'_>) -> String {
    let top = [content::headline(report).toned(Tone::Strong), content::figures_line(report)];
    let [findings, more_findings] = content::findings(report);
    let lines =
        top.into_iter().chain(findings.into_iter().map(Text::with_colon)).chain([content::commits_line(report)]);
    let sections = report.platforms.iter().filter(|_| report.is_alone()).filter_map(content::image::sections);
    // Beside diffs, the line of figures has said enough of where the compiler's work moved.
    let profiles = content::profiles::terminal_tables(report).into_iter().filter(|_| report.changed.is_empty());
    let tables = content::platform_table(report).into_iter().chain(sections).chain(profiles);
    let mut diffs = content::open_diffs(report);
    for values in
        content::image::changed_data(report).into_iter().take(DATA).map(|datum| OpenDiff::of_datum(datum, report))
    {
        if !values.lines.is_empty() && !diffs.iter().any(|shown| shown.title == values.title) {
            diffs.push(values);
        }
    }
    let line = |words: &Text| if words.is_empty() { String::new() } else { paint(words) + "\n" };
    let terminal = Terminal {
        lines: lines.filter(|line| !line.is_empty()).collect(),
        tables: tables.map(|table| aligned(&table)).collect(),
        has_more: report.is_local
            && (!more_findings.is_empty()
                || report.counts.as_ref().is_some_and(|counts| counts.diffs() > diffs.len() as u64)),
        diffs: diffs
            .iter()
            .map(|diff| line(&diff.title.clone().with_colon()) + &methods::painted(&diff.lines) + &line(&diff.note))
            .collect(),
    };
    terminal.to_string()
}

pub(super) fn paint(text: &Text) -> String {
    let style = |tone| match tone {
        Some(Tone::Good) => AnsiColor::Green.on_default(),
        Some(Tone::Bad) => AnsiColor::Red.on_default(),
        Some(Tone::Quiet) => Style::new().dimmed(),
        Some(Tone::Strong) => Style::new().bold(),
        Some(Tone::Plain) => Style::new(),
        None => AnsiColor::Cyan.on_default(),
    };
    text.runs("; ").into_iter().map(|(run, tone)| format!("{0}{run}{0:#}", style(tone))).collect()
}

pub(super) fn aligned(table: &Table) -> Vec<String> {
    let titles: Vec<Text> = table.columns.iter().map(|column| column.title.clone().toned(Tone::Quiet)).collect();
    let rows = || [&titles].into_iter().chain(&table.rows).chain(&table.total).filter(|_| !table.rows.is_empty());
    let width = |cell: &Text| cell.plain().chars().count();
    let widths: Vec<usize> = (0..titles.len()).map(|at| rows().map(|row| width(&row[at])).max().unwrap_or(0)).collect();
    let line = |row: &Vec<Text>| {
        let cells = row.iter().zip(&widths).zip(&table.columns).map(|((cell, full), column)| {
            let pad = " ".repeat(full - width(cell));
            if column.is_figure { pad + &paint(cell) } else { paint(cell) + &pad }
        });
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    rows().map(line).collect()
}
