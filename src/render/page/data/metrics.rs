//! The metrics other than code size. Each is packed apart, and unpacked only when the reader asks for it.

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde::Serialize;

use super::entries::{Entries, Row};
use super::{Piece, pack};
use crate::model::{Better, MetricChange, PERFSCORE, Pair, Word};

/// What the table's numbers can hold, with room for a difference.
const LARGEST: f64 = 1e15;
const UNLISTED: u32 = u32::MAX;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct MetricLegend<'a> {
    name: &'a str,
    better: Better,
    /// The table has a row for each method in which the metric moved.
    row_count: usize,
    /// What the table's values were multiplied by to make them whole.
    scale: f64,
}

#[derive(Default)]
pub struct Metrics<'a> {
    pub legend: Vec<MetricLegend<'a>>,
    pub pieces: Vec<Piece>,
    pub left_out: Vec<&'a str>,
}

/// The entries in which one metric moved.
#[derive(Default)]
struct Moves {
    entries: Vec<u32>,
    has_fractions: bool,
}

/// As many as fit in `room`: PerfScore, and then those that moved in fewest methods.
pub fn pack_all<'a>(entries: &Entries<'a>, rows: &[Row], mut room: usize) -> Metrics<'a> {
    // Entries lie in memory in their own order, where they are read much faster than in the list's.
    let changed = &entries.report.changed;
    let mut row_of = vec![UNLISTED; entries.numbers().len()];
    rows.iter().zip(0..).for_each(|(row, at)| row_of[row.entry as usize] = at);
    let mut moved = BTreeMap::<&Word, Moves>::new();
    for (changed, entry) in changed.iter().zip(0..).filter(|&(_, entry)| row_of[entry as usize] != UNLISTED) {
        for MetricChange(name, values) in &changed.method.metrics {
            let moves = moved.entry(name).or_default();
            moves.entries.push(entry);
            moves.has_fractions |= values.base.fract() != 0.0 || values.diff.fract() != 0.0;
        }
    }
    let mut moved: Vec<_> = moved.into_iter().collect();
    moved.sort_by_key(|(name, moves)| (&***name != PERFSCORE, moves.entries.len()));
    let mut metrics = Metrics::default();
    for (name, Moves { entries: own, has_fractions }) in moved {
        let with_row = |&entry: &u32| {
            let change = changed[entry as usize].method.metrics.iter().find(|change| change.0 == *name);
            (row_of[entry as usize], &change.expect("the metric moved in it").1)
        };
        let mut rows: Vec<_> = own.par_iter().map(with_row).collect();
        rows.par_sort_unstable_by_key(|&(row, _)| row);
        let name: &str = name;
        let values = rows.iter().map(|&(row, &values)| (row, values));
        let scale = if has_fractions { 100.0 } else { 1.0 };
        let pieces = pack_one(metrics.legend.len(), values, scale);
        let Some(left) = room.checked_sub(Piece::total(&pieces) + name.len()) else {
            metrics.left_out.push(name);
            continue;
        };
        room = left;
        let mut described = entries.report.platforms.iter().flat_map(|platform| &platform.metrics);
        let better = described.find(|metric| metric.name == name).map(|metric| metric.better).unwrap_or_default();
        metrics.legend.push(MetricLegend { name, better, row_count: rows.len(), scale });
        metrics.pieces.extend(pieces);
    }
    metrics
}

/// A table of the step from the last row, the base and the change. Values that it cannot hold exactly go beside it.
fn pack_one(number: usize, values: impl Iterator<Item = (u32, Pair<f64>)>, scale: f64) -> [Piece; 2] {
    let whole = |value: f64| Some((value * scale).round()).filter(|&own| own / scale == value && own.abs() < LARGEST);
    let mut last_row = 0;
    let mut others = Vec::new();
    let table = pack::table(values.map(|(row, pair)| {
        let step = i64::from(row - std::mem::replace(&mut last_row, row));
        let (base, diff) = whole(pair.base).zip(whole(pair.diff)).unwrap_or_else(|| {
            others.push((row, pair.base, pair.diff));
            (0.0, 0.0)
        });
        [step, base as i64, (diff - base) as i64]
    }));
    [Piece::new(format!("metric-{number}"), table), Piece::new(format!("metric-{number}-others"), pack::json(&others))]
}
