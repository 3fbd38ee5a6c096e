//! Machine code as a model: lines, operands, flow, loops and effects.
//!
//! A source says how its text is written, with a [`Syntax`]. A table says what an instruction set's words mean.
//! Nothing here knows a compiler.

mod analysis;
mod effects;
mod flow;
mod function;
mod hash;
mod isa;
mod labels;
mod line;
mod line_cache;
mod loops;
mod parse;
mod shape;
mod syntax;
mod token;

pub use analysis::{Analysis, Placed};
use effects::Effects;
pub use flow::Flow;
pub use function::Function;
pub use hash::ByKey;
pub use isa::{Isa, Operation, RegisterRole};
pub use labels::Labels;
pub use line::{Line, Number, Operand, Place};
pub use loops::{Loop, Loops};
pub use syntax::{Callee, Dialect, LineKind, Local, Syntax, Written};
pub use token::Token;
