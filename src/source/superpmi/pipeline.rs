//! The artifacts of the SuperPMI pipeline: which files belong together, and which are missing.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::sidecar::Sidecars;
use super::summary::{self, Surroundings};
use super::work_item::{Role, WorkItemFile};
use super::{log, summary_format};
use crate::error::{Error, Result};
use crate::io::files;
use crate::io::json::MAX_JSON_BYTES;
use crate::io::search::FoundFile;
use crate::model::{Job, Kind, Problem};

pub struct Pipeline<'a> {
    files: BTreeMap<&'a Path, Member<'a>>,
    /// The paths in `files` of each work item, which is known by its platform and number.
    items: BTreeMap<(String, Option<u32>), Vec<&'a Path>>,
    pub sidecars: Sidecars,
}

/// A file of a work item.
pub struct Member<'a> {
    file: &'a FoundFile,
    name: WorkItemFile,
    host: Option<String>,
}

impl Member<'_> {
    pub fn is_summary(&self) -> bool {
        self.name.role == Role::Summary
    }
}

/// Whether a file is a work item's zip of listings, which is read without unpacking it.
pub fn is_listings_zip(path: &Path) -> bool {
    WorkItemFile::parse(path).is_some_and(|file| file.role == Role::Listings)
}

impl<'a> Pipeline<'a> {
    pub fn new(files: &'a [FoundFile]) -> Self {
        let member = |file: &'a FoundFile| Some(Member { file, name: WorkItemFile::parse(&file.shown)?, host: None });
        let mut members: Vec<Member<'a>> = files.iter().filter_map(member).collect();
        let mut peers = BTreeMap::<_, Vec<&mut Member<'a>>>::new();
        for member in members.iter_mut().filter(|member| member.is_summary()) {
            peers.entry((member.name.platform.clone(), member.name.kind)).or_default().push(member);
        }
        peers.into_iter().filter(|((_, kind), _)| *kind != Some(Kind::Asm)).for_each(|(_, peers)| name_hosts(peers));
        let mut items = BTreeMap::<_, Vec<_>>::new();
        for Member { file, name, .. } in &members {
            items.entry((name.platform.clone(), name.number)).or_default().push(file.path.as_path());
        }
        let files = members.into_iter().map(|member| (member.file.path.as_path(), member)).collect();
        Self { files, items, sidecars: Sidecars::default() }
    }

    /// `None` for a file that is not named like a work item's.
    pub fn member(&self, path: &Path) -> Option<&Member<'a>> {
        self.files.get(path)
    }

    pub fn has_summary(&self, member: &Member<'_>) -> bool {
        member.name.number.is_none() || self.companion(member, Role::Summary).is_some()
    }

    /// `None` for a placeholder. `report` gets faults that cost only listings or logs.
    pub fn load_summary(&self, member: &Member<'_>, report: &mut dyn FnMut(Error)) -> Result<Option<Job>> {
        let text = files::read(&member.file.path, MAX_JSON_BYTES)?;
        if summary_format::is_placeholder(&text) {
            return Ok(None);
        }
        let surroundings = Surroundings {
            kind: member.name.kind,
            platform: Some(&member.name.platform),
            zip: self.companion(member, Role::Listings),
            sidecars: &self.sidecars,
        };
        let mut job = summary::load(member.file, &text, &surroundings, report)?;
        job.host.clone_from(&member.host);
        match self.companion(member, Role::Log).map(log::read) {
            Some(Ok(log)) => job.provenance = job.provenance.or(&log),
            Some(Err(error)) => report(error),
            None => {}
        }
        Ok(Some(job))
    }

    /// The work item's summary, zip or log. Of several, the one whose folder is nearest.
    fn companion(&self, member: &Member<'_>, role: Role) -> Option<&'a Path> {
        let Member { file, name, .. } = member;
        let shared = |other: &&Member<'_>| other.file.shown.iter().zip(&file.shown).take_while(|(a, b)| a == b).count();
        let others = self.items[&(name.platform.clone(), name.number)].iter().map(|path| &self.files[path]);
        let fitting = others.filter(|other| other.name.role == role && other.name.may_share_kind(name));
        fitting.max_by_key(shared).map(|other| other.file.path.as_path())
    }

    /// Gaps in the numbers of summaries, and work items that left other files but no summary.
    pub fn missing_work_items(&self) -> Vec<Problem> {
        let mut present = BTreeMap::<_, BTreeSet<u32>>::new();
        // Every kind of run and every host replays a platform's collections under the same numbers.
        let mut counts = BTreeMap::<&String, u32>::new();
        for Member { name, host, .. } in self.files.values() {
            let count = counts.entry(&name.platform).or_default();
            *count = name.number.map_or(0, |number| number + 1).max(*count);
            if name.role == Role::Summary {
                present.entry((&name.platform, name.kind, host)).or_default().extend(name.number);
            }
        }
        let mut missing = BTreeMap::<_, BTreeSet<u32>>::new();
        for (&(platform, kind, _), numbers) in present.iter().filter(|(_, numbers)| !numbers.is_empty()) {
            let lacking = (0..counts[platform]).filter(|number| !numbers.contains(number));
            missing.entry((platform, kind)).or_default().extend(lacking);
        }
        let reported: BTreeSet<_> =
            present.keys().flat_map(|&(platform, kind, _)| [(platform, kind), (platform, None)]).collect();
        for Member { name, .. } in
            self.files.values().filter(|file| !reported.contains(&(&file.name.platform, file.name.kind)))
        {
            missing.entry((&name.platform, name.kind)).or_default().insert(name.number.unwrap_or(0));
        }
        let problem = |((platform, kind), numbers): ((&String, _), BTreeSet<u32>)| {
            let numbers: Vec<u32> = numbers.into_iter().collect();
            (!numbers.is_empty()).then(|| Problem::MissingWorkItems { platform: platform.clone(), kind, numbers })
        };
        missing.into_iter().filter_map(problem).collect()
    }
}

/// Throughput summaries carry no host. Where one name occurs in two folders, the folders stand for the hosts.
fn name_hosts(mut peers: Vec<&mut Member<'_>>) {
    let mut folders = BTreeMap::<_, BTreeSet<_>>::new();
    for peer in &peers {
        folders.entry(peer.name.number).or_default().insert(peer.file.shown.parent());
    }
    if folders.values().all(|folders| folders.len() == 1) {
        return;
    }
    // Each work item may have a folder of its own below the job's, so the first level that differs is the host.
    let first = &peers[0].file.shown;
    let shared = |peer: &&mut Member<'_>| peer.file.shown.iter().zip(first).take_while(|(a, b)| a == b).count();
    let level = peers.iter().map(shared).min().unwrap_or(0);
    for peer in &mut peers {
        let folder = peer.file.shown.parent().and_then(|parent| parent.iter().nth(level));
        peer.host = Some(folder.map_or(".".into(), |folder| folder.to_string_lossy().into_owned()));
    }
}
