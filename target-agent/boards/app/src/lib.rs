//! All of the examples that does not depend on the chip. Put your own work in `pipeline.rs`.
//!
//! Each core calls [`start`]. Core 0 then calls [`init`], starts core 1 and runs [`sensor`]. Core 1
//! calls [`join`] and runs [`filter`].
#![no_std]

pub mod handlers;
mod pipeline;
mod start;

pub use pipeline::{filter, sensor};
pub use start::{Agent, SharedRam, core1_stack, init, join, main_stack, start};
