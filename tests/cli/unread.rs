//! What was not read cannot pass, and what an all-clear leaves out is said.

use crate::support::artifacts::zip_of;
use crate::support::*;

fn method(operation: &str) -> String {
    listing("A:F()", 4, &[&format!("{operation} eax, ecx"), "ret"])
}

/// Two folders with one equal listing each.
fn folders() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("base/a.dasm", method("add"));
    scratch.write("diff/a.dasm", method("add"));
    scratch
}

#[test]
fn code_that_was_not_compared_is_a_gap_unless_it_is_the_same() {
    let after_log = |operation| ("a line of a log\n".repeat(70_000) + &method(operation)).into_bytes();
    for (name, base, diff) in [
        ("program", native::bytes("elf-x64/base"), native::bytes("elf-x64/edited")),
        ("module", b"\0asm1".to_vec(), b"\0asm2".to_vec()),
        ("half-written.o", vec![0; 9], vec![0; 8]),
        ("b.txt", method("add").into(), method("sub").into()),
        ("build.log", after_log("add"), after_log("sub")),
        ("b.dasm.gz", gzip(method("add"))[..30].to_vec(), gzip(method("add"))[..31].to_vec()),
    ] {
        let scratch = folders();
        scratch.write(&format!("base/{name}"), &base);
        let report = |content: &[u8]| {
            scratch.write(&format!("diff/{name}"), content);
            scratch.summarize(&[&scratch.collect(&["--base", "base", "--diff", "diff"])])
        };
        let differing = report(&diff);
        assert_eq!(differing.verdict(), ("incomplete", 1), "{name}");
        assert_has(differing.warning("unread-files"), &[name]);
        let same = report(&base);
        assert_eq!((same.verdict(), same.codes()), (("no-diffs", 0), vec![]), "{name}");
    }
}

#[cfg(unix)]
#[test]
fn litter_in_a_folder_does_not_stop_its_comparison() {
    let scratch = folders();
    for side in ["base", "diff"] {
        std::os::unix::fs::symlink("/nowhere", scratch.path(&format!("{side}/commands.json"))).unwrap();
        std::os::unix::fs::symlink(".", scratch.path(&format!("{side}/include"))).unwrap();
        scratch.write(&format!("{side}/test.gz"), &gzip(side.repeat(99))[..15]);
    }
    let report = scratch.diff(&["base", "diff"]);
    assert_eq!(report.verdict(), ("no-diffs", 0));
    assert_has(report.headline(), &["Set aside: 1 differing file of unknown kind"]);
    std::os::unix::fs::symlink("/nowhere", scratch.path("diff/lost.o")).unwrap();
    assert_has(scratch.diff(&["base", "diff"]).warning("unread-files"), &["lost.o"]);
}

#[test]
fn a_refusal_names_what_the_file_is() {
    let scratch = Scratch::new();
    let files = [scratch.write("base/a.o", "\0asm1"), scratch.write("diff/a.o", "\0asm2")];
    for [base, diff] in [files, ["base", "diff"]] {
        assert_has(&scratch.refused(&["--base", base, "--diff", diff]), &["a.o: this is WebAssembly"]);
    }
}

#[test]
fn raw_results_that_name_no_platform_need_a_job_too() {
    let scratch = Scratch::new();
    scratch.collect_rows(&[row(9, 9)], &[]);
    scratch.write("jobs/demo.mch.csv", csv(&[row(9, 9)]));
    assert_eq!(scratch.summarize(&["jobs"]).verdict(), ("no-diffs", 0));
    scratch.write("jobs/other.mch.csv", csv(&[row(9, 8)]));
    let report = scratch.summarize(&["jobs"]);
    assert_eq!(report.verdict(), ("incomplete", 1));
    assert_has(report.warning("no-result"), &["other.mch.csv"]);
}

#[test]
fn a_zip_with_two_entries_of_one_name_is_a_gap() {
    let scratch = Scratch::new();
    let [a, b] = [8, 9].map(|diff| scratch.read(&scratch.collect_rows(&[row(9, diff)], &[])));
    let mut bytes = zip_of(&[("job-a.json", a.as_bytes()), ("job-b.json", b.as_bytes())]);
    for at in memchr::memmem::find_iter(&bytes.clone(), "job-b") {
        bytes[at + 4] = b'a';
    }
    let report = scratch.summarize(&[scratch.write("jobs.zip", bytes)]);
    assert_has(report.warning("unreadable-input"), &["jobs.zip", "two entries of one name"]);
}

#[test]
fn a_retry_takes_away_what_a_killed_job_left() {
    let scratch = Scratch::new();
    scratch.write("jobs/.1.json.partial", r#"{"format":"jit-report/job","version":3,"res"#);
    assert_has(scratch.summarize(&["jobs"]).warning("unreadable-input"), &["1.json.partial"]);
    scratch.collect_rows(&[row(9, 8)], &[]);
    assert_eq!(scratch.summarize(&["jobs"]).verdict(), ("diffs", 0));
}

#[test]
fn an_all_clear_says_what_it_set_aside() {
    let masked = listing("A:F()", 11, &["mov rax, 0xD1FFAB1E", "ret"]);
    assert_has(report_of_pair(&masked, &masked, &[]).headline(), &["Set aside: large constants, which the JIT masked"]);
    let plain = method("add");
    assert_eq!(report_of_pair(&plain, &plain, &[]).headline(), "## No diffs found on any platform");
    assert_has(report_of_pair(&plain, &plain, &["--tier", "FullOpts"]).headline(), &["every tier but `FullOpts`"]);
}

#[test]
fn a_change_of_layout_does_not_explain_a_file_of_unknown_kind() {
    let scratch = Scratch::new();
    for (side, program) in [("base", "base"), ("diff", "moved")] {
        scratch.write(&format!("{side}/app"), native::bytes(&format!("elf-x64/{program}")));
        scratch.write(&format!("{side}/app.blob"), [side.as_bytes(), &[0, 1, 2]].concat());
    }
    let report = scratch.diff(&["base", "diff"]);
    assert_eq!(report.verdict().0, "layout-only");
    assert_has(report.headline(), &["Set aside: 1 differing file of unknown kind"]);
}
