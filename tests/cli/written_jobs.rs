//! Job files as another tool may write them, with figures that `collect` would not put together.

use serde_json::{Value, json};

use crate::support::*;

/// A result of 100 contexts, all compared and unchanged, that has these further totals.
fn result(kind: &str, collection: &str, mut totals: Value) -> Value {
    for (key, count) in [("contexts", 100), ("compared", 100), ("changed", 0)] {
        totals[key] = count.into();
    }
    json!({ "kind": kind, "platform": "linux-x64", "collection": collection, "totals": { "fullopts": totals } })
}

fn with_profile(mut result: Value) -> Value {
    let entry = json!({ "name": "f", "cost": { "value": [1000, 1500] } });
    result["profile"] = json!({ "unit": "instructions", "runs": [1, 1], "entries": [entry] });
    result
}

#[test]
fn noise_in_one_collection_does_not_explain_the_size_of_another() {
    let resized = result("asm", "a", json!({ "bytes": [1000, 5000] }));
    let noisy = result("asm", "b", json!({ "bytes": [10, 10], "noise_only": 1 }));
    assert_eq!(report_of_job(3, json!({ "results": [resized, noisy] }), &[]).verdict().0, "diffs");
}

#[test]
fn only_throughput_has_a_profile() {
    let report = report_of_job(3, json!({ "results": [with_profile(result("asm", "a", json!({})))] }), &[]);
    assert_eq!(report.verdict().0, "incomplete");
    assert_has(&report.err, &["job.json", "only a throughput result can have a profile"]);
}

#[test]
fn a_limit_in_bytes_is_in_bytes_for_any_metric() {
    let metrics = result("metrics", "a", json!({ "metrics": { "ActualCodeBytes": ["1000000", "1500000"] } }));
    let report = report_of_job(3, json!({ "results": [metrics] }), &["--fail-on", "ActualCodeBytes>1000B"]);
    assert_has(&report.err, &["tripped on linux-x64: the change is +500,000 bytes"]);
}

#[test]
fn the_worst_collection_may_be_a_profile() {
    let replay = result("throughput", "replay", json!({ "instructions": [100_000, 100_100] }));
    let results = [replay, with_profile(result("throughput", "profiled", json!({})))];
    assert_has(
        &report_of_job(3, json!({ "results": results }), &["--fail-on", "throughput>1%"]).err,
        &["largest change is in profiled"],
    );
}

#[test]
fn throughput_that_lacks_a_shard_is_not_stored_as_complete() {
    let results = [result("throughput", "a", json!({ "instructions": [1000, 1000] }))];
    let report = report_of_job(3, json!({ "shard": "1/2", "results": results }), &[]);
    assert_eq!(report.json["other_collections"][0]["complete"], false);
}

#[test]
fn a_known_summary_does_not_hide_that_shards_have_different_bases() {
    let scratch = Scratch::new();
    let job = |name, shard: &str, commits: [&str; 2]| {
        let results = [result("asm", "a", json!({ "bytes": [5, 5] }))];
        let job = json!({ "shard": shard, "provenance": { "commits": commits }, "results": results });
        scratch.write(name, job_file(3, job))
    };
    let old = [job("1.json", "1/2", ["aaaaaaa", "bbbbbbb"]), job("2.json", "2/2", ["aaaaaaa", "bbbbbbb"])];
    scratch.write("known.json", scratch.summarize(&old).json.to_string());
    let new = [job("1.json", "1/2", ["aaaaaaa", "ddddddd"]), job("2.json", "2/2", ["ccccccc", "ddddddd"])];
    let report = scratch.summarize(&[new[0], new[1], "--known", "known.json"]);
    assert_has(report.warning("mixed-builds"), &["bbbbbbb", "ccccccc"]);
}

#[test]
fn a_shard_of_data_alone_has_compared_something() {
    let scratch = Scratch::new();
    let object = fixture("native/other/loads-53");
    for shard in ["1/2", "2/2"] {
        scratch.collect(&["--base", &object, "--diff", &object, "--shard", shard]);
    }
    let mut job = scratch.json("jobs/2.json");
    job["results"][0]["totals"] = json!({});
    scratch.write("jobs/2.json", job.to_string());
    assert_eq!(scratch.summarize(&["jobs"]).verdict().0, "no-diffs");
}

/// Collects an object against itself, takes away the proof of equality, and lets `edit` change the one result.
fn edited_object_job(scratch: &Scratch, flags: &[&str], edit: impl Fn(&mut serde_json::Value)) {
    let object = fixture("native/other/loads-53");
    let file = scratch.collect(&[&["--base", &object, "--diff", &object], flags].concat());
    let mut job = scratch.json(&file);
    job["results"][0]["image"]["proved_equal"] = false.into();
    edit(&mut job["results"][0]);
    scratch.write(&file, job.to_string());
}

#[test]
fn joined_shards_keep_the_values_of_no_more_data_than_one_job_would() {
    let scratch = Scratch::new();
    for (shard, name, bytes) in [("1/2", "larger", 64), ("2/2", "smaller", 8)] {
        let datum =
            json!({"name": name, "file": "a.o", "bytes": [4, bytes], "diff": {"text": format!("-0\n+{name}_value\n")}});
        edited_object_job(&scratch, &["--shard", shard, "--keep-diffs", "1"], |result| {
            result["image"]["data"] = json!([datum])
        });
    }
    let markdown = scratch.summarize(&["jobs"]).markdown;
    assert!(markdown.contains("larger_value") && !markdown.contains("smaller_value"), "{markdown}");
}

#[test]
fn a_collection_that_only_gained_a_function_has_a_row() {
    let scratch = Scratch::new();
    let added = json!({"side": "diff", "file": "a.o", "name": "extra", "tier": "fullopts", "bytes": 19});
    edited_object_job(&scratch, &["--collection", "grown"], |result| result["one_sided"] = json!([added]));
    edited_object_job(&scratch, &["--collection", "level"], |_| ());
    let markdown = scratch.summarize(&["jobs"]).markdown;
    assert_has(markdown.split_once("By collection").unwrap().1, &["grown", "Total, with 1 other collection"]);
}
