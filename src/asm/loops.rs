//! Loops, as cycles in the flow graph. A backward jump is not enough: often it only returns from a block laid out last.

use std::collections::VecDeque;

use super::{Flow, Function};

/// Deeper loops count as part of the one around them, which bounds the work.
const MAX_DEPTH: u8 = 32;
const NONE: u32 = u32::MAX;

#[derive(Default)]
pub struct Loop {
    /// 1 for a loop that is inside no other.
    pub depth: u8,
    /// The places of the loops directly inside it.
    pub inner: Vec<usize>,
    /// In order, with those of inner loops.
    pub blocks: Vec<u32>,
    /// The blocks outside it that lead into it.
    pub preheaders: Vec<u32>,
    /// Its blocks that they lead to.
    entries: Vec<u32>,
}

#[derive(Default)]
pub struct Loops {
    /// In order of depth.
    pub all: Vec<Loop>,
    /// For each line, its innermost loop. Empty if there are no loops.
    innermost: Vec<u32>,
}

impl Loops {
    /// A loop is a set of blocks that all reach each other. Its inner loops are what is left without the edges to its
    /// entries.
    pub fn of(function: &Function, flow: &Flow) -> Loops {
        let count = flow.blocks.len();
        let mut searched = spanned_by_backward_jumps(flow);
        if searched.is_empty() || !function.is_decoded() {
            return Loops::default();
        }
        let mut all = Vec::<Loop>::new();
        let mut owner = vec![NONE; count];
        // The search follows no edge to an entry, so calling the other blocks entries keeps it out of them.
        let mut is_entry = vec![true; count];
        searched.iter().for_each(|&block| is_entry[block as usize] = false);
        let mut search = Search::new(count);
        let mut region = (0..count as u32).collect::<Vec<_>>();
        for depth in 1..=MAX_DEPTH {
            let follows = |from: u32, to: u32| owner[from as usize] == owner[to as usize] && !is_entry[to as usize];
            let mut cycles = search.cycles(flow, &searched, follows);
            let first = all.len();
            if cycles.is_empty() {
                break;
            }
            cycles.iter_mut().for_each(|cycle| cycle.sort_unstable());
            cycles.sort_unstable();
            searched = cycles.concat();
            for blocks in cycles {
                let place = all.len();
                if let Some(outer) = all.get_mut(owner[blocks[0] as usize] as usize) {
                    outer.inner.push(place);
                }
                blocks.iter().for_each(|&block| owner[block as usize] = place as u32);
                all.push(Loop { depth, blocks, ..Loop::default() });
            }
            for &from in &region {
                for &to in flow.successors(from as usize) {
                    let inner = all.get_mut(owner[to as usize] as usize).filter(|inner| inner.depth == depth);
                    if let Some(inner) = inner.filter(|_| owner[to as usize] != owner[from as usize]) {
                        inner.preheaders.push(from);
                        inner.entries.push(to);
                    }
                }
            }
            for Loop { blocks, preheaders, entries, .. } in &mut all[first..] {
                // The function's start is an entry too, and so is the first block of a cycle that nothing leads to.
                entries.extend((blocks[0] == 0 || entries.is_empty()).then_some(blocks[0]));
                entries.iter().for_each(|&entry| is_entry[entry as usize] = true);
                preheaders.dedup();
            }
            region.clone_from(&searched);
        }
        let mut innermost = vec![NONE; if all.is_empty() { 0 } else { function.lines().len() }];
        for (block, owner) in flow.blocks.iter().zip(owner).filter(|(_, owner)| *owner != NONE) {
            innermost[block.lines.clone()].fill(owner);
        }
        Loops { all, innermost }
    }

    /// The place in `all` of the innermost loop that holds a line.
    pub fn around(&self, line: usize) -> Option<usize> {
        self.innermost.get(line).filter(|&&owner| owner != NONE).map(|&owner| owner as usize)
    }

    pub fn depth(&self, line: usize) -> u8 {
        self.around(line).map_or(0, |at| self.all[at].depth)
    }
}

impl Loop {
    /// The blocks that every trip runs, in order: those that dominate all of its latches. `None` if it has several
    /// entries, since a trip then has no one start.
    pub fn on_every_trip(&self, flow: &Flow) -> Option<Vec<u32>> {
        let header = Some(self.entries[0]).filter(|header| self.entries.iter().all(|entry| entry == header))?;
        let place = |block: &u32| self.blocks.binary_search(block).ok();
        let successors = |at: usize| flow.successors(self.blocks[at] as usize).iter().filter_map(place);
        let header = place(&header)?;

        // Any one trip holds all such blocks.
        let mut came_from = vec![None; self.blocks.len()];
        let mut queue = VecDeque::from([header]);
        while let Some(at) = queue.pop_front() {
            for next in successors(at) {
                if came_from[next].is_none() {
                    came_from[next] = Some(at);
                    queue.push_back(next);
                }
            }
        }
        let mut trip: Vec<usize> =
            std::iter::successors(came_from[header], |&at| came_from[at].filter(|_| at != header)).collect();
        trip.reverse();

        // Of its blocks, they are those that no detour from an earlier one leads past.
        let mut steps = vec![0; self.blocks.len()];
        let mut is_seen = vec![false; self.blocks.len()];
        trip.iter().enumerate().for_each(|(step, &at)| (steps[at], is_seen[at]) = (step, true));
        steps[header] = trip.len();
        let mut unavoidable = Vec::new();
        let mut reach = 0;
        for (step, &start) in trip.iter().enumerate() {
            unavoidable.extend((reach <= step).then_some(self.blocks[start]));
            let mut detour = vec![start];
            while let Some(at) = detour.pop() {
                for next in successors(at) {
                    detour.extend((!std::mem::replace(&mut is_seen[next], true)).then_some(next));
                    reach = reach.max(steps[next]);
                }
            }
        }
        unavoidable.sort_unstable();
        Some(unavoidable)
    }
}

/// The blocks from the target of a backward jump up to the jump, in order. Every cycle lies among these.
fn spanned_by_backward_jumps(flow: &Flow) -> Vec<u32> {
    let mut spanned = Vec::new();
    let mut reach = NONE;
    for block in (0..flow.blocks.len() as u32).rev() {
        reach = flow.successors(block as usize).iter().copied().fold(reach, u32::min);
        if reach <= block {
            spanned.reserve(block as usize + 1);
            spanned.push(block);
        }
    }
    spanned.reverse();
    spanned
}

/// Tarjan's search for strongly connected components, without recursion, since a method can have 50,000 blocks.
struct Search {
    order: Vec<u32>,
    low: Vec<u32>,
    is_open: Vec<bool>,
}

impl Search {
    fn new(blocks: usize) -> Search {
        Search { order: vec![NONE; blocks], low: vec![0; blocks], is_open: vec![false; blocks] }
    }

    /// The components of `region` that hold a cycle, over the edges that `follows` allows.
    fn cycles(&mut self, flow: &Flow, region: &[u32], follows: impl Fn(u32, u32) -> bool) -> Vec<Vec<u32>> {
        let Search { order, low, is_open } = self;
        region.iter().for_each(|&block| order[block as usize] = NONE);
        let mut cycles = Vec::new();
        let mut open = Vec::with_capacity(region.len());
        let mut path = Vec::with_capacity(region.len());
        let mut visited = 0;
        for &root in region {
            path.extend((order[root as usize] == NONE).then_some((root, 0)));
            while let Some((block, next_edge)) = path.pop() {
                let at = block as usize;
                let successors = flow.successors(at);
                if next_edge == 0 {
                    (order[at], low[at], is_open[at], visited) = (visited, visited, true, visited + 1);
                    open.push(block);
                }
                if let Some(&next) = successors.get(next_edge) {
                    path.push((block, next_edge + 1));
                    if follows(block, next) && order[next as usize] == NONE {
                        path.push((next, 0));
                    } else if follows(block, next) && is_open[next as usize] {
                        low[at] = low[at].min(order[next as usize]);
                    }
                    continue;
                }
                if let Some(&(parent, _)) = path.last() {
                    low[parent as usize] = low[parent as usize].min(low[at]);
                }
                if low[at] == order[at] {
                    let first = open.iter().rposition(|&member| member == block).unwrap_or(0);
                    let members = &open[first..];
                    members.iter().for_each(|&member| is_open[member as usize] = false);
                    if members.len() > 1 || (successors.contains(&block) && follows(block, block)) {
                        cycles.push(members.to_vec());
                    }
                    open.truncate(first);
                }
            }
        }
        cycles
    }
}
