//! Every file that is found is used, a duplicate, plainly unrelated, or a gap.

use crate::support::artifacts::zip_of;
use crate::support::*;

/// A clean job in `in/`, and the text of another that has a diff.
fn clean_and_changed() -> (Scratch, String) {
    let scratch = Scratch::new();
    scratch.write("in/clean.json", scratch.read(&scratch.collect_rows(&[row(9, 9)], &[])));
    let changed = scratch.read(&scratch.collect_rows(&[row(9, 8)], &["--collection", "other"]));
    (scratch, changed)
}

#[test]
fn a_packed_or_renamed_job_is_read() {
    let job = clean_and_changed().1.into_bytes();
    let zip = zip_of(&[("../b.json", &job), ("tool.exe", b"MZ")]);
    for (name, bytes, label) in [
        ("b.json.gz", gzip(&job), "b.json.gz"),
        ("b.json", gzip(&job), "b.json"),
        ("b.txt", job.clone(), "b.txt"),
        ("b.zip", zip.clone(), "b.zip/b.json"),
        ("download", zip.clone(), "download/b.json"),
        ("all.zip", zip_of(&[("b.zip", &zip)]), "all.zip/b.zip/b.json"),
    ] {
        let scratch = clean_and_changed().0;
        scratch.write(&format!("in/{name}"), bytes);
        let report = scratch.summarize(&["in"]);
        assert_eq!((report.verdict(), report.inputs().len()), (("diffs", 0), 2));
        assert!(report.inputs().contains(&format!("used {label}")), "{:?}", report.inputs());
    }
}

#[test]
fn what_may_have_been_a_job_is_a_gap() {
    let job = clean_and_changed().1;
    let zip = zip_of(&[("b.json", job.as_bytes())]);
    for (name, bytes) in [
        ("b.json", &br#"{"message":"Not Found"}"#[..]),
        ("b.json", b"<?xml version=\"1.0\"?><Error/>"),
        ("b.json", b"Not Found"),
        ("b.json", b"{}"),
        ("b.json", &job.as_bytes()[40..]),
        ("b.json", job.replace("jit-report/job", "job").as_bytes()),
        ("linux-x64-b.json", br#"{"status":404}"#),
        ("b.json.part", &job.as_bytes()[..9]),
        ("b.json.gz", &gzip(&job)[..40]),
        ("b.zip", b""),
        ("b.zip", &zip[..zip.len() - 9]),
        ("b.zip", &zip_of(&[])),
        ("b.zip", &zip_of(&[("b.json", &job.as_bytes()[..50])])),
        ("b.tar.gz", &gzip("?")),
        ("b.linux.x64.checked.mch.csv", csv(&[row(9, 8)]).as_bytes()),
    ] {
        let scratch = clean_and_changed().0;
        scratch.write(&format!("in/{name}"), bytes);
        let report = scratch.summarize(&["in"]);
        assert_eq!(report.verdict(), ("incomplete", 1), "{name}: {}", String::from_utf8_lossy(bytes));
        assert_has(&report.inputs()[0], &["gap ", name]);
        assert_has(&report.err, &[&format!(" {name}")]);
    }
}

#[test]
fn the_account_names_duplicates_and_unrelated_files_but_not_its_own_outputs() {
    let (scratch, _) = clean_and_changed();
    scratch.write("in/clean (1).json", scratch.read("in/clean.json"));
    scratch.write("in/demo.linux.x64.checked.mch.csv", csv(&[row(9, 9)]));
    scratch.write("in/clean.json.sha256", "00");
    scratch.write("in/tools.zip", zip_of(&[("tool.exe", b"MZ")]));
    let run = || (scratch.run(&["summarize", "in", "--markdown", "in/report.md"]).code, scratch.read("in/report.md"));
    let first = run();
    assert_has(
        &first.1,
        &[
            "Input files: 1 used, 2 duplicate (`clean (1).json`, `demo.linux",
            "2 unrelated (`clean.json.sha256`, `tools.zip`)",
        ],
    );
    assert_eq!(run(), (0, first.1));
}

#[test]
fn what_is_left_of_a_csv_is_refused_and_another_table_is_not() {
    let text = csv(&[row(9, 8), row(7, 6)]);
    for (name, bytes) in [
        ("b.csv", &[0; 300][..]),
        ("b.csv", &text.as_bytes()[..12]),
        ("b.csv", &text.as_bytes()[HEADER.len() + 1..]),
        ("b.csv", b"<html>Sign in</html>"),
        ("b.linux.x64.csv", b"Not Found"),
        ("b.csv.gz", &gzip(&text)),
        ("b.zip", &zip_of(&[("b.csv", text.as_bytes())])),
    ] {
        let scratch = Scratch::new();
        scratch.write("in/a.mch.csv", csv(&[row(9, 9)]));
        scratch.write("in/times.linux.x64.csv", "step,seconds\nbuild,90\n");
        let report = scratch.summarize(&[&scratch.collect(&["in"])]);
        assert_eq!(report.inputs(), ["used 1.json", "unrelated times.linux.x64.csv"]);
        scratch.write(&format!("in/{name}"), bytes);
        assert_has(&scratch.refused(&["in"]), &[name]);
    }
}

#[test]
fn packed_csvs_are_read_when_named_or_alone() {
    let (scratch, text) = (Scratch::new(), csv(&[row(9, 8)]));
    let plain = scratch.read(&scratch.collect(&[scratch.write("a.mch.csv", &text)]));
    scratch.write("in/a.mch.csv.gz", gzip(&text));
    for input in ["in", "in/a.mch.csv.gz", scratch.write("a.zip", zip_of(&[("a.mch.csv", text.as_bytes())]))] {
        assert_eq!(scratch.read(&scratch.collect(&[input])), plain, "{input}");
    }
    scratch.write("a.zip", zip_of(&[("a.mch.csv", text.replace(",9,8,", ",9,x,").as_bytes())]));
    assert_has(&scratch.refused(&["a.zip"]), &[&format!("a.zip{}a.mch.csv:2:", std::path::MAIN_SEPARATOR)]);
}

#[test]
fn a_second_copy_of_a_csv_counts_once_or_is_in_conflict() {
    for copy in ["a.mch (1).csv", "a.mch - Copy.csv", "a(1).mch.csv", "a.mch-1.csv", "a.mch.csv.bak", "a.mch.csv.gz"] {
        let scratch = Scratch::new();
        let text = scratch.read(scratch.write("in/a.mch.csv", csv(&[row(100, 90)])));
        scratch.write(&format!("in/{copy}"), if copy.ends_with(".gz") { gzip(&text) } else { text.into() });
        let report = scratch.summarize(&[&scratch.collect(&["in"])]);
        assert_eq!((report.counts(["improved_bytes"]), &report.inputs()[1]), ([10], &format!("duplicate {copy}")));
    }
    let scratch = Scratch::new();
    scratch.write("in/a.mch.csv", csv(&[row(100, 90)]));
    scratch.write("in/a.mch (1).csv", csv(&[row(100, 80)]));
    assert_eq!(scratch.summarize(&[&scratch.collect(&["in"])]).codes(), ["conflict"]);
}

#[test]
fn listings_without_their_csv_are_a_gap_in_every_layout() {
    for (clean, lost, input) in [
        ("in/a/a.linux.x64.mch.csv", "in/b/asm.b.linux.x64", "in"),
        ("in/linux-x64/a.mch.csv", "in/linux-x64/asm.private", "in"),
        ("in/linux-x64/a.mch.csv", "in/osx-arm64/asm.a", "in"),
        ("in/a.linux.x64.mch.csv", "in/asm.private", "in/a.linux.x64.mch.csv"),
    ] {
        let scratch = Scratch::new();
        scratch.write(clean, csv(&[row(9, 9)]));
        scratch.write(&format!("{lost}/diff/1.dasm"), listing("A:F()", 1, &["ret"]));
        assert_has(&scratch.run(&["collect", input, "-o", "job.json"]).err, &["these listings have no CSV"]);
        let report = scratch.summarize(&["job.json"]);
        assert_eq!(report.verdict(), ("incomplete", 1), "{lost}");
        assert_has(&report.inputs()[0], &["gap ", lost.rsplit('/').next().unwrap()]);
    }
}

#[test]
fn listings_are_no_gap_when_another_job_has_their_csv() {
    let scratch = Scratch::new();
    scratch.write("in/asm.b.linux.x64.checked/diff/1.dasm", listing("A:F()", 1, &["ret"]));
    scratch.collect(&[scratch.write("in/a.mch.csv", csv(&[row(9, 9)]))]);
    scratch.collect_rows(&[row(9, 8)], &["--collection", "b"]);
    let report = scratch.summarize(&["jobs"]);
    assert_eq!((report.verdict(), report.codes()), (("diffs", 0), vec![]));
}

#[test]
fn a_listing_past_the_last_row_shows_that_the_csv_is_cut() {
    let scratch = Scratch::new();
    scratch.write("asm.demo/diff/7.dasm", listing("A:F()", 1, &["ret"]));
    let job = scratch.collect_rows(&[row(9, 9)], &[]);
    assert_has(scratch.summarize(&[&job]).warning("unreadable-input"), &["demo.mch.csv", "has a listing for 7"]);
}

#[test]
fn of_several_reruns_the_folder_with_the_rows_sizes_is_used() {
    let scratch = Scratch::new();
    for (folder, bytes, mnemonic) in [("asm.demo", 7, "inc"), ("asm.demo.1", 8, "not"), ("asm.demo.2", 6, "dec")] {
        scratch.write(&format!("{folder}/base/1.dasm"), listing("A:F()", 9, &["neg eax"]));
        scratch.write(&format!("{folder}/diff/1.dasm"), listing("A:F()", bytes, &[&format!("{mnemonic} eax")]));
    }
    for (bytes, wanted) in [(7, "inc"), (8, "not"), (6, "dec")] {
        let report = scratch.summarize(&[&scratch.collect_rows(&[named("A:F()", 9, bytes)], &[])]);
        assert_eq!(report.json["patterns"][0]["added"][0], format!("{wanted} reg"));
    }
    let report = scratch.summarize(&[&scratch.collect_rows(&[named("A:F()", 9, 5)], &[])]);
    assert_has(report.warning("unusable-listing"), &["9 and 6 bytes of code, not 9 and 5", "another run"]);
    assert_eq!(report.verdict(), ("diffs", 0));
    assert!(!report.markdown.contains("dec "), "{}", report.markdown);
}

#[test]
fn empty_and_unusable_listings_are_named() {
    let scratch = Scratch::new();
    for side in ["base", "diff"] {
        scratch.write(&format!("{side}/a.dasm"), listing("A:F()", 1, &["ret"]));
        scratch.write(&format!("{side}/blank.dasm"), "");
        scratch.write(&format!("asm.demo/{side}/1.dasm"), "no listing");
    }
    let report = scratch.summarize(&[&scratch.collect(&["--base", "base", "--diff", "diff"])]);
    assert_has(report.warning("empty-file"), &["blank.dasm"]);
    assert_has(report.headline(), &["No diffs found", "Warning: listing files are empty"]);
    let report = scratch.summarize(&[&scratch.collect_rows(&[row(9, 8)], &[])]);
    assert_has(report.warning("unusable-listing"), &["1 context could not be used", "context 1"]);
    assert_eq!(report.verdict(), ("diffs", 0));
}
