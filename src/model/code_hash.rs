//! The hash by which code is recognised in another run.

use std::num::NonZeroU64;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// A hash of code without its addresses, as 16 hexadecimal digits. Equal code has one hash on every machine.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, JsonSchema)]
pub struct CodeHash(#[schemars(with = "String")] NonZeroU64);

impl CodeHash {
    pub fn of(bytes: &[u8]) -> CodeHash {
        CodeHash(NonZeroU64::MIN).then(bytes)
    }

    /// The hash of all so far, followed by one more part. XXH3's values are fixed by its specification.
    pub fn then(self, part: &[u8]) -> CodeHash {
        CodeHash(NonZeroU64::new(xxh3_64_with_seed(part, self.0.get())).unwrap_or(NonZeroU64::MIN))
    }
}

impl Serialize for CodeHash {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{:016x}", self.0))
    }
}

impl<'de> Deserialize<'de> for CodeHash {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let number = u64::from_str_radix(&String::deserialize(deserializer)?, 16).ok().and_then(NonZeroU64::new);
        number.map(CodeHash).ok_or_else(|| de::Error::custom("expected a hash of 16 hexadecimal digits, not all 0"))
    }
}
