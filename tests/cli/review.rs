//! What a reviewer needs to decide a merge: the worst first, gates, and a first screen that stays short.

use serde_json::json;

use crate::support::*;

#[test]
fn an_extreme_is_one_row_with_the_platforms_where_it_changed_alike() {
    let scratch = Scratch::new();
    for (platform, worst) in [("linux-x64", 190), ("osx-arm64", 190), ("windows-x64", 120)] {
        scratch.collect_rows(
            &[named("Worst()", 100, worst), named("Tiny()", 2, 6), named("Best()", 90, 40)],
            &["--platform", platform],
        );
    }
    let report = scratch.summarize(&["jobs"]);
    let regressions = report.json["extremes"]["regressions"].as_array().unwrap();
    assert_eq!(regressions.iter().map(|row| &row["method"]).collect::<Vec<_>>(), ["Worst()", "Tiny()"]);
    assert_eq!(
        (&regressions[0]["diff_bytes"], &regressions[0]["platforms"]),
        (&json!(190), &json!(["linux-x64", "osx-arm64"]))
    );
    assert_eq!(report.json["extremes"]["improvements"][0]["method"], "Best()");
    let small = scratch.summarize(&["jobs", "--max-bytes", "2200"]).markdown;
    assert!(small.contains("Grew most") && !small.contains("By platform"), "{small}");
}

#[test]
fn method_gates_trip_past_their_limit_and_show_in_the_headline() {
    let scratch = Scratch::new();
    let job =
        scratch.collect_rows(&[named("Big()", 1000, 1100), named("Small()", 10, 12), named("Less()", 900, 10)], &[]);
    for (gate, method) in
        [("method>100B", None), ("method>99B", Some("Big()")), ("method>20%", None), ("method>10%", Some("Small()"))]
    {
        let report = scratch.summarize(&[&job, "--fail-on", gate]);
        assert_eq!(
            (report.code, report.headline().contains("Gate tripped")),
            (i32::from(method.is_some()), method.is_some()),
            "{gate}"
        );
        method.into_iter().for_each(|method| {
            assert_has(report.unfolded(), &[&format!("`{method}` grew"), "largest change is in `demo`"])
        });
    }
}

#[test]
fn each_failing_platform_gets_a_line_and_failures_are_not_misses() {
    let scratch = Scratch::new();
    let failing = |count: u32, name: &str| {
        (0..count)
            .map(|n| Row { name: format!("{name}{}()", n / 2), ..ending("Success,Error", 5 + n) })
            .collect::<Vec<_>>()
    };
    scratch.collect_rows(&[failing(20, "Lin"), vec![row(9, 9); 400]].concat(), &[]);
    scratch.collect_rows(&[failing(1, "Win"), vec![row(9, 9); 400]].concat(), &["--platform", "windows-x64"]);
    let report = scratch.summarize(&["jobs"]);
    assert_has(
        report.unfolded(),
        &["20 contexts. The smallest: `Lin0()`, `Lin1()`, `Lin2()`.", "`Win0()`", "Failed (20)"],
    );
    assert!(
        !report.unfolded().contains("Lin3")
            && report.markdown.contains("Lin9")
            && !report.markdown.contains("failed: base")
    );
}

#[test]
fn many_warnings_of_one_code_are_one_line_and_a_stale_baseline_names_its_platforms() {
    let scratch = Scratch::new();
    let rows = [row(9, 9), ending("Success,Miss", 5)];
    for platform in ["a-x64", "b-x64", "c-x64"] {
        scratch.collect_rows(&rows, &["--platform", platform]);
    }
    scratch
        .collect_rows(&rows, &["--platform", "d-x64", "--base-commit", "aaaaaaa", "--wanted-base-commit", "bbbbbbb"]);
    let report = scratch.summarize(&["jobs"]);
    assert_eq!(
        (report.unfolded().matches("--max-missed").count(), report.markdown.matches("--max-missed").count()),
        (1, 5)
    );
    assert_has(report.unfolded(), &["There are 3 more like it", "The baseline of `d-x64` is"]);
}

#[test]
fn the_first_screen_has_perfscore_and_the_tiers_throughput() {
    let scored = |base, diff, score| Row { score, work: (1000, 1010), ..row(base, diff) };
    let report = report_of_rows(&[
        scored(10, 9, (8.0, 2.0)),
        scored(20, 19, (2.0, 4.0)),
        Row { minopts: true, ..working(1000, 1050) },
    ]);
    assert_has(report.unfolded(), &["PerfScore</b> -29.29% in the diffs", "MinOpts +5.00%, FullOpts +1.00%"]);
    assert_has(&report.markdown, &["Overall, with all diffs in FullOpts"]);
}

#[test]
fn opposite_edits_are_one_pattern_and_an_example_shows_its_edit() {
    let filler: Vec<String> = (0..60).map(|n| format!("add REG, {n}")).collect();
    let method = |n: usize, register: &str, has_edit: bool| {
        let lines: Vec<String> = filler
            .iter()
            .map(|line| line.replace("REG", register))
            .chain(has_edit.then(|| "bswap eax".to_owned()))
            .collect();
        listing(&format!("A:M{n}[int]()"), 9, &lines.iter().map(String::as_str).collect::<Vec<_>>())
    };
    let side = |register, is_diff: bool| (0..5).map(|n| method(n, register, (n < 3) == is_diff)).collect::<String>();
    let report = report_of_pair(&side("rax", false), &side("rbx", true), &[]);
    assert_eq!(report.json["patterns"].as_array().unwrap().len(), 1);
    assert_eq!(report.json["patterns"][0]["description"], "more bswap reg (fewer in 2 methods)");
    assert_has(report.markdown.split("```diff").nth(1).unwrap().split("```").next().unwrap(), &["+       bswap eax"]);
}

#[test]
fn samples_leave_out_generic_twins() {
    let side = |code| {
        ["L`1[int]:F(int)", "L`1[System.__Canon]:F(System.__Canon)", "L`1[int]:G(int)"]
            .map(|name| listing(name, 9, &[code]))
            .concat()
    };
    assert_eq!(report_of_pair(&side("inc eax"), &side("dec eax"), &[]).json["samples"].as_array().unwrap().len(), 2);
}
