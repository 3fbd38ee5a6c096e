//! The addresses of one method, told without a second side. In doubt a number is a constant, and so is hashed.

use std::cell::LazyCell;

use indexmap::IndexSet;

use super::moves::{could_be_address, looks_like_address};
use super::values::{Method, Usage, continues};
use crate::asm::Place;
use crate::compare::Address;

/// The addresses come in the order of their lines.
pub fn addresses(method: &Method<'_>) -> Vec<Address> {
    let lines = method.function.lines();
    let narrow = method.function.dialect.isa.table().address_bytes == 4;
    let cookies = LazyCell::new(|| method.cookie_lines());
    let mut addresses = Vec::new();
    let mut seen = IndexSet::new();
    let mut first_probe = None;
    let mut next = 0;
    for at in (0..lines.len()).filter(|&at| lines[at].has_wide_number || continues(lines, at + 1)) {
        if at < next {
            continue;
        }
        for value in method.values(at) {
            next = value.last_line + 1;
            let number = value.number;
            let is_cookie = value.place == Place::Immediate && cookies.contains(&at);
            if !(is_cookie || value.place == Place::Relocation || could_be_address(number, Usage::Pointer, narrow)) {
                continue;
            }
            let stand_in = match method.usage(value) {
                // A method's counters keep their distances.
                Usage::Probe => number.wrapping_sub(*first_probe.get_or_insert(number)),
                usage if is_cookie || (usage > Usage::Data && looks_like_address(number, usage)) => {
                    !(seen.insert_full(number).0 as u64)
                }
                _ => continue,
            };
            let part = |line: usize| if value.last_line == at { number } else { lines[line].numbers[0].value };
            addresses.extend((at..next).map(|line| Address { line, number: part(line), stand_in }));
        }
    }
    addresses
}
