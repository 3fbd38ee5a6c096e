//! Draws the report's texts, blocks and parts as HTML.

use std::borrow::Borrow;

use askama::Template;
use askama::filters::Safe;

use super::links;
use crate::escape;
use crate::render::document::{Block, CodeLine, Frame, Group, Part, Piece, Table};
use crate::render::fit::{Draw, Layout};
use crate::render::text::{Text, Tone};
use crate::report::Report;

/// The only ways in which a template can print a text, a line of code or a part.
#[derive(Clone, Copy, Default)]
pub struct Html<'a> {
    /// The report whose changed methods the links lead to. A history has none.
    pub report: Option<&'a Report<'a>>,
}

#[derive(Template)]
#[template(path = "page/blocks.html")]
struct Blocks<'a> {
    to: Html<'a>,
    blocks: &'a [Block],
}

#[derive(Template)]
#[template(path = "page/group.html")]
struct Framed<'a> {
    to: Html<'a>,
    frame: &'a Frame,
    anchor: Option<&'a str>,
    body: &'a str,
    tally: Option<Text>,
}

impl Html<'_> {
    pub fn text(&self, text: &Text) -> Safe<String> {
        Safe(text.html(|tone| match tone {
            Tone::Plain => ("", ""),
            Tone::Good => ("<span class=\"good\">", "</span>"),
            Tone::Bad => ("<span class=\"bad\">", "</span>"),
            Tone::Quiet => ("<span class=\"quiet\">", "</span>"),
            Tone::Strong => ("<b>", "</b>"),
        }))
    }

    /// For a title or an attribute.
    pub fn plain(&self, text: &Text) -> Safe<String> {
        Safe(escape::html(&text.plain()))
    }

    pub fn blocks(&self, blocks: &[Block]) -> Safe<String> {
        Safe(Blocks { to: *self, blocks }.to_string())
    }

    pub fn parts(&self, parts: &[Part]) -> Safe<String> {
        let layout = Layout::new(self, parts);
        Safe(layout.write(&layout.everything()))
    }

    fn code(&self, line: &CodeLine) -> Safe<String> {
        Safe(escape::html(&line.code))
    }

    fn method_link(&self, changed: &usize) -> String {
        self.report.map(|report| links::method(&report.changed[*changed])).unwrap_or_default()
    }

    /// Empty unless the row is a method.
    fn row_link(&self, table: &Table, row: impl Borrow<usize>) -> String {
        let changed = table.methods.get(*row.borrow()).and_then(Option::as_ref);
        changed.map(|changed| self.method_link(changed)).unwrap_or_default()
    }
}

impl Draw for Html<'_> {
    fn piece(&self, piece: &Piece, _: Option<&Frame>) -> String {
        self.blocks(&piece.blocks).0
    }

    fn group(&self, group: &Group, body: &str, shown: u64) -> String {
        Framed { to: *self, frame: &group.frame, anchor: group.anchor.as_deref(), body, tally: group.shown(shown) }
            .to_string()
    }
}
