//! `--fail-on`: when a gate trips, and what the report says of it.

use crate::support::*;

#[test]
fn gates_trip_and_say_where() {
    let scratch = Scratch::new();
    let job = scratch.collect_rows(&[Row { work: (1000, 1010), score: (100.0, 98.0), ..row(1000, 1002) }], &[]);
    for (gate, code) in [
        ("diffs", 1),
        ("warnings", 0),
        ("size>0.1%", 1),
        ("size>0.2%", 0),
        ("throughput>0.5%", 1),
        ("throughput>2%", 0),
        ("PerfScore>1%", 0),
        ("perfscore<-1%", 1),
        ("Unmeasured>1%", 1),
    ] {
        assert_eq!(scratch.summarize(&[&job, "--fail-on", gate]).code, code, "{gate}");
    }
    let report = scratch.summarize(&[&job, "--fail-on", "size>0.1%"]);
    assert_has(report.unfolded(), &["Gate `size>0.1%` tripped on `linux-x64`: the change is +0.20%."]);
    assert_has(&report.err, &["Gate size>0.1% tripped on linux-x64"]);
    assert_has(&scratch.summarize(&[&job, "--fail-on", "perfscore<-1%"]).err, &["its sum changed by -2.00%"]);
    for malformed in ["size>1", "method<5%"] {
        assert_eq!(scratch.run(&["summarize", &job, "--fail-on", malformed]).code, 2);
    }
    let failed = scratch.collect_rows(&[ending("Success,Error", 5)], &[]);
    assert_eq!(scratch.summarize(&[&failed, "--fail-on", "none"]).verdict(), ("failed", 0));
}

#[test]
fn a_figure_just_past_its_limit_does_not_read_as_the_limit() {
    let scratch = Scratch::new();
    let job = scratch.collect_rows(&[row(100_000, 100_102)], &[]);
    let report = scratch.summarize(&[&job, "--fail-on", "size>0.1%,method>0.1%"]);
    assert_has(report.unfolded(), &["the change is +0.102%.", "+0.102%)"]);
}

#[test]
fn method_gates_trip_past_their_limit_and_show_in_the_headline() {
    let scratch = Scratch::new();
    let job =
        scratch.collect_rows(&[named("Big()", 1000, 1100), named("Small()", 10, 12), named("Less()", 900, 10)], &[]);
    for (gate, method) in
        [("method>100B", None), ("method>99B", Some("Big()")), ("method>20%", None), ("method>10%", Some("Small()"))]
    {
        let report = scratch.summarize(&[&job, "--fail-on", gate]);
        let is_tripped = report.headline().contains("Gate tripped");
        assert_eq!((report.code, is_tripped), (i32::from(method.is_some()), method.is_some()), "{gate}");
        method.into_iter().for_each(|method| {
            assert_has(report.unfolded(), &[&format!("`{method}` grew"), "largest change is in `demo`"])
        });
    }
}

#[test]
fn none_excuses_only_what_the_list_does_not_name() {
    let scratch = Scratch::new();
    let failed = scratch.collect_rows(&[vec![row(9, 9); 20], vec![ending("Success,Error", 5)]].concat(), &[]);
    let incomplete = scratch.collect_rows(&[row(9, 9)], &["--shard", "1/2"]);
    for (list, codes) in [
        ("none", [0, 0]),
        ("none,failed", [1, 0]),
        ("incomplete,none", [0, 1]),
        ("none,size>1%", [0, 1]),
        ("none,diffs", [0, 1]),
    ] {
        let found = [&failed, &incomplete].map(|job| scratch.summarize(&[job, "--fail-on", list]).code);
        assert_eq!(found, codes, "{list}");
    }
}
