//! Flags that more than one command takes.

use std::path::PathBuf;

use clap::Args;

use super::output;
use crate::api::{Collect, parse};
use crate::compare::Rules;
use crate::error::Result;
use crate::model::{DEFAULT_KEPT_DIFFS, Pair, Provenance};
use crate::source::superpmi::log;

#[derive(Args)]
#[command(next_help_heading = "What was compared")]
pub struct ProvenanceFlags {
    /// A log of superpmi.py or jitrollingbuild.py, to take commits and warnings from. The flags below override it
    #[arg(long, value_name = "FILE")]
    log: Vec<PathBuf>,
    /// The commit that the base JIT was built from
    #[arg(long, value_name = "SHA")]
    base_commit: Option<String>,
    /// The commit that the diff JIT was built from
    #[arg(long, value_name = "SHA")]
    diff_commit: Option<String>,
    /// When that commit was made. It orders a history across a gap
    #[arg(long, value_name = "RFC3339")]
    commit_date: Option<String>,
    /// The commit that the base JIT should have been built from. If it is another, the report warns
    #[arg(long, value_name = "SHA")]
    wanted_base_commit: Option<String>,
    /// The version of the interface between JIT and runtime
    #[arg(long, value_name = "GUID")]
    jit_ee_guid: Option<String>,
    /// An option that the base JIT ran with. Repeat it for more
    #[arg(long, value_name = "NAME=VALUE")]
    base_jit_option: Vec<String>,
    /// An option that the diff JIT ran with. Repeat it for more
    #[arg(long, value_name = "NAME=VALUE")]
    diff_jit_option: Vec<String>,
    /// The native compiler that built the base JIT
    #[arg(long, value_name = "NAME")]
    base_compiler: Option<String>,
    /// The native compiler that built the diff JIT
    #[arg(long, value_name = "NAME")]
    diff_compiler: Option<String>,
    /// The base JIT was built with native profile-guided optimization
    #[arg(long)]
    base_native_pgo: bool,
    /// The diff JIT was built with native profile-guided optimization
    #[arg(long)]
    diff_native_pgo: bool,
}

impl ProvenanceFlags {
    pub fn logs(&self) -> &[PathBuf] {
        &self.log
    }

    pub fn resolve(&self) -> Result<Provenance> {
        // A pipeline passes an unset variable as an empty string.
        let given = |value: &Option<String>| {
            value.as_ref().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
        };
        let flags = Provenance {
            commits: Pair::new(&self.base_commit, &self.diff_commit).map(given),
            commit_date: given(&self.commit_date).map(|date| parse("--commit-date", &date)).transpose()?,
            wanted_base_commit: given(&self.wanted_base_commit),
            jit_ee_guid: given(&self.jit_ee_guid).map(|guid| guid.trim_matches(['{', '}']).to_ascii_lowercase()),
            options: Pair::new(self.base_jit_option.clone(), self.diff_jit_option.clone()),
            compilers: Pair::new(&self.base_compiler, &self.diff_compiler).map(given),
            native_pgo: Pair::new(self.base_native_pgo, self.diff_native_pgo),
            ..Provenance::default()
        };
        let logs = self.log.iter().map(|path| log::read(path)).collect::<Result<Vec<_>>>()?;
        for (path, _) in self.log.iter().zip(&logs).filter(|(_, said)| **said == Provenance::default()) {
            output::warn(&format!("{}: this log says nothing of commits, baseline or builds", path.display()));
        }
        Ok(flags.or(&log::together(logs)))
    }
}

#[derive(Args)]
#[command(next_help_heading = "Listings")]
pub struct ListingFlags {
    /// Which files of a folder are listings
    #[arg(long, value_name = "EXT", default_value = ".dasm")]
    pub file_extension: String,
    /// Pair methods whose names differ only in spelling, in their signature or in an optimized tier's label
    #[arg(long)]
    fold_names: bool,
    /// Count moved addresses, profile probes and stack-guard cookies as diffs
    #[arg(long)]
    no_noise_filter: bool,
    /// How many methods of a collection keep their diff text. Every changed method is counted and listed regardless
    #[arg(long, value_name = "N", default_value_t = DEFAULT_KEPT_DIFFS)]
    pub keep_diffs: u32,
}

impl ListingFlags {
    pub fn apply(&self, collect: Collect) -> Collect {
        let collect = collect.file_extension(&self.file_extension).keep_diffs(self.keep_diffs);
        collect.fold_names(self.fold_names).filter_noise(!self.no_noise_filter)
    }

    pub fn rules(&self) -> Rules {
        Rules { filter_noise: !self.no_noise_filter, fold_names: self.fold_names }
    }
}
