//! Reaches a target through probe-rs without disturbing it.
//!
//! [`Link::attach`] looks at a chip that is already running, and [`Link::load`] starts firmware on
//! one. Emulated boards take the same path as real ones, and differ only in the probe driver.

mod arm;
mod chip;
mod control;
mod emulator;
mod error;
mod hardware;
mod image;
mod link;
mod load;
mod map;
mod mishap;
mod options;
mod port;
mod probe;
mod quirks;
mod reconnect;
mod riscv;
mod survey;

pub use control::{ControlError, Halt, Register};
pub use emulator::Emulator;
pub use error::Error;
pub use ipcscope_qemu::{DebugEvent, Error as EmulatorError, Machine, Uart};
pub use link::{Description, Link};
pub use mishap::{AgentPart, AgentPlaces, Mishap, MishapKind};
pub use options::{Emulation, ProbeOptions};
pub use survey::{Chip, probes};
