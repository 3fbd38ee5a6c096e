//! Follows the registers that linked code adds the linker's offsets to: the thread pointer, and in 32-bit code the GOT.

use foldhash::HashMap;
use iced_x86::{Code, FlowControl, Instruction, Mnemonic, OpKind, Register};

use super::scan::{Decoded, Scan};
use super::{does_nothing, is_branch};
use crate::source::object::body::{Operand, Reference, Usage};
use crate::source::object::image::{Decoder, Holds, Image, Place, THREAD_LOCALS, Via, signed};

/// The registers that a call may overwrite, by number. In 32-bit code, only the first three.
pub(super) const SCRATCH: [usize; 9] = [0, 1, 2, 6, 7, 8, 9, 10, 11];

/// So many places on the stack are followed at a time.
const MOST_SAVED: usize = 16;

#[derive(Clone, Copy, Default, PartialEq)]
enum Value {
    #[default]
    Unknown,
    Base(u64),
    /// A base and an index, to which clang adds the offset of a table.
    Element(u64),
    /// A negative number, which may prove to be an offset from the thread pointer. This indexes [`Bases::loads`].
    Number(usize),
}

#[derive(Clone, Default)]
struct State {
    registers: [Value; 16],
    /// Known values that were put on the stack, by the register and offset of their place.
    saved: Vec<((Register, u32), Value)>,
    /// How far the stack pointer has moved.
    depth: u32,
}

/// The code is read once from top to bottom, and only forward branches are followed, so what this finds is a guess.
#[derive(Default)]
pub(super) struct Bases {
    is_active: bool,
    now: State,
    /// By the address that a branch leads to.
    ahead: HashMap<u64, State>,
    at_indirect_jump: Option<State>,
    last_flow: FlowControl,
    loads: Vec<Option<Decoded>>,
    /// Those that proved to be of an offset from the thread pointer.
    thread_loads: Vec<Instruction>,
    /// Where the last call returned to, which is how 32-bit code learns its own address.
    after_call: u32,
    has_got: bool,
    has_frame_pointer: bool,
    /// The next call returns the address of this module's thread-local variables.
    asks_for_module: bool,
}

fn number(register: Register) -> Option<usize> {
    (register.is_gpr32() || register.is_gpr64()).then(|| register.number())
}

impl State {
    fn save(&mut self, slot: (Register, u32), value: Value) {
        self.saved.retain(|(other, _)| *other != slot);
        if value != Value::Unknown && self.saved.len() < MOST_SAVED {
            self.saved.push((slot, value));
        }
    }

    fn load(&self, slot: (Register, u32)) -> Value {
        self.saved.iter().find(|(other, _)| *other == slot).map_or(Value::Unknown, |(_, value)| *value)
    }
}

impl Bases {
    /// Most instructions of most functions need no second look.
    pub fn may_change(&self, image: &Image<'_>, instruction: &Instruction) -> bool {
        let may_start = || match instruction.code() {
            Code::Lea_r64_m => instruction.op0_register() == Register::RDI && instruction.is_ip_rel_memory_operand(),
            Code::Mov_rm64_imm32 => instruction.immediate32to64() < -1 && instruction.op0_kind() == OpKind::Register,
            _ => false,
        };
        let uses_thread = || instruction.segment_prefix() == Register::FS || may_start();
        self.is_active || image.decoder == Decoder::X86 || image.thread_pointer.is_some() && uses_thread()
    }

    /// `known` is the number of references before this instruction's.
    pub fn follow(&mut self, scan: &mut Scan<'_>, decoded: &Decoded, known: usize) {
        let (image, instruction) = (scan.image, &decoded.instruction);
        self.arrive(instruction);
        let segment = if image.decoder == Decoder::X86 { Register::GS } else { Register::FS };
        let thread = image.thread_pointer.filter(|_| instruction.segment_prefix() == segment);
        if let Some(found) = scan.body.references.get(known) {
            let slot = image.address_of(found.place).filter(|_| instruction.mnemonic() == Mnemonic::Lea);
            if let Some(Place::Symbol(index, 0)) = slot.and_then(|at| image.relocation_at(at)).map(|it| it.place) {
                self.asks_for_module = image.symbol(index).address == Some(THREAD_LOCALS);
            }
        } else if decoded.offsets.displacement_size() >= 4 {
            self.displacement(scan, decoded, thread);
        }
        if let Some(thread) = thread {
            let added = number(instruction.op0_register()).filter(|_| instruction.mnemonic() == Mnemonic::Add);
            for register in [number(instruction.memory_base()), added].into_iter().flatten() {
                if let Value::Number(load) = self.now.registers[register]
                    && let Some(load) = self.loads[load].take()
                {
                    add(scan, &load, Operand::Immediate, thread, load.instruction.immediate32());
                    self.thread_loads.push(load.instruction);
                }
            }
        }
        if !does_nothing(instruction) {
            self.execute(scan, decoded, thread);
        }
        self.is_active |= self.asks_for_module || self.now.registers != [Value::Unknown; 16];
    }

    /// A load that a backward branch leads on from is not followed, but is known by being just like one that was.
    pub fn finish(self, scan: &mut Scan<'_>) {
        let Some(thread) = scan.image.thread_pointer else { return };
        for load in self.loads.iter().flatten().filter(|load| self.thread_loads.contains(&load.instruction)) {
            add(scan, load, Operand::Immediate, thread, load.instruction.immediate32());
        }
    }

    fn arrive(&mut self, instruction: &Instruction) {
        if does_nothing(instruction) && !self.ahead.contains_key(&instruction.ip()) {
            return;
        }
        let by_branch = if self.ahead.is_empty() { None } else { self.ahead.remove(&instruction.ip()) };
        let arrived = match std::mem::replace(&mut self.last_flow, instruction.flow_control()) {
            FlowControl::Next | FlowControl::ConditionalBranch => None,
            FlowControl::Call | FlowControl::IndirectCall => by_branch,
            _ => by_branch.or_else(|| self.at_indirect_jump.clone()),
        };
        if let Some(arrived) = arrived {
            self.now = arrived;
        }
        match self.last_flow {
            FlowControl::IndirectBranch => self.at_indirect_jump = Some(self.now.clone()),
            FlowControl::Call => {}
            _ if is_branch(instruction) && instruction.near_branch_target() > instruction.ip() => {
                self.ahead.entry(instruction.near_branch_target()).or_insert_with(|| self.now.clone());
            }
            _ => {}
        }
    }

    fn execute(&mut self, scan: &mut Scan<'_>, decoded: &Decoded, thread: Option<u64>) {
        let (image, instruction) = (scan.image, &decoded.instruction);
        let target = number(instruction.op0_register());
        let source = number(instruction.op1_register()).map_or(Value::Unknown, |source| self.now.registers[source]);
        let (base, offset) = (instruction.memory_base().full_register(), instruction.memory_displacement32());
        let slot = (base, if base == Register::RSP { offset.wrapping_add(self.now.depth) } else { offset });
        let is_stack = base == Register::RSP || base == Register::RBP;
        let immediate = instruction.try_immediate(1).ok().map(|immediate| immediate as u32);
        let wide = immediate.filter(|_| decoded.offsets.immediate_size() == 4);
        self.has_frame_pointer |= (target, instruction.op1_register()) == (Some(5), Register::ESP);
        if instruction.is_call_near() {
            self.after_call = instruction.next_ip32();
        }
        let mut value = Value::Unknown;
        match (instruction.mnemonic(), target, wide) {
            // `call` to the next instruction only pushes its address.
            (Mnemonic::Call, ..) if instruction.near_branch_target() == instruction.next_ip() => {
                return self.now.depth = self.now.depth.wrapping_sub(4);
            }
            (Mnemonic::Call, ..) => {
                let count = if image.decoder == Decoder::X86 { 3 } else { SCRATCH.len() };
                SCRATCH[..count].iter().for_each(|&register| self.now.registers[register] = Value::Unknown);
                if std::mem::take(&mut self.asks_for_module) {
                    self.now.registers[0] = Value::Base(THREAD_LOCALS);
                }
                return;
            }
            // What is popped before a return is still there for the code that follows it.
            (Mnemonic::Push | Mnemonic::Pop, ..) => {
                return self.now.depth = self.now.depth.wrapping_add_signed(instruction.stack_pointer_increment());
            }
            (Mnemonic::Cmp | Mnemonic::Test | Mnemonic::Jmp, ..) => return,
            (Mnemonic::Add, Some(4), _) => self.now.depth = self.now.depth.wrapping_add(immediate.unwrap_or(0)),
            (Mnemonic::Sub, Some(4), _) => self.now.depth = self.now.depth.wrapping_sub(immediate.unwrap_or(0)),
            (Mnemonic::Mov, None, _) if is_stack => self.now.save(slot, source),
            (Mnemonic::Mov, Some(_), Some(number)) if (number as i32) < -1 && image.thread_pointer.is_some() => {
                value = Value::Number(self.loads.len());
                self.loads.push(Some(*decoded));
            }
            (Mnemonic::Mov, Some(_), _) if instruction.op1_kind() != OpKind::Memory => value = source,
            (Mnemonic::Mov, Some(_), _) if slot == (Register::None, 0) => value = thread.map_or(value, Value::Base),
            (Mnemonic::Mov, Some(_), _) if is_stack => value = self.now.load(slot),
            (Mnemonic::Add, Some(target), Some(number)) => {
                if image.decoder == Decoder::X86 && self.after_call.wrapping_add(number) == image.got as u32 {
                    scan.add(decoded, Operand::Immediate, image.got);
                    (value, self.has_got) = (Value::Base(image.got), true);
                } else if let Value::Base(base) = self.now.registers[target] {
                    add(scan, decoded, Operand::Immediate, base, number);
                } else if let Value::Element(base) = self.now.registers[target]
                    && is_data(image, base, number)
                {
                    add(scan, decoded, Operand::Immediate, base, number);
                }
            }
            (Mnemonic::Add, Some(_), _) if instruction.op1_kind() == OpKind::Register => {
                value = self.element([instruction.op0_register(), instruction.op1_register()]);
            }
            (Mnemonic::Lea, Some(_), _) if offset == 0 => {
                value = self.element([instruction.memory_base(), instruction.memory_index()]);
            }
            _ => {}
        }
        if let Some(target) = target {
            self.now.registers[target] = value;
        }
    }

    fn element(&self, added: [Register; 2]) -> Value {
        let element = |register| match self.now.registers[number(register)?] {
            Value::Base(base) | Value::Element(base) => Some(Value::Element(base)),
            _ => None,
        };
        added.into_iter().find_map(element).unwrap_or_default()
    }

    fn displacement(&self, scan: &mut Scan<'_>, decoded: &Decoded, thread: Option<u64>) {
        let (image, instruction) = (scan.image, &decoded.instruction);
        let (base, offset) = (instruction.memory_base(), instruction.memory_displacement32());
        let index = number(instruction.memory_index()).filter(|_| instruction.memory_index_scale() == 1);
        let followed = [number(base), index].into_iter().flatten().find_map(|at| match self.now.registers[at] {
            Value::Base(base) => Some(base),
            _ => None,
        });
        let element = || match self.now.registers[number(base)?] {
            Value::Element(base) => Some(base).filter(|&base| is_data(image, base, offset)),
            _ => None,
        };
        // Little else is so far before a register, except the bias of a field of bits, such as 0xffff.
        let is_round = [0, 1].into_iter().any(|less| u32::wrapping_sub(less, offset).is_power_of_two());
        let is_stack = base == Register::ESP || base == Register::EBP && self.has_frame_pointer;
        // While the GOT is known to be in another register, `lea` is more likely to be plain arithmetic.
        let is_sum = instruction.mnemonic() == Mnemonic::Lea && self.now.registers.contains(&Value::Base(image.got));
        let is_far = (offset as i32) < -0x400 && !is_stack && !is_round && !is_sum && self.has_got;
        // gcc may load an offset from the GOT on its own, even before it has the GOT's address.
        let is_bare = base == Register::None && instruction.memory_index() == Register::None;
        let is_far = is_far || is_bare && instruction.code() == Code::Lea_r32_m && !image.is_fixed;
        if let Some(base) = thread
            .or(followed)
            .or_else(element)
            .or_else(|| (is_far && is_data(image, image.got, offset)).then_some(image.got))
        {
            let is_exact = followed == Some(image.got) && instruction.memory_index() == Register::None;
            let reference = add(scan, decoded, Operand::Memory, base, offset);
            // Its register holds the GOT's address and nothing more, so there is no index.
            if let Some(reference) = reference.filter(|it| is_exact && it.usage == Usage::Indexed) {
                reference.usage = Usage::Access(instruction.memory_size().size().min(255) as u8);
            }
        }
    }
}

fn is_data(image: &Image<'_>, base: u64, offset: u32) -> bool {
    let section = image.section_at(base.wrapping_add_signed(signed(offset.into(), 32)));
    section.is_some_and(|section| section.holds != Holds::Code)
}

fn add<'s>(
    scan: &'s mut Scan<'_>,
    decoded: &Decoded,
    operand: Operand,
    base: u64,
    offset: u32,
) -> Option<&'s mut Reference> {
    let address = base.wrapping_add_signed(signed(offset.into(), 32));
    if let Some((_, absent)) = scan.image.absent_thread_local.filter(|it| it.0 == address) {
        let reference = scan.add(decoded, operand, address);
        (reference.place, reference.via) = (Place::Symbol(absent, 0), Via::ThreadLocal);
        return Some(reference);
    } else if base >= THREAD_LOCALS && scan.image.section_at(address).is_none() {
        // What follows the thread pointer is the runtime's own.
        if address < THREAD_LOCALS {
            scan.add_displacement(decoded, operand, address);
        }
        return None;
    }
    let reference = scan.add(decoded, operand, address);
    reference.is_guess = true;
    reference.via = if base >= THREAD_LOCALS { Via::ThreadLocal } else { Via::Direct };
    Some(reference)
}
