//! Compares the behaviour of two ipcscope recordings, and suggests rules from one.
//!
//! A [`Profiler`] reads a trace once, and leaves a [`Profile`] of bounded size. [`compare`] makes a
//! [`Diff`] of two, under some [`Settings`]. A [`Suggestion`] is made from one.

mod compare;
mod profile;
mod results;
mod settings;
mod suggest;
mod text;

pub use compare::compare;
pub use profile::{Profile, Profiler};
pub use results::{Diff, Remark};
pub use settings::Settings;
pub use suggest::Suggestion;
pub use text::Identity;
