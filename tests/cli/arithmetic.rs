//! Figures and verdicts from details CSVs.

use serde_json::json;

use crate::support::*;

#[test]
fn a_missed_context_stays_out_of_both_totals() {
    let report = report_of_rows(&[row(100, 100), ending("Success,Miss", 50)]);
    assert_eq!(report.counts(["base_bytes", "diff_bytes", "missed_base", "missed_diff"]), [100, 100, 0, 1]);
    assert_has(report.unfolded(), &["1 context (50.00%) not compared"]);
    assert_has(&report.markdown, &["The base missed 0 and the diff 1"]);
}

#[test]
fn an_all_clear_names_the_contexts_that_only_the_diff_missed() {
    let headline = |results: &[&'static str]| {
        let rows = Vec::from_iter(results.iter().map(|results| ending(results, 9)).chain(vec![row(9, 9); 50]));
        report_of_rows(&rows).headline().to_owned()
    };
    assert_eq!(headline(&["Miss,Miss", "Miss,Success"]), "## No diffs found on any platform");
    assert_eq!(
        headline(&["Miss,Miss", "Miss,Success", "Success,Miss"]),
        "## No diffs found on any platform · Set aside: 1 context that only the diff missed"
    );
}

#[test]
fn the_percentage_is_over_all_compared_code() {
    let report = report_of_rows(&[row(100, 90), row(900, 900)]);
    assert_has(report.unfolded(), &["-10 bytes (-1.00%)"]);
    assert!(!report.unfolded().contains("-10.00%"));
}

#[test]
fn an_empty_tier_adds_nothing_to_a_range() {
    let scratch = Scratch::new();
    scratch.write("in/a.mch.csv", csv(&[working(1000, 1010)]));
    scratch.write("in/b.mch.csv", csv(&[working(1000, 1000), Row { minopts: true, ..working(1000, 1040) }]));
    let report = scratch.summarize(&[&scratch.collect(&["in"])]);
    let ranges = &report.json["platforms"][0]["throughput"][0];
    assert_eq!(ranges["minopts"], json!({ "min_percent": 4.0, "max_percent": 4.0 }));
    assert_eq!(ranges["overall"], json!({ "min_percent": 1.0, "max_percent": 2.0 }));
    assert_eq!(report.headline(), "## No diffs found on any platform · Throughput +1.00% to +2.00%");
    assert_has(&report.markdown, &["<code>b</code> (only 1 context)"]);
    assert!(report_of_rows(&[working(1000, 1010)]).json["platforms"][0]["throughput"][0]["minopts"].is_null());
}

#[test]
fn a_slower_tier_shows_when_the_total_is_level() {
    let report = report_of_rows(&[working(1_000_000, 999_990), Row { minopts: true, ..working(1000, 1010) }]);
    assert_eq!(report.headline(), "## No diffs found on any platform · MinOpts throughput +1.00%");
}

#[test]
fn a_score_of_zero_and_one_direction_print_cleanly() {
    let report = report_of_rows(&[Row { score: (5.0, 0.0), ..row(10, 8) }]);
    assert!((report.json["platforms"][0]["asm"]["overall"]["perfscore_geomean"].as_f64().unwrap() - 0.2).abs() < 1e-8);
    assert_has(&report.markdown, &["-2 / 0", "PerfScore geomean: -80.00%"]);
    assert!(!["--2", "NaN", "inf", "-0 "].iter().any(|fault| report.markdown.contains(fault)));
}

#[test]
fn a_same_size_change_is_a_diff() {
    let report = report_of_rows(&[Row { has_diff: true, ..row(8, 8) }]);
    assert_eq!((report.verdict(), report.counts(["same_size"])), (("diffs", 0), [1]));
}

#[test]
fn a_failure_is_named_smallest_first_and_fails_the_run() {
    let failing = |name: &str, bytes| Row { name: name.into(), ..ending("Success,Error", bytes) };
    let report = report_of_rows(&[vec![row(9, 9); 99], vec![failing("Big()", 90), failing("Small()", 5)]].concat());
    assert_eq!(report.verdict(), ("failed", 1));
    assert!(report.unfolded().find("`Small()`").unwrap() < report.unfolded().find("`Big()`").unwrap());
}

#[test]
fn a_failure_on_both_sides_is_not_the_change_s_doing() {
    let report = report_of_rows(&[vec![row(9, 9); 99], vec![ending("Error,Error", 0)]].concat());
    assert_eq!((report.verdict(), report.counts(["failed_base", "failed_diff"])), (("no-diffs", 0), [1, 1]));
}

#[test]
fn misses_past_the_limit_make_the_run_incomplete() {
    let scratch = Scratch::new();
    let job = scratch.collect_rows(&[vec![row(9, 9); 9], vec![ending("Miss,Success", 0)]].concat(), &[]);
    assert_eq!(scratch.summarize(&[&job]).verdict(), ("no-diffs", 0));
    assert_eq!(scratch.summarize(&[&job, "--max-missed", "9.9"]).verdict(), ("incomplete", 1));
    assert_eq!(report_of_rows(&[]).verdict(), ("incomplete", 1));
}

#[test]
fn the_sum_of_perfscore_stands_beside_its_geomean() {
    let scored = |score| Row { score, ..row(9, 8) };
    let report = report_of_rows(&[scored((1e9, 0.99e9)), scored((10.0, 20.0)), scored((10.0, 20.0))]);
    assert_has(&report.markdown, &[">-1.00%<", "geomean: +58.21% over all methods that have one"]);
}

#[test]
fn a_perfscore_of_any_size_is_read() {
    let scratch = Scratch::new();
    let scored = |base, diff| Row { score: (base, diff), ..row(9, 8) };
    let job = scratch.collect_rows(&[scored(2_f64.powi(72), 2_f64.powi(72)), scored(2.0, 1.0)], &[]);
    assert_eq!(scratch.summarize(&[&job]).json["platforms"][0]["metrics"][0]["diff"], "4722366482869645213697");

    let most = f64::from(f32::MAX);
    let report =
        scratch.summarize(&[&scratch.collect_rows(&[scored(most / 2.0, most)], &[]), "--fail-on", "PerfScore>1%"]);
    let geomean = report.json["platforms"][0]["asm"]["overall"]["perfscore_geomean"].as_f64().unwrap();
    assert!((geomean - 2.0).abs() < 1e-6);
    assert_has(&report.err, &["too large to judge"]);
}

#[test]
fn each_counter_is_judged_by_its_own_direction() {
    let scratch = Scratch::new();
    let extra = "Base JumpThreadingsPerformed,Diff JumpThreadingsPerformed,Base GCInfoBytes,Diff GCInfoBytes,\
                 Base LoopsCloned,Diff LoopsCloned,Base CseCount,Diff CseCount";
    scratch.write(
        "c.mch.csv",
        format!("{HEADER},{extra}\n1,9,A,,Success,Success,False,False,0,0,9,9,1,1,2,3,4,5,0,7,1,1\n"),
    );
    let markdown = scratch.summarize(&[&scratch.collect(&["c.mch.csv"])]).markdown;
    let readings = [
        "JumpThreadingsPerformed</code></td><td align=\"left\" nowrap>better",
        "GCInfoBytes</code></td><td align=\"left\">worse",
        "LoopsCloned</code></td><td align=\"left\">neither",
    ];
    assert_has(&markdown, &readings);
    assert_has(&markdown, &["from 0"]);
    assert!(!markdown.contains("CseCount"));
}

#[test]
fn a_tier_s_table_omits_collections_without_diffs_in_it() {
    let scratch = Scratch::new();
    scratch.write("in/full.mch.csv", csv(&[row(10, 8), Row { minopts: true, ..row(5, 5) }]));
    scratch.write("in/min.mch.csv", csv(&[Row { minopts: true, ..row(5, 9) }]));
    let markdown = scratch.summarize(&[&scratch.collect(&["in"])]).markdown;
    let table = markdown.split("#### MinOpts").nth(1).unwrap().split("</table>").next().unwrap();
    assert_has(table, &["<code>min</code>", "Total, with 1 other collection", "+4 (+40.00%)"]);
    assert!(!table.contains("<code>full</code>"));
}

#[test]
fn older_headers_and_any_column_order_are_read() {
    for text in [
        "Context,Context size,Base result,Diff result,MinOpts,Has diff,Base size,Diff size,Base instructions,Diff instructions\n\
         1,9,Success,Success,False,True,100,90,0,0\n",
        "Diff size,Base size,Has diff,MinOpts,Diff result,Base result,Method full name,Context\n\
         90,100,True,False,Success,Success,\"A:F(int,int)\",1\n",
    ] {
        let scratch = Scratch::new();
        let report = scratch.summarize(&[&scratch.collect(&[scratch.write("c.csv", text)])]);
        assert_eq!(report.counts(["improved", "improved_bytes"]), [1, 10]);
        assert!(report.json["platforms"][0]["asm"]["overall"]["perfscore_geomean"].is_null());
    }
}

#[test]
fn a_tier_s_name_is_kept_where_it_says_more() {
    let scratch = Scratch::new();
    let text = csv(&[row(9, 8), row(7, 6)]).replacen("\",,", "\",Tier1-OSR,", 1).replacen("\",,", "\",FullOpts,", 1);
    let job = scratch.json(&scratch.collect(&[scratch.write("c.csv", text)]));
    assert_eq!([0, 1].map(|at| job["results"][0]["methods"][at]["tier_name"].as_str()), [Some("Tier1-OSR"), None]);
}

#[test]
fn a_throughput_run_never_gives_the_all_clear() {
    let report = report_of_rows(&[Row { work: (1000, 1010), has_diff: true, ..row(0, 0) }]);
    assert_eq!((report.verdict(), report.codes()), (("throughput-only", 0), vec!["unsized-diffs"]));
}

#[test]
fn no_method_is_called_unchanged_while_a_throughput_run_saw_diffs() {
    let scratch = Scratch::new();
    let asm = scratch.collect_rows(&[row(9, 9), row(7, 7)], &["--platform", "linux-x64"]);
    assert_has(&scratch.summarize(&[&asm]).markdown, &["None of the 2 methods"]);
    let replayed = || Row { work: (1000, 1010), has_diff: true, ..row(0, 0) };
    let throughput = scratch.collect_rows(&[replayed(), replayed()], &["--platform", "linux-x64"]);
    let report = scratch.summarize(&[&asm, &throughput]);
    assert!(report.codes().contains(&"unsized-diffs") && !report.markdown.contains("None of the 2 methods"));
}
