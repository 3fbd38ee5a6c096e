//! What was wrong with a job's raw input, though not enough to refuse it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Pair, Side};

/// Something seen in the raw input that a reader of the report should know.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "code", rename_all = "kebab-case")]
pub enum Caveat {
    /// A file is empty or absent on one side.
    OneSidedFile { file: String, lacking: Side },
    /// A listing file holds no listing on either side.
    EmptyFile { file: String },
    /// Many methods are on one side only, and names were compared as spelled.
    UnfoldedNames,
    /// The last row has no newline, so its last value may be cut.
    UnterminatedRow { line: u64 },
    /// A changed context's listings could not be read, or do not belong to its row.
    UnusableListing { context: u32, reason: String },
    /// A listing was set aside, and its method counts as missed. `method` is empty if its name was lost.
    /// `resized` if its size could be read, and is not that of the other side's.
    DamagedListing {
        file: String,
        side: Side,
        line: u64,
        method: String,
        reason: String,
        #[serde(default, skip_serializing_if = "super::is_default")]
        resized: bool,
    },
    /// A file that should have given figures could not be used.
    DamagedFile { file: String, reason: String },
    /// Only in version 2. Executable bytes in no function were not compared. `identical` if both sides have the same.
    UncoveredCode { file: String, bytes: Pair<u64>, identical: bool, reason: String },
    /// Only in version 2. A difference could not be tied to a function. `alone` if no function of the file differs.
    #[serde(alias = "unclaimed-constants")]
    UnsureAddresses { file: String, example: String, alone: bool },
    /// Only in version 2. Functions were compared by their bytes and references, for lack of a decoder.
    NoDisassembly { architecture: String },
    /// So many changed methods may differ by how the two sides were run, and not by the change.
    UnlikeRuns { how: Unlike, methods: u64 },
    /// A file of a folder holds code that differs between the sides, and was passed over for its kind or its extension.
    UnreadFile { file: String },
    /// The base and the diff are one and the same file or folder.
    SameInput,
    /// The JIT hid large constants from the listings, so they were not compared.
    MaskedConstants,
    /// So many files of the folders differ and hold nothing that is known to be code, so they were not compared.
    UnknownFiles { files: u64 },
    /// The user chose this tier, so no other was compared.
    OnlyTier { tier: String },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Unlike {
    /// One side hides its addresses and large constants, and the other prints them.
    Masking,
    /// The two sides' last compilations are of different tiers.
    FinalTier,
    /// Each side was optimized by a profile of its own run.
    LiveProfile,
}
