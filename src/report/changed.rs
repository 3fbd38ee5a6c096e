//! A changed method in its place, and the rankings of such methods.

use std::cmp::Ordering;

use foldhash::HashSet;

use crate::merge::Merged;
use crate::model::{Direction, Method};

const RANKED: usize = 5;

#[derive(Debug, Clone, Copy)]
pub struct Changed<'a> {
    pub of: &'a Merged,
    pub method: &'a Method,
}

/// The methods that changed most in one direction, one per name.
pub struct Ranking<'a> {
    pub direction: Direction,
    pub by_percent: bool,
    pub methods: Vec<Changed<'a>>,
    /// How many methods went that way.
    pub total: usize,
}

impl<'a> Changed<'a> {
    /// By platform, collection and context, which is the order that breaks every tie.
    pub(super) fn all(measurements: &[&'a Merged]) -> Vec<Changed<'a>> {
        measurements
            .iter()
            .flat_map(|&of| of.measurement.methods.iter().map(move |method| Changed { of, method }))
            .collect()
    }

    pub fn platform(&self) -> &'a str {
        &self.of.measurement.platform
    }

    pub fn collection(&self) -> &'a str {
        &self.of.measurement.collection
    }

    fn place(&self) -> (&'a str, &'a str) {
        (self.platform(), self.collection())
    }

    pub fn by_size(&self, other: &Self) -> Ordering {
        self.method.by_size(other.method).then_with(|| self.place().cmp(&other.place()))
    }

    pub fn by_change(&self, other: &Self) -> Ordering {
        self.method.by_change(other.method).then_with(|| self.place().cmp(&other.place()))
    }

    fn by_percent(&self, other: &Self) -> Ordering {
        // Cross-multiplied, so that a method that grew from nothing ranks first with no division.
        let weight = |one: &Self, other: &Self| one.method.delta().unsigned_abs() * u64::from(other.method.bytes.base);
        weight(other, self).cmp(&weight(self, other)).then_with(|| self.by_change(other))
    }

    /// Regressions and improvements, by bytes and by percent. Empty rankings are left out.
    pub(super) fn rankings(methods: &[Changed<'a>]) -> Vec<Ranking<'a>> {
        let mut rankings = Vec::new();
        for by_percent in [false, true] {
            for direction in [Direction::Larger, Direction::Smaller] {
                let mut ranked: Vec<_> =
                    methods.iter().copied().filter(|changed| changed.method.direction() == direction).collect();
                let (total, order) = (ranked.len(), if by_percent { Changed::by_percent } else { Changed::by_change });
                // Far more than are shown, so that repeats of a name can be passed over.
                if total > RANKED * 200 {
                    ranked.select_nth_unstable_by(RANKED * 200, order);
                    ranked.truncate(RANKED * 200);
                }
                ranked.sort_by(order);
                let mut names = HashSet::default();
                let methods =
                    ranked.into_iter().filter(|changed| names.insert(changed.method.label())).take(RANKED).collect();
                rankings.extend((total > 0).then_some(Ranking { direction, by_percent, methods, total }));
            }
        }
        rankings
    }
}
