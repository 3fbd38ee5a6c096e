//! One line of a listing, less what never makes a diff: comments, offsets, code bytes and spacing.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LineKind {
    Label,
    Instruction,
    Data,
    /// Unwind codes and exception clauses.
    Table,
}

#[derive(Debug, Clone, Copy)]
pub struct Line<'a> {
    pub kind: LineKind,
    pub original: &'a str,
    pub code: &'a str,
    pub comment: &'a str,
    /// The first word of `code`.
    mnemonic: &'a str,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Token<'a> {
    Word(&'a str),
    /// By value, so that `28H` and `0x28` are equal.
    Number(u64),
    /// A group's number, without the method's id.
    Label(u32),
    Mark(u8),
}

impl<'a> Line<'a> {
    /// `None` for a blank line or a comment.
    pub fn parse(line: &'a str) -> Option<Self> {
        let original = line.trim_ascii_end();
        let (code, comment) = split_comment(original.trim_ascii_start());
        let code = without_code_bytes(code);
        let first = Some(first_word(code)).filter(|word| !word.is_empty())?;
        let kind = if first.len() == code.len() && code.ends_with(':') {
            LineKind::Label
        } else if first.starts_with("RWD") || matches!(first, "db" | "dw" | "dd" | "dq") {
            LineKind::Data
        } else {
            LineKind::Instruction
        };
        Some(Line { kind, original, code, comment, mnemonic: first })
    }

    pub(super) fn table(line: &'a str) -> Option<Self> {
        let (code, comment) = split_comment(line.trim_ascii());
        (!code.is_empty()).then_some(Line {
            kind: LineKind::Table,
            original: line.trim_ascii_end(),
            code,
            comment,
            mnemonic: first_word(code),
        })
    }

    pub fn mnemonic(&self) -> &'a str {
        self.mnemonic
    }

    pub fn operands(&self) -> &'a str {
        self.code[self.mnemonic().len()..].trim_ascii_start()
    }

    pub fn tokens(&self) -> Tokens<'a> {
        Tokens(self.code)
    }

    /// The tokens, but with a jump table's entry as the label that it stands for, since its offset shifts.
    pub fn symbolic_tokens(&self) -> Tokens<'a> {
        let case = self.comment.strip_prefix("; case ").filter(|_| self.kind == LineKind::Data);
        Tokens(case.unwrap_or(self.code))
    }

    pub fn is_alignment(&self) -> bool {
        self.mnemonic() == "align"
    }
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

/// Code bytes are upper-case hex and mnemonics lower case, so `ADD8` is never taken for `add`.
fn without_code_bytes(mut code: &str) -> &str {
    loop {
        let hex = code.bytes().take_while(|byte| is_upper_hex(*byte)).count();
        if hex < 2 || hex % 2 == 1 || !code.as_bytes().get(hex).is_some_and(u8::is_ascii_whitespace) {
            return code;
        }
        code = code[hex..].trim_ascii_start();
    }
}

fn is_upper_hex(byte: u8) -> bool {
    matches!(byte, b'0'..=b'9' | b'A'..=b'F')
}

#[derive(Clone)]
pub struct Tokens<'a>(pub(super) &'a str);

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        let text = self.0.trim_ascii_start();
        let first = *text.as_bytes().first()?;
        let length =
            text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii()).count();
        let (word, rest) = text.split_at(length.max(1));
        self.0 = rest;
        Some(match first {
            _ if length == 0 => Token::Mark(first),
            b'0'..=b'9' | b'A'..=b'F' => number(word).map_or(Token::Word(word), Token::Number),
            b'G' | b'I' => label(word).map_or(Token::Word(word), Token::Label),
            _ => Token::Word(word),
        })
    }
}

fn number(word: &str) -> Option<u64> {
    let old_hex = || word.strip_suffix('H').filter(|digits| digits.bytes().all(is_upper_hex));
    match word.strip_prefix("0x").or_else(old_hex) {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        // The `05` of `1.05` is not 5.
        None if word.len() > 1 && word.starts_with('0') => None,
        None => word.parse().ok(),
    }
}

fn label(word: &str) -> Option<u32> {
    let number = word.strip_prefix("IG").or_else(|| Some(word.strip_prefix("G_M")?.split_once("_IG")?.1))?;
    number.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tokens(line: &str) -> Vec<Token<'_>> {
        Line::parse(line).unwrap().tokens().collect()
    }

    #[test]
    fn comments_offsets_and_code_bytes_are_not_code() {
        for (dressed, plain) in [
            ("       488BEC               mov      rbp, rsp", "mov rbp,rsp"),
            ("        F240 0001          movw    r0, 1  // handle\r", "movw r0, 1"),
            ("       ret      \t\t\t\t\t\t;; size=1 bbWeight=1 PerfScore 1.00", "ret"),
            ("G_M60875_IG02:        ;; offset=0x0004", "G_M000_IG02:"),
            ("mov eax, dword ptr [rbp-28H]", "mov eax, dword ptr [rbp-0x28]"),
        ] {
            assert_eq!(tokens(dressed), tokens(plain));
        }
        assert!(Line::parse("                             ; gcrRegs +[rbx]").is_none());
        assert!(Line::parse(" ").is_none());
    }

    #[test]
    fn what_only_looks_like_them_is_code() {
        for (one, other) in
            [("add eax, 1", "dec eax, 1"), ("call A:F;1()", "call A:F;2()"), ("fmov d0, #1.05", "fmov d0, #1.5")]
        {
            assert_ne!(tokens(one), tokens(other));
        }
    }
}
