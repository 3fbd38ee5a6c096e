//! A history in each format. `content` words it once.

mod content;
mod json;

use super::document::Block;
use super::target::Target;
use super::terminal::{aligned, paint};
use super::text::Tone;
use crate::history::History;
pub(super) use content::{blocks, headline, remarks};
pub use json::{history_json, history_schema};

pub fn history_markdown(history: &History) -> String {
    let to = Target::GitHub.dialect();
    let remarks: Vec<Block> = remarks(history, 10).into_iter().map(Block::Item).collect();
    let headline = to.inline(&headline(history));
    let tables = to.nested(&blocks(history, 20));
    format!("<!-- jit-report history -->\n## {headline}\n\n{}\n{tables}", to.nested(&remarks))
}

pub fn history_terminal(history: &History) -> String {
    let mut lines = vec![paint(&headline(history).toned(Tone::Strong))];
    lines.extend(remarks(history, 3).iter().map(|remark| format!("* {}", paint(remark))));
    for block in blocks(history, if history.wanted.is_some() { 20 } else { 5 }) {
        match block {
            Block::Table(table) => lines.extend(aligned(&table)),
            Block::Caption(text) => lines.extend([String::new(), paint(&text.toned(Tone::Strong))]),
            _ => {}
        }
    }
    lines.join("\n") + "\n"
}
