//! All that the model finds in one function.

use super::{Effects, Flow, Function, Line, Loop, Loops};
use crate::model::Effect;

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
        let is_marked = |(at, _): (usize, &Line)| self.effects.of_line[at] & Effect::VectorLoops.bit() != 0;
        self.effects.counts[Effect::VectorLoops as usize] != Some(0) && self.instructions(&a_loop.blocks).any(is_marked)
    }

    /// The instructions of some blocks, each with its place among the lines.
    pub fn instructions(&self, blocks: &[u32]) -> impl Iterator<Item = (usize, &'a Line)> {
        let places = blocks.iter().flat_map(|&block| self.flow.blocks[block as usize].lines.clone());
        places.map(|at| (at, self.function.lines()[at])).filter(|(_, line)| line.is_instruction())
    }
}
