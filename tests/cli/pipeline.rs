//! superpmi.py's summaries and zips, as the pipeline uploads them, and its command that repeats a failure.

use serde_json::{Value, json};

use crate::support::artifacts::*;
use crate::support::*;

#[test]
fn listings_come_from_the_zip_and_else_from_the_examples() {
    let scratch = Scratch::new();
    scratch.write("in/superpmi_asmdiffs_summary_linux-x64-0.json", asm_summary());
    let report = scratch.summarize(&["in"]);
    assert_has(&report.markdown, &["+       inc eax", "-f a.mch -c 7 -target_os linux -target_arch x64"]);
    assert!(!report.markdown.contains("V00"));
    assert_eq!(report.counts(["changed", "improved_bytes"]), [1, 2]);
    assert!(report.json["platforms"][0]["asm"]["fullopts"]["improved"].is_null());

    scratch.write("in/Asmdiffs_linux-x64-0.zip", listings_zip());
    assert_eq!(scratch.summarize(&["in"]).json["patterns"][0]["description"], "neg reg became not reg");

    scratch.write("in/Asmdiffs_linux-x64-0.zip", &listings_zip()[..60]);
    let report = scratch.summarize(&["in"]);
    assert_eq!((report.codes(), report.counts(["changed"])), (vec!["unreadable-input"], [1]));
}

#[test]
fn older_rows_and_options_from_every_file_are_read() {
    let scratch = Scratch::new();
    let older = asm("a.mch", &["First=1"], Value::Null)
        .to_string()
        .replace("ActualCodeBytes", "size")
        .replace("Method full name", "Other");
    scratch.write("in/superpmi_asmdiffs_summary_Linux-X64-0.json", older);
    scratch.write("in/superpmi_asmdiffs_summary_linux-x64-1.json", asm("b.mch", &["Last#2"], Value::Null).to_string());
    let report = scratch.summarize(&["in"]);
    assert_eq!(report.counts(["improved_bytes"]), [4]);
    assert_has(&report.markdown, &["`First=1`", "`Last#2`", "context 7"]);
}

#[test]
fn two_hosts_are_shown_apart() {
    let scratch = Scratch::new();
    scratch.write("in/on-linux/superpmi_tpdiff_summary_linux-x64-0.json", throughput(1010));
    scratch.write("in/on-windows/superpmi_tpdiff_summary_linux-x64-0.json", throughput(1020));
    let report = scratch.summarize(&["in"]);
    let hosts = report.json["platforms"][0]["throughput"].as_array().unwrap();
    let hosts: Vec<_> = hosts.iter().map(|host| json!([host["host"], host["overall"]["max_percent"]])).collect();
    assert_eq!(
        (hosts, report.verdict()),
        (vec![json!(["on-linux", 1.0]), json!(["on-windows", 2.0])], ("throughput-only", 0))
    );
}

#[test]
fn metric_sums_are_reported_and_gated() {
    let scratch = Scratch::new();
    let sums = |cloned: u32| json!({ "LoopsCloned": cloned, "Successful compiles": 9, "Missing compiles": 0, "Failing compiles": 0 });
    scratch.write(
        "metricdiff_summary.json",
        json!([[], [], [["a.osx.arm64.mch", ["LoopsCloned"], sums(0), sums(4)]]]).to_string(),
    );
    let report = scratch.summarize(&["metricdiff_summary.json", "--fail-on", "LoopsCloned>50%"]);
    assert_has(&report.markdown, &["tripped on `osx-arm64`: it changed from 0", "<code>LoopsCloned</code>"]);
    assert_has(&scratch.summarize(&["metricdiff_summary.json", "--fail-on", "diffs"]).err, &["nothing measured it"]);
}

#[test]
fn equal_counts_of_failures_fail_the_run_if_other_contexts_failed() {
    // Each side fails on one of 100 contexts. If it is the same one, 99 are compared, and otherwise 98.
    for (compared, verdict) in [(99, "no-diffs"), (98, "failed")] {
        let mut side = totals(0, 1000, 0, 1);
        side["FullOpts"]["Diffed contexts"] = compared.into();
        let scratch = Scratch::new();
        let summary = json!([[], [], [["a.mch", side, side, [], null, []]]]);
        assert_eq!(scratch.summarize(&[scratch.write("linux-x64.json", summary.to_string())]).verdict().0, verdict);
    }
}

#[test]
fn more_failures_in_the_diff_fail_the_run() {
    let scratch = Scratch::new();
    let summary = json!([[], [], [["a.mch", totals(0, 5, 0, 0), totals(0, 5, 0, 1), [], null, []]]]);
    let report = scratch.summarize(&[scratch.write("superpmi_asmdiffs_summary_linux-x64-0.json", summary.to_string())]);
    assert_eq!(report.verdict(), ("failed", 1));
}

#[test]
fn a_work_item_without_a_result_makes_the_run_incomplete() {
    for (name, text, code) in [
        ("superpmi_asmdiffs_summary_linux-x64-1.json", "<empty>", "no-result"),
        ("superpmi_asmdiffs_summary_linux-x64-1.json", "\"<empty>\"", "no-result"),
        ("superpmi_tpdiff_summary_linux-x64-0.json", "", "no-result"),
        ("superpmi_asmdiffs_summary_linux-x64-2.json", &asm("c.mch", &[], Value::Null).to_string(), "missing-shard"),
        ("superpmi_asmdiffs_linux-x64-1.log", "", "missing-shard"),
        ("superpmi_download_linux-x64-1.log", "", "missing-shard"),
        ("superpmi_asmdiffs_summary_windows_x64.md", "<empty>", "missing-shard"),
        ("partitions/osx-arm64-0.json", "{}", "missing-shard"),
        (
            "superpmi_asmdiffs_linux-x64-0.log",
            "Skipping merging CSV from child 2 due to result code 9",
            "absent-contexts",
        ),
    ] {
        let scratch = Scratch::new();
        scratch.write("in/superpmi_asmdiffs_summary_linux-x64-0.json", asm_summary());
        scratch.write(&format!("in/{name}"), text);
        let report = scratch.summarize(&["in"]);
        assert_eq!((report.codes(), report.verdict()), (vec![code], ("incomplete", 1)), "{name}");
    }
}

#[test]
fn work_items_of_one_kind_call_for_those_of_another() {
    let scratch = Scratch::new();
    for (number, name) in ["a.mch", "b.mch", "c.mch"].into_iter().enumerate() {
        scratch.write(
            &format!("in/superpmi_asmdiffs_summary_linux-x64-{number}.json"),
            asm(name, &[], Value::Null).to_string(),
        );
    }
    scratch.write("in/superpmi_tpdiff_summary_linux-x64-0.json", throughput(1000));
    let report = scratch.summarize(&["in", "--fail-on", "none,throughput>1%,size>1%"]);
    assert_eq!((report.verdict(), report.json["tripped_gates"].as_array().unwrap().len()), (("incomplete", 1), 1));
    assert_has(&report.err, &["no throughput summary from work items 1, 2", "leaves out all or part of b, c"]);
}

#[test]
fn a_zipped_artifact_gives_the_same_report_as_its_folder() {
    let (scratch, summary, listings) = (Scratch::new(), asm_summary(), listings_zip());
    let files = [
        ("superpmi_asmdiffs_summary_linux-x64-0.json", summary.as_bytes()),
        ("Asmdiffs_linux-x64-0.zip", &listings[..]),
    ];
    files.iter().for_each(|(name, bytes)| _ = scratch.write(&format!("in/{name}"), bytes));
    let (plain, packed) = (scratch.summarize(&["in"]), scratch.summarize(&[scratch.write("logs.zip", zip_of(&files))]));
    assert_eq!(packed.markdown, plain.markdown);
    assert_eq!(packed.inputs()[0], "used logs.zip/Asmdiffs_linux-x64-0.zip");
}

#[test]
fn summaries_mix_with_job_files() {
    let scratch = Scratch::new();
    scratch.write("jobs/superpmi_asmdiffs_summary_osx-arm64-0.json", asm_summary());
    scratch.collect_rows(&[row(9, 9)], &[]);
    assert_eq!(scratch.summarize(&["jobs"]).headline(), "## Diffs found on 1 of 2 platforms");
}

#[test]
fn an_all_clear_does_not_speak_for_a_platform_whose_code_was_not_compared() {
    let scratch = Scratch::new();
    scratch.collect_rows(&[row(9, 9)], &["--platform", "linux-x64"]);
    let trace = scratch.write("trace.txt", "100 : f\n");
    scratch.collect(&["--base", trace, "--diff", trace, "--platform", "linux-arm64"]);
    let report = scratch.summarize(&["jobs"]);
    assert_eq!(report.verdict(), ("no-diffs", 0));
    assert_has(report.headline(), &["No diffs found where code was compared"]);
}

#[test]
fn the_repro_command_is_one_that_superpmi_takes() {
    let rows = [ending("Success,Error", 5)];
    for (flags, wanted) in [
        (&["--collection", "aspnet.run"][..], "-f aspnet.run. -c 1 -target_os linux -target_arch x64\n"),
        (&["--collection", "a.linux.x64.checked"], "-f a.linux.x64.checked.mch -c 1"),
        (&["--platform", "linux-arm"], "-f demo.mch -c 1 -target_os linux -target_arch arm -arch x86\n"),
        (&["--platform", "linux-musl-x64"], "-target_os linux -target_arch x64\n"),
        (&["--platform", "Linux-x86_64"], "-target_os linux -target_arch x64\n"),
        (&["--diff-jit-option", "JitDisasm=A`1:*"], "-diff_jit_option \"JitDisasm=A?1:*\" # altered"),
    ] {
        let scratch = Scratch::new();
        assert_has(&scratch.summarize(&[&scratch.collect_rows(&rows, flags)]).err, &[wanted]);
    }
}
