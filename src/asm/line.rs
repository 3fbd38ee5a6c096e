//! One line of code: what it is, what it does, and keys by which to compare it.

use std::cell::OnceCell;
use std::ops::Range;

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::isa::{Lanes, Register};
use super::token::{Token, tokens};
use super::{Callee, Dialect, LineKind, Local, Operation};
use crate::model::{Code, EditRole, TokenClass, Word};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operand {
    Register(Register),
    Immediate,
    Memory {
        is_on_stack: bool,
    },
    Label,
    Symbol,
    /// What a shape calls it: a list of registers, a shift, a condition, or a word that the table does not know.
    Named(&'static str),
}

/// Where in an instruction a number stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Immediate,
    /// In brackets, with no register.
    Absolute,
    /// Added to a register.
    Displacement,
    /// Added to the stack or frame register.
    StackOffset,
    /// The text calls it a relocation.
    Relocation,
}

#[derive(Debug, Clone, Copy)]
pub struct Number {
    pub value: u64,
    pub is_negative: bool,
    pub place: Place,
}

/// Hashes of a line's tokens, those that are read most often first. None holds a label's number.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C)]
pub struct Keys {
    pub exact: u64,
    /// Without what the allocator and the loader choose: registers, stack slots, wide numbers and a jump's reach.
    pub loose: u64,
    /// The comment that says what it refers to, or 0.
    pub note: u64,
    /// The mnemonic, the kinds of operand and the symbol.
    pub form: u64,
    pub without_registers: u64,
    pub without_numbers: u64,
    /// The values of its numbers alone: those that are not stack offsets, and those that are.
    pub constants: u64,
    pub slots: u64,
    pub mnemonic: u64,
    /// The name of its callee, variable or constant, or 0.
    pub symbol: u64,
}

/// Registers, as bits.
#[derive(Debug, Clone, Copy, Default)]
pub struct Uses {
    /// Read for their value.
    pub reads: u64,
    pub writes: u64,
    /// All that are within brackets.
    pub in_address: u64,
    /// The one of those that is sure to hold an address, if any is.
    pub base: u64,
}

/// An instruction without its particular operands.
pub struct Shape {
    /// Such as `cmp reg, imm`.
    pub text: Word,
    /// The hash of `text`.
    pub key: u64,
    /// How much a change in it says about a cause.
    pub role: EditRole,
}

/// The fields that every pass reads come first, so that they share a cache line.
#[repr(C, align(64))]
pub struct Line {
    pub kind: LineKind,
    pub operation: Operation,
    /// The effects that it has wherever it stands, as bits.
    pub(super) effects: u16,
    pub(super) lanes: Lanes,
    pub(super) has_symbol: bool,
    pub is_garbled: bool,
    /// The width of its indentation, in columns.
    pub indent: u8,
    pub has_only_registers: bool,
    /// Whether it has a number that is large or relocated, and so may be an address.
    pub has_wide_number: bool,
    pub callee: Callee,
    pub(super) has_more_labels: bool,
    /// Whether it may lower the stack pointer, other than by a push.
    pub(super) makes_room: bool,
    /// The label that it defines, or the first that it names.
    pub label: Option<u32>,
    /// A hash of its code and of what it refers to. Unlike the keys, it is the same in every release.
    pub digest: u64,
    pub keys: Keys,
    /// The data that it defines or names.
    pub data: Option<u32>,
    pub uses: Uses,
    /// A jump table's entry names one more, and an exception clause several.
    pub(super) more_labels: Box<[u32]>,
    pub(super) shape: OnceCell<Shape>,
    pub operands: Box<[Operand]>,
    pub numbers: Box<[Number]>,
    /// The line as a diff shows it.
    pub text: Box<str>,
    pub(super) code: Range<usize>,
    pub(super) mnemonic: Range<usize>,
    pub(super) symbol: Option<Range<usize>>,
    pub(super) note: Option<Range<usize>>,
    pub(super) case: Option<Range<usize>>,
    pub(super) dialect: Dialect,
    pub(super) short_symbol: OnceCell<Word>,
    pub(super) classes: OnceCell<Box<str>>,
}

impl Line {
    pub fn mnemonic(&self) -> &str {
        &self.text[self.mnemonic.clone()]
    }

    /// Without its indentation and its comment.
    pub fn code(&self) -> &str {
        &self.text[self.code.clone()]
    }

    pub fn symbol(&self) -> Option<&str> {
        self.symbol.clone().map(|symbol| &self.text[symbol])
    }

    /// The digest that it would have with this code.
    pub fn digest_with(&self, code: &[u8]) -> u64 {
        let names = [&self.symbol, &self.note].into_iter().flatten();
        names.fold(xxh3_64(code), |digest, name| xxh3_64_with_seed(self.text[name.clone()].as_bytes(), digest))
    }

    /// An instruction that is known to do work, unlike padding and undecoded bytes.
    pub fn is_instruction(&self) -> bool {
        self.kind == LineKind::Instruction && !matches!(self.operation, Operation::Padding | Operation::Undecoded)
    }

    /// A jump table's entry that is written as an offset, which shifts with any change of size.
    pub fn is_case_offset(&self) -> bool {
        self.case.is_some()
    }

    pub fn labels(&self) -> impl Iterator<Item = u32> + Clone {
        let more: &[u32] = if self.has_more_labels { &self.more_labels } else { &[] };
        self.label.into_iter().chain(more.iter().copied())
    }

    /// The label that control may go to from here.
    pub fn target(&self) -> Option<u32> {
        let leads = self.kind == LineKind::Data || matches!(self.operation, Operation::Jump | Operation::Branch);
        self.label.filter(|_| leads)
    }

    /// Whether the two say the same, but for the numbers of their labels. A note counts if both have one.
    pub fn reads_like(&self, other: &Line) -> bool {
        self.keys.exact == other.keys.exact && self.refers_like(other)
    }

    pub fn refers_like(&self, other: &Line) -> bool {
        self.keys.note == other.keys.note || self.keys.note == 0 || other.keys.note == 0
    }

    pub fn tokens(&self) -> impl Iterator<Item = (Token<'_>, Range<usize>)> {
        let case = self.case.clone().into_iter().flat_map(|case| tokens(&self.text, case, None, self.dialect));
        tokens(&self.text, self.code.clone(), self.symbol.clone(), self.dialect).chain(case)
    }

    /// The text with each label renamed. `rename` gets a label's number and its name.
    pub fn with_labels(&self, rename: impl Fn(u32, &str) -> String) -> String {
        let mut text = String::new();
        let mut done = 0;
        for (token, place) in self.tokens() {
            if let Token::Local(Local::Label(number)) = token {
                text.extend([&self.text[done..place.start], &rename(number, &self.text[place.clone()])]);
                done = place.end;
            }
        }
        text + &self.text[done..]
    }

    /// Parses `text` as a line of the same dialect.
    pub fn reworded(&self, text: &str) -> Option<Line> {
        (self.dialect.syntax.split)(text).map(|written| Line::parse(written, self.dialect))
    }

    /// The text, with the classes of its tokens.
    pub fn shown(&self) -> Code<'_> {
        Code { text: &self.text, classes: self.classes.get_or_init(|| self.classify().into()) }
    }

    fn classify(&self) -> String {
        let mut classes = String::with_capacity(32);
        let mut done = 0;
        let mut write = |class: TokenClass, place: Range<usize>| {
            if place.start >= done && !place.is_empty() {
                if place.start > done {
                    let between = if done >= self.code.end { TokenClass::Comment } else { TokenClass::Plain };
                    between.write_run(place.start - done, &mut classes);
                }
                class.write_run(place.len(), &mut classes);
                done = place.end;
            }
        };
        if self.kind == LineKind::Instruction {
            write(TokenClass::Mnemonic, self.mnemonic.clone());
        }
        for (token, place) in self.tokens() {
            match token {
                Token::Register(..) => write(TokenClass::Register, place),
                Token::Number(_) => write(TokenClass::Number, place),
                Token::Local(_) => write(TokenClass::Label, place),
                Token::Symbol => write(TokenClass::Symbol, place),
                Token::Word(_) | Token::Mark(_) => {}
            }
        }
        write(TokenClass::Comment, self.code.end..self.text.len());
        classes
    }
}
