//! The targets of the fuzzer. Each has a short run here, and a long one from `cargo xtask fuzz`.

pub mod consumers;
mod languages;
mod recordings;
mod rings;
mod samples;
mod wire;
