//! Turns captured bytes into events, state and findings. It does no I/O, and depends on nothing
//! but the rounds that it is given, so a replay gives exactly what was shown live.
//!
//! It works in two stages, which may run on two threads. A [`Decoder`] turns each core's `stream`
//! into items, and puts their times on one `timeline`. A [`Trace`] then `merge`s them, and its
//! [`State`] makes [`Event`](ipcscope_model::Event)s of them.

mod decoder;
mod merge;
mod opening;
mod state;
mod stored;
mod stream;
mod timeline;

pub use decoder::{Decoded, Decoder};
pub use merge::{Excess, Trace};
pub use opening::{Keepsakes, Opening};
pub use state::{
    Accessor, Accumulator, Activity, Asks, BlindSpot, BlindSpots, Blindness, Call, Channel, Clue,
    Config, Console, ConsoleLine, Context, Core, CoreSet, Custody, Descriptor, Finding,
    FindingKind, Grant, Images, Knot, Latencies, Limits, Link, Load, Name, Occupation, Outages,
    Pauses, Pool, Port, PortEnd, Queued, Recipient, SAMPLE_NS, Severity, Share, Silence, Stacks,
    Start, State, Stops, Subject, Traffic, Trap, Typing, Unsendable, Usage, Variable, Voice, Wait,
    Waiting, Work, name_hint,
};
pub use state::{Explanation, Hop, Journey, Lineage, Part, Reason, Relation};
