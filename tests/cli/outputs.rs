//! Writing an output loses nothing, and gives away none of the machine's folders.

use crate::support::*;

#[test]
fn an_output_never_replaces_an_input() {
    let scratch = Scratch::new();
    scratch.write("in/a.linux.x64.mch.csv", csv(&[row(9, 8)]));
    scratch.write("setup.log", "Current hash: none");
    for name in [
        "base/a.dasm", "diff/a.dasm", "base/z.dasm", "in/asm.a.linux.x64/base/1.dasm", "in/asm.a.linux.x64/diff/1.dasm",
    ] {
        scratch.write(name, listing("A:F()", 1, &["ret"]));
    }
    scratch.write("last.json", scratch.summarize(&[&scratch.collect(&["in"])]).json.to_string());
    for (command, input) in [
        ("summarize jobs --json", "jobs/1.json"),
        ("summarize jobs --log setup.log --markdown", "setup.log"),
        ("summarize jobs --previous last.json --html", "last.json"),
        ("collect in -o", "in/../in/a.linux.x64.mch.csv"),
        ("collect in --log setup.log -o", "setup.log"),
        ("collect in/a.linux.x64.mch.csv -o", "in/asm.a.linux.x64/base/1.dasm"),
        ("collect --base base --diff diff -o", "diff/a.dasm"),
        ("analyze -b base -d diff --filter a --md", "base/z.dasm"),
        ("analyze -b base/a.dasm -d absent --md", "base/a.dasm"),
    ] {
        let before = scratch.read(input);
        let ran = scratch.run(&command.split(' ').chain([input]).collect::<Vec<_>>());
        assert_eq!((ran.code, scratch.read(input)), (2, before), "{command}");
        let why = if command.contains("absent") { "absent: cannot open" } else { "this is an input" };
        assert_has(&ran.err, &[why]);
    }
    for command in [
        "collect in -o in/job.json",
        "summarize jobs --json jobs/all.json",
        "summarize jobs --previous last.json --json last.json",
    ] {
        let args: Vec<&str> = command.split(' ').collect();
        assert_eq!([scratch.run(&args).code, scratch.run(&args).code], [0, 0], "{command}");
    }
}

#[cfg(unix)]
#[test]
fn a_redirected_stream_is_added_to() {
    let scratch = Scratch::new();
    scratch.collect_rows(&[row(9, 9)], &[]);
    for (path, redirect) in [("/dev/stdout", ">>"), ("/dev/stderr", "2>>"), ("/dev/fd/3", "3>>")] {
        scratch.write("log", "before\n");
        let script = format!("\"$0\" summarize jobs --markdown {path} {redirect}log; echo after >>log");
        scratch.run_program("sh".as_ref(), &["-c", &script, env!("CARGO_BIN_EXE_jit-report")], &[]);
        let log = scratch.read("log");
        assert!(log.starts_with("before\n<!-- jit-report") && log.ends_with("\nafter\n"), "{path}: {log}");
    }
}

#[cfg(unix)]
#[test]
fn an_output_keeps_its_permissions_and_its_links() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let scratch = Scratch::new();
    let private = scratch.path(scratch.write("report.md", "old"));
    std::fs::set_permissions(&private, PermissionsExt::from_mode(0o600)).unwrap();
    symlink("linked.json", scratch.path("summary.json")).unwrap();
    scratch.summarize(&[&scratch.collect_rows(&[row(9, 9)], &[])]);
    assert_eq!(private.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(scratch.json("linked.json")["verdict"], "no-diffs");
}

#[test]
fn no_report_holds_the_folders_of_the_machine() {
    let scratch = Scratch::new();
    for (name, bytes) in [("one/job.json", 8), ("two/job.json", 7)] {
        scratch.write(&format!("alice/{name}"), scratch.read(&scratch.collect_rows(&[row(9, bytes)], &[])));
    }
    scratch.write("alice/one/cut/osx-arm64.json", "{");
    scratch.write("alice/one/lost.mch.csv", csv(&[row(9, 8)]));
    scratch.write("alice/one/linux-arm.zip", "PK");
    let paths = ["one", "two", "absent.json"].map(|name| scratch.path("alice").join(name).display().to_string());
    let report = scratch.summarize(&[&paths[0], &paths[1], &paths[2], "--html", "page.html"]);
    assert_has(report.warning("conflict"), &["in one/job.json, two/job.json"]);
    assert_has(&report.err, &[": cut/osx-arm64.json:1", ": linux-arm.zip", ": absent.json", "lost.mch.csv"]);
    let [base, diff] = [("base", "inc eax"), ("diff", "dec eax")].map(|(side, code)| {
        scratch.write(&format!("alice/{side}/sub/a.dasm"), listing("A:F()", 2, &[code]));
        scratch.path("alice").join(side).display().to_string()
    });
    let trees = scratch.diff(&[&base, &diff]);
    for text in
        [report.markdown, report.json.to_string(), scratch.read("page.html"), trees.markdown, trees.json.to_string()]
    {
        assert!(!text.contains("alice"), "{text}");
    }
}
