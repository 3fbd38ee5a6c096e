//! Platform names: `<os>-<arch>` in lower case.

use std::path::Path;

pub const NAME_THE_PLATFORM: &str = "nothing says which platform this is for: name it, as in --platform linux-x64";

const SYSTEMS: [&str; 8] = ["linux", "windows", "osx", "freebsd", "browser", "wasi", "android", "ios"];
const ARCHITECTURES: [&str; 8] = ["x64", "x86", "arm64", "arm", "wasm", "loongarch64", "riscv64", "s390x"];

/// `Linux_X64`, `linux.x64` and `linux x64` are all `linux-x64`, and `win-x64` is `windows-x64`.
pub fn normalize(name: &str) -> String {
    let name = name.trim().to_lowercase().replace(['_', '.', ' '], "-");
    name.strip_prefix("win-").map(|arch| format!("windows-{arch}")).unwrap_or(name)
}

/// The platform that a file or collection is named for, as in `libraries.pmi.linux.x64.checked`.
pub fn find_in(name: &str) -> Option<String> {
    let name = normalize(name);
    let words: Vec<&str> = name.split('-').collect();
    let is_platform = |pair: &&[&str]| SYSTEMS.contains(&pair[0]) && ARCHITECTURES.contains(&pair[1]);
    words.windows(2).rfind(is_platform).map(|pair| pair.join("-"))
}

/// The platform that a file is named for, or else its folder.
pub fn of_path(path: &Path) -> Option<String> {
    path.iter().rev().take(2).find_map(|name| find_in(&name.to_string_lossy()))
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
    }
}
