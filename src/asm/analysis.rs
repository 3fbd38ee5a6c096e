//! All that the model finds in one function.

use super::{Effects, Flow, Function, Line, Loop, Loops};
use crate::model::Effect;

/// An instruction, with its place among its function's lines.
pub type Placed<'a> = (usize, &'a Line);

pub struct Analysis<'a> {
    pub function: &'a Function,
    pub flow: Flow,
    pub effects: Effects<'a>,
    pub loops: Loops,
}

impl<'a> Analysis<'a> {
    pub fn of(function: &'a Function) -> Self {
        let flow = Flow::of(function);
        let loops = Loops::of(function, &flow);
        Analysis { function, effects: Effects::of(function, &flow, &loops), flow, loops }
    }

    /// Whether a loop, or one inside it, is vectorized.
    pub fn is_vectorized(&self, a_loop: &Loop) -> bool {
        let is_marked = |(at, _): Placed<'_>| self.effects.of_line[at] & Effect::VectorLoops.bit() != 0;
        self.effects.counts[Effect::VectorLoops as usize] != Some(0)
            && a_loop.blocks.iter().any(|&block| self.instructions_of(block).any(is_marked))
    }

    pub fn instructions(&self, blocks: &[u32]) -> Vec<Placed<'a>> {
        let most = blocks.iter().map(|&block| self.flow.blocks[block as usize].lines.len()).sum();
        let mut all = Vec::with_capacity(most);
        blocks.iter().for_each(|&block| all.extend(self.instructions_of(block)));
        all
    }

    pub fn instructions_of(&self, block: u32) -> impl Iterator<Item = Placed<'a>> {
        let places = self.flow.blocks[block as usize].lines.clone();
        let lines = self.function.lines()[places.clone()].iter().copied();
        places.zip(lines).filter(|(_, line)| line.is_instruction())
    }
}
