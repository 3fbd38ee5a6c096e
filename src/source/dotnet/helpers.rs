//! What the runtime's helpers do, as their names tell.

use crate::asm::Callee;
use crate::model::Effect;

pub const PREFIX: &str = "CORINFO_HELP_";

/// The helper's name without its prefix.
fn helper(callee: &str) -> Option<&str> {
    callee.strip_prefix(PREFIX).map(|name| name.strip_prefix("READYTORUN_").unwrap_or(name))
}

pub fn describe(callee: &str) -> Callee {
    let Some(name) = helper(callee) else { return Callee::default() };
    let effect = match name {
        "RNGCHKFAIL" => Some(Effect::BoundsChecks),
        "BOX" | "BOX_NULLABLE" => Some(Effect::Allocations),
        "DIV" | "MOD" | "UDIV" | "UMOD" | "LDIV" | "LMOD" | "ULDIV" | "ULMOD" | "DBLREM" | "FLTREM" => {
            Some(Effect::Divisions)
        }
        _ if name.starts_with("NEW") => Some(Effect::Allocations),
        _ if ["ASSIGN_REF", "ASSIGN_BYREF", "BULK_WRITEBARRIER"].iter().any(|word| name.contains(word)) => {
            Some(Effect::WriteBarriers)
        }
        _ => None,
    };
    let never_returns =
        name.starts_with("THROW") || matches!(name, "RNGCHKFAIL" | "OVERFLOW" | "RETHROW" | "FAIL_FAST");
    Callee { is_helper: true, never_returns, hides_frame_size: false, effect }
}

/// Whether its first argument is a class, a method or a field.
pub fn takes_handle(callee: &str) -> bool {
    const WORDS: [&str; 7] = ["NEW", "CAST", "ISINSTANCE", "BOX", "STATIC", "HANDLE", "INITCLASS"];
    helper(callee).is_some_and(|name| WORDS.iter().any(|word| name.contains(word)))
}

/// Whether its last argument is the address of a profile counter.
pub fn takes_probe(callee: &str) -> bool {
    helper(callee).is_some_and(|name| name.contains("PROFILE"))
}

/// Whether it is called when the stack-guard cookie is found changed.
pub fn reports_overrun(callee: &str) -> bool {
    helper(callee) == Some("FAIL_FAST")
}
