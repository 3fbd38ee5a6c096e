//! Method names: their tier suffix, and the spellings that drift between releases.

use crate::asm::Local;
use crate::model::Tier;

const TIERS: [(&str, Tier); 13] = [
    ("FullOpts", Tier::FullOpts),
    ("Tier0", Tier::MinOpts),
    ("Instrumented Tier0", Tier::MinOpts),
    ("MinOpts", Tier::MinOpts),
    ("Tier1", Tier::FullOpts),
    ("Instrumented Tier1", Tier::FullOpts),
    ("Tier1-OSR", Tier::FullOpts),
    ("Instrumented Tier1-OSR", Tier::FullOpts),
    ("Debug", Tier::MinOpts),
    ("Tier0-FullOpts", Tier::FullOpts),
    ("Tier0-MinOpts", Tier::MinOpts),
    ("Tier0-FullOpts-MinOpts", Tier::MinOpts),
    ("Unknown", Tier::FullOpts),
];

/// .NET 10 prints declared types where earlier JITs printed their machine type, and renames one helper.
const RESPELLED: [(&str, &str); 8] = [
    ("bool", "ubyte"),
    ("byte", "ubyte"),
    ("sbyte", "ubyte"),
    ("char", "ushort"),
    ("nint", "long"),
    ("nuint", "ulong"),
    ("ptr", "ulong"),
    ("CORINFO_HELP_NEWARR_1_OBJ", "CORINFO_HELP_NEWARR_1_PTR"),
];

/// Types of which a 64-bit value can only be a reference.
const REFERENCES: [&str; 5] = ["System.String", "System.Object", "System.Type", "System.RuntimeType", "System.__Canon"];
const NARROW_TYPES: [&str; 10] = ["int", "uint", "short", "ushort", "char", "bool", "byte", "sbyte", "ubyte", ""];

pub fn tier_names() -> impl Iterator<Item = &'static str> {
    TIERS.iter().map(|(name, _)| *name)
}

pub fn is_instrumented(name: &[u8]) -> bool {
    split_tier(name).1.is_some_and(|(tier, _)| tier.starts_with("Instrumented"))
}

/// Whether a callee's signature leaves no room for a 64-bit argument that is not a reference.
pub fn takes_no_wide_number(callee: &str) -> bool {
    let parameters = callee.split_once('(').and_then(|(_, rest)| rest.split_once(')'));
    parameters.is_some_and(|(parameters, _)| {
        parameters
            .split(',')
            .all(|kind| REFERENCES.contains(&kind) || kind.ends_with("[]") || NARROW_TYPES.contains(&kind))
    })
}

/// The name without its tier, and the tier as it is spelled. An old name can end in `)`, so only a known tier is taken
/// off.
pub fn split_tier(name: &[u8]) -> (&[u8], Option<(&'static str, Tier)>) {
    let with_tier = name.strip_suffix(b")").and_then(|rest| {
        TIERS.iter().find_map(|(spelled, tier)| {
            Some((rest.strip_suffix(spelled.as_bytes())?.strip_suffix(b" (")?, Some((*spelled, *tier))))
        })
    });
    with_tier.unwrap_or((name, None))
}

/// The one spelling that stands for all of a word's.
fn fold_word(word: &str) -> &str {
    RESPELLED.iter().find(|(new, _)| *new == word).map_or(word, |(_, old)| old)
}

/// The name with each respelled word folded.
pub fn fold_types(name: &str) -> String {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let pieces = name.split_inclusive(|c| !is_word(c)).flat_map(|piece| {
        let (word, mark) = piece.split_at(piece.trim_end_matches(|c| !is_word(c)).len());
        [fold_word(word), mark]
    });
    pieces.collect()
}

/// The name with its words folded and its generated numbers dropped.
pub fn fold(name: &str) -> String {
    fold_generated_numbers(&fold_types(name))
}

/// The name without the numbers that the C# compiler gives to lambdas, local functions, closures and iterators.
fn fold_generated_numbers(name: &str) -> String {
    let mut folded = String::with_capacity(name.len());
    let mut in_number = false;
    for c in name.chars() {
        let follows_stem =
            || [">b__", ">d__", "__DisplayClass", "|", ">9__", ">o__"].iter().any(|stem| folded.ends_with(stem));
        in_number = if in_number { c.is_ascii_digit() || c == '_' } else { c.is_ascii_digit() && follows_stem() };
        if !in_number {
            folded.push(c);
        }
    }
    folded
}

/// `Type:Method`, without the namespace, type arguments or signature that differ between releases and instantiations.
pub fn short_callee(name: &str) -> String {
    let mut depth = 0_u32;
    let outside_brackets = |c: &char| {
        let was_outside = depth == 0;
        depth = match c {
            '[' => depth + 1,
            ']' => depth.saturating_sub(1),
            _ => depth,
        };
        was_outside && depth == 0
    };
    let plain: String = name.chars().filter(outside_brackets).take_while(|&c| c != '(').collect();
    let short = match plain.split_once(':') {
        Some((class, method)) => format!("{}:{method}", class.rsplit('.').next().unwrap_or_default()),
        None => fold_word(&plain).to_owned(),
    };
    fold_generated_numbers(short.trim())
}

/// The number in the name of a label or of data.
pub fn local(word: &str) -> Option<Local> {
    if let Some(offset) = word.strip_prefix("RWD") {
        return offset.parse().ok().map(Local::Data);
    }
    let number = word.strip_prefix("IG").or_else(|| Some(word.strip_prefix("G_M")?.split_once("_IG")?.1))?;
    number.parse().ok().map(Local::Label)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_known_tier_is_a_suffix() {
        assert_eq!(
            split_tier(b"A:F() (Instrumented Tier0)"),
            (&b"A:F()"[..], Some(("Instrumented Tier0", Tier::MinOpts)))
        );
        assert_eq!(split_tier(b"A:F (int)"), (&b"A:F (int)"[..], None));
    }

    #[test]
    fn respellings_fold_together() {
        assert_eq!(fold_types("A[char]:boolean(nint,ptr):bool:this"), "A[ushort]:boolean(long,ulong):ubyte:this");
        assert_eq!(
            fold_generated_numbers("A+<>c__DisplayClass3_0`1:<F2>g__G|12_0(int)"),
            "A+<>c__DisplayClass`1:<F2>g__G|(int)"
        );
        assert_eq!(short_callee("System.Collections.List`1[System.__Canon]:.ctor[int](int):this"), "List`1:.ctor");
    }
}
