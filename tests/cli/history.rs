//! `history`: the order of steps, and what is shown but never added up.

use serde_json::{Value, json};

use crate::support::*;

/// Stores the summary of a commit in which `A:F()` grew by `growth` bytes.
fn commit(scratch: &Scratch, base: &str, diff: &str, growth: u32, flags: &[&str]) {
    let rows = [named("A:F()", 100, 100 + growth), Row { work: (1000, 1100), ..named(&format!("B:{diff}()"), 9, 8) }];
    store(scratch, &rows, &[&["--base-commit", base, "--diff-commit", diff], flags].concat());
}

fn store(scratch: &Scratch, rows: &[Row], flags: &[&str]) {
    let job = scratch.collect_rows(rows, flags);
    scratch.write(&job.replace("jobs", "store"), scratch.summarize(&[&job]).json.to_string());
}

fn history(scratch: &Scratch, flags: &[&str]) -> (Value, String) {
    let ran = scratch.run(&[&["history", "store", "--json", "h.json"], flags].concat());
    assert_eq!(ran.code, 0, "{}", ran.err);
    let shown = scratch.run(&[&["history", "store"], flags].concat()).out;
    (scratch.json("h.json"), shown.split(' ').filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" "))
}

fn commits(history: &Value) -> String {
    history["steps"].as_array().unwrap().iter().map(|step| step["commit"].as_str().unwrap()).collect()
}

#[test]
fn steps_follow_their_chain_and_add_up() {
    let scratch = Scratch::new();
    for (base, diff, by) in [("c", "d", 0), ("a", "b", 11), ("b", "c", 31), ("a", "b", 11)] {
        commit(&scratch, base, diff, by, &[]);
    }
    let (json, shown) = history(&scratch, &[]);
    assert_eq!((commits(&json), &json["gaps"]), ("bcd".to_owned(), &json!([])));
    assert_eq!(json["steps"][1]["net_bytes"], json!({ "linux-x64": 30 }));
    assert_has(&shown, &["History of 3 commits\n", "linux-x64 a d 3 +39 +33.10%", "c A:F() +31 +30\nb A:F() +11 +10"]);
}

#[test]
fn a_method_names_the_commit_that_made_it_grow() {
    let scratch = Scratch::new();
    for (base, diff, by) in [("a", "b", 11), ("b", "c", 0), ("c", "d", 31)] {
        commit(&scratch, base, diff, by, &[]);
    }
    let (json, shown) = history(&scratch, &["--method", "a:f"]);
    assert_eq!(commits(&json), "bd");
    assert_has(&shown, &["A:F() grew most in d, by +31 bytes", "b A:F() 100 → 111 +11"]);
    assert_eq!(commits(&history(&scratch, &["--method", "1139 <A:F()+0x10>:"]).0), "bd");
    assert_has(&history(&scratch, &["--method", "Z"]).1, &["No summary shows a change in the code of a method with Z"]);
}

#[test]
fn a_gap_is_ordered_by_date_and_never_summed_over() {
    let scratch = Scratch::new();
    commit(&scratch, "x", "y", 6, &["--commit-date", "2026-03-01T23:30:00Z"]);
    commit(&scratch, "y", "z", 6, &["--commit-date", "2026-03-03T00:00:00Z"]);
    commit(&scratch, "a", "b", 3, &["--commit-date", "2026-03-02T01:00:00+02:00"]);
    let (json, shown) = history(&scratch, &[]);
    assert_eq!((commits(&json), &json["gaps"]), ("byz".to_owned(), &json!([{ "after": "b", "before": "y" }])));
    assert_has(&shown, &["1 gap", "linux-x64 a b 1 +2", "linux-x64 x z 2 +10"]);
}

#[test]
fn sums_start_anew_where_the_number_of_collections_changes() {
    let scratch = Scratch::new();
    commit(&scratch, "a", "b", 11, &[]);
    let collect = |name| {
        let flags = ["--base-commit", "b", "--diff-commit", "c", "--collection", name];
        scratch.collect_rows(&[Row { work: (1000, 1200), ..row(9, 8) }], &flags)
    };
    scratch.write("store/c.json", scratch.summarize(&[&collect("demo"), &collect("more")]).json.to_string());
    let shown = history(&scratch, &[]).1;
    assert_has(&shown, &["c measured another number", "linux-x64 a b 1 +10 +10.00%", "linux-x64 b c 1 -2 +20.00%"]);
}

#[test]
fn failed_runs_and_branches_are_shown_and_in_no_total() {
    let scratch = Scratch::new();
    for (base, diff) in [("a", "b"), ("b", "x"), ("b", "c"), ("d", "e")] {
        commit(&scratch, base, diff, 3, &[]);
    }
    store(&scratch, &[row(9, 900), ending("Success,Error", 9)], &["--base-commit", "c", "--diff-commit", "d"]);
    let (json, shown) = history(&scratch, &[]);
    assert_eq!((commits(&json), &json["gaps"]), ("bxcde".to_owned(), &json!([])));
    assert_eq!((&json["steps"][1]["branch"], &json["steps"][3]["net_bytes"]), (&json!(true), &json!({})));
    assert_has(
        &shown,
        &["The run of d failed", "x starts a branch from b", "linux-x64 a c 2 +4", "linux-x64 d e 1 +2"],
    );
}

#[test]
fn commits_that_go_in_a_circle_are_each_shown_once() {
    let scratch = Scratch::new();
    for (base, diff) in [("a", "b"), ("b", "a"), ("c", "c")] {
        commit(&scratch, base, diff, 3, &[]);
    }
    assert_eq!(commits(&history(&scratch, &[]).0), "bac");
}

#[test]
fn an_unreadable_summary_is_named_and_the_rest_are_shown() {
    let scratch = Scratch::new();
    scratch.write("store/cut.json", r#"{"format":"jit-report/summary","version":1,"#);
    assert_has(&scratch.run(&["history", "store"]).err, &["error:", "cut.json:1", "cut off"]);
    commit(&scratch, "a", "b", 3, &[]);
    store(&scratch, &[row(9, 8)], &[]);
    let (json, shown) = history(&scratch, &[]);
    assert_eq!(commits(&json), "b");
    assert_has(&shown, &["2 unreadable files", "cut.json:1", "2.json: it does not name one commit"]);
}

#[test]
fn the_library_gives_what_the_command_writes_and_names_stay_text() {
    let scratch = Scratch::new();
    store(&scratch, &[named("</script><img src=x>`@all", 9, 90)], &["--base-commit", "a", "--diff-commit", "<b>"]);
    scratch.run(&["history", "store", "--html", "h.html", "--markdown", "h.md", "--json", "h.json"]);
    let history = jit_report::History::read([scratch.path("store")]).unwrap();
    let outputs = [history.to_html(), history.to_markdown(), history.to_json()];
    assert_eq!(outputs, ["h.html", "h.md", "h.json"].map(|file| scratch.read(file)));
    assert!(outputs[..2].iter().all(|output| output.contains("&lt;img") && !output.contains("<img")));
}

#[test]
fn that_a_method_was_added_is_no_growth() {
    let scratch = Scratch::new();
    let with = |bytes: u32| listing("A:F()", 1, &["ret"]) + &listing("A:G()", bytes, &["ret"]);
    let step = |commits: [&str; 2], base: &str, diff: &str| {
        let job = scratch.collect_pair(base, diff, &["--base-commit", commits[0], "--diff-commit", commits[1]]);
        scratch.write(&job.replace("jobs", "store"), scratch.summarize(&[&job]).json.to_string());
        history(&scratch, &["--method", "A:G"]).1
    };
    assert_has(&step(["a", "b"], &listing("A:F()", 1, &["ret"]), &with(50)), &["A:G() was added in b"]);
    assert_has(&step(["b", "c"], &with(50), &with(53)), &["A:G() grew most in c, by +3 bytes"]);
}

#[test]
fn sections_of_one_name_are_added_up() {
    let scratch = Scratch::new();
    commit(&scratch, "a", "b", 1, &[]);
    let file = std::fs::read_dir(scratch.path("store")).unwrap().next().unwrap().unwrap().path();
    let mut summary: Value = serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap();
    let section = |diff: u32| json!({"name": "__const", "base_bytes": 50, "diff_bytes": diff});
    summary["platforms"][0]["sections"] = json!([section(49), section(150)]);
    std::fs::write(file, summary.to_string()).unwrap();
    assert_has(&history(&scratch, &[]).0.to_string(), &[r#""__const":99"#]);
}
