//! What real libraries do with addresses, in programs that are linked in several orders.
#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

use crate::native::{changed, compare};
use crate::native_builds::{cc, with_sources};
use crate::support::*;

const PIE: &str = "-O2 -fPIE -pie";
const FIXED: &str = "-O2 -fno-pie -no-pie";
const X86: &str = "-O2 -m32 -fPIC -nostdlib -shared";
const ORDERS: [[&str; 2]; 3] = [["p.c", "q.c"], ["q.c", "p.c"], ["r.c", "q.c"]];

/// Each starts its constants and its variables with something else, so that the subject gets other neighbours.
fn neighbour(name: &str, size: usize) -> String {
    format!(
        r#"void use(const void *); char {name}_data[{size}] = {{1}};
        void {name}() {{ use("{name} says\0"); use("{name} has more to say"); }}"#
    )
}

/// The program with `V` as 0, against itself and against the one with `V` as 1, in each order.
fn reports(file: &str, source: &str, flags: &str) -> [Vec<Report>; 2] {
    let (p, q, r) = (neighbour("p", 3), neighbour("q", 40), neighbour("r", 200));
    let main = "void use(const void *p) {} int main() {}";
    let scratch = with_sources(&[(file, source), ("p.c", &p), ("q.c", &q), ("r.c", &r), ("m.c", main)]);
    let link = |v: usize, [next, then]: [&str; 2], program: &str| {
        let first = ["p.c", "q.c", "r.c"].into_iter().find(|it| ![next, then].contains(it)).unwrap();
        cc(&scratch, flags, &["-w", &format!("-DV={v}"), "-o", program, first, file, next, then, "m.c"]);
    };
    link(0, ORDERS[0], "base");
    [0, 1].map(|v| {
        let compared = ORDERS.map(|order| {
            link(v, order, "diff");
            compare(&scratch, "base", "diff", &["--method", "f"])
        });
        compared.into()
    })
}

/// `source` starts in the function `f`.
fn assembly(source: &str) -> String {
    format!(
        ".section .note.GNU-stack, \"\", @progbits
        #define BEGIN(name) .text; .globl name; .type name, @function; name:
        #define OBJECT(name, ...) .type name, @object; name: __VA_ARGS__; .size name, . - name
        BEGIN(f) {source}\n"
    )
}

/// `V` must change `f` and nothing else. Returns one such report as Markdown.
#[track_caller]
fn only_the_edit_shows(flags: &str, source: &str) -> String {
    let [moved, edited] = reports("s.S", &assembly(source), flags);
    for (moved, edited) in moved.iter().zip(&edited) {
        assert_eq!(moved.verdict().0, "no-diffs", "{}", moved.markdown);
        assert_eq!(changed(edited), ["f"], "{}", edited.markdown);
    }
    edited[1].markdown.clone()
}

#[test]
fn a_table_of_offsets_may_be_in_either_register() {
    for operand in ["(%rdx,%rdi,4)", "(%rdi,%rdx)"] {
        let shown = only_the_edit_shows(
            PIE,
            &format!(
                r#"lea 1f(%rip), %rdx; movslq {operand}, %rax; add %rdx, %rax; ret
                .section .rodata.str1.1, "aMS", @progbits, 1; 2: .asciz "north"; 3: .byte 's' + V; .asciz "outh"
                .section .rodata; .balign 4; 1: .long 2b - 1b, 3b - 1b"#
            ),
        );
        assert_has(&shown, &[r#"{"north", "south"}"#]);
    }
}

#[test]
fn the_last_entry_of_a_jump_table_counts_whatever_follows_it() {
    only_the_edit_shows(
        PIE,
        "lea 1f(%rip), %rdx; movslq (%rdx,%rdi,4), %rax; add %rdx, %rax; jmp *%rax; 2: ret; 3: ret; ret
        .section .rodata; .balign 4; 1: .long 2b - 1b, 3b - 1b, 3b + V - 1b; OBJECT(minus_one, .long -1)",
    );
}

#[test]
fn a_number_or_an_index_that_points_into_a_jump_table_does_not_end_it() {
    for other in ["mov $1f+16, %eax", "mov 1f+16(,%rdi,4), %eax"] {
        let source = format!(
            "jmp *1f(,%rdi,8); 2: ret; 3: ret; ret; BEGIN(g) {other}; ret
            .section .rodata; .balign 8; 1: .quad 2b, 3b, 2b, 3b + V"
        );
        let [_, edited] = reports("s.S", &assembly(&source), FIXED);
        assert!(changed(&edited[0]).contains(&"f"), "{}", edited[0].markdown);
    }
}

#[test]
fn the_end_of_an_array_is_not_the_string_after_it() {
    for uses in [
        "lea bytes(%rip), %rax; lea bytes+10(%rip), %rdx; 1: add $1+V, %rax; cmp %rdx, %rax; jne 1b",
        "lea bytes+10(%rip), %rdx; lea -10(%rdx), %rax; add $1+V, %rdi",
        "lea bytes+10(%rip), %rdx; push %rdx; sub $10, %rdx; add $1+V, %rdi",
    ] {
        let shown = only_the_edit_shows(PIE, &format!("{uses}; ret; .section .rodata; OBJECT(bytes, .fill 10, 1, 7)"));
        assert_has(&shown, &["<bytes+0xa>"]);
    }
}

#[test]
fn the_end_of_a_vtable_without_functions_is_not_the_variable_after_it() {
    let shown = only_the_edit_shows(
        PIE,
        "lea _ZTV1A+24(%rip), %rax; mov %rax, 8+8*V(%rdi); ret
        .data; .balign 32; OBJECT(_ZTI1A, .quad 0); OBJECT(_ZTV1A, .quad 8, 0, _ZTI1A)",
    );
    assert_has(&shown, &["<vtable for A+0x18>"]);
}

#[test]
fn an_empty_string_may_be_indexed() {
    let shown = only_the_edit_shows(
        PIE,
        r#"lea 1f(%rip), %rax; movzbl (%rax,%rdi), %eax; add $1+V, %eax; ret; BEGIN(g) lea 2f(%rip), %rdi; lea 1f(%rip), %rax; ret
        .section .rodata; 2: .asciz "before"; 1: .byte 0"#,
    );
    assert_has(&shown, &[r#"<"">"#]);
}

#[test]
fn a_number_that_points_into_the_loaders_tables_is_a_number() {
    let loads: String = (0..24).map(|at| format!("mov ${}, %esi; ", 0x400300 + at * 24)).collect();
    let shown = only_the_edit_shows(FIXED, &format!("add $1+V, %eax; {loads} ret"));
    assert_has(&shown, &["esi, 0x400300"]);
}

#[test]
fn code_of_32_bits_finds_the_got_on_every_path() {
    let got = "call 9f; 9: pop %ebx; add $_GLOBAL_OFFSET_TABLE_ + (. - 9b), %ebx";
    for uses in [
        format!("{got}; movzwl 1f@GOTOFF(%ebx), %eax"),
        format!("lea 1f@GOTOFF, %ecx; {got}; add %ecx, %ebx"),
        format!("{got}; add %ebx, %ecx; add $1f@GOTOFF, %ecx"),
        format!("{got}; lea (%ebx,%esi,2), %ecx; add $1f@GOTOFF, %ecx"),
        format!(
            "{got}; mov %ebx, 4(%esp); je 2f; mov %eax, 4(%esp); ret
            2: mov 4(%esp), %edx; lea last@GOTOFF(%edx), %eax; lea 1f@GOTOFF(%edx), %eax"
        ),
    ] {
        only_the_edit_shows(
            X86,
            &format!("{uses}; ret; .data; OBJECT(last, .long 1); .section .rodata; 1: .short 0x100 * V"),
        );
    }
}

#[test]
fn an_edit_that_another_order_could_also_explain_is_no_all_clear() {
    let both = r#"void g() { use("first"); use("other"); }"#;
    for (f, code) in [
        (r#"void f() { use(V ? "one\0three\0two" : "one\0two\0three"); }"#, "unclaimed-constants"),
        (r#"void f() { use(V ? "one\0listen" : "one\0silent"); }"#, "unclaimed-constants"),
        (r#"void f() { use(V ? "one\0first" : "one\0other"); }"#, "unclaimed-constants"),
        (r#"void f() { use(V ? "one\0two\0first" : "one\0two"); }"#, "unclaimed-constants"),
        (r#"void f() { use(V ? "one\0\0two" : "one\0two"); }"#, "unclaimed-constants"),
        (r#"void f() { use((V ? "first" : "other") + 5); }"#, "unsure-addresses"),
        (r#"int f(long m) { return (V ? "first" : "other")[m - 1]; }"#, "unsure-addresses"),
    ] {
        let [moved, edited] = reports("s.c", &format!("void use(const void *); {both} {f}"), FIXED);
        for (moved, edited) in moved.iter().zip(&edited) {
            assert_eq!(moved.verdict().0, "no-diffs", "{f}: {}", moved.markdown);
            let is_warned = edited.verdict().0 == "incomplete" && edited.codes() == [code];
            assert!(is_warned || changed(edited) == ["f"], "{f}: {}", edited.markdown);
        }
    }
}

#[test]
fn the_end_of_a_string_is_neither_a_diff_nor_an_all_clear_when_another_follows_it() {
    let source = r#"void use(const void *); void f() { const char *text = "one\0"; use(text); use(text + 5); }"#;
    let [moved, _] = reports("s.c", source, FIXED);
    assert_eq!((moved[1].verdict().0, changed(&moved[1]).len()), ("incomplete", 0));
    assert_has(moved[1].warning("unsure-addresses"), &["1 function may have changed", "such as f"]);
}

#[test]
fn a_loop_over_a_field_ends_after_its_array() {
    for uses in [
        "mov $rows+4, %eax; 1: add $12+V, %rax; cmp $rows+52, %rax; jne 1b",
        "mov $-48, %rax; 1: add rows+52(%rax), %edx; add $12+V, %rax; jne 1b",
    ] {
        let shown = only_the_edit_shows(FIXED, &format!("{uses}; ret; .data; OBJECT(rows, .fill 48, 1, 7)"));
        assert_has(&shown, &["<rows+0x34>"]);
    }
}

#[test]
fn an_indexed_string_may_follow_a_jump_table() {
    let shown = only_the_edit_shows(
        FIXED,
        r#"movsbl 4f-1(%rdi), %eax; add $1+V, %eax; ret; BEGIN(g) jmp *1f(,%rdi,8); 2: ret; 3: ret; ret
        .section .rodata; .balign 8; 1: .quad 2b, 3b, 2b; 4: .asciz "JFMAMJ""#,
    );
    assert_has(&shown, &[r#"<"JFMAMJ"-0x1>"#]);
}

#[test]
fn text_that_is_added_to_a_string_may_be_another_string_too() {
    for (old, added, is_known_for_text) in [
        (r#"L"Größe""#, r#"L": ""#, true),
        (r#"u"Файл""#, r#"u": ""#, true),
        (r#""Men\xfc""#, r#"": ""#, true),
        (r#""\001\033[1m\002db""#, r#""> ""#, true),
        (r#""35=A\001""#, r#""108=30\001""#, false),
        (r#"u"\1\2%s""#, r#"u"\r\n""#, false),
        (r#"L"Новый ""#, r#"L"файл""#, false),
    ] {
        let source = format!(
            "void use(const void *); void g() {{ use({added}); }} void f() {{ use(V ? {old} {added} : {old}); }}"
        );
        let [moved, edited] = reports("s.c", &source, "-Os -fPIE -pie");
        assert!(moved.iter().all(|report| report.verdict().0 == "no-diffs"), "{old}");
        assert_ne!(edited[0].verdict().0, "no-diffs", "{old}");
        assert!(!is_known_for_text || edited.iter().all(|report| changed(report) == ["f"]), "{old}");
    }
}
