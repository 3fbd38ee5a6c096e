//! Publishes a report to GitHub Actions or Azure Pipelines, each with its own escaping.

use std::env;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use clap::ValueEnum;

use super::output;
use crate::error::{Error, Result};
use crate::escape;
use crate::render::{self, MarkdownOptions, Note, Notice, Target};
use crate::report::Report;

/// GitHub cuts an annotation at 4,096 characters.
const MAX_MESSAGE_CHARS: usize = 4000;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Ci {
    Github,
    Azure,
}

/// What will be sent to the CI system. It is prepared first, so that a fault in it leaves every output unwritten.
#[derive(Default)]
pub struct Publication {
    appends: Vec<(PathBuf, File, String)>,
    commands: Vec<String>,
}

impl Ci {
    /// The target of `--markdown` unless `--target` names one. On GitHub that file becomes the pull request's comment.
    pub fn default_target(self) -> Target {
        match self {
            Ci::Github => Target::GitHub,
            Ci::Azure => Target::Azure,
        }
    }

    pub fn prepare(self, report: &Report<'_>, note: Option<&Note>, options: &MarkdownOptions) -> Result<Publication> {
        let net_bytes = report.counts.as_ref().map(|counts| counts.net_bytes().delta().to_string()).unwrap_or_default();
        let values = [("verdict", report.verdict.to_string()), ("net_bytes", net_bytes)];
        let summary = |target: Target, used: usize| {
            let own_limit = options.max_bytes.filter(|_| options.target == target);
            let max_bytes = own_limit.unwrap_or(target.max_bytes()).min(if self == Ci::Github {
                target.max_bytes().saturating_sub(used)
            } else {
                usize::MAX
            });
            render::markdown(report, note, &MarkdownOptions { target, max_bytes: Some(max_bytes), ..options.clone() })
        };
        let mut publication = Publication {
            commands: render::notices(report).iter().map(|notice| self.annotation(notice)).collect(),
            ..Publication::default()
        };
        match self {
            Ci::Github => {
                let path = variable("GITHUB_STEP_SUMMARY")
                    .ok_or_else(|| Error::new("--ci github needs GITHUB_STEP_SUMMARY, which GitHub Actions sets"))?;
                let used = path.metadata().map_or(0, |file| file.len() as usize);
                // Without a blank line, the heading could become part of what the step wrote before.
                let gap = if used > 0 { "\n\n" } else { "" };
                // Past its limit GitHub drops the whole summary, the step's earlier part too.
                match summary(Target::GitHubSummary, used + gap.len()) {
                    Ok(markdown) => publication.append(&path, format!("{gap}{markdown}"))?,
                    Err(error) => publication.commands.push(self.annotation(&Notice {
                        is_error: false,
                        code: "summary-full",
                        message: format!("The step's summary has no room: {error}"),
                    })),
                }
                let lines = values.map(|(name, value)| format!("{name}={value}\n")).concat();
                variable("GITHUB_OUTPUT").into_iter().try_for_each(|path| publication.append(&path, lines.clone()))?;
            }
            Ci::Azure => {
                let markdown = summary(Target::Azure, 0)?;
                // The agent reads the file after this process has gone, and titles the section with its name.
                let parent = variable("AGENT_TEMPDIRECTORY").unwrap_or_else(env::temp_dir);
                let folder = tempfile::Builder::new()
                    .prefix("jit-report-")
                    .tempdir_in(&parent)
                    .map_err(Error::cannot("write to", &parent))?
                    .keep();
                let path =
                    std::path::absolute(folder.join("jit-report.md")).map_err(Error::cannot("write to", &folder))?;
                publication.append(&path, markdown)?;
                publication.commands.push(format!("##vso[task.uploadsummary]{}", self.escape(&path.to_string_lossy())));
                publication.commands.extend(
                    values.map(|(name, value)| format!("##vso[task.setvariable variable={name};isoutput=true]{value}")),
                );
            }
        }
        Ok(publication)
    }

    fn annotation(self, notice: &Notice) -> String {
        let level = if notice.is_error { "error" } else { "warning" };
        let message =
            self.escape(&escape::for_log(&notice.message.chars().take(MAX_MESSAGE_CHARS).collect::<String>()));
        match self {
            Ci::Github => format!("::{level} title=jit-report%3A {}::{message}", notice.code),
            Ci::Azure => format!("##vso[task.logissue type={level}]{message}"),
        }
    }

    fn escape(self, data: &str) -> String {
        let data = data
            .replace('%', if self == Ci::Github { "%25" } else { "%AZP25" })
            .replace('\r', "%0D")
            .replace('\n', "%0A");
        if self == Ci::Azure { data.replace(';', "%3B").replace(']', "%5D") } else { data }
    }
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

impl Publication {
    fn append(&mut self, path: &Path, text: String) -> Result<()> {
        let file = File::options().create(true).append(true).open(path).map_err(Error::cannot("write", path))?;
        self.appends.push((path.to_owned(), file, text));
        Ok(())
    }

    /// If a report is written to standard output, the commands go to standard error, which both systems also read.
    pub fn publish(self, stdout_is_taken: bool) -> Result<()> {
        for (path, mut file, text) in self.appends {
            file.write_all(text.as_bytes()).map_err(Error::cannot("write", &path))?;
        }
        let commands: String = self.commands.into_iter().map(|command| command + "\n").collect();
        if !stdout_is_taken {
            return output::print_verbatim(&commands);
        }
        _ = std::io::stderr().write_all(commands.as_bytes());
        Ok(())
    }
}
