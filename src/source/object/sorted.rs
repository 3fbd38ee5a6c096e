//! A list in order of address that is quick to search. A large program has millions of references to look up.

use std::ops::Deref;

use super::image::THREAD_LOCALS;

pub trait Addressed {
    fn address(&self) -> u64;
}

pub struct Sorted<T> {
    items: Vec<T>,
    /// The addresses are cut into equal stretches of `1 << shift` bytes. For each, how many items come before it.
    before: Vec<u32>,
    shift: u32,
}

impl<T> Default for Sorted<T> {
    fn default() -> Self {
        Sorted { items: Vec::new(), before: Vec::new(), shift: 0 }
    }
}

impl<T: Addressed> Sorted<T> {
    /// Items of one address keep their order.
    pub fn new(mut items: Vec<T>) -> Self {
        items.sort_by_key(T::address);
        let last = items.iter().map(T::address).rfind(|&address| address < THREAD_LOCALS / 2).unwrap_or(0);
        let shift = (last / (items.len() as u64 + 1)).max(1).ilog2();
        let mut count = 0;
        let count_before = |stretch: u64| {
            count += items[count..].iter().take_while(|item| item.address() >> shift < stretch).count();
            count as u32
        };
        let before = (0..=(last >> shift) + 1).map(count_before).collect();
        Sorted { items, before, shift }
    }

    /// How many items are at lower addresses.
    pub fn position(&self, address: u64) -> usize {
        let stretch = usize::try_from(address >> self.shift).unwrap_or(usize::MAX);
        let (start, end) = match self.before.get(stretch..) {
            Some([start, end, ..]) => (*start as usize, *end as usize),
            _ => (self.before.last().map_or(0, |&last| last as usize), self.items.len()),
        };
        start + self.items[start..end].partition_point(|item| item.address() < address)
    }

    /// Those at the address and after it.
    pub fn from(&self, address: u64) -> &[T] {
        &self.items[self.position(address)..]
    }
}

impl<T> Deref for Sorted<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.items
    }
}

impl Addressed for u64 {
    fn address(&self) -> u64 {
        *self
    }
}

impl Addressed for (u64, u32) {
    fn address(&self) -> u64 {
        self.0
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(200))]

        #[test]
        fn positions_are_those_of_a_plain_search(items in prop::collection::vec(prop_oneof![0..500_u64, any::<u64>()], 0..40)) {
            let sorted = Sorted::new(items.clone());
            for address in items.iter().flat_map(|&item| [item, item.wrapping_add(1)]).chain([0, u64::MAX]) {
                prop_assert_eq!(sorted.position(address), items.iter().filter(|&&item| item < address).count());
            }
        }
    }
}
