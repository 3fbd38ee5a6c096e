//! The flags that say how two files or trees are compared.

use std::path::PathBuf;

use clap::Args;

use crate::api::Collect;
use crate::compare::ByHand;
use crate::source::dotnet::TierChoice;

#[derive(Args)]
#[command(next_help_heading = "Choosing and pairing")]
pub struct CodeFlags {
    /// Compare all of a method's compilations, the final one, or those of one tier, such as Tier1
    #[arg(long, value_name = "all|final|NAME", default_value = "all")]
    tier: TierChoice,
    /// Listings of another run of the base. Code that it also produced is no diff. Repeat it for more
    #[arg(long, value_name = "PATH")]
    base_rerun: Vec<PathBuf>,
    /// Pair two methods that are on one side only, each given by a part of its name. Repeat it for more
    #[arg(long, value_name = "OLD=NEW")]
    pair: Vec<ByHand>,
    /// Count only this binary's share of a profile, such as libclrjit.so
    #[arg(long, value_name = "NAME")]
    object: Option<String>,
}

impl CodeFlags {
    pub fn apply(self, collect: Collect) -> Collect {
        let mut collect = self.base_rerun.iter().fold(collect, Collect::base_rerun);
        let code = &mut collect.options.code;
        (code.tier, code.by_hand, code.object) = (self.tier, self.pair, self.object);
        collect
    }
}
