//! The little that a history keeps of one summary.

use std::collections::BTreeMap;
use std::path::Path;

use super::methods::{self, MethodChange, OwnNames};
use crate::error::{Error, Result};
use crate::load::read_summary;
use crate::model::{Better, Kind, Link, Pair, StoredPattern, StoredPlatform, Summary, Unit, Word};
use crate::report::Movement;

const PATTERNS: usize = 5;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Measure {
    /// In bytes, one-sided methods included.
    Size,
    /// In percent of the instructions that the compiler executed.
    Throughput,
    Section(Word),
    Metric(Word, Better),
}

impl Measure {
    pub fn is_visible(&self, change: f64) -> bool {
        if *self == Measure::Throughput { Movement::is_visible(change) } else { change != 0.0 }
    }

    /// What a further change counts for after changes of `sum`. Percentages compound.
    pub(super) fn weight_after(&self, sum: f64) -> f64 {
        if *self == Measure::Throughput { 1.0 + sum / 100.0 } else { 1.0 }
    }
}

pub struct Step {
    pub commit: String,
    pub link: Link,
    pub verdict: String,
    pub platforms: Vec<PlatformStep>,
    /// The largest changes first.
    pub methods: Vec<MethodChange>,
    /// How many there were before that list was cut.
    pub method_count: usize,
    pub patterns: Vec<StoredPattern>,
    /// The step that ends at this one's base.
    pub parent: Option<usize>,
    /// Whether it is off the longest line.
    pub is_branch: bool,
}

pub struct PlatformStep {
    pub name: Word,
    /// False if its run failed or was incomplete. It then has no `changes`.
    pub is_whole: bool,
    pub changes: Vec<(Measure, f64)>,
    /// How many collections its code size is of, and how many its throughput.
    collections: [usize; 2],
}

impl Step {
    /// Reads one summary. It keeps at most `kept` methods, whose names are numbered for this step alone.
    pub(super) fn read(path: &Path, wanted: Option<&str>, kept: usize) -> Result<(Step, OwnNames)> {
        let mut summary = read_summary(path)?;
        let link = Link::new(&summary.verdict, &summary.compared, &summary.warnings);
        let commit = link.commit.clone().ok_or_else(|| {
            Error::in_file(path, "it does not name one commit, so it has no place in a history: see --diff-commit")
        })?;
        let spoils_all = summary.compared.base_commits.len() > 1
            || summary.warnings.iter().any(|warning| warning.gap && warning.platform.is_none());
        let platform = |stored: &StoredPlatform| {
            let is_whole = !spoils_all && !matches!(&*stored.verdict, "failed" | "incomplete");
            let changes = if is_whole { changes(stored, &summary) } else { Vec::new() };
            let of_code = summary.collections.iter().filter(|it| it.platform == stored.name).count();
            let counted = stored.throughput.iter().filter(|host| host.unit == Unit::Instructions);
            let collections = [of_code, counted.map(|host| host.collections.len()).sum()];
            PlatformStep { name: (*stored.name).into(), is_whole, changes, collections }
        };
        let platforms = summary.platforms.iter().map(platform).collect();
        let (methods, method_count, names) = methods::largest(&summary, wanted, kept);
        summary.patterns.truncate(PATTERNS);
        summary.patterns.shrink_to_fit();
        let Summary { verdict, patterns, .. } = summary;
        let step =
            Step { commit, link, verdict, platforms, methods, method_count, patterns, parent: None, is_branch: false };
        Ok((step, names))
    }

    /// `None` if it was not measured, or the platform's run was not whole.
    pub fn change(&self, platform: &Word, measure: &Measure) -> Option<f64> {
        let changes = &self.platforms.iter().find(|own| own.name == *platform)?.changes;
        changes.binary_search_by(|(own, _)| own.cmp(measure)).ok().map(|at| changes[at].1)
    }

    /// Whether both have a whole figure of some platform, and it is of more collections in one than in the other.
    pub(super) fn measures_otherwise(&self, other: &Step) -> bool {
        let differs = |own: &PlatformStep, theirs: &PlatformStep| {
            let mut counts = own.collections.into_iter().zip(theirs.collections);
            own.is_whole && theirs.is_whole && counts.any(|(own, theirs)| own != theirs && own.min(theirs) > 0)
        };
        self.platforms.iter().any(|own| other.platforms.iter().any(|it| it.name == own.name && differs(own, it)))
    }

    pub fn platform_of(&self, change: &MethodChange) -> &Word {
        &self.platforms[change.platform as usize].name
    }

    /// The platforms whose figures are left out.
    pub fn broken(&self) -> impl Iterator<Item = &Word> {
        self.platforms.iter().filter(|platform| !platform.is_whole).map(|platform| &platform.name)
    }

    pub fn is_whole(&self) -> bool {
        !self.platforms.is_empty() && self.broken().next().is_none()
    }
}

/// In the order of their measures.
fn changes(platform: &StoredPlatform, summary: &Summary) -> Vec<(Measure, f64)> {
    let size = platform.asm.as_ref().map(|asm| (Measure::Size, asm.overall.all_bytes().delta() as f64));
    let throughput = throughput(platform, summary).map(|percent| (Measure::Throughput, percent));
    let sections = platform.sections.iter().map(|section| {
        (Measure::Section((*section.name).into()), Pair::new(section.base_bytes, section.diff_bytes).delta() as f64)
    });
    let metrics = (platform.metrics.iter())
        .map(|metric| (Measure::Metric((*metric.name).into(), metric.better), (metric.diff - metric.base).to_f64()));
    // Two sections may have one name, as Mach-O's `__const` do.
    let mut sums = BTreeMap::<Measure, f64>::new();
    for (measure, change) in size.into_iter().chain(throughput).chain(sections).chain(metrics) {
        *sums.entry(measure).or_default() += change;
    }
    sums.into_iter().collect()
}

/// The change in percent of the instructions executed, summed over all the platform's collections.
fn throughput(platform: &StoredPlatform, summary: &Summary) -> Option<f64> {
    let mut work = Pair::<u64>::default();
    let replays =
        summary.other_collections.iter().filter(|it| it.platform == platform.name && it.kind == Kind::Throughput);
    replays.filter_map(|replay| replay.totals.as_ref()).for_each(|totals| work += totals.overall().instructions);
    let profiles = summary.profiles.iter().filter(|it| it.platform == platform.name && it.unit == Unit::Instructions);
    profiles.for_each(|profile| work += Pair::new(profile.base, profile.diff));
    // A summary without totals has only a range, which serves if it is one figure.
    let range =
        platform.throughput.first().filter(|host| host.unit == Unit::Instructions).and_then(|host| host.overall);
    work.percent().or(range.filter(|range| range.min_percent == range.max_percent).map(|range| range.min_percent))
}
