//! The names that the pipeline gives to a work item's files.

use std::path::Path;

use crate::io::{files, names};
use crate::model::{Kind, platform};

const KINDS: [(&str, Kind); 3] = [("asmdiffs", Kind::Asm), ("tpdiff", Kind::Throughput), ("metricdiff", Kind::Metrics)];
/// No target has more than a few dozen collections.
const MAX_NUMBER: u32 = 10_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Summary,
    Listings,
    Log,
    /// A file that only shows that the work item was meant to run: its input, its download log or its Markdown.
    Trace,
}

#[derive(Debug, Clone)]
pub struct WorkItemFile {
    pub role: Role,
    pub kind: Option<Kind>,
    pub platform: String,
    /// Absent where one work item handled a whole target.
    pub number: Option<u32>,
}

impl WorkItemFile {
    pub fn parse(path: &Path) -> Option<Self> {
        let name = names::original(path).to_ascii_lowercase().replace("x86_64", "x64");
        let (stem, extension) = name.rsplit_once('.')?;
        let typed = || {
            KINDS
                .iter()
                .find_map(|(word, kind)| Some((stem.strip_prefix("superpmi_")?.strip_prefix(word)?, Some(*kind))))
        };
        let in_partitions =
            || path.parent().is_some_and(|folder| files::name_of(folder).eq_ignore_ascii_case("partitions"));
        let (role, kind, id) = match (extension, typed()) {
            ("json", Some((rest, kind))) => (Role::Summary, kind, rest.strip_prefix("_summary_")?),
            ("log", Some((rest, kind))) => (Role::Log, kind, rest.strip_prefix('_')?),
            ("log", None) => (Role::Trace, None, stem.strip_prefix("superpmi_download_")?),
            ("md", Some((rest, kind))) => (Role::Trace, kind, rest.strip_prefix("_summary_")?),
            ("zip", _) => (Role::Listings, Some(Kind::Asm), stem.strip_prefix("asmdiffs_")?),
            ("json", None) if in_partitions() => (Role::Trace, None, stem),
            _ => return None,
        };
        let numbered = id.rsplit_once(['-', '_']).and_then(|(target, number)| Some((target, number.parse().ok()?)));
        let (target, number) = numbered
            .filter(|(_, number)| *number < MAX_NUMBER)
            .map_or((id, None), |(target, number)| (target, Some(number)));
        // A download tool may have added to the name, as in `...-3_retry.json`.
        let is_plain = target.matches(['-', '_', '.', ' ']).count() == 1;
        let platform = if is_plain { platform::normalize(target) } else { platform::find_in(target)? };
        Some(Self { role, kind, platform, number })
    }

    /// A download log or a partition says nothing of its kind, and so goes with any.
    pub fn may_share_kind(&self, other: &WorkItemFile) -> bool {
        self.kind.zip(other.kind).is_none_or(|(a, b)| a == b)
    }
}
