//! What well-known functions do, as their names tell: those of C, C++, Rust and NativeAOT.

use crate::asm::Callee;
use crate::model::Effect;

const ALLOCATORS: &[&str] = &[
    "malloc", "calloc", "realloc", "reallocarray", "aligned_alloc", "posix_memalign", "strdup", "strndup",
    "operator new", "operator new[]", "__cxa_allocate_exception", "__rust_alloc", "__rust_alloc_zeroed",
    "__rust_realloc", "exchange_malloc",
];
const FAILED_BOUNDS_CHECKS: &[&str] = &[
    "panic_bounds_check", "slice_index_fail", "slice_start_index_len_fail", "slice_end_index_len_fail",
    "slice_index_order_fail", "__throw_out_of_range", "__throw_out_of_range_fmt", "_Xout_of_range",
];
const DIVISIONS: &[&str] = &[
    "__divdi3", "__udivdi3", "__moddi3", "__umoddi3", "__divti3", "__udivti3", "__modti3", "__umodti3", "__divtf3",
    "__divsi3", "__udivsi3", "__modsi3", "__umodsi3", "__aeabi_idiv", "__aeabi_uidiv", "__aeabi_idivmod",
    "__aeabi_uidivmod", "__aeabi_ldivmod", "__aeabi_uldivmod", "__aeabi_fdiv", "__aeabi_ddiv", "_alldiv", "_aulldiv",
    "_allrem", "_aullrem",
];
const NEVER_RETURN: &[&str] = &[
    "abort", "exit", "_exit", "_Exit", "longjmp", "_longjmp", "siglongjmp", "__longjmp_chk", "__assert_fail",
    "__assert_rtn", "__stack_chk_fail", "__stack_chk_fail_local", "__chk_fail", "__cxa_throw", "__cxa_rethrow",
    "__cxa_end_cleanup", "__cxa_bad_cast", "__cxa_call_unexpected", "__cxa_call_terminate",
    "__cxa_throw_bad_array_new_length", "__clang_call_terminate", "_CxxThrowException", "_Unwind_Resume", "RhpThrowEx",
    "RhpRethrow", "std::terminate", "std::__glibcxx_assert_fail", "std::process::exit", "std::process::abort",
    "core::option::unwrap_failed", "core::option::expect_failed", "core::result::unwrap_failed",
    "core::str::slice_error_fail", "alloc::alloc::handle_alloc_error", "alloc::raw_vec::handle_error",
    "alloc::raw_vec::capacity_overflow",
];
/// They touch each page of a large frame. On 32-bit Windows they also take the frame.
const STACK_PROBES: &[&str] = &["__chkstk", "_chkstk", "___chkstk_ms", "__chkstk_darwin", "__rust_probestack"];
/// Other functions that a compiler calls by itself: x86's thunk for the program counter, sanitizers and `-ftrapv`.
const HELPER_PREFIXES: &[&str] =
    &["__x86.get_pc_thunk", "__asan_", "__msan_", "__tsan_", "__ubsan_", "__addv", "__subv", "__mulv"];

pub fn describe(symbol: &str) -> Callee {
    if symbol.starts_with(['"', '{']) {
        return Callee::default();
    }
    let path = &*plain_path(symbol);
    let last = path.rsplit("::").next().unwrap_or_default();
    // A method may well be called `realloc`.
    let is_free = path == last || ["std::", "core::", "alloc::", "__rustc::"].iter().any(|root| path.starts_with(root));
    let runtime = path.strip_prefix("Rhp").unwrap_or_default();
    let thrown = path.split_once("_ThrowHelpers__Throw").map(|(_, exception)| exception);
    let effect = match () {
        () if is_free && ALLOCATORS.contains(&last) || runtime.starts_with("New") => Some(Effect::Allocations),
        () if is_free && FAILED_BOUNDS_CHECKS.contains(&last) => Some(Effect::BoundsChecks),
        () if thrown == Some("IndexOutOfRangeException") => Some(Effect::BoundsChecks),
        () if runtime.contains("AssignRef") => Some(Effect::WriteBarriers),
        () => DIVISIONS.contains(&path).then_some(Effect::Divisions),
    };
    let never_returns = effect == Some(Effect::BoundsChecks)
        || thrown.is_some()
        || NEVER_RETURN.contains(&path)
        || path.starts_with("core::panicking::")
        || is_free && last.starts_with("__throw_");
    let hides_frame_size = STACK_PROBES.contains(&path);
    let is_added = hides_frame_size || HELPER_PREFIXES.iter().any(|stem| path.starts_with(stem));
    let is_helper = !runtime.is_empty() || effect == Some(Effect::Divisions) || is_added;
    Callee { is_helper, never_returns, hides_frame_size, effect }
}

/// The last two parts of the name, as in `vector::push_back`.
pub fn short_name(symbol: &str) -> String {
    if symbol.starts_with(['"', '{']) {
        return symbol.to_owned();
    }
    let path = plain_path(symbol);
    path[path.rmatch_indices("::").nth(1).map_or(0, |(at, _)| at + 2)..].to_owned()
}

/// A name without its type arguments, its parameters, or the way in which it is reached.
fn plain_path(symbol: &str) -> String {
    let mut rest = symbol.strip_suffix("@got").unwrap_or(symbol);
    rest = rest.strip_prefix("__imp_").unwrap_or(rest);
    let mut path = String::new();
    let mut depth = 0_u32;
    // Rust's `<Vec<T> as Drop>::drop` is `Vec::drop`.
    let mut is_in_type = rest.starts_with('<');
    rest = rest.strip_prefix('<').unwrap_or(rest);
    while let Some(next) = rest.chars().next() {
        let mut length = next.len_utf8();
        match next {
            '-' if rest.starts_with("->") && !path.ends_with("operator") => length = 2,
            '<' | '>' | '(' | '-' if depth == 0 && path.trim_end_matches(['<', '>', '-']).ends_with("operator") => {
                let symbol = ["()", "<", ">", "-"].into_iter().find(|symbol| rest.starts_with(symbol));
                let symbol = symbol.filter(|&symbol| symbol != "()" || path.ends_with("operator"));
                let Some(symbol) = symbol else { break };
                path.push_str(symbol);
                length = symbol.len();
            }
            '(' if depth == 0 && !path.is_empty() && !is_in_type && !path.ends_with(':') => break,
            '<' | '(' => depth += 1,
            ' ' if depth == 0 && is_in_type && rest.starts_with(" as ") => (depth, is_in_type) = (1, false),
            '>' | ')' if depth == 0 => is_in_type = false,
            '>' | ')' => depth -= 1,
            ':' if path.is_empty() || path.ends_with("::") => {}
            _ if depth == 0 => path.push(next),
            _ => {}
        }
        rest = &rest[length..];
    }
    path.truncate(path.trim_end_matches([':', ' ']).len());
    path
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_shortened() {
        for (name, short) in [
            ("memcpy@got", "memcpy"),
            ("std::vector<int, std::allocator<int> >::push_back(int const&)", "vector::push_back"),
            ("(anonymous namespace)::parse(char const*)", "parse"),
            ("std::ostream::operator<<(int)", "ostream::operator<<"),
            ("Less::operator()(int, int) const", "Less::operator()"),
            ("<alloc::vec::Vec<fn() -> u8> as core::ops::drop::Drop>::drop", "Vec::drop"),
            ("core::ptr::drop_in_place::<alloc::string::String>", "ptr::drop_in_place"),
        ] {
            assert_eq!(short_name(name), short);
        }
    }

    #[test]
    fn well_known_callees_have_their_roles() {
        for (name, effect, never_returns) in [
            ("operator new(unsigned long)", Some(Effect::Allocations), false),
            ("__rustc::__rust_alloc@got", Some(Effect::Allocations), false),
            ("RhpNewFast", Some(Effect::Allocations), false),
            ("RhpCheckedAssignRefESI", Some(Effect::WriteBarriers), false),
            ("core::panicking::panic_bounds_check@got", Some(Effect::BoundsChecks), true),
            ("std::__throw_length_error(char const*)", None, true),
            ("Arena::realloc(void*)", None, false),
            ("\"abort\"", None, false),
        ] {
            let callee = describe(name);
            assert_eq!((callee.effect, callee.never_returns), (effect, never_returns), "{name}");
        }
    }
}
