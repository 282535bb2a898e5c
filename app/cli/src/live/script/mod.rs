//! Runs a script against the target.

mod desk;

pub use desk::Desk;
