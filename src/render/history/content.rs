//! What a history says, as texts and blocks.

use std::cmp::Reverse;

use crate::history::{History, Measure, MethodChange, Step, Stretch};
use crate::render::document::{Block, Table};
use crate::render::figures::{self, commit, count, counted, delta, delta_bytes, from_to_or_absent, is_or_are, names};
use crate::render::text::{Text, name, shortened, text};

/// A table cuts a longer name.
const NAME_CHARS: usize = 120;

pub fn headline(history: &History) -> Text {
    let steps = &history.steps;
    let Some(wanted) = &history.wanted else {
        let broken = steps.iter().filter(|step| !step.is_whole()).count();
        let gaps = history.gaps.len();
        let doubts = [(gaps, "gap"), (broken, "failed or incomplete run"), (history.faults.len(), "unreadable file")];
        let doubts = doubts.map(|(number, noun)| (number > 0).then(|| text![" · ", counted(number, noun)]).into());
        return text!["History of ", counted(steps.len(), "commit"), Text::concat(doubts)];
    };
    // That a method was added is no growth, and would hide any that came later.
    let rank = |change: &MethodChange| (change.delta() > 0, change.bytes.base.is_some(), change.delta());
    match changes(history).min_by_key(|(_, change)| Reverse(rank(change))) {
        Some((step, change)) if change.delta() > 0 && change.bytes.base.is_none() => {
            text![method(history, change), " was added in ", commit(&step.commit), ", and no summary shows it grow"]
        }
        Some((step, change)) if change.delta() > 0 => {
            text![method(history, change), " grew most in ", commit(&step.commit), ", by ", delta_bytes(change.delta())]
        }
        Some(_) => text!["No summary shows growth in a method with ", name(wanted), " in its name"],
        None => text!["No summary shows a change in the code of a method with ", name(wanted), " in its name"],
    }
}

fn changes(history: &History) -> impl Iterator<Item = (&Step, &MethodChange)> {
    history.steps.iter().flat_map(|step| step.methods.iter().map(move |change| (step, change)))
}

fn method(history: &History, change: &MethodChange) -> Text {
    name(shortened(history.names.of(change), NAME_CHARS))
}

/// Gaps, failed runs, changes of collections, branches and unreadable files: the latest `most` of each.
pub fn remarks(history: &History, most: usize) -> Vec<Text> {
    let steps = &history.steps;
    let gaps = history.gaps.iter().map(|gap| {
        let order =
            (!gap.is_dated).then(|| text![" Without ", name("--commit-date"), ", the two may be the other way round."]);
        let (after, before) = (commit(&steps[gap.after].commit), commit(&steps[gap.before].commit));
        text!["Gap: what changed after ", after, " and before ", before, " is not known.", order]
    });
    let broken = steps.iter().filter(|step| !step.is_whole()).map(|step| {
        let on = step.broken().next().map(|_| text![" on ", names(step.broken())]);
        let how = if step.verdict == "failed" { " failed" } else { " was incomplete" };
        text!["The run of ", commit(&step.commit), how, on, ", so no sum there includes it."]
    });
    let forks = steps.iter().filter(|step| step.is_branch && step.parent.is_none_or(|at| !steps[at].is_branch));
    let branches = forks.map(|step| {
        let from = step.link.base.as_deref().map(commit);
        text![commit(&step.commit), " starts a branch from ", from, ", which no total includes."]
    });
    let restarts = steps.iter().filter(|step| history.summed_parent(step) != step.parent).map(|step| {
        text![
            commit(&step.commit),
            " measured another number of collections than its base, so all sums start anew there."
        ]
    });
    let faults = history.faults.iter().map(|fault| text!["Left out: ", name(fault.to_string())]);
    let latest = |mut lines: Vec<Text>| {
        let more = lines.len().saturating_sub(most);
        lines.drain(..more);
        if let Some(first) = lines.first_mut().filter(|_| more > 0) {
            *first = text![first.clone(), " There ", is_or_are(more as u64), " ", count(more), " more like it."];
        }
        lines
    };
    [gaps.collect(), broken.collect(), restarts.collect(), branches.collect(), faults.collect()]
        .into_iter()
        .flat_map(latest)
        .collect()
}

/// Tables of at most `most` rows, each below its caption.
pub fn blocks(history: &History, most: usize) -> Vec<Block> {
    let tables = match history.wanted {
        Some(_) => vec![timeline(history, most)],
        None => vec![
            totals(history, most),
            ranking(history, &Measure::Size, "Commits that moved code size most", most),
            ranking(
                history,
                &Measure::Throughput,
                "Commits that moved throughput most, over all collections together",
                most,
            ),
        ],
    };
    let filled = tables.into_iter().filter(|(_, table)| !table.rows.is_empty());
    filled.flat_map(|(caption, table)| [Block::Caption(caption), Block::Table(table.without_empty_columns())]).collect()
}

fn figure(measure: &Measure, change: f64) -> Text {
    if *measure == Measure::Throughput { figures::throughput(change) } else { delta(change as i64) }
}

/// A step's commit and date, and a platform where there are several.
fn place(history: &History, step: &Step, platform: &str) -> Vec<Text> {
    vec![
        text![commit(&step.commit), step.is_branch.then_some(" (branch)")],
        step.link.date.map(figures::day).into(),
        (history.platforms.len() > 1).then(|| name(platform)).into(),
    ]
}

fn totals(history: &History, most: usize) -> (Text, Table) {
    let row = |stretch: &Stretch| {
        let [first, last] = [0, stretch.steps.len() - 1].map(|at| &history.steps[stretch.steps[at]]);
        let total = |measure| history.total(stretch, &measure).map(|change| figure(&measure, change)).into();
        let (from, to) = (first.link.base.as_deref().map(commit).into(), commit(&last.commit));
        vec![
            name(&stretch.platform),
            from,
            to,
            count(stretch.steps.len()),
            total(Measure::Size),
            total(Measure::Throughput),
        ]
    };
    let kept = (most / history.platforms.len().max(1)).max(1);
    let all: Vec<Vec<Stretch>> = history.platforms.iter().map(|platform| history.stretches(platform)).collect();
    let rows = all.iter().flat_map(|own| &own[own.len().saturating_sub(kept)..]).map(row);
    let caption = match all.iter().map(Vec::len).max() {
        Some(longest) if longest > kept => "Totals of the latest unbroken stretches",
        Some(2..) => "Totals of each unbroken stretch",
        _ => "Totals",
    };
    (caption.into(), Table::new(&["Platform", "From", "To"], &["Commits", "Code bytes", "Throughput"], rows))
}

fn ranking(history: &History, measure: &Measure, caption: &'static str, most: usize) -> (Text, Table) {
    let rows = history.ranking(measure).into_iter().take(most).map(|(step, platform, change)| {
        let is_here = |change: &&MethodChange| step.platform_of(change) == platform;
        let largest = step.methods.iter().find(is_here).filter(|_| *measure == Measure::Size);
        let largest = largest.map(|change| text![method(history, change), " ", delta(change.delta())]);
        [place(history, step, platform), vec![largest.into(), figure(measure, change)]].concat()
    });
    let unit = if *measure == Measure::Size { "Bytes" } else { "Change" };
    (caption.into(), Table::new(&["Commit", "Date", "Platform", "Largest change"], &[unit], rows))
}

fn timeline(history: &History, most: usize) -> (Text, Table) {
    let mut shown: Vec<_> = changes(history).enumerate().collect();
    shown.sort_by_key(|(_, (_, change))| Reverse(change.delta().abs()));
    shown.truncate(most);
    shown.sort_by_key(|(at, _)| *at);
    let total: usize = history.steps.iter().map(|step| step.method_count).sum();
    let cut = (shown.len() < total).then(|| text![": the largest ", count(shown.len()), " of ", count(total)]);
    let rows = shown.into_iter().map(|(_, (step, change))| {
        let figures = vec![method(history, change), from_to_or_absent(change.bytes), delta(change.delta())];
        [place(history, step, step.platform_of(change)), figures].concat()
    });
    (
        text!["Changes, oldest first", cut],
        Table::new(&["Commit", "Date", "Platform", "Method"], &["Bytes", "Change"], rows),
    )
}
