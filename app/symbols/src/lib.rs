//! Finds the agent, names and source lines in firmware ELF files.

mod constants;
pub mod contents;
mod dwarf;
mod elf;
mod lines;
pub mod locations;
pub mod logs;
pub mod types;
pub mod unwind;

pub use constants::Constants;
pub use elf::{Elf, Error, Frame, Symbol};
