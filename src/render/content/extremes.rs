//! "Largest changes": what grew and what shrank most, each with its account.

use super::account::{callees, edits, effects, loop_changes};
use super::known::overlap_note;
use super::open_diffs::came_or_went;
use super::samples::sample_fold;
use crate::model::{Decimal, Measure};
use crate::render::document::{Block, Part, Priority, Table};
use crate::render::figures::{cost_percent, cost_tone, count, counted, decimal, delta, list, net};
use crate::render::text::{Text, name, text};
use crate::report::{Ranked, Report};

const BY_BYTES: usize = 5;
const BY_OTHERS: usize = 3;

pub fn extremes(report: &Report<'_>) -> Part {
    let mut parts = Vec::new();
    for (turn, ranking) in report.extremes.rankings.iter().enumerate() {
        let titles = match ranking.measure {
            Measure::Bytes => ["Grew most", "Shrank most"],
            Measure::Percent => ["Grew most in percent", "Shrank most in percent"],
            Measure::PerfScore => ["Worst by PerfScore", "Best by PerfScore"],
        };
        for (grew, title, own) in [(true, titles[0], &ranking.regressions), (false, titles[1], &ranking.improvements)] {
            let mut by_bytes = report.extremes.by_bytes(grew);
            by_bytes.truncate(BY_BYTES);
            let mut rows: Vec<_> = own.iter().take(BY_OTHERS).map(Ranked::Changed).collect();
            // The table by bytes gives percentages too, so a table by percent that adds no method is left out.
            let is_above = |row: &Ranked<'_, '_>| by_bytes.iter().any(|other| index(other) == index(row));
            match ranking.measure {
                Measure::Bytes => rows = by_bytes,
                Measure::Percent if rows.iter().all(is_above) => rows.clear(),
                Measure::Percent | Measure::PerfScore => {}
            }
            let table = table(title, &rows, ranking.measure, report).non_empty().map(Block::Table);
            parts.extend(table.map(|it| Part::piece(Priority::Main, turn * 2 + usize::from(!grew), "table", [it])));
        }
    }
    let order = report.optimized.as_ref().map(|_| "Optimized code is ranked first. ");
    let rest = Block::Paragraph(text![order, "The HTML report's list ranks every ", report.noun(), "."]);
    parts.extend(
        (!parts.is_empty() && report.counts.as_ref().is_some_and(|counts| counts.diffs() > BY_OTHERS as u64))
            .then(|| Part::piece(Priority::Main, 0, "line", [rest])),
    );
    let diffs = report.extremes.worst.iter().enumerate();
    parts.extend(diffs.map(|(turn, sample)| Part::piece(Priority::Main, turn, "diff", [sample_fold(sample, report)])));
    Part::fold("Largest changes", parts)
}

fn index(ranked: &Ranked<'_, '_>) -> Option<usize> {
    if let Ranked::Changed(extreme) = ranked { Some(extreme.index) } else { None }
}

fn table(title: &'static str, rows: &[Ranked<'_, '_>], measure: Measure, report: &Report<'_>) -> Table {
    let row = |ranked: &Ranked<'_, '_>| {
        let extreme = match ranked {
            Ranked::Changed(extreme) => extreme,
            Ranked::OneSided(lone) => {
                let function = lone.function;
                let places = places(&lone.platforms, &lone.collections, report);
                return vec![
                    name(function.short_label()),
                    places,
                    came_or_went(function).into(),
                    Text::default(),
                    delta(function.delta()),
                ];
            }
        };
        let method = extreme.changed.method;
        let score = method.perfscores().filter(|_| measure == Measure::PerfScore).map(|scores| {
            let moved = scores.diff - scores.base;
            let percent = (scores.base > 0.0).then(|| text![" (", cost_percent(moved * 100.0 / scores.base), ")"]);
            text![decimal(Decimal::from_f64(moved).unwrap_or_default(), true).toned(cost_tone(moved)), percent]
        });
        // The one account that says most keeps the row to a line.
        let accounts = [overlap_note(method).into(), effects(method)].into_iter().chain(loop_changes(method));
        let account = accounts.chain([callees(method), edits(method)]).find(|account| !account.is_empty());
        vec![
            text![name(method.short_label()), method.tier_name.as_ref().map(|tier| text![" ", name(tier)])],
            places(&extreme.platforms, &extreme.collections, report),
            account.into(),
            score.into(),
            net(method.bytes),
        ]
    };
    let table = Table::new(&[title, "Where", "What changed"], &["PerfScore", "Bytes"], rows.iter().map(row));
    Table { methods: rows.iter().map(index).collect(), ..table.without_empty_columns() }
}

/// Names the platforms and the collections of a change. Each is left out if the run has only one.
fn places(platforms: &[&str], collections: &[&str], report: &Report<'_>) -> Text {
    let with_code = report.count_platforms(|platform| platform.counts.is_some());
    let platforms = match platforms.len() {
        _ if with_code == 1 => Text::default(),
        all if all == with_code => text!["all ", count(all), " platforms"],
        _ => list(platforms.iter().map(name), 2),
    };
    let collections = match collections {
        _ if report.platforms.iter().all(|platform| platform.collections.len() <= 1) => Text::default(),
        [only] => name(only),
        _ => counted(collections.len(), "collection"),
    };
    Text::join([platforms, collections], ", ")
}
