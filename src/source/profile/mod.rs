//! Profiles that count instructions by function: Valgrind's two formats, and `count : name` traces.

mod names;
mod objects;
mod parts;
pub mod trace;
pub mod valgrind;

use std::path::Path;

use foldhash::HashMap;

use crate::error::Result;
use crate::io::blocks::{Block, Blocks};
use crate::io::lines::LINES;

pub use names::object as object_name;
pub use objects::{holds_object, pair_functions};
pub use parts::{Exit, Parts, stopped_early};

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

/// Gives `read` each block of whole lines, with its offset. Returns whether the file ends with a line end.
fn read_blocks(path: &Path, mut read: impl FnMut(&[u8], u64) -> Result<()>) -> Result<bool> {
    let mut blocks = Blocks::open(path)?;
    let mut block = Block::default();
    let mut is_terminated = true;
    while !blocks.is_done() {
        blocks.fill(&mut block, &LINES)?;
        is_terminated = block.bytes().last().map_or(is_terminated, |&last| last == b'\n');
        read(block.bytes(), block.offset)?;
    }
    Ok(is_terminated)
}
