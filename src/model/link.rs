//! A summary's place among commits. Summaries chain where one's base is another's commit.

use foldhash::HashMap;

use super::provenance::SHORTEST_HASH;
use super::{CommitDate, Commits, StoredWarning, same_commit};

#[derive(Debug, Clone)]
pub struct Link {
    /// `base` and `commit` are each `None` unless the summary names exactly one commit on that side.
    pub base: Option<String>,
    pub commit: Option<String>,
    pub date: Option<CommitDate>,
    /// Whether nothing was missing from its run, and all its jobs compared the same commits.
    pub is_complete: bool,
}

impl Link {
    pub fn new(verdict: &str, compared: &Commits, warnings: &[StoredWarning]) -> Link {
        let only = |commits: &[String]| commits.first().filter(|_| commits.len() == 1).cloned();
        let is_mixed = compared.base_commits.len() > 1 || compared.diff_commits.len() > 1;
        Link {
            base: only(&compared.base_commits),
            commit: only(&compared.diff_commits),
            date: compared.commit_date,
            is_complete: !is_mixed && verdict != "incomplete" && !warnings.iter().any(|warning| warning.gap),
        }
    }
}

/// The links that name both their commits, by where they start.
pub struct Chains<'a> {
    links: Vec<&'a Link>,
    by_base: HashMap<String, Vec<usize>>,
}

impl<'a> Chains<'a> {
    pub fn new(links: impl IntoIterator<Item = &'a Link>) -> Self {
        let links: Vec<&Link> = links.into_iter().collect();
        let mut by_base = HashMap::<String, Vec<usize>>::default();
        for (at, link) in links.iter().enumerate().filter(|(_, link)| link.commit.is_some()) {
            link.base.iter().for_each(|base| by_base.entry(prefix(base)).or_default().push(at));
        }
        by_base.values_mut().for_each(|places| places.sort_by_key(|&at| !links[at].is_complete));
        Chains { links, by_base }
    }

    /// The links that start at a commit, each with the commit that it leads to. Of several runs that compared the same
    /// two commits, only one counts: the first that is complete, or else the first.
    pub fn after(&self, commit: &str) -> Vec<(usize, &'a str)> {
        let mut successors: Vec<(usize, &str)> = Vec::new();
        for &at in self.by_base.get(&prefix(commit)).into_iter().flatten() {
            if let Link { base: Some(base), commit: Some(next), .. } = self.links[at]
                && same_commit(base, commit)
                && !successors.iter().any(|(_, other)| same_commit(other, next))
            {
                successors.push((at, next));
            }
        }
        successors
    }

    pub fn has(&self, commit: &str) -> bool {
        self.links.iter().flat_map(|link| [&link.base, &link.commit]).flatten().any(|own| same_commit(own, commit))
    }

    /// The fewest links from one commit to another.
    pub fn between(&self, from: &'a str, to: &str) -> Option<Vec<usize>> {
        let mut is_seen = vec![false; self.links.len()];
        // Each commit that is reached, with the link that leads to it and the index in `reached` of that link's base.
        let mut reached: Vec<(&str, Option<(usize, usize)>)> = vec![(from, None)];
        let mut at = 0;
        while !same_commit(reached.get(at)?.0, to) {
            let unseen =
                self.after(reached[at].0).into_iter().filter(|next| !std::mem::replace(&mut is_seen[next.0], true));
            reached.extend(unseen.map(|(link, commit)| (commit, Some((link, at)))));
            at += 1;
        }
        let back = std::iter::successors(reached[at].1, |&(_, base)| reached[base].1);
        let mut links: Vec<usize> = back.map(|(link, _)| link).collect();
        links.reverse();
        Some(links)
    }

    /// The links from a commit on, for as long as there is only one way.
    pub fn onward(&self, mut commit: &'a str) -> Vec<usize> {
        let mut links = indexmap::IndexSet::new();
        while let [(link, next)] = self.after(commit)[..]
            && links.insert(link)
        {
            commit = next;
        }
        links.into_iter().collect()
    }
}

/// What all the spellings of one commit share.
fn prefix(commit: &str) -> String {
    commit.chars().take(SHORTEST_HASH).flat_map(char::to_lowercase).collect()
}
