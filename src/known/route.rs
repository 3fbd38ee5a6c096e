//! Chooses the summaries to take off, and their order.

use crate::load::{Store, Stored};
use crate::model::{Chains, Link, Misfit, Unfit, may_be_same_commit};

/// First the chain from the base to the wanted base, as far as it goes. Then each summary that was named itself, if it
/// starts where the chain has got to.
pub fn find<'a>(store: &'a Store, base: Option<&'a str>, wanted: Option<&str>) -> (Vec<&'a Stored>, Vec<Misfit>) {
    let mut route = Vec::new();
    let mut misfits = Vec::new();
    let mut refuse = |path: &std::path::Path, reason| {
        misfits.push(Misfit { file: path.display().to_string(), result: None, reason });
    };
    let mut unused: Vec<&Stored> = store.summaries.iter().filter(|stored| stored.held.is_some()).collect();
    let end = |route: &[&'a Stored]| route.last().map_or(base, |last| last.link.commit.as_deref());

    match (base, wanted, store.folders.first()) {
        (Some(base), Some(wanted), folder) => {
            let chains = Chains::new(store.summaries.iter().map(|stored| &stored.link));
            let whole = chains.between(base, wanted);
            let has_hole = whole.is_none();
            // Unless the store has the wanted commit past the hole, the links from the base may lead beyond it.
            let before_hole = || if chains.has(wanted) { chains.onward(base) } else { Vec::new() };
            let links = whole.unwrap_or_else(before_hole).into_iter().map(|at| &store.summaries[at]);
            let mut links = links.peekable();
            route.extend(std::iter::from_fn(|| links.next_if(|stored| stored.link.is_complete)));
            match (links.next(), folder) {
                (Some(incomplete), _) => refuse(&incomplete.path, Unfit::Incomplete),
                (None, Some(folder)) if has_hole => {
                    refuse(folder, Unfit::Hole(end(&route).unwrap_or(base).to_owned(), wanted.to_owned()));
                    store.faults.iter().for_each(|fault| refuse(folder, Unfit::Unreadable(fault.to_string())));
                }
                _ => {}
            }
            unused.retain(|stored| !route.iter().any(|used| std::ptr::eq(*used, *stored)));
        }
        (_, _, Some(folder)) => refuse(folder, Unfit::NoCommits),
        _ => {}
    }
    let fits = |link: &Link, end| link.is_complete && may_be_same_commit(link.base.as_deref(), end);
    while let Some(at) = unused.iter().position(|stored| fits(&stored.link, end(&route))) {
        route.push(unused.remove(at));
    }
    for stored in unused {
        match stored.link.base.clone().zip(end(&route)).filter(|_| stored.link.is_complete) {
            Some((own, end)) => refuse(&stored.path, Unfit::OtherCommit(own, end.to_owned())),
            None => refuse(&stored.path, Unfit::Incomplete),
        }
    }
    (route, misfits)
}
