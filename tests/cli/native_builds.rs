//! Builds the fixtures' sources with the machine's own compiler, which Rust needs on Linux in any case.
#![cfg(target_os = "linux")]

use std::process::Command;

use proptest::prelude::*;
use proptest::sample::subsequence;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::support::native::{changed_names, data};
use crate::support::*;

/// Each source file, with the one function that each of its edits changes.
const SOURCES: [(&str, &[&str]); 4] = [
    ("main", &["audit"]),
    ("prices", &["discount", "with_tax", "weekday"]),
    ("stock", &["clamp", "restock", "release"]),
    ("words", &["greet", "describe"]),
];

fn tool(scratch: &Scratch, line: &str, args: &[&str]) {
    let (program, flags) = line.split_once(' ').unwrap();
    let ran = Command::new(program).current_dir(scratch.path("")).args(flags.split(' ')).args(args).output().unwrap();
    assert!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr));
}

fn cc(scratch: &Scratch, flags: &str, args: &[&str]) {
    tool(scratch, &format!("cc {flags}"), args);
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
    for (seed, flags) in (1..).zip([
        "-O2 -fPIE -pie",
        "-O2 -fno-pie -no-pie",
        "-O3 -fPIC -shared",
        "-Os -ffunction-sections -fdata-sections -Wl,--gc-sections",
        "-O0",
        #[cfg(target_arch = "x86_64")]
        "-O2 -fPIE -pie -mcmodel=large",
    ]) {
        let scratch = Scratch::new();
        build(&scratch, flags, &[0, 1, 2, 3], &[], "base");
        let cases = (Just(vec![0, 1, 2, 3]).prop_shuffle(), subsequence(all.clone(), 0..4));
        // A runner counts its cases across runs, so each set of flags needs a new one, with a seed of its own.
        let outcome = TestRunner::new(Config { rng_seed: RngSeed::Fixed(seed), ..seeded(3) }).run(
            &cases,
            |(order, mut edits)| {
                build(&scratch, flags, &order, &edits, "diff");
                let report = scratch.diff(&["base", "diff"]);
                edits.sort();
                let verdicts: &[_] = if edits.is_empty() { &["no-diffs", "layout-only"] } else { &["diffs"] };
                prop_assert!(verdicts.contains(&report.verdict().0), "{}", report.headline());
                prop_assert_eq!(data(&report), [""; 0]);
                prop_assert_eq!(changed_names(&report), edits);
                Ok(())
            },
        );
        outcome.unwrap_or_else(|failure| panic!("{flags}: {failure}"));
    }
}

/// Builds the sources into `0` and `1`, with `V` defined as that number.
fn build_by_v(scratch: &Scratch, flags: &str, sources: &[&str]) {
    for v in ["0", "1"] {
        cc(scratch, flags, &[&["-w", &format!("-DV={v}"), "-o", v], sources].concat());
    }
}

fn compare_by_v(scratch: &Scratch, flags: &str, sources: &[&str]) -> Report {
    build_by_v(scratch, flags, sources);
    scratch.diff(&["0", "1"])
}

fn with_sources(sources: &[(&str, &str)]) -> Scratch {
    let scratch = Scratch::new();
    sources.iter().for_each(|(name, text)| _ = scratch.write(name, text));
    scratch
}

#[cfg(target_arch = "x86_64")]
#[test]
fn no_edit_of_the_table_is_an_all_clear() {
    let assembly = "#define BEGIN(name) .text; .globl name; .type name, @function; name:
        #define OBJECT(name, ...) .type name, @object; name: __VA_ARGS__; .size name, . - name\n";
    let scratch = with_sources(&[("m.c", "void use(const void *it) {} int main() {}")]);
    cc(&scratch, "-O2 -fPIC -c", &["m.c"]);
    let (table, mut faults) = (std::fs::read_to_string(fixture("native/edits.txt")).unwrap(), Vec::new());
    let edits = Vec::from_iter(table.split("\n== ").skip(1));
    assert!(edits.len() >= 70, "only {} edits were found", edits.len());
    for edit in edits {
        let (header, source) = edit.split_once('\n').unwrap();
        let [what, language, builds, flags, expected] = Vec::from_iter(header.split('|').map(str::trim))[..] else {
            panic!("{header}")
        };
        let prelude = if language == "c" { "void use(const void *);\n" } else { assembly };
        let file = format!("s.{language}");
        scratch.write(&file, [prelude, source, "\n"].concat());
        for build in builds.split(' ') {
            let how = match build {
                "object" => "-c",
                "pie" => "-fPIE -pie -z noexecstack m.o",
                _ => "-fno-pie -no-pie -z noexecstack m.o",
            };
            let report = compare_by_v(&scratch, format!("-O2 {how} {flags}").trim_end(), &[&file]);
            let (verdict, listed) = (report.verdict().0, [changed_names(&report), data(&report)].concat().join(" "));
            let holds = match expected {
                "any" => verdict == "diffs" || verdict == "layout-only",
                "diffs" => verdict == "diffs",
                names => verdict == "diffs" && listed == names,
            };
            faults.extend((!holds).then(|| format!("{what} ({build}): {verdict}, {listed}")));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn data_is_shown_with_its_values_and_its_size() {
    let source = r#"const int primes[] = {2, 3, 5 + V, 7}; int timeout = V ? 700000 : 30; double rate = V ? 1.25 : 0.5;
        const char *const levels[] = {"info", V ? "WARN" : "warn"}; char pool[V ? 1 << 20 : 1024];
        int one() { return 1; } int two() { return 2; } int (*const calls[])() = {one, V ? two : one}; int main() {}"#;
    let scratch = with_sources(&[("s.c", source)]);
    for flags in ["-O2 -c", "-O2 -fPIE -pie", "-O2 -fno-pie -no-pie"] {
        let report = compare_by_v(&scratch, flags, &["s.c"]);
        assert_eq!(data(&report), ["calls", "levels", "pool", "primes", "rate", "timeout"], "{flags}");
        assert_eq!(changed_names(&report), [""; 0], "{flags}");
        let values = ["-int32    2, 3, 5, 7", "+int32    700000", "+float64  1.25", "+zeros    1048576 bytes"];
        assert_has(&report.markdown, &values);
        assert_has(&report.markdown, &["-pointer  <\"warn\">", "+pointer  <two>"]);
        assert_eq!(scratch.diff(&["0", "1", "--fail-on", "ram>1000000B"]).code, 1);
        assert_eq!(scratch.diff(&["0", "1", "--fail-on", "size>100B"]).code, 0);
    }
}

#[test]
fn known_data_is_left_out_unless_the_run_changes_it_further_or_reverts_it() {
    let scratch = Scratch::new();
    for (name, [same, further, reverted]) in [("stale", [1, 1, 1]), ("main", [2, 2, 2]), ("run", [2, 3, 1])] {
        scratch.write("s.c", format!("int same = {same}, further = {further}, reverted = {reverted};"));
        cc(&scratch, "-O2 -c", &["s.c", "-o", name]);
    }
    scratch.write("known.json", scratch.diff(&["stale", "main"]).json.to_string());
    let report = scratch.diff(&["stale", "run", "--known", "known.json"]);
    assert_eq!(data(&report), ["further", "reverted"]);
    let notes = ["`further` (its values show known changes too)", "`reverted` (reverts a known change)"];
    assert_has(report.unfolded(), &notes);
    assert_eq!(scratch.diff(&["stale", "main", "--known", "known.json"]).verdict().0, "known-diffs");
}

#[test]
fn equal_loaded_bytes_are_an_all_clear_whatever_else_the_file_holds() {
    let scratch = with_sources(&[("s.c", "static int NAME[] = {1, 2}; int main(int n) { return NAME[n]; }")]);
    for (kind, other) in
        [("-pie", "-g"), ("-pie", "-s"), ("-pie", "-DNAME=other"), ("-c", "-g3"), ("-c", "-DNAME=other")]
    {
        cc(&scratch, kind, &["-O2", "-w", "s.c", "-o", "0"]);
        cc(&scratch, kind, &["-O2", "-w", "s.c", "-o", "1", other]);
        assert_eq!(scratch.diff(&["0", "1"]).verdict(), ("no-diffs", 0), "{kind} {other}");
    }
}

#[test]
fn a_payload_in_a_section_that_is_not_loaded_is_compared() {
    let scratch = with_sources(&[("s.c", "int main() {}"), ("0.py", "print(0)"), ("1.py", "print(1)")]);
    cc(&scratch, "-O2", &["s.c", "-o", "app"]);
    for name in ["pydata", ".stable_cfg"] {
        ["0", "1"].into_iter().for_each(|v| tool(&scratch, &format!("objcopy --add-section {name}={v}.py app"), &[v]));
        assert_eq!(data(&scratch.diff(&["0", "1"])), [format!("8 bytes of {name}")]);
    }
    tool(&scratch, "objcopy --add-section other=0.py app 1", &[]);
    assert_eq!(scratch.diff(&["0", "1"]).verdict().0, "diffs");
}

#[cfg(target_arch = "x86_64")]
#[test]
fn a_program_in_plain_assembly_is_for_its_system_and_may_have_a_cold_part_below_it() {
    let source = ".type f.cold, @function; f.cold: lea f.cold(%rip), %rax; ret; .size f.cold, . - f.cold
        .globl f; .type f, @function; f: add $(V), %eax; jne f.cold; ret; .size f, . - f\n";
    let report = compare_by_v(&with_sources(&[("s.S", source)]), "-nostdlib -static -Wl,-ef,--build-id=none", &["s.S"]);
    assert_eq!((changed_names(&report), report.json["platforms"][0]["name"].as_str()), (vec!["f"], Some("linux-x64")));
}

#[cfg(target_arch = "x86_64")]
#[test]
fn a_jump_table_after_a_functions_stated_end_is_part_of_it() {
    let source = ".globl f; .type f, @function; f: lea 3f(%rip), %rcx; movslq (%rcx,%rdi,4), %rax; add %rcx, %rax
        jmp *%rax; 0: inc %eax; 1: ret; .size f, . - f
        .p2align 4; 3: .long 0b + 2 * V - 3b, 1b - 3b, 0b - 3b\n";
    let report = compare_by_v(&with_sources(&[("s.S", source)]), "-nostdlib -static -Wl,-ef", &["s.S"]);
    assert_eq!((changed_names(&report), data(&report)), (vec!["f"], vec![]));
    assert_has(&report.markdown, &["-T0 ", "+T0 "]);
}

#[cfg(target_arch = "x86_64")]
#[test]
fn a_copy_of_a_switchs_jump_is_no_tail_call() {
    let source = |second: &str| {
        format!(
            ".globl f; .type f, @function; f: lea 3f(%rip), %rcx; movslq (%rcx,%rdi,4), %rax; add %rcx, %rax
        jmp *%rax; 0: add $(1 + V), %esi; {second}; inc %edi; jmp *%rax; 1: ret; .size f, . - f
        .section .rodata; 3: .long 0b - 3b, 1b - 3b, 0b - 3b\n"
        )
    };
    let compare = |second| compare_by_v(&with_sources(&[("s.S", &source(second))]), "-c", &["s.S"]).markdown;
    assert_has(&compare("movslq (%rcx,%rdi,4), %rax; add %rcx, %rax"), &["a loop changed in 1 of 1"]);
    assert!(!compare("mov (%rdx), %rax").contains("loop"), "it is not known where this jump leads");
}

#[test]
fn nothing_is_said_of_the_loops_of_a_computed_goto() {
    let source = "int f(char *pc, int a) { static void *const ops[] = {&&add, &&negate, &&end}; goto *ops[*pc++];
        add: a += 1 + V; goto *ops[*pc++]; negate: a = -a; goto *ops[*pc++]; end: return a; }
        int g(int (*next)(int), int a) { return next(a + 1 + V); }";
    for flags in ["-O2 -c -fpie", "-O2 -c -fno-pie"] {
        let report = compare_by_v(&with_sources(&[("s.c", source)]), flags, &["s.c"]);
        assert_has(&report.markdown, &["in the 1 of 2 that could be analyzed: no changed loop found"]);
    }
}

/// A program without a system, linked by a script that has these sections.
fn scripted(source: &str, flags: &str, sections: [&str; 2]) -> Report {
    let scratch = with_sources(&[("s.c", source), ("kept", "f\n")]);
    for (side, sections) in ["0", "1"].into_iter().zip(sections) {
        scratch.write("s.ld", format!("ENTRY(f) SECTIONS {{ {sections} /DISCARD/ : {{ *(.eh_frame .note*) }} }}"));
        cc(&scratch, &format!("{flags} -O1 -w -nostdlib -static -Ts.ld s.c -DV={side} -o {side}"), &[]);
    }
    scratch.diff(&["0", "1"])
}

#[test]
fn data_in_a_section_with_code_is_data() {
    let source = "#if V\n#define BANNER \"version 1.10\"\n#else\n#define BANNER \"version 1.9\"\n#endif
        const int gains[] = {1, 2, 3 + V}; int state[8 + 8 * V] = {1};
        const char *f() { return BANNER; } const char *g() { return \"unchanged\"; }
        __attribute__((section(\".fast\"))) int h(int at) { return state[at] + gains[at]; }";
    let sections = ".text 0x10000 : { *(.text*) *(.rodata*) } =0 .data 0x20000 : { *(.data*) *(.fast) }";
    let report = scripted(source, "-fno-pie", [sections; 2]);
    assert_eq!((changed_names(&report), data(&report)), (vec!["f"], vec!["gains", "state"]));
    assert_has(&report.markdown, &["<\"version 1.10\">"]);
}

#[test]
fn a_firmware_that_starts_elsewhere_or_with_something_else_has_a_diff() {
    let source = "int f() { return 1; } __attribute__((section(\".vectors\"))) void *const vectors[] = {f};";
    let [first, last] =
        ["*(.vectors) *(.text*)", "*(.text*) *(.vectors)"].map(|it| format!(".text 0x10000 : {{ {it} }}"));
    let report = scripted(source, "-fno-pie", [&first, &first.replace("0x10000", "0x14000")]);
    assert_has(&report.markdown, &["-is stored from 0x10000", "+is stored from 0x14000"]);
    let report = scripted(source, "-fno-pie", [&first, &last]);
    assert_has(&report.markdown, &["-is stored with vectors first", "+is stored with f first"]);
}

#[test]
fn a_segment_of_headers_alone_is_not_where_a_firmware_starts() {
    let script = "ENTRY(f) PHDRS { headers PT_LOAD FILEHDR PHDRS; flash PT_LOAD; ram PT_LOAD; }
        SECTIONS { . = SIZEOF_HEADERS; .text ORIGIN : { *(.text*) } :flash .data 0x80000 : AT(0x20000) { LONG(1) } :ram
        /DISCARD/ : { *(.eh_frame .note*) } }";
    let scratch = with_sources(&[("s.c", "int f(void) { return 1; }")]);
    for origin in ["0x10000", "0x14000"] {
        scratch.write("s.ld", script.replace("ORIGIN", origin));
        cc(&scratch, "-fno-pie -O1 -nostdlib -static -Ts.ld s.c -o", &[origin]);
    }
    assert_has(
        &scratch.diff(&["0x10000", "0x14000"]).markdown,
        &["-is stored from 0x10000", "+is stored from 0x14000"],
    );
}

#[test]
fn a_function_that_no_longer_runs_from_ram_is_a_diff() {
    let source = "int f() { return 1; } __attribute__((section(\".fast\"))) int erase() { return 2; }";
    let sections = ".text 0x10000 : { *(.text*) FLASH } .data 0x80000 : AT(0x20000) { LONG(1) RAM }";
    let placed = |flash, ram| sections.replace("FLASH", flash).replace("RAM", ram);
    let report = scripted(source, "-fno-pie", [&placed("", "*(.fast)"), &placed("*(.fast)", "")]);
    assert_has(&report.markdown, &["-copies erase to RAM"]);
}

#[test]
fn a_reference_to_the_end_of_a_grown_section_is_no_diff_even_without_its_symbol() {
    let source = "extern char end[]; const char text[8 + 200 * V] = {1}; char *f() { return end; }";
    let sections = ".text 0x10000 : { *(.text*) } .rodata 0x20000 : { *(.rodata*) end = .; }";
    assert_eq!(changed_names(&scripted(source, "-fpie -Wl,--retain-symbols-file=kept", [sections; 2])), [""; 0]);
}

#[cfg(target_arch = "x86_64")]
#[test]
fn sections_in_other_groups_are_no_all_clear() {
    let source = "#if V\n#define SECOND B\n#else\n#define SECOND A\n#endif
        .section .text.f, \"axG\", @progbits, A; f: ret\n.section .text.g, \"axG\", @progbits, SECOND; g: ret\n";
    assert_ne!(compare_by_v(&with_sources(&[("s.S", source)]), "-c", &["s.S"]).verdict().0, "no-diffs");
}

#[test]
fn a_new_library_or_an_executable_stack_is_a_diff_in_the_linkers_tables() {
    let scratch = with_sources(&[("s.c", "int main() {}")]);
    cc(&scratch, "-O2", &["s.c", "-o", "0"]);
    for (flags, line) in [("-Wl,--no-as-needed -lm", "+needs libm.so"), ("-z execstack", "+stack rwx")] {
        cc(&scratch, flags, &["-O2", "s.c", "-o", "1"]);
        let report = scratch.diff(&["0", "1"]);
        assert_eq!(data(&report), ["the linker's tables"]);
        assert_has(&report.markdown, &[line]);
    }
}

#[test]
fn a_name_on_both_sides_is_paired_whatever_its_aliases_and_suffixes() {
    let source = r#"#define ALIAS(name) int name(int) __attribute__((alias("first")));
        int first(int x) { return x * 3; } ALIAS(second)
        #if V
        int third(int x) { return x * 77; } int work(int x) __asm__("work.isra.0");
        #else
        ALIAS(third) int work(int x) __asm__("work.constprop.1");
        #endif
        int work(int x) { return x + V; }"#;
    let scratch = with_sources(&[("s.c", source)]);
    let report = compare_by_v(&scratch, "-O2 -c", &["s.c"]);
    assert_eq!(
        (changed_names(&report), report.counts(["only_in_base", "only_in_diff"])),
        (vec!["third", "work.isra"], [0, 0])
    );
    assert_has(&scratch.run(&["diff", "0", "1", "--method", "third"]).out, &["imul"]);
}

#[cfg(target_arch = "x86_64")]
#[test]
fn bytes_that_no_decoder_knows_give_no_instructions() {
    let source = ".type f, @function; f: inc %eax\n#if V\n.byte 0x06, 0x62, 0xf4, 0xc4\n#endif\nret; .size f, . - f\n";
    let scratch = with_sources(&[("s.S", source)]);
    let report = compare_by_v(&scratch, "-c", &["s.S"]);
    assert_has(&report.markdown, &["+         .byte    0x06, 0x62, 0xf4, 0xc4"]);
    assert!(!report.markdown.contains("hlt") && report.json["effects"].as_array().unwrap().is_empty());
    assert_has(&report.markdown, &["5 bytes not decoded"]);
}

#[test]
fn debug_information_gives_lines_and_inlining_wherever_it_is_kept() {
    let source = "#if V\n__attribute__((always_inline)) inline\n#else\n__attribute__((noinline))\n#endif
        static int mix(int x) { return x * x ^ 77; }
        int hash(int x) { return mix(x) + mix(x + 5); }";
    let scratch = with_sources(&[("src/s.c", source)]);
    let check = |what: &str| {
        let report = scratch.diff(&["0", "1"]);
        assert_has(&report.markdown, &["; src/s.c:6 in mix, inlined at src/s.c:7", "is now inlined in"]);
        assert!(!report.markdown.contains(scratch.path("").to_str().unwrap()), "{what}");
    };
    for flags in ["-c", "-c -gz -ffunction-sections", "-shared -fPIC -Wl,--build-id"] {
        build_by_v(&scratch, &format!("-O2 -g {flags}"), &["src/s.c"]);
        check(flags);
    }
    for arguments in ["--only-keep-debug 0 0.debug", "--only-keep-debug 1 1.debug", "--strip-all 0", "--strip-all 1"] {
        tool(&scratch, &format!("objcopy {arguments}"), &[]);
    }
    check("beside a stripped file");
}

#[test]
fn bytes_roll_up_by_namespace_and_generic_function() {
    let function = |name: &str| {
        format!("int {name}(int) __asm__(\"_ZN3icu4sortI{name}EEvv\"); int {name}(int x) {{ return x * x * 9; }}\n")
    };
    let source = format!("int main() {{ return V; }}\n#if !V\n{}{}#endif\n", function("i"), function("l"));
    let scratch = with_sources(&[("s.c", &source)]);
    let report = compare_by_v(&scratch, "-O2 -c -fno-ipa-icf", &["s.c"]);
    for collection in ["first", "second"] {
        scratch.collect(&["--base", "0", "--diff", "1", "--collection", collection]);
    }
    assert_has(&scratch.summarize(&["jobs"]).markdown, &[" in `first`: 2 functions removed"]);
    assert_has(report.unfolded(), &["Mostly in", "icu", "2 functions removed"]);
    assert_has(&report.markdown, &["Crate or namespace", "Generic function", "icu::sort"]);
}

#[test]
fn a_line_above_a_panic_changes_only_line_numbers() {
    let source = "#[track_caller] #[inline(never)] fn check(at: u8) { assert!(at != 7) }
        #[unsafe(no_mangle)] pub fn check_all(all: &[u8]) { for &at in all { check(at) } }";
    let scratch = Scratch::new();
    for (side, above) in [("0", ""), ("1", "// A comment.\n")] {
        scratch.write("s.rs", format!("{above}{source}"));
        tool(&scratch, "rustc --crate-type=lib --emit=obj s.rs -o", &[side]);
    }
    assert_has(&scratch.diff(&["0", "1"]).markdown, &["only the line numbers of panics", "no changed loop found"]);
}

#[test]
fn another_order_of_members_is_a_diff_where_it_gives_another_definition() {
    let scratch = with_sources(&[("s.c", "__attribute__((weak)) int chosen() { return V + 1; }")]);
    build_by_v(&scratch, "-c", &["s.c"]);
    tool(&scratch, "ar rc base.a 0 1", &[]);
    tool(&scratch, "ar rc diff.a 1 0", &[]);
    assert_has(&scratch.diff(&["base.a", "diff.a"]).markdown, &["-takes chosen from 0", "+takes chosen from 1"]);
}

#[test]
fn a_link_counts_only_if_it_leads_to_another_file_on_one_side() {
    let scratch = with_sources(&[("s.c", "int f() { return V + 1; }")]);
    build_by_v(&scratch, "-c", &["s.c"]);
    for (folder, files, target) in [("base", "01", "a"), ("relinked", "01", "b"), ("edited", "11", "a")] {
        let folder = scratch.path(folder);
        std::fs::create_dir(&folder).unwrap();
        for (from, to) in files.chars().zip(["a.o", "b.o"]) {
            std::fs::copy(scratch.path(&from.to_string()), folder.join(to)).unwrap();
        }
        std::os::unix::fs::symlink(format!("{target}.o"), folder.join("current.o")).unwrap();
    }
    for diff in ["relinked", "edited"] {
        assert_eq!(changed_names(&scratch.diff(&["base", diff])), ["f"], "{diff}");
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
    assert_eq!(changed_names(&compare_by_v(&scratch, "-O2", &["m.c", "x/u.c", "y/u.c"])), ["f", "g"]);
    cc(&scratch, "-O2", &["-DV=0", "-o", "moved", "y/u.c", "m.c", "x/u.c"]);
    assert_eq!(scratch.diff(&["0", "moved"]).verdict().0, "layout-only");
}

#[test]
fn stripped_functions_that_swap_their_constants_changed_and_their_table_did_not() {
    let source = "int a(int x) { return x * (V ? 77 : 99); } int b(int x) { return x * (V ? 99 : 77); }
        int (*volatile table[])(int) = {a, b}; int main(int n) { return table[n](n); }";
    let report = compare_by_v(&with_sources(&[("s.c", source)]), "-O2 -s", &["s.c"]);
    assert_eq!((changed_names(&report).len(), data(&report)), (2, vec![]));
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
        tool(&scratch, &format!("rustc -O s.rs {flags}"), &[]);
    }
    assert_eq!(scratch.diff(&["base", "moved"]).verdict().0, "layout-only");
    assert_eq!(changed_names(&scratch.diff(&["base", "edited"])), ["s::pick"]);
}

#[cfg(target_arch = "x86_64")]
#[test]
fn a_shorter_jump_to_the_same_target_is_layout_and_its_bytes_count_since_the_last_push() {
    let source = r#"__asm__(".text; .type f, @function; f: inc %eax; " JUMP " g; .size f, . - f; .type g, @function; g: ret");
        int main() {}"#;
    let scratch = with_sources(&[(
        "s.c",
        &format!("#if V\n#define JUMP \"jmp\"\n#else\n#define JUMP \"{{disp32}} jmp\"\n#endif\n{source}"),
    )]);
    build_by_v(&scratch, "-O2", &["s.c"]);
    let report = scratch.diff(&["0", "1", "--fail-on", "diffs"]);
    assert_eq!((report.verdict(), report.counts(["noise_only"])), (("layout-only", 1), [1]));
    scratch.write("last.json", report.json.to_string());
    let again = scratch.diff(&["1", "0", "--previous", "last.json"]);
    assert_eq!(again.json["since_previous"]["delta_bytes"], 3);
}

#[cfg(target_arch = "x86_64")]
#[test]
fn a_call_that_only_learns_its_own_address_is_no_inlining() {
    let scratch = with_sources(&[("s.c", "extern int g; int f(int a, int b) { return V ? a / b : a + g; }")]);
    let report = compare_by_v(&scratch, "-m32 -O2 -fPIC -c", &["s.c"]);
    assert_has(report.unfolded(), &["1 more division"]);
}

#[cfg(target_arch = "x86_64")]
#[test]
fn a_sanitizers_call_hides_no_lost_vector_code() {
    let scratch = Scratch::new();
    assemble(&scratch, "base", &[("f", "1: paddd %xmm1, %xmm0; jne 1b")]);
    assemble(&scratch, "diff", &[("f", "1: add %ecx, %eax; call __ubsan_handle_add; jne 1b")]);
    assert_has(scratch.diff(&["base", "diff"]).unfolded(), &["1 fewer vectorized loop"]);
}

#[cfg(target_arch = "x86_64")]
#[test]
fn a_symbol_with_mm_in_its_name_is_no_vector_register() {
    let scratch = Scratch::new();
    assemble(&scratch, "base", &[("f", "1: popcnt summary(%rip), %eax; xor command(%rip), %ecx; jne 1b")]);
    assemble(&scratch, "diff", &[("f", "1: dec %ecx; jne 1b")]);
    let report = scratch.diff(&["base", "diff"]);
    assert!(!report.markdown.contains("vector"), "{}", report.markdown);
}

#[cfg(target_arch = "x86_64")]
#[test]
fn a_function_that_both_pushes_remove_remains_though_the_baseline_changed_it() {
    let scratch = Scratch::new();
    assemble(&scratch, "then", &[("f", "inc %eax"), ("g", "neg %eax")]);
    assemble(&scratch, "now", &[("f", "inc %eax"), ("g", "not %eax")]);
    assemble(&scratch, "diff", &[("f", "inc %eax")]);
    scratch.write("last.json", scratch.diff(&["then", "diff"]).json.to_string());
    let report = scratch.diff(&["now", "diff", "--previous", "last.json"]);
    assert_has(&report.markdown, &["0 new diffs, 0 gone, 1 remaining"]);
}

#[cfg(target_arch = "x86_64")]
#[test]
fn a_frame_that_a_probe_may_take_has_no_size() {
    let scratch = Scratch::new();
    assemble(&scratch, "base", &[("f", "sub $1000, %rsp")]);
    assemble(&scratch, "diff", &[("f", "push %rbx; mov $99999, %eax; call __chkstk")]);
    let report = scratch.diff(&["base", "diff"]);
    assert!(!report.markdown.contains("frame bytes"), "{}", report.markdown);
}

#[test]
fn the_gap_up_to_a_pages_end_is_no_ram() {
    let source = r#"__asm__(".section .relro_padding, \"aw\", @nobits; .zero " SIZE "; .text"); int main() {}"#;
    let sizes = "#if V\n#define SIZE \"2048\"\n#else\n#define SIZE \"64\"\n#endif\n";
    let scratch = with_sources(&[("s.c", &format!("{sizes}{source}"))]);
    build_by_v(&scratch, "-O2", &["s.c"]);
    assert_eq!(scratch.diff(&["0", "1", "--fail-on", "ram>256B"]).code, 0);
}

#[test]
fn a_program_whose_text_is_not_stored_is_no_debug_file() {
    let scratch = Scratch::new();
    scratch.write("link.ld", "SECTIONS { .text 0x1000 (NOLOAD) : { *(.text) } .boot 0x8000 : { *(.boot) } }");
    scratch.write("a.c", "void idle(void) {} __attribute__((section(\".boot\"))) int start(void) { return V + 1; }");
    let report = compare_by_v(&scratch, "-nostdlib -static -Wl,--build-id=none -T link.ld", &["a.c"]);
    assert_eq!(report.verdict(), ("diffs", 0));
}

#[test]
fn the_limit_on_kept_diffs_makes_no_conflict() {
    let scratch = with_sources(&[("s.c", "int a[] = {V, 1}, b[] = {V, 2};\nint f(void) { return 1; }\n")]);
    build_by_v(&scratch, "-O2 -c", &["s.c"]);
    let collect = |flags: &[&str]| scratch.collect(&[&["--base", "0", "--diff", "1", "--keep-diffs"], flags].concat());
    assert_eq!(scratch.summarize(&[&collect(&["1"]), &collect(&["9"])]).verdict().0, "diffs");
}

/// Makes an object file of functions, each with its x64 instructions.
#[cfg(target_arch = "x86_64")]
fn assemble(scratch: &Scratch, file: &str, functions: &[(&str, &str)]) {
    let function =
        |(name, body): &(&str, &str)| format!(".type {name},@function\n{name}: {body}; ret\n.size {name},.-{name}\n");
    cc(scratch, "-c -o", &[file, scratch.write("f.s", functions.iter().map(function).collect::<String>())]);
}

#[test]
#[cfg(target_arch = "x86_64")]
fn a_callee_is_found_behind_a_wrapper_that_is_gone_but_not_behind_one_that_was_renamed() {
    let scratch = Scratch::new();
    let callee = ("g", "dec %eax");
    assemble(&scratch, "base", &[("f", "call w"), ("w", "call g; inc %ecx"), callee]);
    scratch.write("base.txt", "main;f 100\nmain;g 901\n");
    scratch.write("diff.txt", "main;f 1000\nmain;g 1\n");
    for (functions, code) in
        [(&[("f", "inc %eax"), callee][..], 0), (&[("f", "call v; cltq"), ("v", "call g"), callee], 1)]
    {
        assemble(&scratch, "diff", functions);
        let flags = ["--base-profile", "base.txt", "--diff-profile", "diff.txt", "--fail-on", "runtime>2%"];
        assert_eq!(scratch.diff(&[&["base", "diff"], &flags[..]].concat()).code, code);
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn samples_that_lack_a_clones_suffix_go_to_the_function_that_they_fit_best() {
    let scratch = Scratch::new();
    for (side, step) in [("base", 1), ("diff", 2)] {
        let body = format!("inc %eax; add ${step}, %eax");
        assemble(&scratch, side, &[("f", &body), ("f.constprop.0", &format!("inc %eax; {body}"))]);
    }
    let sample = |offset: u32| format!("app 7 9.000001: 1000 cpu-clock: {:x} f+{offset:#x} (/diff)\n", 0x1000 + offset);
    scratch.write("perf.txt", sample(2).repeat(99) + &sample(4));
    let code = scratch.run(&["diff", "base", "diff", "--diff-profile", "perf.txt", "--method", "constprop"]).out;
    assert_has(&code, &["99.0%"]);
}
