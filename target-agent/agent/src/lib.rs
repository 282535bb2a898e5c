//! Traces messages between cores for ipcscope, from `no_std` firmware.
//!
//! The agent never blocks, allocates or panics. Cores share no lock, and it needs no atomic
//! read-modify-write: each core has its own ring and tables, and masks its own interrupts.
//!
//! ```
//! use ipcscope_agent::{Agent, Clock, Config, Image, Line, Name, Object, Spec};
//!
//! ipcscope_agent::agent!(static AGENT: Agent<1>);
//! # static COUNTER: u32 = 0;
//! # let (counter, image) = (&raw const COUNTER, Image::NONE);
//!
//! let clock = Clock { counter, hz: 1_000_000, bits: 32, shared: true };
//! // SAFETY: this runs once, and `counter` is a timer's register.
//! let tracer = unsafe { AGENT.start(Config { name: "app", core_id: || 0, clock, image }) };
//!
//! if let Some(tracer) = tracer {
//!     let channel = tracer.create(Object::channel(0x2000_0000, Name::Static("audio"), 8, 64));
//!     let put = tracer.point(Spec::put(channel).lengths(64));
//!     put.at(Line::caller()).record(0, 48);
//! }
//! ```
//!
//! Call [`Tracer::tick`] from a timer, and [`Tracer::panic`] and `Tracer::fault` from the handlers.
#![no_std]

mod anchor;
mod arch;
mod breakpoint;
mod chips;
mod clock;
mod commands;
mod config;
mod divert;
mod fast;
pub mod faults;
mod handle;
mod interrupt;
mod lease;
mod line;
mod lookup;
mod memory;
mod object;
mod payload;
mod point;
mod registry;
mod ring;
mod settings;
mod slot;
mod spec;
mod start;
mod state;
mod stream;
#[cfg(not(target_arch = "riscv32"))]
#[doc(hidden)]
pub mod systick;
mod task;
mod tracer;
mod trap;
mod tuning;

pub use anchor::TypeAnchor;
pub use arch::{active_exception, is_masked, masked};
pub use chips::Chip;
pub use clock::Clock;
pub use commands::Injector;
pub use config::{Config, Image};
pub use interrupt::Handler;
pub use ipcscope_wire::layout::Layout;
pub use ipcscope_wire::tables::Site;
pub use ipcscope_wire::vocabulary::{
    CallKind, ChannelKind, Class, Namespace, Outcome, Phase, PortLane, Refusal, Resource, Sharing,
};
pub use line::Line;
pub use lookup::{Hint, Hints, Kept};
pub use memory::Agent;
pub use object::{Id, Name, Object, Property};
pub use point::Point;
pub use spec::{Spec, site};
pub use task::Task;
pub use tracer::Tracer;

/// Whether the `enabled` feature is on.
pub const ENABLED: bool = cfg!(feature = "enabled");

/// Expands to the first group of items with the `enabled` feature, and to the second without it.
#[cfg(feature = "enabled")]
#[macro_export]
macro_rules! if_enabled {
    ({ $($on:tt)* } else { $($off:tt)* }) => { $($on)* };
}

/// Expands to the first group of items with the `enabled` feature, and to the second without it.
#[cfg(not(feature = "enabled"))]
#[macro_export]
macro_rules! if_enabled {
    ({ $($on:tt)* } else { $($off:tt)* }) => { $($off)* };
}
