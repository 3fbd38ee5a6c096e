//! Runs the real binary as its users do. One test program, so that it is linked once.

mod analyze;
mod arithmetic;
mod bad_input;
mod ci;
mod command;
mod escaping;
mod formats;
mod listings;
mod markdown;
mod merging;
mod noise;
mod patterns;
mod pipeline;
mod provenance;
mod snapshots;
mod support;
