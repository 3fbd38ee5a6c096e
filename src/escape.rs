//! Keeps text as text in each place that it is shown.

use std::borrow::Cow;

/// For a part of an address, or an `id`.
pub fn url_component(text: &str) -> impl std::fmt::Display {
    const ENCODED: &percent_encoding::AsciiSet =
        &percent_encoding::NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');
    percent_encoding::utf8_percent_encode(text, ENCODED)
}

/// Spells out the characters that would end a line, drive a terminal, or reorder the text around them.
pub fn visible(text: &str) -> Cow<'_, str> {
    let is_unsafe =
        |c: char| (c.is_control() && c != '\t') || matches!(c, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
    if !text.contains(is_unsafe) {
        return Cow::Borrowed(text);
    }
    text.chars().map(|c| if is_unsafe(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
}

/// For an element's content or a quoted attribute. A `#` before another is escaped too, since `##vso[` in a log is a
/// command.
pub fn html(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
        .replace("##", "&#35;&#35;")
}

/// A run of backticks longer than any in `text`.
pub fn backticks_for(text: &str, least: usize) -> String {
    "`".repeat(least.max(text.split(|c| c != '`').map(str::len).max().unwrap_or(0) + 1))
}

/// A Markdown code span, for use outside pipe tables.
pub fn code_span(text: &str) -> String {
    let ticks = backticks_for(text, 1);
    let pad = if text.starts_with(['`', ' ']) || text.ends_with(['`', ' ']) { " " } else { "" };
    format!("{ticks}{pad}{text}{pad}{ticks}")
}

/// Breaks up what GitHub Actions or Azure Pipelines would run as a logging command if it were printed.
pub fn for_log(text: &str) -> String {
    let lines = text.split_inclusive(['\n', '\r']).map(|line| match line.trim_start().starts_with("::") {
        true => Cow::Owned(line.replacen("::", ": :", 1)),
        false => Cow::Borrowed(line),
    });
    let text: String = lines.collect();
    let mut defused = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        let opens = |word: &str| text.get(at..at + word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
        if defused.ends_with("##") && (opens("[") || opens("vso[")) {
            defused.push(' ');
        }
        defused.push(c);
    }
    defused
}

/// A cell that a spreadsheet will show, and not run as a formula.
pub fn for_spreadsheet(text: &str) -> String {
    let guard = if text.trim_start().starts_with(['=', '+', '-', '@', '"']) { "'" } else { "" };
    format!("{guard}{}", visible(text).replace('\t', " "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn logging_commands_are_broken_up() {
        assert_eq!(
            for_log("a ##vso[task.complete]\n  ::error::x\n###[group]b ##VSO[c]\n"),
            "a ## vso[task.complete]\n  : :error::x\n### [group]b ## VSO[c]\n"
        );
        assert_eq!(for_log("## Diffs in A::B"), "## Diffs in A::B");
    }

    #[test]
    fn control_characters_are_spelled_out() {
        assert_eq!(visible("a\nb\x1b[31m\u{202E}é"), "a\\nb\\u{1b}[31m\\u{202e}é");
    }

    #[test]
    fn code_spans_outlast_the_backticks_in_them() {
        assert_eq!(code_span("List`1"), "``List`1``");
        assert_eq!(code_span("``x"), "``` ``x ```");
    }
}
