//! Small summaries and zips in superpmi.py's formats.

use std::io::{Cursor, Write};

use serde_json::{Value, json};

use super::listing;

pub fn totals(changed: u32, bytes: u64, instructions: u64, failing: u32) -> Value {
    let group = |count: u32, changed: u32, bytes: u64, instructions: u64, failing: u32| {
        json!({
            "Successful compiles": count - failing, "Missing compiles": 0, "Failing compiles": failing,
            "Contexts with diffs": changed, "Diffed code bytes": bytes, "Diffed PerfScore": 0.0,
            "Relative PerfScore Geomean": 1, "Diff executed instructions": instructions,
            "Diffed contexts": count.min(99), "A fork's key": 1,
        })
    };
    let full = group(100, changed, bytes, instructions, failing);
    json!({ "Overall": full, "MinOpts": group(0, 0, 0, 0, 0), "FullOpts": full })
}

pub fn asm(collection: &str, options: &[&str], examples: Value) -> Value {
    let row = json!({ "Context": "7", "Method full name": "A:F()", "Base ActualCodeBytes": "10", "Diff ActualCodeBytes": "8" });
    let examples = examples.as_str().map_or(json!([]), |text| json!([["7.dasm - A:F() (FullOpts)", row, text]]));
    json!([[], options, [[collection, totals(1, 1000, 0, 0), totals(1, 998, 0, 0), [row], null, examples]]])
}

pub fn asm_summary() -> String {
    asm("a.mch", &[], json!("@@ -1,2 +1,2 @@\n-;  V00 loc\n+;  V00 tmp\n-       dec eax\n+       inc eax\n"))
        .to_string()
}

pub fn throughput(diff: u64) -> String {
    json!([null, ["Clang", false], [], [], [["a.mch", totals(0, 0, 1000, 0), totals(0, 0, diff, 0)]]]).to_string()
}

pub fn zip_of(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in entries {
        zip.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

pub fn listings_zip() -> Vec<u8> {
    let (base, diff) = (listing("A:F()", 10, &["neg eax"]), listing("A:F()", 8, &["not eax"]));
    zip_of(&[("asm.a/base/7.dasm", base.as_bytes()), ("asm.a/diff/7.dasm", diff.as_bytes()), ("nodiff.txt", b"")])
}
