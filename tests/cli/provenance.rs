//! What was compared, from flags and logs.

use crate::support::*;

const WANTED: &str = "1b9551b000000000000000000000000000000000";
const USED: &str = "9cd1a32000000000000000000000000000000000";

#[test]
fn a_stale_baseline_is_found_in_every_form_of_log() {
    let between = "2".repeat(40);
    let warned = "Warning: the baseline found is not built with the first git hash with JIT code changes; there may be extraneous diffs";
    for (log, age) in [
        (
            format!("[21:50:55] try 1: {WANTED}\n\n[21:50:56] try 2: {between}\ntry 3: {USED}\n{warned}\n"),
            "2 JIT commits older",
        ),
        (
            format!("2026-01-02T03:04:05.1234567Z [21:50:55] 1: {WANTED}\r\n[21:50:55] 2: {USED}\r\n"),
            "1 JIT commit older",
        ),
        (format!("[10:00:02] try 1: {WANTED}\r[10:00:03] try 2: {USED}\r"), "1 JIT commit older"),
        (format!("try 1: {WANTED}\ntry 2: {USED}\nBaseline hash: {between}\ntry 1: {WANTED}\n"), "1 JIT commit older"),
        (
            format!("1: {WANTED}\nUsing baseline C:\\spmi\\basejit\\{USED}.windows.x64.Checked\\clrjit.dll\n"),
            "not the one wanted",
        ),
    ] {
        let scratch = Scratch::new();
        scratch.write("setup.log", &log);
        let (with_log, without) =
            (scratch.collect_rows(&[row(9, 8)], &["--log", "setup.log"]), scratch.collect_rows(&[row(9, 8)], &[]));
        for report in [scratch.summarize(&[&with_log]), scratch.summarize(&[&without, "--log", "setup.log"])] {
            assert_eq!(report.codes(), ["stale-baseline"], "{log}");
            assert_has(report.unfolded(), &[age, "used `9cd1a32`, wanted `1b9551b`", "Warning: stale baseline"]);
        }
    }
}

#[test]
fn a_fresh_baseline_gives_no_warning_and_is_recorded() {
    let scratch = Scratch::new();
    let guid = "12345678-aaaa-bbbb-cccc-123456789012";
    let hashes = format!("Current hash: {USED}\nBaseline hash: {}\ntry 1: {WANTED}\n", "a".repeat(40));
    scratch.write("a.log", format!("{hashes}Using JIT/EE Version from mcs: {guid}\n"));
    let job = scratch
        .collect_rows(&[row(9, 9)], &["--log", "a.log", "--base-commit", "1B9551B", "--diff-jit-option", "JitX=1"]);
    let report = scratch.summarize(&[&job]);
    assert_eq!(report.codes(), [""; 0]);
    assert_has(&report.markdown, &["Compared `9cd1a32` with base `1B9551B`.", guid, "Diff JIT options: `JitX=1`"]);
}

#[test]
fn builds_that_do_not_match_are_warned_of() {
    let scratch = Scratch::new();
    let warnings = "Warning: Different compilers used for base and diff JITs. Results may be misleading.\n  Base JIT's compiler: Clang 18\n  \
        Diff JIT's compiler: GCC 12\nWarning: Diff JIT was compiled with native PGO. Results may be misleading.\n";
    scratch.collect_rows(&[row(9, 9)], &["--jit-ee-guid", "one", "--log", scratch.write("tp.log", warnings)]);
    scratch.collect_rows(&[row(9, 9)], &["--jit-ee-guid", "two", "--platform", "osx-arm64"]);
    let report = scratch.summarize(&["jobs", "--fail-on", "warnings"]);
    assert_eq!((report.codes(), report.code), (vec!["mixed-builds", "different-compilers", "native-pgo"], 1));
    assert_has(report.warning("mixed-builds"), &["one (linux-x64), two (osx-arm64)"]);
}

#[test]
fn a_log_that_tells_of_a_crash_forbids_the_all_clear() {
    for line in [
        "Skipping merging CSV from child 3 due to result code 139",
        "[01:02:03] General fatal error, please check the log",
    ] {
        let scratch = Scratch::new();
        let log = scratch.write("run.log", line);
        let (with_log, without) =
            (scratch.collect_rows(&[row(9, 9)], &["--log", log]), scratch.collect_rows(&[row(9, 9)], &[]));
        for report in [scratch.summarize(&[&with_log]), scratch.summarize(&[&without, "--log", log])] {
            assert_eq!((report.codes(), report.verdict()), (vec!["absent-contexts"], ("incomplete", 1)));
        }
    }
}
