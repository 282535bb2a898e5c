//! Board support for QEMU's `virt`, with four RV32 harts. Its functions are those of the same names
//! in `an521`, so a program can be built for both.
//!
//! Each hart calls [`start`] first. Hart 0 then sets up the runtime with [`ipc::init`], if the
//! firmware uses it, and starts the others with [`spawn`].
#![no_std]

mod harts;
mod interrupt;
pub mod ipc;
mod register;
mod stack;
mod start;
pub mod time;
mod trap;

pub use harts::{HARTS, core_id, relax, spawn};
pub use riscv_rt::entry;
pub use start::start;
