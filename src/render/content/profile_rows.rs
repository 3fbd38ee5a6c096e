//! Words for one profile and its rows, which the first screen and the tables share.

use crate::model::{Cost, Pair, Profile, parameters_start};
use crate::render::figures::{count, counted, percent};
use crate::render::text::{Text, Tone, bracketed, name, text};
use crate::report::{Breakdown, Movement, Row};

/// A longer name loses its parameters, and then its end.
const NAME_CHARS: usize = 60;

/// Names what moved the total: ``mostly `lower` (effect on total +0.19%)``. If the total is within noise, it names a phase
/// that is not.
pub(super) fn cause(profile: &Profile, workload: Option<&str>) -> Option<Text> {
    let breakdown = Breakdown::of(&[profile]);
    let place = workload.map(|workload| text![" in ", name(workload)]);
    let effect = |row: &Row<'_>| change(breakdown.effect(row.delta()), row.movement);
    match breakdown.movement {
        Movement::Unchanged | Movement::Unknown => None,
        Movement::WithinNoise => breakdown.findings().next().map(|row| {
            let direction = if row.delta() > 0 { " is slower (" } else { " is faster (" };
            text![short_label(row), direction, effect(row), " of the total", place, ")"]
        }),
        Movement::Slower | Movement::Faster => {
            breakdown.cause().filter(|_| !is_one_unnamed_row(&breakdown)).map(|row| {
                let own = row.delta().abs();
                let total = breakdown.total.value.delta().abs();
                let named = text![short_label(row), bracketed(text!["effect on total ", effect(row), place])];
                // Such a row may only have taken over another's work, as a caller does when its callee is inlined.
                if own > total * 2 {
                    return text!["the largest move that way is ", named, ", which others offset"];
                }
                let that_way = (i128::from(breakdown.churn) + total) / 2;
                text![if own * 2 >= that_way { "mostly " } else { "led by " }, named]
            })
        }
    }
}

/// Whether the whole change is in one unnamed row, as for a compiler without symbols. That row only repeats the total.
pub(super) fn is_one_unnamed_row(breakdown: &Breakdown<'_>) -> bool {
    breakdown.cause().is_some_and(|row| row.name.is_empty() && row.delta() == breakdown.total.value.delta())
}

pub(super) fn short_label(row: &Row<'_>) -> Text {
    if row.name.is_empty() {
        return text!["unnamed code", in_object(row)];
    }
    let Some((limit, _)) = row.name.char_indices().nth(NAME_CHARS) else { return name(row.name) };
    match parameters_start(row.name).filter(|&open| open < limit) {
        Some(open) => name(format!("{}(…)", &row.name[..open])),
        None => name(format!("{}…", &row.name[..limit])),
    }
}

/// `5 runs a side`, or `3 base and 5 diff runs`.
pub(super) fn runs(runs: Pair<u32>) -> Text {
    match runs.differs() {
        true => text![count(runs.base), " base and ", count(runs.diff), " diff runs"],
        false => text![counted(runs.base, "run"), " a side"],
    }
}

pub(super) fn noise_limits(cost: Cost) -> Text {
    let hidden = Movement::hidden_by_noise(cost);
    text![
        "The smallest change that these runs could show is ",
        percent(hidden.max_percent),
        " or ",
        percent(hidden.min_percent)
    ]
}

/// Valgrind puts code that is in no file, such as what a JIT made, in the object `???`.
pub(super) fn in_object(row: &Row<'_>) -> Option<Text> {
    row.object.map(|object| if object == "???" { " in no file".into() } else { text![" in ", name(object)] })
}

/// Only a real change has a colour.
pub fn tone(movement: Movement) -> Tone {
    match movement {
        Movement::Slower => Tone::Bad,
        Movement::Faster => Tone::Good,
        Movement::Unchanged | Movement::WithinNoise | Movement::Unknown => Tone::Plain,
    }
}

pub fn change(value: f64, movement: Movement) -> Text {
    percent(value).toned(tone(movement))
}
