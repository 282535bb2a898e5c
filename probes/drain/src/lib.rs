//! Copies trace rings and tables out of a running target, and carries commands to it.
//!
//! It needs only the target's memory, and no reply from a core, which may be hung. It writes
//! nothing but its read offsets, its leases and its commands.

mod agent;
mod audit;
mod backlog;
mod capacity;
mod core;
mod drain;
mod error;
#[cfg(test)]
mod fake;
mod feed;
mod map;
mod outbox;
mod pace;
mod proof;
mod ring;
mod stage;
mod tables;
mod vitals;

pub use agent::Agent;
pub use capacity::{Capacity, Ring, Traffic};
pub use drain::Drain;
pub use error::Error;
pub use feed::{Progress, Schedule};
pub use map::LayoutError;
pub use outbox::Outcome;
pub use ring::{Poll, RingReader};
pub use vitals::{Monitor, Vitals};
