//! Taking main's summaries off a run against a stale base gives what a comparison with the right base gives.

use jit_report::{Collect, Summarize};
use proptest::prelude::*;
use serde_json::Value;

use crate::support::*;

const METHODS: usize = 8;
/// Methods that never change, so that no shard is empty.
const ANCHORS: usize = 3;
const GATES: &str = "new-diffs,size>1%,size<-1%,method>3B,PerfScore>1%";

/// The version of each method. Version 0 means that the build lacks the method.
type Build = Vec<u32>;

/// The stale base, main's commits, and the pull request. Few versions make reverts and coincidences common.
fn builds() -> impl Strategy<Value = Vec<Build>> {
    let edits = prop::collection::vec((0..METHODS, 0..5_u32), 0..5);
    (prop::collection::vec(0..5_u32, METHODS), prop::collection::vec(edits, 2..5)).prop_map(|(first, commits)| {
        let mut builds = vec![[first, vec![1; ANCHORS]].concat()];
        for edits in commits {
            let mut next = builds[builds.len() - 1].clone();
            edits.into_iter().for_each(|(method, version)| next[method] = version);
            builds.push(next);
        }
        builds
    })
}

fn bytes(method: usize, version: u32) -> u32 {
    20 + method as u32 + version / 2 * (method as u32 + 2)
}

/// With fewer `names` than methods, several methods share a name.
fn listings(build: &Build, names: usize, is_in_shard: impl Fn(usize) -> bool) -> String {
    let listing = |(method, &version): (usize, &u32)| {
        let method = if method < METHODS { method % names } else { method };
        let tier = if method % 3 == 0 { "Tier0" } else { "FullOpts" };
        let (bytes, score) = (bytes(method, version), f64::from(version % 3) * 1.25 + 2.0);
        format!(
            "; Assembly listing for method A:M{method}() ({tier})\n\nG_M000_IG01:\n       mov      eax, {version}\n\n\
             ; Total bytes of code {bytes}, prolog size {}, PerfScore {score:.2}\n\n",
            version / 3
        )
    };
    build.iter().enumerate().filter(|&(method, &version)| version > 0 && is_in_shard(method)).map(listing).collect()
}

fn details(builds: [&Build; 2], is_in_shard: impl Fn(usize) -> bool) -> String {
    let row = |method: usize| {
        let [base, diff] = builds.map(|build| build[method]);
        Row {
            minopts: method.is_multiple_of(3),
            has_diff: base != diff,
            score: (f64::from(base) + 1.5, f64::from(diff) + 1.5),
            work: (1000 + u64::from(base) * 70, 1000 + u64::from(diff) * 70),
            ..named(&format!("A:M{method}()"), bytes(method, base), bytes(method, diff))
        }
    };
    let rows: Vec<Row> = (0..METHODS + ANCHORS).map(row).collect();
    numbered_csv((1..).zip(&rows).filter(|(context, _)| is_in_shard(context - 1)))
}

struct Repository {
    builds: Vec<Build>,
    has_code: bool,
    names: usize,
    scratch: Scratch,
}

impl Repository {
    /// The pull request against the stale base with main's summaries, and against the right base.
    fn runs(&self, shards: [u32; 2]) -> [Summarize; 2] {
        let (request, main) = (self.builds.len() - 1, self.builds.len() - 2);
        for commit in 1..=main {
            let summary = self.compare(commit - 1, commit, commit - 1, shards[0]).run().to_json();
            // The names sort in reverse, so the order has to come from the commits.
            self.scratch.write(&format!("store/{}.json", 9 - commit), summary);
        }
        let stale = self.compare(0, request, main, shards[1]).known(self.scratch.path("store")).unwrap();
        [stale, self.compare(main, request, main, shards[1])]
    }

    fn compare(&self, base: usize, diff: usize, wanted: usize, shards: u32) -> Summarize {
        let (builds, commit) = ([&self.builds[base], &self.builds[diff]], |at: usize| format!("commit {at}"));
        (0..shards).fold(Summarize::new().fail_on(GATES).unwrap(), |run, shard| {
            let is_in_shard = |method: usize| method as u32 % shards == shard;
            let collect = match self.has_code {
                true => Collect::texts(
                    listings(builds[0], self.names, is_in_shard),
                    listings(builds[1], self.names, is_in_shard),
                ),
                false => {
                    Collect::details([self.scratch.path(self.scratch.write("a.csv", details(builds, is_in_shard)))])
                }
            };
            let collect = collect.platform("linux-x64").shard(shard + 1, shards).unwrap();
            let collect = collect.commits(&commit(base), &commit(diff)).wanted_base_commit(&commit(wanted));
            run.job("shard", collect.run().unwrap())
        })
    }
}

/// All that the summary says of counts, bytes, metrics, throughput, rankings and gates.
fn figures(run: Summarize) -> Value {
    let summary: Value = serde_json::from_str(&run.run().to_json().replace("known-diffs", "no-diffs")).unwrap();
    let mut figures = serde_json::json!({});
    for field in ["verdict", "warnings", "tripped_gates", "compared", "throughput", "platforms", "extremes"] {
        figures[field] = summary[field].clone();
    }
    for ranking in figures["extremes"].as_object_mut().unwrap().values_mut() {
        ranking.as_array_mut().unwrap().iter_mut().for_each(|extreme| extreme["description"] = Value::Null);
    }
    for scope in figures["platforms"][0]["asm"].as_object_mut().unwrap().values_mut() {
        let mean = scope["perfscore_geomean"].as_f64();
        scope["perfscore_geomean"] = mean.map(|mean| (mean * 1e6).round()).into();
    }
    figures
}

fn counts_and_sizes(run: Summarize) -> ([u64; 3], [u64; 2]) {
    let counts = &figures(run)["platforms"][0]["asm"]["overall"];
    let count = |key: &str| counts[key].as_u64().unwrap();
    let sizes = ["base", "diff"].map(|side| count(&format!("{side}_bytes")) + count(&format!("only_in_{side}_bytes")));
    (["changed", "only_in_base", "only_in_diff"].map(count), sizes)
}

proptest! {
    #![proptest_config(seeded(80))]

    #[test]
    fn the_result_equals_a_comparison_with_the_right_baseline(
        builds in builds(),
        has_code: bool,
        shards in prop::array::uniform2(1..=ANCHORS as u32),
    ) {
        let repository = Repository { builds, has_code, names: METHODS, scratch: Scratch::new() };
        let [stale, right] = repository.runs(shards);
        prop_assert_eq!(figures(stale), figures(right));
    }

    /// Which of several namesakes became which is anyone's guess, so only what does not depend on that is compared.
    #[test]
    fn as_many_namesakes_differ_as_with_the_right_baseline(builds in builds()) {
        let repository = Repository { builds, has_code: true, names: 2, scratch: Scratch::new() };
        let [stale, right] = repository.runs([1, 1]).map(counts_and_sizes);
        prop_assert_eq!(stale, right);
    }
}
