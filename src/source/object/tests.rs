//! Tests that need more runs, or more of the inside, than the command allows.

use std::ops::Range;

use object::read::archive::ArchiveFile;
use object::{File, Object, ObjectKind, ObjectSection};
use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::{Files, Map, Show, changes};
use crate::compare::{self, Rules};
use crate::model::{Pair, Side};

const FIXTURES: &[&str] = &[
    "elf-x64/base", "elf-x86/base", "elf-arm64/base", "macho-x64/base", "macho-arm64/base", "coff-x64/base",
    "elf-riscv64/base", "rust-v0/base", "macho-chained/base", "hints/near-0", "managed/arm64-base",
    "managed/x86_64-base", "other/far-first", "other/stripped-base", "pe-x64/base.dll", "pe-x86/base.dll",
];

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/fixtures/native/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// Goes through all that a run does with two files, and returns whether they were proved equal.
fn is_all_clear(base: &[u8], diff: &[u8]) -> bool {
    let Ok(files) = Files::read(Pair::new(Some(base), Some(diff)), Pair::default(), false) else { return false };
    let sides = files.compared.as_ref();
    let rules = Rules::default();
    let map = Map::new(sides, &[]);
    let show = Show::new(sides, Some(&map));
    for &ids in map.pairs().iter().filter(|ids| sides.base[ids.base].is_code()) {
        if let Some(Pair { base, diff }) =
            map.difference(ids).and_then(|references| show.changed_function(ids, references))
        {
            let listings =
                Pair::new(show.listing(Side::Base, ids.base, "", base), show.listing(Side::Diff, ids.diff, "", diff));
            compare::describe(listings.as_ref(), rules, Vec::new());
            compare::diff(listings.as_ref(), rules, &[]);
        }
    }
    for side in Side::BOTH {
        for id in map.one_sided(side).filter(|&id| sides[side][id].is_code()) {
            compare::diff_of_one_side(side, &show.listing(side, id, "", show.function(side, id)), rules);
        }
    }
    for change in changes::data(sides, &map, false).0 {
        show.describe(&change);
        show.values(&change);
    }
    files.proof.holds()
}

/// Where a file has the sections that it loads, as the `object` crate alone says. A program's headers count too.
fn loaded(whole: &[u8]) -> Vec<Range<usize>> {
    let members =
        ArchiveFile::parse(whole).map(|archive| archive.members().map(|it| it.unwrap().data(whole).unwrap()).collect());
    let mut ranges = Vec::new();
    for member in members.unwrap_or(vec![whole]) {
        let file = File::parse(member).unwrap();
        let start = whole.element_offset(&member[0]).unwrap();
        // A PE's `.rdata` also holds the build's id.
        let is_pe = member.starts_with(b"MZ");
        let mut sections: Vec<_> = file.sections().map(|it| (it.name().unwrap(), it.kind(), it.file_range())).collect();
        sections.retain(|&(name, kind, _)| {
            use object::SectionKind::{Debug, DebugString, Linker, Metadata, Other, OtherString};
            let is_unloaded = matches!(kind, Debug | DebugString | Linker | Metadata | Other | OtherString);
            (!is_unloaded
                || name.starts_with(".dyn")
                || file.kind() != ObjectKind::Relocatable && name.starts_with(".rel"))
                && !name.contains("build-id")
                && !name.contains("addrsig")
                && !(is_pe && name == ".rdata")
        });
        let header = (file.kind() != ObjectKind::Relocatable && !is_pe).then_some((16, 12));
        // A program header of 64-bit ELF has its addresses and sizes after its offset.
        let count = if member.starts_with(b"\x7fELF\x02") { member[56] } else { 0 };
        let segments = (0..u64::from(count)).flat_map(|index| [(64 + 56 * index, 8), (64 + 56 * index + 16, 40)]);
        let all = sections
            .into_iter()
            .filter_map(|section| section.2)
            .chain(header)
            .chain(segments)
            .filter(|&(_, size)| size > 0);
        ranges.extend(all.map(|(offset, size)| start + offset as usize..start + (offset + size) as usize));
    }
    ranges
}

fn damage() -> impl Strategy<Value = Vec<u8>> {
    let extremes = [&[0][..], &[1], &[0x80], &[0xff], &[0; 8], &[0xff; 4], &[0xff; 8], &[0xff, 0xff, 0xff, 0x7f]];
    prop_oneof![prop::collection::vec(any::<u8>(), 1..4), select(extremes.map(<[u8]>::to_vec).to_vec())]
}

proptest! {
    // Set OBJECT_CASES to search for longer.
    #![proptest_config(crate::seeded(std::env::var("OBJECT_CASES").map_or(400, |cases| cases.parse().unwrap())))]

    #[test]
    fn damage_is_never_a_panic_or_a_false_all_clear(
        name in select(FIXTURES),
        blows in prop::collection::vec((any::<Index>(), damage()), 1..12),
    ) {
        let whole = fixture(name);
        let mut damaged = whole.clone();
        // Long runs of zeros are only filling.
        let used = Vec::from_iter((0..whole.len() - 8).filter(|&at| whole[at.saturating_sub(8)..at + 8] != [0; 16]));
        for (at, bytes) in blows {
            let at = *at.get(&used);
            damaged[at..at + bytes.len()].copy_from_slice(&bytes);
        }
        let is_loaded_the_same = loaded(&whole).into_iter().all(|range| whole[range.clone()] == damaged[range]);
        prop_assert!(!is_all_clear(&whole, &damaged) || is_loaded_the_same);
    }

    #[test]
    fn no_flipped_loaded_bit_is_an_all_clear(name in select(FIXTURES), section: Index, byte: Index, bit in 0..8_u8) {
        let whole = fixture(name);
        let section = section.get(&loaded(&whole)).clone();
        let mut flipped = whole.clone();
        let at = section.start + byte.index(section.len());
        flipped[at] ^= 1 << bit;
        prop_assert!(!is_all_clear(&whole, &flipped), "{name} at {at:#x}");
    }
}

#[test]
fn no_flipped_bit_of_an_objects_relocations_is_an_all_clear() {
    let whole = fixture("other/loads-53");
    let (offset, size) = File::parse(&*whole).unwrap().section_by_name(".rela.text").unwrap().file_range().unwrap();
    for (at, bit) in (offset..offset + size.min(48)).flat_map(|at| [0, 3, 7].map(|bit| (at as usize, bit))) {
        let mut flipped = whole.clone();
        flipped[at] ^= 1 << bit;
        assert!(!is_all_clear(&whole, &flipped), "{at:#x}");
    }
}

#[test]
fn another_layout_hides_no_flipped_bit_of_a_constant() {
    let base = fixture("elf-x64/base");
    let moved = fixture("elf-x64/moved");
    let (offset, size) = File::parse(&*moved).unwrap().section_by_name(".rodata").unwrap().file_range().unwrap();
    for at in (offset as usize..(offset + size) as usize).filter(|&at| moved[at] != 0).step_by(3) {
        let mut flipped = moved.clone();
        flipped[at] ^= 1 << (at % 8);
        let files = Files::read(Pair::new(Some(&base), Some(&flipped)), Pair::default(), false).unwrap();
        let map = Map::new(files.compared.as_ref(), &[]);
        let is_listed = map.pairs().iter().any(|&ids| map.difference(ids).is_some());
        assert!(is_listed || !changes::data(files.compared.as_ref(), &map, false).0.is_empty(), "{at:#x}");
    }
}

#[test]
fn every_byte_of_a_section_is_in_one_piece() {
    for name in FIXTURES {
        let bytes = fixture(name);
        for unit in Files::read(Pair::new(Some(&bytes), None), Pair::default(), false).unwrap().compared.base.units {
            let mut parts: Vec<_> = unit.pieces.iter().flat_map(|piece| piece.extent().0).collect();
            parts.sort_by_key(|part| part.start);
            assert!(parts.windows(2).all(|pair| pair[0].end <= pair[1].start), "{name}");
            let sizes = unit.image.sections.iter().map(|section| section.size);
            assert_eq!(parts.iter().map(|part| part.end - part.start).sum::<u64>(), sizes.sum::<u64>(), "{name}");
        }
    }
}

/// Holds our instructions against objdump's, in this very test program or in the file that OBJECT_FILE names.
#[cfg(target_os = "linux")]
#[test]
fn instructions_agree_with_objdump() {
    let path = std::env::var_os("OBJECT_FILE").map_or_else(|| std::env::current_exe().unwrap(), Into::into);
    let bytes = std::fs::read(&path).unwrap();
    let files = Files::read(Pair::new(Some(&bytes), None), Pair::default(), false).unwrap();
    let program = &files.compared.base;
    let show = Show::new(files.compared.as_ref(), None);
    let count = if std::env::var_os("OBJECT_FILE").is_some() { usize::MAX } else { 400 };
    let functions: Vec<_> = program.functions().filter(|&id| program[id].cold.is_empty()).take(count).collect();
    let is_x86 = program.units[0].image.platform.contains("-x");
    let mut objdump = std::process::Command::new(std::env::var("OBJDUMP").unwrap_or("objdump".to_owned()));
    objdump.args(["-dz", "--no-show-raw-insn"]).args(is_x86.then_some("-Mintel"));
    let end = functions.iter().map(|&id| program[id].range.end).max().unwrap();
    let output = objdump.arg(format!("--stop-address={end}")).arg(&path).output().unwrap();
    let theirs: std::collections::BTreeMap<u64, &str> = str::from_utf8(&output.stdout)
        .unwrap()
        .lines()
        .filter_map(|line| line.split_once(":\t"))
        .filter_map(|(address, text)| Some((u64::from_str_radix(address.trim(), 16).ok()?, text)))
        .collect();
    let mut all = 0;
    let mut unlike = Vec::new();
    for function in functions {
        let text = show.function(Side::Base, function).text;
        let ours: Vec<_> =
            text.lines().filter(|line| line.starts_with(' ') && !line.trim_start().starts_with("dd ")).collect();
        let theirs: Vec<_> = theirs.range(program[function].range.clone()).map(|(_, text)| *text).collect();
        all += theirs.len();
        assert_eq!(ours.len(), theirs.len(), "{}", show.name(Side::Base, function));
        let pairs = ours.into_iter().zip(theirs).map(|(ours, theirs)| [ours, theirs].map(mnemonic));
        unlike.extend(pairs.filter(|[ours, theirs]| ours != theirs).map(|pair| pair.join(" ")));
    }
    let count = unlike.len();
    unlike.sort();
    unlike.dedup();
    println!("{count} of {all} differ: {unlike:?}");
    assert!(all > 1000 && count * 500 < all);
}

/// The mnemonic of a line, without prefixes, and in one spelling where objdump's and ours differ.
#[cfg(target_os = "linux")]
fn mnemonic(line: &str) -> &str {
    let prefixes = ["data16", "cs", "rex.W", "notrack", "addr32"];
    match line.split_whitespace().find(|word| !prefixes.contains(word)).unwrap_or_default() {
        "xchg" if line.ends_with("ax,ax") => "nop",
        "movabs" => "mov",
        "b.cc" => "b.lo",
        "b.cs" => "b.hs",
        other => other,
    }
}
