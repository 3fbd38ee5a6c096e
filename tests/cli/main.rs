//! Runs the real binary as its users do. One test program, so that it is linked once.

mod accounting;
mod analyze;
mod arithmetic;
mod bad_input;
mod ci;
mod command;
mod coverage;
mod damaged_runs;
mod escaping;
mod formats;
mod listings;
mod markdown;
mod merging;
mod noise;
mod outputs;
mod page;
mod patterns;
mod pipeline;
mod previous;
mod provenance;
mod snapshots;
mod support;
mod upstream;
