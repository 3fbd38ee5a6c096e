//! Everything that the command writes. Files appear whole or not at all, and nothing printed can fire a CI command.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anstyle::AnsiColor;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use tempfile::TempPath;

use crate::error::{Error, Result};
use crate::escape;

const STANDARD_OUTPUT: &str = "-";

/// Outputs that are written together: none replaces its file until all are ready.
#[derive(Default)]
pub struct Outputs {
    files: Vec<(PathBuf, String)>,
    printed: Option<String>,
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
        let is_printed = path == Path::new(STANDARD_OUTPUT);
        let place = |path: &Path| std::path::absolute(path).ok();
        if (is_printed && self.prints()) || self.files.iter().any(|(other, _)| place(other) == place(path)) {
            return Err(Error::in_file(path, "two outputs cannot go to the same place"));
        }
        if is_printed {
            self.printed = Some(for_log(&text));
        } else {
            self.files.push((path.to_owned(), text));
        }
        Ok(())
    }

    pub fn prints(&self) -> bool {
        self.printed.is_some()
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && !self.prints()
    }

    /// Refuses to replace one of the files that were read.
    pub fn refuse_to_replace<'a>(&self, inputs: impl IntoIterator<Item = &'a PathBuf>) -> Result<()> {
        let existing: Vec<PathBuf> = self.files.iter().filter_map(|(path, _)| path.canonicalize().ok()).collect();
        match inputs
            .into_iter()
            .find(|input| !existing.is_empty() && input.canonicalize().is_ok_and(|input| existing.contains(&input)))
        {
            Some(input) => Err(Error::in_file(input, "this is an input, so it cannot be an output too")),
            None => Ok(()),
        }
    }

    pub fn write(self) -> Result<()> {
        let staged = self
            .files
            .iter()
            .map(|(path, text)| stage(path, text).map_err(Error::cannot("write", path)))
            .collect::<Result<Vec<_>>>()?;
        for (staged, (path, text)) in staged.into_iter().zip(&self.files) {
            let written = match staged {
                Some((temporary, target)) => temporary.persist(target).map_err(|failure| failure.error),
                None => fs::write(path, text),
            };
            written.map_err(Error::cannot("write", path))?;
        }
        self.printed.map_or(Ok(()), |text| print_verbatim(&text))
    }
}

/// Writes beside the target. `None` for a device or a pipe, which renaming would replace.
fn stage(path: &Path, text: &str) -> io::Result<Option<(TempPath, PathBuf)>> {
    if path.is_dir() || path.as_os_str().to_string_lossy().ends_with(std::path::is_separator) {
        return Err(io::Error::other("it is a folder"));
    } else if path.exists() && !path.is_file() {
        return Ok(None);
    }
    let target = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let folder = target.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    // Made like any other file, since tempfile's own are readable by their owner alone.
    let mut temporary = tempfile::Builder::new().make_in(folder, |name| File::create_new(name))?;
    temporary.write_all(text.as_bytes())?;
    Ok(Some((temporary.into_temp_path(), target)))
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
