//! The compiled fixtures, and what a report on object code lists.

use super::{Report, Scratch, fixture};

/// The functions that the fixtures' `EDIT_` macros change.
pub const EDITED: [&str; 11] = [
    "audit", "clamp", "describe", "discount", "greet", "release", "restock", "shop::checkout", "shop::count",
    "weekday", "with_tax",
];

pub fn native(name: &str) -> String {
    fixture(&format!("native/{name}"))
}

pub fn bytes(name: &str) -> Vec<u8> {
    std::fs::read(native(name)).unwrap()
}

pub fn compare_fixtures(base: &str, diff: &str) -> Report {
    Scratch::new().diff(&[&native(base), &native(diff)])
}

/// The changed functions' names, sorted and without their parameters.
pub fn changed_names(report: &Report) -> Vec<&str> {
    let methods = report.json["collections"][0]["changed_methods"].as_array().unwrap();
    let mut names: Vec<_> = methods.iter().map(|it| it[0].as_str().unwrap().split('(').next().unwrap()).collect();
    names.sort();
    names
}

/// The names of the changed data, sorted.
pub fn data(report: &Report) -> Vec<&str> {
    let data = report.json["platforms"][0]["data"].as_array().into_iter().flatten();
    let mut names: Vec<_> = data.map(|datum| datum["name"].as_str().unwrap()).collect();
    names.sort();
    names
}

/// The diff of one function, with single spaces.
pub fn shown(base: &str, diff: &str, function: &str) -> String {
    let out = Scratch::new().run(&["diff", &native(base), &native(diff), "--method", function]).out;
    out.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ") + "\n").collect()
}
