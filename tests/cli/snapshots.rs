//! Whole reports, kept in `snapshots/`. Review a change with `cargo insta review`, or accept it with `INSTA_UPDATE=always`.

use crate::support::*;

pub fn assert_snapshot(name: &str, text: &str) {
    insta::with_settings!({ snapshot_path => "../../snapshots", prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(name, text);
    });
}

#[test]
fn no_diffs() {
    let scratch = Scratch::new();
    for platform in ["linux-x64", "osx-arm64"] {
        scratch.collect_rows(
            &[working(1000, 1000)],
            &["--platform", platform, "--base-commit", "1b9551b0", "--diff-commit", "77ab12c0"],
        );
    }
    assert_snapshot("no_diffs", &scratch.summarize(&["jobs"]).markdown);
}

#[test]
fn mixed() {
    let scratch = Scratch::new();
    scratch.run(&["collect", &fixture("superpmi"), "-o", "job.json"]);
    assert_snapshot("mixed", &scratch.summarize(&["job.json"]).markdown);
    assert_snapshot("mixed_terminal", &scratch.run(&["summarize", "job.json"]).out);
}

#[test]
fn failed() {
    assert_snapshot(
        "failed",
        &report_of_rows(&[vec![row(9, 9); 30], vec![ending("Success,Error", 5)]].concat()).markdown,
    );
}

#[test]
fn incomplete() {
    assert_snapshot("incomplete", &report_of_rows(&[row(9, 9), ending("Success,Miss", 5)]).markdown);
}

#[test]
fn stale_baseline() {
    let scratch = Scratch::new();
    let log = format!("try 1: {}\ntry 2: {}\n", "1b".repeat(20), "9c".repeat(20));
    let job = scratch.collect_rows(&[row(9, 8)], &["--log", scratch.write("setup.log", log)]);
    assert_snapshot("stale_baseline", &scratch.summarize(&[&job, "--target", "azure"]).markdown);
}

#[test]
fn missing_platform() {
    let scratch = Scratch::new();
    let job = scratch.collect_rows(&[row(9, 9)], &[]);
    assert_snapshot("missing_platform", &scratch.summarize(&[&job, "--expect", "linux-x64,osx-arm64"]).markdown);
}
