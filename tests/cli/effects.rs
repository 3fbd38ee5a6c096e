//! Effects and loops, counted in the model of code.

use std::collections::BTreeMap;

use crate::support::*;

fn report(target: &str, base: &str, diff: &str) -> Report {
    let side = |code: &str, bytes| listing_for(target, "A:F()", bytes, &code.split(" | ").collect::<Vec<_>>());
    report_of_pair(&side(base, 10), &side(diff, 20), &[])
}

fn moved(report: &Report) -> BTreeMap<&str, i64> {
    let all = report.json["effects"].as_array().unwrap().iter();
    all.map(|effect| (effect["name"].as_str().unwrap(), effect["net"].as_i64().unwrap()))
        .filter(|(_, net)| *net != 0)
        .collect()
}

#[test]
fn each_effect_is_counted_on_each_architecture() {
    let (x64, x86, arm64) = ("x64 on Unix", "x86 on Windows", "arm64 on Apple");
    type Moved = &'static [(&'static str, i64)];
    let cases: [(&str, &str, Moved); 20] = [
        (x64, "cmp byte ptr [rax], al | ret", &[("null-checks", 1)]),
        (x64, "cmp qword ptr [rax], rax | sete al | ret", &[]),
        (x86, "cmp dword ptr [ecx], ecx | ret", &[("null-checks", 1)]),
        (arm64, "ldrsb wzr, [x0] | ret lr", &[("null-checks", 1)]),
        (
            x64,
            "jae G_M000_IG02 | ret | G_M000_IG02: | call CORINFO_HELP_RNGCHKFAIL | int3",
            &[("bounds-checks", 1), ("branches", 1), ("calls", 1)],
        ),
        (
            arm64,
            "bhs G_M000_IG02 | ret lr | G_M000_IG02: | bl CORINFO_HELP_RNGCHKFAIL",
            &[("bounds-checks", 1), ("branches", 1), ("calls", 1)],
        ),
        (x64, "call CORINFO_HELP_NEWARR_1_VC | ret", &[("allocations", 1), ("calls", 1)]),
        (
            arm64,
            "movz x1, #8 // code for CORINFO_HELP_NEWSFAST | movk x1, #9 LSL #16 | ldr x1, [x1] | blr x1",
            &[("allocations", 1), ("calls", 1)],
        ),
        (x86, "call CORINFO_HELP_CHECKED_ASSIGN_REF_EAX | ret", &[("write-barriers", 1), ("calls", 1)]),
        (x64, "call [<unknown method>] | ret", &[("calls", 1)]),
        (x64, "tail.jmp [A:G()]", &[("tail-calls", 1)]),
        (arm64, "br x1", &[("tail-calls", 1)]),
        (x64, "lea rax, [reloc @RWD00] | jmp rax | G_M000_IG02: | ret | RWD00 dd G_M000_IG02 - G_M000_IG01", &[]),
        (x64, "idiv edx:eax, ecx | ret", &[("divisions", 1)]),
        (arm64, "udiv w0, w0, w1 | ret lr", &[("divisions", 1)]),
        (
            x64,
            "mov dword ptr [rbp-0x04], eax | cmp dword ptr [rsp+0x08], 0 | lea rax, [rbp-0x04]",
            &[("stack-stores", 1), ("stack-loads", 1)],
        ),
        (x64, "inc dword ptr [rbp-0x04]", &[("stack-stores", 1), ("stack-loads", 1)]),
        (x64, "push rbp | push rbx | sub rsp, 40 | G_M000_IG02: | sub rsp, 16", &[("frame-bytes", 56)]),
        (x86, "push ebp | sub esp, 8 | push eax | call [A:G(int)]", &[("frame-bytes", 12), ("calls", 1)]),
        (
            arm64,
            "stp fp, lr, [sp, #-0x20]! | ldr w0, [fp, #0x18]",
            &[("frame-bytes", 32), ("stack-stores", 1), ("stack-loads", 1)],
        ),
    ];
    for (target, code, wanted) in cases {
        assert_eq!(moved(&report(target, "nop", code)), BTreeMap::from_iter(wanted.iter().copied()), "{code}");
    }
}

#[test]
fn what_an_instruction_set_cannot_show_is_absent_and_not_zero() {
    let names = |target| report(target, "nop", "add a0, a0, a1").json["effects"].to_string();
    assert!(names("riscv64 on Unix").contains("calls") && !names("riscv64 on Unix").contains("null-checks"));
    let unknown = report("loongarch64 on Unix", "nop", "b G_M000_IG01");
    assert_eq!(
        (unknown.json["effects"].to_string().as_str(), unknown.json["loops"]["methods"].is_null()),
        ("[]", true)
    );
}

#[test]
fn a_loop_is_a_cycle_and_says_how_its_body_changed() {
    let nested = |inner: &str| {
        format!("G_M000_IG02: | dec esi | G_M000_IG03: | {inner} | jne G_M000_IG03 | jl G_M000_IG02 | ret")
    };
    let cold_block =
        |code: &str| format!("je G_M000_IG03 | G_M000_IG02: | ret | G_M000_IG03: | {code} | jmp G_M000_IG02");
    let throws =
        |code: &str| format!("G_M000_IG02: | {code} | call CORINFO_HELP_THROW | G_M000_IG03: | jmp G_M000_IG02");
    let switch = |code: &str| {
        format!(
            "G_M000_IG02: | lea rax, [reloc @RWD00] | jmp rax | G_M000_IG03: | {code} | jmp G_M000_IG02 | RWD00 dd G_M000_IG03 - G_M000_IG01"
        )
    };
    let hoisted = [
        "G_M000_IG02: | imul ecx, edx | dec eax | jne G_M000_IG02",
        "imul ecx, edx | G_M000_IG02: | dec eax | jne G_M000_IG02",
    ]
    .map(str::to_owned);
    for ([base, diff], wanted) in [
        ([nested("dec eax"), nested("idiv ecx | dec eax")], Some("Loop at depth 2: 2 → 3 instructions, gains `idiv`")),
        ([nested("add eax, 4"), nested("add eax, 8")], Some("2 → 2 instructions, other operands or order")),
        ([switch("inc eax"), switch("neg eax")], Some("4 → 4 instructions, gains `neg`, loses `inc`")),
        (hoisted, Some("more instructions hoisted out of loops")),
        ([nested("dec eax"), nested("dec ebx")], None),
        ([cold_block("inc eax"), cold_block("neg eax")], None),
        ([throws("inc eax"), throws("neg eax")], None),
    ] {
        let report = report("x64 on Unix", &base, &diff);
        assert_eq!(report.json["loops"]["methods"], u64::from(wanted.is_some()), "{diff}");
        assert_has(&report.markdown, &[wanted.unwrap_or("no loop changed")]);
    }
}

#[test]
fn a_look_alike_outside_a_loop_is_no_hoisted_instruction() {
    for (base, diff) in [
        ("G_M000_IG02: | add eax, [rdi] | jne G_M000_IG02", "G_M000_IG02: | jne G_M000_IG02 | add eax, [rsi]"),
        (
            "G_M000_IG02: | mov edi, ecx | dec eax | jne G_M000_IG02",
            "mov edx, ecx | G_M000_IG02: | dec eax | jne G_M000_IG02",
        ),
        (
            "xor ecx, ecx | G_M000_IG02: | dec eax | jne G_M000_IG02",
            "G_M000_IG02: | xor ebx, edx | dec eax | jne G_M000_IG02",
        ),
    ] {
        let markdown = report("x64 on Unix", base, diff).markdown;
        assert!(
            markdown.contains("Loop") && !markdown.contains("hoisted") && !markdown.contains("moved in"),
            "{markdown}"
        );
    }
}

#[test]
fn the_first_screen_names_effects_and_the_account_names_callees() {
    let report =
        report("x64 on Unix", "call [A.B:Helper(int)] | ret", "cmp byte ptr [rax], al | cmp byte ptr [rbx], bl | ret");
    assert_has(report.unfolded(), &["2 more null checks, in 1 method", "+10 bytes: 2 more null checks, 1 fewer call"]);
    assert_has(&report.markdown, &["Fewer calls to `B:Helper`."]);
}

#[test]
fn spills_are_named_as_stack_traffic_and_not_as_fewer_loads() {
    let spills = ["mov qword ptr [rbp-0x10], rax | mov rcx, qword ptr [rbp-0x10]"; 5].join(" | ");
    let report = report("x64 on Unix", "mov rax, qword ptr [rdi] | ret", &format!("{spills} | ret"));
    assert!(report.json["patterns"][0]["description"].as_str().unwrap().starts_with("more stack stores and loads"));
}

#[test]
fn another_condition_or_width_is_more_than_registers() {
    for (target, base, diff) in [
        ("arm64 on Unix", "csel w0, w1, w2, lt", "csel w0, w1, w2, gt"),
        ("x64 on Unix", "movzx eax, byte ptr [rdi]", "movzx eax, word ptr [rdi]"),
        ("x64 on Unix", "add eax, 4 | or eax, 100", "add eax, 100 | or eax, 4"),
    ] {
        assert_has(&report(target, base, diff).markdown, &["other constants or operands"]);
    }
}
