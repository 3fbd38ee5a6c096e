//! Reading one job's raw results.

use std::path::{Path, PathBuf};

use super::{Job, parse};
use crate::collect::{self, Options, Source};
use crate::error::Error;
use crate::model::{Kind, Pair, Provenance};
use crate::source::superpmi::log;

/// Reads one job's raw results. An option that can be wrong returns a `Result`.
#[derive(Debug, Clone)]
#[must_use]
pub struct Collect {
    source: Source,
    pub(crate) options: Options,
}

impl Collect {
    fn of(source: Source) -> Self {
        Self { source, options: Options::default() }
    }

    /// From SuperPMI details CSVs, or folders that hold them, with any `asm.<collection>` listings beside them.
    pub fn details(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        Self::of(Source::Details(paths.into_iter().map(|path| path.as_ref().to_owned()).collect()))
    }

    /// From two files or two trees. They may hold JIT disassembly, object code or profiles, each known by its content.
    pub fn listings(base: impl AsRef<Path>, diff: impl AsRef<Path>) -> Self {
        Self::of(Source::Paths(Pair::new(base.as_ref(), diff.as_ref()).map(Path::to_owned)))
    }

    /// From two texts of JIT disassembly. It reads no file, and the platform is `local` unless something names one.
    ///
    /// ```
    /// use jit_report::{Collect, Summarize};
    ///
    /// let listing = |code| format!("; Assembly listing for method A:F()\n       {code}\n; Total bytes of code 2\n");
    /// let job = Collect::texts(listing("inc eax"), listing("dec eax")).run()?;
    /// let report = Summarize::new().job("memory", job).run();
    ///
    /// let method = report.changed_methods().next().unwrap();
    /// assert_eq!(method.diff(), Some("-       inc eax\n+       dec eax\n"));
    /// # Ok::<(), jit_report::Error>(())
    /// ```
    pub fn texts(base: impl Into<String>, diff: impl Into<String>) -> Self {
        let mut collect =
            Self::of(Source::Texts(Pair::new(base.into(), diff.into()).map(|text| text.into_bytes().into())));
        collect.options.code.is_local = true;
        collect
    }

    /// Names the target, such as `linux-x64`, in place of what the inputs say.
    pub fn platform(mut self, name: &str) -> Self {
        self.options.platform = Some(name.to_owned());
        self
    }

    /// Names the collection, in place of what the file's name says.
    pub fn collection(mut self, name: &str) -> Self {
        self.options.collection = Some(name.to_owned());
        self
    }

    /// Says where the job ran. Throughput from different hosts is shown apart.
    pub fn host(mut self, name: &str) -> Self {
        self.options.host = Some(name.to_owned());
        self
    }

    /// Says that this job is part `index` of `count`, counted from 1.
    ///
    /// # Errors
    ///
    /// If there is no such part.
    pub fn shard(mut self, index: u32, count: u32) -> Result<Self, Error> {
        self.options.shard = Some(parse("shard", &format!("{index}/{count}"))?);
        Ok(self)
    }

    /// Says which try this is. Of differing results, the highest wins.
    pub fn attempt(mut self, number: u32) -> Self {
        self.options.attempt = number;
        self
    }

    /// Keeps only the code's figures, though the inputs may have throughput too.
    pub fn only_code(mut self) -> Self {
        self.options.kind = Some(Kind::Asm);
        self
    }

    /// Keeps only throughput, though the inputs may have the code's figures too.
    pub fn only_throughput(mut self) -> Self {
        self.options.kind = Some(Kind::Throughput);
        self
    }

    /// Records the commits that the two compilers were built from.
    pub fn commits(mut self, base: &str, diff: &str) -> Self {
        self.options.provenance.commits = Pair::new(base, diff).map(|commit| Some(commit.to_owned()));
        self
    }

    /// Records the commit that the base should have been built from. If it is another, the report warns.
    pub fn wanted_base_commit(mut self, commit: &str) -> Self {
        self.options.provenance.wanted_base_commit = Some(commit.to_owned());
        self
    }

    /// Records the options that each compiler ran with, each as `NAME=VALUE`.
    pub fn compiler_options(mut self, base: &[&str], diff: &[&str]) -> Self {
        self.options.provenance.options =
            Pair::new(base, diff).map(|options| options.iter().map(|&option| option.to_owned()).collect());
        self
    }

    /// Takes commits and warnings from a log of superpmi.py or jitrollingbuild.py. What the other options say stands.
    ///
    /// # Errors
    ///
    /// If the log cannot be read.
    pub fn log(mut self, path: impl AsRef<Path>) -> Result<Self, Error> {
        self.options.provenance = Provenance::or(self.options.provenance, &log::read(path.as_ref())?);
        Ok(self)
    }

    /// Says which files of a folder are listings. The default is `.dasm`.
    pub fn file_extension(mut self, extension: &str) -> Self {
        self.options.extension = extension.to_owned();
        self
    }

    /// Pairs methods whose names differ only in spelling, in their signature or in an optimized tier's label.
    pub fn fold_names(mut self, folds: bool) -> Self {
        self.options.rules.fold_names = folds;
        self
    }

    /// With `false`, moved addresses, profile probes and stack-guard cookies count as diffs.
    pub fn filter_noise(mut self, filters: bool) -> Self {
        self.options.rules.filter_noise = filters;
        self
    }

    /// Says how many methods of a collection keep their diff text. The default is 2,000.
    pub fn keep_diffs(mut self, count: u32) -> Self {
        self.options.kept_diffs = count;
        self
    }

    /// Compares `all` of a method's compilations, the `final` one, or those of one tier, such as `Tier1`.
    ///
    /// # Errors
    ///
    /// If there is no such tier.
    pub fn tier(mut self, choice: &str) -> Result<Self, Error> {
        self.options.code.tier = parse("tier", choice)?;
        Ok(self)
    }

    /// Adds the listings of another run of the base. Code that it also produced is no diff.
    pub fn base_rerun(mut self, path: impl AsRef<Path>) -> Self {
        self.options.code.base_reruns.push(path.as_ref().to_owned());
        self
    }

    /// Pairs two methods that are on one side only, each given by a part of its name.
    pub fn pair(mut self, old: &str, new: &str) -> Self {
        self.options.code.by_hand.push(Pair::new(old, new).into());
        self
    }

    /// Counts only one binary's share of a profile, such as `libclrjit.so`.
    pub fn object(mut self, name: &str) -> Self {
        self.options.code.object = Some(name.to_owned());
        self
    }

    /// Adds a profile of the program that the base compiled: `perf script` text, a perf map, folded stacks or
    /// callgrind's output, or a folder of those.
    pub fn base_profile(mut self, path: impl AsRef<Path>) -> Self {
        self.options.code.profile_paths.base.push(path.as_ref().to_owned());
        self
    }

    /// Adds a profile of the program that the diff compiled.
    pub fn diff_profile(mut self, path: impl AsRef<Path>) -> Self {
        self.options.code.profile_paths.diff.push(path.as_ref().to_owned());
        self
    }

    /// Reads the inputs, on all cores.
    ///
    /// # Errors
    ///
    /// If an input is absent, damaged or past a limit, or if nothing names the platform.
    pub fn run(&self) -> Result<Job, Error> {
        collect::collect(&self.source, &self.options).map(Job)
    }

    /// The files and folders that it reads, which no output may replace.
    pub(crate) fn inputs(&self) -> Vec<PathBuf> {
        let named = match &self.source {
            Source::Details(paths) => paths.clone(),
            Source::Paths(roots) => vec![roots.base.clone(), roots.diff.clone()],
            Source::Texts(_) => Vec::new(),
        };
        let Pair { base, diff } = self.options.code.profile_paths.clone();
        [named, self.options.code.base_reruns.clone(), base, diff].concat()
    }
}
