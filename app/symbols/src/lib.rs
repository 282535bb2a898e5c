//! Finds the agent, names and source lines in firmware ELF files.

mod build;
mod constants;
pub mod contents;
mod dwarf;
mod elf;
pub mod hooks;
mod lines;
pub mod locations;
pub mod logs;
mod semihosting;
mod thumb;
pub mod types;
pub mod unwind;

pub use build::build_identity;
pub use constants::Constants;
pub use elf::{Elf, Error, Frame, Symbol};
