//! Compiled code from object files, archives and programs, of any compiler.
//!
//! Two questions are kept apart. Whether anything changed is for `proof` alone. Which functions and data to list is for
//! `map`, which may guess, since a wrong guess can misplace a change but cannot give an all-clear.
//!
//! Each module imports only those above it:
//!
//! | Module | Its job |
//! |---|---|
//! | `names` | Demangling, and the names that compilers make up |
//! | `image` | Sections, symbols and relocations, in no format's terms |
//! | `arch` | Instruction sets, behind one trait |
//! | `format` | ELF, Mach-O, COFF, PE, archives and debug files |
//! | `pieces` | The partition of an image into functions, data and the rest |
//! | `proof` | The all-clear |
//! | `map` | Pairing of pieces, and the rule for when two references agree |
//! | `changes` | Changed data, the unexplained rest, and the sizes of sections |
//! | `show` | Text for people |
//! | `files` | The two sides of one file, ready for the above |

mod arch;
pub mod changes;
mod files;
mod format;
mod image;
mod map;
pub mod names;
mod pieces;
mod proof;
mod show;
#[cfg(test)]
mod tests;

pub use files::Files;
pub use format::{DebugFile, processor, recognizes, slices};
pub use map::Map;
pub use pieces::Id;
pub use proof::Proof;
pub use show::{Listing, Native, Show, SourceLines, Text};
