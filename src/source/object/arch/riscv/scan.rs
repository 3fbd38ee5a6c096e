//! Finds the references in RISC-V code, where an address is most often made in two parts.

use std::cell::LazyCell;
use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::instruction::{Form, Instruction, RETURN_ADDRESS};
use crate::source::object::arch::walk::{Slot, walk};
use crate::source::object::arch::{Body, Reference, Usage};
use crate::source::object::image::{Image, SectionKind, Target, Via};

const GLOBAL_POINTER: u32 = 3;
const THREAD_POINTER: u32 = 4;
/// The registers that a call may change: `t0` to `t6`, and `a0` to `a7`.
const TEMPORARIES: [Range<usize>; 3] = [5..8, 10..18, 28..32];

/// The instruction that put the high part of an address into a register.
#[derive(Clone, Copy)]
struct High {
    slot: Slot,
    value: u64,
    is_relative: bool,
}

pub fn scan(image: &Image<'_>, body: &mut Body, part: Range<u64>) {
    let is_32_bit = image.pointer_width == 4;
    let global_pointer = LazyCell::new(|| {
        let symbol = image.symbols.iter().find(|symbol| symbol.spelling == b"__global_pointer$")?;
        symbol.address.or(Some(symbol.value).filter(|&value| value != 0))
    });
    let mut highs = Vec::<High>::new();
    let mut completed = HashSet::default();
    // Each register holds a place in `highs`. A branch leaves a copy of them for its target.
    let mut registers = [None::<u32>; 32];
    let mut at_last_branch = [None; 32];
    let mut at_targets = HashMap::default();
    let data = walk(image, part, |room, _| {
        let Instruction { slot, form, written, .. } = Instruction::read(image.bytes_in(&room), room.start, is_32_bit)?;
        match form {
            Form::Branch(target) | Form::Jump { target, link: 0 } => {
                body.add_stated(image, slot, Usage::Jump, Some(target));
                at_targets.entry(target).or_insert(registers);
            }
            Form::Jump { target, .. } => body.add_stated(image, slot, Usage::Call, Some(target)),
            Form::Low { base, offset, usage } if image.is_linked => {
                let high = registers[base as usize].map(|place| highs[place as usize]);
                let (value, via) = match (high, base) {
                    (Some(high), _) => (Some(high.value).filter(|_| high.is_relative || image.is_fixed), Via::Direct),
                    (None, GLOBAL_POINTER) => (*global_pointer, Via::Direct),
                    (None, THREAD_POINTER) => (image.thread_pointer, Via::ThreadLocal),
                    (None, _) => (None, Via::Direct),
                };
                if let Some(address) = value.map(|value| value.wrapping_add_signed(offset)) {
                    let address = if is_32_bit && via == Via::Direct { address & 0xffff_ffff } else { address };
                    let reference = match high.is_some_and(|high| !high.is_relative) {
                        true => Reference { usage, ..Reference::guessed(image, 0, 0, address, || false) },
                        false => Reference { via, ..Reference::new(0, 0, Target::Address(address), usage) },
                    };
                    let first_use = high.map(|high| high.slot).filter(|high| completed.insert(high.at));
                    first_use.into_iter().chain([slot]).for_each(|slot| body.fill(slot, reference));
                }
            }
            Form::Low { usage, .. } => add_low_part(image, body, slot, usage),
            _ => body.add_stated(image, slot, Usage::Address, None),
        }
        registers[written as usize] = None;
        match form {
            Form::High { value, is_relative } if written != 0 => {
                registers[written as usize] = Some(highs.len() as u32);
                highs.push(High { slot, value, is_relative });
            }
            Form::Branch(_) => at_last_branch = registers,
            Form::Jump { link: 0, .. } | Form::IndirectJump { link: 0, .. } => {
                if matches!(form, Form::IndirectJump { base, .. } if base != RETURN_ADDRESS) {
                    add_switch(image, body);
                }
                registers = at_targets.remove(&slot.range().end).unwrap_or(at_last_branch);
            }
            Form::Jump { .. } | Form::IndirectJump { .. } => {
                TEMPORARIES.into_iter().for_each(|it| registers[it].fill(None))
            }
            _ => {}
        }
        Some(slot.length)
    });
    data.into_iter().for_each(|run| body.add_data(image, run));
}

/// Takes the last address of a constant, in its two parts, for that of a jump table.
fn add_switch(image: &Image<'_>, body: &mut Body) {
    body.has_indirect_jump = true;
    let kind = |reference: &Reference| image.kind_at(image.address_of(reference.target)?);
    let recent = body.references.iter_mut().rev().take(4);
    let constants = recent.filter(|it| it.usage == Usage::Address && kind(it) == Some(SectionKind::Constants));
    constants.take(2).for_each(|table| table.usage = Usage::Table);
}

/// A relative low part's relocation names the `auipc` that has the target. The `auipc` gets the low part's usage.
fn add_low_part(image: &Image<'_>, body: &mut Body, slot: Slot, usage: Usage) {
    let Some(low) = image.relocation_at(slot.at) else { return };
    let high = image.address_of(low.target).filter(|_| low.field.is_relative).and_then(|at| image.relocation_at(at));
    let reference = Reference { usage, ..Reference::stored(high.unwrap_or(low)) };
    let mut earlier = body.references.iter_mut().rev().take(64);
    if let Some(high) = earlier.find(|it| it.target == reference.target && it.usage == Usage::Address) {
        high.usage = usage;
    }
    body.fill(slot, reference);
}
