//! A function as assembly text that says nothing about where it or anything else is.

use std::fmt::Write;
use std::ops::Range;

use super::body::{self, Body, Operand, Reference, Usage};
use super::image::Decoder;
use super::meaning::Meaning;
use super::scope::{Scope, Switches};
use super::tables::Table;
use super::{arm64, describe, indexed, x86};

const INDENT: &str = "         ";
pub const MNEMONIC_WIDTH: usize = 9;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Plain,
    /// Adds the bytes of each line that padding cannot change, which is all but the jumps and the users of labels.
    Steady,
    /// Adds each line's bytes and a digest of its references, for code that differs in what the text does not show.
    Encoded,
}

/// The text so far, and what the printer of an instruction set needs to add to it.
pub struct Page<'s> {
    pub scope: Scope<'s>,
    pub out: String,
    body: &'s Body,
    detail: Detail,
    marks: &'s [(u64, u8)],
    /// Offsets in the function, in order. A label's number is its place here.
    labels: Vec<u64>,
    labels_written: usize,
    tables: Vec<Table>,
    /// Those of this line and the lines after it.
    references: &'s [Reference],
    /// One bit for each of this line's references that is in the text.
    written: u32,
    /// Whether this line names a label.
    has_label: bool,
    /// What to add to an address in this part to get its offset in the function, and in the masked bytes.
    shifts: (u64, u64),
}

/// `marks` has the addresses of some references, each with a number that tells its target from a namesake.
pub fn of(scope: Scope<'_>, body: &Body, detail: Detail, marks: &[(u64, u8)]) -> String {
    let mut tables: Vec<Table> = Vec::new();
    let mut labels = body.targets.clone();
    for reference in &body.references {
        let address = scope.image.address_of(reference.place);
        if tables.iter().any(|table| Some(table.address) == address) {
            continue;
        }
        match scope.table(reference, Switches::of(body)) {
            Some(table) => labels.extend(&tables.push_mut(table).targets),
            None if address.is_none_or(|address| scope.extent.offset_of(address).is_none()) => {}
            None if reference.usage == Usage::Stored && is_in(&tables, reference.at) => {}
            None => labels.extend(address.filter(|_| matches!(scope.meaning(reference), Meaning::Inside(_)))),
        }
    }
    let mut labels: Vec<u64> = labels.into_iter().filter_map(|address| scope.extent.offset_of(address)).collect();
    labels.sort_unstable();
    labels.dedup();
    let (out, references) = (String::with_capacity(body.masked.len() * 12), &body.references[..]);
    let mut page = Page {
        scope,
        out,
        body,
        detail,
        marks,
        labels,
        labels_written: 0,
        tables,
        references,
        written: 0,
        has_label: false,
        shifts: (0, 0),
    };
    let mut before = 0u64;
    for (count, part) in (0..).zip(&scope.extent.parts) {
        page.shifts = ((before + count).wrapping_sub(part.start), before.wrapping_sub(part.start));
        page.part(part);
        before += part.end - part.start;
    }
    for (number, table) in std::mem::take(&mut page.tables).iter().enumerate() {
        for (at, &target) in table.targets.iter().enumerate() {
            let name = if at == 0 { format!("T{number}") } else { String::new() };
            let _ = write!(page.out, "{name:0$}{1:MNEMONIC_WIDTH$}", INDENT.len(), "dd");
            page.write_label(target);
            page.out.push('\n');
        }
    }
    page.out
}

pub fn without_padding(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter(|line| !line.trim_start().starts_with("nop"))
}

fn is_in(tables: &[Table], address: u64) -> bool {
    tables.iter().any(|table| (table.address..table.end).contains(&address))
}

impl<'s> Page<'s> {
    fn part(&mut self, part: &Range<u64>) {
        let mut reached = part.start;
        let mut data = self.body.data.iter().filter(|data| part.contains(&data.start)).cloned().peekable();
        while let Some(mut run) = data.next() {
            while let Some(more) = data.next_if(|more| more.start == run.end) {
                run.end = more.end;
            }
            self.code(reached..run.start);
            reached = run.end;
            self.data(run);
        }
        self.code(reached..part.end);
        self.write_labels_before(part.end + 1);
    }

    fn code(&mut self, range: Range<u64>) {
        match self.scope.image.decoder {
            _ if range.is_empty() => {}
            Decoder::Arm64 => arm64::print(self, range),
            _ => x86::Printer { page: self }.print(range),
        }
    }

    /// Four bytes to a line, and a new line wherever a reference starts.
    fn data(&mut self, range: Range<u64>) {
        let mut at = range.start;
        while at < range.end {
            if let Some(table) = self.tables.iter().find(|table| table.address == at) {
                at = table.end;
                self.references = &self.references[self.count_references(&(range.start..at))..];
                continue;
            }
            let starts = self.references.iter().take(8).map(|it| it.at).chain(self.tables.iter().map(|it| it.address));
            let line = at..starts.filter(|&start| start > at).fold(range.end.min(at + 4), u64::min);
            let bytes = self.masked(&line);
            self.start_line(&line);
            if bytes.len() == 4 {
                let _ = write!(self.out, "{:MNEMONIC_WIDTH$}{:#010x}", "dd", self.scope.image.number(bytes));
            } else {
                let bytes: Vec<_> = bytes.iter().map(|byte| format!("{byte:#04x}")).collect();
                let _ = write!(self.out, "{:MNEMONIC_WIDTH$}{}", "db", bytes.join(", "));
            }
            self.end_line(&line);
            at = line.end;
        }
    }

    fn masked(&self, range: &Range<u64>) -> &'s [u8] {
        let offset = |address: u64| address.wrapping_add(self.shifts.1) as usize;
        self.body.masked.get(offset(range.start)..offset(range.end)).unwrap_or(body::bytes_of(self.scope.image, range))
    }

    fn count_references(&self, range: &Range<u64>) -> usize {
        self.references.iter().take_while(|reference| range.contains(&reference.at)).count()
    }

    fn write_labels_before(&mut self, address: u64) {
        let offset = address.wrapping_add(self.shifts.0);
        while self.labels.get(self.labels_written).is_some_and(|&label| label < offset) {
            let _ = writeln!(self.out, "L{}:", self.labels_written);
            self.labels_written += 1;
        }
    }

    pub fn start_line(&mut self, range: &Range<u64>) {
        self.write_labels_before(range.end);
        self.out.push_str(INDENT);
    }

    /// Adds the references that have no place among the operands.
    pub fn end_line(&mut self, range: &Range<u64>) {
        let own;
        (own, self.references) = self.references.split_at(self.count_references(range));
        let written = std::mem::take(&mut self.written);
        for (_, reference) in own.iter().enumerate().filter(|&(at, _)| at >= 32 || written >> at & 1 == 0) {
            self.out.push_str(", ");
            self.write(reference);
        }
        let has_label = std::mem::take(&mut self.has_label);
        let is_steady = || !has_label && !own.iter().any(|it| matches!(it.usage, Usage::Jump | Usage::ConditionalJump));
        if self.detail == Detail::Encoded || self.detail == Detail::Steady && is_steady() {
            self.out.push_str(" ; ");
            describe::write_hex(self.masked(range).iter(), &mut self.out);
        }
        if self.detail == Detail::Encoded {
            for reference in own {
                let table = self.scope.table(reference, Switches::of(self.body));
                let digest = self.scope.digest_reference(reference, self.scope.meaning(reference), table.as_ref());
                let _ = write!(self.out, " #{:08x}", digest as u32);
            }
        }
        self.out.push('\n');
    }

    fn find(&self, at: u64, operand: Operand) -> Option<usize> {
        self.references.iter().take(32).take_while(|found| found.at == at).position(|found| found.operand == operand)
    }

    pub fn has_reference(&self, at: u64, operand: Operand) -> bool {
        self.find(at, operand).is_some()
    }

    /// False if the operand is no reference.
    pub fn write_reference(&mut self, at: u64, operand: Operand) -> bool {
        let Some(index) = self.find(at, operand).filter(|index| self.written >> index & 1 == 0) else { return false };
        self.written |= 1 << index;
        self.write(&self.references[index]);
        true
    }

    fn write(&mut self, reference: &Reference) {
        let address = self.scope.image.address_of(reference.place);
        if let Some(number) = self.tables.iter().position(|table| Some(table.address) == address) {
            let _ = write!(self.out, "T{number}");
            return;
        }
        match indexed::meaning(&self.scope, reference).unwrap_or_else(|| self.scope.meaning(reference)) {
            Meaning::Inside(address) if self.write_label(address) => {}
            meaning => {
                self.out.push('<');
                describe::write(&self.scope, meaning, self.scope.reading_of(reference, meaning), &mut self.out);
                if let Some((_, number)) = self.marks.iter().find(|(at, _)| *at == reference.at) {
                    let _ = write!(self.out, " #{number}");
                }
                self.out.push('>');
            }
        }
    }

    /// False if there is no label at the address.
    pub fn write_label(&mut self, address: u64) -> bool {
        let number = self.scope.extent.offset_of(address).and_then(|offset| self.labels.binary_search(&offset).ok());
        self.has_label |= number.is_some();
        number.is_some_and(|number| write!(self.out, "L{number}").is_ok())
    }
}
