//! Each side, read back from any view of a diff, is that side's code.

use std::collections::BTreeMap;

use jit_report::Collect;
use proptest::prelude::*;
use serde_json::Value;

use crate::support::*;

/// The instructions, with each label replaced by the number of instructions before its one definition.
fn control_flow<'a>(lines: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let (mut code, mut places) = (Vec::new(), BTreeMap::new());
    for line in lines.into_iter().map(|line| line.split(';').next().unwrap().trim()).filter(|line| !line.is_empty()) {
        match line.strip_suffix(':') {
            Some(label) => assert!(places.insert(label, code.len()).is_none(), "{label} is defined twice"),
            None => code.push(line),
        }
    }
    let word = |word: &str| places.get(word).map_or(word.to_owned(), |place| format!("@{place}"));
    code.iter().map(|line| line.split_whitespace().map(word).collect::<Vec<_>>().join(" ")).collect()
}

fn side(diff: &str, mark: char) -> impl Iterator<Item = &str> {
    diff.lines().filter(move |line| line.starts_with([' ', mark])).map(|line| &line[1..])
}

/// A kind of line and two small numbers. Kinds 0 and 1 are labels, which are numbered in order as a JIT does.
type Item = (u8, usize, usize);

fn code(items: &[Item]) -> Vec<String> {
    let (labels, mut defined) = (1 + items.iter().filter(|item| item.0 < 2).count(), 1);
    let register = |at: usize| ["rax", "rbx", "rcx", "rdx"][at % 4];
    let line = |&(kind, one, other): &Item| match kind {
        0 | 1 => {
            defined += 1;
            format!("G_M000_IG{defined:02}:")
        }
        2 => format!("je G_M000_IG{:02}", 1 + (one * 4 + other) % labels),
        3 => format!("jmp SHORT G_M000_IG{:02}", 1 + (one * 4 + other) % labels),
        4 => format!("mov {}, {}", register(one), register(other)),
        5 => format!("add {}, {other}", register(one)),
        6 => format!("mov qword ptr [rbp-0x{}0], {}", one + 1, register(other)),
        _ => format!("call [A:G{one}()]"),
    };
    items.iter().map(line).collect()
}

fn item() -> impl Strategy<Value = Item> {
    (0_u8..8, 0_usize..4, 0_usize..4)
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn both_sides_can_be_read_back(
        base in prop::collection::vec(item(), 1..50),
        edits in prop::collection::vec((0_u8..4, 0_usize..50, item()), 1..7),
    ) {
        let mut diff = base.clone();
        for (edit, at, new) in edits {
            let at = at % (diff.len() + 1);
            match edit {
                0 if at < diff.len() => _ = diff.remove(at),
                1 if at < diff.len() => diff[at] = new,
                2 => diff[at..].rotate_left(usize::from(at < base.len() / 4) * 3 % (base.len() / 4 + 1)),
                _ => diff.insert(at, new),
            }
        }
        let text = |items: &[Item], bytes| listing("A:F()", bytes, &code(items).iter().map(String::as_str).collect::<Vec<_>>());
        let (base, diff) = (text(&base, 10), text(&diff, 11));
        let job: Value = serde_json::from_str(&Collect::texts(&*base, &*diff).run().unwrap().to_json()).unwrap();
        let stored = &job["results"][0]["methods"][0]["diff"];
        let unified = stored["text"].as_str().unwrap();
        prop_assert_eq!(control_flow(side(unified, '-')), control_flow(base.lines()), "{}", unified);
        prop_assert_eq!(control_flow(side(unified, '+')), control_flow(diff.lines()), "{}", unified);

        // Side by side, the base has its own text to the letter.
        let own: BTreeMap<u64, &str> = stored["base_text"].as_array().into_iter().flatten().map(|own| (own[0].as_u64().unwrap(), own[1].as_str().unwrap())).collect();
        let left = (0..).zip(unified.lines()).filter(|(_, line)| !line.starts_with('+')).map(|(at, line)| own.get(&at).copied().unwrap_or(&line[1..]));
        let written = base.lines().filter(|line| !line.is_empty() && !line.starts_with(';'));
        prop_assert_eq!(left.collect::<Vec<_>>(), written.collect::<Vec<_>>());
    }
}

#[test]
fn real_methods_are_printed_whole_and_true() {
    for set in ["strength-reduction/SIDE", "demo-run/linux-x64/SIDE/text", "demo-run/linux-x64-sse/SIDE/signals"] {
        let [base, diff] = ["base", "diff"].map(|side| fixture(&format!("{}.dasm", set.replace("SIDE", side))));
        let printed = Scratch::new().run(&["diff", &base, &diff, "--method", ":"]).out;
        let methods: Vec<_> = printed.split("@@ ").skip(1).map(|method| method.split_once(" @@\n").unwrap()).collect();
        assert!(methods.len() >= 3, "{set}");
        for (path, mark) in [(base, '-'), (diff, '+')] {
            let text = std::fs::read_to_string(path).unwrap();
            for (name, shown) in &methods {
                let listing =
                    text.split(&format!("for method {name}")).nth(1).unwrap().split("; Total bytes").next().unwrap();
                // Padding names its loop by a short form of the label, and a jump table's offsets shift.
                let plain = |lines: Vec<String>| {
                    lines
                        .into_iter()
                        .filter(|line| !line.contains("align") && !line.contains("dd "))
                        .collect::<Vec<_>>()
                };
                assert_eq!(
                    plain(control_flow(side(shown, mark))),
                    plain(control_flow(listing.lines().skip(1))),
                    "{name}"
                );
            }
        }
    }
}

#[test]
fn a_line_that_differs_only_in_registers_is_paired_and_marked() {
    let scratch = Scratch::new();
    scratch.write("a", listing("A:F()", 9, &["mov rax, rbx", "add rax, 8", "ret"]));
    scratch.write("b", listing("A:F()", 12, &["mov rcx, rbx", "neg rcx", "add rcx, 8", "ret"]));
    let lines = [
        "@@ A:F() @@", " G_M000_IG01:", "-mov rax, rbx", "+mov rcx, rbx  ; registers only", "+neg rcx", "-add rax, 8",
        "+add rcx, 8  ; registers only", " ret",
    ];
    assert_eq!(
        scratch.run(&["diff", "a", "b", "--method", "F"]).out.replace("       ", "").lines().collect::<Vec<_>>(),
        lines
    );
}

#[test]
fn the_largest_regression_is_stored_whole_and_the_limit_is_filled() {
    let long = |step: &'static str| [&[step][..], &["not eax"; 900], &[step]].concat();
    let side = |step, bytes: u32| {
        let small: String = (0..41).map(|n| listing(&format!("A:M{n}()"), n + bytes, &[step])).collect();
        small + &listing("A:Long()", bytes * 1000, &long(step))
    };
    let scratch = Scratch::new();
    let job = scratch.json(&scratch.collect_pair(&side("inc eax", 1), &side("dec eax", 2), &["--keep-diffs", "40"]));
    let diffs: Vec<&str> = job["results"][0]["methods"]
        .as_array()
        .unwrap()
        .iter()
        .filter_map(|method| method["diff"]["text"].as_str())
        .collect();
    assert_eq!((diffs.len(), diffs.last().unwrap().lines().count()), (40, 905));
}

#[test]
fn a_very_long_method_is_aligned_across_its_pieces() {
    let lines: Vec<String> = (0..9000).map(|n| format!("add rax, {}", n * 7 % 997)).collect();
    let base: Vec<&str> = lines.iter().map(String::as_str).collect();
    let diff = [&["neg rax"], &base[..4000], &["not rax"; 2500], &base[4000..], &["neg rax"]].concat();
    let job = Collect::texts(listing("A:F()", 1, &base), listing("A:F()", 2, &diff)).run().unwrap();
    let job: Value = serde_json::from_str(&job.to_json()).unwrap();
    let shown = job["results"][0]["methods"][0]["diff"]["text"].as_str().unwrap();
    assert_eq!(side(shown, '-').count(), 9001);
    assert_eq!(
        job["results"][0]["methods"][0]["signature"]["edits"].to_string(),
        r#"[["neg reg",2,"major"],["not reg",2500,"major"]]"#
    );
}

#[test]
fn a_block_that_moved_in_a_very_long_method_leaves_the_rest_aligned() {
    let lines: Vec<String> = (0..9000).map(|n| format!("call [A:G{n}()]")).collect();
    let base: Vec<&str> = lines.iter().map(String::as_str).collect();
    let diff = [&base[6000..], &base[..6000]].concat();
    let scratch = Scratch::new();
    scratch.write("a", listing("A:F()", 1, &base));
    scratch.write("b", listing("A:F()", 2, &diff));
    let shown = scratch.run(&["diff", "a", "b", "--method", "A:F"]).out;
    // Taking the longer block for the one that moved would remove 6,000 lines.
    let removed = shown.lines().filter(|line| line.starts_with('-')).count();
    assert!((3000..3200).contains(&removed), "{removed}");
}

#[test]
fn a_method_whose_labels_only_have_other_numbers_shows_them() {
    let scratch = Scratch::new();
    for (name, label) in [("a", "G_M000_IG02"), ("b", "G_M000_IG03")] {
        scratch.write(name, listing("A:F()", 9, &[&format!("je {label}"), "nop", &format!("{label}:"), "ret"]));
    }
    let shown = scratch.run(&["diff", "a", "b", "--method", "F"]).out;
    assert_has(&shown, &["-       je G_M000_IG02", "+       je G_M000_IG03"]);
}

#[test]
fn of_many_one_sided_methods_the_largest_and_the_smallest_keep_their_code() {
    let scratch = Scratch::new();
    for file in 0..4 {
        let added = (1..=5).map(|n| listing(&format!("A:M{file}{n}()"), 4 * n + file, &["ret"]));
        let both = listing("A:Both()", 1, &["ret"]);
        scratch.write(&format!("base/{file}.dasm"), &both);
        scratch.write(&format!("diff/{file}.dasm"), both + &added.collect::<String>());
    }
    let job = scratch.json(&scratch.collect(&["--base", "base", "--diff", "diff", "--keep-diffs", "8"]));
    let all = job["results"][0]["one_sided"].as_array().unwrap();
    let kept = Vec::from_iter(all.iter().filter(|method| method["diff"].is_object()).map(|method| &method["bytes"]));
    assert_eq!(all.len(), 20);
    assert_eq!(kept, [4, 23]);
}
