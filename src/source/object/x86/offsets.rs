//! Finds tables of offsets, by the code that loads an entry and adds it to an address.

use iced_x86::{Code, Instruction, Register};

use crate::source::object::body::{Body, CompactTable, Reference};
use crate::source::object::extents::Extent;
use crate::source::object::image::Image;

#[derive(Default)]
pub(super) struct Offsets {
    /// By register: the address that `lea` last gave it.
    addresses: [u64; 16],
    /// The last load of a 32-bit number, which may be an offset from a table.
    entry: Option<Instruction>,
    /// The last indexed load of an unsigned one: its register, and the address that the index was added to.
    unsigned_entry: Option<(Register, u64)>,
}

impl Offsets {
    /// The entries of gcc's and LLVM's count from the table itself.
    pub fn note_offset_table(
        &mut self,
        instruction: &Instruction,
        image: &Image<'_>,
        reference: Option<Reference>,
        body: &mut Body,
    ) {
        let registers = [instruction.op0_register(), instruction.op1_register()];
        match (instruction.code(), reference, self.entry) {
            (Code::Lea_r64_m, Some(reference), _) => {
                self.addresses[registers[0].number()] = image.address_of(reference.place).unwrap_or(0);
            }
            (Code::Movsxd_r64_rm32, None, _) if instruction.memory_base().is_gpr64() => {
                self.entry = Some(*instruction);
            }
            (Code::Add_rm64_r64 | Code::Add_r64_rm64, _, Some(load)) => {
                let entry = load.op0_register();
                let is_added = |table: &Register| registers == [entry, *table] || registers == [*table, entry];
                let mut tables = [load.memory_base(), load.memory_index()].into_iter().filter(|it| it.is_gpr64());
                if let Some(table) = tables.find(is_added) {
                    body.offset_tables.push(self.addresses[table.number()]);
                    self.entry = None;
                }
            }
            _ => {}
        }
    }

    /// The entries of NativeAOT's jump tables count from the end of the prolog: `mov ecx, [table + index * 4]`,
    /// `lea rdx, [label]`, `add rcx, rdx`.
    pub fn note_compact_table(&mut self, instruction: &Instruction, extent: &Extent, body: &mut Body) {
        let (base, target) = (instruction.memory_base(), instruction.op0_register());
        match (instruction.code(), self.unsigned_entry.take()) {
            (Code::Mov_r32_rm32, _) if base.is_gpr64() && instruction.memory_index_scale() == 4 => {
                self.unsigned_entry = Some((target, self.addresses[base.number()]));
            }
            (Code::Lea_r64_m, entry) if instruction.is_ip_rel_memory_operand() => self.unsigned_entry = entry,
            (Code::Add_r64_rm64 | Code::Add_rm64_r64, Some((entry, address))) if entry.number() == target.number() => {
                let label = self.addresses[instruction.op1_register().number()];
                if extent.contains(label) {
                    let table = CompactTable { address, label, width: 4, shift: 0, is_signed: false, entries: 0 };
                    body.compact_tables.push(table);
                }
            }
            _ => {}
        }
    }
}
