//! The places that show Markdown, and how they differ. All the differences are in this one table.

/// Where a Markdown report will be shown. It decides the dialect and the size limit.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Target {
    /// A GitHub comment: 65,536 bytes.
    #[default]
    GitHub,
    /// A GitHub Actions job summary: 1 MiB.
    GitHubSummary,
    /// The Extensions tab of an Azure Pipelines run, with inline colours: 1 MiB.
    Azure,
    /// An Azure DevOps pull request comment: 150,000 bytes.
    AzureComment,
    /// A GitLab note: 1,000,000 bytes.
    GitLab,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Dialect {
    pub max_bytes: usize,
    /// `> [!WARNING]` renders as a box.
    pub has_alerts: bool,
    /// Inline styles survive, and fences are not coloured.
    pub has_styles: bool,
}

const TARGETS: [(Target, &str, Dialect); 5] = [
    (Target::GitHub, "github", Dialect { max_bytes: 65_536, has_alerts: true, has_styles: false }),
    (Target::GitHubSummary, "github-summary", Dialect { max_bytes: 1 << 20, has_alerts: true, has_styles: false }),
    // Azure documents no limit for its summaries.
    (Target::Azure, "azure", Dialect { max_bytes: 1 << 20, has_alerts: false, has_styles: true }),
    (Target::AzureComment, "azure-comment", Dialect { max_bytes: 150_000, has_alerts: false, has_styles: false }),
    (Target::GitLab, "gitlab", Dialect { max_bytes: 1_000_000, has_alerts: false, has_styles: false }),
];

impl Target {
    pub(crate) fn names() -> impl Iterator<Item = &'static str> {
        TARGETS.iter().map(|(_, name, _)| *name)
    }

    pub(crate) fn named(name: &str) -> Option<Target> {
        TARGETS.iter().find(|(_, known, _)| known.eq_ignore_ascii_case(name)).map(|(target, ..)| *target)
    }

    pub(crate) fn max_bytes(self) -> usize {
        self.dialect().max_bytes
    }

    pub(super) fn dialect(self) -> Dialect {
        TARGETS[self as usize].2
    }
}
