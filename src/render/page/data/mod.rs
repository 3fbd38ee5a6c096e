//! The changed methods and their diffs, as compressed columns that the page's script unpacks.
//!
//! `templates/page/script/data.js` reads what this writes.

use std::collections::BTreeMap;
use std::io::Write;

use base64::prelude::BASE64_STANDARD;
use base64::write::EncoderStringWriter;
use flate2::Compression;
use flate2::write::ZlibEncoder;
use foldhash::HashMap;
use rayon::prelude::*;
use serde::Serialize;

use crate::merge::Merged;
use crate::model::{Better, Diff, OneSided, Pair, Side, Tier};
use crate::render::content;
use crate::render::figures::{count, counted};
use crate::render::text::{Text, text};
use crate::report::{Changed, Report};

const MAX_ROWS: usize = 100_000;
const MAX_ONE_SIDED: usize = 20_000;
/// With the markup, these keep the page under 6 MB.
const ROW_BYTES: usize = 4_800_000;
const TOTAL_BYTES: usize = 5_300_000;
/// What diffs usually shrink by, which gives the first guess at how many fit.
const DIFF_COMPRESSION: usize = 8;
/// Stands for a method's context number in its collection's command.
const CONTEXT: &str = "\u{FFFC}";

pub struct Data {
    pub methods: String,
    pub diffs: String,
    /// Says so if the list is not all there is.
    pub cut: Option<Text>,
    pub is_empty: bool,
    /// Each listed method's place among the report's changed methods, and its row.
    rows: HashMap<usize, usize>,
}

/// Rows are in name order, which compresses best and spares the script a sort.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Columns<'a> {
    places: Vec<Place<'a>>,
    patterns: Vec<String>,
    context_mark: &'static str,
    /// Empty where it is that of the row above.
    name: Vec<std::borrow::Cow<'a, str>>,
    place: Vec<usize>,
    context: Vec<u32>,
    /// 0 unknown, 1 MinOpts, 2 FullOpts.
    tier: Vec<u8>,
    base: Vec<u32>,
    delta: Vec<i64>,
    /// -1 for none.
    pattern: Vec<i64>,
    /// 0 no listings, 1 diff not kept, 2 diff kept by its job, 3 only in base, 4 only in diff.
    kind: Vec<u8>,
    metrics: BTreeMap<&'a str, MetricColumn>,
}

#[derive(Serialize)]
struct Place<'a> {
    platform: &'a str,
    collection: &'a str,
    /// What the list shows and filters by, so that one choice covers all platforms.
    family: &'a str,
    file: Option<&'a str>,
    command: Option<String>,
}

/// Holds only the rows in which the metric moved, each as its distance from the last.
#[derive(Default, Serialize)]
struct MetricColumn {
    better: Better,
    step: Vec<usize>,
    base: Vec<f64>,
    diff: Vec<f64>,
    #[serde(skip)]
    last_row: usize,
}

#[derive(Default, Serialize)]
struct Diffs<'a> {
    /// Each with its note, if it needs one.
    texts: Vec<(&'a Diff, &'static str)>,
    /// Row to place in `texts`.
    rows: BTreeMap<usize, usize>,
}

enum Row<'a> {
    Changed(usize, Changed<'a>),
    OneSided(&'a Merged, &'a OneSided),
}

impl Data {
    /// `featured` are the methods that the page links to, which are listed whatever else is.
    pub fn new(report: &Report<'_>, featured: &[usize]) -> Data {
        let mut one_sided: Vec<_> =
            report.asm.iter().flat_map(|&of| of.measurement.one_sided.iter().map(move |method| (of, method))).collect();
        let total = report.changed.len() + one_sided.len();
        one_sided.sort_by_key(|(_, method)| std::cmp::Reverse(method.bytes));
        let mut ranked: Vec<usize> = (0..report.changed.len()).filter(|at| !featured.contains(at)).collect();
        ranked.par_sort_by_cached_key(|&at| std::cmp::Reverse(report.changed[at].method.delta().abs()));
        let mut featured = featured.to_vec();
        featured.sort_unstable();
        featured.dedup();
        let mut most = MAX_ROWS;
        let (rows, methods) = loop {
            let changed = featured
                .iter()
                .chain(&ranked)
                .take(most.max(featured.len()))
                .map(|&at| Row::Changed(at, report.changed[at]));
            let unpaired =
                one_sided.iter().take(most * MAX_ONE_SIDED / MAX_ROWS).map(|&(of, method)| Row::OneSided(of, method));
            let mut rows: Vec<Row<'_>> = changed.chain(unpaired).collect();
            rows.par_sort_by(|a, b| a.name().cmp(&b.name()));
            let packed = pack(&columns(report, &rows));
            if packed.len() <= ROW_BYTES || most == 0 {
                break (rows, packed);
            }
            most = most.min(rows.len()) * (ROW_BYTES / 1000) / (packed.len() / 950);
        };
        let row_of: HashMap<usize, usize> =
            rows.iter().enumerate().filter_map(|(row, listed)| Some((listed.changed()?.0, row))).collect();
        Data {
            diffs: diffs(&rows, &featured, TOTAL_BYTES.saturating_sub(methods.len())),
            methods,
            cut: (rows.len() < total).then(|| {
                text![
                    "To stay small, this page lists the ",
                    count(rows.len()),
                    " largest changes of ",
                    counted(total, "method"),
                    ". The summary JSON has every changed method."
                ]
            }),
            is_empty: rows.is_empty(),
            rows: row_of,
        }
    }

    pub fn row_of(&self, changed: usize) -> Option<usize> {
        self.rows.get(&changed).copied()
    }
}

impl<'a> Row<'a> {
    fn name(&self) -> std::borrow::Cow<'a, str> {
        match self {
            Row::Changed(_, changed) => changed.method.label(),
            Row::OneSided(_, method) => method.name.as_str().into(),
        }
    }

    fn changed(&self) -> Option<(usize, Changed<'a>)> {
        match *self {
            Row::Changed(at, changed) => Some((at, changed)),
            Row::OneSided(..) => None,
        }
    }
}

fn columns<'a>(report: &Report<'a>, rows: &[Row<'a>]) -> Columns<'a> {
    let patterns = report
        .patterns
        .iter()
        .map(|pattern| text![content::edit(&pattern.kind), " (", count(pattern.split.methods()), ")"].plain());
    let mut columns = Columns { patterns: patterns.collect(), context_mark: CONTEXT, ..Columns::default() };
    let mut places = HashMap::default();
    for (at, row) in rows.iter().enumerate() {
        let (of, file, context, tier, bytes, kind) = match *row {
            Row::Changed(_, Changed { of, method }) => (
                of,
                method.file.as_deref(),
                method.context,
                method.tier,
                method.bytes,
                u8::from(method.has_listings()) + u8::from(method.diff.is_some()),
            ),
            Row::OneSided(of, method) => {
                let bytes = Pair::of(|side| if side == method.side { method.bytes } else { 0 });
                (
                    of,
                    Some(method.file.as_str()),
                    0,
                    Some(method.tier),
                    bytes,
                    if method.side == Side::Base { 3 } else { 4 },
                )
            }
        };
        let (platform, collection) = (of.measurement.platform.as_str(), of.measurement.collection.as_str());
        let place = *places.entry((platform, collection, file)).or_insert_with(|| {
            let mut collections =
                report.platforms.iter().filter(|own| own.name == platform).flat_map(|own| &own.collections);
            let family = collections.find(|own| own.name == collection).map_or(collection, |own| own.family);
            columns.places.push(Place {
                platform,
                collection,
                family,
                file,
                command: content::repro_command(of, CONTEXT).map(|command| command.plain()),
            });
            columns.places.len() - 1
        });
        columns.name.push(if at > 0 && rows[at - 1].name() == row.name() { "".into() } else { row.name() });
        columns.place.push(place);
        columns.context.push(context);
        columns.tier.push(tier.map_or(0, |tier: Tier| tier as u8 + 1));
        columns.base.push(bytes.base);
        columns.delta.push(bytes.delta() as i64);
        columns.pattern.push(row.changed().and_then(|(at, _)| report.pattern_of[at]).map_or(-1, i64::from));
        columns.kind.push(kind);
        for change in row.changed().iter().flat_map(|(_, changed)| &changed.method.metrics) {
            let column = columns.metrics.entry(&change.0).or_default();
            column.step.push(at - std::mem::replace(&mut column.last_row, at));
            column.base.push(change.1.base);
            column.diff.push(change.1.diff);
        }
    }
    for metric in report.platforms.iter().flat_map(|platform| &platform.metrics) {
        columns.metrics.entry(metric.name).and_modify(|column| column.better = metric.better);
    }
    columns
}

/// As many diffs as fit: the featured ones, and then the smallest methods and the largest changes in turn.
fn diffs(rows: &[Row<'_>], featured: &[usize], budget: usize) -> String {
    let mut smallest: Vec<_> = rows
        .iter()
        .enumerate()
        .filter_map(|(row, listed)| {
            let (at, changed) = listed.changed()?;
            Some((row, featured.contains(&at), changed, changed.method.diff.as_deref()?))
        })
        .collect();
    let mut largest = smallest.clone();
    smallest.sort_by(|a, b| b.1.cmp(&a.1).then_with(|| a.2.by_size(&b.2)));
    largest.sort_by(|a, b| b.1.cmp(&a.1).then_with(|| a.2.by_change(&b.2)));
    let mut room = budget * DIFF_COMPRESSION;
    loop {
        let (mut chosen, mut used) = (BTreeMap::new(), 0);
        let mut seen = foldhash::HashSet::default();
        for &(row, is_featured, _, diff) in smallest.iter().zip(&largest).flat_map(|(small, large)| [small, large]) {
            let cost = if seen.contains(diff) { 0 } else { diff.text.len() };
            if is_featured || used + cost <= room {
                used += cost;
                seen.insert(diff);
                chosen.insert(row, diff);
            }
        }
        // In row order, where the diffs of one method on several platforms compress against each other.
        let (mut diffs, mut places) = (Diffs::default(), HashMap::default());
        for (row, diff) in chosen {
            let place = *places.entry(diff).or_insert(diffs.texts.len());
            diffs.texts.extend((place == diffs.texts.len()).then_some((diff, content::basis_note(diff.basis))));
            diffs.rows.insert(row, place);
        }
        let packed = pack(&diffs);
        if packed.len() <= budget || room == 0 {
            return packed;
        }
        room = (room.min(used) as f64 * budget as f64 / packed.len() as f64 * 0.95) as usize;
    }
}

fn pack(value: &impl Serialize) -> String {
    let json = serde_json::to_vec(value).expect("the columns are plain data");
    let mut encoder = ZlibEncoder::new(EncoderStringWriter::new(&BASE64_STANDARD), Compression::default());
    encoder.write_all(&json).and_then(|()| encoder.finish()).expect("a string takes any write").into_inner()
}
