//! Profiles, traces and time logs: where the work moved, and whether that is more than noise.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Report, Row, Scratch, assert_has, fixture, report_of_rows, row, working};

const FOLDERS: [&str; 4] = ["--base", "base", "--diff", "diff"];
const PHASES: &str = "\"Pre-import\",\"Morph\",\"Linear scan register alloc\",\"LSRA allocate\",\"Post-Emit\"";

fn words(side: &str) -> String {
    fs::read_to_string(fixture(&format!("profiles/words/{side}/words.callgrind"))).unwrap()
}

fn of_fixture(name: &str, flags: &[&str]) -> Report {
    let [base, diff] = ["base", "diff"].map(|side| fixture(&format!("profiles/{name}/{side}")));
    let scratch = Scratch::new();
    scratch.summarize(&[&scratch.collect(&[&["--base", &base, "--diff", &diff], flags].concat())])
}

fn of_files(files: &[(&str, &str)], flags: &[&str]) -> Report {
    let scratch = Scratch::new();
    files.iter().for_each(|(name, text)| _ = scratch.write(name, text));
    scratch.summarize(&[&[scratch.collect(&FOLDERS).as_str()], flags].concat())
}

/// Twenty methods that each spend 100 cycles in three phases and `morph` in a fourth, plus `noise` in all four.
/// The register allocator has a column of its own, which repeats its one phase and is no part of the total.
fn log(morph: u64, noise: u64) -> String {
    let (other, morph) = (100 + noise, morph + noise);
    let row =
        |at| format!("\"A:F{at}(int,\"x\")\",-1,9,{other},{morph},{other},{other},{other},{},1.5\n", 3 * other + morph);
    let rows: String = (0..20).map(row).collect();
    format!("\"Method Name\",\"Assembly or SPMI Index\",\"IL Bytes\",{PHASES},\"Total Cycles\",\"CPS\"\n{rows}")
}

/// Run N has N - 1 cycles of noise. A band spans the least run to the third least, so each phase's is 2 wide.
fn write_runs(scratch: &Scratch, folder: &str, morph: u64, runs: impl Iterator<Item = u64>) {
    runs.for_each(|run| _ = scratch.write(&format!("{folder}/app.{run}.csv"), log(morph, run - 1)));
}

fn timed(morph: u64, runs: [u64; 2]) -> Report {
    let scratch = Scratch::new();
    write_runs(&scratch, "base", 100, 1..=runs[0]);
    write_runs(&scratch, "diff", morph, 1..=runs[1]);
    scratch.summarize(&[&scratch.collect(&FOLDERS), "--fail-on", "throughput>1%"])
}

fn fields<const N: usize>(of: &Value, keys: [&str; N]) -> Value {
    keys.map(|key| of[key].clone()).into()
}

#[test]
fn a_profile_says_where_the_cost_moved() {
    let report = of_fixture("words", &[]);
    assert_eq!(report.verdict(), ("throughput-only", 0));
    let profile = &report.json["profiles"][0];
    assert_eq!(
        fields(profile, ["collection", "unit", "runs", "base", "diff", "verdict"]),
        json!(["words", "instructions", 1, 551_926, 1_549_306, "slower"])
    );
    let entries = profile["entries"].as_array().unwrap();
    let delta = |entry: &Value| entry["diff"].as_i64().unwrap() - entry["base"].as_i64().unwrap();
    assert_eq!(entries.iter().map(delta).sum::<i64>(), delta(profile));
    let [base, diff] = ["base", "diff"].map(|side| fixture(&format!("profiles/words/{side}")));
    assert_has(&Scratch::new().run(&["diff", &base, &diff]).out, &["Where it moved, in words", "+997,380 (+750.25%)"]);
    assert_has(report.unfolded(), &["+180.71%, mostly `intern` (effect on total +180.71%)"]);
    assert_has(
        &report.markdown,
        &["<code>skip_spaces</code> → <code>skip_blanks</code> (likely rename)", "other functions"],
    );
    assert!(!report.markdown.contains("no result") && !report.markdown.contains("FullOpts"), "{}", report.markdown);
}

#[test]
fn parts_in_several_files_and_cachegrind_give_the_same_functions() {
    let (plain, dialects) = (of_fixture("words", &[]).json, of_fixture("dialects", &[]).json);
    let [parts, cachegrind] = [0, 1].map(|at| &dialects["profiles"][at]);
    assert_eq!(fields(parts, ["base", "diff", "entries"]), fields(&plain["profiles"][0], ["base", "diff", "entries"]));
    let first = |profile: &Value| fields(&profile["entries"][0], ["name", "base", "diff"]);
    assert_eq!(first(cachegrind), first(parts));
}

#[test]
fn files_that_differ_in_their_extension_are_not_added_up() {
    let files = [("base/sql.O0", 100), ("diff/sql.O0", 110), ("base/sql.O2", 1000), ("diff/sql.O2", 900)];
    let files = files.map(|(name, cost)| (name, format!("{cost} : f\n")));
    let report =
        of_files(&files.each_ref().map(|(name, text)| (*name, text.as_str())), &["--fail-on", "throughput>1%"]);
    assert_has(&report.err, &["the change is +10.00%", "sql.O0"]);
}

#[test]
fn one_of_three_equal_causes_is_not_most_of_the_change() {
    let base = "1000 : emit\n1000 : parse\n1000 : opt\n1000 : alloc\n";
    let diff = "1110 : emit\n1100 : parse\n1100 : opt\n800 : alloc\n";
    assert_has(of_files(&[("base/a.txt", base), ("diff/a.txt", diff)], &[]).unfolded(), &["led by `emit`"]);
}

#[test]
fn one_object_can_be_kept() {
    let report = of_fixture("demo", &["--object", "libclrjit.so"]);
    let entries = report.json["profiles"][0]["entries"].as_array().unwrap();
    assert!(entries.iter().all(|entry| entry["object"] == "libclrjit.so"));
    assert_has(&report.markdown, &["unnamed code in <code>libclrjit.so</code>"]);
    assert!(!report.unfolded().contains("mostly"), "the only row is no cause");
    let [base, diff] = ["base", "diff"].map(|side| fixture(&format!("profiles/words/{side}")));
    let refusal = Scratch::new().refused(&["--base", &base, "--diff", &diff, "--object", "cc1"]);
    assert_has(&refusal, &["--object cc1 matches no object", "are words"]);
}

#[test]
fn a_damaged_or_one_sided_workload_is_a_gap_and_passes_no_gate() {
    let (base, diff, whole) = (words("base"), words("diff"), log(100, 0));
    let cut = |text: &str| text[..=text[..text.len() * 2 / 3].rfind('\n').unwrap()].to_owned();
    let traced = "10 : f\n20 : g\nInstructions executed: 30\n";
    for (base, diff, said) in [
        (&*base, cut(&diff), "cut short"),
        (&base, diff.replace("totals: 1", "totals: 2"), "its total says 2549306"),
        (&base, traced.to_owned(), "it is a trace, and the base's is callgrind"),
        (&base, "\0".repeat(100), "does not start as callgrind does"),
        (&whole, String::new(), "empty or absent on the diff side"),
        (traced, "10 : f\n".to_owned(), "cut short"),
        (traced, traced.replace("20", "19"), "add up to 29"),
        (&whole, cut(&whole), "cut short"),
        (&whole, whole[..whole.len() - 20].to_owned(), "at line 21, the row is cut short"),
        (&whole, whole.replacen(",400,", ",401,", 1), "add up to 400, and its total says 401"),
        (&whole, whole.replace("A:F1", "B:F1"), "not one workload"),
    ] {
        let files = [("base/a.txt", base), ("diff/a.txt", &diff), ("base/b.txt", traced), ("diff/b.txt", traced)];
        let report = of_files(&files, &["--fail-on", "none,throughput>1%"]);
        assert_eq!(report.verdict(), ("incomplete", 1), "{said}");
        assert_has(report.unfolded(), &[said, "a.txt"]);
    }
    let report = of_files(&[("base/a.callgrind", &base), ("base/b.txt", traced), ("diff/b.txt", traced)], &[]);
    assert_eq!((report.verdict(), report.codes()), (("incomplete", 1), vec!["one-sided-file"]));
}

#[test]
fn a_compiler_that_stopped_early_is_no_gain() {
    let profile = |work: u32, end: &str| format!("events: Ir\nfn=main\n1 {work}\n{end}");
    let exits_from = |caller: &str| format!("fn={caller}\ncfn=exit\ncalls=1 1\n1 5\nfn=exit\n1 5\n");
    let (returns, exits) = (exits_from("(below main)"), exits_from("fatal_error"));
    for (base, diff, said) in [
        (&*returns, "", "on the diff side, the compiler may have stopped early"),
        (&exits, "fn=abort\n1 5\n", "on the diff side, the compiler may have stopped early"),
        (&returns, &exits, "on the diff side, the compiler may have stopped early"),
        ("", &returns, "on the base side, the compiler may have stopped early"),
        (&returns, &returns, "-50.00%"),
        (&exits, &exits, "-50.00%"),
    ] {
        let report = of_files(&[("base/a.out", &profile(95, base)), ("diff/a.out", &profile(45, diff))], &[]);
        assert_has(report.unfolded(), &[said]);
        assert_eq!(report.verdict().0 == "incomplete", base != diff);
    }
}

#[test]
fn valgrinds_own_file_names_pair_if_each_side_has_as_many_processes() {
    let (base, diff) = (words("base"), words("diff"));
    let files = [("base/callgrind.out.11", &*base), ("diff/callgrind.out.12", &diff)];
    assert_eq!(of_files(&files, &[]).json["profiles"][0]["diff"], 1_549_306);
    let stale = base.replace("pid: ", "pid: 1");
    let report = of_files(&[files[0], files[1], ("base/callgrind.out.10", &stale)], &[]);
    assert_has(report.unfolded(), &["Incomplete", "2 profiles have this name, and on the other side 1"]);
}

#[test]
fn a_timing_trips_a_gate_only_beyond_noise_or_when_that_is_unknown() {
    let outcome = |report: &Report| (report.json["profiles"][0]["verdict"].as_str().unwrap().to_owned(), report.code);
    let quiet = timed(108, [5, 5]);
    assert_eq!(outcome(&quiet), ("within-noise".into(), 0));
    assert_has(quiet.unfolded(), &["+2.00%), but `Morph` is slower (+2.00%"]);
    let slower = timed(109, [5, 5]);
    assert_eq!(outcome(&slower), ("slower".into(), 1));
    assert_eq!(fields(&slower.json["profiles"][0], ["unit", "runs", "base", "diff"]), json!(["cycles", 5, 8000, 8180]));
    assert_has(slower.unfolded(), &["Compile time +2.25%", "+2.25%, mostly `Morph` (effect on total +2.25%)"]);
    assert_eq!(outcome(&timed(50, [5, 5])), ("faster".into(), 0));
    for (runs, said) in [([4, 4], "4 runs a side"), ([5, 6], "5 base and 6 diff runs")] {
        let unknown = timed(100, runs);
        assert_eq!(outcome(&unknown), ("unknown".into(), 1));
        assert_has(unknown.unfolded(), &["noise is unknown", said, "run each side 5 times"]);
    }
}

#[test]
fn copies_of_a_log_are_one_run_in_one_job_or_in_several() {
    let (together, apart) = (Scratch::new(), Scratch::new());
    apart.write("base/app.csv", log(100, 0));
    for run in 1..=5 {
        together.write(&format!("base/app.{run}.csv"), log(100, 0));
        apart.write("diff/app.csv", log(120, run - 1));
        apart.collect(&FOLDERS);
    }
    write_runs(&together, "diff", 120, 1..=5);
    together.collect(&FOLDERS);
    for scratch in [together, apart] {
        assert_has(scratch.summarize(&["jobs"]).unfolded(), &["noise is unknown", "1 base and 5 diff runs"]);
    }
}

#[test]
fn a_phase_may_have_a_comma_in_its_name() {
    let [base, diff] = [100, 120].map(|morph| log(morph, 0).replace("Morph", "Weights (1, false)"));
    let report = of_files(&[("base/a.csv", &base), ("diff/a.csv", &diff)], &[]);
    assert_eq!(
        fields(&report.json["profiles"][0]["entries"][0], ["name", "diff"]),
        json!(["Weights (1, false)", 2400])
    );
}

#[test]
fn runs_piled_up_in_one_file_are_refused() {
    let (scratch, run) = (Scratch::new(), log(100, 0));
    scratch.write("base/app.csv", &run);
    for again in [run.split_once('\n').unwrap().1, &run] {
        scratch.write("diff/app.csv", format!("{run}{again}"));
        assert_has(&scratch.refused(&FOLDERS), &["app.csv:22: another run starts here", "NAME.1.csv"]);
    }
}

#[test]
fn releases_with_other_phases_and_spellings_are_compared() {
    let old = log(100, 0).replace("(int", "(ubyte");
    let new = log(100, 0).replace("(int", "(bool").replace("\"Morph\"", "\"Async\",\"Morph 1\"");
    let new = new.replace(",9,100,", ",9,100,7,").replace(",400,", ",407,");
    let report = of_files(&[("base/app.csv", &old), ("diff/app.csv", &new)], &[]);
    let entries = json!([{"name": "Async", "object": null, "base": 0, "diff": 140, "verdict": "unknown"}]);
    assert_eq!(fields(&report.json["profiles"][0], ["base", "entries"]), json!([8000, entries]));
}

#[test]
fn a_log_saved_by_a_spreadsheet_gives_the_same_figures() {
    let (base, diff) = (log(100, 0), log(120, 0));
    let saved = diff.replace(",\"x\"", "@").replace(',', ";").replace('"', "").replace('@', ",\"x\"");
    let saved =
        format!("\u{feff}Timings\r\n{};;;\r\n", saved.replace("Total Cycles", "total cycles").replace('\n', "\r\n"));
    let [plain, saved] = [diff, saved].map(|diff| of_files(&[("base/a.csv", &base), ("diff/a.csv", &diff)], &[]).json);
    assert_eq!((&plain["profiles"], &plain["profiles"][0]["diff"]), (&saved["profiles"], &json!(8400)));
}

#[test]
fn jobs_of_one_run_each_are_judged_together() {
    let scratch = Scratch::new();
    for run in [1, 2, 3, 4, 5, 5] {
        let [base, diff] = ["base", "diff"].map(|side| format!("{side}{run}"));
        write_runs(&scratch, &base, 100, run..=run);
        write_runs(&scratch, &diff, 120, run..=run);
        scratch.collect(&["--base", &base, "--diff", &diff]);
    }
    let report = scratch.summarize(&["jobs"]);
    assert_eq!(report.verdict(), ("throughput-only", 0));
    assert_eq!(report.json["profiles"], timed(120, [5, 5]).json["profiles"]);
}

#[test]
fn of_two_jobs_with_enough_runs_the_less_noisy_counts_unless_noise_cannot_explain_the_other() {
    let with_noisier = |noisier| {
        let scratch = Scratch::new();
        for (morph, step) in [(noisier, 3), (120, 1)] {
            let [base, diff] = ["base", "diff"].map(|side| format!("{side}{step}"));
            write_runs(&scratch, &base, 100, (1..).step_by(step).take(5));
            write_runs(&scratch, &diff, morph, (1..).step_by(step).take(5));
            scratch.collect(&["--base", &base, "--diff", &diff]);
        }
        scratch.summarize(&["jobs"])
    };
    assert_eq!(with_noisier(150).json["profiles"], timed(120, [5, 5]).json["profiles"]);
    for far_off in [80, 160] {
        let report = with_noisier(far_off);
        assert_eq!((report.verdict().0, report.codes()), ("incomplete", vec!["conflict"]));
    }
}

#[test]
fn repeated_counts_conflict_only_if_they_are_far_apart() {
    for (again, verdict) in [("100010 : f\n", "throughput-only"), ("120000 : f\n", "incomplete")] {
        let scratch = Scratch::new();
        scratch.write("base/a.txt", "90000 : f\n");
        for diff in ["100000 : f\n", again] {
            scratch.write("diff/a.txt", diff);
            scratch.collect(&FOLDERS);
        }
        assert_eq!(scratch.summarize(&["jobs"]).verdict().0, verdict);
    }
}

#[test]
fn the_terminal_tells_the_tables_of_two_hosts_apart() {
    let scratch = Scratch::new();
    let (base, diff) = (scratch.write("base.txt", "100 : f\n"), scratch.write("diff.txt", "103 : f\n"));
    for host in ["near", "far"] {
        scratch.collect(&["--base", base, "--diff", diff, "--host", host]);
    }
    assert_has(&scratch.run(&["summarize", "jobs"]).out, &[", by near", ", by far"]);
}

#[test]
fn shards_add_up_to_the_whole() {
    let scratch = Scratch::new();
    for (shard, base, diff) in [("1/2", "10 : f\n5 : g\n", "10 : f\n6 : g\n"), ("2/2", "5 : g\n", "7 : f\n5 : g\n")] {
        scratch.write("base/a.txt", base);
        scratch.write("diff/a.txt", diff);
        scratch.collect(&[&FOLDERS[..], &["--shard", shard]].concat());
    }
    let whole = of_files(&[("base/a.txt", "10 : f\n10 : g\n"), ("diff/a.txt", "17 : f\n11 : g\n")], &[]);
    assert_eq!(scratch.summarize(&["jobs"]).json["profiles"], whole.json["profiles"]);
    assert_eq!(fields(&whole.json["profiles"][0], ["base", "diff"]), json!([20, 28]));
}

#[test]
fn profiles_join_code_diffs_and_cycles_stay_out_of_the_range() {
    let scratch = Scratch::new();
    write_runs(&scratch, "base", 100, 1..=5);
    write_runs(&scratch, "diff", 300, 1..=5);
    // They are named like the collection, and are no second result of it.
    scratch.collect(&[&FOLDERS[..], &["--collection", "demo"]].concat());
    let (base, diff) = (scratch.write("base.txt", "100 : f\n"), scratch.write("diff.txt", "103 : f\n"));
    scratch.collect(&["--base", base, "--diff", diff]);
    scratch.collect_rows(&[Row { work: (1000, 1010), ..row(10, 12) }], &[]);
    let report = scratch.summarize(&["jobs"]);
    assert_eq!((report.verdict(), report.codes()), (("diffs", 0), vec![]));
    assert_eq!(report.json["throughput"], json!({"min_percent": 1.0, "max_percent": 3.0}));
    assert_has(
        report.unfolded(),
        &["+1.00% to +3.00%, mostly `f` (effect on total +3.00% in", "Compile time</b> +50.00%"],
    );
}

#[test]
fn contexts_are_ranked_by_their_effect_on_the_total() {
    let named = |name: &str, base, diff| Row { name: name.to_owned(), ..working(base, diff) };
    let getters = (0..30).map(|at| named(&format!("A:get_{at}()"), 100, 444));
    let rows: Vec<_> = getters.chain([named("A:Large()", 997_000, 1_007_000)]).collect();
    let markdown = report_of_rows(&rows).markdown;
    let first = markdown.split("Contexts that moved most").nth(1).unwrap().lines().find(|line| line.contains("<code>"));
    assert_has(first.unwrap(), &["A:Large()", "+10,000", "+1.00%"]);
}

#[test]
fn a_cut_trace_is_called_by_its_own_name() {
    let scratch = Scratch::new();
    let sides =
        [scratch.write("whole.txt", "300 : Lower\n400 : Morph\n"), scratch.write("cut.txt", "300 : Lower\n400 : Mo")];
    assert_has(&scratch.diff(&sides).err, &["cut.txt (on the diff side, it is cut short"]);
}

#[test]
fn a_copy_named_jit_tp_analyze_prints_that_tools_layout() {
    let scratch = Scratch::new();
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let program = folder.path().join(format!("jit-tp-analyze{}", std::env::consts::EXE_SUFFIX));
    fs::hard_link(env!("CARGO_BIN_EXE_jit-report"), &program).unwrap();
    scratch.write("basetp.txt", "Loaded 2\n300 : Lower\n400 : Morph\n300 : Lower\nat line 12 : oops\n");
    scratch.write("difftp.txt", "630 : Lower\r\n390 : Morph\r\n10: Fold\r\n");
    let expected = "Base: 1000, Diff: 1030, +3.0000%\n\n\
                    Lower : 30  : +5.00% : 60.00% : +3.0000%\n\
                    Fold  : 10  : NA     : 20.00% : +1.0000%\n\
                    Morph : -10 : -2.50% : 20.00% : -1.0000%\n";
    assert_eq!(scratch.run_program(&program, &[], &[]).out, expected);
    let ran = scratch.run_program(&program, &["-n", "20"], &[]);
    assert_eq!(ran.out.lines().count(), 3);
    assert_has(&ran.err, &["hides 2 of the functions"]);
    assert_eq!(scratch.run_program(&program, &["-b", scratch.write("empty.txt", "")], &[]).code, 2);
    let cut = scratch.run_program(&program, &["-d", scratch.write("cut.txt", "630 : Lower\n390 : Mo")], &[]);
    assert_has(&cut.err, &["cut.txt", "cut short"]);
}
