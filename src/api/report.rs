//! A judged run, and the formats that it is shown in.

use std::fmt;

use super::{ChangedMethod, Totals, Warning};
use crate::error::Error;
use crate::merge::Run;
use crate::render::{self, MarkdownOptions, Note, Target};
use crate::report::{Report as Judgement, Settings, Verdict};

self_cell::self_cell!(
    /// The judgement borrows from the run, and is made once for all formats.
    pub(super) struct Judged {
        owner: (Run, Settings),
        #[covariant]
        dependent: Judgement,
    }
);

#[derive(Debug, Default)]
pub(crate) struct Presentation {
    pub note: Option<Note>,
    pub markdown: MarkdownOptions,
}

/// A whole run, ready to show. The same inputs give the same bytes.
pub struct Report {
    pub(super) judged: Judged,
    pub(crate) presentation: Presentation,
}

impl Report {
    pub(crate) fn judgement(&self) -> &Judgement<'_> {
        self.judged.borrow_dependent()
    }

    /// Whether anything changed anywhere, and whether that answer can be trusted.
    pub fn verdict(&self) -> Verdict {
        self.judgement().verdict
    }

    /// Whether the run should fail its pipeline: it failed, is incomplete, or tripped a gate. The command then exits
    /// with 1.
    pub fn fails(&self) -> bool {
        self.judgement().fails
    }

    /// The report's first line, as plain text for people. Its wording may change.
    pub fn headline(&self) -> String {
        render::plain_headline(self.judgement())
    }

    /// The gates that tripped, such as `size>0.1%`, each once.
    pub fn tripped_gates(&self) -> Vec<String> {
        self.judgement().tripped_gates()
    }

    /// What is missing or doubtful, the gravest first.
    pub fn warnings(&self) -> impl ExactSizeIterator<Item = Warning<'_>> {
        self.judgement().warnings.iter().map(Warning)
    }

    /// The names of the run's platforms, in order.
    pub fn platforms(&self) -> impl ExactSizeIterator<Item = &str> {
        self.judgement().platforms.iter().map(|platform| platform.name)
    }

    /// The sums over all platforms. `None` if no code was compared.
    pub fn totals(&self) -> Option<Totals<'_>> {
        self.judgement().counts.as_ref().map(Totals)
    }

    /// The sums of one platform. `None` if no code was compared on it.
    pub fn totals_of(&self, platform: &str) -> Option<Totals<'_>> {
        self.judgement().platforms.iter().find(|own| own.name == platform)?.overall().map(Totals)
    }

    /// The least and the greatest change in instructions that the compiler executed, in percent, over all collections.
    pub fn throughput_percent(&self) -> Option<(f64, f64)> {
        self.judgement().throughput.map(|range| (range.min.percent, range.max.percent))
    }

    /// Every changed method, by platform and collection.
    pub fn changed_methods(&self) -> impl ExactSizeIterator<Item = ChangedMethod<'_>> {
        self.judgement().changed.iter().copied().map(ChangedMethod)
    }

    /// Markdown in the target's dialect, cut to its size limit.
    ///
    /// # Errors
    ///
    /// If not even the verdict fits.
    pub fn to_markdown(&self, target: Target) -> Result<String, Error> {
        let Presentation { note, markdown } = &self.presentation;
        render::markdown(self.judgement(), note.as_ref(), &MarkdownOptions { target, ..markdown.clone() })
    }

    /// One page that needs no network.
    pub fn to_html(&self) -> String {
        render::page(self.judgement(), self.presentation.note.as_ref())
    }

    /// The summary that `jit-report schema summary` describes.
    pub fn to_json(&self) -> String {
        let mut bytes = Vec::new();
        render::write_summary(self.judgement(), &mut bytes).expect("the summary has only string keys");
        String::from_utf8(bytes).expect("JSON is UTF-8")
    }
}

impl fmt::Debug for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Report").field("verdict", &self.verdict()).field("fails", &self.fails()).finish_non_exhaustive()
    }
}
