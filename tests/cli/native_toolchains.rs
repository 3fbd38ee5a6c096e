//! What is particular to one linker or compiler, such as Apple's, NativeAOT or MSVC.

use crate::support::native::{bytes, changed_names, compare_fixtures, data, shown};
use crate::support::*;

const HINTED: [&str; 6] = ["address", "field", "import", "load", "one_page_twice", "start_of_page"];

#[test]
fn a_shortened_address_hides_no_other_target() {
    for (base, edited) in [("hints/near-0", "hints/near-1"), ("hints/far-0", "hints/far-1")] {
        assert_eq!(changed_names(&compare_fixtures(base, edited)), HINTED, "{base}");
    }
}

/// The library with other words for the `adrp` and `ldr` of its one stub. They are made from the distance to its slot.
fn with_stub(name: &str, words: impl Fn(u32) -> [u32; 2]) -> Vec<u8> {
    let mut library = bytes(name);
    let at = memchr::memmem::find(&library, &0xd61f_0200_u32.to_le_bytes()).unwrap() - 8;
    let word = |at: usize| u32::from_le_bytes(library[at..at + 4].try_into().unwrap());
    let slot = ((word(at) >> 5 & 0x7ffff) << 2 | word(at) >> 29 & 3) * 4096 + (word(at + 4) >> 10 & 0xfff) * 8;
    library[at..at + 8].copy_from_slice(words(slot - at as u32 - 4).map(u32::to_le_bytes).as_flattened());
    library
}

#[test]
fn a_stub_without_a_page_is_followed_to_its_import() {
    let (scratch, short) = (Scratch::new(), |distance: u32| [0xd503_201f, 0x5800_0010 | distance << 3]);
    let (base, diff) = (with_stub("hints/near-0", short), with_stub("hints/near-1", short));
    let out = scratch.run(&["diff", scratch.write("0", base), scratch.write("1", diff), "--method", "import"]).out;
    assert_has(&out, &["-         b        <free>", "+         b        <puts>"]);
}

#[test]
fn an_import_that_is_only_bound_weakly_has_its_name() {
    let weakly = |name: &str| {
        let mut library = bytes(name);
        // In `LC_DYLD_INFO_ONLY`, the place of the weak binds comes just before that of the lazy ones.
        let command = memchr::memmem::find(&library, &[0x22, 0, 0, 0x80, 48, 0, 0, 0]).unwrap();
        library[command + 24..command + 40].rotate_left(8);
        library
    };
    let scratch = Scratch::new();
    let (base, diff) = (scratch.write("0", weakly("hints/near-0")), scratch.write("1", weakly("hints/near-1")));
    assert_has(&scratch.run(&["diff", base, diff, "--method", "import"]).out, &["<free>", "<puts>"]);
}

#[test]
fn a_stub_that_cannot_be_followed_is_never_an_all_clear() {
    let (scratch, base) = (Scratch::new(), with_stub("hints/near-0", |_| [0; 2]));
    let mut diff = base.clone();
    for at in memchr::memmem::find_iter(&base, b"_free") {
        diff[at..at + 5].copy_from_slice(b"_puts");
    }
    let report = scratch.diff(&[scratch.write("0", base), scratch.write("1", diff)]);
    assert_eq!(data(&report), ["the linker's tables"]);
}

#[test]
fn a_managed_methods_constants_and_handlers_are_part_of_it() {
    // On x86, one method holds the address of its section, which is also that of the method that comes first.
    for (architecture, moved) in [("x86_64", &["Runtime__Start"][..]), ("arm64", &[])] {
        let [base, more, edited] = ["base", "more", "edited"].map(|side| format!("managed/{architecture}-{side}"));
        let report = compare_fixtures(&base, &more);
        assert_eq!(changed_names(&report), moved);
        assert_eq!(report.counts(["only_in_base", "only_in_diff"]), [0, 1]);

        assert_eq!(changed_names(&compare_fixtures(&base, &edited)), ["Shop__Pick", "Shop__Scale"]);
        assert_has(&shown(&base, &edited, "Shop__Scale"), &["54442d18", "3ff80000", "<RhpRethrow>"]);
        let pick = shown(&base, &edited, "Shop__Pick");
        assert_has(&pick, &["ret\n-T0 dd L1\n+T0 dd L2\n"]);
    }
}

#[test]
fn the_first_values_of_an_array_count_where_gcc_for_windows_keeps_them_after_a_variable() {
    assert_eq!(compare_fixtures("other/mingw-5", "other/mingw-6").verdict().0, "diffs");
    assert_eq!(compare_fixtures("other/mingw-5", "other/mingw-posix").verdict(), ("no-diffs", 0));
}

#[test]
fn variables_and_constants_that_are_reached_from_an_anchor_count_too() {
    assert_eq!(changed_names(&compare_fixtures("other/anchor-53", "other/anchor-59")), ["second"]);
    assert_eq!(changed_names(&compare_fixtures("other/loads-53", "other/loads-59")), ["third"]);
    let report = compare_fixtures("other/counters-hits", "other/counters-misses");
    assert!(changed_names(&report).contains(&"count"));
    assert_has(&report.markdown, &["<hits>", "<misses>"]);
    assert_eq!(compare_fixtures("other/far-first", "other/far-last").verdict().0, "layout-only");
}

#[test]
fn an_array_that_grew_is_seen_in_a_format_without_sizes() {
    for (base, diff) in [("other/stack-4.o", "other/stack-8.o"), ("other/stack-4", "other/stack-8")] {
        assert_eq!(data(&compare_fixtures(base, diff)), ["stack"]);
    }
}
