//! The program's own output, landing at every byte of a listing.

use crate::support::*;

const RELEASE: &str = "\
; Assembly listing for method A:M#####(int) (Tier1)
; Emitting BLENDED_CODE for generic X64 on Unix
; rbp based frame

G_M000_IG01:                ;; offset=0x0000
       push     rbp
       push     16
       mov      r8, qword ptr [rbp-0x08]
 
G_M000_IG02:                ;; offset=0x0010
       mov      rdi, 0x1646      ; 'A b'
       lea      rax, [reloc @RWD00]
       add      eax, 1
       call     CORINFO_HELP_NEWSFAST
       call     [A:.ctor():this]
       cdq      
       je       SHORT G_M000_IG01
 
G_M000_IG03:                ;; offset=0x0030
       ret      
 
RWD00  \tdq\t3FF0000000000000h\t;            1
RWD08  \tdd\tG_M000_IG02 - G_M000_IG01
       \tdd\tG_M000_IG03 - G_M000_IG01

; Total bytes of code 55

";

const CHECKED: &str = "\
; Assembly listing for method A:M#####(int):int
; Emitting BLENDED_CODE for generic ARM64 CPU - Unix
; fp based frame

G_M1_IG01:
        A9BF7BFD          stp     fp, lr, [sp,#-16]!
        910003FD          mov     fp, sp
\t\t\t\t\t\t;; bbWeight=1    PerfScore 1.50
G_M1_IG02:
        11000400          add     w0, w0, #1
                             ; gcrRegs -[x0]
        D503201F          nop     
        D65F03C0          ret     lr
\t\t\t\t\t\t;; bbWeight=1    PerfScore 2.00

; Total bytes of code 20, prolog size 8, PerfScore 5.50

";

/// One copy for each place, with the output in it, and so many whole ones that the file is not refused.
fn spliced(listing: &str, places: &[usize], output: &str) -> String {
    let copy = |number: usize| {
        let mut text = listing.replace("#####", &format!("{number:05}"));
        if let Some(&at) = places.get(number / 5).filter(|_| number.is_multiple_of(5)) {
            text.insert_str(at, output);
        }
        text
    };
    (0..places.len() * 5).map(copy).collect()
}

/// A broken marker costs more than its own listing, and has tests of its own.
fn places_outside_markers(listing: &str) -> Vec<usize> {
    let trailer = listing.find("; Total").unwrap();
    (listing.find("A:M").unwrap()..=trailer).chain(listing.rfind("code ").unwrap() + 5..listing.len()).collect()
}

#[test]
fn a_line_of_output_is_never_a_diff_wherever_it_lands() {
    let without_data =
        [&RELEASE[..RELEASE.find("RWD00  ").unwrap()], &RELEASE[RELEASE.find("; Total").unwrap()..]].concat();
    for listing in [RELEASE, &without_data, &without_data.replace('\n', "\r\n"), CHECKED] {
        let places = places_outside_markers(listing);
        for output in ["Done\n", "done\n", "42\n", "\n", " 7 ms\n", "     ok\n", "    a 1\n    b 2\n    c 3\n"] {
            let damaged = spliced(listing, &places, output);
            let report = diff_of(&spliced(listing, &places, ""), &damaged, &[]);
            let untrue = report.counts(["changed", "only_in_base", "only_in_diff"]);
            assert_eq!(untrue, [0; 3], "{output:?}: {}", report.markdown);
        }
    }
}

#[test]
fn other_output_in_one_place_on_both_sides_is_a_diff_only_where_it_could_be_a_name() {
    let places = places_outside_markers(RELEASE);
    let report = diff_of(&spliced(RELEASE, &places, " 7 ms\n"), &spliced(RELEASE, &places, " 8 ms\n"), &[]);
    assert_eq!(report.counts(["changed", "only_in_base", "only_in_diff"]), [2, 0, 0]);
    assert_has(&report.markdown, &["; 'A b' 8 ms", "[A:.ctor():this] 8 ms"]);
}

#[test]
fn output_without_a_line_break_is_never_a_diff_unless_it_could_be_code() {
    // In a comment, any text could be part of a string.
    let listing = RELEASE.replace("      ; 'A b'", "");
    let places = places_outside_markers(&listing);
    for output in ["...", "Working... ", "10%\r"] {
        let report = diff_of(&spliced(&listing, &places, ""), &spliced(&listing, &places, output), &[]);
        assert_eq!(
            report.counts(["changed", "only_in_base", "only_in_diff"]),
            [0; 3],
            "{output:?}: {}",
            report.markdown
        );
    }
    let places = ["mov      r8", "eax, 1", "SHORT G_", "add  ", "[A:.c"].map(|it| listing.find(it).unwrap() + it.len());
    let report = diff_of(&spliced(&listing, &places, ""), &spliced(&listing, &places, "."), &[]);
    assert_eq!(report.counts(["changed", "missed_diff"]), [0, 5]);
}

#[test]
fn a_named_trailer_is_no_listing_if_its_header_is_broken_and_a_cut_one_ends_the_file() {
    let named = CHECKED.replace("5.50\n", "5.50 for method A:M#####(int):int\n");
    let whole = spliced(&named, &[0; 8], "");
    let broken = whole.replacen("listing for method A:M00020", "listing done\nfor method A:M00020", 1);
    assert_eq!(diff_of(&whole, &broken, &[]).counts(["changed", "missed_diff", "only_in_base"]), [0, 1, 0]);
    let cut = &whole[..whole.find("PerfScore 5.50 for method A:M00037").unwrap()];
    assert_eq!(diff_of(&whole, cut, &[]).counts(["changed", "missed_diff", "only_in_base"]), [0, 3, 0]);
}

#[test]
fn a_damaged_listing_that_changed_in_size_is_no_all_clear() {
    let whole = spliced(RELEASE, &[0; 4], "");
    let damaged = whole.replacen("push     r", "push     rDone\n", 1);
    assert_eq!(diff_of(&whole, &damaged, &[]).verdict().0, "no-diffs");
    let report = diff_of(&whole, &damaged.replacen("code 55", "code 56", 1), &[]);
    assert_eq!((report.verdict().0, report.counts(["changed"])), ("incomplete", [0]));
    assert_has(report.warning("damaged-listings"), &["its size changed"]);
}

#[test]
fn a_real_change_is_not_taken_for_output() {
    let changes = [
        ("eax, 1", "eax, 12"),
        ("r8,", "r8d,"),
        ("NEWSFAST", "NEWSFAST_ALIGN8"),
        ("code 55", "code 555"),
        ("add ", "sub "),
        ("cdq", "cqo"),
        ("ret      ", "ret      8"),
        ("3FF0", "4000"),
        ("[rbp-0x08]", "[rbp+rax-0x08]"),
        ("je       SHORT", "je      "),
        ("'A b'", "'A b...'"),
        ("eax, 1\n", "eax, 16\n                            align    [0 bytes for IG03]\n"),
        ("eax, 1\n", "eax, 16\n                             ; gcrRegs -[rax]\n"),
        ("add      eax, 1", "add      eax, ecx\n       and      eax, 1"),
        ("cdq      \n", "cdq      \n       cld      \n"),
        ("cdq      \n", "cdq      \n                            align    [0 bytes for IG03]\n"),
    ];
    let saved: [fn(&str) -> String; 11] = [
        str::to_owned,
        |text| text.replace('\n', "\r\n"),
        |text| text.replace('\n', "\n\n"),
        |text| text.replace("\n       ", "\n\n       "),
        |text| text.replace("       add", "\tadd").replace("       call", "    call"),
        |text| text.replace('\n', "\n    "),
        |text| text.replace("\n       ", "\n\u{a0}\u{a0}\u{a0}\u{a0}\u{a0}\u{a0}\u{a0}"),
        |text| text.replace("\n       ", "\n; ^^^^^^^^^^^^^^^^ (mov: 5) 32B boundary ......\n       "),
        |text| text.replace("\n       call     CORINFO", "\n       ; why?\n       call     CORINFO"),
        |text| text.replace("\n \nRWD00", "\n; END METHOD A:M\n \nRWD00"),
        |text| text.replace("       je  ", "                            align    [0 bytes for IG03]\n       je  "),
    ];
    for (old, new) in changes {
        for save in saved {
            let diff = save(&RELEASE.replace(old, new));
            assert_eq!(diff_of(&save(RELEASE), &diff, &[]).counts(["compared", "changed"]), [1, 1], "{diff}");
        }
    }
}

#[test]
fn a_method_that_was_renamed_and_changed_is_not_taken_for_output() {
    let others = spliced(RELEASE, &[0; 4], "");
    let side = |name: &str, code: &str| listing(name, 5, &[code]) + &others;
    let report = diff_of(&side("A.BC:F()", "mov eax, 1"), &side("A.B.C:F()", "mov eax, 2"), &[]);
    assert_eq!((report.verdict().0, report.counts(["only_in_base", "only_in_diff"])), ("diffs", [1, 1]));
}
