//! The few Arm and Thumb instructions that hold addresses, read straight from their bits.

use crate::source::object::arch::Usage;
use crate::source::object::arch::walk::Slot;
use crate::source::object::image::signed;

#[derive(Clone, Copy)]
pub enum Form {
    /// A branch, a load or an `adr`, with the address that it leads to.
    Relative(u64, Usage),
    /// A load of a literal into a general register.
    Literal {
        address: u64,
        register: usize,
    },
    /// Adds the program counter to a register that holds a distance.
    AddPc(usize),
    /// `movw` or `movt`.
    Half {
        register: usize,
        value: u16,
        is_top: bool,
    },
    /// Jumps through the table that follows, whose entries have this width.
    Switch(u8),
    IndirectJump,
    Other,
}

pub struct Instruction {
    /// With Thumb's first halfword on top.
    pub bits: u32,
    pub slot: Slot,
    /// What the program counter reads as.
    pub pc: u64,
    pub form: Form,
}

impl Instruction {
    pub fn read(code: &[u8], at: u64, is_thumb: bool) -> Option<Instruction> {
        let first = u16::from_le_bytes(*code.first_chunk()?);
        let length = if is_thumb && first < 0xe800 { 2 } else { 4 };
        let turn = |bits: u32| if is_thumb && length == 4 { bits.rotate_left(16) } else { bits };
        let bits = if length == 2 { first.into() } else { turn(u32::from_le_bytes(*code.first_chunk()?)) };
        let pc = at + if is_thumb { 4 } else { 8 };
        let (form, mask) = match (is_thumb, length) {
            (true, 2) => Bits(bits, pc).narrow_thumb(),
            (true, _) => Bits(bits, pc).wide_thumb(),
            (false, _) => Bits(bits, pc).arm(),
        };
        Some(Instruction { bits, slot: Slot { at, length, mask: turn(mask).into() }, pc, form })
    }
}

/// The constant of an Arm `add` or `sub`: the low eight bits, rotated right by twice the four above them.
pub fn rotated(bits: u32) -> u32 {
    (bits & 0xff).rotate_right(bits >> 7 & 0x1e)
}

/// An instruction and its program counter. Each method gives its form, and the bits that hold the address.
struct Bits(u32, u64);

impl Bits {
    fn get(&self, lowest: u32, count: u32) -> u32 {
        self.0 >> lowest & ((1 << count) - 1)
    }

    fn is(&self, mask: u32, value: u32) -> bool {
        self.0 & mask == value
    }

    fn branch(&self, halfwords: u32, bits: u32, usage: Usage) -> Form {
        Form::Relative(self.1.wrapping_add_signed(signed(halfwords.into(), bits) * 2), usage)
    }

    /// Data is counted from the word that the program counter is in.
    fn near(&self, distance: u32, is_ahead: bool) -> u64 {
        (self.1 & !3).wrapping_add_signed(if is_ahead { distance.into() } else { -i64::from(distance) })
    }

    /// `ldr` and its narrower kinds.
    fn load(&self, bytes: u8) -> (Form, u32) {
        match self.load_of(self.get(0, 12), bytes, 0xfff) {
            (Form::Relative(address, _), mask) if bytes == 4 => {
                (Form::Literal { address, register: self.get(12, 4) as usize }, mask)
            }
            other => other,
        }
    }

    /// Bit 23 says whether the literal lies ahead.
    fn load_of(&self, distance: u32, bytes: u8, mask: u32) -> (Form, u32) {
        (Form::Relative(self.near(distance, self.get(23, 1) == 1), Usage::Access(bytes)), 1 << 23 | mask)
    }

    fn narrow_thumb(&self) -> (Form, u32) {
        let word = self.near(self.get(0, 8) * 4, true);
        match self.0 {
            0xd000..=0xddff => (self.branch(self.get(0, 8), 8, Usage::Jump), 0xff),
            0xe000..=0xe7ff => (self.branch(self.get(0, 11), 11, Usage::Jump), 0x7ff),
            0x4800..=0x4fff => (Form::Literal { address: word, register: self.get(8, 3) as usize }, 0xff),
            0xa000..=0xa7ff => (Form::Relative(word, Usage::Address), 0xff),
            // `cbz` and `cbnz`
            _ if self.is(0xf500, 0xb100) => (self.branch(self.get(9, 1) << 5 | self.get(3, 5), 7, Usage::Jump), 0x2f8),
            _ if self.is(0xff78, 0x4478) => (Form::AddPc((self.get(7, 1) << 3 | self.get(0, 3)) as usize), 0),
            // `mov pc` and `bx`, but not from `lr`
            _ if (self.is(0xff87, 0x4687) || self.is(0xff87, 0x4700)) && self.get(3, 4) != 14 => {
                (Form::IndirectJump, 0)
            }
            _ => (Form::Other, 0),
        }
    }

    fn wide_thumb(&self) -> (Form, u32) {
        let sign = self.get(26, 1);
        let j1 = self.get(13, 1);
        let j2 = self.get(11, 1);
        let far = sign << 23 | (j1 ^ sign ^ 1) << 22 | (j2 ^ sign ^ 1) << 21 | self.get(16, 10) << 11 | self.get(0, 11);
        let twelve = sign << 11 | self.get(12, 3) << 8 | self.get(0, 8);
        match self.0 & 0xf800_d000 {
            // A linker chooses between `bl` and `blx`, so the bit that tells them apart is masked too.
            0xf000_d000 => (self.branch(far, 24, Usage::Call), 0x07ff_3fff),
            0xf000_c000 => (Bits(self.0, self.1 & !3).branch(far, 24, Usage::Call), 0x07ff_3fff),
            0xf000_9000 => (self.branch(far, 24, Usage::Jump), 0x07ff_2fff),
            0xf000_8000 if self.get(23, 3) != 7 => {
                let halfwords = sign << 19 | j2 << 18 | j1 << 17 | self.get(16, 6) << 11 | self.get(0, 11);
                (self.branch(halfwords, 20, Usage::Jump), 0x043f_2fff)
            }
            _ if self.is(0xfe1f_0000, 0xf81f_0000) => self.load(1 << self.get(21, 2)),
            _ if self.is(0xff3f_0e00, 0xed1f_0a00) => self.load_of(self.get(0, 8) * 4, 4 << self.get(8, 1), 0xff),
            _ if self.is(0xff7f_0000, 0xe95f_0000) => self.load_of(self.get(0, 8) * 4, 8, 0xff),
            _ if self.is(0xfbff_8000, 0xf20f_0000) || self.is(0xfbff_8000, 0xf2af_0000) => {
                (Form::Relative(self.near(twelve, self.get(23, 1) == 0), Usage::Address), 0x0400_70ff)
            }
            _ if self.is(0xfb70_8000, 0xf240_0000) => {
                let register = self.get(8, 4) as usize;
                let value = (self.get(16, 4) << 12 | twelve) as u16;
                (Form::Half { register, value, is_top: self.get(23, 1) == 1 }, 0x040f_70ff)
            }
            _ if self.is(0xffff_ffe0, 0xe8df_f000) => (Form::Switch(1 << self.get(4, 1)), 0),
            _ if self.is(0xfff0_ffc0, 0xf850_f000) => (Form::IndirectJump, 0),
            _ => (Form::Other, 0),
        }
    }

    fn arm(&self) -> (Form, u32) {
        match self.get(24, 4) {
            0xa | 0xb if self.get(28, 4) == 0xf => {
                (self.branch(self.get(0, 24) << 1 | self.get(24, 1), 25, Usage::Call), 0x01ff_ffff)
            }
            _ if self.get(28, 4) == 0xf => (Form::Other, 0),
            0xa => (self.branch(self.get(0, 24) << 1, 25, Usage::Jump), 0x00ff_ffff),
            0xb => (self.branch(self.get(0, 24) << 1, 25, Usage::Call), 0x00ff_ffff),
            _ if self.is(0x0f3f_0000, 0x051f_0000) => self.load(if self.get(22, 1) == 1 { 1 } else { 4 }),
            _ if self.is(0x0f3f_0e00, 0x0d1f_0a00) => self.load_of(self.get(0, 8) * 4, 4 << self.get(8, 1), 0xff),
            _ if self.is(0x0fff_0000, 0x028f_0000) || self.is(0x0fff_0000, 0x024f_0000) => {
                (Form::Relative(self.near(rotated(self.0), self.get(23, 1) == 1), Usage::Address), 0xfff)
            }
            _ if self.is(0x0fb0_0000, 0x0300_0000) => {
                let register = self.get(12, 4) as usize;
                let value = (self.get(16, 4) << 12 | self.get(0, 12)) as u16;
                (Form::Half { register, value, is_top: self.get(22, 1) == 1 }, 0x000f_0fff)
            }
            _ if self.is(0x0f7f_00f0, 0x014f_00d0) => self.load_of(self.get(8, 4) << 4 | self.get(0, 4), 8, 0xf0f),
            _ if self.is(0x0fff_fff0, 0x079f_f100) => (Form::Switch(4), 0),
            // `add r0, pc, r1` and `ldr r0, [pc, r1]`
            _ if self.is(0x0fff_0ff0, 0x008f_0000) || self.is(0x0fff_0ff0, 0x079f_0000) => {
                (Form::AddPc(self.get(0, 4) as usize), 0)
            }
            _ => (Form::Other, 0),
        }
    }
}
