//! Finding, opening and streaming files, whatever they hold.

pub mod blocks;
pub mod files;
pub mod json;
pub mod tree;
