//! The rows of the table of platforms, and the sections that they lead to.

use super::charts::{Axis, ByteBars, RangeBar};
use super::data::Data;
use super::links::{self, ListLink};
use super::terms::Terms;
use crate::render::content;
use crate::render::document::{Block, Frame, Part, Table};
use crate::render::figures::{count, counted, ordinal, split_methods};
use crate::render::text::{Text, name, text};
use crate::report::{Platform, Report, Verdict};

const FAILURES_SHOWN: usize = 100;

pub struct PlatformRow {
    pub name: Text,
    /// The `id` of its section, if it has one.
    pub section: Option<String>,
    pub list: Option<ListLink>,
    pub verdict: String,
    pub result: Text,
    pub methods: Text,
    pub bytes: Option<ByteBars>,
    pub net: Text,
    pub throughput: Vec<(Text, Option<RangeBar>)>,
    pub missed: Text,
    /// A line that names its smallest failure, and what that line unfolds to.
    pub failures: Option<(Text, Vec<Block>)>,
}

/// `sections` is the HTML that holds the platforms' sections. A platform with nothing to add to its row has none.
pub fn rows(report: &Report<'_>, data: &Data, axis: Option<&Axis>, sections: &str) -> Vec<PlatformRow> {
    let row = |platform: &Platform<'_>| {
        let changed = platform.changes();
        let split = changed.and_then(|counts| counts.split);
        let total = changed.map_or(0, |counts| counts.totals.changed);
        let listed = data.listed(total, |at| report.changed[at].platform() == platform.name);
        let hosts = platform
            .throughput
            .iter()
            .map(|host| (content::throughput_cell(host, platform), axis.and_then(|axis| axis.bar(host))));
        let timings = platform.timings.iter().map(|host| (content::throughput_cell(host, platform), None));
        PlatformRow {
            name: name(platform.name),
            section: Some(links::platform_section(platform.name))
                .filter(|id| sections.contains(&format!("id=\"{id}\""))),
            list: ListLink::new(&[("platform", platform.name)], listed, total, report.noun()),
            verdict: style_of(platform, report),
            result: content::result(platform),
            methods: split.map(split_methods).into(),
            bytes: split.map(|split| ByteBars::new(split, report)),
            net: content::net_bytes(platform),
            throughput: hosts.chain(timings).collect(),
            missed: content::missed(platform),
            failures: failures(platform, report),
        }
    };
    // One row would repeat the lines above it, unless it has failures or missed contexts to tell of.
    let is_needed =
        |platform: &&Platform<'_>| !report.is_alone() || platform.replay.is_some() || platform.newly_failed > 0;
    report.platforms.iter().filter(is_needed).map(row).collect()
}

/// A section for each platform, or one fold of totals for a platform that is alone.
pub fn sections(report: &Report<'_>) -> Part {
    match content::platforms(report) {
        Part::Group(all) if report.is_alone() => {
            let own = all.parts.into_iter().flat_map(|part| match part {
                Part::Group(platform) => platform.parts,
                piece => vec![piece],
            });
            Part::group(Frame::Fold("Totals".into()), own)
        }
        all => all,
    }
}

/// The class of a row's result. A gate that tripped on the platform, or on the whole run, takes away its tick.
fn style_of(platform: &Platform<'_>, report: &Report<'_>) -> String {
    let mut trips = report.trips.iter().map(|trip| trip.platform);
    match platform.verdict {
        Verdict::Incomplete => Verdict::Incomplete.to_string(),
        _ if trips.clone().any(|on| on == Some(platform.name)) => Verdict::Failed.to_string(),
        Verdict::NoDiffs if trips.any(|on| on.is_none()) => "neutral".to_owned(),
        own => own.to_string(),
    }
}

/// Each platform lists its own, so that many failures on one cannot hide the only failure on another.
fn failures<'a>(platform: &Platform<'a>, report: &Report<'a>) -> Option<(Text, Vec<Block>)> {
    let own = content::failures_on(report, platform).take(FAILURES_SHOWN);
    let (of, first) = own.clone().next()?;
    let label = content::failure_label(first);
    let summary = match platform.newly_failed {
        1 => text!["1 failure: ", label],
        all => text![counted(all, "failure"), ", smallest first: ", label],
    };
    let rows = own.map(|(of, failure)| {
        let collection = name(&of.measurement.collection);
        vec![name(&failure.name), collection, ordinal(failure.context), failure.bytes.map(count).into()]
    });
    let table = Table::new(&[Terms::of(report).capitalized, "Collection"], &["Context", "Base bytes"], rows);
    let cut = ((table.rows.len() as u64) < platform.newly_failed)
        .then(|| text![count(table.rows.len()), " of ", counted(platform.newly_failed, "failure"), " shown."]);
    let command = content::repro_command(of, &first.context.to_string());
    let blocks = [command.map(Block::Command), Some(Block::Table(table)), cut.map(Block::Paragraph)];
    Some((summary, blocks.into_iter().flatten().collect()))
}
