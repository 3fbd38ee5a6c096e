//! The shares of a profiled run that a diff's lines have, and the part of a diff that is hottest.

use std::cmp::Reverse;

use super::diff::changes;
use super::{Diff, DiffBasis, DiffLine, LEAST_HOT, LineRole, Pair, Side};

impl DiffLine<'_> {
    /// The line's share of the base's profiled run, plus its share of the diff's.
    fn share(&self) -> u64 {
        u64::from(self.marks.share.base) + u64::from(self.marks.share.diff)
    }
}

impl Diff {
    /// Marks each line of a whole diff with its shares, which are given in the order of each side's own lines.
    pub fn with_shares(&self, heat: u16, shares: Pair<Vec<u16>>) -> Diff {
        let mut shares = shares.map(|shares| shares.into_iter().filter(|_| self.basis != DiffBasis::Comments));
        let lines = self.lines().map(|mut line| {
            for (side, absent) in [(Side::Base, LineRole::Added), (Side::Diff, LineRole::Removed)] {
                line.marks.share[side] = if line.role == absent { 0 } else { shares[side].next().unwrap_or(0) };
            }
            line
        });
        Diff { heat, ..Diff::whole(lines, self.basis) }
    }

    pub fn has_shares(&self) -> bool {
        self.lines().any(|line| line.marks.share != Pair::default())
    }

    /// The place of the hottest changed line, if any was seen to run.
    pub fn hottest_change(&self) -> Option<usize> {
        let lines: Vec<_> = self.lines().collect();
        hottest(&lines, &heat_of_changes(&lines, DiffLine::share))
    }

    /// The `count` lines whose changes are hottest, if any change was seen to run. They are in a row, unless each side
    /// spends its time in another place, as when a vector loop takes it from the scalar one.
    pub fn hottest_part(&self, count: usize) -> Option<Diff> {
        let lines: Vec<_> = self.lines().collect();
        let half = count.saturating_sub(1) / 2;
        let own = |side: Side, line: &DiffLine<'_>| match line.marks.share {
            share if share[side] >= LEAST_HOT && share[side] / 2 > share[side.other()] => share[side].into(),
            _ => 0,
        };
        let starts = Pair::of(|side| hottest_start(&lines, half, |line| own(side, line))).both();
        let part = match starts.map(|at| (at.base.min(at.diff), at.base.max(at.diff))) {
            Some((first, second)) if second - first > half + 1 => {
                [&lines[first..][..half], &[DiffLine::plain(LineRole::Gap(0), "")], &lines[second..][..half]].concat()
            }
            _ => lines.iter().skip(hottest_start(&lines, count, DiffLine::share)?).take(count).copied().collect(),
        };
        Some(self.showing(&part, &lines))
    }
}

/// How hot each changed line is, and 0 for any other. A sample often lands a little after its instruction, and a JIT's
/// samples are known only by instruction group. So each line also gets an even part of its block's share. The label
/// that shows a changed group's share counts as one of its changes.
fn heat_of_changes<'a>(lines: &[DiffLine<'a>], share: impl Fn(&DiffLine<'a>) -> u64 + Copy) -> Vec<u64> {
    let blocks = lines.chunk_by(|_, next| next.marks.label.is_none()).flat_map(|block| {
        let part = block.iter().map(share).sum::<u64>().div_ceil(block.len() as u64);
        block.iter().map(move |line| match line.marks.label {
            Some(_) if line.is_change() || share(line) > 0 && changes(block) > 0 => part,
            None if line.is_change() => part + share(line),
            _ => 0,
        })
    });
    blocks.collect()
}

fn hottest(lines: &[DiffLine<'_>], heats: &[u64]) -> Option<usize> {
    (0..lines.len()).filter(|&at| lines[at].is_change() && heats[at] > 0).min_by_key(|&at| Reverse(heats[at]))
}

/// Where the `count` lines in a row start whose changes have most of `share`.
fn hottest_start<'a>(
    lines: &[DiffLine<'a>],
    count: usize,
    share: impl Fn(&DiffLine<'a>) -> u64 + Copy,
) -> Option<usize> {
    let heats = heat_of_changes(lines, share);
    let hottest = hottest(lines, &heats)?;
    let count = count.min(lines.len());
    (0..=lines.len() - count).max_by_key(|&start| {
        let part = &lines[start..start + count];
        let of_changes: u64 = heats[start..start + count].iter().sum();
        let of_all: u64 = part.iter().map(share).sum();
        (of_changes, of_all, changes(part), Reverse((start + count / 2).abs_diff(hottest)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Marks;

    #[test]
    fn the_hottest_part_of_a_group_has_the_label_that_shows_its_share() {
        let label = Marks { label: Some(1), ..Marks::default() };
        let first = DiffLine { marks: label, ..DiffLine::plain(LineRole::Same, "L1:") };
        let diff = Diff::whole([first].into_iter().chain([DiffLine::plain(LineRole::Added, "a"); 9]), DiffBasis::Code);
        assert_eq!(diff.with_shares(9, Pair::new(vec![], vec![90])).hottest_part(3).unwrap().text, " L1:\n+a\n+a\n");
    }

    #[test]
    fn the_hottest_part_shows_where_each_side_spends_its_time() {
        let diff = Diff { text: "+a\n+b\n+c\n d\n e\n-f\n-g\n-h\n".into(), ..Diff::default() };
        let part = |base: [u16; 5], own: [u16; 5]| {
            let part = diff.with_shares(9, Pair::new(base.into(), own.into())).hottest_part(3).unwrap();
            (part.text, part.omitted)
        };
        assert_eq!(part([0, 0, 0, 90, 0], [0, 10, 0, 0, 0]), ("+b\n@\n-g\n".to_owned(), 4));
        assert_eq!(part([0, 0, 0, 90, 0], [0, 1, 0, 0, 0]), ("-f\n-g\n-h\n".to_owned(), 3));
        assert_eq!(part([0, 50, 0, 0, 0], [200, 0, 0, 0, 45]).0, "+a\n+b\n+c\n", "both sides run `e` alike");
    }
}
