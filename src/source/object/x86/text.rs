//! x86 instructions in Intel's syntax.

use std::cell::RefCell;
use std::fmt::Write;
use std::ops::Range;

use iced_x86::{
    Formatter, FormatterOutput, FormatterTextKind, Instruction, IntelFormatter, MemorySizeOptions, NumberKind, OpKind,
    Register,
};

use super::{decode_next, decoder, does_nothing};
use crate::source::object::body::{self, Operand};
use crate::source::object::text::{MNEMONIC_WIDTH, Page};

/// Stands in for a displacement that is a reference, so that the formatter writes a plus sign and asks for a number.
const STAND_IN: u64 = 0x7654_3210;

thread_local! {
    static FORMATTER: RefCell<IntelFormatter> = RefCell::new(formatter());
}

fn formatter() -> IntelFormatter {
    let mut formatter = IntelFormatter::new();
    let options = formatter.options_mut();
    options.set_first_operand_char_index(MNEMONIC_WIDTH as u32);
    options.set_space_after_operand_separator(true);
    options.set_memory_size_options(MemorySizeOptions::Always);
    options.set_hex_prefix("0x");
    options.set_hex_suffix("");
    options.set_uppercase_hex(false);
    options.set_small_hex_numbers_in_decimal(false);
    options.set_show_branch_size(false);
    formatter
}

pub struct Printer<'p, 's> {
    pub page: &'p mut Page<'s>,
}

impl Printer<'_, '_> {
    pub fn print(&mut self, code: Range<u64>) {
        let image = self.page.scope.image;
        let mut decoder = decoder(image.decoder, body::bytes_of(image, &code), code.start);
        let mut instruction = Instruction::default();
        FORMATTER.with_borrow_mut(|formatter| {
            while decoder.can_decode() {
                decode_next(&mut decoder, &mut instruction);
                let range = instruction.ip()..decoder.ip();
                self.page.start_line(&range);
                if does_nothing(&instruction) {
                    // Their operands mean nothing, and do not always show their length.
                    let _ = match instruction.len() {
                        1 => write!(self.page.out, "nop"),
                        length => write!(self.page.out, "{:MNEMONIC_WIDTH$}{length}", "nop"),
                    };
                } else {
                    if self.page.has_reference(range.start, Operand::Memory) {
                        if instruction.is_ip_rel_memory_operand() {
                            instruction.set_memory_base(Register::None);
                        }
                        instruction.set_memory_displacement64(STAND_IN);
                    }
                    formatter.format(&instruction, self);
                }
                self.page.end_line(&range);
            }
        });
    }
}

impl FormatterOutput for Printer<'_, '_> {
    fn write(&mut self, text: &str, _: FormatterTextKind) {
        self.page.out.push_str(text);
    }

    fn write_number(
        &mut self,
        instruction: &Instruction,
        _: u32,
        operand: Option<u32>,
        text: &str,
        value: u64,
        _: NumberKind,
        _: FormatterTextKind,
    ) {
        let at = instruction.ip();
        let is_written = match operand.map(|operand| instruction.op_kind(operand)) {
            None => false,
            Some(OpKind::Memory) => value == STAND_IN && self.page.write_reference(at, Operand::Memory),
            Some(OpKind::NearBranch16 | OpKind::NearBranch32 | OpKind::NearBranch64) => {
                self.page.write_reference(at, Operand::Immediate) || self.page.write_label(value)
            }
            Some(_) => self.page.write_reference(at, Operand::Immediate),
        };
        if !is_written {
            self.page.out.push_str(text);
        }
    }
}
