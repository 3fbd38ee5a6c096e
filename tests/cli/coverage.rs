//! Every result that the evidence calls for is there or is named, and a gate passes only on a whole figure.

use serde_json::{Value, json};

use crate::support::*;

fn collect_all(scratch: &Scratch, platform: &str, collections: &[&str], rows: &[Row], flags: &[&str]) {
    for name in collections {
        let name = format!("{name}.{}.checked", platform.replace('-', "."));
        scratch.collect_rows(rows, &[&["--platform", platform, "--collection", &name], flags].concat());
    }
}

/// The report on a job of another program, whose one result is a clean one with these fields changed.
fn report_of_result(fields: Value, flags: &[&str]) -> Report {
    let mut result = json!({ "kind": "asm", "platform": "linux-x64", "collection": "c", "origin": "listings",
        "totals": { "fullopts": { "contexts": 100, "compared": 99, "changed": 0, "bytes": [1000, 1000] } } });
    result.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    report_of_job(2, json!({ "results": [result] }), flags)
}

#[test]
fn a_collection_that_most_other_platforms_have_is_missed() {
    let scratch = Scratch::new();
    collect_all(&scratch, "linux-x64", &["a", "b", "c", "rare"], &[row(9, 9)], &[]);
    collect_all(&scratch, "osx-arm64", &["a", "b", "c"], &[row(9, 9)], &[]);
    collect_all(&scratch, "windows-x64", &["a"], &[row(9, 9)], &[]);
    let report = scratch.summarize(&["jobs"]);
    assert_eq!((report.codes(), report.verdict()), (vec!["missing-collection"], ("no-diffs", 0)));
    assert_has(
        report.unfolded(),
        &["Warning: collections are missing", "no result for `b`, `c`, which most", "No diffs (1 of 3 collections)"],
    );

    let report = scratch.summarize(&["jobs", "--expect", "Windows_X64/b,linux-x64/rare.linux.x64.checked.mch"]);
    assert_eq!(report.warning("missing-collection"), "windows-x64 has no result for b, which --expect names.");
    assert_eq!(report.verdict(), ("incomplete", 1));
}

#[test]
fn a_platform_that_lost_all_its_throughput_lacks_it_for_its_own_collections_too() {
    let scratch = Scratch::new();
    collect_all(&scratch, "linux-x64", &["a", "rare"], &[row(9, 9)], &[]);
    collect_all(&scratch, "osx-arm64", &["a"], &[working(1000, 1000)], &[]);
    assert_has(&scratch.summarize(&["jobs"]).err, &["no throughput result for a.linux.x64.checked, rare.linux.x64"]);
}

#[test]
fn an_asm_result_that_lacks_most_contexts_of_the_throughput_run_is_no_all_clear() {
    for (short, whole, verdict) in [("asm", "throughput", "incomplete"), ("throughput", "asm", "no-diffs")] {
        let scratch = Scratch::new();
        scratch.collect_rows(&[working(1000, 1000)], &["--kind", short]);
        scratch.collect_rows(&vec![working(1000, 1000); 20], &["--kind", whole]);
        let report = scratch.summarize(&["jobs"]);
        assert_eq!((report.verdict().0, report.codes()), (verdict, vec!["absent-contexts"]));
    }
}

#[test]
fn a_host_that_the_last_run_had_is_missed_and_one_with_a_new_name_is_not() {
    let scratch = Scratch::new();
    let on = |host, diff| scratch.collect_rows(&[working(1000, diff)], &["--kind", "throughput", "--host", host]);
    let (slow, same) = (on("slow", 1100), on("same", 1000));
    scratch.write("last.json", scratch.summarize(&["jobs"]).json.to_string());
    let renamed = scratch.summarize(&[&slow, &on("renamed", 1010), "--previous", "last.json"]);
    assert_eq!((renamed.codes(), renamed.markdown.contains("Throughput was")), (vec![], true));
    let lost = scratch.summarize(&[&same, "--previous", "last.json"]);
    assert_has(lost.warning("missing-collection"), &["from one of its hosts for demo, which the last run had"]);
    assert!(!lost.markdown.contains("Throughput was"));
    let conflicting = scratch.summarize(&[&same, &slow, &on("slow", 1500), "--previous", "last.json"]);
    assert_eq!(conflicting.codes(), ["conflict"]);
}

#[test]
fn a_collection_that_one_host_lost_since_the_last_run_is_missed_once() {
    let scratch = Scratch::new();
    let on = |host, collection| {
        scratch
            .collect_rows(&[working(1000, 1000)], &["--kind", "throughput", "--host", host, "--collection", collection])
    };
    let jobs = [on("one", "a"), on("one", "b"), on("two", "a"), on("two", "b")];
    scratch.write("last.json", scratch.summarize(&["jobs"]).json.to_string());
    let report = scratch.summarize(&[&jobs[0], &jobs[1], &jobs[2], "--previous", "last.json"]);
    assert_eq!(report.json["warnings"].as_array().unwrap().len(), 1, "{}", report.err);
    assert_has(report.warning("missing-collection"), &["two"]);
}

#[test]
fn what_the_last_run_had_is_missed() {
    let scratch = Scratch::new();
    let whole = scratch.collect_rows(&vec![working(1000, 1000); 20], &[]);
    let other = scratch.collect_rows(&[working(1000, 1000)], &["--platform", "osx-arm64"]);
    scratch.write("last.json", scratch.summarize(&["jobs"]).json.to_string());
    let untimed = scratch.collect_rows(&vec![row(9, 9); 20], &[]);
    let cut = scratch.collect_rows(&vec![working(1000, 1000); 5], &[]);
    for (jobs, words) in [
        (&[&*whole][..], "osx-arm64 has no result for demo, which the last run had"),
        (&[&untimed, &other], "linux-x64 has no throughput result for demo, which the last run had"),
        (&[&cut, &other], "has 5 contexts, and the last run had 20"),
    ] {
        let report = scratch.summarize(&[jobs, &["--previous", "last.json"]].concat());
        assert_has(&report.err, &[words]);
        assert_eq!((report.codes().len(), report.json["platforms"].as_array().unwrap().len()), (1, jobs.len()));
        assert_has(report.headline(), &["Warning"]);
    }
}

#[test]
fn each_kind_and_host_must_cover_the_platform_s_collections() {
    let (scratch, rows) = (Scratch::new(), [working(1000, 1001)]);
    let tripped = |gate| scratch.summarize(&["jobs", "--fail-on", gate]).code == 1;
    collect_all(&scratch, "linux-x64", &["a", "b"], &rows, &["--kind", "asm"]);
    assert_eq!(scratch.summarize(&["jobs"]).json["throughput"], Value::Null);
    collect_all(&scratch, "linux-x64", &["a"], &rows, &["--kind", "throughput", "--host", "One"]);
    assert_eq!((tripped("throughput>1%"), tripped("size>1%")), (true, false));
    assert_eq!(scratch.summarize(&["jobs", "--expect", "linux-x64/b"]).verdict(), ("incomplete", 1));

    collect_all(&scratch, "linux-x64", &["b"], &rows, &["--kind", "throughput", "--host", "one"]);
    assert!(!tripped("throughput>1%,warnings"));
    collect_all(&scratch, "linux-x64", &["a"], &[working(1000, 1002)], &["--kind", "throughput", "--host", "two"]);
    let report = scratch.summarize(&["jobs", "--fail-on", "throughput>1%"]);
    assert_has(report.warning("missing-collection"), &["no throughput result from host two for b.linux"]);
    let hosts = &report.json["platforms"][0]["throughput"];
    assert_eq!((report.code, &hosts[0]["host"], &hosts[1]["overall"]["max_percent"]), (1, &json!("one"), &json!(0.2)));
}

#[test]
fn a_kind_that_the_csv_lacks_is_refused() {
    let scratch = Scratch::new();
    for (kind, row, words) in
        [("throughput", row(9, 8), "no throughput run"), ("asm", Row { work: (5, 6), ..row(0, 0) }, "no asm run")]
    {
        assert_has(&scratch.refused(&[scratch.write("c.csv", csv(&[row])), "--kind", kind]), &[words]);
    }
}

#[test]
fn a_good_shard_does_not_make_up_for_a_bad_one() {
    let (clean, missed) = (vec![row(9, 9); 50], ending("Success,Miss", 9));
    for (second, words) in [
        (vec![], "Nothing was compared in shard 2/2 of demo"),
        (vec![row(9, 9), missed], "In shard 2/2 of demo on linux-x64, 1 of 2 contexts"),
    ] {
        let scratch = Scratch::new();
        scratch.collect_rows(&clean, &["--shard", "1/2"]);
        scratch.collect(&[scratch.write("demo.mch.csv", numbered_csv((51..).zip(&second))), "--shard", "2/2"]);
        let report = scratch.summarize(&["jobs"]);
        assert_has(&report.err, &[words]);
        assert_eq!(report.verdict(), ("incomplete", 1));
    }
}

#[test]
fn a_metric_gate_needs_the_metric_from_every_collection_and_shard() {
    let unscored = numbered_csv([(2, &row(9, 12))]).replace("PerfScore", "Other");
    for flags in [[&[][..], &["--collection", "b"]], [&["--shard", "1/2"], &["--shard", "2/2"]]] {
        let scratch = Scratch::new();
        scratch.collect_rows(&[row(9, 9)], flags[0]);
        scratch.collect(&[&[scratch.write("demo.mch.csv", &unscored)], flags[1]].concat());
        let report = scratch.summarize(&["jobs", "--max-missed", "100", "--fail-on", "PerfScore>0%"]);
        assert_has(&report.err, &["its figure leaves out all or part of"]);
        assert_eq!(report.verdict(), ("diffs", 1));
    }
}

#[test]
fn jobs_with_different_options_are_warned_of() {
    let scratch = Scratch::new();
    scratch.collect_rows(&[row(9, 9)], &["--diff-jit-option", "JitA=1"]);
    scratch.collect_rows(&[row(9, 9)], &["--diff-jit-option", "JitA=2", "--platform", "osx-arm64"]);
    let report = scratch.summarize(&["jobs"]);
    assert_eq!(report.codes(), ["mixed-options"]);
    assert_has(&report.markdown, &["`JitA=1` (on `linux-x64`), `JitA=2` (on `osx-arm64`)"]);
}

#[test]
fn another_program_s_failures_are_never_lost() {
    let failing = json!({ "contexts": 100, "compared": 99, "changed": 0, "failed": [0, 1] });
    assert_has(
        report_of_result(json!({ "totals": { "O2": failing } }), &[]).warning("unreadable-input"),
        &["O2", "fullopts"],
    );
    assert_eq!(report_of_result(json!({ "totals": { "fullopts": failing } }), &[]).verdict(), ("failed", 1));
    let totals =
        json!({ "fullopts": { "contexts": 100, "compared": 99, "changed": 0, "failed": [0, 1], "newly_failed": 1 } });
    let report = report_of_result(json!({ "totals": totals, "failures": [{ "context": 0, "name": "A:F()" }] }), &[]);
    assert_eq!(report.err, "error: The diff compiler failed on A:F() in c on linux-x64.\n");
}

#[test]
fn each_caveat_has_its_warning_and_weight() {
    let uncovered = |identical| json!({ "code": "uncovered-code", "file": "a.o", "bytes": [8, 8], "identical": identical, "reason": "no symbol" });
    let damaged = json!({ "code": "damaged-listing", "file": "a.dasm", "side": "diff", "line": 7, "method": "A:F()", "reason": "cut" });
    for (caveat, code, words, headline) in [
        (
            damaged,
            "damaged-listings",
            "A:F() at a.dasm:7 in the diff (cut)",
            "No diffs found on any platform · Warning: damaged listings",
        ),
        (
            json!({ "code": "damaged-file", "file": "a.o", "reason": "cut" }),
            "unreadable-input",
            "a.o (cut)",
            "Incomplete: an input cannot be used",
        ),
        (
            uncovered(false),
            "uncovered-code",
            "could not judge all of a.o (no symbol)",
            "Incomplete: some code was not compared",
        ),
        (uncovered(true), "uncovered-code", "a.o (no symbol)", "No diffs found on any platform"),
        (
            json!({ "code": "no-disassembly", "architecture": "mips" }),
            "no-disassembly",
            "no decoder for mips",
            "No diffs found on any platform",
        ),
    ] {
        let report = report_of_result(json!({ "caveats": [caveat] }), &[]);
        assert_has(report.warning(code), &[words]);
        assert_eq!(report.json["headline"], headline);
    }
}

#[test]
fn a_whole_program_s_new_functions_count_toward_its_size() {
    let one_sided = json!([{ "side": "diff", "file": "a.o", "name": "f", "tier": "fullopts", "bytes": 50 }]);
    for (whole_program, codes, code) in [(true, vec![], 1), (false, vec!["one-sided-methods"], 0)] {
        let fields = json!({ "one_sided": one_sided, "measured": { "pairing": true, "whole_program": whole_program } });
        let report = report_of_result(fields, &["--fail-on", "size>4%"]);
        assert_eq!((report.codes(), report.code), (codes, code));
    }
}
