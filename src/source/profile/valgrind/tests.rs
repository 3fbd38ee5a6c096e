use super::*;

const CALLS: &str = "events: Ir\nob=(1) /lib/jit.so\nfl=(1) a.c\nfn=(1) lower\n10 7\ncfn=(2) fold\ncalls=3 20\n+1 90\n\
                     fn=(2)\n20 90\ntotals: 97\n";

/// Each function as `object name cost`, or the fault.
fn read_text(text: &str) -> Result<Vec<String>, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    let mut costs = Costs::default();
    let mut parts = Parts::default();
    read(file.path(), &mut costs, &mut parts).map_err(|error| error.reason().to_owned())?;
    parts.processes()?;
    let rows = costs.0.iter().flat_map(|(object, functions)| {
        functions.iter().map(move |(name, cost)| format!("{object} {name} {cost}").trim().to_owned())
    });
    let mut rows: Vec<String> = rows.collect();
    rows.sort();
    Ok(rows)
}

#[test]
fn a_calls_cost_is_not_the_callers() {
    let spellings = [
        CALLS.to_owned(),
        CALLS.replace("calls=3", "calls=0"),
        CALLS.replace('\n', "\r\n"),
        CALLS.replace(' ', " \t "),
        CALLS.replace("20 90", "20 0x5A"),
        CALLS.replace("totals: 97\n", ""),
        CALLS.trim_end().to_owned(),
    ];
    for text in spellings {
        assert!(recognizes(text.as_bytes()));
        assert_eq!(read_text(&text).unwrap(), ["/lib/jit.so fold 90", "/lib/jit.so lower 7"], "{text}");
    }
}

#[test]
fn positions_jumps_and_other_events_are_stepped_over() {
    let text = "positions: instr line\nevents: Dr Ir Dw\nfn=(below main)\n0x1f 3 100 1 100\njcnd=2/3 +20 +2 \n* * \n\
                jfn=(4) f'2\njump=1 +1 *\n* *\nfi=(2) inlined.h\n+2 -1 100 2\n+1 * 100\n\
                fn=(4)\n+1 * 0 4\ntotals: 300 7\n";
    assert_eq!(read_text(text).unwrap(), ["(below main) 3", "f 4"]);
}

#[test]
fn addresses_are_relative_to_the_last_cost_and_not_to_a_target() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let text = "positions: instr line\nevents: Ir\nfrfn=(1) g\nfn=f\n0x10 3 1\n+4 * 2\ncfn=(1)\ncalls=1 +96 9\n* * 50\n\
                jump=1 -4 *\n* *\n-4 * 4\nfn=(1)\n+100 9 50\ntotals: 57\n";
    std::fs::write(&file, text).unwrap();
    let functions = read_instructions(file.path(), &mut Parts::default()).unwrap();
    let found: Vec<_> = functions.iter().map(|it| (&*it.object, &*it.name, &*it.costs)).collect();
    assert_eq!(found, [("", "g", &[(Some(0x74), 50)][..]), ("", "f", &[(Some(0x10), 5), (Some(0x14), 2)])]);
}

#[test]
fn parts_add_up_and_may_redefine_numbers() {
    let part = |number, trigger, name| {
        format!("part: {number}\ndesc: Trigger: {trigger}\nevents: Ir\nsummary: 6\nfn=(1) {name}\n1 5\ntotals: 5\n")
    };
    let every = "--dump-every-bb=9";
    let [one, two, three] = [part(1, every, "f"), part(2, every, "g"), part(3, "Program termination", "f")];
    assert_eq!(read_text(&format!("pid: 7\n{one}{two}{three}")).unwrap(), ["f 10", "g 5"]);
    assert_eq!(read_text(&format!("pid: 7\n{one}{three}")).unwrap_err(), "part 2 of 3 is missing");
    assert!(read_text(&format!("pid: 7\n{one}{two}")).unwrap_err().contains("cut short after part 2"));
    assert!(read_text(&format!("pid: 7\n{one}{one}{two}{three}")).unwrap_err().contains("twice"));
    assert_eq!(read_text(&part(4, "Client Request", "f")).unwrap(), ["f 5"]);
}

#[test]
fn a_real_profile_cut_at_a_line_is_a_fault_unless_no_cost_is_lost() {
    let callgrind = include_str!("../../../../fixtures/profiles/words/base/words.callgrind");
    let cachegrind = include_str!("../../../../fixtures/profiles/dialects/base/words.cachegrind");
    for text in [callgrind, cachegrind] {
        let whole = read_text(text).unwrap();
        for (end, _) in text.match_indices('\n').step_by(7) {
            assert!(read_text(&text[..=end]).ok().is_none_or(|rows| rows == whole), "cut at {end}");
        }
    }
}

#[test]
fn faults_are_named() {
    for (from, to, fault) in [
        ("totals: 97", "totals: 98", "add up to 97, and its total says 98"),
        ("fn=(2)\n", "fn=(3)\n", "(3) is used and never defined"),
        ("10 7", "10 7x", "found \"7x\""),
        ("10 7", "10 99999999999999999999", "expected a count"),
        ("10 7", "\0\0\0", "no line of a profile"),
        ("events: Ir", "events: Time", "it counts Time, and not instructions"),
        ("events: Ir\n", "", "before the events"),
        ("0\ntotals: 97\n", "", "its last line has no end"),
    ] {
        let found = read_text(&CALLS.replace(from, to)).unwrap_err();
        assert!(found.contains(fault), "{found}");
    }
}
