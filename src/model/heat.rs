//! The shares of a profiled run that a diff's lines have, and the part of a diff that is hottest.

use std::cmp::Reverse;

use super::diff::changes;
use super::{Diff, DiffBasis, DiffLine, LineRole, Pair, Side};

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

    /// How hot each changed line is, and 0 for any other. A sample often lands a little after its instruction, and a
    /// JIT's samples are known only by instruction group. So each line also gets an even part of its block's share.
    fn heat_of_changes(&self) -> Vec<u64> {
        let lines: Vec<_> = self.lines().collect();
        let blocks = lines.chunk_by(|_, next| next.marks.label.is_none()).flat_map(|block| {
            let part = block.iter().map(DiffLine::share).sum::<u64>().div_ceil(block.len() as u64);
            let own = |line: &DiffLine<'_>| if line.marks.label.is_some() { 0 } else { line.share() };
            block.iter().map(move |line| if line.is_change() { part + own(line) } else { 0 })
        });
        blocks.collect()
    }

    /// The place of the hottest changed line, if any was seen to run.
    pub fn hottest_change(&self) -> Option<usize> {
        let heats = self.heat_of_changes().into_iter().enumerate().filter(|(_, heat)| *heat > 0);
        heats.min_by_key(|&(_, heat)| Reverse(heat)).map(|(at, _)| at)
    }

    /// The `count` lines in a row whose changes are hottest, if any change was seen to run.
    pub fn hottest_part(&self, count: usize) -> Option<Diff> {
        let hottest = self.hottest_change()?;
        let heats = self.heat_of_changes();
        let lines: Vec<_> = self.lines().collect();
        let count = count.min(lines.len());
        let part = |start: usize| &lines[start..start + count];
        let worth = |&start: &usize| {
            let of_changes: u64 = heats[start..start + count].iter().sum();
            let of_all: u64 = part(start).iter().map(DiffLine::share).sum();
            (of_changes, of_all, changes(part(start)), Reverse((start + count / 2).abs_diff(hottest)))
        };
        let start = (0..=lines.len() - count).max_by_key(worth)?;
        let omitted = self.omitted.saturating_add(changes(&lines) - changes(part(start)));
        Some(Diff { omitted, ..Diff::whole(part(start).iter().copied(), self.basis) })
    }
}
