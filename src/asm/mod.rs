//! Machine code as a model: lines, operands, flow, loops and effects.
//!
//! A source says how its text is written, with a [`Syntax`]. A table says what an instruction set's words mean.
//! Nothing here knows a compiler.

mod by_key;
mod effects;
mod flow;
mod function;
mod isa;
mod labels;
mod line;
mod loops;
mod memory;
mod parse;
mod shape;
mod syntax;
mod token;

pub use by_key::ByKey;
pub use effects::Effects;
pub use flow::Flow;
pub use function::Function;
pub use isa::{Isa, Operation};
pub use labels::Labels;
pub use line::{Line, LineKind, Number, Operand, Place};
pub use loops::Loops;
pub use syntax::{Callee, Dialect, Local, Syntax, Written};
pub use token::Token;
