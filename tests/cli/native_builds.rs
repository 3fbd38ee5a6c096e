//! Builds the fixtures' sources with the machine's own compiler, which Rust needs on Linux in any case.
#![cfg(target_os = "linux")]

use std::process::Command;

use proptest::prelude::*;
use proptest::sample::subsequence;
use proptest::test_runner::TestRunner;

use crate::native::{changed, compare};
use crate::support::*;

/// Each source file, with the one function that each of its edits changes.
const SOURCES: [(&str, &[&str]); 4] = [
    ("main", &["audit"]),
    ("prices", &["discount", "with_tax", "weekday"]),
    ("stock", &["clamp", "restock", "release"]),
    ("words", &["greet", "describe"]),
];

fn cc(scratch: &Scratch, flags: &str, args: &[&str]) {
    let output = Command::new("cc").current_dir(scratch.path("")).args(flags.split(' ')).args(args).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

fn build(scratch: &Scratch, flags: &str, order: &[usize], edits: &[&str], program: &str) {
    let compile = |&at: &usize| {
        let (source, functions) = SOURCES[at];
        let own: Vec<_> = functions.iter().filter(|it| edits.contains(it)).map(|it| format!("-DEDIT_{it}")).collect();
        let (path, object) = (fixture(&format!("native/src/{source}.c")), format!("{source}{}.o", own.concat()));
        if !scratch.path(&object).exists() {
            let own: Vec<_> = own.iter().map(String::as_str).collect();
            cc(scratch, flags, &[&["-w", "-c", &path, "-o", &object], &own[..]].concat());
        }
        object
    };
    let objects: Vec<_> = order.iter().map(compile).collect();
    cc(scratch, flags, &[vec!["-o", program], objects.iter().map(String::as_str).collect()].concat());
}

#[test]
fn any_order_of_linking_shows_exactly_the_edits() {
    let all: Vec<&str> = SOURCES.iter().flat_map(|(_, functions)| *functions).copied().collect();
    for flags in [
        "-O2 -fPIE -pie",
        "-O2 -fno-pie -no-pie",
        "-O3 -fPIC -shared",
        "-Os -ffunction-sections -fdata-sections -Wl,--gc-sections",
        "-O0",
        #[cfg(target_arch = "x86_64")]
        "-O2 -fPIE -pie -mcmodel=large",
    ] {
        let scratch = Scratch::new();
        build(&scratch, flags, &[0, 1, 2, 3], &[], "base");
        let cases = (Just(vec![0, 1, 2, 3]).prop_shuffle(), subsequence(all.clone(), 0..4));
        let outcome = TestRunner::new(seeded(5)).run(&cases, |(order, mut edits)| {
            build(&scratch, flags, &order, &edits, "diff");
            let report = compare(&scratch, "base", "diff", &[]);
            edits.sort();
            prop_assert_eq!(report.verdict().0, if edits.is_empty() { "no-diffs" } else { "diffs" });
            prop_assert_eq!(changed(&report), edits);
            Ok(())
        });
        outcome.unwrap_or_else(|failure| panic!("{flags}: {failure}"));
    }
}

/// Builds the sources into `0` and `1`, with `V` defined as that number, and returns the functions that changed.
fn changed_by_v(scratch: &Scratch, flags: &str, sources: &[&str]) -> Vec<String> {
    for v in ["0", "1"] {
        cc(scratch, flags, &[&["-w", &format!("-DV={v}"), "-o", v], sources].concat());
    }
    changed(&compare(scratch, "0", "1", &[])).into_iter().map(str::to_owned).collect()
}

fn with_sources(sources: &[(&str, &str)]) -> Scratch {
    let scratch = Scratch::new();
    for (name, text) in sources {
        std::fs::create_dir_all(scratch.path(name).parent().unwrap()).unwrap();
        std::fs::write(scratch.path(name), text).unwrap();
    }
    scratch
}

const OBJECT_AND_PROGRAMS: [&str; 3] = ["-O2 -c", "-O2 -fPIE -pie", "-O2 -fno-pie -no-pie"];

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
fn a_switch_to_another_static_of_one_name_is_a_diff() {
    let source = "int *a() { static int n = 1; return &n; } int *b() { static int n = 2; return &n; }
        int c() { return V ? *a() : *b(); } int main() {}";
    let scratch = with_sources(&[("s.c", source)]);
    for flags in OBJECT_AND_PROGRAMS {
        assert_eq!(changed_by_v(&scratch, flags, &["s.c"]), ["c"], "{flags}");
    }
}

#[test]
fn a_call_to_another_namesake_is_a_diff_and_one_to_an_edited_namesake_is_not() {
    let clones = |second: &str, callee: &str| {
        format!(
            r#"#define CLONE(id, n, k) static int id(int) __asm__("g.constprop." #n); \
                __attribute__((noinline)) static int id(int x) {{ return x * k; }}
            CLONE(one, 0, 77) CLONE(two, 1, {second})
            int f(int x) {{ return one(x) + 1; }} int h(int x) {{ return two(x) + 2; }}
            int k(int x) {{ return {callee}(x) + 3; }} int main() {{}}"#
        )
    };
    let scratch = with_sources(&[
        ("switched.c", &clones("99", "(V ? one : two)")),
        ("edited.c", &clones("(V ? 99 : 111)", "two")),
    ]);
    for flags in OBJECT_AND_PROGRAMS {
        assert_eq!(changed_by_v(&scratch, flags, &["switched.c"]), ["k"], "{flags}");
        assert_eq!(changed_by_v(&scratch, flags, &["edited.c"]), ["g.constprop"], "{flags}");
    }
}

#[test]
fn statics_that_swap_their_bodies_are_a_diff_and_ones_that_swap_places_are_not() {
    let file = |caller: &str, added: &str| {
        format!(
            "__attribute__((noinline)) static int h(int x) {{ return x + {added}; }} int {caller}(int x) {{ return h(x) * 2; }}"
        )
    };
    let scratch =
        with_sources(&[("x/u.c", &file("f", "1 + V")), ("y/u.c", &file("g", "2 - V")), ("m.c", "int main() {}")]);
    assert_eq!(changed_by_v(&scratch, "-O2", &["m.c", "x/u.c", "y/u.c"]), ["f", "g"]);
    cc(&scratch, "-O2", &["-DV=0", "-o", "moved", "y/u.c", "m.c", "x/u.c"]);
    assert_eq!(compare(&scratch, "0", "moved", &[]).verdict().0, "no-diffs");
}

#[test]
fn a_switch_to_another_thread_local_at_the_same_offset_is_a_diff() {
    for field in [0, 1] {
        let source = format!(
            "#if V\n__thread int a[2], b[2];\n#else\n__thread int b[2], a[2];\n#endif
            int f() {{ return (V ? a : b)[{field}]; }} int main() {{}}"
        );
        let scratch = with_sources(&[("s.c", &source)]);
        for flags in OBJECT_AND_PROGRAMS {
            let flags = format!("{flags} -fno-toplevel-reorder");
            assert_eq!(changed_by_v(&scratch, &flags, &["s.c"]), ["f"], "{flags}, {field}");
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
fn a_switch_to_another_vtable_of_the_same_names_is_a_diff() {
    let source = r#"#[inline(never)] fn show(value: &dyn std::fmt::Debug) { println!("{value:?}") }
        #[inline(never)] fn pick(both: &(&u32, &i32)) {
            let unsigned: &&u32 = &both.0;
            let signed: &&i32 = unsafe { std::mem::transmute(unsigned) };
            if cfg!(edit) { show(signed) } else { show(unsigned) }
        }
        fn main() { let both = std::hint::black_box((&1, &2)); show(&both.0); show(&both.1); pick(&both) }"#;
    let scratch = with_sources(&[("s.rs", source)]);
    for flags in ["-o base", "-o moved -Cmetadata=other", "-o edited --cfg edit"] {
        let mut rustc = Command::new("rustc");
        assert!(
            rustc.current_dir(scratch.path("")).args(["-O", "s.rs"]).args(flags.split(' ')).status().unwrap().success()
        );
    }
    assert_eq!(compare(&scratch, "base", "moved", &[]).verdict().0, "no-diffs");
    assert_eq!(changed(&compare(&scratch, "base", "edited", &[])), ["s::pick"]);
}

#[test]
fn a_call_to_another_namesake_is_a_diff_though_both_were_edited() {
    let source = r#"#define CLONE(id, n, k) static int id(int) __asm__("g.constprop." #n); \
            __attribute__((noinline)) static int id(int x) { return x * k; }
        CLONE(one, 0, (77 + V * 2)) CLONE(two, 1, (99 + V * 2))
        int f(int x) { return one(x) + 1; } int h(int x) { return two(x) + 2; }
        int k(int x) { return (V ? one : two)(x) + 3; } int main() {}"#;
    let scratch = with_sources(&[("s.c", source)]);
    for flags in OBJECT_AND_PROGRAMS {
        assert_eq!(changed_by_v(&scratch, flags, &["s.c"]), ["g.constprop", "g.constprop", "k"], "{flags}");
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

#[cfg(target_arch = "x86_64")]
#[test]
fn a_jump_that_is_shorter_where_its_target_is_near_is_no_diff() {
    let source = r#"__asm__(".text; .type f, @function; f: inc %eax; " JUMP " g; .size f, . - f; .type g, @function; g: ret");
        int main() {}"#;
    let scratch = with_sources(&[(
        "s.c",
        &format!("#if V\n#define JUMP \"jmp\"\n#else\n#define JUMP \"{{disp32}} jmp\"\n#endif\n{source}"),
    )]);
    assert!(changed_by_v(&scratch, "-O2", &["s.c"]).is_empty());
    let report = compare(&scratch, "0", "1", &["--fail-on", "diffs"]);
    assert_eq!((report.verdict(), report.counts(["noise_only"])), (("no-diffs", 0), [1]));
}
