//! The numbers in a method's instructions, and what each is used for.

use super::line::{Line, LineKind, Token};
use super::listing::Decoded;

/// How far an address can be from the instruction that uses it.
const LOOK_AHEAD: usize = 6;
/// How far the cookie's comparison can be from the call that it guards, and its value from that comparison.
const LOOK_BACK: usize = 8;
/// No address is in the first page.
const LEAST_ADDRESS: u64 = 0x1000;

/// In rising order of how sure it is that a number is an address.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Usage {
    /// Arithmetic, data, or too small: never an address.
    Constant,
    /// Moved, pushed or compared.
    Loaded,
    /// Read through, called, or given to a helper that takes a handle.
    Pointer,
    /// The listing calls it a relocation.
    Relocation,
    /// A profile counter's address.
    Probe,
}

#[derive(Debug, Clone, Copy)]
pub struct Value {
    pub line: usize,
    /// The last line of the `movk` or `movt` instructions that complete it.
    pub last_line: usize,
    pub number: u64,
    pub usage: Usage,
    /// The stack-guard cookie: stored to the frame, and compared with it before a call to fail fast.
    pub is_cookie: bool,
    /// A displacement from the stack or frame register.
    pub is_stack_offset: bool,
}

impl Decoded<'_> {
    /// Whether addresses have 32 bits, so that any large constant looks like one.
    pub fn has_narrow_addresses(&self, lines: &[Line<'_>]) -> bool {
        match self.architecture {
            Some(architecture) => matches!(architecture, "x86" | "arm"),
            None => lines.iter().any(|line| line.mnemonic() == "movt"),
        }
    }

    /// Every number in order, with the pieces that arm and arm64 build a wide value from joined into one.
    pub fn values(&self, lines: &[Line<'_>]) -> Vec<Value> {
        let mut values: Vec<Value> = Vec::new();
        for (at, line) in lines.iter().enumerate().filter(|(_, line)| line.kind != LineKind::Label) {
            let first = values.len();
            self.push_numbers(at, line, &mut values);
            if matches!(line.mnemonic(), "movz" | "movn" | "movk" | "movt") {
                join_piece(lines, &mut values, first);
            }
        }
        for value in &mut values {
            if value.number < LEAST_ADDRESS {
                value.usage = Usage::Constant;
            } else if value.usage == Usage::Loaded {
                value.usage = usage_of_loaded(lines, value);
            }
        }
        self.mark_probes(lines, &mut values);
        self.mark_cookie(lines, &mut values);
        values
    }

    fn push_numbers(&self, at: usize, line: &Line<'_>, values: &mut Vec<Value>) {
        let mnemonic = line.mnemonic();
        let loads = line.kind == LineKind::Instruction
            && matches!(mnemonic, "mov" | "movz" | "movn" | "movk" | "movw" | "movt" | "push" | "cmp" | "call");
        let [mut in_brackets, mut is_indexed, mut on_stack, mut relocated] = [false; 4];
        for token in line.tokens() {
            match token {
                Token::Mark(b'[') => in_brackets = true,
                Token::Mark(b']') => [in_brackets, is_indexed, on_stack, relocated] = [false; 4],
                Token::Word(word) => {
                    is_indexed |= in_brackets;
                    on_stack |= in_brackets && self.is_frame_register(word);
                    relocated |= word.eq_ignore_ascii_case("reloc");
                }
                Token::Number(number) => {
                    let usage = match line.kind {
                        LineKind::Instruction if relocated => Usage::Relocation,
                        // Added to a register, it is as likely to be an offset.
                        LineKind::Instruction if in_brackets && !on_stack && mnemonic != "lea" => {
                            if is_indexed {
                                Usage::Loaded
                            } else {
                                Usage::Pointer
                            }
                        }
                        _ if loads && !in_brackets => Usage::Loaded,
                        _ => Usage::Constant,
                    };
                    values.push(Value {
                        line: at,
                        last_line: at,
                        number,
                        usage,
                        is_cookie: false,
                        is_stack_offset: on_stack,
                    });
                }
                _ => {}
            }
        }
    }

    /// A probe is the last address loaded before a call to a profiling helper, or a counter incremented in place.
    fn mark_probes(&self, lines: &[Line<'_>], values: &mut [Value]) {
        for (at, line) in lines.iter().enumerate() {
            let calls_helper = line.is_call() && line.original.contains("PROFILE");
            let counts_in_place = self.is_instrumented && line.mnemonic() == "inc" && line.code.contains('[');
            if calls_helper || counts_in_place {
                let end = values.partition_point(|value| value.line <= at);
                let is_probe = |value: &&mut Value| {
                    let register = destination(&lines[value.line]);
                    let feeds = line.tokens().any(|token| Some(token) == register);
                    value.usage >= Usage::Loaded
                        && if calls_helper { !feeds && value.line < at } else { feeds || value.line == at }
                };
                let reach = if calls_helper { LOOK_BACK } else { 1 };
                let mut near = values[..end].iter_mut().rev().take_while(|value| value.last_line + reach >= at);
                if let Some(probe) = near.find(is_probe) {
                    probe.usage = Usage::Probe;
                }
            }
        }
    }

    fn mark_cookie(&self, lines: &[Line<'_>], values: &mut [Value]) {
        let touches_frame = |near: std::ops::RangeInclusive<usize>| {
            let has_slot = |line: &Line<'_>| {
                line.code.contains('[')
                    && line.tokens().any(|token| matches!(token, Token::Word(word) if self.is_frame_register(word)))
            };
            near.filter_map(|at| lines.get(at)).any(has_slot)
        };
        let fails_fast = |line: &Line<'_>| line.is_call() && line.original.contains("CORINFO_HELP_FAIL_FAST");
        for (call, _) in lines.iter().enumerate().filter(|(_, line)| fails_fast(line)) {
            let Some(compare) = (call.saturating_sub(LOOK_BACK)..call).rfind(|&at| lines[at].mnemonic() == "cmp")
            else {
                continue;
            };
            let end = values.partition_point(|value| value.line <= compare);
            let check = values[..end].iter().rposition(|value| value.usage >= Usage::Loaded);
            let Some(check) = check.filter(|&at| {
                values[at].last_line + 2 >= compare && touches_frame(compare.saturating_sub(1)..=compare)
            }) else {
                continue;
            };
            let is_store = |value: &Value| {
                value.number == values[check].number
                    && lines[value.line].mnemonic() != "cmp"
                    && touches_frame(value.last_line..=value.last_line + 1)
            };
            if let Some(store) = values[..check].iter().position(is_store) {
                values[store].is_cookie = true;
                values[check].is_cookie = true;
            }
        }
    }
}

fn destination<'a>(line: &Line<'a>) -> Option<Token<'a>> {
    line.tokens().nth(1).filter(|_| line.mnemonic().starts_with("mov") && !line.code.contains('['))
}

/// Shifts the piece at `values[first]` into place, and folds it into the value that the line above began.
fn join_piece(lines: &[Line<'_>], values: &mut Vec<Value>, first: usize) {
    let is_piece = |piece: &Value| piece.usage == Usage::Loaded && piece.number <= 0xFFFF;
    let Some(piece) = values.get(first).copied().filter(is_piece) else { return };
    let line = &lines[piece.line];
    // The shift stays among the values, as a constant, so that a change to it is seen.
    let stated_shift = values.get_mut(first + 1).map(|shift| {
        shift.usage = Usage::Constant;
        shift.number
    });
    let shift = stated_shift.unwrap_or(if line.mnemonic() == "movt" { 16 } else { 0 });
    if shift > 48 {
        return;
    }
    let begins = |value: &Value| {
        let first_line = &lines[value.line];
        value.usage == Usage::Loaded
            && value.last_line + 1 == piece.line
            && destination(first_line) == destination(line)
            && !first_line.code.contains('-')
    };
    // At most three shifts lie between a piece and the start of its value.
    let begun = (first.saturating_sub(4)..first).rfind(|&at| begins(&values[at]));
    let mask = 0xFFFF << shift;
    match (line.mnemonic(), begun) {
        // A piece that overwrote an earlier one would hide a change to it.
        ("movk" | "movt", Some(at)) if [0, mask].contains(&(values[at].number & mask)) => {
            values[at].number = values[at].number & !mask | piece.number << shift;
            values[at].last_line = piece.line;
            values.remove(first);
        }
        ("movn", _) => values[first].number = !(piece.number << shift),
        _ => values[first].number = piece.number << shift,
    }
}

/// What the next instructions do with a loaded number. An argument of an ordinary call may be anything.
fn usage_of_loaded(lines: &[Line<'_>], value: &Value) -> Usage {
    const BITWISE: [&str; 14] =
        ["and", "ands", "or", "orr", "xor", "eor", "bic", "tst", "imul", "mul", "umulh", "smulh", "vmovq", "fmov"];
    const HANDLE_TAKERS: [&str; 7] = ["_NEW", "CAST", "ISINSTANCE", "BOX", "STATIC", "HANDLE", "INITCLASS"];
    let Some(register) = destination(&lines[value.line]) else {
        return if lines[value.line].mnemonic() == "call" { Usage::Pointer } else { Usage::Loaded };
    };
    let following = || lines[value.last_line + 1..].iter().take(LOOK_AHEAD);
    let first_use =
        following().take_while(|line| !line.is_call()).find(|line| line.tokens().any(|token| token == register));
    let is_first_argument = matches!(register, Token::Word("rdi" | "rcx" | "ecx" | "x0" | "r0"));
    let takes_handle =
        |callee: &str| callee.starts_with("CORINFO_HELP_") && HANDLE_TAKERS.iter().any(|word| callee.contains(word));
    let is_handle_or_target = |line: &Line<'_>| {
        line.tokens().any(|token| token == register)
            || (is_first_argument && line.call().and_then(|call| call.callee).is_some_and(takes_handle))
    };
    match first_use {
        Some(line) if line.tokens().skip_while(|token| *token != Token::Mark(b'[')).any(|token| token == register) => {
            Usage::Pointer
        }
        // Zeroing the register is no use of it.
        Some(line) if BITWISE.contains(&line.mnemonic()) && line.tokens().nth(1) != line.tokens().last() => {
            Usage::Constant
        }
        None if following().find(|line| line.is_call()).is_some_and(is_handle_or_target) => Usage::Pointer,
        _ => Usage::Loaded,
    }
}
