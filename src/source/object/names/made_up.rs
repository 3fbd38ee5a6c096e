//! The names that compilers and linkers make up: for constants, for pieces of functions, and for places in a program.

/// Names that compilers give to constants. Each is followed by a number, a hash, the content itself or its function.
const MADE_UP: [&str; 25] = [
    ".str", "str.", "anon.", "__anon_", "._anon_", "alloc_", "vtable.", "__unnamed_", "CSWTCH.", "switch.table.",
    "reltable.", "__const.", "C.", "__compound_literal.", ".compoundliteral", "__func__.", "__FUNCTION__.",
    "__PRETTY_FUNCTION__.", "__real@", "__xmm@", "__ymm@", "??_C@", "__readonlydata_", "OBJC_SELECTOR_REFERENCES_",
    "OBJC_CLASSLIST_REFERENCES_",
];

/// To avoid a fault of the Cortex-A53, a linker moves a load that lands near the end of a page into one of these.
pub fn is_erratum_patch(spelling: &[u8]) -> bool {
    spelling == b"e843419" || spelling.starts_with(b"__CortexA53843419")
}

/// Whether a function is one that a linker adds where the layout calls for it.
pub fn is_linker_stub(spelling: &[u8]) -> bool {
    // ld calls a long jump to `f` `__f_veneer`, and lld something like `__Thumbv7ABSLongThunk_f`.
    let is_llds = [&b"__Thumb"[..], b"__ARM", b"__AArch64"].iter().any(|start| spelling.starts_with(start))
        && memchr::memmem::find(spelling, b"Thunk_").is_some();
    is_erratum_patch(spelling) || is_llds || spelling.starts_with(b"__") && spelling.ends_with(b"_veneer")
}

pub fn is_made_up(spelling: &[u8]) -> bool {
    let rest = MADE_UP.iter().find_map(|start| spelling.strip_prefix(start.as_bytes()));
    // `alloc_table` is a name that a person gave.
    rest.is_some_and(|rest| !spelling.starts_with(b"alloc_") || rest.len() >= 32)
}

/// The name of the function that a part was split from: one such as `parse.cold.1`, or on Windows a `catch` block.
pub fn owner_of_cold_part(spelling: &[u8]) -> Option<&[u8]> {
    if spelling.starts_with(b"?catch$") || spelling.starts_with(b"?dtor$") {
        return spelling[memchr::memchr(b'@', spelling)?..].strip_prefix(b"@?0?")?.strip_suffix(b"@4HA");
    }
    // MSVC gives the body of a `catch` block a second name. In 32-bit code, these have lost an underscore by now.
    if let Some(rest) = spelling.strip_prefix(b"__catch$").or_else(|| spelling.strip_prefix(b"_catch$")) {
        return Some(&rest[..memchr::memrchr(b'$', rest)?]);
    }
    let numbered = memchr::memrchr(b'.', spelling).filter(|&dot| spelling[dot + 1..].iter().all(u8::is_ascii_digit));
    let stem = &spelling[..numbered.unwrap_or(spelling.len())];
    // The other two are from clang's `-fbasic-block-sections`.
    [&b".cold"[..], b".__part", b".eh"].into_iter().find_map(|suffix| stem.strip_suffix(suffix))
}

/// A key that sorts numbered parts by number, since a linker may reorder them. `catch` blocks have none.
pub fn order_of_cold_part(spelling: &[u8]) -> Option<(usize, &[u8])> {
    spelling.contains(&b'.').then_some((spelling.len(), spelling))
}

/// The name of the method that one of NativeAOT's exception handlers is in: `Run` for `_fram1_Run`.
pub fn owner_of_handler(spelling: &[u8]) -> Option<&[u8]> {
    let numbered = spelling.strip_prefix(b"_").unwrap_or(spelling).strip_prefix(b"fram")?;
    let digits = numbered.iter().take_while(|byte| byte.is_ascii_digit()).count();
    (digits > 0).then(|| &numbered[digits..])
}

/// Whether a name only labels a literal. Some compilers keep literals among the variables: gcc's `.LC3` and
/// `DW.ref._ZTIi`, clang's `constinit.3`, MSVC's `$SG3`, gfortran's `A.3.1` and OCaml's `camlShop__3`.
pub fn labels_literal(spelling: &[u8]) -> bool {
    let stem = &spelling[..spelling.iter().rposition(|byte| !byte.is_ascii_digit()).map_or(0, |last| last + 1)];
    // A static of C's that is called `A` has only one number.
    let gfortrans = stem.strip_prefix(b"A.").or_else(|| stem.strip_prefix(b"jumptable."));
    let is_numbered = matches!(gfortrans, Some([b'0'..=b'9', .., b'.']))
        || matches!(stem.strip_prefix(b"caml"), Some([b'A'..=b'Z', .., b'_', b'_'] | [b'A'..=b'Z', .., b'.']));
    let is_clangs = matches!(stem, b"l_constinit" | b"l_constinit." | b"constinit" | b"constinit.");
    [&b".LC"[..], b"$SG", b"DW.ref."].iter().any(|start| spelling.starts_with(start))
        || is_clangs
        || is_numbered && stem != spelling
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cold_parts_name_their_function() {
        assert_eq!(owner_of_cold_part(b"f.isra.0.cold"), Some(&b"f.isra.0"[..]));
        assert_eq!(owner_of_cold_part(b"f.cold.2"), Some(&b"f"[..]));
        assert_eq!(owner_of_cold_part(b"?catch$4@?0??f@@YAXXZ@4HA"), Some(&b"?f@@YAXXZ"[..]));
        assert_eq!(owner_of_cold_part(b"__catch$??$f@H@@YAXXZ$0"), Some(&b"??$f@H@@YAXXZ"[..]));
        assert_eq!(owner_of_cold_part(b"f.__part.3"), Some(&b"f"[..]));
        assert_eq!(owner_of_cold_part(b"f.colder"), None);
    }
}
