//! Shards, duplicates, retries, conflicts and what is missing.

use proptest::prelude::*;

use crate::support::*;

fn any_row() -> impl Strategy<Value = Row> {
    let results = prop::sample::select(
        [vec!["Success,Success"; 12], vec!["Success,Miss", "Success,Error", "Error,Success"]].concat(),
    );
    (results, any::<bool>(), 1..6_u32, 1..6_u32, 1000..1400_u64, 0.0..50.0).prop_map(
        |(results, minopts, base, diff, work, score)| Row {
            results,
            minopts,
            work: (1200, work),
            score: (25.1, score),
            ..row(base, diff)
        },
    )
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn any_sharding_in_any_order_equals_the_whole(
        rows in prop::collection::vec((any_row(), 0..4_usize), 1..70),
        order in Just(vec![0_usize, 1, 2, 3]).prop_shuffle(),
    ) {
        let scratch = Scratch::new();
        for (context, (row, _)) in (1..).zip(&rows) {
            for (side, bytes) in [("base", row.bytes.0), ("diff", row.bytes.1)] {
                let body = ["inc eax", "dec eax", "neg eax", "not eax", "mov eax, ecx", "push rax"][bytes as usize];
                scratch.write(&format!("asm.demo/{side}/{context}.dasm"), listing(&row.name, bytes, &[body]));
            }
        }
        let numbered = || (1..).zip(&rows).map(|(context, (row, shard))| (context, row, *shard));
        let collect = |text: String, flags: &[&str]| scratch.collect(&[&[scratch.write("demo.mch.csv", text), "--keep-diffs", "6"], flags].concat());
        let whole = scratch.summarize(&[&collect(numbered_csv(numbered().map(|(context, row, _)| (context, row))), &[]), "--max-missed", "100"]);
        let jobs: Vec<String> = order.iter().map(|&own| {
            let part = numbered().filter(|(_, _, shard)| *shard == own).map(|(context, row, _)| (context, row));
            collect(numbered_csv(part.collect::<Vec<_>>().into_iter().rev()), &["--shard", &format!("{}/4", own + 1)])
        }).collect();
        let split = scratch.summarize(&jobs.iter().map(String::as_str).chain(["--max-missed", "100"]).collect::<Vec<_>>());
        for figures in ["/platforms/0/asm", "/platforms/0/throughput", "/platforms/0/metrics", "/failures", "/patterns", "/samples", "/collections/0/compared_contexts"] {
            prop_assert_eq!(split.json.pointer(figures).unwrap(), whole.json.pointer(figures).unwrap(), "{}", figures);
        }
        // A shard that compared nothing draws a warning that the whole does not.
        if (0..4).all(|own| rows.iter().any(|(row, shard)| *shard == own && row.results == "Success,Success")) {
            prop_assert_eq!(split.markdown.replace("4 used", "1 used"), whole.markdown);
        }
    }
}

#[test]
fn the_job_file_does_not_depend_on_the_number_of_threads() {
    let scratch = Scratch::new();
    let rows: Vec<Row> = (0..12_000)
        .map(|n| Row {
            work: (1000, 900 + n % 211),
            score: (3.3, n as f64 / 7.0),
            ..row(50, 50 + u32::from(n % 9 == 0))
        })
        .collect();
    scratch.write("c.linux.x64.csv", csv(&rows));
    for side in ["base", "diff"] {
        scratch.write(side, std::fs::read(fixture(&format!("strength-reduction/{side}.dasm"))).unwrap().repeat(12));
    }
    for inputs in [&["c.linux.x64.csv"][..], &["--base", "base", "--diff", "diff", "--keep-diffs", "20"]] {
        let [one, many] = ["1", "5"].map(|threads| {
            scratch.run_with(&[&["collect", "-o", "-"], inputs].concat(), &[("RAYON_NUM_THREADS", threads)]).out
        });
        assert!(one.len() > 10_000 && one == many);
    }
}

#[test]
fn a_duplicate_counts_once_and_the_highest_attempt_wins() {
    let scratch = Scratch::new();
    scratch.collect_rows(&[row(100, 90)], &["--base-commit", "aaaa", "--wanted-base-commit", "bbbb"]);
    scratch.collect_rows(&[row(100, 90)], &[]);
    assert_eq!(scratch.summarize(&["jobs", "jobs/1.json"]).counts(["changed", "improved_bytes"]), [1, 10]);
    scratch.collect_rows(&[row(100, 95)], &["--attempt", "2"]);
    let report = scratch.summarize(&["jobs"]);
    assert_eq!((report.counts(["improved_bytes"]), report.codes()), ([5], vec![]));
}

#[test]
fn a_retry_that_stopped_early_is_no_all_clear() {
    let scratch = Scratch::new();
    scratch.collect_rows(&[row(9, 9), row(9, 9), row(100, 900)], &[]);
    scratch.collect_rows(&[row(9, 9)], &["--attempt", "2"]);
    let report = scratch.summarize(&["jobs"]);
    assert_eq!(report.verdict(), ("incomplete", 1));
    assert_has(report.warning("absent-contexts"), &["no row for 2 of 3 contexts"]);
}

#[test]
fn results_that_disagree_are_both_left_out() {
    let scratch = Scratch::new();
    let jobs = [90, 80].map(|diff| scratch.collect_rows(&[row(100, diff)], &[]));
    let report = scratch.summarize(&[&jobs[0], &jobs[1]]);
    assert_has(report.warning("conflict"), &["in 1.json, 2.json", "diff_bytes (90 against 80)", "--attempt"]);
    assert_eq!(report.verdict(), ("incomplete", 1));
    assert!(report.json["platforms"][0]["asm"].is_null());
    crate::snapshots::assert_snapshot("conflict", &report.markdown);
}

#[test]
fn different_shardings_conflict() {
    let scratch = Scratch::new();
    scratch.collect_rows(&[row(9, 9)], &["--shard", "1/2"]);
    scratch.collect_rows(&[row(9, 9)], &[]);
    assert_has(scratch.summarize(&["jobs"]).warning("conflict"), &["number of shards (unsharded against 2)"]);
}

#[test]
fn sizes_from_a_throughput_run_give_way() {
    let scratch = Scratch::new();
    scratch.collect_rows(&[Row { work: (1000, 1010), ..row(100, 70) }], &[]);
    scratch.collect_rows(&[row(100, 90)], &[]);
    let report = scratch.summarize(&["jobs"]);
    assert_eq!((report.counts(["improved_bytes"]), report.codes()), ([10], vec![]));
    assert_eq!(report.json["throughput"]["max_percent"], 1.0);
}

#[test]
fn what_is_missing_reaches_the_headline() {
    let scratch = Scratch::new();
    let rows = vec![row(9, 9); 8];
    let clean = scratch.collect_rows(&rows, &[]);
    let half = numbered_csv((1..).zip(&rows).filter(|(context, _)| context % 2 == 0));
    let halves = ["1/2", "2/2"].map(|shard| scratch.collect(&[scratch.write("h.csv", &half), "--shard", shard]));
    let timed = Row { work: (5, 5), ..row(0, 0) };
    let (tp_sibling, tp_same) = (
        scratch.collect_rows(std::slice::from_ref(&timed), &["--collection", "other"]),
        scratch.collect_rows(std::slice::from_ref(&timed), &[]),
    );
    let tp_platform = scratch.collect_rows(&[timed], &["--platform", "osx-arm64"]);
    let cases: [(&[&str], _, _); 8] = [
        (&[&clean, "--expect", "Linux_X64,osx-arm64"], "missing-platform", "no result from `osx-arm64`"),
        (&[&halves[0]], "missing-shard", "shards are missing"),
        (&[&halves[0], &halves[1]], "repeated-contexts", "too many contexts were missed"),
        (&[&scratch.collect(&["h.csv"])], "absent-contexts", "too many contexts were missed"),
        (&[&clean, scratch.write("cut/x.json", &scratch.read(&clean)[..30]), "cut"], "unreadable-input", "unreadable"),
        (&[&clean, "absent.json"], "unreadable-input", "unreadable"),
        (&[&clean, &tp_same, &tp_sibling], "no-result", "asm results are missing"),
        (&[&clean, &tp_platform], "no-result", "asm results are missing"),
    ];
    for (args, code, words) in cases {
        let report = scratch.summarize(args);
        assert!(report.codes().contains(&code), "{args:?}: {:?}", report.codes());
        assert_eq!(report.verdict(), ("incomplete", 1), "{args:?}");
        assert_has(report.headline(), &["Incomplete", words]);
        assert!(!report.markdown.contains("No diffs found"));
    }
}

#[test]
fn of_many_missing_collections_the_first_screen_names_one_that_may_hide_diffs() {
    let scratch = Scratch::new();
    let collect = |platform, collection, work| {
        scratch.collect_rows(&[Row { work, ..row(9, 9) }], &["--platform", platform, "--collection", collection]);
    };
    for platform in ["linux-x64", "osx-arm64"] {
        collect(platform, "a", (5, 5));
        collect(platform, "b", (0, 0));
    }
    collect("windows-x64", "a", (5, 5));
    let report = scratch.summarize(&["jobs"]);
    assert_has(report.unfolded(), &["`windows-x64` has no result for `b`", "There are 2 more like it"]);
}

#[test]
fn a_run_in_which_every_job_died_still_names_its_commit() {
    let report = Scratch::new().summarize(&["jobs", "--expect", "linux-x64", "--diff-commit", "abcdef012345"]);
    assert_eq!((report.verdict(), report.codes()), (("incomplete", 1), vec!["missing-platform"]));
    assert_has(report.unfolded(), &["`abcdef0`"]);
}

#[test]
fn unrelated_files_in_a_folder_are_passed_over() {
    let scratch = Scratch::new();
    scratch.collect_rows(&[row(9, 9)], &[]);
    scratch.summarize(&["jobs"]);
    scratch.write("jobs/summary.json", scratch.read("summary.json"));
    for (name, text) in [
        ("package.json", "{\"version\": \"1.0\"}"),
        ("list.json", "[1]"),
        ("tsconfig.json", "{ // no\n}"),
        ("notes.txt", ""),
    ] {
        scratch.write(&format!("jobs/{name}"), text);
    }
    assert_eq!(scratch.summarize(&["jobs"]).verdict(), ("no-diffs", 0));
}

#[test]
fn listings_whose_csv_is_lost_forbid_the_all_clear() {
    let scratch = Scratch::new();
    scratch.write("in/clean.mch.csv", csv(&[row(9, 9)]));
    scratch.write("in/asm.lost/diff/1.dasm", listing("A:F()", 1, &["ret"]));
    let report = scratch.summarize(&[&scratch.collect(&["in"])]);
    assert_eq!((report.warning("no-result"), report.code), ("Nothing was compared in lost on linux-x64.", 1));
}

#[test]
fn diffs_that_only_the_throughput_run_saw_reach_the_headline() {
    let scratch = Scratch::new();
    for collection in ["a", "b"] {
        scratch.collect_rows(&[Row { work: (1000, 1000), ..row(100, 70) }], &["--collection", collection]);
        scratch.collect_rows(&[row(100, 100)], &["--collection", collection]);
    }
    let report = scratch.summarize(&["jobs", "--fail-on", "diffs"]);
    assert_has(&report.err, &["tripped on linux-x64: 2 diffs"]);
    assert_eq!(
        (report.headline(), report.code),
        ("## Gate tripped: `diffs` · No diffs found on any platform · Warning: code differs in a throughput run", 1)
    );
}

#[test]
fn copies_that_differ_only_in_a_constant_conflict() {
    for name in ["A:F()", "A:Added()"] {
        let scratch = Scratch::new();
        for code in ["add eax, 2", "add eax, 3"] {
            let same = listing("A:Same()", 1, &["ret"]);
            let diff = same.clone() + &listing(name, 3, &[code]);
            scratch.collect_pair(&(same + &listing("A:F()", 2, &["inc eax"])), &diff, &[]);
        }
        let report = scratch.summarize(&["jobs"]);
        assert_eq!((report.verdict().0, report.codes()), ("incomplete", vec!["conflict"]), "{name}");
    }
}
