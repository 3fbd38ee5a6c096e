//! Checks that a workload's Valgrind profiles are all there. A process may write many parts, in one file or in many.

use std::collections::{BTreeMap, BTreeSet};

/// How a process ended. Valgrind writes a whole profile even if it dies, so only this tells a crash from a normal end.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    /// A signal ended it, or the profile does not cover its end.
    #[default]
    Unseen,
    /// It called `exit` itself, as a handler of fatal errors does.
    Called,
    /// Its `main` returned.
    AfterMain,
}

/// What is known of a part besides its costs.
#[derive(Debug, Clone, Default)]
pub(super) struct Part {
    /// Later parts of a file do not repeat this or the command.
    pub pid: Option<u64>,
    pub command: Vec<u8>,
    pub number: Option<u64>,
    pub thread: Option<u64>,
    /// It was written because a period was over, so another follows.
    pub is_periodic: bool,
    /// It was written when the program ended.
    pub is_last: bool,
    pub exit: Exit,
}

/// The parts of one side of a workload.
#[derive(Debug, Default)]
pub struct Parts(pub(super) Vec<Part>);

impl Parts {
    /// How each of their processes ended, in sorted order, or what is wrong with them.
    pub fn processes(&self) -> Result<Vec<Exit>, String> {
        let mut processes = BTreeMap::<_, Vec<&Part>>::new();
        self.0.iter().for_each(|part| processes.entry((part.pid, &part.command)).or_default().push(part));
        let mut all = Vec::new();
        for ((pid, _), parts) in processes {
            all.extend(exits(&parts, pid.is_some())?);
        }
        all.sort();
        Ok(all)
    }
}

pub const STOPPED_EARLY: &str = "may have stopped early: only the other side's returned from main, or reached exit";

/// Whether some process of `own` got less far than its counterpart. Both lists are sorted.
pub fn stopped_early(own: &[Exit], other: &[Exit]) -> bool {
    own.len() == other.len() && own.iter().zip(other).any(|(own, other)| own < other)
}

fn exits(parts: &[&Part], has_pid: bool) -> Result<Vec<Exit>, String> {
    let exits = parts.iter().map(|part| part.exit);
    let mut seen = BTreeSet::new();
    for part in parts {
        let Some(number) = part.number else { continue };
        if !seen.insert((number, part.thread)) && has_pid {
            return Err(format!("part {number} of one process is there twice"));
        }
    }
    let numbers: BTreeSet<u64> = seen.iter().map(|(number, _)| *number).collect();
    // Cachegrind has neither parts nor a pid, so each of its profiles is a process.
    let Some(&highest) = numbers.last() else { return Ok(exits.collect()) };
    // One dump that the program asked for is a profile of its own. Periodic and final dumps are parts of a whole.
    if parts.iter().any(|part| part.is_periodic || part.is_last) {
        if let Some(missing) = (1..highest).find(|number| !numbers.contains(number)) {
            return Err(format!("part {missing} of {highest} is missing"));
        } else if !parts.iter().any(|part| part.is_last) {
            return Err(format!("it is cut short after part {highest}, before the program ended"));
        }
    }
    Ok(Vec::from_iter(exits.max()))
}
