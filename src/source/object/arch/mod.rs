//! All that differs between instruction sets, behind one trait.

mod arm;
mod arm64;
mod body;
mod extent;
mod jump_table;
mod riscv;
mod text;
mod walk;
mod x86;

use std::ops::Range;

use object::{Architecture, RelocationFlags, elf};

use super::image::{Field, Image, THREAD_LOCALS, without_trailing_zeros};
use crate::asm::Isa;

pub use body::{Body, Certainty, Operand, Reference, Usage, pointers_in};
pub use extent::Extent;
pub use jump_table::JumpTable;

/// What a dynamic relocation puts in its slot. Except for `JumpSlot`, this matters only if it names no symbol.
pub enum Dynamic {
    /// The address that its addend gives.
    Address,
    /// The number of this library's block of thread-local variables.
    ThreadModule,
    /// An offset into that block.
    ThreadOffset,
    /// An import, whose slot leads back into the stubs until its first call.
    JumpSlot,
}

/// Where [`InstructionSet::print`] writes.
pub trait Lines {
    /// Whether that operand of the instruction at `at` is to be written as [`Operand::placeholder`].
    fn is_reference(&self, at: u64, operand: Operand) -> bool;

    /// The text is a mnemonic, a space and operands. One that starts with a dot stands for undecoded bytes.
    fn push(&mut self, instruction: Range<u64>, text: &str);
}

/// The defaults are those of an instruction set that is compared by its bytes and relocations alone.
pub trait InstructionSet: Sync {
    fn isa(&self) -> Isa {
        Isa::Unknown
    }

    /// None for a type of relocation that the `object` crate describes well enough, or that nobody knows.
    fn field(&self, _: RelocationFlags) -> Option<Field> {
        None
    }

    /// Whether a relocation only advises the linker.
    fn is_hint(&self, _: RelocationFlags) -> bool {
        false
    }

    /// For a relocation that adds its target to a field or subtracts it, the field's width and the sign.
    fn summand(&self, _: RelocationFlags) -> Option<(u8, i64)> {
        None
    }

    /// The addend that a format keeps in the bits of the instruction that `code` starts with.
    fn stored_addend(&self, _: RelocationFlags, _code: &[u8]) -> i64 {
        0
    }

    fn dynamic(&self, _: elf::RelocationType) -> Dynamic {
        Dynamic::Address
    }

    /// Where the thread pointer leads, given the size and alignment of a program's thread-local variables.
    fn thread_pointer(&self, _size: u64, _align: u64) -> u64 {
        THREAD_LOCALS
    }

    /// The address of a function's first byte, from the value of its symbol.
    fn code_address(&self, value: u64) -> u64 {
        value
    }

    /// Zero for bytes that are nothing but padding.
    fn length_without_padding(&self, code: &[u8]) -> usize {
        if without_trailing_zeros(code).is_empty() { 0 } else { code.len() }
    }

    /// The slot whose content the linker's stub at `address` jumps to.
    fn slot_of_stub(&self, _: &Image<'_>, _address: u64) -> Option<u64> {
        None
    }

    /// Finds a function's references and branches, and what in it is no instruction.
    fn scan(&self, image: &Image<'_>, body: &mut Body) {
        for part in body.extent.0.clone() {
            body.add_undecoded(image, part);
        }
    }

    /// Writes each instruction of a range that [`InstructionSet::scan`] took for code.
    fn print(&self, _: &Image<'_>, _code: Range<u64>, _: &mut dyn Lines) {}
}

struct Bytes;

impl InstructionSet for Bytes {}

pub fn of(architecture: Architecture) -> &'static dyn InstructionSet {
    match architecture {
        Architecture::X86_64 | Architecture::X86_64_X32 => &x86::X86 { bits: 64 },
        Architecture::I386 => &x86::X86 { bits: 32 },
        Architecture::Aarch64 => &arm64::Arm64,
        Architecture::Arm => &arm::Arm,
        Architecture::Riscv32 => &riscv::Riscv(text::Encoding::Riscv32),
        Architecture::Riscv64 => &riscv::Riscv(text::Encoding::Riscv64),
        _ => &Bytes,
    }
}

/// The architecture's part of a platform's name.
pub fn name(architecture: Architecture) -> String {
    match architecture {
        Architecture::X86_64 => "x64".to_owned(),
        Architecture::X86_64_X32 => "x32".to_owned(),
        Architecture::I386 => "x86".to_owned(),
        Architecture::Aarch64 => "arm64".to_owned(),
        other => format!("{other:?}").to_lowercase().replace('_', ""),
    }
}

pub fn scan(image: &Image<'_>, extent: Extent) -> Body {
    let mut body = Body::new(image, extent);
    of(image.architecture).scan(image, &mut body);
    let Body { references, extent, .. } = &mut body;
    references.sort_by_key(|reference| extent.offset_of(reference.at));
    body
}
