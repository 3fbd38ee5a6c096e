//! What superpmi.py, the JIT and jit-analyze's callers rely on.

use crate::support::*;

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

#[test]
fn a_tier_s_name_is_kept_where_it_says_more() {
    let scratch = Scratch::new();
    let text = csv(&[row(9, 8), row(7, 6)]).replacen("\",,", "\",Tier1-OSR,", 1).replacen("\",,", "\",FullOpts,", 1);
    let job = scratch.json(&scratch.collect(&[scratch.write("c.csv", text)]));
    assert_eq!([0, 1].map(|at| job["results"][0]["methods"][at]["tier_name"].as_str()), [Some("Tier1-OSR"), None]);
}

#[test]
fn analyze_says_what_it_left_out_or_could_not_do() {
    let scratch = Scratch::new();
    for name in ["base/a.dasm", "diff/a.dasm", "base/z.dasm"] {
        scratch.write(name, listing("A:F()", 1, &["ret"]));
    }
    assert_has(
        &scratch.run(&["analyze", "-b", "base", "-d", "diff", "--tsv", "-"]).err,
        &["z.dasm is empty or absent on the diff side"],
    );
    assert_has(
        &scratch.run(&["analyze", "-b", "base/a.dasm", "-d", "diff/a.dasm", "--filter", "q"]).out,
        &["(not filtered: 'q'"],
    );
    for (metric, words) in [("SpillCount", "has no SpillCount"), ("Nonesuch", "there is no metric")] {
        assert_eq!(scratch.run(&["analyze", "-b", "base", "-d", "diff", "-m", metric, "--md", "summary.md"]).code, 2);
        assert_has(&scratch.read("summary.md"), &[words]);
    }
}
