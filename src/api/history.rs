//! A history of stored summaries.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::error::Error;
use crate::{history, render};

/// What each commit of a branch changed, from one summary for each. The same inputs give the same bytes.
pub struct History(history::History);

impl History {
    /// Reads summaries, and folders of them. A file that is unreadable is named in every output, and left out.
    ///
    /// # Errors
    ///
    /// If a path is absent, or no summary can be read.
    pub fn read(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self, Error> {
        history::History::read(&owned(paths), None, &[]).map(History)
    }

    /// Like [`History::read`], but keeps only the methods whose names contain `text`.
    ///
    /// # Errors
    ///
    /// As for [`History::read`].
    pub fn of_method(paths: impl IntoIterator<Item = impl AsRef<Path>>, text: &str) -> Result<Self, Error> {
        history::History::read(&owned(paths), Some(text), &[]).map(History)
    }

    /// Totals, the commits that moved them most, and any gaps.
    pub fn to_markdown(&self) -> String {
        render::history_markdown(&self.0)
    }

    /// One page that needs no network.
    pub fn to_html(&self) -> String {
        render::history_page(&self.0)
    }

    /// What `jit-report schema history` describes.
    pub fn to_json(&self) -> String {
        render::history_json(&self.0)
    }
}

fn owned(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Vec<PathBuf> {
    paths.into_iter().map(|path| path.as_ref().to_owned()).collect()
}

impl fmt::Debug for History {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("History").field("commits", &self.0.steps.len()).finish_non_exhaustive()
    }
}
