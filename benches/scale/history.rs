//! A store of summaries, as the library writes them.

use std::fmt::Write;
use std::fs;
use std::io;
use std::path::Path;

use jit_report::{Job, Summarize};
use serde_json::json;

use super::inputs::PLATFORMS;

const CHANGED: u64 = 2000;
/// The changed methods are drawn from so many.
const METHODS: u64 = 300_000;

/// A number that looks unrelated to its seed, so that nothing compresses better than real data does.
fn scattered(seed: u64) -> u64 {
    xxhash_rust::xxh3::xxh3_64(&seed.to_le_bytes())
}

fn name(method: u64) -> String {
    let word = |part: u64, choices: u64| {
        let letters = scattered(scattered(method * 8 + part) % choices).to_le_bytes();
        letters.iter().map(|byte| char::from(b'a' + byte % 26)).collect::<String>()
    };
    let mut name = format!("System.{}.{}", word(0, 50), word(1, 2000));
    _ = write!(name, ":{}(System.{},int,System.{}):bool:this", word(2, 20_000), word(3, 500), word(4, 500));
    name
}

/// One for each of `commits`, with 2,000 changed methods over 7 platforms.
pub fn summaries(into: &Path, commits: u64) -> io::Result<()> {
    fs::create_dir_all(into)?;
    let commit = |number: u64| format!("{:016x}{number:024x}", scattered(number));
    for number in 1..=commits {
        let result = |(platform, at): (&str, u64)| {
            let method = |seed: u64| {
                let [which, size, change] = [0, 1, 2].map(|part| scattered((number * CHANGED + seed) * 3 + part));
                let bytes = [size % 2000 + 60, size % 2000 + 10 + change % 101];
                let hashes = [size, change].map(|hash| format!("{hash:016x}"));
                json!({ "name": name(which % METHODS), "context": seed + 1, "tier": "fullopts", "bytes": bytes,
                        "hashes": hashes, "metrics": [["PerfScore", bytes]] })
            };
            let methods: Vec<_> = (at..CHANGED).step_by(PLATFORMS.len()).map(method).collect();
            let sum = |side: usize| methods.iter().filter_map(|method| method["bytes"][side].as_u64()).sum::<u64>();
            let bytes = [sum(0), sum(1)].map(|sum| sum + 50_000_000);
            let totals = json!({ "contexts": METHODS, "compared": METHODS, "changed": methods.len(), "bytes": bytes,
                                 "metrics": { "PerfScore": bytes.map(|sum| sum.to_string()) } });
            json!({ "kind": "asm", "platform": platform, "collection": "libraries", "totals": { "fullopts": totals },
                    "methods": methods })
        };
        let job = json!({ "format": "jit-report/job", "version": 1,
                          "provenance": { "commits": [commit(number - 1), commit(number)] },
                          "results": PLATFORMS.into_iter().zip(0..).map(result).collect::<Vec<_>>() });
        let job = Job::from_json(&job.to_string()).map_err(io::Error::other)?;
        fs::write(into.join(format!("{}.json", commit(number))), Summarize::new().job("job", job).run().to_json())?;
    }
    Ok(())
}
