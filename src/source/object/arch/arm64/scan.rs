//! Finds the references in arm64 code.

use foldhash::HashMap;

use super::flow::{self, Switch};
use super::word::{Form, NOP, Word};
use super::{page_from, pools, words};
use crate::source::object::arch::jump_table::Entries;
use crate::source::object::arch::{Body, Certainty, Reference, Usage};
use crate::source::object::image::{Image, SectionKind, SymbolKind, THREAD_LOCALS, Target, Via};
use crate::source::object::names::made_up;

/// A function's instructions, through all its parts.
struct Code<'c> {
    image: &'c Image<'c>,
    addresses: Vec<u64>,
    words: Vec<Word>,
    is_data: Vec<bool>,
    references: Vec<Option<Reference>>,
}

pub fn scan(image: &Image<'_>, body: &mut Body) {
    let mut code = Code::read(image, body);
    let branches: Vec<_> = (0..code.words.len()).map(|index| code.note(index, body)).collect();
    let makes_address = |word: &Word| {
        matches!(word.form(), Form::Page(_) | Form::HighOffset(_) | Form::Relative(_, Usage::Address))
            || word.starts_thread_offset()
    };
    if code.words.iter().any(makes_address) {
        let flow = flow::follow(&code.words, &branches, code.is_data.clone());
        flow.pairs.iter().filter(|_| image.is_linked).for_each(|&(high, low)| code.join(high, low));
        code.share_usage();
        flow.further.iter().for_each(|&(anchor, index)| code.reach_from(anchor, index));
        for switch in &flow.switches {
            let table = code.table(switch);
            let has_offsets = table.is_some_and(|(address, entries)| (entries.from, entries.width) == (address, 4));
            let usage = if has_offsets { Usage::Offsets } else { Usage::Table };
            body.compact_tables.extend(table);
            code.references[switch.table].iter_mut().for_each(|table| table.usage = usage);
        }
    }
    for (index, &address) in code.addresses.iter().enumerate() {
        if code.is_data[index] {
            body.add_data(image, address..address + 4);
            continue;
        }
        let word = code.words[index];
        let mut reference = code.references[index];
        // For an address that starts a page, Apple's linker keeps the `adrp` and makes the `add` a `nop`.
        // Any other page that nothing was seen to use says nothing, and its uses keep their own numbers.
        if let (Form::Page(offset), None) = (word.form(), reference) {
            let page = Target::Address(page_from(address, offset));
            let is_whole = !image.is_elf() && code.words[index..].iter().take(4).any(|&next| next == NOP);
            let certainty = if is_whole { Certainty::Sure } else { Certainty::Unlikely(0) };
            reference = Some(Reference { certainty, ..Reference::new(address, 4, page, Usage::Address) });
        }
        body.overwrite(address, &if reference.is_some() { word.masked() } else { word }.0.to_le_bytes());
        body.references.extend(reference);
    }
    for part in body.extent.0.clone().into_iter().filter(|part| !(part.end - part.start).is_multiple_of(4)) {
        body.add_data(image, part.end - (part.end - part.start) % 4..part.end);
    }
}

/// The instruction as the compiler wrote it. Near the end of a page, a linker may have changed it for the Cortex-A53.
pub fn before_erratum_fix(image: &Image<'_>, address: u64, word: Word) -> Word {
    if !image.is_linked || !matches!(address & 0xfff, 0xff8.. | ..=0x8) || !image.is_elf() {
        return word;
    }
    let Form::Relative(offset, usage) = word.form() else { return word };
    let target = address.wrapping_add_signed(offset);
    match usage {
        Usage::Address if address & 0xfff >= 0xff8 && target & 0xfff == 0 => {
            let pages = (target.wrapping_sub(address & !0xfff) >> 12) as u32;
            Word(word.masked().0 | 1 << 31 | (pages & 3) << 29 | (pages >> 2 & 0x7ffff) << 5)
        }
        Usage::Jump if image.symbols_at(target).any(|symbol| made_up::is_erratum_patch(symbol.spelling)) => {
            words(image.bytes_from(target)).next().unwrap_or(word)
        }
        _ => word,
    }
}

impl<'c> Code<'c> {
    fn read(image: &'c Image<'c>, body: &Body) -> Self {
        let mut addresses = Vec::new();
        let mut all = Vec::new();
        let mut is_data = Vec::new();
        for part in &body.extent.0 {
            let mut marks = image.symbols_in(part.clone()).peekable();
            let mut in_data = false;
            for (address, word) in part.clone().step_by(4).zip(words(image.bytes_in(part))) {
                while let Some((_, mark)) = marks.next_if(|&(start, _)| start <= address) {
                    in_data = mark.kind == SymbolKind::DataInCode || in_data && !mark.spelling.starts_with(b"$x");
                }
                addresses.push(address);
                all.push(if in_data { word } else { before_erratum_fix(image, address, word) });
                is_data.push(in_data);
            }
        }
        if body.extent.0.len() == 1
            && !is_data.contains(&true)
            && let Some(start) = pools::start(&all)
        {
            is_data[start..].fill(true);
        }
        Code { image, references: vec![None; all.len()], addresses, words: all, is_data }
    }

    /// Notes the reference that an instruction makes on its own, and returns the index that it branches to.
    fn note(&mut self, index: usize, body: &mut Body) -> Option<u32> {
        let address = self.addresses[index];
        let form = self.words[index].form();
        let relocation = if self.image.is_linked { None } else { self.image.relocation_at(address) };
        self.is_data[index] |= relocation.is_some_and(|relocation| relocation.field.width > 0);
        if self.is_data[index] {
            return None;
        }
        body.has_indirect_jump |= self.words[index].is_indirect_jump();
        let usage = match form {
            Form::Relative(_, usage) | Form::Offset(_, usage) => usage,
            _ => Usage::Address,
        };
        let (target, via) = match (relocation, form) {
            (Some(relocation), _) => (relocation.target, relocation.field.via),
            // A linker leads the call of a weak function that nothing defines to the next instruction.
            (None, Form::Relative(4, Usage::Call)) => return None,
            (None, Form::Relative(offset, _)) => (Target::Address(address.wrapping_add_signed(offset)), Via::Direct),
            _ => return None,
        };
        let inside = self.image.address_of(target).filter(|&target| body.extent.contains(target));
        let leads_to = inside.map(|target| body.masked_range(target..target).start / 4);
        let leads_to = leads_to.filter(|&target| target < self.words.len());
        if let (Usage::Access(length), Some(literal)) = (usage, leads_to.filter(|&literal| literal > index)) {
            self.is_data.iter_mut().skip(literal).take(usize::from(length) / 4).for_each(|is_data| *is_data = true);
        }
        let stays = |target: &u64| body.extent.in_one_part(address, *target);
        match inside.filter(|target| usage == Usage::Jump && relocation.is_none() && stays(target)) {
            Some(target) => body.branches.push((address, target)),
            None => self.references[index] = Some(Reference { via, ..Reference::new(address, 4, target, usage) }),
        }
        leads_to.filter(|_| usage == Usage::Jump).map(|index| index as u32)
    }

    /// Gives both halves of an address the whole of it.
    fn join(&mut self, high: usize, low: usize) {
        let (offset, usage) = match self.words[low].form() {
            Form::Offset(offset, usage) => (offset, usage),
            Form::LowHalf(offset) => (offset, Usage::Address),
            _ => return,
        };
        let base = match (self.words[high].form(), self.image.thread_pointer) {
            (Form::Page(offset), _) => page_from(self.addresses[high], offset),
            (Form::HighOffset(offset), Some(thread_pointer)) => thread_pointer + offset,
            (Form::Other, Some(thread_pointer)) => thread_pointer,
            _ => return,
        };
        let address = base.wrapping_add(offset);
        let via = if address >= THREAD_LOCALS { Via::ThreadLocal } else { Via::Direct };
        for index in [high, low].into_iter().filter(|&index| !self.words[index].starts_thread_offset()) {
            let reference = Reference::new(self.addresses[index], 4, Target::Address(address), usage);
            self.references[index].get_or_insert(Reference { via, ..reference });
        }
    }

    /// gcc reaches many of an object's variables and constants from one anchor, by offsets that have no relocations.
    fn reach_from(&mut self, anchor: usize, index: usize) {
        let image = self.image;
        let Some((offset, usage)) = self.words[index].offset() else { return };
        let anchor = self.references[anchor].filter(|anchor| anchor.via == Via::Direct);
        let Some(anchor) = anchor.and_then(|anchor| image.address_of(anchor.target)) else { return };
        let address = anchor.wrapping_add(offset);
        let last_symbol = image.symbols_in(anchor..address.saturating_add(1)).rfind(|(_, symbol)| symbol.size > 0);
        let is_unnamed_constant = image.kind_at(address) == Some(SectionKind::Constants)
            && last_symbol.is_none_or(|(start, symbol)| address - start >= symbol.size);
        let is_likely = offset > 0 && image.is_elf() && (image.starts_symbol(address) || is_unnamed_constant);
        let reference = Reference::new(self.addresses[index], 4, Target::Address(address), usage);
        self.references[index].get_or_insert(Reference { certainty: Certainty::guess(offset, is_likely), ..reference });
    }

    /// An `adrp` does not say how much is read at its address, but the instruction that completes it does.
    fn share_usage(&mut self) {
        let mut usages = HashMap::default();
        for (word, reference) in self.words.iter().zip(&self.references) {
            if let (Form::Offset(..), Some(reference)) = (word.form(), reference) {
                usages.entry(reference.target).or_insert(reference.usage);
            }
        }
        for (word, reference) in self.words.iter().zip(&mut self.references) {
            if let (Form::Page(_), Some(reference)) = (word.form(), reference) {
                reference.usage = usages.get(&reference.target).copied().unwrap_or(reference.usage);
            }
        }
    }

    fn table(&self, switch: &Switch) -> Option<(u64, Entries)> {
        let address = |index: usize| self.image.address_of(self.references[index]?.target);
        let load = self.words[switch.load];
        let add = self.words[switch.add];
        let is_extended = add.bits(21, 1) == 1;
        let comparison = self.words[..switch.load].iter().rev().take(8).find(|word| word.is(0x7fc0_001f, 0x7100_001f));
        let entries = Entries {
            from: address(switch.label)?,
            width: 1 << load.bits(30, 2),
            shift: if is_extended { add.bits(10, 3) } else { add.bits(10, 6).min(7) } as u8,
            is_signed: load.bits(23, 1) == 1 || is_extended && add.bits(15, 1) == 1,
            count: comparison.map_or(0, |word| word.bits(10, 12) as u16 + 1),
            end: None,
        };
        Some((address(switch.table)?, entries))
    }
}
