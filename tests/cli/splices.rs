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

fn compare(base: &str, diff: &str) -> Report {
    let scratch = Scratch::new();
    scratch.diff(&[scratch.write("base", base), scratch.write("diff", diff)])
}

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
            for base in [spliced(listing, &places, ""), spliced(listing, &places, &output.replace('2', "3"))] {
                let report = compare(&base, &damaged);
                let untrue = report.counts(["changed", "only_in_base", "only_in_diff"]);
                assert_eq!(untrue, [0; 3], "{output:?}: {}", report.markdown);
            }
        }
    }
}

#[test]
fn output_without_a_line_break_is_found_where_it_cannot_be_code() {
    let in_code = |text: &str| RELEASE.find(text).unwrap() + text.len();
    for (output, places) in
        [("..", ["push     rbp", "[A:.ct", "eax, 1"]), ("ok", ["mov      r8", "eax, 1", "SHORT G_"])]
    {
        let places = places.map(in_code);
        let report = compare(&spliced(RELEASE, &places, ""), &spliced(RELEASE, &places, output));
        assert_eq!(report.counts(["changed", "missed_diff"]), [0, 3], "{output}");
    }
}

#[test]
fn a_real_change_is_not_taken_for_output() {
    let changes = [("eax, 1", "eax, 12"), ("r8,", "r8d,"), ("NEWSFAST", "NEWSFAST_ALIGN8"), ("code 55", "code 555")];
    let saved: [fn(&str) -> String; 5] = [
        str::to_owned,
        |text| text.replace('\n', "\r\n"),
        |text| text.replace('\n', "\n\n"),
        |text| text.replace("\n       ", "\n\n       "),
        |text| text.replace("       add", "\tadd").replace("       call", "    call"),
    ];
    for (old, new) in changes {
        for save in saved {
            let diff = save(&RELEASE.replace(old, new));
            for base in [RELEASE.to_owned(), save(RELEASE)] {
                assert_eq!(compare(&base, &diff).counts(["compared", "changed"]), [1, 1], "{diff}");
            }
        }
    }
}
