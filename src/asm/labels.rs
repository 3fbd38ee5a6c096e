//! The labels that a function defines.

use super::{Line, LineKind};

/// Each label's number and its line, in order of the numbers. Of a label that is defined twice, the last.
pub struct Labels(Vec<(u32, usize)>);

impl Labels {
    pub fn of(lines: &[&Line]) -> Labels {
        let mut all = Vec::with_capacity(lines.len() / 3);
        for (at, line) in lines.iter().enumerate() {
            if let (LineKind::Label, Some(label)) = (line.kind, line.label) {
                all.push((label, at));
            }
        }
        if !all.is_sorted_by(|a, b| a.0 < b.0) {
            all.sort_unstable_by_key(|&(label, at)| (label, std::cmp::Reverse(at)));
            all.dedup_by_key(|(label, _)| *label);
        }
        Labels(all)
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// A label's place in the order of numbers.
    pub fn place(&self, label: u32) -> Option<usize> {
        // Compilers number their labels in a row, so the first guess is nearly always right.
        let guess = label.wrapping_sub(self.0.first()?.0) as usize;
        match self.0.get(guess) {
            Some(entry) if entry.0 == label => Some(guess),
            _ => self.0.binary_search_by_key(&label, |entry| entry.0).ok(),
        }
    }

    pub fn line(&self, place: usize) -> usize {
        self.0[place].1
    }
}
