//! Code that goes from one variable to another, which takes the first one's place.

use crate::native::{changed, compare_fixtures};
use crate::support::*;

#[test]
fn variables_that_are_reached_from_an_anchor_count_by_their_names() {
    let report = compare_fixtures("other/counters-hits", "other/counters-misses");
    assert_eq!(changed(&report), ["count"]);
    assert_has(&report.markdown, &["<hits>", "<misses>"]);
    // The address of a field, or of a table that starts where another ends, may also be the end of a loop.
    assert_has(report.warning("unsure-addresses"), &["2 functions", "such as name"]);
}

#[test]
fn an_anchor_after_its_object_is_not_what_lies_there() {
    assert_eq!(compare_fixtures("other/far-first", "other/far-last").verdict().0, "no-diffs");
}

#[test]
fn an_array_that_grew_under_its_end_is_seen_in_a_format_without_sizes() {
    assert_has(&compare_fixtures("other/stack-4.o", "other/stack-8.o").markdown, &["<stack+0x10>", "<stack+0x20>"]);
    assert_has(compare_fixtures("other/stack-4", "other/stack-8").warning("unsure-addresses"), &["such as push"]);
}

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod built {
    use super::*;
    use crate::native::compare;
    use crate::native_builds::{cc, changed_by_v, with_sources};

    const FIXED: &str = "-O2 -fno-pie -no-pie";

    fn report(source: &str, flags: &str) -> Report {
        let scratch = with_sources(&[("s.c", source), ("m.c", "void use() {} int main() {}")]);
        changed_by_v(&scratch, flags, &["s.c", "m.c"]);
        compare(&scratch, "0", "1", &[])
    }

    #[test]
    fn the_linkers_marks_are_no_names_for_the_first_variable() {
        // Whether the marks are at the stream depends on the size of what is before it.
        for size in 1..=4 {
            let source = format!(
                "#include <stdio.h>\nlong data[{size}] = {{1}}; void f() {{ fputs(\"no\", V ? stderr : stdout); }}"
            );
            assert_eq!(changed(&report(&source, "-O2")), ["f"], "{size}");
        }
    }

    #[test]
    fn a_mark_that_code_may_ask_for_leaves_it_open() {
        let source = r#"void use(); extern int __start_tests[]; void g() { use(__start_tests); }
            #if V
            __attribute__((section("tests"))) int other = 1;
            #else
            __attribute__((section("tests"))) int one = 1;
            #endif"#;
        assert_has(report(source, "-O2").warning("unsure-addresses"), &["such as g"]);
    }

    #[test]
    fn a_table_that_is_indexed_from_far_before_it_is_no_all_clear_when_replaced() {
        let tables = "static const int net[8] = {1, 2, 3, 4}, gross[8] = {9, 8, 7, 6};";
        for offset in [97, 1970, 20_240_101] {
            let report =
                report(&format!("{tables} int f(long k) {{ return (V ? net : gross)[k - {offset}]; }}"), FIXED);
            assert_eq!(report.verdict().0, "incomplete", "{offset}");
            assert_has(report.warning("unsure-addresses"), &["such as f"]);
        }
    }

    #[test]
    fn a_replaced_table_is_no_all_clear_in_an_object_either() {
        for offset in [97, 1970, 0x4e00] {
            let source = format!(
                "static char one[26], other[26]; int f(long k) {{ return ++(V ? one : other)[k - {offset}]; }}"
            );
            let scratch = with_sources(&[("s.c", &source)]);
            changed_by_v(&scratch, "-O2 -fno-pie -c", &["s.c"]);
            assert_ne!(compare(&scratch, "0", "1", &[]).verdict().0, "no-diffs", "{offset}");
        }
    }

    /// `f` reads at an offset from the first table, and `g` uses both, whichever comes first.
    fn two_tables(offset: i32) -> String {
        let table = |name| format!(r".type {name}, @object; .size {name}, 32; {name}: .zero 32;");
        let [one, other, before, after] = ["one", "other", "before", "after"].map(table);
        format!(
            r#"#if V
            __asm__(".data; {before} 1: {one} {other} {after} .text");
            #else
            __asm__(".data; {before} 1: {other} {one} {after} .text");
            #endif
            __asm__(".type f, @function; f: mov 1b-{offset}(,%rdi,4), %eax; ret; .size f, .-f");
            void g() {{ __asm__("incl one(%rip); incl other(%rip); incl before(%rip)"); }}"#
        )
    }

    #[test]
    fn tables_that_changed_places_are_no_all_clear_even_if_both_are_used() {
        // The first leads to the start of the table before them.
        for offset in [32, 388, 7880] {
            assert_has(report(&two_tables(offset), FIXED).warning("unsure-addresses"), &["such as f"]);
        }
    }

    #[test]
    fn an_address_far_before_a_table_that_only_moved_is_no_diff() {
        // These lead into another variable, into the program's own tables, and to nothing.
        for offset in [300, 1970, 0x4e00] {
            let source = format!(
                r#"int before[V ? 1000 : 1200] = {{1}}, first[V ? 200 : 100] = {{1}}; int net[8];
                void f() {{ __asm__("incl net-4*{offset}(,%rdi,4)"); }}"#
            );
            assert_eq!(changed(&report(&source, FIXED)), [""; 0], "{offset}");
        }
    }

    #[test]
    fn the_end_of_a_dropped_array_is_not_that_of_the_one_before_it() {
        let source = r#"void use(); static int last[100] = {1}, kept[100] = {1};
            void f() { use((V ? kept : last) + 100); } void g() { use(kept); }"#;
        assert_ne!(report(source, "-O2").verdict().0, "no-diffs");
    }

    #[test]
    fn a_table_that_changed_places_is_no_all_clear_in_another_order_either() {
        let source = two_tables(388).replace(".data;", ".globl one, other; .data;").replace("incl", "#");
        let scratch = with_sources(&[("s.c", &source), ("m.c", "void use() {} int main() {}")]);
        cc(&scratch, FIXED, &["-DV=0", "s.c", "m.c", "-o", "0"]);
        cc(&scratch, FIXED, &["-DV=1", "m.c", "s.c", "-o", "1"]);
        assert_has(compare(&scratch, "0", "1", &[]).warning("unsure-addresses"), &["such as f"]);
    }

    #[test]
    fn an_array_that_grew_under_its_end_is_no_all_clear() {
        for variables in ["errors, stack[N]", "stack[N], errors"] {
            let source = format!(
                "#define N (V ? 256 : 1024)\nstatic int {variables}, *top = stack; int count() {{ return errors; }}
                void push(int it) {{ if (top == stack + N) errors++; else *top++ = it; }}"
            );
            assert_ne!(report(&source, "-O2").verdict().0, "no-diffs", "{variables}");
        }
    }

    #[test]
    fn the_end_of_an_array_is_no_diff_when_another_variable_follows_it() {
        let source = "#if V\nstatic int errors, stack[256];\n#else\nstatic int stack[256], errors;\n#endif
            static int *top = stack; int count() { return errors; }
            void push(int it) { if (top == stack + 256) errors++; else *top++ = it; }";
        assert_eq!(changed(&report(source, "-O2")), [""; 0]);
    }

    #[test]
    fn a_replaced_table_is_no_all_clear_where_code_takes_an_elements_address() {
        let source = "static const struct { int a, b, c, d; } net[8] = {{1}}, gross[8] = {{5}};
            const void *f(long year) { return &(V ? net : gross)[year - 100]; }";
        assert_has(report(source, FIXED).warning("unsure-addresses"), &["such as f"]);
    }

    #[test]
    fn a_replaced_thread_local_table_is_no_all_clear() {
        let source = r#"#define DEFINE(name) static __thread int name[16] __attribute__((used)); \
                void f() { __asm__("incl %fs:" #name "@tpoff-388(,%rdi,4)"); }
            #if V
            DEFINE(one)
            #else
            DEFINE(other)
            #endif"#;
        assert_has(report(source, "-O2").warning("unsure-addresses"), &["such as f"]);
    }

    #[test]
    fn a_table_that_moved_away_from_its_address_is_no_all_clear() {
        let source = "static const int net[V ? 16 : 8] = {1, 2, 3}, other[V ? 16 : 8] = {4, 5, 6};
            int f(long year) { return net[year - (V ? 1978 : 1970)]; } int g(long at) { return other[at]; }";
        assert_ne!(report(source, FIXED).verdict().0, "no-diffs");
    }

    #[test]
    fn an_index_from_the_last_element_is_shown_as_one_before_the_next_table() {
        let report = report(&two_tables(-28), FIXED);
        assert_has(&report.markdown, &["<one-0x4>", "<other-0x4>"]);
    }

    #[test]
    fn globals_that_changed_places_or_were_added_leave_the_all_clear() {
        for globals in ["int hi = 2, lo = 1;\n#else\nint lo = 1, hi = 2;", "int unused = 1;"] {
            let source = format!("#if V\n{globals}\n#endif\nint seen[26]; void f(char *it) {{ seen[*it - 'a']++; }}");
            assert_eq!(report(&source, FIXED).verdict().0, "no-diffs", "{globals}");
        }
    }

    #[test]
    fn the_end_of_another_array_is_no_all_clear_in_another_order() {
        let source = "void use(); const int one[26] = {1}, other[26] = {2}, last[8] = {3};
            void f() { use((V ? one : other) + 26); } void g() { use(one, other, last); }";
        let scratch = with_sources(&[("s.c", source), ("m.c", "const int more[8] = {4}; void use() {} int main() {}")]);
        cc(&scratch, "-O2", &["-DV=0", "s.c", "m.c", "-o", "0"]);
        cc(&scratch, "-O2", &["-DV=1", "m.c", "s.c", "-o", "1"]);
        assert_ne!(compare(&scratch, "0", "1", &[]).verdict().0, "no-diffs");
    }

    #[test]
    fn the_padding_after_one_array_of_an_object_is_not_that_after_another() {
        let source = "void use(); static const int one[26] = {1}, other[26] = {2}, last[8] = {3};
            void f() { use((V ? one : other) + 26); } void g() { use(one, other, last); }";
        let scratch = with_sources(&[("s.c", source)]);
        changed_by_v(&scratch, "-O0 -c", &["s.c"]);
        assert_ne!(compare(&scratch, "0", "1", &[]).verdict().0, "no-diffs");
    }

    #[test]
    fn an_address_far_before_a_section_of_an_object_is_shown_as_that() {
        let source = r#"static int net[8]; int other[8];
            void f() { __asm__("addl %1, %c0-7880(%%rdi)" :: "i"(net), "i"(V)); }"#;
        let scratch = with_sources(&[("s.c", source)]);
        for (flags, shown) in [("-O2 -fno-pie -c", "<.bss-0x1e"), ("-O2 -fno-pie -fdata-sections -c", "<net-0x1ec8>")] {
            changed_by_v(&scratch, flags, &["s.c"]);
            assert_has(&compare(&scratch, "0", "1", &[]).markdown, &[shown]);
        }
    }

    #[test]
    fn another_variable_is_no_matter_for_a_table_that_is_indexed_from_its_start() {
        let source = "const int net[8] = {1}; int f(long k) { return net[k]; }\n#if V\nint unused = 1;\n#endif";
        assert_eq!(report(source, FIXED).verdict().0, "no-diffs");
    }

    #[test]
    fn another_variable_is_no_matter_for_a_switch() {
        let cases: String = (0..6).map(|at| format!("case {at}: use({at}); ")).collect();
        let source = format!(
            "void use(); void f(int i) {{ switch (i) {{ {cases} }} }}\n#if V\nint before = 1, after = 1;\n#endif\nint unused = 1;"
        );
        for flags in ["-O2", FIXED] {
            assert_eq!(report(&source, flags).verdict().0, "no-diffs", "{flags}");
        }
    }

    #[test]
    fn arrays_are_not_the_same_for_ending_at_the_same_thing() {
        let source = r#"static int first[4], second[4];
            void f() { __asm__ volatile("mov $-16, %%rax; incl %c0+16(%%rax)" :: "i"(V ? first : second) : "rax"); }"#;
        assert_eq!(changed(&report(source, FIXED)), ["f"]);
    }

    #[test]
    fn an_array_that_is_known_only_by_its_end_is_no_all_clear_when_replaced() {
        for variables in ["one[32], other[32], next[32]", "next[32], one[32], other[32]"] {
            let source = format!(
                "void use(); static char {variables}; void f() {{ use((V ? one : other) + 32); }} void g() {{ use(next); }}"
            );
            assert_ne!(report(&source, FIXED).verdict().0, "no-diffs", "{variables}");
        }
    }

    #[test]
    fn a_variable_that_follows_a_used_array_is_not_taken_for_its_end() {
        for variables in
            ["first[8] = {1}, summer[8] = {2}, winter[8] = {3}", "summer[8] = {2}, winter[8] = {3}, first[8] = {1}"]
        {
            let source =
                format!("void use(); static int {variables}; void f() {{ use(first); use(V ? summer : winter); }}");
            assert_ne!(report(&source, "-O2").verdict().0, "no-diffs", "{variables}");
        }
    }
}
