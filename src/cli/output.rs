//! Everything that the command writes. Files appear whole or not at all, and nothing printed can fire a CI command.

mod destination;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anstyle::AnsiColor;
use indicatif::{ProgressBar, ProgressFinish};
use rayon::prelude::*;
use tempfile::TempPath;

use crate::error::{Error, Result};
use crate::escape;
use crate::io::files;
use destination::Destination;

/// Outputs that are written together: none replaces its file until all are ready.
#[derive(Default)]
pub struct Outputs<'a>(Vec<Output<'a>>);

/// A function that writes an output's bytes, so that a large output need not be whole in memory.
type Content<'a> = Box<dyn Fn(&mut dyn Write) -> io::Result<()> + Sync + 'a>;

struct Output<'a> {
    path: PathBuf,
    destination: Destination,
    content: Content<'a>,
}

impl Output<'_> {
    /// For a file: its path as given, where that leads, and the finished file that is to take its place.
    fn stage(&self) -> Option<Result<(&Path, &Path, TempPath)>> {
        let Destination::File(target) = &self.destination else { return None };
        let staged = destination::stage(target, &self.content).map_err(Error::cannot("write", &self.path));
        Some(staged.map(|temporary| (&*self.path, &**target, temporary)))
    }
}

impl<'a> Outputs<'a> {
    pub fn add(&mut self, path: &Path, text: String) -> Result<()> {
        self.stream(path, move |out| out.write_all(text.as_bytes()))
    }

    pub fn stream(&mut self, path: &Path, write: impl Fn(&mut dyn Write) -> io::Result<()> + Sync + 'a) -> Result<()> {
        self.add_or_print(path, Box::new(write), escape::for_log)
    }

    pub fn add_json(&mut self, path: &Path, text: String) -> Result<()> {
        self.stream_json(path, move |out| out.write_all(text.as_bytes()))
    }

    /// In JSON a `#` can only be in a string, where an escape hides it from the CI system and loses nothing.
    pub fn stream_json(
        &mut self,
        path: &Path,
        write: impl Fn(&mut dyn Write) -> io::Result<()> + Sync + 'a,
    ) -> Result<()> {
        self.add_or_print(path, Box::new(write), |json| json.replace("##", r"\u0023\u0023"))
    }

    fn add_or_print(&mut self, path: &Path, mut content: Content<'a>, for_log: fn(&str) -> String) -> Result<()> {
        let destination = Destination::of(path);
        if !matches!(destination, Destination::Stream(_)) && self.0.iter().any(|other| other.destination == destination)
        {
            return Err(Error::in_file(path, "two outputs cannot go to the same place"));
        } else if path.is_dir() || path.as_os_str().to_string_lossy().ends_with(std::path::is_separator) {
            return Err(Error::in_file(path, "cannot write: it is a folder"));
        }
        if matches!(destination, Destination::StandardOutput | Destination::StandardError) {
            let mut bytes = Vec::new();
            content(&mut bytes).map_err(Error::cannot("write", path))?;
            let text = for_log(&String::from_utf8_lossy(&bytes));
            content = Box::new(move |out| out.write_all(text.as_bytes()));
        }
        self.0.push(Output { path: path.to_owned(), destination, content });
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
    pub fn refuse_to_replace<'p>(&self, inputs: impl IntoIterator<Item = &'p PathBuf>) -> Result<()> {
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
        let staged: Vec<_> = self.0.par_iter().filter_map(Output::stage).collect();
        for (path, target, temporary) in staged.into_iter().collect::<Result<Vec<_>>>()? {
            temporary.persist(target).map_err(|failure| failure.error).map_err(Error::cannot("write", path))?;
        }
        self.0.iter().try_for_each(|Output { path, destination, content }| match destination {
            Destination::File(_) => Ok(()),
            Destination::StandardOutput => printed(content(&mut io::stdout()).and_then(|()| io::stdout().flush())),
            Destination::StandardError => content(&mut io::stderr()).map_err(Error::cannot("write", path)),
            Destination::Stream(stream) => destination::append(stream, content).map_err(Error::cannot("write", path)),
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
    // Stripping colour codes can join the text around them into a CI command, so the stripped text is checked.
    let plain = anstream::adapter::strip_str(text).to_string();
    let safe = escape::for_log(&plain);
    printed(out.write_all(if safe == plain { text } else { &safe }.as_bytes()).and_then(|()| out.flush()))
}

pub fn warn(message: &str) {
    print_notice(false, message);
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

/// Frees a large result on a thread that nobody waits for, since the process is about to end.
pub fn abandon(result: impl Send + 'static) {
    rayon::spawn(|| drop(result));
}

/// Shows on a terminal that the work is going on.
pub fn with_spinner<T>(doing: &'static str, work: impl FnOnce() -> T) -> T {
    let spinner = ProgressBar::new_spinner().with_message(doing).with_finish(ProgressFinish::AndClear);
    spinner.enable_steady_tick(Duration::from_millis(100));
    work()
}
