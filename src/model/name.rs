//! The parts of a method's name that a report may leave out.

use std::borrow::Cow;

const LONG: usize = 100;

pub fn without_long_parameters(label: Cow<'_, str>) -> Cow<'_, str> {
    match parameters_start(&label).filter(|&at| label.len() > LONG && label.len() - at > LONG / 4) {
        Some(at) => format!("{}(…)", &label[..at]).into(),
        None => label,
    }
}

/// For a sentence that names several methods: without long parameters, and without type arguments if it is still long.
pub fn brief_name(name: &str) -> Cow<'_, str> {
    let short = without_long_parameters(name.into());
    generic_name(name).filter(|_| short.len() > LONG).map_or(short, Cow::from)
}

/// What the instances of a generic method have in common: the name without type arguments and parameters. `None` for
/// any other method. Rust's older mangling gives every instance one name, so any such name may be a generic's.
pub fn generic_name(name: &str) -> Option<String> {
    let [open, close] = if is_managed(name) { ['[', ']'] } else { ['<', '>'] };
    let mut plain = String::new();
    let mut depth = 0_u32;
    let mut last = ' ';
    for letter in name[..parameters_start(name).unwrap_or(name.len())].replace("::<", "<").chars() {
        let is_operator = depth == 0 && plain.trim_end_matches(['<', '>', '-']).ends_with("operator");
        match letter {
            _ if letter == open && (depth > 0 || !is_operator && plain.contains(|it| it != '<')) => depth += 1,
            _ if letter == close && depth > 0 && last != '-' => {
                depth -= 1;
                plain.extend([open, '.', '.', '.', close].iter().filter(|_| depth == 0));
            }
            _ if depth == 0 => plain.push(letter),
            _ => {}
        }
        last = letter;
    }
    (plain.contains("...") || name.contains("::") && !name.contains('(')).then_some(plain)
}

/// Whether a name is .NET's `Class:Method`.
pub fn is_managed(name: &str) -> bool {
    name.split_once(':').is_some_and(|(class, method)| !method.starts_with(':') && !class.ends_with("[abi"))
}

/// Where a name's last parentheses open, unless more of the name follows them. Earlier ones belong to a type or a scope.
pub fn parameters_start(name: &str) -> Option<usize> {
    let ends_name = |rest: &str| !rest.contains("::") && rest.matches('>').count() <= rest.matches('<').count();
    let end = name.rfind(')').filter(|&end| ends_name(&name[end..]))?;
    let mut depth = 0;
    let start = name[..=end].rfind(|letter| {
        depth += i32::from(letter == ')') - i32::from(letter == '(');
        depth == 0
    })?;
    // Go writes a method as `queue.(*Queue).Push`.
    (!name[..start].ends_with('.')).then_some(start)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_generics_instances_have_one_name() {
        for (name, generic) in [
            ("parse", None),
            ("icu::Locale::init(char const*)", None),
            ("name[abi:cxx11](int)", None),
            ("f<int>(int)::{lambda()#1}::operator()() const", Some("f<...>(int)::{lambda()#1}::operator()")),
            ("A:<Main>b__0(int[]):this", None),
            ("List`1[Pair`2[int,long]]:Find[int](int):this", Some("List`1[...]:Find[...]")),
            ("std::vector<std::pair<int, int> >::push_back(int&&)", Some("std::vector<...>::push_back")),
            ("(anonymous namespace)::sort<void (int)>(int*)", Some("(anonymous namespace)::sort<...>")),
            ("<&alloc::vec::Vec<u8> as fmt::Debug>::fmt", Some("<&alloc::vec::Vec<...> as fmt::Debug>::fmt")),
            ("core::ptr::drop_in_place::<fn() -> u8>", Some("core::ptr::drop_in_place<...>")),
            ("core::ptr::drop_in_place", Some("core::ptr::drop_in_place")),
        ] {
            assert_eq!(generic_name(name).as_deref(), generic, "{name}");
        }
        assert_eq!(brief_name("f<int>(int)"), "f<int>(int)");
        assert_eq!(brief_name(&format!("f<{}>(int)", "int, ".repeat(20))), "f<...>");
    }

    #[test]
    fn parameters_are_the_last_parentheses_of_a_name() {
        for (name, before) in [
            ("A:F(int,byref):bool:this", Some("A:F")),
            ("(anonymous namespace)::f(void (*)(int)) const", Some("(anonymous namespace)::f")),
            (
                "handler<int (int), f()::{lambda(int)#1}>::call(int)",
                Some("handler<int (int), f()::{lambda(int)#1}>::call"),
            ),
            ("<fn(u8) as core::ops::Fn>::call", None),
            ("A:F():A+<>c:this", Some("A:F")),
            ("f(int).isra", Some("f")),
            ("drop_in_place<(u8, u16)>", None),
            ("queue.(*Queue).Push", None),
        ] {
            assert_eq!(parameters_start(name).map(|at| &name[..at]), before);
        }
    }
}
