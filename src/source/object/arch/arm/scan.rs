//! Finds the references and the literal pools in Arm and Thumb code.

use std::collections::BTreeMap;
use std::ops::Range;

use super::instruction::{Form, Instruction};
use super::is_thumb;
use crate::source::object::arch::jump_table::Entries;
use crate::source::object::arch::walk::{Ahead, walk};
use crate::source::object::arch::{Body, Certainty, Reference, Usage};
use crate::source::object::image::{Image, SectionKind, Target, signed};

pub fn scan(image: &Image<'_>, body: &mut Body, part: Range<u64>) {
    // For each register, the literal and the `movw` that it was given last.
    let mut literals = [None; 16];
    let mut low_halves = [None; 16];
    // For each literal, the address that it is added to.
    let mut origins = BTreeMap::new();
    let mut thumb = true;
    let mut reached = None;
    let pools = walk(image, part.clone(), |room, ahead| {
        if reached.take() != Some(room.start) {
            thumb = is_thumb(image, room.start);
        }
        let Instruction { slot, pc, form, .. } = Instruction::read(image.bytes_in(&room), room.start, thumb)?;
        let (usage, target) = match form {
            Form::Relative(target, usage) => (usage, Some(target)),
            Form::Literal { address, .. } => (Usage::Access(4), Some(address)),
            Form::Switch(_) => (Usage::Table, Some(pc)),
            _ => (Usage::Address, None),
        };
        body.add_stated(image, slot, usage, target);
        // A stripped file has no marks on its pools.
        if let (Usage::Access(bytes), Some(target)) = (usage, target.filter(|&it| it > slot.at && it < part.end)) {
            ahead.insert((target, target + u64::from(bytes)));
        }
        body.has_indirect_jump |= matches!(form, Form::Switch(_) | Form::IndirectJump);
        match form {
            Form::Literal { address, register } => literals[register] = Some(address),
            Form::AddPc(register) => origins.extend(literals[register].take().map(|literal| (literal, pc))),
            Form::Half { register, value, is_top: false } => low_halves[register] = Some((slot, value)),
            Form::Half { register, value: top, .. } if image.is_fixed => {
                if let Some((low_slot, low)) = low_halves[register].take() {
                    let whole = Reference::guessed(image, 0, 0, u64::from(top) << 16 | u64::from(low), || false);
                    [low_slot, slot].into_iter().for_each(|slot| body.fill(slot, Reference { usage, ..whole }));
                }
            }
            Form::Switch(width @ ..4) => body.compact_tables.push((pc, table(image, pc..part.end, width, ahead))),
            _ => {}
        }
        reached = Some(slot.range().end);
        Some(slot.length)
    });
    for pool in pools {
        let first = body.references.len();
        body.add_data(image, pool.clone());
        for at in (pool.start.next_multiple_of(4)..pool.end.saturating_sub(3)).step_by(4) {
            let Some(reference) = distance(image, at, origins.get(&at).copied()) else { continue };
            body.references.extract_if(first.., |other| other.at == at).for_each(drop);
            body.add_field(reference);
        }
    }
}

/// The entries of a `tbb` or `tbh`. Unless a mark says otherwise, they end where the first case starts.
fn table(image: &Image<'_>, room: Range<u64>, width: u8, ahead: &mut Ahead) -> Entries {
    let mut end =
        ahead.range((room.start, room.start + 1)..(room.start + 1, 0)).last().map_or(room.end, |marked| marked.1);
    let mut at = room.start;
    while let Some(halfwords) = image.number_at(at, width).filter(|&halfwords| at < end && halfwords > 0) {
        (at, end) = (at + u64::from(width), end.min(room.start + 2 * halfwords));
    }
    ahead.insert((room.start, at.next_multiple_of(2)));
    Entries { from: room.start, width, shift: 1, is_signed: false, count: 0, end: Some(at) }
}

/// A literal of position-independent code, which counts from an instruction that adds it to `origin`, or from the GOT.
fn distance(image: &Image<'_>, at: u64, origin: Option<u64>) -> Option<Reference> {
    let stored = image.number_at(at, 4)?;
    let address = origin.unwrap_or(image.base).wrapping_add_signed(signed(stored, 32));
    let address = if image.kind_at(address) == Some(SectionKind::Code) { address & !1 } else { address };
    let reference = Reference::new(at, 4, Target::Address(address), Usage::Stored);
    match (image.relocation_at(at), origin) {
        (Some(stated), Some(origin)) if stated.field.is_relative => {
            Some(Reference { target: stated.target.plus(origin.wrapping_sub(at) as i64), ..Reference::stored(stated) })
        }
        (None, Some(_)) => Some(reference),
        (None, None) if image.is_linked && stored > 0 && image.kind_at(address) == Some(SectionKind::Got) => {
            Some(Reference { certainty: Certainty::Likely(stored), ..reference })
        }
        _ => None,
    }
}
