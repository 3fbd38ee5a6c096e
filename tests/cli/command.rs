//! The command's manners.

use std::process::{Command, Stdio};

use crate::support::*;

#[test]
fn the_demo_needs_no_input() {
    let scratch = Scratch::new();
    assert!(scratch.run(&["demo"]).out.starts_with("Diffs found on 2 of 2 platforms\n"));
    assert_has(
        &scratch.read("jit-report-demo/report.html"),
        &[
            "Diffs found on 2 of 2 platforms", "Content-Security-Policy", "fewer allocations",
            "Optimize Induction Variables",
        ],
    );
}

#[test]
fn no_output_is_touched_unless_all_can_be_written() {
    let scratch = Scratch::new();
    let job = scratch.collect_rows(&[row(9, 8)], &[]);
    for blocked in ["jobs", "old.md/page.html", "old.md", &job] {
        let ran = scratch.run(&["summarize", &job, "--markdown", scratch.write("old.md", "old"), "--html", blocked]);
        assert_eq!((ran.code, scratch.read("old.md")), (2, "old".to_owned()), "{blocked}");
    }
    assert_eq!(scratch.path("").read_dir().unwrap().count(), 3);
}

#[test]
fn a_closed_pipe_is_a_quiet_exit() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = Command::new(env!("CARGO_BIN_EXE_jit-report"));
    let output = command
        .args(["collect", &fixture("superpmi"), "-o", "-"])
        .stdout(writer)
        .stderr(Stdio::piped())
        .output()
        .unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), vec![]));
}

#[test]
fn help_has_examples_and_shells_have_completions() {
    let scratch = Scratch::new();
    for command in ["collect", "summarize", "analyze", "diff", "history"] {
        let ran = scratch.run(&[command, "--help"]);
        assert!(ran.code == 0 && ran.out.contains("Examples:"), "{command}: {}", ran.out);
    }
    assert_has(&scratch.run(&["completions", "powershell"]).out, &["--fail-on"]);
}

#[test]
fn a_platform_that_nothing_names_is_asked_for() {
    let scratch = Scratch::new();
    let ran = scratch.run(&["collect", scratch.write("private.mch.csv", csv(&[row(9, 9)])), "-o", "job.json"]);
    assert_has(&ran.err, &["private.mch.csv", "--platform"]);
    assert_eq!(ran.code, 2);
}

#[test]
fn a_method_is_found_by_a_pasted_symbol() {
    let scratch = Scratch::new();
    let name = "std::vector<std::pair<int, int>> ns::run(int)";
    let [base, diff] = [["inc eax", "neg eax"], ["dec eax", "not eax"]]
        .map(|[wanted, other]| listing(name, 2, &[wanted]) + &listing("other()", 2, &[other]));
    let sides = ["diff", scratch.write("base.dasm", base), scratch.write("diff.dasm", diff), "--method"];
    for text in ["_ZN2ns3runEi", "0000000000001139 <_ZN2ns3runEi>:", "<ns::run(int)+0x10>", "PAIR<int, int> > NS::"] {
        let out = scratch.run(&[&sides[..], &[text]].concat()).out;
        assert!(out.contains("dec eax") && !out.contains("not eax"), "{text}: {out}");
    }
}
