//! RISC-V code of 32 and 64 bits, with compressed instructions.

mod instruction;
mod scan;

use std::ops::Range;

use object::{RelocationFlags, elf};

use super::text::{self, Encoding};
use super::{Body, Dynamic, InstructionSet, Lines, Operand};
use crate::asm::Isa;
use crate::source::object::image::{Field, Image, Via};
use instruction::{Form, Instruction, RETURN_ADDRESS};

/// Zeros, `c.nop` and `nop`.
const PADDING: [u64; 3] = [0, 1, 0x13];

pub struct Riscv(pub Encoding);

impl Riscv {
    fn instructions(&self, code: &[u8], start: u64) -> impl Iterator<Item = Instruction> {
        let read = move |at: u64| Instruction::read(&code[(at - start) as usize..], at, self.0 == Encoding::Riscv32);
        std::iter::successors(read(start), move |last| read(last.slot.range().end))
    }
}

impl InstructionSet for Riscv {
    fn isa(&self) -> Isa {
        Isa::Riscv
    }

    fn field(&self, flags: RelocationFlags) -> Option<Field> {
        use elf::*;
        let RelocationFlags::Elf { r_type } = flags else { return None };
        Some(match r_type {
            R_RISCV_BRANCH | R_RISCV_JAL | R_RISCV_CALL | R_RISCV_CALL_PLT | R_RISCV_RVC_BRANCH | R_RISCV_RVC_JUMP
            | R_RISCV_PCREL_HI20 | R_RISCV_HI20 | R_RISCV_LO12_I | R_RISCV_LO12_S => Field::absolute(Via::Direct, 0),
            R_RISCV_PCREL_LO12_I | R_RISCV_PCREL_LO12_S => Field::relative(Via::Direct, 0),
            R_RISCV_GOT_HI20 => Field::absolute(Via::Got, 0),
            R_RISCV_TLS_GOT_HI20 | R_RISCV_TLS_GD_HI20 | R_RISCV_TPREL_HI20 | R_RISCV_TPREL_LO12_I
            | R_RISCV_TPREL_LO12_S => Field::absolute(Via::ThreadLocal, 0),
            R_RISCV_ADD32 => Field::absolute(Via::Direct, 4),
            R_RISCV_32_PCREL => Field::relative(Via::Direct, 4),
            _ => return None,
        })
    }

    fn is_hint(&self, flags: RelocationFlags) -> bool {
        use elf::*;
        matches!(flags, RelocationFlags::Elf { r_type: R_RISCV_RELAX | R_RISCV_ALIGN | R_RISCV_TPREL_ADD })
    }

    fn summand(&self, flags: RelocationFlags) -> Option<(u8, i64)> {
        let RelocationFlags::Elf { r_type } = flags else { return None };
        // The types are `ADD8` to `ADD64`, and then `SUB8` to `SUB64`.
        let nth = r_type.0.checked_sub(elf::R_RISCV_ADD8.0).filter(|&nth| nth < 8)?;
        Some((1 << (nth % 4), if nth < 4 { 1 } else { -1 }))
    }

    fn dynamic(&self, r_type: elf::RelocationType) -> Dynamic {
        match r_type {
            elf::R_RISCV_TLS_DTPMOD32 | elf::R_RISCV_TLS_DTPMOD64 => Dynamic::ThreadModule,
            elf::R_RISCV_TLS_TPREL32 | elf::R_RISCV_TLS_TPREL64 => Dynamic::ThreadOffset,
            _ => Dynamic::Address,
        }
    }

    fn length_without_padding(&self, code: &[u8]) -> usize {
        let mut length = 0;
        let mut reached = 0;
        for Instruction { bits, slot, .. } in self.instructions(code, 0) {
            reached += usize::from(slot.length);
            length = if PADDING.contains(&bits) { length } else { reached };
        }
        if code[reached..].iter().all(|&byte| byte == 0) { length } else { code.len() }
    }

    fn slot_of_stub(&self, image: &Image<'_>, address: u64) -> Option<u64> {
        let mut forms = self.instructions(image.bytes_from(address), address).map(|instruction| instruction.form);
        match (forms.next()?, forms.next()?) {
            (Form::High { value, .. }, Form::Low { offset, .. }) => Some(value.wrapping_add_signed(offset)),
            _ => None,
        }
    }

    fn scan(&self, image: &Image<'_>, body: &mut Body) {
        body.extent.0.clone().into_iter().for_each(|part| scan::scan(image, body, part));
    }

    fn print(&self, image: &Image<'_>, code: Range<u64>, lines: &mut dyn Lines) {
        let target = Operand::Immediate.placeholder();
        for Instruction { bits, slot, form, .. } in self.instructions(image.bytes_in(&code), code.start) {
            // A linker relaxes a jump or a call to the shortest form that reaches, so all forms are written alike.
            let line = match form {
                Form::Jump { link: 0, .. } => format!("j {target}"),
                Form::Jump { link: RETURN_ADDRESS, .. } => format!("call {target}"),
                Form::Jump { link, .. } => format!("call x{link}, {target}"),
                // Firmware uses the encoding of `c.fsdsp` for Zcmp's pushes and pops.
                _ if self.0 == Encoding::Riscv32 && bits & 0xe003 == 0xa002 => text::undecoded(bits),
                _ => {
                    // Filling the slot with ones keeps Capstone from choosing an alias without a number, such as `mv`.
                    let mask = if lines.is_reference(slot.at, Operand::Immediate) { slot.mask } else { 0 };
                    let spelled = self.0.spell(&(bits | mask).to_le_bytes()[..slot.length.into()]).pop();
                    let line = spelled.map_or_else(|| text::undecoded(bits), |line| expanded(&line));
                    if mask == 0 { line } else { text::referring(line) }
                }
            };
            lines.push(slot.range(), &line);
        }
    }
}

/// A compressed instruction is written as the one that it stands for, as binutils does.
fn expanded(line: &str) -> String {
    let Some((mnemonic, operands)) = line.strip_prefix("c.").and_then(|line| line.split_once(' ')) else {
        let is_constant = line.starts_with("addi ") && line.contains(", zero, ");
        return if is_constant { line.replace("addi", "li").replace(", zero", "") } else { line.to_owned() };
    };
    let first = operands.split(',').next().unwrap_or_default();
    match mnemonic.trim_end_matches("4spn").trim_end_matches("sp") {
        "jr" if operands == "ra" => "ret".to_owned(),
        "addiw" if operands.ends_with(" 0") => format!("sext.w {first}, {first}"),
        "addi" if mnemonic == "addi4spn" => format!("addi {operands}"),
        "addi16" => format!("addi sp, {operands}"),
        stem @ ("addi" | "addiw" | "add" | "addw" | "sub" | "subw" | "and" | "andi" | "or" | "xor" | "slli"
        | "srli" | "srai") => {
            format!("{stem} {first}, {operands}")
        }
        stem => format!("{stem} {operands}"),
    }
}
