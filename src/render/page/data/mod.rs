//! The methods and their code, as compressed pieces that the page's script unpacks.
//!
//! The list has first claim on the page's room, then the other metrics, and then the code.

mod chunks;
mod detail;
mod entries;
mod list;
mod metrics;
pub(super) mod pack;
mod ranking;

use std::cmp::Reverse;
use std::collections::BTreeSet;

use serde::Serialize;

use crate::render::figures::{count, counted, names};
use crate::render::text::{Text, text};
use crate::report::Report;
use entries::{Entries, Row};
use metrics::MetricLegend;

/// The room divided by this is kept for code, however long the list is.
const CODE_SHARE: usize = 10;
/// More code than this is slow to pack, and more than anyone reads.
const MOST_CODE_BYTES: usize = 5_000_000;

/// Numbers each distinct value in the order that it is first seen.
type Interner<T> = indexmap::IndexSet<T, foldhash::fast::RandomState>;

/// Compressed bytes in base 64, and the name that the script finds them by.
pub struct Piece {
    pub name: String,
    pub packed: String,
}

impl Piece {
    fn new(name: impl Into<String>, packed: String) -> Piece {
        Piece { name: name.into(), packed }
    }

    /// Its size in the page, with an allowance for the HTML element around it.
    fn bytes(&self) -> usize {
        self.packed.len() + 100
    }

    fn total(pieces: &[Piece]) -> usize {
        pieces.iter().map(Piece::bytes).sum()
    }
}

#[derive(Default)]
pub struct Data {
    /// Empty if there is no method to list.
    pub pieces: Vec<Piece>,
    /// Says what had no room.
    pub left_out: Vec<Text>,
    /// The places among the report's changed methods of those that are listed, unless all are.
    listed: Option<Vec<u32>>,
}

/// What the page holds beside the list.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Contents<'a> {
    metrics: &'a [MetricLegend<'a>],
    detail_count: usize,
    is_cut: bool,
}

impl Data {
    /// `featured` are the changed methods that the page links to, which are the last to be left out.
    pub fn new(report: &Report<'_>, featured: &[u32], room: usize) -> Data {
        let entries = Entries::new(report);
        let mut rows = entries.rows();
        if rows.is_empty() {
            return Data::default();
        }
        let featured = &[featured, &hottest(&entries)].concat();
        let total = rows.len();
        let noun = report.changed_noun();
        let list_room = room - room / CODE_SHARE;
        let mut pieces = fitted_list(&entries, &mut rows, featured, list_room);
        let metrics = metrics::pack_all(&entries, &rows, list_room.saturating_sub(Piece::total(&pieces)));
        pieces.extend(metrics.pieces);
        let code_room = room.saturating_sub(Piece::total(&pieces)).min(MOST_CODE_BYTES);
        let (chunks, detail_count) = chunks::pack_all(&entries, &rows, featured, code_room);
        pieces.extend(chunks);
        let is_cut = rows.len() < total;
        pieces.push(Piece::new("contents", pack::json(&Contents { metrics: &metrics.legend, detail_count, is_cut })));

        let cut = is_cut.then(|| {
            text![
                "To stay small, this page lists ",
                count(rows.len()),
                " of ",
                counted(total, noun),
                ": the largest changes of each platform, collection, pattern and effect. The summary JSON has them all."
            ]
        });
        let unlisted_metrics = (!metrics.left_out.is_empty())
            .then(|| text!["To stay small, the list leaves out these metrics: ", names(&metrics.left_out), "."]);
        let changed = rows.iter().map(|row| row.entry).filter(|&entry| (entry as usize) < report.changed.len());
        Data {
            pieces,
            left_out: cut.into_iter().chain(unlisted_metrics).collect(),
            listed: is_cut.then(|| changed.collect()),
        }
    }

    /// How many of `total` changed methods a link would list. `selects` gets an index into `report.changed`.
    pub fn listed(&self, total: u64, selects: impl Fn(usize) -> bool) -> u64 {
        self.listed.as_ref().map_or(total, |listed| listed.iter().filter(|&&at| selects(at as usize)).count() as u64)
    }
}

/// The entries that have most of a profiled run's time.
fn hottest(entries: &Entries<'_>) -> Vec<u32> {
    const MOST: usize = 100;
    if entries.report.runtime.is_empty() {
        return Vec::new();
    }
    let heat = |entry: u32| Some((Reverse(entries.get(entry).diff.filter(|diff| diff.heat > 0)?.heat), entry));
    let hot: BTreeSet<_> = entries.numbers().filter_map(heat).collect();
    hot.into_iter().take(MOST).map(|(_, entry)| entry).collect()
}

/// Drops rows until the list fits.
fn fitted_list(entries: &Entries<'_>, rows: &mut Vec<Row>, featured: &[u32], room: usize) -> Vec<Piece> {
    let total = rows.len();
    let mut ranked = None;
    loop {
        let pieces = list::pieces(entries, rows);
        let bytes = Piece::total(&pieces);
        if bytes <= room || rows.is_empty() {
            return pieces;
        }
        let ranked = ranked.get_or_insert_with(|| ranking::ranked(entries, entries.numbers(), featured));
        // Fewer rows compress less well, so aim a little low.
        let most = (rows.len() as f64 * room as f64 / bytes as f64 * 0.93) as usize;
        let mut is_kept = vec![false; total];
        ranked[..most].iter().for_each(|&entry| is_kept[entry as usize] = true);
        rows.retain(|row| is_kept[row.entry as usize]);
    }
}
