//! What a copy of the program named `jit-tp-analyze` does: it takes that tool's flags and prints its layout.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::PathBuf;

use clap::Args;

use super::output;
use crate::error::{Error, Result};
use crate::escape;
use crate::model::{Pair, Side};
use crate::source::profile::{Costs, trace};

/// Compare two traces of `count : name` lines, in place of jit-tp-analyze
#[derive(Args)]
pub struct Flags {
    /// The base compiler's trace
    #[arg(short, long, value_name = "FILE", default_value = "basetp.txt")]
    base: PathBuf,
    /// The diff compiler's trace
    #[arg(short, long, value_name = "FILE", default_value = "difftp.txt")]
    diff: PathBuf,
    /// Show only the functions whose share of all movement is above this
    #[arg(short, long, value_name = "PERCENT", default_value_t = 0.1)]
    noise: f64,
}

pub fn run(flags: &Flags) -> Result<u8> {
    let paths = Pair::new(&flags.base, &flags.diff);
    let mut functions = BTreeMap::<String, Pair<u64>>::new();
    let mut total = Pair::default();
    let mut endings = Pair::new(None, None);
    for side in Side::BOTH {
        let mut costs = Costs::default();
        endings[side] = Some(trace::read(paths[side], &mut costs)?);
        total[side] = costs.total();
        if total[side] == 0 {
            return Err(Error::in_file(paths[side], "no line counts instructions, as in \"1234 : name\""));
        }
        costs.0.into_values().flatten().for_each(|(name, cost)| functions.entry(name).or_default()[side] = cost);
    }
    if let Some(side) = Side::BOTH.into_iter().find(|&side| endings[side] < endings[side.other()]) {
        return Err(Error::in_file(paths[side], trace::CUT_SHORT));
    }
    let mut moved: Vec<_> = functions.into_iter().filter(|(_, cost)| cost.differs()).collect();
    moved.sort_by_key(|(_, cost)| Reverse(cost.delta()));
    let all_movement: i128 = moved.iter().map(|(_, cost)| cost.delta().abs()).sum();
    let share = |cost: &Pair<u64>| cost.delta().abs() as f64 / all_movement as f64 * 100.0;
    let effect = |delta: i128| signed_percent(delta as f64 / total.base as f64 * 100.0, 4);
    let (shown, hidden): (Vec<_>, Vec<_>) = moved.iter().partition(|(_, cost)| share(cost) > flags.noise);
    let rows = shown.iter().map(|(name, cost)| {
        let own = cost.percent().map_or("NA".to_owned(), |own| signed_percent(own, 2));
        [
            escape::visible(name).into_owned(),
            cost.delta().to_string(),
            own,
            percent(share(cost), 2),
            effect(cost.delta()),
        ]
    });
    let head = format!("Base: {}, Diff: {}, {}\n\n", total.base, total.diff, effect(total.delta()));
    output::print_text(&(head + &aligned(&rows.collect::<Vec<_>>())))?;
    // Scripts read the rows as functions, so the remainder goes to standard error.
    if !hidden.is_empty() {
        let delta = hidden.iter().map(|(_, cost)| cost.delta()).sum();
        let count = hidden.len();
        let effect = effect(delta);
        output::warn(&format!("--noise hides {count} of the functions that moved, with {delta:+} ({effect})"));
    }
    Ok(0)
}

fn aligned(rows: &[[String; 5]]) -> String {
    let [names, deltas, owns] = [0, 1, 2].map(|at| rows.iter().map(|row| row[at].chars().count()).max().unwrap_or(0));
    let padded = |text: &str, width: usize| format!("{text}{}", " ".repeat(width - text.chars().count()));
    let line = |[name, delta, own, share, effect]: &[String; 5]| {
        format!("{} : {delta:deltas$} : {own:owns$} : {share:6} : {effect}\n", padded(name, names))
    };
    rows.iter().map(line).collect()
}

/// Rounds a half away from zero, as .NET does.
fn percent(value: f64, places: usize) -> String {
    let scale = 10_f64.powi(places as i32);
    format!("{:.places$}%", (value * scale).round() / scale)
}

fn signed_percent(value: f64, places: usize) -> String {
    format!("{}{}", if value > 0.0 { "+" } else { "" }, percent(value, places))
}
