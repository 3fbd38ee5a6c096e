//! The command that compiles a context again.

use crate::merge::Merged;
use crate::model::{InputLabel, Kind, Side};
use crate::render::text::{Text, name};

/// `None` for a result that did not come from SuperPMI.
pub fn repro_command(of: &Merged, context: &str) -> Option<Text> {
    let result = Some(&of.measurement)
        .filter(|result| matches!(result.input_label, InputLabel::Superpmi | InputLabel::SuperpmiSummary))?;
    let verb = if result.kind == Kind::Throughput { "tpdiff" } else { "asmdiffs" };
    let mut words =
        vec![format!("superpmi.py {verb} -f {} -c {context}", argument(&format!("{}.mch", result.collection)))];
    words.extend(
        result
            .platform
            .split_once('-')
            .map(|(os, arch)| format!("-target_os {} -target_arch {}", argument(os), argument(arch))),
    );
    if let Some(job) = of.provenance.first() {
        words.extend(job.commits.base.as_ref().map(|commit| format!("-base_git_hash {}", argument(commit))));
        for side in Side::BOTH {
            words.extend(
                job.options[side].iter().map(|option| format!("-{}_jit_option {}", side.name(), argument(option))),
            );
        }
    }
    Some(name(words.join(" ")))
}

/// The command is pasted into bash, PowerShell or cmd, and its parts may come from a fork. What any of them would
/// expand inside double quotes becomes `?`.
fn argument(text: &str) -> String {
    if !text.is_empty()
        && !text.starts_with(['-', '#'])
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "._=#:/+-".contains(c))
    {
        return text.to_owned();
    }
    let is_live = |c: char| c.is_control() || "\"$`\\%!^“”„".contains(c);
    format!("\"{}\"", text.replace(is_live, "?"))
}
