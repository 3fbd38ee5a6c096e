//! A platform's throughput: the range in each tier, the raw counts, and the contexts that moved most.

use crate::model::Scope;
use crate::render::document::{Block, Part, Priority, Table};
use crate::render::figures::{self, cost_percent, count, counted, delta, ordinal};
use crate::render::text::{Text, name, text};
use crate::report::{Point, Throughput};

pub(super) fn throughput(host: &Throughput<'_>) -> Vec<Part> {
    let caption = text!["Throughput", host.host.map(|host| text![" on ", name(host)])];
    let rows = Scope::ALL.into_iter().filter_map(|scope| {
        let range = host.range(scope)?;
        let ends = if range.moved() {
            [Some(range.min), Some(range.max)].map(|point| point.map(end).into())
        } else {
            Default::default()
        };
        Some([scope.name().into(), figures::range(range.percents())].into_iter().chain(ends).collect())
    });
    let ranges = Table::new(&["Tier", "Range", "Lowest", "Highest"], &[], rows);
    let meaning = "The change in instructions that the compiler executed, by collection. Lower is better.";
    let mut parts = vec![Part::piece(
        Priority::Main,
        2,
        "table",
        [Block::Caption(caption), Block::Paragraph(meaning.into()), Block::Table(ranges)],
    )];
    let fold = |summary: &'static str, body| [Block::Fold { summary: summary.into(), is_open: false, body }];
    parts.push(Part::piece(
        Priority::Extra,
        0,
        "table",
        fold("Instruction counts", Scope::ALL.into_iter().flat_map(|scope| counts(host, scope)).collect()),
    ));
    let movers = host.movers.iter().map(|(collection, mover)| {
        let context =
            text![(!mover.name.is_empty()).then(|| text![name(&mover.name), ", "]), "context ", ordinal(mover.context)];
        vec![
            context,
            name(collection),
            mover.tier.name().into(),
            delta(mover.instructions.delta()),
            mover.instructions.percent().map(cost_percent).into(),
        ]
    });
    let movers = Table::new(&["Context", "Collection", "Tier"], &["Instructions", "Change"], movers);
    parts.extend((!movers.rows.is_empty()).then(|| {
        Part::piece(Priority::Extra, 1, "table", fold("Contexts that moved most", vec![Block::Table(movers)]))
    }));
    parts
}

fn end(point: Point<'_>) -> Text {
    text![
        name(point.collection),
        point.rests_on_few().then(|| text![" (only ", counted(point.contexts, "context"), ")"])
    ]
}

/// A tier's table leaves out the collections that did not move in it.
fn counts(host: &Throughput<'_>, scope: Scope) -> Option<Block> {
    let rows = host.points(scope).filter(Point::moved).map(|point| {
        vec![
            name(point.collection),
            count(point.instructions.base),
            count(point.instructions.diff),
            figures::throughput(point.percent),
        ]
    });
    Some(Table::new(&[scope.name()], &["Base", "Diff", "Change"], rows))
        .filter(|table| !table.rows.is_empty())
        .map(Block::Table)
}
