//! Sums the changes of object code by where they come from.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::merge::Merged;
use crate::model::{Inlined, Pair, Side, generic_name};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Grouping {
    /// A source file, or a member of an archive.
    File,
    /// A crate of Rust's, or an outermost namespace or class of C++.
    Namespace,
    /// All the instances of one generic function or template.
    Generic,
}

#[derive(Debug, Default)]
pub struct Group {
    pub name: String,
    /// Of the functions and data that changed, came or went.
    pub bytes: Pair<u64>,
    pub changed: u64,
    pub one_sided: Pair<u64>,
}

/// The roll-ups of one collection on one platform.
pub struct Rollups<'a> {
    pub platform: &'a str,
    pub collection: &'a str,
    /// Each has at least two groups, or a group of several functions. The largest change comes first.
    pub groupings: Vec<(Grouping, Vec<Group>)>,
    net: i128,
    pub inlined: Vec<&'a Inlined>,
}

/// A function or a datum, with its size on each side that has it.
struct Item<'a> {
    name: &'a str,
    file: &'a str,
    bytes: Pair<Option<u64>>,
    is_function: bool,
}

impl<'a> Rollups<'a> {
    /// For the result of object code whose size changed most, since other platforms would say the same again.
    pub(super) fn of(asm: &[&'a Merged]) -> Option<Rollups<'a>> {
        let net = |items: &[Item<'_>]| {
            items.iter().map(|item| item.bytes.map(Option::unwrap_or_default).delta()).sum::<i128>()
        };
        let results =
            asm.iter().filter(|merged| merged.measurement.image.is_some()).map(|&merged| (merged, items(merged)));
        let (merged, items) = results.min_by_key(|(_, items)| Reverse((net(items).abs(), items.len())))?;
        let groupings = [Grouping::Namespace, Grouping::File, Grouping::Generic].map(|by| (by, groups(&items, by)));
        let is_listed = |inlined: &&Inlined| {
            merged.measurement.one_sided.iter().any(|it| it.side == inlined.side && it.name == inlined.name)
        };
        Some(Rollups {
            platform: &merged.measurement.platform,
            collection: &merged.measurement.collection,
            groupings: groupings
                .into_iter()
                .filter(|(_, groups)| groups.len() > 1 || groups.iter().any(|group| group.functions() > 1))
                .collect(),
            net: net(&items),
            inlined: merged.measurement.image.iter().flat_map(|image| &image.inlined).filter(is_listed).collect(),
        })
    }

    /// A group of several functions that makes most of the net change, and that came or went or is a small part of all.
    pub fn dominant(&self) -> Option<&Group> {
        self.groupings.iter().find_map(|(_, groups)| {
            let first = groups.first()?;
            let net = first.bytes.delta();
            let is_most = net.signum() == self.net.signum() && net.abs() * 2 > self.net.abs();
            (is_most
                && first.functions() > 1
                && (first.changed == 0 || first.functions() * 2 < groups.iter().map(Group::functions).sum()))
            .then_some(first)
        })
    }
}

impl Group {
    pub fn functions(&self) -> u64 {
        self.changed + self.one_sided.base + self.one_sided.diff
    }
}

fn items(merged: &Merged) -> Vec<Item<'_>> {
    let measurement = &merged.measurement;
    let changed = measurement.methods.iter().map(|method| {
        let file = method.file.as_deref().unwrap_or_default();
        Item { name: &method.name, file, bytes: method.bytes.map(|bytes| Some(bytes.into())), is_function: true }
    });
    let one_sided = measurement.one_sided.iter().map(|method| {
        let bytes = Pair::only(method.side, method.bytes.into());
        Item { name: &method.name, file: &method.file, bytes, is_function: true }
    });
    let data = measurement.image.iter().flat_map(|image| &image.data);
    let data = data.map(|datum| Item { name: &datum.name, file: &datum.file, bytes: datum.bytes, is_function: false });
    changed.chain(one_sided).chain(data).collect()
}

fn groups(items: &[Item<'_>], by: Grouping) -> Vec<Group> {
    let mut groups = BTreeMap::<String, Group>::new();
    for item in items {
        let key = match by {
            Grouping::File => Some(item.file.to_owned()),
            Grouping::Namespace => namespace(item.name).map(str::to_owned),
            Grouping::Generic => generic_name(item.name).filter(|_| item.is_function),
        };
        let Some(group) = key.map(|key| groups.entry(key).or_default()) else { continue };
        group.bytes += item.bytes.map(Option::unwrap_or_default);
        match Side::BOTH.into_iter().find(|&side| item.bytes[side.other()].is_none()) {
            Some(side) => group.one_sided[side] += u64::from(item.is_function),
            None => group.changed += u64::from(item.is_function),
        }
    }
    let groups = groups.into_iter().map(|(name, group)| Group { name, ..group });
    let mut groups: Vec<_> = groups.filter(|group| by != Grouping::Generic || group.functions() > 1).collect();
    groups.sort_by_key(|group| Reverse(group.bytes.delta().abs()));
    // A single group is only the file that was compared, unless it is a member of an archive.
    if by == Grouping::File && groups.len() == 1 && !groups[0].name.ends_with(')') { Vec::new() } else { groups }
}

/// `icu` of `vtable for icu::Locale`, and `alloc` of `<&alloc::vec::Vec<u8> as core::fmt::Debug>::fmt`.
fn namespace(name: &str) -> Option<&str> {
    let before = name.trim_start_matches(['<', '&', '*']).split_once("::")?.0;
    let before = Some(before).filter(|before| !before.contains(['<', '(', '{']))?;
    before.rsplit(' ').next().filter(|word| !word.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_give_their_namespace() {
        for (name, outermost) in [
            ("parse", None),
            ("icu::Locale::init(char const*)", Some("icu")),
            ("vtable for icu::Locale", Some("icu")),
            ("f(std::string)", None),
            ("sort<std::less<int> >(int*)", None),
            ("<&alloc::vec::Vec<u8> as fmt::Debug>::fmt", Some("alloc")),
        ] {
            assert_eq!(namespace(name), outermost, "{name}");
        }
    }
}
