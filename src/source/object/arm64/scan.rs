//! Finds the references in arm64 code.

use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::anchors::{self, Reach, Step};
use super::flow::{self, Switch};
use super::word::{Form, NOP, Word};
use super::{is_erratum_patch, pools, words};
use crate::source::object::body::{self, Body, CompactTable, Reference, Usage};
use crate::source::object::extents::Extent;
use crate::source::object::image::{Holds, Image, Place, SymbolKind, THREAD_LOCALS, Via};
use crate::source::object::meaning::{self, Meaning};
use crate::source::object::strings;

/// A function's instructions, through all its parts.
struct Code {
    addresses: Vec<u64>,
    words: Vec<Word>,
    is_data: Vec<bool>,
    references: Vec<Option<Reference>>,
}

pub fn scan(image: &Image<'_>, extent: &Extent, body: &mut Body) {
    let mut code = Code::read(image, extent);
    let indexes = 0..code.words.len();
    let branches: Vec<_> =
        indexes.map(|at| if code.is_data[at] { None } else { code.note(image, extent, at, body) }).collect();
    let mut more = Vec::new();
    if code.words.iter().any(|word| {
        matches!(word.form(), Form::Page(_) | Form::HighOffset(_) | Form::Relative(_, Usage::Address))
            || word.starts_thread_offset()
    }) {
        let found = flow::follow(&code.words, &branches, code.is_data.clone());
        if image.is_linked {
            found.pairs.iter().for_each(|&(high, low)| code.join(image, high, low));
        }
        if image.is_linked && image.is_apples() {
            code.note_whole_pages(&branches);
        }
        let mut direct = HashSet::from_iter(found.direct.iter().filter_map(|&at| Some(code.references[at]?.place)));
        if !found.further.is_empty() {
            direct.extend(
                code.references.iter().flatten().filter(|it| matches!(it.usage, Usage::Access(_))).map(|it| it.place),
            );
        }
        let is_gccs = image.compiler.as_ref().is_some_and(|compiler| compiler.contains("GCC"));
        let mut skews = HashMap::default();
        for &(anchor, at, has_index) in &found.further {
            let is_load = is_gccs && !has_index && code.words[at].reach().is_some_and(|(_, length)| length > 0);
            let reached = code.reach_from_anchor(image, anchor, at, is_load);
            skews.extend(reached.filter(|(place, _)| !direct.contains(place)));
        }
        if !skews.is_empty() {
            code.references.iter_mut().flatten().for_each(|it| it.skew = skews.get(&it.place).copied().unwrap_or(0));
        }
        let indexed: HashMap<_, _> =
            found.indexed.iter().filter_map(|&(at, width)| Some((code.references[at]?.place, width))).collect();
        if !indexed.is_empty() {
            code.references
                .iter_mut()
                .flatten()
                .for_each(|it| it.index_width = indexed.get(&it.place).copied().unwrap_or(0));
        }
        for table in found.switches.iter().filter_map(|switch| code.table(image, switch)) {
            if table.label == table.address {
                body.offset_tables.push(table.address)
            } else {
                body.compact_tables.push(table)
            }
        }
        let compared = HashSet::from_iter(found.compared.iter().filter_map(|&at| Some(code.references[at]?.place)));
        code.references.iter_mut().flatten().for_each(|it| it.is_compared = compared.contains(&it.place));
        code.share_usage();
        more = code.name_variables(image, &found.reaches, body);
    }
    for (at, &address) in code.addresses.iter().enumerate() {
        let word = code.words[at];
        if code.is_data[at] {
            body.add_data(image, extent, address..address + 4);
        } else if let Some(bytes) = body.masked_from(extent, address).first_chunk_mut() {
            // A page that nothing was seen to use says nothing, and its uses keep their own numbers.
            let is_masked = code.references[at].is_some() || matches!(word.form(), Form::Page(_));
            *bytes = if is_masked { word.masked() } else { word }.0.to_le_bytes();
            body.references.extend(code.references[at]);
        }
    }
    body.references.extend(more);
    for part in extent.parts.iter().filter(|part| !(part.end - part.start).is_multiple_of(4)) {
        body.add_data(image, extent, part.end - (part.end - part.start) % 4..part.end);
    }
}

/// The instruction as the compiler wrote it. Near the end of a page, a linker may have changed it for the Cortex-A53.
pub(super) fn original(image: &Image<'_>, address: u64, word: Word) -> Word {
    if !image.is_linked || !matches!(address & 0xfff, 0xff8.. | ..=0x8) || image.is_apples() {
        return word;
    }
    let Form::Relative(offset, usage) = word.form() else { return word };
    let target = address.wrapping_add_signed(offset);
    match usage {
        Usage::Address if address & 0xfff >= 0xff8 && target & 0xfff == 0 => {
            let pages = (target.wrapping_sub(address & !0xfff) >> 12) as u32;
            Word(word.masked().0 | 1 << 31 | (pages & 3) << 29 | (pages >> 2 & 0x7ffff) << 5)
        }
        Usage::Jump if image.symbols_at(target).any(is_erratum_patch) => {
            words(image.bytes_from(target)).next().unwrap_or(word)
        }
        _ => word,
    }
}

impl Code {
    fn read(image: &Image<'_>, extent: &Extent) -> Code {
        let (mut addresses, mut all, mut is_data) = (Vec::new(), Vec::new(), Vec::new());
        for part in &extent.parts {
            let mut marks = image.symbols_from(part.start).take_while(|(at, _)| *at < part.end).peekable();
            let mut in_data = false;
            for (address, word) in part.clone().step_by(4).zip(words(body::bytes_of(image, part))) {
                while let Some((_, mark)) = marks.next_if(|(at, _)| *at <= address) {
                    in_data = mark.kind == SymbolKind::DataInCode || in_data && !mark.spelling.starts_with(b"$x");
                }
                addresses.push(address);
                all.push(if in_data { word } else { original(image, address, word) });
                is_data.push(in_data);
            }
        }
        if extent.parts.len() == 1
            && !is_data.contains(&true)
            && let Some(start) = pools::start(&all)
        {
            is_data[start..].fill(true);
        }
        Code { references: vec![None; all.len()], addresses, words: all, is_data }
    }

    fn index_of(extent: &Extent, address: u64) -> Option<usize> {
        let count = |part: &Range<u64>| (part.end - part.start) / 4;
        let at = extent.parts.iter().position(|part| part.contains(&address))?;
        let within =
            Some((address - extent.parts[at].start) / 4).filter(|&within| within < count(&extent.parts[at]))?;
        Some((extent.parts[..at].iter().map(count).sum::<u64>() + within) as usize)
    }

    /// Notes the reference that an instruction makes on its own, and returns the index that it branches to.
    fn note(&mut self, image: &Image<'_>, extent: &Extent, at: usize, body: &mut Body) -> Option<u32> {
        let (address, form) = (self.addresses[at], self.words[at].form());
        body.has_indirect_jump |= self.words[at].is_indirect_jump();
        let usage = match form {
            Form::Relative(_, usage) | Form::Offset(_, usage) => usage,
            _ => Usage::Address,
        };
        let relocation = if image.is_linked { None } else { image.relocation_at(address) };
        let (place, via) = match (relocation, form) {
            (Some(relocation), _) if relocation.width > 0 => {
                self.is_data[at] = true;
                return None;
            }
            (Some(relocation), _) => (relocation.place, relocation.via),
            (None, Form::Relative(offset, _)) => (Place::Address(address.wrapping_add_signed(offset)), Via::Direct),
            _ => return None,
        };
        let target = image.address_of(place);
        let index = target.and_then(|target| Code::index_of(extent, target));
        if let (Usage::Access(length), Some(index)) = (usage, index.filter(|&index| index > at)) {
            self.is_data.iter_mut().skip(index).take(usize::from(length) / 4).for_each(|is_data| *is_data = true);
        }
        let is_branch = matches!(usage, Usage::Jump | Usage::ConditionalJump);
        let stays = |target: &u64| extent.parts.iter().any(|part| part.contains(target) && part.contains(&address));
        match target.filter(|target| is_branch && relocation.is_none() && stays(target)) {
            Some(target) => body.targets.push(target),
            None => self.references[at] = Some(Reference { via, ..Reference::new(address, 4, place, usage) }),
        }
        index.filter(|_| is_branch).map(|index| index as u32)
    }

    /// Gives both halves of an address the whole of it.
    fn join(&mut self, image: &Image<'_>, high: usize, low: usize) {
        let (offset, usage) = match self.words[low].form() {
            Form::Offset(offset, usage) => (offset, usage),
            Form::LowHalf(offset) => (offset, Usage::Address),
            _ => return,
        };
        let base = match (self.words[high].form(), image.thread_pointer) {
            (Form::Page(pages), _) => (self.addresses[high] & !0xfff).wrapping_add_signed(pages),
            (Form::HighOffset(offset), Some(thread_pointer)) => thread_pointer + offset,
            (Form::Other, Some(thread_pointer)) => thread_pointer,
            _ => return,
        };
        let address = base.wrapping_add(offset);
        let via = if address >= THREAD_LOCALS { Via::ThreadLocal } else { Via::Direct };
        for at in [high, low].into_iter().filter(|&at| !self.words[at].starts_thread_offset()) {
            let reference = Reference::new(self.addresses[at], 4, Place::Address(address), usage);
            let is_page = matches!(self.words[at].form(), Form::Page(_));
            self.references[at].get_or_insert(Reference { via, is_page, ..reference });
        }
    }

    /// For an address that starts a page, Apple's linker keeps the `adrp` and makes the `add` a `nop`.
    fn note_whole_pages(&mut self, branches: &[Option<u32>]) {
        for (at, word) in self.words.iter().enumerate() {
            let (Form::Page(pages), None) = (word.form(), &self.references[at]) else { continue };
            let mut block = (at + 1..self.words.len())
                .take_while(|&next| branches[next].is_none() && !self.words[next].ends_flow())
                .take_while(|&next| self.words[next].written() >> word.target() & 1 == 0);
            if block.any(|next| self.words[next] == NOP) && !flow::gets_offset(&self.words, branches, at) {
                let page = Place::Address((self.addresses[at] & !0xfff).wrapping_add_signed(pages));
                self.references[at] = Some(Reference::new(self.addresses[at], 4, page, Usage::Address));
            }
        }
    }

    /// gcc reaches all of an object's constants from one address. Those without a name must still count by content.
    /// Returns that address, and how far from it the constant is.
    fn reach_from_anchor(
        &mut self,
        image: &Image<'_>,
        anchor: usize,
        at: usize,
        is_load: bool,
    ) -> Option<(Place, i32)> {
        let (place, added) = (self.references[anchor]?.place, self.words[at].added()?);
        let (anchor, address) = (image.address_of(place)?, image.address_of(place.plus(added))?);
        let section = image.section_at(anchor).filter(|it| it.holds != Holds::Code && address < it.end())?;
        let mut before = image.symbols_back_from(address).take_while(|&(start, _)| start >= anchor);
        let (start, symbol) = before.find(|(_, symbol)| symbol.size > 0).unzip();
        let end = start.zip(symbol).map(|(start, symbol)| start.saturating_add(symbol.size));
        // A loop keeps the start of an array and works out its end, where another object's constants may start.
        let adds = self.words[at].0 >> 24 == 0x91;
        let starts_section = || image.symbols_at(address).any(|symbol| symbol.kind == SymbolKind::DataInCode);
        let is_padding = || {
            let next = image.next_start_in(section, address);
            let bytes = section.bytes_from(address).get(..(next - address) as usize);
            bytes.is_some_and(|bytes| (1..32).contains(&bytes.len()) && strings::is_blank(bytes))
        };
        let may_be_end = image.is_linked
            && Some(address) == end
            && adds
            && (self.words[at].target() != self.words[at].base() && starts_section() || is_padding());
        let is_another = match end {
            Some(end) => address >= end || start > Some(anchor),
            // Only the anchor itself, or a load from it, says that a constant without a symbol is not the first.
            None => {
                adds && self.words[at].target() == self.words[at].base()
                    || is_load && matches!(place, Place::Address(_))
            }
        };
        let is_unnamed = matches!(meaning::of_place(image, Place::Address(address), Via::Direct), Meaning::Unnamed(..));
        if !is_another || !is_unnamed || may_be_end || section.bytes.is_empty() {
            return None;
        }
        self.references[at].get_or_insert(Reference::new(
            self.addresses[at],
            4,
            Place::Address(address),
            Usage::Address,
        ));
        let is_named = matches!(meaning::of_place(image, place, Via::Direct), Meaning::Named(..));
        Some((place, i32::try_from(added).ok().filter(|_| !is_named)?))
    }

    /// Returns the references that have no place among the operands, since one instruction reads two variables.
    fn name_variables(&mut self, image: &Image<'_>, reaches: &[Reach], body: &mut Body) -> Vec<Reference> {
        let own = self.words.iter().zip(&self.references).filter(|(word, _)| matches!(word.form(), Form::Offset(..)));
        let mut more: Vec<_> = own.flat_map(|(_, it)| it.iter().flat_map(|it| anchors::also_read(image, it))).collect();
        let step = |reach| Some((reach, self.step(image, reach)?));
        let steps: Vec<_> = reaches.iter().filter_map(step).collect();
        let mut held: Vec<_> = steps.iter().flat_map(|(_, step)| step.held()).collect();
        held.sort_unstable();
        // An anchor that the code only goes back from is counted from the first variable that it reaches.
        let mut skews = HashMap::default();
        for (reach, step) in steps.iter().filter(|(reach, _)| reach.offset == 0) {
            let Some(anchor) = self.references[reach.anchor].filter(|it| it.skew == 0 && it.index_width == 0) else {
                continue;
            };
            let skew = step.skew(image).filter(|_| !reach.has_index);
            skews
                .entry(anchor.place)
                .and_modify(|first: &mut Option<i32>| *first = first.filter(|_| skew.is_some()))
                .or_insert(skew);
        }
        for reference in self.references.iter_mut().flatten() {
            reference.skew = skews.get(&reference.place).copied().flatten().unwrap_or(reference.skew);
        }
        // Apple's linker may part any two symbols, so code there never reaches one variable from another.
        if image.is_apples() {
            return Vec::new();
        }
        for (reach, step) in steps {
            let reached = step.reached(image, reach, self.words[reach.at], self.addresses[reach.at], &held);
            let others = reached.named.map(|it| anchors::also_read(image, &it)).unwrap_or_default();
            self.references[reach.at] = reached.named.filter(|_| reached.is_another || !others.is_empty());
            more.extend(others);
            body.neighbours.extend(reached.neighbours);
        }
        more
    }

    fn step(&self, image: &Image<'_>, reach: &Reach) -> Option<Step> {
        let anchor = self.references[reach.anchor].filter(|_| self.references[reach.at].is_none())?;
        Step::of(image, &anchor, reach, self.words[reach.at])
    }

    /// An `adrp` does not say how much is read at its address, but the instruction that completes it does.
    fn share_usage(&mut self) {
        let mut usages = HashMap::default();
        for (word, reference) in self.words.iter().zip(&self.references) {
            if let (Form::Offset(..), Some(reference)) = (word.form(), reference) {
                usages.entry(reference.place).or_insert(reference.usage);
            }
        }
        for (word, reference) in self.words.iter().zip(&mut self.references) {
            if let (Form::Page(_), Some(reference)) = (word.form(), reference) {
                reference.usage = usages.get(&reference.place).copied().unwrap_or(reference.usage);
            }
        }
    }

    fn table(&self, image: &Image<'_>, switch: &Switch) -> Option<CompactTable> {
        let address = |at: usize| image.address_of(self.references[at]?.place);
        let (load, add) = (self.words[switch.load], self.words[switch.add]);
        let is_extended = add.bits(21, 1) == 1;
        let comparison = self.words[..switch.load].iter().rev().take(8).find(|word| word.is(0x7fc0_001f, 0x7100_001f));
        Some(CompactTable {
            address: address(switch.table)?,
            label: address(switch.label)?,
            width: 1 << load.bits(30, 2),
            shift: if is_extended { add.bits(10, 3) } else { add.bits(10, 6).min(7) } as u8,
            is_signed: load.bits(23, 1) == 1 || is_extended && add.bits(15, 1) == 1,
            entries: comparison.map_or(0, |word| word.bits(10, 12) as u16 + 1),
        })
    }
}
