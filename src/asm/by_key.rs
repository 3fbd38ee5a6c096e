//! A map whose keys are hashes already, as those of a line are.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

pub type ByKey<V> = HashMap<u64, V, BuildHasherDefault<Unchanged>>;

#[derive(Default)]
pub struct Unchanged(u64);

impl Hasher for Unchanged {
    fn finish(&self) -> u64 {
        self.0
    }

    fn write(&mut self, _: &[u8]) {
        unreachable!("a key is one number");
    }

    fn write_u64(&mut self, key: u64) {
        self.0 = key;
    }
}
