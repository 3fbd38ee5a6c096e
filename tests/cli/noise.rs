//! What differs between identical runs is hidden, and nothing else is.

use jit_report::{Collect, Summarize};
use proptest::prelude::*;
use proptest::sample::Index;

use crate::support::*;

fn noisy() -> [String; 2] {
    ["base", "diff"].map(|side| std::fs::read_to_string(fixture(&format!("noise/{side}.dasm"))).unwrap())
}

#[test]
fn identical_runs_give_no_diffs_unless_the_filter_is_off() {
    let [base, diff] = noisy();
    let report = report_of_pair(&base, &diff, &[]);
    assert_eq!((report.verdict(), report.counts(["noise_only"])), (("no-diffs", 0), [32]));
    assert_has(report.headline(), &["No diffs found", " · Set aside: the addresses in 32 methods"]);
    assert_eq!(report_of_pair(&base, &diff, &["--no-noise-filter"]).counts(["changed", "noise_only"]), [32, 0]);
}

#[derive(Debug, Clone, Copy)]
enum Mutation {
    Opcode,
    Register,
    Constant,
    ProbeOffset,
    Alias,
    Data,
}

fn address(line: &str) -> Option<u64> {
    let digits = line.strip_prefix("       mov ")?.rsplit_once(", 0x7")?.1;
    (digits.len() == 11).then(|| u64::from_str_radix(&format!("7{digits}"), 16).unwrap())
}

/// The line at `at` with one change, if it has something of that kind to change. `lines` are one method's.
fn mutate(lines: &[&str], at: usize, mutation: Mutation) -> Option<String> {
    let line = lines[at];
    let is_probe =
        |at: usize| lines.get(at + 1).is_some_and(|next| next.contains("PROFILE32")) && address(lines[at]).is_some();
    let with_address = |new: u64| Some(line.replace(&format!("{:X}", address(line)?), &format!("{new:X}")));
    let is_instruction = line.starts_with("       ") && line[7..].starts_with(char::is_lowercase);
    let changed = match mutation {
        Mutation::Opcode if is_instruction => format!("       x{}", &line[7..]),
        Mutation::Register if is_instruction && !line.contains("call") => {
            line.replacen("rdi", "r13", 1).replacen("rax", "r14", 1)
        }
        Mutation::Constant if is_instruction && !line.contains("0x7") && !line.contains("call") => {
            let end = line.trim_end_matches(']').len();
            let is_number = line[..end].rsplit([' ', '+', '-']).next()?.starts_with(|c: char| c.is_ascii_digit());
            is_number.then(|| {
                format!("{}{}{}", &line[..end - 1], if line[..end].ends_with('1') { 2 } else { 1 }, &line[end..])
            })?
        }
        Mutation::ProbeOffset if is_probe(at) && (0..lines.len()).filter(|&other| is_probe(other)).count() > 1 => {
            with_address(address(line)? + 4)?
        }
        Mutation::Alias => {
            with_address(lines.iter().filter_map(|other| address(other)).find(|&other| Some(other) != address(line))?)?
        }
        Mutation::Data if line.starts_with("RWD") => {
            line.replacen("\t0", "\t1", 1).replacen("\t7", "\t6", 1).replacen("\t3", "\t2", 1)
        }
        _ => return None,
    };
    (changed != line).then_some(changed)
}

proptest! {
    #![proptest_config(seeded(240))]

    #[test]
    fn every_mutation_of_a_noisy_listing_is_found(
        mutation in prop::sample::select(vec![Mutation::Opcode, Mutation::Register, Mutation::Constant, Mutation::ProbeOffset, Mutation::Alias, Mutation::Data]),
        place: Index,
    ) {
        let [_, diff] = noisy();
        let mut lines: Vec<&str> = diff.lines().collect();
        let (mut places, mut start) = (Vec::new(), 0);
        for method in lines.split_inclusive(|line| line.starts_with("; Total bytes")) {
            places.extend((0..method.len()).filter_map(|at| Some((start + at, mutate(method, at, mutation)?))));
            start += method.len();
        }
        let (at, line) = place.get(&places);
        lines[*at] = line;
        let scratch = Scratch::new();
        let job = Collect::listings(fixture("noise/base.dasm"), scratch.path(scratch.write("diff.dasm", lines.join("\n")))).run().unwrap();
        let shown = serde_json::to_string(&format!("+{}\n", line.trim_end())).unwrap();
        prop_assert!(job.to_json().contains(shown.trim_matches('"')), "{:?} at line {} is not shown: {}", mutation, at + 1, line);
        let summary: serde_json::Value = serde_json::from_str(&Summarize::new().job("job", job).run().to_json()).unwrap();
        prop_assert_eq!(&summary["platforms"][0]["asm"]["overall"]["changed"], 1, "at line {}: {}", at + 1, line);
    }
}

fn count_changed(target: &str, base: &[String], diff: &[String]) -> u64 {
    let side = |lines: &[String]| {
        listing_for(target, "A:F()", 40, &lines.iter().flat_map(|text| text.lines()).collect::<Vec<_>>())
    };
    report_of_pair(&side(base), &side(diff), &[]).counts(["changed"])[0]
}

#[test]
fn addresses_built_in_pieces_are_noise_and_constants_are_not() {
    let arm64: fn(u64) -> String = |n| {
        format!(
            "movz x0, #0x{:X}\nmovk x0, #0x{:X} LSL #16\nmovk x0, #0x{:X} LSL #32",
            n & 0xFFFF,
            n >> 16 & 0xFFFF,
            n >> 32
        )
    };
    let arm: fn(u64) -> String = |n| format!("movw r0, 0x{:x}\nmovt r0, 0x{:x}", n & 0xFFFF, n >> 16);
    let x86: fn(u64) -> String = |n| format!("mov ecx, 0x{n:X}");
    for (target, load, call, one, other) in [
        ("ARM64 - Unix", arm64, "bl", 0xFFFF_9AD0_CD20, 0xFFFF_5134_5510),
        ("ARM - Unix", arm, "bl", 0xF3A6_CD20, 0xE87E_5510),
        ("X86 - Windows", x86, "call", 0x07A6_CD20, 0x0B7E_5510),
    ] {
        let body = |base: u64, probe: u64, handle: u64, constant: u64| {
            let (count, new) = (format!("{call} CORINFO_HELP_COUNTPROFILE32"), format!("{call} CORINFO_HELP_NEWSFAST"));
            [
                load(base),
                count.clone(),
                load(base + probe),
                count,
                load(base + 0x9000),
                new.clone(),
                load(base + handle),
                new,
                load(constant),
                "ret".into(),
            ]
        };
        let base = body(one, 4, 0x9000, 0x1234_5679);
        assert_eq!(count_changed(target, &base, &body(other, 4, 0x9000, 0x1234_5679)), 0, "{target}");
        for diff in [
            body(other, 8, 0x9000, 0x1234_5679),
            body(other, 4, 0x9100, 0x1234_5679),
            body(other, 4, 0x9000, 0x1234_567A),
            body(other, 4, 0x9000, 0x5234_5679),
        ] {
            assert_eq!(count_changed(target, &base, &diff), 1, "{target}: {diff:?}");
        }
    }
}

#[test]
fn the_cookie_is_known_by_its_store_and_its_check() {
    let direct: fn(u64, u64) -> String = |stored, checked| {
        format!(
            "mov qword ptr [rbp-0x48], 0x{stored:X}\nnop\ncmp qword ptr [rbp-0x48], 0x{checked:X}\nje SHORT G_M000_IG01\ncall HELPER"
        )
    };
    let in_register: fn(u64, u64) -> String = |stored, checked| {
        format!(
            "mov rax, 0x{stored:X}\nmov qword ptr [rbp-8], rax\nmov rcx, 0x{checked:X}\ncmp qword ptr [rbp-8], rcx\nje G_M000_IG01\ncall HELPER"
        )
    };
    let arm64: fn(u64, u64) -> String = |stored, checked| {
        let load =
            |register, n: u64| format!("movz {register}, #0x{:X}\nmovk {register}, #{} LSL #16", n & 0xFFFF, n >> 16);
        format!(
            "{}\nstr x0, [fp, #0x18]\n{}\nldr xip1, [fp, #0x18]\ncmp xip0, xip1\nbeq G_M000_IG01\nbl HELPER",
            load("x0", stored),
            load("xip0", checked)
        )
    };
    for (target, body) in [("X64", direct), ("X64", in_register), ("ARM64", arm64)] {
        let with = |helper: &str, stored, checked| [body(stored, checked).replace("HELPER", helper)];
        let fail = "CORINFO_HELP_FAIL_FAST";
        assert_eq!(count_changed(target, &with(fail, 0x950CB, 0x950CB), &with(fail, 0xA6083, 0xA6083)), 0);
        assert_eq!(count_changed(target, &with(fail, 0x950CB, 0x950CB), &with(fail, 0xA6083, 0xA6084)), 1);
        assert_eq!(
            count_changed(target, &with("A:Other()", 0x950CB, 0x950CB), &with("A:Other()", 0xA6083, 0xA6083)),
            1
        );
    }
}

#[test]
fn where_other_addresses_stayed_put_one_that_differs_is_a_change() {
    let load =
        |name, number: u64| listing(name, 11, &[&format!("mov rdi, 0x{number:X}"), "call CORINFO_HELP_NEWSFAST"]);
    let (one, other, fixed) =
        (load("A:F()", 0x7F9A_D0A6_CD20), load("A:F()", 0x7F51_347E_5510), load("A:G()", 0x7F9A_D0A7_0000));
    assert_eq!(report_of_pair(&one, &other, &[]).counts(["changed"]), [0]);
    assert_eq!(report_of_pair(&(one + &fixed), &(other + &fixed), &[]).counts(["changed"]), [1]);
    let [mask, shorter_mask] = [0xFFFF_FFFF_FFFF, 0x7FFF_FFFF_FFFF].map(|number| load("A:F()", number));
    assert_eq!(report_of_pair(&mask, &shorter_mask, &[]).counts(["changed"]), [1]);
}

#[test]
fn a_wide_constant_is_not_hidden_among_moved_addresses() {
    let [base, diff] = noisy();
    for (one, other) in [
        (0x1FFF_FFFF_FEDF_u64, 0x1387_FFFF_B1E0_u64),
        (0x1_0000_0001, 0x2_0000_0001),
        (0x6100_7400_6100, 0x6F00_6E00_6500),
    ] {
        let using = |number| listing("A:F()", 14, &[&format!("mov rax, 0x{number:X}"), "and rax, rdi", "ret"]);
        let report = report_of_pair(&(base.clone() + &using(one)), &(diff.clone() + &using(other)), &[]);
        assert_eq!(report.counts(["changed"]), [1], "{one:X}");
    }
}

#[test]
fn a_constant_that_only_looks_like_an_address_is_a_change() {
    for (target, body, one, other) in [
        ("X64", "mov rdi, 0xN\ncall A:G(long)", "861C46800", "C92A69C000"),
        ("X64", "mov rax, 0xN\nret", "7FFFFFFFFF00", "7FFFFFFF0000"),
        ("X64", "mov rax, 0xN\nand rax, rdi", "7F12345678A0", "7F12005678A0"),
        ("X86", "push 0xN\ncall A:G(int)", "1E8480", "2DC6C0"),
        ("X86", "mov edx, 0xN\ncall CORINFO_HELP_NEWARR_1_VC", "1E8480", "2DC6C0"),
        ("X86", "mov eax, dword ptr [ecx+0xN]", "100010", "200010"),
        ("ARM", "movw r0, 0x8480\nmovt r0, 0xN\nbl A:G(int)", "1e", "2d"),
    ] {
        let with = |number: &str| [body.replace("0xN", &format!("0x{number}"))];
        assert_eq!(count_changed(target, &with(one), &with(other)), 1, "{body}");
    }
}

#[test]
fn an_address_whose_comment_names_another_handle_is_a_change() {
    let load = |address: &str, class: &str| [format!("mov rdi, 0x{address} ; {class}\ncall CORINFO_HELP_NEWSFAST")];
    assert_eq!(count_changed("X64", &load("7F9AD0A6CD20", "A.One"), &load("7F51347E5510", "A.One")), 0);
    assert_eq!(count_changed("X64", &load("7F9AD0A6CD20", "A.One"), &load("7F51347E5510", "A.Two")), 1);
}

#[test]
fn a_large_constant_is_a_change_before_every_kind_of_use() {
    const USES: [&str; 21] = [
        "add qword ptr [rdi], rcx\ncall A:G(System.String)",
        "mov qword ptr [rdi], rcx\ncall CORINFO_HELP_GET_NONGCSTATIC_BASE",
        "cmp rax, rcx\nmov rdi, rbx\ncall CORINFO_HELP_NEWSFAST",
        "jne SHORT G_M000_IG01\ncall A:G(int)",
        "sub qword ptr [rdi], rcx\ncall A:G()",
        "bt rcx, rax",
        "test rdi, rcx",
        "andn rax, rdi, rcx",
        "add rdi, rcx",
        "idiv rdx:rax, rcx",
        "imul rax, rcx",
        "shrx rax, rcx, rdi",
        "xor rax, rcx",
        "vmovq xmm0, rcx",
        "cmp rdi, rcx",
        "mov qword ptr [rdi], rcx",
        "mov eax, dword ptr [rdi+rcx]",
        "lea rax, [rdi+rcx]",
        "call A:G(long)",
        "mov rax, rcx",
        "push rcx",
    ];
    let [base, diff] = noisy();
    // Masks, a product of tens, and numbers that lie where the addresses do.
    for (one, other) in [
        (0x8000_0000_0005_u64, 0x8000_0000_4005_u64),
        (0x5AF3_107A_4000, 0xB5E6_20F4_8000),
        (0x7F12_3456_78A0, 0x7F12_0056_78A0),
    ] {
        let using = |number: u64| {
            let method = |(at, code)| {
                let code = format!("mov rcx, 0x{:X}\n{code}\nret", number + (at << 33));
                listing(&format!("A:Use{at}()"), 14, &Vec::from_iter(code.lines()))
            };
            (0_u64..).zip(USES).map(method).collect::<String>()
        };
        for (base, diff) in [("", ""), (&*base, &*diff)] {
            let report = report_of_pair(&(base.to_owned() + &using(one)), &(diff.to_owned() + &using(other)), &[]);
            assert_eq!(report.counts(["changed"]), [USES.len() as u64], "{one:X}");
        }
    }
    let pieces =
        |low: &str| [format!("movz x1, #{low}\nmovk x1, #1 LSL #16\nmovk x1, #0x8001 LSL #32\nlsr x0, x1, x0")];
    assert_eq!(count_changed("ARM64", &pieces("0x2600"), &pieces("0x600")), 1);
}

#[test]
fn a_number_that_is_only_passed_on_needs_proof_from_its_file() {
    let code = |uses: &[&str], number: u64| {
        uses.iter().zip(0..).map(|(code, at)| format!("mov rdi, 0x{:X}\n{code}", number + at * 64)).collect::<Vec<_>>()
    };
    for (uses, wanted) in [
        (&["call A:G(A.Thing)"][..], 1),
        (&["call A:G(System.String,int)"], 0),
        (&["call A:G(A.Thing)", "mov eax, dword ptr [rdi]"], 0),
        (&["add dword ptr [rdi], eax"], 0),
        (&["add eax, dword ptr [rdi]"], 0),
        (&["cmp qword ptr [rsi], rdi\nje SHORT G_M000_IG01\ncall CORINFO_HELP_CHKCASTCLASS_SPECIAL"], 0),
        (&["xor rax, rdi", "call CORINFO_HELP_NEWSFAST"], 0),
    ] {
        assert_eq!(
            count_changed("X64", &code(uses, 0x7F9A_D0A6_CD20), &code(uses, 0x7F51_347E_5510)),
            wanted,
            "{uses:?}"
        );
    }
}

#[test]
fn a_few_related_constants_pass_for_addresses_only_if_they_moved_by_whole_pages() {
    let ids = |first: u64| Vec::from_iter((0..4).map(|at| format!("mov rax, 0x{:X}\ncmp rdi, rax", first + at * 8)));
    assert_eq!(count_changed("X64", &ids(5_000_000_000), &ids(6_000_000_000)), 1);
    assert_eq!(count_changed("X64", &ids(5_000_000_000), &ids(5_000_000_000 + 244_140 * 4096)), 0);
}

#[test]
fn an_edit_that_uses_an_address_twice_does_not_outvote_the_method_that_was_left_alone() {
    let side = |yes: u64, edited: u64| {
        let using = |name: &str, numbers: [u64; 2]| {
            let [one, two] = numbers.map(|number| format!("mov rdi, 0x{number:X}"));
            listing(name, 30, &[&one, "call A:Say(System.String)", &two, "call A:Say(System.String)"])
        };
        using("A:Both()", [yes, yes + 32]) + &using("A:Edited()", [yes + edited; 2])
    };
    let report = report_of_pair(&side(0x7F9A_D0A6_CD20, 0), &side(0x7F51_347E_5D20, 32), &[]);
    assert_has(&report.markdown, &["A:Edited()"]);
    // Each method has one vote on where the address went, and in a tie both count as changed.
    assert_eq!(report.counts(["changed", "noise_only"]), [2, 0]);
}

#[test]
fn in_diffable_listings_a_comment_that_names_another_handle_is_a_change() {
    let load = |note: &str| [format!("mov rdi, 0xD1FFAB1E ; {note}\nret")];
    for (base, diff, wanted) in [("'yes'", "'no'", 1), ("A.One", "A.Two", 1), ("A.One", "A.One", 0)] {
        assert_eq!(count_changed("X64", &load(base), &load(diff)), wanted, "{diff}");
    }
}

fn allocating(name: &str, handle: u64, padding: usize) -> String {
    let comment = format!("; {}", "x".repeat(padding));
    listing(name, 11, &[&format!("mov rdi, 0x{handle:X}"), "call CORINFO_HELP_NEWSFAST", &comment])
}

#[test]
fn a_swapped_handle_is_a_change_however_many_methods_without_addresses_come_first() {
    let (one, other) = (0x7F9A_D0A6_CD20, 0x7F9A_D0B7_0000);
    let plain: String = (0..2000).map(|at| listing(&format!("A:P{at}()"), 1, &["ret"])).collect();
    let same = plain + &allocating("A:One()", one, 0) + &allocating("A:Other()", other, 0);
    let [base, diff] = [one, other].map(|handle| same.clone() + &allocating("A:Swapped()", handle, 0));
    assert_eq!(report_of_pair(&base, &diff, &[]).counts(["changed"]), [1]);
}

#[test]
fn an_address_that_went_to_two_places_is_a_change_however_far_apart_its_uses_are() {
    // 10 MiB of filler lie between the uses, so `First` is set aside as noise before the nine later methods are read.
    // They take its address to another place, so they are the change, although they are the majority.
    let side = |first: u64, shift: u64| {
        let filler = (0..20).map(|at| allocating(&format!("A:F{at}()"), 0x7F9A_D0B0_0000 + shift + at * 64, 1 << 19));
        let later = (0..9).map(|at| allocating(&format!("A:L{at}()"), 0x7F9A_D0A6_CD20 + shift, 0));
        allocating("A:First()", first + shift, 0) + &filler.chain(later).collect::<String>()
    };
    let report = report_of_pair(&side(0x7F9A_D0A6_CD20, 0), &side(0x7F9A_D0A7_0000, 0x12_3456_7000), &[]);
    assert_eq!(report.counts(["changed"]), [9]);
}

#[test]
fn what_only_resembles_noise_or_a_respelling_is_a_diff() {
    let table: Vec<_> = (0..5).map(|n| format!("mov rax, 0xN000000{n}00 | mov qword ptr [rdi+0x{n}0], rax")).collect();
    for (code, values) in [
        ("mov rax, N | mov qword ptr [rdi+0x10], rax | call [P:Restart():this]", ["0x2540BE400", "0x4A817C800"]),
        ("mov rax, N | mov qword ptr [rbx], rax | call CORINFO_HELP_ASSIGN_REF", ["0x2540BE400", "0x4A817C800"]),
        (&table.join(" | "), ["1", "2"]),
        ("call [P+<>c:<M>b__0_N(int):int:this]", ["0", "1"]),
        ("call [P:F(N)]", ["long", "nint"]),
        ("mov rdi, 0xD1FFAB1E      ; \"a ;; N\"", ["b", "c"]),
        ("mov rdi, 0xD1FFAB1E      ; gcrypt.N", ["A", "B"]),
    ] {
        let [base, diff] = values.map(|value| {
            let lines = code.replacen('N', value, if code.contains("CORINFO") { 1 } else { usize::MAX });
            listing("A:F()", 9, &lines.split(" | ").collect::<Vec<_>>())
        });
        assert_eq!(diff_of(&base, &diff, &[]).counts(["changed"]), [1], "{diff}");
    }
}

#[test]
fn arm64_has_its_loop_and_its_mask_as_diffs_and_its_address_as_noise() {
    let report = Scratch::new().diff(&[&fixture("arm64/base.dasm"), &fixture("arm64/diff.dasm")]);
    assert_eq!(report.json["platforms"][0]["name"], "linux-arm64");
    assert_eq!(report.counts(["compared", "changed", "noise_only"]), [4, 2, 1]);
    assert_eq!(native::changed_names(&report), ["Totals:IsSeparator", "Totals:Sum"]);
    assert_has(&report.markdown, &["Loop: 4 → 5 instructions"]);
}

#[test]
fn a_method_that_differs_by_noise_alone_is_shown_when_it_is_asked_for() {
    let scratch = Scratch::new();
    scratch.write("a", allocating("A:F()", 0x7F9A_D0A6_CD20, 0));
    scratch.write("b", allocating("A:F()", 0x7F12_3456_7120, 0));
    let ran = scratch.run(&["diff", "a", "b", "--method", "A:F"]);
    assert_has(&ran.out, &["-       mov rdi, 0x7F9AD0A6CD20", "+       mov rdi, 0x7F1234567120"]);
    assert_has(&ran.err, &["which is no diff"]);
}
