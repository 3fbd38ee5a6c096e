//! Loops, as cycles in the flow graph. A backward jump is not enough: often it only returns from a block laid out last.

use super::{Flow, Function};

/// Deeper loops count as part of the one around them, which bounds the work.
const MAX_DEPTH: u8 = 32;
const NONE: u32 = u32::MAX;

pub struct Loop {
    /// 1 for a loop that is inside no other.
    pub depth: u8,
    /// Inner loops included.
    pub instructions: u32,
    pub first_line: usize,
}

#[derive(Default)]
pub struct Loops {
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
        if searched.is_empty() {
            return Loops::default();
        }
        let size = |block: u32| {
            let lines = &function.lines[flow.blocks[block as usize].lines.clone()];
            lines.iter().filter(|line| line.is_instruction()).count() as u32
        };
        // The search follows no edge to an entry, so calling the other blocks entries keeps it out of them.
        let (mut all, mut owner, mut is_entry) = (Vec::new(), vec![NONE; count], vec![true; count]);
        searched.iter().for_each(|&block| is_entry[block as usize] = false);
        let (mut search, mut region) = (Search::new(count), (0..count as u32).collect::<Vec<_>>());
        for depth in 1..=MAX_DEPTH {
            let follows = |from: u32, to: u32| owner[from as usize] == owner[to as usize] && !is_entry[to as usize];
            let mut cycles = search.cycles(flow, &searched, follows);
            cycles.sort_unstable_by_key(|cycle| cycle.iter().copied().min());
            if cycles.is_empty() {
                break;
            }
            for cycle in &cycles {
                cycle.iter().for_each(|&block| owner[block as usize] = all.len() as u32);
                let first_line = cycle.iter().min().map_or(0, |&block| flow.blocks[block as usize].lines.start);
                all.push(Loop { depth, instructions: cycle.iter().copied().map(size).sum(), first_line });
            }
            for &from in &region {
                let inward = |to: &&u32| all.get(owner[**to as usize] as usize).is_some_and(|own| own.depth == depth);
                for &to in flow.successors(from as usize).iter().filter(inward) {
                    is_entry[to as usize] |= owner[to as usize] != owner[from as usize];
                }
            }
            // The function's start is an entry too, and so is the first block of a cycle that nothing leads to.
            for cycle in &cycles {
                if cycle.contains(&0) || !cycle.iter().any(|&block| is_entry[block as usize]) {
                    is_entry[cycle.iter().copied().min().unwrap_or(0) as usize] = true;
                }
            }
            region = cycles.concat();
            searched.clone_from(&region);
        }
        let mut innermost = vec![NONE; if all.is_empty() { 0 } else { function.lines.len() }];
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

/// The blocks from the target of a backward jump up to the jump, in order. Every cycle lies among these.
fn spanned_by_backward_jumps(flow: &Flow) -> Vec<u32> {
    let (mut spanned, mut reach) = (Vec::new(), NONE);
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
        let (mut cycles, mut open, mut path, mut visited) =
            (Vec::new(), Vec::with_capacity(region.len()), Vec::with_capacity(region.len()), 0);
        for &root in region {
            path.extend((order[root as usize] == NONE).then_some((root, 0)));
            while let Some((block, next_edge)) = path.pop() {
                let (at, successors) = (block as usize, flow.successors(block as usize));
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
