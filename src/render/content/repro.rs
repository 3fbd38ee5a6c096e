//! The command that compiles a context again.

use crate::merge::Merged;
use crate::model::{Repro, Side};
use crate::render::text::{Text, name};

/// This ends a command in which characters were replaced. Both bash and PowerShell read it as a comment.
const ALTERED: &str = "# altered: each ? replaces a character that a shell would expand";

/// `None` for a result whose job gave no command.
pub fn repro_command(of: &Merged, context: &str) -> Option<Text> {
    let repro = of.measurement.repro.as_ref().filter(|repro| !repro.words.is_empty())?;
    let mut words: Vec<&str> = repro.words.iter().map(String::as_str).collect();
    if let Some(job) = of.provenance.first() {
        let commit = repro.base_commit_flag.as_ref().zip(job.commits.base.as_ref());
        let options = Side::BOTH.into_iter().flat_map(|side| {
            job.options[side].iter().filter_map(move |option| Some((repro.option_flags[side].as_ref()?, option)))
        });
        words.extend(commit.into_iter().chain(options).flat_map(|(flag, value)| [flag.as_str(), value]));
    }
    let is_altered = words.iter().any(|word| word.contains(is_live));
    let shown = words.into_iter().map(|word| if word == Repro::CONTEXT { context.to_owned() } else { argument(word) });
    Some(name(shown.chain(is_altered.then(|| ALTERED.to_owned())).collect::<Vec<_>>().join(" ")))
}

/// Whether bash, PowerShell or cmd would act on it inside double quotes.
fn is_live(c: char) -> bool {
    c.is_control() || "\"$`\\%!^“”„".contains(c)
}

/// Quotes a word for a shell. It may come from an untrusted fork, so a character that a shell would act on becomes `?`.
fn argument(text: &str) -> String {
    let marks = if text.starts_with('-') { "_-" } else { "._=#:/+-" };
    if !text.is_empty()
        && !text.starts_with('#')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c))
    {
        return text.to_owned();
    }
    format!("\"{}\"", text.replace(is_live, "?"))
}
