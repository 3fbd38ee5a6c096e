//! What the list needs before it can be drawn: the names, a table of numbers, and what those numbers stand for.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::Serialize;

use super::entries::{Entries, Entry, Row};
use super::{Interner, Piece, pack};
use crate::escape;
use crate::merge::Merged;
use crate::model::{Effect, LEAST_HOT, Method, MethodTime, Overlap, Side, Tier, share_of_run};
use crate::render::content;
use crate::render::page::terms::Terms;
use crate::report::Report;

/// Stands for a method's context number in its collection's command.
const CONTEXT: &str = "\u{FFFC}";

/// The table's columns hold places in these lists.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Legend<'a> {
    row_count: usize,
    noun: &'static str,
    /// What rows are counted as, since one method may have several.
    row_noun: &'static str,
    has_contexts: bool,
    context_mark: &'static str,
    results: Vec<ResultLegend<'a>>,
    files: Vec<Cow<'a, str>>,
    /// The exact name, and `MinOpts` or `FullOpts`.
    tiers: Vec<(Cow<'a, str>, &'a str)>,
    /// The wording, and how many methods of the run have it.
    patterns: Vec<(String, u64)>,
    /// The name in a link, the singular and the plural.
    effects: Vec<(Effect, &'static str, &'static str)>,
    accounts: Vec<AccountFigures<'a>>,
    /// By row, for the methods that a profile saw run. Of a hot method's compilations, only those with a telling part
    /// of its time have one. All have one if its code differs and its time points to no changed compilation.
    times: BTreeMap<usize, Time>,
}

#[derive(Serialize)]
struct Time {
    /// The method's share of each side's run that was profiled, in hundredths of a percent.
    shares: Vec<u16>,
    /// A sort key, which is greatest for the hottest method, and within a method for its hottest compilation.
    rank: u32,
}

#[derive(Serialize)]
struct ResultLegend<'a> {
    platform: &'a str,
    collection: &'a str,
    /// What the list shows and filters by, so that one choice covers all platforms.
    family: &'a str,
    command: Option<String>,
    /// The metrics known for each method. A method that records no change in one of these had none.
    metrics: Vec<String>,
}

/// A method's account without its names. Many methods have the same one, so each is stored once.
#[derive(Default, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "camelCase")]
struct AccountFigures<'a> {
    effects: &'a [Option<i32>],
    in_loop: bool,
    varies: bool,
    /// How it meets a known diff.
    overlap: Option<&'static str>,
}

pub fn pieces(entries: &Entries<'_>, rows: &[Row]) -> Vec<Piece> {
    let names = rows.chunk_by(|a, b| a.name == b.name).map(|rows| entries.get(rows[0].entry).label());
    let (names, [table, legend]) = rayon::join(
        || pack::lines(names.map(|name| escape::visible(&name).into_owned())),
        || table_and_legend(entries, rows),
    );
    vec![Piece::new("names", names), table, legend]
}

fn table_and_legend(entries: &Entries<'_>, rows: &[Row]) -> [Piece; 2] {
    let report = entries.report;
    let terms = Terms::of(report);
    let mut files = Interner::default();
    let mut tiers = Interner::default();
    let mut accounts = Interner::default();
    let mut last_name = None;
    let mut last_contexts = vec![0; report.asm.len()];
    // In the order of `loadMethods` in `templates/page/script/data.js`.
    let table = pack::table(entries.of_rows(rows).map(|(row, entry)| {
        let tier = entry.tier.map_or("", Tier::name);
        let tier = if terms.has_contexts { (entry.tier_name.unwrap_or(tier), tier) } else { ("", "") };
        // Neighbours by name were often compiled one after the other, so the step is smaller than the number.
        let last_context = std::mem::replace(&mut last_contexts[entry.result], entry.context);
        [
            i64::from(last_name.replace(row.name) != Some(row.name)),
            entry.result as i64,
            files.insert_full(entry.file).0 as i64,
            tiers.insert_full(tier).0 as i64,
            accounts.insert_full(account_figures(&entry)).0 as i64,
            entry.pattern.map_or(-1, i64::from),
            entry.only_in.map_or(0, |side| if side == Side::Base { 1 } else { 2 }),
            if entry.diff.is_some() { 2 } else { i64::from(entry.method.is_none_or(Method::has_listings)) },
            i64::from(entry.context) - i64::from(last_context),
            i64::from(entry.bytes.base),
            entry.delta(),
        ]
    }));
    let patterns = report
        .patterns
        .iter()
        .map(|pattern| (content::edit(&pattern.kind, report.changed_noun()).plain(), pattern.split.methods()));
    let effects = Effect::ALL.map(|effect| (effect, content::effect_name(effect).0, content::effect_name(effect).1));
    let legend = Legend {
        row_count: rows.len(),
        noun: terms.noun,
        row_noun: report.changed_noun(),
        has_contexts: terms.has_contexts,
        context_mark: CONTEXT,
        results: report.asm.iter().map(|of| result_legend(of, report)).collect(),
        files: files.into_iter().map(|file| escape::visible(file.unwrap_or_default())).collect(),
        tiers: tiers.into_iter().map(|(exact, broad)| (escape::visible(exact), broad)).collect(),
        patterns: patterns.collect(),
        effects: effects.into(),
        accounts: accounts.into_iter().collect(),
        times: if report.runtime.is_empty() { BTreeMap::new() } else { times(entries, rows) },
    };
    [Piece::new("rows", table), Piece::new("legend", pack::json(&legend))]
}

fn times(entries: &Entries<'_>, rows: &[Row]) -> BTreeMap<usize, Time> {
    let time = |entry: Entry<'_>| {
        let run = entries.report.runtime.iter().find(|run| std::ptr::eq(run.of, entry.of))?;
        let row = run.row_of(entry.name)?;
        let samples = row.samples;
        let measured = run.measured;
        let sides = Side::BOTH.into_iter().filter(|&side| measured.has(side));
        let share = |side: Side| share_of_run(samples[side], measured.total[side]).max(u16::from(samples[side] > 0));
        let (heat, own) = (measured.heat(samples), entry.diff.map_or(0, |diff| diff.heat));
        let rank = u32::from(heat) << u16::BITS | u32::from(own);
        let is_spread_out = row.code.differs() && row.index.is_none();
        (heat < LEAST_HOT || is_spread_out || MethodTime::is_telling(own, heat))
            .then(|| Time { shares: sides.map(share).collect(), rank })
    };
    entries.of_rows(rows).enumerate().filter_map(|(at, (_, entry))| Some((at, time(entry)?))).collect()
}

fn account_figures<'a>(entry: &Entry<'a>) -> AccountFigures<'a> {
    AccountFigures {
        effects: entry.account().map_or(&[], |account| &account.effects),
        in_loop: entry.account().is_some_and(|account| !account.loops.is_empty()),
        varies: entry.method.is_some_and(|method| method.varies),
        overlap: entry.method.and_then(|method| method.overlap).map(|overlap| match overlap {
            Overlap::Changes => "partly known",
            Overlap::Reverts => "reverts",
        }),
    }
}

fn result_legend<'a>(of: &'a Merged, report: &Report<'a>) -> ResultLegend<'a> {
    let platform = of.measurement.platform.as_str();
    let collection = of.measurement.collection.as_str();
    let mut collections = report.platforms.iter().filter(|own| own.name == platform).flat_map(|own| &own.collections);
    let metrics = of.measurement.totals.overall().metrics.into_keys();
    ResultLegend {
        platform,
        collection,
        family: collections.find(|own| own.name == collection).map_or(collection, |own| own.family),
        command: content::repro_command(of, CONTEXT).map(|command| command.plain()),
        metrics: metrics.filter(|_| of.measurement.measured.each_context).collect(),
    }
}
