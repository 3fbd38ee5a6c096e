//! What shows before any fold is opened, and in what order.

use serde_json::json;

use crate::support::*;

/// The Markdown with each fold replaced by its summary.
fn first_screen(markdown: &str) -> String {
    let (mut shown, mut depth) = (String::new(), 0);
    for line in markdown.lines() {
        depth += usize::from(line.starts_with("<details"));
        if depth == 0 || (depth == 1 && line.starts_with("<summary>")) {
            shown += &format!("{line}\n");
        }
        depth -= usize::from(line.starts_with("</details>"));
    }
    shown
}

/// The words outside diffs, where a name counts as one, and the lines of each diff.
fn measure(screen: &str) -> (usize, Vec<usize>) {
    let parts: Vec<&str> = screen.split("```").collect();
    let diffs = parts.iter().skip(1).step_by(2).map(|diff| diff.lines().count() - 1).collect();
    let html = render(&parts.iter().copied().step_by(2).collect::<String>()).swap_remove(0);
    let texts = html
        .split('<')
        .map(|part| if part.starts_with("code>") { "name" } else { part.split_once('>').map_or(part, |it| it.1) });
    (texts.flat_map(str::split_whitespace).filter(|word| word.contains(char::is_alphanumeric)).count(), diffs)
}

#[test]
fn seven_platforms_fit_with_two_open_diffs() {
    let scratch = Scratch::new();
    let job = scratch.read(&scratch.collect(&[&fixture("superpmi/linux-x64"), "--base-commit", "aaaaaaa"]));
    for platform in ["linux-arm", "linux-arm64", "osx-arm64", "windows-x64", "windows-x86", "windows-arm64"] {
        scratch.write(&format!("jobs/{platform}.json"), job.replace("linux-x64", platform));
    }
    let screen = first_screen(&scratch.summarize(&["jobs"]).markdown);
    let (words, diffs) = measure(&screen);
    assert!(
        words <= 250 && diffs.len() == 2 && diffs.iter().sum::<usize>() <= 30,
        "{words} words, {diffs:?}:\n{screen}"
    );
    assert!(screen.lines().filter(|line| line.starts_with("- <b>")).count() <= 3);
    assert_has(&screen, &["Largest growth", "Smallest method", "<summary>Largest changes</summary>"]);
}

#[test]
fn one_method_on_two_platforms_is_two_diffs_and_one_platform_has_no_table() {
    let scratch = Scratch::new();
    let one = scratch.summarize(&[&scratch.collect_rows(&[row(9, 12)], &[])]);
    assert_eq!(one.headline(), "## Diffs found on `linux-x64`");
    assert!(one.unfolded().contains("in 1 method") && !one.unfolded().contains("<table"));
    scratch.collect_rows(&[row(9, 12)], &["--platform", "osx-arm64"]);
    assert_has(scratch.summarize(&["jobs"]).unfolded(), &["+6 bytes (+33.33%) in 2 diffs", "<table"]);
}

#[test]
fn the_worst_place_is_named_when_one_collection_is_at_both_ends() {
    let scratch = Scratch::new();
    scratch.collect_rows(&[working(1000, 1010)], &[]);
    scratch.collect_rows(&[working(1000, 1030)], &["--platform", "osx-arm64"]);
    assert_has(scratch.summarize(&["jobs"]).unfolded(), &["+1.00% to +3.00%, worst in `demo` on `osx-arm64`"]);
}

#[test]
fn a_doubt_qualifies_an_all_clear_and_is_folded_below_diffs() {
    let scratch = Scratch::new();
    let report = |last| {
        scratch.write("demo.mch.csv", csv(&[last]).trim_end());
        scratch.summarize(&[&scratch.collect(&["demo.mch.csv"])])
    };
    assert_has(report(row(9, 9)).unfolded(), &["Warning: a CSV may be cut", "ends without a newline"]);
    let diffs = report(row(9, 8));
    assert!(!diffs.unfolded().contains("cut"));
    assert_has(&first_screen(&diffs.markdown), &["1 warning: a CSV may be cut"]);
}

#[test]
fn a_fold_of_several_warnings_is_not_named_for_one() {
    let (scratch, method) = (Scratch::new(), |name, bytes| listing(name, bytes, &["ret"]));
    let cut = method("A:Cut()", 1).replace("; Total bytes of code 1", "");
    let same: String = (0..99).map(|n| listing(&format!("B:M{n}()"), 1, &["ret"])).collect();
    let base = [method("A:Cut()", 1), method("A:F()", 1), method("A:Gone()", 1), same.clone()].concat();
    let diff = [cut, method("A:F()", 2), same].concat();
    let report = scratch.diff(&[scratch.write("base.dasm", base), scratch.write("diff.dasm", diff)]);
    assert_has(&report.markdown, &["2 warnings, among them: damaged listings"]);
}

#[test]
fn optimized_code_comes_first_and_the_rest_is_counted_apart() {
    let side = |grown: u32, code: &str| {
        let cold: String = (0..3)
            .map(|n| {
                at_tier("Tier0", &format!("A:Cold{n}()"), 20 + grown * 9, &["idiv ecx", code][..grown as usize + 1])
            })
            .collect();
        cold + &at_tier(
            "Tier1",
            "A:Hot()",
            30 + grown,
            &[if grown == 0 { "ret" } else { "call CORINFO_HELP_NEWSFAST" }],
        )
    };
    let report = report_of_pair(&side(0, ""), &side(1, "idiv edx"), &[]);
    assert_eq!(report.json["extremes"]["regressions"][0]["method"], "A:Hot()");
    assert_eq!(report.json["patterns"][0]["methods"], 1);
    assert_has(
        report.unfolded(),
        &[
            "3 of them in unoptimized code (+27 bytes)",
            "in optimized code: 1 more allocation",
            "code: `A:Hot()` +1 byte",
        ],
    );
    assert!(!report.unfolded().contains("division"));
}

#[test]
fn a_method_that_only_ended_in_another_tier_is_not_ranked() {
    let base = at_tier("Tier0", "A:F()", 20, &["nop"]);
    let report = report_of_pair(&base, &at_tier("Tier1", "A:F()", 90, &["ret"]), &["--tier", "final"]);
    assert_eq!(report.json["extremes"]["regressions"], json!([]));
    assert_has(report.unfolded(), &["`A:F()` +70 bytes, in another tier"]);
}

#[test]
fn functions_that_came_or_went_are_ranked_and_summed_with_the_changed() {
    let lone =
        |side, name, bytes| json!({ "side": side, "file": "a.o", "name": name, "tier": "fullopts", "bytes": bytes });
    let result = json!({
        "kind": "asm", "platform": "linux-x64", "collection": "app", "measured": { "pairing": true, "whole_program": true },
        "totals": { "fullopts": { "contexts": 1, "compared": 1, "changed": 1, "bytes": [10, 13] } },
        "methods": [{ "name": "f", "context": 1, "bytes": [10, 13] }],
        "one_sided": [lone("diff", "newcomer", 4908), lone("base", "gone", 7)],
    });
    let report = report_of_job(3, json!({ "results": [result] }), &[]);
    assert_has(
        report.unfolded(),
        &["+4,904 bytes", "-7 / +4,911", "Largest growth</b> `newcomer` +4,908 bytes: added"],
    );
    let names = |way: &str| {
        Vec::from_iter(report.json["extremes"][way].as_array().unwrap().iter().map(|row| row["method"].clone()))
    };
    assert_eq!(
        (names("regressions"), names("improvements")),
        (vec![json!("newcomer"), json!("f")], vec![json!("gone")])
    );
}

#[test]
fn a_local_warning_names_no_place() {
    let scratch = Scratch::new();
    let one = listing("A:F()", 1, &["ret"]);
    let report =
        scratch.diff(&[scratch.write("a", &one), scratch.write("b", one.clone() + &one.replace("A:F", "A:G"))]);
    assert_eq!(
        report.warning("one-sided-methods"),
        "1 listing only in the diff is counted apart from the changed ones."
    );
}

#[test]
fn the_failures_of_the_base_are_named_too() {
    let broken = Row { name: "Demo:Broken()".to_owned(), ..ending("Error,Success", 0) };
    let report = report_of_rows(&[vec![row(9, 9); 20], vec![broken]].concat());
    assert_has(&report.markdown, &["the base compiler failed on 1 context: `Demo:Broken()`"]);
}

#[test]
fn a_remark_joins_only_the_platforms_on_which_it_holds_alike() {
    let scratch = Scratch::new();
    for (platform, name, bytes) in
        [("linux-x64", "A:Up()", 1500), ("osx-x64", "A:Up()", 1400), ("windows-x64", "A:Down()", 200)]
    {
        scratch.collect_rows(&[named(name, 1000, bytes), row(9, 10)], &["--platform", platform]);
    }
    let markdown = scratch.summarize(&["jobs"]).markdown;
    assert_has(&markdown, &["on `linux-x64`, and likewise on `osx-x64`\n", "`A:Down()` (-800 bytes)"]);
}

#[test]
fn of_two_tiers_that_cancel_the_headline_has_the_slower() {
    let scratch = Scratch::new();
    let rows = [Row { minopts: true, ..working(10_000, 9_900) }, working(10_000, 10_100)];
    scratch.collect_rows(&rows, &[]);
    assert_has(scratch.summarize(&["jobs"]).headline(), &["FullOpts throughput +1.00%"]);
}

#[test]
fn sums_say_what_they_leave_out_or_add_up() {
    let scratch = Scratch::new();
    let base = listing("A:F()", 9, &["call [A:G()]", "div ecx"])
        + &listing("A:H()", 9, &["ret"])
        + &listing("A:Old()", 1, &["ret"]);
    let diff = listing("A:F()", 9, &["div ecx", "div edx"]) + &listing("A:H()", 9, &["div ecx"]);
    for platform in ["linux-x64", "osx-x64"] {
        scratch.collect_pair(&base, &diff, &["--platform", platform]);
    }
    let parts = ["2 more divisions", ", not counting what inlining may have moved", "0 added over 2 platforms"];
    assert_has(scratch.summarize(&["jobs"]).unfolded(), &parts);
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
    assert!(!report.unfolded().contains("Lin3") && report.markdown.contains("Lin9"));
    assert_eq!(report.counts(["missed_diff", "failed_diff"]), [0, 20]);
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
    assert_has(report.unfolded(), &["PerfScore</b> -29.29% (geomean of the diffs)", "MinOpts +5.00%, FullOpts +1.00%"]);
    assert_has(&report.markdown, &["Overall, with all diffs in FullOpts"]);
}
