//! Reduces an instruction to its shape: the mnemonic, the classes of its operands, and the callee.

use super::line::{Line, LineKind, Token, Tokens};
use super::listing::Decoded;
use super::names;
use crate::model::EditRole;

const HELPER: &str = "CORINFO_HELP_";
const CONDITIONS: [&str; 16] =
    ["eq", "ne", "cs", "hs", "cc", "lo", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le"];
const SHIFTS: [&str; 12] = ["lsl", "lsr", "asr", "ror", "uxtb", "uxth", "uxtw", "uxtx", "sxtb", "sxth", "sxtw", "sxtx"];

/// A call, or a jump out of the method.
pub struct Call<'a> {
    /// The name in full, if the listing gives one.
    pub callee: Option<&'a str>,
    pub is_indirect: bool,
}

impl<'a> Line<'a> {
    pub fn is_call(&self) -> bool {
        matches!(self.mnemonic(), "call" | "bl" | "blr" | "blx" | "tail.jmp" | "rex.jmp" | "jal" | "jalr")
            || (self.is_jump()
                && !self.tokens().any(|token| matches!(token, Token::Label(_)))
                && is_name(self.operands()))
    }

    pub fn call(&self) -> Option<Call<'a>> {
        let operands = Some(self.operands()).filter(|_| self.is_call())?;
        // `[Name]` is a call through a cell, `[rax+0x20]Name` a virtual call, and `rax ; Name` one through a register.
        let unbracketed = operands.strip_prefix('[').map(|inner| match inner.split_once(']') {
            Some((address, name)) if !is_name(address) && !address.contains('[') => name,
            _ => inner.strip_suffix(']').unwrap_or(inner),
        });
        let candidates = [unbracketed.unwrap_or(operands), self.comment.trim_start_matches([';', '/', ' '])];
        let callee = candidates.into_iter().find(|text| is_name(text) && !text.contains("bbWeight"));
        Some(Call { callee, is_indirect: callee != Some(operands) })
    }

    fn is_jump(&self) -> bool {
        let mnemonic = self.mnemonic();
        let condition = mnemonic.strip_prefix('b').map(|rest| rest.trim_start_matches('.'));
        mnemonic.starts_with('j')
            || matches!(mnemonic, "cbz" | "cbnz" | "tbz" | "tbnz")
            || condition.is_some_and(|condition| condition.is_empty() || CONDITIONS.contains(&condition))
    }
}

fn is_name(text: &str) -> bool {
    text.contains(HELPER) || (text.contains(':') && text.contains('('))
}

impl Decoded<'_> {
    /// `None` for labels, data and alignment.
    pub fn shape(&self, line: &Line<'_>) -> Option<(String, EditRole)> {
        if line.kind != LineKind::Instruction || line.is_alignment() {
            return None;
        }
        let mnemonic = line.mnemonic();
        if let Some(callee) = line.call().and_then(|call| call.callee) {
            let role = if callee.contains(HELPER) { EditRole::Helper } else { EditRole::Major };
            return Some((format!("{mnemonic} {}", names::short_callee(callee)), role));
        }
        if line.is_jump() {
            return Some((mnemonic.to_owned(), EditRole::Jump));
        }
        if matches!(mnemonic, "rep" | "lock") {
            return Some((line.code.split_ascii_whitespace().take(2).collect::<Vec<_>>().join(" "), EditRole::Major));
        }
        let classes: Vec<&str> = operands(line.operands()).map(|operand| self.class(operand)).collect();
        let only = |allowed: &[&str]| classes.iter().all(|class| allowed.contains(class));
        let is_minor = match mnemonic {
            "push" | "pop" | "nop" | "int3" | "brk" | "bkpt" | "ret" => true,
            "mov" | "ldr" | "str" | "ldp" | "stp" if only(&["reg", "stack", "sp", "fp"]) => true,
            "ldp" | "stp" => classes.contains(&"stack") && only(&["reg", "fp", "stack", "imm"]),
            "add" | "sub" | "lea" => matches!(classes.first(), Some(&("sp" | "fp"))),
            _ => false,
        };
        // Whether a value lives in the frame is the allocator's choice, which should not split a pattern.
        let shown = classes.iter().map(|&class| if class == "stack" && !is_minor { "mem" } else { class });
        let shape = format!("{mnemonic} {}", shown.collect::<Vec<_>>().join(", "));
        Some((shape.trim_end().to_owned(), if is_minor { EditRole::Minor } else { EditRole::Major }))
    }

    pub fn is_frame_register(&self, word: &str) -> bool {
        match word {
            "rsp" | "sp" => true,
            "esp" => self.architecture != Some("x64"),
            "rbp" | "fp" => self.has_frame_pointer,
            "ebp" => self.has_frame_pointer && self.architecture != Some("x64"),
            "r11" => self.has_frame_pointer && self.architecture == Some("arm"),
            _ => false,
        }
    }

    fn class(&self, operand: &str) -> &'static str {
        if let Some((_, address)) =
            operand.split_once('[').filter(|(before, _)| before.is_empty() || before.ends_with([' ', ':']))
        {
            let on_stack = matches!(Tokens(address).next(), Some(Token::Word(base)) if self.is_frame_register(base));
            return if on_stack { "stack" } else { "mem" };
        }
        let word = match Tokens(operand).next() {
            Some(Token::Word(word)) => word,
            Some(Token::Mark(b'{')) => return "regs",
            Some(Token::Label(_)) => return "label",
            _ => return "imm",
        };
        let stem = word.trim_end_matches(|c: char| c.is_ascii_digit());
        match stem {
            _ if self.is_frame_register(word) && word.ends_with("sp") => "sp",
            _ if self.is_frame_register(word) => "fp",
            "xmm" => "xmm",
            "ymm" => "ymm",
            "zmm" => "zmm",
            "k" | "p" => "mask",
            "v" | "q" | "d" | "s" | "h" | "b" | "z" => "vreg",
            "LOW" | "HIGH" => "imm",
            _ if SHIFTS.iter().any(|shift| shift.eq_ignore_ascii_case(word)) => "shift",
            _ if CONDITIONS.contains(&word) => "cond",
            _ => "reg",
        }
    }
}

/// Splits at the commas that are outside brackets.
fn operands(text: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0_i32;
    let pieces = text.split(move |c| {
        depth += i32::from(matches!(c, '[' | '{' | '(')) - i32::from(matches!(c, ']' | '}' | ')'));
        c == ',' && depth == 0
    });
    pieces.map(str::trim_ascii).filter(|operand| !operand.is_empty())
}

#[cfg(test)]
mod tests {
    use super::super::listing::split;
    use super::*;

    fn shape(target: &str, line: &str) -> Option<(String, EditRole)> {
        let text = format!(
            "; Assembly listing for method A:F()\n; Emitting BLENDED_CODE for generic {target}\n; Total bytes of code 1"
        );
        let listings = split(text.as_bytes(), 0, true).ok().unwrap();
        listings[0].decode().shape(&Line::parse(line).unwrap())
    }

    #[test]
    fn shapes_on_every_architecture() {
        use EditRole::*;
        for (target, line, wanted, role) in [
            ("X64", "vmovdqu32 zmmword ptr [rbp-0x50], zmm8", "vmovdqu32 mem, zmm", Major),
            ("X64", "mov      rax, gword ptr [rbp-0x10]", "mov reg, stack", Minor),
            ("X64", "mov      rax, gword ptr [r11+0x10]", "mov reg, mem", Major),
            ("X64", "sub      rsp, 40", "sub sp, imm", Minor),
            ("X64", "jne      SHORT G_M000_IG04", "jne", Jump),
            ("X64", "call     [CORINFO_HELP_STRCNS]", "call CORINFO_HELP_STRCNS", Helper),
            (
                "X64",
                "call     [r11]System.Collections.IEnumerator:MoveNext():bool:this",
                "call IEnumerator:MoveNext",
                Major,
            ),
            ("X64", "call     [System.List`1[int]:Add(int):this]", "call List`1:Add", Major),
            ("X64", "call     [rax+0x28]", "call mem", Major),
            ("X86", "mov      dword ptr [ebp-0x0C], ecx", "mov stack, reg", Minor),
            ("X86", "cmp      dword ptr FS:[0x0000], 0", "cmp mem, imm", Major),
            ("ARM64", "stp     fp, lr, [sp,#-16]!", "stp fp, reg, stack", Minor),
            ("ARM64", "ldr     q16, [fp,#16]", "ldr vreg, mem", Major),
            ("ARM64", "ins     v16.b[0], v1.b[3]", "ins vreg, vreg", Major),
            ("ARM64", "csel    w0, w1, wzr, lt", "csel reg, reg, reg, cond", Major),
            ("ARM64", "add     x0, x1, x2,  LSL #3", "add reg, reg, reg, shift", Major),
            ("ARM64", "bic     w0, w1, w2", "bic reg, reg, reg", Major),
            ("ARM", "str     r0, [r11-0x0C]", "str reg, stack", Minor),
            ("ARM", "push    {r4,r11,lr}", "push regs", Minor),
            ("ARM", "blx     r3\t\t// CORINFO_HELP_NEWSFAST", "blx CORINFO_HELP_NEWSFAST", Helper),
        ] {
            assert_eq!(shape(target, line), Some((wanted.to_owned(), role)), "{line}");
        }
        assert_eq!(shape("X64", "align    [4 bytes for IG03]"), None);
    }
}
