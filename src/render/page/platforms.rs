//! The rows of the table of platforms.

use super::charts::{Axis, ByteBars, RangeBar};
use super::data::Data;
use super::links::ListLink;
use crate::render::content;
use crate::render::figures::split_methods;
use crate::render::text::{Text, name};
use crate::report::{Counts, Platform, Report, Verdict};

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
    /// The `id` of the list of failures, if it has any there.
    pub failures: Option<&'static str>,
}

/// `sections` is the HTML that holds the platforms' sections. A platform with nothing to add to its row has none.
pub fn rows(report: &Report<'_>, data: &Data, axis: Option<&Axis>, sections: &str) -> Vec<PlatformRow> {
    let sizes = report.platforms.iter().filter_map(|platform| platform.overall()?.saved_and_added());
    let most = sizes.map(|bytes| bytes.base.max(bytes.diff)).max().unwrap_or(0);
    let row = |platform: &Platform<'_>| {
        let changed = platform.overall().filter(|counts| counts.totals.changed > 0);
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
            section: Some(content::platform_anchor(platform.name))
                .filter(|id| sections.contains(&format!("id=\"{id}\""))),
            list: ListLink::new(&[("platform", platform.name)], listed, total, report.changed_noun()),
            verdict: style_of(platform, report),
            result: content::result(platform),
            methods: split.map(split_methods).into(),
            bytes: content::changed_code(platform)
                .and_then(Counts::saved_and_added)
                .map(|bytes| ByteBars::new(bytes, most)),
            net: content::net_bytes(platform),
            throughput: hosts.chain(timings).collect(),
            missed: content::missed(platform),
            failures: (platform.newly_failed > 0 && content::has_failure_list(report))
                .then_some(content::FAILURES_ANCHOR),
        }
    };
    // One row would repeat the lines above it.
    report.platforms.iter().filter(|_| report.platforms.len() > 1).map(row).collect()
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
