//! Reads a line's tokens once, into its operands, its registers and its keys.

use std::ops::Range;

use super::hash::{hash, mix};
use super::isa::{Lanes, Register, RegisterRole};
use super::line::{Keys, Uses};
use super::token::{Token, tokens};
use super::{Dialect, Isa, Line, LineKind, Local, Number, Operand, Operation, Place, Written, effects};

/// A number from here on may be an address or a cookie, so it does not keep two lines from being aligned.
const WIDE: u64 = 0x1000;
/// These words stand before a mnemonic on its line, and count as part of it.
const PREFIXES: [&str; 7] = ["lock", "rep", "repe", "repne", "repz", "notrack", "bnd"];

impl Line {
    pub fn parse(written: Written<'_>, dialect: Dialect) -> Line {
        let Written { kind, shown, code, symbol, note, case, is_garbled } = written;
        let is_instruction = kind == LineKind::Instruction;
        let mnemonic = if is_instruction { mnemonic(&shown, code.clone()) } else { code.start..code.start };
        let last_word = shown[mnemonic.clone()].rsplit(' ').next().unwrap_or_default();
        let table = dialect.isa.table();
        let operands = shown[mnemonic.end..code.end].trim_ascii_start();
        let lanes = if is_instruction { (table.lanes)(last_word, operands) } else { Lanes::None };
        let operation = match kind {
            LineKind::Instruction if last_word.starts_with('.') => Operation::Undecoded,
            LineKind::Instruction => (table.operation)(last_word, operands),
            _ => Operation::Other,
        };
        let folded = |place: &Range<usize>| hash(&(dialect.syntax.fold)(&shown[place.clone()]));

        let mut reader = Reader::new(dialect, operation, hash(&shown[mnemonic.clone()]));
        reader.keys.symbol = symbol.as_ref().map_or(0, folded);
        tokens(&shown, mnemonic.end..code.end, symbol.clone(), dialect).for_each(|(token, _)| reader.read(token));
        reader.end_operand();
        if let Some((Token::Local(Local::Label(label)), _)) =
            case.clone().and_then(|case| tokens(&shown, case, None, dialect).next())
        {
            (reader.label, reader.more_labels) = (Some(label), Vec::new());
            reader.keys.loose = reader.keys.without_numbers;
        }
        reader.keys.note = note.as_ref().map_or(0, folded);
        reader.keys.form = mix(reader.keys.form, reader.keys.symbol);
        for number in &reader.numbers {
            let key =
                if number.place == Place::StackOffset { &mut reader.keys.slots } else { &mut reader.keys.constants };
            *key = mix(*key, number.value);
        }
        let uses = reader.settle_uses();
        let mut callee = symbol.clone().map(|symbol| (dialect.syntax.callee)(&shown[symbol])).unwrap_or_default();
        callee.never_returns &= operation != Operation::Call || !(table.is_conditional)(last_word);

        let mut line = Line {
            kind,
            operation,
            keys: reader.keys,
            label: reader.label,
            has_more_labels: !reader.more_labels.is_empty(),
            more_labels: reader.more_labels.into(),
            data: reader.data,
            effects: 0,
            makes_room: false,
            lanes,
            callee,
            uses,
            has_symbol: symbol.is_some(),
            is_garbled,
            indent: indent(&shown),
            has_only_registers: reader.operands.iter().all(|operand| matches!(operand, Operand::Register(_))),
            has_wide_number: reader.numbers.iter().any(|it| it.value >= WIDE || it.place == Place::Relocation),
            digest: 0,
            operands: reader.operands.into(),
            numbers: reader.numbers.into(),
            text: shown.into(),
            code,
            mnemonic,
            symbol,
            note,
            case,
            dialect,
            shape: Default::default(),
            short_symbol: Default::default(),
            classes: Default::default(),
        };
        line.effects = effects::of_line(&line);
        line.makes_room = effects::room_made(&line) != Some(0);
        line.digest = line.digest_with(line.code().as_bytes());
        line
    }
}

fn indent(text: &str) -> u8 {
    let widths = text.bytes().take_while(|byte| b" \t".contains(byte)).map(|byte| if byte == b'\t' { 8 } else { 1 });
    widths.fold(0, u8::saturating_add)
}

/// The first word, with the word after it if the first is a prefix.
fn mnemonic(text: &str, code: Range<usize>) -> Range<usize> {
    let word_end = |from: usize| text[from..code.end].find([' ', '\t']).map_or(code.end, |length| from + length);
    let end = word_end(code.start);
    let is_prefix = PREFIXES.contains(&&text[code.start..end]);
    code.start..if is_prefix { word_end(code.end - text[end..code.end].trim_ascii_start().len()) } else { end }
}

/// The operand that is being read.
#[derive(Default)]
struct Open {
    kind: Option<Operand>,
    /// Brackets of any sort that are open.
    depth: u32,
    in_address: bool,
    is_on_stack: bool,
    is_relocated: bool,
    /// The registers in its address, and whether one of them is scaled.
    addends: u64,
    is_scaled: bool,
    first_addend: u64,
    registers: u64,
    first_number: usize,
    loose_before: u64,
}

struct Reader {
    dialect: Dialect,
    operation: Operation,
    keys: Keys,
    label: Option<u32>,
    more_labels: Vec<u32>,
    data: Option<u32>,
    operands: Vec<Operand>,
    numbers: Vec<Number>,
    /// The registers of the first operand, of the second, and of all later ones.
    registers: [u64; 3],
    uses: Uses,
    open: Open,
    follows_minus: bool,
}

impl Reader {
    fn new(dialect: Dialect, operation: Operation, start: u64) -> Reader {
        Reader {
            dialect,
            operation,
            keys: Keys {
                exact: start,
                without_numbers: start,
                without_registers: start,
                loose: start,
                form: start,
                mnemonic: start,
                ..Keys::default()
            },
            label: None,
            more_labels: Vec::new(),
            data: None,
            operands: Vec::new(),
            numbers: Vec::new(),
            registers: [0; 3],
            uses: Uses::default(),
            open: Open::default(),
            follows_minus: false,
        }
    }

    fn read(&mut self, token: Token<'_>) {
        // Distinct small constants keep one kind of token from hashing like another.
        let value = match token {
            Token::Word(word) | Token::Register(_, word) => hash(word),
            Token::Number(number) => mix(2, number),
            Token::Local(Local::Label(_)) => 3,
            Token::Local(Local::Data(number)) => mix(4, number.into()),
            Token::Symbol => self.keys.symbol,
            Token::Mark(mark) => mix(5, mark.into()),
        };
        let mut without_number = value;
        let mut without_register = value;
        let mut loose = Some(value);
        match token {
            Token::Word(word) => {
                self.open.is_relocated |= word.eq_ignore_ascii_case("reloc");
                self.open.kind = self.open.kind.or(self.dialect.isa.keyword(word).map(Operand::Named));
                loose = loose.filter(|_| !matches!(word, "SHORT" | "LARGEJMP"));
            }
            Token::Register(register, _) => {
                let register = self.read_register(register);
                if register.role == RegisterRole::General {
                    without_register = mix(6, u64::from(register.id / 32) << 8 | u64::from(register.bytes));
                    loose = Some(without_register);
                }
            }
            Token::Number(value) => {
                self.numbers.push(Number { value, is_negative: self.follows_minus, place: Place::Immediate });
                self.open.kind = self.open.kind.or(Some(Operand::Immediate));
                without_number = 7;
                let is_piece = matches!(self.operation, Operation::FirstPiece | Operation::Piece | Operation::Padding);
                loose = loose.filter(|_| value < WIDE && !self.open.is_on_stack && !is_piece);
            }
            Token::Local(Local::Label(label)) => {
                match self.label {
                    None => self.label = Some(label),
                    Some(_) => self.more_labels.push(label),
                }
                self.open.kind = self.open.kind.or(Some(Operand::Label));
            }
            Token::Local(Local::Data(data)) => (self.data, loose) = (Some(data), Some(4)),
            Token::Symbol => self.open.kind = self.open.kind.or(Some(Operand::Symbol)),
            Token::Mark(mark) => {
                loose = loose.filter(|_| !(self.open.is_on_stack && b"+-,#".contains(&mark)));
                self.read_mark(mark);
            }
        }
        self.follows_minus = token == Token::Mark(b'-');
        let keys = &mut self.keys;
        keys.exact = mix(keys.exact, value);
        keys.without_numbers = mix(keys.without_numbers, without_number);
        keys.without_registers = mix(keys.without_registers, without_register);
        keys.loose = loose.map_or(keys.loose, |loose| mix(keys.loose, loose));
    }

    fn read_register(&mut self, mut register: Register) -> Register {
        if register.role == RegisterRole::Frame && !self.dialect.has_frame_pointer {
            register.role = RegisterRole::General;
        }
        let open = &mut self.open;
        let bit = if register.role == RegisterRole::Zero { 0 } else { register.bit() };
        if open.in_address {
            if open.addends == 0 {
                open.is_on_stack = matches!(register.role, RegisterRole::Stack | RegisterRole::Frame);
                open.first_addend = bit;
                // In `16(sp)`, the number was read before it could be known for a stack slot.
                if open.is_on_stack && self.numbers.len() > open.first_number {
                    self.keys.loose = open.loose_before;
                }
            }
            open.addends |= bit;
        } else {
            open.kind = open.kind.or(Some(Operand::Register(register)));
            // A list may give a range, as in `{d8-d11}`.
            let is_range = self.follows_minus && (1..bit).contains(&open.registers);
            open.registers |= if is_range { bit | (bit - (1 << open.registers.ilog2())) } else { bit };
        }
        register
    }

    fn read_mark(&mut self, mark: u8) {
        let open = &mut self.open;
        match mark {
            b',' if open.depth == 0 => return self.end_operand(),
            b'[' | b'(' | b'{' => open.depth += 1,
            b']' | b')' | b'}' => open.depth = open.depth.saturating_sub(1),
            b'*' | b'#' => open.is_scaled |= mark == b'*' || open.addends.count_ones() > 1,
            _ => {}
        }
        // After a vector register, brackets pick a lane.
        let picks_lane = matches!(open.kind, Some(Operand::Register(_) | Operand::Named("regs")));
        if (mark == b'[' && !picks_lane) || (mark == b'(' && self.dialect.isa == Isa::Riscv) {
            (open.in_address, open.kind) = (true, Some(Operand::Memory { is_on_stack: false }));
        } else if mark == b'{' {
            open.kind = open.kind.or(Some(Operand::Named("regs")));
        }
    }

    fn end_operand(&mut self) {
        let next = Open { first_number: self.numbers.len(), loose_before: self.keys.loose, ..Open::default() };
        let open = std::mem::replace(&mut self.open, next);
        let place = match open {
            Open { is_relocated: true, .. } => Place::Relocation,
            Open { in_address: false, .. } => Place::Immediate,
            Open { is_on_stack: true, .. } => Place::StackOffset,
            Open { addends: 0, .. } => Place::Absolute,
            _ => Place::Displacement,
        };
        self.numbers[open.first_number..].iter_mut().for_each(|number| number.place = place);
        self.uses.in_address |= open.addends;
        // Of two registers that are simply added, either may be the offset.
        if open.addends.count_ones() == 1 || open.is_scaled {
            self.uses.base |= open.first_addend;
        }
        self.registers[self.operands.len().min(2)] |= open.registers;
        let kind = if open.in_address { Some(Operand::Memory { is_on_stack: open.is_on_stack }) } else { open.kind };
        let form = match kind {
            Some(Operand::Register(register)) => u64::from(register.id / 32),
            Some(Operand::Memory { is_on_stack }) => 2 + u64::from(is_on_stack),
            Some(Operand::Immediate) => 4,
            _ => 5,
        };
        self.keys.form = mix(self.keys.form, form);
        self.operands.extend(kind);
    }

    /// Sorts the operands' registers into those read and those written.
    fn settle_uses(&self) -> Uses {
        use Operation::*;
        let [first, second, rest] = self.registers;
        let table = self.dialect.isa.table();
        let only_sets = matches!(self.operation, Move | Set | LoadAddress | FirstPiece | Pop | Load)
            || (self.operation != Piece && !table.updates_in_place);
        let (reads, writes) = match self.operation {
            Compare | Test | Store | Push | Jump | Branch | Call | TailCall | Return => (first | second | rest, 0),
            Load => (0, first | second),
            // `xor eax, eax` clears the register, and is no use of what it held.
            Update | Subtract if first == second && rest == 0 => (0, first),
            _ if only_sets => (second | rest, first),
            _ => (first | second | rest, first),
        };
        Uses { reads, writes, ..self.uses }
    }
}
