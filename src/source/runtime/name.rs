//! Cuts a method's name into the parts by which a profile's spelling can be held against the compiler's.
//!
//! | Source | Spelling |
//! |---|---|
//! | .NET's map | ``instance void [app] Shop.Heap`1[System.Int32]::Push(!0)[OptimizedTier1]`` |
//! | .NET's listing | ``Shop.Heap`1[int]:Push(int):this`` |
//! | perf | `shop::push<int>` |
//! | Callgrind, and object code | `void shop::push<int>(int).isra` |

use crate::compare::Identity;
use crate::model::{Tier, is_managed};
use crate::source::dotnet::names::fold_types;
use crate::source::object::names::{normalize, without_clone};

/// The operators that would read as brackets, the longest first.
const OPERATORS: [&str; 13] = ["<<=", ">>=", "<=>", "->*", "<<", ">>", "<=", ">=", "->", "()", "[]", "<", ">"];
/// Each row has a perf map's two spellings of a primitive type, and then the word that stands for it in comparisons.
const TYPES: [[&str; 3]; 14] = [
    ["bool", "Boolean", "ubyte"],
    ["uint8", "Byte", "ubyte"],
    ["int8", "SByte", "ubyte"],
    ["char", "Char", "ushort"],
    ["int16", "Int16", "short"],
    ["uint16", "UInt16", "ushort"],
    ["int32", "Int32", "int"],
    ["uint32", "UInt32", "uint"],
    ["int64", "Int64", "long"],
    ["uint64", "UInt64", "ulong"],
    ["float32", "Single", "float"],
    ["float64", "Double", "double"],
    ["string", "String", "string"],
    ["object", "Object", "object"],
];
/// clang's lambdas and gcc's unnamed types. A profile has their numbers, which a report leaves out.
const NUMBERED: [&str; 2] = ["$_", "._anon_"];
const UNOPTIMIZED: &str = "Tier0";

#[derive(Debug, Default, PartialEq)]
pub struct Name {
    /// The name without types, as in ``Shop.Heap`1:Push``. It is the same in every spelling of a method.
    pub stem: String,
    /// The words of its template arguments, or of its class's type arguments.
    pub arguments: String,
    /// The words of its parameters, if the spelling has those.
    pub parameters: Option<String>,
    /// Its kind of tier, or of clone.
    pub variant: String,
    pub is_managed: bool,
}

impl Name {
    /// As a profile or a map spells it.
    pub fn of_symbol(symbol: &str) -> Name {
        // A stub of the linker's is not the function, so it gets no stem that could meet one.
        if symbol.ends_with("@plt") {
            return Name::default();
        }
        of_map(symbol).unwrap_or_else(|| {
            let name = Name::of(&normalize(symbol.split('@').next().unwrap_or_default()));
            // The cold part of a function has offsets of its own.
            if symbol.contains(".cold") { Name { variant: "cold".to_owned(), ..name } } else { name }
        })
    }

    pub fn of_compiled(identity: &Identity<'_>) -> Name {
        let name = Name::of(&identity.name);
        let tier = if identity.tier == Tier::MinOpts { UNOPTIMIZED } else { identity.tier_name.unwrap_or_default() };
        if name.is_managed { Name { variant: kind_of_tier(tier).to_owned(), ..name } } else { name }
    }

    /// As a compiler spells it.
    pub fn of(name: &str) -> Name {
        let managed = name.split_once(':').filter(|_| is_managed(name));
        managed.map_or_else(|| of_native(name), |(class, method)| of_managed(class, method))
    }

    /// A .NET method's name without its class. A virtual call names another class, and a map gives a method that was
    /// made at run time none.
    pub fn method(&self) -> Option<&str> {
        self.stem.split_once(':').filter(|_| self.is_managed).map(|(_, method)| method)
    }
}

fn of_map(symbol: &str) -> Option<Name> {
    let (before, method) = symbol.split_once("::")?;
    let (_, class) = before.rsplit_once("] ").filter(|(rest, class)| rest.contains(" [") && !class.contains(' '))?;
    let tier = method.strip_suffix(']').and_then(|rest| rest.rsplit_once('[')).map(|(_, tier)| tier);
    // Code that was compiled ahead of time has no listing.
    if matches!(tier, Some("PreJIT" | "ReadyToRun")) {
        return Some(Name::default());
    }
    Some(Name { variant: tier.map(kind_of_tier).unwrap_or_default().to_owned(), ..of_managed(class, method) })
}

/// The map does not tell plain from instrumented Tier0 as the listings do.
fn kind_of_tier(tier: &str) -> &'static str {
    match tier {
        UNOPTIMIZED | "QuickJitted" | "InstrumentedTier" | "MinOptJitted" => UNOPTIMIZED,
        _ if tier.ends_with("OSR") => "OSR",
        _ if tier.starts_with("Instrumented") => "Instrumented",
        _ => "Optimized",
    }
}

fn of_managed(class: &str, method: &str) -> Name {
    let mut stem = String::new();
    let mut arguments = String::new();
    let mut depth = 0_u32;
    for c in class.trim_matches(['(', ')']).chars() {
        depth += u32::from(c == '[');
        if depth == 0 { &mut stem } else { &mut arguments }.push(c);
        depth = depth.saturating_sub(u32::from(c == ']'));
    }
    let parameters = method.split_once('(').and_then(|(_, rest)| rest.rsplit_once(')'));
    Name {
        stem: format!("{stem}:{}", method.split(['[', '(']).next().unwrap_or_default()),
        arguments: types(&arguments),
        parameters: parameters.map(|(parameters, _)| types(parameters)),
        variant: String::new(),
        is_managed: true,
    }
}

/// Without assemblies and namespaces, and with one word for each primitive type.
fn types(text: &str) -> String {
    let text = fold_types(text).replace("class [", "@").replace("valuetype [", "@").replace("[]", " array ");
    let words = text.split(|c: char| !c.is_alphanumeric() && !"_.@".contains(c));
    let kept = words.filter(|word| !matches!(*word, "" | "class" | "valuetype") && !word.starts_with('@'));
    let plain = kept.filter_map(|word| word.rsplit('.').next());
    plain
        .map(|word| TYPES.iter().find(|row| row.contains(&word)).map_or(word, |row| row[2]))
        .collect::<Vec<_>>()
        .join(" ")
}

fn of_native(name: &str) -> Name {
    let (name, clone) = name.split_at(without_clone(name).len());
    let text = NUMBERED.into_iter().fold(name.to_owned(), without_numbers);
    let text = text.replace("(anonymous namespace)", "anonymous").replace(" const::", "::");
    let text = with_plain_numbers(&text.replace("decltype(nullptr)", "std::nullptr_t"));
    let mut name = Name { variant: clone.to_owned(), ..Name::default() };
    let mut rest = text.as_str();
    while let Some(first) = rest.chars().next() {
        let (piece, after) = rest.split_at(piece_length(rest));
        let words = || piece.replace(|c: char| !c.is_alphanumeric() && !"_*&,<>-".contains(c), "");
        match first {
            '(' if !after.starts_with("::") && !name.stem.ends_with("decltype") => {
                name.parameters = Some(words() + after.trim());
                break;
            }
            '<' | '(' | '[' | '{' => name.arguments += &words(),
            // What came before is the type that it returns.
            ' ' if !name.stem.contains("operator") && !after.starts_with('(') => {
                (name.stem, name.arguments) = Default::default();
            }
            ' ' => {}
            _ => name.stem += piece,
        }
        rest = after;
    }
    name
}

/// One demangler writes `(unsigned long)16` where another writes `16ul`.
fn with_plain_numbers(text: &str) -> String {
    let mut plain = String::new();
    for piece in text.split_inclusive(|c: char| !c.is_alphanumeric() && !"_-".contains(c)) {
        let is_number = piece.trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit());
        if let Some(cast) = (is_number && plain.ends_with(')')).then(|| plain.rfind('(')).flatten() {
            plain.truncate(cast);
        }
        plain.extend(piece.chars().filter(|c| !is_number || !"ul".contains(*c)));
    }
    plain
}

fn without_numbers(text: String, mark: &str) -> String {
    let mut pieces = text.split(mark);
    let first = pieces.next();
    let rest = pieces.map(|piece| piece.trim_start_matches(|c: char| c.is_ascii_digit()));
    first.into_iter().chain(rest).collect::<Vec<_>>().join(mark)
}

/// The length of the operator, the brackets with all that they hold, or the one character that `text` starts with.
fn piece_length(text: &str) -> usize {
    let mut length = 0;
    let mut depth = 0_i32;
    while let Some(c) = text[length..].chars().next() {
        let rest = &text[length..];
        let operator =
            rest.strip_prefix("operator").and_then(|rest| OPERATORS.iter().find(|it| rest.starts_with(**it)));
        length += match operator {
            Some(operator) => "operator".len() + operator.len(),
            None if rest.starts_with("->") => 2,
            None => {
                depth += i32::from("<([{".contains(c)) - i32::from(">)]}".contains(c));
                c.len_utf8()
            }
        };
        if depth <= 0 {
            break;
        }
    }
    length
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parts(name: Name) -> (String, String) {
        (name.stem, name.arguments)
    }

    #[test]
    fn a_profiles_spelling_meets_the_compilers() {
        for (symbol, compiled) in [
            ("instance void [app] A.Heap`1[System.Int32]::Push(!0)[OptimizedTier1]", "A.Heap`1[int]:Push(int):this"),
            ("float64[][] [app] A.P+<>c::<Main>g__M|1()[QuickJitted]", "A.P+<>c:<Main>g__M|1():double[][]"),
            ("int32 [app] A.K::CountIf(!!0[])[Optimized]", "A.K:CountIf[System.__Canon](System.__Canon[]):int"),
            ("int32 [Json] dynamicClass::Get(object)[Optimized]", "(dynamicClass):Get(System.Object):int"),
            ("a::push<std::pair<int, long> >", "std::vector<int> a::push<std::pair<int, long>>(int)"),
            ("_ZN1a4pushIiEEvT_.isra.0", "void a::push<int>(int).isra"),
            ("f(int) [clone .part.0] [clone .cold]", "f(int).part"),
            ("(anonymous namespace)::B::operator<< <int>", "B& (anonymous namespace)::B::operator<< <int>(int)"),
            ("f(int)::{lambda(int)#1}::operator()", "f(int)::{lambda(int)#1}::operator()(int) const"),
            ("name[abi:cxx11]", "name[abi:cxx11](int)"),
            ("main::$_12::run<main::$_0>", "main::$_::run<main::$_>(main::$_)"),
            ("operator new", "operator new(unsigned long)"),
            (
                "sum<std::array<int, 4ul>, -3l, 3u>",
                "sum<std::array<int, (unsigned long)4>, (long)-3, (unsigned int)3>()",
            ),
            ("f<decltype(nullptr)>", "f<std::nullptr_t>()"),
            ("memcpy@@GLIBC_2.14", "memcpy"),
            ("<&mut [T] as core::fmt::Debug>::fmt::h0123456789abcdef", "<&mut [T] as core::fmt::Debug>::fmt"),
        ] {
            assert_eq!(parts(Name::of_symbol(symbol)), parts(Name::of(compiled)), "{symbol}");
        }
    }

    #[test]
    fn other_methods_stay_apart() {
        let names =
            ["f<int>", "f<int*>", "f<long>", "a::f", "f::g", "f@plt", "f", "A::operator<", "A::operator<<", "main.f"];
        let distinct: std::collections::BTreeSet<_> = names.map(|name| parts(Name::of_symbol(name))).into();
        assert_eq!(distinct.len(), names.len());
    }

    #[test]
    fn overloads_are_told_by_their_parameters() {
        let span =
            "uint32 [app] K::Hash(valuetype [System.Private.CoreLib]System.ReadOnlySpan`1<char>,uint8[])[Optimized]";
        let listed = |name| Name::of(name).parameters;
        assert_eq!(Name::of_symbol(span).parameters, listed("K:Hash(System.ReadOnlySpan`1[ushort],byte[]):uint"));
        assert_ne!(Name::of_symbol(span).parameters, listed("K:Hash(System.ReadOnlySpan`1[ushort],byte):uint"));
        assert_ne!(listed("A::f(int) const"), listed("A::f(int)"));
    }
}
