//! The names of both sides' symbols, without the hashes and numbers that differ from one build to the next.

use std::borrow::Cow;
use std::sync::OnceLock;

use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;
use rayon::prelude::*;

use super::digest;
use super::image::{Image, Symbol, SymbolKind};
use super::sorted::Sorted;
use crate::model::{Pair, Side};

/// A name that would demangle to more than this stays mangled.
const LONGEST: usize = 1 << 14;
const OUTLINED: &[u8] = b"OUTLINED_FUNCTION_";

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct NameId(u32);

pub struct Name<'a> {
    pub spelling: &'a [u8],
    /// Equal for the spellings of one name.
    pub key: u64,
    /// In some object, archive or program, its key stands for several things.
    pub has_namesakes: bool,
    pub is_on_both_sides: bool,
    /// Demangling is slow, and most names are never shown.
    shown: OnceLock<Box<str>>,
}

impl Name<'_> {
    pub fn shown(&self) -> &str {
        self.shown.get_or_init(|| show(self.spelling).into())
    }

    pub fn is_rust(&self) -> bool {
        self.spelling.starts_with(b"_R") || without_rust_hash(self.stem()).is_some()
    }

    /// With its hash, but without the suffixes that an optimizer added.
    pub fn stem(&self) -> &[u8] {
        split_suffixes(self.spelling).0
    }

    pub fn is_mangled(&self) -> bool {
        matches!(self.spelling, [b'_', b'Z' | b'R', ..] | [b'?', ..])
    }
}

pub struct Names<'a>(Vec<Name<'a>>);

impl<'a> Names<'a> {
    /// Gives every symbol its name, and puts each image's symbols in order.
    pub fn assign(mut images: Pair<&mut [Image<'a>]>) -> Names<'a> {
        let mut spellings = IndexSet::<&[u8], foldhash::fast::RandomState>::from_iter([&b""[..]]);
        for side in Side::BOTH {
            for symbol in images[side].iter_mut().flat_map(|image| &mut image.symbols) {
                if matches!(symbol.kind, SymbolKind::Function | SymbolKind::Other) {
                    symbol.name = NameId(spellings.insert_full(symbol.spelling).0 as u32);
                }
            }
        }
        let name = |spelling| Name {
            spelling,
            key: key(spelling),
            has_namesakes: false,
            is_on_both_sides: false,
            shown: OnceLock::new(),
        };
        let mut names = Names(Vec::from_iter(spellings).into_par_iter().map(name).collect());
        let keys: Pair<HashSet<u64>> = Pair::of(|side| {
            images[side].iter().flat_map(|image| &image.symbols).map(|symbol| names[symbol.name].key).collect()
        });
        let all = images.base.par_iter().chain(images.diff.par_iter());
        let mut shared: HashSet<u64> = all.flat_map_iter(|image| names.shared_keys(image)).collect();
        shared.extend(Side::BOTH.into_iter().flat_map(|side| names.keys_shared_by_members(images[side])));
        shared.extend(names.keys_of_respelled_imports(&images));
        for name in &mut names.0 {
            name.has_namesakes = shared.contains(&name.key);
            name.is_on_both_sides = keys.base.contains(&name.key) && keys.diff.contains(&name.key);
        }
        images.base.par_iter_mut().chain(images.diff.par_iter_mut()).for_each(|image| names.order(image));
        names
    }

    fn shared_keys(&self, image: &Image<'_>) -> Vec<u64> {
        let mut first = HashMap::with_capacity_and_hasher(image.symbols.len(), Default::default());
        let named = image.symbols.iter().filter(|symbol| symbol.is_named());
        let targets = named.map(|symbol| (self[symbol.name].key, symbol.address.ok_or(symbol.name)));
        targets.filter(|&(key, target)| *first.entry(key).or_insert(target) != target).map(|(key, _)| key).collect()
    }

    /// rustc spreads the instances of one generic over the members of an archive.
    fn keys_shared_by_members(&self, images: &[Image<'_>]) -> Vec<u64> {
        let symbols = images.iter().filter(|_| images.len() > 1).flat_map(|image| &image.symbols);
        self.shared_rust_keys(symbols.filter(|symbol| !symbol.is_local && symbol.address.is_some()))
    }

    /// Only its hash tells which instance an imported Rust function is.
    fn keys_of_respelled_imports(&self, images: &Pair<&mut [Image<'_>]>) -> Vec<u64> {
        let symbols = images.base.iter().chain(&*images.diff).flat_map(|image| &image.symbols);
        self.shared_rust_keys(symbols.filter(|symbol| symbol.address.is_none()))
    }

    fn shared_rust_keys<'s>(&self, symbols: impl Iterator<Item = &'s Symbol<'s>>) -> Vec<u64> {
        let mut first = HashMap::default();
        let names = symbols.filter(|it| self[it.name].is_rust()).map(|symbol| (self[symbol.name].key, symbol.name));
        names.filter(|&(key, name)| *first.entry(key).or_insert(name) != name).map(|(key, _)| key).collect()
    }

    /// Both sides must choose the same name for a function that has several, whatever their order in the file.
    fn order(&self, image: &mut Image<'_>) {
        let defined = image.symbols.iter().zip(0..).filter_map(|(symbol, index)| Some((symbol.address?, index)));
        let mut by_address: Vec<_> = defined.collect();
        by_address.sort_unstable();
        for aliases in by_address.chunk_by_mut(|a, b| a.0 == b.0).filter(|aliases| aliases.len() > 1) {
            aliases.sort_by_key(|&(_, index)| {
                let (symbol, name) = (image.symbol(index), &self[image.symbol(index).name]);
                let underscores = name.spelling.iter().take_while(|&&byte| byte == b'_').count();
                let is_internal = name.spelling.ends_with(b".localalias");
                (name.spelling.is_empty(), symbol.size == 0, !name.is_on_both_sides, is_internal, underscores, name.key)
            });
        }
        image.by_address = Sorted::new(by_address);
    }
}

impl<'a> std::ops::Index<NameId> for Names<'a> {
    type Output = Name<'a>;

    fn index(&self, id: NameId) -> &Name<'a> {
        &self.0[id.0 as usize]
    }
}

/// Splits `parse.isra.0` into `parse` and `.isra.0`. Rust's older mangling has dots of its own, before its hash.
fn split_suffixes(spelling: &[u8]) -> (&[u8], &[u8]) {
    // LLVM numbers the pieces that it takes out of several functions.
    if spelling.starts_with(OUTLINED) {
        return (&spelling[..OUTLINED.len() - 1], b"");
    }
    // gcc has dots in the names that it gives to unnamed types and to the frames of coroutines.
    let is_in_name = |dot: &usize| spelling[*dot..].starts_with(b"._anon_") || spelling[*dot..].starts_with(b".Frame");
    let Some(first_dot) = memchr::memchr_iter(b'.', spelling).find(|dot| !is_in_name(dot)) else {
        return (spelling, b"");
    };
    let mut ends = memchr::memchr_iter(b'.', spelling).chain([spelling.len()]);
    let end = ends.find(|&end| without_rust_hash(&spelling[..end]).is_some());
    spelling.split_at(end.unwrap_or(if spelling.starts_with(b"?") { spelling.len() } else { first_dot }))
}

fn without_rust_hash(stem: &[u8]) -> Option<&[u8]> {
    let (path, hash) = stem.split_at(stem.len().checked_sub(20)?);
    (path.starts_with(b"_ZN") && hash.starts_with(b"17h") && hash.ends_with(b"E")).then_some(path)
}

/// The suffixes that say what kind of clone a function is.
fn kept(suffixes: &[u8]) -> impl Iterator<Item = &[u8]> {
    let is_hash = |word: &[u8]| word.len() >= 16 && word.iter().all(u8::is_ascii_hexdigit);
    suffixes.split(|&byte| byte == b'.').filter(move |&word| {
        let is_numbering = matches!(word, b"llvm" | b"lto_priv" | b"localalias" | b"__uniq");
        !(is_numbering || word.iter().all(u8::is_ascii_digit) || is_hash(word))
    })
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

/// clang numbers its lambdas through a whole file, as `$_2`, and gcc its unnamed types, as `._anon_75`.
fn without_type_numbers(spelling: &[u8]) -> Cow<'_, [u8]> {
    let (mut name, mut copied) = (Vec::new(), 0);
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

/// A C++ name without what an edit elsewhere, or another folder, would change in it.
fn steady(stem: &[u8]) -> Cow<'_, [u8]> {
    match stem {
        [b'_', b'Z', ..] => without_type_numbers(stem),
        _ if stem.contains(&b'?') => without_msvc_hashes(stem),
        _ => Cow::Borrowed(stem),
    }
}

/// Only Rust's newer mangling has to be demangled for this, since its hashes are all through it.
fn key(spelling: &[u8]) -> u64 {
    let (stem, suffixes) = split_suffixes(spelling);
    let stem = match stem {
        [b'_', b'R', ..] => demangle(stem).map_or(Cow::Borrowed(stem), |name| Cow::Owned(name.into_bytes())),
        _ => without_rust_hash(stem).map_or_else(|| steady(stem), Cow::Borrowed),
    };
    kept(suffixes).fold(digest(&*stem), |key, word| digest((key, word)))
}

fn show(spelling: &[u8]) -> String {
    let (stem, suffixes) = split_suffixes(spelling);
    let plain = steady(stem);
    let mut name = demangle(&plain).unwrap_or_else(|| String::from_utf8_lossy(&plain).into_owned());
    if *plain != *stem {
        name = name.replace(&format!("<lambda_{:032}>", 0), "<lambda>").replace("?A0x00000000", "?A");
    }
    for word in kept(suffixes) {
        name.push('.');
        name.push_str(&String::from_utf8_lossy(word));
    }
    // A name has to stay on its line.
    if name.contains(char::is_control) { name.replace(char::is_control, "\u{fffd}") } else { name }
}

/// Refuses to grow past [`LONGEST`], since a short mangled name can stand for an enormous one.
struct Bounded(String);

impl std::fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        self.0.push_str(text);
        if self.0.len() > LONGEST { Err(std::fmt::Error) } else { Ok(()) }
    }
}

fn demangle(stem: &[u8]) -> Option<String> {
    use std::fmt::Write;
    let text = std::str::from_utf8(stem).ok()?;
    let mut name = Bounded(String::with_capacity(2 * stem.len()));
    if text.starts_with("_R") || without_rust_hash(stem).is_some() {
        write!(name, "{:#}", rustc_demangle::try_demangle(text).ok()?).ok()?;
    } else if text.starts_with("_Z") {
        let options = cpp_demangle::DemangleOptions::new().no_return_type();
        cpp_demangle::Symbol::new(stem).ok()?.structured_demangle(&mut name, &options).ok()?;
        // Two destructors of one class differ only in this.
        if text.ends_with("D0Ev") && name.0.contains('~') {
            name.0.push_str(" [deleting]");
        }
    } else if text.starts_with('?') && text.len() <= 4096 && !text.contains("?_C") && !text.starts_with("?$TSS") {
        // `?_C` marks a string constant. The demangler overflows on a damaged one, and drops the name of a `$TSS` guard.
        use msvc_demangler::DemangleFlags as Flags;
        let terse = Flags::NO_ACCESS_SPECIFIERS | Flags::NO_FUNCTION_RETURNS | Flags::NO_MS_KEYWORDS;
        let flags = Flags::llvm() | terse | Flags::NO_MEMBER_TYPE | Flags::NO_CLASS_TYPE;
        let demangled = msvc_demangler::demangle(text, flags).ok()?;
        name.write_str(&demangled.trim().replace("__int64const", "__int64 const")).ok()?;
    } else {
        return None;
    }
    Some(name.0)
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
        let mut keys = HashSet::default();
        for (shown, spellings) in names {
            assert_eq!(spellings.map(|spelling| show(spelling.as_bytes())), [shown; 2]);
            assert_eq!(key(spellings[0].as_bytes()), key(spellings[1].as_bytes()), "{shown}");
            assert!(keys.insert(key(spellings[0].as_bytes())), "{shown}");
        }
    }

    #[test]
    fn a_damaged_name_is_shown_as_it_is() {
        assert_eq!(show(b"??_C@_03ABCD@a?$00@"), "??_C@_03ABCD@a?$00@");
    }
}
