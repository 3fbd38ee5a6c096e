//! Sorts a function's addresses into those that surely use a variable, and those that may be counted from another.

use super::body::{Body, Displacement, Reference, Usage};
use super::image::{Place, signed};
use super::meaning::Meaning;
use super::scope::{Scope, Switches};
use super::{ends, starts, variables};
use crate::model::Pair;

/// A negative number down to this is taken for an offset into the stack's frame.
const FRAME: i64 = 1 << 16;

/// An address that is kept or gets an index. It may be the end of an array, or be counted from something further on.
#[derive(Clone, Copy)]
pub struct Open {
    /// The instruction's offset in its function, and which of its numbers this is.
    spot: (Option<u64>, u8),
    pub address: u64,
    /// The bytes of an element. Zero if the code only computes an element's address.
    pub width: u8,
    pub doubt: Doubt,
}

/// Whether an address is counted from something further on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Doubt {
    None,
    /// It is likelier to mean what it points at.
    Slight,
    Strong,
    /// It is outside the program, so its table may be anywhere.
    Boundless,
}

#[derive(Default)]
pub struct Addresses {
    /// Where the variables start that the function is sure to use.
    pub used: Vec<u64>,
    /// Those among them that one instruction reads or writes whole.
    pub scalars: Vec<u64>,
    /// In order of spot.
    open: Vec<Open>,
}

impl Addresses {
    pub fn of(scope: Scope<'_>) -> Self {
        let (mut found, body) = (Addresses::default(), Body::scan(scope.image, scope.extent));
        for &Displacement { address, width, instruction, operand, .. } in &body.displacements {
            let spot = (scope.extent.offset_of(instruction.0), operand as u8);
            let address = if scope.image.pointer_width == 4 { signed(address, 32) as u64 } else { address };
            let is_of_frame = (-FRAME..0).contains(&(address as i64));
            found.open.extend((!is_of_frame).then_some(Open { spot, address, width, doubt: Doubt::Boundless }));
        }
        for reference in &body.references {
            match reference.place {
                Place::Symbol(index, _) => found.used.extend(scope.image.symbol(index).address),
                Place::Address(address) => found.add(&scope, &body, reference, address),
            }
        }
        found.open.sort_by_key(|it| it.spot);
        found
    }

    /// The open addresses that two functions have at the same spot.
    pub fn paired(both: Pair<&Self>) -> impl Iterator<Item = Pair<Open>> {
        let partner = move |base: &Open| both.diff.open.binary_search_by_key(&base.spot, |it| it.spot).ok();
        both.base.open.iter().filter_map(move |base| Some(Pair::new(*base, both.diff.open[partner(base)?])))
    }

    fn add(&mut self, scope: &Scope<'_>, body: &Body, reference: &Reference, address: u64) {
        let (image, meaning) = (scope.image, scope.meaning(reference));
        let start = match meaning {
            Meaning::Named(_, offset @ 0.., _) => Some(address.wrapping_sub(offset as u64)),
            _ => None,
        };
        let size = start.and_then(|start| starts::symbol_at(image, start)).map_or(0, |symbol| symbol.size);
        let is_kept = reference.usage == Usage::Address;
        let has_index = reference.index_width > 0 || reference.usage == Usage::Indexed;
        // The fields of a table's first element are in its first half.
        let is_near_start = |start: u64| address.wrapping_sub(start) <= size / 2 && size > reference.index_width.into();
        let used = start.filter(|&start| !has_index || is_kept && start == address || is_near_start(start));
        self.used.extend(used);
        self.scalars.extend(used.filter(|_| matches!(reference.usage, Usage::Access(read) if u64::from(read) == size)));
        if !is_kept && !has_index || scope.has_slices || scope.table(reference, Switches::of(body)).is_some() {
            return;
        }
        let is_a_start = used == Some(address) || start.is_none() && starts::starts_something(image, address);
        let is_in_first = is_a_start || used.is_some_and(|start| address.wrapping_sub(start) <= ends::FIELDS);
        let doubt = match meaning {
            Meaning::Inside(_) if is_kept => Doubt::None,
            _ if is_kept && is_a_start => Doubt::None,
            Meaning::InSection(..) => Doubt::Boundless,
            _ if image.is_code(address) => Doubt::Strong,
            Meaning::Unnamed(..) if is_kept => Doubt::Slight,
            _ if !has_index || is_in_first && !variables::is_in_scalar(image, address) => Doubt::Slight,
            _ => Doubt::Strong,
        };
        let spot = (scope.extent.offset_of(reference.at), reference.operand as u8);
        self.open.push(Open { spot, address, width: reference.index_width, doubt });
    }
}
