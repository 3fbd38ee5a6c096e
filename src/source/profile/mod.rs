//! Profiles that count instructions by function: Valgrind's two formats, and `count : name` traces.

mod names;
mod objects;
mod parts;
pub mod trace;
pub mod valgrind;

use foldhash::HashMap;

pub use names::object as object_name;
pub use objects::{holds_object, pair_functions};
pub use parts::{Exit, Parts, STOPPED_EARLY, stopped_early};

/// One side's exclusive instructions, by object and then by function, both as the profile spells them. The object is
/// empty where the format has none.
#[derive(Debug, Default, PartialEq)]
pub struct Costs(pub HashMap<String, HashMap<String, u64>>);

impl Costs {
    fn add(&mut self, object: &str, function: &str, cost: u64) {
        let sum = self.0.entry(object.to_owned()).or_default().entry(function.to_owned()).or_default();
        *sum = sum.saturating_add(cost);
    }

    pub fn total(&self) -> u64 {
        sum(self.0.values().flat_map(HashMap::values))
    }

    /// The file names of the few objects that cost most.
    pub fn largest_objects(&self) -> Vec<String> {
        let named = self.0.iter().filter(|(path, _)| !path.is_empty());
        let mut objects: Vec<_> = named.map(|(path, costs)| (sum(costs.values()), names::object(path))).collect();
        objects.sort();
        objects.into_iter().rev().take(5).map(|(_, name)| name).collect()
    }
}

fn sum<'a>(costs: impl Iterator<Item = &'a u64>) -> u64 {
    costs.fold(0, |sum, &cost| sum.saturating_add(cost))
}
