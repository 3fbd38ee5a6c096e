//! A scratch folder to run the binary in, and small inputs to give it.

pub mod artifacts;
pub mod native;

use std::cell::Cell;
use std::fs;
use std::path::{Path, PathBuf};

use assert_cmd::Command;
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

pub const HEADER: &str = "Context,Context size,Method full name,Tier name,Base result,Diff result,MinOpts,Has diff,\
    Base instructions,Diff instructions,Base ActualCodeBytes,Diff ActualCodeBytes,Base PerfScore,Diff PerfScore";

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 50, ..Config::default() }
}

pub fn fixture(name: &str) -> String {
    format!("{}/fixtures/{name}", env!("CARGO_MANIFEST_DIR"))
}

#[derive(Debug, Clone)]
pub struct Row {
    pub name: String,
    pub results: &'static str,
    pub minopts: bool,
    pub has_diff: bool,
    pub work: (u64, u64),
    pub bytes: (u32, u32),
    pub score: (f64, f64),
}

pub fn row(base: u32, diff: u32) -> Row {
    let (name, results) = (format!("Demo:M{base}_{diff}()"), "Success,Success");
    Row { name, results, minopts: false, has_diff: base != diff, work: (0, 0), bytes: (base, diff), score: (1.0, 1.0) }
}

pub fn named(name: &str, base: u32, diff: u32) -> Row {
    Row { name: name.to_owned(), ..row(base, diff) }
}

pub fn ending(results: &'static str, base: u32) -> Row {
    Row { results, has_diff: false, ..row(base, 0) }
}

pub fn working(base: u64, diff: u64) -> Row {
    Row { work: (base, diff), ..row(10, 10) }
}

pub fn numbered_csv<'a>(rows: impl IntoIterator<Item = (usize, &'a Row)>) -> String {
    let word = |flag| if flag { "True" } else { "False" };
    let line = |(context, Row { name, results, minopts, has_diff, work, bytes, score }): (usize, &Row)| {
        let (name, minopts, has_diff) = (name.replace('"', "\"\""), word(*minopts), word(*has_diff));
        let figures = format!("{},{},{},{},{:.6},{:.6}", work.0, work.1, bytes.0, bytes.1, score.0, score.1);
        format!("{context},9,\"{name}\",,{results},{minopts},{has_diff},{figures}\n")
    };
    format!("{HEADER}\n{}", rows.into_iter().map(line).collect::<String>())
}

pub fn csv(rows: &[Row]) -> String {
    numbered_csv((1..).zip(rows))
}

pub fn listing_for(target: &str, name: &str, bytes: u32, body: &[&str]) -> String {
    let lines: String = body
        .iter()
        .map(|line| if line.ends_with(':') { format!("{line}\n") } else { format!("       {line}\n") })
        .collect();
    let header =
        format!("; Assembly listing for method {name} (FullOpts)\n; Emitting BLENDED_CODE for generic {target}");
    format!("{header}\n\nG_M000_IG01:\n{lines}\n; Total bytes of code {bytes}\n\n")
}

pub fn listing(name: &str, bytes: u32, body: &[&str]) -> String {
    listing_for("X64 on Unix", name, bytes, body)
}

pub fn at_tier(tier: &str, name: &str, bytes: u32, body: &[&str]) -> String {
    listing(name, bytes, body).replace("(FullOpts)", &format!("({tier})"))
}

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut packed = Vec::new();
    std::io::copy(&mut flate2::read::GzEncoder::new(bytes.as_ref(), Default::default()), &mut packed).unwrap();
    packed
}

/// As comrak and as pulldown-cmark render it, with raw HTML kept.
pub fn render(markdown: &str) -> Vec<String> {
    let mut options = comrak::Options::default();
    (options.extension.table, options.extension.strikethrough, options.render.r#unsafe) = (true, true, true);
    let extensions = pulldown_cmark::Options::ENABLE_TABLES
        | pulldown_cmark::Options::ENABLE_STRIKETHROUGH
        | pulldown_cmark::Options::ENABLE_MATH;
    let mut other = String::new();
    pulldown_cmark::html::push_html(&mut other, pulldown_cmark::Parser::new_ext(markdown, extensions));
    vec![comrak::markdown_to_html(markdown, &options), other]
}

pub struct Ran {
    pub code: i32,
    pub out: String,
    pub err: String,
}

pub struct Report {
    pub code: i32,
    pub json: Value,
    pub markdown: String,
    pub err: String,
}

impl Report {
    pub fn verdict(&self) -> (&str, i32) {
        (self.json["verdict"].as_str().unwrap(), self.code)
    }

    pub fn headline(&self) -> &str {
        self.markdown.lines().nth(1).unwrap()
    }

    pub fn unfolded(&self) -> &str {
        self.markdown.split("<details").next().unwrap()
    }

    /// Overall figures of the first platform.
    pub fn counts<const N: usize>(&self, keys: [&str; N]) -> [u64; N] {
        keys.map(|key| self.json["platforms"][0]["asm"]["overall"][key].as_u64().unwrap_or_else(|| panic!("no {key}")))
    }

    pub fn codes(&self) -> Vec<&str> {
        self.json["warnings"].as_array().unwrap().iter().map(|warning| warning["code"].as_str().unwrap()).collect()
    }

    /// Each file found, as `status name`.
    pub fn inputs(&self) -> Vec<String> {
        let line = |input: &Value| format!("{} {}", input["status"].as_str().unwrap(), input["file"].as_str().unwrap());
        self.json["inputs"].as_array().unwrap().iter().map(line).collect()
    }

    pub fn warning(&self, code: &str) -> &str {
        let at = self.codes().iter().position(|found| *found == code);
        self.json["warnings"][at.unwrap_or_else(|| panic!("no {code} in {:?}", self.codes()))]["message"]
            .as_str()
            .unwrap()
    }
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}

pub struct Scratch {
    folder: tempfile::TempDir,
    jobs: Cell<u32>,
}

impl Scratch {
    pub fn new() -> Self {
        Self { folder: tempfile::tempdir().unwrap(), jobs: Cell::new(0) }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write<'a>(&self, name: &'a str, content: impl AsRef<[u8]>) -> &'a str {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        name
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    pub fn run_program(&self, program: &Path, args: &[&str], variables: &[(&str, &str)]) -> Ran {
        let mut command = Command::new(program);
        command.current_dir(&self.folder).args(args).env_remove("GITHUB_STEP_SUMMARY").env_remove("GITHUB_OUTPUT");
        let output = command.env("NO_COLOR", "1").envs(variables.iter().copied()).output().unwrap();
        let text = |bytes: Vec<u8>| String::from_utf8(bytes).unwrap();
        let ran = Ran { code: output.status.code().unwrap(), out: text(output.stdout), err: text(output.stderr) };
        assert!(!ran.err.contains("panicked"), "{}", ran.err);
        ran
    }

    pub fn run_with(&self, args: &[&str], variables: &[(&str, &str)]) -> Ran {
        self.run_program(Path::new(env!("CARGO_BIN_EXE_jit-report")), args, variables)
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        self.run_with(args, &[])
    }

    /// Writes the next job file under `jobs/`, for linux-x64 unless `args` name a platform.
    #[track_caller]
    pub fn collect(&self, args: &[&str]) -> String {
        let job = format!("jobs/{}.json", self.jobs.replace(self.jobs.get() + 1) + 1);
        let platform: &[&str] = if args.contains(&"--platform") { &[] } else { &["--platform", "linux-x64"] };
        let ran = self.run(&[&["collect", "-o", &job], platform, args].concat());
        assert_eq!(ran.code, 0, "{}", ran.err);
        job
    }

    #[track_caller]
    pub fn collect_rows(&self, rows: &[Row], flags: &[&str]) -> String {
        self.collect(&[&[self.write("demo.mch.csv", csv(rows))], flags].concat())
    }

    #[track_caller]
    pub fn collect_pair(&self, base: &str, diff: &str, flags: &[&str]) -> String {
        self.collect(
            &[&["--base", self.write("base.dasm", base), "--diff", self.write("diff.dasm", diff)], flags].concat(),
        )
    }

    /// The message of a `collect` that must refuse.
    #[track_caller]
    pub fn refused(&self, args: &[&str]) -> String {
        let ran = self.run(&[&["collect", "--platform", "linux-x64", "-o", "refused.json"], args].concat());
        assert_eq!((ran.code, self.path("refused.json").exists()), (2, false), "{}", ran.err);
        ran.err
    }

    #[track_caller]
    pub fn summarize(&self, args: &[&str]) -> Report {
        self.report("summarize", args)
    }

    #[track_caller]
    pub fn diff(&self, args: &[&str]) -> Report {
        self.report("diff", args)
    }

    #[track_caller]
    fn report(&self, command: &str, args: &[&str]) -> Report {
        let ran = self.run(&[&[command, "--json", "summary.json", "--markdown", "report.md"], args].concat());
        assert!(ran.code < 2, "{}", ran.err);
        Report { code: ran.code, json: self.json("summary.json"), markdown: self.read("report.md"), err: ran.err }
    }
}

pub fn report_of_rows(rows: &[Row]) -> Report {
    let scratch = Scratch::new();
    scratch.summarize(&[&scratch.collect_rows(rows, &[])])
}

pub fn report_of_pair(base: &str, diff: &str, flags: &[&str]) -> Report {
    let scratch = Scratch::new();
    scratch.summarize(&[&scratch.collect_pair(base, diff, flags)])
}

/// Like `report_of_pair`, but through `diff`.
pub fn diff_of(base: &str, diff: &str, flags: &[&str]) -> Report {
    let scratch = Scratch::new();
    scratch.diff(&[&[scratch.write("base", base), scratch.write("diff", diff)], flags].concat())
}

pub fn job_file(version: u32, mut job: Value) -> String {
    (job["format"], job["version"]) = ("jit-report/job".into(), version.into());
    job.to_string()
}

pub fn report_of_job(version: u32, job: Value, flags: &[&str]) -> Report {
    let scratch = Scratch::new();
    scratch.summarize(&[&[scratch.write("job.json", job_file(version, job))], flags].concat())
}
