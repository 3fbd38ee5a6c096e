//! Everything that the command writes. Files appear whole or not at all, and nothing printed can fire a CI command.

mod destination;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anstyle::AnsiColor;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::error::{Error, Result};
use crate::escape;
use crate::io::files;
use destination::Destination;

/// Outputs that are written together: none replaces its file until all are ready.
#[derive(Default)]
pub struct Outputs(Vec<Output>);

struct Output {
    path: PathBuf,
    destination: Destination,
    text: String,
}

impl Outputs {
    pub fn add(&mut self, path: &Path, text: String) -> Result<()> {
        self.add_or_print(path, text, escape::for_log)
    }

    /// In JSON a `#` can only be in a string, where an escape hides it from the CI system and loses nothing.
    pub fn add_json(&mut self, path: &Path, text: String) -> Result<()> {
        self.add_or_print(path, text, |json| json.replace("##", r"\u0023\u0023"))
    }

    fn add_or_print(&mut self, path: &Path, text: String, for_log: fn(&str) -> String) -> Result<()> {
        let destination = Destination::of(path);
        if !matches!(destination, Destination::Stream(_)) && self.0.iter().any(|other| other.destination == destination)
        {
            return Err(Error::in_file(path, "two outputs cannot go to the same place"));
        } else if path.is_dir() || path.as_os_str().to_string_lossy().ends_with(std::path::is_separator) {
            return Err(Error::in_file(path, "cannot write: it is a folder"));
        }
        let is_logged = matches!(destination, Destination::StandardOutput | Destination::StandardError);
        self.0.push(Output { path: path.to_owned(), destination, text: if is_logged { for_log(&text) } else { text } });
        Ok(())
    }

    pub fn prints(&self) -> bool {
        self.0.iter().any(|output| output.destination == Destination::StandardOutput)
    }

    /// The files that writing would replace.
    fn replaced(&self) -> impl Iterator<Item = &PathBuf> {
        self.0.iter().filter_map(|output| match &output.destination {
            Destination::File(target) if target.is_file() => Some(target),
            _ => None,
        })
    }

    /// Refuses to replace a file that was read. A folder stands for every file in it but this program's own outputs.
    pub fn refuse_to_replace<'a>(&self, inputs: impl IntoIterator<Item = &'a PathBuf>) -> Result<()> {
        let replaced: Vec<&PathBuf> = self.replaced().collect();
        let foreign: Vec<&PathBuf> = replaced.iter().copied().filter(|target| !is_own_output(target)).collect();
        let is_among =
            |targets: &[&PathBuf], file: &Path| file.canonicalize().is_ok_and(|file| targets.contains(&&file));
        for input in inputs.into_iter().take_while(|_| !replaced.is_empty()) {
            let lost = match input.is_dir() {
                true if foreign.is_empty() => None,
                true => files::walk(input, usize::MAX).flatten().find(|file| is_among(&foreign, file)),
                false => is_among(&replaced, input).then(|| input.clone()),
            };
            if let Some(lost) = lost {
                return Err(Error::in_file(&lost, "this is an input, so it cannot be an output too"));
            }
        }
        Ok(())
    }

    pub fn write(self) -> Result<()> {
        let mut staged = Vec::new();
        for Output { path, destination, text } in &self.0 {
            if let Destination::File(target) = destination {
                staged.push((path, target, destination::stage(target, text).map_err(Error::cannot("write", path))?));
            }
        }
        for (path, target, temporary) in staged {
            temporary.persist(target).map_err(|failure| failure.error).map_err(Error::cannot("write", path))?;
        }
        self.0.iter().try_for_each(|Output { path, destination, text }| match destination {
            Destination::File(_) => Ok(()),
            Destination::StandardOutput => print_verbatim(text),
            Destination::StandardError => io::stderr().write_all(text.as_bytes()).map_err(Error::cannot("write", path)),
            Destination::Stream(stream) => destination::append(stream, text).map_err(Error::cannot("write", path)),
        })
    }
}

/// Whether an earlier run wrote this job file, summary, report or page.
fn is_own_output(path: &Path) -> bool {
    let starts = [r#"{"format":"jit-report/"#, "<!-- jit-report", "<!doctype html>"];
    files::head(path)
        .is_ok_and(|head| starts.iter().any(|start| head.to_ascii_lowercase().starts_with(start.as_bytes())))
}

/// A reader that has seen enough and closed the pipe is no error.
fn printed(result: io::Result<()>) -> Result<()> {
    match result {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::new(format_args!("cannot write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}

/// For text that holds nothing from the input, or has been made safe.
pub fn print_verbatim(text: &str) -> Result<()> {
    let mut out = io::stdout().lock();
    printed(out.write_all(text.as_bytes()).and_then(|()| out.flush()))
}

/// Colours reach only a terminal that wants them.
pub fn print_text(text: &str) -> Result<()> {
    let mut out = anstream::stdout().lock();
    // Without its colours a line can read as a command that it was not with them.
    let plain = anstream::adapter::strip_str(text).to_string();
    let safe = escape::for_log(&plain);
    printed(out.write_all(if safe == plain { text } else { &safe }.as_bytes()).and_then(|()| out.flush()))
}

pub fn print_notice(is_error: bool, message: &str) {
    let (label, color) = if is_error { ("error", AnsiColor::Red) } else { ("warning", AnsiColor::Yellow) };
    let style = color.on_default().bold();
    _ = writeln!(anstream::stderr(), "{style}{label}:{style:#} {}", escape::for_log(&escape::visible(message)));
}

/// Prints help or a usage error, and gives the exit code.
pub fn print_usage(usage: &clap::Error) -> u8 {
    if usage.use_stderr() {
        // It repeats the argument at fault, which may be a file's name.
        _ = write!(anstream::stderr(), "{}", escape::for_log(&usage.render().to_string()));
    } else {
        _ = usage.print();
    }
    usage.exit_code() as u8
}

/// A bar that shows only on a terminal, and is wiped when it is dropped.
pub fn progress(doing: &'static str) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} [{wide_bar}] {percent}%")
        .expect("the template is valid")
        .progress_chars("=> ");
    ProgressBar::no_length().with_style(style).with_message(doing).with_finish(ProgressFinish::AndClear)
}
