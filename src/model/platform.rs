//! Platform names: `<os>-<arch>` in lower case.

use std::ops::Range;
use std::path::Path;

pub const NAME_THE_PLATFORM: &str = "nothing says which platform this is for: name it, as in --platform linux-x64";

const SYSTEMS: [&str; 8] = ["linux", "windows", "osx", "freebsd", "browser", "wasi", "android", "ios"];
const ARCHITECTURES: [&str; 8] = ["x64", "x86", "arm64", "arm", "wasm", "loongarch64", "riscv64", "s390x"];
const BUILDS: [&str; 3] = ["checked", "release", "debug"];
/// Other toolchains' words for the same systems and architectures.
const ALIASES: [(&str, &str); 3] = [("win", "windows"), ("amd64", "x64"), ("aarch64", "arm64")];

/// Results are grouped by host, so every job must spell a host alike.
pub fn normalize_host(name: &str) -> String {
    name.trim().to_lowercase()
}

/// `Linux_X64`, `linux.x64` and `linux-x86_64` are all `linux-x64`, and `win-x64` is `windows-x64`.
pub fn normalize(name: &str) -> String {
    let name = name.trim().to_lowercase();
    let mut words = Vec::new();
    let mut rest = name.split(['-', '_', '.', ' ']).peekable();
    while let Some(word) = rest.next() {
        let word = if word == "x86" && rest.next_if_eq(&"64").is_some() { "x64" } else { word };
        words.push(ALIASES.iter().find(|(alias, _)| *alias == word).map_or(word, |(_, own)| own));
    }
    words.join("-")
}

/// The last run of words that names a platform, such as `linux x64` or `linux musl x64`.
fn locate(words: &[&str]) -> Option<Range<usize>> {
    (0..words.len()).rev().filter(|&at| SYSTEMS.contains(&words[at])).find_map(|at| {
        let last = at + 1 + usize::from(words.get(at + 1) == Some(&"musl"));
        ARCHITECTURES.contains(words.get(last)?).then_some(at..last + 1)
    })
}

/// The platform that a file or collection is named for, as in `libraries.pmi.linux.x64.checked`.
pub fn find_in(name: &str) -> Option<String> {
    let name = normalize(name);
    let words: Vec<&str> = name.split('-').collect();
    locate(&words).map(|span| words[span].join("-"))
}

/// The platform that a file is named for, or else its folder. A zip counts as part of the folder that holds it.
pub fn of_path(path: &Path) -> Option<String> {
    let is_in_zip = path.parent().and_then(Path::extension).is_some_and(|end| end.eq_ignore_ascii_case("zip"));
    path.iter().rev().take(2 + usize::from(is_in_zip)).find_map(|name| find_in(&name.to_string_lossy()))
}

/// The system and the architecture: `linux` and `x64` of `linux-musl-x64`.
pub fn parts(platform: &str) -> Option<(&str, &str)> {
    let words: Vec<&str> = platform.split('-').collect();
    let span = locate(&words).or((words.len() == 2).then_some(0..2))?;
    Some((words[span.start], words[span.end - 1]))
}

/// Whether it has no operating system, as `none-arm`.
pub fn is_bare_metal(platform: &str) -> bool {
    platform.starts_with("none-")
}

/// A key that a collection shares with its counterparts on other platforms, however each spells its name.
pub fn family(collection: &str) -> String {
    let name = normalize(collection);
    let mut words: Vec<&str> = name.split('-').collect();
    if let Some(span) = locate(&words) {
        words.drain(span);
        words.pop_if(|last| BUILDS.contains(last));
    }
    words.join("-")
}

/// Whether a name ends as SuperPMI's collections do: with a platform and the build that was recorded.
pub fn ends_with_build(collection: &str) -> bool {
    find_in(collection).is_some() && normalize(collection).rsplit('-').next().is_some_and(|last| BUILDS.contains(&last))
}

/// What comes before the platform in a collection's name: `libraries.pmi` of `libraries.pmi.linux.x64.checked`.
pub fn stem(collection: &str) -> &str {
    let names_platform = |rest: &str| find_in(rest).is_some_and(|platform| normalize(rest).starts_with(&platform));
    let end =
        collection.match_indices('.').map(|(at, _)| at).find(|&at| at > 0 && names_platform(&collection[at + 1..]));
    &collection[..end.unwrap_or(collection.len())]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn platforms_are_found_in_any_spelling() {
        assert_eq!(find_in("libraries.pmi.Linux.X64.checked").as_deref(), Some("linux-x64"));
        assert_eq!(find_in("superpmi_asmdiffs_summary_OSX_arm64.json").as_deref(), Some("osx-arm64"));
        assert_eq!(find_in("private.mch"), None);
        assert_eq!(normalize(" Win_x86 "), "windows-x86");
        for (name, platform) in
            [("linux-x86_64", "linux-x64"), ("a.Linux.AArch64", "linux-arm64"), ("linux_musl_x64-2", "linux-musl-x64")]
        {
            assert_eq!(find_in(name).as_deref(), Some(platform));
        }
    }

    #[test]
    fn counterparts_share_a_family() {
        let names =
            ["aspnet.run", "aspnet.run.windows.x64.checked", "AspNet.run.OSX.arm64.Release", "linux-x64-aspnet-run"];
        assert_eq!(names.map(family), ["aspnet-run"; 4]);
    }
}
