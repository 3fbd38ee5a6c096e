//! Sets of context numbers, small enough to store for collections of a million.

use std::io::Read;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::Compression;
use flate2::read::{DeflateDecoder, DeflateEncoder};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The most that a set may unpack to. It leaves a bit for each number that a context can have.
const MAX_BYTES: u64 = 16 << 20;

/// A set of context numbers: Base64 of a deflated bitmap, in which context `n` is bit `n % 8` of byte `n / 8`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ContextSet(String);

/// A set that is unpacked for use.
#[derive(Debug, Default)]
pub struct ContextBits(Vec<u8>);

impl ContextSet {
    /// `None` if the text is damaged.
    pub fn unpack(&self) -> Option<ContextBits> {
        let packed = STANDARD.decode(&self.0).ok()?;
        let mut bytes = Vec::new();
        DeflateDecoder::new(&packed[..]).take(MAX_BYTES).read_to_end(&mut bytes).ok()?;
        Some(ContextBits(bytes))
    }

    pub fn union(mut sets: Vec<ContextSet>) -> Option<ContextSet> {
        if sets.len() == 1 {
            return sets.pop();
        }
        let mut all = ContextBits::default();
        for set in sets {
            all.add(&set.unpack()?);
        }
        Some(all.pack())
    }
}

impl ContextBits {
    pub fn insert(&mut self, context: u32) {
        let at = context as usize / 8;
        if at >= self.0.len() {
            self.0.resize(at + 1, 0);
        }
        self.0[at] |= 1 << (context % 8);
    }

    pub fn contains(&self, context: u32) -> bool {
        self.0.get(context as usize / 8).is_some_and(|byte| byte >> (context % 8) & 1 == 1)
    }

    pub fn add(&mut self, other: &ContextBits) {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        self.0.iter_mut().zip(&other.0).for_each(|(all, some)| *all |= some);
    }

    /// In rising order.
    pub fn numbers(&self) -> impl Iterator<Item = u32> {
        let bytes = self.0.iter().zip(0_u32..).filter(|(byte, _)| **byte != 0);
        bytes.flat_map(|(byte, at)| (0..8).filter(move |bit| byte >> bit & 1 == 1).map(move |bit| at * 8 + bit))
    }

    pub fn pack(&self) -> ContextSet {
        let mut packed = Vec::new();
        DeflateEncoder::new(&self.0[..], Compression::fast()).read_to_end(&mut packed).expect("memory can be read");
        ContextSet(STANDARD.encode(packed))
    }
}
