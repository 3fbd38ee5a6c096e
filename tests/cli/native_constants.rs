//! Unnamed constants, in programs that the machine's own compiler builds.
#![cfg(target_os = "linux")]

use crate::native::{changed, compare};
use crate::native_builds::{OBJECT_AND_PROGRAMS, cc, changed_by_v, with_sources};
use crate::support::*;

#[test]
fn a_string_that_is_indexed_with_an_offset_counts_by_its_own_content() {
    for offset in [1, 3, 48] {
        let source = format!(
            r#"int puts(const char *); int before() {{ return puts("hello"); }} int main() {{}}
            int month(long m) {{ return (V ? "JFMAMJJASOND" : "JFMAMJJASONd")[m - {offset}]; }}"#
        );
        let scratch = with_sources(&[("s.c", &source)]);
        for flags in OBJECT_AND_PROGRAMS {
            assert_eq!(changed_by_v(&scratch, flags, &["s.c"]), ["month"], "{flags}, {offset}");
            let shown = scratch.run(&["diff", "0", "1", "--method", "month"]).out;
            assert!(shown.contains("<\"JFMAMJJASOND\"") && !shown.contains("lo\""), "{flags}: {shown}");
        }
    }
}

#[test]
fn what_lies_before_an_indexed_string_is_no_diff_in_its_user() {
    let scratch = with_sources(&[
        ("p.c", r#"int puts(const char *); int p() { return puts(V ? "hello" : "hellO"); }"#),
        ("q.c", r#"int puts(const char *); int q() { return puts("world!"); } int main() {}"#),
        ("e.c", r#"int month(long m) { return "JFMAMJJASOND"[m - 3]; }"#),
    ]);
    for flags in &OBJECT_AND_PROGRAMS[1..] {
        assert_eq!(changed_by_v(&scratch, flags, &["p.c", "e.c", "q.c"]), ["p"], "{flags}");
        for order in [["q.c", "e.c", "p.c"], ["e.c", "p.c", "q.c"]] {
            cc(&scratch, flags, &[&["-w", "-DV=0", "-o", "moved"], &order[..]].concat());
            assert_eq!(compare(&scratch, "0", "moved", &[]).verdict().0, "no-diffs", "{flags}: {order:?}");
        }
    }
}

#[test]
fn a_table_of_bytes_is_not_taken_for_the_string_after_it() {
    let source = r#"int f(long c) { return (V ? "\3\1\0\2\5" : "\3\1\0\2\6")[c]; }
        int g(long c) { return (V ? "uvwxyz" : "uvwxyZ")[c + 1]; }
        int month(long m) { return "JFMAMJJASOND"[m - 1]; } int main() {}"#;
    let scratch = with_sources(&[("s.c", source)]);
    for flags in OBJECT_AND_PROGRAMS {
        assert_eq!(changed_by_v(&scratch, flags, &["s.c"]), ["f", "g"], "{flags}");
    }
}

/// Compares the two builds of a program whose `use` is in another file, so that the compiler must keep its argument.
fn with_use(f: &str, flags: &str) -> Report {
    let main = "void use(const void *p) {} int main() {}";
    let scratch = with_sources(&[("s.c", &format!("void use(const void *); {f}")), ("m.c", main)]);
    changed_by_v(&scratch, flags, &["s.c", "m.c"]);
    compare(&scratch, "0", "1", &[])
}

#[test]
fn a_change_that_no_function_is_sure_to_use_is_no_all_clear() {
    for (f, example) in [
        (r#"void f() { use(V ? "one\0two\0three" : "one\0two\0thrEe"); }"#, "three"),
        (r#"void f() { use(V ? "one\0three\0two" : "one\0two\0three"); }"#, "three"),
        (r#"void f() { use(V ? "one\0two" : "one"); }"#, "two"),
        (r#"void f() { use((V ? "far away" : "far awaY") - 200); }"#, "far away"),
    ] {
        for flags in &OBJECT_AND_PROGRAMS[1..] {
            let report = with_use(f, flags);
            assert_eq!((report.verdict().0, changed(&report).len()), ("incomplete", 0), "{flags}: {f}");
            assert_has(report.warning("unclaimed-constants"), &[example]);
        }
    }
}

#[test]
fn such_a_change_beside_a_diff_is_a_warning_and_one_in_other_data_is_none() {
    let beside = r#"void f() { use(V ? "one\0two" : "one\0twO"); } int g() { return V + 7; }"#;
    let in_table = r#"const char *names[] = { "one", V ? "two" : "a longer one" }; void f() { use(names); }"#;
    for flags in &OBJECT_AND_PROGRAMS[1..] {
        let report = with_use(beside, flags);
        assert_eq!((report.verdict().0, changed(&report)), ("diffs", vec!["g"]), "{flags}");
        assert_has(report.warning("unclaimed-constants"), &["two", "near a constant of f"]);
        assert_eq!(with_use(in_table, flags).verdict().0, "no-diffs", "{flags}");
    }
}

#[test]
fn what_is_reached_from_outside_itself_or_through_many_pointers_counts() {
    let both = r#"void g() { use("first"); use("other"); }"#;
    let chain = (0..20).fold("V ? \"end\" : \"End\"".to_owned(), |next, _| format!("&(const void *const){{ {next} }}"));
    for f in [
        r#"int f(long m) { return (V ? L"MTWTFSS" : L"MTWTFSs")[m - 1]; }"#.to_owned(),
        r#"int f(long m) { return (V ? "K" : "L")[m - 1]; }"#.to_owned(),
        r#"void f() { use(V ? u"wide one" : u"wide two"); }"#.to_owned(),
        format!(r#"{both} int f(long m) {{ return (V ? "first" : "other")[m - 1]; }}"#),
        "const int a[5] = {1}, b[5] = {2}, c[5] = {3}, d[5] = {4}; int f(long m) { return (V ? b : c)[m - 1]; }".into(),
        "static const struct { int x, y; } a[3] = {1, 2, 3}, b[3] = {4, 5, 6}; const int after[2] = {1};
        int f(long m) { return (V ? a : b)[m].y; }"
            .into(),
        format!(
            r#"void f() {{ const char *local[] = {{ {} V ? "one" : "two" }}; use(local); }}"#,
            "\"a\", 0, ".repeat(30)
        ),
        format!(r#"static const void *const start = {chain}; void f() {{ use(start); }}"#),
    ] {
        for flags in &OBJECT_AND_PROGRAMS[1..] {
            assert_eq!(changed(&with_use(&f, flags)), ["f"], "{flags}: {f}");
        }
    }
}

#[test]
fn a_table_of_lengths_and_pointers_counts_whatever_follows_it() {
    let source = r#"struct row { long length; const char *text; };
        static const struct row rows[] __asm__(".Lrows") = { {3, "red"}, {4, V ? "cyan" : "pink"} };
        const char *const after[] = { "x", "y" };
        struct row f(long i) { return rows[i]; } int main() {}"#;
    let scratch = with_sources(&[("s.c", source)]);
    for flags in OBJECT_AND_PROGRAMS {
        assert_eq!(changed_by_v(&scratch, &format!("{flags} -fno-toplevel-reorder"), &["s.c"]), ["f"], "{flags}");
    }
}

#[cfg(target_arch = "x86_64")]
#[test]
fn the_code_says_which_constant_an_address_outside_it_means() {
    let tables = r#"#define TEXT(v) #v
        #define VALUE(v) TEXT(v)
        #define BEGIN(name) ".text; .globl " #name "; .type " #name ", @function; " #name ": "
        __asm__(".section .rodata; 1: .long 11, 25, 90 + " VALUE(V) "; 2: .long 3, 9, 1; .asciz \"ab" VALUE(V) "\"; 3:"
            BEGIN(first) "mov 1b(,%rdi,4), %eax; ret;"
            BEGIN(second) "lea -1(%rdi), %ecx; cmp $2, %ecx; ja 4f; mov 2b-4(,%rdi,4), %eax; 4: ret;"
            BEGIN(ends) "lea 3b-1(%rip), %rsi; lea -3(%rsi), %rdi; ret");
        int main() {}"#;
    let scratch = with_sources(&[("s.c", tables)]);
    for flags in ["-c", "-fno-pie -no-pie"] {
        assert_eq!(changed_by_v(&scratch, flags, &["s.c"]), ["ends", "first"], "{flags}");
    }
}

#[test]
fn a_table_of_pointers_is_not_taken_for_the_end_of_the_one_before_it() {
    let source = r#"void use(const void *);
        static const char *const named[] = { "red", "green", "blue", "black" };
        static const char *const unnamed[] __asm__(".Ltable") = { "jan", "feb", V ? "dec" : "December" };
        void f() { use(named); use(unnamed); }"#;
    let scratch = with_sources(&[("s.c", source), ("m.c", "void use(const void *p) {} int main() {}")]);
    assert_eq!(changed_by_v(&scratch, "-O2 -fno-toplevel-reorder -c", &["s.c"]), ["f"]);
    for flags in &OBJECT_AND_PROGRAMS[1..] {
        assert_eq!(
            changed_by_v(&scratch, &format!("{flags} -fno-toplevel-reorder"), &["s.c", "m.c"]),
            ["f"],
            "{flags}"
        );
    }
}

#[test]
fn a_table_of_pointers_that_nothing_is_seen_to_use_is_no_all_clear() {
    let table = r#"void g() {} void h() {} void f() {}
        __attribute__((used)) static void (*const table[])() __asm__(".Ltable") = { f, V ? g : h };"#;
    for flags in &OBJECT_AND_PROGRAMS[1..] {
        let report = with_use(table, &format!("{flags} -fno-ipa-icf"));
        assert_eq!(report.verdict().0, "incomplete", "{flags}");
        assert_has(report.warning("unclaimed-constants"), &["\"g\""]);
    }
}

#[test]
fn a_table_that_starts_with_a_null_pointer_is_no_empty_string() {
    let entries = "a, b, ".repeat(20);
    let source =
        format!("int a(), b(); int f(int i) {{ int (*t[])() = {{ 0, {entries} V ? a : b }}; return t[i](); }}");
    assert_eq!(changed_by_v(&with_sources(&[("s.c", &source)]), "-O2 -fPIC -c", &["s.c"]), ["f"]);
}

#[test]
fn a_constant_is_cut_only_where_much_code_is_uncovered_and_then_says_so() {
    for (uncovered, is_cut) in [(4, false), (4000, true)] {
        let f = format!(
            r#"int f() {{ use(V ? "\1\2\3\4\5\6\1\2\3\4\5\6\1\2\3\4\5\6" : "\2\2\3\4\5\6\1\2\3\4\5\6\1\2\3\4\5\6"); }}
            asm(".section .text.loose, \"ax\"\n.type g, %function\ng: ret\n.size g, . - g\n.fill {uncovered}, 1, 7\n.text");"#
        );
        let report = with_use(&f, "-O2 -fPIE -pie");
        assert_has(report.warning("uncovered-code"), &["no symbol covers it"]);
        assert_has(&report.markdown, &[if is_cut { "01020304...>" } else { "01020304 0506" }]);
    }
}
