//! Finds what code adds to an address before it reads there: an index, the least that this can be, or a length.

use iced_x86::{FlowControl, Instruction, Mnemonic, OpKind, Register};

use super::bases::SCRATCH;
use crate::source::object::body::{Reference, Usage};
use crate::source::object::image::{Holds, Image, Place};
use crate::source::object::strings;

/// The start of an array is looked for among so many references before the comparison with its end.
const LOOP_REFERENCES: usize = 256;

#[derive(Clone, Copy, Default, PartialEq)]
enum Value {
    #[default]
    Unknown,
    /// From the reference at this place in the function's list.
    Address(usize),
    AtLeast(i16),
}

/// How far the last instructions have come in a switch's check, such as `lea ecx, [eax-1]`, `cmp ecx, 4`, `ja`.
#[derive(Clone, Copy, Default, PartialEq)]
enum Check {
    #[default]
    None,
    Subtracted {
        from: usize,
        into: usize,
        least: i16,
    },
    Compared {
        from: usize,
        least: i16,
    },
}

/// The code is read once from top to bottom, so what this finds is a guess.
#[derive(Default)]
pub(super) struct Indexes {
    registers: [Value; 16],
    check: Check,
    is_active: bool,
}

fn number(register: Register) -> Option<usize> {
    register.is_gpr().then(|| register.full_register().number() % 16)
}

/// For the two ends of a string, gcc may load the address of its final zero and subtract its length.
fn note_start_of_string(image: &Image<'_>, subtraction: &Instruction, end: &mut Reference) {
    let Ok(skew @ ..0) = i16::try_from(subtraction.memory_displacement32() as i32) else { return };
    let start = image.address_of(end.place.plus(skew.into())).map_or(&[][..], |start| image.bytes_from(start));
    if strings::narrow_at_start(start).is_some_and(|text| text.letters == usize::from(skew.unsigned_abs())) {
        end.skew = skew;
    }
}

/// A loop over an array stops at its end, where a constant without a name may happen to start.
fn note_end_of_array(image: &Image<'_>, references: &mut [Reference], compared: usize) {
    let Place::Address(end) = references[compared].place else { return };
    let Some((start, array)) = image.symbols_back_from(end.saturating_sub(1)).next() else { return };
    let is_at_end = array.is_named() && array.size == end - start && image.symbols_at(end).all(|it| it.size == 0);
    let is_inside = |other: &Reference| image.address_of(other.place).is_some_and(|at| (start..end).contains(&at));
    if is_at_end && references.iter().rev().take(LOOP_REFERENCES).any(is_inside) {
        references[compared].skew = i16::try_from(array.size).map_or(0, |size| -size);
    }
}

impl Indexes {
    /// The instruction's own reference, if it has one, is at `own`.
    pub fn follow(&mut self, image: &Image<'_>, instruction: &Instruction, references: &mut [Reference], own: usize) {
        use Mnemonic::{Lea, Mov, Movsx, Movsxd, Movzx, Pop, Xor};
        let (mnemonic, usage) = (instruction.mnemonic(), references.get(own).map(|it| it.usage));
        if !self.is_active && usage.is_none() && mnemonic != Lea {
            return;
        }
        let registers = [instruction.memory_base(), instruction.memory_index()];
        if usage == Some(Usage::Indexed) {
            self.note(image, instruction, &mut references[own]);
        } else if usage.is_none() && registers[1] != Register::None {
            for register in &registers[..if instruction.memory_index_scale() == 1 { 2 } else { 1 }] {
                if let Some(Value::Address(made)) = number(*register).map(|at| self.registers[at]) {
                    self.note(image, instruction, &mut references[made]);
                }
            }
        }
        if let (Lea, None, Some(Value::Address(made))) =
            (mnemonic, usage, number(registers[0]).map(|at| self.registers[at]))
        {
            note_start_of_string(image, instruction, &mut references[made]);
        }
        let target = number(instruction.op0_register());
        if mnemonic == Mnemonic::Cmp && (usage == Some(Usage::Address) || instruction.op1_kind() == OpKind::Register) {
            let held = [target, number(instruction.op1_register())].into_iter().flatten().map(|at| self.registers[at]);
            for value in held.chain((usage == Some(Usage::Address)).then_some(Value::Address(own))) {
                if let Value::Address(made) = value {
                    note_end_of_array(image, references, made);
                }
            }
        }
        self.note_check(instruction, target);
        match (target, usage) {
            (Some(target), Some(Usage::Address)) => self.registers[target] = Value::Address(own),
            (Some(target), _) if matches!(mnemonic, Mov | Movzx | Movsx | Movsxd | Lea | Xor | Pop) => {
                let source = number(instruction.op1_register()).filter(|_| mnemonic != Xor);
                self.registers[target] = source.map_or(Value::Unknown, |source| self.registers[source]);
            }
            (Some(target), _) if matches!(self.registers[target], Value::AtLeast(_)) => {
                self.registers[target] = Value::Unknown
            }
            (_, Some(Usage::Call)) => {
                let count = if image.pointer_width == 4 { 3 } else { SCRATCH.len() };
                SCRATCH[..count].iter().for_each(|&register| self.registers[register] = Value::Unknown);
            }
            _ => return self.is_active |= self.check != Check::None,
        }
        self.is_active = self.check != Check::None || self.registers.iter().any(|&value| value != Value::Unknown);
    }

    fn note(&self, image: &Image<'_>, instruction: &Instruction, reference: &mut Reference) {
        let width = instruction.memory_size().size().min(64) as u8;
        if width == 0 {
            return;
        }
        reference.index_width = width;
        let least = |register, scale: u32| match self.registers[number(register)?] {
            Value::AtLeast(least) => least.checked_mul(scale as i16),
            _ => None,
        };
        let skew =
            least(instruction.memory_index(), instruction.memory_index_scale()).or(least(instruction.memory_base(), 1));
        let is_constant = |skew: &i16| {
            let section = image.address_of(reference.place.plus((*skew).into())).and_then(|at| image.section_at(at));
            section.is_some_and(|section| section.holds == Holds::Constants) && !instruction.is_jmp_near_indirect()
        };
        reference.skew = skew.filter(is_constant).unwrap_or(0);
    }

    fn note_check(&mut self, instruction: &Instruction, target: Option<usize>) {
        let is_plain = instruction.memory_index() == Register::None;
        let least =
            i16::try_from((instruction.memory_displacement32() as i32).wrapping_neg()).ok().filter(|&it| it > 0);
        let goes_on = self.check != Check::None && instruction.flow_control() == FlowControl::Next;
        self.check = match (instruction.mnemonic(), self.check) {
            (Mnemonic::Lea, _) => match (number(instruction.memory_base()), target, least) {
                (Some(from), Some(into), Some(least)) if is_plain && from != into => {
                    Check::Subtracted { from, into, least }
                }
                _ => Check::None,
            },
            (Mnemonic::Cmp, Check::Subtracted { from, into, least })
                if target == Some(into) && !matches!(instruction.op1_kind(), OpKind::Register | OpKind::Memory) =>
            {
                Check::Compared { from, least }
            }
            // The code that follows runs only within the range.
            (Mnemonic::Ja | Mnemonic::Jae, Check::Compared { from, least }) => {
                (self.registers[from], self.is_active) = (Value::AtLeast(least), true);
                Check::None
            }
            (_, Check::Subtracted { from, into, .. }) if goes_on && target != Some(from) && target != Some(into) => {
                self.check
            }
            (_, Check::Compared { from, .. })
                if goes_on && target != Some(from) && instruction.rflags_modified() == 0 =>
            {
                self.check
            }
            _ => Check::None,
        };
    }
}
