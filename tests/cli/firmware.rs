//! Arm, Thumb and RISC-V code, from the compiled fixtures.

use crate::support::native::{EDITED, changed_names, data};
use crate::support::*;

const TARGETS: [&str; 5] = ["cortex-m4", "thumb-library", "arm-archive", "riscv32", "riscv64-library"];

fn sides(target: &str, diff: &str) -> [String; 2] {
    ["base", diff].map(|side| fixture(&format!("firmware/{target}/{side}")))
}

#[test]
fn only_edited_functions_are_listed_when_everything_moves() {
    for target in TARGETS {
        let [moved, edited] = ["moved", "edited"].map(|side| {
            let [base, diff] = sides(target, side);
            Scratch::new().diff(&[&base, &diff])
        });
        assert_eq!([moved.verdict(), edited.verdict()], [("layout-only", 0), ("diffs", 0)], "{target}");
        assert_eq!((changed_names(&moved), data(&moved)), (vec![], vec![]), "{target}");
        assert_eq!((changed_names(&edited), edited.codes()), (EDITED.to_vec(), vec![]), "{target}");
    }
}

#[test]
fn calls_strings_and_cases_are_shown_by_what_they_lead_to() {
    for (target, lines) in [
        ("cortex-m4", ["bl <puts>", "movt r0, <\"morning\">", "tbb [pc, r0], T0"]),
        ("thumb-library", ["bl <puts>", "dd <\"morning\">", "add r0, pc"]),
        ("arm-archive", ["bl <puts>", "dd <\"morning\">", "ldr r0, [pc, L"]),
        ("riscv32", ["call <puts>", "addi a0, a0, <\"morning\">", "T0 dd L"]),
        ("riscv64-library", ["call <puts>", "auipc a0, <\"morning\">", "T0 dd L"]),
    ] {
        let [base, diff] = sides(target, "edited");
        let shown = Scratch::new().run(&["diff", &base, &diff, "--method", "describe"]).out;
        assert_has(&shown.split(' ').filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" "), &lines);
    }
}
