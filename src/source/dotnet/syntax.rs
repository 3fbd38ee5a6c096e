//! How the JIT writes a line: its columns, comments, labels and callees.

use std::borrow::Cow;
use std::ops::Range;

use super::garbled::{has_garbled_operands, is_garbled};
use super::names::local;
use super::{helpers, names};
use crate::asm::{LineKind, Syntax, Written};

/// Names are compared as they are spelled.
pub static AS_SPELLED: Syntax = CODE;
/// For two JITs that spell types differently.
pub static FOLDING_TYPES: Syntax = Syntax { fold: |name| names::fold_types(name).into(), ..CODE };
/// Unwind codes and exception clauses.
pub static TABLES: Syntax = Syntax { split: split_table, ..CODE };

const CODE: Syntax = Syntax {
    trim,
    split,
    local,
    callee: helpers::describe,
    fold: |name| Cow::Borrowed(name),
    short_name: names::short_callee,
    unseen: &[],
};

const INDENT: &str = "       ";

fn trim(line: &[u8]) -> &[u8] {
    match line {
        [b';', ..] => &[],
        [b'G', b'_', .., b':'] => line,
        [b'G', b'_', ..] => line.iter().position(|&byte| byte == b':').map_or(line, |colon| &line[..=colon]),
        _ => line.trim_ascii_end(),
    }
}

/// Whether a line holds a label, an instruction or data.
pub fn is_code(line: &str) -> bool {
    split(line.trim_ascii_end()).is_some()
}

fn split(line: &str) -> Option<Written<'_>> {
    let (with_columns, comment) = split_comment(line.trim_ascii_start());
    let code = without_columns(with_columns);
    let first = Some(first_word(code)).filter(|word| !word.is_empty())?;
    let kind = if first.len() == code.len() && code.ends_with(':') {
        LineKind::Label
    } else if first.starts_with("RWD") || matches!(first, "db" | "dw" | "dd" | "dq") {
        LineKind::Data
    } else {
        LineKind::Instruction
    };
    let comment = if kind == LineKind::Label { "" } else { without_statistics(comment) };
    let end = within(line, if comment.is_empty() { code } else { comment }).end;
    // What is shown starts `dropped` bytes into the line, after `indent` bytes of its own.
    let (shown, dropped, indent): (Cow<'_, str>, _, _) = match (code.len() == with_columns.len(), kind) {
        (true, _) => (line[..end].into(), 0, 0),
        (false, LineKind::Label) => (code.into(), within(line, code).start, 0),
        (false, _) => {
            ([INDENT, &line[within(line, code).start..end]].concat().into(), within(line, code).start, INDENT.len())
        }
    };
    let place = |part: &str| {
        let Range { start, end } = within(line, part);
        start - dropped + indent..end - dropped + indent
    };
    let operands = code[first.len()..].trim_ascii_start();
    let remark = comment.trim_start_matches([';', '/', ' ', '\t']);
    let is_instruction = kind == LineKind::Instruction;
    let leaves = first.starts_with(['j', 'b']) || matches!(first, "call" | "tail.jmp" | "rex.jmp" | "tail");
    let in_comment =
        || remark.strip_prefix("code for ").or(Some(remark).filter(|_| leaves)).filter(|name| is_name(name));
    let refers = leaves
        || operands.contains("reloc")
        || operands.split([' ', '#', '[', '+']).any(|word| word.starts_with(|c: char| c.is_ascii_digit()));
    Some(Written {
        kind,
        code: place(code),
        symbol: leaves.then(|| callee(operands)).flatten().or_else(in_comment).filter(|_| is_instruction).map(place),
        note: (is_instruction && !remark.is_empty() && refers).then(|| note(remark)).flatten().map(place),
        case: comment.strip_prefix("; case ").filter(|_| kind == LineKind::Data).map(place),
        is_garbled: is_garbled(kind, first, code) || kind != LineKind::Label && has_garbled_operands(first, operands),
        shown,
    })
}

/// What follows `;;` is an offset or a weight, unless it is in a string.
fn without_statistics(comment: &str) -> &str {
    let after_strings = comment.rfind(['"', '\'']).unwrap_or(0);
    comment[after_strings..].find(";;").map_or(comment, |at| &comment[..after_strings + at]).trim_ascii_end()
}

fn split_table(line: &str) -> Option<Written<'_>> {
    let code = within(line, Some(split_comment(line.trim_ascii_start()).0).filter(|code| !code.is_empty())?);
    Some(Written {
        kind: LineKind::Table,
        shown: line.into(),
        code,
        symbol: None,
        note: None,
        case: None,
        is_garbled: false,
    })
}

/// Where `part`, which is a slice of `text`, lies in it.
fn within(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

fn first_word(code: &str) -> &str {
    &code[..code.bytes().position(|byte| byte.is_ascii_whitespace()).unwrap_or(code.len())]
}

/// A comment follows white space, so a `;` or `//` inside a name starts none.
fn split_comment(text: &str) -> (&str, &str) {
    let bytes = text.as_bytes();
    let starts_comment = |&at: &usize| {
        (at == 0 || bytes[at - 1].is_ascii_whitespace()) && (bytes[at] == b';' || bytes.get(at + 1) == Some(&b'/'))
    };
    let start = memchr::memchr2_iter(b';', b'/', bytes).find(starts_comment).unwrap_or(text.len());
    (text[..start].trim_ascii_end(), &text[start..])
}

/// Drops the columns of process addresses and code bytes that some options put before the mnemonic.
fn without_columns(mut code: &str) -> &str {
    let is_address = |word: &str| {
        let digits = word.trim_start_matches("0x").trim_end_matches(':');
        digits.len() >= 8 && digits.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'`')
    };
    // Code bytes are upper-case hex and mnemonics lower case, so `ADD8` is never taken for `add`.
    let are_bytes =
        |word: &str| word.len().is_multiple_of(2) && word.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'A'..=b'F'));
    loop {
        let bracketed = code.strip_prefix('[').and_then(|rest| rest.split_once(']'));
        let word = first_word(code);
        code = match bracketed {
            Some((inner, rest)) if is_address(inner.trim_ascii()) => rest.trim_ascii_start(),
            _ if word.len() < code.len() && (are_bytes(word) || is_address(word)) => {
                code[word.len()..].trim_ascii_start()
            }
            _ => return code,
        };
    }
}

/// `[Name]` is a call through a cell, and `[rax+0x20]Name` a virtual call.
fn callee(operands: &str) -> Option<&str> {
    let operands =
        operands.split_once(" ptr ").filter(|(size, _)| !size.contains([':', '['])).map_or(operands, |(_, rest)| rest);
    let name = operands.strip_prefix('[').map_or(operands, |inner| match inner.split_once(']') {
        Some((address, name)) if !is_name(address) && !address.contains('[') => name,
        _ => inner.strip_suffix(']').unwrap_or(inner),
    });
    is_name(name).then_some(name)
}

/// SuperPMI prints `<unknown method>` for a name that it did not record.
fn is_name(text: &str) -> bool {
    text.split_once(':').is_some_and(|(_, method)| method.contains('(') && !method.starts_with('['))
        || text.contains(helpers::PREFIX)
        || text.starts_with("<unknown")
        || text.contains("hackishMethodName")
}

/// The part of a comment that names a class, a field, a method or a string.
fn note(remark: &str) -> Option<&str> {
    let is_address = |word: &str| word.strip_prefix("0x").is_some_and(|digits| digits.len() >= 8);
    let named = remark.split_once(' ').filter(|(first, _)| is_address(first)).map_or(remark, |(_, rest)| rest);
    let is_literal = named.contains(['\'', '"']);
    let varies = named.split([' ', '(', '=']).any(is_address)
        || ["gcr ", "byr ", "gcrRegs", "byrRegs", "bbWeight"].iter().any(|word| named.starts_with(word));
    (is_literal || !varies).then_some(named)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::asm::{Dialect, Function, Isa};
    use crate::model::EditRole::*;

    fn parse(isa: Isa, text: &str) -> Function {
        Function::parse(text.as_bytes(), Dialect { syntax: &AS_SPELLED, isa, has_frame_pointer: true })
    }

    #[test]
    fn comments_offsets_addresses_and_code_bytes_are_not_code() {
        for (dressed, plain) in [
            ("       488BEC               mov      rbp, rsp", "mov rbp,rsp"),
            ("        F240 0001          movw    r0, 1  // handle\r", "movw r0, 1"),
            ("[ 00007ffa`2c4d6010 ]        33C0                 xor      eax, eax", "xor eax, eax"),
            ("00007ffa2c4d6012: C3 ret", "ret"),
            ("       ret      \t\t\t\t\t\t;; size=1 bbWeight=1 PerfScore 1.00", "ret"),
            ("G_M60875_IG02:        ;; offset=0x0004", "G_M000_IG02:"),
            ("mov eax, dword ptr [rbp-28H]", "mov eax, dword ptr [rbp-0x28]"),
            ("                             ; gcrRegs +[rbx]\n ", ""),
        ] {
            assert!(parse(Isa::X64, dressed).is_same_as(&parse(Isa::X64, plain)), "{dressed}");
        }
    }

    #[test]
    fn what_only_looks_like_them_is_code() {
        for (one, other) in [
            ("add eax, 1", "dec eax, 1"),
            ("call A:F;1()", "call A:F;2()"),
            ("fmov d0, #1.05", "fmov d0, #1.5"),
            ("mov al, 1", "mov ah, 1"),
            ("kmovw k1, eax", "kmovw xmm1, eax"),
            ("mov rdi, 0xD1FFAB1E ; 'yes'", "mov rdi, 0xD1FFAB1E ; 'no'"),
            ("call rax ; A:F()", "call rax ; A:G()"),
        ] {
            assert!(!parse(Isa::X64, one).is_same_as(&parse(Isa::X64, other)), "{one}");
        }
        assert!(!parse(Isa::Arm64, "add x0, sp, #8").is_same_as(&parse(Isa::Arm64, "add x0, xzr, #8")));
        assert!(!parse(Isa::Arm64, "ldr q0, [x1]").is_same_as(&parse(Isa::Arm64, "ldr v0, [x1]")));
    }

    #[test]
    fn shapes_on_every_architecture() {
        use Isa::*;
        for (isa, line, wanted, role) in [
            (X64, "vmovdqu32 zmmword ptr [rbp-0x50], zmm8", "vmovdqu32 mem, zmm", Major),
            (X64, "mov      rax, gword ptr [rbp-0x10]", "mov reg, stack", Minor),
            (X64, "mov      rax, gword ptr [r11+0x10]", "mov reg, mem", Major),
            (X64, "sub      rsp, 40", "sub sp, imm", Minor),
            (X64, "jne      SHORT G_M000_IG04", "jne", Jump),
            (X64, "rep stosd", "rep stosd", Major),
            (X64, "call     [CORINFO_HELP_STRCNS]", "call CORINFO_HELP_STRCNS", Helper),
            (X64, "call     [r11]System.IEnumerator:MoveNext():bool:this", "call IEnumerator:MoveNext", Major),
            (X64, "call     [System.List`1[int]:Add(int):this]", "call List`1:Add", Major),
            (X64, "call     [rax+0x20]<unknown method>", "call <unknown method>", Major),
            (X64, "jmp      <unknown method>", "jmp <unknown method>", Major),
            (X64, "call     [rax+0x28]", "call mem", Major),
            (X86, "mov      dword ptr [ebp-0x0C], ecx", "mov stack, reg", Minor),
            (X86, "cmp      dword ptr FS:[0x0000], 0", "cmp mem, imm", Major),
            (Arm64, "stp     fp, lr, [sp,#-16]!", "stp fp, reg, stack", Minor),
            (Arm64, "ldr     q16, [fp,#16]", "ldr vreg, mem", Major),
            (Arm64, "ins     v16.b[0], v1.b[3]", "ins vreg, vreg", Major),
            (Arm64, "csel    w0, w1, wzr, lt", "csel reg, reg, reg, cond", Major),
            (Arm64, "add     x0, x1, x2,  LSL #3", "add reg, reg, reg, shift", Major),
            (Arm64, "bic     w0, w1, w2", "bic reg, reg, reg", Major),
            (Arm, "str     r0, [r11-0x0C]", "str reg, stack", Minor),
            (Arm, "push    {r4,r11,lr}", "push regs", Minor),
            (Arm, "blx     r3\t\t// CORINFO_HELP_NEWSFAST", "blx CORINFO_HELP_NEWSFAST", Helper),
            (Riscv, "ld       a0, 16(a1)", "ld reg, mem", Major),
            (Riscv, "sd       ra, 8(sp)", "sd reg, stack", Minor),
            (Riscv, "mv       s1, a0", "mv reg, reg", Minor),
            (Riscv, "bnez     a0, G_M000_IG01", "bnez", Jump),
            (Unknown, "ld.d     a0, a1, 16", "ld.d", Major),
        ] {
            let function = parse(isa, line);
            let shape = function.lines()[0].shape();
            assert_eq!((&*shape.text, shape.role), (wanted, role), "{line}");
        }
    }
}
