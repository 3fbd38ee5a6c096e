//! The manglings of C++ and Rust.

use std::fmt::Write;

use cpp_demangle::{DemangleOptions, Symbol};

/// A name that would demangle to more than this stays mangled.
const LONGEST: usize = 1 << 14;
/// So many places are tried for the end of a function's own name.
const MOST_ENDS: usize = 256;

/// Refuses to grow past [`LONGEST`], since a short mangled name can stand for an enormous one.
#[derive(Default)]
struct Bounded(String);

impl Write for Bounded {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        self.0.push_str(text);
        if self.0.len() > LONGEST { Err(std::fmt::Error) } else { Ok(()) }
    }
}

pub fn without_rust_hash(stem: &[u8]) -> Option<&[u8]> {
    let (path, hash) = stem.split_at(stem.len().checked_sub(20)?);
    let digits = hash.strip_prefix(b"17h")?.strip_suffix(b"E")?;
    (path.starts_with(b"_ZN") && digits.iter().all(u8::is_ascii_hexdigit)).then_some(path)
}

pub fn demangle(stem: &[u8]) -> Option<String> {
    let text = str::from_utf8(stem).ok()?;
    if text.starts_with("_R") || without_rust_hash(stem).is_some() {
        let mut name = Bounded::default();
        write!(name, "{:#}", rustc_demangle::try_demangle(text).ok()?).ok()?;
        Some(name.0)
    } else if text.starts_with("_Z") {
        itanium(text)
    } else {
        msvc(text)
    }
}

fn itanium(text: &str) -> Option<String> {
    let terse = DemangleOptions::new().no_return_type();
    let write = |text: &str| {
        let mut name = Bounded::default();
        Symbol::new(text).ok()?.structured_demangle(&mut name, &terse).ok()?;
        Some(name.0)
    };
    let own_name_end = || {
        let mut ends = text.match_indices('E').map(|(at, _)| at + 1).take(MOST_ENDS);
        ends.find(|&end| Symbol::new(&text[..end]).is_ok())
    };
    // The demangler cannot read every expression in a template's signature, but the function's own name comes first.
    let Some(mut name) = write(text) else { return Some(write(&text[..own_name_end()?])? + "(...)") };
    // The demangler takes a template's first type for its result, so a constructor is given a `void` one.
    let is_constructor = |(at, _): (usize, &str)| {
        matches!(text.as_bytes()[at + 1..], [b'1' | b'2', b'I' | b'B', ..])
            && Symbol::new(&format!("{}E", &text[..at + 2])).is_ok()
    };
    if text.match_indices('C').take(MOST_ENDS).any(is_constructor)
        && let Some((own, types)) = own_name_end().map(|end| text.split_at(end))
        && own.ends_with("EE")
    {
        name = write(&format!("{own}v{types}")).unwrap_or(name);
    }
    // A class's deleting destructor would otherwise read the same as its other destructors.
    if text.ends_with("D0Ev") && name.contains('~') {
        name.push_str(" [deleting]");
    }
    Some(name)
}

fn msvc(text: &str) -> Option<String> {
    use msvc_demangler::DemangleFlags as Flags;
    // `?_C` marks a string constant. The demangler overflows on a damaged one, and drops the name of a `$TSS` guard.
    if !text.starts_with('?') || text.len() > 4096 || text.contains("?_C") || text.starts_with("?$TSS") {
        return None;
    }
    let terse = Flags::NO_ACCESS_SPECIFIERS | Flags::NO_FUNCTION_RETURNS | Flags::NO_MS_KEYWORDS;
    let flags = Flags::llvm() | terse | Flags::NO_MEMBER_TYPE | Flags::NO_CLASS_TYPE;
    let name = msvc_demangler::demangle(text, flags).ok().filter(|name| name.len() <= LONGEST)?;
    // Told to leave out a type, the demangler still writes the part after the name, as in `handlers)(int)`.
    let mut depth = 0;
    let mut parts = name.split(|letter| {
        depth += i32::from(letter == '(') - i32::from(letter == ')');
        depth < 0
    });
    Some(parts.next()?.trim().replace("__int64const", "__int64 const"))
}
