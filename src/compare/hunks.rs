//! The diff of a changed method. It compares normalized lines and shows the original ones.

use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::HashMap;
use foldhash::quality::FixedState;
use imara_diff::{Algorithm, InternedInput};

use super::code::{Callees, Rules, blank_label, blank_number, comparable_lines};
use super::noise::{Evidence, Moves};
use crate::model::{Diff, DiffBasis, DiffLine, Extent, LineRole, Pair, Side};
use crate::source::dotnet::line::{Line, LineKind, Token};
use crate::source::dotnet::listing::Listing;
use crate::source::dotnet::values::{Usage, Value};

/// Enough for the page to unfold. The Markdown narrows it.
pub const CONTEXT_LINES: usize = 12;
pub const MAX_LINES: usize = 600;

/// The lines of the two sides that stand for each other, in order.
type Matches = Vec<Pair<usize>>;

struct Method<'a> {
    lines: Pair<Vec<Line<'a>>>,
    values: Pair<Vec<Value>>,
    narrow: bool,
    rules: Rules,
    callees: Callees,
    real_moves: &'a [Pair<u64>],
}

/// Shows the most telling kind of difference that there is: instructions and data, else labels, else comments.
///
/// `real_moves` are numbers that look like moved addresses, and are known to be changes.
pub fn diff(listings: Pair<&Listing<'_>>, rules: Rules, real_moves: &[Pair<u64>]) -> Diff {
    let (callees, decoded) = (rules.callees(listings), listings.map(Listing::decode));
    let lines = comparable_lines(decoded.as_ref());
    let values = Pair::of(|side| decoded[side].values(&lines[side]));
    let method =
        Method { narrow: decoded.base.has_narrow_addresses(&lines.base), lines, values, rules, callees, real_moves };
    let finish = |lines: Vec<DiffLine<'_>>, basis| {
        lines
            .iter()
            .any(|line| line.is_change())
            .then(|| Diff::cut(&lines, basis, Extent { context: CONTEXT_LINES, max_lines: MAX_LINES }))
    };
    let of_code = |exact_labels| finish(method.rows(&method.matches(exact_labels), exact_labels), DiffBasis::Code);
    let of_text = || {
        let lines = decoded.as_ref().map(|decoded| {
            decoded.raw_lines().map(str::trim_ascii_end).filter(|line| !line.is_empty()).collect::<Vec<_>>()
        });
        let same_code =
            method.lines.base.iter().flat_map(Line::tokens).eq(method.lines.diff.iter().flat_map(Line::tokens));
        let rows = rows(lines.as_ref().map(Vec::len), &align(lines.clone()), |side, at| lines[side][at], |_, _| false);
        finish(rows, if same_code { DiffBasis::Comments } else { DiffBasis::Code })
    };
    let empty = |basis| Diff { basis, ..Diff::default() };
    let of_size = || (listings.base.bytes != listings.diff.bytes).then(|| empty(DiffBasis::Encoding));
    of_code(false).or_else(of_size).or_else(|| of_code(true)).or_else(of_text).unwrap_or(empty(DiffBasis::Identical))
}

impl<'a> Method<'a> {
    /// Aligns lines with addresses and label numbers blanked, then parts those where the blanks hid a change.
    fn matches(&self, exact_labels: bool) -> Matches {
        let mut matches = align(Pair::of(|side| self.keys(side, exact_labels)));
        let mut hidden = self.changed_numbers(&matches);
        if !exact_labels {
            self.mark_changed_targets(&matches, &mut hidden);
        }
        let reads_alike = |at: &Pair<usize>| self.lines.base[at.base].tokens().eq(self.lines.diff[at.diff].tokens());
        matches.retain(|at| !hidden[at.base] || reads_alike(at));
        matches
    }

    fn keys(&self, side: Side, exact_labels: bool) -> Vec<u64> {
        let key = |(at, line): (usize, &Line<'_>)| {
            let mut hasher = FixedState::default().build_hasher();
            if let Some(folded) = self.callees.folded(line) {
                folded.hash(&mut hasher);
            } else if exact_labels {
                line.tokens().for_each(|token| blank_number(token).hash(&mut hasher));
            } else {
                line.symbolic_tokens().for_each(|token| blank_label(blank_number(token)).hash(&mut hasher));
            }
            let constants =
                self.values_on(side, at).iter().filter(|value| value.usage == Usage::Constant && value.last_line == at);
            constants.for_each(|value| value.number.hash(&mut hasher));
            hasher.finish()
        };
        self.lines[side].iter().enumerate().map(key).collect()
    }

    fn values_on(&self, side: Side, line: usize) -> &[Value] {
        let values = &self.values[side];
        &values[values.partition_point(|value| value.line < line)..values.partition_point(|value| value.line <= line)]
    }

    /// Marks the base's lines on which a number differs and is no noise.
    fn changed_numbers(&self, matches: &Matches) -> Vec<bool> {
        let side_by_side =
            |at: &Pair<usize>| self.values_on(Side::Base, at.base).iter().zip(self.values_on(Side::Diff, at.diff));
        let moves =
            Moves::new(matches.iter().flat_map(side_by_side).map(|(&base, &diff)| Pair::new(base, diff)), self.narrow);
        let mut evidence = Evidence::default();
        evidence.learn(&moves);
        let known =
            moves.moved.iter().filter(|found| !self.rules.filter_noise || self.real_moves.contains(&found.numbers));
        let judged = evidence.unexplained(&moves).filter(|_| self.real_moves.is_empty());
        let mut changed = vec![false; self.lines.base.len()];
        for found in known.chain(judged).chain(&moves.displaced_probes) {
            changed[found.lines.0..=found.lines.1].fill(true);
        }
        changed
    }

    /// Marks the jumps that go somewhere else. A label's place is the number of matched instructions before it.
    fn mark_changed_targets(&self, matches: &Matches, changed: &mut [bool]) {
        let instructions: Matches =
            matches.iter().copied().filter(|at| self.lines.base[at.base].kind == LineKind::Instruction).collect();
        let labels = |line: &Line<'a>| line.symbolic_tokens().filter(|token| matches!(token, Token::Label(_)));
        let places = Pair::of(|side| {
            let definitions = self.lines[side].iter().enumerate().filter(|(_, line)| line.kind == LineKind::Label);
            let place = |at: usize| instructions.partition_point(|matched| matched[side] < at);
            definitions.filter_map(|(at, line)| Some((labels(line).next()?, place(at)))).collect::<HashMap<_, _>>()
        });
        let matched_labels: HashMap<_, _> = matches
            .iter()
            .filter(|at| self.lines.base[at.base].kind == LineKind::Label)
            .filter_map(|at| labels(&self.lines.base[at.base]).next().zip(labels(&self.lines.diff[at.diff]).next()))
            .collect();
        for at in matches.iter().filter(|at| self.lines.base[at.base].kind != LineKind::Label) {
            let mut targets = labels(&self.lines.base[at.base]).zip(labels(&self.lines.diff[at.diff]));
            changed[at.base] |= targets.any(|(base, diff)| {
                let same_place = places.base.get(&base).is_some_and(|place| Some(place) == places.diff.get(&diff));
                !same_place && matched_labels.get(&base) != Some(&diff)
            });
        }
    }

    fn rows(&self, matches: &Matches, exact_labels: bool) -> Vec<DiffLine<'a>> {
        let is_label = |side: Side, at: usize| !exact_labels && self.lines[side][at].kind == LineKind::Label;
        rows(self.lines.as_ref().map(Vec::len), matches, |side, at| self.lines[side][at].original, is_label)
    }
}

/// A histogram diff.
fn align<K: Hash + Eq + Default>(keys: Pair<Vec<K>>) -> Matches {
    let counts = keys.as_ref().map(|keys| keys.len() as u32);
    let mut input = InternedInput::default();
    input.update_before(keys.base.into_iter());
    input.update_after(keys.diff.into_iter());
    let mut diff = imara_diff::Diff::compute(Algorithm::Histogram, &input);
    diff.postprocess_no_heuristic(&input);
    let (base, other) =
        ((0..counts.base).filter(|&at| !diff.is_removed(at)), (0..counts.diff).filter(|&at| !diff.is_added(at)));
    base.zip(other).map(|(base, diff)| Pair::new(base as usize, diff as usize)).collect()
}

/// Every line of both sides. A run of unmatched lines that are all `quiet` is shown as the diff side has it.
fn rows<'a>(
    counts: Pair<usize>,
    matches: &Matches,
    text: impl Fn(Side, usize) -> &'a str,
    quiet: impl Fn(Side, usize) -> bool,
) -> Vec<DiffLine<'a>> {
    let (mut rows, mut next) = (Vec::new(), Pair::new(0, 0));
    for &at in matches.iter().chain([&counts]) {
        let unmatched = Pair::of(|side| next[side]..at[side]);
        if Side::BOTH.into_iter().all(|side| unmatched[side].clone().all(|at| quiet(side, at))) {
            rows.extend(unmatched.diff.map(|at| DiffLine::plain(LineRole::Same, text(Side::Diff, at))));
        } else {
            rows.extend(unmatched.base.map(|at| DiffLine::plain(LineRole::Removed, text(Side::Base, at))));
            rows.extend(unmatched.diff.map(|at| DiffLine::plain(LineRole::Added, text(Side::Diff, at))));
        }
        rows.extend((at != counts).then(|| DiffLine::plain(LineRole::Same, text(Side::Diff, at.diff))));
        next = at.map(|at| at + 1);
    }
    rows
}
