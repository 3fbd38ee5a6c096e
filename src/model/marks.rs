//! What is known about each line of a diff, so that whoever shows it need not parse assembly.

/// How a removed line relates to the added line right after it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Twin {
    /// It is the same instruction, and only registers differ.
    Registers,
    /// It is the same instruction with other operands, such as a stack slot or a jump's target.
    Operands,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum TokenClass {
    Plain,
    Mnemonic,
    Register,
    Number,
    Label,
    /// The name of a callee, a variable or a constant.
    Symbol,
    Comment,
}

const CLASS_LETTERS: [(TokenClass, char); 7] = [
    (TokenClass::Plain, '_'),
    (TokenClass::Mnemonic, 'm'),
    (TokenClass::Register, 'r'),
    (TokenClass::Number, 'n'),
    (TokenClass::Label, 'l'),
    (TokenClass::Symbol, 's'),
    (TokenClass::Comment, 'c'),
];

impl TokenClass {
    pub fn letter(self) -> char {
        CLASS_LETTERS[self as usize].1
    }

    /// Appends a run of `bytes` bytes of this class to a line's [`Marks::classes`].
    pub fn write_run(self, bytes: usize, classes: &mut String) {
        write_number(bytes, classes);
        classes.push(self.letter());
    }
}

/// Nearly all numbers here have one or two digits, for which `write!` is slow.
fn write_number(number: usize, out: &mut String) {
    if number >= 10 {
        write_number(number / 10, out);
    }
    out.push(char::from(b'0' + (number % 10) as u8));
}

/// One line's marks. They are stored as words such as `r d1 j4 :7_3m`, each starting with the letter given below.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Marks<'a> {
    /// `r` or `t`, on the removed line.
    pub twin: Option<Twin>,
    /// `b` and `d`: how many loops the line is in, on each side that has it.
    pub depth: super::Pair<u8>,
    /// `l`: the label that the line defines. Both sides share one numbering.
    pub label: Option<u32>,
    /// `j`: the label that the line jumps to.
    pub target: Option<u32>,
    /// `e`: the edit of the method's signature that the line is an instance of.
    pub edit: Option<u32>,
    /// `f`: the effects that a changed line has, as the sum of their bits.
    pub effects: u16,
    /// `p` and `q`: each side's share of its run, in hundredths of a percent. A JIT's label has its whole group's.
    pub share: super::Pair<u16>,
    /// `:`, then runs of a length in bytes and a class's letter.
    pub classes: &'a str,
}

impl<'a> Marks<'a> {
    /// Passes over what it does not know, which a later release may have written.
    pub fn parse(line: &'a str) -> Marks<'a> {
        let mut marks = Marks::default();
        for (letter, rest) in line.split(' ').filter_map(|word| word.split_at_checked(1)) {
            match letter {
                "r" => marks.twin = Some(Twin::Registers),
                "t" => marks.twin = Some(Twin::Operands),
                "b" => marks.depth.base = rest.parse().unwrap_or(0),
                "d" => marks.depth.diff = rest.parse().unwrap_or(0),
                "l" => marks.label = rest.parse().ok(),
                "j" => marks.target = rest.parse().ok(),
                "e" => marks.edit = rest.parse().ok(),
                "f" => marks.effects = rest.parse().unwrap_or(0),
                "p" => marks.share.base = rest.parse().unwrap_or(0),
                "q" => marks.share.diff = rest.parse().unwrap_or(0),
                ":" => marks.classes = rest,
                _ => {}
            }
        }
        marks
    }

    /// Appends the marks and a newline.
    pub fn write(&self, out: &mut String) {
        *out += self.twin.map_or("", |twin| if twin == Twin::Registers { "r " } else { "t " });
        let depth = self.depth.map(|depth| (depth > 0).then_some(u32::from(depth)));
        let effects = (self.effects != 0).then_some(self.effects.into());
        let share = self.share.map(|share| (share > 0).then_some(u32::from(share)));
        for (letter, number) in [
            ('b', depth.base),
            ('d', depth.diff),
            ('l', self.label),
            ('j', self.target),
            ('e', self.edit),
            ('f', effects),
            ('p', share.base),
            ('q', share.diff),
        ] {
            if let Some(number) = number {
                out.push(letter);
                write_number(number as usize, out);
                out.push(' ');
            }
        }
        if !self.classes.is_empty() {
            out.extend([":", self.classes]);
        }
        out.push('\n');
    }
}

/// A line of code, with the classes of its tokens if they are known.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Code<'a> {
    pub text: &'a str,
    pub classes: &'a str,
}

impl<'a> Code<'a> {
    /// Its text and its classes, with a comment at the end.
    pub fn with_comment(self, comment: &str) -> (String, String) {
        let runs = self.classes.split(|it: char| !it.is_ascii_digit()).filter_map(|run| run.parse::<usize>().ok());
        let mut classes = self.classes.to_owned();
        TokenClass::Plain.write_run(self.text.len().saturating_sub(runs.sum()) + 1, &mut classes);
        TokenClass::Comment.write_run("; ".len() + comment.len(), &mut classes);
        (format!("{} ; {comment}", self.text), classes)
    }

    /// The whole text, in order. What the classes do not cover is plain.
    pub fn tokens(self) -> impl Iterator<Item = (TokenClass, &'a str)> {
        let mut rest = self.text;
        let mut runs = self.classes.split_inclusive(|c: char| !c.is_ascii_digit());
        std::iter::from_fn(move || {
            let run = runs.next().and_then(|run| {
                let (class, length) =
                    CLASS_LETTERS.iter().find_map(|&(class, letter)| Some((class, run.strip_suffix(letter)?)))?;
                Some((class, rest.split_at_checked(length.parse().ok().filter(|&length| length > 0)?)?))
            });
            let (class, (token, after)) = run.unwrap_or((TokenClass::Plain, (rest, "")));
            rest = after;
            (!token.is_empty()).then_some((class, token))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_round_trip() {
        let marks = Marks { twin: Some(Twin::Registers), target: Some(4), classes: "3m12_", ..Marks::default() };
        let mut text = String::new();
        marks.write(&mut text);
        assert_eq!((text.as_str(), Marks::parse(text.trim_end())), ("r j4 :3m12_\n", marks));
    }

    #[test]
    fn tokens_keep_the_whole_text_whatever_the_classes_claim() {
        for classes in ["", "3m1_2r", "3m99r", "5m", "0m", "x", "3?"] {
            let tokens = Code { text: "inc é1", classes }.tokens();
            assert_eq!(tokens.map(|(_, token)| token).collect::<String>(), "inc é1", "{classes}");
        }
    }
}
