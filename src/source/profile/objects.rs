//! Pairs two sides' functions by object and name.

use std::collections::BTreeMap;

use wildmatch::WildMatch;

use super::{Costs, names};
use crate::model::{Cost, Pair, ProfileEntry, Side};
use crate::source::object::names::without_clone;

/// By object and then by function, each side's function and its clones.
type Objects<'a> = BTreeMap<String, BTreeMap<String, Pair<Vec<Member<'a>>>>>;

/// A function or one of its clones, on one side.
struct Member<'a> {
    spelled: &'a str,
    /// Without hashes and numbers, as in `f.isra`.
    name: String,
    cost: u64,
}

impl Member<'_> {
    /// The name of its row. A clone keeps its spelling, unless it pairs with a renumbered clone or a lone member.
    fn row<'a>(&'a self, function: &'a str, family: &Pair<Vec<Member<'_>>>, side: Side) -> &'a str {
        let others = &family[side.other()];
        // `f.part` is only the piece of `f` that was not inlined, so its cost is not that of `f`.
        let is_whole =
            |members: &[Member<'_>]| matches!(members, [only] if !only.name[function.len()..].contains(".part"));
        if self.name == function {
            function
        } else if others.iter().any(|other| other.spelled == self.spelled) {
            self.spelled
        } else if others.iter().any(|other| other.name == self.name) {
            &self.name
        } else if is_whole(&family[side]) && is_whole(others) {
            function
        } else {
            self.spelled
        }
    }
}

/// Whether any code ran in an object that `wanted` names.
pub fn holds_object(costs: &Costs, wanted: &str) -> bool {
    costs.0.keys().any(|path| is_wanted(path, wanted))
}

/// `wanted` may be a path, and may have `*` and `?`.
fn is_wanted(path: &str, wanted: &str) -> bool {
    !path.is_empty() && WildMatch::new_case_insensitive(&names::object(wanted)).matches(&names::object(path))
}

/// Every function of either side, or only those of the objects that `wanted` names.
pub fn pair_functions(costs: Pair<&Costs>, wanted: Option<&str>) -> Vec<ProfileEntry> {
    let mut objects = Objects::new();
    for side in Side::BOTH {
        for (path, functions) in costs[side].0.iter().filter(|(path, _)| wanted.is_none_or(|it| is_wanted(path, it))) {
            let families = objects.entry(names::object(path)).or_default();
            for (spelled, &cost) in functions {
                let name = names::function(spelled);
                families.entry(without_clone(&name).to_owned()).or_default()[side].push(Member { spelled, name, cost });
            }
        }
    }
    join_renamed(&mut objects);
    let mut rows = BTreeMap::<(&str, &str), Pair<u64>>::new();
    for (object, families) in &objects {
        for ((function, family), side) in families.iter().flat_map(|family| Side::BOTH.map(|side| (family, side))) {
            for member in &family[side] {
                *rows.entry((object, member.row(function, family, side))).or_default() += Pair::on(side, member.cost);
            }
        }
    }
    let entry = |((object, name), value): ((&str, &str), _)| ProfileEntry {
        object: (!object.is_empty()).then(|| object.into()),
        name: name.into(),
        cost: Cost { value, ..Cost::default() },
    };
    rows.into_iter().filter(|(_, value)| !value.is_zero()).map(entry).collect()
}

/// Two builds are often kept as `cc-old` and `cc-new`. An object that only the base has takes the name of one that
/// only the diff has, if most of their functions are the same.
fn join_renamed(objects: &mut Objects<'_>) {
    let only_in = |objects: &Objects<'_>, side: Side| -> Vec<String> {
        let one_sided =
            objects.iter().filter(|(_, functions)| functions.values().all(|family| family[side.other()].is_empty()));
        one_sided.map(|(object, _)| object.clone()).collect()
    };
    let gone = only_in(objects, Side::Base);
    let mut new = only_in(objects, Side::Diff);
    new.retain(|object| !gone.contains(object));
    for old in gone {
        let is_same = |new: &String| {
            let shared = objects[&old].keys().filter(|name| !name.is_empty() && objects[new].contains_key(*name));
            shared.count() * 2 > objects[&old].len().max(objects[new].len())
        };
        let Some(at) = new.iter().position(is_same) else { continue };
        let functions = objects.remove(&old).unwrap_or_default();
        let renamed = objects.entry(new.remove(at)).or_default();
        functions.into_iter().for_each(|(name, family)| renamed.entry(name).or_default().base = family.base);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paired(base: &[(&str, &str, u64)], diff: &[(&str, &str, u64)], wanted: Option<&str>) -> Vec<String> {
        let costs = Pair::new(base, diff).map(|rows| {
            let mut costs = Costs::default();
            rows.iter().for_each(|(object, name, cost)| costs.add(object, name, *cost));
            costs
        });
        let show = |ProfileEntry { object, name, cost }| {
            format!("{} {} {} {}", &*object.unwrap(), &*name, cost.value.base, cost.value.diff)
        };
        pair_functions(costs.as_ref(), wanted).into_iter().map(show).collect()
    }

    #[test]
    fn functions_pair_by_file_name_and_unnamed_code_is_one_row() {
        let base = [("/a/jit.so", "f", 1), ("/a/jit.so", "0x10", 2), ("/a/jit.so", "0x20", 3), ("/libc.so", "f", 9)];
        let diff = [("/b/jit.so", "f", 4), ("/b/jit.so", "0x30", 5), ("/libc.so", "f", 9)];
        assert_eq!(paired(&base, &diff, None), ["jit.so  5 5", "jit.so f 1 4", "libc.so f 9 9"]);
        assert_eq!(paired(&base, &diff, Some("out/LIBC*")), ["libc.so f 9 9"]);
    }

    #[test]
    fn clones_pair_where_that_is_unique() {
        let base = [
            ("cc", "f.isra.0", 1),
            ("cc", "g.part.0", 2),
            ("cc", "h.isra.1", 3),
            ("cc", "k", 7),
            ("cc", "k.part.0", 8),
        ];
        let diff = [("cc", "f", 4), ("cc", "g.part.0", 5), ("cc", "h.isra.2", 6), ("cc", "k", 9)];
        assert_eq!(
            paired(&base, &diff, None),
            ["cc f 1 4", "cc g.part.0 2 5", "cc h.isra 3 6", "cc k 7 9", "cc k.part.0 8 0"]
        );
        assert_eq!(paired(&[("cc", "g.part.0", 2)], &[("cc", "g", 3)], None), ["cc g 0 3", "cc g.part.0 2 0"]);
    }

    #[test]
    fn a_binary_under_another_name_pairs_if_its_functions_do() {
        let base = [("cc-old", "f.isra.0", 1), ("cc-old", "g", 2), ("libz.so", "inflate", 3)];
        let diff = [("cc-new", "f.isra.1", 4), ("cc-new", "g", 5), ("libzstd.so", "unpack", 6)];
        let expected = ["cc-new f.isra 1 4", "cc-new g 2 5", "libz.so inflate 3 0", "libzstd.so unpack 0 6"];
        assert_eq!(paired(&base, &diff, None), expected);
    }
}
