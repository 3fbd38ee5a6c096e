//! A line of text that remembers which parts are ours and which came from the input.
//!
//! [`Text`] has no `Display`, so a template can print it only through a function that escapes it for its place. A
//! `String` does not convert into it, so input can enter only through [`name`].

use std::borrow::Cow;

use crate::escape;
use crate::model::UNNAMED;

/// Longer than any real method name. It bounds what a hostile job file can put in one place.
const MAX_NAME_CHARS: usize = 4000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    Plain,
    Good,
    Bad,
    Quiet,
    Strong,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Span {
    Words(&'static str, Tone),
    /// Text that we computed and that holds no input, such as a formatted number.
    Figure(String, Tone),
    /// From the input. It is always shown as code, where nothing links, notifies or formats.
    Name(String),
    /// A new line within a table's cell.
    Break,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Text(Vec<Span>);

/// Joins string literals, spans, texts and optional texts.
macro_rules! text {
    ($($part:expr),* $(,)?) => { $crate::render::text::Text::concat([$($crate::render::text::Text::from($part)),*]) };
}
pub(super) use text;

pub fn name(name: impl AsRef<str>) -> Text {
    let name = name.as_ref();
    let name = if name.trim().is_empty() { UNNAMED } else { name };
    Span::Name(escape::visible(&shortened(name, MAX_NAME_CHARS)).into_owned()).into()
}

/// At most so many characters of a text, and an ellipsis for the rest.
pub fn shortened(text: &str, most: usize) -> Cow<'_, str> {
    text.char_indices().nth(most).map_or(text.into(), |(end, _)| format!("{}…", &text[..end]).into())
}

/// Words behind a label in bold.
pub fn labelled(label: &'static str, words: impl Into<Text>) -> Text {
    text![Text::from(label).toned(Tone::Strong), " ", words.into()]
}

/// The words in brackets, after a space. It is empty if they are.
pub fn bracketed(words: impl Into<Text>) -> Text {
    words.into().non_empty().map(|words| text![" (", words, ")"]).into()
}

impl Text {
    pub fn concat(parts: impl IntoIterator<Item = Text>) -> Text {
        Text(parts.into_iter().flat_map(|part| part.0).collect())
    }

    /// Leaves out the parts that are empty.
    pub fn join(parts: impl IntoIterator<Item = impl Into<Text>>, separator: impl Into<Text>) -> Text {
        let mut joined = Vec::new();
        let separator = separator.into();
        for part in parts.into_iter().map(Into::into).filter(|part| !part.is_empty()) {
            if !joined.is_empty() {
                joined.extend(separator.0.iter().cloned());
            }
            joined.extend(part.0);
        }
        Text(joined)
    }

    pub fn toned(mut self, tone: Tone) -> Text {
        for span in &mut self.0 {
            if let Span::Words(_, own) | Span::Figure(_, own) = span {
                *own = tone;
            }
        }
        self
    }

    /// With a capital first letter, if it starts with words of ours.
    pub fn capitalized(mut self) -> Text {
        if let Some(&Span::Words(words, tone)) = self.0.first() {
            let (first, rest) = words.split_at(words.ceil_char_boundary(1));
            self.0.splice(..1, [Span::Figure(first.to_uppercase(), tone), Span::Words(rest, tone)]);
        }
        self
    }

    /// With a colon after its label, for where nothing shows that the label is bold.
    pub fn with_colon(mut self) -> Text {
        let label = self.0.iter().take_while(|span| matches!(span, Span::Words(_, Tone::Strong))).count();
        if label > 0 && self.0.get(label) == Some(&Span::Words(" ", Tone::Plain)) {
            self.0[label] = Span::Words(": ", Tone::Plain);
        }
        self
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn non_empty(self) -> Option<Text> {
        (!self.is_empty()).then_some(self)
    }

    /// Whether it is a few words that should stay on one line of a table.
    pub fn is_short(&self) -> bool {
        let plain = self.plain();
        plain.len() <= 26 && plain.contains([' ', '-'])
    }

    /// The text in runs of one tone, with `None` as the tone of a name.
    pub fn runs(&self, line_break: &str) -> Vec<(String, Option<Tone>)> {
        let mut runs: Vec<(String, Option<Tone>)> = Vec::new();
        for span in &self.0 {
            let (piece, tone) = match span {
                Span::Words(words, tone) => (*words, Some(*tone)),
                Span::Figure(figure, tone) => (figure.as_str(), Some(*tone)),
                Span::Name(name) => (name.as_str(), None),
                Span::Break => (line_break, Some(Tone::Plain)),
            };
            match runs.last_mut() {
                Some((run, last)) if *last == tone => run.push_str(piece),
                _ => runs.push((piece.to_owned(), tone)),
            }
        }
        runs
    }

    /// With no markup, and no control characters.
    pub fn plain(&self) -> String {
        self.runs("; ").into_iter().map(|(run, _)| run).collect()
    }

    /// For an element's content. `wrap` gives the tags around a run of each tone.
    pub fn html(&self, wrap: impl Fn(Tone) -> (&'static str, &'static str)) -> String {
        let marked = self.runs("\n").into_iter().map(|(run, tone)| {
            let (open, close) = tone.map_or(("<code>", "</code>"), &wrap);
            format!("{open}{}{close}", escape::html(&run).replace('\n', "<br>"))
        });
        marked.collect()
    }
}

impl From<Span> for Text {
    fn from(span: Span) -> Text {
        Text(vec![span])
    }
}

impl From<&'static str> for Text {
    fn from(words: &'static str) -> Text {
        if words.is_empty() { Text::default() } else { Span::Words(words, Tone::Plain).into() }
    }
}

impl<T: Into<Text>> From<Option<T>> for Text {
    fn from(text: Option<T>) -> Text {
        text.map(Into::into).unwrap_or_default()
    }
}
