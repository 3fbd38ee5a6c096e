//! x86 instructions in Intel's syntax.

use std::cell::RefCell;

use iced_x86::{Decoder, FastFormatter, Register};
use memchr::memmem;

use super::does_nothing;
use crate::source::object::arch::{Lines, Operand};

/// Stands in for a displacement that is a reference, so that the formatter writes a plus sign and a number to replace.
const STAND_IN: u64 = 0x7654_3210;
const STAND_IN_TEXT: &str = "0x76543210";

thread_local! {
    static FORMATTER: RefCell<FastFormatter> = RefCell::new(formatter());
}

fn formatter() -> FastFormatter {
    let mut formatter = FastFormatter::new();
    let options = formatter.options_mut();
    options.set_space_after_operand_separator(true);
    options.set_always_show_memory_size(true);
    options.set_use_hex_prefix(true);
    options.set_uppercase_hex(false);
    formatter
}

pub fn print(decoder: Decoder<'_>, lines: &mut dyn Lines) {
    let mut text = String::new();
    for mut instruction in decoder {
        let at = instruction.ip();
        let has_memory_reference = lines.is_reference(at, Operand::Memory);
        if has_memory_reference {
            if instruction.is_ip_rel_memory_operand() {
                instruction.set_memory_base(Register::None);
            }
            instruction.set_memory_displacement64(STAND_IN);
        }
        text.clear();
        // The operands of a `nop` mean nothing, and do not always show its length.
        match (does_nothing(&instruction), instruction.len()) {
            (true, 1) => text += "nop",
            (true, length) => text += &format!("nop {length}"),
            (false, _) => FORMATTER.with_borrow_mut(|formatter| formatter.format(&instruction, &mut text)),
        }
        if lines.is_reference(at, Operand::Immediate)
            && let Some(start) = text.trim_end_matches(|it: char| it.is_ascii_hexdigit()).strip_suffix("0x")
        {
            text.truncate(start.strip_suffix("short ").unwrap_or(start).len());
            text += Operand::Immediate.placeholder();
        }
        if has_memory_reference && let Some(start) = memmem::find(text.as_bytes(), STAND_IN_TEXT.as_bytes()) {
            text.replace_range(start..start + STAND_IN_TEXT.len(), Operand::Memory.placeholder());
        }
        lines.push(at..at + instruction.len() as u64, &text);
    }
}
