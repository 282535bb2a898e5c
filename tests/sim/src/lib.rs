//! The shipped agent and drain on one simulated clock, for benchmarks and property tests.
//!
//! The agent is built for the host and writes real memory. A [`Board`] lets its [`Firmware`] run for
//! as long as each of the probe's transfers would take, so every run can be repeated exactly. This
//! is no stand-in for the tests under QEMU, which cover the real path.

mod board;
mod chip;
mod crowd;
mod host;
mod slow_start;
mod tour;

pub use board::{Board, Firmware, round_trip_bytes};
pub use chip::{Chip, Counter};
pub use crowd::Crowd;
pub use host::{Host, replay};
pub use slow_start::SlowStart;
pub use tour::Tour;
