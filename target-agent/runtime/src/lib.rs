//! Channels, ports, calls and tasks between cores, traced by ipcscope. `docs/runtime.md` is the guide.
//!
//! A message is a [`Buffer`] from a [`Pool`] in shared memory. [`Writer::put`] moves it to the
//! channel's one [`Reader`] without copying, and dropping it frees it.
//!
//! No core ever waits for a lock, so one that is halted or has crashed cannot hang the others.
//! There is no allocator and no atomic read-modify-write, and each core may run its own image.
//!
//! ```
//! use ipcscope_runtime::{Board, ChannelConfig, Error, Memory, PoolConfig, Runtime, Shared};
//!
//! static SHARED: Shared<2> = Shared::new();
//! struct Chip;
//!
//! // SAFETY: every core sees `SHARED` coherently, and has a number of its own.
//! unsafe impl Board for Chip {
//!     fn memory() -> Memory {
//!         SHARED.memory()
//!     }
//!     // And the core's number, a doorbell, sleep and a counter.
//! #   const TICK_HZ: u32 = 1;
//! #   fn core() -> u8 { 0 }
//! #   fn ring(_: u8) {}
//! #   fn sleep() {}
//! #   fn ticks() -> u32 { 0 }
//! }
//!
//! // SAFETY: this runs once after each reset, before the other core starts.
//! let runtime = unsafe { Runtime::<Chip>::init(&[PoolConfig::new("frames", 8, 256)]) }?;
//!
//! // On the core that reads:
//! let mut frames = runtime.create(ChannelConfig::new("audio", "frames").depth(4))?;
//!
//! // On any core:
//! let audio = runtime.find("audio")?;
//! let mut frame = audio.alloc(3)?;
//! frame.copy_from_slice(b"abc");
//! audio.put(frame)?;
//!
//! assert_eq!(*frames.get(), *b"abc");
//! # Ok::<(), Error>(())
//! ```
//!
//! Everything is traced on each core that has started `ipcscope_agent`. Without that crate's
//! `enabled` feature, the tracing compiles to nothing.
#![cfg_attr(not(test), no_std)]

mod attempt;
mod board;
mod channel;
mod error;
mod heap;
mod inject;
mod interrupt;
pub mod io;
pub mod loader;
mod payload;
mod port;
pub mod proxy;
mod remote;
mod resource;
mod runtime;
mod shared;
mod task;
#[cfg(test)]
mod tests;
mod trace;
mod wait;

pub use board::Board;
pub use channel::{Callback, ChannelConfig, Notification, Queue, Reader, Writer};
pub use error::{Error, PlanError, PutError, Shortage};
pub use heap::{Buffer, Pool, PoolConfig, RawBuffer};
pub use ipcscope_agent::Resource;
pub use payload::{Message, Payload};
pub use port::{Ask, Incoming, Port, Words};
pub use remote::{ActiveMessage, Address, Function, Handler, Names, Router, Sender};
pub use resource::{Need, Permit, Semaphore};
pub use runtime::Runtime;
pub use shared::{Memory, Shared};
pub use task::{Guarded, Local, Racy, Section, Service, Task, Unguarded, atomic};

/// An agent with room for firmware that uses much of this crate, in about 26 KiB for each core.
pub type Agent<const CORES: usize> = ipcscope_agent::Agent<CORES, 8192, 128, 64>;

/// The most cores in a system.
pub const MAX_CORES: usize = 4;

/// The most pools in a system.
pub const MAX_POOLS: usize = 8;

/// The longest name, in bytes.
pub const MAX_NAME: usize = 32;

/// Has the guide's examples compiled.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/runtime.md")]
struct Guide;
