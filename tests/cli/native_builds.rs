//! Builds the fixtures' sources with the machine's own compiler, which Rust needs on Linux in any case.
#![cfg(target_os = "linux")]

use std::process::Command;

use proptest::prelude::*;
use proptest::sample::subsequence;
use proptest::test_runner::TestRunner;

use crate::native::{changed, compare};
use crate::support::*;

/// Each source file, with the one function that each of its edits changes.
const SOURCES: [(&str, &[&str]); 4] = [
    ("main", &["audit"]),
    ("prices", &["discount", "with_tax", "weekday"]),
    ("stock", &["clamp", "restock", "release"]),
    ("words", &["greet", "describe"]),
];

fn cc(scratch: &Scratch, flags: &str, args: &[&str]) {
    let output = Command::new("cc").current_dir(scratch.path("")).args(flags.split(' ')).args(args).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

fn build(scratch: &Scratch, flags: &str, order: &[usize], edits: &[&str], program: &str) {
    let compile = |&at: &usize| {
        let (source, functions) = SOURCES[at];
        let own: Vec<_> = functions.iter().filter(|it| edits.contains(it)).map(|it| format!("-DEDIT_{it}")).collect();
        let (path, object) = (fixture(&format!("native/src/{source}.c")), format!("{source}{}.o", own.concat()));
        if !scratch.path(&object).exists() {
            let own: Vec<_> = own.iter().map(String::as_str).collect();
            cc(scratch, flags, &[&["-w", "-c", &path, "-o", &object], &own[..]].concat());
        }
        object
    };
    let objects: Vec<_> = order.iter().map(compile).collect();
    cc(scratch, flags, &[vec!["-o", program], objects.iter().map(String::as_str).collect()].concat());
}

#[test]
fn any_order_of_linking_shows_exactly_the_edits() {
    let all: Vec<&str> = SOURCES.iter().flat_map(|(_, functions)| *functions).copied().collect();
    for flags in [
        "-O2 -fPIE -pie",
        "-O2 -fno-pie -no-pie",
        "-O3 -fPIC -shared",
        "-Os -ffunction-sections -fdata-sections -Wl,--gc-sections",
        "-O0",
    ] {
        let scratch = Scratch::new();
        build(&scratch, flags, &[0, 1, 2, 3], &[], "base");
        let cases = (Just(vec![0, 1, 2, 3]).prop_shuffle(), subsequence(all.clone(), 0..4));
        let outcome = TestRunner::new(seeded(5)).run(&cases, |(order, mut edits)| {
            build(&scratch, flags, &order, &edits, "diff");
            let report = compare(&scratch, "base", "diff", &[]);
            edits.sort();
            prop_assert_eq!(report.verdict().0, if edits.is_empty() { "no-diffs" } else { "diffs" });
            prop_assert_eq!(changed(&report), edits);
            Ok(())
        });
        outcome.unwrap_or_else(|failure| panic!("{flags}: {failure}"));
    }
}
