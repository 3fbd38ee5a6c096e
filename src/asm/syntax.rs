//! What a source tells the model about the way that its text is written.

use std::borrow::Cow;
use std::ops::Range;

use super::Isa;
use crate::model::Effect;

/// One source's way of writing assembly. Each is a `static`, since parsed lines are remembered by its address.
pub struct Syntax {
    /// The line without the end that never matters and often differs, such as an offset. Empty if nothing is left.
    /// It runs on every line that is not indented, so it must be quick.
    pub trim: fn(&[u8]) -> &[u8],
    /// The parts of a trimmed line. `None` if it holds no code.
    pub split: fn(&str) -> Option<Written<'_>>,
    /// What a word stands for, if it names a place within the function.
    pub local: fn(&str) -> Option<Local>,
    pub callee: fn(&str) -> Callee,
    /// The one spelling that stands for all of a symbol's.
    pub fold: fn(&str) -> Cow<'_, str>,
    /// A callee's name without its signature or type arguments.
    pub short_name: fn(&str) -> String,
    /// The effects that this source's code has no recognisable form for.
    pub unseen: &'static [Effect],
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LineKind {
    Label,
    Instruction,
    Data,
    /// Unwind codes and exception clauses.
    Table,
}

/// A line, cut into parts. The ranges are within `shown`.
pub struct Written<'a> {
    pub kind: LineKind,
    /// What a diff shows of the line.
    pub shown: Cow<'a, str>,
    /// All but the indentation and the comment.
    pub code: Range<usize>,
    /// The name of a callee, a variable or a constant. It is never read as operands, and may be in the comment.
    pub symbol: Option<Range<usize>>,
    /// A comment that says what the line refers to, so that another such comment is another reference.
    pub note: Option<Range<usize>>,
    /// For a jump table's entry that is written as an offset, the label that it stands for.
    pub case: Option<Range<usize>>,
    /// The compiler cannot have written this line.
    pub is_garbled: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Local {
    /// Its name must end in this number.
    Label(u32),
    /// Constant data or a jump table, which follows the code.
    Data(u32),
}

/// What is known of a callee from its name.
#[derive(Debug, Clone, Copy, Default)]
pub struct Callee {
    /// It belongs to the runtime, and the compiler chose to call it.
    pub is_helper: bool,
    pub never_returns: bool,
    /// It is a stack probe that is given the size of a large frame in a register, and may take that frame itself.
    pub hides_frame_size: bool,
    /// `Allocations`, `WriteBarriers` or `Divisions`, or `BoundsChecks` for what a failed check calls.
    pub effect: Option<Effect>,
}

impl Callee {
    pub(super) fn may_be_inlined(self) -> bool {
        !self.is_helper && !self.never_returns && self.effect.is_none()
    }
}

/// All that the meaning of a line depends on.
#[derive(Clone, Copy)]
pub struct Dialect {
    pub syntax: &'static Syntax,
    pub isa: Isa,
    /// Whether the frame register points into the frame, or is used like any other.
    pub has_frame_pointer: bool,
}

impl PartialEq for Dialect {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.syntax, other.syntax)
            && (self.isa, self.has_frame_pointer) == (other.isa, other.has_frame_pointer)
    }
}
