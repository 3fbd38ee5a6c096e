//! Finds what code adds to an address before it reads there: an index, the least that this can be, or a length.

use iced_x86::{Code, FlowControl, Instruction, Mnemonic, OpKind, Register};

use super::bases::SCRATCH;
use crate::source::object::body::{Reference, Usage};
use crate::source::object::ends::{self, Sign};
use crate::source::object::image::{Holds, Image};

#[derive(Clone, Copy, Default, PartialEq)]
enum Value {
    #[default]
    Unknown,
    /// From the reference at this place in the function's list.
    Address(usize),
    AtLeast(i16),
    /// clang counts up to zero from such a number, and adds it to the end of an array.
    Negative(i32),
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

impl Indexes {
    /// The instruction's own reference, if it has one, is at `own`.
    pub fn follow(&mut self, image: &Image<'_>, instruction: &Instruction, references: &mut [Reference], own: usize) {
        use Mnemonic::{Lea, Mov, Movsx, Movsxd, Movzx, Pop, Xor};
        let (mnemonic, usage) = (instruction.mnemonic(), references.get(own).map(|it| it.usage));
        let loads_number = match instruction.code() {
            Code::Mov_r32_imm32 => image.pointer_width == 4,
            code => code == Code::Mov_rm64_imm32,
        };
        let negative = Some(instruction.immediate32() as i32).filter(|&number| loads_number && number < -1);
        if !self.is_active && usage.is_none() && mnemonic != Lea && negative.is_none() {
            return;
        }
        let registers = [instruction.memory_base(), instruction.memory_index()];
        if usage == Some(Usage::Indexed) {
            for (register, scale) in registers.into_iter().zip([1, instruction.memory_index_scale() as i32]) {
                if let Some(Value::Negative(from)) = number(register).map(|at| self.registers[at]) {
                    ends::note(image, references, own, Sign::CountsUp(from.saturating_mul(scale)));
                }
            }
            self.note(image, instruction, &mut references[own]);
        } else if usage.is_none() && registers[1] != Register::None {
            for register in &registers[..if instruction.memory_index_scale() == 1 { 2 } else { 1 }] {
                if let Some(Value::Address(made)) = number(*register).map(|at| self.registers[at]) {
                    self.note(image, instruction, &mut references[made]);
                }
            }
        }
        let target = number(instruction.op0_register());
        self.note_end(image, instruction, references, own);
        self.note_check(instruction, target);
        let is_stepped = mnemonic == Mnemonic::Add && instruction.try_immediate(1).is_ok();
        match (target, usage) {
            (Some(target), Some(Usage::Address)) => self.registers[target] = Value::Address(own),
            (Some(target), _) if matches!(mnemonic, Mov | Movzx | Movsx | Movsxd | Lea | Xor | Pop) => {
                let source = number(instruction.op1_register()).filter(|_| mnemonic != Xor);
                let loaded = negative.map_or(Value::Unknown, Value::Negative);
                self.registers[target] = source.map_or(loaded, |source| self.registers[source]);
            }
            (Some(target), _)
                if is_stepped || matches!(self.registers[target], Value::AtLeast(_) | Value::Negative(_)) =>
            {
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

    fn note_end(&self, image: &Image<'_>, instruction: &Instruction, references: &mut [Reference], own: usize) {
        let held = |register| match self.registers[number(register)?] {
            Value::Address(made) => Some(made),
            _ => None,
        };
        let own = Some(own).filter(|&own| references.get(own).is_some_and(|it| it.usage == Usage::Address));
        let (first, second) = (held(instruction.op0_register()), held(instruction.op1_register()).or(own));
        let (made, sign) = match instruction.mnemonic() {
            Mnemonic::Lea if own.is_none() => {
                ([held(instruction.memory_base()), None], Sign::Adds(instruction.memory_displacement32() as i32))
            }
            Mnemonic::Sub if let Ok(length) = instruction.try_immediate(1) => {
                ([first, None], Sign::Adds((length as i32).wrapping_neg()))
            }
            Mnemonic::Cmp if second.is_some() || instruction.op1_kind() == OpKind::Register => {
                ([first, second], Sign::IsCompared)
            }
            Mnemonic::Mov | Mnemonic::Movq if !instruction.op0_register().is_gpr() => ([second, None], Sign::IsStored),
            _ => return,
        };
        made.into_iter().flatten().for_each(|made| ends::note(image, references, made, sign));
    }

    fn note(&self, image: &Image<'_>, instruction: &Instruction, reference: &mut Reference) {
        // `lea` reads nothing, but one that holds both an address and an index finds an element. At a string's
        // final zero it more likely counts back.
        let is_zero = |at| image.bytes_from(at).first() == Some(&0);
        let ends_string =
            || image.address_of(reference.place).is_some_and(|at| is_zero(at) && !is_zero(at.wrapping_sub(1)));
        let finds_element = image.is_fixed && reference.at == instruction.ip() && !ends_string();
        let width = instruction.memory_size().size().clamp(finds_element.into(), 64) as u8;
        if width == 0 || reference.skew < 0 {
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
        reference.skew = skew.filter(is_constant).unwrap_or(0).into();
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
