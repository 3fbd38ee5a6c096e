//! `--previous`: what changed since the last push. What one of two runs did not compare is neither gone nor new.

use crate::support::*;

/// New, gone, remaining, unknown now and unknown before.
fn since(scratch: &Scratch, then: &str, now: &str) -> [u64; 5] {
    scratch.write("last.json", scratch.summarize(&[then]).json.to_string());
    let report = scratch.summarize(&[now, "--previous", "last.json"]);
    ["new", "gone", "remaining", "unknown", "unknown_before"]
        .map(|key| report.json["since_previous"][key].as_u64().unwrap())
}

#[test]
fn contexts_that_were_missed_failed_or_absent_are_unknown() {
    let scratch = Scratch::new();
    let changed: Vec<Row> = (1..=50).map(|n| named(&format!("A:M{}()", n / 2), 9, 12)).collect();
    let mut rows: Vec<Row> = changed.iter().map(|row| named(&row.name, 9, 9)).collect();
    rows[0] = changed[0].clone();
    // SuperPMI gives no name for a context that it missed.
    rows[5] = Row { name: String::new(), ..ending("Success,Miss", 9) };
    rows[8] = ending("Success,Error", 9);
    let partial = numbered_csv((1..).zip(&rows).filter(|(context, _)| ![20, 50].contains(context)));
    let (all, some) = (scratch.collect_rows(&changed, &[]), scratch.collect(&[scratch.write("demo.mch.csv", partial)]));
    assert_eq!(since(&scratch, &all, &some), [0, 45, 1, 4, 0]);
    assert_eq!(since(&scratch, &some, &all), [45, 0, 1, 0, 4]);
}

#[test]
fn a_one_sided_method_is_unknown() {
    let scratch = Scratch::new();
    let both = |bytes, body| listing("A:F()", bytes, &[body]) + &listing("A:G()", bytes, &[body]);
    let changed = scratch.collect_pair(&both(1, "ret"), &both(2, "int3"), &[]);
    let one_sided = scratch.collect_pair(&both(1, "ret"), &listing("A:F()", 1, &["ret"]), &[]);
    assert_eq!(since(&scratch, &changed, &one_sided), [0, 1, 0, 1, 0]);
    assert_eq!(since(&scratch, &one_sided, &changed), [1, 0, 0, 0, 1]);
}

#[test]
fn a_collection_that_one_run_lacks_is_unknown() {
    let scratch = Scratch::new();
    let [one, other] = ["a", "b"].map(|name| scratch.collect_rows(&[row(9, 8)], &["--collection", name]));
    assert_eq!(since(&scratch, &one, &other), [0, 0, 0, 1, 1]);
}

#[test]
fn the_line_claims_nothing_about_what_was_not_compared() {
    let scratch = Scratch::new();
    let line = |then: &[&str], now: &[&str]| {
        scratch.write("last.json", scratch.summarize(then).json.to_string());
        let report = scratch.summarize(&[now, &["--previous", "last.json"]].concat());
        report.markdown.lines().find(|line| line.contains("Since the last push")).unwrap().to_owned()
    };
    let timed =
        |name, work| scratch.collect_rows(&[working(100, work)], &["--kind", "throughput", "--collection", name]);
    let (slower, level) = (timed("a", 105), timed("b", 100));
    assert_has(&line(&[&slower], &[&slower]), &["this run compared no code. The range of throughput is still +5.00%."]);
    assert!(!line(&[&slower, &level], &[&level]).to_lowercase().contains("throughput"));
    let [first, second] = [("1/2", 105), ("2/2", 95)]
        .map(|(shard, work)| scratch.collect_rows(&[working(100, work)], &["--kind", "throughput", "--shard", shard]));
    assert!(!line(&[&first, &second], &[&first]).to_lowercase().contains("throughput"));
    assert!(!line(&[&first], &[&first, &second]).to_lowercase().contains("throughput"));

    let [grown, missed] = [row(9, 12), ending("Success,Miss", 9)]
        .map(|first| scratch.collect_rows(&[vec![first], vec![row(9, 9); 20]].concat(), &[]));
    assert_has(&line(&[&grown], &[&missed]), &["Net size over what both compared is still 0 bytes."]);
    assert_has(&line(&[&grown], &[&grown]), &["Net size is still +3 bytes."]);

    let one = listing("A:F()", 1, &["ret"]);
    let same = scratch.collect_pair(&one, &one, &[]);
    let added = scratch.collect_pair(&one, &(one.clone() + &listing("A:G()", 1, &["ret"])), &[]);
    assert_has(&line(&[&same], &[&added]), &["0 remaining, not counting added and removed methods."]);
    assert_has(&line(&[&same], &[&same]), &["0 remaining."]);
}

#[test]
fn a_push_is_compared_with_the_last_where_both_have_results() {
    let scratch = Scratch::new();
    let before = [named("A()", 9, 12), named("B()", 9, 12), named("D()", 9, 9), named("C()", 9, 9)];
    scratch.collect_rows(&before, &["--base-commit", "aaaaaaa"]);
    scratch.collect_rows(&before, &["--platform", "osx-arm64"]);
    scratch.write("last.json", scratch.summarize(&["jobs"]).json.to_string());
    let now = scratch.collect_rows(
        &[named("A()", 9, 9), named("B()", 9, 12), named("D()", 9, 8), named("C()", 9, 30)],
        &["--base-commit", "bbbbbbb"],
    );
    let report = scratch.summarize(&[&now, "--previous", "last.json"]);
    assert_eq!(
        ["new", "gone", "remaining", "unknown"].map(|key| report.json["since_previous"][key].as_u64().unwrap()),
        [2, 1, 1, 2]
    );
    assert_has(
        report.unfolded(),
        &["from +6 to +23 bytes", "different baselines", "the last run covered more of `demo` on `osx-arm64`"],
    );
    let new = report.markdown.split("New: 2 of 2").nth(1).unwrap();
    assert!(new.find("C()").unwrap() < new.find("D()").unwrap());
    assert_has(&scratch.run(&["summarize", &now, "--previous", &now]).err, &["not \"jit-report/summary\""]);
}

#[test]
fn the_last_push_is_compared_in_data_and_in_added_functions_too() {
    for (sides, new) in [(["stripped-base", "stripped-edited"], 12), (["stack-4", "stack-8"], 1)] {
        let scratch = Scratch::new();
        let [base, edited] = sides.map(|name| fixture(&format!("native/other/{name}")));
        let copy = scratch.write("copy", std::fs::read(&base).unwrap());
        scratch.write("last.json", scratch.diff(&[&base, copy]).json.to_string());
        let report = scratch.diff(&[&base, &edited, "--previous", "last.json"]);
        let functions: u64 = report.counts(["changed", "only_in_base", "only_in_diff"]).iter().sum();
        let data = report.json["platforms"][0]["data"].as_array().unwrap().len() as u64;
        assert_eq!((&report.json["since_previous"]["new"], functions + data), (&new.into(), new));
    }
}

#[test]
fn the_last_push_tells_a_diff_that_changed_again_from_one_that_remains() {
    let scratch = Scratch::new();
    let code = |f, g| listing("A:F()", 5, &[f]) + &listing("A:G()", 5, &[g]);
    let [then, now] =
        ["mov eax, 20", "mov eax, 21"].map(|g| scratch.collect_pair(&code("ret", "ret"), &code("inc eax", g), &[]));
    scratch.write("last.json", scratch.summarize(&[&then]).json.to_string());
    let report = scratch.summarize(&[&now, "--previous", "last.json"]);
    assert_eq!(report.json["since_previous"]["changed_again"], 1);
    assert_has(&report.markdown, &["0 new diffs, 0 gone, 1 changed again, 1 remaining"]);
}
