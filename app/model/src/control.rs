//! Halting, stepping and looking into cores.

mod order;
mod sight;
mod stop;

pub use order::{Order, Takes, Trigger, VERBS, Verb};
pub use sight::{Breakpoint, Evaluator, Halted, MemoryWindow, Names, Sight, Source, Watch};
pub use stop::{Cause, Lateness, Stop};
