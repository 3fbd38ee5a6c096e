//! Profiles of the compiled program: how they are read, joined, judged and shown.

use std::io::Read;

use jit_report::{CodeState, Collect, Summarize};

use crate::support::*;

const DISCOUNT: &str = "Demo.Prices.Checkout:Discount(long,int):long";
const PROFILES: [&str; 4] = ["--base-profile", "base.perf", "--diff-profile", "diff.perf"];
const PROFILED: [&str; 8] =
    ["--base", "base.dasm", "--diff", "diff.dasm", "--base-profile", "base.perf", "--diff-profile", "diff.perf"];

fn prices(part: &str) -> String {
    fixture(&format!("runtime/prices/run/linux-x64/{part}"))
}

fn checksum(part: &str) -> String {
    fixture(&format!("runtime/checksum/run/{part}"))
}

fn unpacked(path: &str) -> String {
    let mut text = String::new();
    flate2::read::GzDecoder::new(std::fs::File::open(path).unwrap()).read_to_string(&mut text).unwrap();
    text
}

fn of_prices(flags: &[&str]) -> Report {
    Scratch::new().diff(&[&[&*prices("base.dasm"), &prices("diff.dasm")], flags].concat())
}

/// Each row as `name base diff code verdict`.
fn rows(report: &Report) -> Vec<String> {
    let row = |row: &serde_json::Value| {
        ["method", "base", "diff", "code", "verdict"].map(|key| row[key].to_string()).join(" ")
    };
    report.json["runtime"][0]["methods"].as_array().unwrap().iter().map(|it| row(it).replace('"', "")).collect()
}

/// A sample of `perf script` for each count. A frame is a symbol and its object.
fn perf(frames: &[(&str, usize)]) -> String {
    let line = |frame| format!("  .NET TP Worker 77 [001]  9.000001:    1000000 cpu-clock:u:      7f0010 {frame}\n");
    frames.iter().map(|&(frame, count)| line(frame).repeat(count)).collect()
}

/// Folded stacks of the methods `A:NAME()`, with each one's samples on both sides.
fn write_folded(scratch: &Scratch, samples: &[(&str, u64, u64)]) {
    for (file, is_diff) in [("base.perf", false), ("diff.perf", true)] {
        let line = |&(name, base, diff): &(&str, u64, u64)| {
            let frame =
                if name.starts_with('[') { name.to_owned() } else { format!("void [app] A::{name}()[Optimized]") };
            format!("dotnet;main;{frame} {}\n", if is_diff { diff } else { base })
        };
        scratch.write(file, samples.iter().map(line).collect::<String>());
    }
}

/// The methods `A:NAME()`, each with its one instruction on both sides.
fn write_code(scratch: &Scratch, methods: &[(&str, &str, &str)]) {
    for (file, is_diff) in [("base.dasm", false), ("diff.dasm", true)] {
        let one = |&(name, base, diff): &(&str, &str, &str)| {
            let code = if is_diff { diff } else { base };
            listing(&format!("A:{name}()"), code.len() as u32, &[code, "ret"])
        };
        scratch.write(file, methods.iter().map(one).collect::<String>());
    }
}

fn judged(methods: &[(&str, &str, &str)], samples: &[(&str, u64, u64)], gate: &str) -> Report {
    let scratch = Scratch::new();
    write_code(&scratch, methods);
    write_folded(&scratch, samples);
    scratch.diff(&[&["base.dasm", "diff.dasm", "--fail-on", gate], &PROFILES[..]].concat())
}

const fn edited(name: &str) -> (&str, &str, &str) {
    (name, "inc eax", "add eax, 2")
}

const fn same(name: &str) -> (&str, &str, &str) {
    (name, "inc eax", "inc eax")
}

#[test]
fn the_method_that_got_slower_comes_first_and_trips_the_gate() {
    let report =
        of_prices(&["--base-profile", &prices("base"), "--diff-profile", &prices("diff"), "--fail-on", "runtime>5%"]);
    let first = &rows(&report)[0];
    assert!(first.starts_with(DISCOUNT) && first.ends_with("changed slower"), "{first}");
    assert_has(report.unfolded(), &["<b>Run time</b>", "is slower", "The whole run: ", "in compared code"]);
    assert_eq!(report.code, 1);
    let samples = unpacked(&prices("diff/perf.txt.gz")).lines().count() as u64;
    let of_rows =
        report.json["runtime"][0]["methods"].as_array().unwrap().iter().map(|row| row["diff"].as_u64().unwrap());
    assert_eq!((report.json["runtime"][0]["diff"].as_u64(), of_rows.sum::<u64>()), (Some(samples), samples));
}

#[test]
fn every_kind_of_native_profile_reaches_the_function_and_its_instructions() {
    let scratch = Scratch::new();
    for side in ["base", "diff"] {
        let text = unpacked(&checksum(&format!("{side}.perf.txt.gz")));
        let samples = || text.lines().map(|line| line.split_once("cpu-clock:").unwrap());
        let stack = |(header, frame): (&str, &str)| {
            let address = frame.split_whitespace().next().unwrap();
            format!(
                "{header}cpu-clock: \r\n\t{address} mix+0x1 (inlined)\r\n\t{frame}\r\n\t1130 main+0x20 (/{side})\r\n\r\n"
            )
        };
        scratch.write(&format!("{side}.stacks"), format!("# header\n{}", samples().map(stack).collect::<String>()));
        let name = |frame: &str| frame.split_whitespace().nth(1).unwrap().split('+').next().unwrap().to_owned();
        let periods = samples().map(|(_, frame)| format!("{side};main;{} 1001001\n", name(frame)));
        scratch.write(&format!("{side}.folded"), periods.collect::<String>());
    }
    let profile = |side: &str, kind: &str| {
        if kind.ends_with(".gz") { checksum(&format!("{side}.{kind}")) } else { format!("{side}.{kind}") }
    };
    let mut firsts = Vec::new();
    for kind in ["perf.txt.gz", "stacks", "folded", "callgrind.gz"] {
        let (base, diff) = (profile("base", kind), profile("diff", kind));
        let args = [&*checksum("base"), &checksum("diff"), "--base-profile", &base, "--diff-profile", &diff];
        firsts.extend(rows(&scratch.diff(&args)).into_iter().find(|row| row.starts_with("adler ")));
        let code = scratch.run(&[&["diff", "--method", "ADLER"], &args[..]].concat()).out;
        let has_share = |mark: char| code.lines().any(|line| line.starts_with(mark) && line.contains("%  "));
        assert_eq!([has_share('-'), has_share('+')], [kind != "folded"; 2], "{kind}:\n{code}");
    }
    assert!(firsts[0].ends_with("changed slower") && firsts[0] == firsts[1] && firsts[0] == firsts[2], "{firsts:?}");
    assert!(firsts[3].ends_with("changed faster"), "a division is fewer instructions: {firsts:?}");
}

#[test]
fn equal_programs_have_their_time_too_and_swapped_ones_are_caught() {
    let scratch = Scratch::new();
    let (base, copy) = (checksum("base"), scratch.write("copy", std::fs::read(checksum("base")).unwrap()));
    let (own, other) = (checksum("base.perf.txt.gz"), checksum("diff.perf.txt.gz"));
    let equal = scratch.diff(&[&base, copy, "--base-profile", &own, "--diff-profile", &own, "--fail-on", "runtime>1%"]);
    assert!(rows(&equal).iter().any(|row| row.starts_with("adler ") && row.ends_with("same within-noise")));
    assert_eq!((equal.verdict(), equal.codes()), (("no-diffs", 0), vec![]));
    let swapped = scratch.diff(&[&base, &checksum("diff"), "--base-profile", &other, "--diff-profile", &own]);
    assert_has(swapped.warning("unusable-profile"), &["the sides are not swapped"]);
}

#[test]
fn tiers_are_one_row_and_a_map_parts_the_instances_of_a_generic() {
    let scratch = Scratch::new();
    let tiered = |name: &str, tier: &str, code: &str| {
        let body = ["nop", "G_M000_IG02:", code, "ret"];
        let text = at_tier(tier, name, 16, &body);
        text.replace("IG01:", "IG01: ;; offset=0x0000").replace("IG02:", "IG02: ;; offset=0x0004")
    };
    let map = "0x1000 10 void [app] A::F(!!0)[QuickJitted]\n0x2000 10 void [app] A::F(!!0)[OptimizedTier1]\n\
        0x3000 10 void [app] A::F(!!0)[OptimizedTier1]\n";
    let at =
        |address: &str, count| perf(&[("[unknown] (/memfd:doublemapper (deleted))", count)]).replace("7f0010", address);
    for (side, code, hot) in [("base", "inc eax", 100), ("diff", "dec eax", 600)] {
        let listings = [("A:F[int](int)", "Tier0"), ("A:F[long](long)", "Tier1"), ("A:F[int](int)", "Tier1")];
        scratch.write(&format!("{side}.dasm"), listings.map(|(name, tier)| tiered(name, tier, code)).concat());
        scratch.write(&format!("{side}.perf/samples"), at("1001", 10) + &at("2001", 290) + &at("3006", hot));
        scratch.write(&format!("{side}.perf/map"), map);
    }
    let args = [&["base.dasm", "diff.dasm"], &PROFILES[..]].concat();
    let report = scratch.diff(&args);
    assert_eq!(rows(&report), ["A:F[int](int) 110 610 changed slower", "A:F[long](long) 290 290 changed within-noise"]);
    let code = scratch.run(&[&["diff", "--method", "F[int]"], &args[..]].concat()).out;
    assert!(code.starts_with("@@ A:F[int](int) (Tier1) @@"), "{code}");
    assert_has(&code, &["  25.0%  66.7%  G_M000_IG02:"]);
    scratch.write("same.dasm", scratch.read("base.dasm"));
    let unchanged =
        scratch.run(&[&["diff", "--method", "F[int]", "base.dasm", "same.dasm"], &PROFILES[..]].concat()).out;
    assert_has(&unchanged, &["  25.0%  66.7%  G_M000_IG02:"]);
    let cold_tier = scratch.diff(&[&args[..], &["--tier", "Tier0"]].concat());
    assert_has(cold_tier.unfolded(), &["is slower", "Its hot code was not compared"]);
}

#[test]
fn methods_that_a_profile_cannot_tell_apart_share_a_row() {
    let report = judged(&[edited("F[int]"), same("F[long]")], &[("F", 100, 400)], "none");
    assert_eq!(rows(&report), ["A:F 100 400 changed slower"]);
}

#[test]
fn a_respelled_name_is_one_method_without_folding() {
    let scratch = Scratch::new();
    write_folded(&scratch, &[("F", 500, 510)]);
    let (base, diff) = (listing("A:F():ubyte", 4, &["ret"]), listing("A:F():bool", 4, &["ret"]));
    let report = scratch.summarize(&[&scratch.collect_pair(&base, &diff, &PROFILES)]);
    assert_eq!(rows(&report), ["A:F():bool 500 510 changed within-noise"]);
}

#[test]
fn a_change_must_pass_both_bounds_of_noise() {
    let verdict = |base, diff, others| {
        let report = judged(&[edited("F"), edited("G")], &[("F", base, diff), ("G", others, others)], "runtime>0%");
        (rows(&report).iter().any(|row| row.ends_with("slower")), report.code)
    };
    assert_eq!([verdict(200, 300, 3800), verdict(200, 302, 3800)], [(false, 0), (true, 1)]);
    assert_eq!([verdict(0, 100, 10_000), verdict(0, 101, 10_000)], [(false, 0), (true, 1)]);
}

#[test]
fn a_slower_machine_is_no_finding_and_hides_no_large_one() {
    let methods = [edited("F"), edited("G"), same("H"), same("I"), same("J")];
    let samples = [("F", 2000, 2600), ("G", 2000, 5000), ("H", 2000, 2600), ("I", 2000, 2580), ("J", 2000, 2620)];
    let report = judged(&methods, &samples, "none");
    assert_eq!(
        rows(&report).iter().filter(|row| !row.ends_with("within-noise")).collect::<Vec<_>>(),
        ["A:G() 2000 5000 changed slower"]
    );
    assert_has(report.unfolded(), &["Unchanged code moved by +30.00%"]);

    let unlike =
        judged(&methods, &[("F", 5000, 9000), ("H", 100, 200), ("I", 100, 200), ("J", 100, 200)], "runtime>2%");
    assert_has(unlike.unfolded(), &["beyond noise, which is up to 104% of the run"]);
    assert_eq!(unlike.code, 1);
}

#[test]
fn unchanged_code_and_libraries_are_listed_and_cold_growth_is_called_cold() {
    let report =
        judged(&[same("F"), edited("Cold")], &[("F", 500, 900), ("[libc.so]", 500, 800), ("[unknown]", 9, 0)], "none");
    assert_eq!(
        rows(&report),
        ["A:F() 500 900 same slower", "libc.so 500 800 outside slower", "(other code) 9 0 outside within-noise"]
    );
    assert_has(
        &report.markdown,
        &["Its hot code is the same", "`libc.so` (+29.73%)", "Of 3 bytes of growth and added code, 100% is cold"],
    );
}

#[test]
fn a_library_that_only_one_side_calls_has_a_row() {
    let report = judged(&[same("F")], &[("F", 500, 500), ("[libm.so]", 0, 900), ("[libz.so]", 900, 0)], "none");
    assert_has(report.unfolded(), &["Outside the compared code: `libm.so` (+64.29%), `libz.so` (-64.29%)"]);
}

#[test]
fn time_that_changed_code_may_have_sent_to_a_library_trips_the_gate() {
    let samples = [("F", 500, 510), ("[libcoreclr.so]", 100, 700)];
    let report = judged(&[edited("F")], &samples, "runtime>2%");
    assert_has(
        report.unfolded(),
        &["<b>Run time</b> Outside the compared code: `libcoreclr.so` (+100.00%). No method"],
    );
    assert_eq!([report.code, judged(&[same("F")], &samples, "runtime>2%").code], [1, 0]);
}

#[test]
fn a_callee_that_changed_and_is_still_hot_hides_no_slowdown() {
    let methods = [("F", "call [A:G()]", "inc eax"), edited("G")];
    let report = judged(&methods, &[("F", 100, 1500), ("G", 3000, 1600)], "none");
    assert_eq!(rows(&report), ["A:F() 100 1500 changed slower", "A:G() 3000 1600 changed faster"]);
}

#[test]
fn nothing_is_cold_while_a_hot_symbol_of_the_compared_file_meets_no_method() {
    let scratch = Scratch::new();
    write_code(&scratch, &[same("F"), edited("G")]);
    let cold_bytes = |object: &str| {
        let stranger = format!("stranger (/x/{object})");
        scratch.write("diff.perf", perf(&[("void [app] A::F()[Optimized] (/perf-1.map)", 50), (&stranger, 50)]));
        let report = scratch.diff(&["base.dasm", "diff.dasm", "--diff-profile", "diff.perf"]);
        report.json["runtime"][0]["cold_growth_bytes"].as_u64().unwrap()
    };
    assert_eq!([cold_bytes("libc.so"), cold_bytes("diff.dasm")], [3, 0]);
}

#[test]
fn a_caller_is_not_blamed_for_what_it_inlined() {
    let methods = [("F", "call [A:G()]", "inc eax"), ("G", "call [A:H()]", "call [A:H()]"), same("H")];
    let report = judged(&methods, &[("F", 50, 900), ("G", 450, 0), ("H", 450, 0)], "runtime>1%");
    assert!(report.code == 0 && rows(&report).iter().all(|row| row.ends_with("within-noise")), "{:?}", rows(&report));
    assert_has(report.unfolded(), &["`A:F()` counts together with", "(probably now inlined) and 1 more: 950 → 900"]);

    let guarded = [("F", "call [r11]IA:G()", "call [rax+0x20]IA:G()"), same("G")];
    let report = judged(&guarded, &[("F", 50, 500), ("G", 450, 0)], "runtime>1%");
    assert_has(report.unfolded(), &["together with `A:G()` (probably now inlined): 500 → 500"]);
}

#[test]
fn a_callee_that_is_no_longer_inlined_counts_with_its_caller() {
    let report =
        judged(&[("F", "inc eax", "call [A:G()]"), same("G")], &[("F", 500, 200), ("G", 0, 800)], "runtime>99%");
    assert_has(
        report.unfolded(),
        &["`A:F()`, together with `A:G()` (probably no longer inlined), is slower: 500 → 1,000"],
    );
    assert_eq!(report.code, 1);
}

#[test]
fn a_removed_method_excuses_no_slowdown_of_one_that_never_named_it() {
    let scratch = Scratch::new();
    write_code(&scratch, &[edited("F")]);
    scratch.write("base.dasm", scratch.read("base.dasm") + &listing("A:G()", 1, &["ret"]));
    write_folded(&scratch, &[("F", 1000, 1600), ("G", 2001, 0)]);
    let report = scratch.diff(&[&["base.dasm", "diff.dasm", "--fail-on", "runtime>2%"], &PROFILES[..]].concat());
    assert!(rows(&report).contains(&"A:F() 1000 1600 changed slower".to_owned()));
    assert_has(report.unfolded(), &["`A:G()` has less time: 2,001 → 0 samples"]);
    assert_eq!(report.code, 1);
}

#[test]
fn a_method_that_one_jit_did_not_compile_is_not_taken_for_inlined() {
    let scratch = Scratch::new();
    write_code(&scratch, &[("F", "call [A:W()]", "tail.jmp [A:W()]"), same("G")]);
    scratch.write("base.dasm", scratch.read("base.dasm") + &listing("A:W()", 5, &["call [A:G()]"]));
    write_folded(&scratch, &[("F", 100, 1000), ("G", 901, 0)]);
    let report = scratch.diff(&[&["base.dasm", "diff.dasm"], &PROFILES[..]].concat());
    assert_eq!(rows(&report)[0], "A:F() 100 1000 changed slower");
}

#[test]
fn a_rerun_that_excuses_a_method_leaves_its_profile_usable() {
    let scratch = Scratch::new();
    let rerun = scratch.write("rerun.dasm", std::fs::read(prices("diff.dasm")).unwrap());
    let (base, diff) = (prices("base"), prices("diff"));
    let flags = ["--base-rerun", rerun, "--base-profile", &base, "--diff-profile", &diff];
    let report = scratch.diff(&[&[&*prices("base.dasm"), &prices("diff.dasm")], &flags[..]].concat());
    assert!(!report.codes().contains(&"unusable-profile"), "{:?}", report.codes());
    assert!(rows(&report)[0].starts_with(DISCOUNT) && rows(&report)[0].ends_with("slower"), "{:?}", rows(&report));
}

#[test]
fn a_callee_that_is_still_called_is_judged_alone() {
    let methods = [("F", "call [A:G()]", "jmp [A:G()]"), edited("G")];
    let report = judged(&methods, &[("F", 50, 500), ("G", 450, 0)], "none");
    assert_eq!(rows(&report), ["A:F() 50 500 changed slower", "A:G() 450 0 changed faster"]);
}

#[test]
fn a_profile_of_one_side_ranks_the_changes_but_calls_none_slower() {
    let report = of_prices(&["--diff-profile", &prices("diff"), "--fail-on", "runtime>1%"]);
    assert!(
        rows(&report)[0].starts_with(&format!("{DISCOUNT} null "))
            && rows(&report).iter().all(|row| row.ends_with("unknown"))
    );
    assert_has(
        report.unfolded(),
        &["Only one side was profiled", "The hottest changes: `Demo.Prices.Checkout:Discount"],
    );
    assert_eq!((report.code, report.markdown.contains("slower")), (1, false));
}

#[test]
fn a_profile_that_does_not_fit_says_why_and_trips_the_gate() {
    for (base, diff, why) in [
        (checksum("base.perf.txt.gz"), checksum("diff.perf.txt.gz"), "0% of it is in the compared code"),
        (prices("base/perf.txt.gz"), prices("diff/perf.txt.gz"), "DOTNET_PerfMapEnabled=3"),
        (prices("diff"), prices("base"), "the sides are not swapped"),
    ] {
        let report = of_prices(&["--base-profile", &base, "--diff-profile", &diff, "--fail-on", "runtime>1%"]);
        assert_has(report.warning("unusable-profile"), &[why]);
        assert_eq!((report.code, report.json["runtime"].as_array().unwrap().len()), (1, 0));
    }
    assert_eq!(of_prices(&["--fail-on", "runtime>1%"]).code, 1);
}

#[test]
fn a_cut_damaged_or_unlike_profile_is_refused() {
    let (scratch, good) = (Scratch::new(), perf(&[("f+0x1 (/a)", 2)]));
    let stack = "a 1 9.000001: 1000000 cpu-clock: \n\t10 f+0x1 (/a)\n";
    write_code(&scratch, &[same("F")]);
    scratch.write("base.perf", &good);
    for (text, message) in [
        (good[..good.len() - 3].to_owned(), "diff.perf:2: it is cut short"),
        (format!("{stack}\n{stack}"), "diff.perf:5: it is cut short"),
        (format!("{stack}{stack}\n"), "diff.perf:3: expected an address"),
        (format!("{good}oops\n{good}"), "diff.perf:3: this is no line of"),
        ("main;f 3\nmain;g\n".to_owned(), "diff.perf:2: expected a stack and its count"),
        ("main;f 300000001\nmain;g 7\n".to_owned(), "sums of periods"),
        ("10 20 f\n30\n".to_owned(), "diff.perf:2: expected an address, a size and a name"),
        ("10 20 f\n".to_owned(), "a perf map holds no samples"),
        (String::new(), "holds no samples"),
        ("PERFILE2".to_owned(), "give the text that `perf script` prints"),
        (good.clone() + &good.replace("cpu-clock", "cycles"), "diff.perf:3: it samples both cpu-clock and cycles"),
        (good.replace("1000000", "250000"), "Record both with the same -F"),
        (unpacked(&checksum("base.callgrind.gz")), "one counts samples, and the other instructions"),
    ] {
        scratch.write("diff.perf", text);
        assert_has(&scratch.refused(&PROFILED), &[message]);
    }
}

#[test]
fn shards_that_share_a_profile_count_it_once_and_hot_methods_keep_their_diffs() {
    let (scratch, methods) = (Scratch::new(), [edited("F"), edited("G"), edited("Cold")]);
    let collect = |methods: &[_], flags: &[&str]| {
        write_code(&scratch, methods);
        scratch.collect(&[&PROFILED[..], &["--keep-diffs", "0"], flags].concat())
    };
    write_folded(&scratch, &[("F", 100, 400), ("G", 300, 100), ("[libc.so]", 50, 60)]);
    let whole = collect(&methods, &[]);
    let kept = scratch.json(&whole)["results"][0]["methods"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|it| it["diff"].is_object())
        .count();
    let (first, second) = (collect(&methods[..1], &["--shard", "1/2"]), collect(&methods[1..], &["--shard", "2/2"]));
    let sharded = scratch.summarize(&[&second, &first]);
    assert_eq!((kept, &sharded.json["runtime"]), (2, &scratch.summarize(&[&whole]).json["runtime"]));
    assert_has(&sharded.markdown, &["+       add eax, 2"]);

    write_folded(&scratch, &[("G", 700, 900)]);
    let own_run = scratch.summarize(&[&first, &collect(&methods[1..], &["--shard", "2/2"])]);
    assert_eq!([&own_run.json["runtime"][0]["base"], &own_run.json["runtime"][0]["diff"]], [1150, 1460]);
}

#[test]
fn the_gate_names_the_platform_that_is_slower() {
    let scratch = Scratch::new();
    write_code(&scratch, &[edited("F")]);
    for (platform, samples) in [("linux-arm64", Some(900)), ("linux-x64", Some(510)), ("windows-x64", None)] {
        write_folded(&scratch, &[("F", 500, samples.unwrap_or(0))]);
        let profiles = if samples.is_some() { &PROFILES[..] } else { &[] };
        scratch.collect(&[&["--base", "base.dasm", "--diff", "diff.dasm", "--platform", platform], profiles].concat());
    }
    let report = scratch.summarize(&["jobs", "--fail-on", "runtime>2%"]);
    let tripped: Vec<_> =
        report.json["tripped_gates"].as_array().unwrap().iter().map(|trip| &trip["platform"]).collect();
    assert_eq!(tripped, ["linux-arm64"]);
    assert_eq!(scratch.summarize(&["jobs", "--fail-on", "runtime>80%"]).code, 0);
}

#[test]
fn the_library_and_the_demo_show_the_slowdown() {
    let collect = Collect::listings(prices("base.dasm"), prices("diff.dasm"));
    let job = collect.base_profile(prices("base")).diff_profile(prices("diff")).run().unwrap();
    let report = Summarize::new().job("prices", job).run();
    let first = report.run_time().next().unwrap();
    assert_eq!((first.name(), first.code()), (DISCOUNT, CodeState::Changed));
    assert!(first.slowdown_percent().unwrap() > 10.0 && first.base() < first.diff());
    assert_has(&Scratch::new().run(&["demo"]).out, &[&format!("Run time: {DISCOUNT} is slower")]);
}

#[test]
fn hot_code_is_not_called_unchanged_when_its_change_is_known() {
    let scratch = Scratch::new();
    write_code(&scratch, &[edited("F")]);
    write_folded(&scratch, &[("F", 500, 500)]);
    scratch.run(&["diff", "base.dasm", "diff.dasm", "--json", "known.json"]);
    let report = scratch.diff(&[&["base.dasm", "diff.dasm", "--known", "known.json"], &PROFILES[..]].concat());
    assert_has(&report.markdown, &["Apart from diffs that are left out"]);
    assert!(!report.markdown.contains("hot code changed"), "{}", report.markdown);
}

#[test]
fn the_bases_profile_cannot_call_an_added_method_cold() {
    let scratch = Scratch::new();
    write_code(&scratch, &[same("F")]);
    scratch.write("diff.dasm", scratch.read("diff.dasm") + &listing("A:New()", 40, &["ret"]));
    write_folded(&scratch, &[("F", 500, 500)]);
    let cold_bytes = |flags: &[&str]| {
        scratch.diff(&[&["base.dasm", "diff.dasm"], flags].concat()).json["runtime"][0]["cold_growth_bytes"].as_u64()
    };
    assert_eq!([cold_bytes(&PROFILES), cold_bytes(&PROFILES[..2])], [Some(40), Some(0)]);
}

#[test]
fn a_small_drift_on_one_platform_hides_no_large_one_on_another() {
    let scratch = Scratch::new();
    let names = ["F", "G", "H", "I", "J"];
    write_code(&scratch, &names.map(same));
    for (platform, samples) in [("linux-arm64", 1120), ("linux-x64", 3000)] {
        write_folded(&scratch, &names.map(|name| (name, 1000, samples)));
        scratch.collect(&[&PROFILED[..], &["--platform", platform]].concat());
    }
    assert_has(
        &scratch.summarize(&["jobs"]).markdown,
        &["on `linux-x64`, so the runs may not have done the same work"],
    );
}

/// Compares the checksum programs in reverse, so that the code grows and the growth can be called cold.
fn of_checksum(scratch: &Scratch, profiles: [String; 2], flags: &[&str]) -> Ran {
    scratch.write("base.perf", &profiles[0]);
    scratch.write("diff.perf", &profiles[1]);
    scratch.run(&[&["diff", &checksum("diff"), &checksum("base")], &PROFILES[..], flags].concat())
}

#[test]
fn no_function_is_cold_while_hot_code_of_its_program_has_an_unknown_name() {
    let scratch = Scratch::new();
    let with = |frame: &str| of_checksum(&scratch, [0, 1].map(|_| format!("main 900\nmain;adler;{frame} 3000\n")), &[]);
    assert_has(&with("[libc.so.6]").out, &["cold"]);
    assert!(!with("step").out.contains("cold"));
    assert!(
        !scratch.diff(&[&[&*checksum("diff"), &checksum("base")], &PROFILES[..]].concat()).markdown.contains("cold")
    );
}

#[test]
fn a_short_run_of_folded_periods_is_counted_in_samples() {
    let scratch = Scratch::new();
    let periods = |samples: u64| format!("main;adler {}\nmain 4100410\n", samples * 100_010);
    let ran = of_checksum(&scratch, [periods(50), periods(60)], &["--fail-on", "runtime>2%"]);
    assert!(ran.code == 0 && !ran.out.contains("slower"), "{}", ran.out);
    let mixed = of_checksum(&scratch, [periods(60), "main;adler 50\nmain 41\n".to_owned()], &[]);
    assert_has(&mixed.err, &["only one gives its period"]);
}

#[test]
fn periods_are_judged_alike_whichever_side_has_which() {
    let scratch = Scratch::new();
    // Folded stacks name no event. Their period is a fifth longer, which suits a counter but not a timer.
    let folded = "main;adler 60000000\nmain 49200000\n";
    for (event, is_refused) in [("cycles", false), ("cpu-clock", true)] {
        let script = perf(&[("adler (/a)", 50), ("main (/a)", 41)]).replace("cpu-clock", event);
        for profiles in [[folded, &script], [&script, folded]] {
            let ran = of_checksum(&scratch, profiles.map(str::to_owned), &[]);
            assert_eq!([ran.code == 2, ran.err.contains("the same -F")], [is_refused; 2], "{event}: {}", ran.err);
        }
    }
}

#[test]
fn a_library_keeps_its_row_when_the_hash_in_its_name_changes() {
    let scratch = Scratch::new();
    let profile = |hash: &str| format!("main;adler 1001\nmain;[libstd-{hash}.so] 500\n");
    let profiles = [profile("0123456789abcdef"), profile("fedcba9876543210")];
    let ran = of_checksum(&scratch, profiles, &["--fail-on", "runtime>2%", "--markdown", "-"]);
    assert!(ran.code == 0 && ran.out.contains("libstd.so"), "{}", ran.out);
}

#[test]
fn callgrind_runs_must_be_as_many_and_get_as_far() {
    let scratch = Scratch::new();
    let run = |pid: u32, last: &str| {
        format!("pid: {pid}\npart: 1\nevents: Ir\nfn=adler\n1 900\nfn={last}\n1 5\ntotals: 905\n")
    };
    let crashed = of_checksum(&scratch, [run(1, "exit"), run(2, "abort")], &[]);
    assert_has(&crashed.err, &["the diff's program may have stopped early"]);
    let stale = ["--diff-profile", scratch.write("stale", run(3, "exit"))];
    let doubled = of_checksum(&scratch, [run(1, "exit"), run(2, "exit")], &stale);
    assert_has(&doubled.err, &["the base has 1 and the diff 2"]);
    let named_twice = of_checksum(&scratch, [run(1, "exit"), run(2, "exit")], &["--diff-profile", "./diff.perf"]);
    assert_eq!((crashed.code, doubled.code, named_twice.code), (2, 2, 0), "{}", named_twice.err);
}
