//! Runs Rhai scripts over ipcscope's traces.

mod action;

pub use action::{Action, Static};
