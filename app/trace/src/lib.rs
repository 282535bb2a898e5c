//! Turns captured bytes into events, state and findings. It does no I/O, and depends on nothing
//! but the rounds that it is given, so a replay gives exactly what was shown live.
//!
//! Each core's `stream` decodes its rounds to items, the `timeline` puts their times on one axis,
//! the [`Trace`] merges them, and the [`State`] makes [`Event`](ipcscope_model::Event)s of them.

mod state;
mod stream;
mod timeline;
mod trace;

pub use state::{
    Activity, Channel, Context, Core, CoreSet, Custody, Descriptor, Finding, History, Latencies,
    Link, Load, Pool, SAMPLE_NS, Severity, State, Subject, Traffic, Trap, Unsendable, Waiting,
};
pub use trace::Trace;
