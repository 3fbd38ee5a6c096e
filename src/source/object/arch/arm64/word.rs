//! The few arm64 instructions that hold addresses, read straight from their bits.

use crate::source::object::arch::Usage;
use crate::source::object::image::signed;

pub const NOP: Word = Word(0xd503_201f);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Word(pub u32);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// A branch, a load or an `adr` that counts this many bytes from its own address.
    Relative(i64, Usage),
    /// `adrp`, which counts from its own page.
    Page(i64),
    /// An `add`, a load or a store that adds a number of 12 bits to a register.
    Offset(u64, Usage),
    /// `add` with `lsl #12`.
    HighOffset(u64),
    /// `movk` into the lowest 16 bits.
    LowHalf(u64),
    Other,
}

impl Word {
    pub fn bits(self, lowest: u32, count: u32) -> u32 {
        self.0 >> lowest & ((1 << count) - 1)
    }

    pub fn is(self, mask: u32, value: u32) -> bool {
        self.0 & mask == value
    }

    pub fn destination(self) -> usize {
        self.bits(0, 5) as usize
    }

    pub fn base(self) -> usize {
        self.bits(5, 5) as usize
    }

    pub fn index(self) -> usize {
        self.bits(16, 5) as usize
    }

    pub fn form(self) -> Form {
        let words = |lowest, count| signed(self.bits(lowest, count).into(), count) * 4;
        let split = || signed((self.bits(5, 19) << 2 | self.bits(29, 2)).into(), 21);
        let offset = u64::from(self.bits(10, 12));
        match self.0 >> 24 {
            0x14..=0x17 => Form::Relative(words(0, 26), Usage::Jump),
            0x94..=0x97 => Form::Relative(words(0, 26), Usage::Call),
            0x54 | 0x34 | 0x35 | 0xb4 | 0xb5 => Form::Relative(words(5, 19), Usage::Jump),
            0x36 | 0x37 | 0xb6 | 0xb7 => Form::Relative(words(5, 14), Usage::Jump),
            0x18 | 0x1c | 0x98 => Form::Relative(words(5, 19), Usage::Access(4)),
            0x58 | 0x5c => Form::Relative(words(5, 19), Usage::Access(8)),
            0x9c => Form::Relative(words(5, 19), Usage::Access(16)),
            0x10 | 0x30 | 0x50 | 0x70 => Form::Relative(split(), Usage::Address),
            0x90 | 0xb0 | 0xd0 | 0xf0 => Form::Page(split() << 12),
            0x91 if self.bits(22, 2) == 0 => Form::Offset(offset, Usage::Address),
            0x91 if self.bits(22, 2) == 1 => Form::HighOffset(offset << 12),
            0xf2 if self.bits(21, 3) == 0b100 => Form::LowHalf(self.bits(5, 16).into()),
            _ if self.is(0x3b00_0000, 0x3900_0000) => {
                let scale = if self.is(0x0480_0000, 0x0480_0000) { 4 } else { self.bits(30, 2) };
                Form::Offset(offset << scale, Usage::Access(1 << scale))
            }
            _ => Form::Other,
        }
    }

    /// What an `add`, a load or a store adds to its base register, if that is not negative.
    pub fn offset(self) -> Option<(u64, Usage)> {
        let scale = if self.bits(26, 1) == 1 { 2 + self.bits(30, 2) } else { 2 + self.bits(31, 1) };
        match self.form() {
            Form::Offset(offset, usage) => Some((offset, usage)),
            // `ldp` and `stp`
            _ => self
                .is(0x3ba0_0000, 0x2900_0000)
                .then(|| (u64::from(self.bits(15, 6)) << scale, Usage::Access(2 << scale))),
        }
    }

    /// With zeros in the field that holds an address.
    pub fn masked(self) -> Word {
        Word(match self.form() {
            Form::Relative(..) if self.is(0x7c00_0000, 0x1400_0000) => self.0 & !0x03ff_ffff,
            Form::Relative(_, Usage::Address) | Form::Page(_) => self.0 & !0x60ff_ffe0,
            Form::Relative(..) if self.is(0x7e00_0000, 0x3600_0000) => self.0 & !0x0007_ffe0,
            Form::Relative(..) => self.0 & !0x00ff_ffe0,
            Form::Offset(..) | Form::HighOffset(_) => self.0 & !0x003f_fc00,
            Form::LowHalf(_) => self.0 & !0x001f_ffe0,
            Form::Other if self.offset().is_some() => self.0 & !0x003f_8000,
            Form::Other => self.0,
        })
    }

    /// COFF keeps a relocation's addend in the instruction, always in bytes.
    pub fn stored_addend(self) -> i64 {
        match self.form() {
            Form::Relative(offset, _) => offset,
            Form::Page(offset) => offset >> 12,
            Form::Offset(offset, _) => offset as i64,
            _ => 0,
        }
    }

    /// `movz` of a shifted zero, which only a linker writes. A `movk` follows, with a thread-local variable's offset.
    pub fn starts_thread_offset(self) -> bool {
        self.is(0xffff_ffe0, 0xd2a0_0000)
    }

    pub fn is_indirect_jump(self) -> bool {
        self.is(0xfeff_f000, 0xd61f_0000)
    }

    pub fn is_call(self) -> bool {
        self.is(0xfc00_0000, 0x9400_0000) || self.is(0xfeff_f000, 0xd63f_0000)
    }

    /// A return, a trap or a jump: the next instruction does not follow it.
    pub fn ends_flow(self) -> bool {
        let is_trap = self.is(0xffe0_001f, 0xd420_0000) || self.0 >> 16 == 0;
        self.is(0xfc00_0000, 0x1400_0000) || self.is_indirect_jump() || self.is(0xffff_f000, 0xd65f_0000) || is_trap
    }

    /// The general registers that it writes, one bit for each.
    pub fn written(self) -> u32 {
        let target = 1 << self.destination();
        let base = 1 << self.base();
        let when = |condition: bool, registers: u32| if condition { registers } else { 0 };
        match self.bits(25, 4) {
            _ if self.is_call() => 0x4007_ffff,
            0b1000 | 0b1001 => target,
            // A conditional comparison has flags where the others have a register.
            0b0101 | 0b1101 => when(!self.is(0x1fe0_0000, 0x1a40_0000), target),
            0b1010 | 0b1011 => when(self.is(0xfff0_0000, 0xd530_0000), target),
            0b0111 | 0b1111 => {
                let converts = self.is(0x5f20_fc00, 0x1e20_0000) && !matches!(self.bits(16, 3), 2 | 3 | 7);
                let converts_fixed = self.is(0x5f3e_0000, 0x1e18_0000);
                when(converts || converts_fixed || self.is(0xbfe0_ec00, 0x0e00_2c00), target)
            }
            0b0100 | 0b0110 | 0b1100 | 0b1110 => {
                let is_general = self.bits(26, 1) == 0;
                let loads = self.bits(22, 1) == 1;
                match self.bits(28, 2) {
                    0b00 if is_general => when(loads, target) | when(self.index() != 31, 1 << self.index()),
                    0b00 => when(self.bits(23, 1) == 1, base),
                    0b01 => when(is_general && self.bits(30, 2) != 3, target),
                    0b10 => {
                        when(is_general && loads, target | 1 << self.bits(10, 5)) | when(self.bits(23, 1) == 1, base)
                    }
                    _ => {
                        let is_atomic = self.is(0x0120_0c00, 0x0020_0000);
                        let is_prefetch = self.is(0xc0c0_0000, 0xc080_0000) && !is_atomic;
                        let loads = is_general && (self.bits(22, 2) != 0 || is_atomic) && !is_prefetch;
                        when(loads, target) | when(self.is(0x0120_0400, 0x0000_0400), base)
                    }
                }
            }
            _ => 0,
        }
    }
}
