//! `analyze` in place of jit-analyze.

use crate::snapshots::assert_snapshot;
use crate::support::*;

fn checked(name: &str, bytes: u32, score: &str, body: &str) -> String {
    let figures = format!(
        "{bytes}, prolog size 1, PerfScore {score}, instruction count 3, allocated bytes for code 64, SpillCount 2 SpillCountWt 2.500000, \
         ResolutionMovs 4 ResolutionMovsWt 0.250000 (MethodHash=abcd1234) for method {name} (FullOpts)\n\
         ; Variable debug info: 7 live ranges, 5 vars for method {name}"
    );
    listing(name, bytes, &[body]).replace(&format!("code {bytes}"), &format!("code {figures}"))
}

fn trees() -> Scratch {
    let scratch = Scratch::new();
    let sized = |name, bytes| checked(name, bytes, "1.00", "ret");
    let twice = |first| sized("A:Twice()", first) + &sized("A:Twice()", 6);
    scratch.write("base/a.dasm", checked("=A:F()", 40, "8.50", "dec eax") + &sized("A:Old()", 10) + &twice(5));
    scratch.write("diff/a.dasm", checked("=A:F()", 30, "9.75", "inc eax") + &sized("A:New()", 30) + &twice(7));
    scratch.write("base/level.dasm", checked("B:G()", 9, "1.00", "neg eax"));
    scratch.write("diff/level.dasm", checked("B:G()", 9, "1.00", "not eax"));
    for name in ["base/same.dasm", "diff/same.dasm", "base/alone.dasm", "base/sub/deep.dasm", "diff/sub/deep.dasm"] {
        scratch.write(name, sized("C:H()", 20));
    }
    scratch
}

fn analyze(scratch: &Scratch, flags: &[&str]) -> Ran {
    scratch.run(&[&["analyze", "-b", "base", "-d", "diff"], flags].concat())
}

#[test]
fn the_text_keeps_jit_analyze_s_layout() {
    let ran = analyze(&trees(), &["-w", "-m", "CodeSize,perfscore", "--note", "A note"]);
    assert_eq!(ran.code, 255);
    assert_snapshot("analyze", &ran.out);
}

#[test]
fn flags_narrow_and_widen_the_totals() {
    let scratch = trees();
    let overridden = ["--override-total-base-metric", "1000", "--override-total-diff-metric", "1012"];
    for (flags, code, wanted) in [
        (&["-r"][..], 255, "Total bytes of base: 110\n"),
        (&["--no-reconcile"], 255, "Total bytes of delta: -8 (-10.00 % of base)"),
        (&["--filter", "s*"], 0, "Total bytes of base: 20\n"),
        (&["--concat-files"], 255, "Total bytes of base: 110\n"),
        (&overridden, 255, "Total bytes of diff: 1012 (overridden on cmd)\nTotal bytes of delta: 12 (1.20 % of base)"),
        (&["--is-diffs-only"], 255, "(1 improved, 1 regressed).\n"),
        (&["--metric", "ExtraAllocBytes", "--filter", "same"], 0, "Total bytes of base: 44\n"),
        (&["-m", "DebugVarCount", "-m", "SpillWeight", "--filter", "same"], 0, "Total Counts of base: 2.5\n"),
    ] {
        let ran = analyze(&scratch, flags);
        assert_has(&ran.out, &[wanted]);
        assert_eq!(ran.code, code, "{flags:?}");
    }
    for (flags, unwanted) in
        [(&["-c", "0"][..], "Top "), (&["--skip-text-diff"], "text"), (&["--is-subset-of-diffs"], "total methods")]
    {
        assert!(
            analyze(&scratch, &[]).out.contains(unwanted) && !analyze(&scratch, flags).out.contains(unwanted),
            "{flags:?}"
        );
    }
    assert_eq!(analyze(&scratch, &["--file-extension", ".asm"]).code, 2);
}

#[test]
fn release_listings_have_sizes_and_counts_but_no_score() {
    let [base, diff] = ["base", "diff"].map(|side| fixture(&format!("strength-reduction/{side}.dasm")));
    let run = |metric| Scratch::new().run(&["analyze", "-b", &base, "-d", &diff, "-m", metric]);
    assert_has(&run("InstrCount").out, &["Top method regressions (Instructions):"]);
    let refused = run("PerfScore");
    assert_has(&refused.err, &["has no PerfScore. It has CodeSize, InstrCount"]);
    assert_eq!(refused.code, 2);
}

#[test]
fn tables_and_the_page_are_written() {
    let scratch = trees();
    analyze(&scratch, &["--tsv", "out/a.tsv", "--json", "out/a.json", "--md", "out/a.md", "--html", "out/a.html"]);
    let tsv = scratch.read("out/a.tsv");
    assert!(tsv.lines().all(|line| line.split('\t').count() == 50));
    assert_has(&tsv, &["a.dasm\t'=A:F() (FullOpts)\t40\t30\t-10\t-0.25\t1\t1\t0\t0\t8.5\t9.75\t1.25\t"]);
    let json = &scratch.json("out/a.json")[0];
    assert_eq!((&json["delta"], &json["files_only_in_base"][0]), (&12.into(), &"alone.dasm".into()));
    assert_has(&scratch.read("out/a.md"), &["<summary>Detail diffs</summary>"]);
    assert_has(&scratch.read("out/a.html"), &["Incomplete: files are missing on one side"]);
}

#[test]
fn only_compared_listings_are_deleted_and_only_after_all_output() {
    let scratch = trees();
    let exist = || {
        ["base/a.dasm", "diff/same.dasm", "base/alone.dasm", "base/sub/deep.dasm"]
            .map(|name| scratch.path(name).exists())
    };
    assert_eq!(analyze(&scratch, &["--retain-only-top-files", "--md", "base"]).code, 2);
    assert_eq!(exist(), [true; 4]);
    assert_has(&analyze(&scratch, &["--retain-only-top-files"]).out, &["Deleted 4 .dasm files."]);
    assert_eq!(exist(), [true, false, true, true]);
}

#[test]
fn the_binary_answers_to_the_old_name() {
    let scratch = trees();
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let alias = folder.path().join(format!("jit-analyze{}", std::env::consts::EXE_SUFFIX));
    std::fs::hard_link(env!("CARGO_BIN_EXE_jit-report"), &alias).unwrap();
    assert_eq!(scratch.run_program(&alias, &["--base", "base", "--diff", "diff"], &[]).out, analyze(&scratch, &[]).out);
}

#[test]
fn a_file_that_is_cut_short_says_how_many_methods_it_lost() {
    let scratch = Scratch::new();
    let whole = String::from_iter((1..=9).map(|at| checked(&format!("A:M{at}()"), 1, "1.00", "ret")));
    scratch.write("base/a.dasm", &whole);
    scratch.write("diff/a.dasm", &whole[..whole.match_indices("ret").nth(6).unwrap().0]);
    assert_has(
        &analyze(&scratch, &[]).out,
        &["A:M7() is not compared", "a.dasm is cut short on the diff side, so 2 more"],
    );
}

#[test]
fn the_page_names_the_filter_and_the_unread_subfolders() {
    let scratch = trees();
    analyze(&scratch, &["--filter", "same", "--html", "page.html"]);
    assert_has(
        &scratch.read("page.html"),
        &["Only the files that match <code>same</code>", "Subfolders were not read"],
    );
}

#[test]
fn joining_unequal_numbers_of_files_draws_a_warning() {
    assert_has(&analyze(&trees(), &["--concat-files"]).err, &["The base has 4 files and the diff 3"]);
}

#[test]
fn the_json_names_the_methods_and_files_that_were_not_compared() {
    let scratch = trees();
    let whole = scratch.read("diff/a.dasm");
    scratch.write("diff/a.dasm", &whole[..whole.rfind("; Total").unwrap()]);
    ["base/y.dasm", "diff/y.dasm"].into_iter().for_each(|path| _ = scratch.write(path, "no listing"));
    analyze(&scratch, &["--json", "a.json"]);
    assert_has(&scratch.json("a.json")[0]["not_compared"].to_string(), &["A:Twice()", "y.dasm"]);
}

#[test]
fn given_totals_are_of_the_first_metric_alone() {
    let given = ["--override-total-base-metric", "7001", "--override-total-diff-metric", "7002"];
    let out = analyze(&trees(), &[&["-m", "CodeSize,PerfScore"], &given[..]].concat()).out;
    assert_eq!(out.matches("7001").count(), 1, "{out}");
}

#[test]
fn a_one_sided_file_an_unused_filter_and_an_absent_metric_are_named() {
    let scratch = Scratch::new();
    for name in ["base/a.dasm", "diff/a.dasm", "base/z.dasm"] {
        scratch.write(name, listing("A:F()", 1, &["ret"]));
    }
    assert_has(&analyze(&scratch, &["--tsv", "-"]).err, &["z.dasm is empty or absent on the diff side"]);
    assert_has(
        &scratch.run(&["analyze", "-b", "base/a.dasm", "-d", "diff/a.dasm", "--filter", "q"]).out,
        &["(not filtered: 'q'"],
    );
    for (metric, words) in [("SpillCount", "has no SpillCount"), ("Nonesuch", "there is no metric")] {
        assert_eq!(analyze(&scratch, &["-m", metric, "--md", "summary.md"]).code, 2);
        assert_has(&scratch.read("summary.md"), &[words]);
    }
}
