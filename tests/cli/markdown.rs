//! Budgets, dialects, markers and notes.

use crate::support::*;

fn demo() -> Scratch {
    let scratch = Scratch::new();
    for platform in ["linux-x64", "windows-x64"] {
        scratch.collect(&[
            &fixture(&format!("superpmi/{platform}")),
            "--platform",
            platform,
            "--base-commit",
            "aaaaaaa",
            "--wanted-base-commit",
            "bbbbbbb",
        ]);
    }
    scratch
}

#[test]
fn every_budget_is_kept_with_whole_blocks() {
    let scratch = demo();
    for (target, budget) in [
        ("github", 300),
        ("github", 900),
        ("github", 2600),
        ("github", 9000),
        ("github", 30_000),
        ("azure", 4000),
        ("azure", 20_000),
    ] {
        let report = scratch.summarize(&[
            "jobs",
            "--target",
            target,
            "--max-bytes",
            &budget.to_string(),
            "--report-url",
            "https://example.com/a b",
        ]);
        let markdown = &report.markdown;
        assert!(markdown.len() <= budget, "{} of {budget}", markdown.len());
        assert_has(
            markdown,
            &["Diffs found on 2 of 2 platforms", "to fit the size limit", "(https://example.com/a%20b)"],
        );
        for tag in ["details", "table", "pre"] {
            assert_eq!(markdown.matches(&format!("<{tag}")).count(), markdown.matches(&format!("</{tag}>")).count());
        }
        assert_eq!(markdown.matches("\n```").count() % 2, 0);
        if budget >= 2600 {
            assert_has(report.unfolded(), &["The baseline of", "<table>"]);
        }
    }
}

#[test]
fn a_budget_too_small_for_the_verdict_touches_no_output() {
    let scratch = demo();
    let ran = scratch.run(&[
        "summarize",
        "jobs",
        "--max-bytes",
        "40",
        "--markdown",
        scratch.write("old.md", "old"),
        "--html",
        "new.html",
    ]);
    assert_has(&ran.err, &["too small for the verdict"]);
    assert_eq!((ran.code, scratch.read("old.md"), scratch.path("new.html").exists()), (2, "old".to_owned(), false));
}

#[test]
fn each_target_has_its_dialect() {
    let scratch = demo();
    for (target, wanted) in [
        ("github", [true, true, false]),
        ("azure", [false, false, true]),
        ("azure-comment", [false, true, false]),
        ("gitlab", [false, true, false]),
    ] {
        let markdown = scratch.summarize(&["jobs", "--target", target]).markdown;
        assert_eq!(["[!WARNING]", "```diff", "style="].map(|mark| markdown.contains(mark)), wanted, "{target}");
    }
}

#[test]
fn the_short_report_is_the_first_screen_under_its_own_marker() {
    let scratch = demo();
    let markdown = scratch.summarize(&["jobs", "--short", "--marker", "nightly"]).markdown;
    assert!(
        markdown.starts_with("<!-- jit-report nightly -->\n")
            && !markdown.contains("<details")
            && markdown.matches("```diff").count() == 2
    );
    assert_has(&markdown, &["<b>Effects</b>"]);
    assert_eq!(scratch.run(&["summarize", "jobs", "--marker", "a --> b"]).code, 2);
}

#[test]
fn a_note_is_inert_in_both_outputs() {
    let scratch = demo();
    let note = "# Why\n\n**Bold** <img src=x onerror=y> ![p](https://example.com/p.png) [j](javascript:y) @team #16\n\n</details><script>y</script>\n\n```\nopen";
    let report = scratch.summarize(&["jobs", "--note", scratch.write("note.md", note), "--html", "page.html"]);
    for html in [render(&report.markdown).swap_remove(0), scratch.read("page.html")] {
        assert_has(
            &html,
            &[
                "<h4>Why</h4>", "<strong>Bold</strong>", "<code>@team</code>", "<code>#16</code>",
                "Largest changes</summary>",
            ],
        );
        assert!(!["<img", "<script>y", "href=\"javascript"].iter().any(|live| html.contains(live)));
    }
}

#[test]
fn a_bare_address_in_a_note_keeps_its_characters() {
    let (scratch, url) = (demo(), "https://ci.example.com/_build/results?buildId=7&view=logs");
    let report = scratch.summarize(&["jobs", "--note", scratch.write("note.md", format!("See {url} today."))]);
    assert_has(&report.markdown, &[&format!("See <{url}> today.")]);
}

#[test]
fn a_long_note_is_cut_between_blocks() {
    let scratch = demo();
    let note: String = (0..200).map(|n| format!("```\nblock {n}\n\nend {n}\n```\n\n")).collect();
    let markdown =
        scratch.summarize(&["jobs", "--note", scratch.write("note.md", note), "--max-bytes", "4000"]).markdown;
    let kept = markdown.matches("\nblock ").count();
    assert!((1..200).contains(&kept) && markdown.contains(&format!("end {}\n```\n", kept - 1)));
    assert_has(&markdown, &[&format!("{} note blocks", 200 - kept)]);
}
