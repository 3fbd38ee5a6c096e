//! Publishing to CI systems, and keeping input from commanding them.

use crate::support::*;

const HOSTILE: &str = "A:F(100%;]\n::error::x ##vso[task.complete] ##[group]\u{1b}[2J)";

fn failing() -> (Scratch, String) {
    let scratch = Scratch::new();
    for (side, bytes) in [("base", 9), ("diff", 7)] {
        scratch.write(
            &format!("asm.demo/{side}/1.dasm"),
            listing("A:F()", bytes, &["::error::x", "##vso[task.complete]", side]),
        );
    }
    let job =
        scratch.collect_rows(&[named(HOSTILE, 9, 7), Row { name: HOSTILE.into(), ..ending("Success,Error", 5) }], &[]);
    (scratch, job)
}

fn commands(text: &str) -> Vec<&str> {
    text.lines()
        .filter(|line| {
            line.trim_start().starts_with("::")
                || line.contains("##vso[")
                || line.contains("##[")
                || line.contains('\u{1b}')
        })
        .collect()
}

#[test]
fn nothing_printed_fires_a_command() {
    let (scratch, job) = failing();
    for flags in
        [&[][..], &["--markdown", "-"], &["--markdown", "-", "--target", "azure"], &["--html", "-"], &["--json", "-"]]
    {
        let ran = scratch.run(&[&["summarize", &job], flags].concat());
        assert_eq!((commands(&ran.out), commands(&ran.err)), (vec![], vec![]), "{flags:?}");
        assert_has(&ran.err, &["task.complete"]);
    }
    assert_has(&scratch.run(&["summarize", &job, "--markdown", "-"]).out, &["-       base", "::error::x"]);
    let json: serde_json::Value = serde_json::from_str(&scratch.run(&["summarize", &job, "--json", "-"]).out).unwrap();
    assert_eq!(json["failures"][0]["method"], HOSTILE);
}

#[test]
fn github_gets_a_summary_annotations_and_outputs() {
    let (scratch, job) = failing();
    let earlier = "x".repeat((1 << 20) - 2500);
    let variables = [("GITHUB_STEP_SUMMARY", scratch.write("step.md", &earlier)), ("GITHUB_OUTPUT", "output")];
    let ran = scratch.run_with(&["summarize", &job, "--ci", "github"], &variables);
    let summary = scratch.read("step.md");
    assert!(summary.len() <= 1 << 20 && summary.starts_with(&format!("{earlier}\n\n<!-- jit-report -->\n## Failed")));
    assert_eq!(scratch.read("output"), "verdict=failed\nnet_bytes=-2\n");
    assert!(
        commands(&ran.out)
            .iter()
            .all(|line| line.starts_with("::error title=") || line.starts_with("::warning title="))
    );
    assert_has(&ran.out, &["::error title=jit-report%3A failed::The diff compiler failed on A:F(100%25;]"]);
    let printed = scratch.run_with(&["summarize", &job, "--ci", "github", "--json", "-"], &variables);
    assert!(serde_json::from_str::<serde_json::Value>(&printed.out).is_ok() && printed.err.contains("::error title="));
    assert_eq!(scratch.run(&["summarize", &job, "--ci", "github"]).code, 2);
}

#[test]
fn azure_gets_an_attachment_issues_and_variables() {
    let (scratch, job) = failing();
    let out = scratch.run_with(&["summarize", &job, "--ci", "azure"], &[("AGENT_TEMPDIRECTORY", ".")]).out;
    let attachment = out.lines().find_map(|line| line.strip_prefix("##vso[task.uploadsummary]")).unwrap();
    assert_has(&scratch.read(attachment), &["background-color"]);
    assert_has(
        &out,
        &["type=error]The diff compiler failed on A:F(100%AZP25%3B%5D", "variable=verdict;isoutput=true]failed"],
    );
    assert!(commands(&out).iter().all(|line| line.rfind("##vso[") == Some(0)));
}
