//! Effects and loops, counted in the model of code.

use std::collections::{BTreeMap, BTreeSet};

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
    let (arm, riscv) = ("arm on Unix", "riscv64 on Unix");
    type Moved = &'static [(&'static str, i64)];
    let cases: [(&str, &str, Moved); _] = [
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
        (
            x64,
            "jae G_M000_IG02 | ret | G_M000_IG02: | mov edi, 1 | G_M000_IG03: | call CORINFO_HELP_RNGCHKFAIL | int3",
            &[("bounds-checks", 1), ("branches", 1), ("calls", 1)],
        ),
        (arm64, "stp fp, lr, [sp, #-16]! | sub sp, sp, x15, LSL #4", &[("stack-stores", 1)]),
        (x64, "call CORINFO_HELP_NEWARR_1_VC | ret", &[("allocations", 1), ("calls", 1)]),
        (
            arm64,
            "movz x1, #8 // code for CORINFO_HELP_NEWSFAST | movk x1, #9 LSL #16 | ldr x1, [x1] | blr x1",
            &[("allocations", 1), ("calls", 1)],
        ),
        (x86, "call CORINFO_HELP_CHECKED_ASSIGN_REF_EAX | ret", &[("write-barriers", 1), ("calls", 1)]),
        (x64, "call CORINFO_HELP_NEWSFAST | cmp byte ptr [rax], al | call CORINFO_HELP_THROW", &[("calls", 2)]),
        (
            x64,
            "je G_M000_IG03 | ret | G_M000_IG02: | call [A:Throw()] | int3 | G_M000_IG03: | call CORINFO_HELP_BOX | jmp G_M000_IG02",
            &[("branches", 1), ("calls", 2)],
        ),
        (
            x64,
            "vpaddd ymm0, ymm0, ymmword ptr [rdi] | mulps xmm0, xmm1 | vpmaxsd zmm0, zmm1, zmm2",
            &[("vector-instructions", 3)],
        ),
        (x64, "pxor xmm0, xmm0 | vxorps xmm0, xmm0, xmm1 | movups xmm0, [rdi] | addsd xmm0, xmm1", &[]),
        (arm64, "movi v0.4s, #0 | ld1 {v1.4s}, [x0] | fadd d0, d0, d1", &[]),
        (
            arm64,
            "G_M000_IG02: | add v0.4s, v0.4s, v1.4s | fmul v2.2d, v2.2d, v3.2d | bne G_M000_IG02",
            &[("vector-instructions", 2), ("vector-loops", 1), ("branches", 1)],
        ),
        (x64, "G_M000_IG02: | andps xmm0, xmm1 | addss xmm2, xmm0 | jne G_M000_IG02", &[("branches", 1)]),
        (
            x64,
            "G_M000_IG02: | xorps xmm0, xmm1 | pand xmm0, xmm2 | jne G_M000_IG02",
            &[("vector-instructions", 2), ("vector-loops", 1), ("branches", 1)],
        ),
        (arm, "stmdb sp!, {r4, sl, lr} | vpush {d8-d10} | sub sp, #8 | pop {r4, sl, pc}", &[("frame-bytes", 44)]),
        (arm, "bxeq lr | popne {r4, pc} | bls.w G_M000_IG01 | movs r0, #0 | bx lr", &[("branches", 3)]),
        (arm, "blle A:G() | sdivne r0, r0, r1 | bx r3", &[("calls", 1), ("divisions", 1), ("tail-calls", 1)]),
        (
            arm,
            "vadd.i32 q0, q0, q1 | vadd.f64 d0, d0, d1 | strne r0, [sp, #4]",
            &[("vector-instructions", 1), ("stack-stores", 1)],
        ),
        (
            riscv,
            "addi sp, sp, -16 | sd ra, 8(sp) | lw zero, 0(a0) | jalr zero, 0(ra)",
            &[("frame-bytes", 16), ("stack-stores", 1), ("null-checks", 1)],
        ),
        (
            riscv,
            "vle32.v v1, (a0) | vadd.vv v1, v1, v2 | remu a0, a0, a1 | ret",
            &[("vector-instructions", 1), ("divisions", 1)],
        ),
        (riscv, "jal zero, G_M000_IG02 | G_M000_IG02: | jalr a5 | jr t1", &[("calls", 1), ("tail-calls", 1)]),
        (x64, ".byte 0x62, 0xf4 | call CORINFO_HELP_NEWSFAST | ret", &[]),
        (arm64, "G_M000_IG02: | .inst 0x04a0e3e0 | bne G_M000_IG02", &[]),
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
        (x64, "push rbx | add rsp, 0xffffffffffffff80 | sub rsp, 0xffffffffffffff80", &[("frame-bytes", 136)]),
        (x64, "push rbp | and rsp, -32 | sub rsp, 64", &[]),
        (arm64, "sub sp, sp, #16 | sub x9, sp, #96 | and sp, x9, #-32", &[]),
        (arm, "push {r11,lr} | sub sp, 16 | sub sp, r11, 8", &[("frame-bytes", 24)]),
        (x86, "add esp, 0xffffff80", &[("frame-bytes", 128)]),
        (x64, "push rbp | lea rsp, [rsp-0x20] | lea rsp, [rbp-0x08]", &[("frame-bytes", 40)]),
        (x64, "push rbx | G_M000_IG02: | lea rsp, [rsp-0x80]", &[]),
        (x64, "call A:Enter() | sub rsp, 216", &[("calls", 1)]),
        (x86, "push ebx | call A:Thunk() | push esi", &[("calls", 1)]),
        (x86, "push ebp | G_M000_IG02: | push eax", &[("frame-bytes", 4)]),
        (x64, "push rbx | G_M000_IG02: | sub rsp, 4096 | jne G_M000_IG02", &[("branches", 1)]),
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
    assert!(names("arm on Unix").contains("calls") && !names("arm on Unix").contains("null-checks"));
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
        assert_has(&report.markdown, &[wanted.unwrap_or("no changed loop found")]);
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
    let checks = "cmp byte ptr [rax], al | cmp byte ptr [rbx], bl";
    let report = report("x64 on Unix", "ret", &format!("{checks} | call [A.B:Helper(int)] | ret"));
    assert_has(
        report.unfolded(),
        &["Effects</b> 2 more null checks, 1 more call", "+10 bytes: 2 more null checks, 1 more call"],
    );
    assert_has(&report.markdown, &["More calls to `B:Helper`."]);
}

#[test]
fn what_an_inlined_callee_brought_is_neither_a_cost_nor_a_saving() {
    let (calls, inlines) = ("call [A:G()] | ret", "cmp byte ptr [rax], al | call CORINFO_HELP_NEWSFAST | ret");
    assert_eq!(moved(&report("x64 on Unix", calls, inlines)), BTreeMap::new());
    assert_eq!(moved(&report("x64 on Unix", inlines, calls)), BTreeMap::new());
    assert_has(&report("x64 on Unix", calls, inlines).markdown, &["not counting what inlining may have moved"]);
    // A guarded devirtualization keeps the call, so only the JIT's count tells.
    let guarded = listing_for("x64 on Unix", "A:F()", 20, &["cmp byte ptr [rax], al", "call [A:G()]", "ret"]);
    let count = "Unix\n; 1 inlinees with PGO data; 0 single block inlinees; 0 inlinees without PGO data";
    let base = listing_for("x64 on Unix", "A:F()", 10, &["call [A:G()]", "ret"]);
    assert_eq!(moved(&report_of_pair(&base, &guarded, &[])), BTreeMap::from([("null-checks", 1)]));
    assert_eq!(moved(&report_of_pair(&base, &guarded.replacen("Unix", count, 1), &[])), BTreeMap::new());
}

#[test]
fn undecoded_bytes_are_never_the_same_instructions() {
    let report = report("x64 on Unix", ".byte 0x62, 0xf4 | ret", ".byte 0x62, 0xf5 | ret");
    assert_has(&report.markdown, &["bytes that could not be decoded"]);
    assert!(!report.markdown.contains("same instructions") && !report.markdown.contains("no changed loop found"));
}

/// The lines about loops in the account of a method whose blocks are labelled `@2:`, `@3:` and so on.
fn loop_claims(base: &str, diff: &str) -> Vec<String> {
    let markdown = report("x64 on Unix", &base.replace('@', "G_M000_IG0"), &diff.replace('@', "G_M000_IG0")).markdown;
    let claims = markdown.lines().filter(|line| !line.contains("<td")).filter_map(|line| {
        let start = ["Loop: ", "Loop at ", "Some loops "].into_iter().find_map(|start| line.find(start))?;
        Some(line[start..].to_owned())
    });
    Vec::from_iter(claims.collect::<BTreeSet<_>>())
}

#[test]
fn loops_pair_by_what_they_share_and_get_no_figures_where_that_is_unclear() {
    let counted = |label: u32, work: &str| {
        format!("@{label}: | mov eax, [rdi] | add edx, eax | {work} | inc ecx | cmp ecx, esi | jl @{label}")
    };
    let loops = |one: &str, other: &str| format!("{} | {} | ret", counted(2, one), counted(3, other));
    let (fast, slow) = ("shl edx, 1", "shl edx, 1 | cmp ecx, [rbx] | neg edx | not edx");
    let swapped = loop_claims(&loops(fast, slow), &loops(slow, "shl edx, 1 | idiv esi"));
    assert_eq!(swapped.len(), 1);
    assert_has(&swapped[0], &["Loop: 6 → 7 instructions, gains `idiv`"]);
    assert_eq!(loop_claims(&loops(fast, slow), &loops(slow, fast)), [""; 0]);
    let unclear = loop_claims(&loops("neg edx", "not edx"), &loops("shl edx, 1", "shr edx, 1"));
    assert!(unclear.len() == 1 && unclear[0].contains("unclear which became which"), "{unclear:?}");
    let unrelated = |work| loop_claims(&counted(2, fast), &format!("@2: | {work} | shl rax, 3 | not rbx | jne @2"));
    assert_has(&unrelated("imul r8, r9")[0], &["unclear which became which"]);
    assert_has(&unrelated("vpaddd ymm0, ymm0, ymm1")[0], &["Loop: now vectorized"]);
    assert_has(&loop_claims(&counted(2, fast), &loops(slow, fast))[0], &["Loop: new, with 9 instructions"]);
}

#[test]
fn an_entry_into_the_middle_of_a_nest_makes_no_loop_go() {
    let (outer, inner) = ("xor ecx, ecx | mov rdi, [rbx] | neg edx", "add edx, [rdi] | not edx");
    let nest = format!("@2: | {outer} | @3: | {inner} | @4: | inc ecx | jl @3 | dec esi | jne @2 | ret");
    let claims = loop_claims(&nest, &format!("jmp @4 | {}", nest.replace("neg", "shl")));
    assert_eq!(claims.len(), 1);
    assert_has(&claims[0], &["Loop: 9 → 9 instructions, gains `shl`, loses `neg`"]);
}

#[test]
fn work_that_moves_onto_every_trip_changes_the_loop() {
    let (spill, reload) = ("vmovsd [rbp-0x20], xmm0", "vmovsd xmm0, [rbp-0x20]");
    let (head, tail) = ("cmp [rdi], r15 | jne @4 | mulsd xmm1, xmm1", "addsd xmm0, xmm1 | dec ebx | jne @2 | ret");
    let rare = format!("@2: | {head} | @3: | {tail} | @4: | {spill} | call [A:G()] | {reload} | jmp @3");
    let always = format!("@2: | {spill} | {head} | @3: | {reload} | {tail} | @4: | call [A:G()] | jmp @3");
    assert_has(&loop_claims(&rare, &always)[0], &["10 → 10 instructions, moves `vmovsd` onto every trip"]);
    assert_has(&loop_claims(&always, &rare)[0], &["moves `vmovsd` to only some trips"]);
    let [base, diff] = [["imul ecx, esi", "idiv edi"], ["idiv edi", "imul ecx, esi"]]
        .map(|[always, rare]| format!("@2: | {always} | jne @3 | {rare} | @3: | dec ebx | jne @2 | ret"));
    assert_has(&loop_claims(&base, &diff)[0], &["moves `idiv` onto every trip, moves `imul` to only some trips"]);
}

#[test]
fn lost_vectorization_leads_the_effects() {
    let sum = |work: &str| format!("G_M000_IG02: | {work} | dec ecx | jne G_M000_IG02 | ret");
    let report = report(
        "x64 on Unix",
        &sum("movdqu xmm1, [rdi] | paddd xmm0, xmm1"),
        &sum("add eax, [rdi] | idiv esi | idiv edi"),
    );
    assert_has(report.unfolded(), &["Effects</b> 1 fewer vectorized loop, 2 more divisions"]);
    assert_has(&report.markdown, &["+10 bytes: 1 fewer vectorized loop", "4 → 5 instructions, no longer vectorized"]);
    let (vector, scalar) = ("@3: | paddd xmm0, xmm1 | jl @3", "@4: | add eax, [rdi] | dec ecx | jne @4");
    assert_has(&loop_claims(&format!("{vector} | {scalar}"), scalar)[0], &["Loop: no longer vectorized"]);
    let nest = |inner: &str| format!("@2: | neg eax | {inner} | dec esi | jne @2 | ret");
    let claims = loop_claims(&nest(&format!("{vector} | {scalar}")), &nest(scalar));
    assert_has(&claims[0], &["8 → 6 instructions, no longer vectorized"]);
}

#[test]
fn a_loop_that_only_stores_vectors_is_not_called_scalar() {
    for (target, computes, stores, scalar) in [
        ("x64 on Unix", "pmovzxbd xmm0, [rsi]", "movups xmmword ptr [rdi], xmm0", "movups xmmword ptr [rsp], xmm0"),
        ("arm64 on Unix", "uxtl v0.4s, v0.4h", "st1w {z0.s}, p0, [x0]", "str w0, [x0]"),
        ("ARM on Unix", "vadd.i32 q0, q0, q1", "vst1.32 {d0, d1}, [r0]", "vstr d0, [r0]"),
        ("RISCV64 on Unix", "vadd.vv v1, v1, v2", "vse32.v v1, (a0)", "sw a1, 0(a0)"),
    ] {
        let jump = if target.starts_with("x64") { "jne" } else { "bne" };
        let looped = |work: &str| format!("G_M000_IG02: | {work} | {jump} G_M000_IG02 | ret");
        let lost = |work| moved(&report(target, &looped(computes), &looped(work))).get("vector-loops").copied();
        assert_eq!([lost(stores), lost(scalar)], [None, Some(-1)], "{target}");
    }
}

#[test]
fn padding_after_a_jump_is_no_way_into_a_loop() {
    let nest = |padding: &str| {
        format!(
            "jmp @3 | {padding}@2: | mov rdi, [rbx] | neg edx | @3: | test edx, edx | js @3 | dec esi | jne @2 | ret"
        )
    };
    assert_eq!(loop_claims(&nest(""), &nest("align [5 bytes] | ")), [""; 0]);
}

#[test]
fn spills_are_named_as_stack_traffic_and_not_as_fewer_loads() {
    let spills = ["mov qword ptr [rbp-0x10], rax | mov rcx, qword ptr [rbp-0x10]"; 5].join(" | ");
    let report = report("x64 on Unix", "mov rax, qword ptr [rdi] | ret", &format!("{spills} | ret"));
    assert!(report.json["patterns"][0]["description"].as_str().unwrap().starts_with("more stack accesses"));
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
