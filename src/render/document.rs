//! The blocks that a report is made of, in a form that the Markdown and the page both draw.

use super::figures::{count, counted};
use super::shares;
use super::text::{Text, shortened, text};
use crate::escape;
use crate::model::{Diff, DiffLine, LineRole, Twin};

pub enum Block {
    Paragraph(Text),
    Caption(Text),
    /// A line of the list or alert that holds it.
    Item(Text),
    Table(Table),
    /// Lines of a diff. If they are a changed method's, the number is its place in the report's list of those.
    Diff(Vec<CodeLine>, Option<usize>),
    Command(Text),
    Fold {
        summary: Text,
        body: Vec<Block>,
    },
    /// Markdown that has been made inert.
    Authored(String),
}

#[derive(Default)]
pub struct Table {
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<Text>>,
    pub total: Option<Vec<Text>>,
    /// For each row that is a changed method, its place in the report's list of changed methods.
    pub methods: Vec<Option<usize>>,
}

pub struct Column {
    pub title: Text,
    pub is_figure: bool,
}

impl Table {
    /// The `labels` columns are aligned left, and the `figures` after them right.
    pub fn new(labels: &[&'static str], figures: &[&'static str], rows: impl IntoIterator<Item = Vec<Text>>) -> Table {
        let column = |is_figure| move |&title: &&'static str| Column { title: title.into(), is_figure };
        Table {
            columns: labels.iter().map(column(false)).chain(figures.iter().map(column(true))).collect(),
            rows: rows.into_iter().collect(),
            ..Table::default()
        }
    }

    pub fn non_empty(self) -> Option<Table> {
        (!self.rows.is_empty()).then_some(self)
    }

    pub fn without_empty_columns(mut self) -> Table {
        for at in (0..self.columns.len()).rev() {
            if self.rows.iter().chain(&self.total).all(|row| row[at].is_empty()) {
                self.columns.remove(at);
                self.rows.iter_mut().chain(&mut self.total).for_each(|row| _ = row.remove(at));
            }
        }
        self
    }

    /// Each row's cells with whether they are figures, and whether it is the total.
    pub fn body(&self) -> impl Iterator<Item = (Vec<(&Text, bool)>, bool)> {
        let rows = self.rows.iter().map(|row| (row, false)).chain(self.total.iter().map(|row| (row, true)));
        rows.map(|(row, is_total)| {
            (row.iter().zip(self.columns.iter().map(|column| column.is_figure)).collect(), is_total)
        })
    }
}

/// A line of a diff, on one line whatever the input held.
pub struct CodeLine {
    /// `-`, `+`, a space, or `@` for lines not shown.
    pub mark: char,
    pub code: String,
    /// It and its twin differ only in registers.
    pub only_registers: bool,
}

impl CodeLine {
    /// Every line, uncut. The second of two lines that differ only in registers says so in a comment.
    pub fn all(diff: &Diff) -> Vec<CodeLine> {
        let mut follows_twin = false;
        let has_shares = diff.has_shares();
        let line = |line: DiffLine<'_>| {
            let has_twin = line.marks.twin == Some(Twin::Registers);
            let is_twin = std::mem::replace(&mut follows_twin, has_twin);
            let before = if has_shares { shares::columns(line.marks.share) } else { String::new() };
            let code = before + &escape::visible(line.text);
            let (mark, code) = match line.role {
                LineRole::Same => (' ', code),
                LineRole::Removed => ('-', code),
                LineRole::Added if is_twin => ('+', code + "  ; registers only"),
                LineRole::Added => ('+', code),
                LineRole::Gap(0) => ('@', "@ lines not shown @@".to_owned()),
                LineRole::Gap(1) => ('@', "@ 1 unchanged line @@".to_owned()),
                LineRole::Gap(count) => ('@', format!("@ {count} unchanged lines @@")),
            };
            CodeLine { mark, code, only_registers: has_twin || is_twin }
        };
        let mut lines: Vec<CodeLine> = diff.lines().map(line).collect();
        if has_shares {
            let first = lines.iter().take_while(|line| line.mark == '@').count();
            lines.insert(first, CodeLine { mark: ' ', code: shares::TITLE.to_owned(), only_registers: false });
        }
        lines
    }

    /// For an excerpt: it leaves out the gaps at either end, and the end of a very long line.
    pub fn of(diff: &Diff) -> Vec<CodeLine> {
        const MAX_CHARS: usize = 1000;
        let mut lines: Vec<CodeLine> = CodeLine::all(diff).into_iter().skip_while(|line| line.mark == '@').collect();
        lines.pop_if(|line| line.mark == '@');
        lines.iter_mut().for_each(|line| line.code = shortened(&line.code, MAX_CHARS).into_owned());
        lines
    }
}

/// What survives when the Markdown must be cut, in order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    Warning,
    Overview,
    /// The rest of the first screen.
    Lead,
    Main,
    Detail,
    Extra,
}

/// Blocks that are kept or left out together.
pub struct Piece {
    pub priority: Priority,
    /// Within a priority, lower turns are kept first, so each platform gets its first piece before any gets a second.
    pub turn: usize,
    /// A singular noun, by which the report says what it left out.
    pub noun: &'static str,
    pub blocks: Vec<Block>,
}

pub enum Frame {
    Fold(Text),
    /// A box of alerts. `is_grave` is set for failures and tripped gates, and not for warnings.
    Alert {
        is_grave: bool,
    },
    List,
    /// The author's note. Once a block of it is cut, so are those after it.
    Note,
}

/// Parts in a frame, which is left out if they all are.
pub struct Group {
    pub frame: Frame,
    pub parts: Vec<Part>,
    pub tally: Option<Tally>,
    /// The `id` by which the page links to it.
    pub anchor: Option<String>,
}

/// Makes a group say how many of its pieces with this noun are shown, and where the others are.
#[derive(Clone, Copy)]
pub struct Tally {
    pub noun: &'static str,
    pub total: u64,
    pub rest: &'static str,
}

pub const IN_THE_PAGE: &str = "The HTML report's list has the rest.";
pub const IN_THE_SUMMARY: &str = "The summary JSON has the rest.";

impl Group {
    /// `3 of 412 diffs shown.`, unless all are.
    pub fn shown(&self, shown: u64) -> Option<Text> {
        let Tally { noun, total, rest } = self.tally.filter(|tally| shown < tally.total)?;
        Some(text![count(shown), " of ", counted(total, noun), " shown. ", rest])
    }
}

pub enum Part {
    Piece(Piece),
    Group(Group),
}

impl Part {
    pub fn piece(priority: Priority, turn: usize, noun: &'static str, blocks: impl IntoIterator<Item = Block>) -> Part {
        Part::Piece(Piece { priority, turn, noun, blocks: blocks.into_iter().collect() })
    }

    pub fn group(frame: Frame, parts: impl IntoIterator<Item = Part>) -> Part {
        Part::Group(Group { frame, parts: parts.into_iter().collect(), tally: None, anchor: None })
    }

    pub fn fold(summary: impl Into<Text>, parts: impl IntoIterator<Item = Part>) -> Part {
        Part::group(Frame::Fold(summary.into()), parts)
    }

    pub fn tallied(mut self, noun: &'static str, total: u64, rest: &'static str) -> Part {
        if let Part::Group(group) = &mut self {
            group.tally = Some(Tally { noun, total, rest });
        }
        self
    }

    pub fn anchored(mut self, id: String) -> Part {
        if let Part::Group(group) = &mut self {
            group.anchor = Some(id);
        }
        self
    }
}
