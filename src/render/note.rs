//! The author's note: Markdown that formats, but runs nothing, loads nothing and notifies no one.

use comrak::nodes::{AstNode, NodeCode, NodeCodeBlock, NodeValue};
use comrak::{Arena, Options};

use crate::escape;

/// Quotes and lists nested deeper than this are flattened to their text, so that drawing them is quick.
const MAX_DEPTH: usize = 24;
/// A note's headings start at this level, below the report's own, so that a note cannot pass for the verdict.
const TOP_HEADING: u8 = 4;

#[derive(Debug, Clone)]
pub struct Note {
    /// The Markdown of each top-level block. Each closes all that it opens, so the note can be cut between any two.
    pub(super) blocks: Vec<String>,
    pub(super) html: String,
}

impl Note {
    pub fn new(markdown: &str) -> Note {
        let mut options = Options::default();
        (options.extension.table, options.extension.strikethrough, options.extension.tasklist) = (true, true, true);
        // As plain text an address would be escaped, and GitHub links it with the backslashes.
        options.extension.autolink = true;
        options.render.prefer_fenced = true;
        let lines: Vec<_> = markdown.lines().map(escape::visible).collect();
        let arena = Arena::new();
        let root = comrak::parse_document(&arena, &lines.join("\n"), &options);
        let mut pending = vec![(root, 0)];
        while let Some((node, depth)) = pending.pop() {
            disarm(&arena, node, depth);
            pending.extend(node.children().map(|child| (child, depth + 1)));
        }
        let mut html = String::new();
        comrak::format_html(root, &options, &mut html).expect("a string takes any write");
        let block = |block| {
            let alone = arena.alloc(NodeValue::Document.into());
            let mut text = String::new();
            alone.append(block);
            comrak::format_commonmark(alone, &options, &mut text).expect("a string takes any write");
            text.trim_end().to_owned()
        };
        // Drawing a block takes it out of the root, so all are listed first.
        let blocks: Vec<_> = root.children().collect();
        Note { blocks: blocks.into_iter().map(block).filter(|text| !text.is_empty()).collect(), html }
    }
}

fn disarm<'a>(arena: &'a Arena<'a>, node: &'a AstNode<'a>, depth: usize) {
    let code = |literal: String| NodeValue::Code(NodeCode { num_backticks: 1, literal });
    let fenced = |literal: String| {
        NodeValue::CodeBlock(Box::new(NodeCodeBlock { fenced: true, literal, ..NodeCodeBlock::default() }))
    };
    let take_text = || {
        let text =
            node.descendants().filter_map(|inner| inner.data().value.text().map(str::to_owned)).collect::<String>();
        node.children().collect::<Vec<_>>().into_iter().for_each(AstNode::detach);
        text
    };
    let is_web = |url: &str| {
        ["http://", "https://"]
            .iter()
            .any(|scheme| url.get(..scheme.len()).is_some_and(|start| start.eq_ignore_ascii_case(scheme)))
    };
    let value = node.data().value.clone();
    node.data_mut().value = match value {
        NodeValue::BlockQuote | NodeValue::List(_) if depth > MAX_DEPTH => fenced(take_text()),
        NodeValue::Emph | NodeValue::Strong if depth > MAX_DEPTH => code(take_text()),
        NodeValue::HtmlBlock(block) => fenced(block.literal),
        NodeValue::HtmlInline(tag) => code(tag.replace('\n', " ")),
        NodeValue::Link(link) | NodeValue::Image(link) if is_web(&link.url) => NodeValue::Link(link),
        NodeValue::Link(link) | NodeValue::Image(link) => match take_text() {
            text if link.url.ends_with(&text) => code(link.url),
            text => code(format!("{text} ({})", link.url)),
        },
        NodeValue::Heading(mut heading) => {
            heading.level = (heading.level + TOP_HEADING - 1).min(6);
            NodeValue::Heading(heading)
        }
        NodeValue::Text(text) => {
            // Only code formatting stops a mention, a link to an issue, or a GitLab quick action.
            for (at, word) in text.split_inclusive(' ').enumerate() {
                let names_issue =
                    word.to_ascii_uppercase().contains("GH-") && word.contains(|c: char| c.is_ascii_digit());
                let is_live = word.contains(['@', '#', '$']) || names_issue || (at == 0 && word.starts_with('/'));
                let (live, rest) =
                    word.split_at(if is_live { word.trim_end_matches([' ', '.', ',']).len() } else { 0 });
                let parts =
                    [(!live.is_empty()).then(|| code(live.to_owned())), Some(NodeValue::Text(rest.to_owned().into()))];
                parts.into_iter().flatten().for_each(|part| node.insert_before(arena.alloc(part.into())));
            }
            return node.detach();
        }
        other => other,
    };
}
