//! Each platform's own section: its verdict, its collections by tier, and what moved.

use super::overview::result;
use super::throughput::throughput;
use crate::model::{Better, Direction, PERFSCORE, Scope};
use crate::render::document::{Block, Frame, Part, Priority, Table};
use crate::render::figures::{
    self, count, counted, decimal, delta, delta_bytes, net, percent, ratio, saved_and_added, split_bytes, split_methods,
};
use crate::render::text::{Text, name, text};
use crate::report::{Counts, Judgement, MetricMove, Platform, Ranking, Report};

/// A platform with nothing to add to its row of the table has no section.
pub fn platforms(report: &Report<'_>) -> Part {
    Part::group(Frame::Section("By platform"), report.platforms.iter().map(platform))
}

fn platform(platform: &Platform<'_>) -> Part {
    let changed = platform.changes();
    let bytes = changed.map(|counts| text![", ", delta_bytes(counts.totals.bytes.delta())]);
    let mut parts = Vec::new();
    for (at, scope) in Scope::ALL.into_iter().enumerate() {
        let priority = if scope == Scope::Overall { Priority::Main } else { Priority::Detail };
        parts.extend(collections(platform, at, scope).map(|blocks| Part::piece(priority, 1, "table", blocks)));
    }
    parts.extend(platform.throughput.iter().filter(|host| host.moved()).flat_map(throughput));
    parts.extend(metrics(platform).map(|blocks| Part::piece(Priority::Detail, 2, "table", blocks)));
    for (turn, rankings) in platform.rankings.chunk_by(|a, b| a.by_percent == b.by_percent).enumerate() {
        let summary = if rankings[0].by_percent { "Top methods by percent" } else { "Top methods by bytes" };
        let fold =
            Block::Fold { summary: summary.into(), is_open: false, body: rankings.iter().map(ranking).collect() };
        parts.push(Part::piece(Priority::Detail, 3 + turn, "table", [fold]));
    }
    parts.extend(one_sided(platform).map(|fold| Part::piece(Priority::Detail, 3, "table", [fold])));
    Part::group(Frame::Fold(text![name(platform.name), ": ", result(platform), bytes]), parts)
}

/// `None` for a tier with no diffs. `at` is the scope's place in each list of counts.
fn collections(platform: &Platform<'_>, at: usize, scope: Scope) -> Option<Vec<Block>> {
    let total = Some(&platform.counts.as_ref()?[at]).filter(|counts| counts.totals.changed > 0)?;
    let row = |label: Text, counts: &Counts| {
        let or_unknown = |text: Option<Text>| text.unwrap_or("unknown".into());
        let split = [counts.split.map(split_methods), counts.split.map(split_bytes)].map(or_unknown);
        [label, count(counts.totals.changed)]
            .into_iter()
            .chain(split)
            .chain([net(counts.totals.bytes), count(counts.totals.bytes.base)])
            .collect()
    };
    let rows = platform.collections.iter().filter(|collection| collection.counts[at].totals.changed > 0);
    let figures = ["Diffs", "Smaller / larger / same size", "Bytes saved / added", "Net bytes", "Base bytes"];
    let mut table = Table::new(
        &["Collection"],
        &figures,
        rows.map(|collection| row(name(collection.name), &collection.counts[at])),
    );
    let hidden = platform.collections.len() - table.rows.len();
    table.total = Some(row(
        text!["Total", (hidden > 0).then(|| text![", with ", counted(hidden, "unchanged collection")])],
        total,
    ));
    let has_repeats = scope == Scope::Overall && (platform.distinct_changed as u64) < total.totals.changed;
    let repeats = has_repeats.then(|| {
        text![
            "The ",
            count(total.totals.changed),
            " diffs are in ",
            counted(platform.distinct_changed, "distinct method name"),
            "."
        ]
    });
    Some(
        [Block::Caption(scope.name().into()), Block::Table(table)]
            .into_iter()
            .chain(repeats.map(Block::Paragraph))
            .collect(),
    )
}

fn metrics(platform: &Platform<'_>) -> Option<Vec<Block>> {
    let row = |metric: &MetricMove<'_>| {
        let change = metric.sums.percent().map_or((metric.sums.differs()).then_some("from 0").into(), percent);
        let (tone, label) = (
            figures::tone(metric.judgement()),
            text![
                name(metric.name),
                metric
                    .unit
                    .filter(|unit| !metric.name.to_lowercase().contains(unit))
                    .map(|unit| text![" in ", name(unit)])
            ],
        );
        let reading = match (metric.judgement(), metric.better) {
            (Judgement::Better, Better::Higher) => "better (higher is better)",
            (Judgement::Worse, Better::Higher) => "worse (higher is better)",
            (Judgement::Better, _) => "better",
            (Judgement::Worse, _) => "worse",
            _ if metric.sums.differs() => "neither",
            _ => "changes cancel",
        };
        vec![
            label,
            Text::from(reading).toned(tone),
            decimal(metric.sums.base, false),
            decimal(metric.sums.diff, false),
            decimal(metric.sums.change(), true).toned(tone),
            change.toned(tone),
        ]
    };
    let moved = || platform.metrics.iter().filter(|metric| metric.moved);
    let table =
        Some(Table::new(&["Metric", "Reading"], &["Base sum", "Diff sum", "Change", "Percent"], moved().map(row)))
            .filter(|table| !table.rows.is_empty())?;
    let geomean = platform
        .overall()
        .and_then(|counts| counts.perfscore_geomean)
        .filter(|_| moved().any(|metric| metric.name == PERFSCORE))
        .map(|overall| {
            let in_diffs = platform
                .perfscore_in_diffs
                .map(|(_, in_diffs)| text![", and ", ratio(in_diffs), " over the changed ones"]);
            Block::Paragraph(text!["PerfScore geomean: ", ratio(overall), " over all compared methods", in_diffs, "."])
        });
    Some([Block::Caption("Metrics that moved".into()), Block::Table(table)].into_iter().chain(geomean).collect())
}

fn ranking(ranking: &Ranking<'_>) -> Block {
    let rows = ranking
        .methods
        .iter()
        .map(|changed| vec![name(changed.method.label()), count(changed.method.bytes.base), net(changed.method.bytes)]);
    let mut table = Table::new(&[""], &["Base bytes", "Change"], rows);
    let title = if ranking.direction == Direction::Larger { "Larger: " } else { "Smaller: " };
    table.columns[0].title = text![title, count(ranking.methods.len()), " of ", count(ranking.total), " shown"];
    Block::Table(table)
}

fn one_sided(platform: &Platform<'_>) -> Option<Block> {
    let unpaired = platform.overall()?.unpaired()?;
    let rows = platform
        .one_sided
        .iter()
        .map(|method| vec![name(&method.name), name(&method.file), method.side.name().into(), delta(method.delta())]);
    let mut table = Table::new(&["", "File", "Only in"], &["Bytes"], rows);
    table.columns[0].title = text![
        "Largest: ",
        count(table.rows.len()),
        " of ",
        count(unpaired.methods.base + unpaired.methods.diff),
        " shown"
    ];
    let summary = text![
        "Methods on one side only: ",
        saved_and_added(unpaired.bytes),
        ", net ",
        delta_bytes(unpaired.bytes.delta())
    ];
    Some(Block::Fold { summary, is_open: false, body: vec![Block::Table(table)] })
}
