//! Each platform's own section: its verdict, its collections by tier, and what moved.

use super::image;
use super::overview::{changed_code, result};
use super::throughput::throughput;
use crate::model::{Better, PERFSCORE, Scope};
use crate::render::document::{Block, IN_THE_PAGE, Part, Priority, Table};
use crate::render::figures::{
    self, count, counted, decimal, delta, delta_bytes, net, percent, ratio, saved_and_added, split_bytes, split_methods,
};
use crate::render::text::{Text, bracketed, name, text};
use crate::report::{Counts, Judgement, MetricMove, Platform, Report};

/// A platform with nothing to add to its row of the table has no fold.
pub fn platforms(report: &Report<'_>) -> Part {
    let fold = |platform: &Platform<'_>| {
        let bytes = changed_code(platform).map(|counts| text![", ", delta_bytes(counts.net_bytes().delta())]);
        let summary = text![name(platform.name), ": ", result(platform), bytes];
        Part::fold(summary, tables(platform)).anchored(platform_anchor(platform.name))
    };
    match &report.platforms[..] {
        [only] => Part::fold("Totals", tables(only)),
        all => Part::fold("By platform", all.iter().map(fold)),
    }
}

/// The `id` of a platform's fold.
pub fn platform_anchor(platform: &str) -> String {
    format!("platform-{}", crate::escape::url_component(platform))
}

fn tables(platform: &Platform<'_>) -> Vec<Part> {
    let mut parts = Vec::new();
    parts.extend(image::sections(platform).map(|table| Part::piece(Priority::Main, 1, "table", [Block::Table(table)])));
    parts.extend(collections(platform));
    parts.extend(platform.hosts().filter(|host| host.has_findings()).flat_map(throughput));
    parts.extend(metrics(platform).map(|blocks| Part::piece(Priority::Detail, 2, "table", blocks)));
    parts.extend(one_sided(platform).map(|fold| Part::piece(Priority::Detail, 3, "table", [fold])));
    parts
}

/// A table of all tiers, and one for the tier with fewer diffs if both have any. The other tier's would nearly repeat
/// the first, so it gets only a line.
fn collections(platform: &Platform<'_>) -> Vec<Part> {
    let Some(counts) = platform.counts.as_ref().filter(|[overall, ..]| overall.has_changed_code()) else {
        return Vec::new();
    };
    let [overall, minopts, fullopts] = counts;
    let (lesser, greater) = if minopts.totals.changed <= fullopts.totals.changed { (1, 2) } else { (2, 1) };
    let main = &counts[greater];
    let has_both = counts[lesser].totals.changed > 0;
    let caption = match (overall.is_whole_program, has_both) {
        (true, _) => "By collection".into(),
        (false, true) => Scope::Overall.name().into(),
        (false, false) => text!["Overall, with all diffs in ", Scope::ALL[greater].name()],
    };
    let repeats = ((platform.distinct_changed as u64) < overall.totals.changed).then(|| {
        let names = counted(platform.distinct_changed, "distinct name");
        Block::Paragraph(text!["The ", count(overall.totals.changed), " diffs have ", names, "."])
    });
    let all_tiers = [Block::Caption(caption), Block::Table(table(platform, 0, overall))].into_iter().chain(repeats);
    let tiers = has_both.then(|| {
        let split = main.split.map(|split| text![", ", split_bytes(split)]);
        let rest = text![
            Scope::ALL[greater].name(),
            " has the other ",
            counted(main.totals.changed, "diff"),
            split,
            ", net ",
            net(main.totals.bytes),
            "."
        ];
        [
            Block::Caption(Scope::ALL[lesser].name().into()),
            Block::Table(table(platform, lesser, &counts[lesser])),
            Block::Paragraph(rest),
        ]
    });
    [Part::piece(Priority::Detail, 0, "table", all_tiers)]
        .into_iter()
        .chain(tiers.map(|blocks| Part::piece(Priority::Detail, 3, "table", blocks)))
        .collect()
}

/// `at` is the scope's place in each list of counts.
fn table(platform: &Platform<'_>, at: usize, total: &Counts) -> Table {
    let row = |label: Text, counts: &Counts| {
        let or_unknown = |text: Option<Text>| text.unwrap_or("unknown".into());
        let split = [counts.split.map(split_methods), counts.saved_and_added().map(saved_and_added)].map(or_unknown);
        [label, count(counts.totals.changed)]
            .into_iter()
            .chain(split)
            .chain([net(counts.net_bytes()), count(counts.net_bytes().base)])
            .collect()
    };
    let rows = platform.collections.iter().filter(|collection| collection.counts[at].has_changed_code());
    let figures = ["Diffs", "Smaller / larger / same size", "Bytes saved / added", "Net bytes", "Base bytes"];
    let rows = rows.map(|collection| row(name(collection.name), &collection.counts[at]));
    let mut table = Table::new(&["Collection"], &figures, rows);
    let hidden = platform.collections.len() - table.rows.len();
    let label = text!["Total", (hidden > 0).then(|| text![", with ", counted(hidden, "other collection")])];
    table.total = Some(row(label, total));
    table
}

fn metrics(platform: &Platform<'_>) -> Option<Vec<Block>> {
    let row = |metric: &MetricMove<'_>| {
        let change = metric.sums.percent().map_or((metric.sums.differs()).then_some("from 0").into(), percent);
        let tone = figures::tone(metric.judgement());
        let label = text![
            name(metric.name),
            metric.unit.filter(|unit| !metric.name.to_lowercase().contains(unit)).map(|unit| text![" in ", name(unit)])
        ];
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
    let figures = ["Base sum", "Diff sum", "Change", "Percent"];
    let table = Table::new(&["Metric", "Reading"], &figures, moved().map(row)).non_empty()?;
    let in_diffs = platform.perfscore_in_diffs.map(|moved| {
        let split = text![count(moved.better), " better, ", count(moved.worse), " worse"];
        text![", and ", ratio(moved.ratio), " over the changed ones", bracketed(split)]
    });
    let geomean = platform
        .overall()
        .and_then(|counts| counts.perfscore_geomean)
        .filter(|_| moved().any(|metric| metric.name == PERFSCORE))
        .map(|all| text!["PerfScore geomean: ", ratio(all), " over all methods that have one", in_diffs, "."])
        .map(Block::Paragraph);
    Some([Block::Caption("Metrics that moved".into()), Block::Table(table)].into_iter().chain(geomean).collect())
}

fn one_sided(platform: &Platform<'_>) -> Option<Block> {
    let unpaired = platform.overall()?.unpaired()?;
    let rows = platform.one_sided.iter().map(|method| {
        vec![
            text![name(&method.name), method.tier_name.as_ref().map(|tier| text![" ", name(tier)])],
            name(&method.file),
            method.side.name().into(),
            delta(method.delta()),
        ]
    });
    let mut table = Table::new(&["", "File", "Only in"], &["Bytes"], rows);
    let total = unpaired.methods.base + unpaired.methods.diff;
    table.columns[0].title = text!["Largest: ", count(table.rows.len()), " of ", count(total), " shown"];
    let summary =
        text!["On one side only: ", saved_and_added(unpaired.bytes), ", net ", delta_bytes(unpaired.bytes.delta())];
    let is_cut = (table.rows.len() as u64) < total;
    let body = [Block::Table(table)].into_iter().chain(is_cut.then(|| Block::Paragraph(IN_THE_PAGE.into())));
    Some(Block::Fold { summary, body: body.collect() })
}
