//! arm64 instructions in Arm's syntax.

use std::fmt::Write;
use std::ops::Range;

use yaxpeax_arch::{Decoder, U8Reader};
use yaxpeax_arm::armv8::a64::InstDecoder;

use super::scan::original;
use super::word::{Form, Word};
use super::words;
use crate::source::object::body::{self, Operand};
use crate::source::object::text::{MNEMONIC_WIDTH, Page};

pub fn print(page: &mut Page<'_>, code: Range<u64>) {
    let image = page.scope.image;
    let mut text = String::new();
    for (at, word) in code.clone().step_by(4).zip(words(body::bytes_of(image, &code))) {
        let word = original(image, at, word);
        let has_reference = page.has_reference(at, Operand::Immediate);
        spell(if has_reference { word.masked() } else { word }, &mut text);
        let (mnemonic, operands) = text.split_once(' ').unwrap_or((&text, ""));
        page.start_line(&(at..at + 4));
        page.out.push_str(mnemonic);
        if !operands.is_empty() {
            page.out.extend(std::iter::repeat_n(' ', MNEMONIC_WIDTH.saturating_sub(mnemonic.len()).max(1)));
        }
        // What comes before the address in the text, and what comes after it.
        let (before, after) = match word.form() {
            _ if mnemonic == ".inst" => (operands, None),
            Form::Relative(..) | Form::Page(_) => (operands.split('$').next().unwrap_or(""), Some("")),
            Form::Offset(..) if has_reference && operands.ends_with(']') => (operands.trim_end_matches(']'), Some("]")),
            Form::LowHalf(_) if has_reference => (operands.split('#').next().unwrap_or(""), Some("")),
            _ => (operands, None),
        };
        match (word.form(), after) {
            // The decoder would call an `add` of zero a `mov`.
            (Form::Offset(..) | Form::HighOffset(_), None) if has_reference && word.0 >> 24 == 0x91 => {
                page.out.truncate(page.out.trim_end().len() - mnemonic.len());
                let _ = write!(page.out, "{:MNEMONIC_WIDTH$}x{}, x{}, ", "add", word.target(), word.base());
                page.write_reference(at, Operand::Immediate);
                page.out.push_str(if matches!(word.form(), Form::HighOffset(_)) { ", lsl #12" } else { "" });
            }
            (_, None) => page.out.push_str(before),
            (form, Some(after)) => {
                page.out.push_str(before);
                page.out.push_str(if after.is_empty() { "" } else { ", " });
                let is_written = page.write_reference(at, Operand::Immediate)
                    || matches!(form, Form::Relative(offset, _) if page.write_label(at.wrapping_add_signed(offset)));
                page.out.push_str(if is_written { after } else { "<page>" });
            }
        }
        page.end_line(&(at..at + 4));
    }
}

fn spell(word: Word, text: &mut String) {
    text.clear();
    let decoded = InstDecoder::default().decode(&mut U8Reader::new(&word.0.to_le_bytes()));
    let _ = match decoded {
        // The decoder knows these only as hints.
        _ if word.is(0xffff_ff3f, 0xd503_241f) => {
            write!(text, "bti{}", ["", " c", " j", " jc"][word.bits(6, 2) as usize])
        }
        Ok(instruction) => write!(text, "{instruction}"),
        Err(_) => write!(text, ".inst {:#010x}", word.0),
    };
}
