//! Files as people save them, files that are damaged, and files past a limit.

use jit_report::{Collect, Summarize, Target};
use proptest::prelude::*;

use crate::support::artifacts::{asm_summary, listings_zip, zip_of};
use crate::support::*;

fn clean_csv() -> String {
    csv(&[
        Row { score: (2.5, 1.125), ..named("Größe:F(int;int)", 100, 90) },
        working(4000, 4100),
        Row { minopts: true, ..row(5, 8) },
    ])
}

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn a_resaved_csv_gives_the_same_job() {
    let (scratch, text) = (Scratch::new(), clean_csv());
    let job = |bytes: &[u8]| scratch.read(&scratch.collect(&[scratch.write("c.mch.csv", bytes)]));
    let clean = job(text.as_bytes());
    for (name, bytes) in [
        ("BOM and CRLF", format!("\u{FEFF}{}", text.replace('\n', "\r\n")).into_bytes()),
        ("UTF-16", utf16(&text)),
        (
            "semicolons",
            format!("sep=;\n{}", text.replace(',', ";").replace('.', ",").replace("125000", "125")).into_bytes(),
        ),
        ("tabs", text.replace(',', "\t").into_bytes()),
        (
            "letter case",
            text.replace(HEADER, &HEADER.to_uppercase())
                .replace("True", "TRUE")
                .replace("Success", "success")
                .into_bytes(),
        ),
        ("title and empty rows", format!("Run of 3 May,,\n\n{}\n,,,,\n", text.replace('\n', "\n\n")).into_bytes()),
        ("spare columns", text.replace('\n', ",,\n").into_bytes()),
    ] {
        assert_eq!(job(&bytes), clean, "{name}");
    }
}

#[test]
fn a_bad_csv_is_refused_with_its_place_and_cause() {
    let (scratch, text) = (Scratch::new(), clean_csv());
    for (bytes, parts) in [
        (
            text.replace(",5,8,", ",5,8x,"),
            &["c.mch.csv:4: column \"Diff ActualCodeBytes\": expected a number, found \"8x\""][..],
        ),
        (text.replace("4100", "1.2E+11"), &["c.mch.csv:3", "Diff instructions", "Excel has rounded"]),
        (text.replace("4100", "\"4,100\""), &["c.mch.csv:3", "thousands separator"]),
        (text.replacen("Success", "Unknown", 1), &["c.mch.csv:2", "Success, Miss or Error"]),
        (text[..text.len() - 12].to_owned(), &["c.mch.csv:4", "cut off"]),
        (text.replace("Has diff", "Differs"), &["c.mch.csv:1", "no column \"Has diff\""]),
        (text.replace('\n', "\r"), &["carriage return"]),
        ("Context,Context size,Result,MinOpts,Size,Instructions\n".to_owned(), &["replay-mode"]),
        (String::new(), &["c.mch.csv", "empty"]),
        (format!("{text}4,9,\"{}", "x".repeat(2 << 20)), &["c.mch.csv:5", "limit of 1 MiB"]),
    ] {
        assert_has(&scratch.refused(&[scratch.write("c.mch.csv", bytes)]), parts);
    }
}

#[test]
fn the_first_fault_of_a_large_file_is_the_one_named() {
    let scratch = Scratch::new();
    let text = csv(&vec![row(9, 9); 20_000]).replace("\n9000,9,", "\n9000x,9,").replace("\n19000,9,", "\n19000x,9,");
    assert_has(&scratch.refused(&[scratch.write("c.csv", text)]), &["c.csv:9001: column \"Context\""]);
}

#[test]
fn a_last_row_without_its_newline_is_read_with_a_warning() {
    let scratch = Scratch::new();
    let ran = scratch.run(&["collect", scratch.write("c.linux.x64.csv", clean_csv().trim_end()), "-o", "job.json"]);
    assert_has(&ran.err, &["line 4 may be cut"]);
    let report = scratch.summarize(&["job.json"]);
    assert_eq!((report.codes(), report.counts(["compared"])), (vec!["unterminated-row"], [3]));
}

#[test]
fn utf16_json_and_listings_are_read() {
    let scratch = Scratch::new();
    let (base, diff) = (utf16(&listing("A:F()", 1, &["ret"]).replace('\n', "\r\n")), listing("A:F()", 1, &["ret"]));
    let job = scratch.collect(&["--base", scratch.write("a", base), "--diff", scratch.write("b", diff)]);
    assert_eq!(scratch.summarize(&[scratch.write("wide.json", utf16(&scratch.read(&job)))]).verdict(), ("no-diffs", 0));
}

#[test]
fn input_past_a_limit_costs_only_itself() {
    let scratch = Scratch::new();
    let job = scratch.collect_rows(&[row(9, 8)], &[]);
    scratch.write("bomb/superpmi_asmdiffs_summary_osx-arm64-0.json", asm_summary());
    // The central directory's claim of the unpacked size is all that is looked at.
    let mut zip = zip_of(&[("asm.a/base/7.dasm", b"x")]);
    let directory = zip.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap();
    zip[directory + 24..directory + 28].copy_from_slice(&(1_u32 << 30).to_le_bytes());
    scratch.write("bomb/Asmdiffs_osx-arm64-0.zip", zip);
    let deep = format!("{{\"format\":\"jit-report/job\",\"version\":1,\"results\":{}", "[".repeat(100_000));
    for (input, words) in [
        ("bomb", "limit of 64 MiB"),
        (scratch.write("deep.json", "[".repeat(100_000)), "limit of 128"),
        (scratch.write("d.json", deep), "d.json:1"),
    ] {
        let report = scratch.summarize(&[&job, input]);
        assert_has(report.warning("unreadable-input"), &[words]);
        assert_eq!(report.counts(["changed"]), [1]);
    }
}

#[test]
fn a_job_file_that_contradicts_itself_is_no_all_clear() {
    let scratch = Scratch::new();
    let mut job = scratch.json(&scratch.collect_rows(&[row(9, 8)], &[]));
    job["results"][0]["totals"]["fullopts"]["changed"] = 0.into();
    let report = scratch.summarize(&[scratch.write("edited.json", job.to_string())]);
    assert_has(report.warning("unreadable-input"), &["0 contexts changed, but 1 methods are listed"]);
}

/// A place, and the byte to put there. Without a byte, the file ends there.
type Damage = (prop::sample::Index, Option<u8>);

fn damaged(mut bytes: Vec<u8>, (at, byte): Damage) -> Vec<u8> {
    let at = at.index(bytes.len());
    match byte {
        Some(byte) => bytes[at] = byte,
        None => bytes.truncate(at),
    }
    bytes
}

fn damage() -> impl Strategy<Value = Damage> {
    (
        any::<prop::sample::Index>(),
        prop_oneof![
            Just(None),
            any::<u8>().prop_map(Some),
            prop::sample::select(b"09\",\n[-; ".to_vec()).prop_map(Some)
        ],
    )
}

/// Whatever is read must also render.
fn renders(summarize: Summarize) -> bool {
    let report = summarize.run();
    report.to_markdown(Target::Azure).is_ok()
        && report.to_json().ends_with("}\n")
        && report.to_html().contains("</html>")
}

fn check_listing(damage: Damage) -> Result<(), TestCaseError> {
    let scratch = Scratch::new();
    let body = [
        "movz x0, #0xCD20", "movk x0, #0x7F9A LSL #32", "cmp qword ptr [rbp-8], 0x950CB", "je G_M000_IG02",
        "call [r11]A`1[é]:F()", "G_M000_IG02:", "call CORINFO_HELP_FAIL_FAST",
    ];
    let text = listing("A:F()", 9, &body) + &listing("A:G()", 1, &["ret"]);
    let (base, diff) =
        (scratch.path(scratch.write("a", &text)), scratch.path(scratch.write("b", damaged(text.into(), damage))));
    match Collect::listings(base, &diff).platform("linux-x64").run() {
        Ok(job) => prop_assert!(renders(Summarize::new().job("c", job))),
        Err(error) => prop_assert!(error.path() == Some(&diff) && error.line().is_some(), "{}", error),
    }
    Ok(())
}

fn check_artifacts(damage: Damage, which: usize) -> Result<(), TestCaseError> {
    let scratch = Scratch::new();
    let job =
        Collect::details([scratch.path(scratch.write("c.csv", clean_csv()))]).platform("linux-x64").run().unwrap();
    let files = [
        ("job.json", job.to_json().into()),
        ("superpmi_asmdiffs_summary_osx-arm64-0.json", asm_summary().into()),
        ("Asmdiffs_osx-arm64-0.zip", listings_zip()),
    ];
    let name = files[which].0;
    for (at, (name, bytes)) in files.into_iter().enumerate() {
        scratch.write(&format!("in/{name}"), if at == which { damaged(bytes, damage) } else { bytes });
    }
    let summarize = || Summarize::new().path(scratch.path("in")).expect("linux-x64").expect("osx-arm64");
    prop_assert!(renders(summarize()));
    let summary: serde_json::Value = serde_json::from_str(&summarize().run().to_json()).unwrap();
    let is_named = summary["warnings"].to_string().contains(name);
    // A changed byte may be another figure or name, but it never turns a platform's diffs into an all-clear.
    for platform in summary["platforms"].as_array().unwrap() {
        let verdict = platform["verdict"].as_str().unwrap();
        prop_assert!(["diffs", "incomplete", "failed"].contains(&verdict), "{}", summary["headline"]);
    }
    prop_assert!(!is_named || summary["verdict"] == "incomplete");
    let is_job_still_read = which == 0 && summary["verdict"] == "diffs";
    prop_assert!(damage.1.is_some() || is_named || is_job_still_read, "{}", summary["warnings"]);
    Ok(())
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn a_damaged_csv_is_read_or_refused_by_name(damage in damage()) {
        let scratch = Scratch::new();
        let path = scratch.path(scratch.write("c.csv", damaged(clean_csv().into(), damage)));
        match Collect::details([&path]).platform("linux-x64").run() {
            Ok(job) => prop_assert!(renders(Summarize::new().job("c", job))),
            Err(error) => prop_assert_eq!(error.path(), Some(&*path)),
        }
    }

    #[test]
    fn a_damaged_listing_is_read_or_refused_by_name(damage in damage()) {
        check_listing(damage)?;
    }

    #[test]
    fn damaged_artifacts_keep_their_verdict_or_are_named(damage in damage(), which in 0..3_usize) {
        check_artifacts(damage, which)?;
    }
}

#[cfg(target_os = "linux")]
#[test]
fn input_past_a_limit_is_refused_in_little_memory() {
    let scratch = Scratch::new();
    let job = scratch.collect_rows(&[row(9, 8)], &[]);
    for name in ["huge.json", "huge.zip", "huge.csv", "huge.log"] {
        std::fs::File::create(scratch.path(name)).unwrap().set_len(2 << 30).unwrap();
    }
    scratch.write("bomb.json.gz", gzip(vec![b' '; 1 << 20]).repeat(1100));
    for (args, code, words) in [
        (&["summarize", &job, "huge.json"][..], 1, "limit of 1024 MiB"),
        (&["summarize", &job, "huge.zip"], 1, "limit of 1024 MiB"),
        (&["summarize", &job, "bomb.json.gz"], 1, "limit of 1024 MiB"),
        (&["summarize", &job, "--log", "huge.log"], 2, "limit of 16 MiB"),
        (&["summarize", &job, "--note", "huge.log"], 2, "limit of 1 MiB"),
        (&["collect", "huge.csv", "-o", "-"], 2, "limit of 1 MiB"),
    ] {
        let capped = ["-c", "ulimit -d 200000 && exec \"$0\" \"$@\"", env!("CARGO_BIN_EXE_jit-report")];
        let ran = scratch.run_program("sh".as_ref(), &[&capped, args].concat(), &[("RAYON_NUM_THREADS", "2")]);
        assert_has(&ran.err, &[words]);
        assert_eq!(ran.code, code, "{args:?}");
    }
}
