//! Tests that need more runs, or more of the inside, than the command allows.

use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::{Outcome, Programs};
use crate::compare::{self, Rules};
use crate::model::{Pair, Side};

const FIXTURES: &[&str] = &[
    "elf-x64/base",
    "elf-x86/base",
    "elf-arm64/base",
    "macho-x64/base",
    "macho-arm64/base",
    "coff-x64/base",
    "elf-riscv64/base",
    "rust-v0/base",
    "macho-chained/base",
    "hints/near-0",
    "managed/arm64-base",
    "managed/x86_64-base",
];

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/fixtures/native/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// Whether anything was found to differ, or was refused.
fn is_noticed(base: &[u8], diff: &[u8]) -> bool {
    let Ok(programs) = Programs::read(Pair::new(Some(base), Some(diff))) else { return true };
    let (paired, rules) = (programs.pair(), Rules::default());
    let mut is_noticed = programs.uncovered().diff.bytes > 0;
    for side in Side::BOTH {
        for function in &paired.one_sided[side] {
            compare::diff_of_one_side(side, &programs.listing(side, function), rules);
            is_noticed = true;
        }
    }
    for &functions in &paired.pairs {
        if let Outcome::Changed(listings) = programs.compare(functions) {
            assert_ne!(listings.base.raw, listings.diff.raw);
            compare::describe(listings.as_ref(), rules, Vec::new());
            compare::diff(listings.as_ref(), rules, &[]);
            is_noticed = true;
        }
    }
    let unclaimed = programs.unclaimed(Pair::new(&[], &[]));
    is_noticed | unclaimed.is_some() | !programs.users_of_replacements().is_empty()
}

fn damage() -> impl Strategy<Value = Vec<u8>> {
    let extremes = [&[0][..], &[1], &[0x80], &[0xff], &[0; 8], &[0xff; 4], &[0xff; 8], &[0xff, 0xff, 0xff, 0x7f]];
    prop_oneof![prop::collection::vec(any::<u8>(), 1..4), select(extremes.map(<[u8]>::to_vec).to_vec())]
}

proptest! {
    // Set OBJECT_CASES to search for longer.
    #![proptest_config(crate::seeded(std::env::var("OBJECT_CASES").map_or(300, |cases| cases.parse().unwrap())))]

    #[test]
    fn damage_is_never_a_panic(name in select(FIXTURES), blows in prop::collection::vec((any::<Index>(), damage()), 1..12)) {
        let whole = fixture(name);
        let mut damaged = whole.clone();
        // Long runs of zeros are only filling.
        let used: Vec<usize> = (0..whole.len() - 8).filter(|&at| whole[at.saturating_sub(8)..at + 8] != [0; 16]).collect();
        for (at, bytes) in blows {
            let at = *at.get(&used);
            damaged[at..at + bytes.len()].copy_from_slice(&bytes);
        }
        prop_assert!(!is_noticed(&whole, &damaged) || whole != damaged);
    }

    #[test]
    fn no_changed_bit_of_code_is_hidden(name in select(&FIXTURES[..4]), function: Index, byte: Index, bit in 0..8_u8) {
        let whole = fixture(name);
        let programs = Programs::read(Pair::new(Some(&whole), None)).unwrap();
        let (program, mut changed) = (&programs.sides.base, whole.clone());
        let function = function.get(&program.functions);
        // One bit can turn a call of one `clamp` into a call of the other, which no compiler could do.
        prop_assume!(memchr::memmem::find(&programs.listing(Side::Base, function).raw, b"<clamp>").is_none());
        let code = super::body::bytes_of(program.image(function), &function.extent.parts[0]);
        changed[whole.element_offset(byte.get(code)).unwrap()] ^= 1 << bit;
        prop_assert!(is_noticed(&whole, &changed), "{:#x}", function.extent.start() + byte.index(code.len()) as u64);
    }
}

/// Holds our instructions against objdump's, in this very test program or in the file that OBJECT_FILE names.
#[cfg(target_os = "linux")]
#[test]
fn instructions_agree_with_objdump() {
    let path = std::env::var_os("OBJECT_FILE").map_or_else(|| std::env::current_exe().unwrap(), Into::into);
    let bytes = std::fs::read(&path).unwrap();
    let programs = Programs::read(Pair::new(Some(&bytes), None)).unwrap();
    let program = &programs.sides.base;
    let count = if std::env::var_os("OBJECT_FILE").is_some() { usize::MAX } else { 400 };
    let functions: Vec<_> = program.functions.iter().filter(|it| it.extent.parts.len() == 1).take(count).collect();
    let is_x86 = program.image(functions[0]).decoder != super::image::Decoder::Arm64;
    let mut objdump = std::process::Command::new(std::env::var("OBJDUMP").unwrap_or("objdump".to_owned()));
    objdump.args(["-dz", "--no-show-raw-insn"]).args(is_x86.then_some("-Mintel"));
    let end = functions.iter().map(|function| function.extent.parts[0].end).max().unwrap();
    let output = objdump.arg(format!("--stop-address={end}")).arg(&path).output().unwrap();
    let theirs: std::collections::BTreeMap<u64, &str> = str::from_utf8(&output.stdout)
        .unwrap()
        .lines()
        .filter_map(|line| line.split_once(":\t"))
        .filter_map(|(address, text)| Some((u64::from_str_radix(address.trim(), 16).ok()?, text)))
        .collect();
    let (mut all, mut unlike) = (0, Vec::new());
    for function in functions {
        let listing = programs.listing(Side::Base, function);
        let text = str::from_utf8(&listing.raw[listing.key.end..]).unwrap();
        let ours: Vec<_> =
            text.lines().filter(|line| line.starts_with(' ') && !line.trim_start().starts_with("dd ")).collect();
        let theirs: Vec<_> = theirs.range(function.extent.parts[0].clone()).map(|(_, text)| *text).collect();
        all += theirs.len();
        assert_eq!(ours.len(), theirs.len(), "{}", String::from_utf8_lossy(listing.key()));
        let pairs = ours.into_iter().zip(theirs).map(|(ours, theirs)| [ours, theirs].map(mnemonic));
        unlike.extend(pairs.filter(|[ours, theirs]| ours != theirs).map(|pair| pair.join(" ")));
    }
    let count = unlike.len();
    unlike.sort();
    unlike.dedup();
    println!("{count} of {all} differ: {unlike:?}");
    assert!(all > 1000 && count * 500 < all);
}

/// In one spelling, where there are several.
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
