//! Patterns, samples, remarks and extremes.

use serde_json::json;

use crate::support::*;

fn strength_reduction(scratch: &Scratch, platform: &str) -> String {
    let [base, diff] = ["base", "diff"].map(|side| fixture(&format!("strength-reduction/{side}.dasm")));
    scratch.collect(&["--base", &base, "--diff", &diff, "--platform", platform])
}

#[test]
fn the_top_pattern_names_the_cause_and_platforms_share_samples() {
    let scratch = Scratch::new();
    let one = scratch.summarize(&[&strength_reduction(&scratch, "linux-x64")]);
    let top = &one.json["patterns"][0];
    assert!(
        top["removed"].as_array().unwrap().contains(&json!("dec reg"))
            && top["added"].as_array().unwrap().contains(&json!("inc reg"))
    );
    let [changed, saved, added] = one.counts(["changed", "improved_bytes", "regressed_bytes"]);
    assert_eq!((changed, &top["methods"], &top["delta_bytes"]), (12, &json!(12), &json!(added as i64 - saved as i64)));

    strength_reduction(&scratch, "windows-x64");
    let two = scratch.summarize(&["jobs"]);
    assert_eq!(two.json["patterns"][0]["methods"], 24);
    assert_eq!(two.json["samples"][0]["method"], one.json["samples"][0]["method"]);
    assert_eq!(two.json["samples"][0]["platforms"], json!(["linux-x64", "windows-x64"]));
}

#[test]
fn a_change_without_new_shapes_says_what_it_is() {
    for (base, diff, bytes, description) in [
        ("add eax, ecx", "add eax, edx", 9, "registers or order only"),
        ("add eax, 1", "add eax, 2", 9, "the same instructions with other constants or operands"),
        ("mov eax, [rbp-8]", "mov eax, [rbp-16]", 9, "the same instructions with another stack layout"),
        ("RWD00 dd 01h", "RWD00 dd 02h", 9, "the same instructions with other data"),
        ("call A:G()", "call [A:G()]", 10, "direct calls became indirect"),
        ("call [A:G()]", "call A:G()", 8, "indirect calls became direct"),
        ("je G_M000_IG01", "jne G_M000_IG01", 9, "jumps or branches came or went"),
        ("vpor xmm0, xmm0", "vpor xmm0, xmm0", 11, "the same instructions in another encoding"),
    ] {
        let report = report_of_pair(&listing("A:F()", 9, &[base]), &listing("A:F()", bytes, &[diff]), &[]);
        assert_eq!(report.json["patterns"][0]["description"], description);
    }
}

#[test]
fn a_pattern_is_named_for_what_most_of_its_methods_do() {
    let method = |n: u32, body: &[&str]| listing(&format!("A:F{n}()"), 9, body);
    // The two that lose a division have no other change, so that it weighs more there than in the three that gain one.
    let (divides, other) = (["idiv ecx", "ret"], ["idiv ecx", "nop", "shl eax, 1", "ret"]);
    let base: String = (0..5).map(|n| method(n, if n < 2 { &divides } else { &["nop", "ret"] })).collect();
    let diff: String = (0..5).map(|n| method(n, if n < 2 { &["ret"] } else { &other })).collect();
    let report = report_of_pair(&base, &diff, &[]);
    assert_eq!(report.json["patterns"][0]["description"], "more divisions (fewer in 2 methods)");
}

#[test]
fn opposite_edits_are_one_pattern_and_an_example_shows_its_edit() {
    let filler: Vec<String> = (0..60).map(|n| format!("add REG, {n}")).collect();
    let method = |n: usize, register: &str, has_edit: bool| {
        let lines: Vec<String> = filler
            .iter()
            .map(|line| line.replace("REG", register))
            .chain(has_edit.then(|| "bswap eax".to_owned()))
            .collect();
        listing(&format!("A:M{n}[int]()"), 9, &lines.iter().map(String::as_str).collect::<Vec<_>>())
    };
    let side = |register, is_diff: bool| (0..5).map(|n| method(n, register, (n < 3) == is_diff)).collect::<String>();
    let report = report_of_pair(&side("rax", false), &side("rbx", true), &[]);
    assert_eq!(report.json["patterns"].as_array().unwrap().len(), 1);
    assert_eq!(report.json["patterns"][0]["description"], "more bswap reg (fewer in 2 methods)");
    assert_has(report.markdown.split("```diff").nth(1).unwrap().split("```").next().unwrap(), &["+       bswap eax"]);
}

#[test]
fn the_instruction_mix_counts_mnemonics_and_helpers() {
    let base = listing("A:F()", 9, &["call CORINFO_HELP_NEWSFAST", "call CORINFO_HELP_NEWSFAST"]);
    let report = report_of_pair(&base, &listing("A:F()", 3, &["lea rax, [rsp+8]"]), &[]);
    assert_has(&report.markdown, &["`call` -2, `lea` +1", "`CORINFO_HELP_NEWSFAST` -2"]);
}

#[test]
fn renumbered_labels_and_comments_make_no_hunks() {
    let side = |extra: &[&str], label: &str, comment: &str| {
        let (jump, target, table) = (
            format!("je G_M000_IG{label}"),
            format!("G_M000_IG{label}:"),
            format!("dd 000000{label}h ; case G_M000_IG{label}"),
        );
        listing(
            "A:F()",
            9,
            &[&[comment; 300][..], &[&jump, "inc eax"], extra, &["not eax", &target, "ret", &table]].concat(),
        )
    };
    let markdown = report_of_pair(&side(&[], "02", "; V00 loc"), &side(&["neg eax"], "03", "; V00 tmp"), &[]).markdown;
    let diff = markdown.split("```diff\n").nth(1).unwrap().split("```").next().unwrap();
    assert_eq!(diff.lines().filter(|line| line.starts_with(['+', '-'])).collect::<Vec<_>>(), ["+       neg eax"]);
}

#[test]
fn a_jump_to_another_place_is_shown() {
    let side = |target: &str| listing("A:F()", 9, &[target, "G_M000_IG02:", "inc eax", "G_M000_IG03:", "ret"]);
    assert_has(
        &report_of_pair(&side("je G_M000_IG02"), &side("je G_M000_IG03"), &[]).markdown,
        &["+       je G_M000_IG03"],
    );
}

#[test]
fn samples_are_small_and_one_per_name() {
    let method = |name: &str, bytes, body| listing(name, bytes, &[body]);
    let many =
        |bytes: u32, body| (0..20).map(|n| method(&format!("A:Small{}()", n / 2), bytes + n, body)).collect::<String>();
    let base = many(10, "dec eax") + &method("A:Grows()", 900, "neg eax") + &method("A:Level()", 800, "not eax");
    let diff = many(9, "inc eax") + &method("A:Grows()", 901, "shl eax, 1") + &method("A:Level()", 800, "bswap eax");
    let report = report_of_pair(&base, &diff, &[]);
    let names: Vec<_> =
        report.json["samples"].as_array().unwrap().iter().map(|sample| sample["method"].as_str().unwrap()).collect();
    assert_eq!(names, (0..8).map(|n| format!("A:Small{n}()")).collect::<Vec<_>>());
    // These two are their patterns' examples, so the samples do not repeat them.
    assert_has(&report.markdown, &["An example is `A:Level()`", "An example is `A:Grows()`"]);
    assert_has(&report.markdown, &["Changed in 2 contexts of this name.", "8 of 22 diffs shown."]);
}

#[test]
fn samples_leave_out_generic_twins() {
    let side = |code| {
        ["L`1[int]:F(int)", "L`1[System.__Canon]:F(System.__Canon)", "L`1[int]:G(int)"]
            .map(|name| listing(name, 9, &[code]))
            .concat()
    };
    let report = report_of_pair(&side("inc eax"), &side("dec eax"), &[]);
    let names = Vec::from_iter(report.json["samples"].as_array().unwrap().iter().map(|sample| &sample["method"]));
    assert_eq!(names, ["L`1[System.__Canon]:F(System.__Canon)", "L`1[int]:G(int)"]);
}

#[test]
fn partial_and_identical_listings_are_explained() {
    let scratch = Scratch::new();
    for side in ["base", "diff"] {
        scratch.write(&format!("asm.demo/{side}/1.dasm"), listing("A:F()", 8, &["ret"]));
    }
    let job =
        scratch.collect_rows(&[Row { has_diff: true, ..row(8, 8) }, row(9, 7)], &["--diff-jit-option", "JitX=$(evil)"]);
    let command =
        "superpmi.py asmdiffs -f demo.mch -c 1 -target_os linux -target_arch x64 -diff_jit_option \"JitX=?(evil)\"";
    assert_has(
        &scratch.summarize(&[&job]).markdown,
        &["of the 1 with listings", "listings are identical, though the binaries differ", command],
    );
}

#[test]
fn a_second_look_is_asked_for_only_when_true() {
    let remarks = ["`Big()` (-500 bytes) makes most of the net change of -505", "and PerfScore (+20.00%) disagree"];
    let slower = |base, diff| Row { score: (10.0, 12.0), ..row(base, diff) };
    for (rows, wanted) in [
        (vec![named("Big()", 900, 400), row(20, 18), row(30, 27)], Some(0)),
        (vec![slower(100, 90), slower(80, 70), slower(60, 50)], Some(1)),
        (vec![row(900, 500), row(901, 501), row(100, 850)], None),
        (vec![row(100, 70), row(80, 50), row(60, 30), row(5, 6)], None),
    ] {
        let report = report_of_rows(&rows);
        for texts in [remarks, [" the net change of ", ") disagree"]] {
            assert_eq!(texts.map(|text| report.unfolded().contains(text)), [0, 1].map(|at| wanted == Some(at)));
        }
    }
}

#[test]
fn a_rewrite_says_how_many_of_its_methods_have_all_of_it() {
    let side = |body: fn(u32) -> &'static str| -> String {
        (0..9).map(|n| listing(&format!("A:F{n}()"), 9, &[body(n), "ret"])).collect()
    };
    let report = report_of_pair(&side(|_| "imul eax, edi"), &side(|n| if n < 6 { "shl eax, 2" } else { "" }), &[]);
    assert_has(&report.markdown, &["<code>shl reg, imm</code>, in 6 of them"]);
    let pattern = &report.json["patterns"][0];
    assert_eq!([&pattern["methods"], &pattern["methods_with_whole_rewrite"]], [9, 6]);
}

#[test]
fn a_diff_that_its_listings_do_not_show_gets_no_guess_at_its_cause() {
    let scratch = Scratch::new();
    for (side, target, kind) in [("base", "X64 with AVX - Unix", "ubyte"), ("diff", "X64 on Unix", "bool")] {
        let code = listing_for(target, "A:F()", 9, &[&format!("call [A:G({kind})]")]);
        scratch.write(&format!("asm.demo/{side}/1.dasm"), code);
    }
    let report = scratch.summarize(&[&scratch.collect_rows(&[Row { has_diff: true, ..named("A:F()", 9, 9) }], &[])]);
    assert_has(&report.markdown, &["+       call [A:G(bool)]", "Only comments or the spelling of names differ"]);
    assert_eq!(report.json["patterns"][0]["description"], "nothing that the listings' code shows");
}

#[test]
fn a_callee_that_moved_both_ways_is_in_both_lists() {
    let calls = |name: &str| listing(name, 7, &["call [B:X()]", "ret"]);
    let returns = |name: &str| listing(name, 1, &["ret"]);
    let report = report_of_pair(&(calls("A:F()") + &returns("A:G()")), &(returns("A:F()") + &calls("A:G()")), &[]);
    for label in ["Called less", "Called more"] {
        assert_has(report.markdown.lines().find(|line| line.contains(label)).unwrap(), &["B:X", "(1)"]);
    }
}

#[test]
fn an_extreme_is_one_row_with_the_platforms_where_it_changed_alike() {
    let scratch = Scratch::new();
    for (platform, worst) in [("linux-x64", 190), ("osx-arm64", 190), ("windows-x64", 120)] {
        scratch.collect_rows(
            &[named("Worst()", 100, worst), named("Tiny()", 2, 6), named("Best()", 90, 40)],
            &["--platform", platform],
        );
    }
    let report = scratch.summarize(&["jobs"]);
    let regressions = report.json["extremes"]["regressions"].as_array().unwrap();
    assert_eq!(regressions.iter().map(|row| &row["method"]).collect::<Vec<_>>(), ["Worst()", "Tiny()"]);
    assert_eq!(
        (&regressions[0]["diff_bytes"], &regressions[0]["platforms"]),
        (&json!(190), &json!(["linux-x64", "osx-arm64"]))
    );
    assert_eq!(report.json["extremes"]["improvements"][0]["method"], "Best()");
    let small = scratch.summarize(&["jobs", "--max-bytes", "2200"]).markdown;
    assert!(small.contains("Grew most") && !small.contains("By platform"), "{small}");
}

#[test]
fn an_extreme_names_only_the_platforms_where_it_went_that_way() {
    let scratch = Scratch::new();
    for (platform, score) in [("linux-x64", 50.0), ("windows-x64", 5.0)] {
        scratch.collect_rows(&[Row { has_diff: true, score: (10.0, score), ..row(9, 9) }], &["--platform", platform]);
    }
    let report = scratch.summarize(&["jobs"]);
    let line =
        |change: &str| report.markdown.lines().find(|it| it.contains("Demo:M9_9") && it.contains(change)).unwrap();
    let names = |change| ["linux-x64", "windows-x64"].map(|platform| line(change).contains(platform));
    assert_eq!([names("+400.00%"), names("-50.00%")], [[true, false], [false, true]]);
}

#[test]
fn nameless_contexts_of_two_collections_are_ranked_apart() {
    let scratch = Scratch::new();
    for (collection, bytes) in [("a", 150), ("b", 140)] {
        scratch.collect_rows(&[named("", 100, bytes), named("", 100, 101)], &["--collection", collection]);
    }
    let ranked = &scratch.summarize(&["jobs"]).markdown;
    let is_ranked = |change: &str| ranked.lines().any(|line| line.contains("context 1") && line.contains(change));
    assert!(is_ranked("+50") && is_ranked("+40"), "{ranked}");
}
