//! What is particular to one linker or compiler, such as Apple's, NativeAOT or MSVC.

use crate::native::{bytes, changed, compare, compare_fixtures, shown};
use crate::support::*;

const HINTED: [&str; 6] = ["address", "field", "import", "load", "one_page_twice", "start_of_page"];

#[test]
fn a_shortened_address_is_no_diff_and_hides_no_other_target() {
    let layouts = ["hints/ignored-0", "hints/near-0", "hints/far-0"];
    for base in layouts {
        for diff in layouts {
            assert_eq!(compare_fixtures(base, diff).verdict(), ("no-diffs", 0), "{base} {diff}");
        }
        for edited in ["hints/near-1", "hints/far-1"] {
            assert_eq!(changed(&compare_fixtures(base, edited)), HINTED, "{base} {edited}");
        }
    }
}

#[test]
fn a_shortened_address_in_another_register_is_a_diff() {
    let (scratch, mut moved) = (Scratch::new(), bytes("hints/near-0"));
    // `adr` comes just before `mov x1, #1`.
    let at = memchr::memmem::find(&moved, &0xd280_0021_u32.to_le_bytes()).unwrap();
    moved[at - 4] ^= 2;
    let report = compare(&scratch, &fixture("native/hints/far-0"), scratch.write("moved", moved), &[]);
    assert_eq!(changed(&report), ["address"]);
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
    let report = compare(&scratch, scratch.write("0", base), scratch.write("1", diff), &[]);
    assert_eq!(report.verdict().0, "incomplete");
    assert_has(report.warning("uncovered-code"), &["stubs of an unknown form"]);
}

#[test]
fn a_managed_methods_constants_and_handlers_are_part_of_it() {
    for architecture in ["x86_64", "arm64"] {
        let [base, more, edited] = ["base", "more", "edited"].map(|side| format!("managed/{architecture}-{side}"));
        let report = compare_fixtures(&base, &more);
        assert_eq!((changed(&report).len(), report.counts(["only_in_base", "only_in_diff"])), (0, [0, 1]));

        assert_eq!(changed(&compare_fixtures(&base, &edited)), ["Shop__Pick", "Shop__Scale"]);
        assert_has(&shown(&base, &edited, "Shop__Scale"), &["54442d18", "3ff80000", "<RhpRethrow>"]);
        let pick = shown(&base, &edited, "Shop__Pick");
        assert_has(&pick, &["ret\n-T0 dd L1\n+T0 dd L2\n"]);
    }
}

#[test]
fn the_start_of_a_section_is_not_the_method_that_comes_first() {
    let report = compare_fixtures("managed/x86_64-base", "managed/x86_64-more");
    assert_has(report.warning("unsure-addresses"), &["Runtime__Start"]);
    assert!(!report.markdown.contains("noise"), "{}", report.markdown);
}

#[test]
fn the_first_values_of_an_array_count_where_gcc_for_windows_keeps_them_after_a_variable() {
    assert_eq!(changed(&compare_fixtures("other/mingw-5", "other/mingw-6")), ["second"]);
    assert_eq!(compare_fixtures("other/mingw-5", "other/mingw-posix").verdict(), ("no-diffs", 0));
}

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod built {
    use std::process::Command;

    use crate::native::{changed, compare};
    use crate::native_builds::{cc, changed_by_v, with_sources};

    /// `greet` uses the first text, which `V` changes, and `part` uses the one before it.
    fn texts(section: &str, labels: [&str; 2], directive: &str) -> String {
        let [first, second] = labels;
        format!(
            "#if V\n#define TEXT \"good evening\"\n#else\n#define TEXT \"good morning\"\n#endif
            .text\n.globl main\nmain: ret\ngreet: lea {first}(%rip), %rax\nret\npart: lea {second}(%rip), %rax\nret
            .section {section}\nnamed: .quad 0\n{second}: {directive} \"farewell\"\n{first}: {directive} TEXT\n"
        )
    }

    #[test]
    fn numbered_literals_count_by_their_content() {
        for (section, labels) in [
            (".rodata", ["__anon_7", "__anon_8"]),
            (".rodata", ["A.1.0", "A.2.1"]),
            (".data", ["jumptable.1.0", "A.2.1"]),
            (".data", ["camlShop__1", "camlShop__2"]),
            (".data", ["constinit.1", "constinit"]),
        ] {
            let scratch = with_sources(&[("s.S", &texts(section, labels, ".asciz"))]);
            for flags in ["-c", "-pie"] {
                assert_eq!(changed_by_v(&scratch, flags, &["s.S"]), ["greet"], "{section} {flags}");
            }
        }
    }

    #[test]
    fn a_selector_or_class_of_objective_c_counts_by_what_it_points_at() {
        for label in ["OBJC_SELECTOR_REFERENCES_", "OBJC_CLASSLIST_REFERENCES_$_"] {
            let source = format!(
                "#if V\n#define TEXT \"stop\"\n#else\n#define TEXT \"start\"\n#endif
                .text\nsend: mov {label}(%rip), %rsi\nret\nother: mov {label}.2(%rip), %rsi\nret
                .section .data.rel.ro\n{label}: .quad .L1\n{label}.2: .quad .L2
                .section .rodata\n.L1: .asciz TEXT\n.L2: .asciz \"reset\"\n"
            );
            assert_eq!(changed_by_v(&with_sources(&[("s.S", &source)]), "-c", &["s.S"]), ["send"], "{label}");
        }
    }

    #[test]
    fn an_unnamed_block_that_is_copied_from_among_the_variables_counts_by_its_content() {
        let source = ".text\n.globl main\nmain: ret\nfill: lea .L1(%rip), %rsi\nmov $16, %edx\ncall memcpy@PLT\nret
            .data\nnamed: .quad 0\n.size named, 8\n.L1: .long 1, 2, 3, 4 + V\n";
        for flags in ["-c", "-pie"] {
            assert_eq!(changed_by_v(&with_sources(&[("s.S", source)]), flags, &["s.S"]), ["fill"], "{flags}");
        }
    }

    #[test]
    fn a_zero_at_the_end_of_a_rust_constant_counts_and_is_shown() {
        let source = "_ZN4shop4name17h1000000000000000E: lea .L1(%rip), %rax\nret
            .section .rodata.name\n.L1: .ascii \"label\"\n.fill V\n";
        let scratch = with_sources(&[("s.S", source)]);
        assert_eq!(changed_by_v(&scratch, "-c", &["s.S"]), ["shop::name"]);
        let markdown = compare(&scratch, "0", "1", &[]).markdown;
        assert!(markdown.contains(r#"<"label">"#) && markdown.contains(r#"<"label\x00">"#), "{markdown}");
    }

    #[test]
    fn another_instance_of_an_imported_rust_function_is_a_diff_or_unsure_if_the_caller_was_rehashed_too() {
        let call = |caller, callee| {
            format!("_ZN3app4user17h{caller}000000000000000E: jmp _ZN4shop4size17h{callee}000000000000000E")
        };
        for (caller, callee, expected, verdict) in
            [(1, 2, &["app::user"][..], "diffs"), (2, 2, &[], "incomplete"), (2, 1, &[], "no-diffs")]
        {
            let source = format!("#if V\n{}\n#else\n{}\n#endif\n", call(caller, callee), call(1, 1));
            let scratch = with_sources(&[("s.S", &source)]);
            assert_eq!(changed_by_v(&scratch, "-c", &["s.S"]), expected);
            assert_eq!(compare(&scratch, "0", "1", &[]).verdict().0, verdict);
        }
    }

    #[test]
    fn another_encoding_is_a_diff_though_the_function_also_moved() {
        for padding in ["", ".p2align 4"] {
            let source = format!(
                ".fill 4 * V, 1, 0x90\n.type f, @function\nf:\n#if V\n.byte 0x05, 1, 0, 0, 0\n#else\nadd $1, %eax\n#endif
                {padding}\nret\n.size f, . - f\n"
            );
            assert_eq!(changed_by_v(&with_sources(&[("s.S", &source)]), "-c", &["s.S"]), ["f"], "{padding}");
        }
    }

    #[test]
    fn a_variable_without_a_size_covers_nothing_of_the_next_section() {
        let source = "f: lea end-8(%rip), %rax\nret\n.data\n.globl counter\ncounter: .long 0
            .section .rodata\n.ascii \"one \"\n.byte 'a' + V, 'b', 'c', 0\n.globl end\nend: .byte 0\n";
        let scratch = with_sources(&[("s.S", source)]);
        changed_by_v(&scratch, "-c", &["s.S"]);
        assert_eq!(compare(&scratch, "0", "1", &[]).verdict().0, "incomplete");
    }

    #[test]
    fn a_link_counts_only_if_it_leads_to_another_file_on_one_side() {
        let scratch = with_sources(&[("s.S", "f: mov $V, %eax\nret\n")]);
        changed_by_v(&scratch, "-c", &["s.S"]);
        for (folder, files, target) in [("base", "01", "a"), ("relinked", "01", "b"), ("edited", "11", "a")] {
            let folder = scratch.path(folder);
            std::fs::create_dir(&folder).unwrap();
            for (from, to) in files.chars().zip(["a.o", "b.o"]) {
                std::fs::copy(scratch.path(&from.to_string()), folder.join(to)).unwrap();
            }
            std::os::unix::fs::symlink(format!("{target}.o"), folder.join("current.o")).unwrap();
        }
        for diff in ["relinked", "edited"] {
            assert_eq!(changed(&compare(&scratch, "base", diff, &[])), ["f"], "{diff}");
        }
    }

    #[test]
    fn a_literal_that_is_reached_through_the_got_counts_whole() {
        let source = texts(".rodata", ["__anon_7", "__anon_8"], ".asciz").replace("\"good", "\"a very good");
        let scratch = with_sources(&[("s.S", &source.replace("lea __anon_7", "mov __anon_7@GOTPCREL"))]);
        for flags in ["-c", "-pie -Wl,--no-relax"] {
            assert_eq!(changed_by_v(&scratch, flags, &["s.S"]), ["greet"], "{flags}");
        }
    }

    #[test]
    fn a_string_that_msvc_keeps_among_the_variables_counts_by_its_content() {
        let source = texts(".data", ["\"$SG1\"", "\"$SG2\""], ".asciz");
        assert_eq!(changed_by_v(&with_sources(&[("s.S", &source)]), "-c", &["s.S"]), ["greet"]);
    }

    /// A function with a switch. Its table comes in the `middle`, or after the `end` that its size gives it.
    fn switch(middle: &str, end: &str) -> String {
        format!(
            "#if V\n#define CALLEE puts\n#else\n#define CALLEE free\n#endif
            #define TABLE .Ltable: .long .Lone - .Ltable, .Ltwo - .Ltable
            .text\n.globl main\n.type main, @function
            main: lea .Ltable(%rip), %rdx\nmovslq (%rdx,%rdi,4), %rax\nadd %rdx, %rax\njmp *%rax\n{middle}
            .Lone: call CALLEE@PLT\n.Ltwo: ret\n.size main, . - main\n{end}\n"
        )
    }

    #[test]
    fn code_goes_on_after_a_jump_table_and_a_table_after_the_code_is_covered() {
        for source in [switch("TABLE", ""), switch("", "TABLE")] {
            let scratch = with_sources(&[("s.S", &source)]);
            assert_eq!(changed_by_v(&scratch, "-pie", &["s.S"]), ["main"]);
            let report = compare(&scratch, "0", "1", &[]);
            assert_eq!(report.verdict().0, "diffs");
            assert!(report.markdown.contains("+         call     <puts>"), "{}", report.markdown);
        }
    }

    #[test]
    fn a_twin_that_calls_another_namesake_is_a_diff_though_those_differ_only_in_their_callees() {
        let source = ".text
            #if V\n#define CHOSEN middle.2\n#else\n#define CHOSEN middle.1\n#endif
            leaf.1: inc %eax\nret\nleaf.2: dec %eax\nret\nmiddle.1: call leaf.1\nret\nmiddle.2: call leaf.2\nret
            top.1: call CHOSEN\nret\ntop.2: call middle.2\nret\n";
        assert_eq!(changed_by_v(&with_sources(&[("s.S", source)]), "-c", &["s.S"]), ["top"]);
    }

    #[test]
    fn a_thread_local_that_nothing_defines_is_no_diff_when_the_others_move() {
        let source = r#"extern __thread int absent __attribute__((weak, visibility("hidden"))); __thread int present = 1;
            const char filler[4096 + 8000 * V] = { 1 }; int main() { return absent + present; }"#;
        let changed = changed_by_v(&with_sources(&[("s.c", source)]), "-O2 -fno-pie -no-pie", &["s.c"]);
        assert!(changed.is_empty(), "{changed:?}");
    }

    #[test]
    fn a_call_to_an_instance_in_another_member_is_told_from_one_to_its_namesake() {
        let [one, two] = ['1', '2'].map(|hash| format!("_ZN4shop4show17h{hash}000000000000000E"));
        let scratch = with_sources(&[
            ("one.s", &format!(".globl {one}\n{one}: inc %eax\nret\n")),
            ("two.s", &format!(".globl {two}\n{two}: dec %eax\nret\n")),
            ("user.S", &format!("user:\n#if V\njmp {two}\n#else\njmp {one}\n#endif\n")),
        ]);
        for v in ["0", "1"] {
            cc(&scratch, "-c", &[&format!("-DV={v}"), "one.s", "two.s", "user.S"]);
            let ar =
                Command::new("ar").current_dir(scratch.path("")).args(["rc", v, "one.o", "two.o", "user.o"]).status();
            assert!(ar.unwrap().success());
        }
        assert_eq!(changed(&compare(&scratch, "0", "1", &[])), ["user"]);
    }

    #[test]
    fn a_static_program_may_call_a_weak_function_that_nothing_defines() {
        let source = "void absent() __attribute__((weak)); int main() { if (absent) absent(); return V; }";
        let scratch = with_sources(&[("s.c", source)]);
        assert_eq!(changed_by_v(&scratch, "-O2 -static-pie", &["s.c"]), ["main"]);
        assert_eq!(compare(&scratch, "0", "1", &[]).verdict().0, "diffs");
    }

    #[test]
    fn a_string_of_go_ends_where_the_next_starts() {
        let source = texts(".rodata", [".L1", ".L2"], ".ascii") + ".byte 0\n.section .gopclntab, \"a\"\n.quad 0\n";
        assert_eq!(changed_by_v(&with_sources(&[("s.S", &source.replace("named:", ""))]), "-pie", &["s.S"]), ["greet"]);
    }
}
