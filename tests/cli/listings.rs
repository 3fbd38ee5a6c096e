//! Pairing listings, and the forms that they come in.

use crate::support::*;

#[test]
fn one_sided_methods_stand_apart_with_the_right_sign() {
    let same = listing("A:Same()", 5, &["ret"]);
    let (old, new) = (listing("A:Old()", 10, &["ret"]), listing("A:New()", 30, &["ret"]));
    let report = report_of_pair(&(old + &same), &(same + &new), &[]);
    assert_eq!(report.counts(["changed", "only_in_base", "only_in_diff", "base_bytes", "diff_bytes"]), [0, 1, 1, 5, 5]);
    assert_eq!(report.verdict(), ("diffs", 0));
    assert_has(report.unfolded(), &["(-10 / +30), with which the total is +20 bytes"]);
    assert!(!report.markdown.contains("100.00%"));
}

#[test]
fn listings_pair_by_name_and_occurrence_in_any_order() {
    let padding = ["nop"; 200];
    let mut methods: Vec<String> = (0..400).map(|n| listing(&format!("A:M{n}()"), n, &padding)).collect();
    let base = listing("A:Twice()", 10, &[]) + &methods.concat() + &listing("A:Twice()", 20, &[]);
    methods.reverse();
    let diff = methods.concat() + &listing("A:Twice()", 13, &[]) + &listing("A:Twice()", 17, &[]);
    let report = report_of_pair(&base, &diff, &[]);
    assert_eq!(report.counts(["compared", "improved_bytes", "regressed_bytes", "only_in_base"]), [402, 3, 3, 0]);
}

#[test]
fn a_file_empty_or_absent_on_one_side_makes_the_run_incomplete() {
    let scratch = Scratch::new();
    for name in ["base/both.dasm", "diff/both.dasm", "base/sub/absent.dasm", "diff/empty.dasm"] {
        scratch.write(name, listing("A:F()", 1, &["ret"]));
    }
    scratch.write("base/empty.dasm", "");
    let report = scratch.summarize(&[&scratch.collect(&["--base", "base", "--diff", "diff"])]);
    assert_eq!(
        (report.verdict(), report.counts(["compared", "only_in_base", "only_in_diff"])),
        (("incomplete", 1), [1, 0, 0])
    );
    assert_has(
        report.unfolded(),
        &["`empty.dasm` is empty or absent on the base side", "`sub/absent.dasm` is empty or absent on the diff side"],
    );
}

#[test]
fn folding_pairs_respelled_names_where_the_match_is_unique() {
    let side = |names: [&str; 5]| names.map(|name| listing(name, 1, &["ret"])).concat();
    let base = side(["A:F(ubyte)", "A:G(long):ushort", "A+<>c:<H>b__12_0()", "A:Ambiguous(ubyte)", "A:K(ulong)"]);
    let diff = side(["A:F(bool)", "A:G(nint):char", "A+<>c:<H>b__14_0()", "A:Ambiguous(bool)", "A:Ambiguous(byte)"]);
    assert_has(
        report_of_pair(&base, &diff, &[]).warning("one-sided-methods"),
        &["5 listings only in the base", "--fold-names"],
    );
    assert_eq!(
        report_of_pair(&base, &diff, &["--fold-names"]).counts(["compared", "only_in_base", "only_in_diff"]),
        [3, 2, 2]
    );
}

#[test]
fn a_respelled_callee_is_a_diff_only_within_one_release() {
    let calling = |target, callee| listing_for(target, "A:F()", 6, &[&format!("call [B:G({callee})]")]);
    let after = |target| report_of_pair(&calling(target, "long"), &calling("X64 on Unix", "nint"), &[]);
    assert_eq!(["X64 - Unix", "X64 on Unix"].map(|target| after(target).counts(["changed"])), [[0], [1]]);
}

#[test]
fn a_call_to_another_lambda_is_a_diff_even_between_releases() {
    let side = |target, callee| listing_for(target, "A:F()", 9, &[&format!("call [P+<>c:<M>{callee}(int):int:this]")]);
    let older = side("X64 with AVX - Unix", "b__0_0");
    let without_target = older.replace("; Emitting BLENDED_CODE for generic X64 with AVX - Unix\n", "");
    for base in [older, without_target] {
        for (callee, changed) in [("b__0_0", 0), ("b__0_1", 1), ("b__1_0", 1)] {
            let report = report_of_pair(&base, &side("X64 on Unix", callee), &["--fold-names"]);
            assert_eq!(report.counts(["changed"]), [changed], "{callee} after {base}");
        }
    }
}

#[test]
fn interleaved_or_cut_listings_are_refused_with_the_line_and_the_remedy() {
    let (scratch, whole) = (Scratch::new(), listing("A:F()", 1, &["ret"]));
    let open = whole.split("; Total").next().unwrap();
    for (text, parts) in [
        (format!("{open}{whole}; Total bytes of code 1\n"), &["b.dasm:1", "threads", "DOTNET_TieredCompilation=0"][..]),
        (format!("{}{whole}", open.trim_end()), &["b.dasm:1", "threads"]),
        (format!("{whole}{open}"), &["b.dasm:9", "cut off", "Dump again"]),
        (format!("{whole}; Total bytes of code 1\n"), &["b.dasm:9", "never began"]),
    ] {
        assert_has(
            &scratch.refused(&["--base", scratch.write("a.dasm", &whole), "--diff", scratch.write("b.dasm", text)]),
            parts,
        );
    }
    assert_has(
        &scratch.refused(&["--base", scratch.write("a.txt", "hello"), "--diff", "a.txt"]),
        &["not JIT disassembly"],
    );
}

fn checked(id: u32, bytes: &str, liveness: &str, unwind: &str, clause: &str) -> String {
    format!(
        "; Assembly listing for method A:F():int\n; Emitting BLENDED_CODE for generic X86 CPU - Windows\n; Tier-0 compilation\n\
         ;  V00 loc0 {liveness}\nG_M{id}_IG01:        ; bbWeight=1, gcrefRegs={liveness}\n       {bytes} push     ebp\n\
         \x20                            ; gcrRegs +[{liveness}]\n       ret\t\t\t\t\t\t;; size=2 bbWeight=1 PerfScore 1.50\n\n\
         ; Total bytes of code 2, prolog size 1, perf score 1.50, (MethodHash=abcd1234) for method A:F():int\n; =====\n\n\
         Unwind Info:\n  >> Start offset   : 0x000000\n    UnwindOp: {unwind}\n\
         *************** EH table for A:F():int\nEH#0: try [G_M{id}_IG01..G_M{id}_IG02) ({clause})\nthe program prints {id}\n"
    )
}

#[test]
fn every_label_of_an_exception_clause_counts() {
    let with_clause = |[a, b, c, d, e]: [u32; 5]| {
        let clause =
            format!("try [G_M1_IG0{a}..G_M1_IG0{b}) handled by [G_M1_IG0{c}..G_M1_IG0{d}) filter at G_M1_IG0{e}");
        checked(1, "55", "ebx", "PUSH", "finally").replace("try [G_M1_IG01..G_M1_IG02)", &clause)
    };
    for at in 0..5 {
        let mut labels = [1, 2, 3, 4, 5];
        labels[at] = 9;
        let report = report_of_pair(&with_clause([1, 2, 3, 4, 5]), &with_clause(labels), &[]);
        assert_eq!(report.json["patterns"][0]["description"], "unwind or exception tables only", "{labels:?}");
    }
}

#[test]
fn comments_code_bytes_and_program_output_make_no_diff() {
    let (scratch, base) = (Scratch::new(), checked(111, "55", "ebx", "PUSH", "finally"));
    scratch.write("a", &base);
    scratch.write("b", checked(222, "", "esi", "PUSH", "finally").replace('\n', "\r\n"));
    assert_eq!(scratch.run(&["collect", "--base", "a", "--diff", "b", "-o", "job.json"]).code, 0);
    let report = scratch.summarize(&["job.json"]);
    assert_eq!(report.verdict(), ("no-diffs", 0));
    assert_eq!(report.json["platforms"][0]["name"], "windows-x86");
    assert_eq!(report.json["platforms"][0]["asm"]["minopts"]["compared"], 1);
    for diff in [checked(111, "55", "ebx", "ALLOC", "finally"), checked(111, "55", "ebx", "PUSH", "fault")] {
        assert_eq!(
            report_of_pair(&base, &diff, &[]).json["patterns"][0]["description"],
            "unwind or exception tables only"
        );
    }
}

#[test]
fn the_target_is_read_in_any_letter_case() {
    for (target, platform) in [
        ("x64 + VEX on Windows", "windows-x64"),
        ("arm64 + SVE on Apple", "osx-arm64"),
        ("RISCV64 - Unix", "linux-riscv64"),
    ] {
        let scratch = Scratch::new();
        scratch.write("a", listing_for(target, "A:F()", 1, &["ret"]).replace("generic ", ""));
        assert_eq!(scratch.diff(&["a", "a"]).json["platforms"][0]["name"], platform);
    }
}

#[test]
fn one_file_as_both_sides_draws_a_warning() {
    let scratch = Scratch::new();
    scratch.write("base/a.dasm", listing("A:F()", 1, &["ret"]));
    for [base, diff] in [["base", "base/../base"], ["base/a.dasm", "./base/a.dasm"]] {
        let report = scratch.diff(&[base, diff]);
        assert_eq!(report.codes(), ["same-input"]);
        assert_has(report.headline(), &["both sides are the same file"]);
    }
}
