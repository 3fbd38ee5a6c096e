//! What the logs of superpmi.py and jitrollingbuild.py say about the two JITs.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use crate::error::{Error, Result};
use crate::io::files::{self, MIB};
use crate::model::{Provenance, Side};

const MAX_LINE_BYTES: u64 = 16 * MIB;

const CRASHES: [&str; 3] =
    ["skipping merging csv from child", "general fatal error", "one compilation failed to produce any results"];

/// One search for a baseline. A setup log holds one for each target.
#[derive(Default)]
struct Search {
    wanted: Option<String>,
    used: Option<String>,
    behind: u32,
    substituted: bool,
}

pub fn read(path: &Path) -> Result<Provenance> {
    let mut reader = BufReader::new(files::open(path)?.0);
    let mut provenance = Provenance::default();
    let mut searches = vec![Search::default()];
    let mut line = Vec::new();
    for number in 1.. {
        line.clear();
        match reader.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line).map_err(Error::cannot("read", path))? {
            0 => break,
            length if length as u64 == MAX_LINE_BYTES => {
                return Err(Error::at_line(
                    path,
                    number,
                    format_args!("a line longer than the limit of {} MiB", MAX_LINE_BYTES / MIB),
                ));
            }
            // Lines may also end in a bare carriage return.
            _ => String::from_utf8_lossy(&line)
                .split('\r')
                .for_each(|line| read_line(message(line), &mut provenance, &mut searches)),
        }
    }
    // One stale target is enough to mislead, so the worst search speaks for the log.
    if let Some(worst) =
        searches.into_iter().max_by_key(|search| (search.substituted, search.behind, search.used.is_some()))
    {
        (provenance.commits.base, provenance.wanted_base_commit) = (worst.used, worst.wanted);
        provenance.baseline_substituted = worst.substituted;
        provenance.commits_behind = (worst.behind > 0).then_some(worst.behind);
    }
    Ok(provenance)
}

/// The logs together, with a stale baseline in any of them taking precedence.
pub fn together(mut provenances: Vec<Provenance>) -> Provenance {
    provenances.sort_by(|a, b| (b.is_stale(), b).cmp(&(a.is_stale(), a)));
    provenances.iter().fold(Provenance::default(), Provenance::or)
}

/// The line without the time stamps that the scripts and the CI system put before it.
fn message(mut line: &str) -> &str {
    let is_stamp = |word: &str| {
        word.matches(':').count() >= 2 && word.bytes().all(|byte| byte.is_ascii_digit() || b"[]:.-TZ".contains(&byte))
    };
    while let Some((_, rest)) = line.trim_start().split_once(' ').filter(|(word, _)| is_stamp(word)) {
        line = rest;
    }
    line.trim()
}

fn read_line(line: &str, provenance: &mut Provenance, searches: &mut Vec<Search>) {
    let (label, value) = line.split_once(": ").unwrap_or((line, ""));
    let label = label.to_ascii_lowercase();
    let value = value.trim();
    let candidate = label.trim_start_matches("try ").parse::<u32>().ok().zip(commit(value));
    if label == "baseline hash" || matches!(candidate, Some((1, _))) {
        searches.push(Search::default());
    }
    let search = searches.last_mut().expect("there is always a search");
    let lower = line.to_ascii_lowercase();
    let says = |text: &str| lower.contains(text);
    match (label.as_str(), candidate) {
        (_, Some((number, commit))) => {
            if number == 1 {
                search.wanted = Some(commit.clone());
            }
            (search.used, search.behind) = (Some(commit), number.saturating_sub(1));
            search.substituted |= number > 1;
        }
        ("current hash", _) => provenance.commits.diff = commit(value),
        ("warning", _) if says("the baseline found is not built with the first git hash") => search.substituted = true,
        ("error", _) if says("no baseline jit found") => {
            (search.used, search.behind, search.substituted) = (None, 0, true)
        }
        ("using jit/ee version from jiteeversionguid.h" | "using jit/ee version from mcs", _) => {
            provenance.jit_ee_guid = Some(value.to_ascii_lowercase());
        }
        (label, _)
            if label.starts_with("using baseline") || label.starts_with("download") || label == "base jit path" =>
        {
            let path = line.replace('\\', "/");
            let named = ["/basejit/", "/jitrollingbuild/builds/"]
                .iter()
                .find_map(|folder| commit(path.split_once(folder)?.1.get(..40)?));
            search.used = named.or(search.used.take());
        }
        _ => {}
    }
    provenance.lost_work |= CRASHES.iter().any(|words| says(words));
    for side in Side::BOTH {
        if label.strip_prefix(side.name()) == Some(" jit's compiler") {
            provenance.compilers[side] = Some(value.to_owned());
        }
        provenance.native_pgo[side] |=
            label == "warning" && says(&format!("{} jit was compiled with native pgo", side.name()));
    }
}

fn commit(text: &str) -> Option<String> {
    (text.len() == 40 && text.bytes().all(|byte| byte.is_ascii_hexdigit())).then(|| text.to_ascii_lowercase())
}
