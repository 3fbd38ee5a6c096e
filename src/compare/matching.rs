//! Finds the lines of two functions that stand for each other, in order.

use std::ops::Range;

use foldhash::HashMap;

use super::subsequence::longest_common;
use crate::asm::{Line, LineKind};
use crate::model::{Pair, Side};

/// Longer stretches are cut into pieces first, since a diff takes more than linear time.
const PIECE_LINES: usize = 2000;
/// So many lines in a row, found once on each side, are taken for the same place.
const LANDMARK_LINES: usize = 8;
/// The most pairs of lines in a stretch that are all tried.
const SEARCH_CELLS: usize = 1024;

type Lines<'a> = Pair<&'a [&'a Line]>;
type Stretch = Pair<Range<usize>>;

/// Lines match if they are the same but for registers, or failing that, have the same form.
pub fn matching(lines: Lines<'_>) -> Vec<Pair<usize>> {
    let ends = lines.map(<[_]>::len);
    let are_equal = |at: Pair<usize>| lines.base[at.base].keys.exact == lines.diff[at.diff].keys.exact;
    let shorter = ends.base.min(ends.diff);
    let head = (0..shorter).take_while(|&at| are_equal(Pair::new(at, at))).count();
    let tail = (1..=shorter - head).take_while(|&back| are_equal(ends.map(|end| end - back))).count();

    let keys = lines.map(|lines| lines.iter().map(|line| line.keys.loose).collect::<Vec<_>>());
    let mut loose = Vec::with_capacity(shorter - head - tail);
    match_keys(keys.as_ref().map(Vec::as_slice), ends.map(|end| head..end - tail), &mut loose);

    // With registers blanked, a line may have met a look-alike while its equal stands next to that.
    let mut matches = Vec::with_capacity(shorter);
    let mut table = SearchTable::default();
    matches.extend((0..head).map(|at| Pair::new(at, at)));
    let mut from = Pair::new(head, head);
    let mut first = 0;
    let end = ends.map(|end| end - tail);
    for (index, &at) in loose.iter().chain([&end]).enumerate() {
        if at == end || (are_equal(at) && lines.base[at.base].kind != LineKind::Label) {
            if from != at {
                refine(lines, between(from, at), &loose[first..index], &mut table, &mut matches);
            }
            if at != end {
                matches.push(at);
            }
            (from, first) = (at.map(|at| at + 1), index + 1);
        }
    }
    matches.extend((0..tail).map(|step| end.map(|end| end + step)));
    matches
}

fn between(from: Pair<usize>, to: Pair<usize>) -> Stretch {
    Pair::of(|side| from[side]..to[side])
}

fn match_keys(keys: Pair<&[u64]>, stretch: Stretch, matches: &mut Vec<Pair<usize>>) {
    let mut from = stretch.as_ref().map(|range| range.start);
    let end = stretch.as_ref().map(|range| range.end);
    let is_long = stretch.base.len().max(stretch.diff.len()) > PIECE_LINES;
    for to in (if is_long { landmarks(keys, &stretch) } else { Vec::new() }).into_iter().chain([end]) {
        // Where there is no landmark, each piece ends at its last match, so that the sides stay in step.
        while to.base - from.base > PIECE_LINES || to.diff - from.diff > PIECE_LINES {
            let known = matches.len();
            let piece_end = Pair::of(|side| to[side].min(from[side] + PIECE_LINES));
            match_piece(keys, between(from, piece_end), matches);
            matches.truncate(known + (matches.len() - known).div_ceil(2));
            let next = matches[known..].last().map_or(piece_end, |last| last.map(|at| at + 1));
            let is_slow = Side::BOTH.into_iter().all(|side| next[side] - from[side] < PIECE_LINES / 8);
            from = if is_slow { Pair::of(|side| next[side].max(from[side].midpoint(piece_end[side]))) } else { next };
        }
        match_piece(keys, between(from, to), matches);
        from = to;
    }
}

fn match_piece(keys: Pair<&[u64]>, stretch: Stretch, matches: &mut Vec<Pair<usize>>) {
    let own = |stretch: &Stretch| Pair::of(|side| &keys[side][stretch[side].clone()]);
    let head = own(&stretch).base.iter().zip(own(&stretch).diff).take_while(|(one, other)| one == other).count();
    matches.extend((0..head).map(|step| stretch.as_ref().map(|range| range.start + step)));
    let rest = stretch.map(|range| range.start + head..range.end);
    if !(rest.base.is_empty() || rest.diff.is_empty()) {
        longest_common(own(&rest), |at| matches.push(Pair::of(|side| rest[side].start + at[side])));
    }
}

/// Places that are surely the same on both sides, in order and some way apart.
fn landmarks(keys: Pair<&[u64]>, stretch: &Stretch) -> Vec<Pair<usize>> {
    let mut seen = HashMap::<u64, Pair<(u32, usize)>>::default();
    for side in Side::BOTH {
        for (window, at) in keys[side][stretch[side].clone()].windows(LANDMARK_LINES).zip(stretch[side].clone()) {
            let hash = window.iter().fold(0_u64, |hash, key| hash.rotate_left(7).wrapping_add(*key));
            // One window in sixteen is plenty, and the same ones are picked on both sides.
            if hash.is_multiple_of(16) {
                let sightings = &mut seen.entry(hash).or_default()[side];
                *sightings = (sightings.0 + 1, at);
            }
        }
    }
    let unique = seen.into_values().filter(|sightings| sightings.base.0 == 1 && sightings.diff.0 == 1);
    let mut places: Vec<Pair<usize>> = unique.map(|sightings| sightings.map(|(_, at)| at)).collect();
    places.sort_unstable();
    // The longest chain that rises on both sides, since blocks may have moved.
    let mut chain_ends = Vec::<usize>::new();
    let mut before = Vec::with_capacity(places.len());
    for (at, place) in places.iter().enumerate() {
        let length = chain_ends.partition_point(|&end| places[end].diff < place.diff);
        before.push(length.checked_sub(1).map(|shorter| chain_ends[shorter]));
        if length == chain_ends.len() { chain_ends.push(at) } else { chain_ends[length] = at }
    }
    let mut chain: Vec<_> =
        std::iter::successors(chain_ends.last().copied(), |&at| before[at]).map(|at| places[at]).collect();
    chain.reverse();
    chain.dedup_by(|next, kept| next.base - kept.base < PIECE_LINES / 16);
    chain
}

/// Matches a stretch between two equal lines as well as can be. `loose` is how it is matched so far.
fn refine(
    lines: Lines<'_>,
    stretch: Stretch,
    loose: &[Pair<usize>],
    table: &mut SearchTable,
    matches: &mut Vec<Pair<usize>>,
) {
    let sizes = stretch.as_ref().map(Range::len);
    if loose.len() == sizes.base.max(sizes.diff) || sizes.base.min(sizes.diff) == 0 {
        matches.extend(loose);
    } else if sizes.base * sizes.diff <= SEARCH_CELLS {
        search(lines, stretch, table, matches);
    } else if !loose.is_empty() {
        let (before, after) = loose.split_at(loose.len() / 2);
        let middle = after[0];
        let after = &after[1..];
        refine(lines, Pair::of(|side| stretch[side].start..middle[side]), before, table, matches);
        matches.push(middle);
        refine(lines, Pair::of(|side| middle[side] + 1..stretch[side].end), after, table, matches);
    }
}

struct SearchKeys {
    exact: u64,
    loose: u64,
    form: u64,
    equal_worth: u16,
}

/// Kept from one search to the next, since a function has many and each is small.
#[derive(Default)]
struct SearchTable {
    keys: Vec<SearchKeys>,
    best: Vec<u16>,
}

fn worth(one: &SearchKeys, other: &SearchKeys) -> u16 {
    let unequal = if one.loose == other.loose { 4 } else { u16::from(one.form == other.form) };
    if one.exact == other.exact { one.equal_worth } else { unequal }
}

/// The matching with the greatest worth, by dynamic programming.
fn search(lines: Lines<'_>, stretch: Stretch, table: &mut SearchTable, matches: &mut Vec<Pair<usize>>) {
    let keys = |line: &&Line| SearchKeys {
        exact: line.keys.exact,
        loose: line.keys.loose,
        form: line.keys.form ^ line.kind as u64,
        // A label is worth less, so that it does not part two equal instructions.
        equal_worth: if line.kind == LineKind::Label { 3 } else { 6 },
    };
    table.keys.clear();
    table.keys.extend(lines.base[stretch.base.clone()].iter().chain(&lines.diff[stretch.diff.clone()]).map(keys));
    let (base, diff) = table.keys.split_at(stretch.base.len());
    let best = &mut table.best;
    let width = diff.len() + 1;
    best.clear();
    best.resize((base.len() + 1) * width, 0);
    for (row, one) in base.iter().enumerate().rev() {
        let (own, below) = best[row * width..].split_at_mut(width);
        let mut most = 0;
        for ((cell, below), other) in own.iter_mut().zip(below[..width].windows(2)).zip(diff).rev() {
            most = (below[1] + worth(one, other)).max(below[0]).max(most);
            *cell = most;
        }
    }
    let (mut row, mut column) = (0, 0);
    while row < base.len() && column < diff.len() {
        let at = row * width + column;
        let worth = worth(&base[row], &diff[column]);
        if worth > 0 && best[at] == best[at + width + 1] + worth {
            matches.push(Pair::new(stretch.base.start + row, stretch.diff.start + column));
            (row, column) = (row + 1, column + 1);
        } else if best[at] == best[at + width] {
            row += 1;
        } else {
            column += 1;
        }
    }
}
