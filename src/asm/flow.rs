//! A function's blocks, and where control can go from each.

use std::ops::Range;

use foldhash::HashMap;

use super::{Function, Line, LineKind, Operand, Operation};

pub struct Block {
    pub lines: Range<usize>,
    /// Its part of [`Flow::edges`].
    edges: Range<usize>,
    /// It ends in a jump through a jump table.
    pub is_switch: bool,
}

/// A block starts at a label, and ends where control leaves the straight path.
pub struct Flow {
    pub blocks: Vec<Block>,
    edges: Vec<u32>,
}

impl Flow {
    pub fn of(function: &Function) -> Flow {
        let lines = function.lines();
        let labels = function.labels();
        let mut blocks = Vec::with_capacity(2 * labels.count() + 8);
        let mut start = 0;
        let mut labelled_blocks = vec![0; labels.count()];
        let mut cases = HashMap::<u32, Vec<u32>>::default();
        let mut table = None;
        let mut close = |blocks: &mut Vec<Block>, end: usize| {
            if end > start {
                blocks.push(Block { lines: start..end, edges: 0..0, is_switch: false });
            }
            start = end;
        };
        for (at, line) in lines.iter().enumerate() {
            match line.kind {
                LineKind::Label => {
                    close(&mut blocks, at);
                    if let Some(place) = line.label.and_then(|label| labels.place(label)) {
                        labelled_blocks[place] = blocks.len() as u32;
                    }
                }
                LineKind::Instruction if line.operation == Operation::Branch || !falls_through(line) => {
                    close(&mut blocks, at + 1);
                }
                LineKind::Data => {
                    table = line.data.or(table);
                    table
                        .zip(line.target())
                        .into_iter()
                        .for_each(|(table, case)| cases.entry(table).or_default().push(case));
                }
                LineKind::Instruction | LineKind::Table => {}
            }
        }
        close(&mut blocks, lines.len());

        let mut edges = Vec::with_capacity(2 * blocks.len());
        let mut tables = Tables::default();
        let count = blocks.len();
        let block_of = |label: u32| labels.place(label).map(|place| labelled_blocks[place]);
        let mut is_fallen_into = true;
        for (at, block) in blocks.iter_mut().enumerate() {
            let first = edges.len();
            let own = &lines[block.lines.clone()];
            let last = own.last().filter(|line| line.kind == LineKind::Instruction);
            if !cases.is_empty() {
                let named = own.iter().filter(|line| line.kind == LineKind::Instruction).filter_map(|line| line.data);
                named.filter(|table| cases.contains_key(table)).for_each(|table| tables.load(table));
                let table = last.filter(|line| is_computed_jump(line)).and_then(|_| tables.take(own));
                block.is_switch = table.is_some();
                edges.extend(table.iter().flat_map(|table| &cases[table]).filter_map(|&case| block_of(case)));
            }
            if let Some(target) = last.and_then(|line| block_of(line.target()?)) {
                edges.push(target);
            }
            // Padding after a jump never runs, and so is no way into the loop that it aligns.
            let is_dead = !is_fallen_into && own.iter().all(|line| line.operation == Operation::Padding);
            let falls_into_next = !is_dead && last.is_none_or(|line| falls_through(line));
            if at + 1 < count && falls_into_next {
                edges.push(at as u32 + 1);
            }
            is_fallen_into = falls_into_next;
            block.edges = first..edges.len();
        }
        Flow { blocks, edges }
    }

    pub fn successors(&self, block: usize) -> &[u32] {
        &self.edges[self.blocks[block].edges.clone()]
    }

    /// Whether the two have as many blocks, and each block has the same successors.
    pub fn is_like(&self, other: &Flow) -> bool {
        self.edges == other.edges && self.blocks.iter().map(|it| &it.edges).eq(other.blocks.iter().map(|it| &it.edges))
    }

    /// Whether a jump with unknown targets may stay in the function, so that a loop may be missing from the graph. It
    /// may share another jump's table, or be a computed `goto` to code that no edge reaches.
    pub fn lacks_edges(&self, function: &Function) -> bool {
        let lines = |block: usize| &function.lines()[self.blocks[block].lines.clone()];
        let ends_in_unknown_jump = |block: usize| {
            let jumps = |line: &&Line| line.operation == Operation::Jump && line.uses.reads | line.uses.in_address != 0;
            self.successors(block).is_empty() && lines(block).last().is_some_and(jumps)
        };
        if !(0..self.blocks.len()).any(ends_in_unknown_jump) {
            return false;
        } else if self.blocks.iter().any(|block| block.is_switch) {
            return true;
        }
        let mut is_reached = vec![false; self.blocks.len()];
        let mut open = vec![0];
        while let Some(block) = open.pop() {
            if !std::mem::replace(&mut is_reached[block as usize], true) {
                open.extend(self.successors(block as usize));
            }
        }
        let is_code = |line: &&Line| line.is_instruction() && line.operation != Operation::Padding;
        (0..self.blocks.len()).filter(|&block| !is_reached[block] && lines(block).iter().any(is_code)).any(|block| {
            ends_in_unknown_jump(block) || self.successors(block).iter().any(|&next| is_reached[next as usize])
        })
    }

    /// For each block, whether every path from it ends in a trap or in a call that never returns.
    pub fn throwing(&self, function: &Function) -> Vec<bool> {
        // Such paths seldom jump backwards, and each jump that does takes another pass.
        const PASSES: usize = 4;
        let ends = self.blocks.iter().map(|block| &function.lines()[block.lines.end - 1]);
        let throws =
            |line: &Line| line.operation == Operation::Trap || line.callee.never_returns && !falls_through(line);
        let mut throwing: Vec<bool> = ends.map(|line| throws(line)).collect();
        for _ in 0..PASSES {
            let mut has_grown = false;
            for block in (0..self.blocks.len()).rev() {
                let next = self.successors(block);
                if !throwing[block] && !next.is_empty() && next.iter().all(|&next| throwing[next as usize]) {
                    (throwing[block], has_grown) = (true, true);
                }
            }
            if !has_grown {
                break;
            }
        }
        throwing
    }
}

fn falls_through(line: &Line) -> bool {
    match line.operation {
        Operation::Jump | Operation::TailCall | Operation::Return | Operation::Trap => false,
        Operation::Call => !line.callee.never_returns,
        _ => true,
    }
}

fn is_computed_jump(line: &Line) -> bool {
    line.operation == Operation::Jump && line.target().is_none() && line.symbol().is_none()
}

/// Which jump table a computed jump uses. Giving every such jump all the tables would make up cycles.
#[derive(Default)]
struct Tables {
    unused: Vec<u32>,
    last_used: Option<u32>,
}

impl Tables {
    fn load(&mut self, table: u32) {
        self.unused.pop_if(|last| *last == table);
        self.unused.push(table);
    }

    /// The table loaded last. If none is left, a jump to a sum uses the one before it again.
    fn take(&mut self, block: &[&Line]) -> Option<u32> {
        let (jump, before) = block.split_last()?;
        let last_write = before.iter().rfind(|line| line.uses.writes & jump.uses.reads != 0);
        let jumps_to_sum = matches!(*jump.operands, [Operand::Register(_)])
            && last_write.is_some_and(|line| line.operation == Operation::Add);
        let table = self.unused.pop().or(self.last_used.filter(|_| jumps_to_sum))?;
        self.last_used = Some(table);
        Some(table)
    }
}
