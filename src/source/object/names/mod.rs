//! Symbols' names, without the hashes and numbers that differ from one build to the next.
//!
//! The readers of profiles use [`normalize`] too, so that a function has one name wherever it is met.

pub mod callees;
mod demangle;
pub mod made_up;

use std::borrow::Cow;
use std::hash::{BuildHasher, Hash};

use sha2::{Digest, Sha256};

use demangle::{demangle, without_rust_hash};

const OUTLINED: &[u8] = b"OUTLINED_FUNCTION_";
/// Suffixes that say how an optimizer specialized a function.
const CLONES: [&str; 4] = ["isra", "constprop", "part", "specialized"];
/// Suffixes that only make a name unique.
const NUMBERINGS: [&str; 4] = ["llvm", "lto_priv", "localalias", "__uniq"];

/// What a report calls the function that a tool calls `symbol`, mangled or not. `parse.isra.0.cold` is `parse.isra`.
pub fn normalize(symbol: &str) -> String {
    let mut function = symbol;
    let mut suffixes = String::new();
    // binutils writes a suffix as ` [clone .isra.0]`, and LLVM as ` (.isra.0)`.
    while let Some((rest, suffix)) = [(" [clone .", ']'), (" (.", ')')]
        .into_iter()
        .find_map(|(open, close)| function.strip_suffix(close)?.rsplit_once(open))
    {
        function = rest;
        suffixes = format!(".{suffix}{suffixes}");
    }
    let name = format!("{function}{suffixes}");
    let shown = show(made_up::owner_of_cold_part(name.as_bytes()).unwrap_or(name.as_bytes()));
    let path = shown.rsplit_once("::h").filter(|(_, hash)| is_hash(hash.as_bytes()));
    without_crate_hashes(path.map_or(&shown, |(path, _)| path))
}

/// A normalized name without the suffixes of a clone: `parse` for `parse.constprop.isra`.
pub fn without_clone(mut name: &str) -> &str {
    while let Some((function, _)) = name.rsplit_once('.').filter(|(_, suffix)| CLONES.contains(suffix)) {
        name = function;
    }
    name
}

/// A symbol's name as a report shows it.
pub fn show(spelling: &[u8]) -> String {
    let (stem, suffixes) = split_suffixes(spelling);
    let steady = without_local_numbers(stem);
    let mut name = demangle(&steady).unwrap_or_else(|| String::from_utf8_lossy(&steady).into_owned());
    if *steady != *stem {
        name = name.replace(&format!("<lambda_{:032}>", 0), "<lambda>").replace("?A0x00000000", "?A");
    }
    for word in kept(suffixes) {
        name.push('.');
        name.push_str(&String::from_utf8_lossy(word));
    }
    printable(name.as_bytes())
}

/// Text that stays on its line.
pub fn printable(text: &[u8]) -> String {
    String::from_utf8_lossy(text).replace(char::is_control, "\u{fffd}")
}

/// Equal for the spellings of one name. It is much quicker than [`show`], except for Rust's `v0` mangling.
pub fn key(spelling: &[u8]) -> u64 {
    let (stem, suffixes) = split_suffixes(spelling);
    let stem = match stem {
        [b'_', b'R', ..] => demangle(stem).map_or(Cow::Borrowed(stem), |name| Cow::Owned(name.into_bytes())),
        _ => without_rust_hash(stem).map_or_else(|| without_local_numbers(stem), Cow::Borrowed),
    };
    kept(suffixes).fold(digest(&*stem), |key, word| digest((key, word)))
}

/// The last part of a path, since its folders may be those of the machine that built it.
pub fn file_name(path: &[u8]) -> String {
    printable(split_folders(path).1)
}

fn split_folders(path: &[u8]) -> (&[u8], &[u8]) {
    path.split_at(memchr::memrchr2(b'/', b'\\', path).map_or(0, |slash| slash + 1))
}

/// A path's folders may be those of the build's machine, so a digest stands for them.
pub fn without_folders(path: &[u8]) -> String {
    let (folders, name) = split_folders(path);
    let digest = (!folders.is_empty()).then(|| format!("#{}/", short_hash(folders)));
    format!("{}{}", digest.unwrap_or_default(), name.escape_ascii())
}

/// Eight hex digits of a hash that, unlike [`digest`], is the same in every release.
pub fn short_hash(bytes: &[u8]) -> String {
    Sha256::digest(bytes)[..4].iter().map(|byte| format!("{byte:02x}")).collect()
}

pub fn digest(value: impl Hash) -> u64 {
    foldhash::quality::FixedState::default().hash_one(value)
}

pub fn is_rust(spelling: &[u8]) -> bool {
    spelling.starts_with(b"_R") || without_rust_hash(split_suffixes(spelling).0).is_some()
}

/// Splits `parse.isra.0` into `parse` and `.isra.0`.
pub fn split_suffixes(spelling: &[u8]) -> (&[u8], &[u8]) {
    let dots = || memchr::memchr_iter(b'.', spelling);
    let end = match spelling {
        // LLVM numbers the pieces that it takes out of several functions.
        _ if spelling.starts_with(OUTLINED) => return (&spelling[..OUTLINED.len() - 1], b""),
        // Rust's older mangling has dots before its hash, and gcc has them in unnamed types and coroutines' frames.
        [b'_', b'Z' | b'R', ..] => {
            let is_in_name = |dot: usize| [&b"._anon_"[..], b".Frame"].iter().any(|it| spelling[dot..].starts_with(it));
            let after_hash = dots().chain([spelling.len()]).find(|&end| without_rust_hash(&spelling[..end]).is_some());
            after_hash.or_else(|| dots().find(|&dot| !is_in_name(dot)))
        }
        _ => {
            let is_suffix = |word: &[u8]| is_numbering(word) || CLONES.iter().any(|clone| clone.as_bytes() == word);
            let word_after = |dot: usize| spelling[dot + 1..].split(|&byte| byte == b'.').next().unwrap_or_default();
            dots().rev().take_while(|&dot| dot > 0 && is_suffix(word_after(dot))).last()
        }
    };
    spelling.split_at(end.unwrap_or(spelling.len()))
}

fn kept(suffixes: &[u8]) -> impl Iterator<Item = &[u8]> {
    suffixes.split(|&byte| byte == b'.').filter(|word| !word.is_empty() && !is_numbering(word))
}

fn is_numbering(word: &[u8]) -> bool {
    let is_number = !word.is_empty() && word.iter().all(u8::is_ascii_digit);
    is_number || is_hash(word) || NUMBERINGS.iter().any(|numbering| numbering.as_bytes() == word)
}

fn is_hash(word: &[u8]) -> bool {
    word.len() >= 16 && word.iter().all(u8::is_ascii_hexdigit)
}

/// `core[1f2e3d4c5b6a7988]::ptr` is `core::ptr`.
fn without_crate_hashes(name: &str) -> String {
    let mut pieces = name.split('[');
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let is_crate_hash = |hash: &str| hash.len() >= 8 && hash.bytes().all(|byte| byte.is_ascii_hexdigit());
        match piece.split_once("]::").filter(|(hash, _)| is_crate_hash(hash)) {
            Some((_, rest)) => plain.extend(["::", rest]),
            None => plain.extend(["[", piece]),
        }
    }
    plain
}

/// A C++ name without what an edit elsewhere, or another folder, would change in it.
fn without_local_numbers(stem: &[u8]) -> Cow<'_, [u8]> {
    match stem {
        [b'_', b'Z', ..] => without_type_numbers(stem),
        _ if stem.contains(&b'?') => without_msvc_hashes(stem),
        _ => Cow::Borrowed(stem),
    }
}

/// MSVC puts a hash of the source's path into the names of anonymous namespaces and lambdas. This zeroes its digits.
fn without_msvc_hashes(spelling: &[u8]) -> Cow<'_, [u8]> {
    let mut name = Cow::Borrowed(spelling);
    for (mark, length) in [(&b"?A0x"[..], 8), (b"<lambda_", 32)] {
        for start in memchr::memmem::find_iter(spelling, mark).map(|at| at + mark.len()) {
            if spelling.get(start..start + length).is_some_and(|hash| hash.iter().all(u8::is_ascii_hexdigit)) {
                name.to_mut()[start..start + length].fill(b'0');
            }
        }
    }
    name
}

/// Drops the numbers that run through a whole file: clang's for lambdas (`$_2`), gcc's for types (`._anon_75`).
fn without_type_numbers(spelling: &[u8]) -> Cow<'_, [u8]> {
    let mut name = Vec::new();
    let mut copied = 0;
    for at in memchr::memchr2_iter(b'$', b'.', spelling) {
        let Some(mark) = ["$_", "._anon_"].into_iter().find(|mark| spelling[at..].starts_with(mark.as_bytes())) else {
            continue;
        };
        // Each word of a mangled name follows its length.
        let digits = spelling[at + mark.len()..].iter().take(6).take_while(|byte| byte.is_ascii_digit()).count();
        let mut lengths = (mark.len() + 1..=mark.len() + digits).map(|length| (length, length.to_string()));
        let before = spelling.get(copied..at).unwrap_or_default();
        if let Some((length, kept)) =
            lengths.find_map(|(length, text)| Some((length, before.strip_suffix(text.as_bytes())?)))
        {
            name.extend([kept, format!("{}{mark}", mark.len()).as_bytes()].concat());
            copied = at + length;
        }
    }
    if copied == 0 { Cow::Borrowed(spelling) } else { Cow::Owned([&name, &spelling[copied..]].concat()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_name_share_a_key_and_are_shown_alike() {
        let names = [
            ("parse.isra", ["parse.isra.0", "parse.isra.12"]),
            ("OUTLINED_FUNCTION", ["OUTLINED_FUNCTION_0", "OUTLINED_FUNCTION_12"]),
            ("run<f1()::$_>(f1()::$_)", ["_Z3runIZ2f1vE3$_2EvT_", "_Z3runIZ2f1vE4$_12EvT_"]),
            ("show<._anon_>(._anon_)", ["_Z4showI9._anon_75EvT_", "_Z4showI10._anon_100EvT_"]),
            ("parse", ["parse.llvm.8421", "parse.lto_priv.0"]),
            ("ns::f(int).part", ["_ZN2ns1fEi.part.0", "_ZN2ns1fEi.part.3"]),
            ("a::b::f", ["_ZN4a..b1f17h0123456789abcdefE", "_ZN4a..b1f17hfedcba9876543210E.llvm.77"]),
            ("demo::run", ["_RNvCs1234_4demo3run", "_RNvCsabcdefg_4demo3run.llvm.5"]),
            (
                "?$TSS0@?1??f@?A@@YAHH@Z@4HA",
                ["?$TSS0@?1??f@?A0x1234abcd@@YAHH@Z@4HA", "?$TSS0@?1??f@?A0x99999999@@YAHH@Z@4HA"],
            ),
            (
                "<lambda>::operator()(int) const",
                [
                    "??R<lambda_0123456789abcdef0123456789abcdef>@@QEBAHH@Z",
                    "??R<lambda_fedcba9876543210fedcba9876543210>@@QEBAHH@Z",
                ],
            ),
            ("`anonymous namespace'::f(int)", ["?f@?A0x1234abcd@@YAHH@Z", "?f@?A0x99999999@@YAHH@Z"]),
        ];
        let mut keys = std::collections::HashSet::new();
        for (shown, spellings) in names {
            assert_eq!(spellings.map(|spelling| show(spelling.as_bytes())), [shown; 2]);
            assert_eq!(key(spellings[0].as_bytes()), key(spellings[1].as_bytes()), "{shown}");
            assert!(keys.insert(key(spellings[0].as_bytes())), "{shown}");
        }
    }

    #[test]
    fn an_msvc_variable_is_shown_without_its_type() {
        assert_eq!(show(b"?handlers@@3PAP6AHH@ZA"), "handlers");
    }

    #[test]
    fn a_damaged_name_is_shown_as_it_is() {
        assert_eq!(show(b"??_C@_03ABCD@a?$00@"), "??_C@_03ABCD@a?$00@");
    }

    #[test]
    fn a_profiles_name_is_normalized_to_the_reports() {
        for (symbol, expected) in [
            ("_ZN2ns1fEi.isra.0.cold", "ns::f(int).isra"),
            ("ns::f(int, ...) [clone .isra.0] [clone .cold]", "ns::f(int, ...).isra"),
            ("ns::f[abi:cxx11](int) [clone .constprop.0] [clone .isra.0]", "ns::f[abi:cxx11](int).constprop.isra"),
            ("f(int) (.llvm.77)", "f(int)"),
            ("a::lower::h0123456789abcdef.llvm.8112", "a::lower"),
            ("<a[1f2e3d4c5b6a7988]::T<[u8]> as core[9a8b7c6d5e4f3a2]::Drop>::drop", "<a::T<[u8]> as core::Drop>::drop"),
            ("main.(*T[int]).run", "main.(*T[int]).run"),
            ("main.List[int].Len", "main.List[int].Len"),
            ("System.Text.Rune:Parse(int) (Tier1)", "System.Text.Rune:Parse(int) (Tier1)"),
        ] {
            assert_eq!(normalize(symbol), expected);
        }
        assert_eq!(without_clone("ns::f(int).constprop.isra"), "ns::f(int)");
    }

    #[test]
    fn cpp_names_are_whole() {
        for (symbol, expected) in [
            ("_ZN4PathC2IiEERKT_l", "Path::Path<int>(int const&, long)"),
            ("_ZN4PathC2IiEEv", "Path::Path<int>()"),
            ("_ZN4Path3C1IIiEEvT_", "Path::C1I<int>(int)"),
            ("_Z5parseIiENSt9enable_ifIXsrSt7is_sameIT_iE5valueEvE4typeEPKc", "parse<int>(...)"),
        ] {
            assert_eq!(show(symbol.as_bytes()), expected);
        }
    }
}
