//! A platform's throughput: the range in each tier, the raw counts, and the contexts that moved most.

use super::profiles;
use crate::model::{Scope, Unit};
use crate::render::document::{Block, Part, Priority, Table};
use crate::render::figures::{self, cost_percent, count, counted, delta, ordinal};
use crate::render::text::{Text, name, text};
use crate::report::{MovedContext, Point, Throughput};

pub(super) fn throughput(host: &Throughput<'_>) -> Vec<Part> {
    let mut blocks = vec![Block::Caption(text![label(host.unit), host.host.map(|host| text![" on ", name(host)])])];
    let has_contexts = host.points(Scope::Overall).any(|point| point.profile.is_none());
    blocks.push(Block::Paragraph(meaning(host.unit).into()));
    blocks.extend(has_contexts.then(|| Block::Table(ranges(host))));
    blocks.extend(profiles::noise_notes(host).into_iter().map(Block::Paragraph));
    blocks.extend(profiles::workload_table(host).map(Block::Table));
    let mut parts = vec![Part::piece(Priority::Main, 2, "table", blocks)];
    parts.extend(profiles::where_it_moved(host));
    let fold = |turn, summary: &'static str, body: Vec<Block>| {
        (!body.is_empty())
            .then(|| Part::piece(Priority::Extra, turn, "table", [Block::Fold { summary: summary.into(), body }]))
    };
    let counts = Scope::ALL.into_iter().filter_map(|scope| counts(host, scope));
    parts.extend(fold(0, "Instruction counts", counts.map(Block::Table).collect()));
    parts.extend(fold(1, "Contexts that moved most", Vec::from_iter(movers(host).map(Block::Table))));
    parts
}

/// Cycles and instructions never share a range, so each has a name of its own.
pub fn label(unit: Unit) -> &'static str {
    match unit {
        Unit::Instructions => "Throughput",
        Unit::Cycles => "Compile time",
    }
}

fn meaning(unit: Unit) -> &'static str {
    match unit {
        Unit::Instructions => "The change in instructions that the compiler executed, by collection. Lower is better.",
        Unit::Cycles => "The change in cycles, from the least that each phase of each method took. Lower is better.",
    }
}

fn ranges(host: &Throughput<'_>) -> Table {
    let rows = Scope::ALL.into_iter().filter_map(|scope| {
        let range = host.range(scope)?;
        let ends = [range.min, range.max].map(|point| range.moved().then(|| end(point)).into());
        Some([scope.name().into(), figures::range(range.percents())].into_iter().chain(ends).collect())
    });
    Table::new(&["Tier", "Range", "Lowest", "Highest"], &[], rows)
}

fn movers(host: &Throughput<'_>) -> Option<Table> {
    let rows = host.movers.iter().map(|MovedContext { collection, mover, effect }| {
        let context =
            text![(!mover.name.is_empty()).then(|| text![name(&mover.name), ", "]), "context ", ordinal(mover.context)];
        vec![
            context,
            name(collection),
            mover.tier.name().into(),
            delta(mover.instructions.delta()),
            mover.instructions.percent().map(cost_percent).into(),
            cost_percent(*effect),
        ]
    });
    Table::new(&["Context", "Collection", "Tier"], &["Instructions", "Change", "Effect on total"], rows).non_empty()
}

fn end(point: Point<'_>) -> Text {
    text![
        name(point.collection),
        point.rests_on_few().then(|| text![" (only ", counted(point.contexts, "context"), ")"])
    ]
}

/// A tier's table leaves out the collections that did not move in it, and those with a profile.
fn counts(host: &Throughput<'_>, scope: Scope) -> Option<Table> {
    let rows = host.points(scope).filter(|point| point.moved() && point.profile.is_none()).map(|point| {
        vec![
            name(point.collection),
            count(point.cost.value.base),
            count(point.cost.value.diff),
            figures::throughput(point.percent),
        ]
    });
    Table::new(&[scope.name()], &["Base", "Diff", "Change"], rows).non_empty()
}
