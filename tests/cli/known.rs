//! `--known`: what counts as known, what does not fit, and what the report says of both.

use serde_json::json;

use crate::support::*;

/// Method `A:Mn()` loads the nth constant, and has four bytes more than that has digits.
fn build(constants: &[u32]) -> String {
    let method = |(at, constant): (usize, &u32)| {
        listing(&format!("A:M{at}()"), constant.ilog10() + 5, &[&format!("mov      eax, {constant}")])
    };
    constants.iter().enumerate().map(method).collect()
}

fn compare(scratch: &Scratch, base: &str, diff: &str, flags: &[&str]) -> Report {
    scratch.diff(&[&[scratch.write("a.dasm", base), scratch.write("b.dasm", diff)], flags].concat())
}

fn store(scratch: &Scratch, name: &str, base: &str, diff: &str, flags: &[&str]) {
    scratch.write(name, compare(scratch, base, diff, flags).json.to_string());
}

/// The run from `stale` to `run`, less that from `stale` to `main`.
fn own(stale: &str, main: &str, run: &str, flags: &[&str]) -> Report {
    let scratch = Scratch::new();
    store(&scratch, "known.json", stale, main, &[]);
    compare(&scratch, stale, run, &[&["--known", "known.json"], flags].concat())
}

#[test]
fn a_run_with_only_known_diffs_passes_the_gate_on_new_ones() {
    let (stale, main) = (build(&[1, 2]), build(&[10, 3]));
    let report = own(&stale, &main, &main, &["--fail-on", "new-diffs,size>0%,method>0B"]);
    assert_eq!((report.verdict(), report.headline()), (("known-diffs", 0), "## No new diffs"));
    assert_has(&report.markdown, &["2 diffs from `known.json` are left out.", "Known diffs: 2", "A:M1()"]);
    assert_eq!(own(&stale, &main, &main, &["--fail-on", "diffs"]).code, 1);
}

#[test]
fn other_code_of_the_same_size_is_the_runs_own_and_is_marked() {
    let report = own(&build(&[1, 2, 3]), &build(&[10, 20, 30]), &build(&[10, 21, 3]), &[]);
    assert_eq!(report.counts(["changed", "same_size", "improved_bytes", "base_bytes"]), [2, 1, 1, 18]);
    let known = &report.json["known"];
    assert_eq!([&known["methods"], &known["changed_further"], &known["reverted"], &known["by_figures"]], [1, 1, 1, 0]);
    let overlaps = "differs from 1 known diff and reverts 1 known diff";
    assert_has(&report.markdown, &["It has known changes too", overlaps]);
}

#[test]
fn a_patterns_share_does_not_say_that_a_method_with_known_changes_has_no_listings() {
    let report = own(&build(&[1, 2]), &build(&[10, 2]), &build(&[11, 20]), &[]);
    assert_has(&report.markdown, &["(100% of the 1 with listings and no known change)"]);
}

#[test]
fn addresses_are_not_hashed_and_constants_are() {
    let code = |address: u64, constant: u64, bytes| {
        let (address, constant) = (format!("mov      rax, 0x{address:X}"), format!("mov      rcx, 0x{constant:X}"));
        listing("A:F()", bytes, &[&address, "call     [rax]", &constant, "imul     rax, rcx"])
    };
    let scratch = Scratch::new();
    store(&scratch, "known.json", &code(0x7F11_2233_4450, 1, 9), &code(0x7F55_0000_1230, 0x2_0000_0001, 12), &[]);
    let verdict = |constant| {
        let (base, diff) = (code(0x7EAA_BBCC_0010, 1, 9), code(0x7D01_0203_0408, constant, 12));
        compare(&scratch, &base, &diff, &["--known", "known.json"]).json["verdict"].clone()
    };
    assert_eq!([verdict(0x2_0000_0001), verdict(0x2_0000_0003)], ["known-diffs", "diffs"]);
}

#[test]
fn addresses_that_stay_put_between_runs_are_compared() {
    let code = |target: u64, constant: u32| {
        listing(
            "A:F()",
            9,
            &[&format!("mov      rax, 0x{target:X}"), "call     [rax]", &format!("mov      eax, {constant}")],
        )
    };
    let (one, other) = (0x7F11_2233_4450, 0x7F11_2233_4458);
    assert_eq!(own(&code(one, 1), &code(one, 2), &code(other, 2), &[]).verdict().0, "diffs");
    assert_eq!(own(&code(one, 1), &code(one, 2), &code(one, 2), &[]).verdict().0, "known-diffs");
}

#[test]
fn a_change_of_an_address_alone_is_known_only_if_the_run_has_the_same_address() {
    let code = |offset: u64| {
        listing("A:F()", 9, &[&format!("mov      rax, 0x{:X}", 0x7F11_2233_4450 + offset), "inc      dword ptr [rax]"])
    };
    let verdicts = [4, 8, 0].map(|offset| own(&code(0), &code(4), &code(offset), &[]).json["verdict"].clone());
    assert_eq!(verdicts, ["known-diffs", "diffs", "diffs"]);
}

#[test]
fn after_a_change_and_its_revert_the_layout_only_may_differ() {
    let scratch = Scratch::new();
    let [base, edited] = ["base", "edited"].map(|name| fixture(&format!("native/elf-x64/{name}")));
    scratch.write("change.json", scratch.diff(&[&base, &edited]).json.to_string());
    scratch.write("revert.json", scratch.diff(&[&edited, &base]).json.to_string());
    let copy = scratch.write("copy", native::bytes("elf-x64/base"));
    let report = scratch.diff(&[&base, copy, "--known", "change.json", "--known", "revert.json"]);
    assert_eq!(report.headline(), "## No new diffs, though the layout may differ");
}

#[test]
fn object_code_has_the_functions_and_sections_of_the_right_baseline() {
    let scratch = Scratch::new();
    let [base, edited, moved] = ["base", "edited", "moved"].map(|name| fixture(&format!("native/elf-x64/{name}")));
    scratch.write("known.json", scratch.diff(&[&base, &edited]).json.to_string());
    assert_eq!(scratch.diff(&[&base, &edited, "--known", "known.json"]).verdict().0, "known-diffs");
    let [own, right] =
        [&[&base, &moved, "--known", "known.json"][..], &[&edited, &moved]].map(|args| scratch.diff(args));
    let counts = ["changed", "improved_bytes", "regressed_bytes", "base_bytes", "only_in_base", "only_in_diff"];
    assert_eq!(own.counts(counts), right.counts(counts));
    assert_eq!(own.json["platforms"][0]["sections"], right.json["platforms"][0]["sections"]);
}

#[test]
fn a_known_function_does_not_hide_a_change_of_linkage() {
    let scratch = Scratch::new();
    let [base, edited] = ["base", "edited"].map(|name| fixture(&format!("native/elf-x64/{name}")));
    let mut known = scratch.diff(&[&base, &edited]).json;
    known["collections"][0]["image"]["linkage_change"] = json!(7);
    let report = scratch.diff(&[&base, &edited, "--known", scratch.write("known.json", known.to_string())]);
    assert_eq!(
        (report.verdict().0, &report.json["platforms"][0]["data"][0]["name"]),
        ("diffs", &json!("the linker's tables"))
    );
}

#[test]
fn other_padding_is_a_diff_only_if_nothing_else_explains_a_change_of_size() {
    let scratch = Scratch::new();
    let [base, edited] = ["base", "edited"].map(|name| fixture(&format!("native/elf-x64/{name}")));
    let mut known = scratch.diff(&[&base, &edited]).json;
    let mut verdict = |pointer: &str, value: serde_json::Value| {
        *known["collections"][0].pointer_mut(pointer).unwrap() = value;
        scratch.diff(&[&base, &edited, "--known", scratch.write("known.json", known.to_string())]).json["verdict"]
            .clone()
    };
    assert_eq!(verdict("/changed_details/0/addresses/1", json!("1")), "known-diffs");
    assert_eq!(verdict("/totals/fullopts/bytes/1", json!(99_999)), "diffs");
}

#[test]
fn a_hash_is_the_same_in_every_release() {
    let base = listing("A:F()", 9, &["mov      rax, 0x7F1122334450      ; A.B", "call     [A:G()]", "G_M000_IG02:"]);
    let report = compare(&Scratch::new(), &base, &listing("A:F()", 1, &["ret"]), &[]);
    assert_eq!(
        report.json["collections"][0]["changed_details"][0]["hashes"],
        json!(["60d6f6de528b717b", "d15bfe6805c163b9"])
    );
}

#[test]
fn namesakes_are_told_apart_by_their_code() {
    let twins = |constants: [u32; 3]| build(&constants).replace("A:M1", "A:M0").replace("A:M2", "A:M0");
    let report = own(&twins([1, 2, 3]), &twins([10, 2, 3]), &twins([10, 2, 300]), &[]);
    assert_eq!((report.counts(["changed", "regressed_bytes"]), report.codes()), ([1, 2], vec![]));
}

#[test]
fn a_change_in_one_file_is_not_known_for_its_namesake_in_another() {
    let scratch = Scratch::new();
    for (folder, one, other) in [("stale", 1, 1), ("main", 10, 1), ("run", 1, 10)] {
        scratch.write(&format!("{folder}/one.dasm"), build(&[one]));
        scratch.write(&format!("{folder}/other.dasm"), build(&[other]));
    }
    scratch.write("known.json", scratch.diff(&["stale", "main"]).json.to_string());
    assert_eq!(scratch.diff(&["stale", "run", "--known", "known.json"]).counts(["improved", "regressed"]), [1, 1]);
}

#[test]
fn a_summary_without_hashes_serves_by_its_figures() {
    let (scratch, job, summary) = (Scratch::new(), fixture("v1/job.json"), fixture("v1/summary.json"));
    let report = scratch.summarize(&[&job, "--known", &summary]);
    assert_eq!(report.json["platforms"][0]["asm"]["overall"]["changed"], 0);
    assert_has(&report.markdown, &["known by figures alone"]);
}

#[test]
fn by_figures_a_change_of_the_same_size_is_known_and_its_revert_is_not() {
    let scratch = Scratch::new();
    let [changed, unchanged] =
        [true, false].map(|has_diff| scratch.collect_rows(&[Row { has_diff, ..row(9, 9) }], &[]));
    scratch.write("known.json", scratch.summarize(&[&changed]).json.to_string());
    assert_eq!(scratch.summarize(&[&changed, "--known", "known.json"]).verdict().0, "known-diffs");
    assert_eq!(scratch.summarize(&[&unchanged, "--known", "known.json"]).counts(["same_size"]), [1]);
}

#[test]
fn a_context_that_the_run_missed_is_no_revert() {
    let scratch = Scratch::new();
    let mut rows = vec![row(9, 12); 20];
    scratch.write("known.json", scratch.summarize(&[&scratch.collect_rows(&rows, &[])]).json.to_string());
    rows[3] = ending("Success,Miss", 9);
    let report = scratch.summarize(&[&scratch.collect_rows(&rows, &[]), "--known", "known.json"]);
    assert_eq!((report.verdict().0, report.counts(["base_bytes", "diff_bytes"])), ("known-diffs", [228, 228]));
}

#[test]
fn main_is_not_known_where_it_failed_or_missed_and_then_no_gate_passes() {
    let mended = ending("Error,Success", 9);
    let cases = [
        (mended, ending("Error,Error", 9), "which methods the compiler fails on"),
        (ending("Success,Error", 9), ending("Success,Miss", 9), "which methods the compiler fails on"),
        (ending("Success,Miss", 9), row(9, 9), "it did not compare the same methods"),
    ];
    for (in_main, in_run, reason) in cases {
        let scratch = Scratch::new();
        let collect = |first, flags: &[&str]| {
            let rows = [vec![first], vec![row(9, 8); 20]].concat();
            scratch.collect_rows(&rows, &[&["--base-commit", "aaaa"], flags].concat())
        };
        scratch
            .write("known.json", scratch.summarize(&[&collect(in_main, &["--diff-commit", "bbbb"])]).json.to_string());
        let run = collect(in_run, &["--wanted-base-commit", "bbbb"]);
        let report = scratch.summarize(&[&run, "--known", "known.json", "--fail-on", "size>1%"]);
        assert_eq!((report.codes(), report.code), (vec!["stale-baseline", "known-not-applied"], 1));
        assert_has(&report.err, &[reason, "Gate size>1% tripped on linux-x64: the baseline is stale"]);
    }
}

#[test]
fn a_result_that_does_not_fit_trips_only_the_gates_on_its_own_figures() {
    let scratch = Scratch::new();
    let collect =
        |rows: &[Row], flags: &[&str]| scratch.collect_rows(rows, &[&["--base-commit", "aaaa"], flags].concat());
    let main = collect(&[row(9, 8)], &["--diff-commit", "bbbb"]);
    scratch.write("known.json", scratch.summarize(&[&main]).json.to_string());
    let run = collect(&[Row { work: (100, 100), ..row(9, 8) }], &["--wanted-base-commit", "bbbb"]);
    let code = |gate| scratch.summarize(&[&run, "--known", "known.json", "--fail-on", gate]).code;
    assert_eq!(["size>1%", "throughput>1%"].map(code), [0, 1]);
}

#[test]
fn a_summary_that_does_not_fit_is_named_with_the_reason() {
    let (stale, main) = (build(&[1, 2]), build(&[10, 2]));
    let cases: [(&str, &[&str], &str); 5] = [
        (&stale, &["--base-commit", "bbbb"], "its base is bbbb, and not aaaa"),
        (&stale, &["--platform", "windows-x64"], "it has no such result"),
        (&build(&[1, 20]), &[], "another base, whose figures differ"),
        (&build(&[1, 2, 3]), &[], "it did not compare the same methods"),
        (&build(&[4, 2]), &[], "which has other code for A:M0()"),
    ];
    for (base, flags, reason) in cases {
        let scratch = Scratch::new();
        store(&scratch, "known.json", base, &main, flags);
        let report = compare(&scratch, &stale, &main, &["--known", "known.json", "--base-commit", "aaaa"]);
        assert_has(report.warning("known-not-applied"), &["known.json", reason]);
        assert_eq!(report.counts(["changed", "regressed_bytes"]), [1, 1], "{reason}");
    }
}

#[test]
fn an_incomplete_summary_is_not_taken_off() {
    let scratch = Scratch::new();
    let job = scratch.collect_rows(&[row(9, 12)], &[]);
    scratch.write("known.json", scratch.summarize(&[&job, "--expect", "linux-x64,osx-arm64"]).json.to_string());
    let report = scratch.summarize(&[&job, "--known", "known.json"]);
    assert_has(report.warning("known-not-applied"), &["its run was incomplete"]);
    assert_eq!(report.verdict().0, "diffs");
}

#[test]
fn a_chain_ends_the_warning_of_a_stale_baseline_unless_it_has_a_hole() {
    let scratch = Scratch::new();
    let builds = [[1, 1, 1], [10, 1, 1], [10, 10, 1], [10, 10, 10]].map(|constants| build(&constants));
    let commits = ["aaaa0000", "bbbb0000", "cccc0000", "dddd0000"];
    let step = |at: usize| {
        let flags = ["--base-commit", commits[at - 1], "--diff-commit", commits[at]];
        store(&scratch, &format!("store/{at}.json"), &builds[at - 1], &builds[at], &flags);
    };
    let run = |more: &[&str]| {
        let flags = ["--base-commit", "AAAA", "--wanted-base-commit", "cccc", "--known", "store"];
        compare(&scratch, &builds[0], &builds[3], &[&flags, more].concat())
    };
    step(1);
    // No summary names the wanted commit yet, so step 1 might lead past it, and is not applied.
    assert_eq!(run(&[]).counts(["changed"]), [3]);
    step(3);
    let report = run(&[]);
    assert_eq!((report.codes(), report.counts(["changed"])), (vec!["stale-baseline", "known-not-applied"], [2]));
    assert_has(report.warning("known-not-applied"), &["no chain of summaries from bbbb000 to cccc"]);
    assert_eq!(run(&["--fail-on", "size>99%"]).code, 1);
    step(2);
    assert_eq!(run(&["--fail-on", "size>99%"]).code, 0);
    let report = run(&[]);
    assert_eq!((report.codes(), report.counts(["changed"])), (vec![], [1]));
    assert_has(&report.markdown, &["2 diffs from `bbbb000`, `cccc000`"]);
    let unplaced = compare(&scratch, &builds[0], &builds[3], &["--known", "store"]);
    assert_has(unplaced.warning("known-not-applied"), &["--wanted-base-commit"]);
    // A pull request's reviewed diffs follow main's.
    let report = run(&["--known", "store/3.json"]);
    assert_eq!((report.codes(), report.verdict().0), (vec![], "known-diffs"));
}

#[test]
fn a_profile_is_taken_off_function_by_function() {
    let scratch = Scratch::new();
    for (name, parse, emit) in [("stale", 1000, 5000), ("main", 2000, 5000), ("run", 2000, 5700)] {
        scratch.write(name, format!("events: Ir\nfn=parse\n1 {parse}\nfn=emit\n1 {emit}\n"));
    }
    let compare = |diff, flags: &[&str]| {
        let job = scratch.collect(&["--base", "stale", "--diff", diff]);
        scratch.summarize(&[&[job.as_str()], flags].concat()).json
    };
    scratch.write("known.json", compare("main", &[]).to_string());
    let profile = &compare("run", &["--known", "known.json"])["profiles"][0];
    assert_eq!([&profile["base"], &profile["diff"]], [7000, 7700]);
    assert_eq!((profile["entries"].as_array().unwrap().len(), &profile["entries"][0]["name"]), (1, &json!("emit")));
}

#[test]
fn a_function_that_main_added_is_not_taken_for_its_namesake_in_a_library() {
    let scratch = Scratch::new();
    let stale = "events: Ir\nob=libc\nfn=hash\n1 3000\nob=cc\nfn=main\n1 900\n";
    let compare = |diff: String, flags: &[&str]| {
        let job = scratch.collect(&["--base", scratch.write("stale", stale), "--diff", scratch.write("new", diff)]);
        scratch.summarize(&[&[job.as_str()], flags].concat()).json
    };
    scratch.write("known.json", compare(format!("{stale}fn=hash\n1 5000\n"), &[]).to_string());
    let entry = &compare(stale.into(), &["--known", "known.json"])["profiles"][0]["entries"][0];
    assert_eq!([&entry["object"], &entry["base"], &entry["diff"]], [&json!("cc"), &json!(5000), &json!(0)]);
}

#[test]
fn a_known_profile_fits_whatever_the_binaries_are_called_but_not_if_its_functions_are_others() {
    let scratch = Scratch::new();
    for (build, lexer, emit) in
        [("stale", "skip", 5000), ("main", "scan", 5000), ("run", "scan", 5700), ("odd", "eat", 5000)]
    {
        let rest = "fn=parse\n1 10\nfn=fold\n1 10\n";
        scratch.write(build, format!("events: Ir\nob=cc-{build}\nfn={lexer}\n1 2000\nfn=emit\n1 {emit}\n{rest}"));
    }
    let compare = |base, diff, flags: &[&str]| {
        let job = scratch.collect(&["--base", base, "--diff", diff, "--collection", "app"]);
        scratch.summarize(&[&[job.as_str()], flags].concat())
    };
    scratch.write("known.json", compare("stale", "main", &[]).json.to_string());
    for (base, codes) in [("stale", vec![]), ("odd", vec!["known-not-applied"])] {
        let report = compare(base, "run", &["--known", "known.json"]);
        assert_eq!([&report.json["profiles"][0]["base"], &report.json["profiles"][0]["diff"]], [7020, 7720]);
        assert_eq!(report.codes(), codes);
        assert_eq!(report.unfolded().contains("the changes of `known.json` are left out"), codes.is_empty());
    }
}
