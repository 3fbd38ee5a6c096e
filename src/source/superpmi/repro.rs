//! The superpmi.py command that compiles one context again.

use crate::model::{Kind, Measurement, Pair, Repro, platform};

/// `is_file_name` says that the collection's name is known to be all of its `.mch` file's.
pub fn repro(measurement: &Measurement, is_file_name: bool) -> Repro {
    let Measurement { collection, kind, .. } = measurement;
    let verb = if *kind == Kind::Throughput { "tpdiff" } else { "asmdiffs" };
    // `-f` keeps the paths that hold its text. The dot keeps `benchmarks.run` from matching `benchmarks.run_pgo`.
    let filter =
        format!("{collection}.{}", if is_file_name || platform::ends_with_build(collection) { "mch" } else { "" });
    let mut words = vec!["superpmi.py", verb, "-f", &filter, "-c", Repro::CONTEXT];
    if let Some((system, architecture)) = platform::parts(&measurement.platform) {
        words.extend(["-target_os", system, "-target_arch", architecture]);
        // Without this, a 64-bit machine loads a JIT that compiles across bitness, which is not the one that ran.
        if matches!(architecture, "x86" | "arm") {
            words.extend(["-arch", "x86"]);
        }
    }
    Repro {
        words: words.into_iter().map(str::to_owned).collect(),
        base_commit_flag: Some("-base_git_hash".to_owned()),
        option_flags: Pair::of(|side| Some(format!("-{}_jit_option", side.name()))),
    }
}
