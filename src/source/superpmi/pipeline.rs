//! The artifacts of today's pipeline: which files belong together, and which are missing.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::error::{Error, Result};
use crate::io::files;
use crate::io::json::MAX_JSON_BYTES;
use crate::model::{Job, Kind, Problem};
use crate::source::superpmi::summary::{self, Setting};
use crate::source::superpmi::work_item::{Role, WorkItemFile};
use crate::source::superpmi::{log, summary_format};

pub struct Pipeline<'a> {
    files: BTreeMap<&'a Path, WorkItemFile>,
}

/// What a work item's file holds.
pub enum Holds {
    Job(Box<Job>),
    Placeholder,
    /// It goes with a summary.
    Companion,
}

impl<'a> Pipeline<'a> {
    pub fn new(paths: impl Iterator<Item = &'a Path>) -> Self {
        Self { files: paths.filter_map(|path| Some((path, WorkItemFile::parse(path)?))).collect() }
    }

    /// `None` for a file that is not named like a work item's. `report` gets the faults that cost only listings or logs.
    pub fn load(&self, path: &Path, report: &mut dyn FnMut(Error)) -> Option<Result<Holds>> {
        let file = self.files.get(path)?;
        Some(if file.role == Role::Summary { self.load_summary(path, file, report) } else { Ok(Holds::Companion) })
    }

    fn load_summary(&self, path: &Path, file: &WorkItemFile, report: &mut dyn FnMut(Error)) -> Result<Holds> {
        let text = files::read(path, MAX_JSON_BYTES)?;
        if summary_format::is_placeholder(&text) {
            return Ok(Holds::Placeholder);
        }
        let setting = Setting {
            kind: file.kind,
            platform: Some(&file.platform),
            zip: self.companion(path, file, Role::Listings),
        };
        let mut job = summary::load(path, &text, &setting, report)?;
        job.host = self.host(path, file);
        match self.companion(path, file, Role::Log).map(log::read) {
            Some(Ok(log)) => job.provenance = job.provenance.or(&log),
            Some(Err(error)) => report(error),
            None => {}
        }
        Ok(Holds::Job(Box::new(job)))
    }

    fn with_role(&self, role: Role) -> impl Iterator<Item = (&'a Path, &WorkItemFile)> {
        self.files.iter().filter(move |(_, file)| file.role == role).map(|(&path, file)| (path, file))
    }

    /// The work item's zip or log. Of several, the one whose folder is nearest.
    fn companion(&self, path: &Path, file: &WorkItemFile, role: Role) -> Option<&'a Path> {
        let shared = |other: &&Path| other.iter().zip(path).take_while(|(a, b)| a == b).count();
        self.with_role(role).filter(|(_, other)| other.same_item(file)).map(|(path, _)| path).max_by_key(shared)
    }

    /// Throughput summaries carry no host. Where one name occurs in two folders, the folders stand for the hosts.
    fn host(&self, path: &Path, file: &WorkItemFile) -> Option<String> {
        let is_peer = |other: &WorkItemFile| {
            file.kind != Some(Kind::Asm) && (other.kind, &other.platform) == (file.kind, &file.platform)
        };
        let peers: Vec<_> = self.with_role(Role::Summary).filter(|(_, other)| is_peer(other)).collect();
        let mut folders_by_number = BTreeMap::<_, BTreeSet<_>>::new();
        for (path, peer) in &peers {
            folders_by_number.entry(peer.number).or_default().insert(path.parent());
        }
        folders_by_number.values().any(|folders| folders.len() > 1).then_some(())?;
        // Each work item may have a folder of its own below the job's, so the first level that differs is the host.
        let level = path
            .iter()
            .enumerate()
            .position(|(at, part)| peers.iter().any(|(other, _)| other.iter().nth(at) != Some(part)))?;
        Some(path.parent()?.iter().nth(level).map_or(".".into(), |part| part.to_string_lossy().into_owned()))
    }

    /// Gaps in the numbers of summaries, and work items that left other files but no summary.
    pub fn missing_work_items(&self) -> Vec<Problem> {
        let mut present = BTreeMap::<_, BTreeSet<u32>>::new();
        for (path, file) in self.with_role(Role::Summary) {
            present.entry((&file.platform, file.kind, self.host(path, file))).or_default().extend(file.number);
        }
        let mut missing = BTreeMap::<_, BTreeSet<u32>>::new();
        for ((platform, kind, _), numbers) in &present {
            // Every host replays the same collections, under the same numbers.
            let siblings = self
                .files
                .values()
                .filter(|file| file.platform == **platform && file.kind.is_none_or(|other| Some(other) == *kind));
            let count = siblings
                .filter_map(|file| file.number)
                .max()
                .filter(|_| !numbers.is_empty())
                .map_or(0, |last| last + 1);
            missing
                .entry((*platform, *kind))
                .or_default()
                .extend((0..count).filter(|number| !numbers.contains(number)));
        }
        for file in self.files.values().filter(|file| file.role != Role::Summary) {
            if !present.keys().any(|(platform, kind, _)| {
                **platform == file.platform && file.kind.is_none_or(|own| Some(own) == *kind)
            }) {
                missing.entry((&file.platform, file.kind)).or_default().insert(file.number.unwrap_or(0));
            }
        }
        let problem = |((platform, kind), numbers): ((&String, _), BTreeSet<u32>)| {
            (!numbers.is_empty()).then(|| Problem::MissingWorkItems {
                platform: platform.clone(),
                kind,
                numbers: numbers.into_iter().collect(),
            })
        };
        missing.into_iter().filter_map(problem).collect()
    }
}
