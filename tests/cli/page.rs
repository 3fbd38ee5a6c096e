//! The page keeps to its size whatever it is given. `tests/page` drives it in a browser.

use crate::support::*;

const LIMIT: usize = 6_000_000;

/// Text that does not compress.
fn noise(seed: u64, words: usize) -> String {
    let next = |state: &u64| Some(state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1));
    std::iter::successors(Some(seed), next).skip(1).take(words).map(|state| format!("{:08x}", state >> 32)).collect()
}

fn page_of(rows: &[Row], note: &str) -> String {
    let scratch = Scratch::new();
    let job = scratch.collect_rows(rows, &[]);
    scratch.summarize(&[&job, "--html", "page.html", "--note", scratch.write("note.md", note)]);
    scratch.read("page.html")
}

#[test]
fn a_list_that_cannot_fit_is_cut_and_says_so() {
    let rows: Vec<Row> = (0..4000).map(|n| named(&noise(n.into(), 400), 100, 101 + n)).collect();
    let page = page_of(&rows, "");
    assert!((LIMIT / 2..LIMIT).contains(&page.len()), "{} bytes", page.len());
    assert_has(&page, &["To stay small, this page lists ", " of 4,000 methods"]);
}

#[test]
fn a_large_note_is_cut_and_says_so() {
    // A note may have 1 MiB, and each quotation mark takes six bytes in the page.
    for note in
        [format!("```\nStart {}\n```", "\"".repeat(1_000_000)), "Start \"\"\"\"\"\"\"\"\"\"\"\"\n\n".repeat(50_000)]
    {
        let page = page_of(&[named("A:F()", 1, 2)], &note);
        assert!(page.len() < LIMIT, "{} bytes", page.len());
        assert_has(&page, &["Start &quot;", "The rest of the note is left out"]);
    }
}

#[test]
fn a_collection_that_compared_nothing_is_not_called_unchanged() {
    let scratch = Scratch::new();
    for (name, row) in [("grew", row(9, 12)), ("same", row(9, 9)), ("lost", ending("Success,Miss", 9))] {
        scratch.collect_rows(&[row], &["--collection", name]);
    }
    scratch.summarize(&["jobs", "--html", "page.html"]);
    let page = scratch.read("page.html");
    let cell = |name: &str| {
        page.split(&format!("<th scope=\"row\"><code>{name}</code></th>")).nth(1).unwrap().lines().next().unwrap()
    };
    assert_has(cell("lost"), &["not compared"]);
    assert_has(cell("same"), &["no diffs"]);
}

#[test]
fn the_heat_map_does_not_clear_a_collection_that_hardly_ran() {
    let scratch = Scratch::new();
    scratch.collect_rows(&[row(9, 8)], &["--collection", "a"]);
    scratch.collect_rows(&[row(9, 9), ending("Success,Miss", 9), ending("Success,Miss", 9)], &["--collection", "b"]);
    scratch.summarize(&["jobs", "--html", "page.html"]);
    let page = scratch.read("page.html");
    assert!(page.contains("<span>incomplete</span>") && !page.contains("<span>no diffs</span>"));
}
