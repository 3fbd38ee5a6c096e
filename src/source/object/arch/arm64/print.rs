//! arm64 instructions in Arm's syntax.

use super::word::{Form, Word};
use crate::source::object::arch::text::{self, Encoding};
use crate::source::object::arch::{Lines, Operand};

pub fn print(word: Word, at: u64, lines: &mut dyn Lines) {
    let is_reference = lines.is_reference(at, Operand::Immediate);
    // An offset of zero is not written, so one of 1 takes its place.
    let spelled = match word.form() {
        Form::Offset(..) if is_reference => word.masked().0 | 1 << 10,
        Form::Other if is_reference && word.offset().is_some() => word.masked().0 | 1 << 15,
        _ => word.0,
    };
    let mut line =
        Encoding::Arm64.spell(&spelled.to_le_bytes()).pop().unwrap_or_else(|| text::undecoded(word.0.into()));
    let reference = Operand::Immediate.placeholder();
    match word.form() {
        Form::Page(_) if !is_reference => line = format!("adrp x{}, <page>", word.target()),
        _ if !is_reference => {}
        Form::HighOffset(_) => line = format!("add x{}, x{}, {reference}, lsl #12", word.target(), word.base()),
        Form::Other if word.offset().is_none() => {}
        _ => text::refer(&mut line),
    }
    lines.push(at..at + 4, &line);
}
