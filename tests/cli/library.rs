//! The library runs the same pipeline as the command.

use jit_report::{Collect, Job, Report, Summarize, Target, Verdict};

use crate::support::{Scratch, csv, listing, named, row};

#[test]
fn it_gives_the_commands_bytes_for_the_same_options() -> Result<(), jit_report::Error> {
    let scratch = Scratch::new();
    let table = scratch.path(scratch.write("demo.mch.csv", csv(&[named("A()", 10, 30), row(9, 9)])));
    let job = Collect::details([&table]).platform("linux-x64").shard(1, 2)?.attempt(3).host("Box").only_code().run()?;
    let file = scratch.collect(&["demo.mch.csv", "--shard", "1/2", "--attempt", "3", "--host", "Box", "--kind", "asm"]);
    assert_eq!(job.to_json(), scratch.read(&file));
    assert_eq!(Job::read(scratch.path(&file))?.to_json(), job.to_json());
    assert_eq!(Job::from_json(&job.to_json())?.to_json(), job.to_json());

    scratch.write("last.json", scratch.summarize(&[&file]).json.to_string());
    let flags = [
        "--fail-on", "method>5B", "--previous", "last.json", "--report-url", "https://example.com/r", "--max-bytes",
        "2000",
    ];
    let command = scratch.summarize(&[&[&*file, "--note", scratch.write("note.md", "Hello")], &flags[..]].concat());
    let run = Summarize::new().path(scratch.path("jobs")).fail_on("method>5B")?.previous(scratch.path("last.json"))?;
    let report = run.report_url("https://example.com/r")?.max_bytes(2000).note("Hello").run();
    assert_eq!(report.to_markdown(Target::GitHub)?, command.markdown);
    assert_eq!(
        (report.verdict(), report.fails(), report.tripped_gates()),
        (Verdict::Incomplete, true, vec!["method>5B".to_owned()])
    );
    let warning = report.warnings().next().unwrap();
    assert_eq!((warning.code(), warning.is_gap(), warning.platform()), ("missing-shard", true, Some("linux-x64")));
    let totals = report.totals_of("linux-x64").unwrap();
    assert_eq!((totals.compared(), totals.regressed(), totals.diff_bytes(), totals.only_in_base()), (2, 1, 39, None));
    Ok(())
}

#[test]
fn two_texts_are_compared_in_memory() {
    let looping = |code| listing("A:F()", 9, &[code, "jmp G_M000_IG01"]);
    let job = Collect::texts(looping("inc eax"), looping("idiv ecx")).run().unwrap();
    let report = Summarize::new().job("memory", job).run();
    let method = report.changed_methods().next().unwrap();
    assert_eq!((method.name().as_ref(), method.platform(), method.changed_in_loop()), ("A:F()", "linux-x64", true));
    assert_eq!(method.account(), "same size: 1 more division");
    let cut = Collect::texts(looping("ret"), "\n; Assembly listing for method A:F()\n").run().unwrap_err();
    assert_eq!(cut.line(), Some(2));
}

#[test]
fn wrong_options_are_errors() {
    assert!(Collect::texts("", "").shard(3, 2).is_err() && Collect::texts("", "").tier("Tier9").is_err());
    assert!(Summarize::new().fail_on("size>1").is_err() && Summarize::new().report_url("ftp://x").is_err());
    assert!(Job::from_json("{}").is_err());
}

/// Callers may send and share these types between threads, so this must keep compiling.
const _: fn() = || {
    fn crosses<T: Send + Sync>() {}
    (crosses::<Collect>(), crosses::<Job>(), crosses::<Summarize>(), crosses::<Report>()).0
};
