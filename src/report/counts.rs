//! The figures of one row of an asm table.

use crate::merge::Merged;
use crate::model::{Direction, Method, Pair, Scope, Totals};

/// Changed methods by direction, with savings and growth apart.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Split {
    pub smaller: u64,
    pub larger: u64,
    pub same_size: u64,
    /// The bytes saved, as a positive number.
    pub saved: u64,
    pub added: u64,
}

impl Split {
    pub fn of<'a>(methods: impl IntoIterator<Item = &'a Method>) -> Split {
        let mut split = Split::default();
        for method in methods {
            let bytes = method.delta().unsigned_abs();
            match method.direction() {
                Direction::Smaller => (split.smaller, split.saved) = (split.smaller + 1, split.saved + bytes),
                Direction::Larger => (split.larger, split.added) = (split.larger + 1, split.added + bytes),
                Direction::SameSize => split.same_size += 1,
            }
        }
        split
    }

    pub fn methods(&self) -> u64 {
        self.smaller + self.larger + self.same_size
    }

    pub fn net(&self) -> i128 {
        Pair::new(self.saved, self.added).delta()
    }
}

/// Methods that only one side has, by that side.
#[derive(Debug, Clone, Copy, Default)]
pub struct OneSidedCounts {
    pub methods: Pair<u64>,
    pub bytes: Pair<u64>,
}

/// Sums over all that object code loads.
#[derive(Debug, Clone, Copy, Default)]
pub struct Loaded {
    /// Code and data that the files store.
    pub stored: Pair<u64>,
    /// Data that is writable, zero-filled or not.
    pub ram: Pair<u64>,
    /// How many data changed, came or went.
    pub data: u64,
    pub undecoded: Pair<u64>,
    /// Whether some pair of files was not proved equal.
    pub is_unproved: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Counts {
    pub totals: Totals,
    /// `None` for a tier, where a source does not say which tier a changed method has.
    pub split: Option<Split>,
    /// `None` unless methods were paired by name, or some are one-sided.
    pub one_sided: Option<OneSidedCounts>,
    /// Whether anything was replayed, without which there are no misses or failures to count.
    pub is_replayed: bool,
    /// Whether all of it is whole programs, which have functions and no tiers.
    pub is_whole_program: bool,
    /// `None` for a tier, and unless the data of object code was compared.
    pub loaded: Option<Loaded>,
    /// Whether some collection has another size, and no noise to explain that.
    is_resized: bool,
    /// Over the collections that have a PerfScore.
    pub perfscore_geomean: Option<f64>,
}

impl Counts {
    pub(super) fn over(measurements: &[&Merged], scope: Scope) -> Counts {
        let mut counts = Counts::default();
        let mut scored = Totals::default();
        let mut is_split_known = true;
        for Merged { measurement, .. } in measurements {
            let totals = measurement.totals.sum(scope);
            counts.totals.add(&totals);
            if measurement.totals.overall().perfscore().is_some() {
                scored.add(&totals);
            }
            // A linker shortens a jump where it can, so noise in object code may change a size.
            counts.is_resized |= totals.bytes.differs() && totals.noise_only == 0;
            counts.is_replayed |= measurement.measured.outcomes;
            let has_tiers =
                || measurement.measured.each_context && measurement.methods.iter().all(|method| method.tier.is_some());
            is_split_known &= scope == Scope::Overall || has_tiers();
            if let Some(image) = measurement.image.as_ref().filter(|_| scope == Scope::Overall) {
                let loaded = counts.loaded.get_or_insert_default();
                loaded.stored += image.stored_bytes();
                loaded.ram += image.ram_bytes();
                loaded.data += image.data.len() as u64;
                loaded.undecoded += image.undecoded_bytes;
                loaded.is_unproved |= !image.proved_equal;
            }
            if measurement.measured.pairing || !measurement.one_sided.is_empty() {
                let one_sided = counts.one_sided.get_or_insert_default();
                for method in measurement.one_sided.iter().filter(|method| scope.includes(Some(method.tier))) {
                    one_sided.methods[method.side] += 1;
                    one_sided.bytes[method.side] += u64::from(method.bytes);
                }
            }
        }
        let methods = measurements
            .iter()
            .flat_map(|merged| &merged.measurement.methods)
            .filter(|method| scope.includes(method.tier));
        counts.is_whole_program = measurements.iter().all(|merged| merged.measurement.measured.whole_program);
        counts.split = is_split_known.then(|| Split::of(methods));
        counts.perfscore_geomean = scored.perfscore_geomean();
        counts
    }

    /// The one-sided methods, if there are any.
    pub fn unpaired(&self) -> Option<OneSidedCounts> {
        self.one_sided.filter(|one_sided| !one_sided.methods.is_zero())
    }

    pub fn noun(&self) -> &'static str {
        if self.is_whole_program { "function" } else { "method" }
    }

    /// The size of all the code, one-sided methods included.
    pub fn all_bytes(&self) -> Pair<u64> {
        let mut bytes = self.totals.bytes;
        bytes += self.one_sided.unwrap_or_default().bytes;
        bytes
    }

    /// The sizes that a net change is of. In a whole program, inlining adds and removes functions all the time.
    pub fn net_bytes(&self) -> Pair<u64> {
        if self.is_whole_program { self.all_bytes() } else { self.totals.bytes }
    }

    /// The size that a gate reads: for object code all that its files store and load, and otherwise the code's size.
    pub(super) fn stored_bytes(&self) -> Pair<u64> {
        self.loaded.map_or(self.net_bytes(), |loaded| loaded.stored)
    }

    pub(super) fn ram_bytes(&self) -> Pair<u64> {
        self.loaded.unwrap_or_default().ram
    }

    /// The bytes saved and the bytes added, which come to the change in [`Counts::net_bytes`].
    pub fn saved_and_added(&self) -> Option<Pair<u64>> {
        let split = self.split?;
        let mut bytes = Pair::new(split.saved, split.added);
        if self.is_whole_program {
            bytes += self.one_sided.unwrap_or_default().bytes;
            // A linker may shorten the jumps of a function that is not listed.
            let relaxed = self.all_bytes().delta() - bytes.delta();
            bytes += Pair::new(-relaxed, relaxed).map(|bytes| u64::try_from(bytes).unwrap_or(0));
        }
        Some(bytes)
    }

    /// How many methods and data changed, came or went.
    pub fn diffs(&self) -> u64 {
        let one_sided = self.one_sided.unwrap_or_default().methods;
        self.totals.changed + one_sided.base + one_sided.diff + self.loaded.unwrap_or_default().data
    }

    pub fn has_diffs(&self) -> bool {
        self.diffs() > 0 || self.is_resized
    }

    /// Whether it has a change that counts toward the net size of the code.
    pub fn has_changed_code(&self) -> bool {
        self.totals.changed > 0 || (self.is_whole_program && self.unpaired().is_some())
    }

    /// Whether any method, or the data of object code, was compared.
    pub(super) fn compared_anything(&self) -> bool {
        self.totals.compared > 0 || self.loaded.is_some()
    }

    /// Whether something was compared, and nothing differs.
    pub fn is_unchanged(&self) -> bool {
        self.compared_anything() && !self.has_diffs() && !self.is_unproved()
    }

    /// Whether object code was not proved equal, which is a matter of layout alone if it has no diffs.
    pub fn is_unproved(&self) -> bool {
        self.loaded.is_some_and(|loaded| loaded.is_unproved)
    }
}
