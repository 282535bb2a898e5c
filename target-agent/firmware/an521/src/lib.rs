//! Board support for QEMU's `mps2-an521`, with two Cortex-M33.
//!
//! Each core calls [`start`] first. Core 0 then sets up the runtime with [`ipc::init`], if the
//! firmware uses it, and starts core 1 with [`spawn`], [`start_second_image`] or
//! `Runtime::launch` of an [`image!`].
#![no_std]

pub mod cache;
mod cores;
pub mod dma;
mod dock;
pub mod doorbell;
mod handlers;
mod hooks;
mod interrupt;
pub mod ipc;
mod launch;
mod lock;
pub mod metronome;
mod register;
mod stack;
mod start;
mod tick;
pub mod time;
pub mod timer;
mod trap;
pub mod uart;

pub use cores::{core_id, relax, restart_core1, spawn, start_second_image};
pub use dock::exit;
pub use hooks::Hooks;
pub use start::{start, start_untraced, start_with_clock};
