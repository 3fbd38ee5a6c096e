//! What differs between two files that no proof holds for: functions, data, and whatever else cannot be explained.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashSet;
use rayon::prelude::*;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::format::{self, Fact, Opaque};
use super::image::{Image, Section, SectionKind};
use super::map::{Map, Span};
use super::names::{self, digest};
use super::pieces::{Binary, Id, Kind};
use crate::model::{self, Pair, Side};

/// An object's sections of these names, and of these names with a suffix, go into one section of a program.
const OUTPUT_SECTIONS: [&str; 17] = [
    ".text", ".rodata", ".data.rel.ro", ".data", ".bss", ".tdata", ".tbss", ".srodata", ".sdata", ".sbss",
    ".gcc_except_table", ".init_array", ".fini_array", ".ctors", ".dtors", ".ARM.exidx", ".ARM.extab",
];

/// A difference that is in no function's code.
pub enum DataChange<'c> {
    /// A named datum or an unnamed variable, on the sides that have it.
    Piece(Pair<Option<Id>>),
    /// The unwind and exception entries of two functions whose code agrees.
    Unwind(Pair<Id>),
    /// All the unexplained bytes of one member's sections of one name.
    Unexplained(Pair<Vec<Span>>),
    /// What the linker's tables and the headers say.
    Facts(Pair<Vec<String>>),
    /// Something that could be compared only as it stands.
    Bytes { name: String, bytes: Pair<Option<&'c [u8]>> },
}

/// The differences that are in no function's code, and the [`model::Image::linkage_change`].
pub fn data<'c>(sides: Pair<&'c Binary<'c>>, map: &Map<'_>, has_listed_function: bool) -> (Vec<DataChange<'c>>, u32) {
    let mut changes = Vec::new();
    for &ids in map.pairs() {
        match (sides.base[ids.base].kind, map.difference(ids)) {
            (Kind::Function, None) if map.unwind_entries_differ(ids) => changes.push(DataChange::Unwind(ids)),
            (Kind::Function, _) | (_, None) => {}
            _ => changes.push(DataChange::Piece(ids.map(Some))),
        }
    }
    for side in Side::BOTH {
        let lone = map.one_sided(side).filter(|&id| sides[side][id].kind == Kind::Datum);
        changes.extend(lone.map(|id| DataChange::Piece(Pair::only(side, id))));
    }
    let unexplained = map.unexplained().grouped(|side, span| {
        let section = sides[side].section(span.id);
        // Unloaded sections, such as a processor's attributes, change alike in every member, so they are listed once.
        let member = (section.kind != SectionKind::Unloaded).then_some(&sides[side].unit(span.id).image.member);
        (member, output_name(section))
    });
    changes.extend(unexplained.into_values().map(DataChange::Unexplained));
    // An unnamed variable is taken to end where the next starts, so its size counts only if nothing else changed.
    if changes.is_empty() && !has_listed_function {
        let is_resized = |ids: &&Pair<Id>| {
            let pieces = Pair::of(|side| &sides[side][ids[side]]);
            let has_more =
                |side: Side| !sides[side].unit(ids[side]).may_be_padding(pieces[side], pieces[side.other()].size());
            pieces.base.kind == Kind::Unnamed && (has_more(Side::Base) || has_more(Side::Diff))
        };
        changes.extend(map.pairs().iter().filter(is_resized).map(|ids| DataChange::Piece(ids.map(Some))));
    }
    let nothing_else_differs = changes.is_empty() && !has_listed_function;
    let images = sides.map(|side| Vec::from_iter(side.units.iter().map(|unit| &unit.image)));
    let facts = images.as_ref().map(|all| all.par_iter().flat_map_iter(|it| format::facts(it)).collect::<Vec<_>>());
    // Members that were proved equal are missing here, but their facts would cancel out.
    let checksums = facts.as_ref().map(|facts| facts.par_iter().map(checksum).reduce(|| 0, u32::wrapping_add));
    let facts = differing_facts(sides, facts, map, nothing_else_differs);
    if facts.differs() {
        changes.push(DataChange::Facts(facts));
    } else if nothing_else_differs && !map.has_moved() && !images.as_ref().map(|images| layout(images)).differs() {
        changes.extend(images.base.iter().zip(&images.diff).flat_map(|(base, diff)| in_place(Pair::new(base, diff))));
    }
    (changes, checksums.diff.wrapping_sub(checksums.base))
}

fn checksum(fact: &Fact) -> u32 {
    let shown = names::is_rust(&fact.symbol).then(|| names::show(&fact.symbol).into_bytes());
    xxh3_64_with_seed(shown.as_ref().unwrap_or(&fact.symbol), xxh3_64(fact.words.as_bytes())) as u32
}

/// What only one side's tables say, less what follows from a function or a datum that is listed as added or removed.
/// Imports and the flags of sections follow from most changes, so they count only if nothing else differs.
fn differing_facts(
    sides: Pair<&Binary<'_>>,
    mut all: Pair<Vec<Fact>>,
    map: &Map<'_>,
    nothing_else_differs: bool,
) -> Pair<Vec<String>> {
    let facts = Pair::of(|side| {
        let sections = sides[side].units.iter().filter(|_| nothing_else_differs).flat_map(|unit| &unit.image.sections);
        let flags = sections.map(|it| format!("section {}, with flags {:#x}", output_name(it), it.linkage.flags));
        let facts = all[side].drain(..).filter(|fact| nothing_else_differs || !fact.is_import);
        HashSet::from_iter(facts.chain(flags.map(|words| Fact { words, ..Fact::default() })))
    });
    let lines = Pair::of(|side| {
        let is_listed = |id, key| map.partner(side, id).is_none_or(|it| !sides[side.other()][it].has_key(key));
        let named = sides[side].ids().filter(|&id| sides[side][id].keys().next().is_some_and(|key| is_listed(id, key)));
        let listed: HashSet<u64> = named.flat_map(|id| sides[side][id].keys()).collect();
        let own = facts[side]
            .difference(&facts[side.other()])
            .filter(|fact| nothing_else_differs || !listed.contains(&names::key(&fact.symbol)));
        // A file that only one side has needs no words on how it is loaded.
        let own = own.filter(|_| nothing_else_differs || !sides[side.other()].units.is_empty());
        let worded = |fact: &Fact| format!("{} {}", fact.words, names::show(&fact.symbol)).trim_end().to_owned();
        BTreeSet::from_iter(own.map(worded))
    });
    Pair::of(|side| lines[side].difference(&lines[side.other()]).cloned().collect())
}

/// A digest of where the sections and the symbols are, and of what they are called.
fn layout(images: &[&Image<'_>]) -> Vec<u64> {
    let of_image = |image: &&Image<'_>| {
        let sections = image.sections.iter().map(|section| digest((section.name, section.address, section.size)));
        let symbols =
            image.symbols.iter().filter(|symbol| symbol.is_named()).map(|it| digest((it.spelling, it.address)));
        sections.chain(symbols).fold(digest(&image.member), u64::wrapping_add)
    };
    images.iter().map(of_image).collect()
}

/// Where nothing moved, no address explains anything, so even padding and the linker's tables must be equal.
fn in_place<'c>(images: Pair<&'c Image<'c>>) -> Vec<DataChange<'c>> {
    let sections = images.base.sections.iter().zip(&images.diff.sections).map(Pair::from);
    let differing = sections
        .filter(|sections| sections.base.bytes != sections.diff.bytes && sections.base.kind != SectionKind::BuildId);
    let mut changes: Vec<_> = differing
        .map(|it| DataChange::Bytes { name: output_name(it.base), bytes: it.map(|it| Some(it.bytes)) })
        .collect();
    if changes.is_empty() {
        let name = match images.base.is_linked {
            true => "headers, or bytes between sections",
            false => "flags of sections, symbols or relocations",
        };
        let differing = images.base.verbatim.iter().zip(&images.diff.verbatim).find(|(base, diff)| base != diff);
        let bytes = differing.map_or(Pair::new(&[][..], &[][..]), |(base, diff)| Pair::new(*base, *diff));
        changes.push(DataChange::Bytes { name: name.to_owned(), bytes: bytes.map(Some) });
    }
    changes
}

/// A linker takes a symbol from the first member that defines it, so another order may give it another definition.
pub fn other_definitions(members: Pair<&[Image<'_>]>) -> Pair<Vec<String>> {
    let names = members.map(|images| Vec::from_iter(images.iter().map(|image| &image.member)));
    let is_reordered = names.differs() && !names.map(BTreeSet::from_iter).differs();
    let first = members.map(|images| {
        let mut first = BTreeMap::new();
        for image in images.iter().filter(|_| is_reordered) {
            for symbol in image.symbols.iter().filter(|symbol| !symbol.is_local) {
                let Some(start) = symbol.address else { continue };
                let bytes = image.bytes_in(&(start..start.saturating_add(symbol.size)));
                first.entry(symbol.spelling).or_insert((&image.member, bytes));
            }
        }
        first
    });
    Pair::of(|side| {
        let is_other = |name, own: &(&String, &[u8])| {
            first[side.other()].get(name).is_some_and(|it| it.0 != own.0 && (it.1 != own.1 || own.1.is_empty()))
        };
        let others = first[side].iter().filter(|&(name, own)| is_other(name, own));
        let taken = |name, member: &String| format!("takes {} from {}", names::show(name), member.escape_debug());
        others.map(|(name, (member, _))| taken(name, member)).collect()
    })
}

/// The differing members that are compared only as bytes. One that holds code comes with the reason it was not read.
pub fn opaque<'c>(sides: Pair<&[Opaque<'c>]>) -> Vec<(DataChange<'c>, Option<&'static str>)> {
    let mut changes = Vec::new();
    for (name, members) in sides.grouped(|_, &member| &member.member) {
        // The members of a Windows import library all have one name.
        let lacking = Pair::of(|side| {
            let theirs: HashSet<&[u8]> = members[side.other()].iter().map(|member| member.bytes).collect();
            Vec::from_iter(members[side].iter().filter(|member| !theirs.contains(member.bytes)))
        });
        for index in 0..lacking.base.len().max(lacking.diff.len()) {
            let pair = lacking.as_ref().map(|members| members.get(index));
            let reason = Side::BOTH.into_iter().find_map(|side| pair[side]?.reason);
            let name = if name.is_empty() { "the whole file".to_owned() } else { format!("member {name}") };
            changes.push((DataChange::Bytes { name, bytes: pair.map(|member| Some(member?.bytes)) }, reason));
        }
    }
    changes
}

/// The name of the section of a program that a section goes into.
pub fn output_name(section: &Section<'_>) -> String {
    let goes_into = |output: &&str| matches!(section.name.strip_prefix(output.as_bytes()), Some([] | [b'.', ..]));
    let stem = || names::printable(section.name.split(|&byte| byte == b'$').next().unwrap_or_default());
    OUTPUT_SECTIONS.into_iter().find(goes_into).map_or_else(stem, str::to_owned)
}

/// The sizes of an image's loaded sections, counted for `side` alone.
pub fn sizes(image: &Image<'_>, side: Side) -> impl Iterator<Item = model::Section> {
    let loaded = image.sections.iter().filter(|section| section.kind != SectionKind::Unloaded && section.size > 0);
    // A section of PE may end in zeros that are not stored.
    let parts = loaded
        .flat_map(|it| [(it, true, it.bytes.len() as u64), (it, false, it.size.saturating_sub(it.bytes.len() as u64))]);
    parts.filter(|&(.., size)| size > 0).map(move |(section, stored, size)| model::Section {
        name: output_name(section),
        stored,
        writable: section.is_writable,
        bytes: Pair::on(side, size),
    })
}
