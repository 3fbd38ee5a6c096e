//! The parts of a method's name that a report may leave out.

use std::borrow::Cow;

pub fn without_long_parameters(label: Cow<'_, str>) -> Cow<'_, str> {
    const LONG: usize = 100;
    match parameters_start(&label).filter(|&at| label.len() > LONG && label.len() - at > LONG / 4) {
        Some(at) => format!("{}(…)", &label[..at]).into(),
        None => label,
    }
}

/// Where a name's last parentheses open, unless more of the name follows them. Earlier ones belong to a type or a scope.
pub fn parameters_start(name: &str) -> Option<usize> {
    let end = name.rfind(')').filter(|&end| !name[end..].contains("::") && !name[end + 1..].starts_with('>'))?;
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
    fn parameters_are_the_last_parentheses_of_a_name() {
        for (name, before) in [
            ("A:F(int,byref):bool:this", Some("A:F")),
            ("(anonymous namespace)::f(void (*)(int)) const", Some("(anonymous namespace)::f")),
            (
                "handler<int (int), f()::{lambda(int)#1}>::call(int)",
                Some("handler<int (int), f()::{lambda(int)#1}>::call"),
            ),
            ("<fn(u8) as core::ops::Fn>::call", None),
            ("f(int).isra", Some("f")),
            ("drop_in_place<(u8, u16)>", None),
            ("queue.(*Queue).Push", None),
        ] {
            assert_eq!(parameters_start(name).map(|at| &name[..at]), before);
        }
    }
}
