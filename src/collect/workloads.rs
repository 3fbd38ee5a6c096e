//! Groups profiles and time logs into workloads, by their names and formats.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::SideFiles;
use crate::error::Result;
use crate::io::files;
use crate::model::{Caveat, Pair, Side, Unit};
use crate::source::dotnet::time_log;
use crate::source::profile::{trace, valgrind};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Format {
    Callgrind,
    Cachegrind,
    TimeLog,
    Trace,
}

impl Format {
    pub fn of(head: &[u8]) -> Option<Format> {
        if valgrind::recognizes(head) {
            Some(if valgrind::is_cachegrind(head) { Format::Cachegrind } else { Format::Callgrind })
        } else if time_log::recognizes(head) {
            Some(Format::TimeLog)
        } else {
            trace::recognizes(head).then_some(Format::Trace)
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Format::Callgrind => "callgrind",
            Format::Cachegrind => "cachegrind",
            Format::TimeLog => "a time log",
            Format::Trace => "a trace",
        }
    }
}

pub struct File {
    /// Its path below its side's root.
    pub name: String,
    pub path: PathBuf,
    /// That of the other side's file, if it has none of its own.
    pub format: Format,
    /// What is wrong with a file that has no format of its own.
    pub gap: Option<Caveat>,
}

pub struct Workload {
    pub name: String,
    /// A side's files are of one format. They are the runs of a time log, or the parts of a profile.
    pub files: Pair<Vec<File>>,
}

impl Workload {
    pub fn unit(&self) -> Unit {
        let is_timed = self.files.base.iter().chain(&self.files.diff).all(|file| file.format == Format::TimeLog);
        if is_timed { Unit::Cycles } else { Unit::Instructions }
    }
}

/// In name order.
pub fn group(mut files: SideFiles) -> Result<Vec<Workload>> {
    let mut by_name = BTreeMap::<String, Pair<Option<(PathBuf, bool, Option<Format>)>>>::new();
    for side in Side::BOTH {
        for (name, path) in files[side].drain(..) {
            let head = files::long_head(&path)?;
            by_name.entry(name).or_default()[side] = Some((path, head.trim_ascii().is_empty(), Format::of(&head)));
        }
    }
    // The files of one stem form a group for each format and extension.
    let mut named = BTreeMap::<String, BTreeMap<(Format, String), Pair<Vec<File>>>>::new();
    for (name, mut pair) in by_name {
        let Some(either) = Side::BOTH.into_iter().find_map(|side| pair[side].as_ref()?.2) else { continue };
        for side in Side::BOTH {
            let Some((path, is_empty, own)) = pair[side].take() else { continue };
            // For two single files `name` is the base's, so each side's own name is taken from its path.
            let folder = &name[..name.rfind('/').map_or(0, |slash| slash + 1)];
            let file = format!("{folder}{}", files::name_of(&path));
            let format = own.unwrap_or(either);
            let gap = own.is_none().then(|| match is_empty {
                true => Caveat::OneSidedFile { file: file.clone(), lacking: side },
                false => {
                    let reason = format!("on the {} side, it does not start as {} does", side.name(), format.name());
                    Caveat::DamagedFile { file: file.clone(), reason }
                }
            });
            let (stem, extension) = workload_name(&name, either);
            let groups = named.entry(stem).or_default();
            groups.entry((format, extension)).or_default()[side].push(File { name: file, path, format, gap });
        }
    }
    let mut workloads = Vec::new();
    for (name, groups) in named {
        let count = Pair::of(|side| groups.values().filter(|files| !files[side].is_empty()).count());
        if count.base.max(count.diff) > 1 {
            let formats = Vec::from_iter(groups.keys().map(|(format, _)| *format));
            for ((format, extension), files) in groups {
                let name = match formats.iter().filter(|&&other| other == format).count() {
                    1 => format!("{name} ({})", format.name().trim_start_matches("a ")),
                    _ => format!("{name}{extension}"),
                };
                workloads.push(Workload { name, files });
            }
        } else {
            let mut all = Pair::<Vec<File>>::default();
            for Pair { base, diff } in groups.into_values() {
                all.base.extend(base);
                all.diff.extend(diff);
            }
            workloads.push(Workload { name, files: all });
        }
    }
    Ok(workloads)
}

/// A file's stem, and its extension with the dot. A time log's stem has no run number, and a profile's none of what
/// Valgrind or gungraun adds: `.out`, a process's id, a part and a thread.
fn workload_name(path: &str, format: Format) -> (String, String) {
    let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
    let mut words: Vec<&str> = name.split('.').collect();
    let is_number = |word: &str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-');
    let drop_last = |words: &mut Vec<&str>, wanted: &dyn Fn(&str) -> bool| {
        words.len() > 1 && words.pop_if(|word| wanted(word)).is_some()
    };
    if matches!(format, Format::Callgrind | Format::Cachegrind) {
        while drop_last(&mut words, &is_number) {}
        // gungraun writes `callgrind.NAME.PID.t1.p1.out`.
        if words[0] == format.name() && drop_last(&mut words, &|word| word == "out") {
            while drop_last(&mut words, &|word| is_number(word.strip_prefix(['t', 'p']).unwrap_or(word))) {}
        }
        let is_tools = |word: &str| {
            let word = word.split_once('-').filter(|(_, thread)| is_number(thread)).map_or(word, |(word, _)| word);
            ["callgrind", "cachegrind", "out"].iter().any(|known| word.eq_ignore_ascii_case(known))
        };
        if words.iter().any(|word| is_tools(word)) {
            words.retain(|word| !is_tools(word));
            let stem = if words.is_empty() { format.name().to_owned() } else { words.join(".") };
            return (format!("{folder}{stem}"), String::new());
        }
    }
    let has_extension = words.len() > 1;
    let extension = words.pop_if(|word| has_extension && !(format == Format::TimeLog && is_number(word)));
    if format == Format::TimeLog {
        drop_last(&mut words, &is_number);
    }
    (format!("{folder}{}", words.join(".")), extension.map(|word| format!(".{word}")).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_parts_and_threads_share_a_workloads_name() {
        for (file, format, name) in [
            ("O2/System.Linq.callgrind", Format::Callgrind, "O2/System.Linq"),
            ("lexer.callgrind.3-02", Format::Callgrind, "lexer"),
            ("lexer.callgrind-02", Format::Callgrind, "lexer"),
            ("lexer.1.callgrind", Format::Callgrind, "lexer.1"),
            ("lexer.prof.2", Format::Callgrind, "lexer"),
            ("callgrind.out.lexer", Format::Callgrind, "lexer"),
            ("callgrind.lexer.4711.t02.p1.out", Format::Callgrind, "lexer"),
            ("callgrind.lexer.t1.p1.out", Format::Callgrind, "lexer"),
            ("a.b/cachegrind.out.4711", Format::Cachegrind, "a.b/cachegrind"),
            ("System.Linq.12.CSV", Format::TimeLog, "System.Linq"),
            ("System.Linq.csv", Format::TimeLog, "System.Linq"),
            ("3.csv", Format::TimeLog, "3"),
            ("lexer.1.txt", Format::Trace, "lexer.1"),
        ] {
            assert_eq!(workload_name(file, format).0, name);
        }
    }
}
