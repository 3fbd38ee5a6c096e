//! What a profile of the program says: one finding, and a folded table for each collection.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::account::{edits, effects, loop_change, size_change};
use super::profile_rows::tone;
use crate::model::{CodeState, Method, RunUnit, Side, Tier, brief_name, share_of_run, without_long_parameters};
use crate::render::document::{Block, Part, Priority, Table};
use crate::render::figures::{cost_percent, count, counted, counted_from_to, from_to, list, rough_share, share};
use crate::render::text::{Text, Tone, labelled, name, text};
use crate::report::{
    Changed, Movement, REST, Report, RunTime, TimeRow, Timed, Unusable, all_rows, hottest_changes, moved_in_time,
};

/// How many methods each list in the finding names.
const NAMED: usize = 2;
/// A table shows this many rows, or up to twice as many if many of them moved.
const ROWS: usize = 12;
/// From this change in the time of unchanged code on, the report remarks on it.
const NOTABLE_DRIFT: f64 = 0.1;

pub fn finding(report: &Report<'_>) -> Option<Text> {
    let runs = &report.runtime;
    let coverage = coverage(runs)?;
    let (outside, methods): (Vec<_>, Vec<_>) =
        moved_in_time(runs).into_iter().partition(|(_, row)| row.code == CodeState::Outside);
    let others = |label: &'static str, rows: Vec<&Timed<'_, '_>>| {
        let named = rows.iter().map(|(run, row)| {
            let code = match row.code {
                CodeState::Same => ", same code",
                CodeState::Added => ", only in the diff",
                CodeState::Removed => ", only in the base",
                _ => "",
            };
            let with = row.together.as_ref().map(|together| text![" with ", count(together.others.len()), " more"]);
            text![short(row.name), " (", cost_percent(run.percent(row)), with, code, ")"]
        });
        (!rows.is_empty()).then(|| text![label, list(named, NAMED), "."])
    };
    // A method that moved alike in several places is named for the one where it moved most.
    let mut named = BTreeSet::new();
    let methods: Vec<_> = methods.iter().filter(|(_, row)| named.insert((row.name, row.verdict as u8))).collect();
    let rest = |verdict| methods.iter().copied().skip(1).filter(|(_, row)| row.verdict == verdict).collect();
    let sentences = [
        methods.first().map(|&&first| largest_move(first, report)),
        others("Slower: ", rest(Movement::Slower)),
        others("Faster: ", rest(Movement::Faster)),
        others("Outside the compared code: ", outside.iter().collect()),
        methods.is_empty().then(|| nothing_moved(report)),
        runs.iter().filter(|run| run.are_unlike()).chain(runs).find_map(|run| drift(run, report)),
        Some(coverage),
    ];
    Some(labelled("Run time", Text::join(sentences, " ")))
}

/// How long the run was, and how much of it is in compared code. `None` if there is no run.
fn coverage(runs: &[RunTime<'_>]) -> Option<Text> {
    let sums =
        runs.iter().map(|run| [run.measured.compared(), run.measured.total].map(|it| it.base.saturating_add(it.diff)));
    let [compared, total] = sums.min_by_key(|&[compared, total]| share_of_run(compared, total))?;
    let share = rough_share(compared, total);
    Some(match runs {
        [RunTime { measured, only_side: None, .. }] => {
            text![
                "The whole run: ",
                counted_from_to(measured.total, measured.unit.noun()),
                ", ",
                share,
                " in compared code."
            ]
        }
        _ => text![(runs.len() > 1).then_some("At least "), share, " of the run is in compared code."],
    })
}

fn short(method: &str) -> Text {
    if method == REST { "other code".into() } else { name(brief_name(method)) }
}

fn largest_move((run, row): Timed<'_, '_>, report: &Report<'_>) -> Text {
    // What only one side compiled may have run on the other too, as precompiled code.
    let is_one_sided = matches!(row.code, CodeState::Added | CodeState::Removed) && row.together.is_none();
    let (verb, verdict) = match (is_one_sided, row.verdict == Movement::Slower) {
        (false, is_slower) => (" is ", if is_slower { "slower" } else { "faster" }),
        (true, is_slower) => (" has ", if is_slower { "more time" } else { "less time" }),
    };
    let verdict = Text::from(verdict).toned(tone(row.verdict));
    let with = inlining(row).map(|how| text![", ", how, ","]);
    let figures = text![from_to(row.judged()), " ", run.measured.unit.noun(), "s, ", cost_percent(run.percent(row))];
    let code = match row.index {
        Some(index) => text!["Its code: ", what_changed(report.changed[index].method)],
        None => text![code_state(row.code), "."],
    };
    text![short(row.name), with, verb, verdict, place(run, report), ": ", figures, " of the run. ", code]
}

/// The methods that a caller is judged with.
fn inlining(row: &TimeRow<'_>) -> Option<Text> {
    let together = row.together.as_ref().filter(|_| row.is_lead())?;
    let how = match together.called_in {
        Some(Side::Base) => " (probably now inlined)",
        Some(Side::Diff) => " (probably no longer inlined)",
        None => " (probably inlined differently)",
    };
    Some(text!["together with ", list(together.others.iter().map(|other| text![short(other), how]), 1)])
}

fn code_state(code: CodeState) -> &'static str {
    match code {
        CodeState::Changed => "Its code differs",
        CodeState::Same => "Its hot code is the same",
        CodeState::Added => "Only the diff has it",
        CodeState::Removed => "Only the base has it",
        CodeState::Unknown => "Its hot code was not compared",
        CodeState::Outside => "Not compared",
    }
}

/// Its size, and the one account that says most: its loop's, its effects' or its instructions'.
fn what_changed(method: &Method) -> Text {
    let mut loops = method.account.iter().flat_map(|account| &account.loops);
    let of_loop = loops.find(|change| !change.is_unpaired() || change.vectorized.differs()).map(loop_change);
    let account = of_loop.into_iter().chain([effects(method), edits(method)]).find(|it| !it.is_empty());
    // A reader takes hot code to be optimized.
    let tier =
        method.tier_name.as_ref().filter(|_| method.tier == Some(Tier::MinOpts)).map(|tier| text![" in ", name(tier)]);
    let known = method.overlap.map(|_| "its time includes a known change");
    let words = Text::join([text![size_change(method), tier], known.into(), account.into()], " · ");
    text![words.clone(), (!words.plain().ends_with('.')).then_some(".")]
}

fn nothing_moved(report: &Report<'_>) -> Text {
    let hottest = hottest_changes(&report.runtime);
    let heat = |(run, row): &Timed<'_, '_>| {
        let side = run.only_side.unwrap_or(Side::Diff);
        let side = if row.samples[side] == 0 { side.other() } else { side };
        text![short(row.name), " (", rough_share(row.samples[side], run.measured.total[side]), " of the run)"]
    };
    let may_hide_changes = |run: &RunTime<'_>| {
        let is_unlisted = |row: &TimeRow<'_>| row.code == CodeState::Unknown || row.is_known;
        run.measured.is_partial || run.rows.iter().any(|row| is_unlisted(row) && !run.is_cold(row.name))
    };
    let hottest = match hottest.len() {
        0 if report.runtime.iter().any(may_hide_changes) => Text::default(),
        0 => text!["No ", report.noun(), "'s hot code changed."],
        _ => text!["The hottest changes: ", list(hottest.iter().map(heat), NAMED), "."],
    };
    let judged = report.runtime.iter().filter(|run| run.only_side.is_none());
    let Some(noise) = judged.map(RunTime::most_noise).reduce(f64::max) else {
        return Text::join(["Only one side was profiled, so no time is compared.".into(), hottest], " ");
    };
    let rows = || all_rows(&report.runtime);
    let start = if rows().any(|(_, row)| row.is_known) { "Apart from diffs that are left out, no " } else { "No " };
    let noise = rough_share((noise.max(0.01) * 1e6) as u64, 1_000_000);
    let verdict = text![start, report.noun(), "'s time moved beyond noise, which is up to ", noise, " of the run."];
    let shifted =
        rows().find_map(|(run, row)| run.row_of(row.together.as_ref().filter(|_| run.was_shifted(row))?.caller));
    let shifted =
        shifted.map(|row| text![short(row.name), " counts ", inlining(row), ": ", from_to(row.judged()), "."]);
    Text::join([verdict, shifted.unwrap_or(hottest)], " ")
}

fn drift(run: &RunTime<'_>, report: &Report<'_>) -> Option<Text> {
    let change = run.drift.map(|drift| drift - 1.0).filter(|change| change.abs() >= NOTABLE_DRIFT)?;
    let meaning =
        if run.are_unlike() { ", so the runs may not have done the same work." } else { ", which counts as noise." };
    Some(text!["Unchanged code moved by ", cost_percent(change * 100.0), place(run, report), meaning])
}

/// Which run is meant, if there are several.
fn place(run: &RunTime<'_>, report: &Report<'_>) -> Option<Text> {
    let of = &run.of.measurement;
    (report.runtime.len() > 1).then(|| text![" in ", name(&of.collection), " on ", name(&of.platform)])
}

/// A folded table for each collection that has a profile.
pub fn parts(report: &Report<'_>) -> Vec<Part> {
    let fold = |(turn, run): (usize, &RunTime<'_>)| {
        let title = text!["Run time by ", report.noun(), place(run, report)];
        let rows = shown(run);
        let blocks = [Block::Table(table(run, &rows, report)), Block::Paragraph(notes(run, rows.len(), report))];
        Part::fold(title, [Part::piece(Priority::Main, turn, "table", blocks)])
    };
    report.runtime.iter().enumerate().map(fold).collect()
}

/// Picks the rows that moved or that inlining moved time between, and then the hottest. They keep their order.
fn shown<'r, 'a>(run: &'r RunTime<'a>) -> Vec<&'r TimeRow<'a>> {
    let rank = |row: &TimeRow<'_>| {
        (
            row.has_moved(),
            run.was_shifted(row),
            run.only_side.is_some() && row.code.differs(),
            run.measured.heat(row.samples),
        )
    };
    let mut places: Vec<usize> = (0..run.rows.len()).collect();
    places.sort_by_key(|&at| Reverse(rank(&run.rows[at])));
    let findings = run.rows.iter().filter(|row| row.has_moved() || run.was_shifted(row)).count();
    places.truncate((findings + ROWS / 2).clamp(ROWS, ROWS * 2));
    places.sort_unstable();
    places.into_iter().map(|at| &run.rows[at]).collect()
}

fn table(run: &RunTime<'_>, rows: &[&TimeRow<'_>], report: &Report<'_>) -> Table {
    let cells = |row: &&TimeRow<'_>| {
        let code =
            row.index.map_or_else(|| text![code_state(row.code), "."], |at| what_changed(report.changed[at].method));
        let group = row.together.as_ref().map(|together| match inlining(row) {
            Some(how) => text!["Judged ", how, ": ", from_to(together.samples), "."],
            None => text!["Judged with ", short(together.caller), "."],
        });
        let figures = match run.only_side {
            Some(side) => [count(row.samples[side]), share(row.samples[side], run.measured.total[side])],
            None => {
                let is_noise = row.verdict == Movement::WithinNoise;
                let change =
                    if is_noise { Text::from("noise").toned(Tone::Quiet) } else { cost_percent(run.percent(row)) };
                [from_to(row.samples), row.is_lead().then_some(change).into()]
            }
        };
        let label = if row.name == REST { short(REST) } else { name(without_long_parameters(row.name.into())) };
        [label, Text::join([code, group.into()], " ")].into_iter().chain(figures).collect()
    };
    let unit = if run.measured.unit == RunUnit::Samples { "Samples" } else { "Instructions" };
    let table = Table::new(
        &["Where", "Code"],
        &[unit, if run.only_side.is_some() { "Share of run" } else { "Change of run" }],
        rows.iter().map(cells),
    );
    Table { methods: rows.iter().map(|row| row.index).collect(), ..table }
}

fn notes(run: &RunTime<'_>, shown: usize, report: &Report<'_>) -> Text {
    let total = run.measured.total;
    let compared = run.measured.compared();
    let sides = Side::BOTH.into_iter().filter(|&side| run.measured.has(side)).map(|side| {
        let all = counted(total[side], run.measured.unit.noun());
        text!["The ", side.name(), " has ", all, ", ", rough_share(compared[side], total[side]), " in compared code."]
    });
    let (cold, all) = run.cold_growth();
    let cold = (cold > 0 && !run.measured.is_partial).then(|| {
        let which = text![report.noun(), "s that each have under 0.1% of the run."];
        text![
            "Of ",
            counted(all, "byte"),
            " of growth and added code, ",
            rough_share(cold, all),
            " is cold: it is in ",
            which
        ]
    });
    let all = run.rows.len();
    let cut =
        (shown < all).then(|| text![count(shown), " of ", counted(all, "row"), " shown. The summary JSON has all."]);
    Text::join(sides.chain(cold).chain(cut), " ")
}

/// Why a profile suggests that a method's growth is harmless, such as ` (cold code)`. It is empty if it does not.
pub fn cold_label(changed: &Changed<'_>, report: &Report<'_>) -> Text {
    let Some(run) = report.runtime.iter().find(|run| std::ptr::eq(run.of, changed.of)) else { return Text::default() };
    let verdict = run.row_of(&changed.method.name).map(|row| (row.verdict, row.together.is_some(), row.is_lead()));
    let is_slower_outside = |row: &TimeRow<'_>| row.code == CodeState::Outside && row.verdict == Movement::Slower;
    Text::from(match verdict {
        // If time outside the compared code grew, this method's calls may be the cause, so it gets no excuse.
        _ if run.rows.iter().any(is_slower_outside) => "",
        _ if run.is_cold(&changed.method.name) => " (cold code)",
        Some((Movement::WithinNoise, false, _)) => " (time within noise)",
        Some((Movement::WithinNoise, true, true)) => " (with its callees, time within noise)",
        Some((Movement::Faster, false, _)) => " (yet faster)",
        Some((Movement::Faster, true, true)) => " (with its callees, faster)",
        _ => "",
    })
}

/// Why a profile cannot be used, and how to record one that can.
pub fn unusable(why: Unusable, place: Text) -> Text {
    let (side, reason) = match why {
        Unusable::Unnamed(side) => (
            side,
            text![
                "its jitted code has no names. Record with ",
                name("DOTNET_PerfMapEnabled=3"),
                " and ",
                name("DOTNET_EnableWriteXorExecute=0"),
                ", and give that process's ",
                name("perf-PID.map"),
                " as a profile too"
            ],
        ),
        Unusable::Foreign(side, compared, total) => (
            side,
            text![
                "only ",
                rough_share(compared, total),
                " of it is in the compared code. Record the program that is compared, with its symbols or its perf map"
            ],
        ),
        Unusable::OtherBuild(side) => (
            side,
            "its addresses do not fit that side's code. Check that the sides are not swapped, and record the very \
             build, or for a JIT the very process, that is compared"
                .into(),
        ),
        Unusable::MixedShards => {
            return text![
                "The profiles of ",
                place,
                " are not used: record every shard with one tool, on the same sides."
            ];
        }
    };
    text!["The ", side.name(), "'s profile of ", place, " is not used: ", reason, "."]
}
