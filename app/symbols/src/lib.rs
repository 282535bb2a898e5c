//! Finds the agent, names and source lines in firmware ELF files.

mod constants;
mod elf;
mod lines;

pub use constants::Constants;
pub use elf::{Elf, Error};
