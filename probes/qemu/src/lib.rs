//! A probe-rs probe driver for boards emulated by QEMU.
//!
//! A [`Board`] owns a QEMU process and plays the part of the chip's debug hardware. A
//! [`QemuProbe`] plugs into it, from the same process or from another, and looks to probe-rs like
//! any probe that speaks SWD.

mod architecture;
mod board;
mod cable;
mod chip;
mod cores;
mod cortex_m;
mod dap;
mod error;
mod event;
mod havoc;
#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod host;
mod machine;
mod pacer;
mod packet;
mod probe;
mod process;
mod ram;
mod register_names;
mod remote;
mod riscv;
mod server;
mod stub;
mod transfer;
mod uart;

pub use board::{Board, BoardOptions};
pub use error::Error;
pub use event::DebugEvent;
pub use havoc::Blow;
pub use machine::{Clock, Machine};
pub use probe::QemuProbe;
pub use remote::is_emulator;
pub use uart::Uart;
