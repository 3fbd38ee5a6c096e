//! Stored files open for ever. `fixtures/v1` and the folders beside it are never regenerated.

use serde_json::{Value, json};

use crate::support::*;

/// What a later release may word or choose better.
const NOT_PROMISED: [&str; 5] = ["message", "headline", "description", "patterns", "samples"];

/// Every field of `old` is in `new`, with the same value unless that is not promised.
fn assert_kept(old: &Value, new: &Value, path: &str) {
    match old {
        Value::Object(fields) => {
            for (key, field) in fields {
                let now = new.get(key).unwrap_or_else(|| panic!("{path}.{key} is gone"));
                if !NOT_PROMISED.contains(&key.as_str()) {
                    assert_kept(field, now, &format!("{path}.{key}"));
                } else if let Some(entry) = field[0].as_object() {
                    entry.keys().for_each(|inner| assert!(now[0].get(inner).is_some(), "{path}.{key}.{inner} is gone"));
                }
            }
        }
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(at, item)| assert_kept(item, &new[at], &format!("{path}[{at}]")))
        }
        Value::Number(number) if number.is_f64() => {
            assert!((number.as_f64().unwrap() - new.as_f64().unwrap()).abs() < 1e-9, "{path}")
        }
        _ => assert_eq!(old, new, "{path}"),
    }
}

#[test]
fn files_of_every_version_open_whole() {
    let scratch = Scratch::new();
    for version in [1, 2, 3] {
        let [job, summary] = ["job", "summary"].map(|name| fixture(&format!("v{version}/{name}.json")));
        assert_eq!(scratch.json(&job)["version"], version);
        let (old, new) = (scratch.json(&summary), scratch.summarize(&[&job]));
        assert_kept(&old, &new.json, "");
        assert_eq!(new.codes().len(), old["warnings"].as_array().unwrap().len(), "v{version}: {:?}", new.codes());
    }
    let again = scratch.summarize(&[&fixture("v1/job.json"), "--previous", &fixture("v1/summary.json")]).json;
    assert_eq!(["new", "gone", "remaining"].map(|key| &again["since_previous"][key]), [0, 0, 4]);
}

#[test]
fn the_doubts_of_a_version_2_job_still_forbid_an_all_clear() {
    for caveat in [
        json!({ "code": "unclaimed-constants", "file": "app", "side": "diff", "example": "why", "near": "", "alone": true }),
        json!({ "code": "unsure-addresses", "file": "app", "functions": 2, "example": "why", "alone": true }),
        json!({ "code": "uncovered-code", "file": "app", "bytes": [4, 8], "identical": false, "reason": "why" }),
    ] {
        let totals = json!({ "fullopts": { "contexts": 1, "compared": 1, "changed": 0 } });
        let result =
            json!({ "kind": "asm", "platform": "linux-x64", "collection": "c", "totals": totals, "caveats": [caveat] });
        let report = report_of_job(2, json!({ "results": [result] }), &[]);
        assert_eq!(report.verdict(), ("incomplete", 1));
        assert_has(report.warning("uncovered-code"), &["app (why)"]);
    }
}

#[test]
fn a_job_is_always_written_in_the_current_version() {
    let scratch = Scratch::new();
    assert_eq!(scratch.json(&scratch.collect_rows(&[row(9, 8)], &[]))["version"], 3);
    let stored = jit_report::Job::read(fixture("v1/job.json")).unwrap().to_json();
    assert_eq!(serde_json::from_str::<Value>(&stored).unwrap()["version"], 3);
}

#[test]
fn a_newer_file_says_to_upgrade() {
    let scratch = Scratch::new();
    scratch.write("jobs/new.json", job_file(4, json!({ "results": "another shape" })));
    assert_has(scratch.summarize(&["jobs"]).warning("unreadable-input"), &["version 4", "upgrade"]);
}

#[test]
fn another_compiler_can_write_the_least_that_the_schema_asks() {
    let scratch = Scratch::new();
    let schema: Value = serde_json::from_str(&scratch.run(&["schema", "job"]).out).unwrap();
    assert_eq!(schema["required"], json!(["format", "version", "results"]));
    let manual = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/formats.md")).unwrap();
    let example = manual.split("```json\n").nth(1).unwrap().split("```").next().unwrap();
    assert_eq!(
        scratch.summarize(&[scratch.write("job.json", example)]).counts(["compared", "improved_bytes"]),
        [500, 8]
    );
}

#[test]
fn the_summary_has_the_fields_of_its_schema() {
    let scratch = Scratch::new();
    let schema: Value = serde_json::from_str(&scratch.run(&["schema", "summary"]).out).unwrap();
    let keys = |object: &Value| object.as_object().unwrap().keys().cloned().collect::<Vec<_>>();
    assert_eq!(keys(&scratch.summarize(&[&fixture("v1/job.json")]).json), keys(&schema["properties"]));
}
