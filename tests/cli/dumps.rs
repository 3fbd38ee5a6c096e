//! `jit-report diff`, on dumps as people really make them.

use proptest::prelude::*;

use crate::support::*;

fn methods(range: std::ops::Range<u32>) -> String {
    range.map(|n| listing(&format!("A:M{n}()"), 100 + n, &["call [System.Console:WriteLine(int)]", "ret"])).collect()
}

const SIDES: [&str; 4] = ["compared", "changed", "only_in_base", "only_in_diff"];

#[test]
fn damaged_listings_are_missed_and_the_rest_is_compared() {
    let (head, one, two, tail) = (methods(0..20), methods(20..21), methods(21..22), methods(22..40));
    let (start, end) = one.split_at(one.find("       ret").unwrap());
    for (middle, missed, reason) in [
        (format!("{start}{two}{end}"), 2, "overlaps"),
        (one.replace("System.Con", "round 1: 5 ms\n") + &two, 1, "program's own output"),
        (one.replace("       ret", "Done\n       ret") + &two, 1, "program's own output"),
        (one.replace("; Assembly lis", "; Assembly Done\nlis") + &two, 1, "never began"),
        (one.replace("A:M20", "A:MDone\n20") + &two, 1, "program's own output"),
    ] {
        let report = diff_of(&methods(0..40), &format!("{head}{middle}{tail}"), &[]);
        assert_eq!(
            (report.counts(SIDES), report.counts(["missed_diff"])),
            ([40 - missed, 0, 0, 0], [missed]),
            "{middle}"
        );
        assert_has(report.warning("damaged-listings"), &["A:M20()", reason]);
        assert_has(report.headline(), &["damaged listings"]);
    }
}

#[test]
fn an_assert_fails_the_run_unless_the_base_has_it_too() {
    let assert = "Assert failure(PID 1): Assertion failed 'a > 0' in 'A:M20()' during 'Morph' (IL size 4)\n";
    let asserting = methods(0..20) + assert + &methods(21..40);
    let report = diff_of(&methods(0..40), &asserting, &[]);
    assert_eq!((report.verdict(), report.counts(SIDES)), (("failed", 1), [39, 0, 0, 0]));
    assert_eq!(report.json["failures"][0]["method"], "A:M20()");
    assert_eq!(diff_of(&asserting, &asserting, &[]).verdict(), ("no-diffs", 0));
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn a_file_cut_anywhere_shows_no_false_change(cut in 0_usize..700) {
        let whole = methods(0..12);
        let text = &whole[..whole.len() - cut];
        let report = diff_of(&whole, text, &[]);
        prop_assert_eq!(report.counts(["changed", "only_in_diff"]), [0, 0]);
        // Only a cut between two listings leaves no trace, and then the methods are one-sided.
        let is_between = text.trim_end_matches([';', ' ']).trim_end().ends_with(|c: char| c.is_ascii_digit()) && text.rfind("; Total") > text.rfind("; Assembly");
        prop_assert!(is_between || (report.counts(["only_in_base"]) == [0] && report.codes().contains(&"damaged-listings")), "{}", text);
        prop_assert!(report.counts(["compared"]) == [12] || report.verdict().0 != "no-diffs" || report.codes().contains(&"damaged-listings"));
    }
}

#[test]
fn tiers_keep_their_names_and_final_compares_what_a_method_ends_with() {
    let base = at_tier("Tier0", "A:F()", 50, &["nop"])
        + &at_tier("Tier1", "A:F()", 9, &["inc eax"])
        + &at_tier("Tier1-OSR", "A:F()", 20, &["ret"]);
    let diff = at_tier("Instrumented Tier0", "A:F()", 70, &["nop"]) + &at_tier("Tier1", "A:F()", 8, &["dec eax"]);
    assert_eq!(diff_of(&base, &diff, &[]).counts(SIDES), [1, 1, 2, 1]);
    assert_has(&diff_of(&base, &diff, &[]).markdown, &["<code>Tier1-OSR</code>", "<code>Instrumented Tier0</code>"]);
    assert_eq!(diff_of(&base, &diff, &["--tier", "final"]).counts(SIDES), [1, 1, 0, 0]);
    assert_eq!(diff_of(&base, &diff, &["--tier", "tier1"]).counts(SIDES), [1, 1, 0, 0]);
    assert_eq!(diff_of(&base, &diff, &["--tier", "Debug"]).verdict(), ("incomplete", 1));
}

#[test]
fn choosing_fullopts_or_minopts_takes_the_tiers_that_the_report_counts_as_such() {
    let tiered = |code| ["Tier0", "Tier1"].map(|tier| at_tier(tier, "A:F()", 4, &[code])).concat();
    for tier in ["FullOpts", "MinOpts"] {
        let report = report_of_pair(&tiered("inc eax"), &tiered("dec eax"), &["--tier", tier]);
        assert_eq!(report.counts(["compared", "changed"]), [1, 1]);
        assert_eq!(report.json["platforms"][0]["asm"][tier.to_lowercase()]["changed"], 1);
    }
}

#[test]
fn a_method_that_was_instrumented_twice_ends_as_one() {
    let instrumented = |code: &str| at_tier("Instrumented Tier0", "A:F()", 70, &[code]);
    let (first, diff) = (instrumented("mov r11, 0x7F82C5A70148"), at_tier("Tier1", "A:F()", 8, &["dec eax"]));
    let sides = |second| diff_of(&(first.clone() + &instrumented(second)), &diff, &["--tier", "final"]).counts(SIDES);
    assert_eq!(sides("mov r11, 0x7F82C5A70410"), [1, 1, 0, 0]);
    assert_eq!(sides("mov r10, 0x7F82C5A70410"), [1, 1, 1, 0]);
    let overloads = instrumented("mov eax, [rax+8]") + &instrumented("mov eax, [rax-8]");
    assert_eq!(diff_of(&overloads, &diff, &["--tier", "final"]).counts(SIDES), [1, 1, 1, 0]);
}

#[test]
fn code_that_a_rerun_produced_is_no_diff_and_other_code_of_that_method_is_marked() {
    let scratch = Scratch::new();
    let run = |name, code, more: &str| scratch.write(name, listing("A:F()", 9, &[code]) + &methods(0..2) + more);
    let (base, rerun) = (run("base", "inc eax", &methods(7..8)), run("rerun", "dec eax", &methods(8..9)));
    let report = scratch.diff(&[base, run("same", "dec eax", &methods(8..9)), "--base-rerun", rerun]);
    assert_eq!(report.verdict(), ("no-diffs", 0));
    assert_has(report.unfolded(), &["Set aside: what varies between reruns in 3 methods"]);
    let report = scratch.diff(&[base, run("other", "neg eax", ""), "--base-rerun", rerun]);
    assert_eq!(report.counts(["changed"]), [1]);
    assert_has(&report.markdown, &["varies between runs of the base"]);
}

#[test]
fn among_listings_of_one_name_equal_ones_pair_first() {
    let twice = |codes: &[&str]| codes.iter().map(|code| listing("A:F()", 9, &[code])).collect::<String>();
    let base = twice(&["inc eax", "dec eax"]);
    assert_eq!(diff_of(&base, &twice(&["dec eax", "inc eax"]), &[]).counts(SIDES), [2, 0, 0, 0]);
    assert_eq!(diff_of(&base, &twice(&["dec eax"]), &[]).counts(SIDES), [1, 0, 1, 0]);
}

#[test]
fn a_changed_signature_pairs_unless_it_is_overloaded_and_a_new_name_pairs_by_hand() {
    let named = |names: &[&str]| names.iter().map(|name| listing(name, 9, &["ret"])).collect::<String>();
    let sides = |base, diff: String| diff_of(&named(base), &diff, &[]).counts(SIDES);
    assert_eq!(sides(&["A:F(int[])"], at_tier("Tier1", "A:F(System.Span)", 9, &["ret"])), [1, 0, 0, 0]);
    assert_eq!(sides(&["A:F(int)", "A:F()"], named(&["A:F(float)", "A:F()"])), [1, 0, 1, 1]);
    assert_eq!(diff_of(&named(&["A:Old()"]), &named(&["A:New()"]), &["--pair", "Old=New"]).counts(SIDES), [1, 0, 0, 0]);
    let scratch = Scratch::new();
    let sides = [scratch.write("a", named(&["A:Old()"])), scratch.write("b", named(&["A:New()"]))];
    assert_has(&scratch.run(&["diff", sides[0], sides[1], "--pair", "Odl=New"]).err, &["pairs nothing"]);
    assert_has(&scratch.run(&["diff", sides[0], sides[1], "--method", "Old"]).out, &["@@ A:Old() @@", "-       ret"]);
}

#[test]
fn a_file_of_another_kind_is_refused_as_what_it_is() {
    let scratch = Scratch::new();
    scratch.write("listings", methods(0..1));
    for (text, kind) in [
        ("   1: JIT compiled A:F() [Tier0, IL size=1]\n", "JitDisasmSummary"),
        ("## .NET 10\n```assembly\n; A.F()\n       ret\n; Total bytes of code 1\n```\n", "BenchmarkDotNet"),
    ] {
        for base in ["listings", scratch.write("other", text)] {
            let ran = scratch.run(&["diff", base, "other"]);
            assert!(ran.code == 2 && ran.err.contains(kind) && !ran.err.contains("thread"), "{}", ran.err);
        }
    }
}

#[test]
fn the_terminal_gets_the_verdict_and_the_diffs_that_matter_without_platforms() {
    let (scratch, [base, diff]) =
        (Scratch::new(), ["base", "diff"].map(|side| fixture(&format!("strength-reduction/{side}.dasm"))));
    let ran = scratch.run(&["diff", &base, &diff]);
    assert!(ran.code == 0 && ran.out.starts_with("Diffs found\n") && !ran.out.contains("platform"), "{}", ran.out);
    assert_has(&ran.out, &["a loop changed in 12 of 12 methods", "Largest growth", "\n+       inc"]);
    assert_eq!(scratch.run(&["diff", &base, &diff, "--fail-on", "diffs"]).code, 1);
    let copy = scratch.write("copy.dasm", methods(0..1));
    assert_has(&scratch.run(&["diff", copy, &diff, "--html", copy]).err, &["is an input"]);
}

#[test]
fn analyze_names_damage_and_its_page_explains_other_figures() {
    let scratch = Scratch::new();
    let spliced = methods(0..1).replace("System.Con", "Done\n") + &methods(1..9);
    let (base, diff) = (scratch.write("a", methods(0..8)), scratch.write("b", spliced));
    let ran = scratch.run(&["analyze", "-b", base, "-d", diff, "--html", "r.html"]);
    assert_has(&ran.out, &["Warning: b:5: A:M0() is not compared", "Total bytes of delta: 108"]);
    assert_has(&scratch.read("r.html"), &["totals include the methods that only one side has"]);
}

#[test]
fn sides_that_were_run_differently_say_so() {
    let loads = |address: &str| listing("A:F()", 10, &[&format!("mov rax, {address}"), "inc eax", "ret"]);
    let masked = diff_of(&loads("0xD1FFAB1E"), &loads("0x7F12345678A0").replace("inc", "dec"), &[]);
    assert_has(masked.warning("unlike-runs"), &["1 changed method", "DOTNET_JitDisasmDiffable"]);
    assert_has(masked.headline(), &["dumped differently"]);

    let guided = |code| at_tier("Tier1", "A:F()", 2, &[code]).replacen('\n', "\n; optimized using Dynamic PGO\n", 1);
    assert_has(diff_of(&guided("inc eax"), &guided("dec eax"), &[]).warning("unlike-runs"), &["--base-rerun"]);
    for (tier, is_live) in [("Instrumented Tier0", true), ("Tier0", false)] {
        let dump = |code| at_tier(tier, "A:G()", 1, &["ret"]) + &guided(code).replace("Dynamic", "Synthesized");
        assert_eq!(diff_of(&dump("inc eax"), &dump("dec eax"), &[]).codes().contains(&"unlike-runs"), is_live);
    }
}

#[test]
fn naming_a_tier_is_advised_only_where_the_final_tiers_differ() {
    let ending_in = |tier, flags: &[&str]| {
        diff_of(&at_tier(tier, "A:F()", 2, &["inc eax"]), &at_tier("Tier1", "A:F()", 2, &["dec eax"]), flags)
    };
    let advice = "ended in different tiers. To compare like with like, name one that both have in --tier.";
    for tier in ["Tier0", "Tier1-OSR"] {
        assert_has(ending_in(tier, &["--tier", "final"]).warning("unlike-runs"), &["1 changed method", advice]);
    }
    for (tier, flags) in [("Tier1", &[][..]), ("Tier1", &["--tier", "final"]), ("FullOpts", &["--tier", "final"])] {
        let report = ending_in(tier, flags);
        assert_eq!((report.counts(["changed"]), report.codes()), ([1], vec![]), "{tier} {flags:?}");
    }
    assert!(!ending_in("Tier0", &[]).codes().contains(&"unlike-runs"));
}

#[test]
fn a_file_that_ends_in_zeros_is_cut_off() {
    let zeroed = methods(0..10) + &"\0".repeat(500);
    assert_has(diff_of(&zeroed, &zeroed, &[]).warning("damaged-listings"), &["cut off"]);
}

#[test]
fn a_rerun_that_shares_no_method_with_the_base_is_refused() {
    let scratch = Scratch::new();
    let files = [("base", 0..3), ("diff", 0..2), ("other", 5..8)].map(|(name, own)| scratch.write(name, methods(own)));
    let ran = scratch.run(&["diff", files[0], files[1], "--base-rerun", files[2]]);
    assert!(ran.code == 2 && ran.err.contains("no rerun of the base"), "{}", ran.err);
}

#[test]
fn lines_that_end_in_a_carriage_return_alone_are_refused_and_not_read_as_no_code() {
    let scratch = Scratch::new();
    let files = [scratch.write("base", methods(0..3)), scratch.write("diff", methods(0..3).replace('\n', "\r"))];
    let ran = scratch.run(&["diff", files[0], files[1]]);
    assert!(ran.code == 2 && ran.err.contains("carriage return"), "{}", ran.err);
}
