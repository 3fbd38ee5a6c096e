//! The tables below a range: its workloads, and the functions, phases and methods in which the work moved.

use super::profile_rows::{cause, change, in_object, is_one_unnamed_row, noise_limits, runs, short_label, tone};
use crate::model::{LEAST_RUNS, Pair, Profile, ProfileEntry, Unit};
use crate::render::document::{Block, Part, Priority, Table};
use crate::render::figures::{self, count, counted, names, percent, share, signed};
use crate::render::text::{Text, Tone, name, text};
use crate::report::{Breakdown, Movement, Point, Remainder, Report, Row, Throughput};

const ROWS: usize = 10;
const TERMINAL_ROWS: usize = 5;
const WORKLOADS: usize = 20;
const METHODS: usize = 10;

/// What one row of a breakdown is.
pub fn noun(unit: Unit) -> &'static str {
    if unit == Unit::Cycles { "phase" } else { "function" }
}

/// How timings stand against their noise, and what to do where that is unknown.
pub fn noise_notes(host: &Throughput<'_>) -> Vec<Text> {
    let workloads: Vec<_> = host.workloads().filter(|_| host.unit == Unit::Cycles).collect();
    let unknown: Vec<_> = workloads.iter().filter(|(point, _)| point.movement == Movement::Unknown).collect();
    let mut notes = Vec::new();
    if let [(point, profile)] = workloads[..] {
        let change = text![name(point.collection), " is ", change(point.percent, point.movement)];
        let judgement = match point.movement {
            Movement::Unknown => Text::default(),
            Movement::WithinNoise => text![", which is within noise. ", noise_limits(point.cost)],
            _ => text![", which is beyond noise. ", noise_limits(point.cost)],
        };
        notes.push(text![
            change,
            " over ",
            counted(profile.timed_methods, "method"),
            " in ",
            runs(profile.runs),
            judgement,
            "."
        ]);
    }
    let left_out = workloads.iter().fold(0_u64, |sum, (_, profile)| sum.saturating_add(profile.left_out));
    notes.extend(
        (left_out > 0).then(|| text!["Left out: ", counted(left_out, "method"), " that not every run compiled."]),
    );
    notes.extend((!unknown.is_empty()).then(|| {
        text![
            "Whether ",
            names(unknown.iter().map(|(point, _)| point.collection)),
            " changed by more than noise is unknown. To find out, run each side ",
            count(LEAST_RUNS),
            " times on one machine, taking turns, and give each run a file: ",
            name("NAME.1.csv"),
            ", ",
            name("NAME.2.csv"),
            " and so on."
        ]
    }));
    notes
}

/// `None` for one workload, whose figures are the total of its breakdown.
pub(super) fn workload_table(host: &Throughput<'_>) -> Option<Table> {
    let mut workloads: Vec<_> = host.workloads().collect();
    let all = Some(workloads.len()).filter(|&all| all > 1)?;
    workloads.sort_by(|(a, _), (b, _)| b.moved().cmp(&a.moved()).then(b.percent.abs().total_cmp(&a.percent.abs())));
    let row = |&(point, profile): &(Point<'_>, &Profile)| {
        let reading = match point.movement {
            _ if host.unit == Unit::Instructions => Text::default(),
            Movement::Unknown => text!["unknown, from ", runs(profile.runs)],
            Movement::WithinNoise => {
                text!["within noise, ", figures::range(Movement::hidden_by_noise(point.cost)).toned(Tone::Plain)]
            }
            _ => "beyond noise".into(),
        };
        let figures = [count(point.cost.value.base), count(point.cost.value.diff)];
        let change = figures::throughput(point.percent).toned(tone(point.movement));
        [name(point.collection), reading, cause(profile, None).into()]
            .into_iter()
            .chain(figures)
            .chain([change])
            .collect()
    };
    let rows = workloads.iter().take(WORKLOADS).map(row);
    let mut table = Table::new(&["Workload", "Reading", "Where"], &["Base", "Diff", "Change"], rows);
    if all > WORKLOADS {
        table.columns[0].title = text!["Workloads: ", count(WORKLOADS), " of ", count(all), " shown"];
    }
    Some(table.without_empty_columns())
}

pub(super) fn where_it_moved(host: &Throughput<'_>) -> Vec<Part> {
    let Some(breakdown) = host.breakdown.as_ref().filter(|breakdown| breakdown.has_findings()) else {
        return Vec::new();
    };
    let blocks =
        [Block::Caption(text!["Where it moved, in ", scope(host)]), Block::Table(table(breakdown, ROWS, row_label))];
    let methods = methods(host).map(|table| {
        let caution = "One method's time is too noisy to judge, so take these as leads.";
        let body = vec![Block::Paragraph(caution.into()), Block::Table(table)];
        Part::piece(Priority::Extra, 1, "table", [Block::Fold { summary: "Methods that moved most".into(), body }])
    });
    [Part::piece(Priority::Main, 2, "table", blocks)].into_iter().chain(methods).collect()
}

/// What a host's breakdown is the sum of.
pub fn scope(host: &Throughput<'_>) -> Text {
    match host.workloads().collect::<Vec<_>>()[..] {
        [(point, _)] => name(point.collection),
        ref all => text![counted(all.len(), "workload"), " together"],
    }
}

/// A short table for each range that has findings, with its total as the last row.
pub fn terminal_tables(report: &Report<'_>) -> Vec<Table> {
    let hosts = report.platforms.iter().flat_map(|platform| platform.hosts().map(move |host| (platform, host)));
    let tables = hosts.filter_map(|(platform, host)| {
        let breakdown =
            host.breakdown.as_ref().filter(|breakdown| breakdown.has_findings() && !is_one_unnamed_row(breakdown))?;
        let mut table = table(breakdown, TERMINAL_ROWS, |row, _| {
            text![row.old_name.map(|old| text![name(old), " → "]), short_label(row), mark(row)]
        });
        let on = (report.platforms.len() > 1).then(|| text![" on ", name(platform.name)]);
        let by = host.host.filter(|_| platform.hosts().count() > 1).map(|host| text![", by ", name(host)]);
        table.columns[0].title = text!["Where it moved, in ", scope(host), on, by];
        table.rows.extend(table.total.take());
        Some(table)
    });
    tables.collect()
}

fn table(breakdown: &Breakdown<'_>, most: usize, label: fn(&Row<'_>, &[Row<'_>]) -> Text) -> Table {
    let (rows, remainder) = breakdown.top(most);
    let line = |label: Text, value: Pair<u64>, moved: u64, movement: Movement| {
        let own =
            value.percent().filter(|_| value.differs() && value.diff > 0).map(|own| text![" (", percent(own), ")"]);
        vec![
            label,
            count(value.base),
            text![signed(value.delta()), own].toned(tone(movement)),
            share(moved, breakdown.churn),
            change(breakdown.effect(value.delta()), movement),
        ]
    };
    let lines = rows.iter().map(|row| {
        let value = row.cost.value;
        line(label(row, &rows), value, value.base.abs_diff(value.diff), row.movement)
    });
    let rest = (remainder.count > 0).then(|| {
        line(remainder_label(&remainder, breakdown.unit), remainder.value, remainder.churn, Movement::Unknown)
    });
    let title = if breakdown.unit == Unit::Cycles { "Phase" } else { "Function" };
    let mut table =
        Table::new(&[title], &["Base", "Change", "Share of movement", "Effect on total"], lines.chain(rest));
    table.total = Some(line(total_label(breakdown), breakdown.total.value, breakdown.churn, breakdown.movement));
    table
}

/// A row's name and marks. Its object is named only if the row has no name, or `among` has rows of other objects.
pub fn row_label(row: &Row<'_>, among: &[Row<'_>]) -> Text {
    let names_object = row.name.is_empty() || among.iter().any(|other| other.object != row.object);
    text![
        row.old_name.map(|old| text![name(old), " → "]),
        if row.name.is_empty() { "unnamed code".into() } else { name(row.name) },
        in_object(row).filter(|_| names_object),
        mark(row),
        noise_mark(row.movement)
    ]
}

fn mark(row: &Row<'_>) -> &'static str {
    match row.old_name {
        Some(_) => " (likely rename)",
        None if row.is_new() => " (new)",
        None if row.is_gone() => " (gone)",
        None => "",
    }
}

pub fn remainder_label(remainder: &Remainder, unit: Unit) -> Text {
    text![count(remainder.count), " other ", noun(unit), (remainder.count != 1).then_some("s")]
}

pub fn total_label(breakdown: &Breakdown<'_>) -> Text {
    text!["Total", noise_mark(breakdown.movement)]
}

fn noise_mark(movement: Movement) -> Option<&'static str> {
    (movement == Movement::WithinNoise).then_some(" (within noise)")
}

/// The methods that moved most, by their effect on their workload's total. Workloads within noise are left out.
fn methods(host: &Throughput<'_>) -> Option<Table> {
    let mut methods: Vec<(f64, &str, &ProfileEntry)> = Vec::new();
    for (point, profile) in host.workloads().filter(|(point, _)| point.movement != Movement::WithinNoise) {
        let effect = |method: &ProfileEntry| method.cost.value.delta() as f64 * 100.0 / point.cost.value.base as f64;
        methods.extend(profile.methods.iter().take(METHODS).map(|method| (effect(method), point.collection, method)));
    }
    methods.sort_by(|a, b| b.0.abs().total_cmp(&a.0.abs()));
    let has_several = host.workloads().nth(1).is_some();
    let rows = methods.iter().take(METHODS).map(|(effect, workload, method)| {
        let value = method.cost.value;
        let workload = has_several.then(|| name(workload));
        vec![
            name(&method.name),
            workload.into(),
            count(value.base),
            figures::net(value).toned(Tone::Plain),
            percent(*effect),
        ]
    });
    let table = Table::new(&["Method", "Workload"], &["Base", "Change", "Effect on total"], rows);
    table.without_empty_columns().non_empty()
}
