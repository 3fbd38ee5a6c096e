//! Names the variables that code reaches from the address of another.
//!
//! gcc counts all of an object's variables from one anchor, and lays them out in the order of their use. So code that
//! goes from `hits` to `misses` may keep its very bytes, while the two variables change places.

use super::word::Word;
use crate::source::object::body::{Reference, Usage};
use crate::source::object::image::{Image, Place, Via};
use crate::source::object::variables::{SCALAR, following, is_of_one_object, starts_variable, variable_at};

/// gcc reaches so far back from an anchor.
const BACK: u64 = 256;

/// An instruction that adds a number to a known address.
pub(super) struct Reach {
    pub at: usize,
    /// The instruction that made the address.
    pub anchor: usize,
    /// What was added to it before.
    pub offset: i32,
    pub has_index: bool,
    /// The sum is compared with something.
    pub is_compared: bool,
    /// An index is added to the sum.
    pub gets_index: bool,
}

/// What can be said of the variable that an instruction reaches.
#[derive(Default)]
pub(super) struct Reached {
    /// If it is sure enough to be shown.
    pub named: Option<Reference>,
    /// The register does not already point at that variable.
    pub is_another: bool,
    /// The starts of others that it may mean.
    pub neighbours: Vec<u64>,
}

/// Where a reach starts and where it leads.
#[derive(Clone, Copy)]
pub(super) struct Step {
    anchor: u64,
    held: u64,
    target: u64,
    /// The bytes that are read or written there.
    length: u8,
    /// It reads or writes there, with no index.
    is_exact: bool,
}

impl Step {
    /// None unless the address may be an anchor.
    pub fn of(image: &Image<'_>, anchor: &Reference, reach: &Reach, word: Word) -> Option<Step> {
        let is_by_name = matches!(anchor.place, Place::Symbol(index, _) if image.symbol(index).is_named());
        let anchor = image.address_of(anchor.place).filter(|_| !is_by_name && anchor.via == Via::Direct)?;
        let (held, (added, length)) = (anchor.wrapping_add_signed(reach.offset.into()), word.reach()?);
        Some(Step {
            anchor,
            held,
            target: held.wrapping_add_signed(added),
            length,
            is_exact: length > 0 && !reach.has_index,
        })
    }

    /// How far back from the anchor the variable starts that this reaches. gcc's later anchors may lie after all of an
    /// object's variables, where the next object's are.
    pub fn skew(self, image: &Image<'_>) -> Option<i32> {
        let (start, end) = variable_at(image, self.target).filter(|_| self.is_from_later_anchor(image))?;
        i32::try_from(start.wrapping_sub(self.anchor) as i64).ok().filter(|_| end <= self.anchor)
    }

    /// An address before the start of a variable may also be that of `table[i - 1]`.
    fn is_from_later_anchor(self, image: &Image<'_>) -> bool {
        let back = self.anchor.wrapping_sub(self.target);
        let is_meant = || self.is_exact || back > 2 * SCALAR && starts_variable(image, self.target);
        (1..=BACK).contains(&back) && (is_meant() || !starts_variable(image, self.anchor))
    }

    /// The addresses that the function is seen to hold.
    pub fn held(self) -> [u64; 2] {
        [self.held, if self.length == 0 { self.target } else { self.held }]
    }

    /// `held` has those of all the function's steps, in order.
    pub fn reached(self, image: &Image<'_>, reach: &Reach, word: Word, address: u64, held: &[u64]) -> Reached {
        let Step { anchor, target, length, is_exact, .. } = self;
        let (own, found) = (variable_at(image, self.held), variable_at(image, target));
        let may_end_loop = length == 0 && ends_array(image, target, held);
        let is_indexed = reach.has_index || reach.gets_index;
        let is_start = found.is_some_and(|(start, end)| start == target && !(is_indexed && end - start <= SCALAR));
        let is_sure = is_exact
            || is_start
                && found != own
                && !(reach.has_index && target < anchor)
                && !word.only_steps()
                && !(may_end_loop && (reach.is_compared || reach.offset != 0));
        // A later anchor may be in another object, but the lowest address that is reached from it is not.
        let lowest =
            held.get(held.partition_point(|&at| at < anchor.saturating_sub(BACK))).map_or(target, |&at| at.min(target));
        let home = if self.is_from_later_anchor(image) { lowest } else { anchor };
        let is_near = |at: u64| is_of_one_object(image, home, at, is_exact);
        // The end of an array is also the start of the next variable.
        let ended = variable_at(image, target.wrapping_sub(1))
            .filter(|&(start, end)| length == 0 && end == target && end - start > SCALAR && Some((start, end)) != own);
        let ended = ended.map(|(start, _)| start).filter(|&start| is_near(start));
        if is_sure && found.is_some() && (found == own || is_near(target)) {
            let (usage, index_width) = match length {
                0 => (Usage::Address, 0),
                _ if reach.has_index => (Usage::Indexed, length),
                _ => (Usage::Access(length), 0),
            };
            let reference = Reference { index_width, ..Reference::new(address, 4, Place::Address(target), usage) };
            return Reached { named: Some(reference), is_another: found != own, neighbours: Vec::from_iter(ended) };
        }
        if is_exact || may_end_loop && reach.is_compared && !is_start {
            return Reached { neighbours: Vec::from_iter(ended), ..Reached::default() };
        }
        let may_be_before_next = found.is_none_or(|(start, end)| {
            found != own || target - start >= (end - start) / 2 || is_indexed && end - start <= SCALAR
        });
        let inside = found.filter(|_| found != own).map(|(start, _)| start);
        let all = inside.into_iter().chain(following(image, target).filter(|_| may_be_before_next));
        Reached { neighbours: all.filter(|&start| is_near(start)).chain(ended).collect(), ..Reached::default() }
    }
}

/// Whether an address is at the end of a variable that the function holds an address in, or as far after it as that is
/// into it.
fn ends_array(image: &Image<'_>, address: u64, held: &[u64]) -> bool {
    let before = image.symbols_back_from(address).take(16).filter(|(_, it)| it.is_named() && it.size > 0);
    let mut ended = before.filter_map(|(start, it)| Some((start, (address - start).checked_sub(it.size)?)));
    ended.any(|(start, past)| {
        let inside = &held[held.partition_point(|&at| at < start)..held.partition_point(|&at| at < address - past)];
        past == 0 && !inside.is_empty() || inside.binary_search(&(start + past)).is_ok()
    })
}

/// A reference to each further variable that one load or store covers.
pub(super) fn also_read(image: &Image<'_>, reference: &Reference) -> Vec<Reference> {
    let (Usage::Access(length), Some(first), Via::Direct) =
        (reference.usage, image.address_of(reference.place), reference.via)
    else {
        return Vec::new();
    };
    let covered = image.symbols_from(first.saturating_add(1)).take_while(|(at, _)| at - first < length.into());
    let mut starts: Vec<_> = covered.filter(|(_, it)| it.is_named() && it.size > 0).map(|(at, _)| at).collect();
    starts.dedup();
    starts.into_iter().map(|start| Reference { place: Place::Address(start), ..*reference }).collect()
}
