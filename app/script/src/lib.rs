//! Runs Rhai scripts over ipcscope's traces.
//!
//! A [`Script`] is parsed and `survey`ed before there is a trace. It then runs on a thread of its
//! own, in an `engine` that has only the `api`, under a `watchdog`. A `feed` filters events on
//! another thread, and a `ledger` turns assertions, and doubts about the trace, into verdicts.

mod action;
mod api;
mod engine;
mod feed;
mod ledger;
mod mistake;
mod place;
mod run;
mod script;
mod survey;
mod watchdog;

pub use action::{Action, Static};
pub use feed::{Backlog, Done, Errand, Recording, Tap, Target};
pub use script::{Console, Script, Verdicts};
pub use watchdog::Timeout;
