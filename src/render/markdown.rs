//! The Markdown report, in a target's dialect and within its size.

use std::collections::BTreeMap;
use std::str::FromStr;

use askama::Template;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use super::content;
use super::document::{Block, CodeLine, Frame, Group, Piece};
use super::figures::counted;
use super::fit::{Draw, Layout};
use super::note::Note;
use super::target::{Dialect, Target};
use super::text::{Text, Tone, text};
use crate::error::{Error, Result};
use crate::escape;
use crate::report::Report;

#[derive(Debug, Clone, Default)]
pub struct MarkdownOptions {
    pub target: Target,
    pub max_bytes: Option<usize>,
    /// The first screen alone.
    pub short: bool,
    pub marker: Option<Marker>,
    pub report_url: Option<ReportUrl>,
}

/// Tells one report's comment from another's on the same pull request.
#[derive(Debug, Clone)]
pub struct Marker(String);

impl FromStr for Marker {
    type Err = &'static str;

    fn from_str(id: &str) -> Result<Self, Self::Err> {
        let is_plain = (1..=64).contains(&id.len())
            && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte));
        // Two hyphens can end an HTML comment.
        (is_plain && !id.contains("--"))
            .then(|| Marker(id.to_owned()))
            .ok_or("expected up to 64 letters, digits, dots, underscores or single hyphens")
    }
}

/// A web address that is safe as the destination of a Markdown link.
#[derive(Debug, Clone)]
pub struct ReportUrl(String);

impl FromStr for ReportUrl {
    type Err = &'static str;

    fn from_str(url: &str) -> Result<Self, Self::Err> {
        let scheme = url.split_once("://").map(|(scheme, _)| scheme.to_ascii_lowercase());
        const ENDS_LINK: &AsciiSet = &CONTROLS
            .add(b' ')
            .add(b'(')
            .add(b')')
            .add(b'<')
            .add(b'>')
            .add(b'[')
            .add(b']')
            .add(b'\\')
            .add(b'"')
            .add(b'`');
        matches!(scheme.as_deref(), Some("http" | "https"))
            .then(|| ReportUrl(utf8_percent_encode(url, ENDS_LINK).to_string()))
            .ok_or("expected an http or https address")
    }
}

#[derive(Template)]
#[template(path = "markdown/report.md", escape = "none")]
struct Whole<'a> {
    to: Dialect,
    marker: Option<&'a str>,
    headline: &'a Text,
    body: &'a str,
    left_out: Option<Text>,
    url: Option<&'a str>,
}

#[derive(Template)]
#[template(path = "markdown/blocks.md", escape = "none")]
struct Blocks<'a> {
    to: Dialect,
    blocks: &'a [Block],
    in_alert: bool,
}

#[derive(Template)]
#[template(path = "markdown/group.md", escape = "none")]
struct Framed<'a> {
    to: Dialect,
    frame: &'a Frame,
    body: &'a str,
    tally: Option<Text>,
}

pub fn markdown(report: &Report<'_>, note: Option<&Note>, options: &MarkdownOptions) -> Result<String> {
    let to = options.target.dialect();
    let budget = options.max_bytes.unwrap_or(to.max_bytes);
    let headline = content::headline(report);
    let parts = content::markdown_parts(report, note, options.short);
    let layout = Layout::new(&to, &parts);
    let whole = |body: &str, left_out: Option<Text>| {
        let marker = options.marker.as_ref().map(|marker| marker.0.as_str());
        let url = options.report_url.as_ref().map(|url| url.0.as_str());
        Whole { to, marker, headline: &headline, body, left_out, url }.to_string()
    };
    let full = whole(&layout.write(&layout.everything()), None);
    if full.len() <= budget {
        return Ok(full);
    }
    // The line on what was left out is longest when everything is.
    let reserved = whole("", Some(left_out(layout.left_out(&layout.choose(0))))).len();
    if let Some(room) = budget.checked_sub(reserved) {
        let kept = layout.choose(room);
        return Ok(whole(&layout.write(&kept), Some(left_out(layout.left_out(&kept)))));
    }
    let least = whole("", Some("All else is left out to fit the size limit.".into()));
    if least.len() > budget {
        return Err(Error::new(format_args!(
            "a budget of {budget} bytes is too small for the verdict: the Markdown needs at least {}",
            least.len()
        )));
    }
    Ok(least)
}

fn left_out(counts: BTreeMap<&'static str, u64>) -> Text {
    text![
        "Left out to fit the size limit: ",
        Text::join(counts.into_iter().map(|(noun, count)| counted(count, noun)), ", "),
        "."
    ]
}

impl Draw for Dialect {
    fn piece(&self, piece: &Piece, within: Option<&Frame>) -> String {
        Blocks { to: *self, blocks: &piece.blocks, in_alert: matches!(within, Some(Frame::Alert { .. })) }.to_string()
    }

    fn group(&self, group: &Group, body: &str, shown: u64) -> String {
        Framed { to: *self, frame: &group.frame, body, tally: group.shown(shown) }.to_string()
    }
}

/// The only ways in which a template can print a text or a line of code.
impl Dialect {
    fn tags(&self, tone: Tone) -> (&'static str, &'static str) {
        // A tint behind the theme's own text colour reads in the light theme and the dark.
        match tone {
            Tone::Good if self.has_styles => ("<span style=\"background-color:rgba(46,160,67,.25)\">", "</span>"),
            Tone::Bad if self.has_styles => ("<span style=\"background-color:rgba(248,81,73,.25)\">", "</span>"),
            Tone::Strong => ("<b>", "</b>"),
            _ => ("", ""),
        }
    }

    /// Escapes a text for a place where Markdown is parsed.
    pub(super) fn inline(&self, text: &Text) -> String {
        let runs = text.runs("; ").into_iter().map(|(run, tone)| match tone.map(|tone| self.tags(tone)) {
            Some((open, close)) => format!("{open}{}{close}", escape::html(&run)),
            None => escape::code_span(&run),
        });
        runs.collect()
    }

    /// Escapes a text for the inside of an HTML block, where Markdown is not parsed.
    fn html(&self, text: &Text) -> String {
        text.html(|tone| self.tags(tone))
    }

    fn fenced(&self, language: &str, lines: impl Iterator<Item = String>) -> String {
        let code: String = lines.map(|line| line + "\n").collect();
        let fence = escape::backticks_for(&code, 3);
        format!("{fence}{language}\n{code}{fence}")
    }

    fn diff_fence(&self, lines: &[CodeLine]) -> String {
        self.fenced("diff", lines.iter().map(|line| format!("{}{}", line.mark, line.code)))
    }

    fn command_fence(&self, command: &Text) -> String {
        self.fenced("", [command.plain()].into_iter())
    }

    fn code_html(&self, line: &CodeLine) -> String {
        escape::html(&line.code)
    }

    pub(super) fn nested(&self, blocks: &[Block]) -> String {
        Blocks { to: *self, blocks, in_alert: false }.to_string()
    }
}
