//! The name that a file had before it was packed, copied or downloaded again.

use std::path::Path;

use super::files::{self, strip_suffix};

/// `a.mch (1).csv.gz`, `a.mch - Copy.csv` and `Copy of a.mch.csv` were all `a.mch.csv`.
pub fn original(path: &Path) -> String {
    let name = files::name_of(path);
    let name = name.strip_prefix("Copy of ").unwrap_or(&name);
    let name = name.split('.').map(without_copy_mark).collect::<Vec<_>>().join(".");
    strip_suffix(&name, ".gz").unwrap_or(&name).to_owned()
}

/// Browsers and file managers put their mark before one of the name's dots.
fn without_copy_mark(part: &str) -> &str {
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let bracketed = part.strip_suffix(')').and_then(|rest| rest.rsplit_once('('));
    let part =
        bracketed.filter(|(_, mark)| is_number(mark) || *mark == "copy").map_or(part, |(stem, _)| stem.trim_end());
    let unnumbered = part.rsplit_once(' ').filter(|(_, mark)| is_number(mark)).map_or(part, |(stem, _)| stem);
    strip_suffix(unnumbered, " copy").map_or(part, |stem| stem.trim_end_matches([' ', '-']))
}

/// What comes before `extension`, which may be followed by the mark of a backup or of a download, as in `a.csv.part`.
pub fn before<'a>(name: &'a str, extension: &str) -> Option<&'a str> {
    const MARKS: [&str; 8] = ["part", "partial", "crdownload", "download", "tmp", "bak", "old", "orig"];
    let is_mark = |end: &str| end.parse::<u32>().is_ok() || MARKS.iter().any(|mark| end.eq_ignore_ascii_case(mark));
    strip_suffix(name.rsplit_once('.').filter(|(_, end)| is_mark(end)).map_or(name, |(stem, _)| stem), extension)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_of_copies_are_dropped() {
        for name in
            ["a.mch (1).csv.gz", "a(2).mch.csv", "a.mch - Copy (2).csv", "a.mch copy 3.csv", "Copy of a.mch.csv"]
        {
            assert_eq!(original(Path::new(name)), "a.mch.csv", "{name}");
        }
        assert_eq!(original(Path::new("run 2 (new).csv")), "run 2 (new).csv");
    }
}
