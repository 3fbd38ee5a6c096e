//! Where a target is near, a linker shortens the instructions that make its address, and fills the gaps with `nop`.
//!
//! `adrp x8; add x8; ldr x0, [x8]` may become `adr x8; nop; ldr x0, [x8]`, `adrp x8; nop; ldr x0, [x8, low]` or
//! `nop; nop; ldr x0, target`. A second `adrp` of one page becomes a `nop` too. All of this depends on the layout.

use super::word::{Form, NOP, Word};
use super::words;
use crate::model::{Pair, Side};
use crate::source::object::body::{Body, Reference, Usage};
use crate::source::object::image::Decoder;
use crate::source::object::scope::Scope;

/// The two bodies with the same instructions, if they differ only in how far they were shortened.
pub fn evened(scopes: Pair<Scope<'_>>, bodies: Pair<&Body>) -> Option<Pair<Body>> {
    let (image, lengths) = (scopes.base.image, bodies.map(|body| body.masked.len()));
    if !image.is_linked || image.decoder != Decoder::Arm64 || lengths.differs() || !lengths.base.is_multiple_of(4) {
        return None;
    }
    let has_nop = |side: Side| words(&bodies[side].masked).any(|word| word == NOP);
    if bodies.base.masked == bodies.diff.masked || !Side::BOTH.into_iter().any(has_nop) {
        return None;
    }
    let steps = |side: Side| {
        let (addresses, mut rest) = (scopes[side].extent.parts.iter(), &bodies[side].references[..]);
        addresses.flat_map(|part| part.clone().step_by(4)).zip(words(&bodies[side].masked)).map(move |(at, word)| {
            let count = rest.iter().take_while(|reference| (at..at + 4).contains(&reference.at)).count();
            let own = rest.split_off(..count).unwrap_or_default();
            // The instructions that use a page say all that it does.
            let is_used_page = own.first().is_some_and(|it| it.is_page);
            Step { at, word, references: if is_used_page { &[] } else { own }, is_idle: is_used_page || word == NOP }
        })
    };
    let mut evening = Evening::default();
    steps(Side::Base).zip(steps(Side::Diff)).try_for_each(|steps| evening.add(steps.into()))?;
    let Evening { masked, mut references, waiting, .. } = evening;
    let is_settled = waiting.base.is_empty() && waiting.diff.is_empty();
    is_settled.then(|| {
        Pair::of(|side| Body {
            masked: masked.clone(),
            references: std::mem::take(&mut references[side]),
            ..bodies[side].clone()
        })
    })
}

#[derive(Clone, Copy)]
struct Step<'s> {
    at: u64,
    word: Word,
    references: &'s [Reference],
    /// It is a `nop`, or an `adrp` that could become one.
    is_idle: bool,
}

impl Step<'_> {
    /// The address that it leaves in its register.
    fn made(&self) -> Option<Reference> {
        let makes = matches!(
            self.word.form(),
            Form::Page(_) | Form::Relative(_, Usage::Address) | Form::Offset(_, Usage::Address)
        );
        self.references.first().copied().filter(|_| makes)
    }
}

fn page_register(word: Word) -> u32 {
    u32::from(matches!(word.form(), Form::Page(_))) << word.target()
}

#[derive(Default)]
struct Evening {
    masked: Vec<u8>,
    references: Pair<Vec<Reference>>,
    /// The registers that hold an address on this side, which the other side has yet to make or to read from.
    waiting: Pair<Vec<(usize, Reference)>>,
    /// One bit for each register that an `adrp` wrote last.
    pages: Pair<u32>,
}

impl Evening {
    /// None if no linker would have made the one into the other.
    fn add(&mut self, steps: Pair<Step<'_>>) -> Option<()> {
        let (words, made) = (steps.map(|step| step.word), steps.map(|step| step.made()));
        let is_same = !words.differs() && steps.base.references.len() == steps.diff.references.len();
        let repeats_page = |side: Side| page_register(words[side]) & self.pages[side.other()] != 0;
        let is_address = |side: Side| steps[side].is_idle || made[side].is_some() || repeats_page(side);
        let word = if is_same {
            Side::BOTH.into_iter().for_each(|side| self.references[side].extend(steps[side].references));
            words.base
        } else if Side::BOTH.into_iter().all(is_address) {
            // Two of one kind differ in their registers.
            (words.base.0 >> 24 != words.diff.0 >> 24 || !words.differs()).then_some(())?;
            return self.add_address(steps, made);
        } else {
            self.add_access(steps)?
        };
        self.push(word, words)
    }

    fn add_address(&mut self, steps: Pair<Step<'_>>, mut made: Pair<Option<Reference>>) -> Option<()> {
        let side = Side::BOTH.into_iter().find(|&side| made[side].is_some());
        let mut early = None;
        if let Some(side) = side {
            let (register, other) = (steps[side].word.target(), side.other());
            match made[other] {
                Some(_) => (steps[other].word.target() == register).then_some(())?,
                None => made[other] = self.take(other, register),
            }
            match made.both() {
                Some(made) => self.refer(steps, made),
                None => early = Some((side, register, made[side]?)),
            }
        }
        self.push(NOP, steps.map(|step| step.word))?;
        if let Some((side, register, reference)) = early {
            self.waiting[side].push((register, reference));
        }
        Some(())
    }

    /// Returns the load or store without its address.
    fn add_access(&mut self, steps: Pair<Step<'_>>) -> Option<Word> {
        let bare = steps.map(|step| step.word.without_address()).both().filter(|bare| !bare.differs())?;
        let mut is_shortened = false;
        let reached = Pair::of(|side| {
            let Step { word, references, at, .. } = steps[side];
            let Form::Offset(offset, usage) = word.form() else {
                is_shortened = true;
                return references.first().copied();
            };
            let Some(base) = self.take(side, word.base()) else { return references.first().copied() };
            is_shortened = true;
            references.first().copied().or(Some(Reference::new(at, 4, base.place.plus(offset as i64), usage)))
        });
        self.refer(steps, reached.both().filter(|_| is_shortened)?);
        Some(bare.base)
    }

    fn take(&mut self, side: Side, register: usize) -> Option<Reference> {
        let at = self.waiting[side].iter().position(|it| it.0 == register)?;
        Some(self.waiting[side].swap_remove(at).1)
    }

    fn refer(&mut self, steps: Pair<Step<'_>>, references: Pair<Reference>) {
        for side in Side::BOTH {
            self.references[side].push(Reference { at: steps[side].at, ..references[side] });
        }
    }

    /// None if an address is lost before the other side has come to it.
    fn push(&mut self, word: Word, originals: Pair<Word>) -> Option<()> {
        self.masked.extend(word.0.to_le_bytes());
        self.pages = Pair::of(|side| self.pages[side] & !originals[side].written() | page_register(originals[side]));
        let is_kept = |side: Side| {
            let (written, goes_on) = (originals[side].written(), !originals[side].ends_flow());
            self.waiting[side].iter().all(|&(register, _)| goes_on && written >> register & 1 == 0)
        };
        Side::BOTH.into_iter().all(is_kept).then_some(())
    }
}
