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

pub const OBJECT_AND_PROGRAMS: [&str; 3] = ["-O2 -c", "-O2 -fPIE -pie", "-O2 -fno-pie -no-pie"];

pub fn cc(scratch: &Scratch, flags: &str, args: &[&str]) {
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
pub fn changed_by_v(scratch: &Scratch, flags: &str, sources: &[&str]) -> Vec<String> {
    for v in ["0", "1"] {
        cc(scratch, flags, &[&["-w", &format!("-DV={v}"), "-o", v], sources].concat());
    }
    changed(&compare(scratch, "0", "1", &[])).into_iter().map(str::to_owned).collect()
}

pub fn with_sources(sources: &[(&str, &str)]) -> Scratch {
    let scratch = Scratch::new();
    for (name, text) in sources {
        std::fs::create_dir_all(scratch.path(name).parent().unwrap()).unwrap();
        std::fs::write(scratch.path(name), text).unwrap();
    }
    scratch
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
