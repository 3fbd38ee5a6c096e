//! A function as assembly text that says nothing about where it or anything else is.

use std::fmt::Write;
use std::ops::Range;

use super::Show;
use super::target::write_hex;
use crate::model::{Pair, Side};
use crate::source::object::arch::{self, Body, JumpTable, Lines, Operand, Reference, Usage};
use crate::source::object::image::{Image, Target};
use crate::source::object::pieces::{Id, Place, Unit};

/// The indentation, and the width of the column of mnemonics.
const INDENT: &str = "         ";
const PREFIXES: [&str; 6] = ["lock", "rep", "repe", "repne", "notrack", "bnd"];

#[derive(Default)]
pub struct Text {
    pub text: String,
    /// For each line, the address of its instruction.
    pub addresses: Vec<Option<u64>>,
    pub undecoded_bytes: u64,
}

impl Text {
    /// Its lines, less the `nop`s that align a label, and less the bytes that depend on how far a target is.
    fn without_alignment(&self) -> impl Iterator<Item = &str> {
        let mut next_address = None;
        let mut aligns = false;
        self.text.lines().rev().zip(self.addresses.iter().rev()).filter_map(move |(line, &address)| {
            if aligns && line.trim_start().starts_with("nop") {
                return None;
            }
            next_address = address.or(next_address);
            aligns = line.starts_with('L') && next_address.is_some_and(|address: u64| address.is_multiple_of(8));
            if line.contains(" L") || line.contains('<') { line.split(" ; ").next() } else { Some(line) }
        })
    }
}

impl Show<'_> {
    pub fn function(&self, side: Side, id: Id) -> Text {
        Writer::write(self, side, id, &[], false)
    }

    /// The texts of two functions that differ. None if they differ only as their places demand: in the padding before a
    /// loop, or in the length of a jump that leaves them.
    pub fn changed_function(&self, ids: Pair<Id>, disagreeing: &[Pair<Reference>]) -> Option<Pair<Text>> {
        let targets = |references: &Pair<Reference>| Pair::of(|side| self.target(side, ids[side], &references[side]));
        let read_alike = disagreeing.iter().filter(|references| !targets(references).differs());
        let marked = &Vec::from_iter(read_alike.map(|references| references.map(|reference| reference.at)));
        let write = |with_bytes| Pair::of(|side| Writer::write(self, side, ids[side], marked, with_bytes));
        let texts = write(false);
        let pieces = Pair::of(|side| &self.sides[side][ids[side]]);
        let is_jump = |reference: &&Reference| matches!(reference.usage, Usage::Jump | Usage::Call);
        let jumps = |side: Side| pieces[side].references.iter().filter(is_jump).map(|jump| jump.length);
        let have_one_text = texts.base.text == texts.diff.text;
        let is_realigned = !have_one_text && pieces.map(|piece| piece.range.start % 64).differs();
        let is_padding = |texts: &Pair<Text>| texts.base.without_alignment().eq(texts.diff.without_alignment());
        let is_displaced = is_realigned || jumps(Side::Base).ne(jumps(Side::Diff));
        if disagreeing.is_empty() && is_displaced && is_padding(&texts) && is_padding(&write(true)) {
            return None;
        }
        Some(if have_one_text { write(true) } else { texts })
    }
}

struct Writer<'p, 's> {
    show: &'p Show<'s>,
    side: Side,
    /// The function that is written.
    id: Id,
    image: &'p Image<'p>,
    body: &'p Body,
    /// The body's references and branches, from this line on.
    references: &'p [Reference],
    /// Offsets in the function, in order. A label's number is its place here.
    labels: Vec<u64>,
    next_label: usize,
    tables: &'p [JumpTable],
    /// The instructions whose targets have the same text on both sides, though they are different targets.
    marked: &'p [Pair<u64>],
    with_bytes: bool,
    out: Text,
}

impl Writer<'_, '_> {
    fn write(show: &Show<'_>, side: Side, id: Id, marked: &[Pair<u64>], with_bytes: bool) -> Text {
        let unit = show.sides[side].unit(id);
        let image = &unit.image;
        let body = &arch::scan(&unit.image, show.sides[side][id].extent());
        let tables = &jump_tables(unit, body);
        let branches = body.branches.iter().map(|&(at, to)| Reference::new(at, 0, Target::Address(to), Usage::Jump));
        let mut all = Vec::from_iter(body.references.iter().copied().filter(|it| !it.is_unlikely()).chain(branches));
        all.retain(|reference| !tables.iter().any(|table| table.range.contains(&reference.at)));
        all.sort_by_key(|reference| body.extent.offset_of(reference.at));
        let is_table = |address: &u64| tables.iter().any(|table| table.range.start == *address);
        let targets = all.iter().filter_map(|reference| inside(image, body, reference)).filter(|it| !is_table(it));
        let cases = tables.iter().flat_map(|table| table.targets.iter().copied());
        let mut labels = Vec::from_iter(targets.chain(cases).filter_map(|address| body.extent.offset_of(address)));
        labels.sort_unstable();
        labels.dedup();
        let out = Text { text: String::with_capacity(body.masked.len() * 12), ..Text::default() };
        let references = &all;
        let mut writer =
            Writer { show, side, id, image, body, references, labels, next_label: 0, tables, marked, with_bytes, out };
        body.extent.0.iter().for_each(|part| writer.part(part));
        for (number, table) in tables.iter().enumerate() {
            for (case, &target) in table.targets.iter().enumerate() {
                let name = if case == 0 { format!("T{number}") } else { String::new() };
                let label = writer.label(target).unwrap_or_default();
                let _ = writeln!(writer.out.text, "{name:0$}{1:0$}L{label}", INDENT.len(), "dd");
                writer.out.addresses.push(None);
            }
        }
        writer.out
    }

    fn part(&mut self, part: &Range<u64>) {
        let instructions = arch::of(self.image.architecture);
        let body = self.body;
        let data = body.data.iter().map(|run| (run.clone(), true));
        let undecoded = body.undecoded.iter().map(|run| (run.clone(), false));
        let mut runs = Vec::from_iter(data.chain(undecoded).filter(|(run, _)| part.contains(&run.start)));
        runs.sort_by_key(|(run, _)| run.start);
        runs.dedup_by(|(next, is_data), (last, was_data)| {
            (next.start == last.end && is_data == was_data).then(|| last.end = next.end).is_some()
        });
        let mut reached = part.start;
        for (run, is_data) in runs {
            instructions.print(self.image, reached..run.start, self);
            reached = run.end;
            self.bytes(run, is_data);
        }
        instructions.print(self.image, reached..part.end, self);
        self.write_labels(body.extent.offset_of(part.start).unwrap_or(0) + (part.end - part.start));
    }

    /// Four bytes to a line, and a new line wherever a reference starts.
    fn bytes(&mut self, range: Range<u64>, is_data: bool) {
        let mut at = range.start;
        while at < range.end {
            if let Some(table) = self.tables.iter().find(|table| table.range.start == at) {
                at = table.range.end;
                continue;
            }
            let starts =
                self.references.iter().take(8).map(|it| it.at).chain(self.tables.iter().map(|it| it.range.start));
            let line = at..starts.filter(|&start| start > at).fold(range.end.min(at + 4), u64::min);
            let is_reference = self.references.first().is_some_and(|reference| reference.at == at);
            let bytes = if is_reference { self.body.masked_in(&line) } else { self.image.bytes_in(&line) };
            let listed = || Vec::from_iter(bytes.iter().map(|byte| format!("{byte:#04x}"))).join(", ");
            let text = match (is_data, self.image.number(bytes)) {
                (true, 0) if bytes.len() == 4 && is_reference => format!("dd {}", Operand::Immediate.placeholder()),
                (true, word) if bytes.len() == 4 => format!("dd {word:#010x}"),
                (true, _) => format!("db {}", listed()),
                (false, _) => format!(".byte {}", listed()),
            };
            at = line.end;
            self.push(line, &text);
        }
    }

    fn label(&self, address: u64) -> Option<usize> {
        self.labels.binary_search(&self.body.extent.offset_of(address)?).ok()
    }

    /// Writes the labels whose offsets are at most `last`.
    fn write_labels(&mut self, last: u64) {
        while self.labels.get(self.next_label).is_some_and(|&label| label <= last) {
            let _ = writeln!(self.out.text, "L{}:", self.next_label);
            self.out.addresses.push(None);
            self.next_label += 1;
        }
    }

    fn write_reference(&mut self, reference: &Reference) {
        let address = self.image.address_of(reference.target);
        if let Some(number) = self.tables.iter().position(|table| Some(table.range.start) == address) {
            let _ = write!(self.out.text, "T{number}");
        } else if let Some(label) = inside(self.image, self.body, reference).and_then(|address| self.label(address)) {
            let _ = write!(self.out.text, "L{label}");
        } else {
            self.out.text.extend(["<", &self.show.target(self.side, self.id, reference)]);
            if self.marked.iter().any(|at| at[self.side] == reference.at) {
                self.out.text.push_str(if self.side == Side::Base { " #1" } else { " #2" });
            }
            self.out.text.push('>');
        }
    }
}

impl Lines for Writer<'_, '_> {
    fn is_reference(&self, at: u64, operand: Operand) -> bool {
        self.references.iter().take_while(|reference| reference.at == at).any(|reference| reference.operand == operand)
    }

    fn push(&mut self, instruction: Range<u64>, text: &str) {
        self.write_labels(self.body.extent.offset_of(instruction.end - 1).unwrap_or(0));
        let count = self.references.iter().take_while(|reference| instruction.contains(&reference.at)).count();
        let mut own = self.references.split_off(..count).unwrap_or_default().to_vec();
        let space = text.bytes().position(|byte| byte == b' ').filter(|&at| !PREFIXES.contains(&&text[..at]));
        let (mnemonic, mut rest) = text.trim_ascii_end().split_at(space.unwrap_or(0));
        let padding = if mnemonic.is_empty() || rest.is_empty() { "" } else { &INDENT[1 + mnemonic.len().min(8)..] };
        self.out.text.extend([INDENT, mnemonic, padding]);
        while let Some(at) = rest.bytes().position(|byte| byte < b' ') {
            self.out.text.push_str(&rest[..at]);
            let index = own.iter().position(|reference| rest[at..].starts_with(reference.operand.placeholder()));
            index.into_iter().for_each(|index| self.write_reference(&own.remove(index)));
            rest = &rest[at + 1..];
        }
        self.out.text.push_str(rest);
        for reference in &own {
            self.out.text.push_str(", ");
            self.write_reference(reference);
        }
        if self.with_bytes {
            self.out.text.push_str(" ; ");
            write_hex(self.body.masked_in(&instruction).iter(), &mut self.out.text);
        }
        self.out.text.push('\n');
        let is_data = text.starts_with("dd ") || text.starts_with("db ");
        self.out.addresses.push((!is_data).then_some(instruction.start));
        self.out.undecoded_bytes += if text.starts_with('.') { instruction.end - instruction.start } else { 0 };
    }
}

/// The address that a reference leads to, if that is a label of its own function.
fn inside(image: &Image<'_>, body: &Body, reference: &Reference) -> Option<u64> {
    let address = image.address_of(reference.target)?;
    let is_by_name = matches!(reference.target, Target::Symbol(index, 0) if image.symbol(index).is_named());
    let is_inside = match body.extent.contains(address) {
        true => address != body.extent.start() || reference.usage == Usage::Jump && !is_by_name,
        false => {
            body.extent.offset_of(address).is_some()
                && !image.starts_symbol(address)
                && image.section_at(address).is_none_or(|section| section.address != address)
                && reference.usage == Usage::Jump
        }
    };
    is_inside.then_some(address)
}

fn jump_tables(unit: &Unit<'_>, body: &Body) -> Vec<JumpTable> {
    let mut tables: Vec<JumpTable> = Vec::new();
    let may_be_table = |reference: &&Reference| {
        body.has_indirect_jump
            && matches!(reference.usage, Usage::Address | Usage::Table | Usage::Offsets)
            && !reference.is_unlikely()
    };
    for reference in body.references.iter().filter(may_be_table) {
        let Place::Piece(index, _) = unit.resolve(reference).place else { continue };
        let Some(address) = unit.image.address_of(reference.target) else { continue };
        let piece = &unit.pieces[index as usize];
        let others = body.references.iter().filter(may_be_table).filter_map(|it| unit.image.address_of(it.target));
        let end = match body.data.iter().any(|data| data.contains(&address)) {
            true => others.filter(|&other| other > address).fold(piece.range.end, u64::min),
            false if unit.is_anonymous(piece) && piece.range.contains(&address) => piece.range.end,
            false => continue,
        };
        if tables.iter().all(|table| table.range.start != address) {
            let entries = body.compact_tables.iter().find(|table| table.0 == address).map(|table| table.1);
            tables.extend(JumpTable::read(&unit.image, &body.extent, address..end, entries));
        }
    }
    tables
}
