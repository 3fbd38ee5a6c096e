//! What a job says about its own figures, so that nothing past loading has to know which tool made them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Pair;

/// Which figures a result has. One that it lacks is unknown, and is never shown as 0.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Measured {
    /// Contexts that were missed, or on which a compiler failed, are counted.
    pub outcomes: bool,
    /// Methods were paired by name, so those on one side only and those that differ by noise are counted.
    pub pairing: bool,
    /// Every context was seen on its own: sums are exact, failures are named, and changed methods have their tier.
    pub each_context: bool,
    /// The code is a whole program's functions. They have no tiers, and one-sided ones count toward its size.
    pub whole_program: bool,
}

/// The kind of input that a result was made from. It stands in for `measured` in a file that lacks that.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum InputLabel {
    /// SuperPMI's details CSV.
    Superpmi,
    /// Two sets of code, as listings or object files.
    Listings,
    /// One of superpmi.py's summaries.
    SuperpmiSummary,
    /// Anything else.
    #[default]
    Other,
}

impl InputLabel {
    /// What every input of this kind measures.
    pub fn measured(self) -> Measured {
        Measured {
            outcomes: self != InputLabel::Listings,
            pairing: self == InputLabel::Listings,
            each_context: self != InputLabel::SuperpmiSummary,
            whole_program: false,
        }
    }
}

/// The command that compiles one context again.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Repro {
    /// The program and its arguments, unquoted. The word `{context}` stands for the context's number.
    pub words: Vec<String>,
    /// The flag that takes the base's commit.
    pub base_commit_flag: Option<String>,
    /// The flag that takes one of a side's compiler options.
    pub option_flags: Pair<Option<String>>,
}

impl Repro {
    /// The word that stands for the context's number.
    pub const CONTEXT: &str = "{context}";
}
